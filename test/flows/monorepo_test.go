package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

func monorepo(t *testing.T, inputs ...string) *scene {
	t.Helper()
	return newScene(t, private, runtest.Example(t, "monorepo"), "monorepo", inputs...)
}

// touch adds a resource to one of the example's roots.
func touch(dir, name string) files {
	return files{"roots/" + dir + "/" + name + ".tf": resource(name, name)}
}

// pair is a repository with the roots a and b, and no .tfseal.yml.
func pair(t *testing.T, inputs ...string) *scene {
	t.Helper()
	s := newScene(t, private, merged(root("roots/a", ""), root("roots/b", "")), "monorepo", inputs...)
	s.inStep()
	return s
}

// inStep tells the ledger that main is applied as it stands, so that later runs plan only what they touch.
func (s *scene) inStep() {
	s.t.Helper()
	run := s.Start(nil, onPush)
	api, err := github.New(github.Options{Repository: s.Hub.Repository(), Token: run.Job(githubtest.JobSpec{}).Token, APIURL: s.Hub.URL(), HTTP: s.Hub.Client()})
	s.must(err)
	entry := ledger.Entry{Scope: schedule.Scope{Workflow: "tfseal", Ref: "refs/heads/main"}, Update: schedule.Update{Run: run.ID, Covers: run.SHA}}
	_, err = ledger.New(api, s.Hub.Now).Write(s.t.Context(), run.SHA, entry)
	s.must(err)
}

func (s *scene) discovered(trigger githubtest.Trigger) *runtest.Run {
	return s.Start(s.caller, trigger).PlayUntil("plan")
}

func TestDiscovery(t *testing.T) {
	s := monorepo(t)
	const (
		app      = "app (production), app (staging)"
		database = "database (production), database (staging)"
	)
	for name, c := range map[string]struct {
		change files
		want   string
	}{
		"root":      {touch("database", "extra"), database},
		"module":    {files{"modules/service/more.tf": "# more\n"}, app + ", " + database},
		"variables": {files{"environments/staging.tfvars": "environment = \"test\"\n"}, "app (staging), database (staging), network (staging)"},
	} {
		s.equal("the roots for a change to the "+name, planned(s.discovered(onPull(s.Propose(name, c.change)))), c.want)
	}
	manual := s.discovered(githubtest.Trigger{Event: "workflow_dispatch"})
	s.equal("the roots of a manual run", planned(manual), app+", "+database+", network (production), network (staging)")
}

func TestStatusIsReportedWhenNoRootIsTouched(t *testing.T) {
	s := monorepo(t)
	pull := s.Propose("words", files{"README.md": "Words."})
	s.ended(s.play(onPull(pull)), runtest.Success)
	s.equal("the status", s.status(s.head(pull), "tfseal"), "success: No changes")
	s.count("comments", len(s.Hub.Comments(pull)), 0)

	queued := s.play(githubtest.Trigger{Event: "merge_group", Pull: pull})
	s.equal("the queue's status", s.status(queued.SHA, "tfseal"), "success: No changes")
}

func TestWhatNoPlanCoversIsReported(t *testing.T) {
	s := pair(t)
	pull := s.Propose("topic", files{".github/workflows/new.yml": "name: new\n"}, "roots/b")
	s.ended(s.play(onPull(pull)), runtest.Success)
	s.has("the comment", s.comment(pull), ".github/workflows/new.yml")
	s.lacks("the comment on a root that had no resources", s.comment(pull), "roots/b")
}

func TestPromotion(t *testing.T) {
	s := monorepo(t)
	s.inStep()
	pull, run := s.landed("topic", files{"modules/service/more.tf": resource("more", "more")})
	s.count("plan jobs", len(run.Steps("plan")), 4)
	s.has("the comment", s.comment(pull), "4 of 4 roots", "| `app` | `staging` |", "| `database` | `production` |")
	s.has("the comment", s.comment(pull), "of `production`, once `staging` has applied")
	s.equal("the first environment", run.Waiting(), "staging")

	s.approve(run, "")
	s.equal("the next environment", run.Waiting(), "production")
	s.has("staging's state", s.stateOf("app-staging")+s.stateOf("database-staging"), "staging-app", "staging-database")
	s.lacks("the state", s.state(), "production")
	s.has("the comment", s.comment(pull), "**Applied** to `staging`", "**Waiting for approval** of `production`")
	s.has("the status", s.status(run.SHA, "tfseal"), "pending", "production")

	s.applied(s.approve(run, ""))
	s.has("the state", s.state(), "production-app", "production-database")
	s.has("the comment", s.comment(pull), "## ✅ Applied", "**Applied** to `production`, approved by `reviewer`")
	s.has("the status", s.status(run.SHA, "tfseal"), "success")
	s.count("receipts", len(s.receipts(run)), 4)
}

