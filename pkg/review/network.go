package review

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// flow is traffic to or from the internet, but for its ports.
type flow struct {
	egress, ipv6 bool
	// peer is anywhere4, anywhere6, or the ranges that nearly amount to them.
	peer     string
	protocol string // empty for all
	// target is the machines that it applies to, and within their addresses.
	// Each is empty for all.
	target, within string
}

// opening is one flow on some ports.
type opening struct {
	flow
	ports portRange
	// priority is 0 where rules have no order. Lower ones are tried first.
	priority int
}

const anywhere4, anywhere6 = "0.0.0.0/0", "::/0"

// unknownPriority is taken as the first place for an Allow, and the last for a Deny.
const unknownPriority = -1

// traffic is one firewall rule, in any cloud's terms.
type traffic struct {
	egress, deny bool
	priority     int
	within       string
	peers        []string
	protocol     string
	ports        []portRange // none means all
	targets      []string    // none means all
}

// firewall collects what one resource allows.
type firewall struct {
	openings []opening
	// denials are the inbound rules that deny, one for each peer.
	denials []opening
	// unknown names the attributes that may yet let the internet in, and unset
	// those that are unknown as a whole, perhaps only for being computed.
	unknown, unset []string
	// computed are those that count only if the source sets them.
	computed []string
	// unreadable is set by an inbound rule in which no source was found.
	unreadable bool
	// allAzure admits every Azure customer.
	allAzure bool
	// portless rules name no port: they admit to whatever the service offers.
	portless bool
}

func (f *firewall) add(t traffic) {
	if t.deny {
		if t.priority == unknownPriority {
			t.priority = math.MaxInt
		}
		for _, peer := range t.peers {
			if !t.egress {
				f.denials = t.appendOpenings(f.denials, peer, strings.Contains(peer, ":"))
			}
		}
		return
	}
	for family, peer := range internet(t.peers) {
		if peer != "" {
			f.openings = t.appendOpenings(f.openings, peer, family == 1)
		}
	}
	f.allAzure = f.allAzure || !t.egress && slices.Contains(t.peers, azureCloud)
}

// azureCloud is the service tag for every address in Azure.
const azureCloud = "AzureCloud"

func (t traffic) appendOpenings(list []opening, peer string, ipv6 bool) []opening {
	protocol := protocolName(t.protocol)
	if len(t.ports) == 0 || protocol != "" && protocol != "tcp" && protocol != "udp" {
		t.ports = []portRange{allPorts}
	}
	for _, ports := range t.ports {
		for _, target := range orEmpty(t.targets) {
			list = append(list, opening{flow{t.egress, ipv6, peer, protocol, target, t.within}, ports, t.priority})
		}
	}
	return list
}

// needs notes the attributes of an inbound rule that are not known yet.
func (f *firewall) needs(rule field, attributes ...string) {
	for _, attribute := range attributes {
		if rule.anyUnknown(attribute) {
			f.unknown = appendNew(f.unknown, attribute)
		}
	}
}

func protocolName(protocol string) string {
	switch protocol = strings.ToLower(protocol); protocol {
	case "-1", "all", "*", "any":
		return ""
	case "6":
		return "tcp"
	case "17":
		return "udp"
	case "1":
		return "icmp"
	}
	return protocol
}

// weakensDenial reports whether a rule that denied is gone, narrower or later
// in the order.
func (f *firewall) weakensDenial(old *firewall) bool {
	return len(old.denials) > 0 && len(notCoveredInTime(old.denials, f.denials)) > 0
}

// advancesOpening reports whether a rule that admits the internet moves ahead,
// perhaps of one in another resource that denied it.
func (f *firewall) advancesOpening(old *firewall) bool {
	if len(old.openings) == 0 {
		return false
	}
	allowed := indexOpenings(old.openings)
	return slices.ContainsFunc(notCoveredInTime(f.openings, old.openings), func(o opening) bool { return !o.egress && allowed.covers(o) })
}

// opensBeyond returns what f allows and old did not, adjoining ports joined.
func (f *firewall) opensBeyond(old *firewall) (opened []opening) {
	before, now := indexOpenings(old.openings), indexOpenings(f.openings)
	for _, o := range f.openings {
		earlier := before.covering(o.flow)
		for _, ports := range now[o.flow] {
			for gap := range gaps(ports, earlier) {
				opened = append(opened, opening{flow: o.flow, ports: gap})
			}
		}
		delete(now, o.flow)
	}
	return opened
}

func (o opening) describe() string {
	ports := o.ports
	text := "port " + strconv.Itoa(ports.from)
	if ports == allPorts {
		text = "every port"
	} else if ports.to > ports.from {
		text = "ports " + strconv.Itoa(ports.from) + "-" + strconv.Itoa(ports.to)
	}
	switch o.protocol {
	case "tcp", "udp":
		return o.protocol + " " + text
	case "":
		return text
	case "icmp", "icmpv6":
		return o.protocol
	}
	return "another protocol"
}

