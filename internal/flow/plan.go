package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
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
	// Outputs holds the exported outputs of a plan that has nothing to apply.
	Outputs record.Outputs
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
	// items are the payload's files.
	items  []bundle.Item
	remove func()
}

// Plan plans one root and reviews the plan. ignore names tfseal's own output
// on disk. A failure to plan is an *Error.
func (s *System) Plan(ctx context.Context, in *options.Values, c *Checkout, w Work, ignore ...string) (*Draft, error) {
	if s.shared != nil && c.isUnit(w.Config.Dir) {
		s.shared.oneByOne.Store(true) // Terragrunt works in the folders of a unit's dependencies too
	}
	d, err := s.shared.plan(ctx, w.Config.Dir, func() (*Draft, error) { return s.draft(ctx, in, c, w, ignore) })
	if err != nil {
		return nil, err
	}
	if len(d.files.carried) > 0 {
		d.session.print(fmt.Sprintf("Carried from %s to apply: %s", w.Config.Dir, few(d.files.carried)))
	}
	for _, warning := range d.Warnings {
		s.Warn(warning)
	}
	return d, nil
}

func (s *System) draft(ctx context.Context, in *options.Values, c *Checkout, w Work, ignore []string) (*Draft, error) {
	temp, remove, err := s.PrivateDir()
	if err != nil {
		return nil, err
	}
	d := &Draft{session: s.newSession(in, w.Config.Dir, temp), checkout: c, work: w.with(in), remove: remove}
	err = d.make(ctx, ignore)
	if d.files != nil {
		err = errors.Join(err, d.files.resetLockFile())
	}
	if err != nil {
		d.Close()
		return nil, d.session.explain(err)
	}
	return d, nil
}

