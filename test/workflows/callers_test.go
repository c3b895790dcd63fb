package workflows

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/pkg/record"
)

// GitHub fails a run at its start over any of these.
func TestCallersFitTheWorkflowsTheyCall(t *testing.T) {
	for _, file := range files(t, "workflows/*.yml") {
		calls := 0
		for _, j := range parse[workflow](t, file).Jobs {
			if path, ok := strings.CutPrefix(j.Uses, "your-org/tfseal/"); ok {
				calls++
				t.Run(file, func(t *testing.T) { checkCall(t, j, parse[workflow](t, strings.TrimSuffix(path, "@v1"))) })
			}
		}
		if calls != 1 {
			t.Errorf("%s calls tfseal %d times", file, calls)
		}
	}
}

func checkCall(t *testing.T, caller job, called workflow) {
	for name, value := range caller.With {
		in, ok := called.On.Call.Inputs[name]
		isBoolean := value == "true" || value == "false" || value == "${{ inputs.destroy }}"
		if !ok || (in.Type == "boolean") != isBoolean {
			t.Errorf("%s: %s does not fit the input, %+v", name, value, in)
		}
	}
	for name := range caller.Secrets {
		if _, ok := called.On.Call.Secrets[name]; !ok {
			t.Errorf("there is no secret %s", name)
		}
	}
	for name, j := range called.Jobs {
		for scope, level := range j.Permissions {
			if granted := caller.Permissions[scope]; granted != level && granted != "write" {
				t.Errorf("job %s asks for %s: %s, and is granted %q", name, scope, level, granted)
			}
		}
	}
}

func TestOneRootCallerIsShort(t *testing.T) {
	if lines := strings.Count(read(t, "workflows/one-root.yml"), "\n"); lines > 25 {
		t.Errorf("it has %d lines, and may have 25", lines)
	}
}

func TestReceiptsAreAttestedAsWhatTheyAre(t *testing.T) {
	steps := parse[workflow](t, "workflows/attest.yml").Jobs["attest"].Steps
	if got := steps[len(steps)-1].With["predicate-type"]; got != record.ReceiptSchema {
		t.Errorf("the predicate type is %q, want %q", got, record.ReceiptSchema)
	}
}

func TestExamplesHoldTheCallers(t *testing.T) {
	for _, name := range []string{"one-root", "monorepo", "command", "drift"} {
		for _, file := range files(t, "examples/"+name+"/.github/workflows/*.yml") {
			if read(t, file) != read(t, "workflows/"+name+".yml") {
				t.Errorf("%s differs from workflows/%s.yml; copy it again", file, name)
			}
		}
	}
}

func TestMonorepoExampleHasThreeRootsInTwoEnvironments(t *testing.T) {
	file, err := config.Parse([]byte(read(t, "examples/monorepo/"+config.FileName)))
	if err != nil {
		t.Fatal(err)
	}
	if roots, err := file.Expand(nil, "production"); err != nil || len(roots) != 6 {
		t.Errorf("got %d roots and %v, want 6", len(roots), err)
	}
}
