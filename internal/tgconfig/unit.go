// Package tgconfig reads Terragrunt's configuration without Terragrunt, which
// runs the repository's commands even to list its units. What only a command, a
// cloud or another unit's outputs could tell is unknown here.
//
// Paths are slash-separated and relative to the repository, unless said otherwise.
package tgconfig

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// The names that Terragrunt gives meaning to.
const (
	UnitFile    = "terragrunt.hcl"
	StackFile   = "terragrunt.stack.hcl"
	ValuesFile  = "terragrunt.values.hcl"
	CacheFolder = ".terragrunt-cache"
	StackFolder = ".terragrunt-stack"
)

// Reader reads one repository. It is safe for concurrent use.
type Reader struct {
	// Top is the repository's absolute folder.
	Top string
	// Content returns a file, and Exists whether there is a file or a folder.
	Content func(name string) ([]byte, bool)
	Exists  func(name string) bool
	// Getenv, if set, answers get_env. Otherwise any value is allowed for.
	Getenv func(name string) (string, bool)

	files, units, stacks sync.Map
}

// Unit is what a unit's file says, with those that it includes and reads.
type Unit struct {
	Dir string
	// Files holds the configuration files. For a unit of a stack, these are the
	// stack's files and those of the unit's source.
	Files []string
	// Copied is the folder that a stack copies the unit from, or Dir. It is empty
	// if the source is remote, and nothing else is then known but what the
	// stack's values suggest.
	Copied string
	// Source is terraform.source, and Module the folder that it names, or Copied
	// if there is none. Module is empty for a remote source.
	Source, Module string
	Inputs         map[string]cty.Value
	// VarFiles are those of extra_arguments that lie in the repository.
	VarFiles []string
	// Reads holds the absolute paths and globs that functions read, and Mentions
	// the strings that may hold more. Both may hold tfconfig.Unknown.
	Reads, Mentions []string
	// Backend and BackendConfig are those of remote_state.
	Backend       string
	BackendConfig cty.Value
	Dependencies  []Dependency
	// Commands holds the file and line of each call to run_cmd.
	Commands []string
	// Hooks holds the file that declares each hook, by type and name: "before_hook.lint".
	Hooks map[string]string
	// Binary, ToolVersion and Version are terraform_binary,
	// terraform_version_constraint and terragrunt_version_constraint.
	Binary, ToolVersion, Version string
	// Generates is whether it has a generate block.
	Generates bool
	// Excluded is whether it keeps itself from being planned.
	Excluded bool
	// NeedsValues is whether it takes values from a stack, and has none.
	NeedsValues bool
	// Unresolved holds the file and line of each path that could be anywhere.
	// Incomplete is whether such a path leads to more configuration.
	Unresolved []string
	Incomplete bool
	// Problems holds one "file:line: cause" for each file that does not parse.
	Problems []string
}

// Dependency is a dependency block, or a path of a dependencies block.
type Dependency struct {
	// Name is empty for a path that only gives the order.
	Name string
	// Dir is the upstream unit's folder, or empty if it is not known.
	Dir string
	// At is the block's file and line.
	At string
	// Used is whether an expression refers to the block.
	Used bool
	// Indirect is whether it is in a file that read_terragrunt_config reads.
	Indirect bool
	// Settings holds the block's attributes, such as enabled and mock_outputs.
	Settings map[string]cty.Value
}

// Disabled reports whether the block says enabled = false.
func (d Dependency) Disabled() bool {
	enabled, ok := d.Settings["enabled"]
	return ok && enabled.RawEquals(cty.False)
}

// IsUnitFile reports whether a file makes its folder a unit.
func IsUnitFile(name string) bool { return strings.TrimSuffix(path.Base(name), ".json") == UnitFile }

// StackOf returns the folder of the stack that generates dir, if one does.
func StackOf(dir string) (string, bool) {
	stack, _, generated := strings.Cut("/"+dir, "/"+StackFolder+"/")
	return path.Clean("." + stack), generated
}

// Unit reads the unit in dir, which a stack may not have generated yet. It
// returns nil if there is none. Callers must not change it.
func (r *Reader) Unit(dir string) *Unit {
	return once(&r.units, dir, func() *Unit {
		unit, usedEnv := r.readUnit(dir, false)
		if unit == nil {
			return nil
		}
		if usedEnv && r.Getenv == nil {
			open, _ := r.readUnit(dir, true)
			unit.Reads = append(unit.Reads, open.Reads...)
			unit.Mentions = append(unit.Mentions, open.Mentions...)
			unit.Excluded = open.Excluded
		}
		for _, list := range []*[]string{&unit.Files, &unit.Reads, &unit.Mentions, &unit.Commands, &unit.Unresolved, &unit.Problems} {
			*list = slices.Compact(slices.Sorted(slices.Values(*list)))
		}
		return unit
	})
}

func (r *Reader) readUnit(dir string, anyEnv bool) (unit *Unit, usedEnv bool) {
	x := r.newReading(dir, anyEnv)
	x.unit.Copied = dir
	if stackDir, generated := StackOf(dir); generated && !r.Exists(path.Join(dir, UnitFile)) {
		if !x.enterStack(stackDir) {
			return nil, false
		}
		if x.unit.Copied == "" {
			return x.unit, false
		}
	}
	name := x.unitFile(dir)
	if name == "" {
		return nil, false
	}
	if values, ok := x.valuesIn(dir); ok {
		x.values = values
	}
	x.unit.Module = x.unit.Copied
	for _, c := range x.load(name, dir, false).merged() {
		x.apply(c)
	}
	for i, d := range x.unit.Dependencies {
		x.unit.Dependencies[i].Used = x.used[d.Name] || x.used[""]
	}
	return x.unit, x.usedEnv
}

// apply lays one file's settings over the unit's.
func (x *reading) apply(c *config) {
	u := x.unit
	for name, to := range map[string]*string{"terraform_binary": &u.Binary, "terraform_version_constraint": &u.ToolVersion, "terragrunt_version_constraint": &u.Version} {
		if text, ok := tfconfig.String(c.attribute(name)); ok {
			*to = text
		}
	}
	if inputs := c.attribute("inputs"); inputs.IsKnown() && !inputs.IsNull() && inputs.CanIterateElements() {
		for key, value := range inputs.Elements() {
			name, _ := tfconfig.String(key)
			u.Inputs[name] = value
		}
	}
	if state := c.attribute("remote_state"); !state.IsNull() {
		u.Backend, _ = tfconfig.String(tfconfig.Member(state, "backend"))
		u.BackendConfig = tfconfig.Member(state, "config")
	}
	for _, hook := range c.file.hooks {
		u.Hooks[hook] = x.real(c.name)
	}
	for _, block := range c.file.blocks {
		switch block.Type {
		case "terraform":
			x.applyTerraform(c, block)
		case "remote_state":
			u.Backend, _ = tfconfig.String(c.Value(block.Get("backend")))
			u.BackendConfig = c.Value(block.Get("config"))
		case "generate":
			u.Generates = true
		case "exclude":
			actions := tfconfig.Strings(c.Value(block.Get("actions")))
			u.Excluded = c.Value(block.Get("if")).RawEquals(cty.True) && slices.ContainsFunc(actions, coversPlan)
		}
	}
	x.addDependencies(c, false)
}

func coversPlan(action string) bool {
	return action == "plan" || action == "all" || action == "all_except_output"
}

func (x *reading) applyTerraform(c *config, block *tfconfig.Block) {
	for _, attribute := range block.Attributes {
		switch {
		case attribute.Name == "source":
			for _, source := range c.Texts(attribute.Expr) {
				x.setSource(source, place(attribute.Range))
			}
		case strings.HasSuffix(attribute.Name, "_var_files"):
			for _, file := range tfconfig.Strings(c.Value(attribute.Expr)) {
				if name, ok := x.inside(x.unit.Dir, file); ok {
					x.unit.VarFiles = append(x.unit.VarFiles, x.real(name))
				}
			}
		}
	}
}

func (x *reading) setSource(source, at string) {
	x.unit.Source, x.unit.Module = source, ""
	known, _, computed := strings.Cut(source, tfconfig.Unknown)
	dir, local := x.localSource(x.unit.Dir, known)
	switch {
	case computed && known == "":
		x.unit.Unresolved = append(x.unit.Unresolved, at)
	case computed && local:
		x.unit.Reads = append(x.unit.Reads, path.Join(x.Top, dir, tfconfig.Unknown))
	case local:
		x.unit.Module = x.real(dir)
	}
}

// localSource returns the folder that a source names, if it is in the repository.
// Unlike Terraform, Terragrunt takes a bare name for a folder too.
func (x *reading) localSource(base, source string) (string, bool) {
	source = strings.TrimPrefix(strings.TrimPrefix(source, "file::"), "file://")
	dir, ok := x.inside(base, source)
	local := tfconfig.IsLocalSource(source) || path.IsAbs(source) || strings.HasPrefix(source, x.Top)
	return dir, ok && (local || x.Exists(dir))
}

func (x *reading) addDependencies(c *config, indirect bool) {
	for _, block := range c.file.blocks {
		switch block.Type {
		case "dependency":
			x.addDependency(c, block, indirect)
		case "dependencies":
			for _, upstream := range tfconfig.Strings(c.Value(block.Get("paths"))) {
				x.unit.Dependencies = append(x.unit.Dependencies, Dependency{Dir: x.unitDir(c.dir, upstream), At: place(block.Range), Indirect: indirect})
			}
		}
	}
}

// addDependency lays a unit's block over one of its name that it includes.
func (x *reading) addDependency(c *config, block *tfconfig.Block, indirect bool) {
	all := x.unit.Dependencies
	i := slices.IndexFunc(all, func(d Dependency) bool { return d.Name == block.Labels[0] && !d.Indirect && !indirect })
	if i < 0 {
		i = len(all)
		x.unit.Dependencies = append(all, Dependency{Name: block.Labels[0], Indirect: indirect, Settings: map[string]cty.Value{}})
	}
	d := x.unit.Dependencies[i]
	d.At = place(block.Range)
	for _, attribute := range block.Attributes {
		d.Settings[attribute.Name] = c.Value(attribute.Expr)
	}
	if block.Get("config_path") != nil {
		upstream, _ := tfconfig.String(d.Settings["config_path"])
		d.Dir = x.unitDir(c.dir, upstream)
	}
	x.unit.Dependencies[i] = d
}

// unitDir is the folder that a config_path names, or empty.
func (x *reading) unitDir(base, configPath string) string {
	dir, ok := x.inside(base, configPath)
	switch {
	case !ok || configPath == "":
		return ""
	case IsUnitFile(dir):
		return path.Dir(dir)
	}
	return dir
}

func once[V any](values *sync.Map, key string, compute func() V) V {
	value, ok := values.Load(key)
	if !ok {
		value, _ = values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}
