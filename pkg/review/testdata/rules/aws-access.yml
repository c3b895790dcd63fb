anyone may read:
  type: aws_s3_bucket_policy
  create: {policy: {$json: {Statement: [&public {Effect: Allow, Principal: "*", Action: "s3:GetObject", Resource: "arn:aws:s3:::a/*"}]}}}
  fires: [public-principal]
anyone may read, in a lone statement: {type: aws_sqs_queue_policy, create: {policy: {$json: {Statement: {<<: *public, Principal: {AWS: ["*"]}}}}}, fires: [public-principal]}
anyone may read a type that no table lists: {type: aws_codeartifact_domain_permissions_policy, create: {policy_document: {$json: {Statement: [*public]}}}, fires: [public-principal]}
anyone may read, in a nested block:
  {type: aws_s3control_multi_region_access_point_policy, create: {details: [{policy: {$json: {Statement: [*public]}}}]}, fires: [public-principal]}
anyone may read, and the policy is sensitive: {type: aws_s3_bucket_policy, create: {policy: {$secret: {$json: {Statement: [*public]}}}}, fires: [public-principal]}
all but one may read:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{Effect: Allow, NotPrincipal: {AWS: "1"}, Action: "s3:GetObject"}]}}}, fires: [public-principal]}
any account may read: {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Principal: {AWS: "arn:aws:iam::*:root"}}]}}}, fires: [public-principal]}
anyone is denied: {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Effect: Deny}]}}}, near: [public-principal, new-trust]}
the organization may read:
  type: aws_s3_bucket_policy
  create: {policy: {$json: {Statement: [&org {<<: *public, Condition: {StringEquals: {"aws:PrincipalOrgID": o-1}}}]}}}
  fires: [new-trust]
  near: [public-principal]
the organization's condition goes:
  {type: aws_s3_bucket_policy, before: {policy: {$json: {Statement: [*org]}}}, set: {policy: {$json: {Statement: [*public]}}}, fires: [public-principal]}
a condition comes: {type: aws_s3_bucket_policy, before: {policy: {$json: {Statement: [*public]}}}, set: {policy: {$json: {Statement: [*org]}}}, near: [new-trust]}
TLS narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Condition: {Bool: {"aws:SecureTransport": "true"}}}]}}}, fires: [public-principal]}
IfExists narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Condition: {StringEqualsIfExists: {"aws:PrincipalOrgID": o-1}}}]}}}, fires: [public-principal]}
a negation narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Condition: {StringNotEquals: {"aws:PrincipalOrgID": o-1}}}]}}}, fires: [public-principal]}
every address narrows nobody:
  {type: aws_s3_bucket_policy, create: {policy: {$json: {Statement: [{<<: *public, Condition: {IpAddress: {"aws:SourceIp": [10.0.0.0/8, 0.0.0.0/0]}}}]}}}, fires: [public-principal]}
a wildcard narrows nobody:
  {type: aws_sns_topic_policy, create: {policy: {$json: {Statement: [{<<: *public, Condition: {ArnLike: {"aws:SourceArn": "arn:aws:s3:::*"}}}]}}}, fires: [public-principal]}
a tautology narrows nobody:
  type: aws_s3_bucket_policy
  create: {policy: {$json: {Statement: [{<<: *public, Condition: {StringEquals: {"aws:PrincipalAccount": "${aws:PrincipalAccount}"}}}]}}}
  fires: [public-principal]
a public statement is only relabelled:
  {type: aws_s3_bucket_policy, before: {policy: {$json: {Statement: [*public]}}}, set: {policy: {$json: {Statement: [{<<: *public, Sid: x}]}}}, near: [public-principal]}
a public statement gains an action:
  type: aws_s3_bucket_policy
  before: {policy: {$json: {Statement: [*public]}}}
  set: {policy: {$json: {Statement: [{<<: *public, Action: ["s3:GetObject", "s3:PutObject"]}]}}}
  fires: [public-principal]
  says: ["(s3:PutObject)"]
