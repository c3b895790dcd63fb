package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/hcp"
	"github.com/tfseal/tfseal/internal/install"
	"github.com/tfseal/tfseal/internal/terraform"
)

// note is one thing that init guessed, could not guess, or cannot plan, with all that it holds for.
type note struct {
	text  string
	items []string
}

const (
	lineWidth  = 84
	shownItems = 8
)

// Lines wraps the text, and lists the first few items below it.
func (n note) Lines() []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(n.text) {
		last := &lines[len(lines)-1]
		if len(*last)+len(word) > lineWidth {
			lines = append(lines, word)
		} else {
			*last = strings.TrimSpace(*last + " " + word)
		}
	}
	for _, item := range n.items[:min(len(n.items), shownItems)] {
		lines = append(lines, "  "+item)
	}
	if len(n.items) > shownItems {
		lines = append(lines, fmt.Sprintf("  and %d more", len(n.items)-shownItems))
	}
	return lines
}

func (s *setup) note(text string, items ...string) {
	if len(items) == 0 {
		return
	}
	i := slices.IndexFunc(s.Notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i, s.Notes = len(s.Notes), append(s.Notes, note{text: text})
	}
	for _, item := range items {
		if !slices.Contains(s.Notes[i].items, item) {
			s.Notes[i].items = append(s.Notes[i].items, item)
		}
	}
}

// takeNotes says what cannot be planned, then what could not be guessed, then what was.
func (s *setup) takeNotes(ctx context.Context, top string, repo *discover.Repository) {
	s.note("Could not be read:", repo.Problems...)
	s.noteServices(repo.Services(ctx, s.Getenv))
	for _, root := range repo.Roots {
		s.noteState(repo, root)
	}
	for _, root := range repo.Roots {
		s.noteTool(top, repo, root)
	}
	for _, root := range repo.Roots {
		s.noteInputs(repo, root)
	}
	s.note("Not guessed: no root loads these variable files. Add each to the var-files of its root.", repo.UnusedVarFiles()...)
	s.note("Not known before the plan. tfseal discover lists them all:", repo.Notes(repo.Roots...)...)
	s.noteGuesses()
	s.noteDependencies(repo)
}

func (s *setup) noteServices(services []discover.Service) {
	for _, service := range services {
		name := service.Root.Name
		switch {
		case service.Err == nil:
		case errors.Is(service.Err, terraform.ErrRemoteExecution):
			s.note("Cannot be planned: HCP Terraform makes their plans on its own machines, where tfseal cannot seal them. Set each workspace's execution mode to Local.", name)
		case errors.Is(service.Err, terraform.ErrNoWorkspace):
			s.note("Cannot be planned: their HCP Terraform workspaces do not exist, or the token may not read them.", name)
		case errors.Is(service.Err, discover.ErrUnnamed):
			s.note("Not guessed: these use HCP Terraform, and their files do not name one workspace. Set workspace for each environment. Its execution mode must be Local.", name)
		default:
			s.note("These use HCP Terraform, and can be planned only if the workspace's execution mode is Local. That could not be checked: tfseal doctor does it, given "+
				hcp.TokenVariable(service.Workspace.Host)+".", name)
		}
	}
}

func (s *setup) noteState(repo *discover.Repository, root config.Root) {
	state, unit := repo.State(root), repo.Analysis(root).Unit
	switch {
	case unit != nil && (state.Backend != "" || unit.Module == "" || unit.Generates):
	case state.Backend == "" || state.Backend == "local" && !filepath.IsAbs(state.Settings["path"]):
		s.note("Cannot be planned on GitHub: their state would be lost with the runner. Give each a backend, or move it to ignore if it is a module.", root.Name)
	case state.Backend == "state_store":
		s.note("Cannot be planned: tfseal does not support a state_store block.", root.Name)
	case slices.Contains([]string{"s3", "gcs", "azurerm", "oss", "cos", "oci"}, state.Backend) && cmp.Or(state.Settings["bucket"], state.Settings["container_name"]) == "",
		slices.Contains([]string{"s3", "azurerm"}, state.Backend) && state.Settings["key"] == "":
		s.note("Not guessed: their backend blocks leave the bucket or the key open. Add backend-config for each environment.", root.Name)
	}
}

// noteTool finds the roots that ask for a release older than tfseal supports.
func (s *setup) noteTool(top string, repo *discover.Repository, root config.Root) {
	pin, _ := install.FindPin(os.DirFS(top), root.Dir, root.Tool) // the plan reports a file that cannot be read
	tool, module := cmp.Or(root.Tool, pin.Tool), root.Dir
	if unit := repo.Analysis(root).Unit; unit != nil {
		module = cmp.Or(unit.Module, root.Dir)
		if tool == "" && unit.Binary == "" {
			s.note("Guessed: these Terragrunt units run Terraform. Terragrunt by itself prefers OpenTofu; for that, set tool to tofu.", root.Name)
		}
	}
	want, err := install.ParseWant(pin.Version, terraform.Require(tool, filepath.Join(top, module)))
	if errors.Is(err, terraform.ErrUnsupported) || err == nil && want.TooOld() {
		s.note("Cannot be planned: they ask for a release older than "+terraform.Oldest+", in required_version or a version file.", root.Name)
	}
}

func (s *setup) noteInputs(repo *discover.Repository, root config.Root) {
	found := repo.Analysis(root)
	if found.UsesWorkspace && root.Workspace == "" && !terraform.IsService(found.State.Backend) {
		s.note("Not guessed: these use terraform.workspace, and would be planned in the workspace \"default\". List their environments, each with its workspace.", root.Name)
	}
	if len(found.Unset) > 0 {
		names := strings.Join(found.Unset[:min(len(found.Unset), 3)], ", ")
		if len(found.Unset) > 3 {
			names += fmt.Sprintf(" and %d more", len(found.Unset)-3)
		}
		s.note("Not guessed: these have variables with no value. Add var-files, or set TF_VAR_ lines in the secret plan-env.", root.Name+": "+names)
	}
}

func (s *setup) noteGuesses() {
	for _, r := range s.Roots {
		if r.GuessedFrom != "" {
			s.note("Guessed: an environment from one word of a folder's name. A wrong one gives the root the wrong approvers.", r.Dir+": "+r.Targets[0].Environment)
		}
		if r.Tool != "" {
			s.note("Guessed: OpenTofu, from the lock file.", r.Dir)
		}
		for _, t := range r.Targets {
			if t.Workspace != "" {
				s.note("Guessed: a workspace for each variable file, named after its environment. A plan fails if the backend has none of that name.", r.Dir)
			}
		}
	}
	if s.Environment == "" && !s.OneRoot() {
		s.note("Guessed: the environment "+s.fallback+", since their names suggest none.", s.unplaced...)
	}
	s.note("Guessed: these are templates, and are listed under ignore.", s.Templates...)
}

func (s *setup) noteDependencies(repo *discover.Repository) {
	upstream := map[string][]string{}
	for _, root := range repo.Roots {
		for _, other := range repo.Upstream(root) {
			upstream[root.Dir] = append(upstream[root.Dir], other.Name)
		}
	}
	for i := range s.Roots {
		r := &s.Roots[i]
		r.DependsOn = slices.Compact(slices.Sorted(slices.Values(upstream[r.Dir])))
		if len(r.DependsOn) > 0 {
			s.note("Found: these read other roots' outputs, and are applied after them. They need no depends-on.", r.Dir+": "+strings.Join(r.DependsOn, ", "))
		}
	}
}
