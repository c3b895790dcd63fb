package review

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// opening lets the internet in, or out, on some ports.
type opening struct {
	egress bool
	ipv6   bool
	// peer is anywhere4, anywhere6, or the ranges that nearly amount to them.
	peer     string
	protocol string // empty for all
	ports    portRange
	// target is the machines that it applies to, and within their addresses.
	// Each is empty for all.
	target, within string
	// priority is 0 where rules have no order. Lower ones are tried first.
	priority int
}

const anywhere4, anywhere6 = "0.0.0.0/0", "::/0"

// unknownPriority is taken as the first place for an Allow, and the last for a Deny.
const unknownPriority = -1

type portRange struct{ from, to int }

var allPorts = portRange{0, maxPort}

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
	// allAzure admits every Azure customer.
	allAzure bool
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
			list = append(list, opening{t.egress, ipv6, peer, protocol, ports, target, t.within, t.priority})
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

// beyond returns the ports of o that no earlier opening covers.
func (o opening) beyond(earlier []opening) []portRange {
	rest := []portRange{o.ports}
	for _, e := range earlier {
		if e.egress != o.egress || e.ipv6 != o.ipv6 || e.peer != o.peer && e.peer != anywhere4 ||
			e.protocol != "" && e.protocol != o.protocol || !reaches(e.target, o.target) || !reaches(e.within, o.within) {
			continue
		}
		var left []portRange
		for _, r := range rest {
			if r.from < e.ports.from {
				left = append(left, portRange{r.from, min(r.to, e.ports.from-1)})
			}
			if r.to > e.ports.to {
				left = append(left, portRange{max(r.from, e.ports.to+1), r.to})
			}
		}
		rest = left
	}
	return rest
}

func reaches(own, other string) bool { return own == "" || own == other && own != Unknown }

// weakensDenial reports whether a rule that denied is gone, narrower or later
// in the order.
func (f *firewall) weakensDenial(old *firewall) bool {
	return slices.ContainsFunc(old.denials, func(d opening) bool { return d.beyond(noLater(f.denials, d.priority)) != nil })
}

// advancesOpening reports whether a rule that admits the internet moves ahead,
// perhaps of one in another resource that denied it.
func (f *firewall) advancesOpening(old *firewall) bool {
	return slices.ContainsFunc(f.openings, func(o opening) bool {
		return !o.egress && o.beyond(old.openings) == nil && o.beyond(noLater(old.openings, o.priority)) != nil
	})
}

func noLater(list []opening, priority int) []opening {
	return slices.DeleteFunc(slices.Clone(list), func(o opening) bool { return o.priority > priority })
}

// onlyPorts reports whether an exception's ports, if it has any, cover ranges.
func onlyPorts(ranges []portRange, allowed []int) bool {
	if len(allowed) == 0 {
		return true
	}
	for _, r := range ranges {
		for port := r.from; port <= r.to; port++ {
			if !slices.Contains(allowed, port) {
				return false
			}
		}
	}
	return len(ranges) > 0
}

func (o opening) describe(ports portRange) string {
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

func (r *reviewer) judgeNetwork(c change, before, after field) {
	read := firewalls[c.Type]
	if read == nil {
		return
	}
	var old, now firewall
	if before.Len() > 0 {
		read(&old, before)
	}
	read(&now, after)
	r.judgeOpenings(c, openIngress, "It newly allows ingress from %s on %s.", old, now)
	r.judgeOpenings(c, openEgress, "It newly allows egress to %s on %s.", old, now)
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
	for _, attribute := range now.unset {
		r.noteUnknown(c, attribute, false, nil)
	}
}

func (r *reviewer) judgeOpenings(c change, rule *rule, sentence string, old, now firewall) {
	var peers, described []string
	var ranges []portRange
	for _, o := range now.openings {
		if o.egress != (rule == openEgress) {
			continue
		}
		for _, ports := range o.beyond(old.openings) {
			peer := o.peer
			if peer != anywhere4 && peer != anywhere6 {
				peer = "much of the internet"
			}
			peers, described, ranges = appendNew(peers, peer), appendNew(described, o.describe(ports)), append(ranges, ports)
		}
	}
	if ranges == nil {
		return
	}
	if hasMarkedPort(c.AfterSensitive) {
		described = []string{Hidden}
	}
	r.find(rule, c.Address, say(sentence, facts(peers...), facts(described...)), ranges...)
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
