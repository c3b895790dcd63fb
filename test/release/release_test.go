//go:build release && linux

// Package release builds what a release publishes, from clones of the last
// commit, and uses it outside the checkout.
package release

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const (
	version = "1.2.3"
	binary  = "tfseal_" + version + "_linux_" + runtime.GOARCH
	archive = binary + ".tar.gz"
	here    = "linux_" + runtime.GOARCH
)

func TestRelease(t *testing.T) {
	// One target for each system, since compiling for a target takes a minute.
	first := build(t, testrig.Top(), here, "darwin_arm64", "windows_amd64")

	t.Run("has a checksum for each file", func(t *testing.T) {
		var want []string
		for _, name := range []string{"darwin_arm64", "darwin_arm64.tar.gz", here, here + ".tar.gz", "windows_amd64.exe", "windows_amd64.zip"} {
			name = "tfseal_" + version + "_" + name
			want = append(want, digest(t, first, name)+"  "+name+"\n")
		}
		if got := string(read(t, first, "dist/assets/checksums.txt")); got != strings.Join(want, "") {
			t.Errorf("checksums.txt is\n%swant\n%s", got, strings.Join(want, ""))
		}
	})

	t.Run("is reproducible", func(t *testing.T) {
		second := build(t, first, here)
		for _, name := range []string{archive, binary} {
			if a, b := digest(t, first, name), digest(t, second, name); a != b {
				t.Errorf("%s was %s, then %s", name, a, b)
			}
		}
	})

	t.Run("archive does the main job", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, 0, "tar", "-xzf", filepath.Join(first, "dist/assets", archive))
		if got := run(t, dir, 0, "./tfseal", "version"); !strings.Contains(got, version) {
			t.Errorf("the version is %q", got)
		}
		mainJob(t, filepath.Join(dir, "tfseal"))
	})

	t.Run("pins both actions", func(t *testing.T) {
		const downloads = "https://example.com/v" + version
		image := "example.com/tfseal@sha256:" + strings.Repeat("ab", 32)
		run(t, first, 64, "scripts/release", "pin", "example.com/tfseal:latest", downloads)
		run(t, first, 0, "scripts/release", "pin", image, downloads)
		run(t, first, 64, "scripts/release", "pin", image, downloads)

		var action struct{ Runs struct{ Image string } }
		must(t, yaml.Unmarshal(read(t, first, "action.yml"), &action))
		if action.Runs.Image != "docker://"+image {
			t.Errorf("action.yml runs %q", action.Runs.Image)
		}
		var want string
		for _, platform := range []string{"darwin_arm64", here, "windows_amd64.exe"} {
			name := "tfseal_" + version + "_" + platform
			want += digest(t, first, name) + "  " + downloads + "/" + name + "\n"
		}
		if got := string(read(t, first, "host/release.sha256")); got != want {
			t.Errorf("host/release.sha256 is %q, want %q", got, want)
		}
	})
}

func TestCloneDoesTheMainJob(t *testing.T) {
	dir := clone(t, testrig.Top())
	run(t, dir, 0, "go", "build", "-trimpath", "./cmd/tfseal")
	mainJob(t, filepath.Join(dir, "tfseal"))
}

// clone fetches the last commit through a URL, as a user would.
func clone(t *testing.T, from string) string {
	dir := t.TempDir()
	source := url.URL{Scheme: "file", Path: from}
	run(t, dir, 0, "git", "clone", "--quiet", "--depth=1", source.String(), ".")
	return dir
}

// build makes a release for some of its targets, in a new clone.
func build(t *testing.T, from string, targets ...string) string {
	dir := clone(t, from)
	before, after, found := strings.Cut(string(read(t, dir, ".goreleaser.yml")), "targets: [")
	all, after, closed := strings.Cut(after, "]")
	if !found || !closed {
		t.Fatal(".goreleaser.yml has no list of targets")
	}
	for _, target := range targets {
		if !strings.Contains(all, target) {
			t.Fatalf("a release has no %s, only %s", target, all)
		}
	}
	write(t, dir, ".goreleaser.yml", before+"targets: ["+strings.Join(targets, ", ")+"]"+after)
	run(t, dir, 0, "scripts/release", "build", "v"+version)
	return dir
}

// mainJob plans, approves and applies, and is refused once on the way.
func mainJob(t *testing.T, tfseal string) {
	const source = `resource "terraform_data" "release" { input = "approved" }` + "\n"
	repo, outside := testrig.NewRepo(t, testrig.Files{"main.tf": source}).Dir, testrig.TempDir(t)
	env := testrig.Env(t)
	expect := func(exit int, args ...string) {
		t.Helper()
		if got := testrig.Run(t, repo, env, tfseal, args...); got.Code != exit {
			t.Fatalf("tfseal %q: want exit %d, got %d:\n%s", args, exit, got.Code, got.Output())
		}
	}

	bundle, approval := "--bundle="+outside+"/bundle", "--approval="+outside+"/approval.json"
	root := "--working-directory=" + repo
	expect(0, "plan", root, bundle)
	expect(0, "approve", bundle, approval, "--reviewer=reviewer")

	write(t, repo, "main.tf", strings.Replace(source, "approved", "edited", 1))
	expect(42, "verify", root, bundle, approval)
	write(t, repo, "main.tf", source)

	expect(0, "verify", root, bundle, approval)
	expect(0, "apply", root, bundle, approval, "--receipt="+outside+"/receipt.json")
	if state := string(read(t, repo, "terraform.tfstate")); !strings.Contains(state, `"approved"`) {
		t.Errorf("the state lacks the approved value:\n%s", state)
	}
}

func run(t *testing.T, dir string, exit int, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PWD="+dir, "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%s: want exit %d, got %v:\n%s", cmd, exit, err, out)
	}
	return string(out)
}

func digest(t *testing.T, dir, asset string) string {
	return fmt.Sprintf("%x", sha256.Sum256(read(t, dir, "dist/assets/"+asset)))
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return data
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
