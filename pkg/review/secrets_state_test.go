package review_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/review"
)

func TestRealStateSecrets(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		r := newRoot(t, tool, `
resource "terraform_data" "whole" { input = sensitive("CANARY-whole") }
resource "terraform_data" "nested" {
  input = { list = ["shown-1", sensitive("CANARY-list")], map = tomap({ a = sensitive("CANARY-map"), b = "shown-2" }) }
}
resource "terraform_data" "set" { input = toset([sensitive("CANARY-set")]) }
output "marked" {
  value     = { a = "CANARY-output" }
  sensitive = true
}
output "plain" { value = "shown-3" }`)
		r.run("apply", "-auto-approve")
		var s review.Secrets
		if err := s.AddState(strings.NewReader(r.run("state", "pull"))); err != nil {
			t.Fatal(err)
		}
		equal(t, s.Redact("CANARY-whole CANARY-list CANARY-map CANARY-set CANARY-output"), strings.TrimSpace(strings.Repeat(review.Hidden+" ", 5)))
		const plain = "shown-1 shown-2 shown-3 is a string in an object"
		equal(t, s.Redact(plain), plain)
	})
}

func TestAddState(t *testing.T) {
	const unmarked = `{"serial":1,"resources":[{"type":"random_password","instances":[{"attributes":{"result":"CANARY-1"}}]},`
	for state, want := range map[string]struct{ text, err string }{
		"":                                  {"CANARY-1", ""},
		unmarked + `{}]}`:                   {review.Hidden, ""},
		unmarked:                            {review.Hidden, "not one whole state file"},
		`{"format_version":"1.0"}`:          {"CANARY-1", "not one whole state file"},
		`{"serial":1,"encrypted_data":"x"}`: {"CANARY-1", "encrypted"},
	} {
		var s review.Secrets
		err := s.AddState(strings.NewReader(state))
		if (err == nil) != (want.err == "") || err != nil && !strings.Contains(err.Error(), want.err) {
			t.Errorf("%s: got %v, want %q", state, err, want.err)
		}
		equal(t, s.Redact("CANARY-1"), want.text)
	}
}

func TestMerge(t *testing.T) {
	var a, b review.Secrets
	a.Add("CANARY-a")
	b.Add("CANARY-b")
	equal(t, a.Redact("CANARY-b"), "CANARY-b")
	a.Merge(&b)
	a.Merge(&a)
	a.Merge(nil)
	equal(t, a.Redact("CANARY-a CANARY-b"), review.Hidden+" "+review.Hidden)
	equal(t, b.Redact("CANARY-a"), "CANARY-a")
}
