package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// preparing is an order in the making.
type preparing struct {
	*job
	o       *order
	history catalog.History
	// state is nil where there is no ledger to be read. board is then empty.
	state *ledger.State
	board *schedule.Board

	choice
	// faults keep the run from planning.
	faults []string
}

// prepare works out this run's order. It returns nil and no error where the
// event asks for nothing, and has reported any error that it returns.
func prepare(ctx context.Context, j *job, standalone bool) (*order, error) {
	if j.gh.EventName == onPullTarget {
		return nil, exit.Errorf(exit.Usage, "tfseal does not run on pull_request_target, which would give a fork's code your credentials; use pull_request")
	}
	if why := nothingToPlan(j.gh.Event, j.repositoryID()); why != "" {
		return nil, idle(j, why)
	}
	c, missing := j.sys.Locate(ctx, j.path(j.in.WorkingDirectory))
	if missing != nil {
		// The workspace may still say which pull request to tell.
		top, err := j.sys.Locate(ctx, j.gh.Workspace)
		if err != nil {
			return nil, missing
		}
		c, top.Dir = top, path.Clean(j.in.WorkingDirectory)
	}
	info, err := describe(ctx, j, c)
	if err != nil {
		return nil, cmp.Or(missing, err)
	}
	info.Standalone = standalone
	p := &preparing{job: j, o: &order{Schema: orderSchema, ID: ledger.Nonce(), Run: info}, board: schedule.NewBoard()}

	err = p.readCheckout(c, missing)
	if err == nil {
		err = p.fill(ctx)
	}
	if err == nil {
		err = p.compilePolicies(ctx)
	}
	switch {
	case err != nil || len(p.faults) > 0:
		return nil, giveUp(ctx, j, p.o, p.faults, err)
	case p.idle != "":
		return nil, idle(j, p.idle)
	}
	for _, notice := range p.o.Notices {
		j.notice(notice)
	}
	return p.o, nil
}

func idle(j *job, why string) error {
	j.notice(why)
	j.tolerate("write the job summary", j.runner.Summary(why))
	return nil
}

// giveUp tells everyone why nothing was planned.
func giveUp(ctx context.Context, j *job, o *order, faults []string, cause error) error {
	code := exit.Usage
	if cause != nil {
		code, faults = exit.Code(cause), append(faults, cause.Error())
	}
	s := o.summary(j.gh.Attempt)
	s.Faults = faults
	if state, err := j.ledger.Read(ctx); err == nil && s.Run.Tracked {
		s.Board = state.Board(s.Run.Scope)
	}
	summarize(j, s)
	if j.in.Command != "drift" {
		publishRun(ctx, j, s)
	}
	return exit.Errorf(code, "Nothing was planned.\n- %s", strings.Join(faults, "\n- "))
}

// readCheckout finds the roots. It names the run even if that fails, so that its check turns red.
func (p *preparing) readCheckout(c *flow.Checkout, err error) error {
	r := &p.o.Run
	single := r.Standalone || p.in.WorkingDirectory != ""
	var k *catalog.Catalog
	if err == nil {
		k, err = catalog.New(c, p.in, single)
	}
	var root *record.Root
	switch {
	case single && err == nil:
		root = new(k.Works[0].Root())
	case single:
		root = &record.Root{Name: c.Dir, Environment: cmp.Or(p.in.DefaultEnvironment, flow.DefaultEnvironment)}
	}
	r.Name = workflowName(p.in.StatusName, root)
	r.Scope = schedule.Scope{Workflow: r.Name, Ref: r.Origin.Ref}
	switch {
	case r.Origin.Trigger() == onPull && p.o.applies():
		r.Scope.Ref = fmt.Sprint("refs/pull/", r.Origin.PullRequest)
	case r.Origin.Trigger() == onPull:
		r.Scope.Ref = "refs/heads/" + r.Origin.Ref
	case r.Origin.Event == onDispatch && r.Origin.Follows == "":
		r.Name += manualSuffix
		r.Partial = p.in.Destroy || p.in.RefreshOnly || len(p.in.Targets)+len(p.in.Replace) > 0
	}
	p.history = catalog.History{Catalog: k, GitHub: p.evidence, Rules: p.rules}
	return err
}

func (p *preparing) fill(ctx context.Context) error {
	o := p.o
	if err := p.readLedger(ctx); err != nil {
		return err
	}
	if err := p.choose(ctx); err != nil {
		return err
	}
	o.Update = schedule.Choose(p.board, p.request)
	p.addRemovals()
	chosen := p.board.Clone()
	chosen.Apply(o.Update, p.sys.Now())
	rows := p.planned(chosen)
	if len(rows)+len(p.removed) == 0 && p.idle != "" {
		return nil
	}
	p.idle = ""
	if err := p.noteChanges(ctx, chosen, rows); err != nil {
		return err
	}

	if p.in.Command != "drift" {
		p.begin(ctx)
	}
	tasks, err := p.tasksFor(ctx, chosen, rows)
	if err != nil {
		return err
	}
	o.Batches = schedule.PlanJobs(tasks, func(t task) string {
		return fmt.Sprint(strings.ToLower(t.Work.Config.Environment), catalog.JobKey(t.Work.Config.Job), t.Ref)
	})
	var roots []config.Root
	for _, t := range tasks {
		roots = append(roots, t.Work.Config)
	}
	o.Notices = append(o.Notices, p.history.Notices(p.changed, roots)...)
	p.take(ctx, p.checkSetup(ctx, rows))
	return nil
}

