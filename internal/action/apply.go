package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/evidence"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// applying is a step that verifies or applies plans of one set.
type applying struct {
	*job
	// stage holds the set, which is always the one that the seal names.
	stage run.Stage
	// summary is nil if the set could not be found.
	summary   *run.Summary
	artifacts store.List
	// planner is the run that a command names, and nil if this run made the plans.
	planner *evidence.Planner
	// head is the commit that the plans must be for.
	head string
	uses *ledger.Uses
	// seals are this job's plans, in the order to apply them.
	seals []string

	mu       sync.Mutex
	approval *approval
	start    start
	// done holds the outcome of each plan that this step has finished, by seal.
	done map[string]filed
}

// missing says what a job could not find. The gate refuses for it, so that there is a receipt.
type missing struct{ set, bundles error }

func apply(ctx context.Context, j *job) error {
	a := &applying{job: j, head: j.head(), done: map[string]filed{}, start: start{ticket: ledger.NewTicket()}}
	lost, err := a.findSet(ctx)
	if err != nil {
		return err
	}
	if err := a.chooseSeals(ctx); err != nil {
		return err
	}
	if a.planner != nil && lost.bundles == nil {
		pack, err := a.findBundles(ctx)
		if err == nil {
			defer pack.Close()
		}
		lost.bundles = err
	}
	checkout, _ := j.sys.Locate(ctx, j.path(j.in.WorkingDirectory)) // without one, the gate refuses each plan
	err = sideBySide(ctx, j.sys, checkout, len(a.seals), a.follows, func(i int) {
		if ctx.Err() == nil || i == 0 {
			a.one(ctx, a.seals[i], lost)
		}
	})
	if err != nil {
		return err
	}

	ctx, cancel := detach(ctx)
	defer cancel()
	var outcomes []filed
	code := 0
	for _, seal := range a.seals {
		if outcome, ok := a.done[seal]; ok {
			outcomes, code = append(outcomes, outcome), cmp.Or(code, outcome.ExitCode)
		}
	}
	j.tolerate("set the outputs", applyOutputs(j, outcomes))
	a.recordEnd(ctx, outcomes)
	if left := len(a.seals) - len(outcomes); left > 0 {
		return fmt.Errorf("the job was cancelled with %d plans still to do; re-run it", left)
	}
	a.tell(ctx, outcomes, code)
	return exit.Quiet(code)
}

// findSet finds the set that the seal, or a command's code, names.
func (a *applying) findSet(ctx context.Context) (lost missing, err error) {
	seal := a.in.Seal
	switch {
	case a.commanded():
		code := record.Code(seal)
		if seal == "" {
			code, err = a.evidence.Code(a.in.Code)
		}
		if err != nil {
			return lost, &exit.Error{Code: exit.Usage, Err: err}
		}
		var found named
		found, lost.bundles = lookUp(ctx, a.job, code)
		if lost.bundles != nil && seal == "" {
			return lost, reply(ctx, a.job, lost.bundles)
		}
		if lost.bundles == nil {
			a.summary, a.planner, a.head, seal = found.summary, found.planner, found.summary.Run.HeadSHA, cmp.Or(seal, found.stage.Set.Seal())
		}
	case seal == "":
		return lost, exit.Errorf(exit.Usage, "seal: it is empty; pass the plan job's seal output, and run this job only if that is not empty")
	default:
		a.artifacts, lost.bundles = a.store.Own(ctx)
		a.summary, lost.set = findSummary(ctx, a.job, a.artifacts, store.Set+record.Code(seal))
		if !errors.Is(lost.set, store.ErrMissing) {
			lost.bundles = cmp.Or(lost.bundles, lost.set)
		}
	}

	a.stage = run.Stage{Set: record.NewSet([]string{seal}, false), Batches: [][]string{{seal}}}
	if a.summary != nil {
		stage, ok := a.summary.Stage(record.Code(seal))
		if ok && stage.Set.Seal() == seal {
			a.stage = stage
		} else {
			a.summary, lost.bundles = nil, fmt.Errorf("the artifact %s%s does not hold the set %s", store.Set, record.Code(seal), seal)
		}
	}
	a.uses = ledger.NewUses(a.api, a.head, a.plannedIn(), a.gh.RunURL())
	return lost, nil
}

