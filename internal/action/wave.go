package action

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// wave turns a run's results into what it offers now, and what it defers.
type wave struct {
	*job
	o *order
	s *run.Summary
	// emptyRemovals takes the removed roots that have no resources off the board.
	emptyRemovals []schedule.Step
	// nodes holds the graph by key. For a destroy it is reversed.
	nodes map[string]schedule.Node
}

// sortOut fills the summary with plans, and has the scheduler say which of them must wait.
func (w *wave) sortOut(ctx context.Context, results []result) error {
	state, err := w.readBoard(ctx)
	if err != nil {
		return err
	}
	w.makeNodes()
	readers := schedule.Readers(w.o.Graph)
	var outcomes []schedule.Result
	for i, t := range w.o.tasks() {
		r := results[i]
		if t.Probe {
			w.addRemoval(t, r, results)
			continue
		}
		p := r.Plan
		failIfDenied(&p)
		if err := refusal(gate.SameEnvironment(gate.Rules{MovedFrom: t.MovedFrom}, p.Root.Environment)...); err != nil && p.Changes {
			p.Failure = "This plan is not offered for approval. The " + err.Error() + "."
		}
		if p.Changes && w.o.applies() && w.sys.Now().After(p.Manifest.Origin.ExpiresAt) {
			p.Failure = fmt.Sprintf("This plan expired at %s, before it could be offered. If a run's jobs take that long, raise max-age.", p.Manifest.Origin.ExpiresAt.Format(time.RFC3339))
		}
		p.Job, p.Carries, p.Rejection = t.Work.Config.Job, t.Changes, t.Rejection
		if row := w.s.Board.Rows[p.Root.Key()]; row != nil && row.OwnedBy(w.gh.RunID) {
			p.Rejection = cmp.Or(row.Rejection, p.Rejection) // a re-run's order is older than a rejection in its run
		}
		changesOutputs := p.Manifest != nil && p.Manifest.Snapshot.ChangesOutputs
		if changesOutputs && !w.in.Destroy {
			p.Readers = readers[p.Root.Key()]
		}
		w.s.Plans = append(w.s.Plans, p)
		if w.s.TakenOver(p.Root) != nil {
			continue
		}
		outcome := schedule.Result{Key: p.Root.Key(), Changes: p.Changes, Failed: p.Failure != ""}
		if !w.o.Run.Partial {
			outcome.ChangesOutputs, outcome.MayNeedUpstream = changesOutputs, r.MayNeedUpstream
			outcome.Stale = w.o.Run.Tracked && w.isStale(ctx, state, t)
		}
		outcomes = append(outcomes, outcome)
	}
	w.decide(outcomes)
	return nil
}

// readBoard gives the summary the ledger's board or, for a run that is not in
// the ledger, a board of its own roots alone.
func (w *wave) readBoard(ctx context.Context) (*ledger.State, error) {
	r := w.o.Run
	if !r.Tracked {
		w.s.Board.Apply(w.o.Update, w.sys.Now())
		return nil, nil
	}
	state, err := w.ledger.Read(ctx)
	if err == nil {
		w.s.Board = state.Board(r.Scope)
	}
	return state, err
}

func (w *wave) makeNodes() {
	w.nodes = map[string]schedule.Node{}
	for _, t := range w.o.tasks() { // a removed root is not in the graph
		w.nodes[t.root().Key()] = schedule.Node{Root: catalog.RootOf(t.Work.Config), Job: catalog.JobKey(t.Work.Config.Job)}
	}
	readers := schedule.Readers(w.o.Graph)
	for _, node := range w.o.Graph {
		if w.in.Destroy {
			node.Upstream = nil
			for _, reader := range readers[node.Root.Key()] {
				node.Upstream = append(node.Upstream, reader.Root.Key())
			}
		}
		w.nodes[node.Root.Key()] = node
	}
}

// isStale reports whether another run has touched the outputs that a root reads since discover.
func (w *wave) isStale(ctx context.Context, state *ledger.State, t task) bool {
	return slices.ContainsFunc(t.Marks, func(mark record.Mark) bool {
		now := w.ledger.Outputs(ctx, state, mark, w.sys.Now(), "")
		return now.Changing != "" || now.Mark.Err == nil && now.Mark.Value != mark.Apply
	})
}

