// Package keep writes records without ever losing the one that was there.
package keep

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Write puts data at path, whole or not at all. A file that was there becomes
// NAME.1.EXT, or NAME.2.EXT and so on, and that name is returned.
func Write(path string, data []byte) (earlier string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".tfseal-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(0o644), f.Close()); err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	// Unlike a rename, a link never replaces what a rival has just written.
	for {
		earlier, err = moveAside(path)
		if err != nil {
			return "", err
		}
		err = os.Link(f.Name(), path)
		if err == nil {
			return earlier, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return earlier, os.Rename(f.Name(), path) // this file system has no links
		}
	}
}

func moveAside(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	name, err := reserve(path)
	if err != nil {
		return "", err
	}
	err = os.Rename(path, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", os.Remove(name) // a rival has moved it
	} else if err != nil {
		return "", errors.Join(err, os.Remove(name))
	}
	return name, nil
}

// reserve creates the first of path's numbered names that is free.
func reserve(path string) (string, error) {
	ext := filepath.Ext(path)
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), n, ext)
		if f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			return name, f.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

var keptName = regexp.MustCompile(`^(.+)\.[1-9]\d*(\.[^.]+)?$`)

// Successor returns the file that took path's place, if path has the kind of
// name under which Write keeps an earlier one.
func Successor(path string) (string, bool) {
	parts := keptName.FindStringSubmatch(filepath.Base(path))
	if parts == nil {
		return "", false
	}
	return filepath.Join(filepath.Dir(path), parts[1]+parts[2]), true
}
