package review

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// firewalls reads the traffic that each type of resource allows.
var firewalls = map[string]func(*firewall, field){
	"aws_security_group":                  inlineRules(awsRule),
	"aws_default_security_group":          inlineRules(awsRule),
	"aws_security_group_rule":             func(f *firewall, v field) { awsRule(f, v, v.get("type").is("egress")) },
	"aws_vpc_security_group_ingress_rule": func(f *firewall, v field) { awsRule(f, v, false) },
	"aws_vpc_security_group_egress_rule":  func(f *firewall, v field) { awsRule(f, v, true) },
	"aws_network_acl":                     inlineRules(awsRule),
	"aws_default_network_acl":             inlineRules(awsRule),
	"aws_network_acl_rule":                func(f *firewall, v field) { awsRule(f, v, v.get("egress").IsTrue()) },
	"aws_eks_cluster":                     awsClusterEndpoint,
	"aws_lightsail_instance_public_ports": awsLightsailPorts,
	"aws_gamelift_fleet":                  awsGameFleet,

	"google_compute_firewall":                                  googleFirewall,
	"google_compute_firewall_policy_rule":                      googlePolicyRule,
	"google_compute_network_firewall_policy_rule":              googlePolicyRule,
	"google_compute_region_network_firewall_policy_rule":       googlePolicyRule,
	"google_compute_firewall_policy_with_rules":                googlePolicy,
	"google_compute_network_firewall_policy_with_rules":        googlePolicy,
	"google_compute_region_network_firewall_policy_with_rules": googlePolicy,
	"google_app_engine_firewall_rule":                          googleAppEngineRule,
	"google_vmwareengine_external_access_rule":                 googleVMwareRule,

	"azurerm_network_security_rule":                    azureRule,
	"azurerm_network_security_group":                   azureGroup,
	"azurerm_network_manager_admin_rule":               azureAdminRule,
	"azurerm_network_security_perimeter_access_rule":   azurePerimeterRule,
	"azurerm_firewall_nat_rule_collection":             azureTranslations,
	"azurerm_firewall_policy_rule_collection_group":    azureCollections,
	"azurerm_mssql_firewall_rule":                      azureRange,
	"azurerm_sql_firewall_rule":                        azureRange,
	"azurerm_postgresql_firewall_rule":                 azureRange,
	"azurerm_postgresql_flexible_server_firewall_rule": azureRange,
	"azurerm_mysql_firewall_rule":                      azureRange,
	"azurerm_mysql_flexible_server_firewall_rule":      azureRange,
	"azurerm_mariadb_firewall_rule":                    azureRange,
	"azurerm_synapse_firewall_rule":                    azureRange,
	"azurerm_cosmosdb_postgresql_firewall_rule":        azureRange,
	"azurerm_mongo_cluster_firewall_rule":              azureRange,
	"azurerm_redis_firewall_rule":                      azureRange,
}

func inlineRules(read func(f *firewall, rule field, egress bool)) func(*firewall, field) {
	return func(f *firewall, v field) {
		for rule := range f.blocks(v, "ingress").each() {
			read(f, rule, false)
		}
		for rule := range v.get("egress").each() {
			read(f, rule, true)
		}
	}
}

// blocks returns a list of rules that is computed when there are none inline.
func (f *firewall) blocks(v field, attribute string) field {
	list := v.get(attribute)
	if list.unknown() {
		f.unset = append(f.unset, attribute)
	}
	return list
}

var awsPeers = []string{"cidr_blocks", "ipv6_cidr_blocks", "cidr_ipv4", "cidr_ipv6", "cidr_block", "ipv6_cidr_block", "ip_range"}

func awsRule(f *firewall, rule field, egress bool) {
	t := traffic{egress: egress, peers: rule.texts(awsPeers...), protocol: rule.get("protocol").Text() + rule.get("ip_protocol").Text()}
	// Only the rules of a network ACL can deny, or have a number.
	t.deny = rule.get("action").is("deny") || rule.get("rule_action").is("deny")
	t.priority = priority(rule, "rule_no", "rule_number")
	if protocolName(t.protocol) != "" { // AWS ignores the ports of a rule for all protocols
		t.ports = parsePorts(rule.get("from_port").Text() + "-" + rule.get("to_port").Text())
	}
	f.add(t)
	if !egress && !t.deny {
		f.needs(rule, awsPeers...)
	}
}

// priority is 0 where rules have no order.
func priority(rule field, attributes ...string) int {
	for _, attribute := range attributes {
		f := rule.get(attribute)
		if f.unknown() {
			return unknownPriority
		}
		if f.Kind() == plan.Number {
			n, _ := strconv.Atoi(f.Text()) // no provider takes a fraction
			return n
		}
	}
	return 0
}

