package review

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// The words by which another provider's firewall is recognized.
var (
	firewallWords = set(`firewall fw security secgroup securitygroup nsg acl acls`)
	// admitWords name a list of who may connect, on a type of any kind.
	admitWords = set(`ingress inbound allow allowed allowlist whitelist authorized trusted permitted access filter source sources src
		inbounds`)
	outboundWords = set(`egress outbound out destination destinations dest dst route routes nat local
		deny denied denylist blocked blocklist blacklist except exclude excluded`)
	peerWords       = set(`source sources src remote cidr cidrs ip ips ipv4 ipv6 address addresses subnet range ranges prefix peer`)
	ruleWords       = set(`rule rules`)
	identifierWords = set(`id ids group groups tag tags name zone zones user users type`)

	isInbound  = oneOf("in", "inbound", "ingress")
	isOutbound = oneOf("out", "outbound", "egress")
)

// guessedRule is what is known of a block from the names above it.
type guessedRule struct {
	// admits is set once a name says that the addresses inside are let in.
	admits bool
	// rule is the nearest block with a protocol or a port.
	rule field
}

// guessFirewall reads any provider's rules by the words in their names.
func guessFirewall(resourceType string) func(*firewall, field) {
	name := words(resourceType)
	admits := hasAny(name, firewallWords) || hasAny(name, admitWords)
	if hasAny(name, outboundWords) && !admits || slices.Contains(name, "egress") || slices.Contains(name, "outbound") {
		return nil
	}
	return func(f *firewall, v field) {
		f.portless = true
		f.guessBlock(v, guessedRule{admits: admits})
	}
}

func (f *firewall) guessBlock(block field, at guessedRule) {
	if anyMember(block, isOutbound, "direction", "type", "bound", "flow") || anyMember(block, denies, "action", "policy", "access", "rule_action") ||
		isFalse(block.get("enabled")) || isTrue(block.get("disabled")) || isTrue(block.get("egress")) {
		return
	}
	inbound := anyMember(block, isInbound, "direction", "type", "bound", "flow")
	at.admits = at.admits || inbound
	if at.rule.Len() == 0 && (block.get("protocol").Exists() || guessPorts(block) != nil) {
		at.rule = block
	}
	namesPeer := false
	for key, member := range block.members() {
		name := words(key)
		if member.Kind() < plan.String && !member.unknown() || hasAny(name, outboundWords) || isUserMap([]byte(key)) || slices.Contains(name, "port") {
			continue
		}
		inner := guessedRule{at.admits || hasAny(name, admitWords) || hasAny(name, firewallWords), at.rule}
		namesPeer = namesPeer || hasAny(name, peerWords) && (present(member) || member.unknown() && slices.Contains(name, "group"))
		isPeer := hasAny(name, peerWords) && !hasAny(name, identifierWords)
		f.guessMember(block, member, inner, isPeer)
		mayBeAddresses := (isPeer || hasAny(name, admitWords) || hasAny(name, ruleWords)) && !hasAny(name, identifierWords)
		if inner.admits && mayBeAddresses && member.hasUnknown() && member.First().Kind() != plan.Object {
			f.computed = append(f.computed, key)
		}
	}
	allows := at.admits && block.get("action").is("allow", "accept") && block.get("protocol").Exists()
	if (inbound || allows) && !namesPeer && at.rule.Len() > 0 {
		f.unreadable = true
	}
}

func (f *firewall) guessMember(block, member field, at guessedRule, isPeer bool) {
	var peers []string
	for item := range member.each() {
		switch {
		case item.Kind() == plan.Object:
			f.guessBlock(item, at)
		case isPeer && item.is("0.0.0.0", "::") && !positive(block.get("subnet_size")):
			peers = append(peers, item.Text()+"/0")
		case isPeer || strings.Contains(item.Text(), "/"):
			peers = append(peers, item.Text())
		}
	}
	if !at.admits {
		return
	}
	ports := guessPorts(at.rule)
	f.portless = f.portless && ports == nil
	f.add(traffic{peers: peers, protocol: at.rule.get("protocol").Text(), ports: ports})
}

func anyMember(block field, holds test, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return holds(block.get(name)) })
}

func guessPorts(rule field) []portRange {
	for _, pair := range [][2]string{{"from_port", "to_port"}, {"port_range_min", "port_range_max"}, {"start_port", "end_port"}} {
		if ends := rule.texts(pair[0], pair[1]); len(ends) == 2 {
			return parsePorts(ends[0] + "-" + ends[1])
		}
	}
	return parsePorts(rule.textsOrUnknown("port", "ports", "port_range", "destination_port", "destination_ports", "dport")...)
}
