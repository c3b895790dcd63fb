// Package oidc learns from GitHub's signed token which environment, run and
// repository the current job really belongs to. The token itself is a
// credential, and never leaves this package.
package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/github/retry"
)

// Audience is what tokens are requested for. No cloud trusts it, so they open nothing.
const Audience = "tfseal"

// Errors to test for with errors.Is.
var (
	ErrNoToken = errors.New("the job has no OIDC token: it lacks the permission `id-token: write`")
	ErrInvalid = errors.New("the job's OIDC token does not verify")
)

var enterpriseSlug = regexp.MustCompile(`^/[A-Za-z0-9][A-Za-z0-9_-]*$`)

// Options holds what tests replace. The zero value is for production.
type Options struct {
	HTTP    *http.Client
	Sleep   func(context.Context, time.Duration) error // waits between tries
	Now     func() time.Time
	Timeout time.Duration // how long a server may stay silent; one minute if zero
}

// Identity is what GitHub signed about the job.
type Identity struct {
	Subject        string `json:"sub"`
	Environment    string `json:"environment"` // empty if the job has none
	RunID          int64  `json:"run_id,string"`
	Attempt        int    `json:"run_attempt,string"`
	Repository     string `json:"repository"`
	RepositoryID   int64  `json:"repository_id,string"`
	JobWorkflowRef string `json:"job_workflow_ref"`
}

// Claims fetches a token for the job and verifies its signature, issuer,
// audience and expiry. The issuer, and so the keys, follow from
// GITHUB_SERVER_URL and never from the token. The caller compares the result with what it expects.
func Claims(ctx context.Context, getenv func(string) string, o Options) (Identity, error) {
	requestURL, bearer := getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	if requestURL == "" || bearer == "" {
		return Identity{}, ErrNoToken
	}
	issuer, err := issuerOf(getenv("GITHUB_SERVER_URL"))
	if err != nil {
		return Identity{}, err
	}
	policy := retry.Policy{HTTP: o.HTTP, Sleep: o.Sleep, Timeout: o.Timeout}
	separator := "?"
	if strings.Contains(requestURL, "?") {
		separator = "&"
	}
	type minted struct {
		Value string `json:"value"`
	}
	token, err := get(ctx, policy, requestURL+separator+"audience="+Audience, bearer, func(m minted) bool { return m.Value != "" })
	if err != nil {
		return Identity{}, fmt.Errorf("requesting the job's OIDC token: %w", err)
	}
	keys, err := get(ctx, policy, issuer+"/.well-known/jwks", "", func(set jose.JSONWebKeySet) bool { return len(set.Keys) > 0 })
	if err != nil {
		return Identity{}, fmt.Errorf("reading the keys of %s: %w", issuer, err)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	identity, err := verify(token.Value, keys, issuer, o.Now())
	if err != nil {
		return Identity{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return identity, nil
}

func issuerOf(serverURL string) (string, error) {
	server, err := url.Parse(serverURL)
	if err == nil {
		host := strings.ToLower(server.Hostname())
		switch {
		case host == "github.com":
			return "https://token.actions.githubusercontent.com", nil
		case strings.HasSuffix(host, ".ghe.com"):
			return "https://token.actions." + host, nil
		case actions.IsLocal(host):
			return server.Scheme + "://" + server.Host + "/_services/token", nil
		}
	}
	return "", fmt.Errorf("no OIDC issuer is known for GITHUB_SERVER_URL %q", serverURL)
}

func verify(raw string, keys jose.JSONWebKeySet, issuer string, now time.Time) (Identity, error) {
	token, err := jwt.ParseSigned(raw, []jose.SignatureAlgorithm{jose.RS256})
	if err != nil {
		return Identity{}, errors.New("it is not a JWT signed with RS256")
	}
	var standard jwt.Claims
	var payload json.RawMessage
	if err := token.Claims(keys, &standard, &payload); err != nil {
		return Identity{}, fmt.Errorf("checking it against the keys of %s: %w", issuer, err)
	}
	// An enterprise may have its slug added to the issuer; the keys stay the same.
	if slug, ok := strings.CutPrefix(standard.Issuer, issuer); !ok || (slug != "" && !enterpriseSlug.MatchString(slug)) {
		return Identity{}, fmt.Errorf("its issuer is %q, not %q", standard.Issuer, issuer)
	}
	if standard.Expiry == nil {
		return Identity{}, errors.New("it has no expiry")
	}
	if err := standard.Validate(jwt.Expected{AnyAudience: jwt.Audience{Audience}, Time: now}); err != nil {
		return Identity{}, err
	}
	var identity Identity
	if err := json.Unmarshal(payload, &identity); err != nil {
		return Identity{}, err
	}
	if identity.RunID == 0 || identity.RepositoryID == 0 || identity.Repository == "" {
		return Identity{}, errors.New("it names no run or no repository")
	}
	return identity, nil
}

func get[T any](ctx context.Context, policy retry.Policy, address, bearer string, whole func(T) bool) (result T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return result, errors.New("the address is not a URL")
	}
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	err = policy.Do(ctx, func() error {
		reply, err := policy.Fetch(request)
		if err != nil {
			return err
		}
		if reply.StatusCode != http.StatusOK {
			return retry.Classify(reply.Response, fmt.Errorf("GitHub answered %d", reply.StatusCode))
		}
		if json.Unmarshal(reply.Data, &result) != nil || !whole(result) {
			return &retry.Transient{Err: errors.New("the reply was empty or malformed")}
		}
		return nil
	})
	return result, err
}
