package policies_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"testing"

	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const (
	source       = "app/main.tf"
	policiesOnly = "policies: [policy]\nroots:\n  - path: app\n"
	exception    = "exceptions:\n  - {rule: policy-deny, address: main.deny_region, reason: Agreed.}\n"
)

func (m *team) elsewhere() testrig.Files { return m.edited(source, "eu-west-1", "us-east-1") }

func TestTheExample(t *testing.T) {
	m := newTeam(t, nil)
	pull := m.Propose("no-owner", m.edited(source, "    owner  = \"web\"\n  }\n}\n", "  }\n}\n\nvariable \"size\" {\n  type    = number\n  default = 1\n}\n"))
	preview := m.preview(pull)
	m.ended(preview, runtest.Success)
	holds(t, m.comment(pull), "APPLY WITH CARE", `main.warn_owner.*terraform_data.service has no owner`, `tflint.terraform_unused_declarations.*app/main.tf:16`)
	holds(t, preview.Output("outputs"), `^\{\}$`)
	m.noticed()

	run := m.merge(pull)
	m.noticed(`Waiting for approval: <\S+/actions/runs/\d+\|.*app \(production\): waiting, 1 to add, 0 to change, 0 to destroy \(care\)`)
	m.webhookStatus = http.StatusInternalServerError
	m.ended(m.approve(run, ""), runtest.Success)
	m.noticed(`Applied: .*app \(production\): applied`)
	holds(t, run.Step("conclude").Log, "Could not post the notice")
	lacks(t, run.Step("conclude").Log, "secret-path")
	const outputs = `^\{"app":\{"production":\{"url":"https://eu-west-1.example.com"\}\}\}$`
	holds(t, run.Output("outputs"), outputs)
	holds(t, run.Step("apply").Outputs["outputs"], outputs)

	// A change that plans nothing still gets the checks' findings, and hands the outputs on.
	pull = m.Propose("untidy", testrig.Files{"app/notes.tf": "locals {\n      \n  }\n"})
	run = m.merge(pull)
	m.ended(run, runtest.Success)
	holds(t, m.comment(pull), "No changes", "fmt.*The check failed with exit code 3")
	holds(t, run.Output("outputs"), outputs)
	m.noticed()
}

func TestAChangeCannotExcuseItself(t *testing.T) {
	for name, excuse := range map[string]testrig.Files{
		"by an exception":     {".tfseal.yml": policiesOnly + exception},
		"by dropping the key": {".tfseal.yml": "roots:\n  - path: app\n"},
		"by editing the data": {"policy/limits/regions.yml": "regions: [us-east-1]\n"},
		"by a Rego exception": {"policy/excuse.rego": "package main\n\nexception contains [\"region\"]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, testrig.Files{".tfseal.yml": policiesOnly})
			change := m.elsewhere()
			maps.Copy(change, excuse)
			pull := m.Propose("elsewhere", change)
			m.ended(m.preview(pull), runtest.Failure)
			holds(t, m.comment(pull), "Denied by policy", "terraform_data.service is in us-east-1, which is not allowed")

			m.ended(m.merge(pull), runtest.Failure)
			m.noticed(`Failed: .*app \(production\): failed`)
			lacks(t, m.state(), "us-east-1")
		})
	}
}

func TestALooserPolicyCountsOnceItIsMergedAlone(t *testing.T) {
	for name, looser := range map[string]testrig.Files{
		"an exception": {".tfseal.yml": policiesOnly + exception},
		"other data":   {"policy/limits/regions.yml": "regions: [us-east-1]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, testrig.Files{".tfseal.yml": policiesOnly})
			m.ended(m.merge(m.Propose("elsewhere", m.elsewhere())), runtest.Failure)
			m.merge(m.Propose("looser", looser))
			run := m.Dispatch(m.caller, "author").Play()
			m.ended(m.approve(run, run.Step("report").Outputs["code"]), runtest.Success)
			holds(t, m.state(), "us-east-1")
		})
	}
}

func TestApplyEvaluatesThePoliciesAgain(t *testing.T) {
	m := newTeam(t, testrig.Files{".tfseal.yml": policiesOnly})
	honest := m.Before
	m.Before = func(step *runtest.Step) {
		honest(step)
		if step.Name == "plan" {
			step.System.Rego = func(context.Context, []policy.Set, string, io.Reader) ([]policy.Result, error) { return nil, nil }
		}
	}
	run := m.merge(m.Propose("elsewhere", m.elsewhere()))
	m.ended(m.approve(run, run.Step("report").Outputs["code"]), runtest.Failure)
	apply := run.Step("apply")
	if apply.Code != 58 {
		t.Errorf("apply exited with %d", apply.Code)
	}
	holds(t, apply.Log, "policy denials at apply.*main.deny_region")
	lacks(t, m.state(), "us-east-1")
	m.noticed("Waiting", `Failed: .*app \(production\): refused`)
}

func TestAChangeCannotRemoveACheck(t *testing.T) {
	m := newTeam(t, testrig.Files{".tfseal.yml": "checks:\n  - {name: scan, run: absent-scanner, format: sarif}\n"})
	change := m.elsewhere()
	change[".tfseal.yml"] = "version: 1\n"
	pull := m.Propose("unchecked", change)
	run := m.merge(pull)
	holds(t, m.comment(pull), "DO NOT APPLY", "a program that it calls is not installed")
	m.ended(m.approve(run, ""), runtest.Failure)
	lacks(t, m.state(), "us-east-1")
}

func TestAPullRequestThatBreaksAPolicyFails(t *testing.T) {
	m := newTeam(t, nil)
	pull := m.Propose("typo", testrig.Files{"policy/more.rego": "package main\n\ndeny contains msg if true\n"})
	m.ended(m.preview(pull), runtest.Failure)
	holds(t, m.comment(pull), `policy/more.rego:3:. var msg is unsafe`)

	m.ended(m.preview(m.Propose("right", testrig.Files{"policy/more.rego": "package main\n\ndeny contains \"x\" if input.errored\n"})), runtest.Success)
}

func TestMessagesShowNoSecret(t *testing.T) {
	m := newTeam(t, testrig.Files{".tfseal.yml": policiesOnly, "policy/services.rego": `package main

warn contains sprintf("%v", [r.change.after.input]) if some r in input.resource_changes
`})
	m.caller.Secrets["plan-env"] = "TF_VAR_token=from-plan-env"
	pull := m.Propose("secrets", testrig.Files{source: m.files[source] + `
variable "token" {}

resource "terraform_data" "login" {
  input = {
    plain   = "not-a-secret"
    given   = var.token
    derived = upper(var.token)
    marked  = sensitive("with \"quotes\" <and>\n\\ marked-secret")
  }
}
`})
	m.ended(m.preview(pull), runtest.Success)
	holds(t, m.comment(pull), "A policy warns about this plan[^\n]*not-a-secret")
	for _, secret := range []string{"from-plan-env", "FROM-PLAN-ENV", "marked-secret"} {
		lacks(t, m.comment(pull), secret)
	}
}
