package flows_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

func TestPlanMergeApproveApply(t *testing.T) {
	t.Parallel()
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		s := sceneOf(t, private, runtest.Example(t, "one-root"), "one-root")
		s.Use(tool)

		pull, preview := s.proposed("extra")
		s.ended(preview, runtest.Success)
		report := s.exited(preview.Step("report"), 0, "changes", "true", "to-add", "2", "to-change", "0", "to-destroy", "0", "verdict", "safe", "seal", "", "matrix", "[]")
		s.equal("comment-url", preview.Output("comment-url"), s.Hub.Comments(pull)[0].URL)
		s.has("the comment", s.comment(pull), strings.TrimSpace(report.Summary), "SAFE TO APPLY", "| Action | Count |", "| Create | 2 |", "<details>", "terraform_data.extra", s.head(pull), "After the merge")
		s.has("the status", s.status(s.head(pull), oneRoot), "success")

		run := s.play(s.Merge(pull, githubtest.Squash))
		s.equal("the environment that waits", run.Waiting(), "production")
		report = run.Step("report")
		plan := s.artifact(run, "tfplan-production-")
		bundle := s.unzip(plan)
		s.equal("the seal", report.Outputs["seal"], record.Digest([]byte(bundle["manifest.json"])))
		s.has("the payload", bundle["payload.tar.age"], "age-encryption.org/v1")
		s.count("files in the bundle", len(bundle), 3)
		s.count("days that the plan is kept", int(plan.Expires.Sub(plan.Created).Round(24*time.Hour).Hours()/24), 30)
		s.has("the comment", s.comment(pull), strings.TrimSpace(report.Summary), "Waiting for approval", run.SHA, report.Outputs["plan-digest"], code(run), "expires",
			fmt.Sprintf("/actions/runs/%d)", run.ID), "`author`", "the same changes", "Earlier plans", tool.Version)
		s.has("the status", s.status(run.SHA, oneRoot), "pending", code(run))
		s.equal("the state before approval", s.state(), "")

		s.applied(s.approve(run, "Looks good"))
		s.idle(s.exited(run.Step("verify"), 0, "decision", "apply", "receipt-path", ""))
		apply := s.exited(run.Step("apply"), 0, "intent-executed", "yes", "converged", "yes", "plan-digest", report.Outputs["plan-digest"])
		s.has("the state", s.state(), `"extra"`, `"service"`)
		s.has("the summary", apply.Summary, "Applied", "found nothing to change", "`reviewer`")
		s.has("the comment", s.comment(pull), "## ✅ Applied", "approved by `reviewer`")
		s.has("the status", s.status(run.SHA, oneRoot), "success")
		s.has("the apply's status", s.status(run.SHA, "tfseal apply/production/infra"), "success: applied", "reviewer", s.receipt(run).Digest[:16])
		s.lacks("the log", run.String(), "::warning", "::error")
	})
}

func TestApplyFromPullRequest(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	s.has("the required check", s.status(s.head(pull), oneRoot), "pending")
	s.applied(s.approve(run, ""))
	s.has("the state", s.state(), `"extra"`)
	s.has("the required check", s.status(s.head(pull), oneRoot), "success")

	m, _, err := s.receipt(run).Sealed()
	s.must(err)
	s.equal("head, checkout and base", fmt.Sprint(m.Source.HeadSHA, m.Source.CheckoutSHA, m.Source.BaseSHA), fmt.Sprint(s.head(pull), run.SHA, s.Hub.Tip("main")))
}

func TestUnrelatedChangeToTheBaseLeavesThePlanValid(t *testing.T) {
	s := example(t, "pull-request")
	_, run := s.proposed("extra")
	s.Commit("main", files{"README.md": "More words."})
	s.applied(s.approve(run, ""))
}

func TestWaitingRunBlocksNoNewerCommit(t *testing.T) {
	s := example(t, "pull-request")
	pull, old := s.proposed("first")
	s.Commit("first", another("second"))
	s.applied(s.approve(s.play(onPull(pull)), ""))
	s.has("the comment", s.comment(pull), code(old), "superseded by")

	state := s.state()
	s.idle(s.refused(s.approve(old, ""), 44, "re-plan", "superseded"))
	s.equal("the state", s.state(), state)
	s.has("the comment", s.comment(pull), "## ✅ Applied", "terraform_data.second")
}

