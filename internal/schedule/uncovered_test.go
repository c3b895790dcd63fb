package schedule_test

import (
	"testing"

	"github.com/tfseal/tfseal/internal/schedule"
)

// ahead is a run of another kind, at the commit of a push whose own run has not begun.
func (r *repository) ahead(kind schedule.Kind, run int64, touched string) schedule.Request {
	request := r.pushOf(run, touched)
	request.Kind, request.Own = kind, schedule.Change{ID: "by hand", ByHand: true}
	if kind == schedule.Asked {
		request.Asked = keys(touched)
	}
	return request
}

func TestFollowUpKeepsAnUncoveredChangeInOrder(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "prod/app", "prod/app")
	r.ends(1, schedule.Deferred, "prod/app")
	r.starts(r.ahead(schedule.FollowUp, 3, "dev/app prod/app"), "dev/app prod/app")
}

func TestFollowUpLeavesAnUnrelatedChangeToItsPush(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "prod/app", "prod/app")
	r.ends(1, schedule.Deferred, "prod/app")
	r.starts(r.ahead(schedule.FollowUp, 3, "dev/app"), "prod/app")
}

func TestForcePushCannotDropAChangeThatAManualRunApplied(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(1, "", "")
	r.starts(r.ahead(schedule.Asked, 2, "dev/app"), "dev/app")
	r.ends(2, schedule.InStep, "dev/app")
	r.pushes(3, "", "dev/app")
	r.ends(3, schedule.InStep, "dev/app")
	r.pushes(4, "", "")
}

func TestSlowManualRunLeavesARootThatALaterPushHasOtherwise(t *testing.T) {
	r := newRepository(t, threeRoots)
	r.pushes(3, "", "")
	r.starts(r.ahead(schedule.Asked, 2, "dev/app"), "")
}

func TestSlowPushIsNotLostToAManualRunThatLackedIt(t *testing.T) {
	for _, c := range []struct{ manualRunHad, wantDue string }{{"", "dev/app"}, {"dev/app", ""}} {
		r := newRepository(t, threeRoots)
		r.pushes(1, "", "")
		manual := r.ahead(schedule.Asked, 3, c.manualRunHad)
		manual.Asked = keys("dev/app")
		r.starts(manual, "dev/app")
		r.ends(3, schedule.InStep, "dev/app")
		r.pushes(2, "dev/app", "")
		r.are("due", r.Due(), c.wantDue)
	}
}
