// Package retry is the one policy for calls to GitHub's services: which
// failures are tried again, how long to wait, and when to give up.
package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// Attempts is how often one call is tried.
	Attempts = 6
	// MaxWait bounds the total time that one call spends waiting between tries.
	MaxWait = 15 * time.Minute
)

// Policy says how to send and how to wait. The zero value is for production.
type Policy struct {
	HTTP    *http.Client
	Sleep   func(context.Context, time.Duration) error
	Timeout time.Duration // how long a server may stay silent; one minute if zero
}

// Transient is a failure that another try may cure.
type Transient struct {
	Err  error
	Wait time.Duration // set by a rate limit, which also means that the request had no effect
}

func (t *Transient) Error() string { return t.Err.Error() }
func (t *Transient) Unwrap() error { return t.Err }

// MayHaveHappened reports whether a write that failed with err may still have taken effect.
func MayHaveHappened(err error) bool {
	var transient *Transient
	return errors.As(err, &transient) && transient.Wait == 0
}

// Do calls try until it returns something other than a *Transient, within
// Attempts and MaxWait. Its own error is never a *Transient, so nested calls
// do not multiply the tries.
func (p Policy) Do(ctx context.Context, try func() error) error {
	var waited time.Duration
	for attempt := 1; ; attempt++ {
		err := try()
		var transient *Transient
		if !errors.As(err, &transient) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if attempt == Attempts {
			return fmt.Errorf("%w (gave up after %d tries)", transient.Err, attempt)
		}
		wait := max(transient.Wait, time.Second<<(attempt-1))
		waited += wait
		if waited > MaxWait {
			return fmt.Errorf("%w (try again in %s)", transient.Err, wait.Round(time.Second))
		}
		if err := p.Wait(ctx, wait); err != nil {
			return err
		}
	}
}

// Wait sleeps, unless the context ends first.
func (p Policy) Wait(ctx context.Context, d time.Duration) error {
	if p.Sleep != nil {
		return p.Sleep(ctx, d)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Classify wraps err, which describes a reply, in a *Transient if the reply's status allows another try.
func Classify(reply *http.Response, err error) error {
	status := reply.StatusCode
	switch {
	case status == http.StatusTooManyRequests:
		return &Transient{Err: err, Wait: RateLimitWait(reply.Header)}
	case status >= 500 || status == http.StatusRequestTimeout:
		return &Transient{Err: err}
	}
	return err
}

// RateLimitWait is how long a rate-limited reply asks us to wait. The reset
// time is measured against the server's clock, since the runner's may be off.
func RateLimitWait(h http.Header) time.Duration {
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || h.Get("X-Ratelimit-Remaining") != "0" {
		return time.Minute
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(time.Unix(reset, 0).Sub(now), 0), 24*time.Hour) + time.Second
}

// WithoutURL strips the URL, which may be signed, from an error of net/http.
func WithoutURL(err error) error {
	var withURL *url.Error
	for errors.As(err, &withURL) {
		err = withURL.Err
	}
	return err
}
