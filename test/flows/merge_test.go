package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

func TestEveryWayToMerge(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"merge", "squash", "rebase", "queue"} {
		t.Run(way, func(t *testing.T) {
			s := newScene(t, githubtest.Config{Private: true, Switches: githubtest.Switches{CommitPullLag: 1}}, merged(root("roots/a", ""), root("roots/b", "")), "monorepo")
			s.inStep()
			pull := s.Propose("topic", touch("a", "one"))
			s.Commit("topic", files{"README.md": "A last commit that touches no root."})
			s.play(onPull(pull))

			push := githubtest.Trigger{Event: "push", Actor: "github-merge-queue[bot]"}
			if way == "queue" {
				queued := s.play(githubtest.Trigger{Event: "merge_group", Pull: pull})
				s.ended(queued, runtest.Success)
				s.has("the queue's status", s.status(queued.SHA, "tfseal"), "success: Planned")
				s.Hub.Merge(pull, githubtest.MergeCommit, queued.SHA)
			} else {
				push = s.Merge(pull, githubtest.MergeMethod(way))
			}
			run := s.play(push)
			s.equal("the roots", planned(run), "roots/a (production)")
			s.has("the comment", s.comment(pull), "the same changes", "`author` requested")
			s.applied(s.approve(run, ""))
			s.has("the comment", s.comment(pull), "## ✅ Applied")
		})
	}
}

func TestChangesDifferFromThoseReviewed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		option string
		config githubtest.Config
		code   int
		says   string
	}{
		{"report", private, 0, "**differ**"},
		{"refuse", private, 55, "**differ**"},
		{"refuse", public, 0, "**cannot tell**"},
		{"refuse-unless-same", public, 55, "cannot tell"},
	} {
		t.Run(fmt.Sprint(c.option, " private ", c.config.Private), func(t *testing.T) {
			s := newScene(t, c.config, runtest.Example(t, "one-root"), "one-root", "on-difference", c.option)
			pull, _ := s.proposed("extra")
			s.caller.Set("variables", "release=2.0")
			run := s.play(s.Merge(pull, githubtest.Squash))
			s.exited(run.Step("report"), c.code)
			s.has("the comment", s.comment(pull), c.says, "terraform_data.service")
			if asks := run.Waiting() != ""; asks != (c.code == 0) {
				t.Errorf("the run asks for approval: %v", asks)
			}
		})
	}
}

func TestMergeThatNobodyPlannedSaysSo(t *testing.T) {
	s := example(t, "one-root")
	pull, _ := s.landed("topic", another("extra"))
	s.has("the comment", s.comment(pull), "No plan of this root was found")
}

func TestSupersededRootIsPickedUp(t *testing.T) {
	s := pair(t, "allow-older-commit", "false")
	first, old := s.landed("first", touch("a", "one"))
	_, run := s.landed("second", touch("b", "two"))
	s.equal("the roots", planned(run), "roots/a (production), roots/b (production)")
	s.has("the old status", s.status(old.SHA, "tfseal"), "Superseded by "+run.SHA[:12])
	s.has("the old comment", s.comment(first), fmt.Sprintf("/actions/runs/%d", run.ID), code(run))
	s.lacks("the old comment", s.comment(first), "Waiting for approval")

	s.idle(s.refused(s.approve(old, ""), 44, "re-plan", "superseded"))
	s.has("the old status", s.status(old.SHA, "tfseal"), "Superseded by")
	s.applied(s.approve(run, ""))
	s.has("the state", s.state(), `"one"`, `"two"`)

	_, next := s.landed("third", files{"README.md": "Words."})
	s.equal("the roots once all is applied", planned(next), "")
}

func TestRootIsOwedUntilItApplies(t *testing.T) {
	s := pair(t)
	lost := s.discovered(s.Merge(s.Propose("first", touch("a", "one")), githubtest.Squash))
	lost.Cancel() // before it could report
	lost.Play()
	s.Commit("main", touch("b", "two")) // no run, as with [skip ci]

	_, cancelled := s.landed("second", files{"README.md": "Two."})
	s.equal("the roots", planned(cancelled), "roots/a (production), roots/b (production)")
	cancelled.Cancel()
	cancelled.Play()

	_, run := s.landed("third", files{"README.md": "Three."})
	s.applied(s.approve(run, ""))
	s.has("the state", s.state(), `"one"`, `"two"`)
}

func TestAllowOlderCommit(t *testing.T) {
	s := pair(t)
	_, first := s.landed("first", touch("a", "one"))
	_, second := s.landed("second", touch("b", "two"))
	s.equal("the second run's roots", planned(second), "roots/b (production)")
	s.applied(s.approve(first, ""))
	s.exited(first.Step("apply"), 0, "intent-executed", "yes")

	_, third := s.landed("third", touch("b", "three"))
	s.equal("the third run's roots", planned(third), "roots/b (production)")
	s.has("the log", s.refused(s.approve(second, ""), 44, "re-plan", "superseded").Log, "roots/b/three.tf")
	s.applied(s.approve(third, ""))
	s.has("the state", s.state(), `"one"`, `"two"`, `"three"`)
}

