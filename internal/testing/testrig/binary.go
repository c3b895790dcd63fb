package testrig

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Binary returns tfseal, built from this source once for all tests. It is alone
// in its folder, which may go on PATH.
func Binary(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Set(t, "current"), "..", "..", "builds", fmt.Sprintf("%.6x", sha256.Sum256([]byte(top))))
	must(t, os.MkdirAll(dir, 0o755))
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	must(t, err)
	defer unlock()

	built := filepath.Join(dir, "tfseal")
	ask(t, "go", "build", "-buildvcs=false", "-o", built, "./cmd/tfseal")
	dependOnSource(t)
	// The link keeps this build, should another test run replace it.
	if own := filepath.Join(t.TempDir(), "tfseal"); os.Link(built, own) == nil {
		return own
	}
	return built
}

// dependOnSource lets go test see that a cached result rests on the binary's source.
func dependOnSource(t testing.TB) {
	t.Helper()
	for _, dir := range []string{"cmd", "internal", "pkg"} {
		must(t, filepath.WalkDir(filepath.Join(top, dir), func(string, fs.DirEntry, error) error { return nil }))
	}
}
