package flow

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

const shownAgain = "shown-again.json"

// confirm initializes the root as it was planned, and gathers the evidence for gate.Confirm.
func (a *applying) confirm(ctx context.Context) record.Checks {
	m := a.manifest
	workspace := cmp.Or(a.in.Workspace, a.getenv("TF_WORKSPACE"), m.Context.Workspace)
	dir := a.checkout.Path(a.root)
	// A payload lacks the JSON where that would undo OpenTofu's own encryption.
	settled, _ := readVariables(a.payload(bundle.PlanJSON))
	err := a.restore(false)
	if err == nil {
		err = a.open(a.executable.Path, dir, workspace, a.varFiles(dir), settled)
	}
	if err != nil {
		return a.failed("set-up", err)
	}

	setup := gate.Setup{Manifest: m, File: a.file}
	a.backend, err = a.init(ctx, terraform.InitOptions{BackendConfig: a.recipe.BackendConfig.with(a.in.BackendConfig), ReadonlyLock: m.Context.LockFileDigest != ""})
	failure, failed := errors.AsType[*terraform.Error](err)
	switch {
	case errors.Is(err, terraform.ErrNoWorkspace):
		return a.noWorkspace(workspace)
	case failed && failure.WantsMigration():
		a.report(failure.Diagnostics)
		return gate.OtherBackend(m, "another, to which init would have to move the state")
	case err != nil:
		return a.failed("init", err)
	}
	setup.Backend.Value, setup.FleetingState = a.backend.Identity, a.fleetingState(a.checkout, a.backend)

	modules, err := a.digests.modules(a.tool.DataDir())
	setup.Modules, setup.ModuleChanges = a.fact(modules.Digest, err), source.Diff(a.recipe.Modules, modules)
	if err := a.restore(true); err != nil {
		return a.failed("set-up", err)
	}
	version, err := a.tool.Version(ctx)
	setup.Version = a.fact(version.Number, err)

	var selected string
	var workspaceErr error
	a.together(func() {
		err = a.showJSON(ctx, a.payload(bundle.Plan), shownAgain)
	}, func() {
		selected, workspaceErr = a.tool.Workspace(ctx)
	})
	if failure, ok := errors.AsType[*terraform.Error](err); ok && (failure.Interrupted || failure.ExitCode < 0) {
		return a.failed("show", err)
	}
	setup.Workspace = a.fact(selected, workspaceErr)
	setup.Review = a.fact("", err)
	setup.Verdict = setup.Review
	if err == nil {
		setup.Review, setup.Verdict = a.reviewAgain()
	}
	checks := gate.Confirm(setup)
	if len(checks.Failed()) > 0 {
		return checks
	}
	return append(checks, a.stillAllowed(ctx)...)
}

func (a *applying) fact(value string, err error) gate.Fact {
	if err != nil {
		return gate.Fact{Err: errors.New(a.explain(err).Brief)}
	}
	return gate.Fact{Value: value}
}

// noWorkspace tells a wrong workspace from a wrong backend, in which the
// planned workspace does not exist either.
func (a *applying) noWorkspace(asked string) record.Checks {
	planned := a.manifest.Context
	backend, err := a.tool.Backend()
	if err == nil && asked == planned.Workspace && backend.Identity != planned.Backend {
		return gate.OtherBackend(a.manifest, backend.Identity)
	}
	return gate.OtherWorkspace(a.manifest, asked+", which the backend does not have")
}

// reviewAgain reviews the binary plan itself, since the JSON beside it in the
// payload is only the plan job's word.
func (a *applying) reviewAgain() (digest, verdict gate.Fact) {
	r, err := a.review(shownAgain, &a.manifest.Contents.Policy, nil)
	if err == nil && r.Errored {
		err = errors.New("the plan is marked as errored, and such a plan never applies")
	}
	if err == nil {
		a.variables, err = readVariables(filepath.Join(a.temp, shownAgain))
	}
	if err != nil {
		failed := a.fact("", err)
		return failed, failed
	}
	return a.fact(bundle.DigestOf(r.WriteJSON)), gate.Fact{Value: string(r.Verdict)}
}

func readVariables(planJSON string) (terraform.Variables, error) {
	f, err := os.Open(planJSON)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return terraform.ReadVariables(f)
}

// varFiles passes over the files that only the plan job had. The plan holds their values.
func (a *applying) varFiles(dir string) []string {
	return slices.DeleteFunc(a.recipe.VarFiles.with(a.in.VarFiles), func(file string) bool {
		named := slices.Contains(a.in.VarFiles, file)
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		_, err := os.Stat(file)
		return errors.Is(err, os.ErrNotExist) && !named
	})
}

// restore puts back either the files that init may need, or those that lie in
// the modules that it downloads.
func (a *applying) restore(inModules bool) error {
	dataDir, _ := a.checkout.Inside(terraform.DataDir(a.checkout.Path(a.root), a.getenv("TF_DATA_DIR")))
	for _, entry := range a.carried {
		name := strings.TrimPrefix(entry.Path, bundle.Carried)
		if (strings.HasPrefix(name, dataDir+"/") || inCache(name)) != inModules {
			continue
		}
		if err := a.restorer.Restore(entry, name); err != nil {
			return err
		}
	}
	if inModules || a.manifest.Context.LockFileDigest == "" {
		return nil
	}
	a.lockRestored = true
	return a.restorer.Restore(record.Entry{Path: bundle.LockFile, Mode: 0o644}, a.digests.lockFile)
}

// restoreCommitted gives tracked files their committed content for as long as this apply lasts.
func (a *applying) restoreCommitted(ctx context.Context, names []string) error {
	const folder = "committed"
	if len(names) == 0 {
		return nil
	}
	if err := a.checkout.Repo.Export(ctx, a.payload(folder), names); err != nil {
		return err
	}
	for _, name := range names {
		entry := record.Entry{Path: path.Join(folder, name)}
		info, err := os.Lstat(a.payload(entry.Path))
		if err != nil || !info.Mode().IsRegular() || isAmong(a.digests.carried, name) {
			continue // the gate names what is still not as planned
		}
		entry.Mode = uint32(info.Mode().Perm())
		if err := a.restorer.Restore(entry, name); err != nil {
			return err
		}
	}
	return nil
}
