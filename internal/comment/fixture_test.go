package comment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

const runs = "https://github.com/acme/infra/actions/runs/"

// planOf is a root's plan that does one action to n resources, each with this text as key and value.
func planOf(t *testing.T, name, action string, n int, text string) run.Plan {
	t.Helper()
	quote := func(s string) string {
		data, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	before, after := "null", `{"input":`+quote(text)+`}`
	if action == "delete" {
		before, after = after, before
	}
	var changes []string
	for i := range n {
		changes = append(changes, fmt.Sprintf(`{"address":%s,"mode":"managed","type":"terraform_data","name":"r%d","change":{"actions":[%q],"before":%s,"after":%s}}`,
			quote(fmt.Sprintf("terraform_data.r%d[%q]", i, text)), i, action, before, after))
	}
	policy := review.Policy{Details: review.Values}
	r, _, err := review.Plan(strings.NewReader(`{"format_version":"1.2","planned_values":{},"configuration":{},"resource_changes":[`+strings.Join(changes, ",")+`]}`), policy)
	if err != nil {
		t.Fatal(err)
	}
	root := record.Root{Name: name, Environment: "production"}
	m := &record.Manifest{
		Schema: record.ManifestSchema, Root: root, Context: record.Context{Tool: "terraform", Version: "1.15.0", RelativeDirectory: "."},
		Contents: record.Contents{PlanDigest: record.Digest([]byte("plan of " + name)), Verdict: r.Verdict, Policy: policy},
	}
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return run.Plan{Root: root, Changes: true, Seal: record.Digest(data), Manifest: m, Artifact: "tfplan-production", Review: r}
}

// waiting is a run whose plans wait for one approval.
func waiting(id int64, plans ...run.Plan) *run.Summary {
	var seals []string
	for _, p := range plans {
		seals = append(seals, p.Seal)
	}
	return &run.Summary{
		Schema: run.Schema, Plans: plans,
		Run:      run.Info{Name: "tfseal", Origin: record.Origin{RunID: id, Attempt: 1, PullRequest: 1}, URL: fmt.Sprint(runs, id), HeadSHA: fmt.Sprintf("%040d", id)},
		Stages:   []run.Stage{{Environment: "production", Mode: record.ByEnvironment, Set: record.NewSet(seals, false), Batches: [][]string{seals}}},
		Progress: run.New(run.Info{}).Progress,
	}
}

// takenOver is the rollout of a change whose one root waits in run 2.
func takenOver() []schedule.Part {
	approval := &schedule.Approval{Mode: record.ByEnvironment, Code: "0123456789abcdef"}
	return []schedule.Part{{Behind: true, Row: &schedule.Row{Node: schedule.Node{Root: record.Root{Name: "a"}}, Status: schedule.Waiting, Run: 2, Approval: approval}}}
}

func simple(t *testing.T, id int64) *run.Summary {
	t.Helper()
	return waiting(id, planOf(t, "infra", "create", 1, "a"))
}

// receiptOf is a receipt of a plan that "reviewer" approved.
func receiptOf(t *testing.T, p run.Plan, decision record.Decision, reason record.Reason) *record.Receipt {
	t.Helper()
	manifest, err := p.Manifest.Encode()
	if err != nil {
		t.Fatal(err)
	}
	r := &record.Receipt{
		Digest: record.Digest(nil), Seal: p.Seal, Root: p.Root, Manifest: manifest, Job: record.Job{URL: runs + "1"},
		Approval: record.NewApproval(p.Manifest, p.Seal, "reviewer", ""), Decision: decision, Reason: reason, ExitCode: reason.ExitCode(),
	}
	if decision == record.DecisionApply {
		r.Conclusions.Completed, r.Execution = record.Yes, new(record.Execution)
	} else {
		r.Checks = record.Checks{{Name: "a check", Reason: reason, Decision: decision, Expected: "this", Actual: "that", Next: "Fix it."}}
	}
	return r
}

func marker(t *testing.T, body string) comment.Marker {
	t.Helper()
	m, ok := comment.ParseMarker(body)
	if !ok {
		t.Fatalf("no marker in:\n%s", body)
	}
	return m
}

func holds(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("holds %q: got %v, want %v, in:\n%.3000s", part, !want, want, text)
		}
	}
}
