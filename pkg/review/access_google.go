package review

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

var (
	// googleAdminRole matches the roles that control all of a service, or that
	// can act as any service account in their scope.
	googleAdminRole = regexp.MustCompile(`^roles/(owner|editor|admin|writer|[\w.]+([aA]dmin|[oO]wner)(\.v\d+)?|` +
		`iam\.(serviceAccountTokenCreator|serviceAccountUser|workloadIdentityUser))$`)
	// namesResource matches a condition that limits a role to some resources.
	namesResource    = regexp.MustCompile(`^[^|!]*resource\.(name\s*==|name\.startsWith\(|matchTag)[^|]*$`)
	googleContainers = set(`google_project google_folder google_organization`)
)

func googleIAM(resourceType string) func(field) []grant {
	i := strings.LastIndex(resourceType, "_iam_")
	if i < 0 {
		return nil
	}
	everywhere := googleContainers[resourceType[:i]]
	switch resourceType[i:] {
	case "_iam_member", "_iam_binding":
		return func(v field) []grant { return googleBindings(v, everywhere) }
	case "_iam_policy":
		return func(v field) []grant {
			var doc plan.Document
			policy := doc.Parse(v.get("policy_data").Bytes())
			if !policy.Exists() {
				return []grant{unknownGrant("The access that policy_data allows is unknown until apply, so it cannot be assessed%s.")}
			}
			return googleBindings(field{Value: policy.Get("bindings")}, everywhere)
		}
	}
	return nil
}

// googleBindings reads a binding or a list of them. A Google condition narrows
// when and on what, never who, so it does not excuse a public member.
func googleBindings(list field, everywhere bool) (grants []grant) {
	for b := range list.each() {
		role := orEmpty(b.textsOrUnknown("role"))[0]
		reach := notAdmin
		if googleAdminRole.MatchString(role) && (everywhere || !strings.HasPrefix(role, "roles/iam.") || strings.HasSuffix(role, "Admin")) {
			reach = adminOf(everywhere && !namesResource.MatchString(b.get("condition.expression").Text()))
		}
		for _, member := range b.textsOrUnknown("member", "members") {
			g := assignment(role, member, reach)
			if isGooglePublic(member) {
				g = public(role)
				g.to = member
			}
			g.limit = b.get("condition.expression").Text()
			grants = append(grants, g)
		}
	}
	return grants
}

// googleGrantingPermissions let their holder take any role, or any identity.
var googleGrantingPermissions = set(`resourcemanager.projects.setIamPolicy resourcemanager.folders.setIamPolicy
	resourcemanager.organizations.setIamPolicy iam.roles.update iam.serviceAccounts.setIamPolicy iam.serviceAccounts.actAs
	iam.serviceAccounts.getAccessToken iam.serviceAccounts.implicitDelegation iam.serviceAccounts.signBlob
	iam.serviceAccounts.signJwt iam.serviceAccountKeys.create orgpolicy.policy.set`)

func googleCustomRole(v field) (grants []grant) {
	for _, permission := range v.textsOrUnknown("permissions") {
		switch {
		case permission == Unknown:
			grants = append(grants, unknownGrant("The role's permissions are unknown until apply, so they cannot be assessed%s."))
		case googleGrantingPermissions[permission]:
			grants = append(grants, grant{rule: adminAccess, sentence: grantsAccess, shown: permission})
		case strings.HasSuffix(permission, ".setIamPolicy"):
			grants = append(grants, grant{rule: broadPermission, sentence: grantsAccess, shown: permission})
		case isWildcard(permission):
			grants = append(grants, grant{rule: broadPermission, sentence: "It newly allows a wildcard action%s.", shown: permission})
		}
	}
	return grants
}

// openFirebaseRule matches a security rule that has no condition, or one that always holds.
var openFirebaseRule = regexp.MustCompile(`(?m)^[^/\n]*?(?:/[^/\n]+)*?\ballow\s+([a-z, ]+?)\s*(?:;|:\s*if\s+true\s*(?:;|$))`)

func googleFirebaseRules(v field) (grants []grant) {
	for content := range v.all("source.files.content") {
		if content.unknown() {
			grants = append(grants, unknownGrant("The security rules are unknown until apply, so they cannot be assessed%s."))
		}
		for _, m := range openFirebaseRule.FindAllStringSubmatch(content.Text(), -1) {
			grants = append(grants, public(m[1]))
		}
	}
	return grants
}

func isGooglePublic(member string) bool {
	return strings.EqualFold(member, "allUsers") || strings.EqualFold(member, "allAuthenticatedUsers")
}

func googleACL(v field) (grants []grant) {
	for _, entry := range v.texts("entity", "role_entity", "predefined_acl", "default_acl") {
		entity := entry[strings.IndexByte(entry, ':')+1:]
		if isGooglePublic(entity) || strings.HasPrefix(entry, "publicRead") || entry == "authenticatedRead" {
			g := public(entry)
			g.to = v.get("role").Text()
			grants = append(grants, g)
		} else if entity != entry && !strings.HasPrefix(entity, "project-") {
			grants = append(grants, assignment(entry, "", notAdmin))
		}
	}
	if v.anyUnknown("predefined_acl", "default_acl") || v.anyUnknown("role_entity") && !v.get("role_entity").unknown() {
		grants = append(grants, unknownGrant("An ACL is unknown until apply, and may make it public%s."))
	}
	for _, g := range trustUnlessPublic(v, "entity") {
		g.shown = v.get("role").Text()
		grants = append(grants, g)
	}
	return grants
}

func trustUnlessPublic(v field, attributes ...string) []grant {
	return slices.DeleteFunc(trust(attributes...)(v), func(g grant) bool { return isGooglePublic(g.to) })
}

func googleDatasetAccess(list field) (grants []grant) {
	for access := range list.each() {
		if slices.ContainsFunc(access.texts("special_group", "iam_member"), isGooglePublic) {
			grants = append(grants, public(access.get("role").Text()))
		}
		grants = append(grants, trustUnlessPublic(access, "user_by_email", "group_by_email", "domain", "iam_member")...)
		if access.anyUnknown("special_group") {
			grants = append(grants, unknownGrant("special_group is unknown until apply, and may make it public%s."))
		}
	}
	return grants
}
