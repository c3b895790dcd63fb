package terraform

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/hashicorp/go-version"
)

// The tools, by the names of their executables.
const (
	Terraform = "terraform"
	OpenTofu  = "tofu"
)

// Oldest is the oldest supported release series of both tools.
const Oldest = "1.9"

// ErrUnsupported marks a version older than Oldest, and a set-up that tfseal cannot seal.
var ErrUnsupported = errors.New("not supported")

// Version is what an executable says that it is.
type Version struct {
	Tool   string // Terraform or OpenTofu
	Number string // such as 1.15.5
}

func (v Version) String() string {
	if v.Tool == OpenTofu {
		return "OpenTofu " + v.Number
	}
	return "Terraform " + v.Number
}

// Check returns ErrUnsupported for a release older than Oldest.
func (v Version) Check() error {
	if !v.atLeast(Oldest) {
		return fmt.Errorf("%s is %w: use %s or later", v, ErrUnsupported, Oldest)
	}
	return nil
}

// Inherits reports whether Requirements.Inherited bind this release.
func (v Version) Inherits() bool { return !v.atLeast(ignoresTerraformConstraints) }

func (v Version) atLeast(series string) bool {
	number, err := version.NewVersion(v.Number)
	return err == nil && number.Core().GreaterThanOrEqual(version.Must(version.NewVersion(series)))
}

var versionLine = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v(\d+\.\d+\.\d+\S*)`)

// Version asks the executable, once. It refuses a release older than Oldest,
// and so does every method that starts a process.
func (r *Root) Version(ctx context.Context) (Version, error) {
	if r.version == nil {
		text, err := r.capture(ctx, r.command("version", "version"))
		if err != nil {
			return Version{}, err
		}
		match := versionLine.FindStringSubmatch(text)
		if match == nil {
			return Version{}, fmt.Errorf("%s is neither Terraform nor OpenTofu: its version command names neither", r.cfg.Path)
		}
		r.version = &Version{Tool: Terraform, Number: match[2]}
		if match[1] == "OpenTofu" {
			r.version.Tool = OpenTofu
		}
	}
	return *r.version, r.version.Check()
}

// prepare learns what every command depends on: the version and the root's HCL.
func (r *Root) prepare(ctx context.Context) error {
	v, err := r.Version(ctx)
	if err != nil || r.module != nil {
		return err
	}
	r.module, err = r.inspect(v.Tool)
	return err
}
