package review

import (
	"iter"
	"strings"
)

// allowLists are the paths at which a managed service lists the addresses that
// it admits. A block with a sibling "action" that denies is left out.
var allowLists = func() map[string][]string {
	lists := map[string][]string{}
	for types, paths := range map[string]string{
		`aws_medialive_input_security_group`:    `whitelist_rules.cidr`,
		`aws_sagemaker_workforce`:               `source_ip_config.cidrs`,
		`aws_workspaces_ip_group`:               `rules.source`,
		`aws_workspacesweb_ip_access_settings`:  `ip_rule.ip_range`,
		`aws_chime_voice_connector_termination`: `cidr_allow_list`,

		`google_sql_database_instance`: `settings.ip_configuration.authorized_networks.value`,
		`google_alloydb_instance`:      `network_config.authorized_external_networks.cidr_range`,
		`google_container_cluster`:     `master_authorized_networks_config.cidr_blocks.cidr_block`,
		`google_composer_environment`: `config.master_authorized_networks_config.cidr_blocks.cidr_block
			config.web_server_network_access_control.allowed_ip_range.value`,
		`google_storage_bucket`:                                `ip_filter.public_network_source.allowed_ip_cidr_ranges`,
		`google_database_migration_service_connection_profile`: `cloudsql.settings.ip_config.authorized_networks.value`,

		`azurerm_kubernetes_cluster`:            `api_server_access_profile.authorized_ip_ranges`,
		`azurerm_storage_account`:               `network_rules.ip_rules`,
		`azurerm_storage_account_network_rules`: `ip_rules`,
		`azurerm_servicebus_namespace`:          `network_rule_set.ip_rules`,
		`azurerm_eventhub_namespace`:            `network_rulesets.ip_rule.ip_mask`,
		`azurerm_container_registry`:            `network_rule_set.ip_rule.ip_range`,
		`azurerm_container_app`:                 `ingress.ip_security_restriction.ip_address_range`,
		`azurerm_cosmosdb_account`:              `ip_range_filter`,
		`azurerm_kusto_cluster`:                 `allowed_ip_ranges`,
		`azurerm_iothub`:                        `network_rule_set.ip_rule.ip_mask`,
		`azurerm_iothub_dps`:                    `ip_filter_rule.ip_mask`,
		`azurerm_batch_account`:                 `network_profile.account_access.ip_rule.ip_range network_profile.node_management_access.ip_rule.ip_range`,
		`azurerm_batch_pool`:                    `network_configuration.endpoint_configuration.network_security_group_rules.source_address_prefix`,
		`azurerm_logic_app_workflow`: `access_control.trigger.allowed_caller_ip_address_range access_control.content.allowed_caller_ip_address_range
			access_control.action.allowed_caller_ip_address_range access_control.workflow_management.allowed_caller_ip_address_range`,
		`azurerm_iotcentral_application_network_rule_set`:                                                                  `ip_rule.ip_mask`,
		`azurerm_search_service azurerm_oracle_autonomous_database`:                                                        `allowed_ips`,
		`azurerm_key_vault azurerm_cognitive_account azurerm_ai_services`:                                                  `network_acls.ip_rules`,
		`azurerm_eventgrid_topic azurerm_eventgrid_domain azurerm_eventgrid_namespace azurerm_eventgrid_partner_namespace`: `inbound_ip_rule.ip_mask`,
		`azurerm_linux_web_app azurerm_linux_web_app_slot azurerm_windows_web_app azurerm_windows_web_app_slot
			azurerm_linux_function_app azurerm_linux_function_app_slot azurerm_windows_function_app azurerm_windows_function_app_slot
			azurerm_function_app_flex_consumption azurerm_logic_app_standard azurerm_app_service azurerm_app_service_slot
			azurerm_function_app azurerm_function_app_slot`: `site_config.ip_restriction.ip_address site_config.scm_ip_restriction.ip_address`,

		`kubernetes_service kubernetes_service_v1`: `spec.load_balancer_source_ranges`,
	} {
		for name := range set(types) {
			lists[name] = strings.Fields(paths)
		}
	}
	return lists
}()

// computedLists are unknown until apply when the source leaves them out.
var computedLists = set(`ip_rule ip_rules ip_restriction scm_ip_restriction allowed_ip_range`)

var denies = oneOf("deny", "reject", "drop", "block")

func readAllowLists(paths []string) func(*firewall, field) {
	return func(f *firewall, v field) {
		f.portless = true
		for _, path := range paths {
			var t traffic
			parent, attribute := cutLastStep(path)
			for block := range blocksAt(f, v, parent) {
				if denies(block.get("action")) || denies(block.get("access")) {
					continue
				}
				t.peers = append(t.peers, block.texts(attribute)...)
				if list := block.get(attribute); list.unknown() && computedLists[attribute] {
					f.unset = append(f.unset, attribute)
				} else if list.hasUnknown() {
					f.unknown = appendNew(f.unknown, path)
				}
			}
			f.add(t)
		}
	}
}

// blocksAt yields the known blocks at a path, or v itself for an empty path.
func blocksAt(f *firewall, v field, path string) iter.Seq[field] {
	return func(yield func(field) bool) {
		if path == "" {
			yield(v)
			return
		}
		for list := range v.all(path) {
			parent, name := cutLastStep(path)
			switch {
			case !list.unknown():
			case parent == "" || computedLists[name] || v.get(parent).unknown():
				f.unset = append(f.unset, name)
			default:
				f.unknown = appendNew(f.unknown, path)
			}
			for block := range list.each() {
				if !yield(block) {
					return
				}
			}
		}
	}
}
