// Package evidence asks GitHub for the facts that the gate decides on. It
// returns them as values, and refuses nothing.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/github/oidc"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// Reader reads for one job. It is safe for concurrent use.
type Reader struct {
	API *github.Client
	Job actions.Context
	// Diff lists the files that differ between two commits, where GitHub's own list is cut short.
	Diff func(ctx context.Context, from, to string) ([]string, error)

	mu          sync.Mutex
	comparisons map[[2]string]Comparison
}

// Entries returns this run's reviews of an environment.
func (r *Reader) Entries(ctx context.Context, environment string) ([]record.ApprovalEntry, error) {
	entries, _, err := r.entries(ctx, environment)
	return entries, err
}

func (r *Reader) entries(ctx context.Context, environment string) (entries []record.ApprovalEntry, raw []jsontext.Value, err error) {
	approvals, err := r.API.Approvals(ctx, r.Job.RunID)
	if err != nil {
		return nil, nil, fmt.Errorf("read this run's approvals: %w", err)
	}
	for _, a := range approvals {
		i := slices.IndexFunc(a.Environments, func(e github.EnvironmentRef) bool { return strings.EqualFold(e.Name, environment) })
		if i < 0 {
			continue
		}
		raw = append(raw, jsontext.Value(a.Raw))
		entries = append(entries, record.ApprovalEntry{
			State: a.State, User: record.User(a.User), Comment: a.Comment, EnvironmentID: a.Environments[i].ID, Environment: a.Environments[i].Name,
		})
	}
	return entries, raw, nil
}

// Reviews returns an environment's protection and this run's reviews of it, also as GitHub sent them.
func (r *Reader) Reviews(ctx context.Context, environment string) (gate.Reviews, []jsontext.Value, error) {
	e, err := r.API.Environment(ctx, environment)
	if errors.Is(err, github.ErrNotFound) {
		return gate.Reviews{}, nil, nil
	}
	if err != nil {
		return gate.Reviews{}, nil, fmt.Errorf("read the environment %s: %w", environment, err)
	}
	entries, raw, err := r.entries(ctx, e.Name)
	if err != nil {
		return gate.Reviews{}, nil, err
	}
	reviews := gate.Reviews{EnvironmentID: e.ID, RequiresReviewers: e.Reviewers != nil, Entries: entries, BypassOff: !e.CanAdminsBypass}
	if reviews.RequiresReviewers && e.CanAdminsBypass {
		reviews.Cleared, err = r.cleared(ctx, e.Reviewers, entries)
	}
	// Otherwise every wait has ended in a review, and the list still has them all.
	if err == nil && reviews.RequiresReviewers && (e.CanAdminsBypass || r.Job.Attempt > 1) {
		reviews.Waits, err = r.waits(ctx, e.Name, reviews.Approvals())
	}
	return reviews, raw, err
}

// cleared returns the people among the entries whose approval cannot be a bypass.
// A job's token cannot list a team, but it can tell who is no administrator.
func (r *Reader) cleared(ctx context.Context, rule *github.ReviewersRule, entries []record.ApprovalEntry) ([]record.User, error) {
	var cleared []record.User
	for _, reviewer := range rule.Users {
		cleared = append(cleared, record.User(reviewer))
	}
	for _, entry := range entries {
		if entry.User.Type != "User" || slices.ContainsFunc(cleared, entry.User.Is) {
			continue
		}
		access, err := r.API.Permission(ctx, entry.User.Login)
		switch {
		case errors.Is(err, github.ErrNotFound):
		case err != nil:
			return nil, fmt.Errorf("read the access of %s: %w", entry.User.Login, err)
		case access.Level != "admin":
			cleared = append(cleared, record.User(access.User))
		}
	}
	return cleared, nil
}

// SignedEnvironment returns the environment that GitHub signed for this job, or
// nil if the job has no OIDC token.
func (r *Reader) SignedEnvironment(ctx context.Context, getenv func(string) string, o oidc.Options) *gate.Fact {
	id, err := oidc.Claims(ctx, getenv, o)
	switch {
	case errors.Is(err, oidc.ErrNoToken):
		return nil
	case err != nil:
		return &gate.Fact{Err: err}
	case id.RunID != r.Job.RunID || !strings.EqualFold(id.Repository, r.Job.Repository):
		return &gate.Fact{Err: fmt.Errorf("the token is for run %d of %s, and this is run %d of %s", id.RunID, id.Repository, r.Job.RunID, r.Job.Repository)}
	case id.Environment == "":
		return &gate.Fact{Value: "none: the job names no environment"}
	default:
		return &gate.Fact{Value: id.Environment}
	}
}
