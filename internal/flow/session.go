package flow

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	// config is what tool was opened with.
	config terraform.Config
	tool   Tool
	// unit is nil unless the root is a Terragrunt unit.
	unit *unit
	// secrets grows as the inputs, the backend, the plan and the state reveal them.
	secrets *redact.Secrets
	// diagnostics are those reported so far.
	diagnostics []record.Diagnostic
	// transcript is what the tool has printed, not yet redacted.
	transcript tail
	// withhold is set while the tool's text may quote a secret that is not among secrets.
	withhold bool
}

func (s *System) newSession(in *options.Values, root, temp string) *session {
	secrets := new(redact.Secrets)
	secrets.AddEnv(s.Env)
	for _, pair := range in.TerraformEnv {
		_, value, _ := strings.Cut(pair, "=")
		secrets.Add(value)
	}
	return &session{sys: s, in: in, root: root, temp: temp, secrets: secrets, transcript: tail{limit: transcriptSize}}
}

// getenv returns a variable as the tool sees it.
func (s *session) getenv(name string) string {
	return lookup(slices.Concat(s.sys.Env, s.in.TerraformEnv), name)
}

func (s *session) open(executable, dir, workspace string, varFiles []string, settled terraform.Variables) error {
	s.config = terraform.Config{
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
	}
	if err := s.openWith(); err != nil {
		return err
	}
	s.secrets.Add(s.tool.VariableSecrets()...)
	return nil
}

// openWith opens the tool with more variables in its environment.
func (s *session) openWith(env ...string) (err error) {
	config := s.config
	config.Extra = slices.Concat(config.Extra, env)
	open := s.sys.OpenTool
	if s.unit != nil {
		open = s.unit.open
	}
	s.tool, err = open(config)
	return err
}

func (s *session) redact(text string) string { return s.secrets.Redact(text) }

func (s *session) init(ctx context.Context, o terraform.InitOptions) (terraform.Backend, error) {
	run := func() error {
		return s.step("init", func(progress io.Writer) error {
			o.Output.Progress = progress
			return s.tool.Init(ctx, o)
		})
	}
	if err := s.sys.shared.initialize(s, run); err != nil {
		return terraform.Backend{}, err
	}
	backend, err := s.tool.Backend()
	s.secrets.Add(backend.Secrets...)
	return backend, err
}

// together runs commands that do not depend on each other: side by side if the
// tool allows, else in order. Roots that share a job already fill its processors
// and its memory.
func (s *session) together(commands ...func()) {
	var running sync.WaitGroup
	for _, command := range commands {
		if s.tool.Concurrent() && s.sys.shared == nil {
			running.Go(command)
		} else {
			command()
		}
	}
	running.Wait()
}

// showJSON keeps a plan's JSON as the named file in the private folder.
func (s *session) showJSON(ctx context.Context, plan, name string) error {
	return bundle.WriteFile(filepath.Join(s.temp, name), func(w io.Writer) error { return s.tool.ShowJSON(ctx, plan, w) })
}

// review reviews the JSON that showJSON kept, and learns the plan's
// secrets. job is nil at apply, where the policy says what the plan job hid.
func (s *session) review(name string, policy *review.Policy, job *redact.Secrets) (*review.Review, error) {
	f, err := os.Open(filepath.Join(s.temp, name))
	if err != nil {
		return nil, err
	}
	r, secrets, err := review.PlanHiding(f, policy, job)
	s.secrets.Merge(secrets)
	return r, errors.Join(err, f.Close())
}
