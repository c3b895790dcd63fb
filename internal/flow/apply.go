package flow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// EvidenceSource gives the evidence that lies outside the bundle and the checkout, and
// keeps the record of applies. There is one for GitHub and one for local files.
type EvidenceSource interface {
	// Use says whether the seal was started or applied before.
	Use(ctx context.Context) gate.Use
	// Approval fills in e's Authority, Upstream, Earlier and what the approval
	// mode expects in Here. It returns the raw evidence of approval.
	Approval(ctx context.Context, e *gate.Evidence) []jsontext.Value
	// LiveHead reads the live head afresh.
	LiveHead(ctx context.Context, m *record.Manifest) gate.Standing
	// Start records, durably, that the seal is about to be applied, reads the
	// record back, and returns the checks that decide whether this apply came first.
	Start(ctx context.Context, m *record.Manifest, backend terraform.Backend) record.Checks
}

// Attempt asks for one plan to be verified or applied.
type Attempt struct {
	Seal string
	Set  record.Set
	// Bundle is nil if it could not be had, and BundleErr then says why.
	Bundle    *bundle.Bundle
	BundleErr error
	// Dir is the root's folder on disk.
	Dir string
	// Ignore names tfseal's own output on disk.
	Ignore   []string
	Evidence EvidenceSource
	// VerifyOnly stops after the checks that need no Terraform.
	VerifyOnly bool
	// Rescue keeps a state file that the backend did not take, and says where.
	Rescue func(ctx context.Context, file string) (string, error)
}

// Outcome is what became of an Attempt.
type Outcome struct {
	Receipt *record.Receipt
	// Executed is false only if it is certain that nothing was changed.
	Executed bool
	// Diagnostics are the tool's errors and warnings. The receipt's checks quote none of them.
	Diagnostics []record.Diagnostic
}

// applying is an Attempt in progress.
type applying struct {
	Attempt
	*session
	Outcome
	checkout   *Checkout
	manifest   *record.Manifest
	file       *record.Approval
	recipe     recipe
	executable executable
	backend    terraform.Backend
	variables  terraform.Variables
	restorer   bundle.Restorer
	// stateBefore is read ahead of the last look at the head, to keep that look late.
	stateBefore *record.State
}

// Apply takes a plan through the gate and applies it. It returns a receipt on
// every path. Each stage runs only if every check so far has passed.
func (s *System) Apply(ctx context.Context, in *options.Values, attempt Attempt) Outcome {
	temp, remove, err := s.PrivateDir()
	defer remove()
	a := &applying{Attempt: attempt, session: s.newSession(in, "", temp)}
	a.Receipt = &record.Receipt{
		TfsealVersion: s.Version,
		Seal:          a.Seal,
		Set:           a.Set,
		StartedAt:     s.stamp(),
		Conclusions:   record.Conclusions{Completed: record.No, IntentExecuted: record.NotChecked, Converged: record.NotChecked},
	}
	stages := []func(context.Context) record.Checks{a.admit, a.confirm, a.recheck, a.start, a.execute}
	switch {
	case err != nil:
		stages = []func(context.Context) record.Checks{func(context.Context) record.Checks { return a.broke("private folder", err) }}
	case a.VerifyOnly:
		stages, a.Receipt.Conclusions.Completed = stages[:1], record.NotChecked
	}
	for _, stage := range stages {
		a.Receipt.Checks = append(a.Receipt.Checks, stage(ctx)...)
		if a.Receipt.Decision, a.Receipt.Reason = a.Receipt.Checks.Decide(); a.Receipt.Decision != record.DecisionApply {
			break
		}
	}
	if err := a.restorer.Undo(); err != nil {
		s.Warn("The work tree could not be put back as it was: " + err.Error())
	}
	a.Receipt.ExitCode, a.Receipt.FinishedAt = a.Receipt.Reason.ExitCode(), s.stamp()
	a.Diagnostics = a.diagnostics
	return a.Outcome
}

