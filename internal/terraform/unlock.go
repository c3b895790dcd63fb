package terraform

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// HeldLock returns the lock on the state, or nil if it is free. No command
// shows a lock, so this tries to take it for a dry run that matches nothing.
func (r *Root) HeldLock(ctx context.Context) (*Lock, error) {
	c, err := r.staticCommand(ctx, "state rm -dry-run", "state", "rm", "-no-color", "-dry-run", "-lock-timeout=0s")
	if err != nil {
		return nil, err
	}
	c.args = append(c.args, "tfseal_probe.none")
	began := time.Now()
	err = r.stream(ctx, c, io.Discard)
	failure, failed := errors.AsType[*Error](err)
	if failed && failure.Lock != nil {
		if failure.Lock.Operation == "state-rm" && failure.Lock.Since().After(began) {
			return &Lock{}, nil // Terraform 1.9's http backend describes this attempt instead of the holder
		}
		return failure.Lock, nil
	}
	if failed && strings.Contains(failure.Error(), "No state file was found") {
		return nil, nil // it got past the lock
	}
	return nil, err
}

// ForceUnlock releases the lock with this id, whoever holds it.
func (r *Root) ForceUnlock(ctx context.Context, id string) error {
	c, err := r.staticCommand(ctx, "force-unlock", "force-unlock", "-no-color", "-force")
	if err != nil {
		return err
	}
	c.args = append(c.args, "--", id)
	return r.stream(ctx, c, io.Discard)
}

// Since returns when the lock was taken, or the zero time if the backend does not say.
func (l Lock) Since() time.Time {
	since, _ := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", l.Created)
	return since
}
