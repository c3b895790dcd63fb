// Package publish shows a run on GitHub: in comments, commit statuses and
// labels. Nothing that fails here changes a job's result.
package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/review"
)

// Publisher publishes for one job.
type Publisher struct {
	API              *github.Client
	Comments, Labels bool
	// Tolerate is told what could not be done, and why. A nil error means that it could.
	Tolerate func(what string, err error)

	// writers says who has write access, so that a stranger's many comments cost one request.
	writers map[string]bool
}

// Publish shows a run on its commit and its pull request, and on those of the
// other changes that it carries. It returns the address of its own comment.
func (p *Publisher) Publish(ctx context.Context, s *run.Summary) string {
	state, description := statusOf(s)
	p.Tolerate("set the commit status", p.SetStatus(ctx, s.Run, state, description))
	p.publishCarried(ctx, s)
	if s.Run.Origin.PullRequest == 0 {
		return ""
	}
	url, latest := "", true
	if p.Comments {
		var err error
		url, latest, err = p.comment(ctx, s)
		p.Tolerate("comment on the pull request (the job summary says the same)", err)
	}
	if p.Labels && latest {
		p.Tolerate("label the pull request", p.label(ctx, s))
	}
	return url
}

// mostCarried is how many other changes a run keeps up to date, at three requests each.
const mostCarried = 10

// publishCarried tells the earlier changes in a run's plans how their rollout stands.
func (p *Publisher) publishCarried(ctx context.Context, s *run.Summary) {
	changes := s.Run.Changes
	if len(changes) == 0 || s.Run.Preview != "" || s.Run.Partial {
		return
	}
	told := []schedule.Change{changes[len(changes)-1]}
	for _, change := range slices.Backward(changes) {
		parts := s.Board.Rollout(change.Same())
		if len(told) > mostCarried || len(parts) == 0 || change.Commit == "" || slices.ContainsFunc(told, change.Same()) {
			continue
		}
		told = append(told, change)
		state, description := statusOfRollout(change.Commit, parts)
		_, err := p.API.CreateStatus(ctx, change.Commit, github.Status{Context: s.Run.Scope.Workflow, State: state, Description: description, TargetURL: s.Run.URL})
		p.Tolerate("update the status of "+change.Commit, errors.Join(err, p.refresh(ctx, s, change.Pull, parts)))
	}
}

func (p *Publisher) refresh(ctx context.Context, s *run.Summary, pull int, parts []schedule.Part) error {
	if pull == 0 || !p.Comments {
		return nil
	}
	own, err := p.ownComments(ctx, pull, s.Run.Scope.Workflow)
	if err != nil || len(own) == 0 {
		return err
	}
	_, err = p.API.UpdateComment(ctx, own[0].ID, comment.Refresh(own[0].Body, own[0].marker, s.Run, parts))
	return err
}

// posted is one of tfseal's comments.
type posted struct {
	github.Comment
	marker comment.Marker
}

// ownComments returns a workflow's comments on a pull request, the latest plans
// first. A stranger can type a marker too, so the author counts.
func (p *Publisher) ownComments(ctx context.Context, number int, name string) ([]posted, error) {
	comments, err := p.API.Comments(ctx, number)
	var own []posted
	for _, c := range comments {
		if m, ok := comment.ParseMarker(c.Body); ok && m.Key == comment.Key(name) && p.Trusted(ctx, c.Author) {
			own = append(own, posted{c, m})
		}
	}
	slices.SortStableFunc(own, func(a, b posted) int { return b.marker.Compare(a.marker.Chapter) })
	return own, err
}

// Trusted reports whether an author could be the workflow's own token.
func (p *Publisher) Trusted(ctx context.Context, author github.User) bool {
	if author.Type == "Bot" {
		return true
	}
	if p.writers == nil {
		p.writers = map[string]bool{}
	}
	if _, asked := p.writers[author.Login]; !asked {
		access, err := p.API.Permission(ctx, author.Login)
		p.writers[author.Login] = err == nil && access.CanWrite()
	}
	return p.writers[author.Login]
}