func TestSoloMaintainer(t *testing.T) {
	s := example(t, "solo")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"author"}})
	run := s.play(onPush)
	s.lacks("the summary", run.Step("report").Summary, "cannot approve")
	s.must(run.Approve("author", "production", ""))
	s.applied(run.Play())
}

func TestWhoeverMergedMayApprove(t *testing.T) {
	s := example(t, "attest")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"merger"}})
	_, run := s.landed("topic", another("extra"))
	s.must(run.Approve("merger", "production", ""))
	s.applied(run.Play())
	s.has("the artifact that the caller signs", s.unzip(s.artifact(run, "tfreceipt-"))["receipt.json"], "https://in-toto.io/Statement/v1", run.Step("report").Outputs["plan-digest"])
}

func TestWhoeverPushedTheHeadMayNotApprove(t *testing.T) {
	s := example(t, "one-root")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer", "pusher"}})
	pull := s.Propose("topic", another("extra"))
	s.Start(s.caller, githubtest.Trigger{Event: "pull_request", Pull: pull, Actor: "pusher"})
	run := s.play(s.Merge(pull, githubtest.MergeCommit))
	s.has("the comment", s.comment(pull), "`author`, `pusher` requested")
	s.must(run.Approve("pusher", "production", code(run)))
	s.has("the log", s.refused(run.Play(), 43, "hold", "approval").Log, "pusher requested this change")

	run.RerunFailed("reviewer")
	s.applied(s.approve(run.Play(), code(run)))
}

func TestOwnPlanAndApplyJobs(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"pull_request", "push", "workflow_dispatch"} {
		t.Run(event, func(t *testing.T) {
			s := example(t, "one-root")
			trigger := githubtest.Trigger{Event: event}
			if event == "pull_request" {
				trigger.Pull = s.Propose("topic", another("extra"))
			}
			run := s.Start(nil, trigger)
			plan := s.exited(s.planAlone(run), 0, "changes", "true", "verdict", "safe")
			s.has("the summary", plan.Summary, "Waiting for approval", plan.Outputs["code"], plan.Outputs["plan-digest"])
			s.idle(s.exited(s.applyAlone(run, plan.Outputs["seal"]), 43, "decision", "hold", "reason", "approval"))

			s.must(run.Approve("reviewer", "production", ""))
			s.idle(s.exited(s.applyAlone(run, plan.Outputs["seal"], "command", "verify"), 0, "decision", "apply"))
			s.equal("the state after verify", s.state(), "")
			apply := s.exited(s.applyAlone(run, plan.Outputs["seal"]), 0, "decision", "apply", "converged", "yes")
			s.has("the state", s.state(), `"service"`)
			if trigger.Pull != 0 {
				s.has("the comment", s.comment(trigger.Pull), "## ✅ Applied")
				s.equal("comment-url", apply.Outputs["comment-url"], plan.Outputs["comment-url"])
			}
		})
	}
}

func TestTheManualsOwnJobs(t *testing.T) {
	s := example(t, "one-root")
	_, rest, _ := strings.Cut(testrig.Read(t, testrig.Top(), "docs/how-to/own-jobs.md"), "```yaml\n")
	source, _, _ := strings.Cut(rest, "```")
	s.caller = runtest.ParseWorkflow(source)
	pull, run := s.landed("topic", another("extra"))
	s.ended(s.approve(run, ""), runtest.Success)
	s.exited(run.Step("apply"), 0, "apply-completed", "yes")
	s.has("the comment", s.comment(pull), "## ✅ Applied")

	_, idle := s.landed("words", files{"README.md": "Words."})
	s.ended(idle, runtest.Success)
	s.count("jobs when nothing changes", len(idle.History), 1)
}

func (s *scene) planAlone(run *runtest.Run, inputs ...string) *runtest.Step {
	return run.Alone(githubtest.JobSpec{Name: "plan"}, "",
		append([]string{"command", "plan", "working-directory", "infra", "encryption-recipient", s.Vars["TFSEAL_RECIPIENT"]}, inputs...)...)
}

func (s *scene) applyAlone(run *runtest.Run, seal string, inputs ...string) *runtest.Step {
	return run.Alone(githubtest.JobSpec{Name: "apply", Environment: "production"}, "",
		append([]string{"command", "apply", "seal", seal, "encryption-key", s.Key}, inputs...)...)
}

