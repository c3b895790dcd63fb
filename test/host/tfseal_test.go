//go:build unix

package host

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"filippo.io/age"
	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// releaseOf makes the checkout a release whose binary is this file.
func (c checkout) releaseOf(binary string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, binary) }))
	c.t.Cleanup(server.Close)
	c.write("host/release.sha256", fmt.Sprintf("%x  %s/tfseal_1.0.0_%s_%s\n",
		sha256.Sum256([]byte(testrig.Read(c.t, binary))), server.URL, runtime.GOOS, runtime.GOARCH))
}

// step runs the action as a runner does: by host/action.yml, with its defaults.
func (c checkout) step(job *githubtest.Job, workspace string, exit int, with map[string]string) map[string]string {
	c.t.Helper()
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{}
		Runs    struct{ Main string }
	}
	c.must(yaml.Unmarshal([]byte(testrig.Read(c.t, c.dir, "host/action.yml")), &action))

	env := testrig.Env(c.t, "GITHUB_WORKSPACE="+workspace)
	for name, input := range action.Inputs {
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+input.Default)
	}
	for name, value := range with {
		if _, ok := action.Inputs[name]; !ok {
			c.t.Fatalf("the action has no input %s", name)
		}
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	variables, err := job.Env(c.t.TempDir())
	c.must(err)
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	// The program itself, since a version manager's shim would miss its home.
	node, err := exec.Command("node", "--print", "process.execPath").Output()
	c.must(err)
	got := testrig.Run(c.t, workspace, env, strings.TrimSpace(string(node)), filepath.Join(c.dir, "host", action.Runs.Main))
	if got.Code != exit {
		c.t.Fatalf("%s: want exit %d, got %d:\n%s", with["command"], exit, got.Code, got.Output())
	}

	outputs, err := job.Outputs()
	c.must(err)
	for name := range outputs {
		if _, ok := action.Outputs[name]; !ok {
			c.t.Errorf("%s sets the output %s, which the action does not declare", with["command"], name)
		}
	}
	return outputs
}

func TestPlansAndAppliesWithTheRunnersPrograms(t *testing.T) {
	c := newCheckout(t)
	c.releaseOf(testrig.Binary(t))
	key, err := age.GenerateX25519Identity()
	c.must(err)
	note := filepath.Join(t.TempDir(), "note")
	repo := testrig.NewRepo(t, testrig.Files{"infra/main.tf": fmt.Sprintf(`terraform {
  backend "local" { path = %q }
}
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "tofu version >'%s'" }
}`, note+".tfstate", note)})

	hub := githubtest.Start(t, githubtest.Config{})
	hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer"}})
	head, err := hub.ImportGit(repo.Dir, "HEAD")
	c.must(err)
	hub.Push("main", head)
	run := hub.StartRun(githubtest.Trigger{Event: "workflow_dispatch"})

	planned := c.step(run.Job(githubtest.JobSpec{Name: "plan"}), repo.Dir, 0, map[string]string{
		"command": "plan", "working-directory": "infra", "terraform-path": "terraform", "encryption-recipient": key.Recipient().String(),
	})
	apply := func(exit int) map[string]string {
		repo.Renew()
		return c.step(run.Job(githubtest.JobSpec{Name: "apply", Environment: "production"}), repo.Dir, exit, map[string]string{
			"command": "apply", "seal": planned["seal"], "terraform-path": "terraform", "encryption-key": key.String(),
		})
	}

	refused := apply(43)
	if _, err := os.Stat(note); refused["reason"] != "approval" || !os.IsNotExist(err) {
		t.Errorf("before the approval: outputs %v, and the note has %v", refused, err)
	}
	run.RerunFailed("author")
	c.must(run.Approve("reviewer", "production", planned["code"]))
	if applied := apply(0); applied["apply-completed"] != "yes" || !strings.Contains(testrig.Read(t, note), "OpenTofu") {
		t.Errorf("after the approval: outputs %v, and the note is %q", applied, testrig.Read(t, note))
	}
}
