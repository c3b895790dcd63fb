// Package tour calls every method of the REST client against the fake. The
// client's tests repeat it under each fault, and the contract tests check its
// traffic against GitHub's description of the API.
package tour

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// Zip is the content of the tour's artifacts.
const Zip = "the bytes of an artifact"

// Stop is one call. Its result is a text that is the same on every tour.
type Stop struct {
	Method string // of github.Client
	Needs  string // the permission without which it is refused; empty if any token will do
	Want   string
	Call   func(context.Context, *github.Client) (string, error)
}

type scene struct {
	hub                 *githubtest.Server
	run                 *githubtest.Run
	base, head          string
	pull, issue         int
	comment, artifactID int64
}

// Prepare fills an empty repository, with three entries in each list. It returns
// a run to take tokens from, and the stops, which are to be made in order or alone.
func Prepare(hub *githubtest.Server) (*githubtest.Run, []Stop) {
	s := scene{hub: hub}
	hub.SetEnvironment(githubtest.Environment{
		Name: "eu/production", Reviewers: []string{"reviewer"}, ProtectedBranches: true,
		Teams: []githubtest.Team{{Slug: "platform", Members: []string{"first", "second", "third"}}},
	})
	s.base = hub.CommitTo("main", map[string]string{"infra/main.tf": "a", "old.tf": "moves"})
	s.head = hub.AddCommit(githubtest.Commit{Parents: []string{s.base}, Files: map[string]string{"new.tf": "moves"}, Removed: []string{"old.tf"}})
	hub.Tag("v1", s.base, true)
	for i := range 3 {
		s.pull = hub.OpenPull(githubtest.Pull{Head: fmt.Sprint("topic/", i), HeadSHA: s.head})
		s.issue = hub.OpenIssue("author", "An issue", "text")
		s.run = hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: s.pull})
	}
	for i := range 3 {
		s.comment = hub.AddComment(s.pull, "author", fmt.Sprint("comment ", i))
		s.artifactID = s.run.PutArtifact(fmt.Sprint("plan-", i), []byte(Zip))
		s.run.AddApproval("reviewer", "approved", "eu/production", "")
		s.run.Job(githubtest.JobSpec{Environment: "eu/production"})
		hub.AddReview(s.pull, "reviewer", "APPROVED")
		hub.SetPusher(hub.CommitTo("busy", map[string]string{"a": fmt.Sprint(i)}), "pusher")
		hub.AddStatus(s.head, "author", githubtest.Status{State: "success"})
	}
	hub.SetSecret("eu/production", "KEY")
	hub.SetWorkflow(".github/workflows/terraform.yml", githubtest.Workflow{Dispatch: true, Inputs: []string{"follow-up"}})
	hub.SetSecret("", "KEY")
	hub.SetVariable("RECIPIENT", "age1")
	hub.SetLabels(s.pull, "risk: low/none")
	return s.run, append(s.reads(), s.writes()...)
}

type (
	ctx    = context.Context
	client = *github.Client
)

func count[T any](entries []T, err error) (string, error) { return fmt.Sprint(len(entries)), err }

