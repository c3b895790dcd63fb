package oidc_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github/oidc"
	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type world struct {
	*githubtest.Server
	run  *githubtest.Run
	job  *githubtest.Job
	env  map[string]string
	http *http.Client
}

func newWorld(spec githubtest.JobSpec) *world {
	hub := githubtest.New(githubtest.Config{})
	hub.CommitTo("main", nil)
	run := hub.StartRun(githubtest.Trigger{Event: "push"})
	run.RerunFailed("author")
	job := run.Job(spec)
	return &world{hub, run, job, job.Variables(), hub.Client()}
}

func (w *world) claims(t *testing.T) (oidc.Identity, error) {
	return oidc.Claims(t.Context(), func(name string) string { return w.env[name] }, oidc.Options{HTTP: w.http, Sleep: w.Sleep, Now: w.Now})
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestClaimsAreTheJobs(t *testing.T) {
	for _, environment := range []string{"production", ""} {
		w := newWorld(githubtest.JobSpec{Environment: environment})
		want := oidc.Identity{
			Environment: environment, RunID: w.run.ID, Attempt: 2, Repository: "acme/infra", RepositoryID: githubtest.RepositoryID,
			JobWorkflowRef: "acme/infra/.github/workflows/terraform.yml@refs/heads/main",
		}
		want.Subject = "repo:acme/infra:" + map[string]string{"production": "environment:production", "": "ref:refs/heads/main"}[want.Environment]
		if got, err := w.claims(t); err != nil || got != want {
			t.Errorf("got %+v and error %v, want %+v", got, err, want)
		}
	}
}

func TestAJobWithoutThePermissionHasNoToken(t *testing.T) {
	w := newWorld(githubtest.JobSpec{Permissions: githubtest.Permissions{"contents": "read"}})
	if _, err := w.claims(t); !errors.Is(err, oidc.ErrNoToken) || w.Count("") != 0 {
		t.Errorf("got error %v after %d requests", err, w.Count(""))
	}
}

func TestWrongClaimsAreRefused(t *testing.T) {
	for name, edit := range map[string]func(*githubtest.Claims){
		"another audience":       func(c *githubtest.Claims) { c.Audience = "sts.amazonaws.com" },
		"no issuer":              func(c *githubtest.Claims) { c.Issuer = "" },
		"a longer issuer":        func(c *githubtest.Claims) { c.Issuer += ".example" },
		"a path under an issuer": func(c *githubtest.Claims) { c.Issuer += "/a/b" },
		"expired":                func(c *githubtest.Claims) { c.Expiry -= int64(time.Hour.Seconds()) },
		"no expiry":              func(c *githubtest.Claims) { c.Expiry = 0 },
		"not yet valid":          func(c *githubtest.Claims) { c.NotBefore += int64(time.Hour.Seconds()) },
		"no run":                 func(c *githubtest.Claims) { c.RunID = 0 },
		"no repository":          func(c *githubtest.Claims) { c.Repository = "" },
		"no repository id":       func(c *githubtest.Claims) { c.RepositoryID = 0 },
	} {
		w := newWorld(githubtest.JobSpec{Environment: "production"})
		w.job.EditClaims(edit)
		if got, err := w.claims(t); !errors.Is(err, oidc.ErrInvalid) || got != (oidc.Identity{}) || strings.Contains(err.Error(), "eyJ") {
			t.Errorf("%s: got %+v and error %v", name, got, err)
		}
	}
}

func TestAnEnterprisesIssuerIsAccepted(t *testing.T) {
	w := newWorld(githubtest.JobSpec{})
	w.job.EditClaims(func(c *githubtest.Claims) { c.Issuer += "/acme-corp" })
	if _, err := w.claims(t); err != nil {
		t.Error(err)
	}
}

func TestAChangedTokenIsRefused(t *testing.T) {
	encode := base64.RawURLEncoding.EncodeToString
	for name, change := range map[string]func(header, payload, signature string) string{
		"another environment": func(header, payload, signature string) string {
			claims, _ := base64.RawURLEncoding.DecodeString(payload)
			return header + "." + encode(bytes.ReplaceAll(claims, []byte("staging"), []byte("production"))) + "." + signature
		},
		"unsigned":  func(_, payload, _ string) string { return encode([]byte(`{"alg":"none"}`)) + "." + payload + "." },
		"not a JWT": func(_, _, _ string) string { return "text" },
	} {
		w := newWorld(githubtest.JobSpec{Environment: "staging"})
		w.http = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			reply, err := w.RoundTrip(r)
			if err == nil && r.URL.Query().Has("audience") {
				body, _ := io.ReadAll(reply.Body)
				parts := strings.Split(strings.Split(string(body), `"`)[3], ".")
				reply.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(`{"value":%q}`, change(parts[0], parts[1], parts[2]))))
			}
			return reply, err
		})}
		if got, err := w.claims(t); !errors.Is(err, oidc.ErrInvalid) {
			t.Errorf("%s: got %+v and error %v", name, got, err)
		}
	}
}

func TestKeysComeFromTheServersIssuer(t *testing.T) {
	for server, want := range map[string]string{
		"https://github.com":         "https://token.actions.githubusercontent.com/.well-known/jwks",
		"https://acme.ghe.com":       "https://token.actions.acme.ghe.com/.well-known/jwks",
		"https://github.com.invalid": "",
	} {
		w, asked := newWorld(githubtest.JobSpec{}), ""
		w.env["GITHUB_SERVER_URL"] = server
		// The fake's transport opens no socket, and refuses every origin but its own.
		w.http = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			if !r.URL.Query().Has("audience") {
				asked = r.URL.String() + r.Header.Get("Authorization")
			}
			return w.RoundTrip(r)
		})}
		if _, err := w.claims(t); err == nil || asked != want {
			t.Errorf("%s: asked %q with error %v, want %q", server, asked, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, match := range []string{"idtoken", "jwks"} {
		for _, kind := range githubtest.PassingFaults() {
			w := newWorld(githubtest.JobSpec{Environment: "production"})
			w.Inject(githubtest.Fault{Kind: kind, Match: match, Times: 2})
			if got, err := w.claims(t); err != nil || got.Environment != "production" {
				t.Errorf("%s twice on %s: got %+v and error %v", kind, match, got, err)
			}
		}
		w := newWorld(githubtest.JobSpec{})
		w.Inject(githubtest.Fault{Kind: githubtest.EmptyReply, Match: match, Times: githubtest.Always})
		if _, err := w.claims(t); err == nil || errors.Is(err, oidc.ErrNoToken) || w.Count(match) != retry.Attempts {
			t.Errorf("a lasting fault on %s: error %v after %d tries", match, err, w.Count(match))
		}
	}
}
