package flow

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
)

// Error is a failure with the known secrets removed from its text.
type Error struct {
	// Brief says what failed and where. It holds none of the tool's free text,
	// so it may be stored unencrypted.
	Brief string
	// Diagnostics are the tool's errors and warnings, if it was the tool that failed.
	Diagnostics []record.Diagnostic
	cause       error
}

// Error returns Brief and the summary of the tool's first error.
func (e *Error) Error() string {
	i := slices.IndexFunc(e.Diagnostics, record.Diagnostic.IsError)
	if i < 0 {
		return e.Brief
	}
	return e.Brief + ": " + e.Diagnostics[i].Summary
}

func (e *Error) Unwrap() error { return e.cause }

// explain redacts a failure, and annotates the tool's diagnostics in the log.
func (s *session) explain(err error) *Error {
	if errors.Is(err, terraform.ErrVariable) {
		err = &exit.Error{Code: exit.Usage, Err: err}
	}
	failure, ok := errors.AsType[*terraform.Error](err)
	if !ok {
		return &Error{Brief: s.redact(err.Error()), cause: missing(err)}
	}
	diagnostics := s.report(failure.Diagnostics)
	if errors.Is(err, terraform.ErrUnsupported) { // tfseal wrote this text
		return &Error{Brief: s.redact(err.Error()), cause: err}
	}
	brief := s.redact(describe(failure))
	i := slices.IndexFunc(diagnostics, record.Diagnostic.IsError)
	if i >= 0 && diagnostics[i].File != "" {
		brief += " at " + diagnostics[i].Place()
	}
	return &Error{Brief: brief + s.homeHint(failure), Diagnostics: diagnostics, cause: err}
}

// describe says how a command ended, without quoting it.
func describe(failure *terraform.Error) string {
	text := fmt.Sprintf("%s failed with exit code %d", failure.Command, failure.ExitCode)
	switch {
	case failure.Interrupted:
		return failure.Command + " was interrupted"
	case failure.ExitCode < 0:
		return failure.Command + " was killed, perhaps for lack of memory"
	case failure.ExitCode == 0:
		return failure.Command + " failed"
	case failure.CannotLock() && failure.Command == "plan":
		return text + ": the state could not be locked (an identity that may only read can plan with lock: false)"
	case failure.Lock != nil:
		return text + ": " + failure.Lock.String()
	default:
		return text
	}
}

// report redacts the tool's diagnostics, annotates each on its file and line,
// and adds them to the session's.
func (s *session) report(raw []terraform.Diagnostic) []record.Diagnostic {
	var diagnostics []record.Diagnostic
	for _, r := range raw {
		d := record.Diagnostic{
			Severity: r.Severity,
			Summary:  s.redact(r.Summary),
			Detail:   s.redact(r.Detail),
			Address:  s.redact(r.Address),
			Line:     r.Line,
		}
		if r.File != "" {
			d.File = s.redact(path.Join(s.root, filepath.ToSlash(r.File)))
		}
		fmt.Fprintf(&s.transcript, "%s: %s\n", r.Severity, r)
		if s.withhold {
			d.Summary, d.Detail = "The text of this "+r.Severity+" is not shown", s.whyWithheld()
		}
		s.annotate(d)
		diagnostics = append(diagnostics, d)
	}
	s.diagnostics = append(s.diagnostics, diagnostics...)
	return diagnostics
}

func (s *session) annotate(d record.Diagnostic) {
	a := actions.Annotation{Title: d.Summary, Message: strings.TrimSpace(d.Address + "\n" + d.Detail), File: d.File, Line: d.Line}
	if a.Message == "" {
		a.Message = a.Title
	}
	if d.IsError() {
		s.sys.Console.Error(a)
	} else {
		s.sys.Console.Warning(a)
	}
}

func (s *session) whyWithheld() string {
	const why = "It could hold a secret that this apply made, and the new state could not be read to find out."
	if len(Recipients(s.in)) == 0 {
		return why + " With an encryption-recipient, the receipt would keep it."
	}
	return why + " To read it, run tfseal open --receipt with the key."
}
