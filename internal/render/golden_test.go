package render

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tfseal/tfseal/pkg/review"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name+".golden")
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
		t.Errorf("%s differs; if that is intended, run go test ./internal/render -update\n%s", file, diff)
	}
}

// everything has one of each thing that a review can hold.
func everything() *review.Review {
	change := func(address string, actions ...string) review.Resource {
		return review.Resource{Address: address, Actions: actions}
	}
	resize := []*review.Attribute{{Path: "size", Op: "~", Before: "1", After: "2"}}
	return &review.Review{
		Verdict: review.DoNotApply, Changes: true, Details: review.Values,
		Unrecognized: 2, Cost: &review.Cost{MonthlyCents: -120450, Currency: "USD"},
		Counts: review.Counts{Create: 1, Update: 1, Replace: 2, Delete: 1, Read: 1, Move: 1, Import: 1, Forget: 1, Unknown: 1},
		Findings: []review.Finding{
			{Rule: "stateful-replace", Severity: review.Red, Address: "aws_db_instance.main", Message: "A change to engine replaces it.", Check: "Find the backup."},
			{Rule: "open-ingress", Severity: review.Red, Address: "aws_security_group.web", Message: "Port 443 opens to ::/0.", Accepted: "The shop is public."},
			{Rule: "incomplete-plan", Severity: review.Orange, Message: "The plan is targeted.", Check: "Run a full plan."},
			{Rule: "open-egress", Severity: review.Note, Address: "aws_security_group.web", Message: "It may reach the internet."},
		},
		Resources: []review.Resource{
			change("data.aws_ami.base", "read"),
			change(`aws_s3_object.page["a|b"]`, "create"),
			{Address: "aws_security_group.web", Actions: []string{"update"}, Imported: true, Attributes: resize},
			{Address: "aws_eip.new", Actions: []string{"no-op"}, MovedFrom: "aws_eip.old"},
			{Address: "aws_instance.web", Actions: []string{"delete"}, Deposed: "00000001"},
			{Address: "aws_instance.web", Actions: []string{"create", "delete"}, Reason: "replace_because_tainted"},
			change("aws_vpc.old", "forget"),
			change("aws_vpc.odd", "teleport"),
			{Address: "aws_db_instance.main", Actions: []string{"delete", "create"}, Attributes: []*review.Attribute{
				{Path: "arn", Op: "+", After: review.Unknown},
				{Path: "engine", Op: "~", Before: `"mysql"`, After: `"postgres"`, ForcesReplacement: true},
				{Path: "password", Op: "~", Before: review.Hidden, After: review.Hidden},
				{Path: "tags.Owner", Op: "-", Before: `"shop"`},
			}},
		},
		Outputs:     []review.Resource{{Address: "size", Actions: []string{"update"}, Attributes: []*review.Attribute{{Op: "~", Before: "1", After: "2"}}}},
		Drift:       []review.Resource{{Address: "aws_ebs_volume.data", Actions: []string{"update"}, Attributes: resize}},
		Deferred:    []review.Resource{change("aws_eks_addon.dns", "create")},
		Invocations: []string{"action.aws_lambda_invoke.migrate"},
	}
}

func text(t interface{ Fatal(...any) }, r *review.Review, color bool) string {
	var b strings.Builder
	if err := Text(&b, r, color); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestEverything(t *testing.T) {
	golden(t, "everything.md", Markdown(everything(), Options{Heading: true}))
	golden(t, "everything-400.md", Markdown(everything(), Options{Limit: 400, Heading: true, Rest: rest}))
	golden(t, "everything.txt", text(t, everything(), false))
}

func TestRealPlans(t *testing.T) {
	for _, name := range []string{"rds-replace-skip-snapshot", "bucket-policy-public", "sensitive-values", "for-each-odd-keys"} {
		for _, details := range []review.Details{review.Values, review.Names} {
			t.Run(name+"/"+string(details), func(t *testing.T) {
				plan, err := os.Open("../../testdata/plans/aws/" + name + "/plan.json")
				if err != nil {
					t.Fatal(err)
				}
				defer plan.Close()
				r, _, err := review.Plan(plan, review.Policy{Details: details})
				if err != nil {
					t.Fatal(err)
				}
				golden(t, name+"-"+string(details)+".md", Markdown(r, Options{Heading: true}))
			})
		}
	}
}

func TestPlansWithoutResourceChanges(t *testing.T) {
	for want, r := range map[string]*review.Review{
		"No changes.":          {Verdict: review.Safe},
		"No resource changes.": {Verdict: review.Safe, Changes: true},
		"Planning failed, so this plan is incomplete and cannot be applied.": {Verdict: review.DoNotApply, Errored: true},
	} {
		if got := Markdown(r, Options{}); got != "**"+want+"**\n" {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := text(t, r, false); got != Badge(r.Verdict)+"\n"+want+"\n" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextIsInertAndColorAddsOnlyColor(t *testing.T) {
	sgr := regexp.MustCompile("\x1b\\[[0-9;]+m")
	rapid.Check(t, func(t *rapid.T) {
		r := anyReview.Draw(t, "review")
		r.Resources, r.Findings = r.Resources[:min(4, len(r.Resources))], r.Findings[:min(4, len(r.Findings))]
		r.Drift, r.Deferred, r.Outputs = nil, nil, nil
		plain, colored := text(t, r, false), text(t, r, true)
		if commands.MatchString(plain) || plain == colored || plain != sgr.ReplaceAllString(colored, "") {
			t.Fatalf("plain:\n%q\ncolored:\n%q", plain, colored)
		}
	})
}

func TestTextReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := Text(writer, everything(), false); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
