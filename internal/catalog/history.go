package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfseal/tfseal/internal/evidence"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

const (
	// mostCommits is how far back a run looks for the commit that the ledger covers.
	mostCommits = 2000
	// mostTraced is how many commits a run traces to their pull requests, at a request each.
	mostTraced = 60
)

// History reads what has landed on the run's branch.
type History struct {
	*Catalog
	GitHub *evidence.Reader
	Rules  *rules.Source
	// HeadPull is the pull request that a push's head came from.
	HeadPull github.PullRequest
}

// Landed is a change with the files that it edits, which are nil if they are unknown.
type Landed struct {
	schedule.Landed
	Files []string
}

// Commits returns the branch's commits, newest first and as far as they are
// known. A shallow checkout has only those that were once the branch's tip.
func (h History) Commits(ctx context.Context) []string {
	job := h.GitHub.Job
	commits, _ := h.Checkout.Repo.FirstParents(ctx, job.SHA, mostCommits) // an error leaves the activity
	if len(commits) > 1 {
		return commits
	}
	commits = []string{job.SHA}
	if push := job.Event.Push; push != nil && !push.Forced && github.IsCommit(push.Before) {
		commits = append(commits, push.Before)
	}
	moves, _ := h.GitHub.Moves(ctx, job.Ref, "") // an error leaves the event
	for _, move := range moves {
		if move.After == commits[len(commits)-1] && github.IsCommit(move.Before) && move.Type != "force_push" {
			commits = append(commits, move.Before)
		}
	}
	return commits
}

// Since returns the changes from a commit to the head, oldest first. If that
// commit is unknown or no ancestor, the oldest change stands for all that differs.
func (h History) Since(ctx context.Context, commits []string, from string) ([]Landed, error) {
	end := slices.Index(commits, from)
	if from == "" { // even the oldest known commit is not applied
		end = len(commits)
	}
	if end < 0 && github.IsCommit(from) && h.Checkout.Repo.Has(ctx, from) {
		fork, _ := h.Checkout.Repo.MergeBase(ctx, from, commits[0]) // an error leaves the event
		end = slices.Index(commits, fork)
	}
	if push := h.GitHub.Job.Event.Push; end < 0 && push != nil {
		end = slices.Index(commits, push.Before) + 1
	}
	if end <= 0 && from != commits[0] {
		end = 1
	}
	changes, pulls, err := h.split(ctx, commits[:end], from)
	if err != nil {
		return nil, err
	}
	for i := range changes {
		change := &changes[i]
		if err := h.addRoots(ctx, change); err != nil {
			return nil, err
		}
		if len(change.Roots) == 0 && i > 0 {
			continue
		}
		change.Authors, err = h.AuthorsOf(ctx, change.Commit, pulls[change.Commit])
		if err != nil {
			return nil, err
		}
	}
	slices.Reverse(changes)
	return changes, nil
}

// split starts a change at each pull request's merge and at each push, newest first.
func (h History) split(ctx context.Context, commits []string, from string) ([]Landed, map[string]github.PullRequest, error) {
	job := h.GitHub.Job
	tips := map[string]bool{job.SHA: true}
	if job.Event.Push != nil {
		tips[job.Event.Push.Before] = true
	}
	if len(commits) > 1 {
		moves, err := h.GitHub.Moves(ctx, job.Ref, "") // after a force push, some precede the move to from
		if err != nil {
			return nil, nil, err
		}
		for _, move := range moves {
			tips[move.After] = true
		}
	}
	var changes []Landed
	pulls := map[string]github.PullRequest{job.SHA: h.HeadPull}
	for i, commit := range commits {
		if i < mostTraced && (i > 0 || job.Event.Push == nil) {
			pull, err := h.GitHub.MergedPull(ctx, commit, job.Ref)
			if err != nil {
				return nil, nil, err
			}
			pulls[commit] = pull
		}
		if !tips[commit] && pulls[commit].Number == 0 {
			continue
		}
		if len(changes) > 0 {
			changes[len(changes)-1].Before = commit
		}
		changes = append(changes, Landed{Landed: schedule.Landed{Change: h.ChangeOf(commit, pulls[commit]), Before: from}})
	}
	return changes, pulls, nil
}

// ChangeOf describes the change that ends in a commit, without its authors.
func (h History) ChangeOf(commit string, pull github.PullRequest) schedule.Change {
	return schedule.Change{ID: fmt.Sprintf("%.12s", commit), Run: h.GitHub.Job.RunID, Commit: commit, Pull: pull.Number, Head: pull.HeadSHA}
}

// addRoots works out what a change touches. Whatever it cannot find out makes it touch more.
func (h History) addRoots(ctx context.Context, change *Landed) error {
	change.Roots = h.All()
	if !github.IsCommit(change.Before) {
		return nil
	}
	change.Rules = schedule.RulesAndRoots
	files, err := h.Changed(ctx, change.Before, change.Commit, false)
	if err != nil {
		return nil //nolint:nilerr // every root is planned
	}
	change.Files, change.Guards = append([]string{}, files...), GuardFiles(files)
	if !slices.ContainsFunc(files, h.config.HoldsRules) {
		change.Roots, change.Rules = h.Touched(files, nil), schedule.RulesKept
		return nil
	}
	before, errBefore := h.Rules.Before(ctx, change.Before)
	after, errAfter := h.Rules.Before(ctx, change.Commit)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	change.Roots = h.Touched(files, before)
	if h.rulesAlone(files, before, after) {
		change.Rules = schedule.RulesAlone
	}
	return nil
}

// AuthorsOf returns who made the change that ends in a commit.
func (h History) AuthorsOf(ctx context.Context, commit string, pull github.PullRequest) ([]record.User, error) {
	job := h.GitHub.Job
	switch {
	case pull.Number != 0:
		return h.GitHub.Authors(ctx, record.User(pull.Author), pull.HeadRef, pull.HeadSHA)
	case commit == job.SHA && job.Event.Push != nil:
		return []record.User{h.GitHub.Actor()}, nil
	default:
		return h.GitHub.Pushers(ctx, job.Ref, commit)
	}
}

var errIncomplete = errors.New("GitHub's comparison is cut short or finds no ancestry, and the checkout lacks the history; check out with fetch-depth: 0")

// Changed lists the files that differ between two commits. With sinceFork, it
// lists only what to has changed since it parted from from.
func (h History) Changed(ctx context.Context, from, to string, sinceFork bool) ([]string, error) {
	repo := h.Checkout.Repo
	if repo.Has(ctx, from) && repo.Has(ctx, to) {
		if !sinceFork {
			return repo.Changed(ctx, from, to)
		}
		if fork, err := repo.MergeBase(ctx, from, to); err == nil {
			return repo.Changed(ctx, fork, to)
		}
	}
	c, err := h.GitHub.Compare(ctx, from, to)
	if err == nil && (!c.Complete || !sinceFork && !c.Descends) {
		err = errIncomplete
	}
	return c.Files, err
}
