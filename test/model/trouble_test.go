package model_test

import (
	"slices"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// trouble strikes in the midst of a job, and may spoil the call that it is about to make.
type trouble func(*world, *job) githubtest.Kind

func crashes(w *world, j *job) githubtest.Kind {
	w.logf("the runner dies")
	j.crash()
	return ""
}

func isCancelled(w *world, j *job) githubtest.Kind {
	w.logf("the job is cancelled")
	j.troubled = true
	j.cancel()
	return ""
}

// passingFault excuses nothing.
func (p *player) passingFault() trouble {
	kind := pick(p.dice, githubtest.PassingFaults()...)
	return func(w *world, _ *job) githubtest.Kind {
		w.logf("%s", kind)
		return kind
	}
}

func (p *player) racingPush(w *world, j *job) githubtest.Kind {
	if j.offer != nil {
		w.push(j.offer.run, author, editAll, false)
	}
	return ""
}

// rival applies another run's plan of the same root, or else the very same plan.
func (p *player) rival(w *world, j *job) githubtest.Kind {
	if len(j.tries) == 0 {
		return ""
	}
	w.tally["rival applies"]++
	i := slices.IndexFunc(w.runs, func(r *run) bool {
		return r != j.run && r != j.offer.run && len(r.offers) > 0 && (r.waiting != "" || r.done)
	})
	switch {
	case i >= 0 && len(w.commandOffers(w.runs[i])) > 0:
		w.proceed(w.give(reviewer, w.commandOffers(w.runs[i])[0].code, 0))
	case j.run.command != nil:
		w.proceed(w.give(reviewer, j.offer.code, 0))
	case i >= 0 && w.runs[i].waiting != "":
		w.approveAsAsked(w.runs[i])
		w.proceed(w.runs[i])
	default:
		// A workflow that has the apply job twice.
		w.play(j.again(), nil)
	}
	return ""
}
