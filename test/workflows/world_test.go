//go:build unix

package workflows

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

var onPush = githubtest.Trigger{Event: "push"}

// world is examples/one-root on the fake GitHub.
type world struct {
	*runtest.World
	t *testing.T
}

func newWorld(t *testing.T, more testrig.Files) world {
	t.Parallel()
	files := runtest.Example(t, "one-root")
	maps.Copy(files, more)
	return world{runtest.New(t, githubtest.Config{}, files), t}
}

// approved plays a run to its end, with the reviewer's approval.
func (w world) approved(run *runtest.Run) *runtest.Run {
	w.t.Helper()
	if run.Play().Waiting() == "" {
		w.t.Fatalf("the run waits for nothing:\n%s", run)
	}
	must(w.t, run.Approve("reviewer", run.Waiting(), run.Step("report").Outputs["code"]))
	return run.Play()
}

// applied is approved, for a run that must then apply.
func (w world) applied(run *runtest.Run) *runtest.Run {
	w.t.Helper()
	if w.approved(run).Output("applied") != "true" {
		w.t.Fatalf("the run ended in %s, and did not apply:\n%s", run.Result, run)
	}
	return run
}

func (w world) state() string { return testrig.Read(w.t, w.States, "infra.tfstate") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func holds(t *testing.T, what, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s lacks %q:\n%s", what, part, text)
	}
}
