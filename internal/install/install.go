// Package install fetches releases of Terraform, OpenTofu and Terragrunt. It
// returns an executable only if a trusted key signed the checksum of its archive.
// The cache is not trusted: what comes from it is verified in the same way.
package install

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// ErrUnavailable marks a release that could not be had. One that was had, and
// failed its verification, is ErrUntrusted.
var (
	ErrUnavailable = errors.New("not available")
	ErrUntrusted   = errors.New("not trusted")
)

// maxArchive bounds an archive, and the executable in it.
const maxArchive = 1 << 30

// Installer installs one tool. It is safe beside others that share its cache.
type Installer struct {
	// Tool is terraform.Terraform, terraform.OpenTofu or Terragrunt.
	Tool string
	// Mirror stands in for the maker's site, and Key for the maker's armored key.
	Mirror, Key string
	// Cache is the folder that keeps releases.
	Cache string
	// OS and Arch default to this machine's.
	OS, Arch string

	HTTP  *http.Client
	Sleep func(context.Context, time.Duration) error
	// Announce, if set, is told when a download starts.
	Announce func(text string)
}

// Executable is a file and its SHA-256.
type Executable struct{ Path, Digest string }

// verified holds, by cache folder, the executables that this process has traced
// to a signature. Roots that share a job then only digest theirs again.
var verified sync.Map

// Install returns an exact version, from the cache if it is intact there.
func (in *Installer) Install(ctx context.Context, version string) (Executable, error) {
	if !exactVersion.MatchString(version) {
		return Executable{}, fmt.Errorf("%.80q is not a version such as 1.9.8", version)
	}
	r, err := in.release(version)
	if err != nil {
		return Executable{}, err
	}
	system, arch := in.platform()
	trust := sha256.Sum256([]byte(r.key))
	dir := filepath.Join(in.Cache, fmt.Sprintf("%s_%s_%s_%s_%x", in.Tool, version, system, arch, trust[:8]))
	if known, ok := verified.Load(dir); ok && known.(Executable).intact() {
		return known.(Executable), nil
	}
	found, err := r.unpack(dir)
	if err != nil {
		if in.Announce != nil {
			in.Announce(fmt.Sprintf("Downloading %s %s.", in.Tool, version))
		}
		found, err = in.download(ctx, r, dir)
	}
	if err != nil {
		return Executable{}, fmt.Errorf("install %s %s: %w", in.Tool, version, err)
	}
	verified.Store(dir, found)
	return found, nil
}

func (e Executable) intact() bool {
	digest, err := Digest(e.Path)
	return err == nil && digest == e.Digest && Runnable(e.Path)
}

// download puts a release's files into dir, once they are verified.
func (in *Installer) download(ctx context.Context, r release, dir string) (Executable, error) {
	temp, err := partial(dir)
	if err != nil {
		return Executable{}, err
	}
	defer os.RemoveAll(temp)
	fetch := func(name string) (digest string, err error) {
		err = in.get(ctx, r.folder+name, func(body io.Reader) (err error) {
			digest, err = save(filepath.Join(temp, name), body, 0o644)
			return err
		})
		return digest, err
	}
	for _, name := range []string{r.sums, r.signature} {
		if _, err := fetch(name); err != nil {
			return Executable{}, err
		}
	}
	want, err := r.signedChecksum(temp)
	if err != nil {
		return Executable{}, err
	}
	got, err := fetch(r.archive)
	if err != nil {
		return Executable{}, err
	}
	if got != want {
		return Executable{}, r.mismatch(got, want)
	}
	for _, name := range []string{r.sums, r.signature, r.archive} {
		if err := os.Rename(filepath.Join(temp, name), filepath.Join(dir, name)); err != nil {
			return Executable{}, err
		}
	}
	return r.unpack(dir)
}

func (r release) mismatch(got, want string) error {
	return fmt.Errorf("%s is %w: its SHA-256 is %s, and the signed one is %s", r.archive, ErrUntrusted, got, want)
}

func partial(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, "partial-")
}

// unpack verifies the release in dir, and returns the executable that its archive holds.
func (r release) unpack(dir string) (Executable, error) {
	want, err := r.signedChecksum(dir)
	if err != nil {
		return Executable{}, err
	}
	archive := filepath.Join(dir, r.archive)
	got, err := Digest(archive)
	switch {
	case err != nil:
		return Executable{}, err
	case got != want:
		return Executable{}, r.mismatch(got, want)
	case r.bare:
		return Executable{archive, got}, os.Chmod(archive, 0o755)
	}
	temp, err := partial(dir)
	if err != nil {
		return Executable{}, err
	}
	defer os.RemoveAll(temp)
	fresh := filepath.Join(temp, r.program)
	digest, err := extract(archive, fresh)
	if err != nil {
		return Executable{}, fmt.Errorf("unpack %s: %w", r.archive, err)
	}
	kept := Executable{filepath.Join(dir, r.program), digest}
	if kept.intact() {
		return kept, nil // another process may be running it
	}
	return kept, os.Rename(fresh, kept.Path)
}

func extract(archive, to string) (digest string, err error) {
	z, err := zip.OpenReader(archive)
	if err != nil {
		return "", err
	}
	defer z.Close()
	program, err := z.Open(filepath.Base(to))
	if err != nil {
		return "", err
	}
	defer program.Close()
	return save(to, program, 0o755)
}

func save(path string, from io.Reader, mode os.FileMode) (digest string, err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(f, hash), io.LimitReader(from, maxArchive+1))
	if n > maxArchive {
		err = fmt.Errorf("%s is larger than any release", filepath.Base(path))
	}
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, f.Close())
}

// Digest returns a file's SHA-256.
func Digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (in *Installer) platform() (system, arch string) {
	return cmp.Or(in.OS, runtime.GOOS), cmp.Or(in.Arch, runtime.GOARCH)
}
