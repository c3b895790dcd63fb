package bundle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
)

// carrying returns a function that restores a file or link into top, after a
// trip through a bundle, and the Restorer that can undo it.
func carrying(t *testing.T, top string) (func(name, from string) error, *Restorer) {
	r := &Restorer{Top: top}
	return func(name, from string) error {
		b := write(t, nil, Item{Carried + "item", from})
		r.From = t.TempDir()
		must(t, b.Unpack(r.From, nil).Plan.Err)
		return r.Restore(b.Manifest.Contents.Entries[1], name)
	}, r
}

func file(t *testing.T, content string, mode os.FileMode) string {
	return put(t, t.TempDir(), "file", content, mode)
}

func link(t *testing.T, target string) string {
	path := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, path))
	return path
}

func TestRestoreKeepsModesAndLinksAndCanBeUndone(t *testing.T) {
	top := t.TempDir()
	put(t, top, "mine", "my own", 0o640)
	put(t, top, "same", "same", 0o644)
	put(t, top, "other-mode", "same", 0o644)
	put(t, top, "not-a-link", "same", 0o777)
	must(t, os.Symlink("same", filepath.Join(top, "my-link")))
	before := tree(t, top)

	restore, r := carrying(t, top)
	must(t, restore("build/bin/run", file(t, "script", 0o755|os.ModeSetuid)))
	must(t, restore("build/read-only", file(t, "data", 0o444)))
	must(t, restore("build/latest", link(t, "bin/run")))
	must(t, restore("mine", file(t, "planned", 0o600)))
	must(t, restore("same", file(t, "same", 0o644)))
	must(t, restore("other-mode", file(t, "same", 0o755)))
	must(t, restore("not-a-link", link(t, "same")))
	must(t, restore("my-link", file(t, "planned", 0o644)))
	aside := t.TempDir()
	must(t, os.Rename(filepath.Join(top, ".tfseal"), filepath.Join(aside, "own")))
	wantTree(t, top, map[string]string{
		"build": "folder", "build/bin": "folder",
		"build/bin/run": "-rwxr-xr-x script", "build/read-only": "-r--r--r-- data", "build/latest": "link to bin/run",
		"same": "-rw-r--r-- same", "mine": "-rw------- planned", "other-mode": "-rwxr-xr-x same",
		"not-a-link": "link to same", "my-link": "-rw-r--r-- planned",
	})
	must(t, os.Rename(filepath.Join(aside, "own"), filepath.Join(top, ".tfseal")))
	if changed := r.Changed(); len(changed) > 0 {
		t.Errorf("%q count as changed", changed)
	}
	must(t, r.Undo())
	must(t, r.Undo())
	wantTree(t, top, before)
}

func TestUndoKeepsWhatTheApplyMade(t *testing.T) {
	top := t.TempDir()
	restore, r := carrying(t, top)
	must(t, restore("build/carried", file(t, "x", 0o644)))
	put(t, top, "build/made", "by apply", 0o644)
	must(t, r.Undo())
	wantTree(t, top, map[string]string{"build": "folder", "build/made": "-rw-r--r-- by apply"})
}

func TestUndoLosesNoEditThatWasMadeMeanwhile(t *testing.T) {
	top := t.TempDir()
	put(t, top, "displaced", "first edit", 0o644)
	put(t, top, "deleted", "mine", 0o644)
	restore, r := carrying(t, top)
	for _, name := range []string{"displaced", "new", "deleted", "untouched"} {
		must(t, restore(name, file(t, "planned", 0o644)))
	}
	put(t, top, "displaced", "second edit", 0o644)
	put(t, top, "new", "edit", 0o644)
	must(t, os.Remove(filepath.Join(top, "deleted")))
	if got := strings.Join(r.Changed(), " "); got != "displaced new deleted" {
		t.Errorf("the changed files are %s", got)
	}

	aside := r.aside
	wantError(t, r.Undo(), "the version from before the apply is in "+aside+"/displaced")
	wantTree(t, top, map[string]string{
		"displaced": "-rw-r--r-- second edit", "new": "-rw-r--r-- edit", "deleted": "-rw-r--r-- mine",
		".tfseal": "folder", AsideDir: "folder", aside: "folder", aside + "/displaced": "-rw-r--r-- first edit",
	})
}

func TestRestoreSetsOnlyPermissionBits(t *testing.T) {
	r := Restorer{Top: t.TempDir(), From: filepath.Dir(file(t, "x", 0o600))}
	must(t, r.Restore(record.Entry{Path: "file", Mode: uint32(os.ModeSetuid) | 0o4755}, "run"))
	wantTree(t, r.Top, map[string]string{"run": "-rwxr-xr-x x"})
}

func TestRestoreRefusesAndChangesNothing(t *testing.T) {
	for name, want := range map[string]string{
		"../out":            "escapes",
		"up/out":            "escapes",
		"absolute/new/out":  "escapes",
		".git/config":       "into .git",
		"module/.GIT/hooks": "into .git",
		"git/config":        "into .git",
		"git/hooks/new":     "into .git",
		"folder":            "a folder is in the way",
		"folder/file/x":     "not a directory",
	} {
		t.Run(strings.ReplaceAll(name, "/", " "), func(t *testing.T) {
			outer, top := nest(t)
			put(t, top, ".git/config", "mine", 0o644)
			put(t, top, "folder/file", "carried", 0o644)
			before := tree(t, outer)

			restore, r := carrying(t, top)
			must(t, restore("up", link(t, "..")))
			must(t, restore("absolute", link(t, outer)))
			must(t, restore("git", link(t, ".git")))
			linked := tree(t, outer)
			wantError(t, restore(name, file(t, "x", 0o644)), want)
			wantTree(t, outer, linked)
			must(t, r.Undo())
			wantTree(t, outer, before)
		})
	}
}
