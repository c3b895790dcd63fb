//go:build unix

package flows_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// provisioned is a root that makes first, and then runs a command as it makes second.
func provisioned(command string) string {
	return resource("first", "first") + fmt.Sprintf(`resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = %q }
}
`, command)
}

func TestReceipt(t *testing.T) {
	s := example(t, "one-root")
	s.seed("infra")
	pull, run := s.landed("topic", another("extra"))
	s.applied(s.approve(run, "Read it all"))

	r, kept := s.receipt(run), s.artifact(run, "tfreceipt-production-")
	m, manifest, err := r.Sealed()
	s.must(err)
	s.equal("the seal", digest(string(manifest)), run.Step("report").Outputs["seal"])
	s.count("the pull request", m.Origin.PullRequest, pull)
	s.equal("the review beside it", digest(s.unzip(kept)[bundle.ReviewFile]), m.Contents.ReviewDigest)
	s.equal("the approval", r.Approval.Reviewer+": "+r.Approval.Comment, "reviewer: Read it all")
	s.has("GitHub's own entries", fmt.Sprint(r.Evidence), `"approved"`, "Read it all")
	s.equal("what was done", fmt.Sprint(r.Execution.Done), "[{terraform_data.extra create}]")
	s.has("output", r.EncryptedOutput, "BEGIN AGE ENCRYPTED FILE")
	if before, after := r.Execution.StateBefore, r.Execution.StateAfter; before.Lineage == "" || before.Lineage != after.Lineage || before.Serial >= after.Serial {
		t.Errorf("the state went from %v to %v", before, after)
	}
	s.count("days that it is kept", int(kept.Expires.Sub(kept.Created).Round(24*time.Hour).Hours()/24), 90)
	s.has("the log", run.Step("apply").Log, r.Digest, r.Seal, m.Contents.PlanDigest, run.SHA, "reviewer")
	s.count("encrypted plans left", len(artifacts(run, "tfplan-")), 1)
}

func TestEncryptedPlanIsDeletedOnRequest(t *testing.T) {
	s := example(t, "one-root", "keep-payload", "false", "check-convergence", "false")
	run := s.approve(s.play(onPush), "")
	s.applied(run)
	s.exited(run.Step("apply"), 0, "converged", "not-checked")
	s.count("plans left", len(artifacts(run, "tfplan-")), 0)
}

func TestPartialApply(t *testing.T) {
	s := newScene(t, public, infra(""), "pull-request", "archive-command", `grep '"decision"' "$RECEIPT_PATH"`)
	pull := s.Propose("topic", infra(provisioned("exit 7")))
	run := s.approve(s.play(onPull(pull)), "")
	s.exited(s.refused(run, 1, "recover", "failed"), 1, "apply-completed", "no")
	s.has("the archived receipt", s.exited(run.Step("archive-command"), 0).Log, "recover")
	x := s.receipt(run).Execution
	s.equal("done, not done and exit code", fmt.Sprint(x.Done, x.NotDone, x.ExitCode), "[{terraform_data.first create}] [{terraform_data.second create}] 1")
	s.has("the comment", s.comment(pull), "Needs recovery", "The apply did not finish", "Not changed, or only in part: 1", "make a new plan")

	state := s.state()
	run.RerunFailed("author")
	s.idle(s.refused(s.approve(run.Play(), code(run)), 52, "recover", "already-used"))
	s.equal("the state", s.state(), state)
	s.has("the comment", s.comment(pull), "Not changed, or only in part: 1")

	s.Commit("topic", infra(provisioned("true")))
	s.applied(s.approve(s.play(onPull(pull)), ""))
	s.has("the comment", s.comment(pull), "## ✅ Applied", "| needs recovery |")
	s.count("the failed run's receipts", len(s.receipts(run)), 2)
}

func TestApplyOvertakenByANewerCommit(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	s.aroundApply(func(apply func()) {
		s.Commit("extra", another("newer"))
		apply()
	})
	step := s.refused(s.approve(run, ""), 44, "recover", "superseded")
	s.exited(step, 44, "apply-completed", "yes", "intent-executed", "no", "converged", "yes")
	s.has("the comment", s.comment(pull), "Needs recovery", "A newer commit arrived meanwhile", s.head(pull))
}

func TestPerpetualDiff(t *testing.T) {
	t.Parallel()
	restless := infra(`resource "terraform_data" "restless" { input = uuid() }`)
	t.Run("is reported", func(t *testing.T) {
		s := newScene(t, public, restless, "pull-request")
		pull, run := s.proposed("extra")
		s.applied(s.approve(run, ""))
		s.exited(run.Step("apply"), 0, "intent-executed", "yes", "converged", "no")
		s.has("the comment", s.comment(pull), "A new plan afterwards still has changes", "update terraform_data.restless")
	})
	t.Run("fails on request", func(t *testing.T) {
		s := newScene(t, public, restless, "one-root", "fail-on-divergence", "true")
		s.exited(s.refused(s.approve(s.play(onPush), ""), 1, "recover", "not-converged"), 1, "apply-completed", "yes", "converged", "no")
	})
	t.Run("outside the target does not count", func(t *testing.T) {
		s := newScene(t, public, restless, "pull-request", "target", "terraform_data.extra")
		_, run := s.proposed("extra")
		s.exited(s.approve(run, "").Step("apply"), 0, "converged", "yes")
	})
}