// admit gathers the evidence for gate.Admit. It starts no Terraform process.
func (a *applying) admit(ctx context.Context) record.Checks {
	e := gate.Evidence{
		Seal:                    a.Seal,
		Set:                     a.Set,
		Use:                     a.Evidence.Use(ctx),
		Bundle:                  gate.Bundle{Manifest: gate.Fact{Err: a.BundleErr}},
		MaxAge:                  a.in.MaxAge,
		AllowDifferentDirectory: a.in.AllowDifferentDirectory,
	}
	if a.Bundle != nil {
		e.Bundle.Manifest = gate.Fact{Value: a.Bundle.Seal}
	}
	if a.Bundle == nil || a.Bundle.Seal != a.Seal {
		return gate.Admit(e)
	}
	m := a.Bundle.Manifest
	a.manifest, a.root, e.Manifest = m, m.Context.RelativeDirectory, m
	a.Receipt.Manifest, a.Receipt.Root = a.Bundle.Bytes, m.Root

	e.Bundle = a.unpack()
	e.Here = a.lookAround(ctx)
	a.Receipt.Evidence = a.Evidence.Approval(ctx, &e)
	e.Standing = a.Evidence.LiveHead(ctx, m)
	e.Now = a.sys.Now()

	a.Receipt.Mode, a.file = e.Authority.Mode, e.Authority.File
	a.Receipt.Approval = a.file
	if entry := gate.Approver(e); entry != nil && a.file == nil {
		a.Receipt.Approval = record.NewApproval(m, a.Seal, entry.User.Login, entry.Comment)
	}
	checks := gate.Admit(e)
	for i, c := range checks {
		if !c.Passed && c.Reason == record.ReasonExecutable && isMissing(e.Here.Executable.Err) {
			checks[i].Reason = record.ReasonMissingProgram
		}
	}
	return checks
}

func (a *applying) payload(name string) string { return filepath.Join(a.temp, "payload", name) }

func (a *applying) unpack() gate.Bundle {
	if err := os.Mkdir(a.payload(""), 0o700); err != nil {
		found := a.Bundle.Stored()
		found.Plan.Err = err
		return found
	}
	found := a.Bundle.Unpack(a.payload(""), a.in.Keys)
	if found.Plan.Err == nil {
		a.recipe, found.Plan.Err = readRecipe(a.payload(""))
	}
	return found
}

// lookAround describes the checkout and the machine.
func (a *applying) lookAround(ctx context.Context) gate.Here {
	m := a.manifest
	here := gate.Here{Platform: Platform}
	var err error
	a.executable, err = a.toolForApply(ctx, m)
	here.Executable = gate.Fact{Value: a.executable.Digest, Err: err}

	if a.checkout, err = a.sys.Locate(ctx, a.Dir); err != nil {
		here.Checkout.Err, here.Source.Err, here.Directory.Err = err, err, err
		return here
	}
	c := a.checkout
	here.Checkout, here.Directory, here.RelativeDirectory = c.Head(ctx), gate.Fact{Value: c.Path(c.Dir)}, c.Dir
	tree, err := a.sys.digestSource(c, source.Scope{Include: m.Source.Include, Exclude: m.Source.Exclude}, c.ownOutput(a.Ignore))
	here.Source = gate.Fact{Value: tree.Digest, Err: err}
	if err == nil && a.recipe.Source.Digest != "" {
		here.SourceChanges = source.Diff(a.recipe.Source, tree)
	}
	return here
}

// recheck reads the live head once more, since init can take minutes.
func (a *applying) recheck(ctx context.Context) record.Checks {
	a.stateBefore = a.state(ctx)
	checks := gate.Current(a.manifest, a.Evidence.LiveHead(ctx, a.manifest))
	for i := range checks {
		checks[i].Name += ", just before apply"
	}
	return checks
}

func (a *applying) start(ctx context.Context) record.Checks {
	if ctx.Err() != nil {
		return a.broke("start", errors.New("the job was cancelled"))
	}
	checks := a.Evidence.Start(ctx, a.manifest, a.backend)
	if len(checks) == 0 {
		return a.broke("start", errors.New("it was not recorded"))
	}
	return checks
}

// broke is a step that failed before anything was changed.
func (a *applying) broke(step string, err error) record.Checks {
	return record.Checks{{
		Name:     step,
		Reason:   record.ReasonFailed,
		Expected: "success",
		Actual:   a.explain(err).Brief,
		Decision: record.DecisionHold,
		Next:     "Nothing was changed. Mend the cause and run the apply again.",
	}}
}

// stamp is the time as records keep it.
func (s *System) stamp() time.Time { return s.Now().UTC().Truncate(time.Second) }
