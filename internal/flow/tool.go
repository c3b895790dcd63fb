package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/install"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
)

type executable = install.Executable

// errNoTool marks an executable that is neither here nor to be had.
var errNoTool = install.ErrUnavailable

// choice is the tool and the version that a root asks for.
type choice struct {
	tool, version string
	// from says who asked for the version.
	from string
	// required is what the root's files ask of that tool.
	required terraform.Requirements
	// constraints are a Terragrunt unit's on its version.
	constraints []string
}

// choose settles the tool before the root's files are read, since the two tools
// read different ones. Where nothing names it, the executable's name, a
// version file or a file that only OpenTofu reads does.
func (s *session) choose(ctx context.Context, c *Checkout, w Work) (choice, error) {
	if err := s.findUnit(ctx, c); err != nil {
		return choice{}, err
	}
	chosen := choice{tool: w.Config.Tool, version: w.Config.Version, from: "terraform-version"}
	if chosen.tool == "" && strings.HasPrefix(filepath.Base(s.in.Path), terraform.OpenTofu) {
		chosen.tool = terraform.OpenTofu
	}
	module := c.Path(w.Config.Dir)
	if s.unit != nil {
		module = s.unit.fit(&chosen)
	}
	if s.in.Path == "" {
		pin, err := install.FindPin(os.DirFS(c.Top), w.Config.Dir, chosen.tool)
		if err != nil {
			return chosen, err
		}
		chosen.tool = cmp.Or(chosen.tool, pin.Tool)
		if chosen.version == "" {
			chosen.version, chosen.from = pin.Version, cmp.Or(pin.File, "required_version")
		}
	}
	chosen, err := s.fit(chosen, c, module)
	if err != nil {
		return chosen, err
	}
	if s.unit != nil {
		s.unit.toolName = chosen.tool
	}
	if len(s.in.Exclude) > 0 && chosen.tool != terraform.OpenTofu {
		return chosen, exit.Errorf(exit.Usage, "exclude is an option of OpenTofu, but the tool is Terraform; use target, or set tool to tofu")
	}
	chosen.required.Versions = append(chosen.required.Versions, chosen.constraints...)
	return chosen, nil
}

// fit reads what the module in dir requires. Terraform would plan to delete
// whatever a .tofu file declares, so it never gets such a module.
func (s *session) fit(chosen choice, c *Checkout, dir string) (choice, error) {
	open := chosen.tool == "" && s.in.Path == ""
	chosen.tool = cmp.Or(chosen.tool, terraform.Terraform)
	chosen.required = terraform.Require(chosen.tool, dir)
	file := chosen.required.OpenTofuOnly
	switch {
	case file == "" || chosen.tool == terraform.OpenTofu:
	case open:
		chosen.tool, chosen.required = terraform.OpenTofu, terraform.Require(terraform.OpenTofu, dir)
	default:
		name, _ := c.Inside(filepath.Join(dir, file))
		return chosen, exit.Errorf(exit.Usage,
			"%s is written for OpenTofu, but the tool is Terraform; set tool to tofu, or give Terraform a .tf file to read in place of each .tofu file", name)
	}
	return chosen, nil
}

func (s *session) toolForPlan(ctx context.Context, chosen choice, dir string) (executable, error) {
	if s.in.Path != "" {
		return s.givenTool()
	}
	want, err := install.ParseWant(chosen.version, chosen.required)
	if err != nil {
		return executable{}, exit.Errorf(exit.Usage, "%s: %w", chosen.from, err)
	}
	if path, ok := s.onPath(chosen.tool); ok && (want.Any() || want.Allows(s.versionOf(ctx, path, dir))) {
		return digested(path)
	}
	installer := s.installer(chosen.tool)
	version, err := installer.Resolve(ctx, want)
	if err != nil {
		return executable{}, withCure(err)
	}
	found, err := installer.Install(ctx, version)
	return found, withCure(err)
}

// toolForApply starts no process. The gate compares the digest that it returns.
func (s *session) toolForApply(ctx context.Context, m *record.Manifest) (executable, error) {
	if s.in.Path != "" {
		return s.givenTool()
	}
	var here executable
	if path, ok := s.onPath(m.Context.Tool); ok {
		if here, _ = digested(path); here.Digest != "" && here.Digest == m.Context.ExecutableDigest {
			return here, nil
		}
	}
	found, err := s.installer(m.Context.Tool).Install(ctx, m.Context.Version)
	if err != nil && here.Digest != "" {
		s.sys.Warn(fmt.Sprintf("%s is not the executable that planned, and that one could not be fetched: %v", here.Path, err))
		return here, nil
	}
	return found, withCure(err)
}

