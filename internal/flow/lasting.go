package flow

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tfseal/tfseal/internal/terraform"
)

// containerWorkspace is where the runner mounts the workspace for a container action.
const containerWorkspace = "/github/workspace"

// fleetingState says where the state is kept, if that place goes away with the job.
func (s *session) fleetingState(c *Checkout, backend terraform.Backend) string {
	file, getenv := backend.StateFile, s.sys.Getenv
	switch {
	case backend.Type == "inmem":
		return "in memory"
	case s.sys.Local, file == "":
		return ""
	case !filepath.IsAbs(file), isBelow(c.Top, file), isBelow(getenv("GITHUB_WORKSPACE"), file):
		return "in the checkout, as " + file
	case isBelow(getenv("RUNNER_TEMP"), file):
		return "in the job's temporary folder, as " + file
	case getenv("GITHUB_WORKSPACE") == containerWorkspace && !isMounted(file):
		return "in the action's container, as " + file
	case getenv("RUNNER_ENVIRONMENT") == "github-hosted":
		return "on a GitHub-hosted runner, as " + file
	default:
		return ""
	}
}

func isBelow(dir, file string) bool {
	rel, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(rel)
}

// isMounted reports whether a file of the container lies on a volume that the
// runner's owner added. Those that the runner itself mounts go with the job.
func isMounted(file string) bool {
	mounts, _ := os.ReadFile("/proc/self/mounts") // without it, nothing is known to last
	for line := range strings.Lines(string(mounts)) {
		fields := strings.Fields(line)
		if len(fields) > 2 && fields[1] != "/" && fields[2] != "tmpfs" && !isBelow("/github", fields[1]) && isBelow(fields[1], file) {
			return true
		}
	}
	return false
}
