// Package terragrunt runs one Terragrunt unit.
//
// Terragrunt does all that it usually does: it fetches the source, generates
// files, works out the inputs, assumes roles and runs hooks. But where it would
// start the tool, it starts a relay, which hands the folder, arguments and
// environment back to tfseal. tfseal then runs the tool itself, as for any root.
// So no argument reaches the tool unseen, no errors block hides or repeats a
// failed apply, and a cancel reaches the tool at once and only once.
package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/terraform"
)

// Unit is a terraform.Root whose init, plan and apply go through Terragrunt.
// Its other commands run directly, in the folder and environment of the last of those.
type Unit struct {
	*terraform.Root
	program Program
	config  terraform.Config

	// These are as init left them.
	workDir, workspace, backend string
	initial                     snapshot
	made                        []string
}

// Open checks config, whose Dir is the unit's folder. It starts no process, and
// fills in the program's Tool, Env and TempDir.
func Open(program Program, config terraform.Config) (*Unit, error) {
	root, err := terraform.Open(config)
	if err != nil {
		return nil, err
	}
	program.Tool, program.TempDir = config.Path, config.TempDir
	// The dependencies' outputs are read with this environment too.
	program.Env = slices.DeleteFunc(config.Environ(), func(pair string) bool { return pair == "TF_WORKSPACE=default" })
	return &Unit{Root: root, program: program, config: config}, nil
}

// WorkDir is the folder in Terragrunt's cache that the tool runs in, once Init has run.
func (u *Unit) WorkDir() string { return u.workDir }

// through runs a command of the tool's through Terragrunt, which calls serve.
func (u *Unit) through(ctx context.Context, log io.Writer, serve func(arguments) error, command string, flags ...string) error {
	p := &process{
		Program: u.program, name: "terragrunt " + command, dir: u.config.Dir, log: log, initialized: u.workDir,
		args: slices.Concat([]string{"run", "--", command, relayFlag}, flags),
	}
	p.serve = func(r request) error {
		given, err := parseArguments(r, flags)
		if err != nil {
			return err
		}
		if err := u.reopen(ctx, r, given); err != nil {
			return err
		}
		return serve(given)
	}
	_, err := p.run(ctx)
	return err
}

// reopen points the tool at what Terragrunt has prepared. tfseal's own variables win.
func (u *Unit) reopen(ctx context.Context, r request, given arguments) error {
	config := u.config
	config.Dir, config.Env, config.Extra = r.Dir, nil, r.Env
	config.Workspace = cmp.Or(config.Workspace, lookup(r.Env, "TF_WORKSPACE"))
	config.VarFiles = slices.Concat(given.varFiles, u.fromUnit(config.VarFiles))
	config.Variables = slices.Concat(withoutSetBy(given.variables, u.fromUnit(u.config.VarFiles)...), config.Variables)
	config.LockTimeout = cmp.Or(given.lockTimeout, config.LockTimeout)
	config.Parallelism = cmp.Or(config.Parallelism, given.parallelism)
	root, err := terraform.Open(config)
	if err != nil {
		return err
	}
	u.Root = root
	u.program.Secrets.Add(root.VariableSecrets()...)
	if u.workDir == "" {
		return nil
	}
	return u.stillAsInitialized(ctx, r.Dir)
}

// fromUnit makes absolute the files that tfseal's inputs give from the unit's folder.
func (u *Unit) fromUnit(items []string) []string {
	items = slices.Clone(items)
	for i, item := range items {
		if !filepath.IsAbs(item) && !strings.Contains(item, "=") {
			items[i] = filepath.Join(u.config.Dir, item)
		}
	}
	return items
}

