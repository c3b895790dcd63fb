// Package exit ties errors to the exit codes that are not the gate's.
package exit

import (
	"errors"
	"fmt"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/record"
)

// The exit codes. The gate's own, 41 to 58, come from record.Reason.
const (
	Failed     = 1
	FailOn     = 3
	Usage      = 64
	Unreadable = 65
	Missing    = 69
)

// Error is an error with its exit code.
type Error struct {
	Code int
	Err  error
	// Told is set if the user has already seen the cause.
	Told bool
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error that ends the process with code.
func Errorf(code int, format string, args ...any) error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

// Quiet returns an error for a cause that was already reported, or nil for code 0.
func Quiet(code int) error {
	if code == 0 {
		return nil
	}
	return &Error{Code: code, Err: fmt.Errorf("exit code %d", code), Told: true}
}

// Told reports whether the user has already seen the cause of err.
func Told(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Told
}

// Code returns the exit code for err.
func Code(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, record.ErrUnreadable), errors.Is(err, plan.ErrUnreadable):
		return Unreadable
	case errors.Is(err, config.ErrInvalid):
		return Usage
	case errors.Is(err, git.ErrMissing):
		return Missing
	default:
		return Failed
	}
}
