ssh from anywhere:
  type: google_compute_firewall
  create: &ssh {network: a, priority: 1000, source_ranges: [0.0.0.0/0], target_tags: [bastion], allow: [{protocol: tcp, ports: ["22"]}], deny: []}
  fires: [open-ingress]
  says: [tcp port 22]
ssh with no source, which means anywhere: {type: google_compute_firewall, create: {<<: *ssh, source_ranges: null, direction: (unknown)}, fires: [open-ingress]}
ssh from the proxy: {type: google_compute_firewall, create: {<<: *ssh, source_ranges: [35.235.240.0/20]}, near: [open-ingress]}
ssh from a tag: {type: google_compute_firewall, create: {<<: *ssh, source_ranges: null, source_tags: [internet]}, near: [open-ingress]}
a disabled rule: {type: google_compute_firewall, create: {<<: *ssh, disabled: true}, near: [open-ingress]}
a rule is enabled: {type: google_compute_firewall, before: {<<: *ssh, disabled: true}, set: {disabled: false}, fires: [open-ingress]}
a rule reaches every machine: {type: google_compute_firewall, before: *ssh, set: {target_tags: []}, fires: [open-ingress]}
a rule reaches fewer machines: {type: google_compute_firewall, before: {<<: *ssh, target_tags: []}, set: {target_tags: [a]}, near: [open-ingress]}
a rule reaches every address: {type: google_compute_firewall, before: {<<: *ssh, destination_ranges: [10.0.0.1/32]}, set: {destination_ranges: []}, fires: [open-ingress]}
a rule moves to another network: {type: google_compute_firewall, before: *ssh, set: {network: b}, fires: [open-ingress]}
a rule loses its ports: {type: google_compute_firewall, before: *ssh, set: {allow: [{protocol: tcp, ports: []}]}, fires: [open-ingress]}
a rule is described: {type: google_compute_firewall, before: *ssh, set: {description: x}, near: [open-ingress]}
a rule moves ahead: {type: google_compute_firewall, before: *ssh, set: {priority: 1}, fires: [broad-permission]}
a rule moves back: {type: google_compute_firewall, before: *ssh, set: {priority: 2000}, near: [broad-permission]}
anyone is denied: {type: google_compute_firewall, create: &deny {<<: *ssh, allow: [], deny: [{protocol: all}]}, near: [open-ingress]}
a denial is disabled: {type: google_compute_firewall, before: *deny, set: {disabled: true}, fires: [broad-permission]}
a policy's rule allows anyone:
  type: google_compute_network_firewall_policy_rule
  create: &rule {action: allow, direction: INGRESS, match: [{src_ip_ranges: ["::/0"], layer4_configs: [{ip_protocol: all}]}]}
  fires: [open-ingress]
a policy's rule passes: {type: google_compute_network_firewall_policy_rule, create: {<<: *rule, action: goto_next}, near: [open-ingress]}
a policy's rule loses its tags:
  {type: google_compute_network_firewall_policy_rule, before: {<<: *rule, target_secure_tags: [{name: a}]}, set: {target_secure_tags: []}, fires: [open-ingress]}
a policy allows anyone:
  type: google_compute_network_firewall_policy_with_rules
  create: {rule: [{action: allow, direction: INGRESS, match: [{src_ip_ranges: [0.0.0.0/0], layer4_config: [{ip_protocol: all}]}]}]}
  fires: [open-ingress]
App Engine allows anyone: {type: google_app_engine_firewall_rule, create: {action: ALLOW, source_range: "*"}, fires: [open-ingress]}
a database allows anyone:
  {type: google_sql_database_instance, create: {settings: [{ip_configuration: [{authorized_networks: [{value: 0.0.0.0/0}]}]}]}, fires: [open-ingress],
   computed: &settings [".settings[].ip_configuration"]}

egress to anywhere:
  {type: google_compute_firewall, create: {direction: EGRESS, destination_ranges: [0.0.0.0/0], allow: [{protocol: all}]}, fires: [open-egress], near: [open-ingress]}
egress within the network: {type: google_compute_firewall, create: {direction: EGRESS, destination_ranges: [10.0.0.0/8], allow: [{protocol: all}]}, near: [open-egress]}

a source is unknown: {type: google_compute_firewall, create: {<<: *ssh, source_ranges: (unknown)}, fires: [unknown-access]}
what is allowed is unknown: {type: google_compute_firewall, create: {<<: *ssh, allow: (unknown)}, fires: [unknown-access]}
a database's network is unknown:
  {type: google_sql_database_instance, create: {settings: [{ip_configuration: [{authorized_networks: [{value: (unknown)}]}]}]}, fires: [unknown-access], computed: *settings}
a database's networks are merely computed: {type: google_sql_database_instance, create: {settings: [{ip_configuration: (unknown)}]}, near: [unknown-access]}
