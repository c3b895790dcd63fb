package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
)

func (c *check) environmentRules(ctx context.Context) (string, error) {
	e, err := c.api.Environment(ctx, strings.ToUpper(c.environment))
	if err != nil {
		return "", err
	}
	if e.Reviewers == nil {
		return "", errors.New("the job's token sees no required reviewers")
	}
	return fmt.Sprintf("reviewers: users %d, teams %d, without detail %d; administrators can bypass: %t",
		len(e.Reviewers.Users), len(e.Reviewers.Teams), e.Reviewers.Hidden, e.CanAdminsBypass), nil
}

// ofAttempt finds the entry that the maintainer made for an attempt, or gives -1.
func ofAttempt(entries []github.Approval, attempt int) int {
	return slices.IndexFunc(entries, func(a github.Approval) bool {
		return strings.EqualFold(strings.Trim(a.Comment, "\" \r\n"), fmt.Sprint("attempt ", attempt))
	})
}

// approved returns the list, and where this attempt's approval is in it.
func (c *check) approved(ctx context.Context) ([]github.Approval, int, error) {
	entries, err := c.api.Approvals(ctx, c.job.RunID)
	if err != nil {
		return nil, 0, err
	}
	e, err := c.api.Environment(ctx, c.environment)
	if err != nil {
		return nil, 0, err
	}
	i := ofAttempt(entries, c.job.Attempt)
	if i < 0 {
		return nil, 0, fmt.Errorf(`no entry says "attempt %d": GitHub asked for no approval or does not list it, or the comment differed`, c.job.Attempt)
	}
	a := entries[i]
	if a.State != "approved" || a.User.Type != "User" || !slices.Contains(a.Environments, github.EnvironmentRef{ID: e.ID, Name: e.Name}) {
		return nil, 0, fmt.Errorf("the entry is %s, by a %s, for %v", a.State, a.User.Type, a.Environments)
	}
	return entries, i, nil
}

func (c *check) approval(ctx context.Context) (string, error) {
	_, _, err := c.approved(ctx)
	return "listed as approved by a user, with its comment and the environment's id", err
}

func (c *check) approvalsAfterRerun(ctx context.Context) (string, error) {
	entries, own, err := c.approved(ctx)
	earlier := ofAttempt(entries, c.job.Attempt-1)
	switch {
	case err != nil:
		return "", err
	case earlier < 0:
		return "approved anew; earlier entries are gone", nil
	case earlier < own:
		return "approved anew; earlier entries stay, oldest first", nil
	}
	return "approved anew; earlier entries stay, newest first", nil
}

func (c *check) bypass(ctx context.Context) (string, error) {
	entries, err := c.api.Approvals(ctx, c.job.RunID)
	if err != nil {
		return "", err
	}
	// A bypass may drop its comment, so it is whatever no earlier attempt explains.
	for attempt := 1; attempt < c.job.Attempt; attempt++ {
		i := ofAttempt(entries, attempt)
		if i >= 0 {
			entries = slices.Delete(entries, i, i+1)
		}
	}
	if len(entries) == 0 {
		return "leaves no entry", nil
	}
	return fmt.Sprintf("leaves an entry %s, by a %s, with the comment %q", entries[0].State, entries[0].User.Type, entries[0].Comment), nil
}
