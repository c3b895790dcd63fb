// Package store puts, gets, lists and deletes the artifacts in which jobs and
// runs hand files on. Any job can replace an artifact, so nothing that comes
// from here is trusted until it matches a digest.
package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/artifact"
)

// How artifacts' names start. docs/formats.md says what each holds.
const (
	Order    = "tforder-"
	Result   = "tfresult-"
	Plan     = "tfplan-"
	Batch    = "tfbatch-"
	Set      = "tfset-"
	Summary  = "tfstory-"
	Reviewed = "tfreviewed-"
	Receipt  = "tfreceipt-"
	Unlock   = "tfunlock-"
	Errors   = "tferrors-"
	State    = "tfstate-"
)

var (
	// ErrMissing means that no artifact has the name.
	ErrMissing = errors.New("it has expired, was deleted, or was hidden by a re-run of all jobs")
	// ErrNameHeld is an upload that is never listed, and so cannot be replaced.
	ErrNameHeld = errors.New("an upload that an earlier job did not finish holds the name")
)

// Store is the artifacts of this run and of others.
type Store struct {
	// Service reaches this run's artifacts, at no cost to the token's requests.
	Service *artifact.Client
	API     *github.Client
	// Temp is a private folder.
	Temp string
}

// Artifact is an artifact of this run or of another.
type Artifact struct {
	Name string
	// Info is set for another run's.
	Info     github.Artifact
	download func(context.Context, *os.File) error
	remove   func(context.Context) error
}

// Delete deletes the artifact.
func (a Artifact) Delete(ctx context.Context) error { return a.remove(ctx) }

// List holds artifacts, newest first.
type List []Artifact

// Own lists this run's artifacts.
func (s *Store) Own(ctx context.Context) (List, error) {
	found, err := s.Service.List(ctx)
	var list List
	for _, a := range found {
		list = append(list, Artifact{
			Name:     a.Name,
			download: func(ctx context.Context, to *os.File) error { return s.Service.Download(ctx, a, to) },
			remove:   func(ctx context.Context) error { return s.Service.Delete(ctx, a) },
		})
	}
	return list, err
}

// OfRun lists another run's artifacts.
func (s *Store) OfRun(ctx context.Context, run int64) (List, error) {
	found, err := s.API.RunArtifacts(ctx, run)
	return s.others(found), err
}

// Named lists the artifacts of one name in all runs, those of forks included.
func (s *Store) Named(ctx context.Context, name string) (List, error) {
	found, err := s.API.Artifacts(ctx, name)
	return s.others(found), err
}

func (s *Store) others(found []github.Artifact) List {
	var list List
	for _, a := range found {
		if a.Expired {
			continue
		}
		list = append(list, Artifact{
			Name: a.Name, Info: a,
			download: func(ctx context.Context, to *os.File) error {
				zip, err := s.API.OpenArtifact(ctx, a.ID)
				if err != nil {
					return err
				}
				defer zip.Close()
				_, err = io.Copy(to, zip)
				return err
			},
			remove: func(ctx context.Context) error { return s.API.DeleteArtifact(ctx, a.ID) },
		})
	}
	slices.SortFunc(list, func(a, b Artifact) int { return cmp.Compare(b.Info.ID, a.Info.ID) })
	return list
}

// Matching returns the artifacts whose names have a prefix and a suffix.
func (l List) Matching(prefix, suffix string) List {
	var found List
	for _, a := range l {
		if strings.HasPrefix(a.Name, prefix) && strings.HasSuffix(a.Name, suffix) {
			found = append(found, a)
		}
	}
	return found
}

// Find returns the artifact with a name.
func (l List) Find(name string) (Artifact, error) {
	if i := slices.IndexFunc(l, func(a Artifact) bool { return a.Name == name }); i >= 0 {
		return l[i], nil
	}
	return Artifact{}, fmt.Errorf("there is no artifact %s: %w", name, ErrMissing)
}

// NewDir makes an empty private folder.
func (s *Store) NewDir() (string, error) { return os.MkdirTemp(s.Temp, "") }

// Get unpacks an artifact into a new private folder.
func (s *Store) Get(ctx context.Context, a Artifact) (string, error) {
	dir, err := s.NewDir()
	if err != nil {
		return "", err
	}
	zip, err := os.CreateTemp(s.Temp, "")
	if err != nil {
		return "", err
	}
	defer os.Remove(zip.Name())
	err = errors.Join(a.download(ctx, zip), zip.Close())
	if err == nil {
		err = bundle.Unzip(zip.Name(), dir)
	}
	if err != nil {
		return "", fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	return dir, nil
}

// GetFile hands one file of an artifact to read.
func (s *Store) GetFile(ctx context.Context, a Artifact, file string, read func(io.Reader) error) error {
	dir, err := s.Get(ctx, a)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	f, err := os.Open(filepath.Join(dir, file))
	if err != nil {
		return fmt.Errorf("artifact %s holds no %s", a.Name, file)
	}
	defer f.Close()
	return read(f)
}

// Put uploads those of a folder's files that exist, in place of any artifact with that name.
func (s *Store) Put(ctx context.Context, name string, days int, dir string, files ...string) error {
	return s.upload(ctx, name, days, func(w io.Writer) error { return bundle.Zip(w, dir, files...) })
}

// PutFile uploads one file.
func (s *Store) PutFile(ctx context.Context, name string, days int, file string, write func(io.Writer) error) error {
	var content bytes.Buffer // not a file, since a state is rescued when the disk is full
	if err := write(&content); err != nil {
		return err
	}
	return s.upload(ctx, name, days, func(w io.Writer) error { return bundle.ZipBytes(w, file, content.Bytes()) })
}

func (s *Store) upload(ctx context.Context, name string, days int, zip func(io.Writer) error) error {
	_, err := s.Service.Upload(ctx, name, days, zip)
	if errors.Is(err, artifact.ErrExists) {
		err = s.free(ctx, name)
		if err == nil {
			_, err = s.Service.Upload(ctx, name, days, zip)
		}
	}
	if err != nil {
		return fmt.Errorf("upload %s: %w", name, err)
	}
	return nil
}

func (s *Store) free(ctx context.Context, name string) error {
	old, err := s.Service.Find(ctx, name)
	if errors.Is(err, artifact.ErrNotFound) {
		return ErrNameHeld
	}
	if err != nil {
		return err
	}
	return s.Service.Delete(ctx, old)
}
