//go:build act && linux

// Package act runs the callers in examples/ and the reusable workflows under
// act, with the real image and real Terraform. scripts/act starts it.
package act

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const (
	callerFile = ".github/workflows/terraform.yml"
	// stateDir is where the examples keep their state.
	stateDir = "/var/tmp/tfseal-example"
)

// world is a user's repository, GitHub, and a release of tfseal.
type world struct {
	t       *testing.T
	hub     *githubtest.Server
	repo    *testrig.Repo
	key     *age.X25519Identity
	mirror  *testrig.Mirror
	release string
	// state is mounted on stateDir.
	state string
	// vendoredActions says where act finds the actions that a vendored workflow names.
	vendoredActions []string
}

// newWorld makes a repository of an example and further files. Its caller also
// gets the inputs in with, and takes Terraform from a mirror on loopback.
func newWorld(t *testing.T, example string, extra testrig.Files, with ...string) *world {
	key, err := age.GenerateX25519Identity()
	must(t, err)
	w := &world{
		t: t, key: key, hub: githubtest.Start(t, githubtest.Config{}), release: release(t), state: testrig.TempDir(t),
		mirror: testrig.NewMirror(t, testrig.Find(t, testrig.Terraform)),
	}
	for _, name := range []string{"staging", "production"} {
		w.hub.SetEnvironment(githubtest.Environment{Name: name, Reviewers: []string{"reviewer"}})
	}

	files := testrig.Files{}
	source := os.DirFS(filepath.Join(testrig.Top(), "examples", example))
	must(t, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		files[name] = string(data)
		return err
	}))
	for name, content := range extra {
		files[name] = content
	}
	with = append(with, "terraform-mirror: "+w.mirror.URL, fmt.Sprintf("terraform-mirror-key: %q", w.mirror.Key))
	for name, content := range files {
		if strings.HasPrefix(name, ".github/workflows/") {
			files[name] = addInputs(content, with)
		}
	}
	w.repo = testrig.NewRepo(t, files)
	w.push("main")
	return w
}

func addInputs(caller string, inputs []string) string {
	const key = "    with:\n"
	before, after, _ := strings.Cut(caller, key)
	return before + key + "      " + strings.Join(inputs, "\n      ") + "\n" + after
}

// release lays out what jobs use of a released commit: the action pinned to the
// image that scripts/act built, and the host action to that image's binary.
func release(t *testing.T) string {
	dir := testrig.TempDir(t)
	for _, name := range []string{".github", "host"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(testrig.Top(), name))))
	}
	files := testrig.Files{}
	for _, name := range []string{"action.yml", "scripts/release", "scripts/use-runtime"} {
		files[name] = testrig.Read(t, testrig.Top(), name)
	}
	for _, name := range []string{callerFile, ".github/workflows/drift.yml"} {
		files[name] = forAct(testrig.Read(t, dir, name))
	}
	binary := fromScript(t, "TFSEAL_ACT_BINARY")
	files["dist/assets/checksums.txt"] = fmt.Sprintf("%x  tfseal_1.0.0_linux_%s\n", sha256.Sum256([]byte(testrig.Read(t, binary))), runtime.GOARCH)
	testrig.Write(t, dir, files)

	downloads := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, binary) }))
	t.Cleanup(downloads.Close)
	testrig.MustRun(t, dir, os.Environ(), filepath.Join(dir, "scripts/release"), "pin", fromScript(t, "TFSEAL_ACT_IMAGE"), downloads.URL)
	return dir
}

// forAct removes a key that is newer than act, which ignores environments anyway.
func forAct(workflow string) string { return strings.ReplaceAll(workflow, ", deployment: false", "") }

func fromScript(t *testing.T, variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set; run these tests with scripts/act", variable)
	}
	return value
}

// store gives GitHub the commit that is checked out.
func (w *world) store() string {
	sha, err := w.hub.ImportGit(w.repo.Dir, "HEAD")
	must(w.t, err)
	return sha
}

func (w *world) push(branch string) string {
	sha := w.store()
	w.hub.Push(branch, sha)
	return sha
}

// propose opens a pull request, and leaves its test merge checked out.
func (w *world) propose(files testrig.Files) (pull int, head string) {
	base := w.hub.Tip("main")
	w.repo.Git("checkout", "--quiet", "-B", "topic", base)
	w.repo.Commit(files)
	head = w.push("topic")
	pull = w.hub.OpenPull(githubtest.Pull{Author: "author", Head: "topic"})
	w.repo.Git("checkout", "--quiet", "-B", "merged", base)
	w.repo.Git("merge", "--quiet", "--no-ff", "--message=Merge", "topic")
	w.hub.SetTestMerge(pull, w.store())
	return pull, head
}

func (w *world) merge(pull int) string {
	return w.hub.Merge(pull, githubtest.MergeCommit, w.repo.Head())
}

// edited returns a file of the repository with one text replaced.
func (w *world) edited(name, old, with string) string {
	text := testrig.Read(w.t, w.repo.Path(name))
	if !strings.Contains(text, old) {
		w.t.Fatalf("%s does not hold %q", name, old)
	}
	return strings.Replace(text, old, with, 1)
}

// kept returns a file that a job left beside the state, or "".
func (w *world) kept(name string) string {
	data, err := os.ReadFile(filepath.Join(w.state, name))
	if !os.IsNotExist(err) {
		must(w.t, err)
	}
	return string(data)
}

// resources returns the resources of a state as compact JSON, or "" if there are none.
func (w *world) resources(name string) string {
	var state struct{ Resources []json.RawMessage }
	if text := w.kept(name + ".tfstate"); text != "" {
		must(w.t, json.Unmarshal([]byte(text), &state))
	}
	if len(state.Resources) == 0 {
		return ""
	}
	text, err := json.Marshal(state.Resources)
	must(w.t, err)
	return string(text)
}

// status returns the state and description of a commit's latest status of one name.
func (w *world) status(sha, name string) (latest string) {
	for _, s := range w.hub.Statuses(sha) {
		if s.Context == name {
			latest = s.State + ": " + s.Description
		}
	}
	return latest
}

// comment returns tfseal's one comment on a pull request.
func (w *world) comment(pull int) string {
	var bodies []string
	for _, c := range w.hub.Comments(pull) {
		if c.Author.Login == githubtest.ActionsBot {
			bodies = append(bodies, c.Body)
		}
	}
	if len(bodies) != 1 {
		w.t.Fatalf("want one comment, got %q", bodies)
	}
	return bodies[0]
}

func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
