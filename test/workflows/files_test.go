// Package workflows tests the reusable workflows, their composite actions and the callers that users copy.
package workflows

import (
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"
)

const top = "../../"

var (
	reusable   = []string{".github/workflows/terraform.yml", ".github/workflows/drift.yml", ".github/workflows/unlock.yml"}
	composites = []string{".github/actions/*/action.yml", ".github/actions/*/*/action.yml"}
)

type workflow struct {
	On struct {
		Call struct {
			Inputs  map[string]input
			Secrets map[string]input
			Outputs map[string]input
		} `yaml:"workflow_call"`
	}
	Concurrency yaml.Node
	Jobs        map[string]job
}

type input struct{ Type, Default string }

type job struct {
	Uses        string
	With        map[string]string
	Secrets     map[string]string
	Permissions map[string]string
	Concurrency yaml.Node
	Steps       []step
}

type step struct {
	Uses, Run string
	With      map[string]string
}

// command is what a step asks of tfseal, if it runs the action.
func (s step) command() string {
	if s.Uses != "./.tfseal-action" {
		return ""
	}
	return s.With["command"]
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(top + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse[T any](t *testing.T, name string) (parsed T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, name)), &parsed); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return parsed
}

// files expands patterns, each of which must match something.
func files(t *testing.T, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(top + pattern)
		if len(found) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, name := range found {
			names = append(names, filepath.ToSlash(name)[len(top):])
		}
	}
	return names
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
