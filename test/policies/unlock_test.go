package policies_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestAStuckLock(t *testing.T) {
	store := testrig.NewHTTPState(t)
	m := newTeam(t, testrig.Files{".tfseal.yml": "", source: store.Backend()})
	m.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer", "operator"}})
	caller := runtest.LoadCaller("unlock")
	ask := func(by, root, lock string) *runtest.Run {
		return m.Dispatch(caller, by, "root", root, "environment", "production", "lock", lock).Play()
	}
	refused := func(run *runtest.Run, step string, patterns ...string) {
		t.Helper()
		m.ended(run, runtest.Failure)
		holds(t, run.Step(step).Log, patterns...)
		if !store.Locked() {
			t.Fatal("the lock was released")
		}
	}

	holder := m.Hub.StartRun(githubtest.Trigger{Event: "push"}).Job(githubtest.JobSpec{Name: "apply"})
	store.Lock("stuck", m.Hub.Now().Add(time.Minute))
	m.Hub.Advance(time.Hour)
	m.Hub.StartRun(githubtest.Trigger{Event: "push"}).Job(githubtest.JobSpec{Name: "a later job"})

	refused(ask("operator", "absent", "stuck"), "discover", `must name one root.*app \(production\)`)
	refused(m.approve(ask("operator", "app", "stuck"), ""), "unlock", `running jobs that may hold the lock.*/job/\d+`)
	holder.Finish("cancelled")
	refused(m.approve(ask("operator", "app", "mistyped"), ""), "unlock", "lock id: expected mistyped, found stuck")
	own := m.approve(ask("reviewer", "app", "stuck"), "")
	refused(own, "unlock", "reviewer requested this change")
	if processes := own.Step("unlock").Processes; len(processes) > 0 {
		t.Errorf("Terraform ran with no approval: %q", processes)
	}

	run := ask("operator", "app", "stuck")
	holds(t, run.Step("discover").Summary, "operator.*stuck.*app")
	m.ended(m.approve(run, ""), runtest.Success)
	if store.Locked() || len(run.Artifacts()) != 1 {
		t.Errorf("locked: %v, artifacts: %d", store.Locked(), len(run.Artifacts()))
	}
	receipt, err := os.ReadFile(filepath.Join(m.Workspace(), run.Step("unlock").Outputs["receipt-path"]))
	if err != nil {
		t.Fatal(err)
	}
	holds(t, string(receipt), `"login": "operator"`, `"holder": "runner@lost"`, "approved by reviewer", `"released": true`)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(receipt))
	if err == nil {
		err = jsonschema.NewCompiler().MustCompile(filepath.Join(testrig.Top(), "docs/schemas/unlock.schema.json")).Validate(value)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestATerragruntUnitIsUnlockedJudgedAndExported(t *testing.T) {
	store := testrig.NewHTTPState(t)
	const output = "output \"url\" { value = \"https://example.com\" }\n"
	m := newTeam(t, testrig.Files{
		".tfseal.yml":        policiesOnly + "    export-outputs: [url]\n",
		"app/terragrunt.hcl": "",
		source:               store.Backend() + output,
	})
	m.Inputs["terragrunt-path"] = filepath.Join(testrig.Set(t, "terragrunt"), "terragrunt")
	store.Lock("stuck", m.Hub.Now())
	run := m.Dispatch(runtest.LoadCaller("unlock"), "operator", "root", "app", "environment", "production", "lock", "stuck").Play()
	m.ended(m.approve(run, ""), runtest.Success)

	pull := m.Propose("service", testrig.Files{"app/service.tf": `resource "terraform_data" "a" { input = { region = "eu-west-1" } }`})
	run = m.approve(m.merge(pull), "")
	m.ended(run, runtest.Success)
	holds(t, m.comment(pull), "terraform_data.a has no owner")
	holds(t, run.Output("outputs"), `"url":"https://example.com"`)
}
