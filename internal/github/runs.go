package github

import (
	"context"
	"errors"
	"fmt"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// maxRunResults is where GitHub cuts off a filtered list of runs.
const maxRunResults = 1000

var errTooManyRuns = fmt.Errorf("more than %d runs match, and GitHub lists no more than that", maxRunResults)

// Run is a workflow run at its latest attempt.
type Run struct {
	ID               int64
	Attempt          int
	Status           string // such as in_progress, waiting or completed
	Conclusion       string // empty until completed
	Event            string
	Path             string // the workflow file, such as .github/workflows/plan.yml; GitHub may add @ref
	Actor            User
	TriggeringActor  User
	HeadSHA          string // for a pull request, probably its head and not GITHUB_SHA
	HeadBranch       string
	RepositoryID     int64
	HeadRepositoryID int64
	Created          time.Time
	URL              string
}

// wireRun adds the path, which go-github v62 lacks.
type wireRun struct {
	gh.WorkflowRun
	Path string `json:"path"`
}

func toRun(w wireRun) (Run, bool) {
	return Run{
		ID: w.GetID(), Attempt: w.GetRunAttempt(), Status: w.GetStatus(), Conclusion: w.GetConclusion(),
		Event: w.GetEvent(), Path: w.Path, Actor: toUser(w.Actor), TriggeringActor: toUser(w.TriggeringActor),
		HeadSHA: w.GetHeadSHA(), HeadBranch: w.GetHeadBranch(),
		RepositoryID: w.GetRepository().GetID(), HeadRepositoryID: w.GetHeadRepository().GetID(),
		Created: w.GetCreatedAt().Time, URL: w.GetHTMLURL(),
	}, w.GetID() != 0
}

// Run returns one run.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	op := operation{fmt.Sprintf("reading run %d", id), "actions: read"}
	return one(ctx, c, op, func(api *gh.Client) (wireRun, *gh.Response, error) {
		return get[wireRun](ctx, c, api, fmt.Sprintf("actions/runs/%d", id))
	}, toRun)
}

// RunsForCommit returns the runs whose HeadSHA is sha, newest first.
func (c *Client) RunsForCommit(ctx context.Context, sha string) ([]Run, error) {
	if err := checkSHA(sha); err != nil {
		return nil, err
	}
	return c.runs(ctx, "head_sha="+sha)
}

// RunsCreated returns the runs created between two times, both included, newest first.
func (c *Client) RunsCreated(ctx context.Context, from, to time.Time) ([]Run, error) {
	from, to = from.UTC().Truncate(time.Second), to.UTC().Truncate(time.Second)
	runs, err := c.runs(ctx, "created="+from.Format(time.RFC3339)+".."+to.Format(time.RFC3339))
	if !errors.Is(err, errTooManyRuns) || !from.Before(to) {
		return runs, err
	}
	middle := time.Unix(from.Unix()+(to.Unix()-from.Unix())/2, 0)
	newer, err := c.RunsCreated(ctx, middle.Add(time.Second), to)
	if err != nil {
		return nil, err
	}
	older, err := c.RunsCreated(ctx, from, middle)
	if err != nil {
		return nil, err
	}
	return append(newer, older...), nil
}

type runsPage struct {
	Total int       `json:"total_count"`
	Runs  []wireRun `json:"workflow_runs"`
}

func (c *Client) runs(ctx context.Context, filter string) ([]Run, error) {
	return listing[wireRun, Run]{
		op: operation{"listing runs with " + filter, "actions: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]wireRun, *gh.Response, error) {
			p, reply, err := get[runsPage](ctx, c, api, fmt.Sprintf("actions/runs?%s&per_page=%d&page=%d", filter, o.PerPage, o.Page))
			if err == nil && p.Total > maxRunResults {
				err = errTooManyRuns
			}
			return p.Runs, reply, err
		},
		convert: toRun,
		id:      func(r Run) int64 { return r.ID },
	}.until(ctx, c, nil)
}

// Job is one job of a run's attempt.
type Job struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"` // in a reusable workflow, it starts with the calling job's name and " / "
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"` // empty until completed
	URL        string `json:"html_url"`
	// Runner is empty if the job never got one, as after a rejection.
	Runner string `json:"runner_name"`
	// Started is zero while the job is queued.
	Started time.Time `json:"started_at"`
	// FailedStep is the name of the first step that failed, if any.
	FailedStep string `json:"-"`
}

type wireJob struct {
	Job
	Steps []struct {
		Name       string `json:"name"`
		Conclusion string `json:"conclusion"`
	} `json:"steps"`
}

func toJob(w wireJob) (Job, bool) {
	for _, step := range w.Steps {
		if step.Conclusion == "failure" {
			w.FailedStep = step.Name
			break
		}
	}
	return w.Job, w.ID != 0
}

// RunJobs returns the jobs of one attempt of a run.
func (c *Client) RunJobs(ctx context.Context, runID int64, attempt int) ([]Job, error) {
	type page struct {
		Jobs []wireJob `json:"jobs"`
	}
	return listing[wireJob, Job]{
		op: operation{fmt.Sprintf("listing the jobs of run %d", runID), "actions: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]wireJob, *gh.Response, error) {
			path := fmt.Sprintf("actions/runs/%d/attempts/%d/jobs?per_page=%d&page=%d", runID, attempt, o.PerPage, o.Page)
			p, reply, err := get[page](ctx, c, api, path)
			return p.Jobs, reply, err
		},
		convert: toJob,
		id:      func(j Job) int64 { return j.ID },
	}.until(ctx, c, nil)
}
