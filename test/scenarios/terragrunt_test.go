package scenarios_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tfseal/tfseal/internal/terragrunt"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// TestMain stands in for tfseal's main where Terragrunt starts the relay, since
// the action runs inside this program.
func TestMain(m *testing.M) {
	if terragrunt.IsRelay(os.Args[0]) {
		os.Exit(terragrunt.Relay(os.Args[1:]))
	}
	m.Run()
}

// terragrunt gives the jobs the real Terragrunt, with a tool beneath it.
func (m *team) terragrunt(args []string) {
	m.Inputs["terragrunt-path"] = filepath.Join(testrig.Set(m.t, "terragrunt"), "terragrunt")
	m.Use(testrig.Find(m.t, args[0]))
}
