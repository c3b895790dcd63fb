a cluster goes: {type: azurerm_kubernetes_cluster, delete: {}, fires: [cluster-destroy]}
a node pool is replaced: {type: azurerm_kubernetes_cluster_node_pool, before: {}, replace: [vm_size], fires: [replace], near: [cluster-destroy]}
a zone goes: {type: azurerm_private_dns_zone, delete: {}, fires: [dns-zone-destroy]}
a zone's link goes: {type: azurerm_private_dns_zone_virtual_network_link, delete: {}, fires: [destroy], near: [dns-zone-destroy]}
a workspace's logs go: {type: azurerm_log_analytics_workspace, delete: {}, fires: [stateful-destroy]}
a machine takes its data disks:
  {type: azurerm_virtual_machine, delete: {delete_data_disks_on_termination: true, storage_data_disk: [{name: data}]}, fires: [stateful-destroy], says: [(data)]}

a server is public by choice:
  type: azurerm_mssql_server
  create: &open {public_network_access_enabled: true}
  plan: {configuration: {root_module: {resources: [{address: azurerm_mssql_server.this, expressions: {public_network_access_enabled: {constant_value: true}}}]}}}
  fires: [public-endpoint]
  near: [public-default]
a server is public by default:
  {type: azurerm_mssql_server, create: *open, plan: {configuration: {root_module: {resources: [{address: azurerm_mssql_server.this}]}}}, fires: [public-default], near: [public-endpoint]}
a cluster stops being private:
  {type: azurerm_kubernetes_cluster, before: {private_cluster_enabled: true}, set: {private_cluster_enabled: false}, replace: [private_cluster_enabled], fires: [public-access-block, cluster-destroy]}
an app stops asking who calls:
  {type: azurerm_linux_web_app, before: {auth_settings_v2: [{auth_enabled: true}]}, set: {auth_settings_v2: []}, fires: [public-access-block]}
a vault's list has everyone: {type: azurerm_key_vault, create: {network_acls: [{ip_rules: [0.0.0.0/0]}]}, fires: [open-ingress], computed: [.network_acls]}
a vault's list is merely computed: {type: azurerm_key_vault, create: {network_acls: (unknown)}}
an app denies everyone else: {type: azurerm_linux_web_app, create: {site_config: [{ip_restriction: [{action: Deny, ip_address: 0.0.0.0/0}]}]}}

blobs only move:
  type: azurerm_storage_management_policy
  create: {rule: [{enabled: true, actions: [{base_blob: [{delete_after_days_since_creation_greater_than: -1}]}]}]}
  near: [delayed-deletion]
fewer backups are kept: {type: azurerm_backup_policy_vm, before: {retention_daily: [{count: 30}]}, set: {retention_daily: [{count: 7}]}, fires: [delayed-deletion]}
a month becomes a week:
  {type: azurerm_data_protection_backup_policy_disk, before: {default_retention_duration: P1M}, set: {default_retention_duration: P7D}, fires: [delayed-deletion]}
minutes become a day: {type: azurerm_data_protection_backup_policy_disk, before: {default_retention_duration: PT90M}, set: {default_retention_duration: P1D}}
a policy gets an exemption: {type: azurerm_subscription_policy_exemption, create: {}, fires: [protection-off]}

a scale set is emptied: {type: azurerm_linux_virtual_machine_scale_set, before: {instances: 2}, set: {instances: 0}, fires: [switched-off]}
a scale set grows: {type: azurerm_linux_virtual_machine_scale_set, before: {instances: 0}, set: {instances: 2}, near: [switched-off]}
auditing stops: {type: azurerm_mssql_server_extended_auditing_policy, before: {enabled: true}, set: {enabled: false}, fires: [switched-off]}
a category of logs stops:
  {type: azurerm_monitor_diagnostic_setting, before: {enabled_log: [{category: AuditEvent}, {category: b}]}, set: {enabled_log: [{category: b}]}, fires: [switched-off]}

an owner of a group: {type: azurerm_role_assignment, create: {role_definition_name: Owner, scope: /subscriptions/1/resourceGroups/a}, fires: [admin-access]}
an administrator of every vault: {type: azurerm_role_assignment, create: {role_definition_name: Key Vault Administrator, scope: /subscriptions/1}, fires: [admin-access]}
a contributor to a new app:
  type: azurerm_role_assignment
  create: &contributor {role_definition_name: Contributor, scope: (unknown)}
  plan: {configuration: {root_module: {resources: [{address: azurerm_role_assignment.this, expressions: {scope: {references: [azurerm_linux_web_app.a.id, azurerm_linux_web_app.a]}}}]}}}
  fires: [broad-permission]
a contributor to a new group:
  type: azurerm_role_assignment
  create: *contributor
  plan: {configuration: {root_module: {resources: [{address: azurerm_role_assignment.this, expressions: {scope: {references: [azurerm_resource_group.a.id]}}}]}}}
  fires: [admin-access]
a contributor to who knows what: {type: azurerm_role_assignment, create: *contributor, fires: [admin-access]}
a role may assign roles: {type: azurerm_role_definition, create: {<<: *role, permissions: [{actions: [Microsoft.Authorization/roleAssignments/write]}]}, fires: [admin-access]}
a credential matches any repository:
  type: azuread_application_flexible_federated_identity_credential
  create: &flexible {issuer: "https://token.actions.githubusercontent.com", claims_matching_expression: "claims['sub'] matches 'repo:*'"}
  fires: [public-principal]
a credential matches one repository:
  {type: azuread_application_flexible_federated_identity_credential, create: {<<: *flexible, claims_matching_expression: "claims['sub'] matches 'repo:a/b:*'"}, fires: [new-trust]}
a deployment is complete: {type: azurerm_resource_group_template_deployment, create: {deployment_mode: Complete}, fires: [authoritative]}
a deployment is incremental: {type: azurerm_resource_group_template_deployment, create: {deployment_mode: Incremental}, near: [authoritative]}
a web firewall only watches:
  {type: azurerm_web_application_firewall_policy, before: {policy_settings: [{mode: Prevention}]}, set: {policy_settings: [{mode: Detection}]}, fires: [protection-off]}