// plannedIn returns the id of the run that must have made the plans.
func (a *applying) plannedIn() int64 {
	if a.planner != nil {
		return a.planner.ID
	}
	return a.gh.RunID
}

// batch returns this job's part of the set.
func (a *applying) batch() []string {
	if a.in.Batch == 0 || a.summary == nil {
		return slices.Concat(a.stage.Batches...)
	}
	return a.stage.Batches[a.in.Batch-1]
}

// chooseSeals leaves out the plans that were applied before, and those whose roots
// another run has taken over. If that would leave the approval with nothing to
// do, they stay, so that the gate says why.
func (a *applying) chooseSeals(ctx context.Context) error {
	if n := a.in.Batch; a.summary != nil && n > len(a.stage.Batches) {
		return exit.Errorf(exit.Usage, "batch: it is %d, and the set has %d; pass the matrix's batch unchanged", n, len(a.stage.Batches))
	}
	a.seals = a.batch()
	if a.summary == nil {
		return nil
	}
	left := slices.DeleteFunc(slices.Clone(a.seals), func(seal string) bool { return a.uses.Of(ctx, seal).State == gate.Applied })
	if len(left) == 0 {
		return nil
	}
	if done := len(a.seals) - len(left); done > 0 {
		a.notice(fmt.Sprintf("%d of this job's %d plans were applied before, and are left alone.", done, len(a.seals)))
	}
	a.seals = left
	if !a.summary.Run.Tracked || !readBoard(ctx, a.job, a.summary) {
		return nil
	}
	takenOver := func(seal string) bool { return a.summary.TakenOver(a.summary.Plan(seal).Root) != nil }
	if slices.IndexFunc(a.stage.Set.Seals, func(seal string) bool { return !takenOver(seal) }) < 0 {
		return nil
	}
	for _, seal := range a.seals {
		if takenOver(seal) {
			a.notice(a.summary.Plan(seal).Root.String() + " is left to a later run, which has taken it over.")
		}
	}
	a.seals = slices.DeleteFunc(a.seals, takenOver)
	return nil
}

// follows reports whether one of the job's plans must wait for an earlier one:
// one depends on the other, or both are for the same state.
func (a *applying) follows(i, earlier int) bool {
	m, other := a.summary.Plan(a.seals[i]).Manifest, a.summary.Plan(a.seals[earlier]).Manifest
	return dependsOn(m, other.Root) || dependsOn(other, m.Root) || m.Context.Backend == other.Context.Backend && m.Context.Workspace == other.Context.Workspace
}

// findBundles lists the planning run's bundles. Close the result after the last plan.
func (a *applying) findBundles(ctx context.Context) (pack io.Closer, err error) {
	pack = io.NopCloser(nil)
	if a.stage.Packed && a.in.Batch > 0 {
		found, _ := a.store.Named(ctx, batchArtifact(a.stage, a.in.Batch)) // an error leaves the bundles themselves
		if i := slices.IndexFunc(found, func(f store.Artifact) bool { return f.Info.RunID == a.planner.ID }); i >= 0 {
			if bundles, opened, err := a.store.Unpack(ctx, found[i]); err == nil {
				a.artifacts = bundles
				return opened, nil
			}
		}
	}
	a.artifacts, err = a.store.OfRun(ctx, a.planner.ID)
	return pack, err
}