func TestManualDestroy(t *testing.T) {
	s := example(t, "destroy")
	s.seed("infra")
	run := s.play(githubtest.Trigger{Event: "workflow_dispatch", Inputs: map[string]string{"working-directory": "infra", "environment": "production"}})
	report := s.exited(run.Step("report"), 0, "to-destroy", "1", "verdict", "care")
	s.has("the summary", report.Summary, "paste the code `"+code(run)+"`")

	s.idle(s.refused(s.approve(run, "Fine"), 43, "hold", "approval"))
	s.has("the state", s.state(), `"service"`)

	run.RerunFailed("reviewer")
	s.applied(s.approve(run.Play(), "Destroy it: "+strings.ToUpper(code(run))))
	s.exited(run.Step("apply"), 0, "converged", "yes")
	s.lacks("the state", s.state(), `"service"`)
	s.has("the status", s.status(run.SHA, "tfseal destroy manual"), "success")
}

func TestApplyUsesThePlansLockFileAndIgnoresArguments(t *testing.T) {
	s := newScene(t, public, infra(`resource "random_id" "a" { byte_length = 4 }`+"\n"+resource("b", "b")), "one-root")
	s.Env = append(s.Env, "TF_CLI_ARGS_plan=-target=terraform_data.b", "TF_CLI_ARGS_apply=-no-such-flag")
	run := s.approve(s.play(onPush), "")
	s.applied(run)
	s.has("the state", s.state(), `"random_id"`, `"terraform_data"`)
	m, _, err := s.receipt(run).Sealed()
	s.must(err)
	if !record.IsDigest(m.Context.LockFileDigest) {
		t.Errorf("the manifest's lock file digest is %q", m.Context.LockFileDigest)
	}
}

func TestToolComesFromAMirrorAtThePlansVersion(t *testing.T) {
	s := example(t, "one-root")
	tool := testrig.Find(t, testrig.Terraform)
	mirror := testrig.NewMirror(t, tool)
	clear(s.Inputs)
	s.caller.Set("terraform-mirror", mirror.URL, "terraform-mirror-key", mirror.Key)
	s.before("plan", func(step *runtest.Step) { step.Inputs["terraform-version"] = tool.Version })
	s.route(mirror.URL)
	s.applied(s.approve(s.play(onPush), ""))
	s.has("the mirror's requests", strings.Join(mirror.Requests(), " "), tool.Version+"_SHA256SUMS", ".sig", ".zip")
}

func TestScriptsAroundPlanAndApply(t *testing.T) {
	s := newScene(t, public, infra(`resource "terraform_data" "a" {
  provisioner "local-exec" { command = "cp build/app.txt /var/tmp/tfseal-example/deployed" }
}`), "one-root", "before-plan", "mkdir infra/build && echo \"built for $TFSEAL_ENVIRONMENT\" >infra/build/app.txt", "carry", "build/*", "before-apply", "echo logged in")
	s.caller.Set("archive-command", `cp "$RECEIPT_PATH" `+s.States+"/archived.json")
	run := s.approve(s.play(onPush), "")
	s.applied(run)
	s.equal("the carried file", testrig.Read(t, s.States, "deployed"), "built for production\n")
	s.has("before-apply's log", run.Step("before-apply").Log, "logged in")
	s.equal("the archived receipt", testrig.Read(t, s.States, "archived.json"), s.unzip(s.artifact(run, "tfreceipt-"))["receipt.json"])
}

func TestRerunOfAllJobsNeedsTheNewCode(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	old := code(run)
	s.must(run.Reject("reviewer", "production", "Not today"))
	s.ended(run.Play(), runtest.Failure)
	s.has("the comment", s.comment(pull), "Rejected", "Not today")
	s.has("the status", s.status(s.head(pull), oneRoot), "failure")

	run.RerunAll("author")
	run.Play()
	s.has("the comment", s.comment(pull), "paste the code `"+code(run)+"`", old)
	s.refused(s.approve(run, old), 43, "hold", "approval")
	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), code(run)))
}

// The click that let the plan job start must not approve the plan that it then made.
func TestPlanJobInTheSameEnvironment(t *testing.T) {
	s := example(t, "pull-request", "plan-environment", "{0}")
	pull, run := s.proposed("extra")
	s.approve(run, "")
	s.has("the comment", s.comment(pull), "paste the code")
	s.Hub.SetRole("boss", "admin")
	s.must(run.Bypass("boss", "production", ""))
	s.idle(s.refused(run.Play(), 43, "hold", "approval"))
}