func TestLostRunnerNeverAppliesTwice(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	s.aroundApply(func(apply func()) {
		apply()
		runtest.Kill()
	})
	s.exited(s.approve(run, "").Step("apply"), runtest.Killed)
	s.has("the comment", s.comment(pull), "Needs recovery", "left no receipt")

	run.RerunFailed("author")
	s.idle(s.refused(s.approve(run.Play(), code(run)), 52, "recover", "already-used"))
}

func TestTerraformKilledHalfwayNeverAppliesTwice(t *testing.T) {
	s := newScene(t, public, infra(provisioned("echo ran >>/var/tmp/tfseal-example/runs; kill -9 $PPID")), "one-root")
	run := s.approve(s.play(onPush), "")
	s.refused(run, 1, "recover", "failed")
	run.RerunFailed("author")
	s.idle(s.refused(s.approve(run.Play(), code(run)), 52, "recover", "already-used"))
	s.equal("the provisioner's runs", testrig.Read(t, s.States, "runs"), "ran\n")
}

func TestCancelSavesStateAndLeavesAReceipt(t *testing.T) {
	backend := newStore(t)
	s := newScene(t, public, backend.root(true, provisioned("echo >/var/tmp/tfseal-example/reached; exec sleep 600")), "pull-request")
	reached := filepath.Join(s.States, "reached")
	s.must(syscall.Mkfifo(reached, 0o600))
	pull, run := s.proposed("extra")
	s.before("apply", func(*runtest.Step) {
		go func() {
			_, _ = os.ReadFile(reached)
			run.Cancel()
		}()
	})
	s.ended(s.approve(run, ""), runtest.Cancelled)
	s.exited(run.Step("apply"), 1, "decision", "recover", "apply-completed", "no")
	if !s.receipt(run).Execution.Interrupted {
		t.Error("the receipt does not say that the apply was interrupted")
	}
	backend.with(func() {
		s.has("the state", backend.state, `"first"`)
		s.equal("the lock", backend.holder, "")
	})
	s.has("the comment", s.comment(pull), "Needs recovery", "interrupted")
}

func TestCancelWhileWaiting(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	run.Cancel()
	s.ended(run.Play(), runtest.Cancelled)
	s.has("the comment", s.comment(pull), "Not applied")
	s.has("the status", s.status(s.head(pull), oneRoot), "failure")

	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	s.has("the status", s.status(s.head(pull), oneRoot), "success")
}

func TestUnsavedStateIsRescuedEncrypted(t *testing.T) {
	backend := newStore(t)
	s := newScene(t, public, backend.root(true, resource("a", "only-in-the-state")), "pull-request")
	pull, run := s.proposed("extra")
	backend.with(func() { backend.readOnly = true })
	s.refused(s.approve(run, ""), 1, "recover", "failed")
	rescued := s.artifact(run, "tfstate-")
	s.has("the comment", s.comment(pull), rescued.Name, "state push")
	s.nowhere(run, "only-in-the-state")

	keys, err := bundle.ParseKeys(s.Key)
	s.must(err)
	opened, err := bundle.Decrypt(bytes.NewReader([]byte(s.unzip(rescued)["errored.tfstate.age"])), keys)
	s.must(err)
	state, err := io.ReadAll(opened)
	s.must(err)
	s.has("the rescued state", string(state), "only-in-the-state")
}

func TestFailureToReportNeverChangesTheResult(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]int{"true": 0, "false": 1} {
		t.Run(command, func(t *testing.T) {
			s := newScene(t, public, infra(provisioned(command)), "pull-request", "archive-command", `test -s "$RECEIPT_PATH"`)
			_, run := s.proposed("extra")
			s.aroundApply(func(apply func()) {
				apply()
				for _, match := range []string{"comments", "CreateArtifact", "POST statuses"} {
					s.Hub.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: match, Times: githubtest.Always})
				}
			})
			step := s.exited(s.approve(run, "").Step("apply"), want)
			s.has("the warnings", annotations(step, "warning"), "keep the receipt", "statuses")
			s.has("the summary", step.Summary, []string{"The whole plan was applied", "The apply did not finish"}[want])
			s.exited(run.Step("archive-command"), 0)
			s.exited(run.Step("conclude"), 0)
			s.ended(run, []string{runtest.Success, runtest.Failure}[want])
		})
	}
}

func TestPlanThatCannotBeUploadedIsNotOffered(t *testing.T) {
	s := example(t, "pull-request")
	pull := s.Propose("topic", another("extra"))
	run := s.Start(s.caller, onPull(pull)).PlayUntil("plan")
	s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "CreateArtifact"})
	s.ended(run.Play(), runtest.Failure)
	s.has("the comment", s.comment(pull), "Plan failed", "upload")

	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	if !slices.ContainsFunc(strings.Split(s.comment(pull), "\n"), func(line string) bool { return strings.HasSuffix(line, "| failed |") }) {
		t.Errorf("the earlier plans lack the failure:\n%s", s.comment(pull))
	}
}
