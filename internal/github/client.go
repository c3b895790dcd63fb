// Package github is tfseal's view of one repository through GitHub's REST API.
//
// Every call retries server errors, rate limits, time-outs and cut replies a
// bounded number of times. A list is whole or an error, unless the method says
// where it stops: an empty reply is never read as an empty list. No error
// holds the token or a signed URL.
package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// Options configures a Client. Only Repository is required.
type Options struct {
	Repository string // owner/name
	Token      string
	APIURL     string // https://api.github.com if empty

	HTTP    *http.Client
	Sleep   func(context.Context, time.Duration) error // waits between tries
	Timeout time.Duration                              // how long GitHub may stay silent; one minute if zero
}

// Client calls the API for one repository. It is safe for concurrent use.
type Client struct {
	owner, name string
	token       string
	base        *url.URL
	policy      retry.Policy
	cache       cache
	budget      atomic.Pointer[Budget]
}

// New returns a Client. It makes no request.
func New(o Options) (*Client, error) {
	owner, name, _ := strings.Cut(o.Repository, "/")
	if owner == "" || name == "" || segment(owner) != owner || segment(name) != name {
		return nil, fmt.Errorf("repository %q is not of the form owner/name", o.Repository)
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(o.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") {
		return nil, fmt.Errorf("the API address %q is not an http or https URL", o.APIURL)
	}
	if strings.ContainsFunc(o.Token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, errors.New("the GitHub token holds white space or a character that no token has")
	}
	return &Client{
		owner: owner, name: name, token: o.Token, base: base,
		policy: retry.Policy{HTTP: o.HTTP, Sleep: o.Sleep, Timeout: o.Timeout},
	}, nil
}

// operation names a call in errors: what it does, and the permission that it needs.
type operation struct{ what, needs string }

// api returns a new go-github client for each try. One that is kept remembers
// rate limits and refuses calls by the wall clock, behind the retry policy's back.
func (c *Client) api() *gh.Client {
	api := gh.NewClient(&http.Client{Transport: transport{c}})
	api.BaseURL, api.UserAgent = c.base, "tfseal"
	return api
}

// call runs a request that is safe to repeat.
func (c *Client) call(ctx context.Context, op operation, request func(*gh.Client) error) error {
	return op.wrap(c.policy.Do(ctx, func() error { return c.classify(op, request(c.api())) }))
}

func (op operation) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", op.what, err)
}

// one runs a request that is safe to repeat and returns one object. A reply
// that convert finds incomplete counts as an empty one.
func one[W, T any](ctx context.Context, c *Client, op operation,
	request func(*gh.Client) (W, *gh.Response, error), convert func(W) (T, bool),
) (T, error) {
	var result T
	err := c.call(ctx, op, func(api *gh.Client) (err error) {
		wire, _, err := request(api)
		if err == nil {
			result, err = complete(convert(wire))
		}
		return err
	})
	return result, err
}

func complete[T any](value T, ok bool) (T, error) {
	if !ok {
		var zero T
		return zero, errIncomplete
	}
	return value, nil
}

// create runs a request that must not take effect twice. Whenever a try may
// have gone through, find looks for its result before anything else is sent.
func create[W, T any](ctx context.Context, c *Client, op operation,
	request func(*gh.Client) (W, *gh.Response, error), convert func(W) (T, bool), find func() (T, bool, error),
) (T, error) {
	var result T
	var unsure, found bool
	look := func() (err error) {
		unsure = false
		result, found, err = find()
		if err != nil {
			return fmt.Errorf("the reply was lost, and so it is unknown whether this happened: %w", err)
		}
		return nil
	}
	err := c.policy.Do(ctx, func() error {
		if unsure {
			if err := look(); err != nil || found {
				return err
			}
		}
		wire, _, err := request(c.api())
		if err == nil {
			result, err = complete(convert(wire))
		}
		err = c.classify(op, err)
		unsure = retry.MayHaveHappened(err)
		return err
	})
	if unsure && ctx.Err() == nil && look() == nil && found {
		return result, nil
	}
	return result, op.wrap(err)
}

// remove runs a deletion. What is already gone counts as deleted.
func (c *Client) remove(ctx context.Context, op operation, request func(*gh.Client) (*gh.Response, error)) error {
	err := c.call(ctx, op, func(api *gh.Client) error {
		_, err := request(api)
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// get reads a path under the repository, for the routes and fields that go-github lacks.
func get[W any](ctx context.Context, c *Client, api *gh.Client, path string) (wire W, reply *gh.Response, err error) {
	request, err := api.NewRequest(http.MethodGet, c.path(path), nil)
	if err != nil {
		return wire, nil, err
	}
	reply, err = api.Do(ctx, request, &wire)
	return wire, reply, err
}

func (c *Client) path(rest string) string { return "repos/" + c.owner + "/" + c.name + "/" + rest }

// transport hands go-github only whole replies, and gives the token only to the API's own origin.
type transport struct{ *Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.cache.fetch(t.policy, t.authorized(request))
	if err != nil {
		return nil, err
	}
	t.noteBudget(reply.Header)
	if reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusCreated {
		if retry.IsEmpty(reply.Data) {
			return nil, &retry.Transient{Err: retry.ErrEmptyReply}
		}
		if !json.Valid(reply.Data) {
			return nil, &retry.Transient{Err: errors.New("the reply was not whole JSON")}
		}
	}
	return reply.Response, nil
}

func (c *Client) authorized(request *http.Request) *http.Request {
	if c.token != "" && request.URL.Scheme == c.base.Scheme && request.URL.Host == c.base.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request
}
