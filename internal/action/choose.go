package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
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
