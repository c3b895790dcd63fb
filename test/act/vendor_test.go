//go:build act && linux

package act

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/internal/workflow"
)

const vendoredFrom = "your-org/tfseal@0123456789012345678901234567890123456789"

var (
	pinnedAction  = regexp.MustCompile(`uses: ([\w-]+/[\w-]+)\S*(@[0-9a-f]{40})`)
	runtimeCheck  = regexp.MustCompile(`(?m)^      - [&*]choose-runtime$`)
	publishedCall = regexp.MustCompile(`uses: your-org/tfseal/\S+`)
)

// vendor writes the workflows into the repository, and has the caller use them.
func (w *world) vendor() {
	t := w.t
	testrig.MustRun(t, w.repo.Dir, testrig.Env(t), fromScript(t, "TFSEAL_ACT_BINARY"), "init", "--vendor", "--uses", vendoredFrom)
	vendored := forAct(testrig.Read(t, w.repo.Path(workflow.VendoredPath)))
	if strings.Contains(vendored, ".tfseal-action") {
		t.Fatalf("the vendored workflow checks tfseal out:\n%s", vendored)
	}
	// The stand-in for checkout tells the test when a job starts, and not every job has a checkout now.
	marker := "      - uses: actions/checkout" + pinnedAction.FindStringSubmatch(vendored)[2] + "\n        with: {path: start}\n"
	w.repo.Commit(testrig.Files{
		workflow.VendoredPath: runtimeCheck.ReplaceAllString(vendored, marker+"$0"),
		callerFile:            publishedCall.ReplaceAllString(testrig.Read(t, w.repo.Path(callerFile)), "uses: ./"+workflow.VendoredPath),
	})
	w.push("main")

	// Like the runner, act fetches every action that a job names, even for a step that is skipped.
	const unused = "name: unused\ndescription: unused\nruns: {using: node20, main: none.js}\n"
	dir := testrig.TempDir(t)
	testrig.Write(t, dir, testrig.Files{"action.yml": unused, "restore/action.yml": unused})
	w.vendoredActions = []string{vendoredFrom + "=" + w.release}
	must(t, filepath.WalkDir(filepath.Join(w.release, ".github/actions"), func(name string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == "action.yml" {
			for _, found := range pinnedAction.FindAllStringSubmatch(testrig.Read(t, name), -1) {
				w.vendoredActions = append(w.vendoredActions, found[1]+found[2]+"="+dir)
			}
		}
		return err
	}))
}

func TestRollsOutInTwoWavesThroughAVendoredWorkflow(t *testing.T) {
	backend := func(root string) string {
		return "terraform {\n  backend \"local\" { path = \"" + stateDir + "/" + root + ".tfstate\" }\n}\n"
	}
	w := newWorld(t, "one-root", testrig.Files{
		callerFile:      testrig.Read(t, testrig.Top(), "workflows/monorepo.yml"),
		"infra/main.tf": backend("infra") + `resource "terraform_data" "network" {}`,
		".tfseal.yml":   "roots:\n  - path: infra\n",
	}, `before-apply: echo "$TFSEAL_ROOTS" >>`+stateDir+"/applied")
	w.vendor()
	w.hub.SetWorkflow(callerFile, githubtest.Workflow{Dispatch: true, Inputs: []string{"follow-up"}})

	// app cannot be planned until infra has applied its new output.
	pull, _ := w.propose(testrig.Files{
		".tfseal.yml":      "roots:\n  - path: infra\n  - path: app\n",
		"infra/outputs.tf": `output "subnet" { value = "subnet-1" }`,
		"app/main.tf": backend("app") + `data "terraform_remote_state" "infra" {
  backend = "local"
  config  = { path = "` + stateDir + `/infra.tfstate" }
}
resource "terraform_data" "app" { input = data.terraform_remote_state.infra.outputs.subnet }`,
	})
	merged := w.merge(pull)

	wave := script{Trigger: githubtest.Trigger{Event: "push"}, stages: []string{"production"}, waiting: approve}
	w.play(wave).expect(succeeds, "discover plan plan report apply-1 conclude")
	followUps := w.hub.TakeDispatched()
	if len(followUps) != 1 || w.resources("app") != "" {
		t.Fatalf("the first wave started %d runs, and left app with %q", len(followUps), w.resources("app"))
	}

	wave.Trigger, wave.started = followUps[0].Trigger(), followUps[0]
	w.play(wave).expect(succeeds, "discover plan report apply-1 conclude")
	holds(t, "app's state", w.resources("app"), "subnet-1")
	holds(t, "the roots that the hook saw", w.kept("applied"), "infra\napp\n")
	holds(t, "the comment", w.comment(pull), "infra", "app")
	holds(t, "the status", w.status(merged, "tfseal"), "success")
	if more := w.hub.TakeDispatched(); len(more) > 0 {
		t.Errorf("the last wave started %d runs", len(more))
	}
}
