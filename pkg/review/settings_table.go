package review

import (
	"path"
	"slices"
	"strings"
)

var (
	unprotected = &harm{protectionOff, "The change to %s turns a safeguard off.",
		protectionOff, "The safeguard %s is unknown until apply, and may be turned off."}
	unblocked = &harm{publicAccessBlock, "The change to %s stops blocking public access.", unknownAccess, accessIsUnknown}
	anonymous = &harm{publicPrincipal, "%s gives access to anyone.", unknownAccess, accessIsUnknown}
	reachable = &harm{publicEndpoint, "%s makes it reachable from the internet.", unknownAccess, accessIsUnknown}
	stopped   = &harm{switchedOff, "%s switches it off.", switchedOff, "%s is unknown until apply, and may switch it off."}
	emptied   = &harm{switchedOff, "%s scales it to zero.", switchedOff, "%s is unknown until apply, and may scale it to zero."}
	unlogged  = &harm{switchedOff, "%s stops logging or monitoring, in whole or in part.",
		switchedOff, "%s is unknown until apply, and may stop logging or monitoring."}
	shortened = &harm{delayedDeletion, "The change to %s deletes data sooner.",
		delayedDeletion, "%s is unknown until apply, and may delete data sooner."}
	empowered = &harm{broadPermission, "%s gives an administrator's rights.", unknownAccess, accessIsUnknown}

	createdPublic   = &harm{publicAccessBlock, "It is created with public access allowed by %s.", unknownAccess, accessIsUnknown}
	createdOpen     = &harm{publicEndpoint, "It is created without requiring authentication (%s).", unknownAccess, accessIsUnknown}
	notBlocked      = &harm{publicEndpoint, "%s leaves it possible to make its data public.", unknownAccess, accessIsUnknown}
	expiring        = &harm{delayedDeletion, "%s makes its data expire.", delayedDeletion, "%s is unknown until apply, and may make its data expire."}
	publicByDefault = &harm{rule: publicDefault, sentence: "%s allows public access, as is usual for this type."}
)

const otherProviders = "!aws_* !google_* !azurerm_* !kubernetes_*"

var settings = slices.Concat(safeguardSettings, exposureSettings, activitySettings, retentionSettings)

var safeguardSettings = []*setting{
	{changed: unprotected, safe: isTrue, paths: `
		*deletion_protection* *delete_protection* *termination_protection* deletion_protected disable_api_termination
		enable_drop_protection /skip_destroy /final_snapshot /archive_on_destroy /retain_stack /retain_stacks
		create_snapshot_before_destroy retain_backups_on_delete final_backup_config.enabled purge_protection_enabled
		soft_delete_enabled versioning.enabled versioning_enabled point_in_time_recovery.enabled point_in_time_recovery_enabled
		*backup*.enabled *backup_enabled /backups backup_retention_enabled immutable_backups_enabled /object_lock_enabled
		/enable_key_rotation /uniform_bucket_level_access /https_only /https_traffic_only_enabled /role_based_access_control_enabled
		/encrypted /storage_encrypted /sqs_managed_sse_enabled *_encryption_enabled encrypt_at_rest.enabled
		policy_settings.enabled waf_configuration.enabled`},
	{changed: unprotected, safe: not(isTrue), paths: `
		/skip_final_snapshot /skip_final_backup /force_destroy /force_delete /delete_contents_on_destroy /delete_automated_backups
		/close_on_deletion /enable_legacy_abac /delete_data_disks_on_termination ebs_block_device.delete_on_termination`,
		unsafe: isTrue, types: "!aws_launch_* !aws_ami* !aws_spot_fleet_request !aws_iam_*"},
	{changed: unprotected, safe: positive, paths: `
		backup_retention_period snapshot_retention_limit automated_snapshot_retention_period automatic_backup_retention_days
		soft_delete_policy.retention_duration_seconds delete_retention_policy.days container_delete_retention_policy.days`},
	{changed: unprotected, safe: not(isZero), paths: `/recovery_window_in_days`},
	{changed: unprotected, safe: oneOf("ACTIVE", "PROTECTED", "ENABLED"), paths: `/deletion_protection`},
	{changed: unprotected, safe: oneOf("PREVENT", "ABANDON"), unsafe: not(oneOf("PREVENT", "ABANDON")), paths: `/deletion_policy`},
	{changed: unprotected, safe: oneOf("DELETE_PROTECTION_ENABLED", "POINT_IN_TIME_RECOVERY_ENABLED"),
		paths: `/delete_protection_state /point_in_time_recovery_enablement`},
	{changed: unprotected, safe: oneOf("Enabled", "On", "AlwaysOn", "Locked", "Unlocked", "Retain"), paths: `
		versioning_configuration.status backup_policy.status point_in_time_recovery.status /soft_delete /immutability
		/mfa_configuration persistent_volume_reclaim_policy`},
	{changed: unprotected, safe: oneOf("Prevention"), paths: `/mode policy_settings.mode firewall_mode`, types: "azurerm_*"},
	{changed: unprotected, safe: present, paths: `/permissions_boundary /retention_policy /immutability_policy /web_acl_id /security_policy`},
}

