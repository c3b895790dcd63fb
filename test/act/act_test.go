//go:build act && linux

package act

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const (
	succeeds, fails = false, true

	oneRootStatus = "tfseal (infra, production)"
	// hooks leave proof that they ran beside the state.
	beforeApply = `before-apply: echo "$TFSEAL_ENVIRONMENT" >` + stateDir + "/before-apply"
	archive     = `archive-command: cp "$RECEIPT_PATH" ` + stateDir + "/receipt.json"

	// probe notes, from inside an apply, what the container is like.
	probe = `resource "terraform_data" "probe" {
  provisioner "local-exec" {
    command = "cd ` + stateDir + ` && tr '\\0' ' ' </proc/1/cmdline >first-process && env >environment && git --version >programs && ssh -V 2>>programs && ls /etc/ssl/certs >>programs"
  }
}
`
)

var code = regexp.MustCompile(`\b[0-9a-f]{16}\b`)

func approve(run *githubtest.Run, environment string) error {
	return run.Approve("reviewer", environment, "")
}

func (w *world) nextRelease() testrig.Files {
	return testrig.Files{"infra/main.tf": w.edited("infra/main.tf", `"1.0"`, `"2.0"`)}
}

func TestAppliesAnApprovedPlanAfterTheMerge(t *testing.T) {
	w := newWorld(t, "one-root", testrig.Files{"infra/probe.tf": probe}, beforeApply, archive)
	pull, head := w.propose(w.nextRelease())

	w.play(script{Trigger: githubtest.Trigger{Event: "pull_request", Pull: pull}}).expect(succeeds, "discover plan report")
	holds(t, "the comment", w.comment(pull), "terraform_data.service")
	holds(t, "the pull request's status", w.status(head, oneRootStatus), "success")

	merged := w.merge(pull)
	r := w.play(script{
		Trigger: githubtest.Trigger{Event: "push"},
		stages:  []string{"production"},
		waiting: func(run *githubtest.Run, environment string) error {
			if got := w.resources("infra"); got != "" {
				t.Errorf("before the approval, the state has %s", got)
			}
			holds(t, "the waiting status", w.status(merged, oneRootStatus), "pending")
			return approve(run, environment)
		},
	})
	r.expect(succeeds, "discover plan report apply-1 conclude")

	holds(t, "the state", w.resources("infra"), `"value":"2.0"`)
	holds(t, "the status", w.status(merged, oneRootStatus), "success", "applied")
	holds(t, "the receipt", w.kept("receipt.json"), `"reviewer"`, merged)
	holds(t, "before-apply's note", w.kept("before-apply"), "production")
	holds(t, "the image's programs", w.kept("programs"), "git version", "OpenSSH", "ca-certificates.crt")
	holds(t, "the mirror's log", strings.Join(w.mirror.Requests(), "\n"), "SHA256SUMS.sig", ".zip")
	if got := w.kept("first-process"); got != "/usr/local/bin/tfseal action " {
		t.Errorf("PID 1 is %q", got)
	}
	if seen := w.kept("environment"); seen == "" || strings.Contains(seen, jobToken) || strings.Contains(seen, w.key.String()) {
		t.Errorf("Terraform must see neither the token nor the key, and saw:\n%s", seen)
	}
	// Root made these in the container, so the check of owners had something to find.
	if !slices.Contains(r.left["apply-1"], ".tfseal/receipts") {
		t.Errorf("the apply job left only %q", r.left["apply-1"])
	}
}

