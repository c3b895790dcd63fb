package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/record"
)

// Version 1 recorded each apply as a deployment of its own. A run keeps the
// version that it started with, so such applies can happen beside the ledger's.

func v1RootTask(root record.Root) string {
	return "tfseal:root:" + record.Digest([]byte(root.Name + "\x00" + strings.ToLower(root.Environment)))[:16]
}

func v1StateTask(state string) string { return "tfseal:state:" + state }

// v1Apply is an apply that was not withdrawn.
type v1Apply struct {
	Job   record.Job
	At    time.Time
	ended bool
}

// v1Window is how many of the repository's newest deployments are searched: one page.
const v1Window = 100

// v1Applies returns a task's recent applies.
func (l *Ledger) v1Applies(ctx context.Context, task string) ([]v1Apply, error) {
	deployments, err := l.recentDeployments(ctx)
	if err != nil {
		return nil, err
	}
	var applies []v1Apply
	for _, d := range deployments {
		var by struct {
			Run     int64 `json:"run"`
			Attempt int   `json:"attempt"`
		}
		if d.Task != task || json.Unmarshal(d.Payload, &by) != nil {
			continue
		}
		statuses, err := l.api.DeploymentStatuses(ctx, d.ID)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(statuses, v1Withdrawn) {
			applies = append(applies, v1Apply{Job: record.Job{RunID: by.Run, Attempt: by.Attempt}, At: d.Created, ended: len(statuses) > 0})
		}
	}
	return applies, nil
}

func v1Withdrawn(s github.DeploymentStatus) bool { return s.Description == withdrawn }

// v1Mark names a root's latest apply as the manifest of a version 1 plan does.
func (l *Ledger) v1Mark(ctx context.Context, root record.Root) (string, error) {
	mark := "never"
	var unread error
	_, err := l.api.DeploymentsUntil(ctx, v1RootTask(root), func(d github.Deployment) bool {
		var statuses []github.DeploymentStatus
		statuses, unread = l.api.DeploymentStatuses(ctx, d.ID)
		if slices.ContainsFunc(statuses, v1Withdrawn) {
			return unread != nil
		}
		mark = fmt.Sprint("deployment ", d.ID)
		return true
	})
	return mark, errors.Join(err, unread)
}

// recentDeployments reads once for each job.
func (l *Ledger) recentDeployments(ctx context.Context) ([]github.Deployment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent != nil {
		return l.recent, nil
	}
	seen := 0
	recent, err := l.api.DeploymentsUntil(ctx, "", func(github.Deployment) bool {
		seen++
		return seen == v1Window
	})
	if err == nil {
		l.recent = append([]github.Deployment{}, recent...)
	}
	return recent, err
}
