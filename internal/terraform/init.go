package terraform

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/pkg/redact"
)

// InitOptions are the options of Init.
type InitOptions struct {
	// BackendConfig holds name=value settings and files, as -backend-config takes them.
	BackendConfig []string
	// ReadonlyLock refuses to change the dependency lock file.
	ReadonlyLock bool
	// CreateWorkspace creates Config.Workspace if it does not exist.
	CreateWorkspace bool
	Output          Output
}

// Init installs modules and providers, connects the backend and checks that
// Config.Workspace exists (ErrNoWorkspace). It never migrates state. No value
// from BackendConfig appears in an error, and no credential from it in Output.
func (r *Root) Init(ctx context.Context, opts InitOptions) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	given, err := r.givenSettings(opts.BackendConfig)
	if err != nil {
		return err
	}
	for _, value := range given {
		r.hidden = append(r.hidden, value)
	}
	_, secrets := given.credentials()
	r.hidden = append(r.hidden, secrets...)

	unchanged := func() error { return nil }
	if opts.ReadonlyLock {
		opts.ReadonlyLock, unchanged = r.holdLock()
	}
	initIn := func(workspace string) error {
		if err := r.runInit(ctx, opts, workspace, secrets); err != nil {
			return err
		}
		r.makeProvidersExecutable()
		return unchanged()
	}
	if IsService(r.module.Backend) {
		return r.initService(ctx, given, initIn)
	}
	return r.initWorkspace(ctx, opts.CreateWorkspace, initIn)
}

// runInit runs init itself. An empty workspace is the one that is selected.
func (r *Root) runInit(ctx context.Context, opts InitOptions, workspace string, secrets []string) error {
	c := r.command("init", initArgs(opts)...)
	if workspace != "" {
		c.env["TF_WORKSPACE"] = workspace
	}
	if err := r.passVariables(c, nil); err != nil {
		return err
	}
	known := wordByWord(secrets)
	stdout, stderr, progress := hiding(known, opts.Output.Stdout), hiding(known, opts.Output.Stderr), hiding(known, opts.Output.Progress)
	ended, err := r.runLines(ctx, c, func(line []byte) {
		send(stdout, line)
		if strings.TrimSpace(string(line)) != "" {
			send(progress, line)
		}
	}, stderr)
	if err != nil {
		return err
	}
	if ended.code != 0 {
		return r.failure(ctx, c, ended, nil)
	}
	return nil
}

func initArgs(opts InitOptions) []string {
	args := []string{"init", "-input=false", "-no-color"}
	if opts.ReadonlyLock {
		args = append(args, "-lockfile=readonly")
	}
	// Without settings of ours, those of an earlier init by hand stay in force.
	if len(opts.BackendConfig) > 0 {
		args = append(args, "-reconfigure")
	}
	for _, item := range opts.BackendConfig {
		args = append(args, "-backend-config="+item)
	}
	return args
}

// givenSettings reads -backend-config items, to know what to keep out of messages.
func (r *Root) givenSettings(items []string) (settings, error) {
	given := settings{}
	for i, item := range items {
		if name, value, ok := strings.Cut(item, "="); ok {
			given[strings.TrimSpace(name)] = value
			continue
		}
		if _, err := os.Stat(r.inRoot(item)); err != nil {
			return nil, fmt.Errorf("backend-config item %d is neither name=value nor a file in the working directory", i+1)
		}
		values, err := readValues(r.inRoot(item))
		if err != nil {
			return nil, fmt.Errorf("backend-config item %d: %w", i+1, err)
		}
		given.flatten("", cty.ObjectVal(values))
	}
	return given, nil
}

// wordByWord hides the longer words of each secret too, since the tool wraps its messages at spaces.
func wordByWord(secrets []string) *redact.Secrets {
	known := new(redact.Secrets)
	for _, secret := range secrets {
		known.Add(secret)
		known.Add(slices.DeleteFunc(strings.Fields(secret), func(word string) bool { return len(word) < 6 })...)
	}
	return known
}

func hiding(secrets *redact.Secrets, w io.Writer) io.Writer {
	if w == nil {
		return nil
	}
	return secrets.Writer(w)
}

// WantsMigration reports whether init stopped because the state is in another backend than the configured one.
func (e *Error) WantsMigration() bool {
	return slices.ContainsFunc(e.Diagnostics, func(d Diagnostic) bool {
		return strings.Contains(d.Summary, "ask approval for state migration") || d.Summary == "Backend configuration changed"
	})
}
