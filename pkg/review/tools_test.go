package review_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/review"
)

// root is a folder in which a real tool runs.
type root struct {
	t         *testing.T
	dir, tool string
	env       []string
}

func newRoot(t *testing.T, tool testrig.Tool, source string) root {
	r := root{t, testrig.TempDir(t), tool.Path, testrig.Env(t)}
	r.write(source)
	r.run("init")
	return r
}

func (r root) write(source string) { testrig.Write(r.t, r.dir, testrig.Files{"main.tf": source}) }

func (r root) run(args ...string) string {
	r.t.Helper()
	return testrig.MustRun(r.t, r.dir, r.env, r.tool, args...)
}

// plan returns the tool's own text and its JSON.
func (r root) plan(args ...string) (text, planJSON string) {
	r.t.Helper()
	return r.run(append([]string{"plan", "-no-color", "-out=saved"}, args...)...), r.run("show", "-json", "saved")
}

const withSecrets = `
variable "secret" { sensitive = true }
variable "numbers" {
  sensitive = true
  default   = { pin = 48151623 }
}
resource "terraform_data" "source" {
  input = { value = var.secret, (var.secret) = "as a key", pin = var.numbers.pin }
}
resource "terraform_data" "consumer" {
  input = terraform_data.source.output
}
resource "terraform_data" "copies" {
  for_each = toset([nonsensitive(var.secret)])
  input = {
    text     = "user:${each.key}@host"
    json     = jsonencode({ nested = jsonencode({ deep = each.key }) })
    yaml     = yamlencode({ deep = each.key })
    url      = "https://host/?q=${urlencode(each.key)}"
    base64   = base64encode("x${each.key}")
    pin      = nonsensitive(var.numbers.pin)
    harmless = "still shown"
  }
}
output "copy" { value = nonsensitive(var.secret) }
`

func TestRealSecretsAreHidden(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		const old = "CANARYold"
		r := newRoot(t, tool, withSecrets)
		r.run("apply", "-auto-approve", "-var=secret="+old)
		for _, secret := range []string{
			"CANARYnew",
			`it's "CANARY" <&> \ ${x} é`,
			"-----BEGIN KEY-----\nCANARY/line+one\nCANARY line two\n",
			`{"client": "CANARY-in-a-document"}`,
			"CANARY " + strings.Repeat("several words that YAML folds ", 5) + "and CANARY again",
		} {
			text, planJSON := r.plan("-var=secret=" + secret)
			if !strings.Contains(text, "CANARY") {
				t.Fatalf("the tool hides every copy itself, so this tests nothing:\n%s", text)
			}
			got, secrets, err := review.Plan(strings.NewReader(planJSON), values)
			if err != nil {
				t.Fatal(err)
			}
			for name, shown := range map[string]string{"review": everyForm(t, got), "tool's text": secrets.Redact(text)} {
				for _, leak := range []string{"CANARY", "48151623", base64.StdEncoding.EncodeToString([]byte("x" + secret))[4:12]} {
					if i := strings.Index(shown, leak); i >= 0 {
						t.Errorf("with %q, the %s shows %q", secret, name, shown[max(0, i-100):min(len(shown), i+100)])
					}
				}
				if !strings.Contains(shown, "still shown") {
					t.Errorf("the %s hides too much:\n%s", name, shown)
				}
			}
		}
	})
}

const shapesBefore = `
resource "terraform_data" "update" { input = 9007199254740992 }
resource "terraform_data" "replace" { triggers_replace = 1 }
resource "terraform_data" "create_first" { triggers_replace = 1 }
resource "terraform_data" "delete" { input = "a" }
resource "terraform_data" "forget" {}
resource "terraform_data" "old_name" {}
resource "terraform_data" "same" {}
`

const shapesAfter = `
resource "terraform_data" "update" { input = 9007199254740993 }
resource "terraform_data" "replace" { triggers_replace = 2 }
resource "terraform_data" "create_first" {
  triggers_replace = 2
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "create" {
  input = "a"
  provisioner "local-exec" { command = "true" }
}
removed {
  from = terraform_data.forget
  lifecycle { destroy = false }
}
resource "terraform_data" "new_name" {}
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}
resource "terraform_data" "import" { input = "b" }
import {
  id = "x"
  to = terraform_data.import
}
resource "terraform_data" "same" {}
data "terraform_remote_state" "read" {
  backend = "local"
  config  = { path = terraform_data.create.id }
}
check "never" {
  assert {
    condition     = terraform_data.update.input == 0
    error_message = "Not zero."
  }
}
output "new" { value = 1 }
`

func findingsOf(r *review.Review) (list []string) {
	for _, f := range r.Findings {
		list = append(list, strings.TrimSpace(f.Rule+" "+strings.TrimPrefix(f.Address, "terraform_data.")))
	}
	return list
}

