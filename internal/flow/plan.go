package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/derived"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Draft is a finished plan in a private folder, not yet sealed. Close it.
type Draft struct {
	Review *review.Review
	// Changes is true if applying would do anything, be it only to the state.
	Changes bool
	// ChangedOutputs names the root outputs that applying creates, changes,
	// removes or leaves unknown until then.
	ChangedOutputs []string
	// Warnings are tfseal's own, and Diagnostics the tool's.
	Warnings    []string
	Diagnostics []record.Diagnostic
	// Manifest lacks what only the caller knows: the origin, the terms, the
	// head and base, and the snapshot.
	Manifest *record.Manifest

	session  *session
	checkout *Checkout
	work     Work
	files    *planFiles
	recipe   recipe
	remove   func()
}

// Plan plans one root and reviews the plan. ignore names tfseal's own output
// on disk. A failure to plan is an *Error.
func (s *System) Plan(ctx context.Context, in *options.Values, c *Checkout, w Work, ignore ...string) (*Draft, error) {
	temp, remove, err := s.PrivateDir()
	if err != nil {
		return nil, err
	}
	d := &Draft{session: s.newSession(in, w.Config.Dir, temp), checkout: c, work: w.with(in), remove: remove}
	if err := d.make(ctx, ignore); err != nil {
		err = d.session.explain(err)
		d.Close()
		return nil, err
	}
	for _, warning := range d.Warnings {
		s.Warn(warning)
	}
	return d, nil
}

