// Package flow plans and applies one root. The local commands and the action
// both run it; they differ only in where the bundle, the approval and the live
// head come from.
package flow

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/terraform"
)

// Platform is this machine's operating system and architecture.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// System is everything outside the process that a flow touches.
type System struct {
	// Version is tfseal's own.
	Version string
	Env     []string
	Console Console
	// TempDir is where private folders are made. Empty means the system's.
	TempDir string
	// Workers is how many of a job's roots are planned or applied at a time.
	Workers int
	// Local is set outside the action.
	Local bool

	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error
	HTTP  *http.Client

	// Rego evaluates policies. The program sets it, so that nothing else has to link OPA.
	Rego policy.Engine

	OpenTool func(terraform.Config) (Tool, error)
	OpenRepo func(ctx context.Context, dir string, env []string) (Repo, error)

	// shared is set while several roots use one checkout.
	shared   *sharing
	digested source.Cache
	// generated holds the folders of the Terragrunt stacks that have been generated.
	generated sync.Map
	// installing is held while the tool is looked for, and logging while a group is written.
	installing, logging sync.Mutex
}

// NewSystem returns the real thing.
func NewSystem(version string, env []string, console Console) *System {
	return &System{
		Version:  version,
		Env:      env,
		Console:  console,
		Workers:  4,
		Now:      time.Now,
		OpenTool: func(c terraform.Config) (Tool, error) { return terraform.Open(c) },
		OpenRepo: func(ctx context.Context, dir string, env []string) (Repo, error) { return git.Open(ctx, dir, env) },
	}
}

// Console shows untrusted text to the user.
type Console interface {
	Print(text string)
	Group(title string) io.WriteCloser
	Error(actions.Annotation)
	Warning(actions.Annotation)
	Notice(actions.Annotation)
}

// Tool is Terraform or OpenTofu in one root, as terraform.Root documents it.
type Tool interface {
	Version(context.Context) (terraform.Version, error)
	Init(context.Context, terraform.InitOptions) error
	Workspace(context.Context) (string, error)
	Backend() (terraform.Backend, error)
	DataDir() string
	VariableSecrets() []string
	Plan(context.Context, terraform.PlanOptions) (terraform.PlanResult, error)
	ShowJSON(ctx context.Context, plan string, w io.Writer) error
	ShowText(ctx context.Context, plan string, w io.Writer) error
	Apply(context.Context, terraform.ApplyOptions) (terraform.Result, error)
	PullState(context.Context) ([]byte, error)
	HeldLock(context.Context) (*terraform.Lock, error)
	ForceUnlock(ctx context.Context, id string) error
	Concurrent() bool
}

// Repo is a checkout, as git.Repo documents it.
type Repo interface {
	Top() string
	Head(context.Context) (string, error)
	Has(ctx context.Context, commit string) bool
	Parents(ctx context.Context, commit string) ([]string, error)
	FirstParents(ctx context.Context, from string, limit int) ([]string, error)
	MergeBase(ctx context.Context, a, b string) (string, error)
	Changed(ctx context.Context, from, to string) ([]string, error)
	Dirty(ctx context.Context, paths ...string) ([]string, error)
	Tracked(context.Context) ([]string, error)
	Export(ctx context.Context, into string, names []string) error
}

// Getenv returns a variable of the system's environment.
func (s *System) Getenv(name string) string { return lookup(s.Env, name) }

func lookup(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// PrivateDir makes a folder that only this user can read.
func (s *System) PrivateDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(s.TempDir, "tfseal-")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// Warn shows a warning.
func (s *System) Warn(message string) {
	s.Console.Warning(actions.Annotation{Title: "tfseal", Message: message})
}

// missing gives exit code 69 to an error that means that a program is not there.
func missing(err error) error {
	if isMissing(err) {
		return &exit.Error{Code: exit.Missing, Err: err}
	}
	return err
}

func isMissing(err error) bool {
	return errors.Is(err, git.ErrMissing) || errors.Is(err, errNoTool)
}
