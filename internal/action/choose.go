package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// choice is what an event asks of the scheduler, and what was found on the way.
type choice struct {
	request schedule.Request
	// own is the change that started the run. A follow-up on a branch has none.
	own schedule.Change
	// changed is nil where the run takes every root.
	changed []string
	// earlier binds every root of the run.
	earlier record.EarlierRules
	removed []catalog.Removed
	// idle is what to say if it turns out that the run has no root, and so no news.
	idle string
}

func (p *preparing) choose(ctx context.Context) error {
	r := p.o.Run
	p.o.Graph = p.history.Graph()
	p.request = schedule.Request{Kind: schedule.Asked, Run: p.gh.RunID, Head: r.HeadSHA, Now: p.sys.Now(), Graph: p.o.Graph}
	if r.Origin.Follows != "" && p.in.Destroy {
		return exit.Errorf(exit.Usage, "a follow-up run plans what is due, and must not destroy it; leave either %s or destroy empty", followUpInput)
	}
	switch {
	case r.BaseSHA != "":
		return p.chooseProposed(ctx)
	case p.gh.Event.Push != nil:
		return p.choosePushed(ctx)
	case r.Origin.Follows != "":
		p.request.Kind, p.request.Ended, p.idle = schedule.FollowUp, p.endedRuns(ctx), nothingDue
		return p.addLanded(ctx, p.gh.SHA)
	default:
		return p.chooseByHand(ctx)
	}
}

const nothingDue = "Nothing is due: every root is in step, parked, or in the hands of another run."

// chooseProposed serves a pull request, its follow-ups, and a merge queue's
// commit. The base's .tfseal.yml judges it too, so that it cannot excuse itself.
func (p *preparing) chooseProposed(ctx context.Context) error {
	r := &p.o.Run
	base, err := p.rules.At(ctx, r.BaseSHA)
	if errors.Is(err, config.ErrInvalid) {
		// The change that fixes the file must be able to pass its check.
		base, r.Preview = new(config.File), "The base branch's "+config.FileName+" does not parse, so nothing applies until that is fixed."
		p.state, p.board = nil, schedule.NewBoard()
	} else if err != nil {
		return err
	}
	p.earlier.Commits = []string{r.BaseSHA}
	p.own = schedule.Change{ID: fmt.Sprint("pull-", r.Origin.PullRequest), Run: p.gh.RunID, Pull: r.Origin.PullRequest, Head: r.HeadSHA}
	p.own.Authors, err = p.pullAuthors(ctx)
	if err != nil && p.o.applies() && !p.in.AllowSelfApproval {
		return err
	}
	p.request.Own, p.request.Asked = p.own, p.history.All()

	changed, err := p.history.Changed(ctx, r.BaseSHA, r.CheckoutSHA, r.CheckoutSHA == r.HeadSHA)
	if err != nil {
		p.o.Notices = append(p.o.Notices, fmt.Sprintf("Which files this change edits is unknown, so it may edit workflows or %s unflagged: %v", config.FileName, err))
	} else {
		p.changed = append([]string{}, changed...)
	}
	switch {
	case r.Origin.Follows != "":
		p.request.Kind, p.request.Asked, p.idle = schedule.FollowUp, nil, nothingDue
	case err == nil && !p.history.Single():
		p.request.Asked = p.history.Touched(changed, base)
		for key := range p.board.Rows { // an earlier commit of the pull request may have changed them
			p.request.Asked[key] = true
		}
		p.findRemoved(ctx, r.BaseSHA, p.changed)
	}
	if guards := catalog.GuardFiles(changed); len(guards) > 0 && len(p.request.Asked) == 0 && r.Origin.Follows == "" {
		p.o.Notices = append(p.o.Notices, "This change edits what guards the applies: "+catalog.Few(guards)+". Read those edits with care.")
	}
	return nil
}

func (p *preparing) pullAuthors(ctx context.Context) ([]record.User, error) {
	e, r := p.gh.Event, p.o.Run
	switch {
	case e.PullRequest != nil && e.Action == "synchronize":
		return record.Users([]record.User{record.User(e.PullRequest.Author), record.User(e.Sender)}), nil
	case e.PullRequest != nil:
		return p.evidence.Authors(ctx, record.User(e.PullRequest.Author), r.Branch, r.HeadSHA)
	case r.Origin.PullRequest == 0:
		return nil, nil
	}
	pull, err := p.api.PullRequest(ctx, r.Origin.PullRequest)
	if err != nil {
		return nil, err
	}
	return p.evidence.Authors(ctx, record.User(pull.Author), r.Branch, r.HeadSHA)
}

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

