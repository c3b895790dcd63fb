package schedule

import (
	"slices"
)

// Part is one root's part in a rollout.
type Part struct {
	*Row
	// Behind is set while the root lacks the rollout's changes. If it is not,
	// the row's status may belong to a later change.
	Behind bool
	// Wait is set if it is behind and deferred, unless it is due.
	Wait *Wait
	// Events holds the outcomes of the plans that held those changes.
	Events []Event
	// With holds the later changes that went, or will go, along: those that
	// took the root over, or repaired it.
	With []Change
}

// Rollout returns every root that some changes have reached, in the order of promotion.
func (b *Board) Rollout(is func(Change) bool) []Part {
	holds := func(ids []string) bool { return slices.ContainsFunc(b.Resolve(ids), is) }
	waits := b.Waits()
	var parts []Part
	for _, row := range b.Select(func(*Row) bool { return true }) {
		part := Part{Row: row, Behind: row.Status.Behind() && holds(row.Changes)}
		part.Events = slices.DeleteFunc(slices.Clone(row.Events), func(e Event) bool { return !holds(e.Changes) })
		latest := row.Changes
		switch wait, waiting := waits[row.Root.Key()]; {
		case part.Behind && waiting:
			part.Wait = &wait
		case part.Behind:
		case len(part.Events) == 0:
			continue
		default:
			latest = part.Events[len(part.Events)-1].Changes
		}
		changes := b.Resolve(latest)
		part.With = slices.DeleteFunc(changes[slices.IndexFunc(changes, is):], is)
		parts = append(parts, part)
	}
	// A run may plan roots only to be sure of them.
	if news := slices.DeleteFunc(slices.Clone(parts), Part.unchanged); len(news) > 0 {
		return news
	}
	return parts
}

func (p Part) unchanged() bool {
	return !p.Behind && !slices.ContainsFunc(p.Events, func(e Event) bool { return e.Status != InStep || e.Applied != "" })
}

// Same returns the test for c and for any other change of its pull request or commit.
func (c Change) Same() func(Change) bool {
	return func(other Change) bool {
		return other.ID == c.ID || c.Pull != 0 && other.Pull == c.Pull || c.Commit != "" && other.Commit == c.Commit
	}
}

// Position is one root's status in a form for people and scripts.
type Position struct {
	*Row
	Wait    *Wait
	Pending []Change
}

// Positions returns every root of the board, in the order of promotion.
func (b *Board) Positions() []Position {
	waits := b.Waits()
	var positions []Position
	for _, row := range b.Select(func(*Row) bool { return true }) {
		p := Position{Row: row, Pending: b.Resolve(row.Changes)}
		if wait, waiting := waits[row.Root.Key()]; waiting {
			p.Wait = &wait
		}
		positions = append(positions, p)
	}
	return positions
}
