package model_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/action"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/testing/faketool"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// job is one job of one attempt.
type job struct {
	world *world
	run   *run
	name  string
	rank  int
	stage stage
	leg   leg

	// result is empty until the job has ended.
	result  string
	exit    int
	outputs map[string]string
	summary string
	log     strings.Builder

	mishap  mishap
	moments int
	cancel  context.CancelFunc
	// restore undoes a mishap when the last step has ended.
	restore func()
	// troubled is set by a mishap that may make the job fail.
	troubled, crashed, editedSource bool
	// providerError fails the apply midway.
	providerError error
	seen
}

func (j *job) title() string { return j.name + " " + j.leg.Name }

func (j *job) again() *job {
	return &job{run: j.run, name: j.name, rank: j.rank, stage: j.stage, leg: j.leg}
}

// moment is just before a job calls GitHub or starts a process, or in the midst of an apply.
type moment struct {
	n       int
	call    githubtest.Request
	process string
}

const midApply = "the midst of apply"

func (m moment) String() string { return m.process + m.call.Method + " " + m.call.Route }

// mishap is called at each of a job's moments, and may spoil the call.
type mishap func(*job, moment) githubtest.Kind

var errKilled = errors.New("the runner died")

func (j *job) crash() {
	j.troubled, j.crashed = true, true
	panic(errKilled)
}

func (j *job) failMidway() { j.troubled, j.providerError = true, errors.New("the provider failed") }

func (w *world) reach(m moment) (fault githubtest.Kind) {
	if len(w.running) == 0 {
		return "" // a person's own call
	}
	j := w.running[len(w.running)-1]
	if j.crashed {
		// A deferred call of a process that is no more.
		panic(errKilled)
	}
	m.n, j.moments = j.moments, j.moments+1
	if j.mishap != nil {
		fault = j.mishap(j, m)
	}
	w.watch(j, m)
	return fault
}

// play runs a job's steps through the real action.
func (w *world) play(j *job, m mishap) {
	w.hub.Advance(time.Second)
	w.logf("run %d: %s %s", j.run.ID, j.name, j.leg.Name)
	if w.running, j.mishap = append(w.running, j), m; m == nil {
		j.mishap = w.meddle
	}
	j.world = w
	w.beforeJob(j)
	w.checkout(j)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	j.cancel = cancel

	on := j.run.Job(githubtest.JobSpec{Name: j.name, Title: j.title(), Environment: j.stage.Environment, Permissions: w.permissions(j)})
	if j.name == "apply" && w.layout != standalone {
		w.step(ctx, j, on, "verify")
	}
	if j.exit == 0 || j.outputs["admitted"] == "true" {
		verified := j.exit
		w.step(ctx, j, on, j.name)
		j.exit = cmp.Or(j.exit, verified)
	}
	if j.restore != nil {
		j.restore()
	}
	if j.result = "success"; j.exit != 0 {
		j.result = "failure"
	}
	on.Finish(j.result)
	if j.exit != 0 {
		w.logf("exit %d %s", j.exit, j.outputs["reason"])
	}
	w.afterJob(j)
	w.judgeJob(j)
	w.adoptFollowUps(j.run)
	w.running, w.lastLog = w.running[:len(w.running)-1], j.log.String()
	if n := len(w.running); n > 0 {
		w.checkout(w.running[n-1])
	}
}

func (w *world) checkout(j *job) {
	if j.name == "apply" {
		w.must(w.repo.Checkout(j.stage.Ref))
	} else {
		w.must(w.repo.Checkout(j.run.SHA))
	}
	if j.editedSource {
		w.must(w.repo.Write(fileOf(j.leg.roots()[0]), faketool.Resource("terraform_data", "service", "edited by a step")))
	}
}

func (w *world) step(ctx context.Context, j *job, on *githubtest.Job, command string) {
	temp, err := os.MkdirTemp(w.dir, "step")
	w.must(err)
	defer os.RemoveAll(temp)
	variables, err := on.Env(temp)
	if err != nil && j.troubled {
		j.exit = 1
		return
	}
	w.must(err)
	sys := &flow.System{
		Version: "model", TempDir: temp, Env: []string{"GITHUB_WORKSPACE=" + w.workspace(), "INPUT_COMMAND=" + command},
		Now: w.hub.Now, Sleep: w.hub.Sleep, HTTP: w.hub.Client(), OpenRepo: w.repo.Open,
		OpenTool: w.cloud.Opener(faketool.Hooks{
			Process:       func(command string) { w.reach(moment{process: command}) },
			MissingOutput: func() { j.missedOutput = true },
			Saved:         func(file []byte, p faketool.Plan) { w.planned(j, file, p) },
			Handed:        func(file []byte) { w.judgeApply(j, file) },
			Executing:     func() error { return w.executing(j) },
		}),
	}
	for name, value := range variables {
		sys.Env = append(sys.Env, name+"="+value)
	}
	for name, value := range w.inputs(j) {
		sys.Env = append(sys.Env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	j.exit, j.outputs, j.summary = survive(j, func() error { return action.Run(ctx, sys, &j.log) }), nil, ""
	if !j.crashed {
		j.outputs, err = on.Outputs()
		summary, summaryErr := on.Summary()
		if j.summary = summary; !j.troubled {
			w.must(errors.Join(err, summaryErr))
		}
	}
}

// survive returns the action's exit code, or that of a killed process.
func survive(j *job, action func() error) (code int) {
	defer func() {
		if j.crashed {
			_ = recover()
			code = 137
		}
	}()
	return exit.Code(action())
}

// alongside reports whether another job under way has a try that matches.
func (w *world) alongside(j *job, matches func(*try) bool) bool {
	return slices.ContainsFunc(w.running, func(other *job) bool { return other != j && other.has(matches) })
}
