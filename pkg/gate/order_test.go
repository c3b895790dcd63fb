package gate

import (
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
)

var someRoot = record.Root{Name: "ROOT"}

// after puts a plan of the previous environment between two that are applied.
func after(use Use) func(*Evidence) {
	return func(e *Evidence) {
		e.Set.After = []string{"first", otherSeal, "last"}
		e.Earlier = []Earlier{{Seal: "last", Use: Use{State: Applied}}, {otherSeal, someRoot, use}, {Seal: "first", Use: Use{State: Applied}}}
	}
}

func downstream(now ...Outputs) func(*Evidence) {
	return func(e *Evidence) {
		e.Manifest.Snapshot.Upstream = []record.Mark{{Root: record.Root{Name: "dns"}, Apply: "entry 0"}, {Root: someRoot, Apply: "entry 1"}}
		e.Ledger.Upstream = append([]Outputs{{Mark: is("entry 0")}}, now...)
	}
}

func notPromoted(root, actual, next string) outcome {
	return refused(57, "upstream", hold, failure{"promotion from " + root, "applied", actual, next})
}

func outdated(decision record.Decision, actual, next string) outcome {
	return refused(57, "upstream", decision, failure{"outputs of ROOT", "unchanged since this plan was made", actual, next})
}

const earlierFirst = "Apply the earlier environment first"

var orderCases = []admitCase{
	{"earlier environment applied", push, after(Use{State: Applied}), applies},
	{"earlier environment not applied", push, after(Use{State: Unused}), notPromoted("ROOT", "not applied", earlierFirst)},
	{"earlier environment half applied", push, after(Use{State: Started}), notPromoted("ROOT", "started and not completed", earlierFirst)},
	{"earlier environment unknown", push, after(Use{State: Applied, Err: errDown}), notPromoted("ROOT", down, fix)},
	{"earlier environment not looked up", push, func(e *Evidence) { e.Set.After = []string{otherSeal} }, notPromoted("the plan "+otherCode, notFound, earlierFirst)},
	{"the set is gone", push, func(e *Evidence) { e.SetErr = errDown }, badBytes("set that this plan belongs to", "its index, with the order of promotion", down)},
	{"prerequisite not applied", push, func(e *Evidence) { e.Prerequisites = []Earlier{{Root: someRoot, Use: Use{State: Unused}}} },
		refused(57, "upstream", hold, failure{"apply of ROOT", "applied", "not applied", "Fix what stopped that root"})},
	{"upstream unchanged", push, downstream(Outputs{Mark: is("entry 1")}), applies},
	{"upstream applied since", push, downstream(Outputs{Mark: is("entry 2")}), outdated(replan, "ROOT was applied after this plan was made", "outdated outputs")},
	{"upstream is being applied", push, downstream(Outputs{Mark: is("entry 1"), Changing: "run 99"}), outdated(replan, "ROOT is being applied by run 99", "outdated outputs")},
	{"upstream unreadable", push, downstream(Outputs{Mark: Fact{"entry 1", errDown}}), outdated(hold, down, fix)},
	{"upstream not looked up", push, downstream(), outdated(hold, notFound, "outdated outputs")},
	{"another run has the root", push, func(e *Evidence) { e.Ledger.Superseded = "run 101 plans it again" },
		superseded(replan, "newer plan of this root", "none", "run 101 plans it again", "newer plan instead")},
	{"ledger unreadable", push, func(e *Evidence) { e.Ledger.Err = errDown }, superseded(hold, "newer plan of this root", "none", down, fix)},
}

func TestOrder(t *testing.T) { runCases(t, orderCases) }

// checksCase is the result of a decision other than Admit.
type checksCase struct {
	name   string
	checks record.Checks
	want   outcome
}

func runChecks(t *testing.T, cases []checksCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { expect(t, append(record.Checks{{Passed: true}}, c.checks...), c.want) })
	}
}

func upstreamRoot(hasDependents, changesOutputs bool) *record.Manifest {
	return &record.Manifest{Root: record.Root{HasDependents: hasDependents}, Snapshot: record.Snapshot{ChangesOutputs: changesOutputs}}
}

var (
	unrecorded = refused(1, "failed", hold, failure{"record of this apply", "an entry in the ledger", down, "deployments: write"})

	startCases = []checksCase{
		{"recorded", Announced(upstreamRoot(true, true), Start{}), applies},
		{"dependents would not learn of new outputs", Announced(upstreamRoot(true, true), Start{Err: errDown, Locks: true}), unrecorded},
		{"rivals would not learn of the apply", Announced(upstreamRoot(false, false), Start{Err: errDown}), unrecorded},
		{"outputs that nobody reads", Announced(upstreamRoot(false, true), Start{Err: errDown, Locks: true}), applies},
		{"outputs that stay", Announced(upstreamRoot(true, false), Start{Err: errDown, Locks: true}), applies},
		{"the backend's lock keeps rivals apart", Announced(upstreamRoot(false, false), Start{Locks: true, Holder: "run 99"}), applies},
		{"a rival came first", Announced(upstreamRoot(false, false), Start{Holder: "run 99"}),
			refused(1, "locked", hold, failure{"other applies to this state, whose backend does not lock", "none", "run 99", "turn on the backend's locking"})},
		{"enough requests", record.Checks{Affordable(60, planned)}, applies},
		{"too few requests", record.Checks{Affordable(59, planned)},
			refused(1, "failed", hold, failure{"API requests left to record this apply", "at least 60", "59", "after 12:00 UTC"})},
	}
)

func TestStart(t *testing.T) { runChecks(t, startCases) }
