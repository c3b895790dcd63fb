package flow

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/terraform"
)

func TestWhereAStateWouldGoWithTheJob(t *testing.T) {
	for _, c := range []struct{ file, variable, want string }{
		{"", "RUNNER_ENVIRONMENT=github-hosted", ""},
		{"/srv/state", "RUNNER_ENVIRONMENT=self-hosted", ""},
		{"/work/repo-state", "", ""},
		{"../../state", "", "in the checkout"},
		{"/work/repo/state", "", "in the checkout"},
		{"/work/state", "GITHUB_WORKSPACE=/work", "in the checkout"},
		{"/scratch/state", "RUNNER_TEMP=/scratch", "in the job's temporary folder"},
		{"/github/home/state", "GITHUB_WORKSPACE=/github/workspace", "in the action's container"},
		{"/srv/state", "RUNNER_ENVIRONMENT=github-hosted", "on a GitHub-hosted runner"},
	} {
		s, checkout, backend := session{sys: &System{Env: []string{c.variable}}}, &Checkout{Top: "/work/repo"}, terraform.Backend{StateFile: c.file}
		if got, _, _ := strings.Cut(s.fleetingState(checkout, backend), ","); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
		s.sys.Local = true
		if got := s.fleetingState(checkout, backend); got != "" {
			t.Errorf("%+v gives %q outside the action", c, got)
		}
	}
}
