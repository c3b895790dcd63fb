package store

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Each download from another run costs one of the token's requests. A pack holds
// copies of many artifacts, so that a job needs only one.

const packFile = "artifacts.zip"

// Pack uploads copies of artifacts as one.
func (s *Store) Pack(ctx context.Context, name string, days int, artifacts List) error {
	return s.PutFile(ctx, name, days, packFile, func(w io.Writer) error {
		pack := zip.NewWriter(w)
		for _, a := range artifacts {
			if err := s.addTo(ctx, pack, a); err != nil {
				return err
			}
		}
		return pack.Close()
	})
}

func (s *Store) addTo(ctx context.Context, pack *zip.Writer, a Artifact) error {
	copied, err := os.CreateTemp(s.Temp, "")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	if err := a.download(ctx, copied); err != nil {
		return err
	}
	entry, err := pack.CreateHeader(&zip.FileHeader{Name: a.Name, Method: zip.Store})
	if err != nil {
		return err
	}
	if _, err := copied.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(entry, copied)
	return err
}

// Unpack downloads a pack, and lists the artifacts in it. Close it after their last use.
func (s *Store) Unpack(ctx context.Context, a Artifact) (List, io.Closer, error) {
	dir, err := s.Get(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	pack, err := zip.OpenReader(filepath.Join(dir, packFile))
	if err != nil {
		return nil, nil, fmt.Errorf("artifact %s: %w", a.Name, err)
	}
	var list List
	for _, entry := range pack.File {
		list = append(list, Artifact{
			Name: entry.Name,
			download: func(_ context.Context, to *os.File) error {
				stored, err := entry.OpenRaw() // never inflates
				if err != nil {
					return err
				}
				_, err = io.Copy(to, stored)
				return err
			},
			remove: func(context.Context) error { return errors.New("it is part of the artifact " + a.Name) },
		})
	}
	return list, pack, nil
}