// one takes one plan through the gate, and files its receipt.
func (a *applying) one(ctx context.Context, seal string, lost missing) {
	source := &source{applying: a, seal: seal, setErr: lost.set}
	attempt := flow.Attempt{
		Seal: seal, Set: a.stage.Set, BundleErr: lost.bundles, Evidence: source, Controls: source.controls,
		VerifyOnly: a.in.Command == "verify", Dir: a.path(a.in.WorkingDirectory),
	}
	var from store.Artifact
	if lost.bundles == nil {
		from, attempt.Bundle, attempt.BundleErr = a.getBundle(ctx, seal)
	}
	if attempt.BundleErr != nil {
		// A job beside this one may just have applied the plan, and deleted it.
		a.tolerate("see whether the plan was applied meanwhile", a.uses.Refresh(ctx))
	}
	if b := attempt.Bundle; b != nil {
		defer os.RemoveAll(b.Dir)
		attempt.Rescue = func(ctx context.Context, state []byte) (string, error) { return rescue(ctx, a.job, b.Manifest, state) }
		if a.in.WorkingDirectory == "" {
			attempt.Dir = a.path(b.Manifest.Context.RelativeDirectory)
		}
	}
	outcome := a.sys.Apply(ctx, a.in, attempt)

	ctx, cancel := detach(ctx)
	defer cancel()
	receipt := a.file(ctx, outcome, attempt.Bundle)
	if receipt.Conclusions.Completed == record.Yes && !keepsPayload(a.job, attempt.Bundle.Manifest) {
		a.tolerate("delete the applied plan "+from.Name+", which holds state and variables", from.Delete(ctx))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.done[seal] = receipt
}

func keepsPayload(j *job, m *record.Manifest) bool {
	return j.in.KeepPayload == "true" || j.in.KeepPayload == "" && m.Contents.Encrypted
}

// getBundle returns the bundle with a seal or, failing that, one that bears its name.
func (a *applying) getBundle(ctx context.Context, seal string) (from store.Artifact, b *bundle.Bundle, err error) {
	err = fmt.Errorf("no artifact is named %s…-%s: the seal is not one of this run's, or %w", store.Plan, record.Code(seal), store.ErrMissing)
	for _, from = range a.artifacts.Matching(store.Plan, "-"+record.Code(seal)) {
		var dir string
		b = nil
		dir, err = a.store.Get(ctx, from)
		if err == nil {
			b, err = bundle.Open(dir)
		}
		if err == nil && b.Seal == seal {
			break
		}
	}
	return from, b, err
}

// environment is the job's, by the workflow author's word.
func (a *applying) environment() string { return cmp.Or(a.in.Environment, flow.DefaultEnvironment) }

// tell brings the pull request up to date, unless a conclude job is about to.
func (a *applying) tell(ctx context.Context, outcomes []filed, code int) {
	s := a.summary
	if s == nil || code == 0 && a.in.Command == "verify" {
		return
	}
	last := strings.EqualFold(s.Stages[len(s.Stages)-1].Environment, a.stage.Environment)
	if !s.Run.Standalone && (code != 0 || last || a.commanded() || !a.stageIsDone(ctx)) {
		return
	}
	catchUp(ctx, a.job, s, a.uses)
	var own []*record.Receipt
	for _, outcome := range outcomes {
		s.AddReceipt(outcome.Receipt)
		own, s.Errors[outcome.Seal] = append(own, outcome.Receipt), outcome.diagnostics
	}
	if !a.commanded() || answer(ctx, a.job, s, own) {
		a.tolerate("set the outputs", a.outputs("comment-url", settle(ctx, a.job, s)))
	}
}

// stageIsDone reports whether the other jobs of this environment have finished too.
func (a *applying) stageIsDone(ctx context.Context) bool {
	return a.uses.Refresh(ctx) == nil && !slices.ContainsFunc(a.stage.Set.Seals, func(seal string) bool {
		return a.uses.Of(ctx, seal).State != gate.Applied && a.summary.TakenOver(a.summary.Plan(seal).Root) == nil
	})
}
