package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Root is one root module in one environment.
type Root struct {
	Name string `json:"name"`
	// Dir is slash-separated and relative to the repository: "." for its top.
	Dir         string `json:"dir"`
	Environment string `json:"environment"`
	Workspace   string `json:"workspace,omitempty"`
	// VarFiles, Carry and the files in BackendConfig are relative to Dir.
	// BackendConfig also holds key=value settings.
	VarFiles      []string `json:"var_files,omitempty"`
	BackendConfig []string `json:"backend_config,omitempty"`
	Tool          string   `json:"tool,omitempty"`
	Version       string   `json:"version,omitempty"`
	// Paths are further source globs, relative to the repository.
	Paths []string `json:"paths,omitempty"`
	Carry []string `json:"carry,omitempty"`
	// DependsOn holds names of other roots.
	DependsOn []string `json:"depends_on,omitempty"`
	// ExportOutputs names the Terraform outputs that a run hands on.
	ExportOutputs []string `json:"export_outputs,omitempty"`
	Job           Job      `json:"job,omitzero"`
}

// Expand returns a Root for each root and environment, in promotion order.
// Environments that the file does not list come last, in order of first use.
//
// dirs are the root folders that were found in the repository. Globs choose
// among those that are not ignored, and a file without roots takes them all.
// An entry that names one folder is a root whether or not it is among dirs.
func (f *File) Expand(dirs []string, defaultEnvironment string) ([]Root, error) {
	x := expansion{owners: map[[2]string]*Entry{}, policies: map[[2]string]*Entry{}}
	candidates, entries := f.candidates(dirs), f.Roots
	if len(entries) == 0 {
		entries = []Entry{{Path: "**"}}
	}
	for i := range entries {
		e := &entries[i]
		targets := e.Environments
		if len(targets) == 0 {
			targets = []Target{{Name: defaultEnvironment}}
		}
		for _, dir := range e.folders(candidates) {
			for _, t := range targets {
				x.include(e, e.root(dir, f.Environment(t.Name), t.Inputs))
			}
		}
	}
	x.checkDependencies()
	if err := x.err(); err != nil {
		return nil, err
	}
	f.sortForPromotion(x.roots)
	return x.roots, nil
}

// Unlisted returns the folders among dirs that are neither mapped nor ignored.
func (f *File) Unlisted(dirs []string) []string {
	if len(f.Roots) == 0 {
		return nil
	}
	candidates, mapped := f.candidates(dirs), map[string]bool{}
	for i := range f.Roots {
		for _, dir := range f.Roots[i].folders(candidates) {
			mapped[dir] = true
		}
	}
	return slices.DeleteFunc(candidates, func(dir string) bool { return mapped[dir] })
}

func (f *File) candidates(dirs []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(dirs))), f.ignores)
}

func (f *File) ignores(dir string) bool {
	return slices.ContainsFunc(f.Ignore, func(pattern string) bool { return matches(pattern, dir) })
}

// matches keeps "*" from taking the repository's top, which is spelt ".", for
// one of the folders inside it.
func matches(pattern, dir string) bool {
	if dir == "." {
		return pattern == "." || pattern == "**"
	}
	return doublestar.MatchUnvalidated(pattern, dir)
}

func (e *Entry) isGlob() bool { return strings.ContainsAny(e.Path, "*?[{") }

func (e *Entry) folders(candidates []string) []string {
	if !e.isGlob() {
		return []string{e.Path}
	}
	var found []string
	for _, dir := range candidates {
		if matches(e.Path, dir) {
			found = append(found, dir)
		}
	}
	return found
}

func (e *Entry) root(dir string, env Environment, own Inputs) Root {
	root := Root{
		Name:          cmp.Or(e.Name, dir),
		Dir:           dir,
		Environment:   env.Name,
		Workspace:     fill(env.Name, cmp.Or(own.Workspace, e.Workspace))[0],
		VarFiles:      fill(env.Name, slices.Concat(e.VarFiles, own.VarFiles)...),
		BackendConfig: fill(env.Name, slices.Concat(e.BackendConfig, own.BackendConfig)...),
		Tool:          e.Tool,
		Version:       e.Version,
		Paths:         slices.Clone(e.Paths),
		Carry:         slices.Clone(e.Carry),
		DependsOn:     slices.Clone(e.DependsOn),
		ExportOutputs: slices.Clone(e.ExportOutputs),
		Job:           mergeJobs(env.Name, env.Job, e.Job, own.Job),
	}
	if e.isGlob() {
		// "Every stack depends on the network" does not mean the network too.
		root.DependsOn = slices.DeleteFunc(root.DependsOn, func(name string) bool { return name == root.Name })
	}
	return root
}

