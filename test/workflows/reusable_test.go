package workflows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/options"
)

// wired are the action's inputs that the workflow fills in by itself.
var wired = []string{"command", "settings", "notice-webhook", "unlock", "seal", "github-token", "terraform-env", "encryption-key", "order", "batch", "results"}

func actionInputs() map[string]options.Input {
	inputs := map[string]options.Input{}
	for _, in := range options.Inputs(new(options.Values)) {
		inputs[in.Name] = in
	}
	return inputs
}

func TestWorkflowOffersEveryInput(t *testing.T) {
	offered := parse[workflow](t, reusable[0]).On.Call.Inputs
	for name := range actionInputs() {
		if _, ok := offered[name]; ok == slices.Contains(wired, name) {
			t.Errorf("%s: offered is %t, and must be the opposite", name, ok)
		}
	}
}

func TestInputsKeepTheActionsDefaults(t *testing.T) {
	action := actionInputs()
	for _, file := range reusable {
		for name, got := range parse[workflow](t, file).On.Call.Inputs {
			in, ok := action[name]
			if !ok || got.Description != "" { // one with a description is the workflow's own
				continue
			}
			want := input{Type: "string"}
			if in.IsBool() {
				want = input{Type: "boolean", Default: strings.TrimPrefix(in.Default, "false")}
			}
			if got != want {
				t.Errorf("%s: %s is %+v, want %+v", file, name, got, want)
			}
		}
	}
}

func TestSecretsReachOnlyTheStepsThatNeedThem(t *testing.T) {
	const key = "TFSEAL_KEY encryption-key"
	want := map[string]string{
		"plan":   "TFSEAL_PLAN_ENV plan-env",
		"drift":  "TFSEAL_PLAN_ENV plan-env",
		"verify": key,
		"apply":  "TFSEAL_APPLY_ENV TFSEAL_KEY apply-env encryption-key",
	}
	secret := regexp.MustCompile(`secrets\.([\w-]+)`)
	eachCommand(t, func(where string, _ workflow, s step) {
		var got []string
		for _, found := range secret.FindAllStringSubmatch(fmt.Sprint(s.With), -1) {
			got = append(got, found[1])
		}
		if slices.Sort(got); strings.Join(got, " ") != want[s.command()] {
			t.Errorf("%s gets the secrets %q, want %q", where, got, want[s.command()])
		}
	})
}

func eachCommand(t *testing.T, check func(where string, w workflow, s step)) {
	seen := map[string]bool{}
	for _, file := range reusable {
		w := parse[workflow](t, file)
		for name, j := range w.Jobs {
			for _, s := range j.Steps {
				if s.command() != "" {
					seen[s.command()] = true
					check(fmt.Sprintf("%s, job %s, command %s", file, name, s.command()), w, s)
				}
			}
		}
	}
	if all := actionInputs()["command"].Choices(); len(seen) != len(all)-1 {
		t.Errorf("the workflows run %v, and the action has %v", seen, all)
	}
}

func TestNothingOfTheUsersRunsBeforeVerifyPasses(t *testing.T) {
	steps := parse[workflow](t, reusable[0]).Jobs["apply-1"].Steps
	verify := slices.IndexFunc(steps, func(s step) bool { return s.command() == "verify" })
	apply := slices.IndexFunc(steps, func(s step) bool { return s.command() == "apply" })
	if verify < 0 || apply < verify {
		t.Fatalf("verify is step %d and apply step %d", verify, apply)
	}
	for i, s := range steps[:verify] {
		if !strings.HasPrefix(s.Uses, "actions/checkout@") && !strings.Contains(s.Run, "use-runtime") {
			t.Errorf("step %d runs before verify: %+v", i, s)
		}
	}
	for i, s := range steps[:apply+1] {
		if strings.Contains(s.If, "()") {
			t.Errorf("step %d could run after a refusal: if: %s", i, s.If)
		}
	}
}

func TestEachStageFollowsTheOneBefore(t *testing.T) {
	jobs, before := parse[workflow](t, reusable[0]).Jobs, "report"
	for i := range 5 {
		name := fmt.Sprintf("apply-%d", i+1)
		j := jobs[name]
		matrix, err := yaml.Marshal(&j.Strategy.Matrix)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(j.If, "needs."+before+".result == 'success'") {
			t.Errorf("%s does not wait for %s to succeed: %s", name, before, j.If)
		}
		if strings.Count(j.If+string(matrix), fmt.Sprintf(")[%d]", i)) != 3 {
			t.Errorf("%s must take stage %d throughout:\n%s\n%s", name, i, j.If, matrix)
		}
		before = name
	}
}

func TestNoConcurrencyGroupHoldsAWaitingRun(t *testing.T) {
	for _, file := range append(files(t, "workflows/*.yml"), reusable...) {
		w := parse[workflow](t, file)
		grouped := !w.Concurrency.IsZero()
		for _, j := range w.Jobs {
			grouped = grouped || !j.Concurrency.IsZero()
		}
		if grouped {
			t.Errorf("%s has a concurrency group", file)
		}
	}
}

func TestNoExpressionIsPastedIntoAScript(t *testing.T) {
	steps := parse[struct{ Runs job }](t, ".github/actions/cloud-login/action.yml").Runs.Steps
	for _, file := range files(t, "workflows/*.yml", ".github/workflows/*.yml") {
		for _, j := range parse[workflow](t, file).Jobs {
			steps = append(steps, j.Steps...)
		}
	}
	for _, s := range steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("pass the value in env instead:\n%s", s.Run)
		}
	}
}

func TestOthersActionsArePinnedToOneCommit(t *testing.T) {
	uses := regexp.MustCompile(`(?m)^[ -]+uses: ([^.\s][^@\s]*)@?(.*)$`)
	pinned := regexp.MustCompile(`^[0-9a-f]{40} # v\d+\.\d+\.\d+$`)
	pins := map[string]string{}
	for _, file := range files(t, "workflows/*.yml", ".github/workflows/*.yml", ".github/actions/*/action.yml") {
		for _, found := range uses.FindAllStringSubmatch(read(t, file), -1) {
			action, pin := found[1], found[2]
			if strings.HasPrefix(action, "your-org/tfseal") {
				continue
			}
			if !pinned.MatchString(pin) {
				t.Errorf("%s: %s needs a full SHA and its version, not %q", file, action, pin)
			}
			if other, ok := pins[action]; ok && other != pin {
				t.Errorf("%s: %s is at %s here and %s elsewhere", file, action, pin, other)
			}
			pins[action] = pin
		}
	}
	if pins["actions/checkout"] == "" {
		t.Error("found no use of actions/checkout")
	}
}
