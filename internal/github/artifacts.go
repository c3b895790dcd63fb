package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// Artifact is an artifact of any run. Its name proves nothing: a fork's run can upload any name.
type Artifact struct {
	ID               int64
	Name             string
	Size             int64
	Expired          bool
	Created          time.Time
	RunID            int64
	RepositoryID     int64
	HeadRepositoryID int64
	HeadSHA          string
}

func toArtifact(w *gh.Artifact) (Artifact, bool) {
	run := w.GetWorkflowRun()
	return Artifact{
		ID: w.GetID(), Name: w.GetName(), Size: w.GetSizeInBytes(), Expired: w.GetExpired(), Created: w.GetCreatedAt().Time,
		RunID: run.GetID(), RepositoryID: run.GetRepositoryID(), HeadRepositoryID: run.GetHeadRepositoryID(), HeadSHA: run.GetHeadSHA(),
	}, w.GetID() != 0
}

// Artifacts returns the repository's artifacts of exactly this name (all, if it is empty), expired ones too.
func (c *Client) Artifacts(ctx context.Context, name string) ([]Artifact, error) {
	return c.artifacts(ctx, "listing artifacts", "actions/artifacts", name)
}

// RunArtifacts returns all artifacts of a run, expired ones too.
func (c *Client) RunArtifacts(ctx context.Context, runID int64) ([]Artifact, error) {
	return c.artifacts(ctx, fmt.Sprintf("listing the artifacts of run %d", runID), fmt.Sprintf("actions/runs/%d/artifacts", runID), "")
}

func (c *Client) artifacts(ctx context.Context, what, path, name string) ([]Artifact, error) {
	return listing[*gh.Artifact, Artifact]{
		op: operation{what, "actions: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]*gh.Artifact, *gh.Response, error) {
			query := url.Values{"per_page": {strconv.Itoa(o.PerPage)}, "page": {strconv.Itoa(o.Page)}}
			if name != "" {
				query.Set("name", name)
			}
			list, reply, err := get[gh.ArtifactList](ctx, c, api, path+"?"+query.Encode())
			return list.Artifacts, reply, err
		},
		convert: toArtifact,
		id:      func(a Artifact) int64 { return a.ID },
	}.until(ctx, c, nil)
}

// DeleteArtifact deletes an artifact. One that is already gone is no error.
func (c *Client) DeleteArtifact(ctx context.Context, id int64) error {
	op := operation{fmt.Sprintf("deleting artifact %d", id), "actions: write"}
	return c.remove(ctx, op, func(api *gh.Client) (*gh.Response, error) {
		return api.Actions.DeleteArtifact(ctx, c.owner, c.name, id)
	})
}

// OpenArtifact streams an artifact's zip. A download that breaks is taken up
// again where it stopped, so the reader gives the whole zip or an error. An
// expired artifact is ErrNotFound. The blob store never sees the token.
func (c *Client) OpenArtifact(ctx context.Context, id int64) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, id: id, op: operation{fmt.Sprintf("downloading artifact %d", id), "actions: read"}}
	if err := c.policy.Do(ctx, d.open); err != nil {
		return nil, d.op.wrap(err)
	}
	return d, nil
}

type download struct {
	ctx    context.Context
	client *Client
	op     operation
	id     int64

	body   io.ReadCloser // nil while broken
	offset int64
	breaks int
	closed bool
}

// open asks for a new signed URL each time, since one lasts only a minute.
func (d *download) open() error {
	c := d.client
	request, err := c.api().NewRequest(http.MethodGet, c.path(fmt.Sprintf("actions/artifacts/%d/zip", d.id)), nil)
	if err != nil {
		return err
	}
	reply, err := c.policy.Fetch(c.authorized(request.WithContext(d.ctx)))
	if err != nil {
		return err
	}
	if reply.StatusCode >= 400 {
		return c.classify(d.op, gh.CheckResponse(reply.Response))
	}
	location, err := reply.Location()
	if err != nil {
		return errIncomplete
	}
	body, err := c.policy.Blob(d.ctx, location.String())
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, body, d.offset); err != nil {
		body.Close()
		return &retry.Transient{Err: errors.New("the download broke again while catching up")}
	}
	d.body = body
	return nil
}

func (d *download) Read(p []byte) (n int, err error) {
	if d.closed {
		return 0, fs.ErrClosed
	}
	var ended bool
	err = d.client.policy.Do(d.ctx, func() (err error) {
		if d.body == nil {
			if err := d.open(); err != nil {
				return err
			}
		}
		n, err = d.body.Read(p)
		d.offset += int64(n)
		ended = err == io.EOF && d.offset > 0
		if ended || err == nil {
			return nil
		}
		d.body.Close()
		d.body = nil
		if err == io.EOF {
			err = &retry.Transient{Err: retry.ErrEmptyReply}
		}
		if d.breaks++; d.breaks >= retry.Attempts {
			return fmt.Errorf("the download broke %d times, last with: %s", d.breaks, err.Error())
		}
		if n > 0 {
			return nil
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, d.op.wrap(err)
}

func (d *download) Close() error {
	d.closed = true
	if d.body == nil {
		return nil
	}
	return d.body.Close()
}
