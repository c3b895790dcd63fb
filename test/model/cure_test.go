package model_test

import (
	"slices"
	"strings"
)

// patience is how many refusals a person takes. Each may uncover one more
// thing that had gone wrong before they began.
const patience = 6

// seeThrough is a person who does what each summary and each refusal says, with
// nothing more going wrong. That must end in a run that passes.
func (w *world) seeThrough(r *run) {
	w.logf("from here on, somebody does as they are told")
	for range patience {
		stopped := w.obey(r)
		if stopped == nil {
			w.tally["seen through to the end"]++
			return
		}
		if r = w.cure(stopped); r == nil {
			return
		}
		w.tally["cures followed"]++
	}
	w.fail("following the cures leads nowhere")
}

// finish approves as a run asks, until it ends.
func (w *world) finish(r *run) {
	for w.proceed(r); !r.done; w.proceed(r) {
		w.approveAsAsked(r)
	}
}

func (w *world) awaitsCommand(o *offer) bool {
	wanted := func(p *plan) bool { return !p.completed }
	return w.modeOf(o.environment) == byCommand && !o.superseded() && slices.ContainsFunc(o.plans, wanted)
}

// obey approves all that a run and its follow-ups offer, and returns the first job that fails.
func (w *world) obey(r *run) *job {
	w.finish(r)
	if i := slices.IndexFunc(r.jobs, failed); i >= 0 {
		return r.jobs[i]
	}
	for _, o := range r.offers {
		if !w.awaitsCommand(o) || w.isLeftToOthers(o) {
			continue
		}
		if stopped := w.obey(w.give(reviewer, o.code, r.pull)); stopped != nil {
			return stopped
		}
	}
	for _, next := range r.followUps {
		if stopped := w.obey(next); stopped != nil {
			return stopped
		}
	}
	return nil
}

// isLeftToOthers reports whether an offer has applied all that its run still has.
func (w *world) isLeftToOthers(o *offer) bool {
	return slices.ContainsFunc(o.plans, func(p *plan) bool { return p.completed }) &&
		!slices.ContainsFunc(o.plans, func(p *plan) bool { return !p.completed && !w.displaced(p) })
}

// newestRun returns the last run that plans the same branch in order to apply it.
func (w *world) newestRun(like *run) *run {
	for _, r := range slices.Backward(w.runs) {
		if r.command == nil && !r.preview && w.branchOf(r) == w.branchOf(like) {
			return r
		}
	}
	return like
}

// cure does what a failed job says, and returns the run to attend to, or nil if there is none.
func (w *world) cure(j *job) *run {
	log := strings.ToLower(j.log.String() + j.summary)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(phrase string) bool { return strings.Contains(log, phrase) })
	}
	r, planner := j.run, j.run
	if r.command != nil && j.offer == nil && r.command.offer == nil {
		return nil
	} else if r.command != nil {
		planner = r.command.offer.run
	}
	if !planner.done {
		return planner
	}
	switch {
	case says("reopen it"):
		return w.reopen(planner.pull)
	case says("update the pull request's branch"):
		return w.updateBranch(planner)
	case says("start a run for it", "a newer revision overtook it"):
		return w.newRun(planner)
	case j.missedOutput, says("get those applied first"): // the upstream root is parked
		return w.newRun(planner)
	case says("change the plan"):
		return w.push(planner, author, editAll, false)
	case says("newer plan instead") && w.newestRun(planner) != planner:
		return w.newestRun(planner)
	case j.release.unasked && w.switches.RerunNeedsNoApproval && says("if github asks nobody, start a new run"):
		return w.newRun(planner)
	case says("then re-run it"):
		w.rerun(r, "its plan jobs", func(j *job) bool { return j.name == "plan" })
		return r
	case says("re-run all jobs", "make a new plan", "the code of a new plan"):
		w.rerunAll(planner)
		return planner
	case r.command != nil && (!r.command.asAsked || says("apply the earlier environment first", "give the command again")):
		return planner
	case j.troubled || log == "" || says("re-run the failed job", "re-run the job", "run the apply again"):
		w.rerun(r, "its failed jobs", failed)
		return r
	default:
		w.lastLog = j.log.String()
		w.fail("the job %s of run %d failed, and says nothing that a person could do", j.name, r.ID)
		return nil
	}
}

func (w *world) merged(pull int) bool {
	for _, l := range w.landed {
		if l.pull == pull {
			return true
		}
	}
	return false
}

func (w *world) reopen(pull int) *run {
	if w.merged(pull) {
		return w.manualRun(author)
	}
	w.hub.ReopenPull(pull)
	return w.pullRun(pull, "reopened", merger)
}

// newRun plans the live head of the branch that a run planned.
func (w *world) newRun(r *run) *run {
	if r.baseRef == "" {
		return w.manualRun(author)
	}
	return w.reopen(r.pull)
}
