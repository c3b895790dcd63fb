package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// Event is an apply, a failure or a rejection, as the ledger has it.
type Event struct {
	schedule.Event
	Root record.Root
	// Commit was planned, and PullRequests brought its changes.
	Commit       string
	PullRequests []int
}

// Events returns what happened between two times, both included, oldest first.
// It reads the entries themselves, which outlast runs and artifacts. A zero time is no bound.
func Events(ctx context.Context, api *github.Client, from, to time.Time) ([]Event, error) {
	deployments, err := api.DeploymentsUntil(ctx, Task, func(d github.Deployment) bool { return d.Created.Before(from) })
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	var events []Event
	pulls, seen := map[string]int{}, map[string]bool{}
	for _, d := range slices.Backward(deployments) {
		var p payload
		if json.Unmarshal(d.Payload, &p) != nil || p.Schema != Schema || d.Created.Before(from) || !to.IsZero() && d.Created.After(to) {
			continue
		}
		for _, change := range p.Update.Changes {
			pulls[change.ID] = change.Pull
		}
		for _, step := range p.Update.Steps {
			id := fmt.Sprint(p.Update.Run, step.Root.Key(), step.Status)
			if seen[id] || step.Op == schedule.Take || step.Applied == "" && !step.Status.Parked() {
				continue
			}
			seen[id] = true
			event := Event{Root: step.Root, Commit: step.Head, Event: schedule.Event{
				Status: step.Status, Time: d.Created, Run: p.Update.Run, By: step.By, Reason: step.Reason, Applied: step.Applied,
			}}
			for _, change := range step.Changes {
				if pull := pulls[change]; pull != 0 && !slices.Contains(event.PullRequests, pull) {
					event.PullRequests = append(event.PullRequests, pull)
				}
			}
			events = append(events, event)
		}
	}
	return events, nil
}
