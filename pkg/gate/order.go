package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

const nothingChanged = "Nothing was changed. "

var (
	takenOver = rule{record.ReasonSuperseded, replan, "Approve this root's newer plan instead. The pull request's comment and tfseal status link to it."}

	tooEarly       = rule{record.ReasonUpstream, hold, "Apply the earlier environment first, then approve this one again."}
	upstreamWaits  = rule{record.ReasonUpstream, hold, "This root is applied after that one. Fix what stopped that root, then re-run the failed job or merge the fix."}
	upstreamMoved  = rule{record.ReasonUpstream, replan, "This plan may hold outdated outputs of that root. Approve the plan of the follow-up run or, if none starts, re-run all jobs."}
	stateIsBusy    = rule{record.ReasonLocked, hold, nothingChanged + "Run the apply again when that one has finished, and turn on the backend's locking."}
	notRecorded    = rule{record.ReasonFailed, hold, nothingChanged + "Check that the job has the permission deployments: write, and run the apply again."}
	budgetIsTooLow = rule{record.ReasonFailed, hold, ""}
)

// notTakenOver refuses a plan whose root has passed to another run.
func notTakenOver(l Ledger) record.Checks {
	const name, want = "newer plan of this root", "none"
	switch {
	case l.Err != nil:
		return record.Checks{takenOver.unknown(name, want, l.Err)}
	case l.Superseded != "":
		return record.Checks{takenOver.fail(name, want, l.Superseded)}
	default:
		return nil
	}
}

// inOrder checks that the previous environment, and then the plan's
// prerequisites in its own set, were applied.
func inOrder(e Evidence) record.Checks {
	if e.SetErr != nil {
		return record.Checks{badBundle.unknown("set that this plan belongs to", "its index, with the order of promotion", e.SetErr)}
	}
	var previous []Earlier
	for _, seal := range e.Set.After {
		plan := Earlier{Root: record.Root{Name: "the plan " + record.Code(seal)}}
		if i := slices.IndexFunc(e.Earlier, func(p Earlier) bool { return p.Seal == seal }); i >= 0 {
			plan = e.Earlier[i]
		}
		previous = append(previous, plan)
	}
	return slices.Concat(allApplied(tooEarly, "promotion from ", previous), allApplied(upstreamWaits, "apply of ", e.Prerequisites))
}

// allApplied gives one check: that of the first plan that is not applied, else of the last.
func allApplied(r rule, prefix string, plans []Earlier) record.Checks {
	words := map[UseState]string{Unused: "not applied", Started: "started and not completed", Applied: "applied", Rejected: "rejected"}
	var checks record.Checks
	for _, p := range plans {
		checks = record.Checks{r.same(prefix+p.Root.String(), "applied", Fact{Value: words[p.Use.State], Err: p.Use.Err})}
		if !checks[0].Passed {
			break
		}
	}
	return checks
}

// UpstreamUnchanged checks that the outputs which a plan read are still the
// current ones. Admit includes it; apply asks once more when it has recorded its start.
func UpstreamUnchanged(m *record.Manifest, l Ledger) record.Checks {
	const want = "unchanged since this plan was made"
	var checks record.Checks
	for i, planned := range m.Snapshot.Upstream {
		var now Outputs
		if i < len(l.Upstream) {
			now = l.Upstream[i]
		}
		name, root := "outputs of "+planned.Root.String(), planned.Root.String()
		switch {
		case now.Mark.Err != nil || now.Mark.Value == "":
			checks = append(checks, upstreamMoved.unknown(name, want, now.Mark.Err))
		case now.Changing != "":
			checks = append(checks, upstreamMoved.fail(name, want, root+" is being applied by "+now.Changing))
		case now.Mark.Value != planned.Apply:
			checks = append(checks, upstreamMoved.fail(name, want, root+" was applied after this plan was made"))
		default:
			checks = append(checks, upstreamMoved.pass(name, want, want))
		}
	}
	return checks
}

// Start is what the ledger says once a job has tried to record that it applies a plan.
type Start struct {
	// Err says why the start is not in the ledger.
	Err error
	// Locks is set if the backend locks the state.
	Locks bool
	// Holder links to an earlier apply to the same state that is still running.
	Holder string
}

// Announced checks that everyone who must learn of an apply can. The ledger may
// be missing only if the backend locks and no other root's inputs change.
func Announced(m *record.Manifest, s Start) record.Checks {
	const rivals = "other applies to this state, whose backend does not lock"
	switch {
	case s.Err != nil && (!s.Locks || m.Root.HasDependents && m.Snapshot.ChangesOutputs):
		return record.Checks{notRecorded.fail("record of this apply", "an entry in the ledger", "unknown: "+s.Err.Error())}
	case s.Locks:
		return nil
	case s.Holder != "":
		return record.Checks{stateIsBusy.fail(rivals, "none", s.Holder)}
	default:
		return record.Checks{stateIsBusy.pass(rivals, "none", "none")}
	}
}

// RequestsToFinish is how many API requests must be left for an apply to start:
// enough for it, and for the jobs beside it, to record how they ended.
const RequestsToFinish = 60

// Affordable refuses to start what the token's hourly requests could not record.
func Affordable(remaining int, reset time.Time) record.Check {
	r := budgetIsTooLow.cure(nothingChanged + "Re-run the failed job after " + reset.UTC().Format("15:04") + " UTC, when GitHub renews the token's requests.")
	return r.holds(remaining >= RequestsToFinish, "API requests left to record this apply", fmt.Sprintf("at least %d", RequestsToFinish), fmt.Sprint(remaining))
}
