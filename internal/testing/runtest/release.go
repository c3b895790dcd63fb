package runtest

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// Release is an earlier tfseal: its files, and the program built from them.
// Its steps run as processes, so the Hub must listen.
type Release struct{ dir string }

// BuildRelease builds a commit from this repository's history.
func BuildRelease(t testing.TB, commit string) *Release {
	t.Helper()
	r := &Release{dir: testrig.TempDir(t)}
	script := `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -buildvcs=false ./cmd/tfseal`
	build := exec.Command("bash", "-o", "pipefail", "-c", script, "build", commit, r.dir)
	build.Dir = testrig.Top()
	if log, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s, which needs a clone with its history: %v\n%s", commit, err, log)
	}
	return r
}

// Callers reads one of the release's callers twice: as it runs on that release,
// and as it runs once its tag has moved to this source.
func (r *Release) Callers(name string) (before, after *Caller) {
	w := loadFrom(r.dir, "workflows/"+name+".yml")
	before = w.calling()
	before.called, before.release = loadFrom(r.dir, before.Path), r
	return before, w.calling()
}

func (r *Release) call(ctx context.Context, workspace string, env []string, log io.Writer) int {
	cmd := exec.CommandContext(ctx, filepath.Join(r.dir, "tfseal"), "action")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = workspace, env, log, log
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(err)
	}
	return cmd.ProcessState.ExitCode()
}

func (j *Job) release() *Release {
	if j.Run.caller == nil {
		return nil
	}
	return j.Run.caller.release
}