type expansion struct {
	faults
	roots []Root
	lines []int // of each root's entry
	// The first entry for each name and for each folder, by environment.
	owners, policies map[[2]string]*Entry
}

func (x *expansion) include(e *Entry, root Root) {
	environment := strings.ToLower(root.Environment)
	name, dir := [2]string{root.Name, environment}, [2]string{root.Dir, environment}
	owner, other := x.owners[name], x.policies[dir]
	switch {
	case owner == e:
		x.add(e.line, "name %s would stand for several folders that match %s; remove it", quote(e.Name), quote(e.Path))
	case owner != nil:
		x.add(e.line, "root %s in environment %s is already defined on line %d; remove one, or give it another name",
			quote(root.Name), quote(root.Environment), owner.line)
	case other != nil && !samePolicy(e, other):
		x.add(e.line, "folder %s in environment %s has another scope, exceptions, stateful-types, policies or checks on line %d; make them equal",
			quote(root.Dir), quote(root.Environment), other.line)
	}
	x.owners[name], x.policies[dir] = e, e
	x.checkInputs(e.line, root.Dir, Inputs{VarFiles: root.VarFiles, BackendConfig: root.BackendConfig})
	x.checkInside(e.line, root.Dir, root.Carry)
	x.roots = append(x.roots, root)
	x.lines = append(x.lines, e.line)
}

func samePolicy(a, b *Entry) bool {
	return reflect.DeepEqual(a.Scope, b.Scope) && reflect.DeepEqual(a.Exceptions, b.Exceptions) &&
		slices.Equal(a.StatefulTypes, b.StatefulTypes) && slices.Equal(a.PolicyFolders, b.PolicyFolders) &&
		slices.Equal(a.CheckList, b.CheckList)
}

func (x *expansion) checkDependencies() {
	needs, lines := map[string][]string{}, map[string]int{}
	for i, root := range x.roots {
		needs[root.Name] = append(needs[root.Name], root.DependsOn...)
		lines[root.Name] = x.lines[i]
	}
	names := slices.Sorted(maps.Keys(needs))
	for i, root := range x.roots {
		for _, name := range root.DependsOn {
			if _, ok := needs[name]; !ok {
				x.add(x.lines[i], "depends-on names %s, which is not a root; %s", quote(name), x.hint(name, names))
			}
		}
	}
	if cycle := findCycle(names, needs); cycle != nil {
		x.add(lines[cycle[0]], "depends-on forms a cycle: %s; remove one link", strings.Join(cycle, " -> "))
	}
}

// findCycle returns a path that ends where it starts, or nil.
func findCycle(names []string, needs map[string][]string) []string {
	finished := map[string]bool{} // false while a name is on the trail
	var visit func(trail, next []string) []string
	visit = func(trail, next []string) []string {
		for _, name := range next {
			done, started := finished[name]
			if done {
				continue
			}
			if started {
				return append(trail[slices.Index(trail, name):], name)
			}
			finished[name] = false
			if cycle := visit(append(trail, name), needs[name]); cycle != nil {
				return cycle
			}
			finished[name] = true
		}
		return nil
	}
	return visit(make([]string, 0, len(names)+1), names)
}

// sortForPromotion also gives each environment one spelling.
func (f *File) sortForPromotion(roots []Root) {
	order := &File{Environments: slices.Clone(f.Environments)}
	rank := map[string]int{}
	for i, root := range roots {
		at := order.environmentIndex(root.Environment)
		if at < 0 {
			at = len(order.Environments)
			order.Environments = append(order.Environments, Environment{Name: root.Environment})
		}
		roots[i].Environment = order.Environments[at].Name
		rank[roots[i].Environment] = at
	}
	slices.SortStableFunc(roots, func(a, b Root) int { return cmp.Compare(rank[a.Environment], rank[b.Environment]) })
}
