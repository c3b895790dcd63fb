// Package testrig gives tests the real things that tfseal works with. A test
// whose program cannot be had fails; it never skips. Everything listens on
// loopback, and ends with the test.
//
//	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
//		env := testrig.Env(t) // terraform, tofu and git are on its PATH
//		repo := testrig.NewRepo(t, testrig.Files{"infra/main.tf": `resource "terraform_data" "a" {}`})
//		got := testrig.Run(t, repo.Dir, env, testrig.Binary(t), "plan", "--tool", tool.Name, ...)
//		repo.Renew() // the apply job's checkout: the same path, and nothing left over
//	})
//
// [Find], [Oldest] and [EachTool] give Terraform and OpenTofu; [Env] an
// environment that reaches nothing outside; [NewRepo] a git repository; [Binary]
// tfseal itself; [NewMirror] signed releases; [Postgres] and [S3] state stores.
//
// The package imports nothing else of this module, so any test may use it.
package testrig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The tools' names, as the input tool takes them.
const (
	Terraform  = "terraform"
	OpenTofu   = "tofu"
	Terragrunt = "terragrunt"
)

// Tool is a real Terraform or OpenTofu.
type Tool struct{ Name, Path, Version string }

// Tests change their folder and environment, and scripts/tools needs the first ones.
var (
	startEnv = os.Environ()
	top      = findTop()
	answers  sync.Map
)

func findTop() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Top is the folder of tfseal's own source.
func Top() string { return top }

// ask runs a program once in this process, and remembers what it printed.
func ask(t testing.TB, program string, args ...string) string {
	t.Helper()
	answer, _ := answers.LoadOrStore(fmt.Sprint(program, args), sync.OnceValues(func() (string, error) {
		var stderr bytes.Buffer
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = top, append([]string{"CHECKPOINT_DISABLE=1"}, startEnv...), &stderr
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
		}
		return strings.TrimSpace(string(out)), nil
	}))
	out, err := answer.(func() (string, error))()
	must(t, err)
	return out
}

// Set returns the bin folder of one of the sets of scripts/tools, installing it if need be.
func Set(t testing.TB, name string) string {
	t.Helper()
	return ask(t, filepath.Join(top, "scripts", "tools"), name)
}

// Find returns the current version of a tool: the one of scripts/tools, since
// PATH may hold a wrapper or a version that the tests do not describe.
func Find(t testing.TB, name string) Tool {
	t.Helper()
	return toolOf(t, "current", name)
}

// Oldest returns the oldest supported series of a tool.
func Oldest(t testing.TB, name string) Tool {
	t.Helper()
	return toolOf(t, "oldest", name)
}

func toolOf(t testing.TB, set, name string) Tool {
	t.Helper()
	path := filepath.Join(Set(t, set), name)
	var shown struct {
		Version string `json:"terraform_version"`
	}
	must(t, json.Unmarshal([]byte(ask(t, path, "version", "-json")), &shown))
	return Tool{Name: name, Path: path, Version: shown.Version}
}

// EachTool runs a parallel subtest with the current version of each tool.
func EachTool(t *testing.T, test func(*testing.T, Tool)) {
	t.Helper()
	for _, name := range []string{Terraform, OpenTofu} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Find(t, name))
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
