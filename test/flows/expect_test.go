package flows_test

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/runtest"
)

func (s *scene) has(what, text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (s *scene) lacks(what, text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.t.Errorf("%s holds %q:\n%s", what, part, text)
		}
	}
}

func (s *scene) equal(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s = %q, want %q", what, got, want)
	}
}

func (s *scene) count(what string, got, want int) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s = %d, want %d", what, got, want)
	}
}

// exited checks a step's exit code, and its outputs given as pairs of name and value.
func (s *scene) exited(step *runtest.Step, code int, outputs ...string) *runtest.Step {
	s.t.Helper()
	if step == nil {
		s.t.Fatal("the step never ran")
	}
	if step.Code != code {
		s.t.Fatalf("%s exited %d, want %d:\n%s", step.Name, step.Code, code, step.Job.Run)
	}
	for pair := range slices.Chunk(outputs, 2) {
		s.equal("the output "+pair[0], step.Outputs[pair[0]], pair[1])
	}
	return step
}

func (s *scene) ended(run *runtest.Run, result string) {
	s.t.Helper()
	if run.Result != result {
		s.t.Fatalf("the run's result is %q, want %q; it waits for %q:\n%s", run.Result, result, run.Waiting(), run)
	}
}

func (s *scene) applied(run *runtest.Run) {
	s.t.Helper()
	s.ended(run, runtest.Success)
	s.exited(run.Step("apply"), 0, "decision", "apply", "reason", "", "apply-completed", "yes")
	s.equal("the workflow's output applied", run.Output("applied"), "true")
}

// refused checks that a run's last verify or apply step ended so, and returns it.
func (s *scene) refused(run *runtest.Run, code int, decision, reason string) *runtest.Step {
	s.t.Helper()
	s.ended(run, runtest.Failure)
	s.equal("the workflow's output applied", run.Output("applied"), "false")
	steps := slices.DeleteFunc(run.Steps(""), func(step *runtest.Step) bool { return step.Name != "verify" && step.Name != "apply" || step.Code == 0 })
	if len(steps) == 0 {
		s.t.Fatalf("no verify or apply step failed:\n%s", run)
	}
	return s.exited(steps[len(steps)-1], code, "decision", decision, "reason", reason)
}

func (s *scene) idle(step *runtest.Step) {
	s.t.Helper()
	if len(step.Processes) > 0 {
		s.t.Errorf("%s started Terraform: %q", step.Name, step.Processes)
	}
}

func annotations(step *runtest.Step, level string) string {
	return strings.Join(step.Annotations(level), "\n")
}
