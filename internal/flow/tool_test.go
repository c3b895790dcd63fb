package flow

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/terraform"
)

func TestAMissingLoginPointsToTheHostOnlyInTheContainer(t *testing.T) {
	for _, c := range []struct {
		workspace, summary string
		hinted             bool
	}{
		{containerWorkspace, "No valid credential sources found", true},
		{containerWorkspace, "Unsupported argument", false},
		{"/home/runner/work/infra/infra", "No valid credential sources found", false},
	} {
		s := &session{sys: &System{Env: []string{"GITHUB_WORKSPACE=" + c.workspace}}}
		hint := s.homeHint(&terraform.Error{Diagnostics: []terraform.Diagnostic{{Summary: c.summary}}})
		if strings.Contains(hint, "runtime: host") != c.hinted {
			t.Errorf("%q in %s gives the hint %q", c.summary, c.workspace, hint)
		}
	}
}
