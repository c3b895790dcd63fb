package github

import (
	"context"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// PullRequest is a pull request as it is now.
type PullRequest struct {
	Number           int
	State            string // open or closed
	Merged           bool
	Draft            bool
	Title            string
	Author           User
	HeadSHA          string
	HeadRef          string
	HeadRepositoryID int64 // 0 if the fork was deleted
	BaseRef          string
	BaseSHA          string // may lag behind the branch; use BranchTip for the live one
	BaseRepositoryID int64
	MergeCommit      string // while it is open, the test merge
	Labels           []string
	Created          time.Time
	URL              string
}

func toPullRequest(w *gh.PullRequest) (PullRequest, bool) {
	if w == nil {
		return PullRequest{}, false
	}
	pr := PullRequest{
		Number: w.GetNumber(), State: w.GetState(), Draft: w.GetDraft(), Title: w.GetTitle(), Author: toUser(w.User),
		Merged:  w.GetMerged() || w.MergedAt != nil, // lists carry only the time
		HeadSHA: w.Head.GetSHA(), HeadRef: w.Head.GetRef(), HeadRepositoryID: w.Head.GetRepo().GetID(),
		BaseSHA: w.Base.GetSHA(), BaseRef: w.Base.GetRef(), BaseRepositoryID: w.Base.GetRepo().GetID(),
		MergeCommit: w.GetMergeCommitSHA(), Created: w.GetCreatedAt().Time, URL: w.GetHTMLURL(),
	}
	for _, label := range w.Labels {
		pr.Labels = append(pr.Labels, label.GetName())
	}
	return pr, pr.Number != 0 && pr.State != "" && pr.HeadSHA != ""
}

func pullNumber(pr PullRequest) int64 { return int64(pr.Number) }

// PullRequest returns one pull request.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	op := operation{fmt.Sprintf("reading pull request #%d", number), "pull-requests: read"}
	return one(ctx, c, op, func(api *gh.Client) (*gh.PullRequest, *gh.Response, error) {
		return api.PullRequests.Get(ctx, c.owner, c.name, number)
	}, toPullRequest)
}

// PullRequestsForCommit returns the merged pull request that brought a commit
// in and, off the default branch, the open ones that hold it. Just after a
// merge the answer may still be empty.
func (c *Client) PullRequestsForCommit(ctx context.Context, sha string) ([]PullRequest, error) {
	if err := checkSHA(sha); err != nil {
		return nil, err
	}
	return listing[*gh.PullRequest, PullRequest]{
		op: operation{"listing the pull requests of commit " + sha, "pull-requests: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
			return api.PullRequests.ListPullRequestsWithCommit(ctx, c.owner, c.name, sha, &o)
		},
		convert: toPullRequest, id: pullNumber,
	}.until(ctx, c, nil)
}

// OpenPullRequests returns the newest maxPages*100 open pull requests, newest first.
func (c *Client) OpenPullRequests(ctx context.Context, maxPages int) ([]PullRequest, error) {
	return listing[*gh.PullRequest, PullRequest]{
		op: operation{"listing open pull requests", "pull-requests: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
			return api.PullRequests.List(ctx, c.owner, c.name, &gh.PullRequestListOptions{State: "open", ListOptions: o})
		},
		convert: toPullRequest, id: pullNumber,
	}.first(ctx, c, maxPages)
}

// AddLabels puts labels on a pull request, creating those that do not exist.
func (c *Client) AddLabels(ctx context.Context, number int, labels ...string) error {
	if len(labels) == 0 {
		return nil
	}
	op := operation{fmt.Sprintf("labelling #%d", number), "pull-requests: write"}
	return c.call(ctx, op, func(api *gh.Client) error {
		// go-github sends a bare array, which GitHub's description of the API does not have.
		request, err := api.NewRequest(http.MethodPost, c.path(fmt.Sprintf("issues/%d/labels", number)), gh.IssueRequest{Labels: &labels})
		if err == nil {
			_, err = api.Do(ctx, request, nil)
		}
		return err
	})
}

// RemoveLabel takes a label off a pull request. One that is not there is no error.
func (c *Client) RemoveLabel(ctx context.Context, number int, label string) error {
	if label == "" {
		return nil // the same route without a name removes every label
	}
	op := operation{fmt.Sprintf("removing label %q from #%d", label, number), "pull-requests: write"}
	return c.remove(ctx, op, func(api *gh.Client) (*gh.Response, error) {
		return api.Issues.RemoveLabelForIssue(ctx, c.owner, c.name, number, segment(label))
	})
}

// Review is a review of a pull request. Only a person's latest approval or request for changes is in force.
type Review struct {
	ID        int64
	User      User
	State     string // APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING
	CommitID  string // the head that was reviewed
	Submitted time.Time
}

// Reviews returns a pull request's reviews, oldest first.
func (c *Client) Reviews(ctx context.Context, number int) ([]Review, error) {
	return listing[*gh.PullRequestReview, Review]{
		op: operation{fmt.Sprintf("listing the reviews of #%d", number), "pull-requests: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
			return api.PullRequests.ListReviews(ctx, c.owner, c.name, number, &o)
		},
		convert: func(w *gh.PullRequestReview) (Review, bool) {
			r := Review{ID: w.GetID(), User: toUser(w.GetUser()), State: w.GetState(), CommitID: w.GetCommitID(), Submitted: w.GetSubmittedAt().Time}
			return r, r.ID != 0 && r.State != ""
		},
		id: func(r Review) int64 { return r.ID },
	}.until(ctx, c, nil)
}
