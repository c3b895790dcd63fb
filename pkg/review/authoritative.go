package review

import (
	"slices"
	"strings"
)

// exclusiveTypes remove every entry that they do not list, as do the types
// whose names end in _exclusive.
var exclusiveTypes = set(`aws_iam_policy_attachment aws_lakeformation_data_lake_settings google_compute_project_metadata
	google_access_context_manager_access_levels google_access_context_manager_service_perimeters`)

// judgeAuthoritative finds what wipes entries that were made elsewhere, which
// the plan does not list because they were never in the state.
func (r *reviewer) judgeAuthoritative(c change) {
	takesOver := c.effect.has(creates) || c.effect.has(replaces) && !c.baseline().Exists()
	parent, isPolicy := strings.CutSuffix(c.Type, "_iam_policy")
	isGoogle := providerOf(c.Type) == "google"
	switch {
	case isPolicy && googleContainers[parent] && takesOver:
		r.find(adminAccess, c.Address, say("It replaces the whole IAM policy of a project, folder or organization. Everyone whom it does not list loses access."))
	case isPolicy && googleContainers[parent] && c.effect.has(deletes) && c.firstClue(keepers) == "":
		r.find(adminAccess, c.Address, say("Destroying it empties the whole IAM policy of a project, folder or organization."))
	case isPolicy && isGoogle && takesOver:
		r.find(authoritative, c.Address, say("It replaces the resource's whole IAM policy. Everyone whom it does not list loses access."))
	case isPolicy && isGoogle && c.effect.has(updates) && c.dropsBindings():
		r.find(authoritative, c.Address, say("It removes bindings from the resource's IAM policy."))
	case isGoogle && strings.HasSuffix(c.Type, "_iam_binding") && takesOver:
		r.find(authoritative, c.Address, say("It takes the role away from every member that it does not list."))
	case c.Type == "azurerm_resource_group_template_deployment" && c.effect.has(creates|updates|replaces) &&
		isCompleteDeployment(field{c.After, c.AfterUnknown}.get("deployment_mode")):
		r.find(authoritative, c.Address, say("In Complete mode it deletes everything in the resource group that its template does not list."))
	case takesOver && (exclusiveTypes[c.Type] || strings.HasSuffix(c.Type, "_exclusive")):
		r.find(authoritative, c.Address, say("It removes every existing entry that it does not list."))
	}
}

func (c change) dropsBindings() bool {
	read := googleIAM(c.Type)
	kept := map[grant]bool{}
	for _, g := range read(field{c.After, c.AfterUnknown}) {
		if g.rule == unknownAccess {
			return false // which is a finding of its own
		}
		g.limit = ""
		kept[g] = true
	}
	return slices.ContainsFunc(read(field{Value: c.Before}), func(g grant) bool {
		g.limit = ""
		return g.rule != unknownAccess && !kept[g]
	})
}

func isCompleteDeployment(mode field) bool { return mode.is("Complete") || mode.unknown() }
