package model_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/testing/faketool"
)

// plan is what truly became of one saved plan.
type plan struct {
	faketool.Plan
	digest string
	run    *run
	made   time.Time

	consents []*consent
	// rejectedBefore is set if it holds a change of which an earlier plan was rejected.
	rejected, rejectedBefore bool
	// carries holds the changes on main that applying it puts into the state.
	carries []*change

	// tampered is set if its artifact is not what was uploaded.
	tampered bool
	// copied is set if its job's batch has a copy of that artifact, made before it was altered.
	copied bool
	// executed is set once the tool began to change things, and completed once it had.
	executed, completed bool
	// unsettled is set if a job may have recorded a start and no end.
	unsettled bool
}

// consent is a person's wish that some plans be applied.
type consent struct {
	who       string
	withCode  bool
	withdrawn bool
}

func (o *offer) add(c *consent) {
	for _, p := range o.shown {
		p.consents = append(p.consents, c)
	}
}

// history is what the oracle keeps about a run.
type history struct {
	// reviewed holds the environments that anyone has answered for, in any attempt.
	reviewed map[string]bool
	// lost holds the roots that a later run has taken, or whose inputs have been
	// about to change, since this run last took them.
	lost map[string]bool
	// damaged is set if an artifact that later jobs need may be gone or altered.
	damaged bool
}

func newHistory() history { return history{reviewed: map[string]bool{}, lost: map[string]bool{}} }

// seen is what the oracle keeps about a job.
type seen struct {
	// made holds the plans with changes that a plan job saved.
	made []*plan
	// missedOutput is set if a plan failed for want of another root's output.
	missedOutput bool
	// offer is what an apply job is for, and may be nil. It has a try for each of its plans.
	offer *offer
	tries []*try
	// current is the one that the tool was last handed.
	current *try
	// release is what let it start.
	release release
	// started is set once it may have recorded a start.
	started bool
}

// try is what one job does with one plan.
type try struct {
	plan *plan
	// wasCurrent is the truth when the job last ran the tool or recorded anything, before this apply.
	wasCurrent bool
	// cameFirst is set if the outputs that the plan read were current when the job recorded its start.
	cameFirst bool
	// sawStart is set if a rival recorded a start of the plan in the midst of this job.
	sawStart bool
	// overtaken is set if the head had moved on when the tool finished.
	overtaken                   bool
	handed, changing, completed bool
}

func (j *job) has(matches func(*try) bool) bool { return slices.ContainsFunc(j.tries, matches) }

func isCompleted(t *try) bool { return t.completed }

func digestOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

func (w *world) planned(j *job, file []byte, saved faketool.Plan) {
	p := &plan{Plan: saved, digest: digestOf(file), run: j.run, made: w.hub.Now(), carries: w.owedAt(j.run, saved.Root)}
	p.rejectedBefore = slices.ContainsFunc(p.carries, func(c *change) bool { return slices.Contains(c.rejectedIn, p.Root) })
	w.plans[p.digest] = p
	if maps.Equal(p.Before, p.After) {
		w.noteInStep(p)
	} else {
		j.made = append(j.made, p)
	}
}

func (w *world) beforeJob(j *job) {
	j.release, j.offer = j.run.release, j.run.offerFor(j.stage.Environment)
	if j.run.command != nil {
		j.offer = j.run.command.offer
	}
	if j.name == "discover" && j.run.follows != nil && j.run.pull != 0 {
		w.findBase(j.run)
	}
	if j.name != "apply" || j.offer == nil {
		return
	}
	for _, p := range j.offer.shown {
		if slices.Contains(j.leg.roots(), p.Root) {
			j.tries = append(j.tries, &try{plan: p})
		}
	}
}

// watch notes a moment that is about to pass.
func (w *world) watch(j *job, m moment) {
	records := m.call.Method == http.MethodPost && (strings.Contains(m.call.Route, "/statuses/") || strings.HasSuffix(m.call.Route, "/deployments"))
	for _, t := range j.tries {
		if records && !j.started {
			t.cameFirst = w.changingInput(j, t.plan) == ""
			w.noteNewOutputs(t.plan)
		}
		if !t.handed && (records || m.process != "" && m.process != "apply") {
			t.wasCurrent = w.outdated(t.plan) == ""
		}
	}
	j.started = j.started || records
}

func (w *world) executing(j *job) error {
	t, p := j.current, j.current.plan
	if w.alongside(j, func(other *try) bool { return other.changing && other.plan.Root == p.Root }) {
		w.fail("two applies change the state of %s at once", p.Root)
	}
	p.executed, t.changing = true, true
	w.reach(moment{process: midApply})
	t.changing = false
	if j.providerError != nil {
		w.logf("%v", j.providerError)
		return j.providerError
	}
	w.logf("%s is applied", p.Root)
	p.completed, t.completed, t.overtaken = true, true, !w.headStands(p)
	w.noteInStep(p)
	return nil
}

// noteRivalStart notes a start that another job of the plan can see without its
// end: a list that grows between two pages shows only its older new entries.
func (w *world) noteRivalStart(rival *job, p *plan) {
	for _, j := range w.running {
		for _, t := range j.tries {
			t.sawStart = t.sawStart || t.plan == p && j != rival && rival.started && w.switches.PageSize > 0
		}
	}
}

func (w *world) afterJob(j *job) {
	r := j.run
	w.rough = w.rough || j.troubled
	for _, t := range j.tries {
		w.noteRivalStart(j, t.plan)
		t.plan.unsettled = t.plan.unsettled || j.troubled && j.started
		if t.completed && !w.encrypted {
			// The plan is deleted once it is applied, so a later report lacks it.
			t.plan.run.damaged = true
		}
	}
	if j.name == "report" && j.troubled && !w.switches.UnfinishedUploadFreesName {
		// Its unfinished upload may hold a name that the next report needs.
		r.damaged = true
	}
	if j.name == "conclude" {
		w.noteConcluded(r)
	}
	if j.name == "discover" && r.command == nil && !r.preview {
		w.noteTaken(j)
		if j.exit == 0 && j.outputs["order"] == "" {
			r.offers = nil // its summary now says that it has nothing to do
		}
	}
}

func (w *world) plansOf(r *run, environment string) (plans []*plan) {
	for _, p := range w.plans {
		if p.run == r && (environment == "" || w.root(p.Root).environment == environment) {
			plans = append(plans, p)
		}
	}
	return plans
}

func (w *world) noteRejection(r *run, environment string) {
	for _, p := range w.plansOf(r, environment) {
		p.rejected, p.consents = true, nil
	}
}

func (w *world) noteDamage(r *run) {
	r.damaged, w.rough = true, true
	for _, o := range w.offers {
		o.damaged = o.damaged || o.run == r
	}
}
