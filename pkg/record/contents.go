package record

import "github.com/tfseal/tfseal/pkg/review"

// Source identifies the code that was planned.
type Source struct {
	HeadSHA     string `json:"head_sha"`
	CheckoutSHA string `json:"checkout_sha"`
	BaseSHA     string `json:"base_sha,omitempty"`
	Digest      string `json:"digest_sha256"`
	// Include and Exclude are the source scope, relative to the repository.
	Include []string `json:"include"`
	Exclude []string `json:"exclude,omitempty"`
	// TrackedDigest covers every file that git tracks, in the scope or not.
	// A manifest of version 1 has none.
	TrackedDigest string `json:"tracked_digest_sha256,omitempty"`
	// ModulesDigest covers the remote modules that init downloaded.
	ModulesDigest string `json:"modules_digest_sha256"`
	Dirty         bool   `json:"dirty"`
}

// Contents pins the rest of the bundle. The payload has one digest as stored,
// not one for each entry, because a small entry may be a bare secret.
type Contents struct {
	PlanDigest    string         `json:"plan_digest_sha256"`
	PayloadDigest string         `json:"payload_digest_sha256"`
	Encrypted     bool           `json:"encrypted"`
	Entries       []Entry        `json:"entries"`
	ReviewDigest  string         `json:"review_digest_sha256"`
	Verdict       review.Verdict `json:"verdict"`
	Policy        review.Policy  `json:"policy"`
	Controls      Controls       `json:"controls,omitzero"`
}

// Entry is one file of the payload.
type Entry struct {
	Path string `json:"path"`
	// Mode holds the permission bits.
	Mode    uint32 `json:"mode"`
	Symlink bool   `json:"symlink,omitzero"`
}

// Context is the machine and the set-up that the plan is good for.
type Context struct {
	Tool             string `json:"tool"`
	Version          string `json:"version"`
	ExecutableDigest string `json:"executable_sha256"`
	Platform         string `json:"os_arch"`
	Directory        string `json:"working_directory"`
	// RelativeDirectory is Directory from the top of the repository.
	RelativeDirectory string `json:"relative_directory"`
	Workspace         string `json:"workspace"`
	// Backend identifies where state lives, without credentials.
	Backend string `json:"backend"`
	// LockFileDigest is empty where the root has no dependency lock file.
	LockFileDigest string `json:"lock_file_sha256,omitempty"`
	// Terragrunt is nil unless the root is a Terragrunt unit.
	Terragrunt *Terragrunt `json:"terragrunt,omitempty"`
}

// Terragrunt is the Terragrunt that a unit was planned with.
type Terragrunt struct {
	Version          string `json:"version"`
	ExecutableDigest string `json:"executable_sha256"`
	// UnitDigest covers the files that a stack generated for the unit, if one did.
	UnitDigest string `json:"unit_sha256,omitempty"`
}
