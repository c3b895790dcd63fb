package action

import (
	"context"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// noteFailedPlanJobs links the roots to their plan jobs, if anything failed.
func noteFailedPlanJobs(ctx context.Context, j *job, o *order, s *run.Summary) {
	if s.Run.Standalone || !s.Failed() {
		return
	}
	titles := map[string][]record.Root{}
	for i, l := range planLegs(o) {
		for _, t := range o.Batches[i] {
			titles["plan ("+l.Name+")"] = append(titles["plan ("+l.Name+")"], t.root())
		}
	}
	noteJobs(ctx, j, s, titles)
}

// noteFailedApplyJobs does the same for the apply jobs.
func noteFailedApplyJobs(ctx context.Context, j *job, s *run.Summary) {
	if !s.Stopped || len(s.Rejections) > 0 {
		return
	}
	titles := map[string][]record.Root{}
	for _, stage := range s.Stages {
		for _, batch := range stage.Batches {
			title := "apply (" + legName(s.Plan(batch[0]).Root, len(batch)) + ")"
			for _, seal := range batch {
				// An earlier attempt's receipt keeps its own link.
				if r := s.Receipts[seal]; r == nil || r.Job.Attempt == j.gh.Attempt && r.Job.RunID == j.gh.RunID {
					titles[title] = append(titles[title], s.Plan(seal).Root)
				}
			}
		}
	}
	noteJobs(ctx, j, s, titles)
}

// noteJobs finds this attempt's jobs by the titles that the reusable workflow
// gives them. A root whose job it cannot find is linked to the run.
func noteJobs(ctx context.Context, j *job, s *run.Summary, titles map[string][]record.Root) {
	jobs, err := j.api.RunJobs(ctx, j.gh.RunID, j.gh.Attempt)
	j.tolerate("find the jobs that failed", err)
	slices.SortFunc(jobs, func(a, b github.Job) int { return strings.Compare(a.Name, b.Name) })
	for _, found := range jobs {
		for title, roots := range titles {
			if found.Name != title && !strings.HasSuffix(found.Name, " / "+title) {
				continue
			}
			for _, root := range roots {
				s.JobURLs[root.Key()] = found.URL
			}
			if isOtherStep(found.FailedStep) {
				s.FailedSteps = append(s.FailedSteps, run.FailedStep{Step: found.FailedStep, Job: title, URL: found.URL})
			}
		}
	}
}

// isOtherStep tells a hook, a login or a checkout from the steps that report
// their own failures.
func isOtherStep(name string) bool {
	return name != "" && name != "Plan" && name != "Apply" && !strings.Contains(name, "Verify")
}
