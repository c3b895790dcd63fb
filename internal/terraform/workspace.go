package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const defaultWorkspace = "default"

// ErrNoWorkspace means that Config.Workspace is not in the backend.
var ErrNoWorkspace = errors.New("no such workspace")

func validWorkspace(name string) bool {
	return name == url.PathEscape(name) && !strings.HasPrefix(name, "-") && strings.Trim(name, ".") != ""
}

// Workspace asks the tool which workspace its commands will use.
func (r *Root) Workspace(ctx context.Context) (string, error) {
	c, err := r.staticCommand(ctx, "workspace show", "workspace", "show", "-no-color")
	if err != nil {
		return "", err
	}
	text, err := r.capture(ctx, c)
	if err != nil {
		return "", err
	}
	// Warnings about the CLI configuration may come first.
	lines := strings.Split(strings.TrimSpace(text), "\n")
	name := strings.TrimSpace(lines[len(lines)-1])
	if !validWorkspace(name) {
		return "", errors.New("workspace show printed no workspace name")
	}
	return name, nil
}

// initWorkspace runs init in the root's own workspace, since its identity may
// read no other. Most backends create a workspace silently on first use, so
// that a mistyped name would plan everything anew. One that may not exist is
// therefore looked for from the default workspace.
func (r *Root) initWorkspace(ctx context.Context, create bool, initIn func(workspace string) error) error {
	name := r.cfg.Workspace
	if name == "" || name == defaultWorkspace {
		return initIn(name)
	}
	if r.module.Backend != "" && r.module.Backend != "local" {
		if exists, err := r.initIfExists(ctx, initIn); exists || err != nil {
			return err
		}
	}
	if err := initIn(defaultWorkspace); err != nil {
		return err
	}
	names, err := r.workspaces(ctx)
	switch {
	case err != nil || slices.Contains(names, name):
		return err
	case !create:
		return fmt.Errorf("%w: %q is not among the backend's (%s); correct the name, or set create-workspace", ErrNoWorkspace, name, strings.Join(names, ", "))
	}
	return r.createWorkspace(ctx, name)
}

// initIfExists initializes Config.Workspace, and never creates it.
//
// Init fails in a workspace that does not exist, unless the backend has only
// the default one. It then selects that, goes on in TF_WORKSPACE all the same,
// and so creates it. A folder in place of the selection's file stops it there.
func (r *Root) initIfExists(ctx context.Context, initIn func(workspace string) error) (bool, error) {
	selection := r.selectionFile()
	aside := selection + ".tfseal"
	if err := os.Rename(selection, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := os.MkdirAll(selection, 0o755); err != nil {
		return false, err
	}
	initErr := initIn(r.cfg.Workspace)
	if err := os.Remove(selection); err != nil {
		return false, err
	}
	if err := os.Rename(aside, selection); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if failure, ok := errors.AsType[*Error](initErr); ok && failure.lacksWorkspace() && ctx.Err() == nil {
		return false, nil
	}
	return initErr == nil, initErr
}

func (e *Error) lacksWorkspace() bool {
	return slices.ContainsFunc(e.Diagnostics, func(d Diagnostic) bool {
		text := strings.Join(strings.Fields(d.Summary+" "+d.Detail), " ")
		return strings.Contains(text, "Currently selected workspace") || strings.Contains(text, "environment: is a directory")
	})
}

func (r *Root) selectionFile() string { return filepath.Join(r.DataDir(), "environment") }

func (r *Root) workspaces(ctx context.Context) ([]string, error) {
	c, err := r.staticCommand(ctx, "workspace list", "workspace", "list", "-no-color")
	if err != nil {
		return nil, err
	}
	c.env["TF_WORKSPACE"] = defaultWorkspace
	text, err := r.capture(ctx, c)
	var names []string
	for line := range strings.Lines(text) {
		listed := strings.TrimSpace(strings.TrimPrefix(line, "* "))
		if (line[0] == ' ' || line[0] == '*') && validWorkspace(listed) {
			names = append(names, listed)
		}
	}
	return names, err
}

// createWorkspace leaves the directory's own selection as it was.
func (r *Root) createWorkspace(ctx context.Context, name string) error {
	selection := r.selectionFile()
	before, err := os.ReadFile(selection)
	if errors.Is(err, fs.ErrNotExist) {
		before = []byte(defaultWorkspace)
	} else if err != nil {
		return err
	}
	c, err := r.staticCommand(ctx, "workspace new", "workspace", "new", "-no-color", r.lockTimeout())
	if err != nil {
		return err
	}
	c.args = append(c.args, name)
	if err := r.stream(ctx, c, io.Discard); err != nil {
		return err
	}
	return os.WriteFile(selection, before, 0o644)
}
