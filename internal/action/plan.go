package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/preflight"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/record"
)

// planning is a job that plans a batch of an order.
type planning struct {
	*job
	o        *order
	tasks    []task
	checkout *flow.Checkout

	mu        sync.Mutex
	snapshots map[string]record.Snapshot
}

// plan plans a batch of an order. With no order it plans one root, and reports on it too.
func plan(ctx context.Context, j *job) error {
	p, err := startPlanning(ctx, j)
	if err != nil {
		return err
	}
	if p == nil {
		return j.outputs("changes", "false", "seal", "", "matrix", "[]")
	}
	results, failures := make([]result, len(p.tasks)), make([]error, len(p.tasks))
	err = sideBySide(ctx, j.sys, p.checkout, len(p.tasks), independent, func(i int) { results[i], failures[i] = p.one(ctx, p.tasks[i]) })
	if err != nil {
		return err
	}
	failure := cmp.Or(failures...)
	s := p.o.summary(j.gh.Attempt)
	if p.o.Run.Standalone {
		return cmp.Or(failure, offer(ctx, j, p.o, s, results))
	}
	for i, r := range results {
		if !p.tasks[i].Probe && (r.Failure == "" || failures[i] != nil) {
			s.Plans = append(s.Plans, r.Plan)
		}
	}
	if p.o.applies() {
		s.Run.Preview = "The report job's summary says what to approve."
	}
	summarize(j, s)
	return cmp.Or(failure, planOutputs(j, s), failOn(j, s))
}

// startPlanning finds this job's part of the order. It returns nil where there is nothing to do.
func startPlanning(ctx context.Context, j *job) (p *planning, err error) {
	p = &planning{job: j, snapshots: map[string]record.Snapshot{}}
	switch {
	case j.in.Order != "":
		p.o, _, err = getOrder(ctx, j)
	case j.commanded():
		j.notice("This run was started to apply a plan, so it makes none.")
	default:
		p.o, err = prepare(ctx, j, true)
	}
	if p.o == nil || err != nil {
		return nil, err
	}
	p.tasks, err = p.o.batch(j.in.Batch)
	if err != nil {
		return nil, err
	}
	p.checkout, err = j.sys.Locate(ctx, j.path(j.in.WorkingDirectory))
	if err != nil {
		return nil, err
	}
	head := p.checkout.Head(ctx)
	if head.Value != p.o.Run.CheckoutSHA && !slices.ContainsFunc(p.tasks, func(t task) bool { return t.Probe && t.Ref == head.Value }) {
		return nil, errors.Join(head.Err, exit.Errorf(exit.Usage,
			"the checkout is at %s, and the order is for %s; check out the matrix's ref or, if it has none, the same commit as discover", head.Value, p.o.Run.CheckoutSHA))
	}
	return p, nil
}

// one plans a root and hands its result on. The error is the job's: a failure
// that report may yet excuse is only in the result.
func (p *planning) one(ctx context.Context, t task) (result, error) {
	dir, err := p.store.NewDir()
	if err != nil {
		return failedResult(t, err), err
	}
	defer os.RemoveAll(dir)
	r, err := p.planRoot(ctx, t, dir)
	if err != nil {
		r = failedResult(t, err)
	}
	switch {
	case err == nil:
	case t.Probe || r.MayNeedUpstream && t.BehindUpstream:
		p.notice(t.root().String() + " cannot be planned now: " + err.Error())
		err = nil
	default:
		p.runner.Error(actions.Annotation{Title: "The plan of " + t.root().String() + " failed", Message: err.Error()})
		err = exit.Quiet(exit.Code(err))
	}
	if p.o.Run.Standalone {
		return r, err
	}
	return r, cmp.Or(putResult(context.WithoutCancel(ctx), p.job, p.o, r, dir), err)
}

