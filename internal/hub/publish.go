package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/review"
)

// lastWords is how long the job goes on reporting after a cancel or a failure.
const lastWords = 5 * time.Minute

// detach returns a context for work that must be tried even after a cancel.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), lastWords)
}

func (j *job) summarize(s *story.Story) {
	j.runner.Print(fmt.Sprintf("%s: %s. The job summary has the rest.", md.Plain(s.Run.Name), s.State()))
	j.tolerate("write the job summary", j.runner.Summary(s.Markdown(actions.MaxSummary-1024)))
}

// publish shows a story on its commit and its pull request, and returns the
// comment's address. Nothing that fails here changes the job's result.
func (j *job) publish(ctx context.Context, s *story.Story) string {
	ctx, cancel := detach(ctx)
	defer cancel()
	if !s.TakenOver() || s.State() != story.Superseded {
		state, description := statusOf(s)
		j.tolerate("set the commit status", j.setStatus(ctx, s.Run, state, description))
	}
	if s.Run.Origin.PullRequest == 0 {
		return ""
	}
	url, latest := "", true
	if j.in.Comment {
		var err error
		url, latest, err = j.comment(ctx, s)
		j.tolerate("comment on the pull request (the job summary says the same)", err)
	}
	if j.in.Labels && latest {
		j.tolerate("label the pull request", j.label(ctx, s))
	}
	return url
}

// posted is one of tfseal's comments.
type posted struct {
	github.Comment
	marker story.Marker
}

// ownComments returns a workflow's comments on a pull request, the latest plans
// first. A stranger can type a marker too, so the author counts.
func (j *job) ownComments(ctx context.Context, number int, name string) ([]posted, error) {
	comments, err := j.api.Comments(ctx, number)
	var own []posted
	for _, c := range comments {
		if m, ok := story.ParseMarker(c.Body); ok && m.Key == story.Key(name) && j.trusted(ctx, c.Author) {
			own = append(own, posted{c, m})
		}
	}
	slices.SortStableFunc(own, func(a, b posted) int { return b.marker.Compare(a.marker.Chapter) })
	return own, err
}

// trusted reports whether an author could be the workflow's own token.
func (j *job) trusted(ctx context.Context, author github.User) bool {
	if author.Type == "Bot" {
		return true
	}
	if _, asked := j.writers[author.Login]; !asked {
		access, err := j.api.Permission(ctx, author.Login)
		j.writers[author.Login] = err == nil && access.CanWrite()
	}
	return j.writers[author.Login]
}

// comment keeps one comment up to date. latest is false if it belongs to a
// newer run, whose plans an older run never overwrites.
func (j *job) comment(ctx context.Context, s *story.Story) (url string, latest bool, err error) {
	number := s.Run.Origin.PullRequest
	own, err := j.ownComments(ctx, number, s.Run.Name)
	if err != nil {
		return "", false, err
	}
	if len(own) == 0 {
		if len(s.Plans)+len(s.Faults)+len(s.Notices) == 0 {
			return "", true, nil
		}
		made, err := j.api.CreateComment(ctx, number, s.Comment(story.Marker{}))
		return made.URL, true, err
	}
	// Two runs that started together may each have made one.
	for _, extra := range own[1:] {
		if extra.Author.ID == own[0].Author.ID {
			j.tolerate("delete a duplicate comment", j.api.DeleteComment(ctx, extra.ID))
		}
	}
	old := own[0]
	if !j.isNewer(ctx, old.marker.Chapter, s.Chapter()) {
		_, err = j.api.UpdateComment(ctx, old.ID, s.Comment(old.marker))
		return old.URL, true, err
	}
	if body, ok := s.Amend(old.Body, old.marker); ok {
		_, err = j.api.UpdateComment(ctx, old.ID, body)
	}
	return "", false, err
}

// isNewer does not believe a marker whose run does not exist, which would
// freeze the comment for good.
func (j *job) isNewer(ctx context.Context, shown, own story.Chapter) bool {
	if !shown.After(own) {
		return false
	}
	run, err := j.api.Run(ctx, shown.Run)
	return !errors.Is(err, github.ErrNotFound) && (err != nil || run.Attempt >= shown.Attempt)
}

func (j *job) label(ctx context.Context, s *story.Story) (err error) {
	number := s.Run.Origin.PullRequest
	for _, verdict := range []review.Verdict{review.Safe, review.Care, review.DoNotApply} {
		if label := "tfseal:" + string(verdict); verdict == s.Verdict() && s.State() != story.Unchanged {
			err = errors.Join(err, j.api.AddLabels(ctx, number, label))
		} else {
			err = errors.Join(err, j.api.RemoveLabel(ctx, number, label))
		}
	}
	return err
}

// supersede tells an earlier push's commit and pull request that this run has its roots now.
func (j *job) supersede(ctx context.Context, by story.Run, earlier earlierRun, pull int) {
	_, err := j.api.CreateStatus(ctx, earlier.commit, github.Status{Context: by.Name, State: "error", Description: supersededWord + short(by.HeadSHA), TargetURL: by.URL})
	if pull != 0 && j.in.Comment {
		own, listErr := j.ownComments(ctx, pull, by.Name)
		if err = errors.Join(err, listErr); len(own) > 0 && own[0].marker.State == story.Waiting {
			newer := story.Newer{RunID: by.Origin.RunID, URL: by.URL, Head: by.HeadSHA}
			_, updateErr := j.api.UpdateComment(ctx, own[0].ID, story.Supersede(own[0].Body, own[0].marker, newer))
			err = errors.Join(err, updateErr)
		}
	}
	j.tolerate("mark the run for "+earlier.commit+" as superseded", err)
}

// rivalPages is how many hundreds of recent comments and of open pull requests are searched.
const rivalPages = 3

// rivals returns the other open pull requests with a plan for one of the story's roots.
func (j *job) rivals(ctx context.Context, s *story.Story) []int {
	own := rootSet{}
	for _, p := range s.Changed() {
		own[story.RootKey(p.Root)] = true
	}
	if len(own) == 0 || s.Run.Origin.PullRequest == 0 || !j.in.Comment {
		return nil
	}
	comments, err := j.api.RecentComments(ctx, rivalPages)
	planned := map[int]bool{}
	for _, c := range comments {
		m, ok := story.ParseMarker(c.Body)
		if ok && c.Issue != s.Run.Origin.PullRequest && (m.State == story.Planned || m.State == story.Waiting) &&
			slices.ContainsFunc(m.Roots, func(key string) bool { return own[key] }) {
			planned[c.Issue] = true
		}
	}
	var open []github.PullRequest
	if len(planned) > 0 {
		open, err = j.api.OpenPullRequests(ctx, rivalPages)
	}
	j.tolerate("look for other pull requests with the same roots", err)
	var rivals []int
	for _, pull := range open {
		if planned[pull.Number] && pull.BaseRef == strings.TrimPrefix(s.Run.Origin.Ref, "refs/heads/") {
			rivals = append(rivals, pull.Number)
		}
	}
	slices.Sort(rivals)
	return rivals
}
