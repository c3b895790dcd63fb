package model_test

import (
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// These histories are too rare for the random ones to play each time.

func inStep(t *testing.T, s setup) *world {
	s.layout = monorepo
	w := newWorld(t, runnerDir(t), s)
	w.proceed(w.pushRun(""))
	return w
}

func TestRejectedCommitNeedsTheCodeWhenItIsForcedBack(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: fixedRoots[oneRoot]})
	before := w.hub.Tip("main")
	rejected := w.push(&run{}, author, editApp, false)
	w.proceed(rejected)
	w.reject(rejected, reviewer)
	w.proceed(rejected)
	w.proceed(w.rewind(rejected, before))

	back := w.rewind(rejected, rejected.head)
	w.proceed(back)
	w.approve(back, reviewer, "", "")
	if apply := w.work(back, nil); apply.exit == 0 {
		w.fail("a plain click was enough")
	}
	w.seeThrough(back)
	if !w.cloud.Holds("app", w.hub.Tree(rejected.head)[fileOf("app")]) {
		w.fail("the code was not enough")
	}
}

func TestFollowUpThatAPersonFindsOutdatedStartsAnother(t *testing.T) {
	for _, mode := range []string{byEnvironment, byCommand} {
		w := inStep(t, setup{mode: mode, roots: []root{{name: "net", environment: "production"}, {name: "app", environment: "production", reads: []string{"net"}}}})
		first := w.push(&run{}, author, edit{changesOutput, "net"}, false)
		if w.finish(first); mode == byCommand {
			w.proceed(w.give(reviewer, first.offers[0].code, 0))
		}
		w.proceed(w.runs[len(w.runs)-1])
		w.cloud.Touch("app")
		w.judgeRollout()
		if w.tally["refused: stale"] != 1 || w.tally["roots in step in the end"] != 2 {
			w.fail("the outcomes are %s", w.tally)
		}
	}
}

func TestFailedPlanNamesItsParkedUpstream(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: []root{{name: "net", environment: "production"}, {name: "app", environment: "production", reads: []string{"net"}}}})
	rejected := w.merge(w.propose(edit{addsOutput, "net"}).pull, githubtest.Squash)
	w.proceed(rejected)
	w.reject(rejected, reviewer)
	w.proceed(rejected)

	w.seeThrough(w.push(&run{}, author, editApp, false))
	if w.tally["cures followed"] != 1 || !w.cloud.Holds("app", w.hub.Tree(w.hub.Tip("main"))[fileOf("app")]) {
		w.fail("the outcomes are %s", w.tally)
	}
}

func TestChangeThatIsForcedAwayAndBackIsAnnouncedAgain(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: fixedRoots[oneRoot]})
	merged := w.merge(w.propose(editApp).pull, githubtest.Squash)
	w.push(&run{}, author, editReadme, true) // its run never starts
	w.proceed(merged)
	w.rewind(merged, merged.head) // nor does this one
	followUp := w.runs[len(w.runs)-2]
	if w.proceed(followUp); followUp.follows != merged {
		w.fail("no follow-up planned the commit that lacks the change")
	}

	w.seeThrough(w.push(&run{}, author, editReadme, false))
	if !w.cloud.Holds("app", w.hub.Tree(merged.head)[fileOf("app")]) {
		w.fail("the change is forgotten")
	}
}

func TestSlowRunOfADroppedCommitSettlesNothing(t *testing.T) {
	for _, slowOnes := range []int{1, 2} {
		w := inStep(t, setup{mode: byEnvironment, roots: fixedRoots[oneRoot]})
		before := w.hub.Tip("main")
		first := w.push(&run{}, author, editApp, false)
		w.proceed(first)
		slow := []*run{w.push(&run{}, author, editApp, false), w.rewind(first, before)}
		w.proceed(w.rewind(first, first.head))
		for _, r := range slow[2-slowOnes:] {
			w.finish(r)
		}
		w.judgeRollout()
		if w.tally["roots in step in the end"] != 1 {
			w.fail("the outcomes are %s", w.tally)
		}
	}
}

func TestPlanMadeAgainAfterARejectionAsksForEachCode(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: []root{{name: "net", environment: "staging"}, {name: "app", environment: "production"}}})
	r := w.push(&run{}, author, editAll, false)
	w.proceed(r)
	w.reject(r, reviewer)
	w.proceed(r)
	w.rerun(r, "the first plan job", func(j *job) bool { return j == r.jobs[1] })
	if w.finish(r); w.tally["applied with approval: environment"] != 2 {
		w.fail("the outcomes are %s", w.tally)
	}
}

func TestSlowRunOfADroppedCommitSupersedesNoNewerPlan(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: fixedRoots[oneRoot]})
	before := w.hub.Tip("main")
	first := w.push(&run{}, author, editApp, false)
	w.proceed(first)
	slow := w.push(&run{}, author, editApp, false)
	w.rewind(first, first.head)
	manual := w.manualRun(merger)
	w.proceed(manual)
	w.proceed(slow)
	if w.finish(manual); w.cloud.Holds("app", w.hub.Tree(before)[fileOf("app")]) {
		w.fail("the manual run applied nothing")
	}
}

func TestPlanOfADroppedCommitDoesNotWaitForEver(t *testing.T) {
	for _, beforeThePush := range []bool{true, false} {
		w := inStep(t, setup{mode: byCommand, olderCommit: true, roots: fixedRoots[twoRoots]})
		first := w.push(&run{}, author, editApp, false)
		w.proceed(first)
		w.push(&run{}, author, editReadme, false)
		manual := w.manualRun(merger)
		back := w.rewind(first, first.head)
		if beforeThePush {
			w.proceed(manual)
		}
		w.proceed(back)
		w.proceed(manual)
		if w.judgeRollout(); w.tally["roots in step in the end"] != 2 {
			w.fail("the outcomes are %s", w.tally)
		}
	}
}

func TestForcePushDoesNotMakeTheOldTipAnAncestor(t *testing.T) {
	w := inStep(t, setup{mode: byEnvironment, roots: fixedRoots[oneRoot]})
	firstCommit := w.hub.Tip("main")
	pushed := w.push(&run{}, author, editApp, false)
	slow := w.rewind(pushed, firstCommit)
	w.rewind(pushed, pushed.head)
	w.proceed(pushed)
	if w.proceed(slow); len(slow.jobs) != 1 {
		w.fail("the run of a commit that is no longer the tip had %d jobs", len(slow.jobs))
	}
}