a public policy moves to another bucket:
  {type: aws_s3_bucket_policy, before: {bucket: a, policy: {$json: {Statement: [*public]}}}, set: {bucket: b}, replace: [bucket], fires: [public-principal, replace]}
the Deny that kept it private goes:
  type: aws_s3_bucket_policy
  before: {policy: {$json: {Statement: [*public, {<<: *public, Effect: Deny, Condition: {StringNotEquals: {"aws:SourceVpce": vpce-1}}}]}}}
  set: {policy: {$json: {Statement: [*public]}}}
  fires: [public-principal, broad-permission]
any repository on GitHub may assume a role:
  type: aws_iam_role
  create:
    assume_role_policy:
      $json: {Statement: [&github {Effect: Allow, Action: "sts:AssumeRoleWithWebIdentity", Principal: {Federated: "arn:aws:iam::1:oidc-provider/token.actions.githubusercontent.com"}}]}
  fires: [public-principal]
one repository may assume a role:
  type: aws_iam_role
  create: {assume_role_policy: {$json: {Statement: [{<<: *github, Condition: {StringLike: {"token.actions.githubusercontent.com:sub": "repo:shop/infra:*"}}}]}}}
  fires: [new-trust]
an endpoint's policy grants nothing: {type: aws_vpc_endpoint, create: {policy: {$json: {Statement: [*public]}}}, near: [public-principal]}
a public ACL: {type: aws_s3_bucket_acl, create: {acl: public-read}, fires: [public-principal]}
a private ACL: {type: aws_s3_bucket_acl, create: {acl: private, access_control_policy: (unknown)}, near: [public-principal, unknown-access]}
anyone may invoke: {type: aws_lambda_permission, create: {principal: "*"}, fires: [public-principal]}
one account's callers may invoke: {type: aws_lambda_permission, create: {principal: "*", source_account: "1"}, fires: [new-trust]}
anyone may put events: {type: aws_cloudwatch_event_permission, create: {principal: "*", condition: []}, fires: [public-principal]}
anyone may use a layer: {type: aws_lambda_layer_version_permission, create: {principal: "*"}, fires: [public-principal]}
a snapshot is shared with all: {type: aws_db_snapshot, create: {shared_accounts: [all]}, fires: [public-principal]}
a document is shared with all: {type: aws_ssm_document, create: {permissions: {type: Share, account_ids: All}}, fires: [public-principal]}
an image is shared with an account: {type: aws_ami_launch_permission, create: {account_id: "1"}, fires: [new-trust]}
a service lists no principals: {type: aws_vpc_endpoint_service, create: {allowed_principals: (unknown)}, near: [new-trust]}

everything on everything:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [&admin {Effect: Allow, Action: "*", Resource: "*"}]}}}, fires: [admin-access]}
everything, inline: {type: aws_iam_role, create: {inline_policy: [{policy: {$json: {Statement: [*admin]}}}]}, fires: [admin-access]}
a whole service on everything: {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "s3:*", Resource: "arn:aws:s3:::*"}]}}}, fires: [admin-access]}
every Put on everything: {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "iam:Put*"}]}}}, fires: [admin-access]}
all but one action on everything:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [{Effect: Allow, NotAction: "iam:*", Resource: "*"}]}}}, fires: [admin-access]}
an exclusion goes:
  type: aws_iam_policy
  before: {policy: {$json: {Statement: [{Effect: Allow, NotAction: ["iam:*", "kms:*"], Resource: "*"}]}}}
  set: {policy: {$json: {Statement: [{Effect: Allow, NotAction: "kms:*", Resource: "*"}]}}}
  fires: [admin-access]
every Describe on everything:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "ec2:Describe*"}]}}}, fires: [broad-permission], near: [admin-access]}
one action on everything: {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "s3:GetObject"}]}}}, fires: [broad-permission]}
a whole service on one bucket:
  {type: aws_iam_policy, create: {policy: {$json: {Statement: [{<<: *admin, Action: "s3:*", Resource: "arn:aws:s3:::a/*"}]}}}, fires: [broad-permission], near: [admin-access]}
