package terraform

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// scripted is a root whose tool misbehaves as the real ones do only by accident.
func scripted(t *testing.T, version, script string) *Root {
	t.Helper()
	dir := folder(t, testrig.Files{"main.tf": "", "tool": "#!/bin/sh\n[ $1 = version ] && echo " + version + " && exit\n" + script})
	root, err := Open(Config{Path: filepath.Join(dir, "tool"), Dir: dir, TempDir: t.TempDir()})
	must(t, err)
	return root
}

func TestAPlanCountsOnlyIfItIsWhole(t *testing.T) {
	for script, want := range map[string]string{
		"exit 0":                                "wrote no plan file",
		": > plan":                              "plan file is empty",
		"echo x > plan; exit 1":                 "plan failed (exit 1)",
		"echo x > plan; echo panic >&2; exit 2": "plan failed (exit 2): Unexpected output: panic",
	} {
		root := scripted(t, "Terraform v1.9.0", script)
		out := root.inRoot("plan")
		must(t, os.WriteFile(out, []byte("an earlier plan"), 0o600))
		_, err := root.Plan(t.Context(), PlanOptions{Out: out})
		if _, left := os.Stat(out); err == nil || !strings.Contains(err.Error(), want) || left == nil {
			t.Errorf("%q gives %v, want %q and no file", script, err, want)
		}
	}
}

func TestAnApplyThatFailsInSilenceMayHaveChangedSomething(t *testing.T) {
	const stale = `echo '{"type":"diagnostic","diagnostic":{"severity":"error","summary":"Saved plan is stale"}}'; `
	for script, executed := range map[string]bool{
		"exit 1":          true,
		stale + "exit 1":  false,
		stale + "kill $$": true,
		`echo '{"type":"apply_start"}'; ` + stale + "exit 1": true,
	} {
		root := scripted(t, "Terraform v1.9.0", script)
		got, err := root.Apply(t.Context(), ApplyOptions{Plan: root.inRoot("tool")})
		if err == nil || got.Executed != executed {
			t.Errorf("%q gives %+v and %v", script, got, err)
		}
	}
}

func TestOldAndForeignProgramsAreRefused(t *testing.T) {
	equal(t, errors.Is(scripted(t, "OpenTofu v1.8.1", "").Init(t.Context(), InitOptions{}), ErrUnsupported), true)
	if _, err := scripted(t, "terragrunt v1.9.0", "").Version(t.Context()); err == nil || !strings.Contains(err.Error(), "neither Terraform nor OpenTofu") {
		t.Errorf("got %v", err)
	}
}

func TestOpenTofuCannotChangeTheLockFileUnseen(t *testing.T) {
	const lock = `provider "registry.terraform.io/hashicorp/random" {}`
	root := scripted(t, "OpenTofu v1.11.0", "echo more >> "+lockFile)
	testrig.Write(t, root.cfg.Dir, testrig.Files{lockFile: lock})
	if err := root.Init(t.Context(), InitOptions{ReadonlyLock: true}); err == nil || !strings.Contains(err.Error(), "other providers") {
		t.Errorf("got %v", err)
	}
	equal(t, testrig.Read(t, root.inRoot(lockFile)), lock)
}

func TestBackendSettingsStayOutOfErrors(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		dir := folder(t, testrig.Files{"main.tf": "terraform {\n backend \"local\" {}\n}", "broken.hcl": `password = "private`})
		for _, item := range []string{"pasword=private", "private", "broken.hcl"} {
			root, err := Open(Config{Path: tool.Path, Dir: dir, TempDir: t.TempDir(), Env: testrig.Env(t)})
			must(t, err)
			if err := root.Init(t.Context(), InitOptions{BackendConfig: []string{item}}); err == nil || strings.Contains(err.Error(), "private") {
				t.Errorf("%q gives %v", item, err)
			}
		}
	})
}

func TestNoWorkspaceNameIsAnOptionOrAPath(t *testing.T) {
	for _, name := range []string{"-force", "a/b", "..", "a b"} {
		if _, err := Open(Config{Path: "tool", Dir: ".", TempDir: ".", Workspace: name}); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestABookmarkIsNoPlan(t *testing.T) {
	root := scripted(t, "Terraform v1.9.0", `echo '{"remote_plan_format":1,"run_id":"run-1","hostname":"h"}' | tee kept > plan`)
	_, err := root.Plan(t.Context(), PlanOptions{Out: root.inRoot("plan")})
	equal(t, errors.Is(err, ErrRemoteExecution), true)
	_, err = root.Apply(t.Context(), ApplyOptions{Plan: root.inRoot("kept")})
	equal(t, errors.Is(err, ErrRemoteExecution), true)
	equal(t, Encrypted(root.inRoot("kept")), false)
}

func TestAPlansJSONIsNoPlanFile(t *testing.T) {
	root := scripted(t, "Terraform v1.9.0", "")
	testrig.Write(t, root.cfg.Dir, testrig.Files{"plan": "{\n  \"format_version\": \"1.2\"}"})
	if err := root.ShowJSON(t.Context(), root.inRoot("plan"), io.Discard); err == nil || !strings.Contains(err.Error(), "holds a plan's JSON") {
		t.Errorf("got %v", err)
	}
}
