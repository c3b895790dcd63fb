package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfseal/tfseal/pkg/record"
)

// Limits on an artifact, far above real ones. Payloads are stored as they are,
// so only JSON is ever inflated.
const (
	maxZipEntries = 64
	maxInflated   = 1 << 30
)

// Zip streams those of the named files that dir holds as a zip archive.
func Zip(w io.Writer, dir string, names ...string) error {
	archive := zip.NewWriter(w)
	for _, name := range names {
		if err := zipFile(archive, dir, name); err != nil {
			return err
		}
	}
	return archive.Close()
}

func zipFile(archive *zip.Writer, dir, name string) error {
	f, err := os.Open(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return zipEntry(archive, name, f, info.Size())
}

// ZipBytes streams a zip archive of one file. It needs no disk.
func ZipBytes(w io.Writer, name string, content []byte) error {
	archive := zip.NewWriter(w)
	if err := zipEntry(archive, name, bytes.NewReader(content), int64(len(content))); err != nil {
		return err
	}
	return archive.Close()
}

func zipEntry(archive *zip.Writer, name string, content io.Reader, size int64) error {
	header := &zip.FileHeader{Name: name, Method: zip.Store}
	if strings.HasSuffix(name, ".json") && size > 64<<10 {
		header.Method = zip.Deflate
	}
	w, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return err
}

// Unzip unpacks an artifact, which holds plain files and no folders, into the
// empty folder into.
func Unzip(file, into string) error {
	err := unzip(file, into)
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok && onDisk.Op == "write" {
		return err // a full disk is no fault of the archive
	} else if err != nil {
		return fmt.Errorf("%w archive: %w", record.ErrUnreadable, err)
	}
	return nil
}

func unzip(file, into string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return fmt.Errorf("it is cut short or is no zip: %w", err)
	}
	defer archive.Close()
	if len(archive.File) > maxZipEntries {
		return fmt.Errorf("it has %d entries, and at most %d are expected", len(archive.File), maxZipEntries)
	}
	var inflated uint64
	for _, f := range archive.File {
		if !filepath.IsLocal(f.Name) || strings.ContainsAny(f.Name, `/\`) || !f.Mode().IsRegular() {
			return fmt.Errorf("the entry %.200q leaves its folder or is not a plain file", f.Name)
		}
		if f.Method != zip.Store {
			inflated += min(f.UncompressedSize64, maxInflated+1)
		}
	}
	if inflated > maxInflated {
		return fmt.Errorf("it inflates to more than %d MiB", maxInflated>>20)
	}
	for _, f := range archive.File {
		err := WriteFile(filepath.Join(into, f.Name), func(w io.Writer) error {
			r, err := f.Open()
			if err != nil {
				return err
			}
			defer r.Close()
			_, err = io.Copy(w, r)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}