func TestRefusesAnApprovedPlanWhoseHeadMovedOn(t *testing.T) {
	caller := testrig.Files{callerFile: testrig.Read(t, testrig.Top(), "workflows/pull-request.yml")}
	w := newWorld(t, "one-root", caller, beforeApply, archive)
	pull, head := w.propose(w.nextRelease())

	var newer string
	r := w.play(script{
		Trigger: githubtest.Trigger{Event: "pull_request", Pull: pull},
		stages:  []string{"production"},
		waiting: func(run *githubtest.Run, environment string) error {
			newer = w.hub.CommitTo("topic", map[string]string{"infra/more.tf": "# later"})
			return approve(run, environment)
		},
	})
	r.expect(fails, "discover plan report apply-1 conclude")

	if got := w.resources("infra") + w.kept("before-apply"); got != "" {
		t.Errorf("something ran after the refusal: %s", got)
	}
	holds(t, "the log", r.log, "exit 44)", "Failure - Main Stop if Verify refused every plan", head, newer)
	holds(t, "the receipt", w.kept("receipt.json"), `"superseded"`, `"re-plan"`)
	holds(t, "the comment", w.comment(pull), newer[:7])
	// The caller tells people to require the status of this name.
	holds(t, "the caller", caller[callerFile], fmt.Sprintf("%q", oneRootStatus))
	holds(t, "the status", w.status(head, oneRootStatus), "failure")
}

// A repository without a ledger plans every root. app follows network in one job.
func TestPromotesThreeRootsThroughTwoEnvironments(t *testing.T) {
	w := newWorld(t, "monorepo", nil)
	const module = "modules/service/main.tf"
	roots := []string{"network", "database", "app"}
	pull, _ := w.propose(testrig.Files{module: w.edited(module, `"1.0"`, `"2.0"`)})
	merged := w.merge(pull)
	r := w.play(script{
		Trigger: githubtest.Trigger{Event: "push"},
		stages:  []string{"staging", "production"},
		waiting: func(run *githubtest.Run, environment string) error {
			for _, root := range roots {
				staging, production := w.resources(root+"-staging"), w.resources(root+"-production")
				if (staging != "") != (environment == "production") || production != "" {
					t.Errorf("before %s is approved, %s has %q in staging and %q in production", environment, root, staging, production)
				}
			}
			status := w.status(merged, "tfseal")
			holds(t, "the status", status, "pending", environment)
			return run.Approve("reviewer", environment, code.FindString(status))
		},
	})
	r.expect(succeeds, "discover "+strings.Repeat("plan ", 6)+"report apply-1 apply-1 apply-2 apply-2 conclude")

	for _, environment := range r.stages {
		for _, root := range roots {
			holds(t, root+"'s state", w.resources(root+"-"+environment), `"`+environment+"-")
		}
		holds(t, "app's state", w.resources("app-"+environment), `"2.0"`)
	}
	holds(t, "the comment", w.comment(pull), slices.Concat(roots, r.stages)...)
	holds(t, "the status", w.status(merged, "tfseal"), "success", "applied")
}

func TestAppliesByCommandOnTheHost(t *testing.T) {
	w := newWorld(t, "command", testrig.Files{"infra/probe.tf": probe}, "runtime: host")
	w.hub.SetEnvironment(githubtest.Environment{Name: "production"})
	pull, _ := w.propose(w.nextRelease())
	merged := w.merge(pull)

	w.play(script{Trigger: githubtest.Trigger{Event: "push"}}).expect(succeeds, "discover plan report")
	if got := w.resources("infra"); got != "" {
		t.Errorf("before the command, the state has %s", got)
	}

	command := w.hub.AddComment(pull, "reviewer", "tfseal apply "+code.FindString(w.status(merged, oneRootStatus)))
	w.play(script{Trigger: githubtest.Trigger{Event: "issue_comment", Comment: command}, stages: []string{"production"}}).
		expect(succeeds, "discover report apply-1 conclude")
	holds(t, "the state", w.resources("infra"), `"value":"2.0"`)
	holds(t, "the status", w.status(merged, oneRootStatus), "success", "applied")
	holds(t, "PID 1, which is the runner's,", w.kept("first-process"), "tail")
}

func TestOpensAnIssueForDrift(t *testing.T) {
	w := newWorld(t, "drift", nil)
	w.play(script{Trigger: githubtest.Trigger{Event: "schedule", Workflow: ".github/workflows/drift.yml"}}).expect(succeeds, "discover drift")

	issues := w.hub.Issues()
	if len(issues) != 1 || w.resources("infra") != "" {
		t.Fatalf("want one issue and no state, got %+v and %q", issues, w.resources("infra"))
	}
	holds(t, "the issue", issues[0].Title+issues[0].Body, "Drift in infra", "terraform_data.service")
}
