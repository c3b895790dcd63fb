package gate

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/pkg/record"
)

const (
	fix      = "Fix the cause"
	newPlan  = "Make a new plan"
	notOurs  = "The approval is not for this plan"
	down     = "unknown: it is down"
	notFound = "unknown: not found"
	week     = "between 2026-03-01T12:00:00Z and 2026-03-08T12:00:00Z"
)

var useCases = []admitCase{
	{"applied before", push, func(e *Evidence) { e.Use = Use{State: Applied, Where: "run 99"} },
		refused(52, "already-used", replan, failure{"earlier use of this seal", "none", "applied by run 99", "A plan applies once"})},
	{"started before", push, func(e *Evidence) { e.Use = Use{State: Started, Where: "run 99"} },
		refused(52, "already-used", "recover", failure{"earlier use of this seal", "none", "started and not completed by run 99", "check the state lock"})},
	{"rejected before, whatever GitHub lists now", push, func(e *Evidence) { e.Use = Use{State: Rejected, Where: "second"} }, void("second")},
	{"use unreadable", push, func(e *Evidence) { e.Use.Err = errDown },
		refused(52, "already-used", hold, failure{"earlier use of this seal", "none", down, fix})},
	{"use not looked up", push, func(e *Evidence) { e.Use = Use{} },
		refused(52, "already-used", hold, failure{"earlier use of this seal", "none", notFound, newPlan})},
}

func badBytes(name, expected, actual string) outcome {
	return refused(41, "plan-digest", hold, failure{name, expected, actual, "the bundle is lost or altered"})
}

var bundleCases = []admitCase{
	{"another manifest", push, func(e *Evidence) { e.Bundle.Manifest = is(otherSeal) }, badBytes("seal", seal, otherSeal)},
	{"another manifest is compared with nothing", push, func(e *Evidence) { e.Bundle.Manifest, e.Here = is(otherSeal), Here{} }, badBytes("seal", seal, otherSeal)},
	{"no bundle", push, func(e *Evidence) { e.Manifest, e.Bundle = nil, Bundle{Manifest: Fact{Err: errDown}} }, badBytes("seal", seal, down)},
	{"no seal on either side", push, func(e *Evidence) { e.Seal, e.Bundle.Manifest = "", Fact{} }, badBytes("seal", "", notFound)},
	{"no manifest", push, func(e *Evidence) { e.Manifest = nil }, badBytes("seal", "a readable manifest in the set "+seal, seal)},
	{"not in the approved set", push, func(e *Evidence) { e.Set = record.NewSet([]string{otherSeal}, false) },
		badBytes("seal", "a readable manifest in the set "+otherSeal, seal)},
	{"another review", push, func(e *Evidence) { e.Bundle.Review = is("other") }, badBytes("review digest", "review", "other")},
	{"another payload", push, func(e *Evidence) { e.Bundle.Payload = is("other") }, badBytes("payload digest", "payload", "other")},
	{"another plan", push, func(e *Evidence) { e.Bundle.Plan = is("other") }, badBytes("plan digest", planDigest, "other")},
	{"an error outweighs a right value", push, func(e *Evidence) { e.Bundle.Plan.Err = errDown }, badBytes("plan digest", planDigest, down)},
	{"no plan digest on either side", push, func(e *Evidence) { e.Manifest.Contents.PlanDigest, e.Bundle.Plan = "", Fact{} }, badBytes("plan digest", "", notFound)},
	{"approval of 64 zeros", local, func(e *Evidence) { e.Authority.File.PlanDigest = new(strings.Repeat("0", 64)) },
		refused(41, "plan-digest", hold, failure{"plan digest in the approval", strings.Repeat("0", 64), planDigest, notOurs})},
	{"approval of a pending plan", local, func(e *Evidence) { e.Authority.File.PlanDigest = nil },
		refused(41, "plan-digest", hold, failure{"plan digest in the approval", "null (a plan is pending)", planDigest, notOurs})},
	{"approval of another seal", local, func(e *Evidence) { e.Authority.File.Seal = otherSeal },
		refused(41, "plan-digest", hold, failure{"seal in the approval", otherSeal, seal, notOurs})},
	{"approval that names no seal", local, func(e *Evidence) { e.Authority.File.Seal = "" }, applies},
}