func firewallReader(resourceType string) func(*firewall, field) {
	switch {
	case firewalls[resourceType] != nil:
		return firewalls[resourceType]
	case allowLists[resourceType] != nil:
		return readAllowLists(allowLists[resourceType])
	case isUnrecognized(resourceType):
		return guessFirewall(resourceType)
	}
	return nil
}

func (r *reviewer) judgeNetwork(c change, before, after field) {
	read := firewallReader(c.Type)
	if read == nil {
		return
	}
	var old, now firewall
	if before.Len() > 0 {
		read(&old, before)
	}
	read(&now, after)
	var ingress, egress []opening
	for _, o := range now.opensBeyond(&old) {
		if o.egress {
			egress = append(egress, o)
		} else {
			ingress = append(ingress, o)
		}
	}
	if networkACLs[c.Type] {
		ingress = r.judgeNetworkACL(c, ingress)
	}
	r.reportOpenings(c, openIngress, "It newly allows ingress from %s", ingress, now.portless)
	r.reportOpenings(c, openEgress, "It newly allows egress to %s", egress, now.portless)
	if now.allAzure && !old.allAzure {
		r.find(newTrust, c.Address, say("It newly allows connections from all of Azure, other customers included."))
	}
	if now.weakensDenial(&old) {
		r.find(broadPermission, c.Address, say("A rule that denied ingress is removed, narrowed or moved back."))
	} else if now.advancesOpening(&old) {
		r.find(broadPermission, c.Address, say("A rule that admits the internet moves ahead of others, which may have denied it."))
	}
	if now.unknown != nil {
		r.findUnknown(c.Address, now.unknown...)
	}
	for _, attribute := range distinct(now.computed) {
		r.postpone(c, func(s *source, block string) (*rule, message) {
			if s.computes(location{block, attribute}) {
				return unknownAccess, say(accessIsUnknown, paths(attribute))
			}
			return nil, message{}
		})
	}
	if now.unreadable {
		r.find(unknownAccess, c.Address, say("An inbound rule names no source, which can mean any source."))
	}
	for _, attribute := range appendNew(nil, now.unset...) {
		r.noteUnknown(c, attribute, false, nil)
	}
}

var networkACLs = set(`aws_network_acl aws_default_network_acl aws_network_acl_rule`)

// judgeNetworkACL returns the openings that are as serious in a network ACL as
// in a security group. An ACL keeps no state, so it has to admit replies, and
// the one that every VPC starts with admits everything.
func (r *reviewer) judgeNetworkACL(c change, openings []opening) (serious []opening) {
	var usual []opening
	for _, o := range openings {
		isDefault := o.protocol == "" && !c.effect.has(updates)
		switch {
		case isDefault && c.Type == "aws_default_network_acl", o.admitsReplies():
		case isDefault, o.ports == portRange{80, 80}, o.ports == portRange{443, 443}, o.protocol == "icmp":
			usual = append(usual, o)
		default:
			serious = append(serious, o)
		}
	}
	r.reportOpenings(c, broadPermission, "This network ACL leaves it to security groups to filter traffic from %s", usual, false)
	return serious
}

// admitsReplies reports whether the ports are a range from which clients pick their own.
func (o opening) admitsReplies() bool {
	const firstUnprivileged, fewestEphemeral = 1024, 3000
	return o.ports.from >= firstUnprivileged && o.ports.to-o.ports.from >= fewestEphemeral
}

func (r *reviewer) reportOpenings(c change, rule *rule, sentence string, openings []opening, portless bool) {
	if len(openings) == 0 {
		return
	}
	var peers, described []string
	var ranges []portRange
	for _, o := range openings {
		peer := o.peer
		if peer != anywhere4 && peer != anywhere6 {
			peer = "much of the internet"
		}
		peers = appendNew(peers, peer)
		described = append(described, o.describe())
		ranges = append(ranges, o.ports)
	}
	m := say(sentence+" on %s.", facts(peers...), facts(distinct(described)...))
	if portless || hasMarkedPort(c.AfterSensitive) {
		m = say(sentence+".", facts(peers...))
	}
	r.find(rule, c.Address, m, ranges...)
}

// hasMarkedPort reports whether a mask may cover a port. Ports are too short to
// be hidden by value.
func hasMarkedPort(mask plan.Value) bool {
	for m := range mask.All() {
		if key := string(m.Key()); m.HasTrue() && key != "tags" && key != "tags_all" && key != "description" && !redact.IsCredential(m.Key()) {
			return true
		}
	}
	return mask.IsTrue()
}
