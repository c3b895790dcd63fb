package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	diff "github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// project is a checkout of a repository on the fake GitHub.
type project struct {
	*testrig.Repo
	t   *testing.T
	hub *githubtest.Server
	// env is that of a maintainer's machine.
	env []string
}

func newProject(t *testing.T) project {
	p := project{t: t, hub: githubtest.Start(t, githubtest.Config{})}
	backend := "terraform {\n  backend \"local\" { path = " + strconv.Quote(t.TempDir()+"/state") + " }\n}\n"
	p.Repo = testrig.NewRepo(t, testrig.Files{"infra/main.tf": `resource "terraform_data" "a" {}`, "infra/backend.tf": backend})
	p.Git("remote", "add", "origin", "git@github.com:"+p.hub.Repository()+".git")
	p.Git("config", "protocol.allow", "never")
	p.push("main")
	p.hub.SetRole("maintainer", "admin")
	p.env = testrig.Env(t, "GITHUB_API_URL="+p.hub.URL(), "GH_TOKEN="+p.hub.Token("maintainer", nil))
	return p
}

func (p project) push(branch string) {
	head, err := p.hub.ImportGit(p.Dir, "HEAD")
	must(p.t, err)
	p.hub.Push(branch, head)
}

// tfseal runs a command that must exit with code.
func (p project) tfseal(code int, env []string, args ...string) testrig.Result {
	p.t.Helper()
	got := testrig.Run(p.t, p.Dir, env, "tfseal", args...)
	if got.Code != code {
		p.t.Fatalf("tfseal %q exited with %d, want %d:\n%s", args, got.Code, code, got.Output())
	}
	return got
}

// step runs the action as a job's step, and returns its outputs.
func (p project) step(code int, job *githubtest.Job, inputs ...string) map[string]string {
	p.t.Helper()
	variables, err := job.Env(p.t.TempDir())
	must(p.t, err)
	env := testrig.Env(p.t, "GITHUB_WORKSPACE="+p.Dir, "INPUT_WORKING-DIRECTORY=infra", "INPUT_TERRAFORM-PATH=terraform")
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	for _, input := range inputs {
		env = append(env, "INPUT_"+input)
	}
	p.tfseal(code, env, "action")
	outputs, err := job.Outputs()
	must(p.t, err)
	return outputs
}

// applyPull takes a pull request through the action: refused once, then applied.
func (p project) applyPull() (pull int, run *githubtest.Run) {
	recipient, key, err := bundle.NewKey()
	must(p.t, err)
	p.hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer"}})
	p.Commit(testrig.Files{"infra/more.tf": `resource "terraform_data" "b" {}`})
	p.push("topic")
	pull = p.hub.OpenPull(githubtest.Pull{Head: "topic"})
	run = p.hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: pull})
	seal := p.step(0, run.Job(githubtest.JobSpec{Name: "plan"}), "COMMAND=plan", "ENCRYPTION-RECIPIENT="+recipient)["seal"]
	apply, inputs := githubtest.JobSpec{Name: "apply", Environment: "production"}, []string{"COMMAND=apply", "SEAL=" + seal, "ENCRYPTION-KEY=" + key}
	p.step(43, run.Job(apply), inputs...)
	must(p.t, run.Approve("reviewer", "production", ""))
	p.step(0, run.Job(apply), inputs...)
	return pull, run
}

func TestAuditCollectsWhatTheActionLeft(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	pull, run := p.applyPull()
	for _, choice := range [][]string{
		{"--run", strconv.FormatInt(run.ID, 10)},
		{"--pull-request", strconv.Itoa(pull)},
		{"--from", "2020-01-01", "--to", p.hub.Now().UTC().Format("2006-01-02"), "--repository", p.hub.Repository()},
	} {
		var ledger struct {
			Receipts []struct {
				Root, Outcome, Reason, Status string
				Approver                      string `json:"approved_by"`
			}
		}
		out := p.tfseal(0, p.env, append([]string{"audit", "--format", "json"}, choice...)...).Stdout
		must(t, json.Unmarshal([]byte(out), &ledger))
		var got []string
		for _, r := range ledger.Receipts {
			got = append(got, fmt.Sprint(r.Root, " ", r.Outcome, " ", cmp.Or(r.Reason, r.Approver), " ", r.Status))
		}
		if d := diff.Diff([]string{"infra refused approval intact", "infra applied reviewer intact"}, got); d != "" {
			t.Errorf("%q:\n%s", choice, d)
		}
	}
	contains(t, p.tfseal(0, p.env, "audit", "--to", "2020-01-01").Stdout, "No receipt was found.")
	contains(t, p.tfseal(1, p.env, "audit", "--run", "1").Stderr, "404")
	contains(t, p.tfseal(64, append(p.env, "GH_TOKEN="), "audit", "--run", "1").Stderr, "set GH_TOKEN")
}

func TestDoctorFollowsTheSetUp(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	contains(t, p.tfseal(64, p.env, "doctor").Stdout, "no workflow plans or applies with tfseal", "tfseal init")

	p.tfseal(0, p.env, "init", "--uses", "your-org/tfseal@v1")
	contains(t, p.tfseal(64, p.env, "doctor").Stdout, "Faults: 3.",
		"gh variable set TFSEAL_RECIPIENT", "gh api --method PUT 'repos/acme/infra/environments/production'", "gh secret set TFSEAL_KEY")

	p.hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"first", "second"}, PreventSelfReview: true, NoAdminBypass: true})
	p.hub.SetVariable("TFSEAL_RECIPIENT", p.tfseal(0, p.env, "keygen", "--key-file", ".git/key").Stdout)
	p.hub.SetSecret("production", "TFSEAL_KEY")
	contains(t, p.tfseal(0, p.env, "doctor", "--encryption-key", ".git/key").Stdout, "the recipient of your key", "/.tfseal.yml @OWNER",
		"apply: repo:acme/infra:environment:production", "Faults: 0. Warnings: 1. Not checked: 0.")
	contains(t, p.tfseal(1, p.env, "doctor", "--repository", "acme/other").Stderr, "acme/other", "404")
	if reads, all := p.hub.Count("GET"), p.hub.Count(""); reads != all {
		t.Errorf("of %d requests, only %d were reads", all, reads)
	}
}

func TestRemotesNameTheRepository(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/acme/infra":              "acme/infra",
		"https://token@github.com/acme/infra.js.git": "acme/infra.js",
		"git@github.com:acme/infra.git":              "acme/infra",
		"ssh://git@github.com:22/acme/infra/":        "acme/infra",
		"https://notgithub.com/acme/infra":           "",
		"git@example.com:acme/infra.git":             "",
	} {
		var got string
		if found := githubRemote.FindStringSubmatch(remote); found != nil {
			got = found[1]
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", remote, got, want)
		}
	}
}

func contains(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
