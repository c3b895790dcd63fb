// Package comment words a run and its rollout for people: the pull request's
// comment, the job summary and the log. It is pure.
package comment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/run"
)

// view words one run.
type view struct {
	*run.Summary
	state run.State
	// plans has the failures first, then goes by verdict, and has the unchanged last.
	plans []run.Plan
}

func newView(s *run.Summary) view {
	weight := func(p run.Plan) int {
		switch {
		case p.Failed():
			return 10
		case p.Failure != "":
			return -1
		case !p.Changes:
			return -2
		default:
			return p.Review.Verdict.Rank()
		}
	}
	return view{s, s.State(), slices.SortedStableFunc(slices.Values(s.Plans), func(a, b run.Plan) int { return weight(b) - weight(a) })}
}

// Markdown shows a run in at most limit bytes: one line of status, one
// instruction and one table, then the errors, the changes and a fold of details.
func Markdown(summary *run.Summary, limit int) string {
	s, p := newView(summary), &page{limit: limit}
	current := slices.IndexFunc(s.Stages, func(stage run.Stage) bool { return s.StageState(stage) != run.Applied })
	if current < 0 && s.state == run.Applied {
		current = len(s.Stages) - 1
	}

	p.add(s.heading())
	p.add(s.instruction())
	if current >= 0 {
		p.add(s.stage(s.Stages[current]))
	}
	p.add(alert("CAUTION", s.Faults))
	p.add(s.failedSteps())
	p.add(s.carried())
	p.add(s.table(limit / 3))
	for i, stage := range s.Stages {
		if i != current {
			p.add(s.stage(stage))
		}
	}
	if s.state != run.Deferred {
		p.add(followUp(s.FollowUp))
	}
	p.add(s.parked())
	p.add(plansMark)

	// What follows the changes is paid for first, up to a point.
	closing := &page{limit: p.room() / 3}
	closing.add(s.warnings())
	closing.add(s.diagnostics(run.Plan{}, s.terraformWarnings()))
	closing.add(alert("NOTE", s.Notices))
	closing.add(s.rivals())
	details := s.details(p.room() / 5)
	p.limit -= closing.Len() + len(details) + len("\n\n")
	p.add(s.removed())
	s.failures(p)
	s.receipts(p)
	s.comparisons(p)
	s.reviews(p)
	p.limit = limit
	p.add(closing.String())
	p.add(details)

	if p.dropped || closing.dropped {
		p.WriteString("Not everything fits here. The job summaries and artifacts of " + md.Link("the run", s.Run.URL) + " have the rest.\n")
	}
	return p.String()
}

// heading gives the verdict while there is something to decide, and afterwards the outcome.
func (s view) heading() string {
	subject := fmt.Sprintf("changes in %d of %d roots", len(s.Changed()), len(s.Plans))
	switch parts := s.sharedRollout(); {
	case len(parts) > 1 && (s.state == run.Applied || s.state == run.Deferred):
		subject = count(len(parts), "root")
	case len(s.Plans) == 1:
		subject = rootName(s.Plans[0].Root)
	case len(s.Plans) == 0:
		subject = md.Code(clip(s.Run.Name))
	case s.state == run.Failed && s.plans[0].Failed():
		subject = fmt.Sprintf("%d of %d roots", len(s.where(run.Plan.Failed)), len(s.Plans))
	case s.state == run.Failed || s.state == run.Unchanged:
		subject = count(len(s.Plans), "root")
	}
	switch {
	case len(s.Plans) == 0 && s.state == run.Failed:
		return "## ❌ Nothing was planned · " + subject
	case s.state == run.Failed && s.plans[0].Denied():
		return "## ⛔ Denied by policy · " + subject
	case s.state == run.Planned || s.state == run.Waiting:
		return "## " + render.Badge(s.Verdict()) + " · " + subject
	default:
		return "## " + title(s.state) + " · " + subject
	}
}

func title(state run.State) string {
	switch state {
	case run.Failed:
		return "❌ Plan failed"
	case run.Unchanged:
		return "No changes"
	case run.Applied:
		return "✅ Applied"
	case run.Deferred:
		return hourglass + "In progress"
	default:
		return "⛔ " + capital(string(state))
	}
}

// instruction says what happens next, unless an environment's line does.
func (s view) instruction() string {
	switch {
	case s.state == run.Failed:
		return "**Nothing can be applied** until the error below is fixed. " + md.Link("Open the log", s.logOf(s.where(run.Plan.Failed))) + "."
	case s.state == run.Unchanged:
		return "There is nothing to apply or approve."
	case s.state == run.Planned && s.Run.Preview != "":
		return "**This is a preview.** " + md.Text(clipTo(s.Run.Preview, 1000))
	case s.state == run.Deferred && s.FollowUp != nil:
		return followUp(s.FollowUp)
	case s.state == run.Deferred:
		return "This run has done its part. A later run plans the roots that are left."
	case s.state == run.Superseded && s.NewerHead != "":
		return "The branch has moved on to " + md.Code(clip(s.NewerHead)) + ", so this plan can no longer be applied. Approve that commit's plan instead, or start a run for it."
	case s.state == run.Superseded && len(s.Stages) == 0:
		return "A newer run has planned these roots again."
	case s.Held != "":
		return md.Text(clipTo(s.Held, 1000))
	default:
		return ""
	}
}

func (s view) where(keep func(run.Plan) bool) []run.Plan {
	return slices.DeleteFunc(slices.Clone(s.plans), func(p run.Plan) bool { return !keep(p) })
}

// logOf links to the job of the first of some plans, or else to the run.
func (s view) logOf(plans []run.Plan) string {
	if len(plans) == 0 {
		return s.Run.URL
	}
	return cmp.Or(s.JobURLs[plans[0].Root.Key()], s.Run.URL)
}

// failedSteps names the hooks and other steps that failed, each once.
func (s view) failedSteps() string {
	var names, paragraphs []string
	jobs := map[string][]run.FailedStep{}
	for _, f := range s.FailedSteps {
		if jobs[f.Step] == nil {
			names = append(names, f.Step)
		}
		jobs[f.Step] = append(jobs[f.Step], f)
	}
	for _, name := range names[:min(len(names), listed)] {
		first := jobs[name][0]
		text := "The step " + md.Code(clip(name)) + " failed in the job " + md.Link(clip(first.Job), first.URL)
		if others := len(jobs[name]) - 1; others > 0 {
			text += " and in " + count(others, "other job")
		}
		paragraphs = append(paragraphs, text+".")
	}
	return md.Alert("CAUTION", paragraphs...)
}

func (s view) rivals() string {
	var links []string
	repository := s.Run.RepositoryURL()
	for _, n := range s.Rivals[:min(len(s.Rivals), listed)] {
		links = append(links, md.Link(fmt.Sprintf("pull request %d", n), fmt.Sprintf("%s/pull/%d", repository, n)))
	}
	if len(links) == 0 {
		return ""
	}
	return "A plan for the same root is also open in " + strings.Join(links, ", ") + ". Once one of them is applied, the others must be planned again."
}
