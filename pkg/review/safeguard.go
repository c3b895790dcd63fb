package review

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// safeguard is a setting that protects while its test holds.
type safeguard struct {
	rule *rule
	path string
	on   test
}

// safeguards is keyed by the first step of the path, and holds for any type.
var safeguards = func() map[string][]safeguard {
	byAttribute := map[string][]safeguard{}
	add := func(rule *rule, on test, paths string) {
		for path := range strings.FieldsSeq(paths) {
			attribute, _, _ := strings.Cut(path, ".")
			byAttribute[attribute] = append(byAttribute[attribute], safeguard{rule, path, on})
		}
	}
	add(protectionOff, isTrue, `deletion_protection deletion_protection_enabled enable_deletion_protection delete_protection
		disable_api_termination termination_protection termination_protection_enabled deletion_protected
		enable_drop_protection skip_destroy final_snapshot
		purge_protection_enabled soft_delete_enabled point_in_time_recovery.enabled versioning.enabled blob_properties.versioning_enabled
		settings.deletion_protection_enabled settings.backup_configuration.enabled settings.backup_configuration.point_in_time_recovery_enabled`)
	add(protectionOff, notTrue, `skip_final_snapshot skip_final_backup force_destroy force_delete delete_contents_on_destroy`)
	add(protectionOff, positive, `backup_retention_period snapshot_retention_limit soft_delete_policy.retention_duration_seconds
		blob_properties.delete_retention_policy.days blob_properties.container_delete_retention_policy.days`)
	add(protectionOff, notZero, `recovery_window_in_days`)
	add(protectionOff, oneOf("ACTIVE", "PROTECTED"), `deletion_protection`)
	add(protectionOff, oneOf("PREVENT", "ABANDON"), `deletion_policy`)
	add(protectionOff, oneOf("DELETE_PROTECTION_ENABLED"), `delete_protection_state`)
	add(protectionOff, oneOf("Enabled"), `versioning_configuration.status`)
	add(protectionOff, present, `permissions_boundary`)

	add(publicAccessBlock, isTrue, strings.Join(s3BlockFlags, " ")+` block_public_security_group_rules`)
	add(publicAccessBlock, oneOf("enforced"), `public_access_prevention`)
	add(publicAccessBlock, isFalse, `allow_nested_items_to_be_public allow_blob_public_access public_network_access_enabled publicly_accessible
		public_network_enabled public_data_endpoint_enabled`)
	add(publicAccessBlock, oneOf("Deny"), `default_action network_rules.default_action network_acls.default_action
		site_config.ip_restriction_default_action`)
	add(publicAccessBlock, isTrue, `private_cluster_config.enable_private_endpoint`)
	add(publicAccessBlock, present, `master_authorized_networks_config api_server_access_profile.authorized_ip_ranges
		api_server_authorized_ip_ranges`)
	add(publicAccessBlock, oneOf("INGRESS_TRAFFIC_INTERNAL_ONLY", "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER"), `ingress`)
	add(publicAccessBlock, oneOf("ALLOW_INTERNAL_ONLY", "ALLOW_INTERNAL_AND_GCLB"), `ingress_settings service_config.ingress_settings`)
	add(publicAccessBlock, oneOf("AWS_IAM", "CUSTOM", "COGNITO_USER_POOLS", "JWT"), `authorization authorization_type`)
	add(publicAccessBlock, oneOf("block-all-sharing", "block-new-sharing"), `state`)
	add(publicAccessBlock, oneOf("block-bidirectional", "block-ingress"), `internet_gateway_block_mode`)
	for _, flag := range s3BlockFlags {
		add(publicAccessBlock, isTrue, "public_access_block_configuration."+flag)
	}
	return byAttribute
}()

var s3BlockFlags = []string{"block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"}

var (
	// s3Blocks override a default that blocks, so even a new one can open.
	s3Blocks = set(`aws_s3_bucket_public_access_block aws_s3_account_public_access_block`)
	// blocks exist only to keep the public out, so destroying one lets it in.
	blocks = set(`aws_s3_bucket_public_access_block aws_s3_account_public_access_block aws_ebs_snapshot_block_public_access
		aws_emr_block_public_access_configuration aws_vpc_block_public_access_options azurerm_storage_account_network_rules`)
	locks = set(`azurerm_management_lock google_resource_manager_lien aws_backup_vault_lock_configuration
		aws_s3_bucket_object_lock_configuration aws_s3_bucket_versioning`)
	// guardrails limit what others may do, in terms that no rule here reads.
	guardrails = set(`aws_organizations_policy aws_backup_vault_lock_configuration aws_s3_bucket_object_lock_configuration
		google_iam_deny_policy google_org_policy_policy google_organization_policy google_folder_organization_policy
		google_project_organization_policy google_access_context_manager_service_perimeter
		azurerm_management_group_policy_assignment azurerm_subscription_policy_assignment azurerm_resource_group_policy_assignment`)
)