// onPath never looks in the action, where the job before and the job after
// would each find whatever their runner happens to have.
func (s *session) onPath(tool string) (string, bool) {
	if !s.sys.Local {
		return "", false
	}
	return install.Look(tool, s.sys.Getenv("PATH"))
}

func (s *session) givenTool() (executable, error) { return s.givenProgram("terraform-path", s.in.Path) }

// givenProgram finds what an input names. A bare name is looked up on PATH first.
func (s *session) givenProgram(input, given string) (executable, error) {
	path := given
	if filepath.Base(path) == path {
		if found, ok := install.Look(path, s.sys.Getenv("PATH")); ok {
			return digested(found)
		}
	}
	if !s.sys.Local && !filepath.IsAbs(path) {
		path = filepath.Join(s.sys.Getenv("GITHUB_WORKSPACE"), path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return executable{}, err
	}
	if found, ok := install.Program(path); ok {
		return digested(found)
	}
	cure := "leave " + input + " empty to have it downloaded"
	if !s.sys.Local {
		cure = "the container sees only the workspace, so copy it there, use the host action, or " + cure
	}
	return executable{}, fmt.Errorf("%s: %s is %w: there is no such executable file; %s", input, given, errNoTool, cure)
}

func digested(path string) (executable, error) {
	digest, err := install.Digest(path)
	return executable{Path: path, Digest: digest}, err
}

// versionOf is empty for a program that does not say.
func (s *session) versionOf(ctx context.Context, path, dir string) string {
	tool, err := s.sys.OpenTool(terraform.Config{Path: path, Dir: dir, Env: s.sys.Env, TempDir: s.temp})
	if err != nil {
		return ""
	}
	version, _ := tool.Version(ctx)
	return version.Number
}

func (s *session) installer(tool string) *install.Installer {
	return &install.Installer{
		Tool:     tool,
		Mirror:   s.in.Mirror,
		Key:      s.in.MirrorKey,
		Cache:    s.cache(),
		HTTP:     s.sys.HTTP,
		Sleep:    s.sys.Sleep,
		Announce: s.sys.Console.Print,
	}
}

// cache is the user's, or the session's private folder if that cannot be written.
func (s *session) cache() string {
	base := s.sys.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(cmp.Or(s.sys.Getenv("HOME"), s.sys.Getenv("USERPROFILE")), ".cache")
	}
	base = filepath.Join(base, "tfseal")
	if given := s.sys.Getenv("TFSEAL_CACHE_DIR"); filepath.IsAbs(given) {
		base = given
	} else if given != "" {
		base, _ = filepath.Abs(filepath.Join(s.sys.Getenv("GITHUB_WORKSPACE"), given)) // without one, the private folder serves
	}
	dir := filepath.Join(base, "releases")
	if filepath.IsAbs(dir) && os.MkdirAll(dir, 0o755) == nil {
		if probe, err := os.MkdirTemp(dir, "probe-"); err == nil && os.Remove(probe) == nil {
			return dir
		}
	}
	return filepath.Join(s.temp, "releases")
}

func withCure(err error) error {
	if errors.Is(err, errNoTool) {
		return fmt.Errorf("%w; check terraform-version, name a terraform-mirror that can be reached, or install the tool and set terraform-path", err)
	}
	return err
}

// noCredentials matches what the clouds' libraries say when they find no login.
var noCredentials = regexp.MustCompile(`(?i)no valid credential sources|failed to get shared config profile|could not find default credentials|` +
	`no credentials loaded|az login|"az": executable file not found|required token could not be found`)

// homeHint is for a runner whose login is in its home folder, which the container does not see.
func (s *session) homeHint(failure *terraform.Error) string {
	lacksLogin := slices.ContainsFunc(failure.Diagnostics, func(d terraform.Diagnostic) bool { return noCredentials.MatchString(d.String()) })
	if !lacksLogin || s.sys.Getenv("GITHUB_WORKSPACE") != containerWorkspace {
		return ""
	}
	return " (it found no credentials; if they are in the runner's home folder, which the container does not see, set runtime: host)"
}
