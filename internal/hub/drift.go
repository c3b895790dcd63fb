package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/record"
)

// drift plans roots without saving a plan, and keeps one issue open for each
// that differs from its source. A root that fails to plan keeps its issue.
func (j *job) drift(ctx context.Context) error {
	j.in.ApplyOn = "never"
	o, works, c, err := j.assignment(ctx)
	if o == nil || err != nil {
		return err
	}
	var open []github.Issue
	branch := j.gh.Event.Repository.DefaultBranch
	keepsIssues := j.gh.Event.PullRequest == nil && (branch == "" || j.gh.Ref == "refs/heads/"+branch)
	if !keepsIssues {
		j.notice("Issues are left alone, because this run is not on the default branch.")
	} else if open, err = j.api.OpenIssues(ctx); err != nil {
		return fmt.Errorf("list the open issues: %w", err)
	}

	var failure error
	var drifted bool
	if len(works) > 1 {
		done, err := j.sys.Share(ctx, c)
		if err != nil {
			return err
		}
		defer done()
	}
	for _, w := range works {
		p, err := j.driftOf(ctx, c, w)
		if err == nil {
			drifted = drifted || p.Changes
			j.tolerate("write the job summary", j.runner.Summary(driftText(o.Run, p, actions.MaxSummary/(len(works)+1))))
		}
		if err == nil && keepsIssues {
			err = j.keepIssue(ctx, o.Run, p, open)
		}
		if err != nil {
			j.runner.Error(actions.Annotation{Title: "The check of " + w.Root().String() + " failed", Message: err.Error()})
			failure = cmp.Or(failure, exit.Quiet(exit.Code(err)))
		}
	}
	if failure != nil {
		return failure
	}
	return j.outputs("changes", fmt.Sprint(drifted))
}

func (j *job) driftOf(ctx context.Context, c *flow.Checkout, w flow.Work) (story.Plan, error) {
	draft, err := j.draft(ctx, c, w)
	if err != nil {
		return story.Plan{}, err
	}
	defer draft.Close()
	return story.Plan{Root: w.Root(), Changes: draft.Changes, Review: draft.Review}, nil
}

func driftMarker(root record.Root) string {
	return "<!-- tfseal:drift:v1 " + story.RootKey(root) + " -->"
}

func driftText(run story.Run, p story.Plan, limit int) string {
	at := md.Code(p.Root.String()) + " at " + md.Code(run.HeadSHA) + ", in " + md.Link("this run", run.URL)
	if !p.Changes {
		return "No drift: " + at + ".\n"
	}
	text := "Drift: a plan of " + at + " has changes. Apply the source to undo the drift, or change the source to keep it.\n\n"
	return text + render.Markdown(p.Review, render.Options{Limit: max(limit-len(text), 400), Heading: true, Rest: "The run's log has the whole review."})
}

func (j *job) keepIssue(ctx context.Context, run story.Run, p story.Plan, open []github.Issue) (err error) {
	marker := driftMarker(p.Root)
	body := marker + "\n" + driftText(run, p, render.CommentLimit-len(marker)-1)
	kept := false
	for _, issue := range open {
		if !strings.HasPrefix(issue.Body, marker) || !j.trusted(ctx, issue.Author) {
			continue
		}
		_, updateErr := j.api.UpdateIssue(ctx, issue.Number, github.IssueUpdate{Body: body, Close: kept || !p.Changes})
		kept, err = true, errors.Join(err, updateErr)
	}
	if p.Changes && !kept {
		// A title is not Markdown, but a mention in one still notifies.
		title := fmt.Sprintf("Drift in %.200s", strings.NewReplacer("@", " ", "#", " ").Replace(md.Plain(p.Root.String())))
		_, err = j.api.CreateIssue(ctx, title, body)
	}
	return err
}