// switches set something that exists without them, so even a new one can lower
// a safeguard.
var switches = map[string]safeguard{
	"aws_s3_bucket_versioning":                  {protectionOff, "versioning_configuration.status", oneOf("Enabled", "Disabled")},
	"aws_ebs_snapshot_block_public_access":      {publicAccessBlock, "state", oneOf("block-all-sharing", "block-new-sharing")},
	"aws_ec2_image_block_public_access":         {publicAccessBlock, "state", oneOf("block-new-sharing")},
	"aws_emr_block_public_access_configuration": {publicAccessBlock, "block_public_security_group_rules", isTrue},
	"aws_vpc_block_public_access_options":       {publicAccessBlock, "internet_gateway_block_mode", oneOf("block-bidirectional", "block-ingress")},
	"aws_vpc_block_public_access_exclusion":     {publicAccessBlock, "internet_gateway_exclusion_mode", oneOf("allow-egress")},
}

func (r *reviewer) judgeSafeguards(c change) {
	removed := c.effect.has(deletes) || c.effect.has(replaces) && !c.baseline().Exists()
	if locks[c.Type] && removed {
		r.find(protectionOff, c.Address, say("A safeguard against deletion is removed."))
	}
	if guardrails[c.Type] && c.effect.has(updates) && slices.ContainsFunc(c.attributes, isSubstantive) {
		r.find(protectionOff, c.Address, say("A guardrail is changed, and may be weakened.").then(c.changed()))
	}
	switch s, isSwitch := switches[c.Type]; {
	case isSwitch && c.effect.has(creates):
		r.judgeNewSwitch(c, s)
	case blocks[c.Type] && removed:
		if _, lost := c.lowered(field{}); lost.off != nil {
			r.find(publicAccessBlock, c.Address, say("The block on public access is removed from what it protected."))
		} else if s3Blocks[c.Type] && c.effect.has(replaces) {
			r.judgeNewBlock(c)
		}
	case s3Blocks[c.Type] && c.effect.has(creates):
		r.judgeNewBlock(c)
	case c.effect.has(updates | replaces):
		r.judgeLowered(c)
	}
}

func isSubstantive(a *Attribute) bool {
	name, _, _ := strings.Cut(a.Path, ".")
	return name != "description" && name != "display_name" && !strings.HasPrefix(name, "tags")
}

func (r *reviewer) judgeNewSwitch(c change, s safeguard) {
	if f := (field{c.After, c.AfterUnknown}).get(s.path); f.unknown() {
		r.findUnknown(c.Address, s.path)
	} else if !s.on(f) {
		r.find(s.rule, c.Address, say("Its %s turns off a safeguard that may be on now.", paths(s.path)))
	}
}

func (r *reviewer) judgeLowered(c change) {
	protections, publicBlocks := c.lowered(field{c.After, c.AfterUnknown})
	if protections.off != nil {
		r.find(protectionOff, c.Address, say("The change to %s turns a safeguard off.", paths(protections.off...)))
	} else if protections.unknown != nil {
		r.find(protectionOff, c.Address, say("The safeguard %s is unknown until apply, and may be turned off.", paths(protections.unknown...)))
	}
	if publicBlocks.off != nil {
		r.find(publicAccessBlock, c.Address, say("The change to %s stops blocking public access.", paths(publicBlocks.off...)))
	} else if publicBlocks.unknown != nil {
		r.findUnknown(c.Address, publicBlocks.unknown...)
	}
}

// loss is the safeguards that were on and are now off, or unknown.
type loss struct{ off, unknown []string }

func (c change) lowered(after field) (protections, publicBlocks loss) {
	before := field{Value: c.Before}
	for attribute := c.Before.First(); attribute.Exists(); attribute = attribute.Next() {
		for _, s := range safeguards[string(attribute.Key())] {
			if !s.on(before.get(s.path)) {
				continue
			}
			lost := &protections
			if s.rule == publicAccessBlock {
				lost = &publicBlocks
			}
			switch now := after.get(s.path); {
			case now.unknown():
				// A replacement leaves every computed attribute unknown.
				if c.effect.has(updates) || blocks[c.Type] {
					lost.unknown = append(lost.unknown, s.path)
				}
			case !s.on(now) && (now.Kind() != plan.Null || !s.dropsToDefault()):
				lost.off = append(lost.off, s.path)
			}
		}
	}
	return protections, publicBlocks
}

// dropsToDefault reports whether null means "not set" rather than "off".
func (s safeguard) dropsToDefault() bool { return s.path == "publicly_accessible" }

func (r *reviewer) judgeNewBlock(c change) {
	var off, unknown []string
	for _, flag := range s3BlockFlags {
		if f := (field{c.After, c.AfterUnknown}).get(flag); f.unknown() {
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
