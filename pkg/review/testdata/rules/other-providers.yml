# No table lists these types. They are judged by the words in their names and attributes.
a type says nothing but has backups: {type: example_thing, delete: {backup_retention_days: 7}, fires: [stateful-destroy]}
an API's database goes: {type: azapi_resource, delete: {type: "Microsoft.Sql/servers/databases@2023-08-01"}, fires: [stateful-destroy]}
an API's cluster goes: {type: azapi_resource, delete: {type: "Microsoft.ContainerService/managedClusters@2024-01-01"}, fires: [cluster-destroy]}
an API's route table goes: {type: azapi_resource, delete: {type: "Microsoft.Network/routeTables@2024-01-01"}, fires: [destroy]}
an API's resource becomes public:
  {type: azapi_resource, before: {body: {properties: {publicNetworkAccess: Disabled}}}, set: {body: {properties: {publicNetworkAccess: Enabled}}}, fires: [public-access-block]}
a repository is archived: {type: github_repository, delete: {archive_on_destroy: true}, fires: [destroy], says: [archived]}
a repository becomes public: {type: github_repository, before: {visibility: private}, set: {visibility: public}, fires: [public-principal, stateful-update]}
a repository is created private: {type: github_repository, create: {visibility: private}}
an owner of the organization: {type: github_membership, create: {role: admin}, fires: [broad-permission]}
a member of the organization: {type: github_membership, create: {role: member}}
a bucket is public: {type: digitalocean_spaces_bucket, create: {acl: public-read}, fires: [public-principal]}
a bucket's policy is public:
  {type: minio_s3_bucket_policy, create: {policy: {$json: {Statement: [{Effect: Allow, Principal: "*", Action: "s3:GetObject"}]}}}, fires: [public-principal]}
a policy in another language: {type: vault_policy, create: {policy: 'path "a" {}'}}
objects expire: {type: scaleway_object_bucket, create: {lifecycle_rule: [{enabled: true, expiration: [{days: 1}]}]}, fires: [delayed-deletion], computed: [.lifecycle_rule]}
a topic keeps less: {type: kafka_topic, before: {config: {retention.ms: "-1"}}, set: {config: {retention.ms: "1000"}}, fires: [delayed-deletion, stateful-update]}

ssh from anywhere:
  type: digitalocean_firewall
  create: {inbound_rule: [&ssh {protocol: tcp, port_range: "22", source_addresses: [0.0.0.0/0]}]}
  fires: [open-ingress]
  says: [0.0.0.0/0 on tcp port 22]
ssh from the office, and anything out:
  {type: digitalocean_firewall, create: {inbound_rule: [{<<: *ssh, source_addresses: [203.0.113.0/24]}], outbound_rule: [{protocol: tcp, destination_addresses: [0.0.0.0/0]}]}}
an open rule stays: {type: digitalocean_firewall, before: {inbound_rule: [*ssh]}, set: {name: b}}
a rule goes out: {type: openstack_networking_secgroup_rule_v2, create: {direction: egress, remote_ip_prefix: 0.0.0.0/0}}
a rule comes in: {type: openstack_networking_secgroup_rule_v2, create: {direction: ingress, protocol: tcp, remote_ip_prefix: 0.0.0.0/0}, fires: [open-ingress]}
a rule names no source: {type: openstack_networking_secgroup_rule_v2, create: {direction: ingress, protocol: tcp, security_group_id: a}, fires: [unknown-access], computed: [.direction, .protocol]}
a rule has a size for a mask: {type: vultr_firewall_rule, create: {protocol: tcp, subnet: 0.0.0.0, subnet_size: 0, port: "22"}, fires: [open-ingress]}
a rule drops everyone: {type: linode_firewall, create: {inbound: [{action: DROP, ipv4: [0.0.0.0/0]}]}}
a list admits everyone: {type: mongodbatlas_project_ip_access_list, create: {cidr_block: 0.0.0.0/0}, fires: [open-ingress], says: [from 0.0.0.0/0.]}
a database's filter admits everyone: {type: aiven_pg, create: {pg_user_config: [{ip_filter: [0.0.0.0/0]}]}, fires: [open-ingress], computed: [".pg_user_config[]"]}
a route leads anywhere: {type: hcloud_network_route, create: {destination: 0.0.0.0/0}}
a route table leads anywhere: {type: oci_core_route_table, create: {route_rules: [{cidr_block: 0.0.0.0/0}]}}
any zone is not any address: {type: panos_security_policy, create: {rule: [{source_zones: [any], source_addresses: [10.0.0.1/32], action: allow}]}}
a list has the unspecified address: {type: alicloud_db_instance, create: {security_ips: [0.0.0.0]}, fires: [open-ingress]}
an ACL names everyone:
  {type: yandex_storage_bucket, create: {grant: [{uri: "http://acs.amazonaws.com/groups/global/AllUsers"}]}, fires: [public-principal], computed: [".grant[]"]}
