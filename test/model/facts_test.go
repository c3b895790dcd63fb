package model_test

import (
	"crypto/sha256"
	"fmt"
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
	// rejected holds until GitHub forgets the rejection.
	rejected, forgotten bool
	// bystanders approved another job in the plan's environment after it was made.
	bystanders []string

	// tampered is set if its artifact is not what was uploaded.
	tampered bool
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
	// limit is set if it counts only because tfseal cannot know better.
	limit string
}

func (o *offer) add(c *consent) {
	for _, p := range o.plans {
		p.consents = append(p.consents, c)
	}
}

// history is what the oracle keeps about a run.
type history struct {
	// reviewed holds the environments that anyone has answered for, in any attempt.
	reviewed map[string]bool
	// overtaken is set once a later push has a run.
	overtaken bool
	// damaged is set if an artifact that later jobs need may be gone or altered.
	damaged bool
}

func newHistory() history { return history{reviewed: map[string]bool{}} }

// seen is what the oracle keeps about a job.
type seen struct {
	// made is the plan with changes that a plan job saved.
	made *plan
	// offer and plan are what an apply job is for. Either may be nil.
	offer *offer
	plan  *plan
	// release is what let it start.
	release release
	// wasCurrent is the truth when the job last ran the tool before apply.
	wasCurrent bool
	// overtaken is set if the head had moved on when the tool finished.
	overtaken                                bool
	wroteStatus, handed, changing, completed bool
}

func digestOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

func (w *world) planned(j *job, file []byte, saved faketool.Plan) {
	p := &plan{Plan: saved, digest: digestOf(file), run: j.run, made: w.hub.Now()}
	if w.plans[p.digest] = p; !w.cloud.Holds(p.Root, w.hub.Tree(j.run.SHA)[p.Root+"/main.tf"]) {
		j.made = p
	}
}

func (w *world) beforeJob(j *job) {
	j.release = j.run.release
	if j.offer = j.run.offerFor(j.stage.Environment); j.run.command != nil {
		j.offer = j.run.command.offer
	}
	if j.name == "apply" && j.offer != nil {
		if i := slices.IndexFunc(j.offer.plans, func(p *plan) bool { return p.Root == j.leg.root() }); i >= 0 {
			j.plan = j.offer.plans[i]
		}
	}
}

// watch notes a moment that is about to pass.
func (w *world) watch(j *job, m moment) {
	switch {
	case j.plan == nil:
	case m.call.Method == http.MethodPost && strings.Contains(m.call.Route, "/statuses/"):
		j.wroteStatus = true
	case m.process != "" && m.process != "apply" && !j.handed:
		j.wasCurrent = w.outdated(j.plan) == ""
	}
}

func (w *world) executing(j *job) error {
	p := j.plan
	if w.alongside(j, func(other *job) bool { return other.changing && other.plan.Root == p.Root }) {
		w.fail("two applies change the state of %s at once", p.Root)
	}
	p.executed, j.changing = true, true
	w.reach(moment{process: midApply})
	if j.changing = false; j.providerError != nil {
		w.logf("%v", j.providerError)
		return j.providerError
	}
	p.completed, j.completed, j.overtaken = true, true, !w.headStands(p)
	return nil
}

func (w *world) plansOf(r *run, environment string) (plans []*plan) {
	for _, p := range w.plans {
		if p.run == r && (environment == "" || w.environments()[p.Root] == environment) {
			plans = append(plans, p)
		}
	}
	return plans
}

func (w *world) noteRejection(r *run, environment string) {
	for _, p := range w.plansOf(r, environment) {
		p.rejected, p.consents, p.bystanders = true, nil, nil
	}
}

func (w *world) noteOtherApproval(r *run, who, environment string) {
	for _, p := range w.plansOf(r, environment) {
		p.bystanders = append(p.bystanders, who)
	}
}

func (w *world) noteRerun(r *run, clearsApprovals, hidesArtifacts bool) {
	for _, p := range w.plansOf(r, "") {
		if clearsApprovals && p.rejected {
			p.rejected, p.forgotten = false, true
		}
	}
	if hidesArtifacts {
		w.noteDamage(r)
	}
}

func (w *world) noteDamage(r *run) {
	r.damaged = true
	for _, o := range w.offers {
		o.damaged = o.damaged || o.run == r
	}
}
