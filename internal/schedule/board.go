// Package schedule decides which roots a run plans, offers for approval, defers
// and parks. It is pure: the ledger stores its updates, and replays them.
package schedule

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

// Status says where a root stands.
type Status string

// The statuses.
const (
	// InStep means applied, or planned with no changes.
	InStep   Status = "in step"
	Planning Status = "planning"
	Waiting  Status = "waiting"
	Applying Status = "applying"
	// Deferred roots are planned by a later run, once nothing is ahead of them.
	Deferred Status = "deferred"
	Failed   Status = "failed"
	Rejected Status = "rejected"
	Expired  Status = "expired"
	// Removed roots are gone from the repository, and may still have resources.
	Removed Status = "removed"
)

// Parked reports whether the root stays as it is until a change touches it or
// somebody runs it by hand.
func (s Status) Parked() bool { return s == Failed || s == Rejected || s == Expired }

// Active reports whether a run is working on the root.
func (s Status) Active() bool { return s == Planning || s == Waiting || s == Applying }

// Behind reports whether the root has changes that are not applied.
func (s Status) Behind() bool { return s.Parked() || s.Active() || s == Deferred }

// Node is a root's place in the repository's graph.
type Node struct {
	Root record.Root `json:"root"`
	// Rank is its environment's position in the order of promotion.
	Rank int `json:"rank,omitzero"`
	// Upstream holds the keys of the roots that it depends on.
	Upstream []string `json:"upstream,omitempty"`
	// Job is the same for roots that have one runner and identity, and so can share a job.
	Job string `json:"job,omitempty"`
}

// Change is a merged pull request, a direct push, or a run's request for roots
// that no commit touched.
type Change struct {
	ID string `json:"id"`
	// Run put it on the board, and so orders the changes.
	Run int64 `json:"run"`
	// Commit brought the change into the branch. It is empty for a manual run and an open pull request.
	Commit string `json:"commit,omitempty"`
	Pull   int    `json:"pull_request,omitzero"`
	// Head is the pull request's last commit.
	Head    string        `json:"head,omitempty"`
	Authors []record.User `json:"authors,omitempty"`
	// Guards are the workflows and rules that it edits.
	Guards []string `json:"guards,omitempty"`
	ByHand bool     `json:"by_hand,omitzero"`
}

