package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/pkg/record"
)

// The entries of a payload.
const (
	Plan     = "tfplan"
	PlanJSON = "plan.json"
	PlanText = "plan.txt"
	Stdout   = "plan.stdout"
	Stderr   = "plan.stderr"
	LockFile = ".terraform.lock.hcl"
	// Recipe says how the plan was made, and holds the digest of each source file.
	Recipe = "recipe.json"
	// Carried is followed by a file's path in the repository.
	Carried = "carried/"
	// CarriedList lists the carried files, which follow it, where they are too
	// many for the manifest to list.
	CarriedList = "carried.json"
)

// maxListed is the most carried files that a manifest lists itself.
const maxListed = 1000

// Item is a file to put in the payload under Name. A symbolic link is stored
// as a plain entry that holds its target, so unpacking never follows one.
type Item struct {
	Name, Path string
}

// pack writes the carried files last, and lists the entries in c.
func pack(w io.Writer, items []Item, c *record.Contents) error {
	var own, carried []record.Entry
	paths := make(map[string]string, len(items))
	for _, item := range items {
		entry, err := entryFor(item)
		if err != nil {
			return fmt.Errorf("pack %q: %w", item.Name, err)
		}
		paths[item.Name] = item.Path
		if strings.HasPrefix(item.Name, Carried) {
			carried = append(carried, entry)
		} else {
			own = append(own, entry)
		}
	}
	archive := tar.NewWriter(w)
	if err := packFiles(archive, own, paths); err != nil {
		return err
	}
	if len(carried) <= maxListed {
		c.Entries = slices.Concat(own, carried)
	} else {
		list, err := json.Marshal(carried)
		entry := record.Entry{Path: CarriedList, Mode: 0o600}
		if err := errors.Join(err, packEntry(archive, entry, bytes.NewReader(list), int64(len(list)))); err != nil {
			return err
		}
		c.Entries = append(own, entry)
	}
	if err := packFiles(archive, carried, paths); err != nil {
		return err
	}
	return archive.Close()
}

func entryFor(item Item) (record.Entry, error) {
	if !fs.ValidPath(item.Name) {
		return record.Entry{}, errors.New("its name is not valid UTF-8, or leaves its folder")
	}
	info, err := os.Lstat(item.Path)
	if err != nil {
		return record.Entry{}, err
	}
	entry := record.Entry{Path: item.Name, Mode: uint32(info.Mode().Perm()), Symlink: info.Mode()&os.ModeSymlink != 0}
	if !entry.Symlink && !info.Mode().IsRegular() {
		return entry, errors.New("it is neither a file nor a link")
	}
	return entry, nil
}

func packFiles(archive *tar.Writer, entries []record.Entry, paths map[string]string) error {
	for _, entry := range entries {
		if err := packFile(archive, entry, paths[entry.Path]); err != nil {
			return fmt.Errorf("pack %q: %w", entry.Path, err)
		}
	}
	return nil
}

func packFile(archive *tar.Writer, entry record.Entry, file string) error {
	if entry.Symlink {
		target, err := os.Readlink(file)
		if err != nil {
			return err
		}
		return packEntry(archive, entry, strings.NewReader(target), int64(len(target)))
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return packEntry(archive, entry, f, info.Size())
}

func packEntry(archive *tar.Writer, entry record.Entry, content io.Reader, size int64) error {
	if err := archive.WriteHeader(&tar.Header{Name: entry.Path, Mode: int64(entry.Mode), Size: size}); err != nil {
		return err
	}
	return copyAll(archive, content)
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// copyAll is io.Copy without a new buffer for each of many small files.
func copyAll(w io.Writer, r io.Reader) error {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer[:])
	return err
}

// CarriedEntries returns the carried files of a payload that was unpacked into dir.
func CarriedEntries(m *record.Manifest, dir string) ([]record.Entry, error) {
	var carried []record.Entry
	for _, entry := range m.Contents.Entries {
		if entry.Path == CarriedList {
			return readList(dir)
		}
		if strings.HasPrefix(entry.Path, Carried) {
			carried = append(carried, entry)
		}
	}
	return carried, nil
}

func readList(dir string) ([]record.Entry, error) {
	f, err := os.Open(filepath.Join(dir, CarriedList))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var entries []record.Entry
	if err := json.UnmarshalRead(f, &entries); err != nil {
		return nil, fmt.Errorf("read the payload's %s: %w", CarriedList, err)
	}
	for _, entry := range entries {
		if !fs.ValidPath(entry.Path) || !strings.HasPrefix(entry.Path, Carried) {
			return nil, fmt.Errorf("the payload's %s names %.200q, which is outside %s", CarriedList, entry.Path, Carried)
		}
	}
	return entries, nil
}

// unpack digests the payload again as it reads, so that what it leaves in the
// folder is what the manifest pins even if the file has changed since.
func (b *Bundle) unpack(into string, keys Keys) error {
	f, err := os.Open(b.PayloadPath())
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	digest, err := DigestOf(func(h io.Writer) (err error) {
		r := io.TeeReader(f, h)
		if b.Manifest.Contents.Encrypted {
			r, err = Decrypt(r, keys)
			if err != nil {
				return fmt.Errorf("the payload stays closed: %w", err)
			}
		}
		if err := extract(tar.NewReader(r), b.Manifest.Contents.Entries, into, info.Size()); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, r)
		return err
	})
	if err == nil && digest != b.Manifest.Contents.PayloadDigest {
		return errors.New("the payload changed while it was read")
	}
	return err
}

// extract accepts exactly the entries that the manifest lists, in its order.
// Together they may not outgrow room, as sparse files could.
func extract(archive *tar.Reader, entries []record.Entry, into string, room int64) error {
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	for len(entries) > 0 {
		want := entries[0]
		entries = entries[1:]
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("the payload lacks %q: %w", want.Path, err)
		}
		if header.Name != want.Path || header.Typeflag != tar.TypeReg {
			return fmt.Errorf("the payload holds %.200q where the manifest lists the plain file %q", header.Name, want.Path)
		}
		room -= header.Size
		if room < 0 {
			return fmt.Errorf("the entry %q claims more bytes than the payload has", want.Path)
		}
		if err := create(root, want.Path, 0o600, archive); err != nil {
			return fmt.Errorf("unpack %q: %w", want.Path, err)
		}
		if want.Path == CarriedList {
			listed, err := readList(into)
			if err != nil {
				return err
			}
			entries = slices.Concat(listed, entries)
		}
	}
	if _, err := archive.Next(); !errors.Is(err, io.EOF) {
		return errors.New("the payload holds more than the manifest lists")
	}
	return nil
}

// create writes a new file inside root, which nothing can leave. If that
// fails, it leaves no file.
func create(root *os.Root, name string, mode os.FileMode, content io.Reader) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	f, err := root.OpenFile(name, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		f, err = root.OpenFile(name, flags, 0o600)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(copyAll(f, content), f.Chmod(mode), f.Close()); err != nil {
		_ = root.Remove(name) // the first error is the one to tell
		return err
	}
	return nil
}
