package journal_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

var (
	network = record.Root{Name: "network", Environment: "production"}
	seal    = record.Digest([]byte("a plan"))
)

// commit is a repository with one commit, and a job's client for it.
type commit struct {
	*githubtest.Server
	t   *testing.T
	sha string
	api *github.Client
}

func newCommit(t *testing.T) commit {
	t.Helper()
	c := commit{Server: githubtest.New(githubtest.Config{}), t: t}
	c.sha = c.CommitTo("main", map[string]string{"main.tf": ""})
	token := c.StartRun(githubtest.Trigger{Event: "push"}).Job(githubtest.JobSpec{}).Token
	var err error
	c.api, err = github.New(github.Options{Repository: c.Repository(), Token: token, APIURL: c.URL(), HTTP: c.Client(), Sleep: c.Sleep})
	c.must(err)
	return c
}

func (c commit) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// job is the journal as a new job sees it.
func (c commit) job() *journal.Statuses {
	return journal.NewStatuses(c.api, c.sha, "https://github.com/acme/infra/actions/runs/1")
}

func (c commit) is(what string, use gate.Use, want gate.UseState) {
	c.t.Helper()
	if use.Err != nil || use.State != want {
		c.t.Errorf("%s: got %+v, want %s", what, use, want)
	}
}

func receipt(decision record.Decision, completed record.Answer) *record.Receipt {
	return &record.Receipt{
		Digest: record.Digest(nil), Seal: seal, Root: network, Decision: decision,
		Approval: &record.Approval{Reviewer: "reviewer"}, Conclusions: record.Conclusions{Completed: completed},
	}
}

func TestHowAnApplyEndsDecidesTheSealsUse(t *testing.T) {
	for name, e := range map[string]struct {
		receipt  *record.Receipt
		executed bool
		want     gate.UseState
		approver string
	}{
		"applied":   {receipt(record.DecisionApply, record.Yes), true, gate.Applied, "reviewer"},
		"overtaken": {receipt(record.DecisionRecover, record.Yes), true, gate.Applied, "reviewer"},
		"partial":   {receipt(record.DecisionRecover, record.No), true, gate.Started, ""},
		"declined":  {receipt(record.DecisionHold, record.No), false, gate.Unused, ""},
		"lost":      {nil, true, gate.Started, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, ctx, nonce := newCommit(t), t.Context(), journal.Nonce()
			first, later := c.job(), c.job()
			c.is("the start", first.Start(ctx, network, seal, nonce), gate.Unused)
			if e.receipt != nil {
				c.must(first.Close(ctx, e.receipt, nonce, true, e.executed))
			}
			c.is("afterwards", later.Use(ctx, seal), e.want)
			c.is("another seal", later.Use(ctx, record.Digest(nil)), gate.Unused)
			c.is("a second start", later.Start(ctx, network, seal, journal.Nonce()), e.want)
			if got := later.Approver(seal); got != e.approver {
				t.Errorf("the approver is %q", got)
			}
		})
	}
}

func TestOnlyTheFirstOfTwoStartsWins(t *testing.T) {
	c, ctx := newCommit(t), t.Context()
	first, second, loser := c.job(), c.job(), journal.Nonce()
	c.is("the first look", first.Use(ctx, seal), gate.Unused)
	c.is("the second look", second.Use(ctx, seal), gate.Unused)
	c.is("the first start", first.Start(ctx, network, seal, journal.Nonce()), gate.Unused)
	c.is("the second start", second.Start(ctx, network, seal, loser), gate.Started)
	c.must(second.Close(ctx, receipt(record.DecisionRecover, record.No), loser, true, false))
	c.is("once the second has withdrawn", c.job().Use(ctx, seal), gate.Started)
}

func TestNobodyElseWithdrawsAStart(t *testing.T) {
	c, nonce := newCommit(t), journal.Nonce()
	c.job().Start(t.Context(), network, seal, nonce)
	status := c.Statuses(c.sha)[0]
	status.Description = strings.Replace(status.Description, "started", "withdrawn", 1)
	c.AddStatus(c.sha, "author", status)
	// The start is by now several pages back.
	for range 250 {
		c.AddStatus(c.sha, "ci[bot]", githubtest.Status{Context: "tests", State: "success"})
	}
	c.is("the use", c.job().Use(t.Context(), seal), gate.Started)
}

func TestStartCountsOnlyIfItIsReadBack(t *testing.T) {
	for name, e := range map[string]struct {
		fault githubtest.Fault
		ok    bool
	}{
		"lost reply":   {githubtest.Fault{Kind: githubtest.LostReply, Match: "POST statuses"}, true},
		"not written":  {githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST statuses"}, false},
		"not readable": {githubtest.Fault{Kind: githubtest.ServerError, Match: "GET statuses", Times: githubtest.Always}, false},
	} {
		c := newCommit(t)
		c.Inject(e.fault)
		use := c.job().Start(t.Context(), network, seal, journal.Nonce())
		if gate.Unspent(use).Passed != e.ok {
			t.Errorf("%s: got %+v", name, use)
		}
	}
}

func TestRefusalUsesNothingAndLeavesAGoodApplyGreen(t *testing.T) {
	c, ctx := newCommit(t), t.Context()
	refuse := func() string {
		j := c.job()
		j.Use(ctx, seal)
		c.must(j.Close(ctx, receipt(record.DecisionHold, record.No), journal.Nonce(), false, false))
		all := c.Statuses(c.sha)
		return all[len(all)-1].State
	}
	if state := refuse(); state != "failure" {
		t.Errorf("a refusal's status is %s", state)
	}
	j, nonce := c.job(), journal.Nonce()
	c.is("a start after a refusal", j.Start(ctx, network, seal, nonce), gate.Unused)
	c.must(j.Close(ctx, receipt(record.DecisionApply, record.Yes), nonce, true, true))
	if state := refuse(); state != "success" {
		t.Errorf("a refused replay's status is %s", state)
	}
}

func TestLongNamesAreRecorded(t *testing.T) {
	c, nonce, r := newCommit(t), journal.Nonce(), receipt(record.DecisionRecover, record.Yes)
	r.Root = record.Root{Name: strings.Repeat("é/🚀", 200), Environment: strings.Repeat("e", 255)}
	r.Reason, r.Approval.Reviewer = record.ReasonNotConverged, strings.Repeat("r", 39)
	j := c.job()
	c.is("the start", j.Start(t.Context(), r.Root, seal, nonce), gate.Unused)
	c.must(j.Close(t.Context(), r, nonce, true, true))
	c.is("afterwards", c.job().Use(t.Context(), seal), gate.Applied)
}
