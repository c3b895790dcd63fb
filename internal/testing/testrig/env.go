package testrig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Env returns the whole environment of a fresh machine, followed by extra. It has
// an empty home, the current tools first on PATH, no credentials, no update
// checks and no metadata service. The providers hashicorp/random and
// hashicorp/local come from a folder, and no others can be installed.
func Env(t testing.TB, extra ...string) []string {
	t.Helper()
	home := TempDir(t)
	Write(t, home, Files{"cli.tfrc": CLIConfig(Providers(t, "providers"))})
	return append(append(gitEnv(),
		"PATH="+Set(t, "current")+string(os.PathListSeparator)+os.Getenv("PATH"),
		"HOME="+home,
		"TF_CLI_CONFIG_FILE="+filepath.Join(home, "cli.tfrc"),
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
	), extra...)
}

func gitEnv() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com",
		"GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
	}
}

// Providers returns the filesystem mirror of the set providers or aws. OpenTofu
// finds a provider there under its full name, registry.terraform.io/hashicorp/NAME.
func Providers(t testing.TB, set string) string {
	t.Helper()
	return filepath.Join(filepath.Dir(Set(t, set)), "plugins")
}

// CLIConfig is the text of a TF_CLI_CONFIG_FILE that installs providers from these mirrors alone.
func CLIConfig(mirrors ...string) string {
	text := "disable_checkpoint = true\nprovider_installation {\n"
	for _, mirror := range mirrors {
		text += fmt.Sprintf("  filesystem_mirror {\n    path = %q\n  }\n", mirror)
	}
	return text + "}\n"
}

// TempDir is t.TempDir with no symbolic link in its path.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// Result is how a program ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Output is all that the program wrote.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Run runs a program to its end, with exactly env. Any exit code is a result.
func Run(t testing.TB, dir string, env []string, program string, args ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// MustRun runs a program that has to succeed, and returns its trimmed stdout.
func MustRun(t testing.TB, dir string, env []string, program string, args ...string) string {
	t.Helper()
	got := Run(t, dir, env, program, args...)
	if got.Code != 0 {
		t.Fatalf("%s %q exited %d:\n%s", program, args, got.Code, got.Output())
	}
	return strings.TrimSpace(got.Stdout)
}
