package comment

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// Refresh brings the top of a comment up to date with the rollout of its
// change, when a run that does not own the comment has moved that on.
func Refresh(comment string, m Marker, by run.Info, parts []schedule.Part) string {
	m.State = RolloutState(parts)
	_, plans, found := strings.Cut(inner(comment), plansMark)
	if !found {
		blocks := strings.Split(inner(comment), "\n\n")[1:]
		plans = "\n\n" + strings.Join(slices.DeleteFunc(blocks, func(b string) bool { return strings.HasPrefix(b, hourglass) || strings.HasPrefix(b, "| Root |") }), "\n\n")
	}
	heading := title(m.State)
	if m.State == run.Waiting {
		heading = title(run.Deferred)
	}
	var rows []row
	for _, part := range parts {
		rows = append(rows, row{root: part.Root, state: history(by, part)})
	}
	instruction := rolloutInstructions[m.State]
	isTakenOver := func(p schedule.Part) bool { return p.Behind && p.Status.Active() && p.Run != m.Run && len(p.With) > 0 }
	if slices.ContainsFunc(parts, isTakenOver) {
		instruction = "A newer run has **superseded** some or all of these plans. " + instruction
	}
	if !slices.ContainsFunc(parts, func(p schedule.Part) bool { return p.Behind && p.Run == m.Run }) {
		plans = foldAway(plans, m.Run)
	}
	top := "## " + heading + " · " + count(len(parts), "root") + "\n\n" + instruction + "\n\n" + rootTable(rows, frame/3)
	return m.frame(top+"\n"+plansMark+plans, by.URL)
}

// alertStart is the first line of an alert, which GitHub shows as text inside a fold.
var alertStart = regexp.MustCompile(`(?m)^> \[![A-Z]+\]\n`)

// foldAway puts a run's plans, errors and next steps into a fold, once they ask
// nothing of anyone.
func foldAway(plans string, runID int64) string {
	const start = "<details><summary>What run "
	plans = strings.TrimSpace(plans)
	if plans != "" && !strings.HasPrefix(plans, start) {
		plans = md.Fold(fmt.Sprintf("What run %d planned", runID), alertStart.ReplaceAllString(plans, ""))
	}
	return "\n\n" + strings.TrimSpace(plans) + "\n"
}

var rolloutInstructions = map[run.State]string{
	run.Rejected:   "A reviewer rejected this change. It stays unapplied until a new change touches the root, or somebody starts a manual run.",
	run.NotApplied: "Part of this change is not applied. Fix the cause in a new pull request, or start a manual run.",
	run.Waiting:    "The table shows which run has the current plan of each root.",
	run.Deferred:   "A later run plans the roots that are left.",
	run.Applied:    "Every root has this change.",
}

// RolloutState sums up a rollout.
func RolloutState(parts []schedule.Part) run.State {
	has := func(is func(schedule.Status) bool) bool {
		return slices.ContainsFunc(parts, func(p schedule.Part) bool { return p.Behind && is(p.Status) })
	}
	switch {
	case has(func(s schedule.Status) bool { return s == schedule.Rejected }):
		return run.Rejected
	case has(schedule.Status.Parked):
		return run.NotApplied
	case has(schedule.Status.Active):
		return run.Waiting
	case has(schedule.Status.Behind):
		return run.Deferred
	default:
		return run.Applied
	}
}

// sharedRollout returns the roots that the run's own change has reached, once
// another run has a part in it.
func (s view) sharedRollout() []schedule.Part {
	parts := s.Rollout()
	if !slices.ContainsFunc(parts, s.hasOtherRuns) {
		return nil
	}
	return parts
}

// history says what each run has done with a root, and where it stands now.
func history(r run.Info, part schedule.Part) string {
	var steps []string
	for _, event := range part.Events {
		steps = append(steps, eventText(r, event))
	}
	if part.Behind && (!part.Status.Parked() || len(steps) == 0) {
		steps = append(steps, statusText(r, part.Row, part.Wait))
	}
	if len(steps) > 1 && steps[0] == string(run.Unchanged) {
		steps = steps[1:] // it was planned before its inputs changed
	}
	text := strings.Join(steps, "; then ")
	if len(part.With) > 0 {
		text += ", together with " + changeList(r, part.With)
	}
	return text
}

func runLink(r run.Info, id int64) string { return md.Link(fmt.Sprint("run ", id), r.URLOf(id)) }

func eventText(r run.Info, e schedule.Event) string {
	in := " in " + runLink(r, e.Run)
	switch {
	case e.Status == schedule.Rejected:
		return "rejected" + in + strings.TrimSuffix(rejectedBy(schedule.Rejection{By: e.By, Reason: e.Reason}), ".")
	case e.Status != schedule.InStep:
		return md.Text(string(e.Status)) + in
	case e.Applied == "":
		return "no changes"
	case e.By == "":
		return "✅ applied" + in + " (" + md.Text(e.Applied) + ")"
	default:
		return "✅ applied" + in + " (" + md.Text(e.Applied) + "), approved by " + md.Code(clip(e.By))
	}
}

