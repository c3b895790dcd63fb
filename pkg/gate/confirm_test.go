package gate

import (
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
)

type confirmCase struct {
	name   string
	change func(*Setup)
	want   outcome
}

func (c confirmCase) checks() record.Checks {
	e := local()
	s := Setup{
		Manifest: e.Manifest, File: e.Authority.File,
		Modules: is("modules"), Version: is("1.9.0"), Workspace: is("default"), Backend: is("s3 state"), Review: is("review"), Verdict: is("safe"),
	}
	c.change(&s)
	return Confirm(s)
}

var confirmCases = []confirmCase{
	{"as planned", func(*Setup) {}, applies},
	{"as planned, on GitHub", func(s *Setup) { s.File = nil }, applies},
	{"no evidence", func(s *Setup) { *s = Setup{} }, badBytes("manifest", "a manifest", "none")},
	{"another remote module", func(s *Setup) { s.Modules, s.ModuleChanges = is("other"), []string{"vpc"} },
		refused(42, "source-digest", replan, failure{"remote modules", "modules", "other (vpc)", "Pin the module"})},
	{"another version", func(s *Setup) { s.Version = is("1.9.1") },
		refused(49, "version", hold, failure{"tool version", "1.9.0", "1.9.1", "Use the version that made the plan"})},
	{"approval for another version", func(s *Setup) { s.File.Context.Version = "1.8.0" },
		refused(49, "version", hold, failure{"tool version in the approval", "1.8.0", "1.9.0", notOurs})},
	{"another workspace", func(s *Setup) { s.Workspace = is("blue") },
		refused(50, "workspace", hold, failure{"workspace", "default", "blue", "TF_WORKSPACE"})},
	{"approval for another workspace", func(s *Setup) { s.File.Context.Workspace = "blue" },
		refused(50, "workspace", hold, failure{"workspace in the approval", "blue", "default", notOurs})},
	{"another backend", func(s *Setup) { s.Backend = is("local") },
		refused(54, "backend", hold, failure{"backend", "s3 state", "local", "Only credentials may differ"})},
	{"no backend on either side", func(s *Setup) { s.Manifest.Context.Backend, s.Backend = "", Fact{} },
		refused(54, "backend", hold, failure{"backend", "", notFound, "Only credentials may differ"})},
	{"a state that goes with the job", func(s *Setup) { s.FleetingState = "in the checkout" },
		refused(54, "backend", replan, failure{"place of the state", "one that outlives the job", "in the checkout", "Give the root a backend"})},
	{"another review", func(s *Setup) { s.Review = is("other") },
		refused(55, "review", hold, failure{"review made again", "review", "other", newPlan})},
	{"the review cannot be made", func(s *Setup) { s.Review = Fact{Err: errDown} },
		refused(55, "review", hold, failure{"review made again", "review", down, fix})},
	{"a manifest milder than its review", func(s *Setup) { s.Verdict = is("do-not-apply") },
		refused(55, "review", hold, failure{"verdict made again", "safe", "do-not-apply", newPlan})},
	{"every failure is reported, in order", func(s *Setup) { s.Version, s.Workspace, s.Backend, s.Review = is("x"), is("x"), is("x"), is("x") },
		refused(49, "version", hold, failure{"tool version", "1.9.0", "x", "version"}, failure{"workspace", "default", "x", "workspace"},
			failure{"backend", "s3 state", "x", "backend"}, failure{"review made again", "review", "x", newPlan})},
}

func TestConfirm(t *testing.T) {
	for _, c := range confirmCases {
		t.Run(c.name, func(t *testing.T) { expect(t, c.checks(), c.want) })
	}
}
