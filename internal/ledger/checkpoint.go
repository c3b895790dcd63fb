package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// checkpointAfter keeps a read to one page of a hundred deployments.
	checkpointAfter = 60
	// margin is how many of the newest entries a checkpoint leaves out, in case
	// GitHub has yet to list one that came between them.
	margin = 10
	// longestRun is how long GitHub lets a run live.
	longestRun = 35 * 24 * time.Hour
	mostState  = 256 << 20
)

// checkpoint is one part of a gzipped State. It only spares readers the entries
// before it, which stay where they are.
type checkpoint struct {
	ID    string `json:"id"`
	Part  int    `json:"part"`
	Parts int    `json:"parts"`
	Data  []byte `json:"data"`
}

// Checkpoint sums up the ledger as it was last read, if it has grown long.
func (l *Ledger) Checkpoint(ctx context.Context, commit string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) < checkpointAfter {
		return nil
	}
	state := l.base.replay(l.entries[:len(l.entries)-margin])
	state.prune(l.now())
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	if err := errors.Join(json.MarshalWrite(zipper, state), zipper.Close()); err != nil {
		return err
	}
	id, chunks := Nonce(), slices.Collect(slices.Chunk(data.Bytes(), mostBytes*3/4))
	for i, chunk := range chunks {
		part := &checkpoint{ID: id, Part: i, Parts: len(chunks), Data: chunk}
		if _, err := l.post(ctx, commit, payload{Checkpoint: part}); err != nil {
			return err
		}
	}
	return nil
}

// assemble returns the state in a checkpoint's parts, newest first, or nil if
// they are incomplete or damaged. Reading then goes on to an earlier one.
func assemble(parts []*checkpoint) *State {
	if len(parts) != parts[0].Parts {
		return nil
	}
	var data []byte
	for _, part := range slices.Backward(parts) {
		data = append(data, part.Data...)
	}
	text, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	state := new(State)
	if json.UnmarshalRead(io.LimitReader(text, mostState), state) != nil || !state.whole() {
		return nil
	}
	return state
}

func (s *State) whole() bool {
	for _, board := range s.Boards {
		if board.Board == nil || board.Rows == nil || board.Changes == nil {
			return false
		}
		for _, row := range board.Rows {
			if row == nil {
				return false
			}
		}
	}
	return true
}

// prune drops what no run can still need. Branches keep their boards for good.
func (s *State) prune(now time.Time) {
	s.Boards = slices.DeleteFunc(s.Boards, func(b Board) bool {
		return !strings.HasPrefix(b.Scope.Ref, "refs/heads/") && now.Sub(b.Updated) > longestRun
	})
	for _, board := range s.Boards {
		board.Prune(now)
	}
	s.Applies = slices.DeleteFunc(s.Applies, func(a Apply) bool {
		if now.Sub(a.At) <= longestRun {
			return false
		}
		for _, key := range a.Outputs {
			s.Marks[key] = max(s.Marks[key], a.Entry)
		}
		return true
	})
}
