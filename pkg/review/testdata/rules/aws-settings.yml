a cluster goes: {type: aws_eks_cluster, delete: {}, fires: [cluster-destroy]}
a cluster is upgraded: {type: aws_eks_cluster, before: {version: "1.30"}, set: {version: "1.31"}, near: [cluster-destroy, stateful-update]}
a zone is replaced: {type: aws_route53_zone, before: {name: a}, set: {name: b}, replace: [name], fires: [dns-zone-destroy]}
a record goes: {type: aws_route53_record, delete: {}, fires: [destroy], near: [dns-zone-destroy]}
logs go: {type: aws_cloudwatch_log_group, delete: {skip_destroy: false}, fires: [stateful-destroy], says: [its history]}
logs are left behind: {type: aws_cloudwatch_log_group, delete: {skip_destroy: true}, fires: [destroy], says: [only leaves the state]}
logs are left behind too late:
  {type: aws_cloudwatch_log_group, before: {skip_destroy: false}, set: {name: b, skip_destroy: true}, replace: [name], fires: [stateful-replace]}
a plain parameter goes: {type: aws_ssm_parameter, delete: {type: String}, fires: [destroy], says: [plain parameter]}
a secure parameter goes: {type: aws_ssm_parameter, delete: {type: SecureString}, fires: [stateful-destroy]}
a declared parameter goes: {type: aws_ssm_parameter, delete: {type: String}, policy: {statefultypes: [aws_ssm_parameter]}, fires: [stateful-destroy]}
a replica goes: {type: aws_db_instance, delete: {replicate_source_db: main}, fires: [destroy]}
a table goes through Cloud Control: {type: aws_cloudcontrolapi_resource, delete: {type_name: "AWS::DynamoDB::Table"}, fires: [stateful-destroy]}
a machine takes its boot disk:
  {type: aws_instance, delete: {root_block_device: [{device_name: /dev/xvda, delete_on_termination: true}]}, fires: [destroy], says: ["root_block_device[0] (/dev/xvda)"]}
a machine takes a data disk:
  type: aws_instance
  before: {ebs_block_device: [{device_name: /dev/sdf, delete_on_termination: false}, {device_name: /dev/sdg, delete_on_termination: true}]}
  replace: [ami]
  fires: [stateful-replace]
  says: ["it: ebs_block_device[1] (/dev/sdg)."]

a database is created public: {type: aws_redshift_cluster, create: {publicly_accessible: true}, fires: [public-access-block]}
a database is created private: {type: aws_redshift_cluster, create: {publicly_accessible: false}, near: [public-access-block, public-default]}
a database leaves its address to the provider: {type: aws_rds_cluster_instance, create: {publicly_accessible: (unknown)}, near: [unknown-access]}
a broker is created public:
  {type: aws_msk_cluster, create: {connectivity_info: [{public_access: [{type: SERVICE_PROVIDED_EIPS}]}]}, fires: [public-access-block], computed: [".connectivity_info[].public_access[]"]}
a method is created open: {type: aws_api_gateway_method, create: {http_method: GET, authorization: NONE}, fires: [public-endpoint]}
a preflight is created open: {type: aws_api_gateway_method, create: {http_method: OPTIONS, authorization: NONE}, near: [public-endpoint]}
a socket's message needs no authorization: {type: aws_apigatewayv2_route, create: {route_key: ping, authorization_type: NONE}, near: [public-endpoint]}
guests get an identity: {type: aws_cognito_identity_pool, create: {allow_unauthenticated_identities: true}, fires: [public-principal]}
a copy of an object is public: {type: aws_s3_object_copy, create: {acl: public-read}, fires: [public-principal]}
a load balancer faces the internet: {type: aws_lb, before: {internal: true}, set: {internal: false}, replace: [internal], fires: [public-endpoint, replace]}
a public subnet: {type: aws_subnet, create: {map_public_ip_on_launch: true}, fires: [public-default]}
a tag is no setting: {type: aws_instance, create: {tags: {publicly_accessible: "true"}}, near: [public-access-block]}
an ACL comes from a null variable:
  type: aws_s3_object
  address: module.a.aws_s3_object.this
  create: {acl: (unknown)}
  plan:
    variables: {acl: {value: null}}
    configuration:
      root_module:
        module_calls:
          a: {expressions: {canned: {references: [var.acl]}}, module: &object {resources: [{address: aws_s3_object.this, expressions: {acl: {references: [var.canned]}}}], variables: {canned: {default: null}}}}
  near: [unknown-access]
an ACL comes from a null default:
  {type: aws_s3_object, address: module.a.aws_s3_object.this, create: {acl: (unknown)}, plan: {configuration: {root_module: {module_calls: {a: {module: *object}}}}}}
an ACL comes from another resource:
  type: aws_s3_object
  address: module.a.aws_s3_object.this
  create: {acl: (unknown)}
  plan: {configuration: {root_module: {module_calls: {a: {expressions: {canned: {references: [terraform_data.acl]}}, module: *object}}}}}
  fires: [unknown-access]

