package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Update returns what the ledger does not know yet of the run's plans.
func (s *Summary) Update() schedule.Update {
	u := schedule.Update{Run: s.Run.Origin.RunID}
	steps := s.steps()
	for _, p := range s.Plans {
		step := steps[p.Root.Key()]
		row := s.Board.Rows[p.Root.Key()]
		if row == nil || step.Status == "" || knows(row, step, u.Run) {
			continue
		}
		if row.Status == schedule.Removed && step.Status == schedule.InStep {
			step.Op = schedule.Drop
		}
		u.Steps = append(u.Steps, step)
	}
	return u
}

func knows(row *schedule.Row, step schedule.Step, run int64) bool {
	logged := slices.ContainsFunc(row.Events, func(e schedule.Event) bool { return e.Run == run && e.Status == step.Status })
	if step.Op == schedule.Log || !row.OwnedBy(run) {
		destroyed := row.Status == schedule.Removed && step.Status == schedule.InStep
		return !destroyed && (logged || step.Applied == "")
	}
	sameApproval := step.Approval == nil || row.Approval != nil && row.Approval.Code == step.Approval.Code
	return row.Status == schedule.InStep || row.Status == step.Status && sameApproval || row.Status == schedule.Applying && step.Status == schedule.Waiting
}

// steps gives each plan's status, by root. The plans behind a stage that has
// stopped are deferred, and inherit its rejection.
func (s *Summary) steps() map[string]schedule.Step {
	steps := map[string]schedule.Step{}
	for _, p := range s.Plans {
		steps[p.Root.Key()] = s.StepOf(p)
	}
	stopped := false
	var rejected []schedule.Step
	for _, stage := range s.Stages {
		stops := false
		for _, seal := range stage.Set.Seals {
			key := s.Plan(seal).Root.Key()
			step := steps[key]
			if stopped && s.Receipts[seal] == nil && step.Status != schedule.InStep {
				step.Status, step.Approval, step.Reason = schedule.Deferred, nil, ""
			}
			if step.Status == schedule.Rejected {
				rejected = append(rejected, step)
			}
			stops = stops || step.Status != schedule.InStep && step.Status != schedule.Waiting && step.Status != ""
			steps[key] = step
		}
		stopped = stopped || stops
	}
	for key, step := range steps {
		i := slices.IndexFunc(rejected, func(r schedule.Step) bool { return sharesChange(r, step) })
		if step.Status == schedule.Deferred && i >= 0 {
			step.Rejection = rejected[i].Rejection
			steps[key] = step
		}
	}
	return steps
}

func sharesChange(a, b schedule.Step) bool {
	return slices.ContainsFunc(a.Changes, func(id string) bool { return slices.Contains(b.Changes, id) })
}

// StepOf reports one plan as it stands, whatever became of the others. Its Status
// is empty where there is nothing to say.
func (s *Summary) StepOf(p Plan) schedule.Step {
	step := schedule.Step{Op: schedule.Report, Row: schedule.Row{
		Node: schedule.Node{Root: record.Root{Name: p.Root.Name, Environment: p.Root.Environment}}, Head: s.Run.HeadSHA, Changes: p.Carries,
		ChangesOutputs: p.Manifest != nil && p.Manifest.Snapshot.ChangesOutputs,
	}}
	if s.Run.Partial {
		step.Op = schedule.Log
	}
	stage, offered := s.StageOf(p)
	switch state := s.StateOf(p); {
	case state == Deferred:
		step.Status, step.NeedsUpstream = schedule.Deferred, p.Failure != ""
	case state == Failed && p.Denied():
		step.Status, step.Reason = schedule.Failed, "A policy denies the plan."
	case state == Failed:
		step.Status, step.Reason = schedule.Failed, "The plan failed."
	case state == Unchanged:
		step.Status = schedule.InStep
	case offered:
		s.reportOffered(&step, p, stage, state)
	case s.Held != "":
		step.Status, step.Reason = schedule.Failed, "The plan was not offered for approval."
	default: // another root's plan failed
		step.Status = schedule.Deferred
	}
	return step
}

