package ledger

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// State is the sum of the ledger's entries.
type State struct {
	// Through is the id of the last entry in it.
	Through int64   `json:"through"`
	Boards  []Board `json:"boards,omitempty"`
	// Applies have started and not ended.
	Applies []Apply `json:"applies,omitempty"`
	// Marks holds, by root, the entry in which its outputs last changed.
	Marks map[string]int64 `json:"marks,omitempty"`
	// Gap is the last entry before which something is missing or unreadable.
	Gap int64 `json:"gap,omitzero"`
}

// Board is a board with its scope.
type Board struct {
	Scope schedule.Scope `json:"scope"`
	*schedule.Board
}

// Apply is one job's announcement of the plans that it is about to apply.
type Apply struct {
	ID  string     `json:"id"`
	Job record.Job `json:"job"`
	// Outputs holds the keys of the roots whose outputs change.
	Outputs []string `json:"outputs,omitempty"`
	// States holds the StateID of each plan.
	States []string `json:"states,omitempty"`

	// Entry and At are set when it is read.
	Entry int64     `json:"entry,omitzero"`
	At    time.Time `json:"at,omitzero"`
}

// End closes an Apply.
type End struct {
	ID string `json:"id"`
	// Outputs holds those of the apply's Outputs that Terraform got to.
	Outputs []string `json:"outputs,omitempty"`
}

// StateID identifies one state, however many roots reach it.
func StateID(c record.Context) string {
	return record.Digest([]byte(c.Backend + "\x00" + c.Workspace))[:16]
}

// Board returns a scope's board, which is empty if the ledger has none.
func (s *State) Board(scope schedule.Scope) *schedule.Board {
	if i := slices.IndexFunc(s.Boards, func(b Board) bool { return b.Scope == scope }); i >= 0 {
		return s.Boards[i].Board
	}
	return schedule.NewBoard()
}

const (
	markPrefix = "entry "
	// unmarked is the mark of a root whose outputs the ledger has never seen change.
	unmarked = markPrefix + "0"
)

// Mark identifies a root's outputs. It differs once they may have changed. own
// is the id of an apply that does not count.
func (s *State) Mark(root record.Root, own string) string {
	last := max(s.Gap, s.Marks[root.Key()])
	for _, apply := range s.Applies {
		if apply.ID != own && slices.Contains(apply.Outputs, root.Key()) {
			last = max(last, apply.Entry)
		}
	}
	return markPrefix + strconv.FormatInt(last, 10)
}

// replay returns a new state with later entries added.
func (s *State) replay(entries []stored) *State {
	next := &State{Through: s.Through, Applies: slices.Clone(s.Applies), Marks: map[string]int64{}, Gap: s.Gap}
	maps.Copy(next.Marks, s.Marks)
	for _, board := range s.Boards {
		next.Boards = append(next.Boards, Board{board.Scope, board.Clone()})
	}
	present := map[int64]bool{}
	for _, e := range entries {
		if e.Schema == "" || e.Previous > s.Through && !present[e.Previous] {
			next.forget(e.id)
		}
		present[e.id] = true
		next.add(e)
	}
	return next
}

// forget notes that an entry is lost. Absence proves nothing, so any root may
// now be behind, and any outputs may have changed.
func (s *State) forget(id int64) {
	s.Gap = id
	for _, board := range s.Boards {
		board.Covered = ""
	}
}

func (s *State) add(e stored) {
	s.Through = e.id
	if e.Scope != (schedule.Scope{}) {
		if !slices.ContainsFunc(s.Boards, func(b Board) bool { return b.Scope == e.Scope }) {
			s.Boards = append(s.Boards, Board{e.Scope, schedule.NewBoard()})
		}
		s.Board(e.Scope).Apply(e.Update, e.at)
	}
	if e.Start != nil && !slices.ContainsFunc(s.Applies, func(a Apply) bool { return a.ID == e.Start.ID }) {
		apply := *e.Start
		apply.Entry, apply.At = e.id, e.at
		s.Applies = append(s.Applies, apply)
	}
	if e.End != nil {
		s.Applies = slices.DeleteFunc(s.Applies, func(a Apply) bool { return a.ID == e.End.ID })
		for _, key := range e.End.Outputs {
			s.Marks[key] = e.id
		}
	}
}
