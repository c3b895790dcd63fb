package flows_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

// byCommand is examples/command in a private repository that has no required reviewers.
func byCommand(t *testing.T, inputs ...string) *scene {
	t.Helper()
	s := newScene(t, private, runtest.Example(t, "command"), "command", inputs...)
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
	return s
}

func (s *scene) say(pull int, who, text string) *runtest.Run {
	return s.Start(s.caller, githubtest.Trigger{Event: "issue_comment", Comment: s.Hub.AddComment(pull, who, text)})
}

func (s *scene) lastComment(pull int) string {
	comments := s.Hub.Comments(pull)
	return comments[len(comments)-1].Body
}

func TestCommandOnAMergedPullRequest(t *testing.T) {
	s := byCommand(t, "keep-payload", "false")
	pull, plan := s.landed("topic", another("extra"))
	s.ended(plan, runtest.Success)
	command := "tfseal apply " + code(plan)
	s.has("the comment", s.comment(pull), "`"+command+"`")
	s.has("the status", s.status(plan.SHA, oneRoot), "pending", command)
	s.equal("the state", s.state(), "")

	s.idle(s.refused(s.say(pull, "author", command).Play(), 43, "hold", "approval"))
	s.has("the reply", s.lastComment(pull), "author requested this change", code(plan))
	s.has("the comment", s.comment(pull), "Waiting for approval", command)
	s.has("the status", s.status(plan.SHA, oneRoot), "pending", command)

	run := s.say(pull, "reviewer", command).Play()
	s.applied(run)
	s.count("plan steps", len(run.Steps("plan")), 0)
	s.equal("the approver", s.receipt(run).Approval.Reviewer, "reviewer")
	s.has("the state", s.state(), `"extra"`)
	s.has("the comment", s.comment(pull), "## ✅ Applied", "approved by `reviewer`")
	s.has("the status", s.status(plan.SHA, oneRoot), "success")
	s.count("plans left", len(artifacts(plan, "tfplan-")), 0)

	s.idle(s.refused(s.say(pull, "merger", command).Play(), 52, "re-plan", "already-used"))
	s.has("the comment", s.comment(pull), "## ✅ Applied", "approved by `reviewer`")
	s.has("the reply", s.lastComment(pull), "already-used")
	s.has("the status", s.status(plan.SHA, oneRoot), "success")
}

func TestCommandOnAnOpenPullRequest(t *testing.T) {
	s := byCommand(t, "apply-on", "pull-request")
	pull, old := s.proposed("first")
	s.Commit("first", another("second"))
	plan := s.play(onPull(pull))
	s.idle(s.refused(s.say(pull, "reviewer", "tfseal apply "+code(old)).Play(), 44, "re-plan", "superseded"))
	s.has("the comment", s.comment(pull), "Waiting for approval", code(plan))
	s.has("the reply", s.lastComment(pull), "superseded", s.head(pull))

	s.applied(s.say(pull, "reviewer", "tfseal apply "+code(plan)).Play())
	s.has("the state", s.state(), `"second"`)
	s.has("the required check", s.status(s.head(pull), oneRoot), "success")
}

func TestCommandWhoseRunnerIsLost(t *testing.T) {
	s := byCommand(t)
	pull, plan := s.landed("topic", another("extra"))
	s.aroundApply(func(func()) { runtest.Kill() })
	s.ended(s.say(pull, "reviewer", "tfseal apply "+code(plan)).Play(), runtest.Failure)
	s.has("the comment", s.comment(pull), "Needs recovery")
	s.idle(s.refused(s.say(pull, "reviewer", "tfseal apply "+code(plan)).Play(), 52, "recover", "already-used"))
}

func TestCommandInAManualRun(t *testing.T) {
	s := byCommand(t)
	plan := s.play(githubtest.Trigger{Event: "workflow_dispatch"})
	by := func(actor string) *runtest.Run {
		return s.play(githubtest.Trigger{Event: "workflow_dispatch", Actor: actor, Inputs: map[string]string{"code": code(plan)}})
	}
	own := by("author")
	s.refused(own, 43, "hold", "approval")
	// Whoever re-runs it does not become its approver.
	own.RerunFailed("reviewer")
	s.refused(own.Play(), 43, "hold", "approval")
	s.applied(by("reviewer"))
}

func TestCommandsThatApplyNothing(t *testing.T) {
	s := byCommand(t, "approvers", "reviewer\nreader")
	pull, plan := s.landed("topic", another("extra"))
	command := "tfseal apply " + code(plan)

	s.ended(s.say(pull, "reviewer", "Thanks!").Play(), runtest.Skipped)
	for who, text := range map[string]string{"reviewer": "Shall I say " + command + "?", "helper[bot]": command} {
		s.exited(s.say(pull, who, text).Play().Step("discover"), 0, "order", "")
	}
	s.Hub.SetRole("reader", "read")
	s.exited(s.say(pull, "reader", command).Play().Step("discover"), 43)
	s.equal("the last comment, with no reply to a stranger", s.lastComment(pull), command)

	s.exited(s.say(pull, "reviewer", "tfseal apply now").Play().Step("discover"), 64)
	s.has("the reply", s.lastComment(pull), "Nothing was applied", "16")
	s.exited(s.say(pull, "reviewer", "tfseal apply 0123456789abcdef").Play().Step("discover"), 41)
	s.has("the reply", s.lastComment(pull), "no saved plan has the code")

	s.has("the log", s.refused(s.say(pull, "colleague", command).Play(), 43, "hold", "approval").Log, "not among the approvers")
	s.has("the log", s.refused(s.say(s.Propose("other", nil), "reviewer", command).Play(), 43, "hold", "approval").Log, "not that one's")

	withdrawn := s.say(pull, "reviewer", command).PlayUntil("apply-1")
	comments := s.Hub.Comments(pull)
	s.Hub.EditComment(comments[len(comments)-1].ID, "Wait, no.")
	s.has("the log", s.refused(withdrawn.Play(), 43, "hold", "approval").Log, "edited")
	s.equal("the state", s.state(), "")
}

