//go:build unix

package workflows

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/audit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestAuditListsFromTheLedgerWhatRetentionHasRemoved(t *testing.T) {
	const day = 24 * time.Hour
	w, caller := newWorld(t, nil), runtest.LoadCaller("one-root")
	merge := func(name string) *runtest.Run {
		pull := w.Propose(name, testrig.Files{"infra/" + name + ".tf": `resource "terraform_data" "` + name + `" {}`})
		return w.Start(caller, w.Merge(pull, githubtest.Squash))
	}
	w.applied(merge("old"))
	rejected := merge("unwanted").Play()
	must(t, rejected.Reject("reviewer", "production", "No"))
	rejected.Play()
	w.Hub.Advance(100 * day)
	w.applied(merge("recent"))

	list := func(q audit.Query, permissions githubtest.Permissions) (entries []string, notes string) {
		client, err := github.New(github.Options{
			Repository: w.Hub.Repository(), Token: w.Hub.Token("auditor", permissions), APIURL: w.Hub.URL(), HTTP: w.Hub.Client(), Sleep: w.Hub.Sleep,
		})
		must(t, err)
		auditor := &audit.Auditor{Temp: t.TempDir(), Now: w.Hub.Now()}
		must(t, auditor.Collect(t.Context(), client, q))
		for _, e := range auditor.Report().Receipts {
			entries = append(entries, fmt.Sprintf("#%d %s %s [%s]", e.PullRequest, e.Status, e.Outcome, e.Approver))
		}
		return entries, strings.Join(auditor.Report().Notes(), "\n")
	}
	const old, unwanted, recent = "#1 ledger-only applied [reviewer]", "#2 ledger-only rejected []", "#3 intact applied [reviewer]"
	year, week := audit.Query{From: w.Hub.Now().Add(-365 * day)}, audit.Query{From: w.Hub.Now().Add(-7 * day)}

	entries, notes := list(year, nil)
	equal(t, "the year", entries, []string{old, unwanted, recent})
	holds(t, "its notes", notes, "keeps this repository's receipts for 90 days")

	entries, notes = list(week, nil)
	equal(t, "the week and its notes", append(entries, notes), []string{recent, ""})

	entries, _ = list(audit.Query{PullRequest: 1}, nil)
	equal(t, "the old pull request", entries, []string{old})

	entries, notes = list(year, githubtest.Permissions{"contents": "read", "actions": "read"})
	equal(t, "the year, for a narrow token", entries, []string{recent})
	holds(t, "its notes", notes, "can be one")
	holds(t, "its notes", notes, "deployments: read")

	for _, artifact := range w.Hub.Artifacts() {
		w.Hub.ExpireArtifact(artifact.ID)
	}
	entries, _ = list(week, nil)
	equal(t, "the week, once its receipt is gone early", entries, []string{"#3 ledger-only applied [reviewer]"})
}
