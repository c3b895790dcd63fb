package gate

import (
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

// Current checks that the planned commit is still the one that people want.
// Admit includes it; apply asks once more just before it starts. The first
// check is always the one of the head.
func Current(m *record.Manifest, s Standing) record.Checks {
	head := newerHead.same("live head", m.Source.HeadSHA, s.Head)
	if !head.Passed && s.Head.Err == nil && s.Head.Value != "" && s.Newer != nil {
		head = untouched(newerHead, "source scope from "+m.Source.HeadSHA+" to the live head "+s.Head.Value, *s.Newer)
	}
	if m.Origin.Trigger() != "pull_request" {
		return record.Checks{head}
	}
	if s.Pull == nil {
		return record.Checks{head, closedPull.unknown("pull request", "open", s.Head.Err)}
	}
	state := "closed"
	if s.Pull.Open {
		state = "open"
	}
	return record.Checks{
		head,
		closedPull.same("pull request", "open", Fact{Value: state}),
		movedBase.same("base branch", m.Origin.Ref, Fact{Value: s.Pull.BaseRef}),
		untouched(movedBase, "source scope on the base branch since "+m.Source.BaseSHA, s.Pull.Base),
	}
}

func untouched(r rule, name string, c Comparison) record.Check {
	const want = "unchanged"
	switch {
	case c.Err != nil:
		return r.unknown(name, want, c.Err)
	case len(c.Touched) > 0:
		return withChanges(r.fail(name, want, "changed"), c.Touched)
	case !c.Complete: // asking again would give the same answer, so only a new plan helps
		return r.fail(name, want, "unknown: the comparison is cut short, or history was rewritten")
	default:
		return r.pass(name, want, want)
	}
}

// notRejected voids a seal that someone rejected or superseded after it was made.
func notRejected(e Evidence) record.Checks {
	a := e.Authority
	if file := a.file(); file != nil {
		return record.Checks{withdrawn.same("status of the approval", record.Active, Fact{Value: file.Status})}
	}
	if a.Mode != record.ByEnvironment || a.Err != nil {
		return nil
	}
	if entry := Rejection(e.Manifest, ownEntries(e)); entry != nil {
		return record.Checks{rejected.fail("rejection of this plan", "none", "rejected by "+entry.User.Login)}
	}
	if at := a.Reviews.Waits.LastRejection; at.After(e.Manifest.Origin.CreatedAt) {
		return record.Checks{rejected.fail("rejection of this plan", "none", "a job was rejected at "+at.UTC().Format(time.RFC3339))}
	}
	return record.Checks{rejected.pass("rejection of this plan", "none", "none")}
}

// Rejection returns the entry that rejected a plan after it was made, or nil.
// entries are those that GitHub lists now for the plan's environment.
func Rejection(m *record.Manifest, entries []record.ApprovalEntry) *record.ApprovalEntry {
	// Entries have no id and no order, so they compare as multisets.
	type identity struct {
		user, environment int64
		state, comment    string
	}
	earlier := map[identity]int{}
	for _, entry := range m.Snapshot.Entries {
		earlier[identity{entry.User.ID, entry.EnvironmentID, entry.State, entry.Comment}]++
	}
	for _, entry := range entries {
		key := identity{entry.User.ID, entry.EnvironmentID, entry.State, entry.Comment}
		earlier[key]--
		if entry.State == "rejected" && earlier[key] < 0 {
			return &entry
		}
	}
	return nil
}
