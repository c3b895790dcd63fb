package action

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/schedule"
)

// choosePushed asks for the roots of every change that has landed since the covered commit.
func (p *preparing) choosePushed(ctx context.Context) error {
	pull, err := p.justMergedPull(ctx)
	if err != nil {
		return err
	}
	p.history.HeadPull, p.o.Run.Origin.PullRequest = pull, pull.Number
	p.own = p.history.ChangeOf(p.gh.SHA, pull)
	p.own.Authors, err = p.history.AuthorsOf(ctx, p.gh.SHA, pull)
	if err != nil {
		return err
	}
	p.request.Kind, p.request.Ended = schedule.Push, p.endedRuns(ctx)
	if p.overtaken(ctx) {
		p.request.Kind, p.idle = schedule.FollowUp, "The run of a later push has taken this one's changes over."
		if p.board.CoveredBy < p.gh.RunID {
			p.request.Graph = nil // force pushes have left this commit behind, so it says nothing of any root
			return nil
		}
		return p.addLanded(ctx, p.gh.SHA) // as a follow-up, it keeps off the roots that differ from the covered commit
	}
	if p.board.CoveredBy == p.gh.RunID {
		p.idle = nothingDue
	}
	if err := p.addLanded(ctx, p.gh.Event.Push.Before); err != nil {
		return err
	}
	if n := len(p.request.Landed); n > 0 {
		p.own = p.request.Landed[n-1].Change
	}
	// The roots that no change touched are one more change, so that they are promoted in order too.
	p.request.Own = p.own
	p.request.Own.ID = fmt.Sprint("run-", p.gh.RunID)
	if p.history.Single() || p.board.Covered == "" && p.o.applies() {
		p.request.Unsure = p.history.All()
	}
	p.retryFailed()
	return nil
}

// overtaken reports whether the board already holds a later commit, as when an old
// run is re-run, or force pushes have left this one behind.
func (p *preparing) overtaken(ctx context.Context) bool {
	covered := p.board.Covered
	if covered == "" {
		return false
	}
	switch behind, byLaterRun := slices.Index(p.history.Commits(ctx), covered), p.board.CoveredBy > p.gh.RunID; {
	case behind >= 0 && !byLaterRun:
		return p.droppedMeanwhile(ctx)
	case behind <= 0 && byLaterRun:
		return true
	}
	tip := p.evidence.Head(ctx, p.o.Run.Origin)
	return tip.Err == nil && tip.Value != p.gh.SHA
}

// droppedMeanwhile reports whether newer runs are at work, and a force push has taken this commit off the branch.
func (p *preparing) droppedMeanwhile(ctx context.Context) bool {
	if len(p.board.Select(func(row *schedule.Row) bool { return row.Run > p.gh.RunID })) == 0 {
		return false
	}
	tip := p.evidence.Head(ctx, p.o.Run.Origin)
	if tip.Err != nil || tip.Value == p.gh.SHA {
		return false
	}
	c, err := p.evidence.Compare(ctx, p.gh.SHA, tip.Value)
	return err == nil && !c.Descends
}

// retryFailed counts an edit of the workflow, or of the rules alone, as touching the
// roots that failed, since their cause may lie there. A workflow for one root retries with every push.
func (p *preparing) retryFailed() {
	landed := p.request.Landed
	if len(landed) == 0 {
		return
	}
	last := landed[len(landed)-1]
	for key, row := range p.board.Rows {
		freed := last.Rules == schedule.RulesAlone && len(row.Rules.Commits) > 0
		switch {
		case p.history.Single() && (row.Status == schedule.Failed || row.Status == schedule.Expired):
		case row.Status == schedule.Failed && (freed || slices.Contains(p.changed, p.gh.WorkflowPath)):
		default:
			continue
		}
		last.Roots[key] = true
	}
}

// justMergedPull waits a little for GitHub to link the push to its pull request.
func (p *preparing) justMergedPull(ctx context.Context) (github.PullRequest, error) {
	for pause := time.Second; ; pause *= 2 {
		pull, err := p.evidence.MergedPull(ctx, p.gh.SHA, p.gh.Ref)
		if err != nil || pull.Number != 0 || pause > 2*time.Second {
			return pull, err
		}
		if err := (retry.Policy{Sleep: p.sys.Sleep}).Wait(ctx, pause); err != nil {
			return pull, err
		}
	}
}

// addLanded gives the scheduler the changes that the board does not cover. With
// no board, those are the ones after start, and the earlier ones whose commit
// statuses say that they were never applied.
func (p *preparing) addLanded(ctx context.Context, start string) error {
	commits, from := p.history.Commits(ctx), p.board.Covered
	if from == "" {
		from = start
	}
	if p.board.Covered == "" && p.o.applies() {
		i := slices.Index(commits, start)
		if i < 0 { // a force push
			i = 1
		}
		oldest, err := p.publisher.Unsettled(ctx, p.o.Run.Scope.Workflow, commits[i:])
		if err != nil && !p.o.Run.Standalone {
			return fmt.Errorf("find the earlier changes that are not applied: %w", err)
		}
		if oldest >= 0 {
			from = append(commits, "")[i+oldest+1]
		}
	}
	landed, err := p.history.Since(ctx, commits, from)
	if err != nil {
		return err
	}
	p.request.Outdates = p.request.Kind == schedule.Push && (!p.in.AllowOlderCommit || !slices.Contains(commits, from) || !slices.Contains(commits, start))
	p.changed = []string{}
	for _, change := range slices.Backward(landed) {
		if p.request.Kind == schedule.Push {
			p.findRemoved(ctx, change.Before, change.Files)
			p.request.Outdates = p.request.Outdates || change.Rules != schedule.RulesKept
		}
		if change.Rules == schedule.RulesAlone && (p.state == nil || p.o.Run.Standalone) {
			change.Rules = schedule.RulesAndRoots // only the ledger can tell the gate otherwise
		}
		p.request.Landed = slices.Insert(p.request.Landed, 0, change.Landed)
		p.changed = append(p.changed, change.Files...)
	}
	return p.addRestored(ctx, commits)
}

// addRestored serves the roots that were last planned between two force pushes.
// They may lack changes that the board covers, which must then be announced again.
func (p *preparing) addRestored(ctx context.Context, commits []string) error {
	sinceCovered := commits[:slices.Index(commits, p.board.Covered)+1]
	strays := map[string]schedule.Keys{}
	for key, row := range p.board.Rows {
		if !row.Uncovered || row.Run > p.gh.RunID || slices.Contains(sinceCovered, row.Head) {
			continue
		}
		if strays[row.Head] == nil {
			strays[row.Head] = schedule.Keys{}
		}
		strays[row.Head][key] = true
	}
	for _, head := range slices.Sorted(maps.Keys(strays)) {
		landed, err := p.history.Since(ctx, commits, head)
		if err != nil {
			return err
		}
		for _, change := range slices.Backward(landed) {
			change.Only = strays[head]
			maps.DeleteFunc(change.Roots, func(key string, _ bool) bool { return !change.Only[key] })
			p.request.Landed = slices.Insert(p.request.Landed, 0, change.Landed)
		}
	}
	return nil
}
