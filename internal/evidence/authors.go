package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/record"
)

// Actor is whoever started this run. A re-run does not change it.
func (r *Reader) Actor() record.User {
	if sender := r.Job.Event.Sender; sender.ID != 0 && sender.ID == r.Job.ActorID {
		return record.User(sender)
	}
	return record.User{ID: r.Job.ActorID, Login: r.Job.Actor}
}

// MergedPull returns the pull request that brought a commit into a branch, or
// the zero one if the commit was pushed there.
func (r *Reader) MergedPull(ctx context.Context, commit, ref string) (github.PullRequest, error) {
	pulls, err := r.API.PullRequestsForCommit(ctx, commit)
	if err != nil {
		return github.PullRequest{}, fmt.Errorf("find the pull request of %s: %w", commit, err)
	}
	for _, pull := range pulls {
		// Off the default branch, GitHub also lists later pull requests that merely hold the commit.
		brought := pull.MergeCommit == commit || pull.HeadSHA == commit || pull.MergeCommit == ""
		if pull.Merged && brought && pull.BaseRef == strings.TrimPrefix(ref, "refs/heads/") {
			return pull, nil
		}
	}
	return github.PullRequest{}, nil
}

// mostMoves is how far back a branch's activity is read: one page.
const mostMoves = 100

// Moves returns the latest pushes and merges to a branch, newest first, as far back as a commit.
func (r *Reader) Moves(ctx context.Context, ref, until string) ([]github.Activity, error) {
	seen := 0
	moves, err := r.API.ActivityUntil(ctx, ref, func(move github.Activity) bool {
		seen++
		return move.After == until || seen == mostMoves
	})
	if err != nil {
		return nil, fmt.Errorf("find who pushed to %s: %w", ref, err)
	}
	return moves, nil
}

// Pushers returns everyone who moved a branch to a commit. Where GitHub's activity
// names nobody, the actor of the commit's first run stands in.
func (r *Reader) Pushers(ctx context.Context, ref, commit string) ([]record.User, error) {
	moves, err := r.Moves(ctx, ref, "")
	if err != nil {
		return nil, err
	}
	var pushers []record.User
	for _, move := range moves {
		if move.After == commit && move.Actor.ID != 0 {
			pushers = record.Users(pushers, []record.User{record.User(move.Actor)})
		}
	}
	if len(pushers) > 0 {
		return pushers, nil
	}
	runs, err := r.API.RunsForCommit(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("find who pushed %s: %w", commit, err)
	}
	for _, run := range slices.Backward(runs) {
		if run.Event == "pull_request" || run.Event == "push" {
			return []record.User{record.User(run.Actor)}, nil
		}
	}
	return nil, nil
}

// Authors returns who opened a pull request, and who pushed its branch to head.
func (r *Reader) Authors(ctx context.Context, author record.User, branch, head string) ([]record.User, error) {
	pushers, err := r.Pushers(ctx, "refs/heads/"+branch, head)
	return record.Users([]record.User{author}, pushers), err
}

// Reviewed reports whether a person other than its authors approved a pull
// request's last commit, and has not taken that back.
func (r *Reader) Reviewed(ctx context.Context, number int, head string, authors []record.User) (bool, error) {
	reviews, err := r.API.Reviews(ctx, number)
	if err != nil {
		return false, fmt.Errorf("read the reviews of pull request %d: %w", number, err)
	}
	approves := map[int64]bool{}
	for _, review := range reviews {
		decides := review.State != "COMMENTED" && review.State != "PENDING"
		if decides && review.User.Type == "User" && !slices.ContainsFunc(authors, record.User(review.User).Is) {
			approves[review.User.ID] = review.State == "APPROVED" && review.CommitID == head
		}
	}
	for _, approved := range approves {
		if approved {
			return true, nil
		}
	}
	return false, nil
}

// Requesters asks GitHub who requested a plan, where its manifest may not know
// or may lie: a merge that was not yet linked to its pull request, and a plan
// from another run, whose workflow the requester could edit.
func (r *Reader) Requesters(ctx context.Context, m *record.Manifest, planner *Planner) ([]record.User, error) {
	o, head := m.Origin, m.Source.HeadSHA
	if planner == nil && (o.Event != "push" || o.PullRequest != 0) {
		return nil, nil
	}
	var pull github.PullRequest
	var err error
	switch {
	case o.Trigger() == "pull_request":
		pull, err = r.API.PullRequest(ctx, o.PullRequest)
		pull.HeadSHA = head
	case o.Event == "push":
		pull, err = r.MergedPull(ctx, head, o.Ref)
	case o.Follows == "":
		return []record.User{planner.Actor}, nil
	case o.Ref == "refs/heads/"+r.Job.Event.Repository.DefaultBranch:
		return nil, nil // its workflow is the one that runs now
	default:
		pushers, err := r.Pushers(ctx, o.Ref, head)
		return append(pushers, planner.Actor), err
	}
	switch {
	case err != nil:
		return nil, err
	case pull.Number != 0:
		return r.Authors(ctx, record.User(pull.Author), pull.HeadRef, pull.HeadSHA)
	case planner != nil:
		return []record.User{planner.Actor}, nil
	default:
		return nil, nil
	}
}