func (s *Summary) reportOffered(step *schedule.Step, p Plan, stage Stage, state State) {
	r := s.Receipts[p.Seal]
	completed := state == Applied || r != nil && r.Conclusions.Completed == record.Yes
	retriable := stage.Mode == record.ByCommand && (r == nil || r.Decision == record.DecisionHold)
	switch {
	case completed && (r == nil || r.Reason != record.ReasonNotConverged):
		step.Status, step.By, step.Applied = schedule.InStep, cmp.Or(ApproverOf(r), s.Approvers[p.Seal]), totals(p.Review.Counts)
	case completed:
		step.Status, step.Reason = schedule.Failed, "The plan was applied, and a new plan still has changes."
	case state == Recover:
		step.Status, step.By, step.Reason = schedule.Failed, ApproverOf(r), "The apply failed, and may have made part of its changes."
	case state == Rejected:
		rejection := s.Rejections[stage.Environment]
		step.Status, step.By, step.Reason = schedule.Rejected, rejection.By, rejection.Reason
		if rejection.By != "" {
			step.Rejection = &rejection
		}
	case state == Waiting, retriable && state != Superseded:
		step.Status = schedule.Waiting
		step.Approval = &schedule.Approval{Mode: stage.Mode, Code: s.codeOf(stage), NeedsCode: stage.Set.NeedsCode, Expires: p.Manifest.Origin.ExpiresAt}
	case s.TakenOver(p.Root) != nil:
	case s.Cancelled && r == nil, s.curedByPlanning(r):
		step.Status = schedule.Deferred
	case r == nil:
		step.Status, step.Reason = schedule.Failed, "The apply job failed before it got to this plan."
	case r.Reason == record.ReasonExpired && r.Decision == record.DecisionReplan:
		step.Status = schedule.Expired
	default:
		step.Status, step.Reason = schedule.Failed, "The apply was refused: "+string(r.Reason)+"."
	}
}

func totals(c review.Counts) string {
	if c.ToAdd()+c.ToChange()+c.ToDestroy() == 0 {
		return "outputs or state only"
	}
	return fmt.Sprintf("%d added, %d changed, %d destroyed", c.ToAdd(), c.ToChange(), c.ToDestroy())
}

// codeOf spares each plan of a large set the digest of all of it.
func (s *Summary) codeOf(stage Stage) string {
	if s.coded.Environment != stage.Environment || s.coded.Code == "" {
		s.coded.Environment, s.coded.Code = stage.Environment, stage.Code()
	}
	return s.coded.Code
}

// curedByPlanning reports whether a plan is only out of date, so that a new one
// is the whole cure. A pull request's author must first update their branch.
func (s *Summary) curedByPlanning(r *record.Receipt) bool {
	switch {
	case r != nil && r.Reason == record.ReasonUpstream:
		return true
	case s.Run.Origin.Trigger() == "pull_request":
		return false
	case r == nil:
		return s.NewerHead != ""
	default:
		return r.Reason == record.ReasonStale || r.Reason == record.ReasonSuperseded
	}
}

// ApproverOf returns whoever approved a receipt's own plan, or "". A receipt also
// keeps an approval that is for other bytes, or was withdrawn.
func ApproverOf(r *record.Receipt) string {
	if r == nil || r.Approval == nil {
		return ""
	}
	a := r.Approval
	m, _, err := r.Sealed()
	if err != nil || a.Decision != record.Apply || a.Status != record.Active || a.PlanDigest == nil || *a.PlanDigest != m.Contents.PlanDigest {
		return ""
	}
	return a.Reviewer
}

// Moved reports whether the run has got any root in step, or parked it.
func (s *Summary) Moved() bool {
	for _, step := range s.steps() {
		if step.Status == schedule.InStep || step.Status.Parked() {
			return true
		}
	}
	return false
}