func TestOlderCommitPastGitHubsFileLimit(t *testing.T) {
	s := pair(t)
	_, first := s.landed("first", touch("a", "one"))
	_, second := s.landed("second", touch("b", "two"))
	flood := touch("b", "hidden")
	for i := range 320 {
		flood[fmt.Sprintf("docs/%d.md", i)] = "Words."
	}
	s.Commit("main", flood)
	s.has("the log", s.refused(s.approve(second, ""), 44, "re-plan", "superseded").Log, "roots/b/hidden.tf")
	s.applied(s.approve(first, ""))
}

func TestForcePushPlansWhatDiffers(t *testing.T) {
	s := pair(t)
	start := s.Hub.Tip("main")
	_, old := s.landed("first", touch("a", "one"))
	s.applied(s.approve(old, ""))
	s.Hub.Push("main", start)
	s.Commit("main", touch("b", "two"))
	run := s.play(githubtest.Trigger{Event: "push", Before: old.SHA})
	s.equal("the roots", planned(run), "roots/a (production), roots/b (production)")
	s.applied(s.approve(run, ""))
	s.lacks("the state", s.state(), `"one"`)
}

func TestApplyOnNever(t *testing.T) {
	s := example(t, "one-root", "apply-on", "never")
	run := s.play(onPush)
	s.ended(run, runtest.Success)
	s.exited(run.Step("report"), 0, "changes", "true", "seal", "", "matrix", "[]")
	s.equal("the state", s.state(), "")
}

func TestPushPlansMoreWhereItKnowsLess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change files
		fault  string
		want   string
	}{
		"an earlier run still waits":      {files{"README.md": "Words."}, "", ""},
		"its rules have changed":          {files{".tfseal.yml": "ignore: [docs]\n"}, "", "roots/a (production)"},
		"the ledger cannot be read":       {files{"README.md": "Words."}, "GET deployments", "roots/a (production), roots/b (production)"},
		"its run cannot be shown to wait": {files{"README.md": "Words."}, "GET {run_id}", "roots/a (production)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := pair(t)
			s.landed("first", touch("a", "one"))
			if c.fault != "" {
				s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: c.fault, Times: githubtest.Always})
			}
			s.Commit("main", c.change)
			if got := planned(s.discovered(onPush)); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("the roots are %q, want at least %q", got, c.want)
			}
		})
	}
}

func TestDeletedBranchSupersedesItsPlan(t *testing.T) {
	s := example(t, "monorepo")
	s.Commit("release", another("extra"))
	run := s.play(githubtest.Trigger{Event: "workflow_dispatch", Ref: "release"})
	s.Hub.Push("release", "")
	s.has("the log", s.refused(s.approve(run, ""), 44, "re-plan", "superseded").Log, "the branch was deleted")
}

// Version 1 kept no ledger. Its commit statuses say which changes it had not applied.
func TestUpgradeInMidRolloutLosesNothing(t *testing.T) {
	s := newScene(t, private, merged(root("roots/a", ""), root("roots/b", "")), "monorepo")
	s.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer", "alice"}})
	s.Hub.AddStatus(s.Hub.Tip("main"), githubtest.ActionsBot, githubtest.Status{Context: "tfseal", State: "success", Description: "Settled: applied"})
	s.Commit("early", touch("a", "early"))
	early := s.Hub.OpenPull(githubtest.Pull{Head: "early", Author: "alice"})
	waiting := s.Merge(early, githubtest.Squash).SHA
	s.Hub.AddStatus(waiting, githubtest.ActionsBot, githubtest.Status{Context: "tfseal", State: "pending", Description: "Waiting to apply c191b3cb4c701309 to production"})
	s.Hub.AddComment(early, githubtest.ActionsBot, `<!-- tfseal:v1 {"key":"6da0345903ee","run":1,"attempt":1,"head":"`+waiting+`","code":"c191b3cb4c701309","state":"waiting"} -->`+
		"\n## 🟢 SAFE TO APPLY\n\n⏳ **Waiting for approval** of `production`. Code `c191b3cb4c701309`.\n\nterraform_data.early\n")

	pull, run := s.landed("upgrade", files{"README.md": "A newer tfseal."})
	s.has("the comment", s.comment(pull), s.pullLink(early), "`alice`, `author` requested")
	s.has("the old comment", s.comment(early), code(run), "terraform_data.early")
	s.lacks("the old comment", s.comment(early), "Code `c191b3cb4c701309`")
	s.applied(s.approve(run, ""))
	s.has("the state", s.state(), `"early"`)
	s.has("the old status", s.status(waiting, "tfseal"), "success")
}
