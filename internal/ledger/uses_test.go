package ledger_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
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

// job is one job's view of the uses.
type job struct {
	*ledger.Uses
	c      commit
	ticket ledger.Ticket
	begun  []string
}

func (c commit) job() *job {
	return &job{Uses: ledger.NewUses(c.api, c.sha, 1, "https://github.com/acme/infra/actions/runs/1"), c: c, ticket: ledger.NewTicket()}
}

func (j *job) use(seal string) gate.Use { return j.Of(j.c.t.Context(), seal) }

// start begins to apply plans, and returns the use of the first.
func (j *job) start(seals ...string) gate.Use {
	j.begun = seals
	return j.Start(j.c.t.Context(), ledger.StatusName(network, len(seals)), seals, j.ticket)[seals[0]]
}

func (j *job) end(outcomes ...ledger.Outcome) {
	j.c.must(j.Close(j.c.t.Context(), ledger.StatusName(outcomes[0].Receipt.Root, len(j.begun)), j.ticket, j.begun, outcomes))
}

func (c commit) is(what string, use gate.Use, want gate.UseState) {
	c.t.Helper()
	if use.Err != nil || use.State != want {
		c.t.Errorf("%s: got %+v, want %s", what, use, want)
	}
}

func outcome(seal string, decision record.Decision, completed record.Answer, executed bool) ledger.Outcome {
	return ledger.Outcome{Executed: executed, Receipt: &record.Receipt{
		Digest: record.Digest(nil), Seal: seal, Root: network, Decision: decision,
		Approval: &record.Approval{Reviewer: "reviewer"}, Conclusions: record.Conclusions{Completed: completed},
	}}
}

func applied(seal string) ledger.Outcome {
	return outcome(seal, record.DecisionApply, record.Yes, true)
}
func partial(seal string) ledger.Outcome {
	return outcome(seal, record.DecisionRecover, record.No, true)
}
func declined(seal string) ledger.Outcome {
	return outcome(seal, record.DecisionHold, record.No, false)
}

func TestHowAnApplyEndsDecidesTheSealsUse(t *testing.T) {
	for name, e := range map[string]struct {
		outcome  ledger.Outcome
		want     gate.UseState
		approver string
	}{
		"applied":   {applied(seal), gate.Applied, "reviewer"},
		"overtaken": {outcome(seal, record.DecisionRecover, record.Yes, true), gate.Applied, "reviewer"},
		"partial":   {partial(seal), gate.Started, ""},
		"declined":  {declined(seal), gate.Unused, ""},
		"lost":      {ledger.Outcome{}, gate.Started, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCommit(t)
			first, later := c.job(), c.job()
			c.is("the start", first.start(seal), gate.Unused)
			if e.outcome.Receipt != nil {
				first.end(e.outcome)
			}
			c.is("afterwards", later.use(seal), e.want)
			c.is("another seal", later.use(record.Digest(nil)), gate.Unused)
			c.is("a second start", later.start(seal), e.want)
			if got := later.Approver(seal); got != e.approver {
				t.Errorf("the approver is %q", got)
			}
		})
	}
}

func TestOnlyTheFirstOfTwoStartsWins(t *testing.T) {
	c := newCommit(t)
	first, second := c.job(), c.job()
	c.is("the first look", first.use(seal), gate.Unused)
	c.is("the second look", second.use(seal), gate.Unused)
	c.is("the first start", first.start(seal), gate.Unused)
	c.is("the second start", second.start(seal), gate.Started)
	second.end(declined(seal))
	c.is("once the second has withdrawn", c.job().use(seal), gate.Started)
}

func TestNobodyElseWithdrawsAStart(t *testing.T) {
	c := newCommit(t)
	c.job().start(seal)
	status := c.Statuses(c.sha)[0]
	status.Description = strings.Replace(status.Description, "started", "withdrawn", 1)
	// Every workflow of the repository posts as the same bot.
	c.AddStatus(c.sha, githubtest.ActionsBot, status)
	status.Description += " proof AGUESS"
	c.AddStatus(c.sha, githubtest.ActionsBot, status)
	// The start is by now several pages back.
	for range 250 {
		c.AddStatus(c.sha, "ci[bot]", githubtest.Status{Context: "tests", State: "success"})
	}
	c.is("the use", c.job().use(seal), gate.Started)
}

