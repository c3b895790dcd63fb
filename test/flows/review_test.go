package flows_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

const holdsData = "stateful-types: [terraform_data]\n"

// guarded is a repository with one applied resource that its policy counts as holding data.
func guarded(t *testing.T, inputs ...string) *scene {
	t.Helper()
	s := newScene(t, public, merged(infra(resource("database", "rows")), files{".tfseal.yml": holdsData}), "pull-request", inputs...)
	s.seed("infra")
	return s
}

func TestDoNotApplyNeedsTheCode(t *testing.T) {
	w := waiting{scene: guarded(t)}
	w.pull = w.Propose("topic", infra(""))
	w.run = w.play(onPull(w.pull))
	w.has("the comment", w.comment(w.pull), "DO NOT APPLY", "terraform_data.database", "paste the code `"+code(w.run)+"`")
	w.idle(refusal{spoil: func(waiting) {}, code: 53, outcome: "hold verdict", says: code(w.run)}.checkOn(w))

	w.run.RerunFailed("reviewer")
	w.applied(w.approve(w.run.Play(), "The backup is checked. "+code(w.run)))
	w.lacks("the state", w.state(), "database")
}

func TestPullRequestCannotExcuseItself(t *testing.T) {
	s := guarded(t)
	pull := s.Propose("topic", merged(infra(""), files{
		".tfseal.yml":                  "environments:\n  - {name: production, approval: none}\n",
		".github/workflows/sneaky.yml": "name: sneaky\n",
	}))
	run := s.play(onPull(pull))
	s.exited(run.Step("report"), 0, "verdict", "do-not-apply")
	s.has("the comment", s.comment(pull), "Waiting for approval", ".tfseal.yml", ".github/workflows/sneaky.yml")
	s.refused(s.approve(run, ""), 53, "hold", "verdict")
}

func TestBrokenPolicy(t *testing.T) {
	s := example(t, "pull-request")
	pull := s.Propose("topic", files{".tfseal.yml": "ignor: []\n"})
	s.ended(s.play(onPull(pull)), runtest.Failure)
	s.has("the comment", s.comment(pull), "line 1", "did you mean")
	s.has("the status", s.status(s.head(pull), oneRoot), "failure")

	// Once it is on the base, the change that fixes it passes, and applies nothing.
	s.Merge(pull, githubtest.Squash)
	fix := s.Propose("fix", files{".tfseal.yml": "ignore: []\n"})
	s.ended(s.play(onPull(fix)), runtest.Success)
	s.has("the comment", s.comment(fix), "does not parse")
}

func TestFailOn(t *testing.T) {
	s := example(t, "pull-request", "fail-on", "care", "labels", "true")
	s.seed("infra")
	pull := s.Propose("topic", infra(""))
	s.Hub.SetLabels(pull, "infra")
	run := s.play(onPull(pull))
	s.ended(run, runtest.Failure)
	s.exited(run.Step("plan"), 3)
	s.exited(run.Step("report"), 3, "verdict", "care", "seal", "", "matrix", "[]")
	s.has("the comment", s.comment(pull), "fail-on", "| Delete | 1 |")
	s.has("the status", s.status(s.head(pull), oneRoot), "failure")
	s.equal("the labels", fmt.Sprint(s.Hub.Issue(pull).Labels), "[infra tfseal:care]")

	s.Commit("topic", merged(runtest.Example(t, "one-root"), another("extra")))
	s.equal("the environment that waits", s.play(onPull(pull)).Waiting(), "production")
	s.equal("the labels", fmt.Sprint(s.Hub.Issue(pull).Labels), "[infra tfseal:safe]")
}

func TestExpect(t *testing.T) {
	repository := merged(runtest.Example(t, "one-root"), files{".tfseal.yml": "environments:\n  - {name: production, production: true}\n"})
	s := newScene(t, public, repository, "pull-request", "expect", "create terraform_data.extra")
	pull, run := s.proposed("extra")
	s.exited(run.Step("report"), 0, "verdict", "do-not-apply")
	s.has("the comment", s.comment(pull), "scope", "terraform_data.service")

	s.caller.Set("expect", "create terraform_data.*")
	run = s.play(onPull(pull))
	s.exited(run.Step("report"), 0, "verdict", "safe")
	s.applied(s.approve(run, ""))
}