func TestCommandTakesOnlyThisWorkflowsPlans(t *testing.T) {
	s := byCommand(t, "apply-on", "pull-request")
	pull := s.Propose("topic", another("extra"))
	plan := s.play(githubtest.Trigger{Event: "pull_request", Pull: pull, Workflow: ".github/workflows/other.yml"})
	command := "tfseal apply " + code(plan)
	s.exited(s.say(pull, "reviewer", command).Play().Step("discover"), 45)
	s.has("the reply", s.lastComment(pull), "other.yml")

	fork := s.Hub.OpenPull(githubtest.Pull{Author: "stranger", Head: "theirs", HeadSHA: s.head(pull), Fork: true})
	theirs := s.Start(s.caller, onPull(fork))
	for _, a := range plan.Artifacts() {
		theirs.PutArtifact(a.Name, a.Zip)
		s.Hub.DeleteArtifact(a.ID)
	}
	s.exited(s.say(fork, "reviewer", command).Play().Step("discover"), 45)
	s.has("the reply", s.lastComment(fork), "fork")
	s.equal("the state", s.state(), "")
}

func TestCommandNeverStandsInForTheEnvironment(t *testing.T) {
	s := newScene(t, private, runtest.Example(t, "command"), "command", "approval", "environment")
	pull, plan := s.landed("topic", another("extra"))
	s.exited(s.say(pull, "reviewer", "tfseal apply "+code(plan)).Play().Step("discover"), 43)
	s.has("the reply", s.lastComment(pull), "no command approves it")
}

func TestPromotionEndsInACommand(t *testing.T) {
	repository := runtest.Example(t, "monorepo")
	repository[".tfseal.yml"] = strings.Replace(repository[".tfseal.yml"], "production: true", "approval: command", 1)
	s := newScene(t, private, repository, "command", "working-directory", "", "approval", "environment")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
	pull, plan := s.landed("topic", touch("database", "extra"))
	_, rest, _ := strings.Cut(s.comment(pull), "`tfseal apply ")
	command := "tfseal apply " + rest[:16]

	s.idle(s.refused(s.say(pull, "reviewer", command).Play(), 57, "hold", "upstream"))
	s.has("the comment", s.comment(pull), "**Waiting for approval** of `staging`")
	s.applied(s.approve(plan, ""))
	s.has("the status", s.status(plan.SHA, "tfseal"), "pending", command)

	s.applied(s.say(pull, "reviewer", command).Play())
	s.has("production's state", s.stateOf("database-production"), `"extra"`)
	s.has("the comment", s.comment(pull), "**Applied** to `staging`, approved by `reviewer`", "**Applied** to `production`, approved by `reviewer`")
	s.has("the status", s.status(plan.SHA, "tfseal"), "success")
}

func TestCommandInTheUsersOwnJobs(t *testing.T) {
	s := byCommand(t)
	pull := s.Propose("topic", another("extra"))
	planning := s.Start(nil, onPull(pull))
	plan := s.exited(s.planAlone(planning, "approval", "command"), 0, "seal", "")
	seal := digest(s.unzip(s.artifact(planning, "tfplan-"))["manifest.json"])
	s.idle(s.exited(s.applyAlone(planning, seal, "approval", "command"), 43, "reason", "approval"))

	command := func(who string) *runtest.Step {
		run := s.Start(nil, githubtest.Trigger{Event: "issue_comment", Comment: s.Hub.AddComment(pull, who, "tfseal apply `"+plan.Outputs["code"]+"`")})
		return run.Alone(githubtest.JobSpec{Environment: "production"}, planning.SHA, "command", "apply", "approval", "command", "encryption-key", s.Key)
	}
	s.idle(s.exited(command("author"), 43))
	s.has("the reply", s.lastComment(pull), "author requested this change")
	s.exited(command("reviewer"), 0, "apply-completed", "yes")
	s.has("the comment", s.comment(pull), "## ✅ Applied")
}

func TestCommandCannotApplyAPlanMadeToBeRead(t *testing.T) {
	s := byCommand(t, "apply-on", "pull-request")
	pull, plan := s.proposed("extra")
	s.caller.Set("apply-on", "merge")
	s.exited(s.say(pull, "reviewer", "tfseal apply "+code(plan)).Play().Step("discover"), 45)
	s.has("the reply", s.lastComment(pull), "A preview cannot be applied")
}