func changed(actual string) outcome {
	return refused(42, "source-digest", replan, failure{"source digest", "source", actual, "Apply from the source that was planned"})
}

var sourceCases = []admitCase{
	{"changed source", push, func(e *Evidence) { e.Here.Source = is("other") }, changed("other")},
	{"changed files are named", push, func(e *Evidence) { e.Here.Source, e.Here.SourceChanges = is("other"), []string{"a.tf", "b.sh"} }, changed("other (a.tf, b.sh)")},
	{"many changed files are counted", push, func(e *Evidence) {
		e.Here.Source, e.Here.SourceChanges = is("other"), strings.Split("abcdefghijkl", "")
	},
		changed("other (a, b, c, d, e, f, g, h, i, j, and 2 more)")},
	{"unreadable source", push, func(e *Evidence) { e.Here.Source = Fact{Err: errDown} },
		refused(42, "source-digest", hold, failure{"source digest", "source", down, fix})},
	{"approval of other source", local, func(e *Evidence) { e.Authority.File.SourceDigest = "other" },
		refused(42, "source-digest", replan, failure{"source digest in the approval", "other", "source", notOurs})},
}

func wrongRun(name, expected, actual string) outcome {
	return refused(45, "revision", hold, failure{name, expected, actual, "in the run that made it"})
}

func foreign(actual string) outcome {
	return refused(45, "revision", hold, failure{"origin of the plan", "this repository's own code", actual, "push it to a branch of this repository"})
}

func fork(e *Evidence) { e.Here.RepositoryID, e.Here.HeadRepositoryID = 1, 2 }

var originCases = []admitCase{
	{"another checkout", push, func(e *Evidence) { e.Here.Checkout = is("other") },
		refused(45, "revision", hold, failure{"checked-out commit", "CHECKOUT", "other", "Check out the commit that was planned"})},
	{"another checkout, locally", local, func(e *Evidence) { e.Here.Checkout = is("other") },
		refused(45, "revision", hold, failure{"checked-out commit", "CHECKOUT", "other", "Check out the commit that was planned"})},
	{"another repository", push, func(e *Evidence) { e.Manifest.Origin.Repository = "org/other" }, wrongRun("repository", "org/infra", "org/other")},
	{"another run", push, func(e *Evidence) { e.Manifest.Origin.RunID = 99 }, wrongRun("run", "100", "99")},
	{"no run on either side", push, func(e *Evidence) { e.Manifest.Origin.RunID, e.Here.RunID = 0, 0 }, wrongRun("run", "", notFound)},
	{"another head of the run", push, func(e *Evidence) { e.Here.Head = "other" }, wrongRun("head of the run", "other", "HEAD")},
	{"a fork", pull, fork, foreign("a fork's code")},
	{"a fork, by command", command, fork, foreign("a fork's code")},
	{"a fork, with no approval needed", nobody, fork, foreign("a fork's code")},
	{"planned on pull_request_target", push, func(e *Evidence) { e.Manifest.Origin.Event = "pull_request_target" }, foreign("a pull_request_target run")},
	{"applied on pull_request_target", push, func(e *Evidence) { e.Here.Event = "pull_request_target" }, foreign("a pull_request_target run")},
	{"planned on no event", push, func(e *Evidence) { e.Manifest.Origin.Event = "" }, foreign("a run whose event is not known")},
	{"applied on no event", push, func(e *Evidence) { e.Here.Event = "" }, foreign("a run whose event is not known")},
	{"a local plan and approval inside a run", local, func(e *Evidence) {
		e.Here.Repository, e.Here.RunID, e.Here.Head, e.Here.Event = "org/infra", 100, "HEAD", "push"
	}, wrongRun("repository", "org/infra", notFound).and(failure{"run", "100", notFound, "in the run that made it"})},
}

