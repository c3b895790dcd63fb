package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/oidc"
)

func (c *check) access(ctx context.Context) (string, error) {
	a, err := c.api.Permission(ctx, c.job.Actor)
	if err == nil && !a.CanWrite() {
		err = fmt.Errorf("whoever started the run is said to have %s access", a.Level)
	}
	return "the job's token can read a person's access", err
}

func (c *check) runRecord(ctx context.Context) (string, error) {
	r, err := c.api.Run(ctx, c.job.RunID)
	if err != nil {
		return "", err
	}
	path, _, hasRef := strings.Cut(r.Path, "@")
	got := fmt.Sprintln(path, r.Attempt, r.Actor.Login, r.TriggeringActor.Login, r.HeadRepositoryID)
	want := fmt.Sprintln(c.job.WorkflowPath, c.job.Attempt, c.job.Actor, c.job.TriggeringActor, c.job.RepositoryID)
	if got != want {
		return "", fmt.Errorf("the API says %s and the runner %s", got, want)
	}
	return fmt.Sprintf("agrees with the runner; its path ends in a ref: %t", hasRef), nil
}

func (c *check) pullRequestRun(ctx context.Context) (string, error) {
	pulls, err := c.api.OpenPullRequests(ctx, 1)
	if err != nil {
		return "", err
	}
	for _, p := range pulls[:min(len(pulls), 5)] {
		if found, err := c.hasPullRun(ctx, p.HeadSHA); found || err != nil {
			return "is filed under the head", err
		}
		if p.MergeCommit == "" {
			continue
		}
		if found, err := c.hasPullRun(ctx, p.MergeCommit); found || err != nil {
			return "", cmp.Or(err, errors.New("is filed under the test merge, so tfseal cannot find who pushed a head"))
		}
	}
	return "", errors.New("not settled: no open pull request has a run")
}

func (c *check) hasPullRun(ctx context.Context, sha string) (bool, error) {
	runs, err := c.api.RunsForCommit(ctx, sha)
	return slices.ContainsFunc(runs, func(r github.Run) bool { return r.Event == "pull_request" }), err
}

func (c *check) claims(ctx context.Context, environment string) (string, error) {
	id, err := oidc.Claims(ctx, c.getenv, oidc.Options{HTTP: &http.Client{Transport: c.transport}, Sleep: c.sleep, Now: c.now})
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(id.Environment, environment) || id.RunID != c.job.RunID || id.Attempt != c.job.Attempt || id.RepositoryID != c.job.RepositoryID {
		return "", fmt.Errorf("the token is for environment %q, run %d, attempt %d, repository %d", id.Environment, id.RunID, id.Attempt, id.RepositoryID)
	}
	return fmt.Sprintf("verifies, with this run and the environment %q", id.Environment), nil
}

func (c *check) statuses(ctx context.Context) (string, error) {
	var made [2]github.Status
	for i := range made {
		var err error
		made[i], err = c.api.CreateStatus(ctx, c.job.SHA, github.Status{Context: statusPrefix + "statuses", State: "pending"})
		if err != nil {
			return "", err
		}
	}
	listed, err := c.api.Statuses(ctx, c.job.SHA)
	if err != nil {
		return "", err
	}
	ids := make([]int64, len(listed))
	for i, status := range listed {
		ids[i] = status.ID
	}
	if err := newestFirst(ids, made[0].ID, made[1].ID); err != nil {
		return "", err
	}
	return fmt.Sprintf("read back at once, newest first; written as %s, a %s", made[0].Creator.Login, made[0].Creator.Type), nil
}

func (c *check) deployments(ctx context.Context) (string, error) {
	task := fmt.Sprint("tfseal:live:", c.job.RunID)
	var made [2]github.Deployment
	for i := range made {
		var err error
		d := github.Deployment{Ref: c.job.SHA, Task: task, Environment: c.environment, Payload: fmt.Appendf(nil, `{"number":%d}`, i)}
		made[i], err = c.api.CreateDeployment(ctx, d)
		if err != nil {
			return "", err
		}
		if _, err := c.api.CreateDeploymentStatus(ctx, made[i].ID, github.DeploymentStatus{State: "success", Description: "done"}); err != nil {
			return "", err
		}
	}
	listed, listErr := c.api.DeploymentsUntil(ctx, task, nil)
	statuses, statusErr := c.api.DeploymentStatuses(ctx, made[0].ID)
	if err := errors.Join(listErr, statusErr); err != nil {
		return "", err
	}
	var payload struct{ Number int }
	if len(listed) != 2 || json.Unmarshal(listed[0].Payload, &payload) != nil || payload.Number != 1 {
		return "", fmt.Errorf("%d deployments are listed for the task, or the newest one's payload does not come first", len(listed))
	}
	if !slices.ContainsFunc(statuses, func(s github.DeploymentStatus) bool { return s.Description == "done" }) {
		return "", errors.New("a deployment's status was not read back")
	}
	return "read back at once, newest first, with payload and status", newestFirst([]int64{listed[0].ID, listed[1].ID}, made[0].ID, made[1].ID)
}

