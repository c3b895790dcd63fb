package model_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// The ranks of a run's jobs. Each job needs all those of a lower rank.
const (
	discovering = iota + 1
	planning
	reporting
	applying   // plus the stage's index
	concluding = 9
)

// run is a workflow run, which GitHub takes through the jobs of terraform.yml,
// or through one plan job and one apply job.
type run struct {
	*githubtest.Run
	jobs []*job
	done bool

	// What the run is for. baseRef is set only in a pull request's own run.
	pull                int
	head, baseRef, base string
	requester, pusher   string
	preview, byHand     bool
	// follows is the run that started this one, and followUps are those that this one started.
	follows   *run
	followUps []*run
	// command is set in a run that applies another's plans.
	command *command

	// offers are those of the latest summary, in order.
	offers []*offer
	// waiting names the environment at which the run stands.
	waiting string
	// release is how people answered that wait.
	release release
	history
}

type stage struct {
	Environment, Seal, Approval, Approvers, Ref string
	Batches                                     []leg
}

type leg struct {
	Batch       int
	Name, Roots string
}

func (l leg) roots() []string { return strings.Fields(l.Roots) }

func (w *world) start(r *run, t githubtest.Trigger) *run {
	r.Run = w.hub.StartRun(t)
	return w.adopt(r)
}

func (w *world) adopt(r *run) *run {
	t := r.Trigger()
	r.history = newHistory()
	w.runs = append(w.runs, r)
	w.logf("run %d starts on %s %s by %s, for %.7s", r.ID, t.Event, t.Action, t.Actor, r.head)
	w.schedule(r)
	return r
}

// next returns the job that is due, or nil.
func (r *run) next() *job {
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return j.result == "" }); i >= 0 {
		return r.jobs[i]
	}
	return nil
}

func (r *run) canWork() bool { return !r.done && r.waiting == "" }

// output is that of the one job of a rank.
func (r *run) output(rank int, name string) string {
	for _, j := range r.jobs {
		if j.rank == rank {
			return j.outputs[name]
		}
	}
	return ""
}

// result is the worst among the jobs of some ranks.
func (r *run) result(from, to int) string {
	worst := "skipped"
	for _, j := range r.jobs {
		if j.rank >= from && j.rank <= to && (worst == "skipped" || worst == "success") {
			worst = j.result
		}
	}
	return worst
}

// work runs the job that is due.
func (w *world) work(r *run, m mishap) *job {
	j := r.next()
	w.play(j, m)
	w.schedule(r)
	return j
}

// proceed works until the run waits or ends.
func (w *world) proceed(r *run) {
	for r.canWork() {
		w.work(r, nil)
	}
}

// schedule queues the next rank's jobs once all before them have ended.
func (w *world) schedule(r *run) {
	if r.next() != nil {
		return
	}
	rank := 0
	if len(r.jobs) > 0 {
		rank = r.jobs[len(r.jobs)-1].rank
	}
	for rank++; rank <= concluding; rank++ {
		jobs := w.jobsOf(r, rank)
		for _, j := range jobs {
			j.run, j.rank = r, rank
		}
		if r.jobs = append(r.jobs, jobs...); len(jobs) > 0 {
			w.arrive(r)
			return
		}
	}
	r.done = true
	r.Complete(r.result(discovering, concluding))
	w.judgeRun(r)
}

func (w *world) jobsOf(r *run, rank int) (jobs []*job) {
	if w.layout == standalone {
		return w.standaloneJobs(r, rank)
	}
	var stages []stage
	w.must(json.Unmarshal([]byte(cmp.Or(r.output(reporting, "matrix"), "[]")), &stages))
	ordered := r.result(discovering, discovering) == "success" && r.output(discovering, "order") != ""
	switch i := rank - applying; {
	case rank == discovering:
		return []*job{{name: "discover"}}
	case rank == planning && ordered:
		var legs []leg
		w.must(json.Unmarshal([]byte(r.output(discovering, "matrix")), &legs))
		for _, l := range legs {
			jobs = append(jobs, &job{name: "plan", leg: l})
		}
	case rank == reporting && ordered:
		return []*job{{name: "report"}}
	case rank == concluding && len(stages) > 0:
		return []*job{{name: "conclude"}}
	case i >= 0 && i < len(stages) && r.result(rank-1, rank-1) == "success":
		for _, l := range stages[i].Batches {
			jobs = append(jobs, &job{name: "apply", stage: stages[i], leg: l})
		}
	}
	return jobs
}

