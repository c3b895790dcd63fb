package flows_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestNoChangesAskNobody(t *testing.T) {
	s := example(t, "pull-request")
	s.seed("infra")
	pull := s.Propose("topic", files{"infra/notes.tf": "# Only a remark.\n"})
	run := s.play(onPull(pull))
	s.ended(run, runtest.Success)
	s.exited(run.Step("report"), 0, "changes", "false", "seal", "", "matrix", "[]")
	s.count("plans uploaded", len(artifacts(run, "tfplan-")), 0)
	s.has("the comment", s.comment(pull), "No changes")
	s.has("the status", s.status(s.head(pull), oneRoot), "success")
}

func TestQuietPlansAreChanges(t *testing.T) {
	t.Parallel()
	a := resource("a", "a")
	for name, c := range map[string]struct{ body, shown, state string }{
		"import": {a + "import {\n to = terraform_data.b\n id = \"found\"\n}\nresource \"terraform_data\" \"b\" {}", "| Import | 1 |", `"found"`},
		"move":   {resource("b", "a") + "moved {\n from = terraform_data.a\n to = terraform_data.b\n}", "| Move | 1 |", `"name": "b"`},
		"forget": {"removed {\n from = terraform_data.a\n lifecycle { destroy = false }\n}", "| Forget | 1 |", `"resources": []`},
		"output": {a + `output "greeting" { value = "hello" }`, "output.greeting", `"hello"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, public, infra(a), "pull-request")
			s.seed("infra")
			pull := s.Propose("topic", infra(c.body))
			run := s.play(onPull(pull))
			s.exited(run.Step("report"), 0, "changes", "true", "to-add", "0", "to-change", "0", "to-destroy", "0")
			s.has("the comment", s.comment(pull), c.shown)
			s.applied(s.approve(run, ""))
			s.has("the state", s.state(), c.state)
		})
	}
}

func TestFailedPlan(t *testing.T) {
	t.Parallel()
	// onPlan is a wrapper that spoils the file after Terraform has written it.
	onPlan := func(spoil string) string {
		return "#!/bin/sh\nterraform \"$@\"\ncode=$?\nfor word; do case $word in -out=*) file=${word#-out=}; " + spoil + ";; esac; done\nexit $code\n"
	}
	for name, c := range map[string]struct{ source, wrapper, says string }{
		"syntax":       {source: "resource {", says: "infra/broken.tf:1"},
		"errored plan": {source: "resource \"terraform_data\" \"b\" {\n lifecycle {\n precondition {\n condition = var.release == \"\"\n error_message = \"No.\"\n}\n}\n}", says: "infra/broken.tf:4"},
		"missing file": {wrapper: onPlan(`rm "$file"`), says: "plan"},
		"empty file":   {wrapper: onPlan(`: >"$file"`), says: "plan"},
		"JSON instead": {wrapper: onPlan(`echo '{"format_version":"1.2"}' >"$file"`), says: "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := example(t, "pull-request")
			if c.wrapper != "" {
				testrig.Write(t, s.States, files{"wrapper": c.wrapper})
				s.Inputs["terraform-path"] = s.States + "/wrapper"
			}
			pull := s.Propose("topic", files{"infra/broken.tf": c.source})
			run := s.play(onPull(pull))
			s.ended(run, runtest.Failure)
			s.has("the annotation", annotations(s.exited(run.Step("plan"), 1), "error"), c.says)
			s.exited(run.Step("report"), 1, "changes", "", "seal", "", "matrix", "[]")
			s.count("plans uploaded", len(artifacts(run, "tfplan-")), 0)
			s.has("the comment", s.comment(pull), "Plan failed", c.says)
			s.has("the status", s.status(s.head(pull), oneRoot), "failure")
		})
	}
}

func TestOneCommentIsUpdatedInPlace(t *testing.T) {
	s := example(t, "one-root")
	pull, _ := s.proposed("first")
	s.Hub.SetRole("stranger", "read")
	s.Hub.AddComment(pull, "stranger", s.comment(pull))
	before := s.Hub.Comments(pull)

	s.Commit("first", another("second"))
	s.play(onPull(pull))
	after := s.Hub.Comments(pull)
	s.count("comments", len(after), 2)
	s.has("the comment", after[0].Body, "terraform_data.second", s.head(pull), "Earlier plans")
	s.equal("a stranger's copy", after[1].Body, before[1].Body)
}

func TestSlowOldRunLeavesTheNewerComment(t *testing.T) {
	s := example(t, "pull-request", "labels", "true")
	s.seed("infra")
	pull := s.Propose("topic", infra(""))
	old := s.Start(s.caller, onPull(pull)).PlayUntil("report")
	s.Commit("topic", merged(runtest.Example(t, "one-root"), another("extra")))
	s.play(onPull(pull))
	newer := s.comment(pull)

	s.exited(old.Play().Step("report"), 0, "verdict", "care")
	s.equal("the comment", s.comment(pull), newer)
	s.equal("the labels", fmt.Sprint(s.Hub.Issue(pull).Labels), "[tfseal:safe]")
	s.has("the old run's summary", old.Step("report").Summary, "Superseded", "A newer run")
	s.lacks("the old run's summary", old.Step("report").Summary, "Waiting for approval")
}

func TestEachEnvironmentHasItsOwnComment(t *testing.T) {
	s := example(t, "one-root")
	pull := s.Propose("topic", another("extra"))
	run := s.Start(nil, onPull(pull))
	for _, environment := range []string{"staging", "production"} {
		s.exited(s.planAlone(run, "environment", environment, "retention-days", "3"), 0)
		plan := s.artifact(run, "tfplan-"+environment+"-")
		s.count("days that the plan is kept", int(plan.Expires.Sub(plan.Created).Round(24*time.Hour).Hours()/24), 3)
	}
	s.count("comments", len(s.Hub.Comments(pull)), 2)
}

func TestCommentsCanBeTurnedOff(t *testing.T) {
	s := example(t, "pull-request", "comment", "false")
	pull, run := s.proposed("extra")
	s.applied(s.approve(run, ""))
	s.count("comments", len(s.Hub.Comments(pull)), 0)
}

func TestDependabot(t *testing.T) {
	t.Parallel()
	for _, caller := range []string{"one-root", "pull-request"} {
		t.Run(caller, func(t *testing.T) {
			s := example(t, caller)
			s.Commit("bump", another("extra"))
			pull := s.Hub.OpenPull(githubtest.Pull{Author: "dependabot[bot]", Head: "bump"})
			run := s.play(onPull(pull))
			// It has no Actions secrets, so nobody is asked to approve what could not apply.
			s.ended(run, runtest.Success)
			s.has("the summary", run.Step("report").Summary, "| Create | 2 |", "terraform_data.extra")
			s.has("the comment", s.comment(pull), map[string]string{"one-root": "After the merge", "pull-request": "push a commit of your own"}[caller])
			s.has("the status", s.status(s.head(pull), oneRoot), map[string]string{"one-root": "success", "pull-request": "pending"}[caller])
		})
	}
}

func TestForkIsSkipped(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"environment", "command", "none"} {
		t.Run(mode, func(t *testing.T) {
			s := example(t, "pull-request", "approval", mode)
			pull := s.Hub.OpenPull(githubtest.Pull{Author: "stranger", Head: "theirs", HeadSHA: s.Commit("elsewhere", another("extra")), Fork: true})
			run := s.play(onPull(pull))
			s.ended(run, runtest.Success)
			s.count("jobs", len(run.History), 1)
			s.has("the notice", annotations(run.Step("discover"), "notice"), "fork")
			s.idle(s.exited(s.planAlone(run, "approval", mode), 0, "changes", "false", "seal", ""))
			s.count("artifacts", len(run.Artifacts()), 0)
		})
	}
}

func TestSetUpFaultsAreListedTogether(t *testing.T) {
	s := example(t, "pull-request")
	clear(s.Vars)
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
	s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST statuses", Times: githubtest.Always})
	pull, run := s.proposed("extra")
	s.ended(run, runtest.Failure)
	step := s.exited(run.Step("discover"), 64)
	s.count("jobs", len(run.History), 1)
	for where, text := range map[string]string{"the annotation": annotations(step, "error"), "the summary": step.Summary, "the comment": s.comment(pull)} {
		s.has(where, text, "no encryption-recipient", "tfseal keygen", "statuses: write", "no required reviewers", "Add required reviewers")
	}
}

func TestSetUpFault(t *testing.T) {
	t.Parallel()
	reviewers := func(selfReview bool, logins ...string) func(*scene) {
		return func(s *scene) {
			s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: logins, PreventSelfReview: !selfReview})
		}
	}
	for says, arrange := range map[string]func(*scene){
		"There is no environment prodution": func(s *scene) { s.caller.Set("environment", "prodution") },
		"Only author can approve":           reviewers(true, "author"),
		"prevents self-review":              reviewers(false, "merger"),
		"None of the approvers (lead)":      func(s *scene) { s.caller.Set("approvers", "lead") },
		"actions: read": func(s *scene) {
			s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "environments", Times: githubtest.Always})
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := example(t, "one-root")
			arrange(s)
			pull, run := s.landed("topic", another("extra"))
			s.exited(run.Step("discover"), 64)
			s.has("the comment", s.comment(pull), "Nothing was planned", says)
		})
	}
}

func TestPreviewWarnsOfWhatWouldStopTheApply(t *testing.T) {
	s := example(t, "one-root")
	clear(s.Vars)
	pull, run := s.proposed("extra")
	s.ended(run, runtest.Success)
	s.has("the comment", s.comment(pull), "To fix before anything can be applied", "tfseal keygen", "| Create | 2 |")
	s.count("files in the bundle, which must lack the payload", len(s.unzip(s.artifact(run, "tfplan-"))), 2)
}

func TestPlaintextPlan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config githubtest.Config
		inputs []string
		kept   int
	}{
		"deleted once applied": {public, []string{"unsafe-allow-plaintext", "true"}, 0},
		"kept for audit":       {private, []string{"unsafe-allow-plaintext", "true", "keep-payload", "true"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.config, runtest.Example(t, "one-root"), "one-root", c.inputs...)
			clear(s.Vars)
			clear(s.EnvironmentSecrets)
			run := s.play(onPush)
			s.has("the warning", annotations(run.Step("discover"), "warning"), "without encryption")
			s.has("the payload", s.unzip(s.artifact(run, "tfplan-"))[bundle.PlainPayload], "terraform_data")
			s.applied(s.approve(run, ""))
			s.count("plans left", len(artifacts(run, "tfplan-")), c.kept)
		})
	}
}

func TestBadInput(t *testing.T) {
	s := example(t, "one-root")
	run := s.Start(nil, onPush)
	for says, inputs := range map[string][]string{
		"plna":                 {"command", "plna"},
		"command: it is empty": {"command", ""},
		"seal: it is empty":    {"command", "apply"},
		"64 lower-case hex":    {"command", "apply", "seal", "not-a-seal"},
		"no folder":            {"working-directory", "missing"},
		"no Terraform files":   {"working-directory", ".github"},
		"lock-timeout":         {"lock-timeout", "soon"},
		"encryption-recipient": {"encryption-recipient", "age1nonsense"},
		"order: report needs":  {"command", "report"},
	} {
		step := s.exited(s.planAlone(run, inputs...), 64)
		s.has("the annotation", annotations(step, "error"), says)
		s.idle(step)
	}
	s.count("artifacts", len(run.Artifacts()), 0)
	s.equal("the state", s.state(), "")
}

func TestMissingRootIsToldOnThePullRequest(t *testing.T) {
	s := example(t, "one-root")
	pull := s.Propose("topic", nil, "infra")
	s.exited(s.play(onPull(pull)).Step("discover"), 64)
	s.has("the comment", s.comment(pull), "Nothing was planned", "no folder")
	s.has("the status", s.status(s.head(pull), oneRoot), "failure")
}

func TestUnsupportedRuns(t *testing.T) {
	s := example(t, "one-root")
	pull := s.Propose("topic", another("extra"))
	step := s.exited(s.planAlone(s.Start(nil, githubtest.Trigger{Event: "pull_request_target", Pull: pull})), 64)
	s.has("the annotation", annotations(step, "error"), "pull_request_target")

	s.before("discover", func(step *runtest.Step) {
		step.Env["GITHUB_SERVER_URL"], step.Env["GITHUB_API_URL"] = "https://github.example.com", "https://github.example.com/api/v3"
	})
	step = s.exited(s.play(onPull(pull)).Step("discover"), 64)
	s.has("the annotation", annotations(step, "error"), "GitHub Enterprise Server")
	s.count("requests", len(s.Hub.Requests()), 0)
}

func TestReplacedOrderIsRefused(t *testing.T) {
	s := example(t, "pull-request")
	run := s.Start(s.caller, onPull(s.Propose("topic", another("extra")))).PlayUntil("plan")
	order := s.artifact(run, "tforder-")
	run.PutArtifact(order.Name, s.zip(files{"order.json": strings.ReplaceAll(s.unzip(order)["order.json"], `"author"`, `"nobody"`)}))
	s.ended(run.Play(), runtest.Failure)
	step := s.exited(run.Step("plan"), 65)
	s.idle(step)
	s.has("the annotation", annotations(step, "error"), "was replaced")
}

// A plan job runs the pull request's code, which could drop its author from the requesters.
func TestResultThatDepartsFromTheOrderIsNotOffered(t *testing.T) {
	s := example(t, "pull-request")
	pull := s.Propose("topic", another("extra"))
	run := s.Start(s.caller, onPull(pull)).PlayUntil("report")
	result := s.artifact(run, "tfresult-")
	content := s.unzip(result)
	content[bundle.ManifestFile] = strings.Replace(content[bundle.ManifestFile], `"author"`, `"nobody"`, 1)
	run.PutArtifact(result.Name, s.zip(content))
	s.exited(run.Play().Step("report"), 1, "matrix", "[]")
	s.has("the comment", s.comment(pull), "Plan failed", "author", "nobody")
}

func TestDuplicateAndForgedCommentsHeal(t *testing.T) {
	s := example(t, "one-root")
	pull, first := s.proposed("first")
	forged := strings.Replace(s.comment(pull), fmt.Sprintf(`"run":%d`, first.ID), `"run":999999`, 1)
	s.Hub.AddComment(pull, githubtest.ActionsBot, forged)
	s.Commit("first", another("second"))
	s.play(onPull(pull))
	s.has("the one comment", s.comment(pull), "terraform_data.second")
}
