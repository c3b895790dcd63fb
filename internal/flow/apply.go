package flow

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/options"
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
	// Controls reads the policies and checks in force. If it is nil, none are.
	Controls func(context.Context, *Checkout, *record.Manifest) (Controls, error)
	// VerifyOnly stops after the checks that need no Terraform.
	VerifyOnly bool
	// Rescue keeps a state that the backend did not take, and says where. The disk may be full.
	Rescue func(ctx context.Context, state []byte) (string, error)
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
	controls   Controls
	digests    *digests
	carried    []record.Entry
	restorer   bundle.Restorer
	// lockRestored is set once the payload's lock file is in place.
	lockRestored bool
	// stateBefore is the state that the plan applies to, and outputs are those of the last one pulled.
	stateBefore *record.State
	outputs     map[string]terraform.OutputValue
	// leave lets the next root of a shared checkout begin.
	leave func()
}

// stage makes some checks, and may have effects that the next stage needs.
type stage func(context.Context) record.Checks

// Apply takes a plan through the gate and applies it. It returns a receipt on
// every path. Each stage runs only if every check so far has passed.
func (s *System) Apply(ctx context.Context, in *options.Values, attempt Attempt) Outcome {
	temp, remove, err := s.PrivateDir()
	defer remove()
	a := &applying{Attempt: attempt, session: s.newSession(in, "", temp), leave: func() {}}
	defer func() { a.leave() }()
	r := &record.Receipt{
		TfsealVersion: s.Version,
		Seal:          a.Seal,
		Set:           a.Set,
		StartedAt:     s.stamp(),
		Conclusions:   record.Conclusions{Completed: record.No, IntentExecuted: record.NotChecked, Converged: record.NotChecked},
	}
	a.Receipt = r
	if a.VerifyOnly {
		r.Conclusions.Completed = record.NotChecked
	}
	if err != nil {
		r.Checks = a.failed("private folder", err)
	} else {
		a.run(ctx)
	}
	if err := a.restorer.Undo(); err != nil {
		s.Warn("The work tree is not as it was before the apply: " + err.Error())
	}
	r.EncryptedOutput, err = a.encryptedTranscript()
	if err != nil {
		s.Warn("The receipt will lack the tool's output: " + err.Error())
	}
	r.Decision, r.Reason = r.Checks.Decide()
	r.ExitCode, r.FinishedAt = r.Reason.ExitCode(), s.stamp()
	a.Diagnostics = a.diagnostics
	return a.Outcome
}

func (a *applying) run(ctx context.Context) {
	stages := []stage{a.admit, a.prepare, a.confirm, a.recheck, a.start, a.lastLook, a.execute}
	switch {
	case a.defersGenerated():
		stages = stages[:1]
	case a.VerifyOnly:
		stages = stages[:2]
	}
	for _, stage := range stages {
		checks := stage(ctx)
		passed := len(checks) > 0 && len(checks.Failed()) == 0
		if !passed && ctx.Err() != nil && a.Receipt.Execution == nil {
			// What the stage could not find out says nothing about the plan.
			checks = slices.Concat(a.failed("apply", errCancelled), checks)
		}
		a.Receipt.Checks = append(a.Receipt.Checks, checks...)
		if !passed {
			return
		}
	}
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
	return append(gate.Admit(e), a.allowed(ctx)...)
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
	if found.Plan.Err == nil {
		a.carried, found.Plan.Err = bundle.CarriedEntries(a.manifest, a.payload(""))
	}
	return found
}

// lookAround describes the checkout and the machine.
func (a *applying) lookAround(ctx context.Context) gate.Here {
	m := a.manifest
	here := gate.Here{Platform: Platform}
	var err error
	a.sys.installing.Lock()
	a.executable, err = a.toolForApply(ctx, m)
	a.sys.installing.Unlock()
	here.Executable = gate.Fact{Value: a.executable.Digest, Err: err}
	if isMissing(err) {
		here.Executable.Err = gate.MissingProgram{Err: err}
	}

	if err := a.enterCheckout(ctx); err != nil {
		here.Checkout.Err, here.Source.Err, here.Directory.Err = err, err, err
		return here
	}
	c := a.checkout
	here.Checkout, here.Directory, here.RelativeDirectory = c.Head(ctx), gate.Fact{Value: c.Path(c.Dir)}, c.Dir
	source := a.sourceNow(ctx)
	here.Source, here.SourceChanges = source.Digest, source.Changes
	return here
}

// enterCheckout finds the checkout and, if other roots share it, waits for this one's turn.
func (a *applying) enterCheckout(ctx context.Context) (err error) {
	a.checkout, err = a.sys.Locate(ctx, a.Dir)
	if err != nil {
		return err
	}
	a.restorer = bundle.Restorer{Top: a.checkout.Top, From: a.payload("")}
	a.digests = a.sys.newDigests(a.checkout, a.root, a.Ignore)
	for _, entry := range a.carried {
		a.digests.carried = append(a.digests.carried, strings.TrimPrefix(entry.Path, bundle.Carried))
	}
	slices.Sort(a.digests.carried)

	var rewritten []string
	a.leave, rewritten, err = a.sys.shared.enterApply(ctx, a.root, a.recipe.SelfContained || a.VerifyOnly)
	if err != nil {
		return err
	}
	return a.restoreCommitted(ctx, rewritten)
}

// prepare gathers the evidence for gate.Prepared. It starts no Terraform process.
func (a *applying) prepare(ctx context.Context) record.Checks {
	return a.prepareUnit(ctx, gate.Prepared(a.manifest, gate.Machine{
		Tracked:           a.trackedNow(ctx),
		ProviderOverrides: terraform.ProviderOverrides(a.manifest.Context.Tool, a.checkout.Path(a.root), a.getenv),
	}))
}

// recheck reads the live head once more. Whatever takes time comes first, to keep that look late.
func (a *applying) recheck(ctx context.Context) record.Checks {
	// The tool applies a plan only to the state that it was made from. An encrypted plan does not tell which that is.
	if planned, err := terraform.PlannedState(a.payload(bundle.Plan)); err == nil {
		a.stateBefore = new(record.State(planned))
	} else {
		a.stateBefore, _ = a.state(ctx)
	}
	return gate.StillCurrent(a.manifest, a.Evidence.LiveHead(ctx, a.manifest))
}

func (a *applying) start(ctx context.Context) record.Checks {
	if ctx.Err() != nil {
		return nil // which run reports as a cancel
	}
	return gate.Recorded(a.Evidence.Start(ctx, a.manifest, a.backend))
}

// lastLook compares the files when nothing else is left to do but apply.
func (a *applying) lastLook(ctx context.Context) record.Checks {
	return gate.Unchanged(a.manifest, gate.Checkout{
		Source:         a.sourceNow(ctx),
		Tracked:        a.trackedNow(ctx),
		CarriedChanges: a.restorer.Changed(),
	})
}

// failed is a step that failed before anything was changed.
func (a *applying) failed(step string, err error) record.Checks {
	return gate.StepFailed(step, a.explain(err).Brief)
}

// stamp is the time as records keep it.
func (s *System) stamp() time.Time { return s.Now().UTC().Truncate(time.Second) }
