anyone may read: {type: google_storage_bucket_iam_member, create: &public {role: roles/storage.objectViewer, member: allUsers}, fires: [public-principal]}
any account may invoke: {type: google_cloud_run_v2_service_iam_binding, create: {role: roles/run.invoker, members: [allAuthenticatedUsers]}, fires: [public-principal, authoritative]}
a condition narrows nobody: {type: google_storage_bucket_iam_member, create: {<<: *public, condition: [{expression: x}]}, fires: [public-principal]}
a whole policy is public:
  {type: google_storage_bucket_iam_policy, create: {policy_data: {$json: {bindings: [{role: roles/viewer, members: [allUsers]}]}}}, fires: [public-principal, authoritative]}
a namesake may read: {type: google_storage_bucket_iam_member, create: {<<: *public, member: "group:allUsers@example.com"}, fires: [new-trust], near: [public-principal]}
a public binding loses another member:
  {type: google_storage_bucket_iam_binding, before: {role: roles/viewer, members: [allUsers, "user:a"]}, set: {members: [allUsers]}, near: [public-principal, new-trust]}
a public ACL: {type: google_storage_bucket_acl, create: {role_entity: ["READER:allUsers"]}, fires: [public-principal]}
a predefined public ACL: {type: google_storage_bucket_acl, create: {predefined_acl: publicRead, role_entity: (unknown)}, fires: [public-principal]}
a public dataset: {type: google_bigquery_dataset, create: {access: [{role: READER, special_group: allAuthenticatedUsers}]}, fires: [public-principal]}
a service stops checking its callers: {type: google_cloud_run_v2_service, before: {invoker_iam_disabled: false}, set: {invoker_iam_disabled: true}, fires: [public-principal]}

an owner: {type: google_project_iam_member, create: {role: roles/owner, member: (unknown)}, fires: [admin-access]}
another editor: {type: google_folder_iam_binding, before: {role: roles/editor, members: ["user:a"]}, set: {members: ["user:a", "user:b"]}, fires: [admin-access]}
an owner loses a condition:
  type: google_project_iam_policy
  before: {policy_data: {$json: {bindings: [{role: roles/owner, members: ["user:a"], condition: {expression: x}}]}}}
  set: {policy_data: {$json: {bindings: [{role: roles/owner, members: ["user:a"]}]}}}
  fires: [admin-access]
all of a service in a project: {type: google_project_iam_member, create: {role: roles/storage.admin, member: "user:a"}, fires: [admin-access]}
all of a service on one bucket:
  {type: google_storage_bucket_iam_member, create: {role: roles/storage.admin, member: "user:a"}, fires: [broad-permission], near: [admin-access]}
a viewer: {type: google_project_iam_member, create: {role: roles/viewer, member: "user:a"}, fires: [new-trust], near: [admin-access, broad-permission]}
an audit setting grants nothing: {type: google_project_iam_audit_config, create: {service: allServices}, near: [new-trust]}

a pool's provider loses its condition:
  type: google_iam_workload_identity_pool_provider
  before: &pool {oidc: [{issuer_uri: "https://issuer.example"}], attribute_condition: x}
  set: {attribute_condition: null}
  fires: [new-trust]
a pool's provider gains a condition:
  {type: google_iam_workload_identity_pool_provider, before: {<<: *pool, attribute_condition: ""}, set: {attribute_condition: x}, near: [new-trust]}
a reader becomes an owner: {type: google_storage_bucket_access_control, before: {entity: user-a, role: READER}, set: {role: OWNER}, fires: [new-trust]}
an ACL gains a user: {type: google_storage_bucket_acl, before: {role_entity: []}, set: {role_entity: ["WRITER:user-a"]}, fires: [new-trust]}

a policy is unknown: {type: google_pubsub_topic_iam_policy, create: {policy_data: (unknown)}, fires: [unknown-access, authoritative]}
an empty policy becomes unknown: {type: google_project_iam_policy, before: {policy_data: ""}, set: {policy_data: (unknown)}, fires: [unknown-access]}
an entry of an ACL is unknown: {type: google_storage_bucket_acl, create: {role_entity: [(unknown)]}, fires: [unknown-access]}
a dataset's access is merely computed: {type: google_bigquery_dataset, create: {access: (unknown)}, near: [unknown-access]}
