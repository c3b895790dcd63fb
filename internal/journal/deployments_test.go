package journal_test

import (
	"testing"

	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/pkg/record"
)

// apply is a run that has opened an entry for the root network.
type apply struct {
	journal.Deployments
	run *githubtest.Run
	id  int64
}

func (c commit) open() apply {
	c.t.Helper()
	a := apply{run: c.StartRun(githubtest.Trigger{Event: "push"})}
	a.Deployments = journal.Deployments{API: c.api, Job: record.Job{RunID: a.run.ID, Attempt: 1}}
	var err error
	a.id, err = a.Open(c.t.Context(), journal.RootTask(network), &record.Manifest{Root: network, Source: record.Source{HeadSHA: c.sha}}, journal.Nonce())
	c.must(err)
	return a
}

func (c commit) held(a apply) bool {
	c.t.Helper()
	holder, err := a.Holder(c.t.Context(), journal.RootTask(network), a.id)
	c.must(err)
	return holder != ""
}

func (c commit) mark(root record.Root) string {
	c.t.Helper()
	mark, err := journal.Deployments{API: c.api}.Mark(c.t.Context(), root)
	c.must(err)
	return mark
}

func TestEarlierApplyHoldsTheStateUntilItIsOver(t *testing.T) {
	for name, end := range map[string]func(commit, apply){
		"applied":          func(c commit, a apply) { c.must(a.Close(t.Context(), a.id, true, true)) },
		"failed":           func(c commit, a apply) { c.must(a.Close(t.Context(), a.id, false, true)) },
		"withdrawn":        func(c commit, a apply) { c.must(a.Close(t.Context(), a.id, false, false)) },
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

func TestApplyThatGaveUpHidesNoHolder(t *testing.T) {
	c := newCommit(t)
	c.open()
	withdrawn, died := c.open(), c.open()
	c.must(withdrawn.Close(t.Context(), withdrawn.id, false, false))
	died.run.Complete("failure")
	if !c.held(c.open()) {
		t.Error("the first apply, which still runs, holds nothing")
	}
}

func TestHolderIsUnknownWithoutItsOwnEntry(t *testing.T) {
	c := newCommit(t)
	a := c.open()
	c.DeleteDeployment(a.id)
	if holder, err := a.Holder(t.Context(), journal.RootTask(network), a.id); err == nil {
		t.Errorf("got %q and no error", holder)
	}
}

func TestMarkChangesOnlyWhenTheRootMayHave(t *testing.T) {
	c := newCommit(t)
	never := c.mark(network)
	withdrawn := c.open()
	c.must(withdrawn.Close(t.Context(), withdrawn.id, false, false))
	if got := c.mark(network); got != never {
		t.Errorf("after an apply that changed nothing: %q", got)
	}

	partial := c.open()
	during, later := c.mark(network), c.mark(network)
	c.must(partial.Close(t.Context(), partial.id, false, true))
	after := c.mark(network)
	if during == later || during == after || after == never {
		t.Errorf("before %q, during %q and %q, after %q", never, during, later, after)
	}
	if got := c.mark(record.Root{Name: "network", Environment: "PRODUCTION"}); got != after {
		t.Errorf("with the environment in capitals: %q", got)
	}
	if got := c.mark(record.Root{Name: "network", Environment: "staging"}); got != never {
		t.Errorf("in another environment: %q", got)
	}

	c.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "deployments"})
	if mark, err := partial.Mark(t.Context(), network); err == nil {
		t.Errorf("unreadable deployments gave %q", mark)
	}
}
