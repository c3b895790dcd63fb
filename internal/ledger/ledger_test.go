package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/pkg/record"
)

var scope = schedule.Scope{Workflow: "tfseal", Ref: "refs/heads/main"}

func (c commit) ledger() *ledger.Ledger { return ledger.New(c.api, c.Now) }

func (c commit) write(e ledger.Entry) *ledger.State {
	c.t.Helper()
	state, err := c.ledger().Write(c.t.Context(), c.sha, e)
	c.must(err)
	return state
}

func (c commit) read() *ledger.State {
	c.t.Helper()
	state, err := c.ledger().Read(c.t.Context())
	c.must(err)
	return state
}

// push is the entry of a run that takes some roots.
func push(run int64, roots ...string) ledger.Entry {
	change := schedule.Change{ID: fmt.Sprint("change-", run), Run: run, Pull: int(run)}
	u := schedule.Update{Run: run, Covers: fmt.Sprint("commit-", run), Changes: []schedule.Change{change}}
	for _, name := range roots {
		row := schedule.Row{Node: schedule.Node{Root: record.Root{Name: name}}, Status: schedule.Planning, Changes: []string{change.ID}}
		u.Steps = append(u.Steps, schedule.Step{Op: schedule.Take, Row: row})
	}
	return ledger.Entry{Scope: scope, Update: u}
}

func TestLargeEntryIsSplitAndReadWhole(t *testing.T) {
	c := newCommit(t)
	var roots []string
	for i := range 2000 {
		roots = append(roots, fmt.Sprint("roots/r", i))
	}
	board := c.write(push(1, roots...)).Board(scope)
	if len(board.Rows) != 2000 || board.Covered != "commit-1" || len(c.Deployments()) < 2 {
		t.Errorf("%d rows in %d entries cover %q", len(board.Rows), len(c.Deployments()), board.Covered)
	}

	c.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST deployments", Skip: 1})
	if _, err := c.ledger().Write(t.Context(), c.sha, push(2, roots...)); err == nil || c.read().Board(scope).Covered != "commit-1" {
		t.Errorf("half an entry gave %v, and covers %q", err, c.read().Board(scope).Covered)
	}
}

func TestCheckpointChangesNothingButTheCost(t *testing.T) {
	c := newCommit(t)
	writer := c.ledger()
	for run := range int64(130) {
		_, err := writer.Write(t.Context(), c.sha, push(run+1, fmt.Sprint("root-", run%7)))
		c.must(err)
	}
	want := c.read().Boards
	c.must(writer.Checkpoint(t.Context(), c.sha))
	before := c.Count("GET deployments")
	if diff := cmp.Diff(want, c.read().Boards); diff != "" {
		t.Error(diff)
	}
	if pages := c.Count("GET deployments") - before; pages != 1 {
		t.Errorf("a read took %d pages", pages)
	}
}

func TestAbsenceProvesNothing(t *testing.T) {
	for name, spoil := range map[string]func(commit){
		"a deleted entry": func(c commit) { c.DeleteDeployment(c.Deployments()[0].ID) },
		"an entry of a newer version": func(c commit) {
			_, err := c.api.CreateDeployment(t.Context(), github.Deployment{Ref: c.sha, Task: ledger.Task, Payload: []byte(`{"schema":"tfseal-ledger/v9"}`)})
			c.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCommit(t)
			c.write(push(1, "a"))
			c.write(push(2, "b"))
			mark := c.write(ledger.Entry{}).Mark(network, "")
			spoil(c)
			if name == "a deleted entry" {
				c.DeleteDeployment(c.Deployments()[0].ID)
			}
			if state := c.read(); state.Board(scope).Covered != "" || state.Mark(network, "") == mark {
				t.Errorf("it still covers %q, and the mark is %q", state.Board(scope).Covered, mark)
			}
			if covered := c.write(push(3, "a", "b")).Board(scope).Covered; covered != "commit-3" {
				t.Errorf("the next push covers %q", covered)
			}
		})
	}
}

// apply is a run that has announced an apply of the root network.
type apply struct {
	run *githubtest.Run
	id  string
}

func (c commit) open() apply {
	a := apply{c.StartRun(githubtest.Trigger{Event: "push"}), ledger.Nonce()}
	c.write(ledger.Entry{Start: &ledger.Apply{ID: a.id, Job: record.Job{RunID: a.run.ID, Attempt: 1}, Outputs: []string{network.Key()}, States: []string{"state"}}})
	return a
}

func (c commit) held(a apply) bool {
	c.t.Helper()
	holder, err := c.ledger().Holder(c.t.Context(), c.read(), "state", a.id)
	c.must(err)
	return holder != ""
}

