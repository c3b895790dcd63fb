package testrig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps slash-separated paths to contents.
type Files map[string]string

// Write puts files under dir. One that starts with #! is executable.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, filepath.FromSlash(name)), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file's content.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// Repo is a git work tree.
type Repo struct {
	Dir string
	t   testing.TB
}

// NewRepo makes a repository with one commit on the branch main.
func NewRepo(t testing.TB, files Files) *Repo {
	t.Helper()
	r := &Repo{Dir: filepath.Join(TempDir(t), "repo"), t: t}
	must(t, os.Mkdir(r.Dir, 0o755))
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	r.Commit(files)
	return r
}

// Git runs git in the work tree, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	env := append(gitEnv(), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL="+os.DevNull)
	return MustRun(r.t, r.Dir, env, "git", append([]string{"-c", "maintenance.auto=false", "-c", "gc.auto=0"}, args...)...)
}

// Path returns where a file of the work tree is.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Head returns the commit that is checked out.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}

// Commit writes files, commits them with whatever else is staged, and returns the commit.
func (r *Repo) Commit(files Files) string {
	r.t.Helper()
	Write(r.t, r.Dir, files)
	add := []string{"add", "--force", "--"}
	for name := range files {
		add = append(add, name)
	}
	r.Git(add...)
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change")
	return r.Head()
}

// Renew leaves a fresh checkout of the head at the same path, as the next job has.
func (r *Repo) Renew() {
	r.t.Helper()
	r.Git("reset", "--quiet", "--hard")
	r.Git("clean", "-ffdxq")
}

// Clone returns a fresh checkout of the head at another path.
func (r *Repo) Clone() *Repo {
	r.t.Helper()
	clone := &Repo{Dir: filepath.Join(TempDir(r.t), "clone"), t: r.t}
	r.Git("clone", "--quiet", "--template=", r.Dir, clone.Dir)
	return clone
}
