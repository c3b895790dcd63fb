package review

import (
	"strconv"
	"strings"
)

var (
	kubernetesAdminRoles = set(`cluster-admin admin edit`)
	kubernetesEveryone   = set(`system:anonymous system:unauthenticated system:authenticated`)
	kubernetesRBAC       = set(`roles clusterroles rolebindings clusterrolebindings`)
	kubernetesWrites     = set(`* create update patch`)
	kubernetesEscalation = set(`escalate bind impersonate`)
)

// either returns an attribute as the provider spells it, or as a manifest does.
func either(v field, provider, manifest string) field {
	if f := v.get(provider); f.Exists() || f.unknown() {
		return f
	}
	return v.get(manifest)
}

func kubernetesManifest(v field) []grant {
	manifest := v.get("manifest")
	if manifest.get("kind").unknown() {
		return []grant{unknownGrant("The manifest is unknown until apply, so it cannot be assessed%s.")}
	}
	kind := manifest.get("kind").Text()
	clusterWide := strings.HasPrefix(kind, "Cluster")
	switch strings.TrimPrefix(kind, "Cluster") {
	case "RoleBinding":
		return kubernetesBinding(clusterWide)(manifest)
	case "Role":
		return kubernetesRole(clusterWide)(manifest)
	}
	return nil
}

func kubernetesBinding(clusterWide bool) func(field) []grant {
	return func(v field) (grants []grant) {
		role := orEmpty(either(v, "role_ref", "roleRef").textsOrUnknown("name"))[0]
		reach := notAdmin
		if kubernetesAdminRoles[role] {
			reach = adminOf(clusterWide)
		}
		subjects := either(v, "subject", "subjects")
		for subject := range subjects.each() {
			name := orEmpty(subject.textsOrUnknown("name"))[0]
			g := assignment(role, name, reach)
			if kubernetesEveryone[name] {
				g = public(role)
				g.to = name
			}
			grants = append(grants, g)
		}
		if subjects.unknown() {
			grants = append(grants, assignment(role, Unknown, reach))
		}
		return grants
	}
}

func kubernetesRole(clusterWide bool) func(field) []grant {
	return func(v field) (grants []grant) {
		list := either(v, "rule", "rules")
		// The rules of an aggregated role are the cluster's to fill in.
		if list.unknown() && !present(either(v, "aggregation_rule", "aggregationRule")) {
			return []grant{unknownGrant("The role's rules are unknown until apply, so they cannot be assessed%s.")}
		}
		for r := range list.each() {
			if r.unknown() || r.anyUnknown("verbs", "resources") {
				grants = append(grants, unknownGrant("A rule of the role is unknown until apply, so it cannot be assessed%s."))
			}
			groups := either(r, "api_groups", "apiGroups")
			names := strings.Join(r.texts("resource_names", "resourceNames"), " ")
			for _, group := range orEmpty(textsOf(groups.Value)) {
				for _, resource := range r.texts("resources") {
					for _, verb := range r.texts("verbs") {
						if g := kubernetesGrant(group, resource, verb, clusterWide && names == ""); g.rule != nil {
							g.shown, g.to, g.limit = verb, resource, names
							grants = append(grants, g)
						}
					}
				}
			}
		}
		return grants
	}
}

func kubernetesGrant(group, resource, verb string, everywhere bool) grant {
	// An operator commonly has every verb on its own API group.
	builtIn := !strings.Contains(group, ".") || group == "rbac.authorization.k8s.io"
	escalates := kubernetesEscalation[verb] || kubernetesWrites[verb] && builtIn && (resource == "*" || kubernetesRBAC[resource])
	switch {
	case escalates && everywhere:
		return grant{rule: adminAccess, sentence: "The role can take control of the whole cluster%s."}
	case escalates:
		return grant{rule: broadPermission, sentence: grantsAccess}
	case group == "*" || resource == "*" || verb == "*":
		return grant{rule: broadPermission, sentence: "The role has a wildcard%s."}
	case everywhere && (resource == "secrets" || resource == "pods/exec"):
		return grant{rule: broadPermission, sentence: "The role can reach the secrets of every namespace%s."}
	}
	return grant{}
}

// kubernetesAWSAuth reads the aws-auth config map, which gives EKS its administrators.
func kubernetesAWSAuth(v field) (grants []grant) {
	if !v.get("metadata.name").Is("aws-auth") {
		return nil
	}
	for _, key := range []string{"data.mapRoles", "data.mapUsers"} {
		text := orEmpty(v.textsOrUnknown(key))[0]
		if text == Unknown {
			grants = append(grants, unknownGrant("Who may use the cluster is unknown until apply%s."))
		}
		// Counting finds an administrator who is added without parsing the YAML.
		for i := range strings.Count(text, "system:masters") {
			g := assignment("system:masters", "", fullAdmin)
			g.limit = key + strconv.Itoa(i)
			grants = append(grants, g)
		}
		for _, word := range strings.Fields(text) {
			if arn := strings.Trim(word, `"',`); strings.HasPrefix(arn, "arn:") {
				grants = append(grants, assignment("", arn, notAdmin))
			}
		}
	}
	return grants
}
