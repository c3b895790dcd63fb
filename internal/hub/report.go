package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// report gathers the plans of an order, shows them, and offers them for approval.
func (j *job) report(ctx context.Context) error {
	o, artifacts, err := j.fetchOrder(ctx)
	if err != nil {
		return err
	}
	if o.Code != "" {
		return j.reportCommand(ctx, o, artifacts)
	}
	s := o.story(j.gh.Attempt)
	for _, w := range o.works() {
		s.Plans = append(s.Plans, j.fetchResult(ctx, o, artifacts, w))
	}
	if j.anyFailed() && !s.Failed() && j.failOn(s) == nil {
		s.Faults = append(s.Faults, "A plan job failed or was cancelled, so these may not be its latest plans. Read its log, then re-run it.")
	}
	return j.offer(ctx, o, s)
}

// anyFailed reports whether one of the jobs before this one ended badly.
func (j *job) anyFailed() bool {
	return slices.ContainsFunc(j.in.Results, func(r string) bool { return r != "success" && r != "skipped" })
}

// offer seals each environment's set, and tells people and later jobs.
func (j *job) offer(ctx context.Context, o *order, s *story.Story) error {
	var held error
	if !s.Failed() {
		if held = cmp.Or(j.failOn(s), j.compareWithReviewed(ctx, o, s)); held != nil {
			s.Held = "Nothing is offered for approval: " + held.Error() + "."
		} else if o.applies() {
			s.Stages = stagesOf(o, s)
		}
		s.Rivals = j.rivals(ctx, s)
		if err := j.keep(ctx, o, s); errors.Is(err, errNameHeld) {
			s.Stages, s.Faults = nil, append(s.Faults, err.Error()+". Re-run all jobs.")
		} else if err != nil {
			s.Stages, s.Faults = nil, append(s.Faults, err.Error()+". Re-run the failed job.")
		}
	}
	j.noteNewer(ctx, s)
	j.noteNewerHead(ctx, s)
	j.summarize(s)
	url := j.publish(ctx, s)

	// A run cannot wait for a command, nor for anything after one.
	stages := slices.DeleteFunc(slices.Clone(s.Stages), func(stage story.Stage) bool { return stage.Mode == record.ByCommand || s.TakenOver() })
	if err := errors.Join(j.planOutputs(s), j.stageOutputs(s, stages, url)); err != nil {
		return err
	}
	if s.Failed() {
		return exit.Errorf(exit.Failed, "Nothing can be applied.\n- %s", strings.Join(failures(s), "\n- "))
	}
	return held
}

func failures(s *story.Story) []string {
	lines := slices.Clone(s.Faults)
	for _, p := range s.Plans {
		if p.Failure != "" {
			lines = append(lines, p.Root.String()+": "+p.Failure)
		}
	}
	return lines
}

func stagesOf(o *order, s *story.Story) []story.Stage {
	var stages []story.Stage
	for _, t := range o.Environments {
		plans := slices.DeleteFunc(s.Changed(), func(p story.Plan) bool { return !strings.EqualFold(p.Root.Environment, t.Environment) })
		if len(plans) == 0 {
			continue
		}
		jobs := mostApplyJobs
		if t.Mode == record.ByCommand {
			jobs = mostCommandJobs
		}
		batches := applyBatches(plans, jobs)
		needsCode := slices.ContainsFunc(plans, func(p story.Plan) bool { return p.Manifest.NeedsCode() })
		stages = append(stages, story.Stage{
			Environment: t.Environment, Mode: t.Mode, Approvers: t.Approvers, Set: record.NewSet(slices.Concat(batches...), needsCode), Batches: batches,
		})
	}
	return stages
}

// keep stores the story where later jobs and runs look for it.
func (j *job) keep(ctx context.Context, o *order, s *story.Story) error {
	if s.Run.Origin.Event == onPull && len(s.Plans) > 0 {
		j.tolerate("keep these plans to compare with after the merge", j.putStory(ctx, reviewedName(s.Run.Name, s.Run.HeadSHA), s))
	}
	var names []string
	for _, stage := range s.Stages {
		names = append(names, setPrefix+stage.Code())
	}
	if len(names) > 0 && !s.Run.Standalone {
		names = append(names, storyPrefix+o.id())
	}
	for _, name := range names {
		if err := j.putStory(ctx, name, s); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) planOutputs(s *story.Story) error {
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
	if s.Failed() && len(changed) == 0 {
		changes = "" // unknown, which is not the same as none
	}
	return j.outputs("changes", changes, "verdict", string(s.Verdict()), "plan-digest", digest,
		"to-add", strconv.Itoa(total.Create), "to-change", strconv.Itoa(total.Update), "to-destroy", strconv.Itoa(total.Delete))
}

// applyStage is one environment of the apply matrix.
type applyStage struct {
	Environment string      `json:"environment"`
	Seal        string      `json:"seal"`
	Approval    record.Mode `json:"approval"`
	Approvers   string      `json:"approvers"`
	// Ref is the commit to check out, and URL what the approver should read.
	Ref     string     `json:"ref"`
	URL     string     `json:"url"`
	Batches []applyLeg `json:"batches"`
}

type applyLeg struct {
	Batch       int         `json:"batch"`
	Name        string      `json:"name"`
	Environment string      `json:"environment"`
	Seal        string      `json:"seal"`
	Approval    record.Mode `json:"approval"`
	Approvers   string      `json:"approvers"`
	Ref         string      `json:"ref"`
	URL         string      `json:"url"`
}

// stageOutputs tells the later jobs of this run which stages to apply.
func (j *job) stageOutputs(s *story.Story, stages []story.Stage, commentURL string) error {
	var matrix []applyStage
	for _, stage := range stages {
		entry := applyStage{
			Environment: stage.Environment, Seal: stage.Set.Seal(), Approval: stage.Mode, Approvers: strings.Join(stage.Approvers, " "),
			Ref: s.Run.CheckoutSHA, URL: cmp.Or(commentURL, s.Run.URL),
		}
		for i, batch := range stage.Batches {
			entry.Batches = append(entry.Batches, applyLeg{i + 1, batchName(s.Plan(batch[0]).Root, len(batch)), entry.Environment, entry.Seal, entry.Approval, entry.Approvers, entry.Ref, entry.URL})
		}
		matrix = append(matrix, entry)
	}
	var seal, code string
	if len(stages) == 1 {
		seal = stages[0].Set.Seal()
	}
	if len(s.Stages) == 1 && !s.TakenOver() {
		code = s.Stages[0].Code()
	}
	text, err := json.Marshal(matrix)
	return errors.Join(err, j.outputs("matrix", string(text), "seal", seal, "code", code, "comment-url", commentURL))
}
