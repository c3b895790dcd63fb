package schedule

import (
	"slices"
	"time"
)

// Result is what planning made of one root.
type Result struct {
	Key                     string
	Changes, ChangesOutputs bool
	Failed                  bool
	// MayNeedUpstream is set for a failure that an upstream root's apply could cure.
	MayNeedUpstream bool
	// Stale is set if outputs that the root reads have changed since the run began.
	Stale bool
}

// Offer says what a run does with its plans.
type Offer struct {
	// Status holds each planned root: InStep, Waiting, Deferred or Failed.
	Status map[string]Status
	// Waits says what each deferred root waits for, also those that were not
	// planned but read outputs that are about to change.
	Waits map[string]Wait
}

// Decide sorts out the results of a run whose roots are on the board. Those that
// it leaves Waiting can be applied under one approval for each environment.
func Decide(b *Board, graph []Node, results []Result) Offer {
	b = b.Clone()
	for _, result := range results {
		row := b.Rows[result.Key]
		row.ChangesOutputs = result.ChangesOutputs
		switch {
		case result.Stale:
			row.Status = Deferred
		case result.Failed:
			row.Status = Failed
		case result.Changes:
			row.Status = Waiting
		default:
			row.Status = InStep
		}
	}
	b.deferFailures(results)

	offer, together := Offer{Status: map[string]Status{}, Waits: map[string]Wait{}}, Keys{}
	for _, result := range results {
		offer.Status[result.Key] = b.Rows[result.Key].Status
		together[result.Key] = offer.Status[result.Key] == Waiting
	}
	readers := b.addReaders(graph, results)
	waits := b.waits(together)
	for key, wait := range waits {
		if together[key] {
			offer.Status[key] = Deferred
		}
		if _, planned := offer.Status[key]; planned || readers[key] {
			offer.Waits[key] = wait
		}
	}
	for key, status := range offer.Status {
		if _, known := waits[key]; status == Deferred && !known {
			offer.Waits[key] = Wait{Cause: ForNextRun, Wave: 1}
		}
	}
	return offer
}

// deferFailures excuses a failed plan while a root that it depends on is still to apply.
func (b *Board) deferFailures(results []Result) {
	planned := Keys{}
	for _, result := range results {
		planned[result.Key] = true
	}
	toApply := func(key string) bool {
		upstream := b.Rows[key]
		return upstream != nil && upstream.Status.Behind() && (planned[key] || !upstream.Status.Parked())
	}
	for _, result := range results {
		row := b.Rows[result.Key]
		if result.Failed && result.MayNeedUpstream && slices.ContainsFunc(row.Upstream, toApply) {
			row.Status, row.NeedsUpstream = Deferred, true
		}
	}
}

// addReaders defers the roots that are in step now, but will be due once this
// run has changed the outputs that they read, directly or through others.
func (b *Board) addReaders(graph []Node, results []Result) Keys {
	readersOf := Readers(graph)
	added := Keys{}
	var queue []string
	for _, result := range results {
		if result.ChangesOutputs {
			queue = append(queue, result.Key)
		}
	}
	for seen := (Keys{}); len(queue) > 0; queue = queue[1:] {
		for _, node := range readersOf[queue[0]] {
			key := node.Root.Key()
			step := Step{Op: Outdate, Row: Row{Node: node, Changes: b.Rows[queue[0]].Changes}}
			if row := b.Rows[key]; row != nil && row.Status.Behind() {
				row.Changes = union(row.Changes, step.Changes)
			} else {
				b.Apply(Update{Steps: []Step{step}}, time.Time{})
				added[key] = true
			}
			if !seen[key] {
				seen[key], queue = true, append(queue, key)
			}
		}
	}
	return added
}

// Readers returns, by key, the roots that depend on each root directly.
func Readers(graph []Node) map[string][]Node {
	readers := map[string][]Node{}
	for _, node := range graph {
		for _, key := range node.Upstream {
			readers[key] = append(readers[key], node)
		}
	}
	return readers
}
