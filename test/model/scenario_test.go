package model_test

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// scenario is a fixed history, to be played once for each thing that can go wrong in it.
type scenario struct {
	name  string
	setup setup
	// prepare plays what comes before the faults, and returns the run to go on with.
	prepare func(*world) *run
	// refusal is the reason for which that run must fail, if it must.
	refusal string
}

func proposed(w *world) *run { return w.propose(editAll) }

func mergedChange(w *world) *run { return w.merge(proposed(w).pull, githubtest.Squash) }

var applies = []scenario{
	{name: "environment, after the merge", prepare: mergedChange,
		setup: setup{layout: oneRoot, mode: byEnvironment, lockless: true, oidc: true, encrypted: true}},
	{name: "command, from the pull request", prepare: proposed, setup: setup{layout: oneRoot, mode: byCommand, fromPull: true}},
	{name: "environment, in two jobs", prepare: proposed, setup: setup{layout: standalone, mode: byEnvironment, fromPull: true}},
}

func refusals() []scenario {
	// released plans a pull request, and lets its apply job start on somebody's word.
	released := func(w *world, who string) *run {
		r := proposed(w)
		if w.proceed(r); w.mode == byCommand {
			return w.give(who, r.offers[0].code, r.pull)
		}
		w.approve(r, who, "", r.offers[0].code)
		return r
	}
	var all []scenario
	add := func(mode, name, refusal string, prepare func(*world) *run) {
		all = append(all, scenario{mode + ", " + name, setup{layout: standalone, mode: mode, fromPull: true}, prepare, refusal})
	}
	for _, mode := range []string{byEnvironment, byCommand} {
		add(mode, "approved by the author", "approval", func(w *world) *run { return released(w, author) })
		add(mode, "after a push", "superseded", func(w *world) *run {
			r := released(w, reviewer)
			w.push(w.runs[0], author, editApp, false)
			return r
		})
		add(mode, "after an apply that failed midway", "already-used", func(w *world) *run {
			r := released(w, reviewer)
			r.next().failMidway()
			w.proceed(r)
			if w.rerun(r, "its failed jobs", failed); r.waiting != "" {
				w.approveAsAsked(r)
			}
			return r
		})
	}
	add(byEnvironment, "after the base changed", "superseded", func(w *world) *run {
		r := released(w, reviewer)
		w.commitOn(w.hub.Tip("main"), "main", merger, editApp)
		return r
	})
	add(byEnvironment, "rejected two entries ago", "superseded", func(w *world) *run {
		r := proposed(w)
		w.proceed(r)
		w.reject(r, merger)
		w.rerun(r, "its failed jobs", failed)
		w.approveOtherJob(r, merger, r.waiting)
		w.approveAsAsked(r)
		return r
	})
	return all
}

// play goes through the scenario with a mishap, and returns the first job that failed.
func (s scenario) play(t *testing.T, dir string, m mishap) (*world, *job) {
	w := newWorld(t, dir, s.setup)
	r := s.prepare(w)
	w.meddle = m
	stopped := w.obey(r)
	w.meddle = nil
	return w, stopped
}

// undisturbed holds that the scenario ended as it would with no mishap.
func (s scenario) undisturbed(w *world, stopped *job) {
	comments := w.ownComments(1)
	switch {
	case s.refusal != "" && (stopped == nil || stopped.reason() != s.refusal):
		w.fail("the run was not refused with the reason %s", s.refusal)
	case s.refusal == "" && (stopped != nil || w.tally["applied"] != 1):
		w.fail("the plan was not applied")
	case len(comments) != 1:
		w.fail("the pull request has %d of tfseal's comments", len(comments))
	case s.refusal == "" && !strings.Contains(comments[0].Body, "**Applied**"):
		w.fail("the comment does not say that the plan was applied:\n%s", comments[0].Body)
	}
}

// recovers holds that a mishap left no second comment, and nothing that its cure does not fix.
func (s scenario) recovers(w *world, stopped *job) {
	if n := len(w.ownComments(1)); n > 1 {
		w.fail("the pull request has %d of tfseal's comments", n)
	}
	if s.refusal != "" {
		if stopped == nil {
			w.fail("the run passed")
		}
		return
	}
	if stopped != nil {
		w.seeThrough(stopped.run)
	}
	if !w.cloud.Holds("app", w.hub.Tree(w.runs[0].head)[fileOf("app")]) {
		w.fail("every job passed in the end, and the change is not applied")
	}
}
