package comment_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name+".md.golden")
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; if that is intended, run go test ./internal/comment -update\n%s", file, diff)
	}
}

// retagged is a plan that changes one tag. Its review is written out, so that
// these files do not change with the rules.
func retagged(t *testing.T, name, environment string) run.Plan {
	p := planOf(t, name, "create", 1, "a")
	p.Root.Environment = environment
	p.Manifest.Origin = record.Origin{ExpiresAt: time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC), Requesters: []record.User{{Login: "author"}}}
	p.Review = &review.Review{
		Verdict: review.Safe, Changes: true, Details: review.Values, Counts: review.Counts{Update: 1},
		Resources: []review.Resource{{Address: "aws_s3_bucket.logs", Actions: []string{"update"}, Attributes: []*review.Attribute{
			{Path: "tags.Owner", Op: "~", Before: `"platform"`, After: `"core"`},
			{Path: "tags_all.Owner", Op: "~", Before: `"platform"`, After: `"core"`},
		}}},
	}
	return p
}

func replacesADatabase(p run.Plan) run.Plan {
	r := p.Review
	r.Verdict, r.Counts.Replace, r.Cost = review.DoNotApply, 1, &review.Cost{MonthlyCents: 4250, Currency: "USD"}
	r.Findings = []review.Finding{{
		Rule: "stateful-replace", Severity: review.Red, Address: "aws_db_instance.main",
		Message: "A database is replaced, which destroys its data.", Check: "Confirm how it will be restored.",
	}}
	r.Resources = append(r.Resources, review.Resource{Address: "aws_db_instance.main", Actions: []string{"delete", "create"}, Attributes: []*review.Attribute{
		{Path: "storage_encrypted", Op: "~", Before: "false", After: "true", ForcesReplacement: true},
	}})
	return p
}

// rollout is a run of one root, or of ten in each of three environments.
func rollout(t *testing.T, many bool) *run.Summary {
	if !many {
		s := waiting(1, replacesADatabase(retagged(t, "infra", "production")))
		s.Stages[0].Set.NeedsCode = true
		return s
	}
	s := waiting(1)
	s.Stages = nil
	for _, environment := range []string{"dev", "staging", "production"} {
		var plans []run.Plan
		for _, name := range strings.Fields("network dns data queue search api web jobs mail monitoring") {
			p := retagged(t, environment+"/"+name, environment)
			switch {
			case name == "dns" || name == "mail":
				s.Plans = append(s.Plans, run.Plan{Root: p.Root, Review: &review.Review{Verdict: review.Safe, Details: review.Values}})
			case name == "data" && environment == "production":
				plans = append(plans, replacesADatabase(p))
			default:
				plans = append(plans, p)
			}
		}
		stage := waiting(1, plans...).Stages[0]
		stage.Environment, stage.Set.NeedsCode = environment, environment == "production"
		s.Plans, s.Stages = append(s.Plans, plans...), append(s.Stages, stage)
	}
	return s
}

func applyAll(t *testing.T, s *run.Summary) {
	for _, p := range s.Changed() {
		s.Receipts[p.Seal] = receiptOf(t, p, record.DecisionApply, "")
	}
}

func TestStates(t *testing.T) {
	typo := record.Diagnostic{
		Severity: "error", Summary: "Reference to undeclared input variable", File: "modules/tags/main.tf", Line: 2,
		Detail: `An input variable with the name "sise" has not been declared. Did you mean "size"?`,
	}
	for name, change := range map[string]func(*run.Summary){
		"waiting": func(*run.Summary) {},
		"preview": func(s *run.Summary) {
			s.Stages, s.Run.Preview = nil, "After the merge it is planned again, and that plan is the one to approve."
			for i, p := range s.Plans {
				s.Plans[i].Diagnostics = []record.Diagnostic{{Severity: "warning", Summary: "Argument is deprecated", Detail: "Use aws_s3_bucket_acl instead.", File: p.Root.Name + "/main.tf", Line: 9}}
			}
		},
		"deferred": func(s *run.Summary) {
			applyAll(t, s)
			wait := schedule.Wait{Cause: schedule.ForOutputs, On: s.Changed()[0].Root, Wave: 1}
			s.Readers = []run.Reader{{Root: record.Root{Name: "edge", Environment: "production"}, Wait: wait}}
			s.FollowUp = &run.FollowUp{URL: runs + "2"}
		},
		"failed": func(s *run.Summary) {
			s.Stages = nil
			for i := 0; i < len(s.Plans); i += 10 {
				failure := fmt.Sprintf("plan failed with exit code 1 at %s: %s", typo.Place(), typo.Summary)
				s.Plans[i] = run.Plan{Root: s.Plans[i].Root, Failure: failure, Diagnostics: []record.Diagnostic{typo}}
			}
		},
		"apply-failed": func(s *run.Summary) {
			p := s.Changed()[0]
			r := receiptOf(t, p, record.DecisionRecover, record.ReasonFailed)
			r.Checks = record.Checks{{Name: "terraform apply", Expected: "exit code 0", Actual: "exit code 1", Next: "Fix the cause, then make a new plan."}}
			r.Execution = &record.Execution{NotDone: []record.Operation{{Address: "aws_s3_bucket.logs", Action: "update"}}}
			s.Receipts[p.Seal], s.Stopped = r, true
			s.Errors[p.Seal] = []record.Diagnostic{{Severity: "error", Summary: "tagging S3 Bucket (logs): AccessDenied", Address: "aws_s3_bucket.logs", File: "infra/main.tf", Line: 4}}
		},
		"applied": func(s *run.Summary) { applyAll(t, s) },
	} {
		for size, many := range map[string]bool{"one": false, "thirty": true} {
			s := rollout(t, many)
			change(s)
			got := comment.Markdown(s, 60000)
			golden(t, name+"-"+size, got)
			holds(t, got, false, "tags_all", "intent", "converged", "seal ")
		}
	}
}

func TestRootsShareASectionOnlyIfTheyShowTheSame(t *testing.T) {
	a, b, c := retagged(t, "a", "production"), retagged(t, "b", "production"), retagged(t, "c", "production")
	c.Review.Resources[0].Attributes[0].After = `"other"`
	got := comment.Markdown(waiting(1, a, b, c), 60000)
	holds(t, got, true, "The same change in `a (production)`, `b (production)`\n", "### `c (production)`", `-> "other"`)
	holds(t, got, false, "may differ")

	a.Review.Details, b.Review.Details = review.Names, review.Names
	holds(t, comment.Markdown(waiting(1, a, b), 60000), true, "may differ")
}

func TestNamesShowsNoDiagnosticsDetail(t *testing.T) {
	s := simple(t, 1)
	p := &s.Plans[0]
	p.Review.Details = review.Names
	p.Diagnostics = []record.Diagnostic{{Severity: "warning", Summary: "A warning", Detail: "VALUE"}}
	s.Errors[p.Seal] = []record.Diagnostic{{Severity: "error", Summary: "An error", Detail: "VALUE"}}
	got := comment.Markdown(s, 60000)
	holds(t, got, true, "A warning", "An error")
	holds(t, got, false, "VALUE")
}
