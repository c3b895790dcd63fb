package record

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/pkg/review"
)

// ManifestSchema names the format of a Manifest.
const ManifestSchema = "tfseal-manifest/v2"

// Manifest says what was planned, from which source and in which context. It
// holds no secret, and no digest of a bare secret.
type Manifest struct {
	Schema   string   `json:"schema"`
	Origin   Origin   `json:"origin"`
	Root     Root     `json:"root"`
	Terms    Terms    `json:"terms"`
	Source   Source   `json:"source"`
	Contents Contents `json:"contents"`
	Context  Context  `json:"context"`
	Snapshot Snapshot `json:"snapshot"`
}

// Origin says who made the plan, where and when. A local plan has the event
// "local", and no repository or run.
type Origin struct {
	TfsealVersion string `json:"tfseal_version"`
	Repository    string `json:"repository,omitempty"`
	RunID         int64  `json:"run_id,omitzero"`
	Attempt       int    `json:"attempt,omitzero"`
	Event         string `json:"event"`
	// Follows is set in a follow-up run, to the event whose rollout it continues.
	Follows string `json:"follows,omitempty"`
	// Ref is the branch or tag whose head was planned, or a pull request's base branch.
	Ref         string `json:"ref,omitempty"`
	PullRequest int    `json:"pull_request,omitzero"`
	// Requesters asked for the change, and so may not approve it.
	Requesters []User    `json:"requesters,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// Trigger returns the event that asked for the plan, also in a follow-up run.
func (o Origin) Trigger() string { return cmp.Or(o.Follows, o.Event) }

// User is a GitHub account, or locally just a name.
type User struct {
	ID    int64  `json:"id,omitzero"`
	Login string `json:"login"`
	// Type is "User" for a person.
	Type string `json:"type,omitempty"`
}

// Is reports whether u and other are one account. Ids decide where both have
// one, because a login can be renamed.
func (u User) Is(other User) bool {
	if u.ID != 0 && other.ID != 0 {
		return u.ID == other.ID
	}
	return u.Login != "" && strings.EqualFold(u.Login, other.Login)
}

// Users joins lists of accounts, and keeps each named account once.
func Users(lists ...[]User) []User {
	var users []User
	for _, user := range slices.Concat(lists...) {
		if user.Login != "" && !slices.ContainsFunc(users, user.Is) {
			users = append(users, user)
		}
	}
	return users
}

// Root names one root module in one environment.
type Root struct {
	Name        string `json:"name"`
	Environment string `json:"environment,omitempty"`
	// HasDependents is set if other roots read this one's outputs.
	HasDependents bool `json:"has_dependents,omitzero"`
}

// Key identifies the root in 12 characters that are safe anywhere.
func (r Root) Key() string {
	return Digest([]byte(r.Name + "\x00" + strings.ToLower(r.Environment)))[:12]
}

// String is the root as people see it: "network (staging)".
func (r Root) String() string {
	if r.Environment == "" {
		return r.Name
	}
	return r.Name + " (" + r.Environment + ")"
}

// Mode is a way of approving a plan. No mode ever stands in for another.
type Mode string

// The approval modes. Nothing can approve a Preview.
const (
	ByEnvironment Mode = "environment"
	ByCommand     Mode = "command"
	ByNobody      Mode = "none"
	ByFile        Mode = "local"
	Preview       Mode = "preview"
)

// Terms are the conditions of approval that the summary announced.
type Terms struct {
	Approval    Mode `json:"approval"`
	RequireCode bool `json:"require_code,omitzero"`
	// Earlier names the earlier versions of .tfseal.yml that also judge the plan.
	Earlier EarlierRules `json:"earlier_rules,omitzero"`
}

// EarlierRules names commits whose .tfseal.yml still binds a root, so that a
// change cannot loosen the rules that judge it. They can only make rules stricter.
type EarlierRules struct {
	// Commits precede the changes that edit both the file and a root.
	Commits []string `json:"commits,omitempty"`
	// Approval precedes the latest change that edits the rules alone. It binds
	// only in this: a plan that needed an approval then still needs one.
	Approval string `json:"approval,omitempty"`
}

// With returns the commits of both.
func (e EarlierRules) With(other EarlierRules) EarlierRules {
	commits := slices.Concat(e.Commits, other.Commits)
	slices.Sort(commits)
	return EarlierRules{Commits: slices.Compact(commits), Approval: cmp.Or(other.Approval, e.Approval)}
}

// Snapshot is what GitHub knew as the plan was made.
type Snapshot struct {
	// Read is false where the environment's entries could not be read.
	Read    bool            `json:"read"`
	Entries []ApprovalEntry `json:"entries,omitempty"`
	// Upstream marks the outputs of each root that this one depends on.
	Upstream []Mark `json:"upstream,omitempty"`
	// ChangesOutputs is set if applying the plan outdates the marks of its own root.
	ChangesOutputs bool `json:"changes_outputs,omitzero"`
}

// Mark identifies the latest apply that changed a root's outputs.
type Mark struct {
	Root  Root   `json:"root"`
	Apply string `json:"apply"`
}

// NeedsCode reports whether a plain click on Approve could not bind this plan.
func (m *Manifest) NeedsCode() bool {
	return m.Terms.RequireCode || m.Contents.Verdict.Rank() >= review.DoNotApply.Rank() ||
		m.Terms.Approval == ByEnvironment && (!m.Snapshot.Read || len(m.Snapshot.Entries) > 0)
}

// Encode returns the bytes of manifest.json, whose Digest is the seal.
func (m *Manifest) Encode() ([]byte, error) { return encode(m) }

// ParseManifest reads manifest.json. It refuses a member that it does not
// know, since that might be a condition that it would fail to enforce.
func ParseManifest(data []byte) (*Manifest, error) {
	m, err := decode[Manifest](data, manifestFormat, json.RejectUnknownMembers(true))
	if err != nil {
		return nil, err
	}
	if again, err := manifestFormat.layOut(data); err != nil || !bytes.Equal(again, data) {
		return nil, unreadable("manifest", "it was reformatted after tfseal wrote it")
	}
	paths := []string{m.Context.RelativeDirectory}
	for _, e := range m.Contents.Entries {
		paths = append(paths, e.Path)
	}
	for _, p := range paths {
		if !fs.ValidPath(p) {
			return nil, unreadable("manifest", "the path %.200q leaves its folder", p)
		}
	}
	return m, nil
}
