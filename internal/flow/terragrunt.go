package flow

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/install"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/terragrunt"
	"github.com/tfseal/tfseal/internal/tgconfig"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// ErrUpstreamMissing marks a root that cannot be planned until a root that it
// depends on has been applied: its plan would rest on mock outputs, or on none.
var ErrUpstreamMissing = terragrunt.ErrUpstreamMissing

// defaultTerragrunt is the release that is downloaded where nothing names one.
const defaultTerragrunt = "1.0.6"

// unit is a session's root, if that is a Terragrunt unit.
type unit struct {
	checkout *Checkout
	program  terragrunt.Program
	sealed   record.Terragrunt
	// toolName is terraform or tofu.
	toolName string
	// written is what the unit's files say, once its stack has been generated.
	written *tgconfig.Unit
	// tool is the session's.
	tool     *terragrunt.Unit
	findings []review.Reported
}

// isUnit reports whether a root's folder is a Terragrunt unit's, or will be.
func (c *Checkout) isUnit(dir string) bool {
	_, generated := tgconfig.StackOf(dir)
	return generated || slices.ContainsFunc([]string{"", ".json"}, func(extension string) bool {
		_, err := os.Stat(c.Path(path.Join(dir, tgconfig.UnitFile+extension)))
		return err == nil
	})
}

// readUnit reads a unit as it is on disk, with the job's environment.
func (s *session) readUnit(c *Checkout, dir string) *tgconfig.Unit {
	reader := &tgconfig.Reader{
		Top: filepath.ToSlash(c.Top),
		Content: func(name string) ([]byte, bool) {
			data, err := os.ReadFile(c.Path(name))
			return data, err == nil
		},
		Exists: func(name string) bool {
			_, err := os.Stat(c.Path(name))
			return err == nil
		},
		Getenv: func(name string) (string, bool) { return s.getenv(name), s.getenv(name) != "" },
	}
	return reader.Unit(dir)
}

// findUnit gets Terragrunt and generates the stacks that a unit needs. It does
// nothing for any other root.
func (s *session) findUnit(ctx context.Context, c *Checkout) error {
	if !c.isUnit(s.root) {
		return nil
	}
	written := s.readUnit(c, s.root)
	if written == nil {
		return exit.Errorf(exit.Usage, "no stack generates %s; tfseal discover lists the units", s.root)
	}
	pin, err := install.FindPin(os.DirFS(c.Top), s.root, install.Terragrunt)
	if err != nil {
		return err
	}
	s.unit = &unit{checkout: c}
	if err := s.terragruntForPlan(ctx, strings.TrimPrefix(cmp.Or(s.in.TerragruntVersion, pin.Version), "v"), written.Version); err != nil {
		return err
	}
	s.unit.sealed.UnitDigest, err = s.generate(ctx)
	return err
}

// terragruntForPlan takes terragrunt-path, else the one on PATH if it will do, else a download.
func (s *session) terragruntForPlan(ctx context.Context, asked, constraint string) error {
	if s.in.TerragruntPath != "" {
		found, err := s.givenProgram("terragrunt-path", s.in.TerragruntPath)
		if err != nil {
			return err
		}
		return s.useTerragrunt(ctx, found)
	}
	if file, ok := s.onPath(install.Terragrunt); ok {
		found, err := digested(file)
		if err == nil && s.useTerragrunt(ctx, found) == nil && (asked == "" || asked == s.unit.sealed.Version) {
			return nil
		}
	}
	if allowed, err := version.NewConstraint(constraint); asked == "" && err == nil && !allowed.Check(version.Must(version.NewVersion(defaultTerragrunt))) {
		return exit.Errorf(exit.Usage, "the unit asks for Terragrunt %s; name a release in terragrunt-version, or in a .terragrunt-version file", constraint)
	}
	asked = cmp.Or(asked, defaultTerragrunt)
	found, err := s.installTerragrunt(ctx, asked)
	if err != nil {
		return err
	}
	if err := s.useTerragrunt(ctx, found); err != nil {
		return err
	}
	// Its signed checksums name no version, so a mirror could pass off another release.
	if said := s.unit.sealed.Version; said != asked && said != "latest" {
		return fmt.Errorf("the download of Terragrunt %s is %w: it says that it is %s", asked, install.ErrUntrusted, said)
	}
	s.unit.sealed.Version = asked
	return nil
}

