package gate

import "github.com/tfseal/tfseal/pkg/record"

var lostState = rule{record.ReasonBackend, replan, "Give the root a backend such as s3, gcs or azurerm. " + planAgain}

// Setup is what Confirm decides on: the root as init left it.
type Setup struct {
	Manifest *record.Manifest
	// File is the local approval, where there is one.
	File *record.Approval

	Modules Fact
	// ModuleChanges names the modules that differ, where that is known.
	ModuleChanges []string
	Version       Fact
	Workspace     Fact
	Backend       Fact
	// FleetingState says where the state is kept, if that place goes away with the job.
	FleetingState string
	// Review and Verdict come from reviewing the plan again with the sealed policy.
	Review  Fact
	Verdict Fact
}

// Confirm makes the checks that need an initialized root.
func Confirm(s Setup) record.Checks {
	if s.Manifest == nil {
		return record.Checks{badBundle.fail("manifest", "a manifest", "none")}
	}
	m := s.Manifest
	checks := record.Checks{
		withChanges(changedModule.same("remote modules", m.Source.ModulesDigest, s.Modules), s.ModuleChanges),
		otherVersion.same("tool version", m.Context.Version, s.Version),
	}
	if s.File != nil {
		checks = append(checks,
			otherVersion.approved("tool version", s.File.Context.Version, m.Context.Version),
			otherWorkspace.approved("workspace", s.File.Context.Workspace, m.Context.Workspace))
	}
	if s.FleetingState != "" {
		checks = append(checks, lostState.fail("place of the state", "one that outlives the job", s.FleetingState))
	}
	return append(checks,
		otherWorkspace.same("workspace", m.Context.Workspace, s.Workspace),
		otherBackend.same("backend", m.Context.Backend, s.Backend),
		otherReview.same("review made again", m.Contents.ReviewDigest, s.Review),
		otherReview.same("verdict made again", string(m.Contents.Verdict), s.Verdict),
	)
}

// OtherBackend refuses a root whose init stopped because it found another backend.
func OtherBackend(m *record.Manifest, found string) record.Checks {
	return record.Checks{otherBackend.fail("backend", m.Context.Backend, found)}
}

// OtherWorkspace refuses a root whose init stopped because its workspace does not exist.
func OtherWorkspace(m *record.Manifest, found string) record.Checks {
	return record.Checks{otherWorkspace.fail("workspace", m.Context.Workspace, found)}
}
