package review

import (
	"hash/maphash"
	"slices"

	"github.com/tfseal/tfseal/pkg/plan"
)

func (d *differ) object(p pair) {
	stack, depth, found := len(d.members), len(d.path), len(d.found)
	// A null differs from an absent member only where it follows a value.
	leastAfter := plan.False
	if p.before.Len() > 0 {
		leastAfter = plan.Null
	}
	before, after := d.sorted(p.before, plan.False), d.sorted(p.after, leastAfter)
	unknown, beforeMask, afterMask := d.marked(p.unknown), d.marked(p.beforeMask), d.marked(p.afterMask)
	for {
		next := unknown.firstOr(after.firstOr(before.firstOr(nil)))
		if next == nil {
			break
		}
		child := pair{before.take(next), after.take(next), unknown.take(next), beforeMask.take(next), afterMask.take(next)}
		if depth == 0 {
			inheritMasks(&child, &p, next.key)
		}
		if child.unchanged() || p.after.Kind() == plan.Null && child.before.Kind() == plan.String && child.before.Is("") {
			continue // "" was never set
		}
		d.pushKey(next.key)
		d.walk(child)
		d.path = d.path[:depth]
	}
	d.members = d.members[:stack]
	d.explainEmpty(p, found)
}

// explainEmpty shows a change between null and empty only where it matters.
func (d *differ) explainEmpty(p pair, found int) {
	if len(d.found) == found && p.before.Len()+p.after.Len() == 0 && p.before.Kind() != p.after.Kind() && (d.inDocument || d.forces()) {
		d.leaf(p)
	}
}

// copiedFrom returns the attribute of which providers put a copy in this one,
// without its marks, or "".
func copiedFrom(attribute string) string {
	switch attribute {
	case "tags_all":
		return "tags"
	case "effective_labels", "terraform_labels":
		return "labels"
	case "output":
		return "input"
	}
	return ""
}

// inheritMasks gives a copy its source's marks. This hides even booleans and
// short numbers.
func inheritMasks(child, parent *pair, key []byte) {
	source := copiedFrom(string(key))
	if source == "" {
		return
	}
	if !child.beforeMask.HasTrue() {
		child.beforeMask = parent.beforeMask.Get(source)
	}
	if !child.afterMask.HasTrue() {
		child.afterMask = parent.afterMask.Get(source)
	}
}

// element is one side of a pair, at an index of a list.
type element struct {
	index                int
	value, mask, unknown plan.Value
}

func (e element) next() element {
	return element{e.index + 1, e.value.Next(), e.mask.Next(), e.unknown.Next()}
}

// array matches the elements that stay, in order, so that an insertion does not
// show as a change to everything after it.
func (d *differ) array(p pair) {
	if isShortList(p) {
		d.leaf(p)
		return
	}
	found := len(d.found)
	before := element{value: p.before.First(), mask: p.beforeMask.First()}
	after := element{value: p.after.First(), mask: p.afterMask.First(), unknown: p.unknown.First()}
	if p.before.Len() > 0 && p.after.Len() > 0 && p.before.Len()+p.after.Len() > 2 {
		places := map[uint64][]int{}
		for e := before; e.value.Exists(); e = e.next() {
			sum := fingerprint(e.value)
			places[sum] = append(places[sum], e.index)
		}
		for e := after; e.value.Exists(); e = e.next() {
			same := places[fingerprint(e.value)]
			if i, _ := slices.BinarySearch(same, before.index); i < len(same) && !e.unknown.HasTrue() {
				before, after = d.gap(before, after, same[i], e.index)
				before, after = d.gap(before, after, same[i]+1, e.index+1)
			}
		}
	}
	d.gap(before, after, p.before.Len(), max(p.after.Len(), p.unknown.Len()))
	d.explainEmpty(p, found)
}

// gap compares two runs of elements by position.
func (d *differ) gap(before, after element, beforeEnd, afterEnd int) (_, _ element) {
	depth := len(d.path)
	for before.index < beforeEnd || after.index < afterEnd {
		var p pair
		index := before.index
		if before.index < beforeEnd {
			p.before, p.beforeMask = before.value, before.mask
			before = before.next()
		}
		if after.index < afterEnd {
			p.after, p.afterMask, p.unknown, index = after.value, after.mask, after.unknown, after.index
			after = after.next()
		}
		d.pushIndex(index)
		d.walk(p)
		d.path = d.path[:depth]
	}
	return before, after
}

// isShortList reports whether a few plain values come or go together, which
// reads best on one line.
func isShortList(p pair) bool {
	list := p.after
	if list.Kind() == plan.Null {
		list = p.before
	} else if p.before.Kind() != plan.Null {
		return false
	}
	if list.Len() == 0 || list.Len() > 4 || p.unknown.HasTrue() || p.beforeMask.HasTrue() || p.afterMask.HasTrue() {
		return false
	}
	for item := range list.All() {
		if item.Kind() >= plan.Array {
			return false
		}
	}
	return true
}

var seed = maphash.MakeSeed()

// fingerprint is equal for values that differ only in layout, member order, or
// null against empty. All of those that are empty give 0.
func fingerprint(v plan.Value) uint64 {
	var sum uint64
	switch kind := v.Kind(); kind {
	case plan.Array:
		for item := range v.All() {
			sum = maphash.Comparable(seed, [2]uint64{sum, fingerprint(item)})
		}
	case plan.Object:
		for m := range v.All() {
			if value := fingerprint(m); value != 0 {
				sum += maphash.Comparable(seed, [2]uint64{maphash.Bytes(seed, m.Key()), value})
			}
		}
	default:
		if text := v.Bytes(); len(text) > 0 {
			sum = maphash.Bytes(seed, text) + uint64(kind)
		}
	}
	return sum
}
