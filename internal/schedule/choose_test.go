package schedule_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/schedule"
)

const threeRoots = "dev/app prod/app prod/dns"

func TestWhatAPushDoesWithAnEarlierChange(t *testing.T) {
	for name, c := range map[string]struct {
		status  schedule.Status
		arrange func(*schedule.Request)
		want    string
	}{
		"in step":                      {schedule.InStep, nil, "prod/dns"},
		"waiting":                      {schedule.Waiting, nil, "prod/dns"},
		"waiting, and outdated":        {schedule.Waiting, func(r *schedule.Request) { r.Outdates = true }, "prod/app prod/dns"},
		"waiting in a run that ended":  {schedule.Waiting, func(r *schedule.Request) { r.Ended = map[int64]bool{1: true} }, "prod/app prod/dns"},
		"applying in a run that ended": {schedule.Applying, func(r *schedule.Request) { r.Ended = map[int64]bool{1: true} }, "prod/dns"},
		"due":                          {schedule.Deferred, nil, "prod/app prod/dns"},
		"failed":                       {schedule.Failed, func(r *schedule.Request) { r.Outdates = true }, "prod/dns"},
		"rejected":                     {schedule.Rejected, func(r *schedule.Request) { r.Unsure = keys("prod/app") }, "prod/dns"},
		"expired":                      {schedule.Expired, nil, "prod/dns"},
		"rejected, and touched":        {schedule.Rejected, func(r *schedule.Request) { r.Landed[0].Roots[key("prod/app")] = true }, "prod/app prod/dns"},
		"in step, but who knows":       {schedule.InStep, func(r *schedule.Request) { r.Unsure = keys(threeRoots) }, threeRoots},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, threeRoots)
			r.pushes(1, "prod/app", "prod/app")
			r.ends(1, c.status, "prod/app")
			request := r.pushOf(2, "prod/dns")
			if c.arrange != nil {
				c.arrange(&request)
			}
			r.starts(request, c.want)
		})
	}
}

func TestTakenOverRootKeepsItsChange(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "prod/app prod/dns", "prod/app prod/dns")
	r.decides(1, "prod/app prod/dns", "prod/app prod/dns")
	r.pushes(2, "prod/dns", "prod/dns")
	if got := fmt.Sprint(r.Rows[key("prod/dns")].Changes, r.Rows[key("prod/app")].OwnedBy(1)); got != "[1 2] true" {
		t.Errorf("got %s", got)
	}
}

func TestFollowersOfATakenRootGoWithIt(t *testing.T) {
	r := newRepository(t, "dev/network dev/app<dev/network dev/other prod/app")
	r.pushes(1, "dev/network dev/app dev/other prod/app", "dev/app dev/network dev/other prod/app")
	r.decides(1, "dev/network dev/app dev/other prod/app", "dev/app dev/network dev/other prod/app")
	r.pushes(2, "dev/network", "dev/app dev/network")
	r.decides(2, "dev/network dev/app", "dev/app dev/network")
	r.ends(2, schedule.InStep, "dev/network dev/app")
	r.are("due while the first run has a root of dev", r.Due(), "")
	r.ends(1, schedule.InStep, "dev/other")
	r.are("due", r.Due(), "prod/app")
}

func TestRunsThatStartTogetherLoseNoChange(t *testing.T) {
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		r := newRepository(t, threeRoots)
		updates := []schedule.Update{schedule.Choose(r.Board, r.pushOf(1, "dev/app prod/app")), schedule.Choose(r.Board, r.pushOf(2, "prod/app"))}
		for _, i := range order {
			r.Apply(updates[i], noon)
		}
		row := r.Rows[key("prod/app")]
		if got := fmt.Sprint(row.Run, row.Changes, r.Covered); got != "2 [1 2]head-2" {
			t.Errorf("in the order %v: %s", order, got)
		}
	}
}

func TestOldRunTakesNothingFromANewerOne(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "dev/app", "dev/app")
	r.pushes(2, "dev/app", "dev/app")
	r.ends(1, schedule.InStep, "dev/app")
	r.ends(2, schedule.Deferred, "dev/app")
	r.starts(r.request(schedule.FollowUp, 1), "")
	r.starts(r.request(schedule.FollowUp, 3), "dev/app")
}

func TestManualRunPlansOnlyWhatWasAskedFor(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, threeRoots, threeRoots)
	r.ends(1, schedule.Failed, "dev/app")
	r.ends(1, schedule.Deferred, "prod/app prod/dns")
	request := r.request(schedule.Asked, 2)
	request.Asked, request.Own = keys("prod/app"), schedule.Change{ID: "run-2", ByHand: true}
	r.starts(request, "prod/app")
	r.decides(2, "prod/app", "prod/app")
	r.are("parked", r.Parked(), "dev/app prod/dns")
}

func TestEarlierRulesStayWithTheRoot(t *testing.T) {
	r := newRepository(t, threeRoots)
	for run, c := range []struct {
		touched string
		edit    schedule.RulesEdit
		want    string
	}{
		{"dev/app", schedule.RulesAndRoots, "{[before-1] }"},
		{"dev/app", schedule.RulesKept, "{[before-1] }"},
		{"prod/dns", schedule.RulesAndRoots, "{[before-1 before-3] }"},
		{"", schedule.RulesAlone, "{[] before-4}"},
	} {
		request := r.pushOf(int64(run+1), c.touched)
		request.Landed[0].Rules = c.edit
		r.Apply(schedule.Choose(r.Board, request), noon)
		if got := fmt.Sprint(r.Rows[key("dev/app")].Rules); got != c.want {
			t.Errorf("after push %d: got %s, want %s", run+1, got, c.want)
		}
	}
}

func TestRootThatIsGoneLeavesTheBoard(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, threeRoots, threeRoots)
	r.ends(1, schedule.Failed, "dev/app")
	r.ends(1, schedule.Deferred, "prod/app prod/dns")
	r.graph = r.graph[1:]
	r.pushes(2, "", "prod/app prod/dns")
}

func TestPlanExpires(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "dev/app", "dev/app")
	r.Rows[key("dev/app")].Status, r.Rows[key("dev/app")].Approval = schedule.Waiting, &schedule.Approval{Expires: noon}
	r.Expire(noon)
	r.are("parked at the last moment", r.Parked(), "")
	r.Expire(noon.Add(time.Second))
	r.are("parked", r.Parked(), "dev/app")
}

func TestPruneKeepsTheRecordOfAnOpenRollout(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "dev/app prod/app", "dev/app prod/app")
	r.ends(1, schedule.InStep, "dev/app")
	for run := range int64(2) {
		r.pushes(run+2, "dev/app", "dev/app")
		r.ends(run+2, schedule.InStep, "dev/app")
	}
	r.Prune(noon.AddDate(0, 1, 0))
	parts := r.Rollout(schedule.Change{ID: "1"}.Same())
	if got := fmt.Sprint(len(parts), len(parts[0].Events), parts[1].Behind, len(r.Changes)); got != "2 1 true 2" {
		t.Errorf("got %s", got)
	}
}
