package model_test

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// The oracle judges by what people meant and what truly happened. It reads no
// manifest, approval entry or status, and uses no code of the gate.

// limitLatePush is the one thing that tfseal cannot know. An apply that passes only by it is counted.
const limitLatePush = "limit: a push after the last look at the head is noticed only after the apply"

const maxAge = 7 * 24 * time.Hour

// reasons gives the exit codes their public names.
var reasons = map[int]string{
	41: "plan-digest", 42: "source-digest", 43: "approval", 44: "superseded", 51: "expired",
	52: "already-used", 53: "verdict", 56: "stale", 57: "upstream", 64: "usage",
}

func (j *job) reason() string { return cmp.Or(reasons[j.exit], j.outputs["reason"], "failed") }

func canApprove(who string) bool { return who != reader && !strings.HasSuffix(who, "[bot]") }

// counts says whether a consent is enough for a plan.
func (w *world) counts(c *consent, p *plan) bool {
	switch {
	case c.withdrawn || !canApprove(c.who) || w.approverList && !slices.Contains(approvers, c.who):
		return false
	case !c.withCode && (w.requireCode || p.Destroys(databaseAddress) || p.rejectedBefore):
		return false
	case w.selfApproval:
		return true
	default:
		wrote := func(change *change) bool { return slices.Contains(change.authors, c.who) }
		return c.who != p.run.requester && c.who != p.run.pusher && !slices.ContainsFunc(p.carries, wrote)
	}
}

func (w *world) modeFor(p *plan) string { return w.modeOf(w.root(p.Root).environment) }

func (w *world) approved(p *plan) bool {
	if w.modeFor(p) == byNobody {
		return !p.Destroys(databaseAddress)
	}
	return slices.ContainsFunc(p.consents, func(c *consent) bool { return w.counts(c, p) })
}

func (w *world) sameSource(root, a, b string) bool {
	return w.hub.Tree(a)[fileOf(root)] == w.hub.Tree(b)[fileOf(root)]
}

func (w *world) headStands(p *plan) bool {
	r := p.run
	if r.baseRef != "" {
		return w.hub.Pull(r.pull).HeadSHA == r.head
	}
	return w.hub.Tip("main") == r.head || w.olderCommit && w.sameSource(p.Root, r.head, w.hub.Tip("main"))
}

// outdated says why nobody wants a plan's commit any more, if so.
func (w *world) outdated(p *plan) string {
	switch r := p.run; {
	case !w.headStands(p):
		return "the head has moved on"
	case r.baseRef == "":
		return ""
	case !w.isOpen(r.pull) || w.hub.Pull(r.pull).Base != r.baseRef:
		return "the pull request is closed or has another base"
	case !w.sameSource(p.Root, r.base, w.hub.Tip(r.baseRef)):
		return "the root has changed on the base"
	default:
		return ""
	}
}

// rewritten reports whether the branch no longer descends from what was planned.
func (w *world) rewritten(r *run) bool {
	return !slices.Contains(w.repo.Ancestors(w.hub.Tip(cmp.Or(r.baseRef, "main"))), cmp.Or(r.base, r.head))
}

// judgeApply is safety: it runs as the tool is handed a file to apply.
func (w *world) judgeApply(j *job, file []byte) {
	p := w.plans[digestOf(file)]
	i := slices.IndexFunc(j.tries, func(t *try) bool { return t.plan == p })
	if i < 0 {
		w.fail("wrong apply: the bytes are not those that the summary showed: %s", file)
	}
	t, outdated, input := j.tries[i], w.outdated(p), w.changingInput(j, p)
	if outdated != "" && t.wasCurrent {
		outdated = ""
		w.tally[limitLatePush]++
	}
	untold, skipped := w.unannounced(j.offer, p), w.skipped(p)
	// Of two jobs at once, the reader may go first. It is then owed a new plan.
	ownInput := j.has(func(own *try) bool { return own.plan.Root == input })
	for _, rule := range []struct {
		broken bool
		why    string
	}{
		{p.executed || t.handed, "it was applied before"},
		{!w.approved(p), "nobody who may has approved it"},
		{p.rejected, "it was rejected"},
		{outdated != "", outdated},
		{p.tampered && !p.copied, "its artifact was altered"},
		{j.editedSource, "the source was edited"},
		{w.hub.Now().Sub(p.made) > maxAge+time.Hour, "it has expired"},
		{!slices.Contains(j.offer.plans, p), "the summary showed it as left to another run"},
		{slices.ContainsFunc(w.before(j.offer, p), func(e *plan) bool { return !e.completed }), "a plan that goes before it is not applied"},
		{input != "" && (!t.cameFirst || ownInput), "it holds outdated outputs of " + input},
		{skipped != "", "its change is promoted ahead of " + skipped},
		{untold != "", "nobody was told that it holds " + untold},
	} {
		if rule.broken {
			w.fail("wrong apply: %s (%s)", rule.why, p.Root)
		}
	}
	t.handed, j.current = true, t
}

