package schedule

import (
	"reflect"
	"slices"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

// Keys is a set of roots, by record.Root.Key.
type Keys map[string]bool

// Kind is what started a run.
type Kind int

// The kinds of run.
const (
	// Push plans what has landed, and whatever else is due.
	Push Kind = iota
	// FollowUp plans what is due.
	FollowUp
	// Asked plans only the roots in Request.Asked, as for a pull request or a manual run.
	Asked
)

// RulesEdit says what a change does to .tfseal.yml.
type RulesEdit int

// The ways to edit the rules.
const (
	RulesKept RulesEdit = iota
	// RulesAlone edits the rules and changes no root.
	RulesAlone
	// RulesAndRoots edits both, and so must not excuse itself.
	RulesAndRoots
)

// Landed is a change that is not on the board yet.
type Landed struct {
	Change
	// Before is the branch's commit before the change.
	Before string
	Roots  Keys
	Rules  RulesEdit
	// Only, if set, holds the roots that the change is news to.
	Only Keys
}

// Request is what a run knows as it starts.
type Request struct {
	Kind Kind
	Run  int64
	Head string
	Now  time.Time
	// Graph holds every root at Head.
	Graph []Node
	// Landed holds the changes since the board's covered commit, oldest first.
	Landed []Landed
	// Asked roots are planned even if they are parked. Unsure roots are planned
	// unless they are behind already. Both get the change Own.
	Asked, Unsure Keys
	Own           Change
	// Outdates is set if the gate will refuse every plan of an earlier commit.
	Outdates bool
	// Ended holds the runs that have ended without saying what became of their roots.
	Ended map[int64]bool
}

// Choose returns the update with which a run takes its roots. Those to plan are
// the ones that it takes as Planning.
func Choose(b *Board, r Request) Update {
	c := chooser{Request: r, board: b.Clone(), rows: map[string]*Row{}, chosen: Keys{}}
	for _, node := range r.Graph {
		row := Row{}
		if known := c.board.Rows[node.Root.Key()]; known != nil {
			row = *known
		}
		row.Node = node
		c.rows[node.Root.Key()] = &row
	}
	c.dropRemoved()
	c.addLanded()
	c.pick()
	c.flush()
	if r.Kind != Asked {
		c.pickDue()
		c.pickUncovered()
		c.flush()
	}
	c.reviseOthers()
	if r.Kind == Push {
		c.update.Covers = r.Head
	}
	c.update.Run = r.Run
	return c.update
}

type chooser struct {
	Request
	// board has the update so far applied to it.
	board   *Board
	update  Update
	flushed int
	// rows holds each root of the graph as it would be if this run took it.
	rows   map[string]*Row
	chosen Keys
}

func (c *chooser) dropRemoved() {
	for _, row := range c.board.Select(func(r *Row) bool { return c.rows[r.Root.Key()] == nil && r.Status != Removed }) {
		if c.Kind == Push {
			c.update.Steps = append(c.update.Steps, Step{Op: Drop, Row: Row{Node: Node{Root: row.Root}}})
		}
	}
}

// addLanded gives each root the changes that touch it, and the rules that go with them.
func (c *chooser) addLanded() {
	for _, landed := range c.Landed {
		if len(landed.Roots) > 0 {
			c.update.Changes = append(c.update.Changes, landed.Change)
		}
		for key, row := range c.rows {
			if landed.Only != nil && !landed.Only[key] {
				continue
			}
			if landed.Roots[key] {
				row.Changes = union(row.Changes, []string{landed.ID})
			}
			switch {
			case len(row.Changes) == 0 && !c.Asked[key] && !c.Unsure[key]:
			case landed.Rules == RulesAlone:
				row.Rules = record.EarlierRules{Approval: landed.Before}
			case landed.Rules == RulesAndRoots:
				row.Rules = row.Rules.With(record.EarlierRules{Commits: []string{landed.Before}})
			}
		}
	}
}

func (c *chooser) pick() {
	for _, node := range c.Graph {
		key := node.Root.Key()
		row := c.rows[key]
		touched := c.Kind == Push && c.touches(key)
		unsure := c.Unsure[key] && !row.Status.Behind() || c.Kind == Push && row.Uncovered && row.Head != c.Head
		abandoned := row.Status.Active() && c.Ended[row.Run]
		switch {
		case c.Asked[key], unsure && !touched:
			if !slices.ContainsFunc(c.update.Changes, func(change Change) bool { return change.ID == c.Own.ID }) {
				c.update.Changes = append(c.update.Changes, c.Own)
			}
			row.Changes = union(row.Changes, []string{c.Own.ID})
			c.take(row, Planning, "")
		case touched, row.Run == c.Run && row.Status.Behind():
			c.take(row, Planning, "")
		case c.Kind == Asked:
		case abandoned && row.Status == Applying:
			c.take(row, Failed, "The apply started and never reported back.")
		case abandoned, c.Outdates && row.Status.Active() && row.Head != c.Head:
			c.take(row, Planning, "")
		}
	}
}

// pickDue adds the deferred roots that wait for nothing, or only for this run's roots.
func (c *chooser) pickDue() {
	hopeful, together := c.board.Clone(), Keys{}
	for key, row := range hopeful.Rows {
		if c.chosen[key] || row.Status == Deferred && row.Run <= c.Run && c.rows[key] != nil {
			together[key] = true
			row.ChangesOutputs, row.NeedsUpstream = false, row.NeedsUpstream && !c.anyChosen(row.Upstream)
		}
	}
	waits, due, lastRank := hopeful.waits(together), c.board.Due(), c.lastUsefulRank()
	for _, row := range c.board.Behind() {
		key := row.Root.Key()
		_, waiting := waits[key]
		if together[key] && !c.chosen[key] && (slices.Contains(due, row) || !waiting && row.Rank <= lastRank) {
			c.take(c.rows[key], Planning, "")
		}
	}
}

// pickUncovered lets a follow-up stand in for the run of a later push, which may
// be slow or never come. Otherwise a root could get that change out of its order.
func (c *chooser) pickUncovered() {
	if c.Kind != FollowUp || !slices.ContainsFunc(c.Graph, func(n Node) bool { return c.chosen[n.Root.Key()] && c.touches(n.Root.Key()) }) {
		return
	}
	for _, node := range c.Graph {
		key := node.Root.Key()
		row := c.rows[key]
		if c.touches(key) && !c.chosen[key] && row.Head != c.Head {
			c.take(row, Planning, "")
		}
	}
}

func (c *chooser) touches(key string) bool {
	return slices.ContainsFunc(c.Landed, func(l Landed) bool { return l.Roots[key] })
}

func (c *chooser) anyChosen(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return c.chosen[key] })
}