// stillAsInitialized refuses a hook or env_vars that moves one command to
// another state than the one that is sealed and checked.
func (u *Unit) stillAsInitialized(ctx context.Context, dir string) error {
	workspace, backend, err := u.place(ctx)
	switch {
	case err != nil:
		return err
	case dir != u.workDir:
		return errors.New("the unit's source differs from one command to the next; give it one terraform.source")
	case workspace != u.workspace:
		return fmt.Errorf("the unit ran init in the workspace %q and now selects %q; set workspace for this root, in place of the hook or env_vars", u.workspace, workspace)
	case backend != u.backend:
		return fmt.Errorf("the unit ran init with the backend %q and now has %q; give every command the same env_vars", u.backend, backend)
	}
	return nil
}

func (u *Unit) place(ctx context.Context) (workspace, backend string, err error) {
	workspace, err = u.Workspace(ctx)
	if err != nil {
		return "", "", err
	}
	described, err := u.Backend()
	return workspace, described.Identity, err
}

// Init is terraform.Root.Init, with the unit's backend settings before tfseal's own.
func (u *Unit) Init(ctx context.Context, opts terraform.InitOptions) error {
	u.workDir = ""
	err := u.through(ctx, opts.Output.Progress, func(given arguments) error {
		opts.BackendConfig = slices.Concat(given.backendConfig, u.fromUnit(opts.BackendConfig))
		u.workDir = given.dir
		return u.Root.Init(ctx, opts)
	}, "init")
	if err != nil {
		return err
	}
	// Terragrunt clears this mark only after an init that it starts by itself.
	if err := os.Remove(filepath.Join(u.workDir, ".terragrunt-init-required")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	u.workspace, u.backend, err = u.place(ctx)
	if err != nil {
		return err
	}
	u.initial, err = u.snapshot()
	return err
}

// Plan is terraform.Root.Plan. A plan that is not saved, as after an apply, runs no hook.
func (u *Unit) Plan(ctx context.Context, opts terraform.PlanOptions) (result terraform.PlanResult, err error) {
	if opts.Out == "" {
		return u.Root.Plan(ctx, opts)
	}
	var flags []string
	if opts.Destroy {
		flags = append(flags, "-destroy") // which prevent_destroy refuses
	}
	var written []string
	err = u.through(ctx, opts.Output.Progress, func(given arguments) error {
		if err := u.refuseOverrides(ctx, given); err != nil {
			return err
		}
		before, err := u.snapshot()
		if err != nil {
			return err
		}
		opts.NoLock = opts.NoLock || given.noLock
		result, err = u.Root.Plan(ctx, opts)
		after, lookErr := u.snapshot()
		written = after.differingFrom(before)
		return errors.Join(err, lookErr)
	}, "plan", flags...)
	if err != nil {
		return result, err
	}
	return result, u.noteMade(written)
}

// Apply is terraform.Root.Apply. Terragrunt is not told where the plan is. If a
// hook fails after the apply, the error is Terragrunt's and the result the tool's.
func (u *Unit) Apply(ctx context.Context, opts terraform.ApplyOptions) (terraform.Result, error) {
	result := terraform.Result{ExitCode: -1}
	err := u.through(ctx, opts.Output.Messages, func(given arguments) (err error) {
		if err := u.refuseOverrides(ctx, given); err != nil {
			return err
		}
		result, err = u.Root.Apply(ctx, opts)
		return err
	}, "apply")
	result.Interrupted = result.Interrupted || err != nil && ctx.Err() != nil
	return result, err
}

// refuseOverrides covers what env_vars add to the job's environment, which the gate has seen.
func (u *Unit) refuseOverrides(ctx context.Context, given arguments) error {
	version, err := u.Version(ctx)
	if err != nil {
		return err
	}
	overridesIn := func(env []string) []string {
		return terraform.ProviderOverrides(version.Tool, given.dir, func(name string) string { return lookup(env, name) })
	}
	if overrides := overridesIn(given.env); !slices.Equal(overrides, overridesIn(u.program.Env)) && len(overrides) > 0 {
		return fmt.Errorf("the unit replaces a provider by %s; remove that from its env_vars", strings.Join(overrides, ", "))
	}
	return nil
}
