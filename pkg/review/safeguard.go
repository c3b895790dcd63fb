package review

import (
	"slices"
	"strings"
)

var s3BlockFlags = []string{"block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"}

var (
	// s3Blocks override a default that blocks, so even a new one can open.
	s3Blocks = set(`aws_s3_bucket_public_access_block aws_s3_account_public_access_block`)
	// blocks exist only to keep the public out, so destroying one lets it in.
	blocks = set(`aws_s3_bucket_public_access_block aws_s3_account_public_access_block aws_ebs_snapshot_block_public_access
		aws_emr_block_public_access_configuration aws_vpc_block_public_access_options azurerm_storage_account_network_rules
		azurerm_signalr_service_network_acl azurerm_web_pubsub_network_acl azurerm_iotcentral_application_network_rule_set`)
	locks = set(`aws_backup_vault_lock_configuration aws_s3_bucket_object_lock_configuration aws_s3_bucket_versioning aws_rbin_rule
		google_resource_manager_lien azurerm_management_lock azurerm_storage_container_immutability_policy`)
	// guardrails limit what others may do, in terms that no rule here reads.
	guardrails = set(`aws_organizations_policy aws_backup_vault_lock_configuration aws_s3_bucket_object_lock_configuration
		google_iam_deny_policy google_org_policy_policy google_organization_policy google_folder_organization_policy
		google_project_organization_policy google_access_context_manager_service_perimeter google_iam_principal_access_boundary_policy
		azurerm_management_group_policy_assignment azurerm_subscription_policy_assignment azurerm_resource_group_policy_assignment
		azurerm_resource_policy_assignment azurerm_management_lock`)
	exemptions = set(`azurerm_management_group_policy_exemption azurerm_subscription_policy_exemption
		azurerm_resource_group_policy_exemption azurerm_resource_policy_exemption`)
)

// toggle is a type that sets something which exists without it, so that even a
// new one can lower a safeguard.
type toggle struct {
	rule *rule
	path string
	safe test
}

var toggles = map[string]toggle{
	"aws_s3_bucket_versioning":                  {protectionOff, "versioning_configuration.status", oneOf("Enabled", "Disabled")},
	"aws_efs_backup_policy":                     {protectionOff, "backup_policy.status", oneOf("ENABLED")},
	"aws_ebs_snapshot_block_public_access":      {publicAccessBlock, "state", oneOf("block-all-sharing", "block-new-sharing")},
	"aws_ec2_image_block_public_access":         {publicAccessBlock, "state", oneOf("block-new-sharing")},
	"aws_emr_block_public_access_configuration": {publicAccessBlock, "block_public_security_group_rules", isTrue},
	"aws_vpc_block_public_access_options":       {publicAccessBlock, "internet_gateway_block_mode", oneOf("block-bidirectional", "block-ingress")},
	"aws_vpc_block_public_access_exclusion":     {publicAccessBlock, "internet_gateway_exclusion_mode", oneOf("allow-egress")},
}

func (r *reviewer) judgeSafeguards(c change) {
	removed := (c.effect.has(deletes) || c.effect.has(replaces) && !c.baseline().Exists()) && c.firstClue(keepers) == ""
	switch {
	case locks[c.Type] && removed:
		r.find(protectionOff, c.Address, say("A safeguard against deletion is removed."))
	case guardrails[c.Type] && c.effect.has(updates) && slices.ContainsFunc(c.attributes, isSubstantive):
		r.find(protectionOff, c.Address, say("A guardrail is changed, and may be weakened.").then(c.changed()))
	case exemptions[c.Type] && c.effect.has(creates|replaces):
		r.find(protectionOff, c.Address, say("It exempts resources from a policy."))
	}
	t, isToggle := toggles[c.Type]
	switch {
	case isToggle && c.effect.has(creates):
		r.judgeNewToggle(c, t)
	case blocks[c.Type] && removed && r.blockedSomething(c):
		r.find(publicAccessBlock, c.Address, say("The block on public access is removed from what it protected."))
	case s3Blocks[c.Type] && (c.effect.has(creates) || removed && c.effect.has(replaces)):
		r.judgeNewBlock(c)
	case c.effect.has(creates | updates | replaces):
		r.judgeSettings(c)
	}
}

func isSubstantive(a *Attribute) bool {
	name, _, _ := strings.Cut(a.Path, ".")
	return name != "description" && name != "display_name" && !strings.HasPrefix(name, "tags")
}

func (r *reviewer) judgeNewToggle(c change, t toggle) {
	f := field{c.After, c.AfterUnknown}.get(t.path)
	if f.unknown() {
		r.findUnknown(c.Address, t.path)
	} else if !t.safe(f) {
		r.find(t.rule, c.Address, say("Its %s turns off a safeguard that may be on now.", paths(t.path)))
	}
}

func (r *reviewer) blockedSomething(c change) bool {
	for _, at := range r.readSettings(c.Before, field{}) {
		for _, s := range at.candidates {
			if s.changed == unblocked && s.appliesTo(c.Type, at.path) && s.worsens(at.before, nil) {
				return true
			}
		}
	}
	return false
}

func (r *reviewer) judgeNewBlock(c change) {
	var off, unknown []string
	for _, flag := range s3BlockFlags {
		f := field{c.After, c.AfterUnknown}.get(flag)
		if f.unknown() {
			unknown = append(unknown, flag)
		} else if !f.IsTrue() {
			off = append(off, flag)
		}
	}
	if off != nil {
		r.find(publicAccessBlock, c.Address, say("It leaves %s off, where S3 would block public access by default.", paths(off...)))
	} else if unknown != nil {
		r.findUnknown(c.Address, unknown...)
	}
}
