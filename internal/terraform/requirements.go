package terraform

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// ignoresTerraformConstraints is the first OpenTofu series for which a
// required_version binds only in a .tofu file.
const ignoresTerraformConstraints = "1.12"

// Requirements is what a root and its local modules ask of the tool.
type Requirements struct {
	// Versions are constraints that must all hold.
	Versions []string
	// Inherited are the constraints in .tf files, if the tool is OpenTofu. They
	// bind its releases before 1.12.
	Inherited []string
	// OpenTofuOnly is a file, relative to the root, that Terraform would pass
	// over or fail on. It is empty if there is none.
	OpenTofuOnly string
}

// Require reads the root in dir and its local modules as tool would. It passes
// over what it cannot read, which init reports.
func Require(tool, dir string) Requirements {
	var r Requirements
	for queue, i := []string{"."}, 0; i < len(queue) && i < maxModules; i++ {
		folder := filepath.Join(dir, queue[i])
		module, _, err := readModule(dialectOf(tool), folder)
		if err != nil {
			continue
		}
		r.add(tool, queue[i], module)
		if name := withoutTwin(folder); name != "" && r.OpenTofuOnly == "" {
			r.OpenTofuOnly = path.Join(queue[i], name)
		}
		for _, call := range localCalls(module) {
			if next := path.Join(queue[i], call); !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	return r
}

// maxModules ends a module that calls itself through a link.
const maxModules = 1000

func (r *Requirements) add(tool, dir string, module *tfconfig.Module) {
	for _, c := range module.Constraints() {
		switch {
		case tool == OpenTofu && !c.Language && !tfconfig.IsOpenTofu(c.File):
			r.Inherited = append(r.Inherited, c.Text)
		case tool == OpenTofu || !c.Language:
			r.Versions = append(r.Versions, c.Text)
		case r.OpenTofuOnly == "":
			r.OpenTofuOnly = path.Join(dir, c.File)
		}
	}
}

// withoutTwin returns a .tofu file that has no .tf file of its name. A module
// for both tools has the two side by side.
func withoutTwin(dir string) string {
	names, _ := fileNames(dir) // it was just read
	for _, name := range names {
		at := strings.LastIndex(name, ".tofu")
		if tfconfig.IsOpenTofu(name) && !slices.Contains(names, name[:at]+".tf"+name[at+len(".tofu"):]) {
			return name
		}
	}
	return ""
}

func localCalls(module *tfconfig.Module) []string {
	var calls []string
	for _, block := range module.Blocks {
		source, ok := tfconfig.Constant(block.Get("source"), cty.String)
		if ok && block.Type == "module" && tfconfig.IsLocalSource(source.AsString()) {
			calls = append(calls, strings.ReplaceAll(source.AsString(), `\`, "/"))
		}
	}
	return calls
}

func dialectOf(tool string) tfconfig.Dialect {
	if tool == OpenTofu {
		return tfconfig.OpenTofu
	}
	return tfconfig.Terraform
}
