package review_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/redact"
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
		var s redact.Secrets
		if err := s.AddState(strings.NewReader(r.run("state", "pull"))); err != nil {
			t.Fatal(err)
		}
		equal(t, s.Redact("CANARY-whole CANARY-list CANARY-map CANARY-set CANARY-output"), strings.TrimSpace(strings.Repeat(review.Hidden+" ", 5)))
		const plain = "shown-1 shown-2 shown-3 is a string in an object"
		equal(t, s.Redact(plain), plain)
	})
}
