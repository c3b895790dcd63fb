package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// The lab checks each exit code and the state itself. This checks its ledger.
func TestDemoRunsTheLab(t *testing.T) {
	goEnv := strings.Split(testrig.MustRun(t, ".", os.Environ(), "go", "env", "GOCACHE", "GOMODCACHE"), "\n")
	// With no tool on PATH, the demo has to ask scripts/tools, whose cache this is.
	cache := filepath.Dir(filepath.Dir(testrig.Set(t, "current")))
	path := t.TempDir()
	for _, dir := range slices.Backward(filepath.SplitList(os.Getenv("PATH"))) {
		programs, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, program := range programs {
			if link := filepath.Join(path, filepath.Base(program)); !slices.Contains([]string{"terraform", "tofu", "tfseal"}, filepath.Base(link)) {
				_ = os.Remove(link) // an earlier folder wins
				must(t, os.Symlink(program, link))
			}
		}
	}
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		env := testrig.Env(t, "PATH="+path, "TFSEAL_TOOLS="+cache, "GOCACHE="+goEnv[0], "GOMODCACHE="+goEnv[1], "GOPROXY=off")
		out := testrig.MustRun(t, t.TempDir(), env, filepath.Join(testrig.Top(), "scripts", "demo"), tool.Name)
		var got []string
		for _, row := range regexp.MustCompile(`(?m)^ +\S+Z +\. +\w+ +\w+ +(.*) +intact$`).FindAllStringSubmatch(out, -1) {
			got = append(got, strings.Join(strings.Fields(row[1]), " "))
		}
		const applied, nothing = "reviewer applied yes yes yes", " no not-checked not-checked"
		want := []string{
			applied,
			"reviewer refused: source-digest (42)" + nothing,
			applied,
			"- refused: plan-digest (41)" + nothing,
			applied,
			"reviewer needs-recovery: failed (1)" + nothing,
			"reviewer needs-recovery: already-used (52)" + nothing,
			applied,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", diff, out)
		}
		contains(t, out, "Apply complete!", "No "+tool.Name+" process was started.")
	})
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The pages' shell blocks run in order, in one repository.
func TestManualsExamplesRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.applyPull()
	p.Commit(testrig.Files{"infra/main.tf": `resource "terraform_data" "a" { input = "new" }`})
	var script string
	for _, page := range []string{"docs/local.md", "docs/audit.md"} {
		for _, block := range shellBlock.FindAllStringSubmatch(testrig.Read(t, top, page), -1) {
			script += block[1]
		}
	}
	out := testrig.MustRun(t, p.Dir, p.env, "bash", "-euxo", "pipefail", "-c", script)
	contains(t, out, "infra: Applied", "SUPERSEDED_BY_", "intact (manifest, review, payload, plan)", "infra (production)")
	contains(t, testrig.Read(t, p.Dir, "../ledger.csv"), "refused,hold,approval")
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range commands() {
		examples := regexp.MustCompile(`tfseal `+cmd.Name()+`\b([^>)\n]*)`).FindAllStringSubmatch(cmd.Example, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.Name())
		}
		for _, example := range examples {
			if err := cmd.ParseFlags(strings.Fields(example[1])); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}
