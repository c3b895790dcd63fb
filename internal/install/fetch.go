package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/tfseal/tfseal/internal/github/retry"
)

const (
	// attemptLimit ends a download that has stalled.
	attemptLimit = 5 * time.Minute
	maxDocument  = 64 << 20
)

func (in *Installer) read(ctx context.Context, address string) (data []byte, err error) {
	err = in.get(ctx, address, func(body io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(body, maxDocument))
		return err
	})
	return data, err
}

// get starts again if the server is busy or the body breaks off, so consume may
// be called several times.
func (in *Installer) get(ctx context.Context, address string, consume func(io.Reader) error) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("terraform-mirror is not an http or https URL")
	}
	shown := *u
	shown.User = nil
	err = retry.Policy{Sleep: in.Sleep}.Do(ctx, func() error { return in.getOnce(ctx, address, consume) })
	if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
		return err
	}
	return fmt.Errorf("%s is %w: %w", &shown, ErrUnavailable, err)
}

// getOnce follows redirects, by which GitHub serves a release's files.
func (in *Installer) getOnce(ctx context.Context, address string, consume func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, attemptLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := cmp.Or(in.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return &retry.Transient{Err: retry.WithoutURL(err)} // its user name may be a token
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return retry.Classify(response, fmt.Errorf("HTTP %d", response.StatusCode))
	}
	err = consume(response.Body)
	if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
		return err
	}
	return &retry.Transient{Err: err}
}