func (s scene) reads() []Stop {
	return []Stop{
		{"Repository", "", "main", func(x ctx, c client) (string, error) {
			r, err := c.Repository(x)
			return r.DefaultBranch, err
		}},
		{"Permission", "", "write", func(x ctx, c client) (string, error) {
			a, err := c.Permission(x, "reviewer")
			return a.Level, err
		}},
		{"BranchTip", "contents: read", s.head, func(x ctx, c client) (string, error) { return c.BranchTip(x, "topic/1") }},
		{"RefTip", "contents: read", s.base, func(x ctx, c client) (string, error) { return c.RefTip(x, "refs/heads/main") }},
		{"RefTip", "contents: read", s.base, func(x ctx, c client) (string, error) { return c.RefTip(x, "refs/tags/v1") }},
		{"ActivityUntil", "contents: read", "[pusher pusher pusher]", func(x ctx, c client) (string, error) {
			moves, err := c.ActivityUntil(x, "refs/heads/busy", nil)
			var logins []string
			for _, move := range moves {
				logins = append(logins, move.Actor.Login)
			}
			return fmt.Sprint(logins), err
		}},
		{"Reviews", "pull-requests: read", "3", func(x ctx, c client) (string, error) { return count(c.Reviews(x, s.pull)) }},
		{"RunJobs", "actions: read", "true", func(x ctx, c client) (string, error) {
			jobs, err := c.RunJobs(x, s.run.ID, 1)
			return fmt.Sprint(len(jobs) >= 3 && jobs[0].URL != ""), err
		}},
		{"RunningJobs", "actions: read", "true", func(x ctx, c client) (string, error) {
			jobs, err := c.RunningJobs(x, 0)
			return fmt.Sprint(len(jobs) >= 3 && !jobs[0].Started.IsZero()), err
		}},
		{"Compare", "contents: read", "ahead [{new.tf old.tf renamed}] false", func(x ctx, c client) (string, error) {
			r, err := c.Compare(x, s.base, s.head)
			return fmt.Sprint(r.Status, " ", r.Files, r.Truncated), err
		}},
		{"FileAt", "contents: read", "a", func(x ctx, c client) (string, error) {
			data, err := c.FileAt(x, "infra/main.tf", s.base)
			return string(data), err
		}},
		{"PullRequest", "pull-requests: read", s.head, func(x ctx, c client) (string, error) {
			p, err := c.PullRequest(x, s.pull)
			return p.HeadSHA, err
		}},
		{"PullRequestsForCommit", "pull-requests: read", "3", func(x ctx, c client) (string, error) { return count(c.PullRequestsForCommit(x, s.head)) }},
		{"OpenPullRequests", "pull-requests: read", "3", func(x ctx, c client) (string, error) { return count(c.OpenPullRequests(x, 1)) }},
		{"OpenIssues", "issues: read", "3", func(x ctx, c client) (string, error) { return count(c.OpenIssues(x)) }},
		{"Comments", "pull-requests: read", "3", func(x ctx, c client) (string, error) { return count(c.Comments(x, s.pull)) }},
		{"RecentComments", "pull-requests: read", "3", func(x ctx, c client) (string, error) { return count(c.RecentComments(x, 1)) }},
		{"Comment", "pull-requests: read", "comment 2", func(x ctx, c client) (string, error) {
			comment, err := c.Comment(x, s.comment)
			return comment.Body, err
		}},
		{"Statuses", "statuses: read", "3", func(x ctx, c client) (string, error) { return count(c.Statuses(x, s.head)) }},
		{"StatusesUntil", "statuses: read", "1", func(x ctx, c client) (string, error) {
			return count(c.StatusesUntil(x, s.head, func(github.Status) bool { return true }))
		}},
		{"DeploymentsUntil", "deployments: read", "3", func(x ctx, c client) (string, error) { return count(c.DeploymentsUntil(x, "deploy", nil)) }},
		{"JobDeployments", "deployments: read", "3", func(x ctx, c client) (string, error) { return count(c.JobDeployments(x, s.head, "eu/production")) }},
		{"Environment", "actions: read", "eu/production", func(x ctx, c client) (string, error) {
			e, err := c.Environment(x, "EU/Production")
			return e.Name, err
		}},
		{"HasSecret", "environments: read", "true", func(x ctx, c client) (string, error) {
			has, err := c.HasSecret(x, "eu/production", "KEY")
			return fmt.Sprint(has), err
		}},
		{"HasSecret", "secrets: read", "true", func(x ctx, c client) (string, error) {
			has, err := c.HasSecret(x, "", "KEY")
			return fmt.Sprint(has), err
		}},
		{"Variable", "variables: read", "age1", func(x ctx, c client) (string, error) { return c.Variable(x, "RECIPIENT") }},
		{"SubjectTemplate", "actions: read", "repo:" + s.hub.Repository(), func(x ctx, c client) (string, error) {
			template, err := c.SubjectTemplate(x)
			return template.Prefix, err
		}},
		{"RetentionDays", "administration: read", "90", func(x ctx, c client) (string, error) {
			days, err := c.RetentionDays(x)
			return fmt.Sprint(days), err
		}},
		{"Approvals", "actions: read", "3", func(x ctx, c client) (string, error) { return count(c.Approvals(x, s.run.ID)) }},
		{"Run", "actions: read", "pull_request", func(x ctx, c client) (string, error) {
			r, err := c.Run(x, s.run.ID)
			return r.Event, err
		}},
		{"RunsForCommit", "actions: read", "3", func(x ctx, c client) (string, error) { return count(c.RunsForCommit(x, s.head)) }},
		{"RunsCreated", "actions: read", "3", func(x ctx, c client) (string, error) {
			return count(c.RunsCreated(x, s.hub.Now().Add(-24*time.Hour), s.hub.Now()))
		}},
		{"Artifacts", "actions: read", "1", func(x ctx, c client) (string, error) { return count(c.Artifacts(x, "plan-1")) }},
		{"RunArtifacts", "actions: read", "3", func(x ctx, c client) (string, error) { return count(c.RunArtifacts(x, s.run.ID)) }},
		{"OpenArtifact", "actions: read", Zip, func(x ctx, c client) (string, error) {
			zip, err := c.OpenArtifact(x, s.artifactID)
			if err != nil {
				return "", err
			}
			defer zip.Close()
			data, err := io.ReadAll(zip)
			return string(data), err
		}},
	}
}

