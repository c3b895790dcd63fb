package gate

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
)

// stageCase is one call of the gate after Admit, and what it must say.
type stageCase struct {
	name   string
	checks func() record.Checks
	want   outcome
}

const recovers = record.DecisionRecover

func tracking(digest string) *record.Manifest {
	m := push().Manifest
	m.Source.TrackedDigest, m.Context.Tool = digest, "tofu"
	return m
}

func prepared(planned string, here Machine) func() record.Checks {
	return func() record.Checks { return Prepared(tracking(planned), here) }
}

func lastLook(change func(*Checkout)) func() record.Checks {
	return func() record.Checks {
		now := Checkout{Source: Files{Digest: is("source")}, Tracked: Files{Digest: is("tracked")}}
		change(&now)
		return Unchanged(tracking("tracked"), now)
	}
}

func given(checks record.Checks) func() record.Checks { return func() record.Checks { return checks } }

func withExecutable(here Fact) func() record.Checks {
	return given(record.Checks{sameExecutable("executable", here)})
}

var edited = Files{Digest: is("other"), Changes: []string{"run.sh (changed)"}}

func ofUnit(unitDigest string) *record.Manifest {
	m := push().Manifest
	m.Context.Directory, m.Context.Terragrunt = "/work/app", &record.Terragrunt{ExecutableDigest: "terragrunt", UnitDigest: unitDigest}
	return m
}

func withTerragrunt(here Fact, moved bool) func() record.Checks {
	return func() record.Checks { return SameTerragrunt(ofUnit(""), here, moved) }
}

func generated(planned, here string) func() record.Checks {
	return func() record.Checks { return SameUnit(ofUnit(planned), here) }
}

var stageCases = []stageCase{
	{"the same Terragrunt", withTerragrunt(is("terragrunt"), false), applies},
	{"another Terragrunt", withTerragrunt(is("other"), false),
		refused(47, "executable", hold, failure{"Terragrunt's digest", "terragrunt", "other", "terragrunt-path"})},
	{"no Terragrunt", withTerragrunt(Fact{Err: MissingProgram{errDown}}, false),
		refused(69, "missing-program", hold, failure{"Terragrunt's digest", "terragrunt", down, "again"})},
	{"a cache elsewhere", withTerragrunt(is("terragrunt"), true),
		refused(46, "working-directory", hold, failure{"directory of Terragrunt's cache", "/work/app", "another", "plan's directory"})},
	{"the same generated unit", generated("unit", "unit"), applies},
	{"a unit whose source has moved", generated("unit", "other"),
		refused(42, "source-digest", replan, failure{"generated unit", "unit", "other", "Pin the unit's source"})},
	{"prepared as planned", prepared("tracked", Machine{Tracked: Files{Digest: is("tracked")}}), applies},
	{"an edited tracked file", prepared("tracked", Machine{Tracked: edited}),
		refused(42, "source-digest", replan, failure{"tracked files", "tracked", "other (run.sh (changed))", "list the file in carry"})},
	{"no tracked files to compare", prepared("tracked", Machine{}), refused(42, "source-digest", hold, failure{"tracked files", "tracked", notFound, "carry"})},
	{"version 1, as committed", prepared("", Machine{Tracked: Files{Digest: is("tracked")}}), applies},
	{"version 1, edited", prepared("", Machine{Tracked: edited}),
		refused(42, "source-digest", replan, failure{"tracked files", "as committed", "changed (run.sh (changed))", "carry"})},
	{"version 1, unknown", prepared("", Machine{}), refused(42, "source-digest", hold, failure{"tracked files", "as committed", notFound, "carry"})},
	{"an overridden provider", prepared("tracked", Machine{Tracked: Files{Digest: is("tracked")}, ProviderOverrides: []string{"TF_REATTACH_PROVIDERS"}}),
		refused(47, "executable", hold, failure{"provider overrides", "none", "TF_REATTACH_PROVIDERS", "Remove that setting"})},

	{"the executable that planned", withExecutable(is("executable")), applies},
	{"an executable that cannot be read", withExecutable(Fact{Err: errDown}), refused(47, "executable", hold, failure{"executable digest", "executable", down, "again"})},
	{"no executable", withExecutable(Fact{Err: MissingProgram{errDown}}), refused(69, "missing-program", hold, failure{"executable digest", "executable", down, "again"})},
	{"init finds another backend", given(OtherBackend(push().Manifest, "local")), refused(54, "backend", hold, failure{"backend", "s3 state", "local", "Only credentials"})},
	{"init finds no workspace", given(OtherWorkspace(push().Manifest, "blue")), refused(50, "workspace", hold, failure{"workspace", "default", "blue", "TF_WORKSPACE"})},

	{"unchanged to the last", lastLook(func(*Checkout) {}), applies},
	{"source edited during init", lastLook(func(c *Checkout) { c.Source = edited }),
		refused(42, "source-digest", replan, failure{"source digest, just before apply", "source", "other (run.sh (changed))", "carry"})},
	{"a tracked file edited during init", lastLook(func(c *Checkout) { c.Tracked = edited }),
		refused(42, "source-digest", replan, failure{"tracked files, just before apply", "tracked", "other (run.sh (changed))", "carry"})},
	{"a carried file edited during init", lastLook(func(c *Checkout) { c.CarriedChanges = []string{"a.zip"} }),
		refused(42, "source-digest", hold, failure{"carried files, just before apply", "unchanged", "changed (a.zip)", "Stop whatever writes"})},

	{"a recorded start", given(Recorded(record.Checks{{Passed: true}})), applies},
	{"no recorded start", given(Recorded(nil)), refused(1, "failed", hold, failure{"start", "success", "it was not recorded", "Nothing was changed"})},
	{"a stale plan", given(Stale("serial 1", "serial 2")), refused(56, "stale", replan, failure{"state", "serial 1", "serial 2", "Something else was applied"})},
	{"a held lock", given(Locked("held")), refused(1, "locked", hold, failure{"state lock", "free", "held", "force-unlock"})},
}

