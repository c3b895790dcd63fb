package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v62/github"
)

// User is an account. Type is User for a person and Bot for an app.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func toUser(u *gh.User) User { return User{ID: u.GetID(), Login: u.GetLogin(), Type: u.GetType()} }

// Approval is one review of a run's deployments. GitHub records no time, attempt or commit with it.
type Approval struct {
	State        string           `json:"state"` // approved, rejected, pending, or anything that GitHub adds
	Comment      string           `json:"comment"`
	User         User             `json:"user"`
	Environments []EnvironmentRef `json:"environments"`
	Raw          json.RawMessage  `json:"-"` // the entry as GitHub sent it
}

// EnvironmentRef names an environment in an Approval.
type EnvironmentRef struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Approvals returns a run's reviews, in an order that means nothing.
func (c *Client) Approvals(ctx context.Context, runID int64) ([]Approval, error) {
	return listing[json.RawMessage, Approval]{
		op: operation{fmt.Sprintf("reading the approvals of run %d", runID), "actions: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]json.RawMessage, *gh.Response, error) {
			// The route declares no paging, but a rejection on a second page must not be missed.
			path := fmt.Sprintf("actions/runs/%d/approvals", runID)
			if o.Page > 1 {
				path += fmt.Sprintf("?page=%d", o.Page)
			}
			return get[[]json.RawMessage](ctx, c, api, path)
		},
		convert: func(raw json.RawMessage) (Approval, bool) {
			a := Approval{Raw: raw}
			err := json.Unmarshal(raw, &a)
			return a, err == nil && a.State != "" && a.Environments != nil
		},
	}.until(ctx, c, nil)
}

// Environment is a deployment environment with its protection.
type Environment struct {
	ID              int64
	Name            string
	Reviewers       *ReviewersRule // nil if it has no required-reviewers rule
	CanAdminsBypass bool           // true unless GitHub says otherwise
	BranchPolicy    *BranchPolicy  // nil if any branch may deploy
}

// ReviewersRule is an environment's required-reviewers rule.
type ReviewersRule struct {
	Users             []User
	Teams             []Team
	Hidden            int // reviewers that are listed without detail, or are of an unknown type
	PreventSelfReview bool
}

// Team is a team of reviewers.
type Team struct {
	ID   int64
	Slug string
}

// BranchPolicy limits the branches that may deploy to an environment.
type BranchPolicy struct {
	ProtectedBranches bool `json:"protected_branches"`
	CustomPolicies    bool `json:"custom_branch_policies"`
}

// wireEnvironment replaces go-github's type, which fails or panics on a reviewer that it does not know.
type wireEnvironment struct {
	ID              int64         `json:"id"`
	Name            string        `json:"name"`
	CanAdminsBypass *bool         `json:"can_admins_bypass"`
	BranchPolicy    *BranchPolicy `json:"deployment_branch_policy"`
	Rules           []wireRule    `json:"protection_rules"`
}

type wireRule struct {
	Type              string `json:"type"`
	PreventSelfReview bool   `json:"prevent_self_review"`
	Reviewers         []struct {
		Type     string `json:"type"`
		Reviewer struct {
			User
			Slug string `json:"slug"`
		} `json:"reviewer"`
	} `json:"reviewers"`
}

// Environment returns an environment by its name, whose case is ignored.
func (c *Client) Environment(ctx context.Context, name string) (Environment, error) {
	op := operation{fmt.Sprintf("reading environment %q", name), "actions: read"}
	if name == "" {
		return Environment{}, errors.New("the environment has no name")
	}
	return one(ctx, c, op, func(api *gh.Client) (wireEnvironment, *gh.Response, error) {
		return get[wireEnvironment](ctx, c, api, "environments/"+segment(name))
	}, func(w wireEnvironment) (Environment, bool) {
		e := Environment{
			ID: w.ID, Name: w.Name, BranchPolicy: w.BranchPolicy,
			CanAdminsBypass: w.CanAdminsBypass == nil || *w.CanAdminsBypass,
		}
		for _, rule := range w.Rules {
			if rule.Type == "required_reviewers" {
				e.Reviewers = rule.reviewers()
			}
		}
		return e, e.ID != 0 && e.Name != ""
	})
}

func (w wireRule) reviewers() *ReviewersRule {
	rule := &ReviewersRule{PreventSelfReview: w.PreventSelfReview}
	for _, entry := range w.Reviewers {
		who := entry.Reviewer
		switch {
		case entry.Type == "User" && who.ID != 0:
			rule.Users = append(rule.Users, who.User)
		case entry.Type == "Team" && who.ID != 0:
			rule.Teams = append(rule.Teams, Team{ID: who.ID, Slug: who.Slug})
		default:
			rule.Hidden++
		}
	}
	return rule
}

// segment escapes text so that it stays one segment of a path.
func segment(text string) string {
	switch text {
	case ".":
		return "%2E"
	case "..":
		return "%2E%2E"
	}
	return url.PathEscape(text)
}