func (s *session) installTerragrunt(ctx context.Context, number string) (executable, error) {
	s.sys.installing.Lock()
	defer s.sys.installing.Unlock()
	found, err := s.installer(install.Terragrunt).Install(ctx, number)
	if isMissing(err) {
		err = fmt.Errorf("%w; check terragrunt-version, name a terraform-mirror that has Terragrunt, or install it and set terragrunt-path", err)
	}
	return found, err
}

func (s *session) useTerragrunt(ctx context.Context, found executable) (err error) {
	env := terraform.Config{Env: s.sys.Env, Extra: s.in.TerraformEnv}.Environ()
	u := s.unit
	u.program = terragrunt.Program{Path: found.Path, Env: env, TempDir: s.temp, Secrets: s.secrets}
	u.sealed.ExecutableDigest = found.Digest
	u.sealed.Version, err = u.program.Version(ctx)
	if number, parseErr := version.NewVersion(u.sealed.Version); parseErr == nil && number.Core().LessThan(version.Must(version.NewVersion(terragrunt.Oldest))) {
		return exit.Errorf(exit.Usage, "Terragrunt %s is %w: set terragrunt-version to %s or later", number, terraform.ErrUnsupported, defaultTerragrunt)
	}
	return err
}

// generate generates the stacks of the unit and of all that it depends on. If the
// unit is a stack's, it returns the digest of its files.
func (s *session) generate(ctx context.Context) (string, error) {
	u := s.unit
	for queue, i := []string{s.root}, 0; i < len(queue); i++ {
		if err := s.generateStackOf(ctx, queue[i]); err != nil {
			return "", err
		}
		written := s.readUnit(u.checkout, queue[i])
		if written == nil {
			continue // Terragrunt reports it
		}
		u.written = cmp.Or(u.written, written)
		for _, d := range written.Dependencies {
			if d.Dir != "" && !d.Disabled() && !slices.Contains(queue, d.Dir) {
				queue = append(queue, d.Dir)
			}
		}
	}
	if u.written == nil {
		return "", exit.Errorf(exit.Usage, "there is no Terragrunt unit in %s", s.root)
	}
	if _, generated := tgconfig.StackOf(s.root); !generated {
		return "", nil
	}
	return terragrunt.DigestGenerated(u.checkout.Path(s.root))
}

func (s *session) generateStackOf(ctx context.Context, dir string) error {
	stack, generated := tgconfig.StackOf(dir)
	folder := s.unit.checkout.Path(stack)
	if _, done := s.sys.generated.Load(folder); done || !generated {
		return nil
	}
	err := s.step("generate the stack for", func(progress io.Writer) error { return s.unit.program.Generate(ctx, folder, progress) })
	if err == nil {
		s.sys.generated.Store(folder, true)
	}
	return err
}

// fit adds what the unit says of the tool, and returns the folder of its module, if that is local.
func (u *unit) fit(chosen *choice) string {
	binary := filepath.Base(u.written.Binary)
	if chosen.tool == "" && (binary == terraform.OpenTofu || binary == terraform.Terraform) {
		chosen.tool = binary
	}
	if u.written.ToolVersion != "" {
		chosen.constraints = []string{u.written.ToolVersion}
	}
	return u.checkout.Path(cmp.Or(u.written.Module, u.written.Dir))
}