func (d *Draft) make(ctx context.Context, ignore []string) error {
	s, w := d.session, d.work
	dir := d.checkout.Path(w.Config.Dir)
	chosen, err := s.choose(ctx, d.checkout, w)
	if err != nil {
		return err
	}
	module, err := terraform.Inspect(chosen.tool, dir)
	if err != nil {
		return err
	}
	d.files, err = s.watchFiles(ctx, d.checkout, w, ignore)
	if err != nil {
		return err
	}
	if len(module.Files) == 0 && s.unit == nil {
		return exit.Errorf(exit.Usage, "%s holds no Terraform files; set working-directory to a root module", w.Config.Dir)
	}
	if err := w.Policy.Validate(); err != nil {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	s.sys.installing.Lock()
	executable, err := s.toolForPlan(ctx, chosen, dir)
	s.sys.installing.Unlock()
	if err != nil {
		return err
	}
	d.recipe = recipe{
		VarFiles:      layered{w.Config.VarFiles, s.in.VarFiles},
		BackendConfig: layered{w.Config.BackendConfig, s.in.BackendConfig},
		Targets:       s.in.Targets,
		Exclude:       s.in.Exclude,
		Destroy:       s.in.Destroy,
		RefreshOnly:   s.in.RefreshOnly,
	}
	if err := s.open(executable.Path, dir, cmp.Or(w.Config.Workspace, s.getenv("TF_WORKSPACE")), d.recipe.VarFiles.with(nil), nil); err != nil {
		return err
	}
	if err := s.unit.inspect(ctx); err != nil {
		return err
	}
	backend, err := s.init(ctx, terraform.InitOptions{BackendConfig: d.recipe.BackendConfig.with(nil), CreateWorkspace: s.in.CreateWorkspace})
	if err != nil {
		return err
	}
	if place := s.fleetingState(d.checkout, backend); place != "" {
		return exit.Errorf(exit.Usage, "the state of %s would be lost when the job ends, and each apply would create everything again: it is kept %s; "+
			"give the root a backend such as s3, gcs or azurerm", w.Config.Dir, place)
	}
	version, err := s.tool.Version(ctx)
	if err != nil {
		return err
	}
	d.warnOfSettings(version.Tool, backend, module)
	d.Manifest = &record.Manifest{
		Schema: record.ManifestSchema,
		Root:   w.Root(),
		Context: record.Context{
			Tool:              version.Tool,
			Version:           version.Number,
			ExecutableDigest:  executable.Digest,
			Platform:          Platform,
			Directory:         dir,
			RelativeDirectory: w.Config.Dir,
			Backend:           backend.Identity,
			Terragrunt:        s.unit.seal(),
		},
	}
	if err := d.files.afterInit(); err != nil {
		return err
	}
	return d.plan(ctx)
}

func (d *Draft) plan(ctx context.Context) error {
	s := d.session
	result, err := d.runPlan(ctx)
	if err != nil {
		return err
	}
	if err := d.show(ctx, result.Changes); err != nil {
		return err
	}
	dirty, err := d.settleFiles(ctx)
	if err != nil {
		return err
	}
	if err := d.review(dirty); err != nil {
		return err
	}
	d.Diagnostics = s.report(result.Diagnostics)
	if d.Review.Errored {
		return errors.New("the plan is marked as errored, so it is incomplete; fix the errors in the log and plan again")
	}
	d.Changes = d.Review.Changes || result.Changes
	for _, output := range d.Review.Outputs {
		d.ChangedOutputs = append(d.ChangedOutputs, strings.TrimPrefix(output.Address, "output."))
	}
	if d.Changes && !d.Review.Changes {
		d.Warnings = append(d.Warnings, "This plan changes no resource, but applying it updates the state.")
	}
	if err := d.checkExports(); err != nil {
		return err
	}
	if err := d.judge(ctx); err != nil {
		return err
	}
	return d.gather()
}

func (d *Draft) runPlan(ctx context.Context) (result terraform.PlanResult, err error) {
	s := d.session
	err = bundle.WriteFile(d.path(bundle.Stdout), func(stdout io.Writer) error {
		return bundle.WriteFile(d.path(bundle.Stderr), func(stderr io.Writer) error {
			return s.step("plan", func(progress io.Writer) (err error) {
				result, err = s.tool.Plan(ctx, terraform.PlanOptions{
					Out:         d.path(bundle.Plan),
					Targets:     s.in.Targets,
					Exclude:     s.in.Exclude,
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
	return result, err
}

// show asks the tool for the plan's JSON and text, and for the workspace. The
// text is for auditors, so the action skips it where there is nothing to apply.
func (d *Draft) show(ctx context.Context, changes bool) error {
	s, plan := d.session, d.path(bundle.Plan)
	var jsonErr, textErr, workspaceErr error
	s.together(func() {
		jsonErr = s.showJSON(ctx, plan, bundle.PlanJSON)
	}, func() {
		if d.storesJSON() && (changes || s.sys.Local) {
			textErr = bundle.WriteFile(d.path(bundle.PlanText), func(w io.Writer) error { return s.tool.ShowText(ctx, plan, w) })
		}
	}, func() {
		d.Manifest.Context.Workspace, workspaceErr = s.tool.Workspace(ctx)
	})
	return cmp.Or(jsonErr, textErr, workspaceErr)
}

// settleFiles decides what is carried, and returns what differs from the commit.
func (d *Draft) settleFiles(ctx context.Context) (dirty []string, err error) {
	f, dataDir, planJSON := d.files, d.session.tool.DataDir(), d.path(bundle.PlanJSON)
	if err := f.afterPlan(dataDir, planJSON); err != nil {
		return nil, err
	}
	f.adopt(d.session.unit.made())
	dirty, err = d.checkout.dirty(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.settle(ctx, dirty, dataDir, planJSON, d.Manifest, &d.recipe); err != nil {
		return nil, err
	}
	saved := slices.DeleteFunc(slices.Clone(f.saved), func(name string) bool { return !d.recipe.Source.Has(name) })
	if len(saved) > 0 {
		d.Warnings = append(d.Warnings, "Written while the plan ran, and not carried, since the plan does not name them: "+few(saved)+
			". Apply must find them as they are now. If planning makes them, list them in carry.")
	}
	if edited := slices.Sorted(maps.Keys(d.recipe.Uncommitted)); len(edited) > 0 && !d.session.sys.Local {
		d.Warnings = append(d.Warnings, "A step changed these tracked files before the plan: "+few(edited)+
			". The apply job must change them in the same way, unless they are listed in carry.")
	}
	return dirty, nil
}

func (d *Draft) review(dirty []string) (err error) {
	s, policy := d.session, &d.Manifest.Contents.Policy
	*policy = d.work.Policy
	policy.Derived, err = derived.Places(s.workDir(), s.tool.DataDir(), policy.SecretVariables)
	if err != nil {
		return err
	}
	d.Review, err = s.review(bundle.PlanJSON, policy, s.secrets)
	if err != nil {
		return err
	}
	var found []review.Reported
	if s.unit != nil {
		found = s.unit.findings
	}
	for _, name := range d.files.rewritten(dirty) {
		found = append(found, review.Reported{
			Rule:    review.RewrittenFile,
			Address: strings.ToValidUTF8(name, "?"),
			Message: "This tracked file was rewritten for the plan. Apply uses the new content, which is in no commit.",
		})
	}
	shown, err := d.Review.Add(*policy, s.secrets, found...)
	policy.Reported = slices.Concat(policy.Reported, shown)
	return err
}

func (d *Draft) warnOfSettings(tool string, backend terraform.Backend, module *terraform.Module) {
	if len(backend.Frozen) > 0 {
		d.Warnings = append(d.Warnings, fmt.Sprintf(
			"The plan stores the backend's %s, so apply will use the plan job's. Pass credentials and roles in the environment instead.", strings.Join(backend.Frozen, ", ")))
	}
	for _, f := range module.Frozen {
		d.Warnings = append(d.Warnings, fmt.Sprintf(
			"The plan stores %s of the provider %s (%s:%d), so apply will act as the plan job did. Mark var.%s ephemeral, or use the provider's environment variables.",
			f.Setting, f.Provider, f.File, f.Line, f.Variable))
	}
	if overrides := terraform.ProviderOverrides(tool, d.session.config.Dir, d.session.getenv); len(overrides) > 0 {
		d.Warnings = append(d.Warnings, "A provider is replaced by "+few(overrides)+". Apply refuses to run with that setting.")
	}
}
