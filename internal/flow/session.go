package flow

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/redact"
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
	// secrets grows as the inputs, the backend, the plan and the state reveal them.
	secrets *redact.Secrets
	// diagnostics are those reported so far.
	diagnostics []record.Diagnostic
}

func (s *System) newSession(in *options.Values, root, temp string) *session {
	secrets := new(redact.Secrets)
	secrets.AddEnv(s.Env)
	for _, pair := range in.TerraformEnv {
		_, value, _ := strings.Cut(pair, "=")
		secrets.Add(value)
	}
	return &session{sys: s, in: in, root: root, temp: temp, secrets: secrets}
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
		s.secrets.Add(s.tool.VariableSecrets()...)
	}
	return err
}

func (s *session) redact(text string) string { return s.secrets.Redact(text) }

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
	s.secrets.Add(backend.Secrets...)
	return backend, err
}

// review runs the one show -json, keeps its output as the named file in the
// private folder, and learns the plan's secrets. job is nil at apply, where the
// policy says what the plan job hid.
func (s *session) review(ctx context.Context, plan, name string, policy *review.Policy, job *redact.Secrets) (*review.Review, error) {
	shown := filepath.Join(s.temp, name)
	if err := bundle.WriteFile(shown, func(w io.Writer) error { return s.tool.ShowJSON(ctx, plan, w) }); err != nil {
		return nil, err
	}
	f, err := os.Open(shown)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, secrets, err := review.PlanHiding(f, policy, job)
	s.secrets.Merge(secrets)
	return r, err
}
