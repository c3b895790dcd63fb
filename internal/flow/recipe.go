package flow

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/source"
)

// recipe is what apply needs to know of the plan, and the manifest may not
// hold because it could give a secret away. It travels in the payload.
type recipe struct {
	VarFiles      layered  `json:"var_files"`
	BackendConfig layered  `json:"backend_config"`
	Targets       []string `json:"targets,omitempty"`
	Exclude       []string `json:"exclude,omitempty"`
	Destroy       bool     `json:"destroy,omitzero"`
	RefreshOnly   bool     `json:"refresh_only,omitzero"`
	ExportOutputs []string `json:"export_outputs,omitempty"`
	// Source and Modules let a refusal name what changed.
	Source  source.Tree `json:"source"`
	Modules source.Tree `json:"modules"`
	// Uncommitted does the same for tracked files. It has the digest of each one
	// that differed from the commit, which is empty if the file was deleted.
	Uncommitted map[string]string `json:"uncommitted,omitempty"`
	// SelfContained is set if the apply neither writes to the checkout nor runs
	// a program in it, so that other roots may apply there at the same time.
	SelfContained bool `json:"self_contained,omitzero"`
}

// layered is a list from .tfseal.yml, followed by the plan job's input.
type layered struct {
	Config []string `json:"config,omitempty"`
	Input  []string `json:"input,omitempty"`
}

// with returns the list, in which an input of this job replaces the plan job's.
func (l layered) with(input []string) []string {
	if len(input) == 0 {
		input = l.Input
	}
	return slices.Concat(l.Config, input)
}

func (r *recipe) write(dir string) error {
	return bundle.WriteFile(filepath.Join(dir, bundle.Recipe), func(w io.Writer) error {
		return json.MarshalWrite(w, r, json.Deterministic(true))
	})
}

func readRecipe(dir string) (r recipe, err error) {
	data, err := os.ReadFile(filepath.Join(dir, bundle.Recipe))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("read the payload's %s: %w", bundle.Recipe, err)
	}
	return r, nil
}
