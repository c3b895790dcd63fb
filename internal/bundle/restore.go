package bundle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

// AsideDir is where, in the work tree, a file waits while the plan's version takes its place.
const AsideDir = ".tfseal/aside"

// Restorer puts unpacked entries into a work tree, and can undo that. It never
// overwrites or deletes a file that it did not write itself.
type Restorer struct {
	// Top is the work tree, From the unpacked payload.
	Top, From string

	root    *os.Root
	files   []restored
	folders map[string]bool // those known to be usable
	made    []string        // folders, outermost first
	aside   string          // this Restorer's own folder in AsideDir
}

// restored is a file that has the plan's content.
type restored struct {
	name, content string
	// written is false if the file had that content already.
	written bool
	// displaced is where the file that was in the way now is, if there was one.
	displaced string
}

// Restore writes the entry to name, which is relative to Top and cannot leave it.
func (r *Restorer) Restore(entry record.Entry, name string) error {
	if err := r.restore(entry, name); err != nil {
		return fmt.Errorf("restore %q: %w", name, err)
	}
	return nil
}

func (r *Restorer) restore(entry record.Entry, name string) (err error) {
	if r.root == nil {
		r.root, err = os.OpenRoot(r.Top)
		if err != nil {
			return err
		}
		r.folders, r.aside = map[string]bool{}, path.Join(AsideDir, rand.Text()[:8])
	}
	if inGit(name) {
		return errGit
	}
	if err := r.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	from := filepath.Join(r.From, filepath.FromSlash(entry.Path))
	digest := DigestFile(from)
	if digest.Err != nil {
		return digest.Err
	}
	mode := os.FileMode(entry.Mode).Perm()
	if entry.Symlink {
		mode = os.ModeSymlink
	}
	file := restored{name: name, content: describe(mode, digest.Value)}
	info, err := r.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("a folder is in the way")
	case r.content(name) == file.content:
		r.files = append(r.files, file)
		return nil
	default:
		file.displaced, err = r.displace(name)
		if err != nil {
			return err
		}
	}
	err = r.write(from, name, mode)
	file.written = true
	r.files = append(r.files, file)
	return err
}

func (r *Restorer) displace(name string) (string, error) {
	to := path.Join(r.aside, name)
	if err := r.makeFolder(path.Dir(to)); err != nil {
		return "", err
	}
	return to, r.root.Rename(name, to)
}

func (r *Restorer) write(from, name string, mode os.FileMode) error {
	if mode == os.ModeSymlink {
		target, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return r.root.Symlink(string(target), name)
	}
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return create(r.root, name, mode, f)
}

// describe sums up what a file is to a program that uses it.
func describe(mode os.FileMode, digest string) string {
	switch {
	case mode&os.ModeSymlink != 0:
		return "link " + digest
	case mode&0o100 != 0:
		return "executable " + digest
	default:
		return "file " + digest
	}
}

// content describes a file of the work tree. It is empty for one that cannot be read.
func (r *Restorer) content(name string) string {
	info, err := r.root.Lstat(name)
	if err != nil {
		return ""
	}
	if info.Mode()&os.ModeSymlink != 0 {
		target, _ := r.root.Readlink(name) // a failure gives a target that no link has
		return describe(info.Mode(), record.Digest([]byte(target)))
	}
	if !info.Mode().IsRegular() {
		return ""
	}
	f, err := r.root.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	digest, _ := DigestOf(func(w io.Writer) error { return copyAll(w, f) }) // empty on failure
	return describe(info.Mode(), digest)
}

var errGit = errors.New("nothing is carried into .git")

func inGit(name string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// makeFolder makes what is missing of dir. Links on the way may not lead into .git.
func (r *Restorer) makeFolder(dir string) error {
	if r.folders[dir] {
		return nil
	}
	_, err := r.root.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "." {
		if err := r.makeFolder(path.Dir(dir)); err != nil {
			return err
		}
		if err := r.root.Mkdir(dir, 0o755); err != nil {
			return err
		}
		r.made, r.folders[dir] = append(r.made, dir), true
		return nil
	}
	if err != nil {
		return err
	}
	top, topErr := filepath.EvalSymlinks(r.Top)
	target, err := filepath.EvalSymlinks(filepath.Join(r.Top, filepath.FromSlash(dir)))
	if err := errors.Join(topErr, err); err != nil {
		return err
	}
	if inside, err := filepath.Rel(top, target); err != nil || inGit(inside) {
		return errGit
	}
	return nil
}

// Changed lists the restored files that no longer have the plan's content.
func (r *Restorer) Changed() []string {
	var names []string
	for _, file := range r.files {
		if r.content(file.name) != file.content {
			names = append(names, file.name)
		}
	}
	return names
}

// Undo removes what was restored and brings back what was in the way. A file
// that was changed since it was restored stays, and the error then says where
// the one that it displaced is kept.
func (r *Restorer) Undo() (err error) {
	if r.root == nil {
		return nil
	}
	for _, file := range slices.Backward(r.files) {
		err = errors.Join(err, r.undo(file))
	}
	for _, dir := range slices.Backward(r.made) {
		_ = r.root.Remove(dir) // one that is not empty stays
	}
	err = errors.Join(err, r.root.Close())
	*r = Restorer{Top: r.Top, From: r.From}
	return err
}

func (r *Restorer) undo(file restored) error {
	if !file.written {
		return nil
	}
	if r.content(file.name) == file.content {
		if err := r.root.Remove(file.name); err != nil {
			return err
		}
	}
	if file.displaced == "" {
		return nil
	}
	if _, err := r.root.Lstat(file.name); err == nil {
		return fmt.Errorf("%s was changed during the apply and is left as it is; the version from before the apply is in %s", file.name, file.displaced)
	}
	return r.root.Rename(file.displaced, file.name)
}
