package workflows

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/options"
)

// A caller that sets nothing must get what the action does when it is given nothing.
func TestInputsKeepTheActionsDefaults(t *testing.T) {
	want, err := options.Parse(func(string) string { return "" })
	must(t, err)
	for _, file := range reusable {
		declared := parse[workflow](t, file).On.Call.Inputs
		got, err := options.Parse(func(name string) string {
			if declared[name].Type == "boolean" {
				return cmp.Or(declared[name].Default, "false")
			}
			return declared[name].Default
		})
		must(t, err)
		// The action reads an empty environment as production too.
		want.Environment, want.DefaultEnvironment, want.ApplyOn = "production", "production", ""
		if file == reusable[0] {
			want.ApplyOn = "merge"
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", file, diff)
		}
	}
}

func TestSecretsReachOnlyTheStepsThatNeedThem(t *testing.T) {
	const key = "TFSEAL_KEY encryption-key"
	want := map[string]string{
		"plan":     "TFSEAL_PLAN_ENV plan-env",
		"drift":    "TFSEAL_PLAN_ENV plan-env",
		"verify":   key,
		"unlock":   "TFSEAL_APPLY_ENV apply-env",
		"report":   "notice-webhook",
		"conclude": "notice-webhook",
		"apply":    "TFSEAL_APPLY_ENV TFSEAL_KEY apply-env encryption-key",
	}
	secret := regexp.MustCompile(`secrets\.([\w-]+)`)
	eachCommand(t, func(where string, _ workflow, s step) {
		var got []string
		for _, found := range secret.FindAllStringSubmatch(fmt.Sprint(s.With), -1) {
			got = append(got, found[1])
		}
		slices.Sort(got)
		wanted := want[s.command()]
		if s.command() == "discover" && strings.Contains(where, "terraform.yml") {
			wanted = "notice-webhook" // for a run that fails before it plans
		}
		if strings.Join(got, " ") != wanted {
			t.Errorf("%s gets the secrets %q, want %q", where, got, wanted)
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
	inputs := options.Inputs(new(options.Values))
	all := inputs[slices.IndexFunc(inputs, func(in options.Input) bool { return in.Name == "command" })].Choices()
	if len(seen) != len(all) {
		t.Errorf("the workflows run %v, and the action has %v", seen, all)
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
	var steps []step
	for _, file := range files(t, composites...) {
		steps = append(steps, parse[struct{ Runs job }](t, file).Runs.Steps...)
	}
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
	for _, file := range files(t, append(composites, "workflows/*.yml", ".github/workflows/*.yml")...) {
		for _, found := range uses.FindAllStringSubmatch(read(t, file), -1) {
			action, pin := found[1], found[2]
			if strings.HasPrefix(action, "your-org/tfseal") {
				continue
			}
			if !pinned.MatchString(pin) {
				t.Errorf("%s: %s needs a full SHA and its version, not %q", file, action, pin)
			}
			action = strings.TrimSuffix(action, "/restore")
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
