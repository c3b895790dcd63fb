package run

import (
	"slices"

	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// State is where a plan, a stage or a whole run stands. Comment markers store these words.
type State string

// The states.
const (
	Failed     State = "failed"
	Unchanged  State = "no changes"
	Planned    State = "planned"
	Waiting    State = "waiting"
	Deferred   State = "deferred"
	Applied    State = "applied"
	NotApplied State = "not applied"
	Refused    State = "refused"
	Rejected   State = "rejected"
	Recover    State = "needs recovery"
	Superseded State = "superseded"
)

// StageOf returns the stage that offers a plan.
func (s *Summary) StageOf(p Plan) (Stage, bool) {
	for _, stage := range s.Stages {
		if _, found := slices.BinarySearch(stage.Set.Seals, p.Seal); found {
			return stage, true
		}
	}
	return Stage{}, false
}

// TakenOver returns the root's row on the board if this run's plan of it no longer counts.
func (s *Summary) TakenOver(root record.Root) *schedule.Row {
	if row := s.Board.Rows[root.Key()]; s.Run.Tracked && row != nil && !row.OwnedBy(s.Run.Origin.RunID) {
		return row
	}
	return nil
}

// StateOf says where one plan stands.
func (s *Summary) StateOf(p Plan) State {
	stage, offered := s.StageOf(p)
	switch {
	case p.Wait != nil:
		return Deferred
	case p.Failed():
		return Failed
	case !p.Changes:
		return Unchanged
	case offered:
		return s.stateOfOffered(p, stage)
	case s.TakenOver(p.Root) != nil:
		return Superseded
	default:
		return Planned
	}
}

func (s *Summary) stateOfOffered(p Plan, stage Stage) State {
	r, use := s.Receipts[p.Seal], s.Uses[p.Seal]
	_, rejected := s.Rejections[stage.Environment]
	switch {
	case r != nil && r.Decision == record.DecisionRecover:
		return Recover
	case use == gate.Applied || r != nil && r.Conclusions.Completed == record.Yes:
		return Applied
	case use == gate.Started && s.Stopped:
		return Recover
	case s.TakenOver(p.Root) != nil:
		return Superseded
	case use == gate.Rejected || rejected:
		return Rejected
	case s.NewerHead != "" || r != nil && r.Reason == record.ReasonSuperseded:
		return Superseded
	case r != nil && r.Decision != record.DecisionApply:
		return Refused
	case s.Stopped:
		return NotApplied
	default:
		return Waiting
	}
}

// StageState says where one environment stands.
func (s *Summary) StageState(stage Stage) State {
	return s.worstState(func(p Plan) bool {
		_, found := slices.BinarySearch(stage.Set.Seals, p.Seal)
		return found
	})
}

// worstState ignores plans that another run has taken over, while any other is left.
func (s *Summary) worstState(counts func(Plan) bool) State {
	order := []State{Applied, Waiting, NotApplied, Superseded, Refused, Rejected, Recover}
	worst := -1
	for _, p := range s.Plans {
		if !counts(p) {
			continue
		}
		if state := s.StateOf(p); state != Superseded || s.TakenOver(p.Root) == nil {
			worst = max(worst, slices.Index(order, state))
		}
	}
	if worst < 0 {
		return Superseded
	}
	return order[worst]
}

// State says where the whole run stands. Deferred means that it has done its
// part, and later runs go on with the rest.
func (s *Summary) State() State {
	state := Unchanged
	switch {
	case s.Failed():
		return Failed
	case s.Held != "":
		return Refused
	case len(s.Stages) > 0:
		state = s.worstState(func(p Plan) bool {
			_, offered := s.StageOf(p)
			return offered
		})
	case s.Run.Preview != "" && (len(s.Changed()) > 0 || s.hasDeferred()):
		return Planned
	case slices.ContainsFunc(s.Plans, func(p Plan) bool { return s.StateOf(p) == Superseded }):
		return Superseded
	}
	switch {
	case state != Applied && state != Unchanged:
		return state
	case s.hasMoreToDo():
		return Deferred
	case state == Unchanged && len(s.Removed) > 0:
		return Planned
	default:
		return state
	}
}

func (s *Summary) hasDeferred() bool {
	return slices.ContainsFunc(s.Plans, func(p Plan) bool { return p.Wait != nil })
}

// hasMoreToDo reports whether any root is still behind by the run's own change.
func (s *Summary) hasMoreToDo() bool {
	if !s.Run.Tracked {
		return s.hasDeferred() || len(s.Readers) > 0 && !s.Run.Standalone && s.Run.Preview == ""
	}
	return slices.ContainsFunc(s.Rollout(), func(part schedule.Part) bool { return part.Behind })
}

// Rollout returns every root that the run's own change has reached, in this run or another.
func (s *Summary) Rollout() []schedule.Part {
	if !s.Run.Tracked || len(s.Run.Changes) == 0 {
		return nil
	}
	return s.Board.Rollout(s.Run.Changes[len(s.Run.Changes)-1].Same())
}
