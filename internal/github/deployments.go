package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// Deployment is a deployment record. Whoever may write deployments can also delete them.
type Deployment struct {
	ID          int64
	Ref         string // a commit, branch or tag
	SHA         string
	Task        string
	Environment string // GitHub creates it if need be, and uses "production" if it is empty
	Description string
	Payload     json.RawMessage // a JSON object; GitHub may reorder its keys
	Creator     User
	Created     time.Time
}

// DeploymentStatus is one step in a deployment's life.
type DeploymentStatus struct {
	ID          int64
	State       string // pending, queued, in_progress, success, failure, error or inactive
	Description string
	LogURL      string
	Creator     User
	Created     time.Time
}

func toDeployment(w *gh.Deployment) (Deployment, bool) {
	if w.GetID() == 0 {
		return Deployment{}, false
	}
	return Deployment{
		ID: w.GetID(), Ref: w.GetRef(), SHA: w.GetSHA(), Task: w.GetTask(), Environment: w.GetEnvironment(),
		Description: w.GetDescription(), Payload: w.Payload, Creator: toUser(w.Creator), Created: w.GetCreatedAt().Time,
	}, true
}

func toDeploymentStatus(w *gh.DeploymentStatus) (DeploymentStatus, bool) {
	return DeploymentStatus{
		ID: w.GetID(), State: w.GetState(), Description: w.GetDescription(), LogURL: w.GetLogURL(),
		Creator: toUser(w.GetCreator()), Created: w.GetCreatedAt().Time,
	}, w.GetID() != 0
}

// DeploymentsUntil returns the deployments of a task (all, if it is empty),
// newest first, up to and including the first for which stop is true. A nil stop reads them all.
func (c *Client) DeploymentsUntil(ctx context.Context, task string, stop func(Deployment) bool) ([]Deployment, error) {
	return c.deployments(ctx, gh.DeploymentsListOptions{Task: task}, stop)
}

// JobDeployments returns the deployments that jobs have made of a commit to an environment, newest first.
func (c *Client) JobDeployments(ctx context.Context, sha, environment string) ([]Deployment, error) {
	return c.deployments(ctx, gh.DeploymentsListOptions{SHA: sha, Task: "deploy", Environment: environment}, nil)
}

func (c *Client) deployments(ctx context.Context, filter gh.DeploymentsListOptions, stop func(Deployment) bool) ([]Deployment, error) {
	return listing[*gh.Deployment, Deployment]{
		op: operation{"listing deployments", "deployments: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.Deployment, *gh.Response, error) {
			filter.ListOptions = o
			return api.Repositories.ListDeployments(ctx, c.owner, c.name, &filter)
		},
		convert: toDeployment,
		id:      func(d Deployment) int64 { return d.ID },
	}.until(ctx, c, stop)
}

// CreateDeployment records a deployment from d's Ref, Task, Environment,
// Description and Payload. It merges nothing and waits for no status. After a
// lost reply, one with the same ref, task, environment and payload is taken to
// be this one, so a payload that must be told from a rival's needs a nonce.
func (c *Client) CreateDeployment(ctx context.Context, d Deployment) (Deployment, error) {
	op := operation{"recording a deployment of " + d.Ref, "deployments: write"}
	return create(ctx, c, op, func(api *gh.Client) (*gh.Deployment, *gh.Response, error) {
		return api.Repositories.CreateDeployment(ctx, c.owner, c.name, deploymentRequest(d))
	}, toDeployment, func() (Deployment, bool, error) {
		same := func(stored Deployment) bool { return sameObject(stored.Payload, d.Payload) }
		filter := gh.DeploymentsListOptions{Ref: d.Ref, Task: cmp.Or(d.Task, "deploy"), Environment: cmp.Or(d.Environment, "production")}
		stored, err := c.deployments(ctx, filter, same)
		return findLast(stored, err, same)
	})
}

func deploymentRequest(d Deployment) *gh.DeploymentRequest {
	request := &gh.DeploymentRequest{
		Ref: &d.Ref, Task: optional(d.Task), Environment: optional(d.Environment), Description: description(d.Description),
		AutoMerge: gh.Bool(false), RequiredContexts: &[]string{},
	}
	if len(d.Payload) > 0 {
		request.Payload = d.Payload
	}
	return request
}

func sameObject(a, b json.RawMessage) bool {
	decode := func(raw json.RawMessage) (value any) {
		if json.Unmarshal(raw, &value) != nil {
			return map[string]any{} // GitHub's form of no payload
		}
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

// CreateDeploymentStatus adds a status from s's State, Description and LogURL, and
// leaves earlier deployments as they are. A lost reply can leave the status there twice.
func (c *Client) CreateDeploymentStatus(ctx context.Context, id int64, s DeploymentStatus) (DeploymentStatus, error) {
	request := &gh.DeploymentStatusRequest{
		State: &s.State, Description: description(s.Description), LogURL: optional(s.LogURL), AutoInactive: gh.Bool(false),
	}
	op := operation{fmt.Sprintf("setting the status of deployment %d", id), "deployments: write"}
	return one(ctx, c, op, func(api *gh.Client) (*gh.DeploymentStatus, *gh.Response, error) {
		return api.Repositories.CreateDeploymentStatus(ctx, c.owner, c.name, id, request)
	}, toDeploymentStatus)
}

// DeploymentStatuses returns a deployment's statuses, newest first.
func (c *Client) DeploymentStatuses(ctx context.Context, id int64) ([]DeploymentStatus, error) {
	return listing[*gh.DeploymentStatus, DeploymentStatus]{
		op: operation{fmt.Sprintf("listing the statuses of deployment %d", id), "deployments: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.DeploymentStatus, *gh.Response, error) {
			return api.Repositories.ListDeploymentStatuses(ctx, c.owner, c.name, id, &o)
		},
		convert: toDeploymentStatus,
		id:      func(s DeploymentStatus) int64 { return s.ID },
	}.until(ctx, c, nil)
}
