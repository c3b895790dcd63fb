package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/github/artifact"
)

// The artifacts of the open job, and the one of the gated job.
const (
	kept     = "live-kept"
	spare    = "live-spare"
	repeated = "live-repeated"
)

// content needs two blocks, and is the same in every job.
var content = sync.OnceValue(func() []byte {
	data := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
})

func (c *check) storeThrough(transport http.RoundTripper) (*artifact.Client, error) {
	return artifact.New(c.getenv, artifact.Options{HTTP: &http.Client{Transport: transport}, Sleep: c.sleep, Now: c.now})
}

func upload(ctx context.Context, store *artifact.Client, name string, data []byte) error {
	_, err := store.Upload(ctx, name, 7, func(to io.Writer) error {
		archive := zip.NewWriter(to)
		file, err := archive.CreateHeader(&zip.FileHeader{Name: "content"})
		if err == nil {
			_, err = file.Write(data)
		}
		return errors.Join(err, archive.Close())
	})
	return err
}

func holdsContent(zipped io.Reader) error {
	data, err := io.ReadAll(zipped)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	if got, err := fs.ReadFile(archive, "content"); !bytes.Equal(got, content()) {
		return errors.Join(errors.New("the download differs from the upload"), err)
	}
	return nil
}

func (c *check) firstUpload(ctx context.Context) (string, error) {
	return "version 4 in two blocks is accepted", upload(ctx, c.store, kept, content())
}

func (c *check) takenName(ctx context.Context) (string, error) {
	if err := upload(ctx, c.store, kept, content()); !errors.Is(err, artifact.ErrExists) {
		return "", errors.Join(errors.New("a second upload of a name did not get 409"), err)
	}
	return "gets 409", nil
}

// deaf loses the reply to the first CreateArtifact.
type deaf struct {
	http.RoundTripper
	lost bool
}

func (d *deaf) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := d.RoundTripper.RoundTrip(request)
	if err == nil && !d.lost && strings.HasSuffix(request.URL.Path, "/CreateArtifact") {
		d.lost = true
		reply.Body.Close()
		return nil, io.ErrUnexpectedEOF
	}
	return reply, err
}

func (c *check) lostReply(ctx context.Context) (string, error) {
	store, err := c.storeThrough(&deaf{RoundTripper: c.transport})
	if err != nil {
		return "", err
	}
	return "an upload gets over a lost reply to CreateArtifact", upload(ctx, store, spare, nil)
}

// fetch downloads the open job's artifact from the run's own service and through the API.
func (c *check) fetch(ctx context.Context) error {
	found, err := c.store.Find(ctx, kept)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(c.job.Temp, kept)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := c.store.Download(ctx, found, file); err != nil {
		return err
	}
	stream, err := c.api.OpenArtifact(ctx, found.ID)
	if err != nil {
		return err
	}
	defer stream.Close()
	return errors.Join(holdsContent(file), holdsContent(stream))
}

func (c *check) download(ctx context.Context) (string, error) {
	return "another job gets the same bytes, from the service and from the API", errors.Join(c.fetch(ctx), upload(ctx, c.store, repeated, nil))
}

func (c *check) deletion(ctx context.Context) (string, error) {
	found, err := c.store.Find(ctx, spare)
	if err != nil {
		return "", err
	}
	if err := c.store.Delete(ctx, found); err != nil {
		return "", err
	}
	if _, err := c.store.Find(ctx, spare); !errors.Is(err, artifact.ErrNotFound) {
		return "", errors.Join(errors.New("the artifact is not gone"), err)
	}
	return "another job can delete an artifact without actions: write, and use its name again", upload(ctx, c.store, spare, nil)
}

// artifactsAfterRerun needs them only if the open job did not run again, as an apply needs its plan.
func (c *check) artifactsAfterRerun(ctx context.Context) (string, error) {
	err := c.fetch(ctx)
	if errors.Is(err, artifact.ErrNotFound) && c.openAttempt == strconv.Itoa(c.job.Attempt) {
		return "the first attempt's are gone", nil
	} else if err != nil {
		return "", fmt.Errorf("the first attempt's are out of reach: %w", err)
	}
	return "the first attempt's can be downloaded", nil
}

func (c *check) nameAfterRerun(ctx context.Context) (string, error) {
	err := upload(ctx, c.store, repeated, nil)
	if errors.Is(err, artifact.ErrExists) {
		return "a name from the first attempt gets 409", nil
	}
	return "a name from the first attempt can be used again", err
}
