package terraform

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
)

// PluginCache is a plugin cache that the roots of one job share. Only one init
// may use it at a time.
type PluginCache struct {
	Dir string
	// Kept, if set, is a cache that outlives the job. Nothing in it is trusted.
	Kept string
}

// Env makes init link to a provider that is in the cache, and never download
// over it. The tool still checks the provider against the hashes that the
// lock file has for it.
func (c PluginCache) Env() []string {
	return []string{"TF_PLUGIN_CACHE_DIR=" + c.Dir, "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1"}
}

// lockEntry matches a provider's address, version and hashes in a lock file, as the tools write one.
var lockEntry = regexp.MustCompile(`(?m)^provider "([\w.:/-]+)" \{\s+version\s+= "([\w.+-]+)"([^}]*)\}`)

// Prepare makes the cache, and links into it those of Kept's providers that
// have a hash which the lock file in root names.
func (c PluginCache) Prepare(root string) error {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil || c.Kept == "" {
		return err
	}
	lock, _ := os.ReadFile(filepath.Join(root, lockFile)) // many roots have none
	for _, entry := range lockEntry.FindAllStringSubmatch(string(lock), -1) {
		name := path.Join(entry[1], entry[2], runtime.GOOS+"_"+runtime.GOARCH)
		from, link := filepath.Join(c.Kept, name), filepath.Join(c.Dir, name)
		if !filepath.IsLocal(name) || exists(link) {
			continue
		}
		hash, err := dirhash.HashDir(from, "", dirhash.Hash1)
		if err != nil || !strings.Contains(entry[3], strconv.Quote(hash)) {
			continue // init downloads it
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(from, link)); err != nil {
			return err
		}
	}
	return nil
}

// Keep copies the providers that were downloaded, and that Kept lacks, to Kept.
func (c PluginCache) Keep() error {
	if c.Kept == "" {
		return nil
	}
	names, err := fs.Glob(os.DirFS(c.Dir), "*/*/*/*/*")
	for _, name := range names {
		from, to := filepath.Join(c.Dir, name), filepath.Join(c.Kept, name)
		if info, statErr := os.Lstat(from); statErr == nil && info.IsDir() && !exists(to) {
			err = errors.Join(err, copyWhole(from, to))
		}
	}
	return err
}

// copyWhole copies a folder so that it appears complete or not at all.
func copyWhole(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(to), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	copied := filepath.Join(staging, "copy")
	if err := os.CopyFS(copied, os.DirFS(from)); err != nil {
		return err
	}
	return os.Rename(copied, to)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// CacheMismatch reports whether init failed because a cached provider has none
// of the lock file's hashes.
func CacheMismatch(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(failure.Diagnostics, func(d Diagnostic) bool {
		return strings.Contains(d.Summary, "from shared cache")
	})
}
