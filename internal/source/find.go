package source

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// Options holds what a root's Terraform files cannot tell about its scope.
type Options struct {
	// VarFiles and BackendFiles are relative to the root, as Terraform takes
	// them. An absolute path outside the repository is left out.
	VarFiles, BackendFiles []string
	// Extra holds further files, folders and globs, relative to the top.
	Extra []string
	// OtherRoots holds folders, relative to the top, that are roots even if
	// they have no backend block. The root itself may be among them.
	OtherRoots []string
	// OtherFiles holds the variable and backend files of this folder's other
	// environments, relative to the root.
	OtherFiles []string
	// Workspace is the root's workspace, if it is not the default one.
	Workspace string `json:",omitempty"`
}

// Analysis is what a root's files say about the rest of the repository.
type Analysis struct {
	Scope Scope
	// Problems holds a line for each file that does not parse. Scope is then
	// what the other files give.
	Problems []string
	// Unresolved holds the file and line of each read whose path could be anywhere.
	Unresolved []string
	// State is the root's own, without -backend-config. Its Backend is empty if it has none.
	State State
	// Reads holds the states that it reads. Backend is empty where nothing is known of one.
	Reads []State
	// Unset names the root's variables that have no default, and no value in its files.
	Unset []string
	// UsesWorkspace is whether one of its modules refers to terraform.workspace.
	UsesWorkspace bool
	// Unit is nil unless the root is a Terragrunt unit.
	Unit *tgconfig.Unit
}

// versionFiles choose the tool's version, from the root or any folder above it.
var versionFiles = []string{".opentofu-version", ".terraform-version", ".tool-versions"}

// FindScope returns the scope of the root in rootDir: its folder, its local
// modules, the paths that their expressions and variable files give,
// the files that options name,
// the version files, and what symbolic links among these lead to.
//
// Nested roots, .github and other environments' files are left out unless
// something mentions them. If a file does not parse, or a local module's source
// is computed, the scope is the whole repository. A local module above top is
// included by a path that starts with "../".
func FindScope(top, rootDir string, o Options) (Scope, error) {
	x, err := NewIndex(top)
	if err != nil {
		return Scope{}, err
	}
	found, err := x.Analyze(rootDir, o)
	if len(found.Problems) > 0 {
		return Scope{Include: outermost(append(found.Scope.Include, "."))}, err
	}
	return found.Scope, err
}

// Analyze follows a root's modules and paths, as FindScope describes.
func (x *Index) Analyze(rootDir string, o Options) (Analysis, error) {
	root, links, err := x.disk.root(rootDir)
	if name := x.disk.name(rootDir); errors.Is(err, fs.ErrNotExist) && x.units.Unit(name) != nil {
		root, err = name, nil // its stack has not been generated
	}
	if err != nil {
		return Analysis{}, err
	}
	f := &finder{
		index: x, root: root, others: o.OtherRoots, needed: links,
		modules: map[string]bool{}, named: map[string]bool{}, walked: map[string]bool{}, followed: map[string]bool{},
	}
	if unit := x.units.Unit(root); unit != nil {
		f.unit(unit, o)
	} else {
		f.evaluate(root, f.variables(root, o.VarFiles), o.Workspace)
	}
	f.options(o)
	f.versions()
	f.walkAll()
	if f.err != nil {
		return Analysis{}, f.err
	}
	f.found.Scope.Include = outermost(slices.Concat(f.moduleDirs, f.needed))
	f.found.Scope.Exclude = outermost(slices.DeleteFunc(f.spare, f.isNeeded))
	f.found.Problems, f.found.Unresolved = sorted(f.found.Problems), sorted(f.found.Unresolved)
	return f.found, nil
}

// finder gathers one root's scope.
type finder struct {
	index  *Index
	root   string
	others []string

	modules    map[string]bool
	moduleDirs []string
	// needed holds the paths and globs that something names.
	needed []string
	named  map[string]bool
	// spare holds what lies in a module's folder but belongs to something else.
	spare    []string
	walked   map[string]bool
	followed map[string]bool
	found    Analysis
	err      error
}

// include adds a module's folder, and returns where it really is and what it holds.
func (f *finder) include(name string) (string, *Module) {
	at := f.index.resolve(name)
	dir := at.target
	f.needed = append(f.needed, at.links...)
	// What init downloads is checked by Modules, and what an absolute link
	// reaches by Digest.
	if isAbs(dir) || strings.Contains("/"+dir, "/.terraform/modules/") {
		return dir, nil
	}
	if neverSource(dir) {
		f.err = fmt.Errorf("the module in %q cannot be checked, because state and tools' own folders are never digested: move it", dir)
		return dir, nil
	}
	m := f.index.folder(dir).Module
	// A folder that holds the repository, and is no module, could be the whole disk.
	if !f.modules[dir] && (m != nil || path.Base(dir) != "..") {
		f.modules[dir] = true
		f.moduleDirs = append(f.moduleDirs, dir)
		if m != nil {
			f.found.Problems = append(f.found.Problems, m.Problems...)
			f.found.UsesWorkspace = f.found.UsesWorkspace || m.UsesWorkspace
		}
	}
	return dir, m
}

// variables returns what the automatic variable files of dir, and then the
// named ones, give. The tool reports a file that cannot be read.
func (f *finder) variables(dir string, named []string) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, base := range tfconfig.AutoVarFiles(f.index.folder(dir).Files) {
		maps.Copy(values, f.index.Values(path.Join(dir, base)))
	}
	for _, file := range named {
		maps.Copy(values, f.index.Values(f.fromRoot(file)))
	}
	return values
}

func (f *finder) options(o Options) {
	for _, file := range slices.Concat(o.VarFiles, o.BackendFiles) {
		if name := f.fromRoot(file); file != "" && !isAbs(name) {
			f.need(name)
		}
	}
	for _, extra := range o.Extra {
		entry := f.index.disk.name(extra)
		if extra == "" || outside(entry) || !doublestar.ValidatePattern(entry) {
			f.err = fmt.Errorf("extra path %q must be a path or glob inside the repository, relative to its top", extra)
			return
		}
		f.need(entry)
	}
	for _, file := range o.OtherFiles {
		if name := f.fromRoot(file); within(f.root, name) && name != f.root && !loadedUnasked(name) {
			f.spare = append(f.spare, name)
		}
	}
}

func loadedUnasked(name string) bool {
	return len(tfconfig.AutoVarFiles([]string{name})) > 0 || IsConfiguration(name)
}

func (f *finder) fromRoot(file string) string {
	if isAbs(file) {
		return f.index.disk.name(file)
	}
	return path.Join(f.root, filepath.ToSlash(file))
}

func (f *finder) versions() {
	for dir := f.root; ; dir = path.Dir(dir) {
		for _, base := range versionFiles {
			f.need(path.Join(dir, base))
		}
		if f.found.Unit != nil {
			f.need(path.Join(dir, ".terragrunt-version"))
		}
		if dir == "." {
			return
		}
	}
}

// need adds a path or glob, the links on the way to it and where they lead.
func (f *finder) need(entry string) {
	if f.named[entry] || neverSource(entry) {
		return
	}
	f.named[entry] = true
	f.needed = append(f.needed, entry)
	base := globBase(entry)
	at := f.index.resolve(base)
	if len(at.links) == 0 {
		return
	}
	target := at.target
	if isGlob(entry) {
		_, pattern := doublestar.SplitPattern(entry)
		target = joinGlob(target, pattern)
	}
	for _, name := range append([]string{target}, at.links...) {
		if !outside(name) {
			f.needed = append(f.needed, name)
		}
	}
}
