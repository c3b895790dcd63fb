package audit

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// archive is a GitHub whose runs upload variations of one real receipt.
type archive struct {
	*githubtest.Server
	t   *testing.T
	dir string
}

func newArchive(t *testing.T, dir string) archive {
	a := archive{githubtest.New(githubtest.Config{}), t, dir}
	a.CommitTo("main", map[string]string{"main.tf": ""})
	return a
}

func (a archive) pull(branch string) int {
	a.CommitTo(branch, map[string]string{branch: ""})
	return a.OpenPull(githubtest.Pull{Head: branch})
}

// zip returns the artifact of a receipt that run wrote for a pull request's plan.
func (a archive) zip(run *githubtest.Run, pull int, review string) []byte {
	receipt := edited(a.t, a.dir, func(r *record.Receipt) {
		m, _, err := r.Sealed()
		must(a.t, err)
		m.Origin.PullRequest = pull
		r.Manifest, err = m.Encode()
		must(a.t, err)
		r.Seal, r.Job.RunID = record.Digest(r.Manifest), run.ID
		r.Set.Seals = []string{r.Seal}
	})
	dir := a.t.TempDir()
	testrig.Write(a.t, dir, testrig.Files{artifactReceipt: string(receipt), bundle.ReviewFile: testrig.Read(a.t, a.dir, "plan", bundle.ReviewFile) + review})
	var zip bytes.Buffer
	must(a.t, bundle.Zip(&zip, dir, artifactReceipt, bundle.ReviewFile))
	return zip.Bytes()
}

// upload starts a run that leaves the receipt tfreceipt-NAME, and a plan.
func (a archive) upload(name string, trigger githubtest.Trigger, pull int) *githubtest.Run {
	run := a.StartRun(trigger)
	run.PutArtifact("tfplan-"+name, []byte("no receipt"))
	run.PutArtifact(artifactPrefix+name, a.zip(run, pull, ""))
	return run
}

func (a archive) collect(q Query) (Report, error) {
	client, err := github.New(github.Options{Repository: a.Repository(), Token: a.Token("auditor", nil), APIURL: a.URL(), HTTP: a.Client(), Sleep: a.Sleep})
	must(a.t, err)
	auditor := &Auditor{Temp: a.t.TempDir()}
	err = auditor.Collect(a.t.Context(), client, q)
	return auditor.Report(), err
}

func (a archive) want(q Query, code int, want ...string) {
	a.t.Helper()
	report, err := a.collect(q)
	must(a.t, err)
	var got []string
	for _, e := range report.Receipts {
		got = append(got, fmt.Sprint(strings.TrimPrefix(strings.Fields(e.Source)[0], artifactPrefix), " ", e.Status))
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" || exit.Code(report.Err()) != code {
		a.t.Errorf("%+v: %v\n%s", q, report.Err(), diff)
	}
}

func TestCollect(t *testing.T) {
	t.Parallel()
	dir, push := applied(t), githubtest.Trigger{Event: "push"}

	t.Run("by run, pull request and date", func(t *testing.T) {
		a := newArchive(t, dir)
		ours, other := a.pull("ours"), a.pull("other")
		first := a.upload("first", githubtest.Trigger{Event: "pull_request", Pull: ours}, ours)
		a.Advance(48 * time.Hour)
		midway := a.Now().Add(-time.Hour)
		a.CommitTo("ours", map[string]string{"ours": "a new head"})
		a.upload("other", githubtest.Trigger{Event: "pull_request", Pull: other}, other)
		a.upload("command", githubtest.Trigger{Event: "issue_comment", Comment: a.AddComment(ours, "reviewer", "tfseal apply")}, ours)
		a.Merge(ours, githubtest.Squash, "")
		a.upload("merged", push, ours)
		a.upload("direct", push, 0)
		a.Inject(githubtest.Fault{Kind: githubtest.SmallPages, Match: "GET artifacts"})

		a.want(Query{Run: first.ID}, 0, "first intact")
		a.want(Query{PullRequest: ours}, 0, "first intact", "command intact", "merged intact")
		a.want(Query{To: midway}, 0, "first intact")
		a.want(Query{From: midway}, 0, "other intact", "command intact", "merged intact", "direct intact")
		a.want(Query{From: midway, PullRequest: ours}, 0, "command intact", "merged intact")
	})

	t.Run("lists what it cannot vouch for", func(t *testing.T) {
		a := newArchive(t, dir)
		run := a.StartRun(push)
		a.ExpireArtifact(run.PutArtifact(artifactPrefix+"old", a.zip(run, 0, "")))
		fork := a.OpenPull(githubtest.Pull{Head: "patch", Fork: true, HeadSHA: a.AddCommit(githubtest.Commit{Parents: []string{a.Tip("main")}})})
		a.upload("fork", githubtest.Trigger{Event: "pull_request", Pull: fork}, fork)
		a.want(Query{To: a.Now()}, 0, "fork from-fork")

		later := a.StartRun(push)
		later.PutArtifact(artifactPrefix+"review", a.zip(later, 0, " "))
		later.PutArtifact(artifactPrefix+"copy", a.zip(run, 0, ""))
		a.want(Query{Run: later.ID}, 41, "review altered", "copy altered")
		later.PutArtifact(artifactPrefix+"cut", a.zip(later, 0, "")[:100])
		a.want(Query{Run: later.ID}, exit.Unreadable, "review altered", "copy altered", "cut unreadable")
	})

	t.Run("is whole or fails", func(t *testing.T) {
		a := newArchive(t, dir)
		q := Query{Run: a.upload("only", push, 0).ID}
		for _, kind := range githubtest.PassingFaults() {
			a.Inject(githubtest.Fault{Kind: kind, Match: "GET blob"})
			a.want(q, 0, "only intact")
		}
		a.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: "GET blob", Times: githubtest.Always})
		if _, err := a.collect(q); exit.Code(err) != exit.Failed {
			t.Errorf("a receipt could not be had, and the error is %v", err)
		}
	})
}