func TestDetails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config  githubtest.Config
		details string
		shown   bool
	}{
		"public":             {public, "", false},
		"private":            {private, "", true},
		"public with values": {public, "values", true},
		"private with names": {private, "names", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.config, infra(resource("a", "an-ordinary-value")), "pull-request", "details", c.details)
			pull, run := s.proposed("extra")
			if c.shown {
				s.has("the comment", s.comment(pull), "an-ordinary-value")
				return
			}
			s.applied(s.approve(run, ""))
			s.nowhere(run, "an-ordinary-value")
		})
	}
}

// nowhere looks for secrets in all that a run showed, sent or left unencrypted.
func (s *scene) nowhere(run *runtest.Run, secrets ...string) {
	s.t.Helper()
	for _, secret := range secrets {
		secrets = append(secrets, base64.RawStdEncoding.EncodeToString([]byte(secret)))
	}
	for _, step := range run.Steps("") {
		s.lacks("the log of "+step.Name, step.Unmasked, secrets...)
		s.lacks("the summary and outputs of "+step.Name, step.Summary+fmt.Sprint(step.Outputs), secrets...)
	}
	for _, a := range run.Artifacts() {
		for name, content := range s.unzip(a) {
			s.lacks(name+" in "+a.Name, content, secrets...)
		}
	}
}

func TestNoSecretAnywhere(t *testing.T) {
	s := newScene(t, private, infra(`
variable "password" { sensitive = true }
variable "unmarked" {}
locals { computed = upper(var.unmarked) }
resource "terraform_data" "a" {
  input = { password = var.password, copy = nonsensitive(var.password), unmarked = var.unmarked, computed = local.computed }
  provisioner "local-exec" { command = "echo $CLOUD_TOKEN; env >/var/tmp/tfseal-example/environment.tfstate" }
}
output "copy" { value = "is ${nonsensitive(var.password)}" }`), "pull-request", "variables", "password=correct-horse-battery")
	s.caller.Secrets["plan-env"] = "TF_VAR_unmarked=unmarked-but-secret"
	s.EnvironmentSecrets["production"]["TFSEAL_APPLY_ENV"] = "CLOUD_TOKEN=cloud-write-token"
	var sent strings.Builder
	s.Hub.Observe(func(e githubtest.Exchange) { sent.Write(e.Sent) })

	_, run := s.proposed("extra")
	s.applied(s.approve(run, ""))
	job := run.Step("apply").Job
	own := []string{s.Key, job.Token, job.Getenv("ACTIONS_RUNTIME_TOKEN"), githubtest.Signature}
	secrets := append([]string{"correct-horse-battery", "unmarked-but-secret", "UNMARKED-BUT-SECRET", "cloud-write-token"}, own...)
	s.nowhere(run, secrets...)
	s.lacks("what GitHub was sent", sent.String(), secrets...)
	s.has("the state", s.stateOf("infra"), "correct-horse-battery", "unmarked-but-secret")
	s.has("Terraform's environment", s.stateOf("environment"), "cloud-write-token")
	s.lacks("Terraform's environment", s.stateOf("environment"), s.Key, job.Token)
}

func TestNoSecretInAFailure(t *testing.T) {
	s := newScene(t, private, infra(`
variable "password" { sensitive = true }
resource "terraform_data" "a" { input = tonumber(nonsensitive(var.password)) }`), "pull-request", "variables", "password=correct-horse-battery")
	pull, run := s.proposed("extra")
	s.exited(run.Step("plan"), 1)
	s.nowhere(run, "correct-horse-battery")
	s.lacks("the comment", s.comment(pull), "correct-horse-battery")
}

func TestUsersTextIsNoCommand(t *testing.T) {
	s := newScene(t, private, infra(`
resource "terraform_data" "a" {
  for_each = toset(["x\n::error::forged", "##[error]forged"])
  input    = each.key
  provisioner "local-exec" { command = "printf '\\r::error::forged\\n'" }
}`), "pull-request")
	_, run := s.proposed("extra")
	s.applied(s.approve(run, "Fine\n::error::forged"))
	s.has("the log", run.String(), "forged")
	s.lacks("the log", run.String(), "\n::error", "\r::error", "##[error]")
}
