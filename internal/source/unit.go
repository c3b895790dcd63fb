package source

import (
	"cmp"
	"maps"
	"path"

	"github.com/tfseal/tfseal/internal/tgconfig"
)

// unit gathers the scope of a Terragrunt unit: its folder, its includes, what
// these read, and its module if that is local.
func (f *finder) unit(u *tgconfig.Unit, o Options) {
	f.found.Unit = u
	f.found.Problems = append(f.found.Problems, u.Problems...)
	f.found.Unresolved = append(f.found.Unresolved, u.Unresolved...)
	for _, name := range u.Files {
		f.need(name)
	}
	if u.Copied != "" {
		f.include(u.Copied)
	}
	// The tool runs in a copy of the module, to which the unit's files are added.
	v := &evaluation{finder: f, workDir: cmp.Or(u.Module, u.Dir)}
	for _, text := range u.Reads {
		v.mention([]string{widen(v.relative(text))})
	}
	for _, text := range u.Mentions {
		v.mention(pathsIn(v.relative(text), false, false))
	}
	if u.Backend != "" {
		f.found.State = State{Backend: u.Backend, Settings: map[string]string{}}
		f.found.State.Set("", u.BackendConfig)
	}
	if u.Module == "" {
		return
	}
	values := maps.Clone(u.Inputs)
	maps.Copy(values, f.variables(u.Module, nil))
	maps.Copy(values, f.variables(u.Copied, nil))
	for _, name := range u.VarFiles {
		maps.Copy(values, f.index.Values(name))
	}
	for _, file := range o.VarFiles {
		maps.Copy(values, f.index.Values(path.Join(u.Dir, file)))
	}
	f.evaluate(u.Module, values, o.Workspace)
	f.found.Unset = nil // inputs may be merged from what is not known here
}
