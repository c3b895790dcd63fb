package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

const chains = "dev/network dev/data<dev/network dev/app<dev/data prod/network prod/data<prod/network"

func TestWhatOneChangeOffers(t *testing.T) {
	for name, c := range map[string]struct{ results, offered, waits string }{
		"no output changes":            {"dev/network dev/data prod/network", "dev/data dev/network prod/network", ""},
		"an output with a reader":      {"dev/network! dev/data prod/network", "dev/network", "dev/app:upstream:2 dev/data:outputs:1 prod/network:promotion:3"},
		"a reader that is not touched": {"prod/network!", "prod/network", "prod/data:outputs:1"},
		"a reader with no changes yet": {"prod/network! prod/data=", "prod/network", "prod/data:outputs:1"},
		"an output that nobody reads":  {"dev/app! prod/network", "dev/app prod/network", ""},
		"a reader of a missing output": {"prod/network prod/data?", "prod/network", "prod/data:outputs:1"},
		"a failure with no such cause": {"prod/network= prod/data?", "", ""},
		"a failure in the source":      {"prod/network! prod/data-", "prod/network", ""},
		"after a failed environment":   {"dev/app- prod/network", "", "prod/network:promotion:1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, chains)
			touched := strings.NewReplacer("!", "", "=", "", "?", "", "-", "").Replace(c.results)
			r.Apply(schedule.Choose(r.Board, r.pushOf(1, touched)), noon)
			offer := r.decides(1, c.results, c.offered)
			var waits []string
			for _, node := range r.graph {
				if wait, ok := offer.Waits[node.Root.Key()]; ok {
					waits = append(waits, fmt.Sprintf("%s:%s:%d", node.Root.Name, wait.Cause, wait.Wave))
				}
			}
			if slices.Sort(waits); strings.Join(waits, " ") != c.waits {
				t.Errorf("the waits are %q, want %q", waits, c.waits)
			}
		})
	}
}

func TestWavesEndWhenOutputsStopChanging(t *testing.T) {
	r := newRepository(t, chains)
	r.pushes(1, "dev/network prod/network", "dev/network prod/network")
	r.decides(1, "dev/network! prod/network!", "dev/network")
	r.ends(1, schedule.InStep, "dev/network")
	r.starts(r.request(schedule.FollowUp, 2), "dev/data")
	r.decides(2, "dev/data", "dev/data")
	r.ends(2, schedule.InStep, "dev/data")
	r.starts(r.request(schedule.FollowUp, 3), "prod/network")
	r.decides(3, "prod/network!", "prod/network")
	r.ends(3, schedule.InStep, "prod/network")
	r.starts(r.request(schedule.FollowUp, 4), "prod/data")
	r.decides(4, "prod/data=", "")
	r.are("behind", r.Behind(), "")
}

func TestParkedRootHoldsBackOnlyItsOwnChange(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "dev/app prod/app", "dev/app prod/app")
	r.ends(1, schedule.Failed, "dev/app")
	r.ends(1, schedule.Deferred, "prod/app")
	r.are("parked", r.Parked(), "dev/app prod/app")
	r.pushes(2, "prod/app", "prod/app")
	r.decides(2, "prod/app", "prod/app")
}

func TestLaterChangeDoesNotCarryAnEarlierOnePastDev(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "dev/app prod/app", "dev/app prod/app")
	r.decides(1, "dev/app prod/app", "dev/app prod/app")
	r.pushes(2, "prod/app prod/dns", "prod/app prod/dns")
	r.decides(2, "prod/app prod/dns", "prod/dns")
	r.ends(1, schedule.InStep, "dev/app")
	r.are("due", r.Due(), "prod/app")
}

func TestReaderWaitsForOutputsThatAnotherRunChanges(t *testing.T) {
	r := newRepository(t, chains)
	r.pushes(1, "prod/network", "prod/network")
	r.decides(1, "prod/network!", "prod/network")
	r.pushes(2, "prod/data", "prod/data")
	r.decides(2, "prod/data", "")
	r.ends(1, schedule.Rejected, "prod/network")
	r.are("due once they no longer change", r.Due(), "prod/data")
}

