package artifact

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// ErrCorrupt means that every download differed from the digest that the service lists.
var ErrCorrupt = errors.New("the bytes do not match the artifact's listed digest")

// Artifact is an artifact of this run. Any job of the run can delete it and upload another under its name.
type Artifact struct {
	ID      int64
	Name    string
	Size    int64     // under act, not the zip's
	Digest  string    // "sha256:" and hex; empty under act
	Created time.Time // zero from Upload

	owner owner // the uploading job, whose ids a download or deletion must send
}

type wireArtifact struct {
	owner
	ID      number    `json:"database_id"`
	Name    string    `json:"name"`
	Size    number    `json:"size"`
	Digest  string    `json:"digest"`
	Created time.Time `json:"created_at"`
}

// List returns the run's artifacts, highest id (on GitHub, newest) first. After a re-run a name may occur twice.
func (c *Client) List(ctx context.Context) ([]Artifact, error) { return c.list(ctx, "") }

// Find returns the newest artifact of a name, or ErrNotFound.
func (c *Client) Find(ctx context.Context, name string) (Artifact, error) {
	listed, err := c.list(ctx, name)
	if err != nil {
		return Artifact{}, err
	}
	for _, a := range listed {
		if a.Name == name {
			return a, nil
		}
	}
	return Artifact{}, fmt.Errorf("%w: %s", ErrNotFound, name)
}

func (c *Client) list(ctx context.Context, name string) ([]Artifact, error) {
	var out response
	err := c.policy.Do(ctx, func() (err error) {
		out, err = c.rpc(ctx, "ListArtifacts", request{owner: c.job, NameFilter: name})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the run's artifacts: %w", err)
	}
	listed := make([]Artifact, len(out.Artifacts))
	for i, w := range out.Artifacts {
		listed[i] = Artifact{ID: int64(w.ID), Name: w.Name, Size: int64(w.Size), Digest: w.Digest, Created: w.Created, owner: w.owner}
	}
	slices.SortFunc(listed, func(a, b Artifact) int { return cmp.Compare(b.ID, a.ID) })
	return listed, nil
}

// Download replaces the contents of to with the artifact's zip, starting over
// if the transfer breaks, and leaves its offset at the start. a comes from
// List, Find or Upload.
func (c *Client) Download(ctx context.Context, a Artifact, to *os.File) error {
	if err := c.policy.Do(ctx, func() error { return c.download(ctx, a, to) }); err != nil {
		return fmt.Errorf("downloading artifact %s: %w", a.Name, err)
	}
	_, err := to.Seek(0, io.SeekStart)
	return err
}

func (c *Client) download(ctx context.Context, a Artifact, to *os.File) error {
	signed, err := c.rpc(ctx, "GetSignedArtifactURL", request{owner: a.owner, Name: a.Name})
	if err != nil {
		return err
	}
	if signed.URL == "" {
		return errMalformed
	}
	body, err := c.policy.Blob(ctx, signed.URL)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := to.Truncate(0); err != nil {
		return err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(to, 0), hash), body)
	switch {
	case err != nil:
		return err
	case size == 0:
		return &retry.Transient{Err: retry.ErrEmptyReply}
	case a.Digest != "" && a.Digest != digest(hash):
		return &retry.Transient{Err: fmt.Errorf("%w: got %s, listed %s", ErrCorrupt, digest(hash), a.Digest)}
	}
	return nil
}

// Delete deletes an artifact. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, a Artifact) error {
	err := c.policy.Do(ctx, func() error {
		out, err := c.rpc(ctx, "DeleteArtifact", request{owner: a.owner, Name: a.Name})
		if err == nil && !out.OK {
			return errMalformed
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("deleting artifact %s: %w", a.Name, err)
	}
	return nil
}
