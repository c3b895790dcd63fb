package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links one path may cross, as on Linux.
const maxLinks = 40

// disk is the real, absolute path of a repository. The names that it takes and
// gives are relative to it, or absolute when a link points elsewhere.
type disk string

func openDisk(top string) (disk, error) {
	dir, err := filepath.Abs(top)
	if err != nil {
		return "", err
	}
	dir, err = filepath.EvalSymlinks(dir)
	return disk(dir), err
}

func (d disk) path(name string) string {
	if isAbs(name) {
		return filepath.FromSlash(name)
	}
	return filepath.Join(string(d), filepath.FromSlash(name))
}

// abs is path, with slashes on every system.
func (d disk) abs(name string) string { return filepath.ToSlash(d.path(name)) }

// name returns a path's name, which is relative if the path is in the repository.
func (d disk) name(p string) string {
	if filepath.IsAbs(p) {
		if rel, err := filepath.Rel(string(d), p); err == nil && filepath.IsLocal(rel) {
			p = rel
		}
	}
	return path.Clean(filepath.ToSlash(p))
}

// resolve follows the symbolic links in name, which need not exist. It returns
// where the name leads and the links that it crossed.
func (d disk) resolve(name string) (target string, links []string) {
	at, rest := startOf(".", name)
	for len(rest) > 0 {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		to, err := os.Readlink(d.path(next))
		if err != nil || len(links) == maxLinks {
			at = next
			continue
		}
		links = append(links, d.shorten(next))
		var parts []string
		at, parts = startOf(at, filepath.ToSlash(to))
		rest = append(parts, rest...)
	}
	return d.shorten(at), links
}

// shorten gives the plain name of a path that leaves the repository and comes back.
func (d disk) shorten(name string) string {
	if outside(name) {
		if short := d.name(d.path(name)); !outside(short) {
			return short
		}
	}
	return name
}

func startOf(dir, name string) (string, []string) {
	if isAbs(name) {
		volume := filepath.VolumeName(name)
		dir, name = volume+"/", name[len(volume):]
	}
	return dir, strings.Split(name, "/")
}

// root returns the real name of a root's folder and the links that lead to it.
func (d disk) root(rootDir string) (string, []string, error) {
	dir, links := d.resolve(d.name(rootDir))
	if outside(dir) {
		return "", nil, fmt.Errorf("root %q is outside the repository %s", rootDir, d)
	}
	info, err := os.Stat(d.path(dir))
	if err != nil {
		return "", nil, fmt.Errorf("root %q: %w", rootDir, err)
	}
	if !info.IsDir() {
		return "", nil, fmt.Errorf("root %q is not a folder", rootDir)
	}
	return dir, links, nil
}

// walk visits name and everything below it, without following links. What does
// not exist is passed over. visit may return fs.SkipDir for a folder.
func (d disk) walk(name string, visit func(name string, entry fs.DirEntry) error) error {
	start := d.path(name)
	return filepath.WalkDir(start, func(p string, entry fs.DirEntry, err error) error {
		if absent(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return visit(path.Join(name, filepath.ToSlash(p[len(start):])), entry)
	})
}

// skip is what a walk's visitor returns to pass over an entry.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG)
}

func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }
