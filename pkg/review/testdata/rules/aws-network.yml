ssh from anywhere:
  type: aws_security_group
  create: {ingress: [&ssh {protocol: tcp, from_port: 22, to_port: 22, cidr_blocks: [0.0.0.0/0], description: ""}]}
  fires: [open-ingress]
  says: [0.0.0.0/0 on tcp port 22]
ssh from the office: {type: aws_security_group, create: {ingress: [&office {<<: *ssh, cidr_blocks: [10.0.0.0/8, 203.0.113.0/24]}]}, near: [open-ingress]}
ssh from anywhere over IPv6:
  {type: aws_vpc_security_group_ingress_rule, create: {ip_protocol: tcp, from_port: 22, to_port: 22, cidr_ipv6: "0::0/0"}, fires: [open-ingress], says: ["::/0"]}
all of global IPv6: {type: aws_vpc_security_group_ingress_rule, create: {ip_protocol: "-1", cidr_ipv6: "2000::/3"}, fires: [open-ingress]}
private IPv6: {type: aws_vpc_security_group_ingress_rule, create: {ip_protocol: "-1", cidr_ipv6: "fc00::/7"}, near: [open-ingress]}
anywhere in two halves: {type: aws_security_group, create: {ingress: [{<<: *ssh, cidr_blocks: [0.0.0.0/1, 128.0.0.0/1]}]}, fires: [open-ingress]}
anywhere, with host bits: {type: aws_security_group_rule, create: {<<: *ssh, type: ingress, cidr_blocks: [10.0.0.1/0]}, fires: [open-ingress]}
every protocol ignores the ports:
  {type: aws_security_group, create: {ingress: [{<<: *ssh, protocol: "-1", from_port: 0, to_port: 0}]}, fires: [open-ingress], says: [every port]}
an open rule stays as another is added:
  {type: aws_security_group, before: {ingress: [*ssh]}, set: {ingress: [*office, {<<: *ssh, description: null}]}, near: [open-ingress]}
an open rule is spelt another way: {type: aws_security_group, before: {ingress: [*ssh]}, set: {ingress: [{<<: *ssh, protocol: "6"}]}, near: [open-ingress]}
an open rule gets more ports:
  {type: aws_security_group, before: {ingress: [*ssh]}, set: {ingress: [{<<: *ssh, to_port: 25}]}, fires: [open-ingress], says: [ports 23-25]}
an open rule gets fewer ports: {type: aws_security_group, before: {ingress: [{<<: *ssh, to_port: 25}]}, set: {ingress: [*ssh]}, near: [open-ingress]}
an open rule changes protocol: {type: aws_security_group, before: {ingress: [*ssh]}, set: {ingress: [{<<: *ssh, protocol: udp}]}, fires: [open-ingress]}
an open rule gains IPv6:
  {type: aws_security_group, before: {ingress: [*ssh]}, set: {ingress: [{<<: *ssh, ipv6_cidr_blocks: ["::/0"]}]}, fires: [open-ingress]}
open egress becomes open ingress: {type: aws_security_group, before: {egress: [*ssh]}, set: {ingress: [*ssh]}, fires: [open-ingress]}
an open rule moves to another group:
  type: aws_security_group_rule
  before: {<<: *ssh, type: ingress, security_group_id: sg-web}
  set: {security_group_id: sg-db}
  replace: [security_group_id]
  fires: [open-ingress, replace]
an open rule is tainted: {type: aws_security_group_rule, before: {<<: *ssh, type: ingress}, replace: [], fires: [replace], near: [open-ingress]}
an open rule is destroyed: {type: aws_security_group_rule, delete: {<<: *ssh, type: ingress}, fires: [destroy], near: [open-ingress]}
an open rule's ports are unknown: {type: aws_security_group, create: {ingress: [{<<: *ssh, to_port: (unknown)}]}, fires: [open-ingress], says: [every port]}
a cluster's endpoint is open:
  {type: aws_eks_cluster, create: {vpc_config: [{endpoint_public_access: true, public_access_cidrs: [0.0.0.0/0]}]}, fires: [open-ingress]}
a cluster's endpoint is turned on:
  type: aws_eks_cluster
  before: {vpc_config: [{endpoint_public_access: false, public_access_cidrs: [0.0.0.0/0]}]}
  set: {vpc_config: [{endpoint_public_access: true, public_access_cidrs: [0.0.0.0/0]}]}
  fires: [open-ingress]
a Lightsail port is open by default:
  {type: aws_lightsail_instance_public_ports, create: {port_info: [{protocol: tcp, from_port: 22, to_port: 22, cidrs: (unknown)}]}, fires: [open-ingress]}

an ACL allows anyone:
  {type: aws_network_acl_rule, create: {rule_action: allow, egress: false, protocol: "-1", cidr_block: 0.0.0.0/0}, fires: [broad-permission]}
an ACL denies anyone:
  {type: aws_network_acl_rule, create: {rule_action: deny, egress: false, protocol: "-1", cidr_block: 0.0.0.0/0}, near: [open-ingress]}
an ACL stops denying:
  type: aws_network_acl
  before:
    ingress:
      - &deny {action: deny, rule_no: 10, protocol: tcp, from_port: 22, to_port: 22, cidr_block: 0.0.0.0/0}
      - &allow {action: allow, rule_no: 100, protocol: "-1", cidr_block: 0.0.0.0/0}
  set: {ingress: [*allow]}
  fires: [broad-permission]
an ACL denies too late: {type: aws_network_acl, before: {ingress: [*deny, *allow]}, set: {ingress: [*allow, {<<: *deny, rule_no: 200}]}, fires: [broad-permission]}
an ACL allows too early: {type: aws_network_acl, before: {ingress: [*deny, *allow]}, set: {ingress: [{<<: *allow, rule_no: 5}, *deny]}, fires: [broad-permission]}
an ACL denies more: {type: aws_network_acl, before: {ingress: [*deny, *allow]}, set: {ingress: [{<<: *deny, to_port: 23}, *allow]}, near: [broad-permission]}

egress to anywhere: {type: aws_vpc_security_group_egress_rule, create: {ip_protocol: "-1", cidr_ipv4: 0.0.0.0/0}, fires: [open-egress], near: [open-ingress]}
egress within the network: {type: aws_security_group, create: {egress: [*office]}, near: [open-egress]}

a source is unknown: {type: aws_security_group, create: {ingress: [{<<: *ssh, cidr_blocks: [(unknown)]}]}, fires: [unknown-access]}
a whole rule is unknown: {type: aws_security_group, create: {ingress: [(unknown)]}, fires: [unknown-access]}
the rules become unknown: {type: aws_security_group, before: {ingress: []}, set: {ingress: (unknown)}, fires: [unknown-access]}
the rules come from elsewhere:
  type: aws_security_group
  create: {ingress: (unknown)}
  plan: {configuration: {root_module: {resources: [{address: aws_security_group.this, expressions: {ingress: {references: [local.rules]}}}]}}}
  fires: [unknown-access]
the rules are merely computed: {type: aws_security_group, create: {ingress: (unknown), egress: (unknown)}, near: [unknown-access]}
the source is a new group:
  {type: aws_vpc_security_group_ingress_rule, create: {ip_protocol: "-1", referenced_security_group_id: (unknown)}, near: [unknown-access]}
