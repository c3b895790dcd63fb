package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// drift plans roots without saving a plan, and keeps one issue open for each
// that differs from its source. A root that fails to plan keeps its issue.
func drift(ctx context.Context, j *job) error {
	j.in.ApplyOn = "never"
	planning, err := startPlanning(ctx, j)
	if planning == nil || err != nil {
		return err
	}
	o, tasks := planning.o, planning.tasks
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
	plans, errs := make([]run.Plan, len(tasks)), make([]error, len(tasks))
	err = sideBySide(ctx, j.sys, planning.checkout, len(tasks), independent, func(i int) { plans[i], errs[i] = planning.driftOf(ctx, tasks[i]) })
	if err != nil {
		return err
	}
	for i, t := range tasks {
		p, err := plans[i], errs[i]
		if err == nil {
			drifted = drifted || p.Changes
			j.tolerate("write the job summary", j.runner.Summary(driftText(o.Run, p, actions.MaxSummary/(len(tasks)+1))))
		}
		if err == nil && keepsIssues {
			err = keepIssue(ctx, j, o.Run, p, open)
		}
		if err != nil {
			j.runner.Error(actions.Annotation{Title: "The check of " + t.root().String() + " failed", Message: err.Error()})
			failure = cmp.Or(failure, exit.Quiet(exit.Code(err)))
		}
	}
	if failure != nil {
		return failure
	}
	return j.outputs("changes", fmt.Sprint(drifted))
}

func (p *planning) driftOf(ctx context.Context, t task) (run.Plan, error) {
	draft, err := p.draft(ctx, t)
	if err != nil {
		return run.Plan{}, err
	}
	defer draft.Close()
	return run.Plan{Root: t.root(), Changes: draft.Changes, Review: draft.Review}, nil
}

func driftMarker(root record.Root) string {
	return "<!-- tfseal:drift:v1 " + root.Key() + " -->"
}

func driftText(r run.Info, p run.Plan, limit int) string {
	at := md.Code(p.Root.String()) + " at " + md.Code(r.HeadSHA) + ", in " + md.Link("this run", r.URL)
	if !p.Changes {
		return "No drift: " + at + ".\n"
	}
	text := "Drift: a plan of " + at + " has changes. Apply the source to undo the drift, or change the source to keep it.\n\n"
	return text + render.Markdown(p.Review, render.Options{Limit: max(limit-len(text), 400), Heading: true, Rest: "The run's log has the whole review."})
}

func keepIssue(ctx context.Context, j *job, r run.Info, p run.Plan, open []github.Issue) (err error) {
	marker := driftMarker(p.Root)
	body := marker + "\n" + driftText(r, p, render.CommentLimit-len(marker)-1)
	kept := false
	for _, issue := range open {
		if !strings.HasPrefix(issue.Body, marker) || !j.publisher.Trusted(ctx, issue.Author) {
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
