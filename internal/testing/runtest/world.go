package runtest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// stateFolder is where the examples keep their state. A World has its own in its place.
const stateFolder = "/var/tmp/tfseal-example"

// World is a repository on the fake GitHub, with real git behind it and a
// Runner that has real Terraform.
//
// Its environments staging and production have the required reviewer
// "reviewer" and the secret TFSEAL_KEY, and the variable TFSEAL_RECIPIENT is set.
type World struct {
	*Runner
	// Origin is the repository that the jobs check out.
	Origin *testrig.Repo
	// States is the folder that stands for /var/tmp/tfseal-example in every file that is committed.
	States string
	// Key opens the plans.
	Key string

	t testing.TB
}

// Example returns the files of a repository in examples/.
func Example(t testing.TB, name string) testrig.Files {
	t.Helper()
	files, dir := testrig.Files{}, filepath.Join(testrig.Top(), "examples", name)
	must(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = testrig.Read(t, dir, path)
		}
		return err
	}))
	return files
}

// New returns a World whose branch main has one commit.
func New(t testing.TB, config githubtest.Config, files testrig.Files) *World {
	t.Helper()
	recipient, key, err := bundle.NewKey()
	must(err)
	w := &World{States: testrig.TempDir(t), Key: key, t: t}
	w.Runner = &Runner{
		Hub: githubtest.New(config), Dir: testrig.TempDir(t), Env: testrig.Env(t), Checkout: w.checkout,
		Vars: map[string]string{"TFSEAL_RECIPIENT": recipient}, Secrets: map[string]string{},
		EnvironmentSecrets: map[string]map[string]string{}, Inputs: map[string]string{},
	}
	w.Use(testrig.Find(t, testrig.Terraform))
	for _, name := range []string{"staging", "production"} {
		w.Hub.SetEnvironment(githubtest.Environment{Name: name, Reviewers: []string{"reviewer"}})
		w.EnvironmentSecrets[name] = map[string]string{"TFSEAL_KEY": key}
	}
	w.Origin = testrig.NewRepo(t, w.placed(files))
	w.Origin.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	w.Hub.Push("main", w.store())
	return w
}

// Use makes the jobs run a tool.
func (w *World) Use(tool testrig.Tool) { w.Inputs["terraform-path"] = tool.Path }

func (w *World) placed(files testrig.Files) testrig.Files {
	placed := testrig.Files{}
	for name, content := range files {
		placed[name] = strings.ReplaceAll(content, stateFolder, w.States)
	}
	return placed
}

// store gives the fake the commit that Origin has checked out.
func (w *World) store() string {
	sha, err := w.Hub.ImportGit(w.Origin.Dir, "HEAD")
	must(err)
	w.Origin.Git("update-ref", "refs/kept/"+sha, sha)
	return sha
}

// Commit pushes files to a branch, removes others, and returns the commit. A new branch starts from main.
func (w *World) Commit(branch string, files testrig.Files, removed ...string) string {
	from := w.Hub.Tip(branch)
	if from == "" {
		from = w.Hub.Tip("main")
	}
	w.Origin.Git("checkout", "--quiet", "--detach", from)
	if len(removed) > 0 {
		w.Origin.Git(append([]string{"rm", "-rq", "--"}, removed...)...)
	}
	w.Origin.Commit(w.placed(files))
	sha := w.store()
	w.Hub.Push(branch, sha)
	return sha
}

// Propose commits to a new branch, and opens a pull request by "author".
func (w *World) Propose(branch string, files testrig.Files, removed ...string) int {
	w.Commit(branch, files, removed...)
	return w.Hub.OpenPull(githubtest.Pull{Head: branch})
}

// Start is the Runner's, after it has made a pull request's test merge in git.
func (w *World) Start(caller *Caller, trigger githubtest.Trigger) *Run {
	if trigger.Pull != 0 && w.Hub.Issue(trigger.Pull).State == "open" {
		w.Hub.SetTestMerge(trigger.Pull, w.join(trigger.Pull, githubtest.MergeCommit, "Test merge"))
	}
	return w.Runner.Start(caller, trigger)
}

// Merge merges a pull request, and returns the push that follows, by "merger".
func (w *World) Merge(number int, method githubtest.MergeMethod) githubtest.Trigger {
	base := w.Hub.Pull(number).Base
	push := githubtest.Trigger{Event: "push", Actor: "merger", Ref: base, Before: w.Hub.Tip(base)}
	push.SHA = w.Hub.Merge(number, method, w.join(number, method, "Merge "+strconv.Itoa(number)))
	return push
}

func (w *World) join(number int, method githubtest.MergeMethod, message string) string {
	pull, git := w.Hub.Pull(number), w.Origin.Git
	base := w.Hub.Tip(pull.Base)
	git("checkout", "--quiet", "--detach", base)
	switch method {
	case githubtest.MergeCommit:
		git("merge", "--quiet", "--no-ff", "--message="+message, pull.HeadSHA)
	case githubtest.Squash:
		git("merge", "--quiet", "--squash", pull.HeadSHA)
		git("commit", "--quiet", "--allow-empty", "--message="+message)
	case githubtest.Rebase:
		git("cherry-pick", "-x", base+".."+pull.HeadSHA)
	}
	return w.store()
}

// checkout does what actions/checkout does. It also leaves a root where the
// workflow checks tfseal out, since that has examples which are not the user's.
func (w *World) checkout(dir, commit string, depth int) error {
	fetch := "git fetch --quiet --no-tags origin \"$2\" '+refs/kept/*:refs/kept/*'"
	if depth > 0 {
		fetch = "git fetch --quiet --no-tags --depth=" + strconv.Itoa(depth) + " origin \"$2\""
	}
	script := `git init --quiet --template= && git config maintenance.auto false && git remote add origin "file://$1" && ` + fetch + ` && git checkout --quiet --detach "$2"`
	if got := testrig.Run(w.t, dir, w.Env, "sh", "-c", script, "checkout", w.Origin.Dir, commit); got.Code != 0 {
		return errors.New(got.Output())
	}
	testrig.Write(w.t, dir, testrig.Files{".tfseal-action/examples/infra/main.tf": "terraform {\n  backend \"local\" {}\n}\n"})
	return nil
}
