package terraform

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/redact"
)

// Severities of a Diagnostic.
const (
	SeverityError   = "error"
	SeverityWarning = "warning"
)

// Diagnostic is one of the tool's errors or warnings, without its source
// excerpt. Providers write the text, so it can hold a secret.
type Diagnostic struct {
	Severity string
	Summary  string
	Detail   string
	File     string // relative to the root module; may be empty
	Line     int
	Address  string
}

func (d Diagnostic) String() string {
	text := d.Summary
	if d.Address != "" {
		text = d.Address + ": " + text
	}
	if d.File != "" {
		text = fmt.Sprintf("%s:%d: %s", d.File, d.Line, text)
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

// Error is a command that failed, or a configuration that cannot be parsed.
type Error struct {
	Command     string // such as "init"
	ExitCode    int    // the tool's own; -1 after a signal, 0 if no process failed
	Interrupted bool   // the error then matches the context's error too
	Diagnostics []Diagnostic
	Lock        *Lock // set if someone else holds the state's lock
	cause       error
}

func (e *Error) Error() string {
	text := e.Command + " failed"
	if e.Interrupted {
		text = e.Command + " was interrupted"
	} else if e.ExitCode != 0 {
		text += fmt.Sprintf(" (exit %d)", e.ExitCode)
	}
	if e.Lock != nil {
		return text + ": " + e.Lock.String()
	}
	errs := errorsOf(e.Diagnostics)
	if len(errs) > 0 {
		text += ": " + errs[0].String()
	}
	if len(errs) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(errs)-1)
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

func errorsOf(all []Diagnostic) []Diagnostic {
	return slices.DeleteFunc(slices.Clone(all), func(d Diagnostic) bool { return d.Severity != SeverityError })
}

// failure explains an exit with the streamed diagnostics, else with stderr.
func (r *Root) failure(ctx context.Context, c *command, ended exit, diags []Diagnostic) *Error {
	if len(errorsOf(diags)) == 0 {
		diags = append(diags, textDiagnostics(ended.stderr)...)
	}
	e := &Error{Command: c.name, ExitCode: ended.code, Interrupted: ended.interrupted, Lock: heldLock(diags)}
	for _, d := range diags {
		d.Summary, d.Detail = hide(d.Summary, r.hidden), hide(d.Detail, r.hidden)
		if strings.HasPrefix(d.File, "-backend-config") { // the tool uses the whole option as a file name
			d.File, d.Line = "", 0
		}
		e.Diagnostics = append(e.Diagnostics, d)
	}
	if ended.interrupted {
		e.cause = ctx.Err()
	}
	return e
}

// hide removes values from text.
func hide(text string, values []string) string {
	var secrets redact.Secrets
	secrets.Add(values...)
	return secrets.Redact(text)
}

var (
	textHeading  = regexp.MustCompile(`^(Error|Warning): (.*)`)
	textPosition = regexp.MustCompile(`^  on (.+) line (\d+)[,:]`)
	textExcerpt  = regexp.MustCompile(`^( +\d+: | +[├│]|  on |  \(source code not available\))`)
)

// textDiagnostics reads the errors of commands that have no event stream.
// Text in no known form becomes one error.
func textDiagnostics(text string) []Diagnostic {
	var diags []Diagnostic
	for line := range strings.Lines(text) {
		if m := textHeading.FindStringSubmatch(line); m != nil {
			diags = append(diags, Diagnostic{Severity: strings.ToLower(m[1]), Summary: strings.TrimSpace(m[2])})
			continue
		}
		if len(diags) == 0 {
			continue
		}
		d := &diags[len(diags)-1]
		if m := textPosition.FindStringSubmatch(line); m != nil {
			d.File = m[1]
			d.Line, _ = strconv.Atoi(m[2])
		} else if !textExcerpt.MatchString(line) {
			d.Detail += line
		}
	}
	for i := range diags {
		diags[i].Detail = strings.TrimSpace(diags[i].Detail)
	}
	text = strings.TrimSpace(text)
	if len(errorsOf(diags)) == 0 && text != "" {
		return []Diagnostic{{Severity: SeverityError, Summary: "Unexpected output", Detail: text}}
	}
	return diags
}
