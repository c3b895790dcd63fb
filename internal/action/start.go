package action

import (
	"context"
	"slices"

	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// start is a job's record that it applies its plans. It is written once, when
// the first of them has passed the gate, so that requests grow with jobs.
type start struct {
	ticket ledger.Ticket
	// uses says, for each seal that the record names, whether this job came first.
	uses map[string]gate.Use
	// announced is set once the ledger may have the start.
	announced bool
}

// Start records the apply: for the roots that read its outputs, for rivals that
// no state lock would stop, and for the seal itself.
func (s *source) Start(ctx context.Context, m *record.Manifest, backend terraform.Backend) record.Checks {
	checks := s.recordStart(ctx, m, backend)
	if len(checks.Failed()) > 0 {
		return checks
	}
	// Recording takes several requests, and a push may have come in between.
	return append(checks, gate.StillCurrent(m, s.LiveHead(ctx, m)).Failed()...)
}

func (s *source) recordStart(ctx context.Context, m *record.Manifest, backend terraform.Backend) record.Checks {
	var checks record.Checks
	if budget, known := s.api.Budget(); known && budget.Reset.After(s.sys.Now()) {
		checks = append(checks, gate.Affordable(budget.Remaining, budget.Reset))
	}
	if len(checks.Failed()) > 0 {
		return checks
	}
	use, ledgerErr := s.begin(ctx, s.seal)
	checks = append(checks, gate.First(use)...)

	recorded := gate.Start{Err: ledgerErr, Locks: backend.Locks}
	if len(m.Snapshot.Upstream) == 0 && backend.Locks {
		return append(checks, gate.Announced(m, recorded)...)
	}
	state, err := s.ledger.Read(ctx)
	var now gate.Ledger
	if err == nil {
		now.Upstream = s.upstream(ctx, state, m)
	}
	if err == nil && ledgerErr == nil && !backend.Locks {
		recorded.Holder, err = s.ledger.Holder(ctx, state, ledger.StateID(m.Context), s.start.ticket.Nonce())
	}
	if ledgerErr == nil {
		recorded.Err = err
	}
	return slices.Concat(checks, gate.Announced(m, recorded), gate.UpstreamUnchanged(m, now))
}

// begin writes the job's start unless it has, and returns a seal's use. The
// error says why the ledger lacks the start.
func (a *applying) begin(ctx context.Context, seal string) (gate.Use, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	left := slices.DeleteFunc(slices.Clone(a.seals), func(seal string) bool {
		_, done := a.done[seal]
		return done
	})
	var err error
	if !a.start.announced {
		_, err = a.ledger.Write(ctx, a.head, a.startEntry(left))
		a.start.announced = err == nil
	}
	if a.start.uses == nil {
		a.start.uses = a.uses.Start(ctx, a.statusName(), left, a.start.ticket)
	}
	return a.start.uses[seal], err
}

func (a *applying) statusName() string {
	if a.summary == nil {
		return ledger.StatusName(a.done[a.seals[0]].Root, 1)
	}
	batch := a.batch()
	return ledger.StatusName(a.summary.Plan(batch[0]).Root, len(batch))
}

// entry starts a ledger entry about the set's run. A lone plan job's run has no board.
func (a *applying) entry() ledger.Entry {
	r := a.summary.Run
	if r.Standalone {
		return ledger.Entry{}
	}
	return ledger.Entry{Scope: r.Scope, Update: schedule.Update{Run: r.Origin.RunID, Changes: r.Changes}}
}

// startEntry announces plans, and makes the roots that read their outputs due.
// That cannot wait for the end, which a lost runner never reports.
func (a *applying) startEntry(seals []string) ledger.Entry {
	e := a.entry()
	e.Start = &ledger.Apply{ID: a.start.ticket.Nonce(), Job: a.self()}
	var outdated []schedule.Step
	for _, seal := range seals {
		p := a.summary.Plan(seal)
		e.Start.States = append(e.Start.States, ledger.StateID(p.Manifest.Context))
		if p.Manifest.Snapshot.ChangesOutputs {
			e.Start.Outputs = append(e.Start.Outputs, p.Root.Key())
		}
		if step := a.summary.StepOf(p); a.summary.Run.Tracked {
			step.Status, step.Approval, step.Reason = schedule.Applying, nil, ""
			e.Update.Steps = append(e.Update.Steps, step)
		}
		for _, reader := range p.Readers {
			outdated = append(outdated, schedule.Step{Op: schedule.Outdate, Row: schedule.Row{Node: reader, Changes: p.Carries, Rules: p.Manifest.Terms.Earlier}})
		}
	}
	e.Update.Steps = append(e.Update.Steps, outdated...)
	return e
}

// recordEnd records how the job's plans ended, wherever their start was recorded.
func (a *applying) recordEnd(ctx context.Context, outcomes []filed) {
	var ends []ledger.Outcome
	for _, o := range outcomes {
		if o.ExitCode != 0 || o.Execution != nil {
			ends = append(ends, ledger.Outcome{Receipt: o.Receipt, Executed: o.executed})
		}
	}
	var begun []string
	for _, seal := range a.seals {
		if _, named := a.start.uses[seal]; named {
			begun = append(begun, seal)
		}
	}
	if len(ends)+len(begun) > 0 {
		a.tolerate("record the outcome in the commit's statuses", a.uses.Close(ctx, a.statusName(), a.start.ticket, begun, ends))
	}
	if !a.start.announced {
		return
	}
	e := a.entry()
	e.End = &ledger.End{ID: a.start.ticket.Nonce()}
	for _, o := range outcomes {
		a.summary.AddReceipt(o.Receipt)
		if o.executed && a.summary.Plan(o.Seal).Manifest.Snapshot.ChangesOutputs {
			e.End.Outputs = append(e.End.Outputs, o.Root.Key())
		}
	}
	for _, seal := range begun {
		// A plan that another job had begun is that job's to report.
		step := a.summary.StepOf(a.summary.Plan(seal))
		if step.Status != "" && a.start.uses[seal].State != gate.Started && a.start.uses[seal].State != gate.Applied {
			e.Update.Steps = append(e.Update.Steps, step)
		}
	}
	_, err := a.ledger.Write(ctx, a.head, e)
	a.tolerate("record the outcome in the ledger", err)
}