var exposureSettings = []*setting{
	// Public only by choice.
	{changed: unblocked, created: createdPublic, safe: not(isTrue), paths: `
		publicly_accessible /public_connectivity /public_data_endpoint_enabled secure_ldap.external_access_enabled`},
	{changed: unblocked, created: createdPublic, safe: not(oneOf("SERVICE_PROVIDED_EIPS")), paths: `public_access.type`},
	{changed: unblocked, created: createdPublic, safe: isTrue, paths: `
		block_public_acls block_public_policy ignore_public_acls restrict_public_buckets block_public_security_group_rules`,
		types: "!aws_secretsmanager_secret_policy"},
	{changed: unblocked, safe: isTrue, paths: `/block_public_policy`, types: "aws_secretsmanager_secret_policy"},
	{changed: anonymous, created: anonymous, safe: not(isTrue), paths: `
		anonymous_pull_enabled anonymous_auth_enabled anonymous_connections_enabled allow_unauthenticated_identities
		enable_insecure_binding_system_unauthenticated`},
	{changed: anonymous, created: anonymous, safe: not(oneOf("PUBLIC_READ", "Community")), paths: `/project_visibility sharing.permission`},
	{changed: anonymous, created: anonymous, safe: not(lists("all")), paths: `launch_permission.user_groups`},
	{changed: anonymous, created: anonymous, safe: not(oneOf("public-read", "public-read-write", "authenticated-read")),
		paths: `/acl /object_acl canned_acl /access_control`, types: "!aws_s3_bucket !aws_s3_bucket_acl !aws_s3_object !aws_s3_bucket_object"},

	// Public unless restricted.
	{changed: unblocked, created: reachable, isDefault: true, safe: isFalse, paths: `
		public_network_access_enabled /public_network_enabled
		/internet_query_enabled is_publicly_accessible`},
	{changed: unblocked, created: reachable, isDefault: true, safe: oneOf("Disabled", "SecuredByPerimeter", "EnabledForSessionHostsOnly"),
		paths: `public_network_access`},
	{changed: unblocked, created: reachable, isDefault: true, safe: oneOf("Deny"), unsafe: not(oneOf("Deny")),
		paths: `default_action *ip_restriction_default_action`, types: "azurerm_* azapi_*"},
	{changed: unblocked, created: reachable, isDefault: true, paths: `/ingress ingress_settings ingress_traffic_allowed`, types: "google_*",
		safe: oneOf("INGRESS_TRAFFIC_INTERNAL_ONLY", "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER", "INGRESS_TRAFFIC_NONE", "ALLOW_INTERNAL_ONLY",
			"ALLOW_INTERNAL_AND_GCLB", "INGRESS_TRAFFIC_ALLOWED_INTERNAL_ONLY", "INGRESS_TRAFFIC_ALLOWED_INTERNAL_AND_LB")},
	{changed: unblocked, safe: oneOf("internal", "internal-and-cloud-load-balancing"), paths: `annotations.*/ingress`},
	{changed: unblocked, created: notBlocked, isDefault: true, safe: isFalse, paths: `/allow_nested_items_to_be_public allow_blob_public_access`},
	{changed: unblocked, created: notBlocked, isDefault: true, safe: oneOf("enforced"), paths: `/public_access_prevention`},
	{changed: unblocked, created: reachable, isDefault: true, safe: oneOf("AllowVirtualNetworksOnly"), paths: `/incoming_traffic_policy`},
	{changed: unblocked, created: reachable, isDefault: true, safe: oneOf("Private", "None"), paths: `/ip_address_type`, types: "azurerm_container_group"},
	{changed: unblocked, created: reachable, isDefault: true, safe: isTrue, paths: `enable_private_endpoint /private_cluster_enabled /private_instance`},
	{changed: unblocked, safe: isTrue, paths: `enable_private_environment is_private /is_virtual_network_filter_enabled`},
	{changed: unblocked, safe: present, paths: `
		master_authorized_networks_config authorized_ip_ranges api_server_authorized_ip_ranges ip_security_restriction ip_restriction
		/ip_range_filter /allowed_ips /allowed_ip_ranges load_balancer_source_ranges`},
	{changed: unblocked, safe: present, paths: `/default_action.block`, types: "aws_wafv2_web_acl"},
	{changed: unblocked, safe: oneOf("block-all-sharing", "block-new-sharing", "block-bidirectional", "block-ingress"),
		paths: `/state /internet_gateway_block_mode`, types: "aws_*_block_public_access*"},
	{changed: unblocked, safe: oneOf("private"), unsafe: oneOf("public", "GLOBAL"), paths: `visibility`, types: "aws_appsync_* azurerm_* google_*"},

	// Authentication.
	{changed: unblocked, safe: oneOf("AWS_IAM", "CUSTOM", "COGNITO_USER_POOLS", "JWT"), paths: `/authorization /authorization_type /auth_type`},
	{created: createdOpen, safe: not(oneOf("NONE")), paths: `/authorization /authorization_type /auth_type /authorizer_type`,
		types: "aws_api_gateway_method aws_apigatewayv2_route aws_vpclattice_service aws_bedrockagentcore_gateway", unless: cannotAuthorize},
	{changed: unblocked, safe: isTrue, paths: `
		/api_key_required /enable_basic_auth auth_settings.enabled auth_enabled require_authentication iap.enabled`},
	{changed: unblocked, created: createdOpen, safe: oneOf("RedirectToLoginPage", "Return401", "Return403", "Return404", "authenticate", "deny"),
		unsafe: oneOf("AllowAnonymous", "allow"), paths: `unauthenticated_action unauthenticated_client_action on_unauthenticated_request`},
	{changed: unblocked, created: createdOpen, safe: not(isFalse), paths: `redis_configuration.authentication_enabled`},
	{changed: unblocked, created: createdOpen, safe: not(isTrue), paths: `client_authentication.unauthenticated`},
	{changed: unblocked, created: createdOpen, safe: not(oneOf("UNAUTHENTICATED", "GuestAccess")), paths: `/authentication`, types: "aws_*"},
	{changed: unblocked, created: createdOpen, safe: isTrue, paths: `/subscription_required`},

	// A public address, behind a firewall that other rules judge.
	{changed: reachable, created: reachable, safe: not(isTrue), paths: `
		associate_public_ip_address enable_public_ip public_endpoint_enabled /is_public ssh_public_access_enabled
		enable_public_access allow_public_access node_public_ip_access_enabled`},
	{changed: reachable, created: reachable, isDefault: true, safe: not(isTrue),
		paths: `node_public_ip_enabled public_ip_enabled coordinator_public_ip_access_enabled`},
	{changed: reachable, created: publicByDefault, safe: not(isTrue), paths: `
		/map_public_ip_on_launch assign_public_ip ip_configuration.ipv4_enabled ingress.external_enabled`},
	{changed: reachable, created: publicByDefault, safe: not(present), paths: `network_interface.access_config`, types: "google_*"},
	{changed: reachable, created: publicByDefault, safe: isTrue, paths: `
		/internal enable_private_nodes internal_ip_only no_public_ip disable_public_ip disable_public_ip_addresses`},
	{changed: reachable, safe: oneOf("Private", "VPC", "VpcOnly", "Disabled", "INTERNAL", "INTERNAL_MANAGED"),
		unsafe: oneOf("Public", "PublicInternetOnly", "Enabled", "EXTERNAL", "EXTERNAL_MANAGED"),
		paths:  `/endpoint_type /app_network_access_type /direct_internet_access /load_balancing_scheme`},
	{changed: unblocked, safe: lists("PRIVATE"), paths: `endpoint_configuration.types`},
	{changed: reachable, created: reachable, safe: not(oneOf("LoadBalancer")), paths: `spec.type`, types: "kubernetes_*", unless: isInternalService},

	{changed: empowered, created: empowered, safe: not(isTrue), paths: `security_context.privileged`, types: "kubernetes_*"},

	// Other providers, by what their attributes are called.
	{changed: anonymous, created: reachable, safe: not(oneOf("public")), paths: `/visibility /visibility_level`, types: otherProviders},
	{changed: anonymous, safe: isTrue, unsafe: isFalse, paths: `/private`, types: otherProviders},
	{changed: anonymous, created: anonymous, safe: not(isTrue), types: otherProviders,
		paths: `*anonymous_access* *anonymous_pull* *anonymous_read* allow_anonymous* allow_unauthenticated* public_read*
			anonymous_access*.read anonymous_access*.list`},
	{changed: anonymous, created: anonymous, safe: not(isEveryone), paths: `grant.uri grantee.uri`, types: otherProviders},
	{changed: anonymous, created: anonymous, safe: not(oneOf("ObjectRead", "ObjectReadWithoutList")), paths: `/access_type`, types: otherProviders},
	{changed: reachable, created: reachable, safe: not(isTrue), types: otherProviders,
		paths: `/public /public_access /public_access_enabled /is_public_access* /internet_access assign_public_ip`},
	{changed: reachable, created: reachable, safe: not(oneOf("accept", "allow")), types: otherProviders,
		paths: `/inbound_policy /inbound_default_policy /input_policy`},
	{changed: empowered, created: empowered, safe: not(isTrue), paths: `/superuser /admin /is_admin /site_admin`, types: otherProviders},
	{changed: empowered, created: empowered, safe: not(namesAdmin), types: otherProviders + " !azuread_*",
		paths: `/role /roles /role_name /role_names /role_type /permission /access_level /account_role_name roles.role_name`},
}

