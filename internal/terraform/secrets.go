package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// VariableSecrets returns the strings that Config, the environment, automatic
// variable files and defaults give to sensitive, ephemeral and encryption
// variables. They can be redacted before a plan exists, and ephemeral ones are
// in no plan. It starts no process, and passes over what it cannot read, which
// Init and Plan report.
func (r *Root) VariableSecrets() []string {
	found := map[string]bool{}
	for _, tool := range []string{Terraform, OpenTofu} {
		module, err := r.inspect(tool)
		if err != nil {
			continue
		}
		for name, candidates := range r.candidateValues(module) {
			if v := module.Variables[name]; v.Sensitive || v.Ephemeral || v.Encryption {
				for _, value := range candidates {
					addStrings(found, value)
				}
			}
		}
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

// candidateValues returns every value offered to each variable, whichever wins.
func (r *Root) candidateValues(module *Module) map[string][]cty.Value {
	values := map[string][]cty.Value{}
	pairs := slices.Clone(r.cfg.Variables)
	for name, v := range module.Variables {
		if v.fallback != nil {
			values[name] = append(values[name], *v.fallback)
		}
		if raw, ok := r.env["TF_VAR_"+name]; ok {
			pairs = append(pairs, name+"="+raw)
		}
	}
	for _, pair := range pairs {
		name, raw, _ := strings.Cut(pair, "=")
		value, ok := module.Variables[name].parse(raw)
		if !ok {
			value = cty.StringVal(raw)
		}
		values[name] = append(values[name], value)
	}
	for _, file := range append(automaticFiles(r.cfg.Dir), r.cfg.VarFiles...) {
		read, _ := readValues(r.inRoot(file))
		for name, value := range read {
			values[name] = append(values[name], value)
		}
	}
	return values
}

// automaticFiles names the variable files that the tools load unasked.
func automaticFiles(dir string) []string {
	names, _ := fileNames(dir) // Inspect reports a folder that cannot be read
	return tfconfig.AutoVarFiles(names)
}

func addStrings(found map[string]bool, value cty.Value) {
	for _, text := range tfconfig.Strings(value) {
		found[text] = true
	}
}