// lastUsefulRank spares a follow-up the later environments while an earlier one
// may have another wave, which would only defer them again.
func (c *chooser) lastUsefulRank() int {
	last, upstream := len(c.Graph), Keys{}
	for _, node := range c.Graph {
		for _, key := range node.Upstream {
			upstream[key] = true
		}
	}
	for _, row := range c.board.Due() {
		if c.Kind == FollowUp && upstream[row.Root.Key()] {
			last = min(last, row.Rank)
		}
	}
	return last
}

func (c *chooser) take(row *Row, status Status, reason string) {
	uncovered := c.Kind != Push && c.touches(row.Root.Key())
	if uncovered && c.board.CoveredBy > c.Run {
		return // a later push has another version of the root
	}
	c.chosen[row.Root.Key()] = status == Planning
	c.update.Steps = append(c.update.Steps, Step{Op: Take, Row: Row{
		Node: row.Node, Status: status, Reason: reason, Head: c.Head, Changes: row.Changes, Rules: row.Rules, Uncovered: uncovered,
	}})
}

// reviseOthers keeps the roots that stay behind up to date with .tfseal.yml.
func (c *chooser) reviseOthers() {
	for _, row := range c.board.Behind() {
		now := c.rows[row.Root.Key()]
		if c.Kind == Push && now != nil && (!reflect.DeepEqual(now.Node, row.Node) || !reflect.DeepEqual(now.Rules, row.Rules)) {
			c.update.Steps = append(c.update.Steps, Step{Op: Revise, Row: Row{Node: now.Node, Rules: now.Rules}})
		}
	}
}

func (c *chooser) flush() {
	c.board.Apply(Update{Run: c.Run, Changes: c.update.Changes, Steps: c.update.Steps[c.flushed:]}, c.Now)
	c.flushed = len(c.update.Steps)
}
