package artifact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github/retry"
)

const blockSize = 8 << 20

// Upload stores what write writes, which must be a zip, holding one 8 MiB block
// in memory at a time. write is called at most once; if it fails, no artifact
// appears. retentionDays is capped at the repository's limit, and 0 means its
// default. A name that is taken gives ErrExists.
func (c *Client) Upload(ctx context.Context, name string, retentionDays int, write func(io.Writer) error) (Artifact, error) {
	a, err := c.upload(ctx, name, retentionDays, write)
	if err != nil {
		return Artifact{}, fmt.Errorf("uploading artifact %s: %w", name, err)
	}
	return a, nil
}

func (c *Client) upload(ctx context.Context, name string, retentionDays int, write func(io.Writer) error) (Artifact, error) {
	if name == "" || strings.ContainsAny(name, "\":<>|*?\r\n/\\") {
		return Artifact{}, errors.New(`a name must not be empty, or hold a line end or any of " : < > | * ? / \`)
	}
	signedURL, err := c.create(ctx, name, retentionDays)
	if err != nil {
		return Artifact{}, err
	}
	b := &blob{ctx: ctx, policy: c.policy, url: signedURL, hash: sha256.New()}
	if err := write(b); err != nil {
		return Artifact{}, err
	}
	if err := b.commit(); err != nil {
		return Artifact{}, err
	}
	return c.finalize(ctx, Artifact{Name: name, Size: b.size, Digest: digest(b.hash), owner: c.job})
}

func (c *Client) create(ctx context.Context, name string, retentionDays int) (signedURL string, err error) {
	// Version 4 without a MIME type is the one form that both GitHub and act take.
	in := request{owner: c.job, Name: name, Version: 4}
	if c.maxRetention > 0 {
		retentionDays = min(retentionDays, c.maxRetention)
	}
	if retentionDays > 0 {
		in.ExpiresAt = c.now().UTC().Truncate(time.Second).AddDate(0, 0, retentionDays)
	}
	var unsure bool
	err = c.policy.Do(ctx, func() error {
		out, err := c.rpc(ctx, "CreateArtifact", in)
		if err == nil && (!out.OK || out.UploadURL == "") {
			err = errMalformed
		}
		if unsure && errors.Is(err, ErrExists) {
			unsure = false
			return c.release(ctx, name)
		}
		unsure = unsure || retry.MayHaveHappened(err)
		signedURL = out.UploadURL
		return err
	})
	return signedURL, err
}

// release frees a name that our own unanswered request may have reserved, and asks
// for another try. A deletion names its job, so it spares an earlier attempt's artifact.
func (c *Client) release(ctx context.Context, name string) error {
	switch finished, err := c.Find(ctx, name); {
	case err == nil && finished.owner == c.job:
		return ErrExists
	case err != nil && !errors.Is(err, ErrNotFound):
		return err
	}
	if err := c.Delete(ctx, Artifact{Name: name, owner: c.job}); err != nil {
		return err
	}
	return &retry.Transient{Err: errors.New("a request whose reply was lost still holds the name; re-run the job")}
}

func (c *Client) finalize(ctx context.Context, a Artifact) (Artifact, error) {
	listable := true // a list that has used up its own tries is not asked for again
	err := c.policy.Do(ctx, func() error {
		out, err := c.rpc(ctx, "FinalizeArtifact", request{owner: c.job, Name: a.Name, Size: a.Size, Hash: a.Digest})
		if err == nil && (!out.OK || out.ArtifactID == 0) {
			err = errMalformed
		}
		a.ID = int64(out.ArtifactID)
		if err == nil || !listable {
			return err
		}
		// This try or an earlier one may have gone through.
		stored, findErr := c.Find(ctx, a.Name)
		listable = findErr == nil || errors.Is(findErr, ErrNotFound)
		if findErr == nil && stored.owner == c.job && (stored.Digest == "" || stored.Digest == a.Digest) {
			a.ID = stored.ID
			return nil
		}
		return err
	})
	return a, err
}

func digest(h hash.Hash) string { return fmt.Sprintf("sha256:%x", h.Sum(nil)) }

// blob writes an Azure block blob. Blocks go one at a time because act stores them in order of arrival.
type blob struct {
	ctx    context.Context
	policy retry.Policy
	url    string

	hash    hash.Hash
	size    int64
	pending []byte
	blocks  []string
	err     error // sticks, so that a caller who ignores it cannot commit a blob with a hole
}

func (b *blob) Write(p []byte) (written int, _ error) {
	for written < len(p) && b.err == nil {
		part := p[written:min(len(p), written+blockSize-len(b.pending))]
		b.pending = append(b.pending, part...)
		written += len(part)
		if len(b.pending) == blockSize {
			b.flush()
		}
	}
	return written, b.err
}

func (b *blob) flush() {
	if b.err != nil || len(b.pending) == 0 {
		return
	}
	id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "block-%06d", len(b.blocks)))
	b.err = b.put("comp=block&blockid="+url.QueryEscape(id), "application/octet-stream", b.pending)
	b.hash.Write(b.pending)
	b.size += int64(len(b.pending))
	b.blocks, b.pending = append(b.blocks, id), b.pending[:0]
}

func (b *blob) commit() error {
	if b.flush(); b.err != nil {
		return b.err
	}
	if b.size == 0 {
		return errors.New("there is nothing to upload")
	}
	list := `<?xml version="1.0" encoding="utf-8"?><BlockList><Latest>` + strings.Join(b.blocks, "</Latest><Latest>") + `</Latest></BlockList>`
	return b.put("comp=blocklist", "application/xml", []byte(list))
}

func (b *blob) put(query, contentType string, body []byte) error {
	separator := "?"
	if strings.Contains(b.url, "?") {
		separator = "&"
	}
	return b.policy.Do(b.ctx, func() error {
		put, err := http.NewRequestWithContext(b.ctx, http.MethodPut, b.url+separator+query, bytes.NewReader(body))
		if err != nil {
			return errors.New("the upload address is not a URL")
		}
		put.Header.Set("Content-Type", contentType)
		put.Header.Set("X-Ms-Version", "2023-11-03")
		put.Header.Set("X-Ms-Blob-Content-Type", "application/zip")
		reply, err := b.policy.Fetch(put)
		if err != nil {
			return err
		}
		if reply.StatusCode/100 != 2 {
			return retry.Classify(reply.Response, fmt.Errorf("the blob store answered %d", reply.StatusCode))
		}
		return nil
	})
}
