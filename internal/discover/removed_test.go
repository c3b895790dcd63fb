package discover

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/tfseal/tfseal/internal/git"
)

func TestRemoved(t *testing.T) {
	const twoStages = "roots: [{path: app, environments: [a, b], workspace: '{environment}'}]"
	for name, c := range map[string]struct {
		base, now string
		change    []string // arguments for git
		want      []string
	}{
		"nothing":                 {},
		"deleted":                 {change: []string{"rm", "-r", "app"}, want: []string{"app gone=true"}},
		"only its script is left": {change: []string{"rm", "app/main.tf"}, want: []string{"app gone=true"}},
		"moved":                   {change: []string{"mv", "network", "net"}, want: []string{"network gone=true"}},
		"a module":                {change: []string{"rm", "-r", "lib"}},
		"a Terragrunt unit":       {change: []string{"rm", "-r", "unit"}, want: []string{"unit gone=true"}},
		"no longer listed":        {now: "roots: [{path: app}, {path: unit}]", want: []string{"network gone=false"}},
		"ignored":                 {now: "ignore: [app]", want: []string{"app gone=false"}},
		"deleted but listed":      {base: twoStages, now: twoStages, change: []string{"rm", "-r", "app"}, want: []string{"app@a gone=true", "app@b gone=true"}},
		"an environment dropped":  {base: twoStages, now: "roots: [{path: app, environment: a, workspace: a}]", want: []string{"app@b gone=false"}},
		"renamed":                 {base: "roots: [{path: app}]", now: "roots: [{path: app, name: web, environment: live}]"},
	} {
		t.Run(name, func(t *testing.T) {
			top := newWorkTree(t, map[string]string{
				"app/main.tf": "", "app/run.sh": "", "network/main.tf": call("../lib"), "lib/main.tf": "",
				"unit/main.tf": "", "unit/terragrunt.hcl": "",
			})
			env := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
			commit := []string{"-c", "user.name=author", "-c", "user.email=author@example.com", "-c", "maintenance.auto=false", "commit", "-m", "Start"}
			for _, args := range [][]string{{"init"}, {"add", "."}, commit, c.change} {
				if args == nil {
					continue
				}
				cmd := exec.Command("git", args...)
				cmd.Dir, cmd.Env = top, env
				must(t, cmd.Run())
			}
			repo, err := git.Open(t.Context(), top, env)
			must(t, err)
			removed, err := scan(t, top, c.now).Removed(t.Context(), repo, "HEAD", parse(t, c.base))
			must(t, err)
			var got []string
			for _, r := range removed {
				got = append(got, fmt.Sprintf("%s gone=%v", label(r.Root), r.Gone))
			}
			equal(t, got, c.want)
		})
	}
}