func (w *world) standaloneJobs(r *run, rank int) []*job {
	apply := &job{name: "apply", leg: leg{Name: "app", Roots: "app"}, stage: stage{Environment: "production", Seal: r.output(planning, "seal"), Ref: r.SHA}}
	switch {
	case rank == planning && r.command == nil:
		return []*job{{name: "plan", leg: apply.leg}}
	case rank == applying && r.command != nil:
		if o := r.command.offer; o != nil {
			apply.stage.Ref = o.run.SHA
		}
		return []*job{apply}
	case rank == applying && apply.stage.Seal != "" && r.result(planning, planning) == "success":
		return []*job{apply}
	default:
		return nil
	}
}

// arrive makes the run wait, if the job that is due is in a protected environment.
func (w *world) arrive(r *run) {
	name := r.next().stage.Environment
	r.release = release{}
	switch {
	case name == "" || w.modeOf(name) != byEnvironment:
	case w.switches.RerunNeedsNoApproval && r.Attempt() > 1 && r.Released(name):
		r.release.unasked = true
		r.Enter(name)
		w.logf("run %d enters %s without anyone being asked", r.ID, name)
	default:
		r.waiting = name
		r.Wait(name)
	}
}

// stop ends the jobs that wait, as a rejection or a cancel does.
func (w *world) stop(r *run, result string) {
	for _, j := range r.jobs {
		j.result = cmp.Or(j.result, result)
	}
	r.waiting = ""
	w.schedule(r)
}

func (w *world) rerunAll(r *run) {
	w.logf("all jobs of run %d are re-run", r.ID)
	r.RerunAll(merger)
	w.noteDamage(r)
	r.jobs, r.done, r.damaged = nil, false, false
	w.schedule(r)
}

func failed(j *job) bool { return j.result != "success" }

// rerun starts the first rank's jobs that match again, with all that need them.
func (w *world) rerun(r *run, what string, matches func(*job) bool) {
	first := slices.IndexFunc(r.jobs, matches)
	if first < 0 {
		w.rerunAll(r)
		return
	}
	w.logf("run %d re-runs %s", r.ID, what)
	r.RerunFailed(merger)
	if w.switches.PartialRerunHidesArtifacts {
		w.noteDamage(r)
	}
	rank := r.jobs[first].rank
	r.jobs, r.done = slices.DeleteFunc(r.jobs, func(j *job) bool { return j.rank > rank }), false
	for i, j := range r.jobs {
		if j.rank == rank && matches(j) {
			r.jobs[i] = j.again()
		}
	}
	w.arrive(r)
}

// inputs are those that the workflow gives a job's steps.
func (w *world) inputs(j *job) map[string]string {
	r := j.run
	in := map[string]string{
		"terraform-path": w.dir + "/terraform", "environment": cmp.Or(j.stage.Environment, "production"), "apply-on": "merge",
		"approval": cmp.Or(j.stage.Approval, w.mode), "approvers": j.stage.Approvers, "seal": j.stage.Seal,
		"require-code":        strconv.FormatBool(w.requireCode),
		"allow-self-approval": strconv.FormatBool(w.selfApproval),
		"allow-older-commit":  strconv.FormatBool(w.olderCommit),
	}
	if w.fromPull {
		in["apply-on"] = "pull-request"
	}
	if w.approverList && in["approvers"] == "" {
		in["approvers"] = strings.Join(approvers, " ")
	}
	if w.layout == standalone {
		in["working-directory"] = "app"
	}
	if j.leg.Batch != 0 {
		in["batch"] = strconv.Itoa(j.leg.Batch)
	}
	if r.command != nil && r.command.comment == 0 {
		in["code"] = r.command.code
	}
	in["unsafe-allow-plaintext"] = strconv.FormatBool(!w.encrypted)
	if w.encrypted {
		key, err := keyPair()
		w.must(err)
		if in["encryption-recipient"] = key.Recipient().String(); j.name == "apply" {
			in["encryption-key"] = key.String()
		}
	}
	switch j.name {
	case "plan":
		in["order"] = r.output(discovering, "order")
	case "report":
		in["order"], in["results"] = r.output(discovering, "order"), r.result(planning, planning)
	case "conclude":
		in["order"], in["results"] = r.output(discovering, "order"), r.result(applying, concluding-1)
	}
	return in
}

// permissions are those of the documented workflows.
func (w *world) permissions(j *job) githubtest.Permissions {
	p := githubtest.Permissions{"contents": "read", "actions": "write", "pull-requests": "write", "statuses": "write", "deployments": "write"}
	switch {
	case j.name == "plan" && w.layout == standalone:
		p["actions"] = "read"
		delete(p, "deployments")
	case j.name == "plan":
		p = githubtest.Permissions{"contents": "read", "actions": "read", "deployments": "read"}
	case j.name == "apply" && w.oidc:
		p["id-token"] = "write"
	}
	return p
}