// jobDeployment looks for this job's own wait, as the gate does to tell one job's approval from another's.
func (c *check) jobDeployment(ctx context.Context) (string, error) {
	run, err := c.api.Run(ctx, c.job.RunID)
	if err != nil {
		return "", err
	}
	deployments, err := c.api.JobDeployments(ctx, run.HeadSHA, c.environment)
	if err != nil {
		return "", err
	}
	if len(deployments) == 0 {
		return "", errors.New("none is listed for the run's head")
	}
	statuses, err := c.api.DeploymentStatuses(ctx, deployments[0].ID)
	if err != nil {
		return "", err
	}
	var states []string
	for _, s := range slices.Backward(statuses) {
		if strings.HasPrefix(s.LogURL, run.URL+"/") {
			states = append(states, s.State)
		}
	}
	if len(states) < 2 || states[0] != "waiting" {
		return "", fmt.Errorf("the statuses that link to this run are %q, not a wait and its end", states)
	}
	return "is filed under the run's head, with the statuses " + strings.Join(states, ", "), nil
}

func newestFirst(listed []int64, older, newer int64) error {
	at := slices.Index(listed, newer)
	if at < 0 || slices.Index(listed, older) < at || newer <= older {
		return fmt.Errorf("%d and then %d were written, but the list is %v", older, newer, listed)
	}
	return nil
}

// subject compares the token's with the one that doctor prints.
func (c *check) subject(ctx context.Context) (string, error) {
	template, err := c.api.SubjectTemplate(ctx)
	if err != nil {
		return "", err
	}
	id, err := oidc.Claims(ctx, c.getenv, oidc.Options{HTTP: &http.Client{Transport: c.transport}, Sleep: c.sleep, Now: c.now})
	if err != nil {
		return "", err
	}
	want := template.Prefix + ":ref:" + c.job.Ref
	if id.Subject != want {
		return "", fmt.Errorf("it is %s, and by the API %s", id.Subject, want)
	}
	return "starts as the API says", nil
}

// unchangedRead tries a few times, since other jobs use up the same budget.
func (c *check) unchangedRead(ctx context.Context) (string, error) {
	before := -1
	for range 5 {
		if _, err := c.api.RefTip(ctx, c.job.Ref); err != nil {
			return "", err
		}
		budget, known := c.api.Budget()
		if known && budget.Remaining == before {
			return fmt.Sprintf("is free, of %d requests an hour", budget.Limit), nil
		}
		before = budget.Remaining
	}
	return "", errors.New("counts against the rate limit, so a run of many roots can use it up")
}

func (c *check) activity(ctx context.Context) (string, error) {
	isOurs := func(a github.Activity) bool { return a.After == c.job.SHA }
	moves, err := c.api.ActivityUntil(ctx, c.job.Ref, isOurs)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(moves, isOurs)
	if i < 0 || moves[i].Actor.Login == "" {
		return "", errors.New("does not say who pushed this commit")
	}
	return "names who pushed this commit, in an entry " + moves[i].Type, nil
}

// dispatch starts this workflow again, with an input that skips every job.
func (c *check) dispatch(ctx context.Context) (string, error) {
	started, err := c.api.Dispatch(ctx, c.job.WorkflowPath, c.job.RefName, map[string]string{"follow-up": fmt.Sprint(c.job.RunID)})
	if err != nil {
		return "", err
	}
	r, err := c.api.Run(ctx, started.RunID)
	if err == nil && r.Actor.Type != "Bot" {
		err = fmt.Errorf("the new run's actor is %s, a %s", r.Actor.Login, r.Actor.Type)
	}
	return "the job's token starts a run, as " + r.Actor.Login, err
}

func (c *check) largePayload(ctx context.Context) (string, error) {
	const size = 65535
	task, text := fmt.Sprint("tfseal:live:large:", c.job.RunID), strings.Repeat("a", size-len(`{"text":""}`))
	d := github.Deployment{Ref: c.job.SHA, Task: task, Environment: c.environment, Payload: fmt.Appendf(nil, `{"text":%q}`, text)}
	if _, err := c.api.CreateDeployment(ctx, d); err != nil {
		return "", err
	}
	listed, err := c.api.DeploymentsUntil(ctx, task, nil)
	if err == nil && (len(listed) != 1 || !strings.Contains(string(listed[0].Payload), text)) {
		err = errors.New("was not read back whole")
	}
	return fmt.Sprintf("%d bytes are read back whole", size), err
}
