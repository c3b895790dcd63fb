package discover

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// Dependency is a root that another depends on.
type Dependency struct {
	Name        string `json:"name"`
	Environment string `json:"environment"`
	// FoundAt is the file and line of the block that reads its outputs. It is
	// empty for a dependency that depends-on names.
	FoundAt string `json:"found_at,omitempty"`

	root int // in Roots
}

// Upstream returns the roots that root depends on: those that its depends-on
// names, those whose state it reads, and a Terragrunt unit's dependencies. They
// never form a cycle.
func (r *Repository) Upstream(root config.Root) []config.Root {
	var upstream []config.Root
	for _, d := range r.Dependencies(root) {
		upstream = append(upstream, r.Roots[d.root])
	}
	return upstream
}

// Dependencies is Upstream, with where each was found. Callers must not change it.
func (r *Repository) Dependencies(root config.Root) []Dependency {
	if i, ok := r.positions[identify(root)]; ok {
		return r.dependencies[i]
	}
	return nil
}

// HasDependents reports whether root is upstream of another.
func (r *Repository) HasDependents(root config.Root) bool {
	i, ok := r.positions[identify(root)]
	return ok && r.depended[i]
}

func (r *Repository) findDependencies() {
	r.dependencies = make([][]Dependency, len(r.Roots))
	states := r.indexStates()
	for i, root := range r.Roots {
		for _, name := range slices.Sorted(slices.Values(root.DependsOn)) {
			r.link(i, r.beside(root, r.byName[name]), "")
		}
		for _, read := range r.analyses[i].Reads {
			r.link(i, r.ownerOf(read, root, states), read.At)
		}
		if unit := r.analyses[i].Unit; unit != nil {
			r.linkUnit(i, unit)
		}
	}
	r.breakCycles()
	r.depended = make([]bool, len(r.Roots))
	for _, dependencies := range r.dependencies {
		for _, d := range dependencies {
			r.depended[d.root] = true
		}
	}
}

func (r *Repository) linkUnit(i int, unit *tgconfig.Unit) {
	for _, d := range unit.Dependencies {
		if d.Disabled() {
			continue
		}
		if d.Dir == "" {
			r.doubt(r.Roots[i], d.At, "the unit that it depends on is not known before the plan")
		}
		var candidates []int
		for _, root := range r.byDir[r.index.Resolve(d.Dir)] {
			candidates = append(candidates, r.positions[identify(root)])
		}
		if d.Dir != "" {
			r.link(i, r.beside(r.Roots[i], candidates), d.At)
		}
	}
}

func (r *Repository) link(from int, to []int, at string) {
	for _, i := range to {
		linked := slices.ContainsFunc(r.dependencies[from], func(d Dependency) bool { return d.root == i })
		if i != from && !linked {
			r.dependencies[from] = append(r.dependencies[from], Dependency{r.Roots[i].Name, r.Roots[i].Environment, at, i})
		}
	}
}

// beside narrows candidates to those in root's environment, if there are any.
func (r *Repository) beside(root config.Root, candidates []int) []int {
	same := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
		return !strings.EqualFold(r.Roots[i].Environment, root.Environment)
	})
	if len(same) > 0 {
		return same
	}
	return candidates
}

// stateIndex finds the roots that keep their state under one key.
type stateIndex struct {
	addresses []terraform.Address // of Roots
	byObject  map[[2]string][]int
}

func (r *Repository) indexStates() stateIndex {
	states := stateIndex{byObject: map[[2]string][]int{}}
	for i, root := range r.Roots {
		own := r.State(root)
		address := r.address(own, root)
		states.addresses = append(states.addresses, address)
		if isKnown(address.Object) {
			key := [2]string{address.Store, address.Object}
			states.byObject[key] = append(states.byObject[key], i)
		}
	}
	return states
}

// State describes a root's state, with its backend-config laid over its backend block.
func (r *Repository) State(root config.Root) source.State {
	declared := r.Analysis(root).State
	state := source.State{Backend: declared.Backend, Settings: map[string]string{}, Workspace: root.Workspace}
	maps.Copy(state.Settings, declared.Settings)
	for _, item := range root.BackendConfig {
		if name, value, ok := strings.Cut(item, "="); ok {
			state.Settings[strings.TrimSpace(name)] = value
			continue
		}
		for name, value := range r.index.Values(path.Join(root.Dir, item)) {
			state.Set(name, value)
		}
	}
	return state
}

func (r *Repository) address(state source.State, in config.Root) terraform.Address {
	return terraform.StateAddress(state.Backend, state.Settings, state.Workspace, path.Join(r.index.Top(), r.index.Resolve(in.Dir)))
}

func isKnown(setting string) bool {
	return setting != "" && !strings.Contains(setting, tfconfig.Unknown)
}

// ownerOf returns the root whose state a block reads, or none. The key must be
// the same. The bucket and its like may be open on either side, as they are in
// a partial configuration, if only one root then fits.
func (r *Repository) ownerOf(read source.State, reader config.Root, states stateIndex) []int {
	address := r.address(read, reader)
	if read.Backend == "" || !isKnown(address.Object) {
		r.doubt(reader, read.At, "the state that it reads depends on values that are not in the repository")
		return nil
	}
	var fitting, certain []int
	for _, i := range states.byObject[[2]string{address.Store, address.Object}] {
		fits, open := compare(address.Container, states.addresses[i].Container)
		if fits {
			fitting = append(fitting, i)
		}
		if fits && !open {
			certain = append(certain, i)
		}
	}
	if len(certain) > 0 {
		fitting = certain
	}
	if fitting = r.beside(reader, fitting); len(fitting) > 1 {
		r.doubt(reader, read.At, fmt.Sprintf("the state that it reads could be that of %s or of %s", r.label(fitting[0]), r.label(fitting[1])))
		return nil
	}
	return fitting
}

// compare reports whether two containers may be one, and whether only because
// a setting is not known.
func compare(a, b map[string]string) (fits, open bool) {
	for name, value := range a {
		switch {
		case isKnown(value) && isKnown(b[name]) && value != b[name]:
			return false, false
		case value != b[name] || value == tfconfig.Unknown:
			open = true
		}
	}
	return true, open
}

// doubt says nothing of a root whose dependencies .tfseal.yml lists.
func (r *Repository) doubt(reader config.Root, at, why string) {
	if len(reader.DependsOn) == 0 {
		r.note(reader, fmt.Sprintf("%s: %s. If it belongs to this repository, name its root under depends-on for %s.", at, why, reader.Name))
	}
}

func (r *Repository) label(i int) string {
	return fmt.Sprintf("%s (%s)", r.Roots[i].Name, r.Roots[i].Environment)
}
