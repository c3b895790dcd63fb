package scaffold

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// ErrExists is matched by the error for a file that Write would overwrite.
var ErrExists = errors.New("already exists")

// Write puts the files into the repository at top: all of them, or none. A file
// that exists with other content is replaced only if force is set. No link
// leads a write out of the repository.
func Write(top string, files []File, force bool) error {
	dir, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer dir.Close()
	t := transaction{dir: dir}
	var pending []File
	for _, file := range files {
		if old, err := dir.ReadFile(file.Path); err == nil && bytes.Equal(old, file.Content) {
			continue
		}
		if info, err := dir.Lstat(file.Path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder, so nothing was written: move it away", file.Path)
		} else if err == nil && !force && !file.Replaces {
			return fmt.Errorf("%s %w, so nothing was written: pass --force to replace it", file.Path, ErrExists)
		}
		pending = append(pending, file)
	}
	for _, file := range pending {
		if err := t.put(file); err != nil {
			return errors.Join(fmt.Errorf("write %s: %w", file.Path, err), t.rollBack())
		}
	}
	for _, backup := range t.backups {
		err = errors.Join(err, dir.Remove(backup))
	}
	return err
}

// transaction remembers how to undo each of its steps.
type transaction struct {
	dir     *os.Root
	undo    []func() error
	backups []string
}

func (t *transaction) put(file File) error {
	if err := t.makeFolder(path.Dir(file.Path)); err != nil {
		return err
	}
	backup := file.Path + "." + rand.Text() + ".old"
	if err := t.dir.Rename(file.Path, backup); err == nil {
		t.backups = append(t.backups, backup)
		t.undo = append(t.undo, func() error { return t.dir.Rename(backup, file.Path) })
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	out, err := t.dir.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return t.dir.Remove(file.Path) })
	_, err = out.Write(file.Content)
	return errors.Join(err, out.Close())
}

func (t *transaction) makeFolder(name string) error {
	if _, err := t.dir.Stat(name); !errors.Is(err, fs.ErrNotExist) || name == "." {
		return err
	}
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := t.dir.Mkdir(name, 0o755); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return t.dir.Remove(name) })
	return nil
}

func (t *transaction) rollBack() (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