// addRemoval reports a removed root, unless it is empty or another root now has its state.
func (w *wave) addRemoval(t task, r result, all []result) {
	moved := slices.ContainsFunc(all, func(other result) bool { return other.Review != nil && other.State == r.State && r.State != "" })
	if r.Failure == "" && (r.Resources == 0 || moved) {
		w.emptyRemovals = append(w.emptyRemovals, schedule.Step{Op: schedule.Drop, Row: schedule.Row{Node: schedule.Node{Root: t.root()}}})
		return
	}
	w.s.Removed = append(w.s.Removed, run.Removal{Root: t.root(), Commit: t.Ref, Resources: r.Resources, Unknown: r.Failure})
}

func (w *wave) decide(outcomes []schedule.Result) {
	board := w.s.Board.Clone()
	for _, outcome := range outcomes {
		if board.Rows[outcome.Key] == nil {
			board.Rows[outcome.Key] = new(schedule.Row)
		}
		board.Rows[outcome.Key].Node = w.nodes[outcome.Key]
	}
	offer := schedule.Decide(board, w.o.Graph, outcomes)
	for i := range w.s.Plans {
		p := &w.s.Plans[i]
		if wait, waits := offer.Waits[p.Root.Key()]; waits && offer.Status[p.Root.Key()] == schedule.Deferred {
			p.Wait = &wait
		}
	}
	for _, key := range slices.Sorted(maps.Keys(offer.Waits)) {
		if offer.Status[key] != schedule.Deferred {
			w.s.Readers = append(w.s.Readers, run.Reader{Root: w.nodes[key].Root, Wait: offer.Waits[key]})
		}
	}
	for _, outcome := range outcomes {
		if outcome.MayNeedUpstream && offer.Status[outcome.Key] == schedule.Failed {
			w.noteParkedUpstream(w.nodes[outcome.Key])
		}
	}
}

// noteParkedUpstream names a likely cause of a failed plan that lies outside the run.
func (w *wave) noteParkedUpstream(failed schedule.Node) {
	for _, key := range failed.Upstream {
		if row := w.s.Board.Rows[key]; row != nil && row.Status.Parked() {
			notice := fmt.Sprintf("%s depends on %s, which is parked (%s). If it needs that root's new outputs, get those applied first, with a fix or a manual run.", failed.Root, row.Root, row.Status)
			w.s.Notices = append(w.s.Notices, notice)
			w.notice(notice)
		}
	}
}

// makeStages seals a set for each environment that this run can get to, and defers the others.
func (w *wave) makeStages() {
	var environments []environment
	var modes []record.Mode
	for _, e := range w.o.Environments {
		if len(w.offered(e.Name)) > 0 {
			environments, modes = append(environments, e), append(modes, e.Rules.Mode)
		}
	}
	reached := schedule.Stages(modes)
	for _, e := range environments[reached:] {
		for _, p := range w.offered(e.Name) {
			p.Wait = &schedule.Wait{Cause: schedule.ForNextRun, Wave: 1}
		}
	}
	if i := slices.IndexFunc(w.s.Plans, func(p run.Plan) bool { return p.Wait != nil }); i >= 0 && w.o.Run.Partial {
		w.s.Faults = append(w.s.Faults, w.s.Plans[i].Root.String()+" would need a second run, which cannot inherit target, replace or destroy. Run fewer roots or one environment at a time.")
		return
	}
	var previous []string
	for _, e := range environments[:reached] {
		stage := w.stageOf(e)
		stage.Set.After, previous = previous, stage.Set.Seals
		w.s.Stages = append(w.s.Stages, stage)
	}
}

// offered returns an environment's plans that have changes and need not wait.
func (w *wave) offered(environment string) []*run.Plan {
	var plans []*run.Plan
	for i := range w.s.Plans {
		p := &w.s.Plans[i]
		if p.Changes && p.Wait == nil && strings.EqualFold(p.Root.Environment, environment) && w.s.TakenOver(p.Root) == nil {
			plans = append(plans, p)
		}
	}
	return plans
}

func (w *wave) stageOf(e environment) run.Stage {
	var nodes []schedule.Node
	seals, needsCode := map[string]string{}, false
	for _, p := range w.offered(e.Name) {
		nodes, seals[p.Root.Key()] = append(nodes, w.nodes[p.Root.Key()]), p.Seal
		needsCode = needsCode || p.Manifest.NeedsCode() || p.Rejection != nil && e.Rules.Mode == record.ByEnvironment
	}
	var batches [][]string
	for _, members := range schedule.ApplyJobs(nodes) {
		var batch []string
		for _, node := range members {
			batch = append(batch, seals[node.Root.Key()])
		}
		batches = append(batches, batch)
	}
	return run.Stage{Environment: e.Name, Mode: e.Rules.Mode, Approvers: e.Rules.Approvers, Set: record.NewSet(slices.Concat(batches...), needsCode), Batches: batches}
}
