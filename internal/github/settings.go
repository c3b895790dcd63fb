package github

import (
	"context"
	"errors"
	"fmt"

	gh "github.com/google/go-github/v62/github"
)

// setting is a secret or a variable. Only a person's token can read them, and never a secret's value.
type setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// HasSecret reports whether an environment, or with none the repository itself, has a secret of this name.
func (c *Client) HasSecret(ctx context.Context, environment, name string) (bool, error) {
	path, needs := "actions/secrets/", "secrets: read"
	if environment != "" {
		path, needs = "environments/"+segment(environment)+"/secrets/", "environments: read"
	}
	_, err := c.setting(ctx, operation{fmt.Sprintf("looking for secret %q", name), needs}, path+segment(name))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Variable returns a variable of the repository, or ErrNotFound. It does not see an organization's.
func (c *Client) Variable(ctx context.Context, name string) (string, error) {
	return c.setting(ctx, operation{fmt.Sprintf("reading variable %q", name), "variables: read"}, "actions/variables/"+segment(name))
}

func (c *Client) setting(ctx context.Context, op operation, path string) (string, error) {
	return one(ctx, c, op, func(api *gh.Client) (setting, *gh.Response, error) {
		return get[setting](ctx, c, api, path)
	}, func(s setting) (string, bool) { return s.Value, s.Name != "" })
}

// SubjectTemplate says how GitHub forms the subject of a job's OIDC token.
type SubjectTemplate struct {
	IsDefault bool `json:"use_default"`
	// Prefix is such as repo:OWNER/NAME or repo:OWNER@ID/NAME@ID, or empty if GitHub does not say.
	Prefix string `json:"sub_claim_prefix"`
	// Claims make up a subject that is not the default. If there are none, the organization chooses them.
	Claims []string `json:"include_claim_keys"`
}

// SubjectTemplate returns the repository's.
func (c *Client) SubjectTemplate(ctx context.Context) (SubjectTemplate, error) {
	op := operation{"reading the form of OIDC subjects", "actions: read"}
	return one(ctx, c, op, func(api *gh.Client) (SubjectTemplate, *gh.Response, error) {
		return get[SubjectTemplate](ctx, c, api, "actions/oidc/customization/sub")
	}, func(t SubjectTemplate) (SubjectTemplate, bool) { return t, true })
}

// RetentionDays returns how long runs, statuses and artifacts are kept. Only an administrator's token can read it.
func (c *Client) RetentionDays(ctx context.Context) (int, error) {
	type wire struct {
		Days int `json:"days"`
	}
	op := operation{"reading the retention setting", "administration: read"}
	return one(ctx, c, op, func(api *gh.Client) (wire, *gh.Response, error) {
		return get[wire](ctx, c, api, "actions/permissions/artifact-and-log-retention")
	}, func(w wire) (int, bool) { return w.Days, w.Days > 0 })
}
