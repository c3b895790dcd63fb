package flows_test

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

func TestDiscoveryPastGitHubsFileLimits(t *testing.T) {
	s := newScene(t, private, merged(root("roots/a", ""), root("roots/b", ""), root("roots/c", ""), touch("a", "moving")), "monorepo")
	change := touch("b", "moving")
	for i := range 3100 {
		change[fmt.Sprintf("docs/%d.md", i)] = "Words."
	}
	run := s.discovered(onPull(s.Propose("topic", change, "roots/a/moving.tf")))
	s.equal("the roots on both sides of a rename", planned(run), "roots/a (production), roots/b (production)")
}

func TestInputsWidenEveryRootsScope(t *testing.T) {
	s := pair(t, "source-paths", "scripts/**", "var-file", "../../common.tfvars")
	for branch, name := range map[string]string{"script": "scripts/deploy.sh", "variables": "common.tfvars"} {
		s.equal("the roots for "+name, planned(s.discovered(onPull(s.Propose(branch, files{name: "\n"})))), "roots/a (production), roots/b (production)")
	}
}

func TestUnlistedRootIsReported(t *testing.T) {
	s := monorepo(t)
	pull := s.Propose("topic", root("roots/new", ""))
	s.ended(s.play(onPull(pull)), runtest.Success)
	s.has("the comment", s.comment(pull), "neither maps nor ignores", "roots/new")
}

func TestFaultyEnvironmentStopsNoLaterChange(t *testing.T) {
	const environments = `environments:
  - {name: dev, approvers: [lead]}
  - {name: production}
roots:
  - {path: roots/a, environment: dev}
  - {path: roots/b, environment: production}
`
	s := newScene(t, private, merged(root("roots/a", ""), root("roots/b", ""), files{".tfseal.yml": environments}), "monorepo", "approvers", "reviewer")
	s.inStep()
	_, faulty := s.landed("first", touch("a", "one"))
	s.has("the annotation", annotations(s.exited(faulty.Step("discover"), 64), "error"), "nobody may approve dev")

	pull, run := s.landed("second", touch("b", "two"))
	s.applied(s.approve(run, ""))
	s.has("the comment", s.comment(pull), "Parked", "roots/a")
}

// A run cannot wait for a command, so what follows one is a follow-up run's.
func TestEnvironmentAfterACommand(t *testing.T) {
	const environments = `environments:
  - {name: staging, approval: command}
  - {name: production, approval: environment}
roots:
  - {path: infra, environments: [staging, production], backend-config: ["path=/var/tmp/tfseal-example/{environment}.tfstate"]}
`
	s := newScene(t, private, merged(infra(""), files{".tfseal.yml": environments}), "command", "working-directory", "")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "staging"})
	pull, run := s.landed("topic", another("extra"))
	s.applied(s.say(pull, "reviewer", "tfseal apply "+code(run)).Play())
	s.applied(s.approve(s.FollowUps(s.caller)[0].Play(), ""))
	s.has("production's state", s.stateOf("production"), `"extra"`)
}

func TestApproversOfAnEnvironmentWithATeam(t *testing.T) {
	s := newScene(t, private, merged(infra(resource("a", "a")), files{".tfseal.yml": "environments:\n  - {name: production, approvers: [lead]}\n"}), "one-root")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Teams: []githubtest.Team{{Slug: "platform", Members: []string{"reviewer", "lead"}}}})
	run := s.play(onPush)
	s.has("the summary", run.Step("report").Summary, "Only `lead` may approve")
	s.refused(s.approve(run, ""), 43, "hold", "approval")
	run.RerunFailed("lead")
	s.must(run.Approve("lead", "production", code(run)))
	s.applied(run.Play())
}

func TestWhatIsCheckedOut(t *testing.T) {
	s := example(t, "one-root")
	pull := s.Propose("topic", another("extra"))
	run := s.Start(nil, githubtest.Trigger{Event: "pull_request", Pull: pull, Action: "opened"})
	plan := []string{"command", "plan", "working-directory", "infra", "encryption-recipient", s.Vars["TFSEAL_RECIPIENT"]}
	wrong := s.exited(run.Alone(githubtest.JobSpec{}, s.Hub.Tip("main"), plan...), 64)
	s.has("the annotation", annotations(wrong, "error"), s.Hub.Tip("main"), run.SHA)

	// The head itself will do, in both jobs.
	seal := s.exited(run.Alone(githubtest.JobSpec{}, s.head(pull), plan...), 0).Outputs["seal"]
	s.must(run.Approve("reviewer", "production", ""))
	s.exited(run.Alone(githubtest.JobSpec{Environment: "production"}, s.head(pull), "command", "apply", "seal", seal, "encryption-key", s.Key), 0, "decision", "apply")

	s.Merge(pull, githubtest.Squash)
	s.has("the notice", annotations(s.exited(s.planAlone(s.Start(nil, onPull(pull))), 0, "seal", ""), "notice"), "closed")
}