func TestDependencyOutweighsPromotion(t *testing.T) {
	r := newRepository(t, "dev/app<prod/dns stage/app prod/app prod/dns")
	r.pushes(1, "dev/app stage/app prod/app prod/dns", "dev/app stage/app prod/app prod/dns")
	r.decides(1, "dev/app stage/app prod/app prod/dns", "prod/dns")
	r.ends(1, schedule.InStep, "prod/dns")
	r.starts(r.request(schedule.FollowUp, 2), "dev/app stage/app prod/app")
}

func TestDependentWithAnotherIdentityNeedsItsOwnWave(t *testing.T) {
	r := newRepository(t, "prod/network prod/data<prod/network")
	r.graph[1].Job = "another role"
	r.pushes(1, "prod/network prod/data", "prod/data prod/network")
	r.decides(1, "prod/network prod/data", "prod/network")
}

func TestNewOutputsLeaveARejectedRootParked(t *testing.T) {
	for status, due := range map[schedule.Status]string{schedule.Rejected: "", schedule.Failed: "prod/data"} {
		r := newRepository(t, chains)
		r.pushes(1, "prod/data", "prod/data")
		r.ends(1, status, "prod/data")
		r.pushes(2, "prod/network", "prod/network")
		r.decides(2, "prod/network!", "prod/network")
		r.ends(2, schedule.InStep, "prod/network")
		r.are("due after "+string(status), r.Due(), due)
	}
}

func TestStages(t *testing.T) {
	const e, c = record.ByEnvironment, record.ByCommand
	for want, modes := range map[int][]record.Mode{0: nil, 5: {e, e, e, e, e, e}, 2: {e, c, e, c}, 7: {e, e, e, e, e, c, c}} {
		if got := schedule.Stages(modes); got != want {
			t.Errorf("%v: got %d, want %d", modes, got, want)
		}
	}
}

func TestJobs(t *testing.T) {
	roots := "prod/app<prod/data<prod/dns prod/data<prod/network prod/dns prod/network"
	for i := range 300 {
		roots += fmt.Sprint(" prod/r", i)
	}
	graph := newRepository(t, roots).graph
	graph[len(graph)-1].Job = "another role"
	jobs := schedule.ApplyJobs(graph)
	var first []string
	for _, node := range jobs[0][:4] {
		first = append(first, node.Root.Name)
	}
	if got := fmt.Sprint(first); got != "[prod/network prod/data prod/dns prod/app]" || len(jobs) > schedule.MostApplyJobs || len(jobs[len(jobs)-1]) != 1 {
		t.Errorf("%d apply jobs, of which the first starts with %s", len(jobs), got)
	}
	plans := schedule.PlanJobs(graph, func(node schedule.Node) string { return node.Job })
	if len(plans) > schedule.MostPlanJobs || len(slices.Concat(plans...)) != len(graph) || len(plans[len(plans)-1]) != 1 {
		t.Errorf("%d plan jobs hold %d roots", len(plans), len(slices.Concat(plans...)))
	}
}

func TestReadersAreDueWhenNewOutputsWereAppliedElsewhere(t *testing.T) {
	for _, c := range []struct{ first, wantDue string }{{"dev/network!", "dev/app"}, {"dev/network", ""}} {
		r := newRepository(t, "dev/network dev/app<dev/network")
		r.pushes(1, "dev/app", "dev/app")
		r.decides(1, "dev/app=", "")
		r.pushes(2, "dev/network", "dev/network")
		r.decides(2, c.first, "dev/network")
		r.pushes(3, "dev/network", "dev/network")
		r.decides(3, "dev/network=", "")
		r.are("due after "+c.first, r.Due(), c.wantDue)
	}
}