func TestFailureStopsThePromotion(t *testing.T) {
	s := monorepo(t)
	s.inStep()
	pull, run := s.landed("topic", files{"roots/database/bad.tf": "resource \"terraform_data\" \"bad\" {\n provisioner \"local-exec\" { command = \"false\" }\n}"})
	s.refused(s.approve(run, ""), 1, "recover", "failed")
	s.has("the comment", s.comment(pull), "**Needs recovery** in `staging`", "**Not applied** to `production`")

	// The gate holds too, where a workflow has no needs to stop the job.
	s.must(run.Approve("reviewer", "production", ""))
	s.idle(s.exited(s.applyAlone(run, stages(s, run)[1].Seal), 57, "reason", "upstream"))
	// Nor does the order go with the artifact that holds it.
	planSeal := digest(s.unzip(s.artifact(run, "tfplan-production-"))["manifest.json"])
	s.has("the log", s.exited(s.applyAlone(run, planSeal), 41).Log, "order of promotion")
	s.equal("production's state", s.stateOf("database-production"), "")
}

func TestOneCodeCoversExactlyTheSet(t *testing.T) {
	s := pair(t, "require-code", "true")
	_, run := s.landed("topic", merged(touch("a", "one"), touch("b", "two")))
	oneSeal := digest(s.unzip(artifacts(run, "tfplan-")[0])["manifest.json"])
	s.refused(s.approve(run, oneSeal[:16]), 43, "hold", "approval")
	s.equal("the state", s.state(), "")

	run.RerunFailed("reviewer")
	s.applied(s.approve(run.Play(), code(run)))
	s.has("the state", s.state(), `"one"`, `"two"`)
}

func TestWorstRootComesFirst(t *testing.T) {
	s := newScene(t, private, merged(root("roots/a", ""), root("roots/b", resource("database", "rows")), files{".tfseal.yml": holdsData}), "monorepo")
	s.seed("roots/b")
	pull, run := s.landed("topic", merged(touch("a", "one"), root("roots/b", "")))
	comment := s.comment(pull)
	if a, b := strings.Index(comment, "`roots/a`"), strings.Index(comment, "`roots/b`"); b < 0 || a < b {
		t.Errorf("roots/b is not first:\n%s", comment)
	}
	// A plain click applies no part of a set that holds a DO NOT APPLY.
	s.ended(s.approve(run, ""), runtest.Failure)
	s.count("apply steps", len(run.Steps("apply")), 0)
}

func TestMissingRootIsNeverUnchanged(t *testing.T) {
	s := pair(t)
	pull := s.Propose("topic", merged(touch("a", "one"), touch("b", "two")))
	lost := false
	s.Hub.Intercept(func(r githubtest.Request) githubtest.Kind {
		if r.Job == "plan" && !lost {
			lost = true
			runtest.Kill()
		}
		return ""
	})
	run := s.play(s.Merge(pull, githubtest.Squash))
	s.ended(run, runtest.Failure)
	s.exited(run.Step("report"), 1, "matrix", "[]", "verdict", "do-not-apply")
	s.has("the comment", s.comment(pull), "Plan failed", "| `roots/a` | `production` |", "left no result")
	s.has("the status", s.status(run.SHA, "tfseal"), "failure")

	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	s.count("plan steps", len(run.Steps("plan")), 3)
	s.has("the state", s.state(), `"one"`, `"two"`)
}

// Another workflow's board knows nothing of this one's plans, so only the gate can stop them.
func TestOutputsChangeBehindAWaitingPlan(t *testing.T) {
	s := newScene(t, private, merged(root("roots/network", ""), root("roots/app", ""),
		files{".tfseal.yml": "roots:\n  - {path: roots/app, depends-on: [roots/network]}\n  - path: roots/network\n"}), "monorepo")
	s.inStep()
	pull, app := s.landed("app", touch("app", "one"))
	other := runtest.LoadCaller("pull-request").Set("working-directory", "roots/network")
	other.Path = ".github/workflows/network.yml"
	network := s.Start(other, onPull(s.Propose("network", files{"roots/network/id.tf": `output "id" { value = 2 }`}))).Play()
	s.applied(s.approve(network, ""))

	s.idle(s.refused(s.approve(app, ""), 57, "re-plan", "upstream"))
	s.has("the comment", s.comment(pull), "roots/network (production) was applied after this plan was made")
	followUps := s.FollowUps(s.caller)
	if len(followUps) != 1 {
		t.Fatalf("%d follow-up runs:\n%s%s", len(followUps), app.Step("conclude").Log, s.comment(pull))
	}
	s.applied(s.approve(followUps[0].Play(), ""))
}