// planRoot plans one root and uploads its bundle. It leaves the review in dir
// and, if there are changes, the manifest.
func (p *planning) planRoot(ctx context.Context, t task, dir string) (r result, err error) {
	draft, err := p.draft(ctx, t)
	if err != nil {
		return r, err
	}
	defer draft.Close()
	r = result{State: ledger.StateID(draft.Manifest.Context), Plan: run.Plan{
		Root: t.root(), Changes: draft.Changes, Warnings: draft.Warnings, Diagnostics: shown(draft.Diagnostics, draft.Review.Details), Review: draft.Review,
	}}
	if t.Probe {
		r.Resources = draft.Review.Counts.ToDestroy()
		return r, nil
	}
	if p.o.applies() {
		r.Outputs = draft.Outputs
	}
	if !r.Changes {
		return r, bundle.WriteFile(filepath.Join(dir, bundle.ReviewFile), r.Review.WriteJSON)
	}

	b, err := draft.Seal(ctx, dir, func(m *record.Manifest) {
		m.Snapshot = p.snapshot(ctx, t.Work.Config.Environment)
		p.o.fill(m, t, len(draft.Review.Outputs) > 0)
		m.Origin.Attempt = p.gh.Attempt
	})
	if err != nil {
		return r, err
	}
	r.Seal, r.Manifest, r.Artifact = b.Seal, b.Manifest, rootArtifact(p.job, store.Plan, r.Root, record.Code(b.Seal))
	p.runner.Print(fmt.Sprintf("%s\nhead:        %s\nplan digest: %s\nseal:        %s", r.Root, p.o.Run.HeadSHA, b.Manifest.Contents.PlanDigest, b.Seal))

	files := []string{bundle.ManifestFile, bundle.ReviewFile, bundle.SealedPayload}
	switch {
	case b.Manifest.Contents.Encrypted || !p.o.applies():
	case p.in.UnsafeAllowPlaintext:
		files = append(files, bundle.PlainPayload)
	default:
		return r, exit.Errorf(exit.Usage, "%s Pass it to the plan job too.", preflight.NoRecipient)
	}
	return r, p.store.Put(ctx, r.Artifact, p.in.RetentionDays, dir, files...)
}

// draft plans a root and logs its review.
func (p *planning) draft(ctx context.Context, t task) (*flow.Draft, error) {
	if ctx.Err() != nil {
		return nil, errors.New("the job was cancelled")
	}
	in, w := *p.in, t.Work
	if t.Probe {
		in.Destroy, in.RefreshOnly, in.Targets, in.Replace = true, false, nil, nil
	}
	if want := cmp.Or(t.Ref, p.o.Run.CheckoutSHA); p.checkout.Head(ctx).Value != want {
		return nil, fmt.Errorf("this job has not checked out %s", want)
	}
	if t.Ref != "" { // only that commit can say what the root's source was
		k, err := catalog.New(p.checkout, &in, false)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(k.Works, func(old flow.Work) bool { return old.Root().Key() == w.Root().Key() }); i >= 0 {
			w.Scope = k.Works[i].Scope
		}
	}
	if t.Probe || in.Command == "drift" { // neither can be applied
		t.Controls, w.Config.ExportOutputs = rules.Controls{}, nil
	}
	var err error
	w.Controls, err = readControls(ctx, p.job, p.checkout, t.Controls)
	if err != nil {
		return nil, err
	}
	draft, err := p.sys.Plan(ctx, &in, p.checkout, w)
	if err != nil {
		return nil, err
	}
	log := p.runner.Group("Review of " + w.Root().String())
	p.tolerate("log the review", errors.Join(render.Text(log, draft.Review, false), log.Close()))
	return draft, nil
}

// snapshot notes the reviews that an environment already has in this run, none
// of which can be meant for a plan that is not sealed yet. It reads once for each job.
func (p *planning) snapshot(ctx context.Context, environment string) record.Snapshot {
	if !p.o.applies() || p.o.environment(environment).Rules.Mode != record.ByEnvironment {
		return record.Snapshot{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.snapshots[environment].Read {
		entries, err := p.evidence.Entries(ctx, environment)
		p.tolerate("read this run's approvals, so the approval must hold the code", err)
		p.snapshots[environment] = record.Snapshot{Read: err == nil, Entries: entries}
	}
	return p.snapshots[environment]
}
