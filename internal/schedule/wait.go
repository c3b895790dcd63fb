package schedule

import (
	"cmp"
	"slices"

	"github.com/tfseal/tfseal/pkg/record"
)

// Cause is why a root has to wait.
type Cause string

// The causes.
const (
	// ForOutputs means that it reads outputs which are about to change or do not exist yet.
	ForOutputs Cause = "outputs"
	// ForUpstream means that a root which it depends on has to apply first.
	ForUpstream Cause = "upstream"
	// ForPromotion means that its change has not finished in an earlier environment.
	ForPromotion Cause = "promotion"
	// ForNextRun means that nothing is ahead of it, but this run cannot offer it.
	ForNextRun Cause = "next run"
)

// Wait says what a deferred root waits for.
type Wait struct {
	Cause Cause       `json:"cause"`
	On    record.Root `json:"on,omitzero"`
	// Parked is set if that root, or one ahead of it, failed, was rejected or expired.
	Parked bool `json:"parked,omitzero"`
	// Wave counts the runs that come before the root's own.
	Wave int `json:"wave"`
}

// Waits returns, by key, what each deferred root waits for. One that is absent is due.
func (b *Board) Waits() map[string]Wait { return b.waits(nil) }

// Due returns the deferred roots that have nothing ahead of them.
func (b *Board) Due() []*Row {
	waits := b.Waits()
	return b.Select(func(r *Row) bool {
		_, waiting := waits[r.Root.Key()]
		return r.Status == Deferred && !waiting
	})
}

// Parked returns the roots that need a person: those that failed, were rejected,
// expired or were removed, and those that follow one that did.
func (b *Board) Parked() []*Row {
	waits := b.Waits()
	return b.Select(func(r *Row) bool { return r.Status.Parked() || r.Status == Removed || waits[r.Root.Key()].Parked })
}

// place is a root that is behind, with its position among the others.
type place struct {
	*Row
	key string
	// turn is Rank, or the turn of an earlier root that depends on this one:
	// a dependency outweighs promotion, so the two can never form a cycle.
	turn int
	// depth exceeds that of each root that it depends on.
	depth int
	// together is set if the run at hand has the root.
	together bool
	wait     *Wait
}

// waits finds what is ahead of each deferred root, and of each that one run
// would handle together, in the order of their environments and dependencies.
func (b *Board) waits(together map[string]bool) map[string]Wait {
	places, byKey := b.places(together)
	waits := map[string]Wait{}
	for i, p := range places {
		if p.Status != Deferred && !p.together {
			continue
		}
		for _, key := range p.Upstream {
			if upstream := byKey[key]; upstream != nil {
				p.waitFor(upstream, b.dependencyCause(p, upstream))
			}
		}
		for _, earlier := range places[:i] {
			if earlier.turn >= p.turn {
				break
			}
			if !earlier.ridesAlong() && b.related(p, earlier) {
				p.waitFor(earlier, ForPromotion)
			}
		}
		if p.wait != nil {
			waits[p.key] = *p.wait
		}
	}
	return waits
}

// dependencyCause says why p must wait for a root that it depends on, or "" if it need not.
func (b *Board) dependencyCause(p, upstream *place) Cause {
	changing := upstream.ChangesOutputs && (upstream.ridesAlong() || upstream.Status.Active() && !upstream.together && !b.byHand(p))
	switch {
	case changing || p.NeedsUpstream:
		return ForOutputs
	case upstream.ridesAlong() && (upstream.Rank < p.Rank || upstream.Rank == p.Rank && upstream.Job == p.Job):
		return ""
	case upstream.ridesAlong():
		return ForUpstream
	case !b.related(p, upstream):
		return ""
	case upstream.ChangesOutputs:
		return ForOutputs
	default:
		return ForUpstream
	}
}

// related reports whether p's changes must finish in the other root first. A
// parked root holds back only its own changes, never a later fix, and a run by
// hand is held back only by its own roots.
func (b *Board) related(p, other *place) bool {
	changes := p.Changes
	if other.stuck() || b.byHand(p) {
		changes = changes[max(len(changes)-1, 0):]
	}
	return slices.ContainsFunc(changes, func(id string) bool { return slices.Contains(other.Changes, id) })
}

func (b *Board) byHand(p *place) bool {
	return len(p.Changes) > 0 && b.Changes[p.Changes[len(p.Changes)-1]].ByHand
}

func (p *place) ridesAlong() bool { return p.together && p.wait == nil }

func (p *place) stuck() bool { return p.Status.Parked() || p.wait != nil && p.wait.Parked }

// waitFor keeps the cause that lasts longest.
func (p *place) waitFor(other *place, cause Cause) {
	wait := Wait{Cause: cause, On: other.Root, Parked: other.stuck(), Wave: 1}
	if other.wait != nil {
		wait.Wave += other.wait.Wave
	}
	switch {
	case cause == "":
	case p.wait == nil, wait.Parked && !p.wait.Parked, !p.wait.Parked && wait.Wave > p.wait.Wave:
		p.wait = &wait
	}
}

// places sorts the roots that are behind so that each comes after all that it can wait for.
func (b *Board) places(together map[string]bool) ([]*place, map[string]*place) {
	var places []*place
	byKey := map[string]*place{}
	for _, row := range b.Behind() {
		key := row.Root.Key()
		byKey[key] = &place{Row: row, key: key, turn: row.Rank, together: together[key]}
		places = append(places, byKey[key])
	}
	// Rows from different commits could form a cycle, so the passes are bounded.
	for moved, pass := true, 0; moved && pass < len(places); pass++ {
		moved = false
		for _, p := range places {
			for _, key := range p.Upstream {
				if upstream := byKey[key]; upstream != nil && (upstream.turn > p.turn || upstream.depth >= p.depth) {
					upstream.turn, p.depth = min(upstream.turn, p.turn), max(p.depth, upstream.depth+1)
					moved = true
				}
			}
		}
	}
	slices.SortStableFunc(places, func(x, y *place) int { return cmp.Or(cmp.Compare(x.turn, y.turn), cmp.Compare(x.depth, y.depth)) })
	return places, byKey
}
