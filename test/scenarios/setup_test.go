package scenarios_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/policy/opa"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// removals is the file in which a change lists the paths that it removes.
const removals = "REMOVE"

// files reads a folder of the script, and gives each root that has none a backend.
func (m *team) files(folder string) (files testrig.Files, removed []string) {
	files, dir := testrig.Files{}, os.DirFS(m.ts.MkAbs(folder))
	m.ts.Check(fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		files[name] = string(data)
		root := path.Dir(name)
		if path.Base(name) == "main.tf" && !strings.HasPrefix(name, "modules/") && files[root+"/backend.tf"] == "" {
			files[root+"/backend.tf"] = fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = \"/var/tmp/tfseal-example/%s.tfstate\"\n  }\n}\n", strings.ReplaceAll(root, "/", "-"))
		}
		return err
	}))
	removed = strings.Fields(files[removals])
	delete(files, removals)
	return files, removed
}

func (m *team) repo(args []string) {
	config := githubtest.Config{Private: slices.Contains(args, "private"), Switches: githubtest.Switches{Bypass: githubtest.BypassApproved}}
	files, _ := m.files("repo")
	m.World, m.caller = runtest.New(m.t, config, files), runtest.LoadCaller(args[0])
	m.Before = func(step *runtest.Step) {
		step.System.Rego = opa.Evaluate
		for name, value := range m.jobEnv {
			step.Env[name] = value
		}
	}
}

func (m *team) seed(roots []string) {
	clone := m.Origin.Clone()
	for _, root := range roots {
		testrig.MustRun(m.t, clone.Path(root), m.Env, "terraform", "init")
		testrig.MustRun(m.t, clone.Path(root), m.Env, "terraform", "apply", "-auto-approve")
	}
}

func (m *team) input(args []string)      { m.caller.Set(args[0], strings.Join(args[1:], "\n")) }
func (m *team) variable(args []string)   { m.Vars[args[0]] = args[1] }
func (m *team) permission(args []string) { m.caller.Permissions[args[0]] = args[1] }

func (m *team) credential(args []string) {
	m.jobEnv[args[0]] = args[1]
	m.caller.Set("before-plan", "echo ::add-mask::"+args[1], "before-apply", "echo ::add-mask::"+args[1])
}

func (m *team) environment(args []string) {
	e := githubtest.Environment{Name: args[0], Reviewers: args[1:]}
	if len(args) > 1 && args[1] == "team" {
		e.Reviewers, e.Teams = nil, []githubtest.Team{{Slug: "reviewers", Members: args[2:]}}
	}
	m.Hub.SetEnvironment(e)
	m.EnvironmentSecrets[e.Name] = map[string]string{"TFSEAL_KEY": m.Key}
}

func (m *team) days(args []string) { m.Hub.Advance(time.Duration(m.number(args[0])) * 24 * time.Hour) }