// comment keeps one comment up to date. latest is false if it belongs to a
// newer run, whose plans an older run never overwrites.
func (p *Publisher) comment(ctx context.Context, s *run.Summary) (url string, latest bool, err error) {
	number := s.Run.Origin.PullRequest
	own, err := p.ownComments(ctx, number, s.Run.Name)
	if err != nil {
		return "", false, err
	}
	if len(own) == 0 {
		if len(s.Plans)+len(s.Faults)+len(s.Notices)+len(s.Removed) == 0 {
			return "", true, nil
		}
		made, err := p.API.CreateComment(ctx, number, comment.Body(s, comment.Marker{}))
		return made.URL, true, err
	}
	// Two runs that started together may each have made one.
	for _, extra := range own[1:] {
		if extra.Author.ID == own[0].Author.ID {
			p.Tolerate("delete a duplicate comment", p.API.DeleteComment(ctx, extra.ID))
		}
	}
	old := own[0]
	if !p.isNewer(ctx, old.marker.Chapter, comment.ChapterOf(s)) {
		_, err = p.API.UpdateComment(ctx, old.ID, comment.Body(s, old.marker))
		return old.URL, true, err
	}
	body, hasNews := comment.Amend(s, old.Body, old.marker)
	if !hasNews {
		return "", false, nil
	}
	if parts := s.Rollout(); len(parts) > 0 && s.Run.Origin.Trigger() != "pull_request" {
		marker, _ := comment.ParseMarker(body)
		body = comment.Refresh(body, marker, s.Run, parts)
	}
	_, err = p.API.UpdateComment(ctx, old.ID, body)
	return "", false, err
}

// isNewer does not believe a marker whose run does not exist, which would
// freeze the comment for good.
func (p *Publisher) isNewer(ctx context.Context, shown, own comment.Chapter) bool {
	if !shown.After(own) {
		return false
	}
	found, err := p.API.Run(ctx, shown.Run)
	return !errors.Is(err, github.ErrNotFound) && (err != nil || found.Attempt >= shown.Attempt)
}

func (p *Publisher) label(ctx context.Context, s *run.Summary) (err error) {
	number := s.Run.Origin.PullRequest
	for _, verdict := range []review.Verdict{review.Safe, review.Care, review.DoNotApply} {
		label := "tfseal:" + string(verdict)
		if verdict == s.Verdict() && s.State() != run.Unchanged {
			err = errors.Join(err, p.API.AddLabels(ctx, number, label))
		} else {
			err = errors.Join(err, p.API.RemoveLabel(ctx, number, label))
		}
	}
	return err
}

// rivalPages is how many hundreds of recent comments and of open pull requests are searched.
const rivalPages = 3

// Rivals returns the other open pull requests with a plan for one of a run's roots.
func (p *Publisher) Rivals(ctx context.Context, s *run.Summary) []int {
	own := schedule.Keys{}
	for _, plan := range s.Changed() {
		own[plan.Root.Key()] = true
	}
	if len(own) == 0 || s.Run.Origin.PullRequest == 0 || !p.Comments {
		return nil
	}
	comments, err := p.API.RecentComments(ctx, rivalPages)
	planned := map[int]bool{}
	for _, c := range comments {
		m, ok := comment.ParseMarker(c.Body)
		if ok && c.Issue != s.Run.Origin.PullRequest && (m.State == run.Planned || m.State == run.Waiting) &&
			slices.ContainsFunc(m.Roots, func(key string) bool { return own[key] }) {
			planned[c.Issue] = true
		}
	}
	var open []github.PullRequest
	if len(planned) > 0 {
		open, err = p.API.OpenPullRequests(ctx, rivalPages)
	}
	p.Tolerate("look for other pull requests with the same roots", err)
	var rivals []int
	for _, pull := range open {
		if planned[pull.Number] && pull.BaseRef == strings.TrimPrefix(s.Run.Origin.Ref, "refs/heads/") {
			rivals = append(rivals, pull.Number)
		}
	}
	slices.Sort(rivals)
	return rivals
}