// writes report what the fake holds afterwards, so that a write that happened twice shows.
func (s scene) writes() []Stop {
	hub, deployment := s.hub, s.hub.Deployments()[0].ID
	return []Stop{
		{"CreateComment", "pull-requests: write", "4", func(x ctx, c client) (string, error) {
			_, err := c.CreateComment(x, s.pull, "a plan")
			return count(hub.Comments(s.pull), err)
		}},
		{"UpdateComment", "pull-requests: write", "edited", func(x ctx, c client) (string, error) {
			_, err := c.UpdateComment(x, s.comment, "edited")
			return hub.Comments(s.pull)[2].Body, err
		}},
		{"DeleteComment", "pull-requests: write", "false", func(x ctx, c client) (string, error) {
			err := c.DeleteComment(x, s.comment)
			left := hub.Comments(s.pull)
			return fmt.Sprint(len(left) > 2 && left[2].ID == s.comment), err
		}},
		{"AddLabels", "pull-requests: write", "[a b]", func(x ctx, c client) (string, error) {
			err := c.AddLabels(x, 1, "a", "b")
			return fmt.Sprint(hub.Issue(1).Labels), err
		}},
		{"RemoveLabel", "pull-requests: write", "0", func(x ctx, c client) (string, error) {
			err := c.RemoveLabel(x, s.pull, "risk: low/none")
			return count(hub.Issue(s.pull).Labels, err)
		}},
		{"CreateIssue", "issues: write", "4", func(x ctx, c client) (string, error) {
			_, err := c.CreateIssue(x, "Drift", "text", "drift")
			return count(hub.Issues(), err)
		}},
		{"UpdateIssue", "issues: write", "closed gone", func(x ctx, c client) (string, error) {
			_, err := c.UpdateIssue(x, s.issue, github.IssueUpdate{Body: "gone", Close: true})
			return hub.Issue(s.issue).State + " " + hub.Issue(s.issue).Body, err
		}},
		{"CreateStatus", "statuses: write", "started", func(x ctx, c client) (string, error) {
			_, err := c.CreateStatus(x, s.head, github.Status{Context: "tfseal", State: "pending", Description: "started", TargetURL: hub.URL()})
			statuses := hub.Statuses(s.head)
			return statuses[len(statuses)-1].Description, err
		}},
		{"CreateDeployment", "deployments: write", "4", func(x ctx, c client) (string, error) {
			_, err := c.CreateDeployment(x, github.Deployment{Ref: s.head, Task: "tfseal:root", Description: "text", Payload: []byte(`{"nonce": "n"}`)})
			return count(hub.Deployments(), err)
		}},
		{"CreateDeploymentStatus", "deployments: write", "success", func(x ctx, c client) (string, error) {
			status, err := c.CreateDeploymentStatus(x, deployment, github.DeploymentStatus{State: "success", Description: "applied", LogURL: hub.URL()})
			return status.State, err
		}},
		{"DeploymentStatuses", "deployments: read", "true", func(x ctx, c client) (string, error) {
			statuses, err := c.DeploymentStatuses(x, deployment)
			return fmt.Sprint(len(statuses) == len(hub.Deployments()[0].Statuses)), err
		}},
		{"Dispatch", "actions: write", "true", func(x ctx, c client) (string, error) {
			started, err := c.Dispatch(x, ".github/workflows/terraform.yml", "main", map[string]string{"follow-up": "1"})
			runs := hub.TakeDispatched()
			return fmt.Sprint(len(runs) == 1 && runs[0].ID == started.RunID), err
		}},
		{"DeleteArtifact", "actions: write", "2", func(x ctx, c client) (string, error) {
			err := c.DeleteArtifact(x, s.artifactID)
			return count(hub.Artifacts(), err)
		}},
	}
}
