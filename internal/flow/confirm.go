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
	a.restorer = bundle.Restorer{Top: a.checkout.Top, From: a.payload("")}
	workspace := cmp.Or(a.in.Workspace, a.getenv("TF_WORKSPACE"), m.Context.Workspace)
	dir := a.checkout.Path(a.root)
	// A payload lacks the JSON where that would undo OpenTofu's own encryption.
	settled, _ := readVariables(a.payload(bundle.PlanJSON))
	err := a.restore(false)
	if err == nil {
		err = a.open(a.executable.Path, dir, workspace, a.varFiles(dir), settled)
	}
	if err != nil {
		return a.broke("set-up", err)
	}

	setup := gate.Setup{Manifest: m, File: a.file}
	a.backend, err = a.init(ctx, terraform.InitOptions{BackendConfig: a.recipe.BackendConfig.with(a.in.BackendConfig), ReadonlyLock: m.Context.LockFileDigest != ""})
	switch failure, failed := errors.AsType[*terraform.Error](err); {
	case errors.Is(err, terraform.ErrNoWorkspace):
		return a.noWorkspace(workspace)
	case failed && failure.WantsMigration():
		a.report(failure.Diagnostics)
		setup.Backend.Value = "another, to which init would have to move the state"
		return only(record.ReasonBackend, setup)
	case err != nil:
		return a.broke("init", err)
	}
	setup.Backend.Value = a.backend.Identity

	modules, err := source.Modules(a.tool.DataDir(), a.checkout.paths(a.carried())...)
	setup.Modules, setup.ModuleChanges = a.fact(modules.Digest, err), source.Diff(a.recipe.Modules, modules)
	if err := a.restore(true); err != nil {
		return a.broke("set-up", err)
	}
	version, err := a.tool.Version(ctx)
	setup.Version = a.fact(version.Number, err)
	setup.Workspace = a.fact(a.tool.Workspace(ctx))
	setup.Review, setup.Verdict = a.reviewAgain(ctx)
	return gate.Confirm(setup)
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
	setup := gate.Setup{Manifest: a.manifest, Workspace: gate.Fact{Value: asked + ", which the backend does not have"}}
	reason := record.ReasonWorkspace
	if backend, err := a.tool.Backend(); err == nil && asked == a.manifest.Context.Workspace && backend.Identity != a.manifest.Context.Backend {
		setup.Backend.Value, reason = backend.Identity, record.ReasonBackend
	}
	return only(reason, setup)
}

// only makes the checks of one reason, where init gave no evidence for the others.
func only(reason record.Reason, setup gate.Setup) record.Checks {
	return slices.DeleteFunc(gate.Confirm(setup), func(c record.Check) bool { return c.Reason != reason })
}

// reviewAgain reviews the binary plan itself, since the JSON beside it in the
// payload is only the plan job's word.
func (a *applying) reviewAgain(ctx context.Context) (digest, verdict gate.Fact) {
	r, err := a.review(ctx, a.payload(bundle.Plan), shownAgain, &a.manifest.Contents.Policy, nil)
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

// carried names the files that the payload carries, in the work tree.
func (a *applying) carried() []string {
	var names []string
	for _, entry := range a.manifest.Contents.Entries {
		if name, ok := strings.CutPrefix(entry.Path, bundle.Carried); ok {
			names = append(names, name)
		}
	}
	return names
}

// restore puts back either the files that init may need, or those that lie in
// the modules that it downloads.
func (a *applying) restore(inModules bool) error {
	dataDir, _ := a.checkout.Inside(terraform.DataDir(a.checkout.Path(a.root), a.getenv("TF_DATA_DIR")))
	for _, entry := range a.manifest.Contents.Entries {
		name, ok := strings.CutPrefix(entry.Path, bundle.Carried)
		if entry.Path == bundle.LockFile {
			name, ok = path.Join(a.root, bundle.LockFile), true
		}
		if ok && strings.HasPrefix(name, dataDir+"/") == inModules {
			if err := a.restorer.Restore(entry, name); err != nil {
				return err
			}
		}
	}
	return nil
}
