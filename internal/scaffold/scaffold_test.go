package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
)

const uses = "your-org/tfseal@v1"

// The callers in workflows/ are the ones that are linted and run.
func TestWorkflowIsThePublishedCaller(t *testing.T) {
	for name, c := range map[string]struct {
		files   string
		options Options
	}{
		"one-root.yml": {"infra/main.tf", Options{Uses: uses}},
		"solo.yml":     {"infra/main.tf", Options{Uses: uses, AllowSelfApproval: true}},
		"command.yml":  {"infra/main.tf", Options{Uses: uses, Approval: "command"}},
		"monorepo.yml": {"a/main.tf b/main.tf", Options{Uses: uses}},
	} {
		t.Run(name, func(t *testing.T) {
			files, _, err := Plan(t.Context(), newRepository(t, c.files), c.options)
			must(t, err)
			published, err := os.ReadFile(filepath.Join("../../workflows", name))
			must(t, err)
			var got, want map[string]any
			must(t, yaml.Unmarshal(files[0].Content, &got))
			must(t, yaml.Unmarshal(published, &want))
			equal(t, got, want)
		})
	}
}

func TestWorkflowTakesTheOptions(t *testing.T) {
	files, _, err := Plan(t.Context(), newRepository(t, "dev/#1/main.tf"), Options{Uses: "a/b@release/2", Environment: "true", Branch: "1.0", Approval: "none"})
	must(t, err)
	for _, want := range []string{
		"uses: a/b/.github/workflows/terraform.yml@release/2", `branches: ["1.0"]`, `working-directory: "dev/#1"`, `environment: "true"`, "approval: none",
	} {
		if !strings.Contains(string(files[0].Content), want+"\n") {
			t.Errorf("%s is not in:\n%s", want, files[0].Content)
		}
	}
}

func TestGuesses(t *testing.T) {
	for name, c := range map[string]struct {
		files, environment string
		want               []string
	}{
		"the top": {"main.tf terraform.tfvars prod.auto.tfvars", "", []string{". production!"}},
		"folders": {
			"envs/prod/test-runner/main.tf envs/pre-prod/main.tf app-dev/main.tf app-dev/dev.tfvars devices/main.tf modules/m/main.tf", "",
			[]string{"app-dev dev dev.tfvars", "envs/pre-prod preprod", "devices prod!", "envs/prod/test-runner prod!"},
		},
		"variable files get workspaces": {
			"app/main.tf app/envs/prod.tfvars app/envs/staging.tfvars app/prod.hcl", "",
			[]string{"app staging staging envs/staging.tfvars", "app prod! prod envs/prod.tfvars"},
		},
		"unless they have backends": {
			"main.tf dev.tfvars dev.s3.tfbackend prod.tfvars backend/prod.hcl", "",
			[]string{". dev dev.tfvars dev.s3.tfbackend", ". prod! prod.tfvars backend/prod.hcl"},
		},
		"a chosen default": {"a/main.tf dev/main.tf", "shared", []string{"dev dev", "a shared"}},
		"awkward names":    {"[a]/main.tf a/main.tf null/main.tf ${{x}}/main.tf", "", []string{"${{x}} production!", "[a] production!", "a production!", "null production!"}},
	} {
		t.Run(name, func(t *testing.T) {
			top := newRepository(t, c.files)
			files, _, err := Plan(t.Context(), top, Options{Uses: uses, Environment: c.environment})
			must(t, err)
			cfg, err := config.Parse(files[1].Content)
			must(t, err)
			found, err := discover.Scan(top, cfg, "unused")
			must(t, err)
			var got []string
			for _, r := range found.Roots {
				if cfg.Environment(r.Environment).Production {
					r.Environment += "!"
				}
				line := fmt.Sprintln(r.Dir, r.Environment, r.Workspace, strings.Join(append(r.VarFiles, r.BackendConfig...), " "))
				got = append(got, strings.Join(strings.Fields(line), " "))
			}
			equal(t, got, c.want)
		})
	}
}

func TestNextStepsRunInAShell(t *testing.T) {
	top := newRepository(t, "dev/main.tf prod/main.tf unit/terragrunt.hcl")
	_, steps, err := Plan(t.Context(), top, Options{Uses: uses})
	must(t, err)
	const programs = `
		gh() { echo "$*" >&2; case $1 in secret) cat >&2;; api) [ "$2" = --silent ] || echo 42;; esac; }
		tfseal() { if [ "$1" = keygen ]; then echo KEY > "$3"; echo RECIPIENT; fi; }
	`
	cmd := exec.Command("sh", "-euc", programs+steps)
	temp := t.TempDir()
	cmd.Dir, cmd.Env = top, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + temp}
	out, err := cmd.CombinedOutput()
	must(t, err)
	equal(t, string(out), `api users/LOGIN --jq .id
api --silent --method PUT repos/{owner}/{repo}/environments/dev -f reviewers[][type]=User -F reviewers[][id]=42
api --silent --method PUT repos/{owner}/{repo}/environments/prod -f reviewers[][type]=User -F reviewers[][id]=42
variable set TFSEAL_RECIPIENT --body RECIPIENT
secret set TFSEAL_KEY --env dev
KEY
secret set TFSEAL_KEY --env prod
KEY
`)
	left, err := filepath.Glob(filepath.Join(temp, "*", "*"))
	must(t, err)
	equal(t, left, nil)
}

func TestPlanRefuses(t *testing.T) {
	top := newRepository(t, "main.tf")
	for _, o := range []Options{
		{}, {Uses: "a/b"}, {Uses: "a/b/c@v1"}, {Uses: "a/b@v1\nx: y"},
		{Uses: uses, Environment: "a'b"}, {Uses: uses, Approval: "auto"}, {Uses: uses, Branch: "*"},
		{Uses: uses, Vendor: true}, {Uses: uses, Runtime: "host"},
	} {
		_, _, err := Plan(t.Context(), top, o)
		equal(t, errors.Is(err, ErrOption), true)
	}
	for _, files := range []string{"README.md", "unit/terragrunt.hcl"} {
		_, _, err := Plan(t.Context(), newRepository(t, files), Options{Uses: uses})
		equal(t, errors.Is(err, ErrNoRoot), true)
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	top := newRepository(t, "old")
	files := []File{{Path: "a/b/new", Content: []byte("1")}, {Path: "old", Content: []byte("2")}}
	untouched := contents(t, top)

	equal(t, errors.Is(Write(top, files, false), ErrExists), true)
	equal(t, contents(t, top), untouched)

	elsewhere := t.TempDir()
	must(t, os.Symlink(elsewhere, filepath.Join(top, "link")))
	if err := Write(top, append(files, File{Path: "link/x"}), true); err == nil {
		t.Error("wrote through a link that leaves the repository")
	}
	must(t, os.Remove(filepath.Join(top, "link")))
	equal(t, contents(t, top), untouched)
	equal(t, contents(t, elsewhere), map[string]string{".": "folder"})

	must(t, Write(top, files, true))
	must(t, Write(top, files, false))
	equal(t, contents(t, top), map[string]string{".": "folder", "a": "folder", "a/b": "folder", "a/b/new": "1", "old": "2"})
}

// newRepository makes empty files of the given names, which spaces separate.
func newRepository(t *testing.T, names string) string {
	top := t.TempDir()
	for name := range strings.FieldsSeq(names) {
		must(t, os.MkdirAll(filepath.Join(top, filepath.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(top, name), nil, 0o644))
	}
	return top
}

func contents(t *testing.T, top string) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		data := []byte("folder")
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(top, name))
		}
		all[name] = string(data)
		return err
	}))
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