// disabled takes the worse reading of a flag that is unknown.
func disabled(rule field, deny bool) bool {
	return rule.get("disabled").IsTrue() || deny && rule.get("disabled").unknown()
}

func awsLightsailPorts(f *firewall, v field) {
	if v.get("port_info").unknown() {
		f.needs(v, "port_info")
	}
	for rule := range v.get("port_info").each() {
		t := traffic{peers: rule.texts("cidrs", "ipv6_cidrs"), protocol: rule.get("protocol").Text()}
		if t.peers == nil && rule.texts("cidr_list_aliases") == nil {
			t.peers = []string{anywhere4} // Lightsail's default
		}
		t.ports = parsePorts(rule.get("from_port").Text() + "-" + rule.get("to_port").Text())
		f.add(t)
		if rule.texts("cidrs") != nil {
			f.needs(rule, "cidrs")
		}
	}
}

func awsGameFleet(f *firewall, v field) {
	for rule := range f.blocks(v, "ec2_inbound_permission").each() {
		awsRule(f, rule, false)
	}
}

func awsClusterEndpoint(f *firewall, v field) {
	if isFalse(v.get("vpc_config.endpoint_public_access")) {
		return
	}
	f.add(traffic{peers: v.texts("vpc_config.public_access_cidrs"), protocol: "tcp", ports: parsePorts("443")})
	f.needs(v, "vpc_config.public_access_cidrs") // unset, it becomes 0.0.0.0/0
}

func googleFirewall(f *firewall, v field) {
	if disabled(v, v.get("deny").Len() > 0) {
		return
	}
	t := traffic{egress: v.get("direction").is("EGRESS"), deny: v.get("deny").Len() > 0, priority: priority(v, "priority")}
	sources := []string{"source_ranges", "source_tags", "source_service_accounts"}
	if t.egress {
		sources = []string{"destination_ranges"}
	} else {
		t.within = strings.Join(v.texts("destination_ranges"), " ")
	}
	if !t.egress && !t.deny {
		f.needs(v, "source_ranges")
		if v.get("allow").unknown() {
			f.needs(v, "allow")
		}
	}
	t.peers = v.texts(sources...)
	if len(v.textsOrUnknown(sources...)) == 0 {
		t.peers = []string{anywhere4} // Google's default
	} else if !t.deny {
		t.peers = v.texts(sources[0]) // a tag may be called "internet"
	}
	t.targets = v.textsOrUnknown("target_tags", "target_service_accounts")
	for _, blocks := range []string{"allow", "deny"} {
		for block := range v.get(blocks).each() {
			t.protocol, t.ports = block.get("protocol").Text(), parsePorts(block.textsOrUnknown("ports")...)
			f.add(t)
		}
	}
}

func googlePolicy(f *firewall, v field) {
	if v.get("rule").unknown() {
		f.needs(v, "rule")
	}
	for rule := range v.get("rule").each() {
		googlePolicyRule(f, rule)
	}
}

func googlePolicyRule(f *firewall, v field) {
	if disabled(v, v.get("action").is("deny")) || v.get("action").is("goto_next") {
		return
	}
	t := traffic{
		egress: v.get("direction").is("EGRESS"), deny: v.get("action").is("deny"), priority: priority(v, "priority"),
		targets: v.textsOrUnknown("target_resources", "target_service_accounts"),
	}
	for _, blocks := range []string{"target_secure_tags", "target_secure_tag"} {
		for tag := range v.get(blocks).each() {
			t.targets = append(t.targets, tag.textsOrUnknown("name")...)
		}
	}
	if t.egress {
		t.peers = v.texts("match.dest_ip_ranges")
	} else {
		t.peers, t.within = v.texts("match.src_ip_ranges"), strings.Join(v.textsOrUnknown("match.dest_ip_ranges"), " ")
		if !t.deny {
			f.needs(v, "match.src_ip_ranges")
		}
	}
	for _, blocks := range []string{"match.layer4_configs", "match.layer4_config"} {
		for layer := range v.get(blocks).each() {
			t.protocol, t.ports = layer.get("ip_protocol").Text(), parsePorts(layer.textsOrUnknown("ports")...)
			f.add(t)
		}
		if v.get(blocks).unknown() && !t.egress && !t.deny {
			f.needs(v, blocks)
		}
	}
}

func googleAppEngineRule(f *firewall, v field) {
	t := traffic{deny: v.get("action").is("DENY"), priority: priority(v, "priority"), peers: v.texts("source_range")}
	f.add(t)
	if !t.deny {
		f.needs(v, "source_range")
	}
}

