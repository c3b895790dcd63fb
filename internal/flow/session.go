package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/review"
)

// session is the tool at work in one root. Whatever the tool says passes
// through its redaction on the way out.
type session struct {
	sys  *System
	in   *options.Values
	root string // the folder, relative to the repository
	temp string
	tool Tool
	// given holds the secrets among the inputs, and planned those in the plan.
	given, planned *review.Secrets
}

func (s *System) newSession(in *options.Values, root, temp string) *session {
	given := new(review.Secrets)
	for _, pair := range in.TerraformEnv {
		_, value, _ := strings.Cut(pair, "=")
		given.Add(value)
	}
	return &session{sys: s, in: in, root: root, temp: temp, given: given}
}

// getenv returns a variable as the tool sees it.
func (s *session) getenv(name string) string {
	return lookup(slices.Concat(s.sys.Env, s.in.TerraformEnv), name)
}

func (s *session) open(executable, dir, workspace string, varFiles []string, settled terraform.Variables) (err error) {
	s.tool, err = s.sys.OpenTool(terraform.Config{
		Path:        executable,
		Dir:         dir,
		Env:         s.sys.Env,
		Extra:       s.in.TerraformEnv,
		TempDir:     s.temp,
		Workspace:   workspace,
		Variables:   s.in.Variables,
		VarFiles:    varFiles,
		Settled:     settled,
		LockTimeout: s.in.LockTimeout,
		Parallelism: s.in.Parallelism,
	})
	if err == nil {
		s.given.Add(s.tool.VariableSecrets()...)
	}
	return err
}

func (s *session) redact(text string) string { return s.given.Redact(s.planned.Redact(text)) }

// redactor passes on whole lines, which is how the tool's output arrives.
type redactor struct {
	s  *session
	to io.Writer
}

func (r redactor) Write(line []byte) (int, error) {
	_, err := io.WriteString(r.to, r.s.redact(string(line)))
	return len(line), err
}

// step runs one command with its progress in a group of the log.
func (s *session) step(title string, run func(progress io.Writer) error) error {
	group := s.sys.Console.Group(title + " " + s.root)
	defer group.Close()
	return run(redactor{s, group})
}

func (s *session) init(ctx context.Context, o terraform.InitOptions) (terraform.Backend, error) {
	err := s.step("init", func(progress io.Writer) error {
		o.Output.Progress = progress
		return s.tool.Init(ctx, o)
	})
	if err != nil {
		return terraform.Backend{}, err
	}
	backend, err := s.tool.Backend()
	s.given.Add(backend.Secrets...)
	return backend, err
}

// review runs the one show -json, keeps its output as the named file in the
// private folder, and learns the plan's secrets.
func (s *session) review(ctx context.Context, plan, name string, policy review.Policy) (*review.Review, error) {
	shown := filepath.Join(s.temp, name)
	if err := bundle.WriteFile(shown, func(w io.Writer) error { return s.tool.ShowJSON(ctx, plan, w) }); err != nil {
		return nil, err
	}
	f, err := os.Open(shown)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, secrets, err := review.Plan(f, policy)
	s.planned = secrets
	return r, err
}

// annotate shows the tool's errors and warnings on their file and line.
func (s *session) annotate(diagnostics []terraform.Diagnostic) {
	for _, d := range diagnostics {
		a := actions.Annotation{Title: s.redact(d.Summary), Message: s.redact(strings.TrimSpace(d.Address + "\n" + d.Detail)), Line: d.Line}
		if a.Message == "" {
			a.Message = a.Title
		}
		if d.File != "" {
			a.File = path.Join(s.root, filepath.ToSlash(d.File))
		}
		if d.Severity == terraform.SeverityError {
			s.sys.Console.Error(a)
		} else {
			s.sys.Console.Warning(a)
		}
	}
}

// redacted is an error whose text is safe to show, over one that may not be.
type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }

// explain annotates what the tool said of a failure, and returns an error fit
// for a comment. Providers write the diagnostics and may quote a secret that
// only GitHub's log masks know, so the error tells where they are and not what
// they say.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*terraform.Error](err)
	if errors.Is(err, terraform.ErrVariable) {
		err = &exit.Error{Code: exit.Usage, Err: err}
	}
	if !ok {
		return &redacted{s.redact(err.Error()), missing(err)}
	}
	s.annotate(failure.Diagnostics)
	if len(failure.Diagnostics) == 0 {
		s.sys.Console.Print(s.redact(err.Error()))
	}
	text := fmt.Sprintf("%s failed with exit code %d", failure.Command, failure.ExitCode)
	switch {
	case errors.Is(err, terraform.ErrUnsupported):
		return &redacted{s.redact(err.Error()), err}
	case failure.Interrupted:
		text = failure.Command + " was interrupted"
	case failure.ExitCode < 0:
		text = failure.Command + " was killed, perhaps for lack of memory"
	case failure.ExitCode == 0:
		text = failure.Command + " failed"
	case failure.CannotLock() && failure.Command == "plan":
		text += ": the state could not be locked (an identity that may only read can plan with lock: false)"
	case failure.Lock != nil:
		text += ": " + s.redact(failure.Lock.String())
	}
	for _, d := range failure.Diagnostics {
		if d.Severity == terraform.SeverityError && d.File != "" {
			text += fmt.Sprintf(" at %s:%d", path.Join(s.root, filepath.ToSlash(d.File)), d.Line)
			break
		}
	}
	return &redacted{text + "; the log has the tool's own words", err}
}