// readLedger reads the run's board. Without one the run plans every root, so
// only a follow-up, and a root that depends on another, cannot do without.
func (p *preparing) readLedger(ctx context.Context) error {
	r := p.o.Run
	needed := r.Origin.Follows != "" || r.Standalone && len(p.history.Works[0].Upstream) > 0
	if !p.o.applies() || r.Standalone && !needed {
		return nil
	}
	state, err := p.ledger.Read(ctx)
	if err != nil && needed {
		return fmt.Errorf("%w; check that the job has the permission deployments: read, and re-run all jobs", err)
	}
	p.tolerate("read what earlier runs left undone, so every root is planned", err)
	p.state = state
	if err == nil && !r.Standalone {
		p.board = state.Board(r.Scope)
	}
	return nil
}

// planned returns the rows of the roots that this run plans.
func (p *preparing) planned(b *schedule.Board) []*schedule.Row {
	return b.Select(func(row *schedule.Row) bool { return row.Status == schedule.Planning && row.OwnedBy(p.gh.RunID) })
}

// noteChanges lists the changes that the run carries. A follow-up reports where the latest of them does.
func (p *preparing) noteChanges(ctx context.Context, b *schedule.Board, rows []*schedule.Row) error {
	r := &p.o.Run
	for _, row := range rows {
		for _, change := range b.Resolve(row.Changes) {
			if change.ID == p.own.ID || slices.ContainsFunc(r.Changes, func(c schedule.Change) bool { return c.ID == change.ID }) {
				continue
			}
			if err := p.traceAgain(ctx, &change); err != nil {
				return err
			}
			r.Changes = append(r.Changes, change)
		}
	}
	slices.SortStableFunc(r.Changes, func(a, b schedule.Change) int { return cmp.Compare(a.Run, b.Run) })
	switch last := len(r.Changes) - 1; {
	case p.own.ID != "":
		r.Changes = append(r.Changes, p.own)
	case last >= 0 && r.Changes[last].ByHand:
		r.Name += manualSuffix
	case last >= 0:
		r.Origin.PullRequest, r.StatusSHA = r.Changes[last].Pull, r.Changes[last].Commit
	}
	return nil
}

// traceAgain looks once more for an earlier push's pull request, which GitHub may have linked late.
func (p *preparing) traceAgain(ctx context.Context, change *schedule.Change) error {
	if change.Pull != 0 || change.Commit == "" {
		return nil
	}
	pull, err := p.evidence.MergedPull(ctx, change.Commit, p.gh.Ref)
	if err != nil || pull.Number == 0 {
		return err
	}
	change.Pull, change.Head = pull.Number, pull.HeadSHA
	change.Authors, err = p.history.AuthorsOf(ctx, change.Commit, pull)
	p.o.Update.Changes = append(p.o.Update.Changes, *change)
	return err
}

// begin marks the commit as being planned, which also tries the permission
// that apply needs for its record.
func (p *preparing) begin(ctx context.Context) {
	err := p.publisher.SetStatus(ctx, p.o.Run, "pending", "Planning")
	switch {
	case !errors.Is(err, github.ErrForbidden):
		p.tolerate("set the commit status", err)
	case p.o.applies() && !p.o.Run.Standalone: // a lone plan job need not share its apply job's permissions
		p.faults = append(p.faults, "The token cannot write commit statuses, where apply records that it has started. Give the workflow the permission statuses: write.")
	}
}

// take gives the run its roots in the ledger. The roots of an environment with a
// fault are parked, so that they do not stop every later run too.
func (p *preparing) take(ctx context.Context, faulty map[string]string) {
	o := p.o
	if p.state == nil || o.Run.Standalone || o.Run.Partial || len(p.faults) > len(faulty) {
		return
	}
	for i, step := range o.Update.Steps {
		fault, parked := faulty[strings.ToLower(step.Root.Environment)]
		switch {
		case step.Status != schedule.Planning || len(faulty) == 0:
		case parked:
			o.Update.Steps[i].Status, o.Update.Steps[i].Reason = schedule.Failed, fault
		default:
			o.Update.Steps[i].Status = schedule.Deferred
		}
	}
	_, err := p.ledger.Write(ctx, o.Run.HeadSHA, ledger.Entry{Scope: o.Run.Scope, Update: o.Update})
	p.tolerate("record this run's roots, so the next run plans them again", err)
	o.Run.Tracked = err == nil
}