func googleVMwareRule(f *firewall, v field) {
	t := traffic{
		deny: v.get("action").is("DENY"), priority: priority(v, "priority"),
		protocol: v.get("ip_protocol").Text(), ports: parsePorts(v.textsOrUnknown("destination_ports")...),
	}
	for source := range v.get("source_ip_ranges").each() {
		t.peers = append(t.peers, source.texts("ip_address_range")...)
	}
	f.add(t)
	if !t.deny {
		f.needs(v, "source_ip_ranges")
	}
}

func azurePerimeterRule(f *firewall, v field) {
	f.portless = true
	f.add(traffic{egress: v.get("direction").is("Outbound"), peers: v.texts("address_prefixes")})
	f.needs(v, "address_prefixes")
}

func azureGroup(f *firewall, v field) {
	for rule := range f.blocks(v, "security_rule").each() {
		azureRule(f, rule)
	}
}

func azureRule(f *firewall, rule field) {
	t := traffic{
		deny:     rule.get("access").is("Deny"),
		priority: priority(rule, "priority"),
		egress:   rule.get("direction").is("Outbound"),
		protocol: rule.get("protocol").Text(),
		ports:    parsePorts(rule.textsOrUnknown("destination_port_range", "destination_port_ranges")...),
	}
	sources, destinations := []string{"source_address_prefix", "source_address_prefixes"}, []string{"destination_address_prefix", "destination_address_prefixes"}
	if t.egress {
		t.peers = rule.texts(destinations...)
	} else {
		t.peers = rule.texts(sources...)
		if !t.deny {
			f.needs(rule, sources...)
		}
		t.targets = rule.textsOrUnknown(append(destinations, "destination_application_security_group_ids")...)
		if internet(t.targets)[0] == anywhere4 {
			t.targets = nil
		}
	}
	if slices.Contains(t.peers, "0.0.0.0") { // Azure reads this as any address
		t.peers = append(t.peers, anywhere4)
	}
	f.add(t)
}

func azureAdminRule(f *firewall, v field) {
	t := traffic{
		egress: v.get("direction").is("Outbound"), deny: v.get("action").is("Deny"), priority: priority(v, "priority"),
		protocol: v.get("protocol").Text(), ports: parsePorts(v.textsOrUnknown("destination_port_ranges")...),
	}
	blocks := "source"
	if t.egress {
		blocks = "destination"
	} else if !t.deny {
		f.needs(v, blocks)
	}
	for block := range v.get(blocks).each() {
		t.peers = append(t.peers, block.texts("address_prefix")...)
	}
	if t.peers == nil && !v.anyUnknown(blocks) {
		t.peers = []string{"*"}
	}
	f.add(t)
}

func azureCollections(f *firewall, v field) {
	if v.get("nat_rule_collection").unknown() {
		f.needs(v, "nat_rule_collection")
	}
	for collection := range v.get("nat_rule_collection").each() {
		azureTranslations(f, collection)
	}
}

// azureTranslations reads the rules by which an Azure Firewall forwards inbound traffic.
func azureTranslations(f *firewall, v field) {
	if v.get("rule").unknown() {
		f.needs(v, "rule")
	}
	for rule := range v.get("rule").each() {
		f.needs(rule, "source_addresses")
		for _, protocol := range orEmpty(rule.texts("protocols")) {
			f.add(traffic{
				peers: rule.texts("source_addresses"), protocol: protocol, ports: parsePorts(rule.textsOrUnknown("destination_ports")...),
				targets: rule.textsOrUnknown("translated_address", "translated_fqdn"),
			})
		}
	}
}

func azureRange(f *firewall, v field) {
	f.portless = true
	f.needs(v, "start_ip_address", "end_ip_address", "start_ip", "end_ip")
	start, err1 := netip.ParseAddr(v.get("start_ip_address").Text() + v.get("start_ip").Text())
	end, err2 := netip.ParseAddr(v.get("end_ip_address").Text() + v.get("end_ip").Text())
	if err1 != nil || err2 != nil || !start.Is4() || !end.Is4() || end.Less(start) {
		return
	}
	f.allAzure = start.IsUnspecified() && end.IsUnspecified()
	// The range is judged as the smallest prefix that has as many addresses.
	span := binary.BigEndian.Uint32(end.AsSlice()) - binary.BigEndian.Uint32(start.AsSlice())
	f.add(traffic{peers: []string{start.String() + "/" + strconv.Itoa(bits.LeadingZeros32(span))}})
}
