// Package scaffold writes the files with which a repository starts to use tfseal.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	md "github.com/tfseal/tfseal/internal/markdown"
)

// WorkflowPath is where the caller workflow goes.
const WorkflowPath = ".github/workflows/terraform.yml"

var (
	// ErrOption is matched by the error for an option that cannot be used.
	ErrOption = errors.New("invalid option")
	// ErrNoRoot means that the repository has nothing to plan.
	ErrNoRoot = errors.New("no Terraform root found")
)

// Options are the choices that cannot be read from the repository.
type Options struct {
	// Uses is where tfseal is published, as OWNER/REPO@REF.
	Uses string
	// Environment takes the roots whose own cannot be guessed. The default is
	// "production", or what the repository's other roots call it.
	Environment string
	// Approval is "environment" (the default), "command" or "none".
	Approval string
	// AllowSelfApproval is for a maintainer who works alone.
	AllowSelfApproval bool
	// Branch is the one that is applied. The default is "main".
	Branch string
	// Vendor copies tfseal's workflows into the repository. Uses must then name a commit.
	Vendor bool
	// Runtime is "container" or "host", for the copies. The default is what they have.
	Runtime string
	// Force replaces a caller and a .tfseal.yml that exist.
	Force bool
	// Getenv gives the tokens with which HCP Terraform is asked about its workspaces. It may be nil.
	Getenv func(string) string
}

// File is a file to write. Its path is slash-separated and relative to the top.
type File struct {
	Path    string
	Content []byte
	// Replaces is set for a newer version of a file that tfseal wrote.
	Replaces bool
}

// Plan returns the caller workflow and .tfseal.yml for the repository at top,
// and what is left to do, as a commented shell script. It writes nothing.
func Plan(ctx context.Context, top string, o Options) (files []File, nextSteps string, err error) {
	if err := o.check(); err != nil {
		return nil, "", err
	}
	s := &setup{Options: o}
	s.Repository, s.Ref, _ = strings.Cut(o.Uses, "@")
	s.Approval, s.Branch = cmp.Or(o.Approval, "environment"), cmp.Or(o.Branch, "main")
	copies, err := s.vendor(top)
	if err != nil {
		return nil, "", err
	}
	if o.Vendor && !o.Force && isSetUp(top) {
		steps, err := s.render("upgrade.tmpl")
		return copies, string(steps), err
	}
	if err := s.examine(ctx, top); err != nil {
		return nil, "", err
	}
	caller, callerErr := s.render("workflow.tmpl")
	settings, settingsErr := s.render("config.tmpl")
	steps, stepsErr := s.render("steps.tmpl")
	files = []File{{Path: WorkflowPath, Content: caller}, {Path: config.FileName, Content: settings}}
	return append(files, copies...), string(steps), errors.Join(callerErr, settingsErr, stepsErr)
}

// examine guesses the settings, and then reads the repository as they describe it.
func (s *setup) examine(ctx context.Context, top string) error {
	found, err := discover.Scan(top, nil, "production")
	if err != nil {
		return err
	}
	if len(found.Roots) == 0 {
		return fmt.Errorf("%w in %s: run this in a repository with .tf files or Terragrunt units", ErrNoRoot, top)
	}
	s.Templates = found.Templates
	if err := s.guess(top, found); err != nil {
		return err
	}
	draft, err := s.render("config.tmpl")
	if err != nil {
		return err
	}
	cfg, err := config.Parse(draft)
	if err != nil {
		return fmt.Errorf("the names in this repository need a %s written by hand: %w", config.FileName, err)
	}
	mapped, err := discover.Scan(top, cfg, "production")
	if err != nil {
		return err
	}
	s.takeNotes(ctx, top, mapped)
	return nil
}

var (
	usesPattern        = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+@\w[\w./+-]*$`)
	environmentPattern = regexp.MustCompile(`^\w[\w.-]*$`)
	branchPattern      = regexp.MustCompile(`^\w[\w./-]*$`)
	commitPattern      = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func (o Options) check() error {
	var rule, value string
	switch {
	case !usesPattern.MatchString(o.Uses):
		rule, value = "uses must be OWNER/REPO@REF, such as your-org/tfseal@v1", o.Uses
	case o.Environment != "" && !environmentPattern.MatchString(o.Environment):
		rule, value = "environment must be letters, digits, dots, hyphens and underscores", o.Environment
	case o.Branch != "" && !branchPattern.MatchString(o.Branch):
		rule, value = "branch must be letters, digits, dots, slashes, hyphens and underscores", o.Branch
	case !slices.Contains([]string{"", "environment", "command", "none"}, o.Approval):
		rule, value = "approval must be environment, command or none", o.Approval
	case o.Runtime != "" && !o.Vendor:
		return fmt.Errorf("%w: runtime is for vendor; without it, set the caller's input runtime", ErrOption)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s, not %q", ErrOption, rule, value)
}

// setup is what the templates show.
type setup struct {
	Options
	Repository, Ref string
	Roots           []root
	Environments    []environment // in promotion order
	Templates       []string
	Notes           []note

	// unplaced holds the roots whose names suggest no environment, and so got fallback.
	unplaced []string
	fallback string
}

// OneRoot reports whether a folder and an environment say all there is to say.
// A folder that would read as an expression stays out of the workflow.
func (s *setup) OneRoot() bool {
	return len(s.Roots) == 1 && len(s.Roots[0].Targets) == 1 && s.Roots[0].Targets[0].Plain() &&
		!strings.Contains(s.Roots[0].Dir, "${{")
}

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Delims("<%", "%>").
	Funcs(template.FuncMap{"yaml": yamlString, "glob": literalGlob, "plain": md.Plain, "join": strings.Join}).ParseFS(templateFiles, "*.tmpl"))

func (s *setup) render(name string) ([]byte, error) {
	var out bytes.Buffer
	err := templates.ExecuteTemplate(&out, name, s)
	return out.Bytes(), err
}

var (
	plainString = regexp.MustCompile(`^(\.|[A-Za-z_][\w./-]*)$`)
	yamlKeyword = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
)

func yamlString(s string) string {
	if plainString.MatchString(s) && !yamlKeyword.MatchString(s) {
		return s
	}
	return strconv.Quote(s)
}

// literalGlob returns a glob that matches only dir.
var literalGlob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]").Replace
