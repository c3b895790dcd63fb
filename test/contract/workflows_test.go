//go:build contract

package contract

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/workflow"
)

const top = "../.."

func TestGitHubsParserAcceptsEveryWorkflowAndAction(t *testing.T) {
	var files []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		name, isYAML := strings.CutSuffix(strings.Replace(entry.Name(), ".yaml", ".yml", 1), ".yml")
		if isYAML && (name == "action" || filepath.Base(filepath.Dir(path)) == "workflows") {
			files = append(files, filepath.ToSlash(path))
		}
		return nil
	})
	if err != nil || !slices.Contains(files, top+"/action.yml") || !slices.Contains(files, top+"/.github/workflows/terraform.yml") {
		t.Fatalf("found %v, with error %v", files, err)
	}
	files = append(files, vendored(t)...)
	if out, err := node(t, nil, append([]string{"workflows.js", top}, files...)...); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	t.Logf("%d files", len(files))
}

func vendored(t *testing.T) (paths []string) {
	files, err := workflow.Vendor(workflow.Source{Repository: "your-org/tfseal", Commit: strings.Repeat("a", 40)})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		path := filepath.Join(t.TempDir(), filepath.Base(file.Path))
		if err := os.WriteFile(path, file.Content, 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestGitHubsParserFindsMistakes(t *testing.T) {
	const job = "on: push\njobs:\n  a:\n"
	dir, args := t.TempDir(), []string{"workflows.js", top}
	mistakes := map[string][2]string{
		"action.yml":  {"name: a\ndescription: a\nruns:\n  using: docker\n  imagine: Dockerfile\n", "imagine"},
		"context.yml": {job + "    runs-on: ${{ nothing.x }}\n    steps: [{run: a}]\n", "nothing"},
		"caller.yml":  {job + "    uses: your-org/tfseal/.github/workflows/terraform.yml@v1\n    with: {no-such-input: a}\n", "no-such-input"},
	}
	for name, mistake := range mistakes {
		args = append(args, filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(dir, name), []byte(mistake[0]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := node(t, nil, args...)
	for name, mistake := range mistakes {
		if err == nil || !strings.Contains(out, mistake[1]) {
			t.Errorf("%s: error %v, and no word of %q in:\n%s", name, err, mistake[1], out)
		}
	}
}