func TestRivalPullRequests(t *testing.T) {
	s := pair(t)
	first, second, other := s.Propose("first", touch("a", "one")), s.Propose("second", touch("a", "two")), s.Propose("other", touch("b", "three"))
	for _, pull := range []int{first, other, second} {
		s.play(onPull(pull))
	}
	s.has("the comment", s.comment(second), s.pullLink(first))
	s.lacks("the comment", s.comment(second), s.pullLink(other))

	s.Hub.ClosePull(first)
	s.play(onPull(second))
	s.lacks("the comment", s.comment(second), s.pullLink(first))
}

func TestApprovalNone(t *testing.T) {
	repository := merged(root("roots/a", ""), files{".tfseal.yml": holdsData + "environments:\n  - {name: dev, approval: none}\nroots:\n  - {path: roots/a, environment: dev}\n"})
	s := newScene(t, private, repository, "monorepo")
	s.Secrets["TFSEAL_KEY"] = s.Key
	pull, run := s.landed("make", touch("a", "database"))
	s.applied(run)
	if r := s.receipt(run); r.Approval != nil || r.Mode != "none" {
		t.Errorf("the receipt has the mode %s and the approval %v", r.Mode, r.Approval)
	}
	s.has("the comment", s.comment(pull), "approved by nobody")

	stale := s.Start(s.caller, s.Merge(s.Propose("more", touch("a", "more")), githubtest.Squash)).PlayUntil("apply-1")
	push := s.Merge(s.Propose("drop", nil, "roots/a/database.tf"), githubtest.Squash)
	s.idle(s.refused(stale.Play(), 44, "re-plan", "superseded"))
	s.idle(s.refused(s.play(push), 53, "hold", "verdict"))
	s.has("the state", s.state(), `"database"`)
}

func TestDrift(t *testing.T) {
	s := newScene(t, public, runtest.Example(t, "drift"), "drift")
	schedule := githubtest.Trigger{Event: "schedule"}
	for range 2 {
		s.exited(s.play(schedule).Step("drift"), 0, "changes", "true")
	}
	issues := s.Hub.Issues()
	s.count("issues", len(issues), 1)
	s.has("the issue", issues[0].State+" "+issues[0].Title+issues[0].Body, "open Drift in infra (production)", "terraform_data.service")
	s.equal("the state", s.state(), "")

	s.seed("infra")
	s.Commit("topic", nil)
	s.ended(s.play(githubtest.Trigger{Event: "workflow_dispatch", Ref: "topic"}), runtest.Success)
	s.equal("the issue after a run on another branch", s.Hub.Issues()[0].State, "open")
	s.Commit("main", files{"infra/broken.tf": "resource {"})
	s.ended(s.play(schedule), runtest.Failure)
	s.equal("the issue after a failed plan", s.Hub.Issues()[0].State, "open")

	s.Commit("main", nil, "infra/broken.tf")
	run := s.play(schedule)
	s.exited(run.Step("drift"), 0, "changes", "false")
	s.equal("the issue", s.Hub.Issues()[0].State, "closed")
	s.count("plans uploaded", len(artifacts(run, "tfplan-")), 0)
	s.count("statuses", len(s.Hub.Statuses(run.SHA)), 0)
}

func TestOneFolderTwiceInOneJob(t *testing.T) {
	twin := "  - {path: infra, name: %[1]s, backend-config: [path=/var/tmp/tfseal-example/%[1]s.tfstate], var-files: [%[1]s.tfvars]}\n"
	s := newScene(t, private, files{
		".tfseal.yml":       "roots:\n" + fmt.Sprintf(twin, "east") + fmt.Sprintf(twin, "west"),
		"infra/main.tf":     "terraform {\n backend \"local\" {}\n}\nvariable \"region\" {}\nresource \"random_pet\" \"a\" { prefix = var.region }\n",
		"infra/east.tfvars": `region = "eastern"`, "infra/west.tfvars": `region = "western"`,
	}, "monorepo")
	run := s.Start(nil, onPush)
	step := func(inputs ...string) *runtest.Step {
		return s.exited(run.Alone(githubtest.JobSpec{}, "", append(inputs, "encryption-recipient", s.Vars["TFSEAL_RECIPIENT"])...), 0)
	}
	order := step("command", "discover").Outputs["order"]
	step("command", "plan", "order", order)
	seal := step("command", "report", "order", order).Outputs["seal"]
	s.must(run.Approve("reviewer", "production", ""))
	apply := s.exited(s.applyAlone(run, seal), 0, "converged", "yes")
	s.count("receipt paths", len(strings.Fields(apply.Outputs["receipt-path"])), 2)
	s.has("the eastern state", s.stateOf("east"), "eastern-")
	s.has("the western state", s.stateOf("west"), "western-")
}