func seals(n int) (all []string) {
	for i := range n {
		all = append(all, record.Digest([]byte{byte(i)}))
	}
	return all
}

func TestOneJobsPlansEndEachInItsOwnWay(t *testing.T) {
	c, s := newCommit(t), seals(6)
	j := c.job()
	c.is("the start", j.start(s...), gate.Unused)
	c.is("meanwhile", c.job().use(s[5]), gate.Started)
	j.end(applied(s[0]), applied(s[1]), partial(s[2]), declined(s[3]))

	// The proof is public now, and withdraws nothing more.
	statuses := c.Statuses(c.sha)
	forged := statuses[len(statuses)-1]
	_, proof, _ := strings.Cut(forged.Description, " proof ")
	forged.Description = "withdrawn " + s[2][:32] + " " + j.ticket.Nonce() + " proof " + proof
	c.AddStatus(c.sha, githubtest.ActionsBot, forged)

	later := c.job()
	for i, want := range []gate.UseState{gate.Applied, gate.Applied, gate.Started, gate.Unused, gate.Unused, gate.Unused} {
		c.is(s[i], later.use(s[i]), want)
	}
}

func TestDeletingAListErasesNoStart(t *testing.T) {
	c, s := newCommit(t), seals(2)
	c.job().start(s...)
	c.DeleteDeployment(c.Deployments()[0].ID)
	if use := c.job().use(s[0]); gate.Unspent(use).Passed {
		t.Errorf("got %+v", use)
	}
	c.is("a plan of another run", ledger.NewUses(c.api, c.sha, 2, "").Of(t.Context(), seal), gate.Unused)
}

func TestRejectionLasts(t *testing.T) {
	c, s := newCommit(t), seals(2)
	c.must(c.job().Reject(t.Context(), ledger.StatusName(network, 2), s, "reviewer"))
	if use := c.job().start(s[1]); use.State != gate.Rejected || use.Where != "reviewer" {
		t.Errorf("got %+v", use)
	}
}

func TestVersion1StatusesAreRead(t *testing.T) {
	c, s := newCommit(t), seals(3)
	for _, description := range []string{
		"started " + s[0][:32] + " aaaaaaaaaaaa", "applied " + s[0][:32] + " aaaaaaaaaaaa receipt 0123456789abcdef approver reviewer",
		"started " + s[1][:32] + " bbbbbbbbbbbb", "withdrawn " + s[1][:32] + " bbbbbbbbbbbb receipt 0123456789abcdef locked",
		"started " + s[2][:32] + " cccccccccccc",
	} {
		c.AddStatus(c.sha, githubtest.ActionsBot, githubtest.Status{Context: "tfseal apply/production/network", State: "pending", Description: description})
	}
	j := c.job()
	for i, want := range []gate.UseState{gate.Applied, gate.Unused, gate.Started} {
		c.is(s[i], j.use(s[i]), want)
	}
	if got := j.Approver(s[0]); got != "reviewer" {
		t.Errorf("the approver is %q", got)
	}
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
		if use := c.job().start(seal); gate.Unspent(use).Passed != e.ok {
			t.Errorf("%s: got %+v", name, use)
		}
	}
}

func TestRefusalUsesNothingAndLeavesAGoodApplyGreen(t *testing.T) {
	c := newCommit(t)
	refuse := func() string {
		j := c.job()
		j.use(seal)
		j.end(declined(seal))
		all := c.Statuses(c.sha)
		return all[len(all)-1].State
	}
	if state := refuse(); state != "failure" {
		t.Errorf("a refusal's status is %s", state)
	}
	j := c.job()
	c.is("a start after a refusal", j.start(seal), gate.Unused)
	j.end(applied(seal))
	if state := refuse(); state != "success" {
		t.Errorf("a refused replay's status is %s", state)
	}
}

func TestLongNamesAreRecorded(t *testing.T) {
	c, o := newCommit(t), applied(seal)
	o.Receipt.Root = record.Root{Name: strings.Repeat("é/🚀", 200), Environment: strings.Repeat("e", 255)}
	o.Receipt.Reason, o.Receipt.Approval.Reviewer = record.ReasonNotConverged, strings.Repeat("r", 39)
	j := c.job()
	c.is("the start", j.start(seal), gate.Unused)
	j.end(o)
	c.is("afterwards", c.job().use(seal), gate.Applied)
}
