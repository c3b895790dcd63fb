package review

import "strings"

// guessKind judges a type that no table lists by its name and attributes.
func guessKind(c change) *statefulKind {
	if c.Before.Len() == 0 && c.effect.has(creates) {
		return nil
	}
	before := field{Value: c.Before}
	if inner := innerType(c.Type, before); inner != "" {
		if kind := statefulTypes[inner]; kind != nil {
			return kind
		}
		return kindByName(words(inner))
	}
	if !isUnrecognized(c.Type) {
		return nil
	}
	if kind := kindByName(words(c.Type)); kind != nil {
		return kind
	}
	for _, attribute := range dataAttributes {
		if present(before.get(attribute)) {
			return dataStore
		}
	}
	return nil
}

// dataAttributes are found only on what stores data.
var dataAttributes = strings.Fields(`skip_final_snapshot final_snapshot_identifier backup_retention_period backup_retention_days
	point_in_time_recovery point_in_time_recovery_enabled allocated_storage storage_size_gb data_storage_size_in_tbs`)

// nouns are the last words of a type's name that say what it is. The longest
// phrase that matches decides, and nil marks a phrase that only looks stateful.
var nouns = byName(map[*statefulKind]string{
	database: `database db db_system rdb rds postgres postgresql pg mysql mariadb mssql sqlserver alloydbomni dbaas`,
	dataStore: `table hypertable keyspace dataset datastore data_store metastore catalog collection index ledger lakehouse kv
		kv_namespace kv_store kvstore key_value_store mongo mongodb cassandra clickhouse opensearch elasticsearch influxdb
		ec_deployment heroku_addon`,
	objectStorage: `bucket object_storage objectstorage object_store storage_container objectstorage_container storage_account
		storage_box blob_store blobstore`,
	repository:    `repository repo registry registry_namespace`,
	disk:          `volume disk filesystem file_system file_storage block_storage cbs_storage upcloud_storage file_share sharedfilesystem_share nfs persistent_volume_claim`,
	backup:        `backup snapshot backup_vault`,
	logStore:      `log_group log_store logstore log_bucket logs_index`,
	directory:     `directory realm user_pool`,
	cache:         `redis valkey memcached dragonfly`,
	queue:         `queue topic kafka rabbitmq data_stream kinesis_stream jetstream_stream vhost`,
	encryptionKey: `kms_key crypto_key encryption_key master_key transit_secret_backend_key key_ring keyring hsm`,
	authority:     `certificate_authority root_cert`,
	secretStore:   `secret vault vault_mount secrets_mount secret_backend secret_scope secret_store secretstore`,
	container: `resource_group compartment identity_project custom_resource_definition gitlab_group heroku_app fly_app
		rediscloud_subscription confluent_environment grafana_cloud_stack cloudformation_stack databricks_mws_workspaces`,
	cluster: `cluster kubernetes k8s kube`,
	dnsZone: `zone dns_domain domain_registration registered_domain registrar_domain`,
	nil: `route_table routing_table ip_table flow_table lookup_table external_table rule_collection search_index service_catalog
		actions_secret environment_secret organization_secret dependabot_secret codespaces_secret worker_secret workers_secret
		client_secret external_secret sealed_secret
		network_zone availability_zone security_zone transport_zone landing_zone time_zone firewall_zone
		argocd_cluster argocd_repository argocd_project helm_repository databricks_repo databricks_directory
		databricks_cluster agent_queue confluent_schema`,
})

// soleNouns count only straight after the provider's name: gitlab_project holds
// a repository, and sentry_team_project would not.
var soleNouns = byName(map[*statefulKind]string{
	database:  `schema`,
	container: `project organization org tenant workspace namespace account`,
	dnsZone:   `domain`,
})

var (
	// hosts are stateful when another word of the name is one of engines.
	hosts   = set(`instance server service deployment cluster branch account group cache`)
	engines = set(`database db rds rdb sql postgres postgresql mysql mariadb redis kvstore mongo mongodb mongodbatlas cassandra
		clickhouse elasticsearch opensearch kafka cockroach neon planetscale cloudamqp replication`)
	// relations mark a type that only refers to what its last word names.
	relations = set(`team installation grant permission permissions access role policy rule default link binding integration
		source destination connector connection notification notifier sink exporter logging monitor check alert
		parameter subnet security option proxy remote virtual`)
)

func kindByName(name []string) *statefulKind {
	if len(name) < 2 {
		return nil
	}
	last, qualifiers := name[len(name)-1], name[1:len(name)-1]
	if len(qualifiers) == 0 && soleNouns[last] != nil {
		if _, excluded := nouns[name[0]+"_"+last]; !excluded {
			return soleNouns[last]
		}
	}
	for start := range name {
		kind, listed := nouns[strings.Join(name[start:], "_")]
		switch {
		case !listed:
		case start < len(name)-1:
			return kind
		case hasAny(qualifiers, relations) && last != "disk":
			return nil
		case kind == cluster && hasAny(name, engines):
			return database
		default:
			return kind
		}
	}
	if hosts[last] && hasAny(name, engines) && !hasAny(qualifiers, relations) {
		return database
	}
	return nil
}