the default ACL is adopted: {type: aws_default_network_acl, create: {ingress: [*allow]}, near: [open-ingress, broad-permission]}
an ACL admits replies: {type: aws_network_acl_rule, create: &replies {rule_action: allow, protocol: tcp, from_port: 1024, to_port: 65535, cidr_block: 0.0.0.0/0}}
an ACL admits ssh: {type: aws_network_acl_rule, create: {<<: *replies, from_port: 22, to_port: 22}, fires: [open-ingress]}
a narrow ACL admits everything: {type: aws_network_acl, before: {ingress: []}, set: {ingress: [*allow]}, fires: [open-ingress]}
a group admits the same ports as replies: {type: aws_security_group, create: {ingress: [{<<: *ssh, from_port: 1024, to_port: 65535}]}, fires: [open-ingress]}
a game fleet admits anyone: {type: aws_gamelift_fleet, create: {ec2_inbound_permission: [{protocol: TCP, from_port: 22, to_port: 22, ip_range: 0.0.0.0/0}]}, fires: [open-ingress], computed: [.ec2_inbound_permission]}

objects expire:
  type: aws_s3_bucket_lifecycle_configuration
  create: &month {rule: [&expire {status: Enabled, filter: [{prefix: logs/}], expiration: [{days: 30}]}]}
  fires: [delayed-deletion]
objects expire sooner: {type: aws_s3_bucket_lifecycle_configuration, before: *month, set: {rule: [{<<: *expire, expiration: [{days: 7}]}]}, fires: [delayed-deletion]}
more objects expire: {type: aws_s3_bucket_lifecycle_configuration, before: *month, set: {rule: [{<<: *expire, filter: []}]}, fires: [delayed-deletion]}
objects expire later: {type: aws_s3_bucket_lifecycle_configuration, before: *month, set: {rule: [{<<: *expire, expiration: [{days: 90}]}]}, near: [delayed-deletion]}
objects only move: {type: aws_s3_bucket_lifecycle_configuration, create: {rule: [{status: Enabled, transition: [{days: 30}], expiration: []}]}, near: [delayed-deletion]}
images expire:
  {type: aws_ecr_lifecycle_policy, create: {policy: {$json: {rules: [{selection: {tagStatus: any, countNumber: 1}, action: {type: expire}}]}}}, fires: [delayed-deletion]}
logs were kept for ever: {type: aws_cloudwatch_log_group, before: {retention_in_days: 0}, set: {retention_in_days: 365}, fires: [delayed-deletion]}
logs will be kept for ever: {type: aws_cloudwatch_log_group, before: {retention_in_days: 7}, set: {retention_in_days: 0}, near: [delayed-deletion]}
new logs have a retention: {type: aws_cloudwatch_log_group, create: {retention_in_days: 7}, near: [delayed-deletion]}
backups are kept for less:
  {type: aws_backup_plan, before: {rule: [{lifecycle: [{delete_after: 7}]}, {lifecycle: [{delete_after: 365}]}]}, set: {rule: [{lifecycle: [{delete_after: 7}]}, {lifecycle: [{delete_after: 30}]}]}, fires: [delayed-deletion]}
backup rules are reordered:
  {type: aws_backup_plan, before: {rule: [{lifecycle: [{delete_after: 365}]}, {lifecycle: [{delete_after: 7}]}]}, set: {rule: [{lifecycle: [{delete_after: 7}]}, {lifecycle: [{delete_after: 365}]}]}}
items start to expire: {type: aws_dynamodb_table, before: {ttl: [{enabled: false}]}, set: {ttl: [{enabled: true}]}, fires: [delayed-deletion, stateful-update], computed: [".ttl[]"]}

a service is scaled to zero: {type: aws_ecs_service, before: {desired_count: 2}, set: {desired_count: 0}, fires: [switched-off], says: [desired_count scales it to zero]}
a service is scaled down: {type: aws_ecs_service, before: {desired_count: 2}, set: {desired_count: 1}, near: [switched-off]}
a rule is disabled: {type: aws_cloudwatch_event_rule, before: {state: ENABLED}, set: {state: DISABLED}, fires: [switched-off]}
a status is merely computed again: {type: aws_ssoadmin_application, before: {status: ENABLED}, set: {status: (unknown)}, near: [switched-off]}
a detector is created off: {type: aws_guardduty_detector, create: {enable: false}, fires: [switched-off]}
a cluster stops its audit log: {type: aws_eks_cluster, before: {enabled_cluster_log_types: [api, audit]}, set: {enabled_cluster_log_types: [api]}, fires: [switched-off]}
access logs stop: {type: aws_lb, before: {access_logs: [{enabled: true}]}, set: {access_logs: [{enabled: false}]}, fires: [switched-off]}