var (
	offStates = oneOf("disabled", "stopped", "inactive", "paused", "suspended", "terminated", "never", "off", "blocked",
		"SendDisabled", "ReceiveDisabled")
	// Switching these off closes something, or is judged as a firewall's change.
	notFirewalls = "!google_compute_*firewall* !*_exclusion !*_block_public_access* !*_suppression !*_shutdown_schedule !aws_ec2_serial_console_access"
	auditTrails  = "aws_cloudtrail aws_guardduty_* aws_config_configuration_recorder_status aws_macie2_account azurerm_*_auditing_policy " +
		"azurerm_*_security_alert_policy azurerm_network_watcher_flow_log azurerm_advanced_threat_protection google_logging_*_sink"
)

var activitySettings = []*setting{
	{changed: stopped, safe: not(isFalse), paths: `/enabled /enable /is_enabled /active /actions_enabled`, types: notFirewalls},
	{changed: stopped, safe: not(isTrue), paths: `/disabled paused suspend /suspended`, types: notFirewalls},
	{changed: stopped, safe: not(offStates), paths: `/state /status /desired_state /desired_status activation_policy serving_status`,
		types: notFirewalls},
	{changed: stopped, worse: gainsMember, paths: `/suspended_processes`},
	{created: stopped, safe: not(offStates), paths: `/state`, types: "aws_ec2_instance_state aws_rds_instance_state"},
	{created: stopped, safe: not(isFalse), paths: `/enabled`, types: "aws_ebs_encryption_by_default aws_account_region"},
	{created: stopped, safe: not(oneOf("DELETE", "DISABLE")), paths: `/action`, types: "google_project_default_service_accounts"},

	{changed: emptied, safe: positive, unsafe: isZero, paths: `
		desired_count desired_capacity desired_size desired_instances /max_size scaling_config.max_size /max_capacity max_replicas
		replicas /target_size node_count /instances /instance_count /capacity sku.capacity manual_instance_count max_node_count
		total_max_node_count max_vcpus target_capacity total_target_capacity /worker_count /quantity`},
	{changed: emptied, created: emptied, safe: not(isZero), paths: `/reserved_concurrent_executions`},
	{created: emptied, safe: not(isZero), paths: `/max_size scalable_target_action.max_capacity`,
		types: "aws_autoscaling_schedule aws_appautoscaling_scheduled_action"},

	{changed: unlogged, safe: isTrue, paths: `
		enable*_logging enable*_logs *logging_enabled *_log_enabled *_logs_enabled *auditing_enabled log_monitoring_enabled
		enable_log_file_validation is_multi_region_trail is_organization_trail include_global_service_events include_management_events
		*_logs.enabled *_logs.enable log_*.enabled log_config.enable *logging*.enabled logs.audit recording_group.all_supported`},
	{changed: unlogged, safe: present, paths: `
		/logging /logging_config /log_config /access_logs /access_log_settings /log_publishing_options /oms_agent /microsoft_defender
		/cloud_watch_logs_group_arn /threat_detection_policy`},
	{changed: unlogged, safe: not(oneOf("none", "OFF")), paths: `/logging_service /monitoring_service logging_level`},
	{changed: unlogged, created: unlogged, safe: not(oneOf("Free")), paths: `/tier`, types: "azurerm_security_center_subscription_pricing"},
	{changed: unlogged, worse: losesMember, paths: `
		/enabled_cloudwatch_logs_exports /enable_cloudwatch_logs_exports /enabled_cluster_log_types /log_exports
		enabled_log.category enabled_log.category_group audit_log_config.log_type logging_config.enable_components`},
	{changed: unlogged, created: unlogged, worse: gainsMember, safe: not(present), paths: `exempted_members exclude_management_event_sources`},
	{changed: unlogged, created: unlogged, worse: gainsMember, safe: not(present), paths: `/filter`, types: "google_logging_*_exclusion"},
	{changed: unlogged, worse: gainsMember, paths: `exclusions.filter`, types: "google_logging_*_sink"},
	{created: unlogged, safe: not(isFalse), paths: `/enable_logging /enable /enabled /is_enabled`, types: auditTrails},
	{created: unlogged, safe: not(isTrue), paths: `/disabled`, types: auditTrails},
	{created: unlogged, safe: not(offStates), paths: `/status /state`, types: auditTrails},
}

