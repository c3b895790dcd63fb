a cluster is replaced: {type: google_container_cluster, before: {location: a}, set: {location: b}, replace: [location], fires: [cluster-destroy]}
a node pool goes: {type: google_container_node_pool, delete: {}, fires: [destroy], near: [cluster-destroy]}
a zone goes: {type: google_dns_managed_zone, delete: {}, fires: [dns-zone-destroy]}
a zone is abandoned: {type: google_dns_managed_zone, delete: {deletion_policy: ABANDON}, fires: [destroy], near: [dns-zone-destroy]}
a view is replaced: {type: google_bigquery_table, before: {view: [{query: a}]}, replace: [table_id], fires: [replace], says: [holds no data]}
a view changes in place: {type: google_bigquery_table, before: {view: [{query: a}]}, set: {view: [{query: b}]}, fires: [stateful-update]}
a table becomes a view: {type: google_bigquery_table, before: {view: []}, set: {view: [{query: b}]}, replace: [view], fires: [stateful-replace]}
a secret is rotated: {type: google_secret_manager_secret_version, before: {}, replace: [secret_data], fires: [replace], says: [old value is destroyed]}
a secret's value goes: {type: google_secret_manager_secret_version, delete: {}, fires: [stateful-destroy]}
a machine takes its disk: {type: google_compute_instance, delete: {boot_disk: [{auto_delete: true, device_name: root}]}, fires: [destroy], says: ["boot_disk[0] (root)"]}

a database gets a public address: {type: google_alloydb_instance, create: {network_config: [{enable_public_ip: true}]}, fires: [public-endpoint], computed: [".network_config[]"]}
a service takes all traffic by default:
  type: google_cloud_run_v2_service
  create: {ingress: INGRESS_TRAFFIC_ALL}
  plan: {configuration: {root_module: {resources: [{address: google_cloud_run_v2_service.this}]}}}
  fires: [public-default]
  near: [public-endpoint]
a service is internal: {type: google_cloud_run_v2_service, create: {ingress: INGRESS_TRAFFIC_INTERNAL_ONLY}, near: [public-default]}
AlloyDB allows anyone:
  {type: google_alloydb_instance, create: {network_config: [{authorized_external_networks: [{cidr_range: 0.0.0.0/0}]}]}, fires: [open-ingress], computed: [.network_config]}

objects are deleted: {type: google_storage_bucket, create: {lifecycle_rule: [{action: [{type: Delete}], condition: [{age: 1}]}]}, fires: [delayed-deletion]}
objects only move: {type: google_storage_bucket, create: {lifecycle_rule: [{action: [{type: SetStorageClass}], condition: [{age: 1}]}]}, near: [delayed-deletion]}
messages are kept for less:
  {type: google_pubsub_topic, before: {message_retention_duration: 604800s}, set: {message_retention_duration: 600s}, fires: [delayed-deletion, stateful-update]}
logs are kept longer: {type: google_logging_project_bucket_config, before: {retention_days: 30}, set: {retention_days: 400}}
cells are collected: {type: google_bigtable_gc_policy, create: {max_age: [{duration: 24h}]}, fires: [delayed-deletion]}

a group is scaled to zero: {type: google_compute_instance_group_manager, before: {target_size: 3}, set: {target_size: 0}, fires: [switched-off]}
a job is paused: {type: google_cloud_scheduler_job, before: {paused: false}, set: {paused: true}, fires: [switched-off]}
a job is resumed: {type: google_cloud_scheduler_job, before: {paused: true}, set: {paused: false}, near: [switched-off]}
an audit log stops:
  {type: google_project_iam_audit_config, before: {audit_log_config: [{log_type: DATA_READ}, {log_type: DATA_WRITE}]}, set: {audit_log_config: [{log_type: DATA_READ}]}, fires: [switched-off]}
logs are excluded: {type: google_logging_project_exclusion, create: {filter: "severity < ERROR"}, fires: [switched-off]}

a project's policy is taken over: {type: google_project_iam_policy, create: {policy_data: "{}"}, fires: [admin-access], says: [loses access]}
a project's policy is emptied: {type: google_project_iam_policy, delete: {policy_data: "{}"}, fires: [admin-access, destroy]}
a policy drops a binding:
  type: google_project_iam_policy
  before: {policy_data: {$json: {bindings: [{role: roles/viewer, members: ["user:a", "user:b"]}]}}}
  set: {policy_data: {$json: {bindings: [{role: roles/viewer, members: ["user:a"]}]}}}
  fires: [authoritative]
a member joins the others: {type: google_project_iam_member, create: {role: roles/logging.logWriter, member: "user:a"}, fires: [new-trust], near: [authoritative]}
any service account may be impersonated: {type: google_project_iam_member, create: {role: roles/iam.serviceAccountTokenCreator, member: "user:a"}, fires: [admin-access]}
one service account may be impersonated: {type: google_service_account_iam_member, create: {role: roles/iam.serviceAccountTokenCreator, member: "user:a"}, fires: [new-trust]}
an owner of one topic: {type: google_pubsub_topic_iam_member, create: {role: roles/owner, member: "user:a"}, fires: [broad-permission]}
a condition names the bucket:
  {type: google_project_iam_member, create: {role: roles/storage.admin, member: "user:a", condition: [{expression: "resource.name.startsWith('projects/_/buckets/a')"}]}, fires: [broad-permission]}
a role may create keys: {type: google_project_iam_custom_role, create: {permissions: [iam.serviceAccountKeys.create]}, fires: [admin-access]}
a role may list objects: {type: google_project_iam_custom_role, create: {permissions: [storage.objects.list]}}
a pool names the owner:
  type: google_iam_workload_identity_pool_provider
  create: &github {oidc: [{issuer_uri: "https://token.actions.githubusercontent.com"}], attribute_condition: "assertion.ref == 'main' && (attribute.repository in ['a/b'] || assertion.sub.startsWith('repo:a/'))"}
  fires: [new-trust]
a pool names only a branch: {type: google_iam_workload_identity_pool_provider, create: {<<: *github, attribute_condition: "assertion.ref == 'refs/heads/main'"}, fires: [public-principal]}
a pool names the owner or anyone: {type: google_iam_workload_identity_pool_provider, create: {<<: *github, attribute_condition: "assertion.repository_owner == 'a' || true"}, fires: [public-principal]}
a pool excludes one owner: {type: google_iam_workload_identity_pool_provider, create: {<<: *github, attribute_condition: "assertion.repository_owner != 'a'"}, fires: [public-principal]}
a pool names only the subject's label: {type: google_iam_workload_identity_pool_provider, create: {<<: *github, attribute_condition: "assertion.sub.startsWith('repo:')"}, fires: [public-principal]}
anyone may write documents:
  {type: google_firebaserules_ruleset, create: {source: [{files: [{content: "match /{d=**} { allow read, write: if true; }"}]}]}, fires: [public-principal], computed: [".source[].files"]}
users may write documents: {type: google_firebaserules_ruleset, create: {source: [{files: [{content: "// allow read;\nallow read, write: if request.auth != null;"}]}]}}
new tables expire: {type: google_bigquery_dataset, create: {default_table_expiration_ms: 3600000}, fires: [delayed-deletion]}
a bucket could be made public: {type: google_storage_bucket, create: {public_access_prevention: inherited}, fires: [public-endpoint]}