func (u *unit) open(config terraform.Config) (Tool, error) {
	var err error
	u.program.ToolName = u.toolName
	u.tool, err = terragrunt.Open(u.program, config)
	return u.tool, err
}

// seal returns what the manifest says of Terragrunt. u may be nil.
func (u *unit) seal() *record.Terragrunt {
	if u == nil {
		return nil
	}
	return &u.sealed
}

// inspect refuses a plan from mock outputs, and finds the hooks. u may be nil.
func (u *unit) inspect(ctx context.Context) (err error) {
	if u != nil {
		u.findings, err = u.tool.Inspect(ctx, u.checkout.Top, u.written)
	}
	return err
}

// workDir is the folder that the tool runs in.
func (s *session) workDir() string {
	if s.unit != nil {
		return s.unit.tool.WorkDir()
	}
	return s.config.Dir
}

// made names the files that planning made in Terragrunt's cache. u may be nil.
func (u *unit) made() []string {
	if u == nil {
		return nil
	}
	var names []string
	for _, file := range u.tool.Made() {
		if name, ok := u.checkout.Inside(file); ok {
			names = append(names, name)
		}
	}
	return names
}

// withSource adds a unit's remote source to the digest of the remote modules. u may be nil.
func (u *unit) withSource(modules source.Tree, carried []string) (source.Tree, error) {
	if u == nil || u.written.Module != "" {
		return modules, nil
	}
	var ignore []string
	for _, name := range carried {
		ignore = append(ignore, u.checkout.Path(name))
	}
	fetched, err := u.tool.Fetched(ignore)
	const key = "terraform.source"
	return modules.With(source.Tree{Files: map[string]string{key: fetched.Digest}}, key), err
}

// inCache reports whether a carried file lies where Terragrunt's init has yet to put the source.
func inCache(name string) bool { return strings.Contains("/"+name, "/"+tgconfig.CacheFolder+"/") }

// prepareUnit adds Terragrunt's checks to the others, and runs it only once they have passed.
func (a *applying) prepareUnit(ctx context.Context, checks record.Checks) record.Checks {
	planned := a.manifest.Context.Terragrunt
	if planned == nil || len(checks.Failed()) > 0 {
		return checks
	}
	found, err := a.terragruntForApply(ctx, planned)
	here := gate.Fact{Value: found.Digest, Err: err}
	if isMissing(err) {
		here.Err = gate.MissingProgram{Err: err}
	}
	moved := a.checkout.Path(a.root) != a.manifest.Context.Directory && slices.ContainsFunc(a.digests.carried, inCache)
	checks = append(checks, gate.SameTerragrunt(a.manifest, here, moved)...)
	if a.VerifyOnly || len(checks.Failed()) > 0 {
		return checks
	}
	a.unit = &unit{checkout: a.checkout, toolName: a.manifest.Context.Tool}
	a.digests.unit = a.unit
	if err := a.useTerragrunt(ctx, found); err != nil {
		return append(checks, a.failed("set-up", err)...)
	}
	digest, err := a.generate(ctx)
	if err != nil {
		return append(checks, a.failed("set-up", err)...)
	}
	if _, generated := tgconfig.StackOf(a.root); !generated {
		return checks
	}
	return append(checks, gate.SameUnit(a.manifest, digest)...)
}

// terragruntForApply starts no process. The gate compares the digest that it returns.
func (s *session) terragruntForApply(ctx context.Context, planned *record.Terragrunt) (executable, error) {
	if s.in.TerragruntPath != "" {
		return s.givenProgram("terragrunt-path", s.in.TerragruntPath)
	}
	var here executable
	if file, ok := s.onPath(install.Terragrunt); ok {
		here, _ = digested(file) // one that cannot be read is not the planned one
	}
	if here.Digest == planned.ExecutableDigest {
		return here, nil
	}
	found, err := s.installTerragrunt(ctx, planned.Version)
	if err != nil && here.Digest != "" {
		return here, nil
	}
	return found, err
}
