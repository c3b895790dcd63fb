package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// Outputs describes the outputs that a plan marked when it was made. own is the
// id of the asking job's apply.
func (l *Ledger) Outputs(ctx context.Context, s *State, mark record.Mark, planned time.Time, own string) gate.Outputs {
	root := mark.Root
	changing, err := l.running(ctx, s.Applies, func(a Apply) bool { return a.ID != own && slices.Contains(a.Outputs, root.Key()) })
	if err != nil {
		return gate.Outputs{Mark: gate.Fact{Err: err}}
	}
	outputs := gate.Outputs{Mark: gate.Fact{Value: s.Mark(root, own)}, Changing: changing}
	if outputs.Mark.Value == unmarked && !strings.HasPrefix(mark.Apply, markPrefix) {
		outputs.Mark.Value, outputs.Mark.Err = l.v1Mark(ctx, root)
		return outputs
	}
	applies, err := l.v1Applies(ctx, v1RootTask(root))
	if err != nil || slices.ContainsFunc(applies, func(a v1Apply) bool { return a.At.After(planned) }) {
		outputs.Mark = gate.Fact{Value: "a later v1 deployment", Err: err}
	}
	return outputs
}

// Holder links to the run of an apply to a state that began before own and is
// still running. It stands in for the lock of a backend that has none.
func (l *Ledger) Holder(ctx context.Context, s *State, state, own string) (string, error) {
	turn := slices.IndexFunc(s.Applies, func(a Apply) bool { return a.ID == own })
	if turn < 0 {
		return "", errors.New("this job's own entry is missing from the ledger")
	}
	earlier := slices.Clone(s.Applies[:turn])
	applies, err := l.v1Applies(ctx, v1StateTask(state))
	if err != nil {
		return "", err
	}
	for _, apply := range applies {
		if !apply.ended {
			earlier = append(earlier, Apply{Job: apply.Job, States: []string{state}})
		}
	}
	return l.running(ctx, earlier, func(a Apply) bool { return slices.Contains(a.States, state) })
}

// running returns the run of the first matching apply that is not over. One
// that was killed wrote no end, and is over when its run's attempt is.
func (l *Ledger) running(ctx context.Context, applies []Apply, match func(Apply) bool) (string, error) {
	for _, apply := range applies {
		if !match(apply) {
			continue
		}
		run, err := l.api.Run(ctx, apply.Job.RunID)
		switch {
		case errors.Is(err, github.ErrNotFound):
		case err != nil:
			return "", err
		case run.Status != "completed" && run.Attempt <= apply.Job.Attempt:
			return run.URL, nil
		}
	}
	return "", nil
}
