package review

import (
	"path"
	"slices"
	"strings"
)

// azureAdminRoles has each privileged role by name and by ID, in lower case.
var azureAdminRoles = []string{
	"owner", "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
	"contributor", "b24988ac-6180-42a0-ab88-20f7382dd24c",
	"user access administrator", "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9",
	"role based access control administrator", "f58310d9-a9f6-439a-9e8d-f62e7b41a168",
	"62e90394-69f5-4237-9190-012177145e10", // Entra's Global Administrator
	"e8611ab8-c189-46e8-94e1-60213ab1f814", // Entra's Privileged Role Administrator
	"7be44c8a-adaf-4e2a-84d6-ab2649e08a13", // Entra's Privileged Authentication Administrator
	"9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3", // Entra's Application Administrator
	"158c047a-c907-4556-b7ef-446551a6b5f7", // Entra's Cloud Application Administrator
}

// azureServiceAdminRoles control all of one service, as do those whose names end
// in Owner or Administrator.
var azureServiceAdminRoles = []string{
	"virtual machine contributor", "storage account contributor", "storage blob data contributor", "key vault contributor",
	"network contributor", "sql server contributor", "managed identity contributor", "automation contributor",
	"azure kubernetes service contributor role", "azure kubernetes service cluster admin role", "azure kubernetes service rbac cluster admin",
}

// isAzureResource reports whether a scope is one resource within a resource group.
func isAzureResource(scope string) bool {
	_, inGroup, _ := strings.Cut(strings.ToLower(scope), "/resourcegroups/")
	return strings.Contains(inGroup, "/providers/")
}

func azureReach(role, scope string) reach {
	role = strings.ToLower(path.Base(role))
	switch {
	case slices.Contains(azureAdminRoles, role):
		return adminOf(!isAzureResource(scope))
	case scope == "" || strings.Contains(strings.ToLower(scope), "/resourcegroups/"):
		return notAdmin
	case slices.Contains(azureServiceAdminRoles, role) || strings.HasSuffix(role, " owner") || strings.HasSuffix(role, " administrator"):
		return fullAdmin
	}
	return notAdmin
}

func azureAssignment(v field) []grant {
	// Whichever of the name and the ID is not set is computed.
	role := append(v.texts("role_definition_name", "role_definition_id", "role_id", "role_name"), Unknown)[0]
	to := orEmpty(v.textsOrUnknown("principal_id", "principal_object_id"))[0]
	g := assignment(role, to, azureReach(role, v.get("scope").Text()))
	g.limit = v.get("condition").Text()
	return []grant{g}
}

var azureContainers = set(`azurerm_resource_group azurerm_subscription azurerm_management_group`)

// postponeAzureAdmin judges an admin role whose scope this plan creates, by the
// type of what the scope refers to.
func (r *reviewer) postponeAzureAdmin(c change, g grant) {
	r.postpone(c, func(s *source, block string) (*rule, message) {
		references := s.references[location{block, "scope"}]
		isOneResource := len(references) > 0
		for _, reference := range references {
			for strings.HasPrefix(reference, "module.") && strings.Count(reference, ".") > 2 {
				reference = strings.SplitN(reference, ".", 3)[2]
			}
			kind, _, _ := strings.Cut(reference, ".")
			isOneResource = isOneResource && providerOf(kind) == "azurerm" && !azureContainers[kind]
		}
		if isOneResource {
			g = assignment(g.shown, g.to, scopedAdmin)
		}
		return g.rule, say(g.sentence, aside(distinct([]string{g.shown, g.to})...))
	})
}

// azureDelegation reads the roles that another tenant gets in a subscription.
func azureDelegation(v field) (grants []grant) {
	for _, blocks := range []string{"authorization", "eligible_authorization"} {
		for authorization := range v.get(blocks).each() {
			grants = append(grants, azureAssignment(authorization)...)
		}
	}
	return grants
}

// azureGraphAdminRoles are Microsoft Graph's permissions that can grant any other.
var azureGraphAdminRoles = set(`9e3f62cf-ca93-4989-b6ce-bf83c28f9fe8 06b708a9-e830-4db3-a914-8e69da51d44f 1bfefb4e-e0b5-418b-a88f-73c46d2cc8e9`)

func azureAppRole(v field) []grant {
	role, reach := orEmpty(v.textsOrUnknown("app_role_id"))[0], notAdmin
	if azureGraphAdminRoles[strings.ToLower(role)] {
		reach = fullAdmin
	}
	return []grant{assignment(role, orEmpty(v.textsOrUnknown("principal_object_id"))[0], reach)}
}

func azureVault(v field) (grants []grant) {
	for policy := range v.get("access_policy").each() {
		grants = append(grants, azureVaultPolicy(policy)...)
	}
	return grants
}

func azureVaultPolicy(v field) (grants []grant) {
	for _, g := range trust("object_id")(v) {
		grants = append(grants, g)
		for _, kind := range []string{"key_permissions", "secret_permissions", "certificate_permissions", "storage_permissions"} {
			for _, permission := range v.textsOrUnknown(kind) {
				grants = append(grants, assignment(kind+" "+permission, g.to, notAdmin))
			}
		}
	}
	return grants
}

var azureGrantingActions = set(`microsoft.authorization/roleassignments/write microsoft.authorization/roledefinitions/write
	microsoft.authorization/elevateaccess/action microsoft.authorization/roleassignmentschedulerequests/write
	microsoft.authorization/roleeligibilityschedulerequests/write
	microsoft.managedidentity/userassignedidentities/federatedidentitycredentials/write`)

func azureRoleDefinition(v field) (grants []grant) {
	scopes := v.texts("assignable_scopes")
	if len(scopes) == 0 {
		scopes = v.textsOrUnknown("scope")
	}
	everywhere := slices.ContainsFunc(scopes, func(scope string) bool {
		return scope != Unknown && !strings.Contains(strings.ToLower(scope), "/resourcegroups/")
	})
	if v.anyUnknown("permissions") {
		grants = append(grants, unknownGrant("The access that permissions allows is unknown until apply, so it cannot be assessed%s."))
	}
	for permissions := range v.get("permissions").each() {
		excluded := strings.Join(permissions.texts("not_actions", "not_data_actions"), " ")
		for _, action := range permissions.texts("actions", "data_actions") {
			switch {
			case everywhere && isWildcard(action) && !strings.HasSuffix(strings.ToLower(action), "/read"):
				grants = append(grants, grant{rule: adminAccess, sentence: "It newly allows a wildcard action on every resource%s.", shown: action, limit: excluded})
			case azureGrantingActions[strings.ToLower(action)] && everywhere:
				grants = append(grants, grant{rule: adminAccess, sentence: grantsAccess, shown: action, limit: excluded})
			case azureGrantingActions[strings.ToLower(action)]:
				grants = append(grants, grant{rule: broadPermission, sentence: grantsAccess, shown: action, limit: excluded})
			case isWildcard(action):
				grants = append(grants, grant{rule: broadPermission, sentence: "It newly allows a wildcard action%s.", shown: action, limit: excluded})
			}
		}
	}
	return grants
}
