package schedule

import (
	"cmp"
	"slices"
	"time"
)

// Update is what one job of a run adds to a board. Runs may write at the same
// time, so an update must make sense whatever came before it. Where two runs
// want one root, the run with the higher id has it.
type Update struct {
	// Run made the plans.
	Run int64 `json:"run,omitzero"`
	// Covers is a commit up to which this run has put every change on the board.
	Covers  string   `json:"covers,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
}

// Op is a kind of Step.
type Op string

// The kinds of step.
const (
	// Take gives a root to the run.
	Take Op = "take"
	// Revise brings a root's rules and place in the graph up to date.
	Revise Op = "revise"
	// Report says how far the run has got with a root.
	Report Op = "report"
	// Log adds an event and leaves the status, as after a plan of part of a root.
	Log Op = "log"
	// Outdate says that outputs which a root reads are changing.
	Outdate Op = "outdate"
	// Drop forgets a root that no longer exists.
	Drop Op = "drop"
)

// Step is one operation on one root. Its Row holds what the operation needs.
type Step struct {
	Op Op `json:"op"`
	Row
	// By and Applied go into the event.
	By      string `json:"by,omitempty"`
	Applied string `json:"applied,omitempty"`
}

// Apply replays an update that was written at the time at.
func (b *Board) Apply(u Update, at time.Time) {
	b.Updated = at
	for _, change := range u.Changes {
		if known, ok := b.Changes[change.ID]; ok {
			change.Run = min(change.Run, known.Run) // a later run that meets it first must not reorder it
		}
		b.Changes[change.ID] = change
	}
	for _, step := range u.Steps {
		key := step.Root.Key()
		row := b.Rows[key]
		if row == nil {
			if step.Op != Take && step.Op != Outdate {
				continue
			}
			row = &Row{Node: step.Node}
			b.Rows[key] = row
		}
		switch step.Op {
		case Take:
			if b.missedByNewerRun(row, step, u) {
				b.outdate(row, step, at)
			}
			b.take(row, step, u.Run, at)
		case Revise:
			row.Node, row.Rules = step.Node, step.Rules
		case Report:
			b.settleOutputs(row, step, u.Run, at)
			row.report(step, u.Run, at)
			b.keepRejection(step)
		case Log:
			row.log(step, u.Run, at)
		case Outdate:
			b.outdate(row, step, at)
		case Drop:
			if row.Run <= u.Run {
				delete(b.Rows, key)
			}
		}
	}
	if u.Covers != "" && u.Run >= b.CoveredBy {
		b.Covered, b.CoveredBy = u.Covers, u.Run
	}
}

// missedByNewerRun reports whether a slow push brings a change to a root that a
// newer run has planned without it, as happens between two force pushes.
func (b *Board) missedByNewerRun(row *Row, step Step, u Update) bool {
	coversLast := u.Covers != "" && b.Covered != "" && u.Run >= b.CoveredBy
	brings := slices.ContainsFunc(step.Changes, func(id string) bool { return !slices.Contains(row.Changes, id) })
	return coversLast && brings && row.Run > u.Run && !row.Uncovered && row.Head != step.Head
}

func (b *Board) take(row *Row, step Step, run int64, at time.Time) {
	b.recallRejection(row, step)
	if row.Run > run {
		// The newer run plans a later commit, which holds these changes too.
		if row.Status.Behind() {
			row.Changes, row.Rules = union(step.Changes, row.Changes), step.Rules.With(row.Rules)
		}
		return
	}
	if row.Run != run {
		b.releaseFollowers(row, at)
	}
	*row = Row{
		Node: step.Node, Status: step.Status, Since: at, Run: run, Head: step.Head, Reason: step.Reason, Rules: step.Rules, Uncovered: step.Uncovered,
		Changes: union(row.Changes, step.Changes), InStepAt: row.InStepAt, OutputsOwed: row.OutputsOwed, Rejection: row.Rejection, Events: row.Events,
	}
}

func (r *Row) report(step Step, run int64, at time.Time) {
	r.log(step, run, at)
	owned := r.OwnedBy(run)
	switch {
	case r.Status == InStep:
	case step.Status == InStep && owned:
		*r = Row{Node: r.Node, Status: InStep, Since: at, Run: run, Head: step.Head, InStepAt: step.Head, Uncovered: r.Uncovered, Events: r.Events}
	case step.Status == InStep:
		// The apply had begun when another run took the root.
		r.InStepAt = step.Head
		left := slices.DeleteFunc(slices.Clone(r.Changes), func(id string) bool { return slices.Contains(step.Changes, id) })
		if len(left) > 0 {
			r.Changes = left
		}
	case owned:
		if r.Status != step.Status {
			r.Since = at
		}
		r.Status, r.Approval, r.Reason = step.Status, step.Approval, step.Reason
		r.ChangesOutputs, r.NeedsUpstream = step.ChangesOutputs, step.NeedsUpstream
		r.Rejection = cmp.Or(step.Rejection, r.Rejection)
	}
}

// settleOutputs makes a root's readers due if it gets in step without the new outputs
// that an earlier plan showed. Those may have been applied from somewhere else.
func (b *Board) settleOutputs(row *Row, step Step, run int64, at time.Time) {
	switch {
	case !row.OwnedBy(run) || row.Status == InStep:
	case step.ChangesOutputs:
		row.OutputsOwed = step.Status != Applying
	case step.Status == InStep && row.OutputsOwed:
		key := row.Root.Key()
		for _, reader := range b.Select(func(r *Row) bool { return r.Run < run && slices.Contains(r.Upstream, key) }) {
			b.outdate(reader, Step{Row: Row{Node: reader.Node, Changes: row.Changes, Rules: row.Rules}}, at)
		}
	}
}

func (b *Board) keepRejection(step Step) {
	if step.Status != Rejected || step.Rejection == nil {
		return
	}
	if b.Rejections == nil {
		b.Rejections = map[string]Rejection{}
	}
	for _, change := range b.Resolve(step.Changes) {
		if change.Commit != "" {
			b.Rejections[change.ID] = *step.Rejection
		}
	}
}

// recallRejection gives a root the rejection of a commit that lands on it again.
func (b *Board) recallRejection(row *Row, step Step) {
	for _, id := range step.Changes {
		if rejection, ok := b.Rejections[id]; ok && !slices.Contains(row.Changes, id) {
			row.Rejection = cmp.Or(row.Rejection, &rejection)
		}
	}
}

const mostEvents = 8

func (r *Row) log(step Step, run int64, at time.Time) {
	if step.Status != InStep && !step.Status.Parked() {
		return
	}
	event := Event{Status: step.Status, Time: at, Run: run, Changes: step.Changes, By: step.By, Reason: step.Reason, Applied: step.Applied}
	repeated := slices.ContainsFunc(r.Events, func(e Event) bool {
		return e.Run == run && e.Status == event.Status && e.Applied == event.Applied
	})
	if !repeated {
		r.Events = slices.Concat(r.Events[max(len(r.Events)-mostEvents+1, 0):], []Event{event})
	}
}

// outdate makes a root due again. Only a rejection keeps it parked: new inputs
// may be what a failed root was missing.
func (b *Board) outdate(row *Row, step Step, at time.Time) {
	b.releaseFollowers(row, at)
	row.Node, row.Changes, row.Rules = step.Node, union(row.Changes, step.Changes), row.Rules.With(step.Rules)
	if row.Status != Rejected {
		row.release(at)
	}
}

// releaseFollowers defers the plans that the root's run would have applied
// after it, since that run can no longer get to them.
func (b *Board) releaseFollowers(lost *Row, at time.Time) {
	if lost.Released || lost.Status != Planning && lost.Status != Waiting {
		return
	}
	key := lost.Root.Key()
	lost.Released = true
	for _, row := range b.Rows {
		follows := row.Rank > lost.Rank || slices.Contains(row.Upstream, key)
		if follows && row.OwnedBy(lost.Run) && (row.Status == Planning || row.Status == Waiting) {
			b.releaseFollowers(row, at)
			row.release(at)
		}
	}
}

func (r *Row) release(at time.Time) {
	if r.Status != Deferred {
		r.Since = at
	}
	r.Status, r.Released, r.Approval, r.Reason = Deferred, true, nil, ""
}

// union appends to a copy of ids those of more that it lacks.
func union(ids, more []string) []string {
	all := slices.Clone(ids)
	for _, id := range more {
		if !slices.Contains(all, id) {
			all = append(all, id)
		}
	}
	return all
}
