package comment_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

func TestEachStateSaysWhatToDo(t *testing.T) {
	end := func(decision record.Decision, reason record.Reason) func(*run.Summary) {
		return func(s *run.Summary) { s.Receipts[s.Plans[0].Seal] = receiptOf(t, s.Plans[0], decision, reason) }
	}
	for _, c := range []struct {
		change        func(*run.Summary)
		state         run.State
		heading, says string
	}{
		{func(*run.Summary) {}, run.Waiting, "SAFE TO APPLY", "[Review the deployment](" + runs + "1)"},
		{func(s *run.Summary) { s.Stages[0].Set.NeedsCode = true }, run.Waiting, "SAFE TO APPLY", "An approval without it is refused"},
		{func(s *run.Summary) { s.Stages[0].Mode = record.ByCommand }, run.Waiting, "SAFE TO APPLY", "`tfseal apply "},
		{func(s *run.Summary) { s.Stages[0].Mode = record.ByNobody }, run.Waiting, "SAFE TO APPLY", "without approval"},
		{func(s *run.Summary) { s.Stages, s.Run.Preview = nil, "Later." }, run.Planned, "SAFE TO APPLY", "Later."},
		{func(s *run.Summary) { s.Stages, s.Held = nil, "It differs." }, run.Refused, "Refused", "It differs."},
		{func(s *run.Summary) { s.Stages, s.Plans[0].Changes = nil, false }, run.Unchanged, "No changes", "nothing to apply"},
		{func(s *run.Summary) { s.Stages, s.Plans[0] = nil, run.Plan{Failure: "It broke."} }, run.Failed, "Plan failed", "It broke."},
		{func(s *run.Summary) { s.Stages, s.Plans, s.Faults = nil, nil, []string{"No key."} }, run.Failed, "Nothing was planned", "No key."},
		{func(s *run.Summary) { s.Stopped = true }, run.NotApplied, "Not applied", "rejected, cancelled or failed"},
		{func(s *run.Summary) { s.Stopped, s.Uses[s.Plans[0].Seal] = true, gate.Started }, run.Recover, "Needs recovery", "left no receipt"},
		{func(s *run.Summary) { s.NewerHead = "abc123" }, run.Superseded, "Superseded", "moved on to `abc123`"},
		{end(record.DecisionApply, ""), run.Applied, "Applied", "approved by `reviewer`"},
		{end(record.DecisionHold, record.ReasonApproval), run.Refused, "Refused", "| a check | `this` | `that` |"},
		{end(record.DecisionReplan, record.ReasonSuperseded), run.Superseded, "Superseded", "**Next:** Fix it."},
		{end(record.DecisionRecover, record.ReasonFailed), run.Recover, "Needs recovery", "**Next:** Fix it."},
	} {
		s := simple(t, 1)
		c.change(s)
		if got := s.State(); got != c.state {
			t.Errorf("%s: the state is %q, want %q", c.says, got, c.state)
		}
		heading, body, _ := strings.Cut(comment.Markdown(s, 60000), "\n")
		holds(t, heading, true, c.heading)
		holds(t, body, true, c.says)
		if c.state != run.Waiting {
			holds(t, body, false, "Waiting for approval")
		}
	}
}

func TestOnlyThisPlansApproverIsNamed(t *testing.T) {
	for name, spoil := range map[string]func(*record.Approval){
		"other bytes": func(a *record.Approval) { a.PlanDigest = new(strings.Repeat("0", 64)) },
		"pending":     func(a *record.Approval) { a.PlanDigest = nil },
		"superseded":  func(a *record.Approval) { a.Status = "SUPERSEDED_BY_C" },
		"held":        func(a *record.Approval) { a.Decision = "HOLD" },
	} {
		t.Run(name, func(t *testing.T) {
			r := receiptOf(t, simple(t, 1).Plans[0], record.DecisionHold, record.ReasonPlanDigest)
			holds(t, comment.Text(r), true, "approved by: reviewer")
			spoil(r.Approval)
			holds(t, comment.Text(r)+comment.Receipt(r), false, "reviewer")
		})
	}
}

func TestReceiptWithoutAPlan(t *testing.T) {
	holds(t, comment.Text(&record.Receipt{Decision: record.DecisionHold, Reason: record.ReasonPlanDigest, ExitCode: 41}), true, "plan: Refused: plan-digest")
}

func TestStoredStoryReadsTheSame(t *testing.T) {
	s := simple(t, 1)
	var stored bytes.Buffer
	if err := s.Write(&stored); err != nil {
		t.Fatal(err)
	}
	text := stored.String()
	again, err := run.Read(&stored)
	if err != nil || comment.Markdown(again, 60000) != comment.Markdown(s, 60000) {
		t.Fatalf("the story changed, or: %v", err)
	}
	for name, bad := range map[string]string{
		"cut short":    text[:len(text)/2],
		"newer format": strings.Replace(text, "tfseal-story/v2", "tfseal-story/v3", 1),
		"no review":    strings.Replace(text, `"review":`, `"other":`, 1),
		"no manifest":  strings.Replace(text, `"manifest":`, `"other":`, 1),
	} {
		if _, err := run.Read(strings.NewReader(bad)); !errors.Is(err, record.ErrUnreadable) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestStageMustHoldExactlyItsSet(t *testing.T) {
	s := waiting(1, planOf(t, "a", "create", 1, "a"), planOf(t, "b", "create", 1, "b"))
	a, b, code := s.Plans[0].Seal, s.Plans[1].Seal, s.Stages[0].Code()
	for _, c := range []struct {
		batches [][]string
		want    bool
	}{
		{[][]string{{b}, {a}}, true},
		{[][]string{{a}}, false},
		{[][]string{{a, b}, {a}}, false},
		{[][]string{{a, b}, {}}, false},
		{[][]string{{a, b, record.Digest(nil)}}, false},
	} {
		s.Stages[0].Batches = c.batches
		if _, ok := s.Stage(code); ok != c.want {
			t.Errorf("%.4s: found %v", c.batches, ok)
		}
	}
}
