// Package hcp asks HCP Terraform, or a service with its API, where a
// workspace's plans are made. It only reads.
package hcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// DefaultHost is HCP Terraform's.
const DefaultHost = "app.terraform.io"

// Local is the execution mode in which the service only keeps the state.
const Local = "local"

var (
	// ErrNoToken means that neither the environment nor the CLI configuration has a token for the host.
	ErrNoToken = errors.New("there is no token for the host")
	// ErrNotFound is the answer both for what does not exist and for what the token may not see.
	ErrNotFound = errors.New("HTTP 404")
)

// Workspace names a workspace.
type Workspace struct{ Host, Organization, Name string }

func (w Workspace) String() string { return w.Host + "/" + w.Organization + "/" + w.Name }

// ExecutionMode returns "local", "remote" or "agent". Without a token it takes
// the one that the tools would.
func ExecutionMode(ctx context.Context, w Workspace, token string, getenv func(string) string) (string, error) {
	c := client{token: cmp.Or(token, findToken(w.Host, getenv))}
	if c.token == "" {
		return "", ErrNoToken
	}
	c.policy.HTTP = newHTTP(getenv("SSL_CERT_FILE"))
	defer c.policy.HTTP.CloseIdleConnections()
	api, err := c.discover(ctx, w.Host)
	if err != nil {
		return "", err
	}
	organization := api.JoinPath("organizations", url.PathEscape(w.Organization))
	workspace, err := c.attributes(ctx, organization.JoinPath("workspaces", url.PathEscape(w.Name)))
	if err != nil || workspace.ExecutionMode == Local {
		return workspace.ExecutionMode, err
	}
	// The tools also run locally for an organization that may not run anything.
	entitled, err := c.attributes(ctx, organization.JoinPath("entitlement-set"))
	if err == nil && entitled.Operations != nil && !*entitled.Operations {
		return Local, nil
	}
	return cmp.Or(workspace.ExecutionMode, "remote"), nil
}

type client struct {
	policy retry.Policy
	token  string
}

// newHTTP also trusts the authorities that the tool is told to trust.
func newHTTP(authorities string) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	pem, readErr := os.ReadFile(authorities)
	pool, poolErr := x509.SystemCertPool()
	if readErr == nil && poolErr == nil && pool.AppendCertsFromPEM(pem) {
		transport.TLSClientConfig = &tls.Config{RootCAs: pool}
	}
	return &http.Client{Transport: transport}
}

// discover finds the API by Terraform's protocol for service discovery.
func (c client) discover(ctx context.Context, host string) (*url.URL, error) {
	document := &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}
	var services struct {
		API      string `json:"tfe.v2"`
		LaterAPI string `json:"tfe.v2.1"`
	}
	err := c.get(ctx, document, &services)
	api := cmp.Or(services.API, services.LaterAPI)
	if errors.Is(err, ErrNotFound) || err == nil && api == "" {
		return nil, fmt.Errorf("%s does not offer the API of HCP Terraform; check the hostname", host)
	}
	if err != nil {
		return nil, err
	}
	return document.Parse(api)
}

type attributes struct {
	ExecutionMode string `json:"execution-mode"`
	Operations    *bool  `json:"operations"`
}

func (c client) attributes(ctx context.Context, address *url.URL) (attributes, error) {
	var document struct {
		Data struct {
			Attributes attributes `json:"attributes"`
		} `json:"data"`
	}
	err := c.get(ctx, address, &document)
	return document.Data.Attributes, err
}

func (c client) get(ctx context.Context, address *url.URL, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	return c.policy.Do(ctx, func() error {
		reply, err := c.policy.Fetch(request)
		if err != nil {
			return err
		}
		switch reply.StatusCode {
		case http.StatusOK:
			return json.Unmarshal(reply.Data, document)
		case http.StatusNotFound:
			return ErrNotFound
		case http.StatusUnauthorized:
			return errors.New("the service does not accept the token; check that it has not expired")
		}
		return retry.Classify(reply.Response, fmt.Errorf("HTTP %d", reply.StatusCode))
	})
}