// Row is what is known about one root.
type Row struct {
	Node
	Status Status    `json:"status,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Run is the last run that took the root, and Head the commit that it planned.
	// For a removed root, Head is the last commit that had it.
	Run  int64  `json:"run,omitzero"`
	Head string `json:"head,omitempty"`
	// Released is set once that run's plan of the root may no longer be applied.
	Released bool `json:"released,omitzero"`
	// Uncovered is set if Head has changes to the root that the covered commit lacks,
	// or lacks some that it has. A force push could drop them unnoticed.
	Uncovered bool `json:"uncovered,omitzero"`
	// InStepAt is the last commit at which the root was in step.
	InStepAt string `json:"in_step_at,omitempty"`
	// Changes holds the ids of the changes that are not applied, oldest first.
	Changes []string            `json:"changes,omitempty"`
	Rules   record.EarlierRules `json:"earlier_rules,omitzero"`

	// Approval is set while a plan waits.
	Approval *Approval `json:"approval,omitzero"`
	// ChangesOutputs is set if its plan does.
	ChangesOutputs bool `json:"changes_outputs,omitzero"`
	// OutputsOwed is set from such a plan until an apply makes the roots that read them due.
	OutputsOwed bool `json:"outputs_owed,omitzero"`
	// NeedsUpstream is set if it could not be planned before its upstream roots.
	NeedsUpstream bool `json:"needs_upstream,omitzero"`
	// Reason says why it failed, in tfseal's words.
	Reason string `json:"reason,omitempty"`
	// Rejection lasts until the root is in step.
	Rejection *Rejection `json:"rejection,omitzero"`
	// Events holds the latest outcomes, oldest first.
	Events []Event `json:"events,omitempty"`
}

// Approval says how a waiting plan is approved.
type Approval struct {
	Mode      record.Mode `json:"mode"`
	Code      string      `json:"code"`
	NeedsCode bool        `json:"needs_code,omitzero"`
	Expires   time.Time   `json:"expires"`
}

// Rejection is a reviewer's no. Reason is their own text.
type Rejection struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Event is how one plan of a root ended: in step, failed, rejected or expired.
type Event struct {
	Status  Status    `json:"status"`
	Time    time.Time `json:"time"`
	Run     int64     `json:"run"`
	Changes []string  `json:"changes,omitempty"`
	// By approved or rejected it.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Applied says what was applied. It is empty if there were no changes.
	Applied string `json:"applied,omitempty"`
}

// Scope names a board: one workflow's roots on one branch or pull request.
type Scope struct {
	// Workflow is the name of the workflow's commit status.
	Workflow string `json:"workflow"`
	// Ref is a full ref, or refs/pull/NUMBER.
	Ref string `json:"ref"`
}

// Board holds the roots of one workflow on one branch or pull request.
type Board struct {
	// Covered is the commit up to which every change is on the board, and
	// CoveredBy the run that put it there. If it is empty, any root may be behind.
	Covered   string            `json:"covered,omitempty"`
	CoveredBy int64             `json:"covered_by,omitzero"`
	Updated   time.Time         `json:"updated,omitzero"`
	Rows      map[string]*Row   `json:"rows"`
	Changes   map[string]Change `json:"changes"`
	// Rejections is by change, and only grows: a force push can take a rejected
	// commit off the branch, and another can bring it back.
	Rejections map[string]Rejection `json:"rejections,omitempty"`
}

// NewBoard returns a board that knows nothing.
func NewBoard() *Board { return &Board{Rows: map[string]*Row{}, Changes: map[string]Change{}} }

// Clone returns a copy that can be updated on its own.
func (b *Board) Clone() *Board {
	c := *b
	c.Rows, c.Changes, c.Rejections = make(map[string]*Row, len(b.Rows)), maps.Clone(b.Changes), maps.Clone(b.Rejections)
	for key, row := range b.Rows {
		c.Rows[key] = new(*row) // updates replace a row's slices, and never write into them
	}
	return &c
}

// Select returns the rows that keep accepts, in the order of promotion.
func (b *Board) Select(keep func(*Row) bool) []*Row {
	rows := slices.DeleteFunc(slices.Collect(maps.Values(b.Rows)), func(r *Row) bool { return !keep(r) })
	slices.SortFunc(rows, func(x, y *Row) int {
		return cmp.Or(cmp.Compare(x.Rank, y.Rank), strings.Compare(x.Root.Name, y.Root.Name), strings.Compare(x.Root.Environment, y.Root.Environment))
	})
	return rows
}

// Behind returns the rows with changes that are not applied.
func (b *Board) Behind() []*Row { return b.Select(func(r *Row) bool { return r.Status.Behind() }) }

// Resolve returns the changes with these ids.
func (b *Board) Resolve(ids []string) []Change {
	var changes []Change
	for _, id := range ids {
		if change, ok := b.Changes[id]; ok {
			changes = append(changes, change)
		}
	}
	return changes
}

// OwnedBy reports whether a run's plan of the root is the one that counts.
func (r *Row) OwnedBy(run int64) bool { return r.Run == run && !r.Released }

// Expire parks the plans that have waited too long.
func (b *Board) Expire(now time.Time) {
	for _, row := range b.Rows {
		if row.Status == Waiting && row.Approval != nil && now.After(row.Approval.Expires) {
			row.Status, row.Since = Expired, row.Approval.Expires
		}
	}
}

// keepEventsFor is how long a finished rollout's events stay, for its last comment.
const keepEventsFor = 48 * time.Hour

// Prune forgets the events of rollouts that have ended, but for each root's last.
func (b *Board) Prune(now time.Time) {
	open := map[string]bool{}
	for _, row := range b.Rows {
		for _, id := range row.Changes {
			open[id] = true
		}
	}
	used := maps.Clone(open)
	for _, row := range b.Rows {
		var kept []Event
		for i, event := range row.Events {
			needed := slices.ContainsFunc(event.Changes, func(id string) bool { return open[id] })
			if !needed && i < len(row.Events)-1 && now.Sub(event.Time) > keepEventsFor {
				continue
			}
			kept = append(kept, event)
			for _, id := range event.Changes {
				used[id] = true
			}
		}
		row.Events = kept
	}
	maps.DeleteFunc(b.Changes, func(id string, _ Change) bool { return !used[id] })
}