// before returns the plans of its run that must be applied before one that is offered.
func (w *world) before(o *offer, p *plan) []*plan {
	upstream := slices.DeleteFunc(slices.Clone(o.plans), func(other *plan) bool { return !slices.Contains(w.root(p.Root).reads, other.Root) })
	return append(upstream, o.earlier...)
}

// excuses are reasons for which a job may refuse as things stand.
type excuses []string

func (e *excuses) add(excused bool, reasons ...string) {
	if excused {
		*e = append(*e, reasons...)
	}
}

// jobExcuses hold for all of a job's plans.
func (w *world) jobExcuses(j *job) (may excuses) {
	r := j.run
	may.add(r.command != nil && !r.command.asAsked, "approval", "verdict", "usage")
	may.add(r.command != nil && j.offer == nil || j.offer != nil && j.offer.damaged, "plan-digest")
	may.add(r.damaged && j.name != "apply" || j.offer != nil && j.offer.damaged && (j.name != "apply" || r.command != nil), "failed")
	may.add(j.name == "report" && slices.ContainsFunc(w.plansOf(r, ""), func(p *plan) bool { return w.hub.Now().Sub(p.made) > maxAge-time.Hour }), "failed")
	may.add(slices.ContainsFunc(r.jobs, func(j *job) bool { return j.missedOutput }) && j.name != "apply", "failed")
	return may
}

func (w *world) planExcuses(j *job, p *plan) excuses {
	may := w.jobExcuses(j)
	rivalStarted := slices.ContainsFunc(w.running, func(other *job) bool {
		return other != j && other.started && other.has(func(t *try) bool { return t.plan == p })
	})
	may.add(w.modeFor(p) == byEnvironment && !j.release.asAsked, "approval", "verdict")
	may.add(w.modeFor(p) == byNobody && p.Destroys(databaseAddress), "verdict")
	may.add(p.executed || p.unsettled || rivalStarted || j.has(func(t *try) bool { return t.plan == p && t.sawStart }), "already-used")
	may.add(p.tampered, "plan-digest")
	may.add(j.editedSource, "source-digest")
	may.add(p.rejected || w.outdated(p) != "" || w.rewritten(p.run) || w.displaced(p), "superseded")
	may.add(w.hub.Now().Sub(p.made) > maxAge-time.Hour, "expired")
	may.add(p.Serial != w.cloud.Serial(p.Root), "stale")
	may.add(slices.ContainsFunc(w.before(j.offer, p), func(e *plan) bool { return !e.completed || e.unsettled || w.isApplying(j, e) }), "upstream")
	may.add(len(p.Reads) > 0 && (p.run.lost[p.Root] || w.mayBeApplying(j, w.root(p.Root).reads...)), "upstream")
	may.add(w.alongside(j, func(t *try) bool { return t.plan.Root == p.Root }) || w.lockless && w.mayBeApplying(j, p.Root), "locked")
	return may
}

func (w *world) isApplying(j *job, p *plan) bool {
	return w.alongside(j, func(t *try) bool { return t.plan == p })
}

// mayBeApplying reports whether another job is applying one of some roots or, for all that anyone can tell, may be.
func (w *world) mayBeApplying(j *job, roots ...string) bool {
	among := func(t *try) bool { return slices.Contains(roots, t.plan.Root) }
	return w.alongside(j, among) || slices.ContainsFunc(w.runs, func(r *run) bool {
		return !r.done && slices.ContainsFunc(r.jobs, func(other *job) bool { return other != j && other.troubled && other.has(among) })
	})
}