var retentionSettings = []*setting{
	{changed: shortened, worse: shortens, paths: `
		*retention* *retain* retention*.count retention*.days *retention*.period *retention*.duration *_retention.count
		*retain_rule.count *retain_rule.interval life_cycle.duration delete_after keep_count recovery_period_in_days
		/recovery_window_in_days /deletion_window_in_days /destroy_scheduled_duration /version_destroy_ttl`},
	// Without these, data is kept for ever.
	{changed: shortened, worse: limitsLife, paths: `
		/retention_in_days /retention_policy_in_days /expiration_time /default_message_ttl /auto_delete_on_idle
		/soft_delete_period /default_expiration_days expiration_policy.ttl lifecycle.delete_after *retention_ms`},
	{changed: shortened, worse: limitsLife, paths: `/retention_days`, types: "aws_cloudwatch_event_archive"},
	// These make the data in a new table expire too.
	{changed: shortened, created: expiring, worse: limitsLife, safe: not(positive), paths: `*expiration_ms /default_time_to_live`},
	{changed: shortened, created: expiring, worse: limitsLife, safe: not(positive), paths: `/default_ttl /analytical_storage_ttl /default_ttl_seconds`,
		types: "azurerm_cosmosdb_*"},
	{changed: shortened, created: expiring, worse: limitsLife, safe: not(present), paths: `/ttl`, types: "google_secret_manager_*"},
	{changed: expiring, created: expiring, safe: not(present), paths: `/expire_time`, types: "google_secret_manager_*"},
	{changed: expiring, created: expiring, safe: not(oneOf("true", "ENABLED")), paths: `/ttl.enabled /ttl.status`},
}