func (d *Draft) make(ctx context.Context, ignore []string) (err error) {
	s, w := d.session, d.work
	dir := d.checkout.Path(w.Config.Dir)
	chosen, err := s.choose(d.checkout, w)
	if err != nil {
		return err
	}
	module, err := terraform.Inspect(chosen.tool, dir)
	if err != nil {
		return err
	}
	if len(module.Files) == 0 {
		return exit.Errorf(exit.Usage, "%s holds no Terraform files; set working-directory to a root module", w.Config.Dir)
	}
	if err := w.Policy.Validate(); err != nil {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	executable, err := s.toolForPlan(ctx, chosen, dir, module)
	if err != nil {
		return err
	}
	if d.files, err = s.watchFiles(ctx, d.checkout, w, ignore); err != nil {
		return err
	}
	d.recipe = recipe{
		VarFiles:      layered{w.Config.VarFiles, s.in.VarFiles},
		BackendConfig: layered{w.Config.BackendConfig, s.in.BackendConfig},
		Targets:       s.in.Targets,
		Destroy:       s.in.Destroy,
		RefreshOnly:   s.in.RefreshOnly,
	}
	if err := s.open(executable.Path, dir, cmp.Or(w.Config.Workspace, s.getenv("TF_WORKSPACE")), d.recipe.VarFiles.with(nil), nil); err != nil {
		return err
	}
	backend, err := s.init(ctx, terraform.InitOptions{BackendConfig: d.recipe.BackendConfig.with(nil), CreateWorkspace: s.in.CreateWorkspace})
	if err != nil {
		return err
	}
	d.warnOfFrozen(backend, module)
	if backend.InCheckout && !s.sys.Local {
		d.Warnings = append(d.Warnings, "The state is a file in the checkout, so it is lost with the runner, and the next plan creates everything again. Give the root a remote backend.")
	}
	version, versionErr := s.tool.Version(ctx)
	workspace, workspaceErr := s.tool.Workspace(ctx)
	if err := errors.Join(versionErr, workspaceErr, d.files.afterInit()); err != nil {
		return err
	}
	policy := w.Policy
	policy.Derived, err = derived.Places(dir, terraform.DataDir(dir, s.getenv("TF_DATA_DIR")), policy.SecretVariables)
	if err != nil {
		return err
	}
	d.Manifest = &record.Manifest{
		Schema:   record.ManifestSchema,
		Root:     w.Root(),
		Contents: record.Contents{Policy: policy},
		Context: record.Context{
			Tool:              version.Tool,
			Version:           version.Number,
			ExecutableDigest:  executable.Digest,
			Platform:          Platform,
			Directory:         dir,
			RelativeDirectory: w.Config.Dir,
			Workspace:         workspace,
			Backend:           backend.Identity,
		},
	}
	return d.plan(ctx)
}

func (d *Draft) plan(ctx context.Context) error {
	s := d.session
	var result terraform.PlanResult
	planErr := bundle.WriteFile(d.path(bundle.Stdout), func(stdout io.Writer) error {
		return bundle.WriteFile(d.path(bundle.Stderr), func(stderr io.Writer) error {
			return s.step("plan", func(progress io.Writer) (err error) {
				result, err = s.tool.Plan(ctx, terraform.PlanOptions{
					Out:         d.path(bundle.Plan),
					Targets:     s.in.Targets,
					Replace:     s.in.Replace,
					Destroy:     s.in.Destroy,
					RefreshOnly: s.in.RefreshOnly,
					NoLock:      !s.in.Lock,
					Output:      terraform.Output{Progress: progress, Stdout: stdout, Stderr: stderr},
				})
				return err
			})
		})
	})
	if planErr != nil {
		return planErr
	}
	r, err := s.review(ctx, d.path(bundle.Plan), bundle.PlanJSON, &d.Manifest.Contents.Policy, s.secrets)
	if err != nil {
		return err
	}
	d.Diagnostics = s.report(result.Diagnostics)
	if r.Errored {
		return errors.New("the plan is marked as errored, so it is incomplete; fix the errors in the log and plan again")
	}
	d.Review, d.Changes = r, r.Changes || result.Changes
	for _, output := range r.Outputs {
		d.ChangedOutputs = append(d.ChangedOutputs, strings.TrimPrefix(output.Address, "output."))
	}
	if d.Changes && !r.Changes {
		d.Warnings = append(d.Warnings, "This plan changes no resource, but applying it updates the state.")
	}
	return nil
}

func (d *Draft) warnOfFrozen(backend terraform.Backend, module *terraform.Module) {
	if len(backend.Frozen) > 0 {
		d.Warnings = append(d.Warnings, fmt.Sprintf(
			"The plan stores the backend's %s, so apply will use the plan job's. Pass credentials and roles in the environment instead.", strings.Join(backend.Frozen, ", ")))
	}
	for _, f := range module.Frozen {
		d.Warnings = append(d.Warnings, fmt.Sprintf(
			"The plan stores %s of the provider %s (%s:%d), so apply will act as the plan job did. Mark var.%s ephemeral, or use the provider's environment variables.",
			f.Setting, f.Provider, f.File, f.Line, f.Variable))
	}
}

// Seal writes the bundle into the empty folder dir. complete adds to the
// manifest what only the caller knows, at the last moment before it is sealed.
func (d *Draft) Seal(ctx context.Context, dir string, complete func(*record.Manifest)) (*bundle.Bundle, error) {
	items, err := d.gather(ctx)
	if err != nil {
		return nil, d.session.explain(err)
	}
	m, s := d.Manifest, d.session
	complete(m)
	m.Origin.TfsealVersion = s.sys.Version
	m.Origin.CreatedAt = s.sys.stamp()
	m.Origin.ExpiresAt = m.Origin.CreatedAt.Add(cmp.Or(s.in.MaxAge, options.DefaultMaxAge))
	return bundle.Write(dir, m, d.Review, items, s.in.Recipients)
}

// gather lists the payload's files, and records their source in the manifest.
func (d *Draft) gather(ctx context.Context) ([]bundle.Item, error) {
	m := d.Manifest
	carried, err := d.files.settle(ctx, d.session.tool.DataDir(), m, &d.recipe)
	if err != nil {
		return nil, err
	}
	// What OpenTofu encrypted is never put beside it in clear.
	names := []string{bundle.Plan, bundle.Recipe}
	if len(d.session.in.Recipients) > 0 || !terraform.Encrypted(d.path(bundle.Plan)) {
		names = []string{bundle.Plan, bundle.PlanJSON, bundle.PlanText, bundle.Stdout, bundle.Stderr, bundle.Recipe}
		err = bundle.WriteFile(d.path(bundle.PlanText), func(w io.Writer) error { return d.session.tool.ShowText(ctx, d.path(bundle.Plan), w) })
	}
	plan := bundle.DigestFile(d.path(bundle.Plan))
	if err := errors.Join(err, plan.Err, d.recipe.write(d.session.temp)); err != nil {
		return nil, err
	}
	m.Contents.PlanDigest = plan.Value

	var items []bundle.Item
	for _, name := range names {
		items = append(items, bundle.Item{Name: name, Path: d.path(name)})
	}
	if lock, err := os.ReadFile(d.checkout.Path(d.files.lockFile)); err == nil {
		m.Context.LockFileDigest = record.Digest(lock)
		items = append(items, bundle.Item{Name: bundle.LockFile, Path: d.path(bundle.LockFile)})
		if err := os.WriteFile(d.path(bundle.LockFile), lock, 0o644); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, name := range carried {
		items = append(items, bundle.Item{Name: bundle.Carried + name, Path: d.checkout.Path(name)})
	}
	return items, nil
}

func (d *Draft) path(name string) string { return filepath.Join(d.session.temp, name) }

// Tidy removes the files that planning made, so that the next root in the same
// work tree sees what a fresh checkout has.
func (d *Draft) Tidy(context.Context) error { return d.files.tidy() }

// Close removes the plan, and puts a committed lock file back as it was.
func (d *Draft) Close() {
	d.remove()
	if d.files != nil {
		if err := d.files.resetLockFile(); err != nil {
			d.session.sys.Warn(err.Error())
		}
	}
}
