package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/tfseal/tfseal/internal/hcp"
)

// ErrRemoteExecution marks a workspace of HCP Terraform, or of a service like
// it, whose plans are made on the service's own machines.
var ErrRemoteExecution = errors.New("tfseal can seal only a plan that is made in its own job")

// IsService reports whether a backend's type is cloud or remote.
func IsService(backend string) bool { return backend == "cloud" || backend == "remote" }

// ServiceWorkspace names the workspace that a cloud or remote block uses. A part
// that neither the settings nor the environment give is empty.
func ServiceWorkspace(backend string, config map[string]string, workspace string, getenv func(string) string) hcp.Workspace {
	w := hcp.Workspace{Host: config["hostname"], Organization: config["organization"], Name: StateAddress(backend, config, workspace, "").Object}
	if backend == "cloud" {
		w.Host = cmp.Or(w.Host, getenv("TF_CLOUD_HOSTNAME"))
		w.Organization = cmp.Or(w.Organization, getenv("TF_CLOUD_ORGANIZATION"))
	}
	w.Host = cmp.Or(w.Host, hcp.DefaultHost)
	return w
}

// CheckService returns nil if the tool makes a workspace's plans itself. token
// may be empty. The error is hcp.ErrNoToken if the service could not be asked.
func CheckService(ctx context.Context, w hcp.Workspace, token string, getenv func(string) string) error {
	mode, err := hcp.ExecutionMode(ctx, w, token, getenv)
	switch {
	case errors.Is(err, hcp.ErrNotFound):
		return fmt.Errorf("%w: %s does not exist, or the token may not read it; correct the name, or create it there with the execution mode Local", ErrNoWorkspace, w)
	case err != nil:
		return fmt.Errorf("reading the execution mode of %s: %w", w, err)
	case mode != hcp.Local && getenv("TF_FORCE_LOCAL_BACKEND") == "":
		return fmt.Errorf("the workspace %s has the execution mode %q, and %w; %s", w, mode, ErrRemoteExecution, useLocalMode)
	}
	return nil
}

const useLocalMode = "set its execution mode to Local under Settings > General, which keeps only the state there"

// initService asks the service before init, which would create a workspace
// whose name is mistyped.
func (r *Root) initService(ctx context.Context, given settings, initIn func(workspace string) error) error {
	config := r.module.backendSettings()
	maps.Copy(config, given)
	asked, err := r.checkService(ctx, config, r.env["TF_WORKSPACE"])
	if err != nil {
		return err
	}
	if err := initIn(r.cfg.Workspace); err != nil || asked {
		return err
	}
	return r.checkServiceAfterInit(ctx)
}

// checkService reports whether the settings were enough to ask.
func (r *Root) checkService(ctx context.Context, config settings, workspace string) (asked bool, err error) {
	getenv := func(name string) string { return r.env[name] }
	w := ServiceWorkspace(r.module.Backend, config, workspace, getenv)
	if w.Organization == "" || w.Name == "" {
		return false, nil
	}
	err = CheckService(ctx, w, config["token"], getenv)
	if errors.Is(err, hcp.ErrNoToken) {
		// A credentials helper may have one. If so, Plan refuses a remote plan.
		return true, nil
	}
	return true, err
}

// checkServiceAfterInit is for settings that only init could work out.
func (r *Root) checkServiceAfterInit(ctx context.Context) error {
	_, config, err := r.savedBackend()
	if err != nil {
		return err
	}
	workspace, err := r.Workspace(ctx)
	if err != nil {
		return err
	}
	_, err = r.checkService(ctx, config, workspace)
	return err
}

// errBookmark is for the file that the cloud block writes in place of a plan.
var errBookmark = fmt.Errorf("the plan file only points to a run on HCP Terraform, and %w; %s", ErrRemoteExecution, useLocalMode)