// lists tests whether a list has the word.
func lists(word string) test {
	return func(f field) bool { return slices.ContainsFunc(slices.Collect(f.each()), oneOf(word)) }
}

// isEveryone reads the URI of a group in an S3 ACL.
func isEveryone(uri field) bool {
	return strings.HasSuffix(uri.Text(), "/AllUsers") || strings.HasSuffix(uri.Text(), "/AuthenticatedUsers")
}

var adminWords = set(`admin administrator owner superuser superadmin accountadmin securityadmin sysadmin orgadmin atlasadmin root`)

func namesAdmin(f field) bool {
	for role := range f.each() {
		if hasAny(words(role.Text()), adminWords) {
			return true
		}
	}
	return false
}

// cannotAuthorize is true of a CORS preflight, which carries no credentials, and
// of a WebSocket route other than $connect, which authorizes the rest.
func cannotAuthorize(v field) bool {
	route := v.get("route_key").Text()
	isMessageRoute := route != "" && route != "$connect" && route != "$default" && !strings.Contains(route, " ")
	return v.get("http_method").is("OPTIONS") || strings.HasPrefix(route, "OPTIONS ") || isMessageRoute
}

// isInternalService reads the annotations by which each cloud keeps a
// Kubernetes load balancer private. Source ranges are judged as a firewall.
func isInternalService(v field) bool {
	if manifest := v.get("manifest"); manifest.Exists() {
		v = manifest
	}
	for annotation := range v.get("metadata.annotations").All() {
		value := field{Value: annotation}
		if value.is("internal") || strings.HasSuffix(path.Base(string(annotation.Key())), "-internal") && isTrue(value) {
			return true
		}
	}
	return present(v.get("spec.load_balancer_source_ranges")) || present(v.get("spec.loadBalancerSourceRanges"))
}

func losesMember(before, after []field) bool { return gainsMember(after, before) }

func gainsMember(before, after []field) bool {
	had := map[string]bool{}
	for _, list := range before {
		for item := range list.each() {
			had[item.Text()] = true
		}
	}
	for _, list := range after {
		for item := range list.each() {
			if !had[item.Text()] {
				return true
			}
		}
	}
	return false
}