func TestRealShapes(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		r := newRoot(t, tool, shapesBefore)
		r.run("apply", "-auto-approve")
		r.write(shapesAfter)
		text, planJSON := r.plan()
		checkPlan(t, reviewSchema(t), planJSON)

		got := judge(t, planJSON, values)
		c := got.Counts
		equal(t, c, review.Counts{Create: 1, Update: 2, Replace: 2, Delete: 1, Read: 1, Move: 1, Import: 1, Forget: 1})
		if line := fmt.Sprintf("Plan: 1 to import, %d to add, %d to change, %d to destroy", c.ToAdd(), c.ToChange(), c.ToDestroy()); !strings.Contains(text, line) {
			t.Errorf("the tool does not say %q:\n%s", line, text)
		}
		equal(t, findingsOf(got), []string{
			"provisioner create", "forget forget", "import import", "replace create_first", "replace replace", "destroy delete", "failed-check check.never",
		})
		for _, want := range []string{"9007199254740992 -> 9007199254740993", "triggers_replace = 1 -> 2  # forces replacement", "from = terraform_data.delete, to = terraform_data.create"} {
			if !strings.Contains(everyForm(t, got), want) {
				t.Errorf("the review lacks %q", want)
			}
		}

		for words, input := range map[string]string{
			"this is a state, not a plan": r.run("show", "-json"),
			"this is a state":             r.run("state", "pull"),
			"event stream":                r.run("plan", "-json"),
			"text plan":                   r.run("show", "saved"),
			"this is a text plan":         text,
			"binary plan":                 testrig.Read(t, r.dir, "saved"),
			"truncated":                   planJSON[:len(planJSON)/2],
		} {
			if _, _, err := review.Plan(strings.NewReader(input), values); !errors.Is(err, plan.ErrUnreadable) || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want %q", err, words)
			}
		}
	})
}

func TestRealFailures(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		const source = `
variable "n" {}
resource "terraform_data" "a" {
  triggers_replace = var.n
  provisioner "local-exec" { command = "exit ${var.n}" }
  lifecycle {
    create_before_destroy = true
    precondition {
      condition     = var.n < 2
      error_message = "Too many."
    }
  }
}`
		r := newRoot(t, tool, source)
		r.run("apply", "-auto-approve", "-var=n=0")

		equal(t, testrig.Run(t, r.dir, r.env, r.tool, "plan", "-out=saved", "-var=n=2").Code, 1)
		errored := judge(t, r.run("show", "-json", "saved"), values)
		equal(t, errored.Verdict, review.DoNotApply)
		equal(t, findingsOf(errored)[0], "errored-plan")

		// The replacement fails, which leaves the old object deposed.
		equal(t, testrig.Run(t, r.dir, r.env, r.tool, "apply", "-auto-approve", "-var=n=1").Code, 1)
		_, planJSON := r.plan("-var=n=0")
		got := judge(t, planJSON, review.Policy{StatefulTypes: []string{"terraform_data"}})
		equal(t, got.Counts, review.Counts{Replace: 1, Delete: 1})
		equal(t, findingsOf(got), []string{"stateful-destroy a", "stateful-replace a", "provisioner a"})
		if text := everyForm(t, got); !strings.Contains(text, "deposed object") || !strings.Contains(text, "It is tainted.") {
			t.Error(text)
		}
	})
}

const localProvider = `
terraform {
  required_providers {
    local = { source = "registry.terraform.io/hashicorp/local" }
  }
}`

// Only Terraform has actions, and only it says that a plan was targeted.
func TestRealActionsAndTargets(t *testing.T) {
	r := newRoot(t, testrig.Find(t, testrig.Terraform), localProvider+`
resource "terraform_data" "a" {}
action "local_command" "run" {
  config { command = "true" }
}`)
	_, planJSON := r.plan("-target=terraform_data.a")
	equal(t, findingsOf(judge(t, planJSON, values)), []string{"incomplete-plan"})

	_, planJSON = r.plan("-invoke=action.local_command.run")
	got := judge(t, planJSON, values)
	equal(t, got.Invocations, []string{"action.local_command.run"})
	equal(t, got.Verdict, review.Care)
	equal(t, got.Changes, true)
}

func TestRealDrift(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		r := newRoot(t, tool, localProvider+`
resource "local_file" "a" {
  filename = "a.txt"
  content  = "planned"
}`)
		r.run("apply", "-auto-approve")
		testrig.Write(t, r.dir, testrig.Files{"a.txt": "edited"})
		_, planJSON := r.plan()
		equal(t, findingsOf(judge(t, planJSON, values)), []string{"drift-overwritten local_file.a"})

		_, planJSON = r.plan("-refresh-only")
		got := judge(t, planJSON, values)
		equal(t, got.Verdict, review.Safe)
		equal(t, len(got.Drift), 1)
	})
}
