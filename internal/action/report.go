package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// report gathers the plans of an order, shows them, and offers them for approval.
func report(ctx context.Context, j *job) error {
	o, artifacts, err := getOrder(ctx, j)
	if err != nil {
		return err
	}
	if o.Code != "" {
		return reportCommand(ctx, j, o, artifacts)
	}
	var results []result
	for _, t := range o.tasks() {
		results = append(results, getResult(ctx, j, o, artifacts, t))
	}
	return offer(ctx, j, o, o.summary(j.gh.Attempt), results)
}

// anyFailed reports whether one of the jobs before this one ended badly.
func (j *job) anyFailed() bool {
	return slices.ContainsFunc(j.in.Results, func(r string) bool { return r != "success" && r != "skipped" })
}

// offer seals each environment's set, and tells people and later jobs. results
// are those of the order's tasks.
func offer(ctx context.Context, j *job, o *order, s *run.Summary, results []result) error {
	w := &wave{job: j, o: o, s: s}
	if err := w.sortOut(ctx, results); err != nil {
		return fmt.Errorf("%w; re-run the failed job", err)
	}
	if j.anyFailed() && !s.Failed() && failOn(j, s) == nil {
		s.Faults = append(s.Faults, "A plan job failed or was cancelled, so these may not be its latest plans. Read its log, then re-run it.")
	}
	var held error
	if !s.Failed() {
		held = cmp.Or(failOn(j, s), compareWithReviewed(ctx, j, s))
		if held != nil {
			s.Held = "Nothing is offered for approval: " + held.Error() + "."
		} else if o.applies() {
			w.makeStages()
		}
		s.Rivals = j.publisher.Rivals(ctx, s)
		keep(ctx, j, o, s)
	}
	noteNewerHead(ctx, j, s)
	noteFailedPlanJobs(ctx, j, o, s)
	url := settle(ctx, j, s, w.emptyRemovals...)

	// A run cannot wait for a command, nor for anything after one.
	stages := slices.DeleteFunc(slices.Clone(s.Stages), func(stage run.Stage) bool { return stage.Mode == record.ByCommand })
	if err := errors.Join(planOutputs(j, s), stageOutputs(j, s, stages, url), exportsOf(s).set(j)); err != nil {
		return err
	}
	if !s.Failed() {
		return held
	}
	return failures(s)
}

// failures lists why a run offers nothing. Each fault has its own next step.
func failures(s *run.Summary) error {
	lines, next := slices.Clone(s.Faults), ""
	for _, p := range s.Plans {
		if p.Failed() {
			lines = append(lines, p.Root.String()+": "+p.Failure)
			next = "\nThe job summary has the errors. Push a fix or, if their cause has passed, re-run all jobs."
		}
	}
	return exit.Errorf(exit.Failed, "Nothing can be applied.\n- %s%s", strings.Join(lines, "\n- "), next)
}

// failOn applies fail-on to the plans that have something to apply.
func failOn(j *job, s *run.Summary) error {
	known := run.Summary{Plans: s.Changed(), Removed: s.Removed}
	if len(known.Plans)+len(known.Removed) == 0 || s.Failed() {
		return nil
	}
	return j.in.FailOnMet(known.Verdict())
}

// keep stores the summary where later jobs and runs look for it. If it cannot, nothing is offered.
func keep(ctx context.Context, j *job, o *order, s *run.Summary) {
	if s.Run.Origin.Event == onPull && len(s.Plans) > 0 {
		j.tolerate("keep these plans to compare with after the merge", putSummary(ctx, j, reviewedName(s.Run.Name, s.Run.HeadSHA), s))
	}
	var names []string
	for i := range s.Stages {
		packBundles(ctx, j, s, &s.Stages[i])
		names = append(names, store.Set+s.Stages[i].Code())
	}
	if len(names) > 0 && !s.Run.Standalone {
		names = append(names, store.Summary+o.ID)
	}
	for _, name := range names {
		err := putSummary(ctx, j, name, s)
		if err == nil {
			continue
		}
		next := ". Re-run the failed job."
		if errors.Is(err, store.ErrNameHeld) {
			next = ". Re-run all jobs."
		}
		s.Stages, s.Faults = nil, append(s.Faults, err.Error()+next)
		return
	}
}

func batchArtifact(stage run.Stage, batch int) string {
	return fmt.Sprintf("%s%s-%d", store.Batch, stage.Code(), batch)
}

// packBundles lets a command's jobs fetch many plans with one request each. A
// payload that is to be deleted once it is applied must not be copied.
func packBundles(ctx context.Context, j *job, s *run.Summary, stage *run.Stage) {
	deleted := slices.ContainsFunc(stage.Set.Seals, func(seal string) bool { return !keepsPayload(j, s.Plan(seal).Manifest) })
	if stage.Mode != record.ByCommand || len(stage.Set.Seals) <= 2*len(stage.Batches) || deleted {
		return
	}
	artifacts, err := j.store.Own(ctx)
	for i, batch := range stage.Batches {
		var bundles store.List
		for _, seal := range batch {
			bundles = append(bundles, artifacts.Matching(store.Plan, "-"+record.Code(seal))...)
		}
		if err == nil {
			err = j.store.Pack(ctx, batchArtifact(*stage, i+1), j.in.RetentionDays, bundles)
		}
	}
	j.tolerate("store each job's plans together, so applying them takes more requests", err)
	stage.Packed = err == nil
}

// noteNewerHead keeps a slow run from asking for an approval that the gate would
// refuse. It changes only what is shown: the gate looks for itself.
func noteNewerHead(ctx context.Context, j *job, s *run.Summary) {
	origin := s.Run.Origin
	if len(s.Stages) == 0 || j.in.AllowOlderCommit && origin.Trigger() != onPull {
		return
	}
	if head := j.evidence.Head(ctx, origin); head.Err == nil && head.Value != s.Run.HeadSHA {
		s.NewerHead = head.Value
	}
}

func planOutputs(j *job, s *run.Summary) error {
	var total review.Counts
	var digest string
	changed := s.Changed()
	for _, p := range changed {
		c := p.Review.Counts
		total.Create, total.Update, total.Delete = total.Create+c.ToAdd(), total.Update+c.ToChange(), total.Delete+c.ToDestroy()
	}
	if len(changed) == 1 {
		digest = changed[0].Manifest.Contents.PlanDigest
	}
	changes := strconv.FormatBool(len(changed) > 0)
	if len(changed) == 0 && (s.Failed() || slices.ContainsFunc(s.Plans, func(p run.Plan) bool { return p.Failure != "" })) {
		changes = "" // unknown, which is not the same as none
	}
	return j.outputs("changes", changes, "verdict", string(s.Verdict()), "plan-digest", digest,
		"to-add", strconv.Itoa(total.Create), "to-change", strconv.Itoa(total.Update), "to-destroy", strconv.Itoa(total.Delete))
}