a full-access policy is attached: {type: aws_iam_user_policy_attachment, create: {policy_arn: "arn:aws:iam::aws:policy/AmazonDynamoDBFullAccess_v2"}, fires: [admin-access]}
a read-only policy is attached: {type: aws_iam_user_policy_attachment, create: {policy_arn: "arn:aws:iam::aws:policy/ReadOnlyAccess"}, fires: [new-trust]}
an administrator of one namespace:
  {type: aws_eks_access_policy_association, create: {policy_arn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminPolicy", access_scope: [{type: namespace}]}, fires: [broad-permission]}
any role may be passed: {type: aws_iam_policy, create: {policy: {$json: {Statement: [&pass {<<: *admin, Action: "iam:PassRole"}]}}}, fires: [admin-access]}
any role may be passed to one service:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *pass, Condition: {StringEquals: {"iam:PassedToService": ecs-tasks.amazonaws.com}}}]}}}, fires: [broad-permission]}
one role may be passed: {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *pass, Resource: "arn:aws:iam::1:role/app"}]}}}}
any user may be given a key: {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "iam:CreateAccessKey", Resource: "arn:aws:iam::1:user/*"}]}}}, fires: [admin-access]}
a tag that matches everything scopes nothing:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Condition: {StringLike: {"aws:ResourceTag/team": "*"}}}]}}}, fires: [admin-access]}
a Deny narrows who:
  type: aws_s3_bucket_policy
  create: {policy: {$json: {Statement: [*public, &fence {<<: *public, Effect: Deny, Condition: {NotIpAddress: {"aws:SourceIp": 203.0.113.0/24}}}]}}}
  fires: [new-trust]
a Deny of another action narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [*public, {<<: *fence, Action: "s3:PutObject"}]}}}, fires: [public-principal]}
a Deny of a part narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [*public, {<<: *fence, Resource: "arn:aws:s3:::a/private/*"}]}}}, fires: [public-principal]}
a Deny that a header avoids narrows nobody:
  type: aws_s3_bucket_policy
  create: {policy: {$json: {Statement: [*public, {<<: *fence, Condition: {StringNotEquals: {"aws:SourceVpce": vpce-1, "aws:Referer": x}}}]}}}
  fires: [public-principal]
any project on GitLab may assume a role:
  type: aws_iam_role
  create:
    assume_role_policy:
      $json: {Statement: [&gitlab {<<: *github, Principal: {Federated: "arn:aws:iam::1:oidc-provider/gitlab.com"}, Condition: {StringLike: {"gitlab.com:sub": "project_path:*"}}}]}
  fires: [public-principal]
  says: [without naming a repository]
one project on GitLab may assume a role:
  {type: aws_iam_role, create: {assume_role_policy: {$json: {Statement: [{<<: *gitlab, Condition: {StringLike: {"gitlab.com:sub": "project_path:shop/infra:*"}}}]}}}, fires: [new-trust]}
an audience names no workspace:
  type: aws_iam_role
  create: {assume_role_policy: {$json: {Statement: [{<<: *github, Principal: {Federated: "arn:aws:iam::1:oidc-provider/app.terraform.io"}, Condition: {StringEquals: {"app.terraform.io:aud": aws}}}]}}}
  fires: [public-principal]
a cluster's pods may assume a role:
  {type: aws_iam_role, create: {assume_role_policy: {$json: {Statement: [{<<: *github, Principal: {Federated: "arn:aws:iam::1:oidc-provider/oidc.eks.us-east-1.amazonaws.com/id/A"}}]}}}, fires: [new-trust]}
a new provider's tokens name no repository:
  type: aws_iam_policy_document
  with: {mode: data}
  actions: [read]
  create: {statement: [{actions: ["sts:AssumeRoleWithWebIdentity"], principals: [{identifiers: [(unknown)]}], condition: [{test: StringEquals, variable: "token.actions.githubusercontent.com:aud", values: [sts]}]}]}
  plan: {}
  fires: [public-principal]
a role's other policies are removed: {type: aws_iam_role_policies_exclusive, create: {policy_names: []}, fires: [authoritative]}
a role's listed policies change: {type: aws_iam_role_policies_exclusive, before: {policy_names: []}, set: {policy_names: [a]}, near: [authoritative]}
a collection is public:
  {type: aws_opensearchserverless_security_policy, create: {policy: {$json: [{Rules: [{Resource: [collection/a]}], AllowFromPublic: true}]}}, fires: [public-endpoint]}
only delete markers expire:
  {type: aws_s3_bucket_lifecycle_configuration, create: {rule: [{status: Enabled, expiration: [{days: 0, expired_object_delete_marker: true}]}]}}
objects expire beside delete markers:
  type: aws_s3_bucket_lifecycle_configuration
  create: {rule: [{status: Enabled, expiration: [{days: 90, expired_object_delete_marker: true}]}]}
  fires: [delayed-deletion]
  computed: [".rule[].expiration[].days"]