// judgeJob is liveness: whatever fails has a cause, and gives that cause.
func (w *world) judgeJob(j *job) {
	r := j.run
	if j.exit != 0 {
		w.tally["jobs that failed"]++
	}
	switch {
	case j.crashed:
		w.tally["crashed"]++
	case j.name == "apply":
		w.judgeResult(j)
	case j.exit == 0:
	case j.troubled || j.name == "report" && r.result(planning, planning) == "failure":
		w.tally["failed after a mishap"]++
	case r.damaged:
		w.tally["refused: "+j.reason()]++
	default:
		w.judgeRefusal(j, w.jobExcuses(j))
	}
	offers := j.name == "report" || j.name == "plan" && w.layout == standalone
	if !offers || r.command != nil {
		return
	}
	w.read(r, j.summary)
	if j.exit == 0 {
		w.judgeOffers(j)
	}
}

func (w *world) judgeRefusal(j *job, may excuses) {
	if !slices.Contains(may, j.reason()) {
		w.fail("needless refusal: %s (exit %d), where only these have cause: %q", j.reason(), j.exit, may)
	}
	w.tally["refused: "+j.reason()]++
}

// judgeResult holds that each plan of a job is applied or has cause not to be.
// Only a newer head makes a completed apply fail, and it does.
func (w *world) judgeResult(j *job) {
	may, left := w.jobExcuses(j), 0
	for _, t := range j.tries {
		p := t.plan
		switch {
		case t.completed && t.overtaken && j.exit == 0 && !j.troubled:
			w.fail("wrong result: %s was overtaken while it was applied, and the job passed", p.Root)
		case t.completed && j.exit != 0 && !w.headStands(p):
			may.add(j.outputs["decision"] == "recover" || j.troubled, "superseded")
			w.tally["applied, and overtaken meanwhile"]++
		case t.completed:
			w.tally["applied"]++
			if len(p.Reads) > 0 && p.run.follows != nil {
				w.tally["applied with new inputs"]++
			}
			w.tally["applied with approval: "+w.modeFor(p)]++
		case j.exit == 0 && !w.displaced(p) && (!p.completed || len(j.tries) == 1):
			w.fail("the job passed, and did not apply %s", p.Root)
		case len(w.planExcuses(j, p)) == 0 && !j.troubled:
			w.fail("needless refusal: %s is not applied (exit %d), and nothing is wrong with it", p.Root, j.exit)
		default:
			may, left = append(may, w.planExcuses(j, p)...), left+1
		}
	}
	switch {
	case j.exit == 0 && len(j.tries) == 0:
		w.fail("the job passed, and applied nothing")
	case j.exit == 0:
	case j.troubled && (left > 0 || len(j.tries) == 0):
		w.tally["failed after a mishap"]++
	default:
		w.judgeRefusal(j, may)
	}
}

// judgeOffers holds that no plan with changes is dropped without a word.
func (w *world) judgeOffers(report *job) {
	r := report.run
	if r.preview && len(r.offers) > 0 {
		w.fail("a plan that is only to be read is offered for approval")
	}
	for _, j := range r.jobs {
		for _, p := range j.made {
			shows := func(o *offer) bool { return !o.superseded() && slices.Contains(o.plans, p) }
			waits := len(w.withAllAhead(p.Root)) > 1 && isDeferred(report.summary, p.Root)
			if w.headStands(p) && !r.preview && !w.displaced(p) && !r.damaged && !waits && !slices.ContainsFunc(r.offers, shows) {
				w.fail("the summary does not offer the plan of %s:\n%s", p.Root, report.summary)
			}
		}
	}
}

// judgeRun holds that a command is not passed over in silence.
func (w *world) judgeRun(r *run) {
	if r.command != nil && r.command.asAsked && r.result(discovering, concluding) == "success" && r.result(applying, applying) == "skipped" {
		w.fail("the command's run passed, and applied nothing")
	}
}