func TestEarlierApplyHoldsTheStateUntilItIsOver(t *testing.T) {
	for name, end := range map[string]func(commit, apply){
		"it has ended":     func(c commit, a apply) { c.write(ledger.Entry{End: &ledger.End{ID: a.id}}) },
		"its run has died": func(_ commit, a apply) { a.run.Complete("failure") },
		"its run is re-run": func(_ commit, a apply) {
			a.run.Complete("failure")
			a.run.RerunFailed("author")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCommit(t)
			first, second := c.open(), c.open()
			if c.held(first) || !c.held(second) {
				t.Errorf("held: the first %v, the second %v", c.held(first), c.held(second))
			}
			if end(c, first); c.held(second) {
				t.Error("the second is still held")
			}
		})
	}
}

func TestHolderIsUnknownWithoutItsOwnEntry(t *testing.T) {
	c := newCommit(t)
	if holder, err := c.ledger().Holder(t.Context(), c.read(), "state", "nonce"); err == nil {
		t.Errorf("got %q and no error", holder)
	}
}

func TestMarkChangesOnlyWhenTheOutputsMayHave(t *testing.T) {
	c := newCommit(t)
	never := c.read().Mark(network, "")
	if got := c.write(ledger.Entry{End: &ledger.End{ID: c.open().id}}).Mark(network, ""); got != never {
		t.Errorf("after an apply that changed nothing: %q", got)
	}

	a := c.open()
	during := c.ledger().Outputs(t.Context(), c.read(), record.Mark{Root: network, Apply: never}, c.Now(), "")
	after := c.write(ledger.Entry{End: &ledger.End{ID: a.id, Outputs: []string{network.Key()}}}).Mark(network, "")
	if during.Changing == "" || during.Mark.Value == never || during.Mark.Value == after || after == never {
		t.Errorf("before %q, during %+v, after %q", never, during, after)
	}
	if got := c.read().Mark(record.Root{Name: "network", Environment: "PRODUCTION"}, ""); got != after {
		t.Errorf("with the environment in capitals: %q", got)
	}
	if got := c.read().Mark(record.Root{Name: "network", Environment: "staging"}, ""); got != never {
		t.Errorf("in another environment: %q", got)
	}
}

func TestVersion1AppliesAreSeen(t *testing.T) {
	c := newCommit(t)
	planned, old := c.Now(), c.StartRun(githubtest.Trigger{Event: "push"})
	c.Advance(time.Minute)
	payload := fmt.Appendf(nil, `{"run":%d,"attempt":1,"nonce":"aaaaaaaaaaaa"}`, old.ID)
	for _, task := range []string{"tfseal:state:state", "tfseal:root:" + record.Digest([]byte("network\x00production"))[:16]} {
		_, err := c.api.CreateDeployment(t.Context(), github.Deployment{Ref: c.sha, Task: task, Payload: payload})
		c.must(err)
	}
	mark := record.Mark{Root: network, Apply: c.read().Mark(network, "")}
	if now := c.ledger().Outputs(t.Context(), c.read(), mark, planned, ""); now.Mark.Value == mark.Apply {
		t.Errorf("the outputs are still %+v", now)
	}
	own := c.open()
	if !c.held(own) {
		t.Error("it does not hold the state")
	}
	if old.Complete("success"); c.held(own) {
		t.Error("it holds the state after its run")
	}
}

func TestVersion1MarkHoldsUntilTheNextApply(t *testing.T) {
	c := newCommit(t)
	holds := func(mark string) bool {
		now := c.ledger().Outputs(t.Context(), c.read(), record.Mark{Root: network, Apply: mark}, c.Now(), "")
		return now.Mark.Err == nil && now.Mark.Value == mark
	}
	applies := func(outcome string) string {
		task := "tfseal:root:" + record.Digest([]byte("network\x00production"))[:16]
		d, err := c.api.CreateDeployment(t.Context(), github.Deployment{Ref: c.sha, Task: task, Payload: []byte(`{"run":1,"attempt":1}`)})
		c.must(err)
		_, err = c.api.CreateDeploymentStatus(t.Context(), d.ID, github.DeploymentStatus{State: "success", Description: outcome})
		c.must(err)
		return fmt.Sprint("deployment ", d.ID)
	}
	if !holds("never") {
		t.Error("a root that was never applied has new outputs")
	}
	first := applies("applied")
	if applies("withdrawn"); holds("never") || !holds(first) {
		t.Errorf("after one apply and one that was withdrawn, never holds: %t, and the first: %t", holds("never"), holds(first))
	}
	second := applies("failed")
	if holds(first) || !holds(second) {
		t.Errorf("after a failed apply, the first holds: %t, and the second: %t", holds(first), holds(second))
	}
	if c.write(ledger.Entry{End: &ledger.End{ID: c.open().id, Outputs: []string{network.Key()}}}); holds(second) {
		t.Error("it outlasts an apply in the ledger")
	}
}