var machineCases = []admitCase{
	{"another directory", push, func(e *Evidence) { e.Here.Directory = is("/other/app") },
		refused(46, "working-directory", hold, failure{"working directory", "/repo/app", "/other/app", "allow-different-directory"})},
	{"another directory, allowed", local, func(e *Evidence) {
		e.Here.Directory, e.Authority.File.Context.Directory, e.AllowDifferentDirectory = is("/other/app"), "/other/app", true
	}, applies},
	{"another root is never allowed", push, func(e *Evidence) { e.Here.RelativeDirectory, e.AllowDifferentDirectory = "db", true },
		refused(46, "working-directory", hold, failure{"root in the repository", "app", "db", "Set working-directory"})},
	{"approval for another directory", local, func(e *Evidence) { e.Authority.File.Context.Directory = "/other" },
		refused(46, "working-directory", hold, failure{"working directory in the approval", "/other", "/repo/app", notOurs})},
	{"another executable", push, func(e *Evidence) { e.Here.Executable = is("other") },
		refused(47, "executable", hold, failure{"executable digest", "executable", "other", "Use the same executable"})},
	{"approval for another executable", local, func(e *Evidence) { e.Authority.File.Context.ExecutableDigest = "other" },
		refused(47, "executable", hold, failure{"executable digest in the approval", "other", "executable", notOurs})},
	{"another platform", push, func(e *Evidence) { e.Here.Platform = "linux/arm64" },
		refused(48, "platform", hold, failure{"platform", "linux/amd64", "linux/arm64", "same operating system"})},
	{"approval for no platform", local, func(e *Evidence) { e.Authority.File.Context.Platform = "" },
		refused(48, "platform", hold, failure{"platform in the approval", "", "linux/amd64", notOurs})},
}

var timeCases = []admitCase{
	{"the last moment", push, func(e *Evidence) { e.Now = planned.AddDate(0, 0, 7) }, applies},
	{"a second too late", push, func(e *Evidence) { e.Now = planned.AddDate(0, 0, 7).Add(time.Second) },
		refused(51, "expired", replan, failure{"time of apply", week, "2026-03-08T12:00:01Z", newPlan})},
	{"max-age shortens a plan's life", push, func(e *Evidence) { e.MaxAge = time.Minute },
		refused(51, "expired", replan, failure{"time of apply", "between 2026-03-01T12:00:00Z and 2026-03-01T12:01:00Z", "2026-03-01T13:00:00Z", newPlan})},
	{"max-age never lengthens it", push, func(e *Evidence) { e.MaxAge, e.Now = 1000*time.Hour, planned.AddDate(0, 0, 8) },
		refused(51, "expired", replan, failure{"time of apply", week, "2026-03-09T12:00:00Z", newPlan})},
	{"no expiry", push, func(e *Evidence) { e.Manifest.Origin.ExpiresAt = time.Time{} },
		refused(51, "expired", replan, failure{"time of apply", "between 2026-03-01T12:00:00Z and 0001-01-01T00:00:00Z", "2026-03-01T13:00:00Z", newPlan})},
	{"no time of creation", push, func(e *Evidence) { e.Manifest.Origin.CreatedAt = time.Time{} },
		refused(51, "expired", hold, failure{"time of apply", "between 0001-01-01T00:00:00Z and 2026-03-08T12:00:00Z", "2026-03-01T13:00:00Z", "clock"})},
	{"a clock a little behind", push, func(e *Evidence) { e.Now = planned.Add(-10 * time.Minute) }, applies},
	{"a clock far behind", push, func(e *Evidence) { e.Now = planned.Add(-11 * time.Minute) },
		refused(51, "expired", hold, failure{"time of apply", week, "2026-03-01T11:49:00Z", "clock"})},
}

