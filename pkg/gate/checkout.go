package gate

import (
	"errors"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

var (
	changedTracked = rule{record.ReasonSourceDigest, replan,
		"Undo these changes and run the apply again, or make a new plan and have it approved. If a step edits a tracked file, run it before both plan and apply, or list the file in carry."}
	changedCarried = rule{record.ReasonSourceDigest, hold, "Stop whatever writes to these files, and run the apply again."}
	otherProvider  = rule{record.ReasonExecutable, hold, "Remove that setting from the job that applies, so that the providers in the lock file carry out the plan."}
)

// Files is a digest of some files as they are now.
type Files struct {
	Digest Fact
	// Changes names the files that are not as planned, where that is known.
	Changes []string
}

// Machine is what Prepared decides on: the checkout and the tool's settings,
// beyond the source scope that Admit compares.
type Machine struct {
	Tracked Files
	// ProviderOverrides names each setting that replaces a provider's program.
	ProviderOverrides []string
}

// Prepared makes the last checks before any Terraform process starts.
func Prepared(m *record.Manifest, here Machine) record.Checks {
	overrides := otherProvider.pass("provider overrides", "none", "none")
	if len(here.ProviderOverrides) > 0 {
		overrides = otherProvider.fail("provider overrides", "none", strings.Join(here.ProviderOverrides, ", "))
	}
	return record.Checks{sameTracked(m, here.Tracked), overrides}
}

// Checkout is what Unchanged decides on: the files after init.
type Checkout struct {
	Source, Tracked Files
	// CarriedChanges names the files from the payload that were changed once they were in place.
	CarriedChanges []string
}

// Unchanged compares the files once more, just before Terraform applies. A
// saved plan does not hold the scripts and templates that it uses, and no scope
// can foresee every path to one, so every tracked file counts.
func Unchanged(m *record.Manifest, now Checkout) record.Checks {
	carried := changedCarried.pass("carried files", "unchanged", "unchanged")
	if len(now.CarriedChanges) > 0 {
		carried = withChanges(changedCarried.fail("carried files", "unchanged", "changed"), now.CarriedChanges)
	}
	return named(justBefore, record.Checks{
		withChanges(changedSource.same("source digest", m.Source.Digest, now.Source.Digest), now.Source.Changes),
		sameTracked(m, now.Tracked),
		carried,
	})
}

// StillCurrent is Current once more, since init can take minutes.
func StillCurrent(m *record.Manifest, s Standing) record.Checks {
	return named(justBefore, Current(m, s))
}

const justBefore = ", just before apply"

// named tells a check from an earlier one of the same name.
func named(suffix string, checks record.Checks) record.Checks {
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].Name += suffix
	}
	return checks
}

func sameTracked(m *record.Manifest, now Files) record.Check {
	const name, committed = "tracked files", "as committed"
	if m.Source.TrackedDigest != "" {
		return withChanges(changedTracked.same(name, m.Source.TrackedDigest, now.Digest), now.Changes)
	}
	// A manifest of version 1 has no such digest, so the commit stands in for it.
	switch {
	case now.Digest.Value == "":
		return changedTracked.unknown(name, committed, now.Digest.Err)
	case len(now.Changes) > 0:
		return withChanges(changedTracked.fail(name, committed, "changed"), now.Changes)
	default:
		return changedTracked.pass(name, committed, committed)
	}
}

// MissingProgram is the error of a Fact about a program that is not installed.
type MissingProgram struct{ Err error }

func (e MissingProgram) Error() string { return e.Err.Error() }

func sameExecutable(planned string, here Fact) record.Check {
	r := otherExecutable
	if isMissingProgram(here) {
		r.reason = record.ReasonMissingProgram
	}
	return r.same("executable digest", planned, here)
}

func isMissingProgram(here Fact) bool {
	_, missing := errors.AsType[MissingProgram](here.Err)
	return missing
}
