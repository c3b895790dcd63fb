// Package ledger keeps tfseal's records on GitHub, where they outlive runs and
// artifacts. The ledger proper says which roots are behind and who is applying
// what; its entries are deployments, which do not expire. Whether a plan was
// used is kept in commit statuses, which nobody can delete.
package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/schedule"
)

const (
	// Schema names the format of an entry.
	Schema = "tfseal-ledger/v1"
	// Task tells the ledger's deployments from real ones.
	Task = "tfseal:ledger"
	// Environment keeps them out of the history of real environments.
	Environment = "tfseal-ledger"

	// mostBytes keeps an entry well below the 64 kB that a payload is thought to hold.
	mostBytes = 40_000
)

// Entry is what one job adds to the ledger.
type Entry struct {
	Scope  schedule.Scope  `json:"scope,omitzero"`
	Update schedule.Update `json:"update,omitzero"`
	Start  *Apply          `json:"start,omitzero"`
	End    *End            `json:"end,omitzero"`
}

// payload is an Entry, or a part of a checkpoint, as a deployment holds it.
type payload struct {
	Schema string `json:"schema"`
	Nonce  string `json:"nonce"`
	// Previous is the newest entry that the writer had read, so that a deletion shows.
	Previous int64 `json:"previous,omitzero"`
	Entry
	Checkpoint *checkpoint `json:"checkpoint,omitzero"`
}

// stored is a payload with what GitHub adds. One that does not parse has no Schema.
type stored struct {
	payload
	id int64
	at time.Time
}

// Ledger reads and writes one repository's ledger. It is safe for concurrent use.
type Ledger struct {
	api *github.Client
	now func() time.Time

	mu sync.Mutex
	// base is the latest checkpoint, and entries are those after it, oldest first.
	base    *State
	entries []stored
	state   *State
	recent  []github.Deployment
}

// New returns a repository's ledger. It makes no request.
func New(api *github.Client, now func() time.Time) *Ledger { return &Ledger{api: api, now: now} }

// Nonce returns a new random word.
func Nonce() string { return strings.ToLower(rand.Text()[:12]) }

// Read returns what the ledger says now. The result must not be changed.
func (l *Ledger) Read(ctx context.Context) (*State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.read(ctx)
}

// Last is Read, but content with what this job has read before.
func (l *Ledger) Last(ctx context.Context) (*State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state != nil {
		return l.state, nil
	}
	return l.read(ctx)
}

func (l *Ledger) read(ctx context.Context) (*State, error) {
	var base *State
	var entries []stored
	parts := map[string][]*checkpoint{}
	_, err := l.api.DeploymentsUntil(ctx, Task, func(d github.Deployment) bool {
		if base != nil && d.ID <= base.Through {
			return true
		}
		entry := l.parse(d)
		entries = append(entries, entry)
		if part := entry.Checkpoint; part != nil && base == nil {
			parts[part.ID] = append(parts[part.ID], part)
			base = assemble(parts[part.ID])
		}
		return false
	})
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	slices.SortFunc(entries, func(a, b stored) int { return cmp.Compare(a.id, b.id) })
	if l.state == nil || !slices.EqualFunc(entries, l.entries, func(a, b stored) bool { return a.id == b.id }) {
		l.base, l.entries = cmp.Or(base, new(State)), entries
		l.state = l.base.replay(entries)
		for _, board := range l.state.Boards {
			board.Expire(l.now())
		}
	}
	return l.state, nil
}

func (l *Ledger) parse(d github.Deployment) stored {
	if i := slices.IndexFunc(l.entries, func(e stored) bool { return e.id == d.ID }); i >= 0 {
		return l.entries[i]
	}
	entry := stored{id: d.ID, at: d.Created}
	if err := json.Unmarshal(d.Payload, &entry.payload); err != nil || entry.Schema != Schema {
		entry.payload = payload{}
	}
	return entry
}

// Write adds an entry, filed under a commit, and returns the ledger with it.
func (l *Ledger) Write(ctx context.Context, commit string, e Entry) (*State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state == nil {
		if _, err := l.read(ctx); err != nil {
			return nil, err
		}
	}
	previous := l.state.Through
	for _, part := range split(e) {
		id, err := l.post(ctx, commit, payload{Previous: previous, Entry: part})
		if err != nil {
			return nil, err
		}
		previous = id
	}
	state, err := l.read(ctx)
	if err == nil && state.Through < previous {
		return nil, fmt.Errorf("the ledger's entry %d could not be read back", previous)
	}
	return state, err
}

func (l *Ledger) post(ctx context.Context, commit string, p payload) (int64, error) {
	p.Schema, p.Nonce = Schema, Nonce()
	data, err := json.Marshal(p, json.Deterministic(true))
	if err != nil {
		return 0, err
	}
	made, err := l.api.CreateDeployment(ctx, github.Deployment{
		Ref: commit, Task: Task, Environment: Environment, Description: "An entry in tfseal's ledger. Do not delete it.", Payload: data,
	})
	if err != nil {
		return 0, fmt.Errorf("write to the ledger: %w", err)
	}
	return made.ID, nil
}

// split divides a large entry. Only the last part covers the commit or ends the
// apply, so that a write which stops halfway claims too little.
func split(e Entry) []Entry {
	parts := []Entry{{Scope: e.Scope, Update: schedule.Update{Run: e.Update.Run, Changes: e.Update.Changes}, Start: e.Start}}
	size := sizeOf(parts[0])
	for _, step := range e.Update.Steps {
		size += sizeOf(step)
		if size > mostBytes {
			parts = append(parts, Entry{Scope: e.Scope, Update: schedule.Update{Run: e.Update.Run}})
			size = sizeOf(step)
		}
		last := &parts[len(parts)-1]
		last.Update.Steps = append(last.Update.Steps, step)
	}
	last := &parts[len(parts)-1]
	last.Update.Covers, last.End = e.Update.Covers, e.End
	return parts
}

func sizeOf[T Entry | schedule.Step](v T) int {
	data, _ := json.Marshal(v) // post reports any error
	return len(data) + 1
}
