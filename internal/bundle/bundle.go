// Package bundle stores a plan: the manifest, the review and the payload, in a
// folder or a zip. It streams, so memory does not grow with the payload.
package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// The files of a bundle. It has one of the two payloads.
const (
	ManifestFile  = "manifest.json"
	ReviewFile    = "review.json"
	PlainPayload  = "payload.tar"
	SealedPayload = "payload.tar.age"
)

// maxReview is far above the review of any real plan.
const maxReview = 256 << 20

// Files lists every name that a bundle's own file can have.
var Files = []string{ManifestFile, ReviewFile, PlainPayload, SealedPayload}

// Bundle is a bundle's folder and its manifest.
type Bundle struct {
	Dir      string
	Manifest *record.Manifest
	// Bytes are the manifest's, and Seal is their digest.
	Bytes []byte
	Seal  string
}

// Write makes a bundle in dir, filling in what m says about its contents.
// With no recipient the payload is not encrypted. If it fails, it leaves no file.
func Write(dir string, m *record.Manifest, r *review.Review, items []Item, to Recipients) (_ *Bundle, err error) {
	b := &Bundle{Dir: dir, Manifest: m}
	c := &m.Contents
	c.Encrypted, c.Verdict, c.Entries = len(to) > 0, r.Verdict, nil
	c.ReviewDigest, err = writeFile(filepath.Join(dir, ReviewFile), r.WriteJSON)
	if err != nil {
		return nil, err
	}
	defer removeIfFailed(filepath.Join(dir, ReviewFile), &err)
	c.PayloadDigest, err = writeFile(b.PayloadPath(), func(w io.Writer) error {
		return Encrypt(w, to, func(w io.Writer) error { return pack(w, items, c) })
	})
	if err != nil {
		return nil, err
	}
	defer removeIfFailed(b.PayloadPath(), &err)
	b.Bytes, err = m.Encode()
	if err != nil {
		return nil, err
	}
	// Nobody should approve a plan whose manifest apply will not read.
	if _, err := record.ParseManifest(b.Bytes); err != nil {
		return nil, err
	}
	b.Seal, err = writeFile(filepath.Join(dir, ManifestFile), func(w io.Writer) error { _, err := w.Write(b.Bytes); return err })
	if err != nil {
		return nil, err
	}
	return b, nil
}

func removeIfFailed(path string, err *error) {
	if *err != nil {
		_ = os.Remove(path) // the first error is the one to tell
	}
}

// Open reads the manifest in dir. Nothing else is checked yet.
func Open(dir string) (*Bundle, error) {
	data, err := ReadRecord(filepath.Join(dir, ManifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w bundle: %s holds no %s; name the folder that tfseal plan wrote", record.ErrUnreadable, dir, ManifestFile)
	} else if err != nil {
		return nil, fmt.Errorf("%w bundle: %w; name the folder that tfseal plan wrote", record.ErrUnreadable, err)
	}
	m, err := record.ParseManifest(data)
	if err != nil {
		return nil, err
	}
	return &Bundle{Dir: dir, Manifest: m, Bytes: data, Seal: record.Digest(data)}, nil
}

// ReadRecord reads a file, but only as far as it takes to see that it is too
// large for a record.
func ReadRecord(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, record.MaxSize+1))
}

// PayloadPath is where the payload is, or would be.
func (b *Bundle) PayloadPath() string {
	if b.Manifest.Contents.Encrypted {
		return filepath.Join(b.Dir, SealedPayload)
	}
	return filepath.Join(b.Dir, PlainPayload)
}

// Review returns the review, if its bytes are the ones that the manifest pins.
func (b *Bundle) Review() (*review.Review, error) {
	f, err := os.Open(filepath.Join(b.Dir, ReviewFile))
	if err != nil {
		return nil, fmt.Errorf("%w review: %w", record.ErrUnreadable, err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxReview {
		return nil, fmt.Errorf("%w review: it is larger than %d MiB", record.ErrUnreadable, maxReview>>20)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxReview))
	if err != nil {
		return nil, fmt.Errorf("%w review: %w", record.ErrUnreadable, err)
	}
	if got, want := record.Digest(data), b.Manifest.Contents.ReviewDigest; got != want {
		return nil, fmt.Errorf("%w review: the manifest records the digest %.64q but %s has %s", record.ErrUnreadable, want, ReviewFile, got)
	}
	r, err := review.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%w review: %w", record.ErrUnreadable, err)
	}
	return r, nil
}

// Stored digests the files as they are stored, which needs no key.
func (b *Bundle) Stored() gate.Bundle {
	return gate.Bundle{
		Manifest: gate.Fact{Value: b.Seal},
		Review:   DigestFile(filepath.Join(b.Dir, ReviewFile)),
		Payload:  DigestFile(b.PayloadPath()),
	}
}

// Unpack digests the whole bundle, and leaves the payload's entries in the
// empty folder into. A payload that the manifest does not pin is not opened.
func (b *Bundle) Unpack(into string, keys Keys) gate.Bundle {
	found := b.Stored()
	if found.Payload.Err != nil || found.Payload.Value != b.Manifest.Contents.PayloadDigest {
		found.Plan.Err = errors.New("the payload is missing, cut short or altered, so it was not opened")
		return found
	}
	found.Plan.Err = b.unpack(into, keys)
	if found.Plan.Err == nil {
		found.Plan = DigestFile(filepath.Join(into, Plan))
	}
	return found
}

// DigestFile returns the SHA-256 of a file.
func DigestFile(path string) gate.Fact {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return gate.Fact{Err: fmt.Errorf("%s is missing", filepath.Base(path))}
	} else if err != nil {
		return gate.Fact{Err: err}
	}
	defer f.Close()
	digest, err := DigestOf(func(w io.Writer) error { return copyAll(w, f) })
	return gate.Fact{Value: digest, Err: err}
}

// DigestOf returns the SHA-256 of what write writes.
func DigestOf(write func(io.Writer) error) (string, error) {
	h := sha256.New()
	if err := write(h); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// WriteFile makes a new private file from what write writes. If that fails,
// it leaves no file.
func WriteFile(path string, write func(io.Writer) error) (err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer removeIfFailed(path, &err)
	return errors.Join(write(f), f.Close())
}

// Save is WriteFile for bytes that exist nowhere else. It returns once they are on the disk.
func Save(path string, data []byte) error {
	return WriteFile(path, func(w io.Writer) error {
		if _, err := w.Write(data); err != nil {
			return err
		}
		return w.(*os.File).Sync()
	})
}

func writeFile(path string, write func(io.Writer) error) (digest string, err error) {
	return DigestOf(func(h io.Writer) error {
		return WriteFile(path, func(f io.Writer) error { return write(io.MultiWriter(f, h)) })
	})
}
