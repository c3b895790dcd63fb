package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
)

// Cache digests lists of files, and reads a file again only after it was
// written. The zero Cache is ready, and it is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	known map[string]cached
}

type cached struct {
	stamp  stamp
	digest string
}

// Digest digests the named files, and all files in the named folders, as the
// function Digest does. It does not follow links, and leaves out what is absent.
func (c *Cache) Digest(top string, names []string) (Tree, error) {
	d, err := openDisk(top)
	if err != nil {
		return Tree{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	files, buffer := make(map[string]string, len(names)), make([]byte, 64<<10)
	visit := func(name string, entry fs.DirEntry) error {
		if neverSource(name) {
			return skip(entry)
		}
		digest, err := c.digest(d, name, entry, buffer)
		if err != nil && !absent(err) {
			return fmt.Errorf("digest the checkout: %w", err)
		}
		if err == nil && digest != "" {
			files[storable(name)] = digest
		}
		return nil
	}
	for _, name := range names {
		if err := d.walk(name, visit); err != nil {
			return Tree{}, err
		}
	}
	return newTree(files), nil
}

// digest is empty for what is neither a file nor a link.
func (c *Cache) digest(d disk, name string, entry fs.DirEntry, buffer []byte) (string, error) {
	if isLink(entry) {
		return d.digestLink(name)
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	key, now := d.path(name), stampOf(info)
	if known := c.known[key]; known.stamp == now {
		return known.digest, nil
	}
	// Without a change time, a write can be hidden by setting the time back.
	trusted := hasChangeTime && now.settlesIn(time.Now()) == 0
	digest, err := d.digestFile(name, buffer)
	if err == nil && trusted {
		if c.known == nil {
			c.known = map[string]cached{}
		}
		c.known[key] = cached{now, digest}
	}
	return digest, err
}

// lfsPointer starts the small text file that Git LFS commits in place of a large one.
const lfsPointer = "version https://git-lfs.github.com/spec/v1"

// Unfetched returns those of the tracked paths that stand in for content which
// the checkout lacks: Git LFS pointers, and the empty folders of submodules.
func Unfetched(top string, tracked []string) (pointers, submodules []string) {
	for _, name := range tracked {
		file := disk(top).path(name)
		info, err := os.Lstat(file)
		switch {
		case err != nil:
		case info.IsDir() && isEmpty(file):
			submodules = append(submodules, name)
		case info.Mode().IsRegular() && info.Size() <= 1024 && isPointer(file):
			pointers = append(pointers, name)
		}
	}
	return pointers, submodules
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

func isPointer(file string) bool {
	data, err := os.ReadFile(file)
	return err == nil && bytes.HasPrefix(data, []byte(lfsPointer)) && bytes.Contains(data, []byte("\noid sha256:"))
}

// IsSource reports whether a path could be in a digest, which state and the tools' own folders never are.
func IsSource(name string) bool { return !neverSource(name) }