func statusText(r run.Info, row *schedule.Row, wait *schedule.Wait) string {
	switch a := row.Approval; {
	case wait != nil:
		return waitText(*wait)
	case row.Status == schedule.Deferred:
		return "due in the next run"
	case row.Status == schedule.InStep:
		return "up to date"
	case row.Status == schedule.Removed:
		return "removed, and its resources may still exist"
	case row.Status == schedule.Rejected && row.Rejection != nil:
		return "rejected in " + runLink(r, row.Run) + strings.TrimSuffix(rejectedBy(*row.Rejection), ".")
	case row.Status == schedule.Waiting && a != nil && a.Mode == record.ByNobody:
		return "about to apply in " + runLink(r, row.Run)
	case row.Status == schedule.Waiting && a != nil && a.Mode == record.ByCommand:
		return "waiting for the command " + md.Code("tfseal apply "+clip(a.Code))
	case row.Status == schedule.Waiting && a != nil:
		return "waiting for approval in " + runLink(r, row.Run) + ", code " + md.Code(clip(a.Code))
	default:
		return md.Text(string(row.Status)) + " in " + runLink(r, row.Run)
	}
}

func waitText(w schedule.Wait) string {
	switch on := rootName(w.On); {
	case w.Parked:
		return "parked until " + on + " is applied"
	case w.Cause == schedule.ForOutputs:
		return "deferred: needs the new outputs of " + on
	case w.Cause == schedule.ForNextRun:
		return "deferred to the next run"
	default:
		return "deferred until " + on + " is applied"
	}
}

func rejectedBy(r schedule.Rejection) string {
	switch {
	case r.By == "":
		return "."
	case r.Reason == "":
		return " by " + md.Code(clip(r.By)) + "."
	default:
		return " by " + md.Code(clip(r.By)) + ": “" + md.Text(clip(r.Reason)) + "”."
	}
}

func changeList(r run.Info, changes []schedule.Change) string {
	var names []string
	for _, c := range changes[:min(len(changes), 5)] {
		switch {
		case c.Pull != 0:
			names = append(names, md.Link(fmt.Sprint("pull request ", c.Pull), fmt.Sprintf("%s/pull/%d", r.RepositoryURL(), c.Pull)))
		case c.ByHand:
			names = append(names, "a manual run")
		case c.Commit != "":
			names = append(names, "commit "+md.Code(c.Commit[:min(len(c.Commit), 12)]))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// carried announces the earlier changes that the plans hold, and any rejection of them.
func (s view) carried() string {
	var lines []string
	var others []schedule.Change
	for _, p := range s.Changed() {
		if p.Rejection != nil {
			lines = append(lines, "⚠️ An earlier plan of "+rootName(p.Root)+" was **rejected**"+rejectedBy(*p.Rejection)+" This plan may hold the same changes.")
		}
		for _, c := range s.Run.Changes[:max(len(s.Run.Changes)-1, 0)] {
			if slices.Contains(p.Carries, c.ID) && !s.Run.Changes[len(s.Run.Changes)-1].Same()(c) && !slices.ContainsFunc(others, c.Same()) {
				others = append(others, c)
			}
		}
	}
	lines = lines[:min(len(lines), 5)]
	if list := changeList(s.Run, others); list != "" {
		lines = append(lines, "These plans **also apply** "+list+".")
	}
	return strings.Join(lines, "\n\n")
}

func followUp(f *run.FollowUp) string {
	switch {
	case f == nil:
		return ""
	case f.Obstacle == "":
		return hourglass + md.Link("A follow-up run", f.URL) + " plans what is due next."
	case f.URL == "":
		return hourglass + md.Text(f.Obstacle)
	default:
		return hourglass + "To plan what is due next, open " + md.Link("this run", f.URL) + " and choose **Re-run all jobs**. " + md.Text(f.Obstacle)
	}
}

// parked lists what needs a person, other than this run's own roots.
func (s view) parked() string {
	rows, waits := s.Board.Parked(), s.Board.Waits()
	rows = slices.DeleteFunc(rows, func(row *schedule.Row) bool {
		return slices.ContainsFunc(s.Plans, func(p run.Plan) bool { return p.Root.Key() == row.Root.Key() }) ||
			slices.ContainsFunc(s.Removed, func(r run.Removal) bool { return r.Root.Key() == row.Root.Key() })
	})
	var lines []string
	for _, row := range rows[:min(len(rows), listed)] {
		line := "- " + rootName(row.Root) + ": "
		if wait, ok := waits[row.Root.Key()]; ok {
			line += statusText(s.Run, row, &wait)
		} else {
			line += statusText(s.Run, row, nil)
		}
		if list := changeList(s.Run, s.Board.Resolve(row.Changes)); list != "" {
			line += ", from " + list
		}
		lines = append(lines, line+".")
	}
	if len(lines) == 0 {
		return ""
	}
	return "**Parked.** These roots have earlier changes that are not applied. Each is planned again when a change touches it, or in a manual run.\n\n" + strings.Join(lines, "\n") + "\n" + more(len(rows))
}

func (s view) removed() string {
	var lines []string
	for _, r := range s.Removed {
		what := "still has " + count(r.Resources, "resource")
		if r.Unknown != "" {
			what = "may still have resources (" + r.Unknown + ")"
		}
		lines = append(lines, fmt.Sprintf("The root %s is removed, and %s. Nothing will manage what is left. To destroy it after the merge, start a manual run with roots: %s and destroy.", r.Root, what, r.Root.Name))
	}
	return alert("WARNING", lines)
}
