package review

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

type portRange struct{ from, to int }

var allPorts = portRange{0, maxPort}

// parsePorts reads "22" and "80-443". Anything else means every port.
func parsePorts(texts ...string) []portRange {
	var ranges []portRange
	for _, text := range texts {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		from, err1 := strconv.Atoi(strings.TrimSpace(first))
		to, err2 := strconv.Atoi(strings.TrimSpace(last))
		if err1 != nil || err2 != nil || from < 0 || to < from || to > maxPort {
			return nil
		}
		ranges = append(ranges, portRange{from, to})
	}
	return ranges
}

// portSet is sorted ranges that neither overlap nor touch.
type portSet []portRange

// search returns the index of the first range that ends at or after port.
func (s portSet) search(port int) int {
	i, _ := slices.BinarySearchFunc(s, port, func(r portRange, port int) int { return cmp.Compare(r.to, port) })
	return i
}

func (s portSet) with(r portRange) portSet {
	first := s.search(r.from - 1)
	last := first
	for ; last < len(s) && s[last].from <= r.to+1; last++ {
		r = portRange{min(r.from, s[last].from), max(r.to, s[last].to)}
	}
	return slices.Replace(s, first, last, r)
}

// gaps yields the parts of r that none of the sets has.
func gaps(r portRange, sets []portSet) iter.Seq[portRange] {
	return func(yield func(portRange) bool) {
		for port := r.from; port <= r.to; {
			coveredTo, nextCovered := port-1, r.to+1
			for _, s := range sets {
				switch i := s.search(port); {
				case i == len(s):
				case s[i].from <= port:
					coveredTo = max(coveredTo, s[i].to)
				default:
					nextCovered = min(nextCovered, s[i].from)
				}
			}
			if coveredTo >= port {
				port = coveredTo + 1
				continue
			}
			if !yield(portRange{port, nextCovered - 1}) {
				return
			}
			port = nextCovered
		}
	}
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

// portsByFlow is the ports that a firewall's rules cover for each flow.
type portsByFlow map[flow]portSet

func indexOpenings(openings []opening) portsByFlow {
	index := portsByFlow{}
	for _, o := range openings {
		index.add(o)
	}
	return index
}

func (p portsByFlow) add(o opening) { p[o.flow] = p[o.flow].with(o.ports) }

// covering returns the ports of every flow that includes f.
func (p portsByFlow) covering(f flow) []portSet {
	if len(p) == 0 {
		return nil
	}
	var sets []portSet
	for _, peer := range selfAnd(f.peer, anywhere4) {
		for _, protocol := range selfAnd(f.protocol, "") {
			for _, target := range selfAnd(f.target, "") {
				for _, within := range selfAnd(f.within, "") {
					if s := p[flow{f.egress, f.ipv6, peer, protocol, target, within}]; s != nil {
						sets = append(sets, s)
					}
				}
			}
		}
	}
	return sets
}

// selfAnd returns the values that include value. One unknown value does not
// include another.
func selfAnd(value, everything string) []string {
	if value == everything || value == Unknown {
		return []string{everything}
	}
	return []string{value, everything}
}

func (p portsByFlow) covers(o opening) bool {
	for range gaps(o.ports, p.covering(o.flow)) {
		return false
	}
	return true
}

// notCoveredInTime returns the openings that are not covered by the rules that
// come no later in the order.
func notCoveredInTime(openings, rules []opening) []opening {
	byPriority := func(a, b opening) int { return cmp.Compare(a.priority, b.priority) }
	rules = slices.SortedFunc(slices.Values(rules), byPriority)
	earlier := portsByFlow{}
	var late []opening
	for _, o := range slices.SortedFunc(slices.Values(openings), byPriority) {
		for ; len(rules) > 0 && rules[0].priority <= o.priority; rules = rules[1:] {
			earlier.add(rules[0])
		}
		if !earlier.covers(o) {
			late = append(late, o)
		}
	}
	return late
}
