package source

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// Two checkouts stand for the plan job and the apply job.
func TestRemoteModulesWithRealTools(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) {
			remote := newRepository(t, files{"net/main.tf": call("../tags"), "tags/main.tf": local("1")})
			publish := func() {
				run(t, remote, "git", "add", ".")
				run(t, remote, "git", "-c", "user.name=author", "-c", "user.email=author@example.com", "-c", "maintenance.auto=false", "commit", "-m", "Publish")
			}
			run(t, remote, "git", "init")
			publish()
			initialize := func() (top string, modules Tree) {
				top = newRepository(t, files{"app/main.tf": call("../wrapper"), "wrapper/main.tf": call("git::file://" + remote + "//net")})
				run(t, filepath.Join(top, "app"), testrig.Find(t, tool).Path, "init", "-input=false")
				modules, err := Modules(filepath.Join(top, "app/.terraform"))
				must(t, err)
				return top, modules
			}

			top, planned := initialize()
			equal(t, slices.Collect(maps.Keys(planned.Files)), []string{"m.m"})
			w, err := Watch(top, "app", "app/plan")
			must(t, err)
			run(t, filepath.Join(top, "app"), testrig.Find(t, tool).Path, "plan", "-input=false", "-out=plan")
			const archive = "app/.terraform/modules/m.m/net/function.zip"
			write(t, top, files{archive: ""})
			made, err := w.Made()
			must(t, err)
			equal(t, made, []string{archive})
			withoutArchive, err := Modules(filepath.Join(top, "app/.terraform"), filepath.Join(top, archive))
			must(t, err)
			equal(t, withoutArchive, planned)

			_, same := initialize()
			equal(t, same, planned)
			write(t, remote, files{"tags/main.tf": local("2")})
			publish()
			_, moved := initialize()
			equal(t, Diff(planned, moved), []string{"m.m (changed)"})
		})
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	testrig.MustRun(t, dir, testrig.Env(t), program, args...)
}
