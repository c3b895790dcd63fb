package github

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	gh "github.com/google/go-github/v62/github"
)

// Dispatched is a run that Dispatch started.
type Dispatched struct {
	RunID int64  `json:"workflow_run_id"`
	URL   string `json:"html_url"`
}

type dispatchRequest struct {
	Ref     string            `json:"ref"`
	Inputs  map[string]string `json:"inputs,omitempty"`
	Details bool              `json:"return_run_details"`
}

// Dispatch starts a workflow, such as .github/workflows/terraform.yml, at the
// tip of a branch. A workflow without the workflow_dispatch trigger, or without
// one of the inputs, is ErrInvalid. After a lost reply, a run that a bot has
// since dispatched for that workflow and branch is taken to be this one.
func (c *Client) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) (Dispatched, error) {
	op := operation{fmt.Sprintf("starting %s on %s", workflow, branch), "actions: write"}
	before, err := c.lastDispatched(ctx, op, workflow, branch)
	if err != nil {
		return Dispatched{}, err
	}
	route := c.path("actions/workflows/" + segment(path.Base(workflow)) + "/dispatches")
	send := func(api *gh.Client) (started Dispatched, reply *gh.Response, err error) {
		request, err := api.NewRequest(http.MethodPost, route, dispatchRequest{Ref: branch, Inputs: inputs, Details: true})
		if err != nil {
			return started, nil, err
		}
		reply, err = api.Do(ctx, request, &started)
		return started, reply, err
	}
	find := func() (Dispatched, bool, error) {
		last, err := c.lastDispatched(ctx, op, workflow, branch)
		return last, last.RunID > before.RunID, err
	}
	return create(ctx, c, op, send, func(d Dispatched) (Dispatched, bool) { return d, d.RunID != 0 }, find)
}

// lastDispatched looks at the newest page of runs only, and returns zero if none of them fits.
func (c *Client) lastDispatched(ctx context.Context, op operation, workflow, branch string) (Dispatched, error) {
	return one(ctx, c, op, func(api *gh.Client) (runsPage, *gh.Response, error) {
		return get[runsPage](ctx, c, api, fmt.Sprintf("actions/runs?event=workflow_dispatch&per_page=%d", pageSize))
	}, func(page runsPage) (Dispatched, bool) {
		for _, wire := range page.Runs {
			run, _ := toRun(wire)
			sameFile := run.Path == workflow || strings.HasPrefix(run.Path, workflow+"@")
			if sameFile && run.HeadBranch == branch && run.Actor.Type == "Bot" {
				return Dispatched{RunID: run.ID, URL: run.URL}, true
			}
		}
		return Dispatched{}, page.Runs != nil
	})
}
