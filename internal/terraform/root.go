// Package terraform drives one Terraform or OpenTofu executable in one root
// module.
//
// It never kills the tool, never migrates state, never force-unlocks and never
// passes -auto-approve. It does not know a plan's secrets: callers redact what
// reaches their writers, and the text of diagnostics and errors.
package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Config says what to run, where and with which inputs.
type Config struct {
	Path string // the executable
	Dir  string // the root module
	// Env is the caller's environment. Runner tokens, tfseal's own inputs and
	// whatever would add arguments or logging are removed from it.
	Env []string
	// Extra is the user's explicit NAME=value list. It wins over Env, and only
	// TF_CLI_ARGS* is removed from it.
	Extra []string
	// TempDir holds private variable files while a process runs. It must exist.
	TempDir string
	// Workspace is the workspace to use. Empty means the one that TF_WORKSPACE
	// or the working directory selects.
	Workspace string
	// Variables (name=value, as -var takes them) win over VarFiles (relative to
	// Dir). They belong to the root and not to one command, since OpenTofu needs
	// them to find modules, the backend and encryption keys. Give the same ones
	// for apply, which passes on only those that cannot change the plan.
	Variables []string
	VarFiles  []string
	// Settled, from ReadVariables, holds the values that a saved plan was made with.
	// They win over all others, so that init finds the plan's modules and backend.
	// Ephemeral variables and encryption passphrases are never taken from it.
	Settled     Variables
	LockTimeout time.Duration // zero fails at once on a held lock
	Parallelism int           // zero is the tool's default
	// Observe, if set, is told of each process after it ends, perhaps of two at once.
	Observe func(command string, took time.Duration)
}

// Output receives what a process prints, as it happens. Every Write is one
// whole line, and no two Writes overlap. A nil writer discards, and a failing
// one never disturbs the process.
type Output struct {
	// Progress gets readable lines: what init says, then resource addresses with
	// what is happening to them. It gets no attribute, id or diagnostic.
	Progress io.Writer
	// Messages gets what provisioners and actions print, which can be anything.
	Messages io.Writer
	// Stdout and Stderr get the raw streams. For plan and apply, stdout is the
	// tool's JSON event stream, which holds ids and output values.
	Stdout, Stderr io.Writer
}

// Root is one root module with its executable. Once Init has returned, its
// commands may run side by side.
type Root struct {
	cfg     Config
	env     environ
	version *Version
	module  *Module
	hidden  []string // backend-config values, kept out of errors
}

// Open checks cfg. It starts no process.
func Open(cfg Config) (*Root, error) {
	if cfg.Path == "" || cfg.Dir == "" || cfg.TempDir == "" {
		return nil, errors.New("an executable, a working directory and a temporary directory are all needed")
	}
	if cfg.LockTimeout < 0 || cfg.Parallelism < 0 {
		return nil, errors.New("lock-timeout and parallelism cannot be negative")
	}
	if cfg.Workspace != "" && !validWorkspace(cfg.Workspace) {
		return nil, fmt.Errorf("workspace %q is not a valid name: use letters, digits, '-', '_' and '.'", cfg.Workspace)
	}
	for _, path := range []*string{&cfg.Path, &cfg.Dir, &cfg.TempDir} {
		abs, err := filepath.Abs(*path)
		if err != nil {
			return nil, err
		}
		*path = abs
	}
	if info, err := os.Stat(cfg.Dir); err != nil {
		return nil, fmt.Errorf("working directory: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("working directory %s is not a directory", cfg.Dir)
	}
	env := newEnviron(cfg.Env, cfg.Extra)
	// A shell's PWD may name a symbolic link, which would end up in path.cwd.
	env["PWD"] = cfg.Dir
	if cfg.Workspace != "" {
		env["TF_WORKSPACE"] = cfg.Workspace
	}
	return &Root{cfg: cfg, env: env}, nil
}

// DataDir is where init keeps modules, providers and backend settings:
// .terraform, unless TF_DATA_DIR says otherwise.
func (r *Root) DataDir() string { return DataDir(r.cfg.Dir, r.env["TF_DATA_DIR"]) }

// DataDir is the data folder of the root in dir, given the value of TF_DATA_DIR.
func DataDir(dir, setting string) string {
	if filepath.IsAbs(setting) {
		return setting
	}
	return filepath.Join(dir, cmp.Or(setting, ".terraform"))
}

func (r *Root) inRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.cfg.Dir, path)
}

func (r *Root) lockTimeout() string { return "-lock-timeout=" + r.cfg.LockTimeout.String() }

// streamArgs are the options that plan and apply share.
func (r *Root) streamArgs(command string) []string {
	args := []string{command, "-json", "-input=false", "-no-color", r.lockTimeout()}
	if r.cfg.Parallelism > 0 {
		args = append(args, fmt.Sprintf("-parallelism=%d", r.cfg.Parallelism))
	}
	return args
}
