package gate

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func sealedWith(change func(*record.Manifest)) record.Checks {
	got := push().Manifest
	change(got)
	return AsOrdered(push().Manifest, got, review.Safe)
}

func unreviewed(option, actual string) outcome {
	return refused(55, "review", hold, failure{"changes after the merge (on-difference is " + option + ")", "those that were reviewed", actual, "in a new pull request"})
}

var offerCases = []checksCase{
	{"as ordered", sealedWith(func(*record.Manifest) {}), applies},
	{"another verdict than is shown", sealedWith(func(m *record.Manifest) { m.Contents.Verdict = review.Care }),
		refused(45, "revision", hold, failure{"verdict", "safe", "care", "re-run it"})},
	{"other requesters", sealedWith(func(m *record.Manifest) { m.Origin.Requesters = []record.User{second} }),
		refused(45, "revision", hold, failure{"requesters", "[]", "[{3 second User}]", "re-run it"})},
	{"differences are only reported", record.Checks{AsReviewed("report", []string{"a"}, []string{"b"})}, applies},
	{"a difference", record.Checks{AsReviewed("refuse", []string{"a"}, nil)}, unreviewed("refuse", "they differ (a)")},
	{"a doubt", record.Checks{AsReviewed("refuse", nil, []string{"b"})}, applies},
	{"a doubt, strictly", record.Checks{AsReviewed("refuse-unless-same", nil, []string{"b"})}, unreviewed("refuse-unless-same", "tfseal cannot tell (b)")},
	{"the same, strictly", record.Checks{AsReviewed("refuse-unless-same", nil, nil)}, applies},
}

func TestOffer(t *testing.T) { runChecks(t, offerCases) }

func TestPlanJobCanAlterNothingThatWasOrdered(t *testing.T) {
	for name, change := range map[string]func(*record.Manifest){
		"environment":   func(m *record.Manifest) { m.Root.Environment = "dev" },
		"folder":        func(m *record.Manifest) { m.Context.RelativeDirectory = "db" },
		"run":           func(m *record.Manifest) { m.Origin.RunID++ },
		"follows":       func(m *record.Manifest) { m.Origin.Follows = "pull_request" },
		"base":          func(m *record.Manifest) { m.Source.BaseSHA = "other" },
		"mode":          func(m *record.Manifest) { m.Terms.Approval = record.ByNobody },
		"earlier rules": func(m *record.Manifest) { m.Terms.Earlier.Commits = []string{"other"} },
		"upstream":      func(m *record.Manifest) { m.Snapshot.Upstream = []record.Mark{{Root: someRoot}} },
		"outputs":       func(m *record.Manifest) { m.Snapshot.ChangesOutputs = true },
	} {
		if failed := sealedWith(change).Failed(); len(failed) != 1 {
			t.Errorf("%s: the failures are %+v", name, failed)
		}
	}
}

func TestEveryAuthorIsARequester(t *testing.T) {
	for name, c := range map[string]struct {
		reviewed  bool
		approvers []string
		want      string
	}{
		"somebody else can approve":              {true, []string{"author", "reviewer"}, "[author second]"},
		"a team hides who can":                   {true, nil, "[author second]"},
		"nobody else can":                        {true, []string{"Author", "second"}, "[second]"},
		"nobody reviewed the earlier one either": {false, []string{"author", "second"}, "[author second]"},
	} {
		var got []string
		for _, u := range Requesters([]Authorship{{Authors: []record.User{author}, Reviewed: c.reviewed}, {Authors: []record.User{second}, Latest: true, Reviewed: true}}, c.approvers) {
			got = append(got, u.Login)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
