package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfseal/tfseal/internal/git"
)

const absentCommit = "1111111111111111111111111111111111111111"

func TestOpen(t *testing.T) {
	c := newCheckout(t)
	head := c.commit("app/main.tf", "")
	other := newCheckout(t)
	repo, err := git.Open(t.Context(), filepath.Join(c.dir, "app"), append(c.env, "GIT_DIR="+filepath.Join(other.dir, ".git")))
	must(t, err)
	equal(t, repo.Top(), c.dir)
	got, err := repo.Head(t.Context())
	must(t, err)
	equal(t, got, head)

	_, err = git.Open(t.Context(), t.TempDir(), c.env)
	is(t, err, git.ErrNoRepository)
	_, err = git.Open(t.Context(), c.dir, []string{"PATH=" + t.TempDir()})
	is(t, err, git.ErrMissing)
	_, err = other.open().Head(t.Context())
	is(t, err, git.ErrUnknownRevision)
}

func TestOpenACheckoutOfAnotherUser(t *testing.T) {
	c := newCheckout(t)
	head := c.commit("a", "")
	c.env = append(c.env, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=author")
	equal(t, c.open().Has(t.Context(), head), true)
}

func TestRevisionsAreNeverOptions(t *testing.T) {
	c := newCheckout(t)
	c.commit("a", "")
	repo := c.open()
	for _, revision := range []string{"", "--all", "--output=x", "^HEAD", "HEAD..HEAD", "HEAD\nHEAD", "HEAD:a", "nothing", absentCommit} {
		_, err := repo.Changed(t.Context(), revision, "HEAD")
		is(t, err, git.ErrUnknownRevision)
		equal(t, repo.Has(t.Context(), revision), false)
	}
}

func TestHistory(t *testing.T) {
	c := newCheckout(t)
	first := c.commit("old name", "content", "deleted", "", "kept", "")
	c.git("switch", "-qc", "topic")
	c.git("mv", "old name", "new\nnämé")
	c.git("rm", "-q", "deleted")
	topic := c.commit()
	c.git("switch", "-q", "main")
	second := c.commit("b", "")
	c.git("merge", "-q", "--no-ff", "-m", "Merge\n\nparent "+absentCommit, "topic")
	merge := c.git("rev-parse", "HEAD")
	c.git("switch", "-q", "--orphan", "unrelated")
	c.commit("c", "")
	c.git("switch", "-q", "main")
	repo, ctx := c.open(), t.Context()

	changed, err := repo.Changed(ctx, first, topic)
	must(t, err)
	equal(t, changed, []string{"deleted", "new\nnämé", "old name"})
	line, err := repo.FirstParents(ctx, "main", 2)
	must(t, err)
	equal(t, line, []string{merge, second})
	base, err := repo.MergeBase(ctx, second, "topic")
	must(t, err)
	equal(t, base, first)
	_, err = repo.MergeBase(ctx, "main", "unrelated")
	is(t, err, git.ErrNoMergeBase)

	shallow := c.clone("--depth=1").open()
	parents, err := shallow.Parents(ctx, "HEAD")
	must(t, err)
	equal(t, parents, []string{second, topic})
	equal(t, shallow.Has(ctx, second), false)
}

func TestFilesAtACommit(t *testing.T) {
	c := newCheckout(t)
	must(t, os.Symlink("dir/a b", filepath.Join(c.dir, "link")))
	must(t, os.Symlink("nowhere", filepath.Join(c.dir, "dangling")))
	commit := c.commit("dir/a b", "one\n\x00two", "empty", "")
	c.commit("dir/a b", "later")
	repo, ctx := c.open(), t.Context()

	names, err := repo.Files(ctx, commit)
	must(t, err)
	equal(t, names, []string{"dangling", "dir/a b", "empty", "link"})
	files, err := repo.FilesAt(ctx, commit, append([]string{"absent", "dir"}, names...))
	must(t, err)
	equal(t, files, map[string][]byte{"dir/a b": []byte("one\n\x00two"), "link": []byte("one\n\x00two"), "empty": {}})
	_, found, err := repo.FileAt(ctx, commit, "absent")
	must(t, err)
	equal(t, found, false)
	_, _, err = repo.FileAt(ctx, absentCommit, "empty")
	is(t, err, git.ErrUnknownRevision)
}

// A policy file that cannot be read must not pass for a repository without one.
func TestLostContentIsNotAnAbsentFile(t *testing.T) {
	c := newCheckout(t)
	c.commit("policy", "strict")
	blob := c.git("rev-parse", "HEAD:policy")
	must(t, os.Remove(filepath.Join(c.dir, ".git/objects", blob[:2], blob[2:])))
	if _, _, err := c.open().FileAt(t.Context(), "HEAD", "policy"); err == nil {
		t.Error("got no error")
	}
}

func TestWorkTreeIsReadAndLeftAlone(t *testing.T) {
	c := newCheckout(t)
	c.commit(".gitignore", "*.log", "app/a", "", "app/b", "", "app/same", "", "other/c", "")
	c.git("mv", "app/b", "app/moved")
	c.write("app/a", "edited", "app/new/d", "", "app/x.log", "", "other/c", "edited", "app/same", "", "monitor", "#!/bin/sh\ntouch ran\n")
	must(t, os.Chmod(filepath.Join(c.dir, "monitor"), 0o755))
	c.git("config", "core.fsmonitor", "./monitor")
	index, err := os.ReadFile(filepath.Join(c.dir, ".git/index"))
	must(t, err)
	repo, ctx := c.open(), t.Context()

	dirty, err := repo.Dirty(ctx, "app", "oth*")
	must(t, err)
	equal(t, dirty, []string{"app/a", "app/b", "app/moved", "app/new/d"})
	tracked, err := repo.Tracked(ctx)
	must(t, err)
	equal(t, tracked, []string{".gitignore", "app/a", "app/moved", "app/same", "other/c"})
	after, err := os.ReadFile(filepath.Join(c.dir, ".git/index"))
	must(t, err)
	equal(t, after, index)
	_, err = os.Stat(filepath.Join(c.dir, "ran"))
	is(t, err, os.ErrNotExist)
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func TestDefaultBranch(t *testing.T) {
	origin := newCheckout(t)
	origin.git("switch", "-qc", "release/trunk")
	origin.commit("a", "")
	for c, want := range map[*checkout]string{origin: "", origin.clone(): "release/trunk"} {
		got, err := c.open().DefaultBranch(t.Context())
		must(t, err)
		equal(t, got, want)
	}
}
