package terraform

import (
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// readModule reads the files of dir that a dialect loads, and names them. A
// syntax error is an *Error.
func readModule(dialect tfconfig.Dialect, dir string) (*tfconfig.Module, []string, error) {
	names, err := fileNames(dir)
	if err != nil {
		return nil, nil, err
	}
	module, loaded := &tfconfig.Module{}, dialect.Loaded(names)
	for _, name := range loaded {
		src, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, nil, err
		}
		if diags := module.Add(name, src); diags.HasErrors() {
			return nil, nil, &Error{Command: "reading the configuration", Diagnostics: fromHCL(diags)}
		}
	}
	return module, loaded, nil
}

func fileNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// readValues reads a file of constant attributes. Errors quote none of it.
func readValues(path string) (map[string]cty.Value, error) {
	src, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return tfconfig.Values(path, src)
}

func fromHCL(diags hcl.Diagnostics) []Diagnostic {
	var errs []Diagnostic
	for _, d := range diags {
		if d.Severity != hcl.DiagError {
			continue
		}
		e := Diagnostic{Severity: SeverityError, Summary: d.Summary, Detail: d.Detail}
		if d.Subject != nil {
			e.File, e.Line = d.Subject.Filename, d.Subject.Start.Line
		}
		errs = append(errs, e)
	}
	return errs
}