func TestStagesAfterAdmit(t *testing.T) {
	for _, c := range stageCases {
		t.Run(c.name, func(t *testing.T) { expect(t, c.checks(), c.want) })
	}
}

func TestStillCurrent(t *testing.T) {
	expect(t, StillCurrent(push().Manifest, Standing{Head: is("NEWER")}), refused(44, "superseded", replan, failure{"live head, just before apply", "HEAD", "NEWER", "newer commit"}))
}

func creates(addresses ...string) (operations []record.Operation) {
	for _, address := range addresses {
		operations = append(operations, record.Operation{Address: address, Action: "create"})
	}
	return operations
}

func TestCompleted(t *testing.T) {
	stopped := func(expected, actual, next string) outcome {
		return refused(1, "failed", recovers, failure{"apply", expected, actual, next})
	}
	for name, c := range map[string]struct {
		ending Ending
		answer record.Answer
		want   outcome
	}{
		"all done": {Ending{Execution: &record.Execution{Done: creates("a")}, Succeeded: true}, record.Yes, applies},
		"an error": {Ending{Execution: &record.Execution{Done: creates("a")}, Failure: "it failed"}, record.No, stopped("exit code 0", "it failed (1 done, 0 not)", "Fix the cause")},
		"a failed action that let the apply go on": {Ending{Execution: &record.Execution{NotDone: creates("action.a")}, Succeeded: true}, record.No,
			stopped("no failure", "exit code 0, after a failure of action.a (0 done, 1 not)", "Fix the cause")},
		"a rescued state": {Ending{Execution: &record.Execution{RescuedState: "here"}, Failure: "it failed"}, record.No,
			stopped("exit code 0", "it failed (0 done, 0 not)", "the only copy is here. Before anything else, fetch it (tfseal open decrypts it) and run: tofu state push")},
		"a part of a state": {Ending{Execution: new(record.Execution), Failure: "it failed", StateLost: true}, record.No,
			stopped("exit code 0", "it failed (0 done, 0 not)", "do not push that file")},
	} {
		t.Run(name, func(t *testing.T) {
			answer, checks := Completed(tracking(""), c.ending)
			concludes(t, answer, c.answer, checks, &c.want)
		})
	}
}

// concludes wants no checks at all if want is nil.
func concludes(t *testing.T, got, answer record.Answer, checks record.Checks, want *outcome) {
	t.Helper()
	if got != answer || want == nil && len(checks) > 0 {
		t.Errorf("the answer is %s with %+v, want %s", got, checks, answer)
	}
	if want != nil {
		expect(t, checks, *want)
	}
}

func TestIntentExecuted(t *testing.T) {
	for _, c := range []struct {
		head   Fact
		answer record.Answer
		want   *outcome
	}{
		{is("HEAD"), record.Yes, &applies},
		{Fact{Err: errDown}, record.NotChecked, nil},
		{is("NEWER"), record.No, new(refused(44, "superseded", recovers, failure{"live head, after apply", "HEAD", "NEWER", "The plan was applied"}))},
	} {
		answer, checks := IntentExecuted(push().Manifest, Standing{Head: c.head})
		concludes(t, answer, c.answer, checks, c.want)
	}
}

func TestConverged(t *testing.T) {
	for i, c := range []struct {
		found  Convergence
		answer record.Answer
		actual string
	}{
		{Convergence{Planned: true}, record.Yes, "no changes"},
		{Convergence{Failure: "it is down"}, record.NotChecked, down},
		{Convergence{Planned: true, Changes: true}, record.No, "a new plan still changes outputs or the state"},
		{Convergence{Planned: true, Changes: true, Diverging: creates("a", "a", "b")}, record.No, "a new plan still changes a, b"},
		{Convergence{Planned: true, Changes: true, Diverging: creates("a", "b", "c", "d", "e", "f", "g")}, record.No, "a new plan still changes a, b, c, d, e, and 2 more"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			optional, required := &applies, &applies
			if c.answer != record.Yes {
				optional, required = nil, new(refused(1, "not-converged", recovers, failure{"convergence", "no changes", c.actual, "The plan was applied"}))
			}
			answer, checks := Converged(c.found, false)
			concludes(t, answer, c.answer, checks, optional)
			answer, checks = Converged(c.found, true)
			concludes(t, answer, c.answer, checks, required)
			if c.found.String() != c.actual {
				t.Errorf("it reads %q", c.found)
			}
		})
	}
}