one action on one bucket:
  type: aws_iam_policy
  create: {policy: {$json: {Statement: [&narrow {Effect: Allow, Action: "s3:GetObject", Resource: "arn:aws:s3:::a/*"}]}}}
  near: [broad-permission]
a policy narrows:
  {type: aws_iam_policy, before: {policy: {$json: {Statement: [*admin]}}}, set: {policy: {$json: {Statement: [{<<: *admin, Action: "S3:*"}]}}}, near: [admin-access]}
a Deny becomes an Allow:
  type: aws_iam_policy
  before: {policy: {$json: {Statement: [{<<: *admin, Effect: Deny}]}}}
  set: {policy: {$json: {Statement: [*admin]}}}
  fires: [admin-access, broad-permission]
the last inline policy, a Deny, goes:
  {type: aws_iam_role, before: {inline_policy: [{policy: {$json: {Statement: [{<<: *narrow, Effect: Deny}]}}}]}, set: {inline_policy: []}, fires: [broad-permission]}
the administrator's policy is attached:
  {type: aws_iam_role_policy_attachment, create: {role: ci, policy_arn: "arn:aws-cn:iam::aws:policy/AdministratorAccess"}, fires: [admin-access]}
the administrator's policy gets another user:
  {type: aws_iam_policy_attachment, before: {users: [a], policy_arn: "arn:aws:iam::aws:policy/AdministratorAccess"}, set: {users: [a, b]}, fires: [admin-access]}
a namesake of the administrator's policy is attached:
  {type: aws_iam_role_policy_attachment, create: {role: ci, policy_arn: "arn:aws:iam::1:policy/AdministratorAccess"}, fires: [new-trust], near: [admin-access]}

a role trusts an account:
  type: aws_iam_role
  create: {assume_role_policy: {$json: {Statement: [&account {Effect: Allow, Action: "sts:AssumeRole", Principal: {AWS: "arn:aws:iam::1:root"}}]}}}
  fires: [new-trust]
a role stops asking for an external ID:
  type: aws_iam_role
  before: {assume_role_policy: {$json: {Statement: [{<<: *account, Condition: {StringEquals: {"sts:ExternalId": x}}}]}}}
  set: {assume_role_policy: {$json: {Statement: [*account]}}}
  fires: [new-trust]
a role's description changes: {type: aws_iam_role, before: {assume_role_policy: {$json: {Statement: [*account]}}}, set: {description: x}, near: [new-trust]}
a user joins a group: {type: aws_iam_group_membership, before: {users: [a]}, set: {users: [a, b]}, fires: [new-trust]}
a user leaves a group: {type: aws_iam_group_membership, before: {users: [a, b]}, set: {users: [a]}, near: [new-trust]}

a policy is unknown: {type: aws_s3_bucket_policy, create: {policy: (unknown)}, fires: [unknown-access]}
an inline policy is unknown: {type: aws_iam_role, create: {inline_policy: [{name: a, policy: (unknown)}]}, fires: [unknown-access]}
a policy is unknown through a function alone:
  type: aws_sqs_queue
  create: {policy: (unknown)}
  plan: {configuration: {root_module: {resources: [{address: aws_sqs_queue.this, expressions: {policy: {}}}]}}}
  fires: [unknown-access]
a policy is merely computed: {type: aws_s3_bucket, create: {policy: (unknown), acl: (unknown)}, near: [unknown-access]}
a policy repeats a member: {type: aws_s3_bucket_policy, create: {policy: '{"Statement":[],"Statement":[{"Principal":"*"}]}'}, fires: [unknown-access]}
a document that is read at apply is public:
  type: aws_iam_policy_document
  with: {mode: data}
  actions: [read]
  create: {statement: [{actions: ["s3:GetObject"], resources: [(unknown)], principals: [{type: "*", identifiers: ["*"]}]}]}
  fires: [public-principal]
