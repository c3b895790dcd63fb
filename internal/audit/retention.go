package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// Retention says how much of the audited time GitHub can still have receipts for.
type Retention struct {
	// Days and KeptSince are zero if the token cannot read the setting.
	Days      int       `json:"days,omitzero"`
	KeptSince time.Time `json:"kept_since,omitzero"`
	// Notes say what may be missing. There are none if nothing is known to be.
	Notes []string `json:"notes"`
}

// Notes says what may be missing from the report.
func (r Report) Notes() []string {
	if r.Retention == nil {
		return nil
	}
	return r.Retention.Notes
}

func (r *Retention) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func isDenied(err error) bool {
	return errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrNotFound)
}

// fillFromLedger says which part of the query is beyond retention, and adds what the
// ledger knows of that part. For the rest, it adds only applies whose receipt is gone.
func (a *Auditor) fillFromLedger(ctx context.Context, client *github.Client, repository github.Repository, q Query) error {
	retention, err := a.retention(ctx, client, q)
	if err != nil {
		return err
	}
	a.report.Retention = retention
	events, err := ledger.Events(ctx, client, q.From, q.To)
	if isDenied(err) {
		retention.note("The token cannot read tfseal's ledger, so applies whose receipt is gone are not listed. It needs the permission deployments: read.")
		return nil
	}
	if err != nil {
		return err
	}

	unmatched, added := slices.Clone(a.report.Receipts), 0
	for _, event := range events {
		if q.PullRequest != 0 && !slices.Contains(event.PullRequests, q.PullRequest) {
			continue
		}
		i := slices.IndexFunc(unmatched, func(e Entry) bool { return e.isReceiptOf(event) })
		if i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
			continue
		}
		isRetained := retention.Days > 0 && !event.Time.Before(retention.KeptSince)
		if event.Status == schedule.InStep || !isRetained {
			a.report.Receipts = append(a.report.Receipts, fromLedger(event, repository))
			added++
		}
	}
	if added > 0 {
		retention.note("Entries marked %s (%d) come from tfseal's ledger. They have no receipt, so nothing about them was verified.", LedgerOnly, added)
	}
	return nil
}

func (a *Auditor) retention(ctx context.Context, client *github.Client, q Query) (*Retention, error) {
	const lost = "Refusals, and applies from before tfseal kept a ledger, leave no trace once their receipts are gone."
	r := &Retention{Notes: []string{}}
	days, err := client.RetentionDays(ctx)
	if isDenied(err) {
		r.note("Only an administrator's token can read how long GitHub keeps this repository's receipts, which is 90 days by default and can be one. %s", lost)
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	r.Days, r.KeptSince = days, a.Now.UTC().Truncate(time.Second).AddDate(0, 0, -days)
	if q.From.Before(r.KeptSince) {
		r.note("Everything before %s is beyond retention: GitHub keeps this repository's receipts for %d days. %s", r.KeptSince.Format(time.RFC3339), days, lost)
	}
	return r, nil
}

// isReceiptOf does not compare runs, since a command applies the plan of another run.
func (e Entry) isReceiptOf(event ledger.Event) bool {
	isSamePlan := e.Root == event.Root.Name && e.Environment == event.Root.Environment && e.Head == event.Commit
	if event.Status == schedule.InStep {
		return isSamePlan && e.Completed == record.Yes
	}
	return isSamePlan && event.Status == schedule.Failed && e.Outcome != "applied"
}

func fromLedger(event ledger.Event, repository github.Repository) Entry {
	e := Entry{
		FinishedAt: event.Time, Root: event.Root.Name, Environment: event.Root.Environment, Head: event.Commit,
		Outcome: string(event.Status), Repository: repository.FullName, RunID: event.Run,
		Finding: Finding{Source: fmt.Sprintf("run %d", event.Run), Status: LedgerOnly},
	}
	if event.Status == schedule.InStep {
		e.Outcome, e.Approver = "applied", event.By
	}
	if event.Status == schedule.Rejected && event.By != "" {
		e.Source += ", rejected by " + event.By
	}
	if len(event.PullRequests) > 0 {
		e.PullRequest = event.PullRequests[len(event.PullRequests)-1]
	}
	return e
}
