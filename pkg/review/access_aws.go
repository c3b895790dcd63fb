package review

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// awsAdminPolicy matches the managed policies that allow every action of a
// service, or of many.
var awsAdminPolicy = regexp.MustCompile(`FullAccess|Administrator|Admin(Access|Policy)?$|^PowerUserAccess$|^SecretsManagerReadWrite$`)

func awsAttachment(v field) (grants []grant) {
	policies := v.textsOrUnknown("policy_arn", "policy_arns", "managed_policy_arn")
	if managed := v.get("managed_policy_arns"); !managed.unknown() {
		policies = append(policies, v.textsOrUnknown("managed_policy_arns")...)
	}
	for _, policy := range policies {
		reach := notAdmin
		if strings.Contains(policy, "::aws:") && awsAdminPolicy.MatchString(path.Base(policy)) {
			reach = adminOf(!v.get("access_scope.type").is("namespace"))
		}
		for _, to := range orEmpty(v.textsOrUnknown("role", "user", "group", "roles", "users", "groups", "principal_arn")) {
			grants = append(grants, assignment(policy, to, reach))
		}
	}
	return grants
}

// awsPermission reads one statement whose conditions are these attributes.
func awsPermission(conditions ...string) func(field) []grant {
	return func(v field) []grant {
		if v.get("principal").Is("*") && len(slices.DeleteFunc(v.textsOrUnknown(conditions...), matchesAnyone)) == 0 {
			return []grant{public(v.get("action").Text())}
		}
		return limited(trust("principal"), conditions...)(v)
	}
}

func awsACL(v field) []grant {
	grants := publicWhen("acl", "public-read", "public-read-write", "authenticated-read")(v)
	for _, blocks := range []string{"grant", "access_control_policy.grant"} {
		for g := range v.get(blocks).each() {
			if g.anyUnknown("uri", "grantee.uri") {
				grants = append(grants, unknownGrant("An ACL is unknown until apply, and may make it public%s."))
			}
			if isEveryone(g.get("uri")) || isEveryone(g.get("grantee.uri")) {
				for _, permission := range orEmpty(g.texts("permission", "permissions")) {
					grants = append(grants, public(permission))
				}
			}
		}
	}
	return grants
}

// awsCollectionNetwork reads OpenSearch Serverless's network policy.
func awsCollectionNetwork(v field) (grants []grant) {
	if v.get("policy").unknown() {
		return []grant{unknownGrant("The policy is unknown until apply, so it cannot be assessed%s.")}
	}
	var doc plan.Document
	for entry := range (field{Value: doc.Parse(v.get("policy").Bytes())}).each() {
		if entry.get("AllowFromPublic").IsTrue() {
			for resources := range entry.all("Rules.Resource") {
				for _, name := range textsOf(resources.Value) {
					grants = append(grants, grant{rule: publicEndpoint, sentence: "It makes collections reachable from the internet%s.", shown: name})
				}
			}
		}
	}
	return grants
}

// awsGrantingActions let their holder give itself, or anyone, more access.
var awsGrantingActions = set(strings.ToLower(`
	iam:AttachRolePolicy iam:AttachUserPolicy iam:AttachGroupPolicy iam:PutRolePolicy iam:PutUserPolicy iam:PutGroupPolicy
	iam:CreatePolicyVersion iam:SetDefaultPolicyVersion iam:UpdateAssumeRolePolicy iam:AddUserToGroup
	iam:CreateAccessKey iam:CreateLoginProfile iam:UpdateLoginProfile iam:UpdateSAMLProvider
	iam:PutRolePermissionsBoundary iam:PutUserPermissionsBoundary iam:DeleteRolePermissionsBoundary iam:DeleteUserPermissionsBoundary
	sso:CreateAccountAssignment sso:AttachManagedPolicyToPermissionSet sso:PutInlinePolicyToPermissionSet
	identitystore:CreateGroupMembership eks:AssociateAccessPolicy lakeformation:PutDataLakeSettings
	organizations:DetachPolicy organizations:UpdatePolicy kms:PutKeyPolicy s3:PutBucketPolicy secretsmanager:PutResourcePolicy`))

// awsRoleActions let their holder act as a role, which is routine for a role that is named.
var awsRoleActions = set(`iam:passrole sts:assumerole`)

const (
	wildcardAction = "It newly allows a wildcard action on specific resources%s."
	grantsAccess   = "It newly allows an action that can grant further access%s."
)

// identityGrant judges one request that an identity's own policy allows. scoped
// says that a condition limits the resources.
func identityGrant(action, resource string, scoped bool) grant {
	everywhere := isEveryResource(resource)
	unlimited := everywhere && !scoped
	name := strings.ToLower(action)
	switch {
	case unlimited && isWildcard(action) && !onlyReads(action):
		return grant{rule: adminAccess, sentence: "It newly allows a wildcard action on every resource%s.", shown: action}
	case unlimited && (awsGrantingActions[name] || awsRoleActions[name]):
		return grant{rule: adminAccess, sentence: "It newly allows, on every resource, an action that can grant further access%s.", shown: action}
	case everywhere && scoped:
		return grant{rule: broadPermission, sentence: "It newly allows an action on every resource that meets a condition%s.", shown: action}
	case everywhere:
		return grant{rule: broadPermission, sentence: "It newly allows an action on every resource%s.", shown: action}
	case isWildcard(action):
		return grant{rule: broadPermission, sentence: wildcardAction, shown: action}
	case awsGrantingActions[name]:
		return grant{rule: broadPermission, sentence: grantsAccess, shown: action}
	}
	return grant{}
}

func isWildcard(action string) bool { return strings.ContainsAny(action, "*?") }

// onlyReads accepts wildcards such as ec2:Describe*, which many services offer
// on every resource or not at all.
func onlyReads(action string) bool {
	service, operation, _ := strings.Cut(strings.ToLower(action), ":")
	return !isWildcard(service) && slices.ContainsFunc([]string{"describe", "list", "get", "batchget", "view", "search", "lookup"}, func(verb string) bool {
		return strings.HasPrefix(operation, verb)
	})
}

var everyIdentity = set(`role/* user/* group/* policy/*`)

// isEveryResource accepts "*", and ARNs that name no more than a service in an
// account, or every identity of one kind.
func isEveryResource(resource string) bool {
	arn := strings.SplitN(resource, ":", 6)
	switch {
	case resource != "" && strings.Trim(resource, "*:/") == "":
		return true
	case arn[0] != "arn" || !strings.HasSuffix(resource, "*"):
		return false
	}
	return len(arn) < 6 || strings.Trim(arn[5], "*:/") == "" || arn[2] == "iam" && everyIdentity[arn[5]]
}