// overtaken reports whether the board already holds a later commit, as when an old run is re-run.
func (p *preparing) overtaken(ctx context.Context) bool {
	covered := p.board.Covered
	if covered == "" {
		return false
	}
	switch behind, byLaterRun := slices.Index(p.history.Commits(ctx), covered), p.board.CoveredBy > p.gh.RunID; {
	case behind >= 0 && !byLaterRun:
		return false
	case behind <= 0 && byLaterRun:
		return true
	}
	tip := p.evidence.Head(ctx, p.o.Run.Origin)
	return tip.Err == nil && tip.Value != p.gh.SHA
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
	p.request.Outdates = p.request.Kind == schedule.Push && (!p.in.AllowOlderCommit || !slices.Contains(commits, from))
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

// endedRuns finds the runs that are over although the board says that they are at work.
func (p *preparing) endedRuns(ctx context.Context) map[int64]bool {
	ended := map[int64]bool{}
	for _, row := range p.board.Rows {
		waitsForCommand := row.Status == schedule.Waiting && row.Approval != nil && row.Approval.Mode == record.ByCommand
		_, asked := ended[row.Run]
		if asked || !row.Status.Active() || waitsForCommand || row.Run == p.gh.RunID {
			continue
		}
		found, err := p.api.Run(ctx, row.Run)
		ended[row.Run] = err != nil || found.Status == "completed"
	}
	return ended
}

// chooseByHand serves a manual run, and one that only looks, such as a search for drift.
func (p *preparing) chooseByHand(ctx context.Context) error {
	p.own = schedule.Change{ID: fmt.Sprint("run-", p.gh.RunID), Run: p.gh.RunID, Authors: []record.User{p.evidence.Actor()}, ByHand: true}
	asked, unknown := p.history.Named()
	p.request.Own, p.request.Asked = p.own, asked
	switch {
	case len(unknown) > 0 && len(asked) == 0 && p.in.Destroy:
		return p.chooseRemoved(ctx)
	case len(unknown) > 0 || len(asked) == 0 && p.in.OnlyEnvironment != "":
		return p.history.NoSuchRoot(unknown)
	case !p.o.applies():
		return nil
	}
	if p.gh.Attempt > 1 && !p.o.Run.Partial { // a re-run stands in for a follow-up
		for _, row := range p.board.Due() {
			asked[row.Root.Key()] = true
		}
	}
	err := p.addLanded(ctx, p.gh.SHA)
	p.changed = nil
	return err
}

// chooseRemoved plans the destruction of roots from the last commit that had them.
func (p *preparing) chooseRemoved(ctx context.Context) error {
	removed, unknown, err := p.history.FindRemoved(ctx, p.in.Roots)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		return p.history.NoSuchRoot(unknown)
	}
	p.removed, p.o.Run.CheckoutSHA, p.earlier.Commits = removed, removed[0].Commit, []string{removed[0].Commit}
	return nil
}

// findRemoved adds the roots that a commit had and a change removed, unless a later change did.
func (p *preparing) findRemoved(ctx context.Context, commit string, files []string) {
	removed, err := p.history.RemovedBy(ctx, commit, files)
	if err != nil {
		p.o.Notices = append(p.o.Notices, "Whether this change removes a root is unknown: "+err.Error())
	}
	byKey := map[string]catalog.Removed{}
	for _, r := range slices.Concat(removed, p.removed) {
		byKey[catalog.RootOf(r.Root).Key()] = r
	}
	p.removed = nil
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		p.removed = append(p.removed, byKey[key])
	}
}

// addRemovals puts a push's removed roots on the board, until a plan shows that they are empty.
func (p *preparing) addRemovals() {
	if p.request.Kind != schedule.Push {
		return
	}
	for _, r := range p.removed {
		row := schedule.Row{Node: schedule.Node{Root: catalog.RootOf(r.Root)}, Status: schedule.Removed, Head: r.Commit, Changes: []string{p.own.ID}}
		p.o.Update.Changes = append(p.o.Update.Changes, p.own)
		p.o.Update.Steps = append(p.o.Update.Steps, schedule.Step{Op: schedule.Take, Row: row})
	}
}
