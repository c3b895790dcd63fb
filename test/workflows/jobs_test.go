//go:build unix

package workflows

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	generated "github.com/tfseal/tfseal/internal/workflow"
)

func titles(run *runtest.Run) (all []string) {
	for _, j := range run.History {
		all = append(all, j.Title)
	}
	return all
}

func TestJobsAreNamedWithoutExpressions(t *testing.T) {
	for _, file := range reusable {
		for id, j := range parse[struct {
			Jobs map[string]struct{ Name string }
		}](t, file).Jobs {
			if strings.Contains(j.Name, "${{") {
				t.Errorf("%s: when %s is skipped, it shows as %q", file, id, j.Name)
			}
		}
	}
}

func TestAPlanEnvironmentRecordsNoDeployment(t *testing.T) {
	w := newWorld(t, nil)
	run := w.Start(runtest.LoadCaller("one-root").Set("plan-environment", "{0}-plan", "runs-on", `["self-hosted", "linux"]`), onPush).Play()
	plan := run.Step("plan").Job
	equal(t, "the plan job's environment", plan.Environment, "production-plan")
	equal(t, "its runner", plan.RunsOn, []string{"self-hosted", "linux"})
	for _, d := range w.Hub.Deployments() {
		if d.Environment == plan.Environment {
			t.Errorf("the plan job recorded %+v", d)
		}
	}
}

func TestADroppedOutputFailsTheRunAndSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		caller, event, secret, job string
	}{
		"discover's matrix": {"one-root", "push", "KEY<<END\n{\n}\nEND", "report"},
		"report's matrix":   {"one-root", "push", "KEY<<END\n\"batches\":\nEND", "conclude"},
		"drift's matrix":    {"drift", "schedule", "KEY<<END\n{\n}\nEND", "check-outputs"},
	} {
		t.Run(name, func(t *testing.T) {
			w, caller := newWorld(t, nil), runtest.LoadCaller(c.caller)
			caller.Secrets["hook-env"] = c.secret
			run := w.Start(caller, githubtest.Trigger{Event: c.event}).Play()
			equal(t, "the result", run.Result, runtest.Failure)
			check := run.Step("Check the outputs")
			if check == nil {
				t.Fatalf("nothing checked the outputs:\n%s", run)
			}
			equal(t, "the job that says why", check.Job.ID, c.job)
			holds(t, "the error", strings.Join(check.Annotations("error"), ""), "Store it on one line")
		})
	}
}

func TestNoLoginOrHookRunsAfterVerifyRefusesEveryPlan(t *testing.T) {
	w := newWorld(t, nil)
	caller := runtest.LoadCaller("one-root").Set("before-apply", "true", "aws-region", "eu-west-1", "aws-apply-role", "writer", "archive-command", `cat "$RECEIPT_PATH"`)
	run := w.Start(caller, onPush).Play()
	w.Commit("main", testrig.Files{"infra/later.tf": "# later"})
	equal(t, "the result", w.approved(run).Result, runtest.Failure)

	var ran []string
	for _, s := range run.Step("verify").Job.Steps {
		ran = append(ran, s.Name)
	}
	equal(t, "the apply job's steps", ran, []string{"verify", "archive-command"})
	holds(t, "the archived receipt", run.Step("archive-command").Log, "superseded")
}

func TestHooksGetSecretsThatTerraformDoesNot(t *testing.T) {
	const secret = "n0t=for 100%-of $eyes"
	w := newWorld(t, nil)
	caller := runtest.LoadCaller("one-root").Set("before-plan", `echo "$TFSEAL_ENVIRONMENT: [$NPM_TOKEN] [$SHORT] [$TFSEAL_HOOK_ENV]"`)
	caller.Secrets["hook-env"] = "\uFEFF# for npm\r\nexport NPM_TOKEN = '" + secret + "' \r\n\r\nSHORT=a\r\n"
	run := w.Start(caller, onPush).Play()
	equal(t, "what the hook saw", run.Step("before-plan").Unmasked, "production: ["+secret+"] [a] []\n")
	equal(t, "what the log shows", run.Step("before-plan").Log, "production: [***] [a] []\n")
	equal(t, "the plan step's variable", run.Step("plan").Env["NPM_TOKEN"], "")
}

func TestAMalformedHookSecretIsNamedAndNotShown(t *testing.T) {
	w := newWorld(t, nil)
	caller := runtest.LoadCaller("one-root").Set("before-plan", "echo ran")
	caller.Secrets["hook-env"] = "A=b\nhunter2hunter2"
	hook := w.Start(caller, onPush).Play().Step("before-plan")
	equal(t, "the exit code", hook.Code, 64)
	equal(t, "the log", hook.Unmasked, "::error::hook-env: line 2 is not NAME=value. Encode a value of several lines with base64.\n")
}

func TestVendoredWorkflowAppliesWithoutACheckoutOfTfseal(t *testing.T) {
	source := generated.Source{Repository: "your-org/tfseal", Commit: strings.Repeat("a", 40), Runtime: "host"}
	vendored, err := generated.Vendor(source)
	must(t, err)
	for _, file := range vendored {
		got, _ := generated.ParseVendored(file.Content)
		equal(t, "the source of "+file.Path, got, source)
		equal(t, "checks tfseal out", strings.Contains(string(file.Content), ".tfseal-action"), false)
	}

	w := newWorld(t, nil)
	caller := runtest.LoadCaller("one-root").Calling(vendored[0].Content).Set("before-apply", "true")
	equal(t, "the jobs", titles(w.applied(w.Start(caller, onPush))),
		[]string{"discover", "plan (infra (production))", "report", "apply (infra (production))", "conclude"})

	run := w.Start(caller.Set("runtime", "container"), onPush).Play()
	equal(t, "the result with another runtime", run.Result, runtest.Failure)
	holds(t, "the log", run.String(), "written for the host runtime")
}
