package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/gate"
)

// The list of approvals names no job and no time, and a re-run may empty it. But
// each job that reaches an environment makes a deployment, whose statuses say
// when it was let in or turned away.

// wait is how one job's wait at an environment ended.
type wait struct {
	jobURL   string
	at       time.Time
	released bool
}

// waits sums up this run's waits at an environment.
func (r *Reader) waits(ctx context.Context, environment string, approvals int) (gate.Waits, error) {
	ended, err := r.endedWaits(ctx, environment)
	if errors.Is(err, github.ErrForbidden) {
		return r.unreadWaits(ctx)
	}
	var sum gate.Waits
	var last wait
	for _, w := range ended {
		if w.released {
			sum.Releases, last = sum.Releases+1, w
		} else {
			sum.LastRejection = w.at
		}
	}
	if err == nil && sum.Releases > max(approvals, 1) && r.Job.Attempt > 1 {
		sum.Repeats, err = r.earlierStarts(ctx, last.jobURL)
	}
	if err != nil {
		return gate.Waits{}, fmt.Errorf("read this run's deployments to %s: %w", environment, err)
	}
	return sum, nil
}

// unreadWaits is for a token that cannot read deployments. In a first attempt of
// two jobs, the other one is the plan job, and the manifest has its approvals.
func (r *Reader) unreadWaits(ctx context.Context) (gate.Waits, error) {
	jobs, err := r.API.RunJobs(ctx, r.Job.RunID, r.Job.Attempt)
	if err != nil {
		return gate.Waits{}, fmt.Errorf("read this run's jobs: %w", err)
	}
	return gate.Waits{Unknown: r.Job.Attempt > 1 || len(jobs) > 2}, nil
}

// endedWaits returns this run's waits, oldest first. One review ends the wait of
// every job that is there at the time, so only the first of those is looked up.
func (r *Reader) endedWaits(ctx context.Context, environment string) ([]wait, error) {
	run, err := r.API.Run(ctx, r.Job.RunID)
	if err != nil {
		return nil, err
	}
	deployments, err := r.API.JobDeployments(ctx, run.HeadSHA, environment)
	deployments = slices.DeleteFunc(deployments, func(d github.Deployment) bool { return d.Created.Before(run.Created) })
	if err != nil || len(deployments) < 2 {
		return nil, err
	}
	slices.Reverse(deployments)
	slices.SortStableFunc(deployments, func(a, b github.Deployment) int { return a.Created.Compare(b.Created) })
	var ended []wait
	for _, d := range deployments {
		if n := len(ended); n > 0 && !d.Created.After(ended[n-1].at) {
			continue
		}
		statuses, err := r.API.DeploymentStatuses(ctx, d.ID)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return nil, err
		}
		w, ok := endOfWait(statuses)
		if ok && strings.HasPrefix(w.jobURL, run.URL+"/") {
			ended = append(ended, w)
		}
	}
	return ended, nil
}

// endOfWait reads statuses, newest first. A wait that goes on, or was cancelled, has no end.
func endOfWait(statuses []github.DeploymentStatus) (w wait, ok bool) {
	waited := slices.IndexFunc(statuses, func(s github.DeploymentStatus) bool { return s.State == "waiting" })
	if waited >= 0 {
		statuses = statuses[:waited]
	}
	if len(statuses) == 0 {
		return wait{}, false
	}
	next := statuses[len(statuses)-1]
	w = wait{jobURL: next.LogURL, at: next.Created, released: slices.Contains([]string{"queued", "in_progress", "success"}, next.State)}
	return w, w.released || waited >= 0 && next.State == "failure"
}

// earlierStarts counts how often a job of this attempt has run in earlier ones.
func (r *Reader) earlierStarts(ctx context.Context, jobURL string) (int, error) {
	jobs, err := r.API.RunJobs(ctx, r.Job.RunID, r.Job.Attempt)
	own := slices.IndexFunc(jobs, func(j github.Job) bool { return j.URL == jobURL })
	if err != nil || own < 0 {
		return 0, err
	}
	// An attempt also lists the jobs that it took over from the one before, with their times.
	starts := map[int64]bool{}
	for attempt := 1; attempt < r.Job.Attempt; attempt++ {
		earlier, err := r.API.RunJobs(ctx, r.Job.RunID, attempt)
		if err != nil {
			return 0, err
		}
		for _, j := range earlier {
			if j.Name == jobs[own].Name && j.Runner != "" {
				starts[j.Started.Unix()] = true
				break // jobs that share a name may have shared a wait
			}
		}
	}
	return len(starts), nil
}
