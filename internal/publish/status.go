package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// settled starts a status which says that every change up to its commit is
// applied. A run without a ledger reads it, so the word never changes.
const settled = "Settled: "

// lookBack is how many commits a run without a ledger searches for a settled one.
const lookBack = 50

// Unsettled goes back through commits, newest first, and returns the index of
// the oldest that may not be applied, or -1. That is the one after a settled
// commit, whether or not its run has begun, or else the oldest whose run did not finish.
func (p *Publisher) Unsettled(ctx context.Context, name string, commits []string) (int, error) {
	oldest := -1
	named := func(s github.Status) bool { return strings.EqualFold(s.Context, name) }
	for i, commit := range commits[:min(len(commits), lookBack)] {
		statuses, err := p.API.StatusesUntil(ctx, commit, named)
		if err != nil {
			return oldest, err
		}
		switch latest := slices.IndexFunc(statuses, named); {
		case latest < 0:
		case strings.HasPrefix(statuses[latest].Description, settled):
			return i - 1, nil
		case statuses[latest].State != "success":
			oldest = i
		}
	}
	return oldest, nil
}

// SetStatus sets a run's commit status. A run that only looks, such as a search for drift, has none.
func (p *Publisher) SetStatus(ctx context.Context, r run.Info, state, description string) error {
	if r.Preview != "" && !slices.Contains([]string{"pull_request", "push", "merge_group"}, r.Origin.Event) {
		return nil
	}
	_, err := p.API.CreateStatus(ctx, r.StatusCommit(), github.Status{Context: r.Name, State: state, Description: description, TargetURL: r.URL})
	return err
}

// EndRemovals clears the status of each commit whose removed roots a manual run has now destroyed.
func (p *Publisher) EndRemovals(ctx context.Context, by run.Info, before, after *schedule.Board) {
	open := map[string]bool{}
	for _, row := range after.Rows {
		for _, id := range row.Changes {
			open[id] = true
		}
	}
	for _, row := range before.Select(func(r *schedule.Row) bool { return by.Partial && r.Status == schedule.Removed }) {
		for _, change := range before.Resolve(row.Changes) {
			if !open[change.ID] {
				open[change.ID] = true
				_, err := p.API.CreateStatus(ctx, change.Commit, github.Status{Context: by.Scope.Workflow, State: "success", Description: "The removed roots are destroyed", TargetURL: by.URL})
				p.Tolerate("update the status of "+change.Commit, err)
			}
		}
	}
}

func statusOf(s *run.Summary) (state, description string) {
	done := func(what string) (string, string) {
		if s.Run.Origin.Trigger() == "push" && s.Run.Preview == "" && (!s.Run.Tracked || len(s.Board.Behind()) == 0) {
			return "success", settled + what
		}
		return "success", strings.ToUpper(what[:1]) + what[1:]
	}
	switch at := s.State(); {
	case (at == run.Deferred || at == run.Superseded) && len(s.Rollout()) > 0 && (s.Run.Origin.Trigger() != "pull_request" || at == run.Deferred):
		return statusOfRollout(s.Run.StatusCommit(), s.Rollout())
	case at == run.Deferred:
		return "pending", "More roots follow"
	case at == run.Unchanged && s.Run.Origin.Follows == "":
		return done("no changes")
	case at == run.Applied, at == run.Unchanged:
		return done("applied")
	case at == run.Planned && s.Run.Unapplied:
		return "pending", "Planned, and not applied: Dependabot's runs have no secrets"
	case at == run.Planned && s.Run.Preview == "":
		return "pending", "A removed root may still have resources"
	case at == run.Planned:
		return "success", fmt.Sprintf("Planned: the verdict is %s", s.Verdict())
	case at == run.Waiting:
		stage := s.Stages[slices.IndexFunc(s.Stages, func(stage run.Stage) bool { return s.StageState(stage) == run.Waiting })]
		if stage.Mode == record.ByCommand {
			return "pending", "Waiting for the command tfseal apply " + stage.Code()
		}
		return "pending", "Waiting to apply " + stage.Code() + " to " + stage.Environment
	default:
		return "failure", "Stopped: " + string(at)
	}
}

// statusOfRollout is the status of a commit whose roots are spread over several runs.
func statusOfRollout(commit string, parts []schedule.Part) (state, description string) {
	at := comment.RolloutState(parts)
	if at == run.Applied {
		return "success", "Applied"
	}
	if at != run.Waiting && at != run.Deferred {
		return "failure", "Stopped: " + string(at)
	}
	behind := slices.DeleteFunc(slices.Clone(parts), func(p schedule.Part) bool { return !p.Behind })
	if !slices.ContainsFunc(behind, func(p schedule.Part) bool { return p.Head == commit || !p.Status.Active() }) {
		return "pending", fmt.Sprintf("Superseded by %.12s, whose run applies this change too", behind[0].Head)
	}
	return "pending", fmt.Sprintf("%d of %d roots are still to apply", len(behind), len(parts))
}
