a database is replaced:
  type: google_sql_database_instance
  before: {region: a, deletion_protection: false, settings: [{backup_configuration: [{enabled: false}]}]}
  set: {region: b, deletion_protection: true}
  replace: [region]
  fires: [stateful-replace]
  says: [region forces, deletion_protection is off, Backups are off, new value of deletion_protection does not apply]
a document store is abandoned: {type: google_firestore_database, delete: {deletion_policy: ABANDON}, fires: [destroy], says: [abandons]}
a bucket is destroyed:
  type: google_storage_bucket
  delete: {force_destroy: true, soft_delete_policy: [{retention_duration_seconds: 604800}]}
  fires: [stateful-destroy]
  says: [even if it holds data, retention_duration_seconds (604800)]
a disk is destroyed: {type: google_compute_disk, delete: {create_snapshot_before_destroy: true}, fires: [stateful-destroy], says: [snapshot is taken first]}
a cache is destroyed: {type: google_redis_instance, delete: {}, fires: [stateful-destroy]}
a subscription is destroyed: {type: google_pubsub_subscription, delete: {}, fires: [stateful-destroy]}
a key is destroyed: {type: google_kms_crypto_key, delete: {destroy_scheduled_duration: 86400s}, fires: [stateful-destroy], says: [(86400s)]}
a secret is destroyed: {type: google_secret_manager_secret, delete: {}, fires: [stateful-destroy]}
a project is destroyed: {type: google_project, delete: {deletion_policy: PREVENT}, fires: [stateful-destroy], says: [everything in it, will fail]}
a bucket's member is not a bucket: {type: google_storage_bucket_iam_member, delete: {}, fires: [destroy], near: [stateful-destroy]}

deletion protection goes: {type: google_container_cluster, before: {deletion_protection: true}, set: {deletion_protection: false}, fires: [protection-off]}
deletion protection comes: {type: google_container_cluster, before: {deletion_protection: false}, set: {deletion_protection: true}, near: [protection-off]}
a project can be deleted: {type: google_project, before: {deletion_policy: PREVENT}, set: {deletion_policy: DELETE}, fires: [protection-off, stateful-update]}
a lien goes: {type: google_resource_manager_lien, delete: {}, fires: [destroy, protection-off]}
a constraint changes:
  {type: google_org_policy_policy, before: {spec: [{rules: [{enforce: "TRUE"}]}]}, set: {spec: [{rules: [{enforce: "FALSE"}]}]}, fires: [protection-off]}

prevention of public access goes:
  {type: google_storage_bucket, before: {public_access_prevention: enforced}, set: {public_access_prevention: inherited}, fires: [public-access-block, stateful-update]}
prevention of public access comes:
  type: google_storage_bucket
  before: {public_access_prevention: inherited}
  set: {public_access_prevention: enforced}
  fires: [stateful-update]
  near: [public-access-block]
a cluster stops listing its networks:
  type: google_container_cluster
  before: {master_authorized_networks_config: [{cidr_blocks: [{cidr_block: 10.0.0.0/8}]}]}
  set: {master_authorized_networks_config: []}
  fires: [public-access-block]
an internal service takes all traffic:
  {type: google_cloud_run_v2_service, before: {ingress: INGRESS_TRAFFIC_INTERNAL_ONLY}, set: {ingress: INGRESS_TRAFFIC_ALL}, fires: [public-access-block]}
