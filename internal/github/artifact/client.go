// Package artifact stores and fetches the artifacts of the current workflow
// run, through the service that actions/upload-artifact uses. It works on
// GitHub and under act. No error holds the runtime token or a signed URL.
package artifact

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github/retry"
)

const servicePath = "/twirp/github.actions.results.api.v1.ArtifactService/"

// Errors to test for with errors.Is.
var (
	ErrNoRuntime = errors.New("the artifact service is not available")
	ErrExists    = errors.New("this run already has an artifact of that name")
	ErrNotFound  = errors.New("this run has no such artifact")
)

// Options holds what tests replace. The zero value is for production.
type Options struct {
	HTTP    *http.Client
	Sleep   func(context.Context, time.Duration) error // waits between tries
	Now     func() time.Time
	Timeout time.Duration // how long the service may stay silent; one minute if zero
}

// Client reaches the artifacts of one run. It is safe for concurrent use.
type Client struct {
	origin       string
	token        string
	job          owner
	maxRetention int
	now          func() time.Time
	policy       retry.Policy
}

// owner identifies a job to the service. Its ids are unrelated to GITHUB_RUN_ID.
type owner struct {
	Run string `json:"workflow_run_backend_id"`
	Job string `json:"workflow_job_run_backend_id"`
}

// New returns a Client for the job whose environment getenv reads. It makes no
// request. Outside an action's step its error wraps ErrNoRuntime.
func New(getenv func(string) string, o Options) (*Client, error) {
	for _, name := range []string{"ACTIONS_RUNTIME_TOKEN", "ACTIONS_RESULTS_URL"} {
		if getenv(name) == "" {
			return nil, fmt.Errorf("%w: %s is not set. The runner gives it to a `uses:` step but not to a `run:` step, "+
				"and act gives it only with --artifact-server-path", ErrNoRuntime, name)
		}
	}
	results, err := url.Parse(getenv("ACTIONS_RESULTS_URL"))
	if err != nil || results.Host == "" {
		return nil, fmt.Errorf("%w: ACTIONS_RESULTS_URL is not a URL", ErrNoRuntime)
	}
	c := &Client{
		origin: results.Scheme + "://" + results.Host, token: getenv("ACTIONS_RUNTIME_TOKEN"), now: o.Now,
		policy: retry.Policy{HTTP: o.HTTP, Sleep: o.Sleep, Timeout: o.Timeout},
	}
	var ok bool
	c.job, ok = ownerOf(c.token)
	if !ok {
		return nil, fmt.Errorf("%w: ACTIONS_RUNTIME_TOKEN has no Actions.Results scope", ErrNoRuntime)
	}
	if days, err := strconv.Atoi(getenv("GITHUB_RETENTION_DAYS")); err == nil {
		c.maxRetention = days
	}
	if c.now == nil {
		c.now = time.Now
	}
	return c, nil
}

// ownerOf reads the token without verifying it: only the service needs to trust it.
func ownerOf(token string) (owner, bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return owner{}, false
	}
	var claims struct {
		Scopes string `json:"scp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return owner{}, false
	}
	for scope := range strings.FieldsSeq(claims.Scopes) {
		ids := strings.Split(scope, ":")
		if len(ids) == 3 && ids[0] == "Actions.Results" {
			return owner{Run: ids[1], Job: ids[2]}, true
		}
	}
	return owner{}, false
}

// request holds the fields of all five methods. Unset ones are left out, since act rejects what it does not know.
type request struct {
	owner
	Name       string    `json:"name,omitzero"`
	NameFilter string    `json:"name_filter,omitzero"`
	Version    int       `json:"version,omitzero"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
	Size       int64     `json:"size,omitzero,string"`
	Hash       string    `json:"hash,omitzero"`
}

// response holds the fields of all five methods.
type response struct {
	OK         bool           `json:"ok"`
	UploadURL  string         `json:"signed_upload_url"`
	URL        string         `json:"signed_url"`
	ArtifactID number         `json:"artifact_id"`
	Artifacts  []wireArtifact `json:"artifacts"`
	Message    string         `json:"msg"`
}

// number is a 64-bit integer, which protobuf's JSON may write with or without quotes.
type number int64

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 64)
	*n = number(value)
	return err
}

// rpc makes one try at a Twirp method.
func (c *Client) rpc(ctx context.Context, method string, in request) (response, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return response{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.origin+servicePath+method, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	post.Header.Set("Authorization", "Bearer "+c.token)
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "tfseal")
	reply, err := c.policy.Fetch(post)
	if err != nil {
		return response{}, err
	}
	// GitHub answers in snake_case and act in camelCase; this option matches both.
	var out response
	err = json.Unmarshal(reply.Data, &out, json.MatchCaseInsensitiveNames(true))
	switch {
	case reply.StatusCode != http.StatusOK:
		return response{}, retry.Classify(reply.Response, c.refusal(reply.StatusCode, out.Message))
	case retry.IsEmpty(reply.Data):
		return response{}, &retry.Transient{Err: retry.ErrEmptyReply}
	case err != nil:
		return response{}, errMalformed
	}
	return out, nil
}

var errMalformed = &retry.Transient{Err: errors.New("the artifact service's reply was malformed")}

func (c *Client) refusal(status int, message string) error {
	switch {
	case status == http.StatusConflict:
		return ErrExists
	case status == http.StatusNotFound:
		return ErrNotFound
	case strings.Contains(message, "insufficient usage"):
		return errors.New("the artifact storage quota is spent; delete old artifacts or lower retention-days")
	}
	return fmt.Errorf("the artifact service answered %d %.300q", status, strings.ReplaceAll(message, c.token, "***"))
}
