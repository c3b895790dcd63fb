//go:build upgrade && unix

package upgrade

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const config = `version: 1
environments:
  - name: staging
  - name: production
roots:
  - path: network
    environments: [staging, production]
    backend-config: ["path=/var/tmp/tfseal-example/network-{environment}.tfstate"]
  - path: app
    environments: [staging, production]
    var-files: ["{environment}.tfvars"]
    backend-config: ["path=/var/tmp/tfseal-example/app-{environment}.tfstate"]
    depends-on: [network]
`

const backend = "terraform {\n  backend \"local\" {}\n}\n"

// network and app each put a version into their output. The app's also holds the network's.
func network(version string) testrig.Files {
	return testrig.Files{"network/main.tf": backend + fmt.Sprintf(`
resource "terraform_data" "network" { input = %q }
output "version" { value = terraform_data.network.output }
`, version)}
}

func app(version string) testrig.Files {
	return testrig.Files{"app/main.tf": backend + fmt.Sprintf(`
variable "environment" {}
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "/var/tmp/tfseal-example/network-${var.environment}.tfstate" }
}
resource "terraform_data" "app" { input = "%s on ${data.terraform_remote_state.network.outputs.version}" }
output "version" { value = terraform_data.app.output }
`, version)}
}

// team has a repository that the first release has brought in step, at version 1 of both roots.
type team struct {
	*runtest.World
	t *testing.T
	// before and after are its workflow on the two releases.
	before, after *runtest.Caller
}

func newTeam(t *testing.T, release *runtest.Release) *team {
	m := &team{t: t, World: runtest.New(t, githubtest.Config{}, testrig.Files{"README.md": "Infrastructure."})}
	m.must(m.Hub.Listen("127.0.0.1:0"))
	t.Cleanup(m.Hub.Close)
	m.before, m.after = release.Callers("monorepo")

	first, _, _ := strings.Cut(config, "  - path: app")
	_, run := m.land(m.before, network("1"), testrig.Files{".tfseal.yml": first})
	m.approveAll(run)
	_, run = m.land(m.before, app("1"), testrig.Files{
		".tfseal.yml": config, "app/staging.tfvars": `environment = "staging"`, "app/production.tfvars": `environment = "production"`,
	})
	m.approveAll(run)
	m.wantApps("1 on 1", "1 on 1")
	return m
}

// land merges a pull request, and plays the push until it waits.
func (m *team) land(caller *runtest.Caller, edits ...testrig.Files) (int, *runtest.Run) {
	branch := fmt.Sprint("topic-", m.Hub.Tip("main"))
	for _, files := range edits {
		m.Commit(branch, files)
	}
	pull := m.Hub.OpenPull(githubtest.Pull{Head: branch})
	return pull, m.Start(caller, m.Merge(pull, githubtest.Squash)).Play()
}

// upgrade adds to the workflow what the changelog asks of dependent roots, and returns the first run after that.
func (m *team) upgrade() (int, *runtest.Run) {
	current := runtest.LoadCaller("monorepo")
	m.after.Permissions, m.after.DispatchInputs = current.Permissions, current.DispatchInputs
	return m.land(m.after, testrig.Files{"README.md": "A newer tfseal."})
}

// approve gives a plain click for the environment that a run waits for.
func (m *team) approve(run *runtest.Run) *runtest.Run {
	m.t.Helper()
	m.must(run.Approve("reviewer", run.Waiting(), ""))
	return run.Play()
}

// approveAll sees a run and its follow-ups through, and none may fail.
func (m *team) approveAll(run *runtest.Run) {
	m.t.Helper()
	for run.Play().Waiting() != "" {
		m.approve(run)
	}
	if run.Result != runtest.Success {
		m.t.Fatalf("the run ended in %s:\n%s", run.Result, run)
	}
	for _, followUp := range m.FollowUps(m.after) {
		m.approveAll(followUp)
	}
}

func (m *team) approveByCommand() {
	for _, caller := range []*runtest.Caller{m.before, m.after} {
		caller.Set("approval", "command").Events = append(caller.Events, "issue_comment")
		caller.Permissions["actions"] = "write"
	}
	for _, name := range []string{"staging", "production"} {
		m.Hub.SetEnvironment(githubtest.Environment{Name: name})
	}
}

// commands returns those that a pull request's comment asks for.
func (m *team) commands(pull int) []string {
	return regexp.MustCompile(`tfseal apply \w{16}`).FindAllString(m.comment(pull), -1)
}

func (m *team) give(pull int, command string) *runtest.Run {
	return m.Start(m.after, githubtest.Trigger{Event: "issue_comment", Comment: m.Hub.AddComment(pull, "reviewer", command)}).Play()
}

func (m *team) wantApps(staging, production string) {
	m.t.Helper()
	for environment, want := range map[string]string{"staging": staging, "production": production} {
		var state struct {
			Outputs map[string]struct {
				Value string `json:"value"`
			} `json:"outputs"`
		}
		m.must(json.Unmarshal([]byte(testrig.Read(m.t, m.States, "app-"+environment+".tfstate")), &state))
		if got := state.Outputs["version"].Value; got != want {
			m.t.Fatalf("the app in %s is %q, want %q", environment, got, want)
		}
	}
}

// comment is tfseal's latest on a pull request.
func (m *team) comment(pull int) string {
	for _, comment := range slices.Backward(m.Hub.Comments(pull)) {
		if comment.Author.Login == githubtest.ActionsBot {
			return comment.Body
		}
	}
	return ""
}

func (m *team) has(text string, parts ...string) {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			m.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (m *team) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}