func TestUse(t *testing.T)     { runCases(t, useCases) }
func TestBundle(t *testing.T)  { runCases(t, bundleCases) }
func TestSource(t *testing.T)  { runCases(t, sourceCases) }
func TestOrigin(t *testing.T)  { runCases(t, originCases) }
func TestMachine(t *testing.T) { runCases(t, machineCases) }
func TestTime(t *testing.T)    { runCases(t, timeCases) }

func TestZeroEvidenceIsRefused(t *testing.T) {
	expect(t, Admit(Evidence{}), refused(52, "already-used", hold,
		failure{"earlier use of this seal", "none", notFound, newPlan}, failure{"seal", "", notFound, newPlan}))
}

// A receipt lists the checks that passed, too.
func TestEachModeMakesItsChecks(t *testing.T) {
	const (
		bytes   = "earlier use of this seal; seal; review digest; payload digest; plan digest; "
		hosted  = bytes + "source digest; approval mode; environment; approval; rules that the plan was reviewed under; "
		pushed  = "live head; "
		pulled  = "live head; pull request; base branch; source scope on the base branch since BASE; "
		machine = "checked-out commit; repository; run; head of the run; origin of the plan; " +
			"root in the repository; working directory; executable digest; platform; time of apply; verdict"
	)
	for name, c := range map[string]struct {
		evidence Evidence
		want     string
	}{
		"push":    {push(), hosted + "rejection of this plan; " + pushed + machine},
		"pull":    {pull(), hosted + "rejection of this plan; " + pulled + machine},
		"command": {command(), hosted + pushed + machine},
		"nobody":  {nobody(), hosted + pushed + machine},
		"local": {local(), bytes + "plan digest in the approval; seal in the approval; source digest; source digest in the approval; " +
			"approval mode; approval; status of the approval; live head; checked-out commit; root in the repository; " +
			"working directory; working directory in the approval; executable digest; executable digest in the approval; " +
			"platform; platform in the approval; time of apply; verdict"},
	} {
		t.Run(name, func(t *testing.T) {
			c.evidence.Here.SourceChanges = []string{"a hint that only a failure shows"}
			checks := Admit(c.evidence)
			expect(t, checks, applies)
			var names []string
			for _, check := range checks {
				names = append(names, check.Name)
				if check.Expected == "" || check.Actual == "" || strings.Contains(check.Actual, "hint") || check.Next != "" || check.Decision != "" {
					t.Errorf("a passed check has both values and nothing else, but this is %+v", check)
				}
			}
			if diff := cmp.Diff(strings.Split(c.want, "; "), names); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// Faults are added from the last check to the first, so each takes over the exit code.
func TestFirstFailureGivesTheExitCodeAndGravestTheDecision(t *testing.T) {
	e := push()
	for i, step := range []struct {
		fault    func()
		exit     int
		decision record.Decision
	}{
		{func() { after(Use{State: Unused})(&e) }, 57, hold},
		{func() { e.Manifest.Contents.Verdict = "do-not-apply" }, 53, hold},
		{func() { e.MaxAge = time.Second }, 51, replan},
		{func() { e.Here.Platform = "other" }, 48, replan},
		{func() { e.Here.Executable = is("other") }, 47, replan},
		{func() { e.Here.Directory = is("other") }, 46, replan},
		{func() { e.Here.Checkout = is("other") }, 45, replan},
		{func() { e.Standing.Head = is("other") }, 44, replan},
		{func() { e.reviewed() }, 43, replan},
		{func() { e.Here.Source = is("other") }, 42, replan},
		{func() { e.Bundle.Plan = is("other") }, 41, replan},
		{func() { e.Use.State = Started }, 52, "recover"},
	} {
		step.fault()
		checks := Admit(e)
		decision, reason := checks.Decide()
		if reason.ExitCode() != step.exit || decision != step.decision || len(checks.Failed()) != i+1 {
			t.Errorf("got %d, %s and %d failures, want %d, %s and %d", reason.ExitCode(), decision, len(checks.Failed()), step.exit, step.decision, i+1)
		}
	}
}
