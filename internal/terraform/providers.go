package terraform

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const lockFile = ".terraform.lock.hcl"

// holdLock returns whether init can be told to leave the lock file alone, and a
// check that it did. OpenTofu tries to move every entry of HashiCorp's to its own
// registry, and so fails with -lockfile=readonly even where it would move none.
func (r *Root) holdLock() (readonly bool, unchanged func() error) {
	before, _ := os.ReadFile(r.inRoot(lockFile)) // init reports one that cannot be read
	if r.version.Tool != OpenTofu || !bytes.Contains(before, []byte(`"registry.terraform.io/hashicorp/`)) {
		return true, func() error { return nil }
	}
	return false, func() error {
		if after, err := os.ReadFile(r.inRoot(lockFile)); err == nil && bytes.Equal(before, after) {
			return nil
		}
		return errors.Join(errors.New("init chose other providers than the plan's lock file names"), os.WriteFile(r.inRoot(lockFile), before, 0o644))
	}
}

// makeProvidersExecutable gives back the executable bit that providers lose when .terraform
// is copied between jobs. The tool checks their content, and would not notice.
func (r *Root) makeProvidersExecutable() {
	dir := filepath.Join(r.DataDir(), "providers")
	programs, _ := fs.Glob(os.DirFS(dir), "*/*/*/*/*/terraform-provider-*")
	for _, name := range programs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 {
			_ = os.Chmod(path, info.Mode()|0o111) // the tool reports one that stays as it is
		}
	}
}
