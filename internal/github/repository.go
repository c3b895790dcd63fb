package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"

	gh "github.com/google/go-github/v62/github"
)

const (
	maxCompareFiles = 300
	maxTagDepth     = 8
)

var fullSHA = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// checkSHA guards routes where GitHub would take other text for a branch name, or for no filter at all.
func checkSHA(sha string) error {
	if !fullSHA.MatchString(sha) {
		return fmt.Errorf("%q is not a full commit SHA", sha)
	}
	return nil
}

func checkRef(ref string) error {
	if !strings.HasPrefix(ref, "refs/") || !fs.ValidPath(ref) {
		return fmt.Errorf("%q is not a full ref such as refs/heads/main", ref)
	}
	return nil
}

// Repository describes the client's repository.
type Repository struct {
	ID            int64
	FullName      string
	Private       bool // true for internal repositories too
	DefaultBranch string
	URL           string
}

// Repository returns the repository.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	op := operation{"reading repository " + c.owner + "/" + c.name, "contents: read"}
	return one(ctx, c, op, func(api *gh.Client) (*gh.Repository, *gh.Response, error) {
		return api.Repositories.Get(ctx, c.owner, c.name)
	}, func(w *gh.Repository) (Repository, bool) {
		return Repository{
			ID: w.GetID(), FullName: w.GetFullName(), Private: w.GetPrivate(),
			DefaultBranch: w.GetDefaultBranch(), URL: w.GetHTMLURL(),
		}, w.GetID() != 0
	})
}

// Access is what an account may do in the repository.
type Access struct {
	User  User
	Level string // admin, write, read or none; maintain counts as write, triage as read
	Role  string // the role's own name, which may be a custom one
}

// CanWrite reports whether the account may push.
func (a Access) CanWrite() bool { return a.Level == "admin" || a.Level == "write" }

// Permission returns an account's access. An unknown login is ErrNotFound.
func (c *Client) Permission(ctx context.Context, login string) (Access, error) {
	type wire struct {
		User  User   `json:"user"`
		Level string `json:"permission"`
		Role  string `json:"role_name"`
	}
	op := operation{fmt.Sprintf("reading the access of %q", login), "contents: read"}
	return one(ctx, c, op, func(api *gh.Client) (wire, *gh.Response, error) {
		return get[wire](ctx, c, api, "collaborators/"+segment(login)+"/permission")
	}, func(w wire) (Access, bool) { return Access(w), w.Level != "" })
}

// BranchTip returns the commit that a branch points at now.
func (c *Client) BranchTip(ctx context.Context, name string) (string, error) {
	return c.RefTip(ctx, "refs/heads/"+name)
}

// RefTip returns the commit that a full ref, such as GITHUB_REF, points at now.
func (c *Client) RefTip(ctx context.Context, ref string) (string, error) {
	if err := checkRef(ref); err != nil {
		return "", err
	}
	op := operation{"reading " + ref, "contents: read"}
	object, err := one(ctx, c, op, func(api *gh.Client) (*gh.Reference, *gh.Response, error) {
		return api.Git.GetRef(ctx, c.owner, c.name, ref)
	}, func(w *gh.Reference) (*gh.GitObject, bool) { return w.GetObject(), w.GetObject().GetSHA() != "" })
	for depth := 0; err == nil && object.GetType() == "tag" && depth < maxTagDepth; depth++ {
		object, err = one(ctx, c, op, func(api *gh.Client) (*gh.Tag, *gh.Response, error) {
			return api.Git.GetTag(ctx, c.owner, c.name, object.GetSHA())
		}, func(w *gh.Tag) (*gh.GitObject, bool) { return w.GetObject(), w.GetObject().GetSHA() != "" })
	}
	if err != nil {
		return "", err
	}
	if object.GetType() != "commit" {
		return "", fmt.Errorf("%s points at a %s, not a commit", ref, object.GetType())
	}
	return object.GetSHA(), nil
}

// Comparison is what head changed since its merge base with base. Only when
// Status is ahead or identical is that also the difference between the two.
type Comparison struct {
	Status    string // identical, ahead, behind or diverged: head, as seen from base
	MergeBase string
	Files     []ChangedFile
	Truncated bool // Files may be incomplete
}

// ChangedFile is one file of a Comparison.
type ChangedFile struct {
	Path         string
	PreviousPath string // set for a rename
	Status       string // such as added, removed, modified or renamed
}

// Compare compares two commits. An unknown commit, or two without a common ancestor, is ErrNotFound.
func (c *Client) Compare(ctx context.Context, base, head string) (Comparison, error) {
	op := operation{"comparing " + base + " with " + head, "contents: read"}
	return one(ctx, c, op, func(api *gh.Client) (*gh.CommitsComparison, *gh.Response, error) {
		// Paging applies to the commits, which we do not need. The files all come with page one.
		return api.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &gh.ListOptions{PerPage: 1})
	}, func(w *gh.CommitsComparison) (Comparison, bool) {
		result := Comparison{
			Status: w.GetStatus(), MergeBase: w.GetMergeBaseCommit().GetSHA(),
			Truncated: len(w.Files) >= maxCompareFiles || (w.Files == nil && w.GetStatus() != "identical"),
		}
		for _, file := range w.Files {
			result.Files = append(result.Files, ChangedFile{file.GetFilename(), file.GetPreviousFilename(), file.GetStatus()})
		}
		return result, result.Status != ""
	})
}

// FileAt returns a file of up to 1 MB as it is at a commit, branch or tag. A missing file or ref is ErrNotFound.
func (c *Client) FileAt(ctx context.Context, path, ref string) ([]byte, error) {
	op := operation{fmt.Sprintf("reading %q at %s", path, ref), "contents: read"}
	if !fs.ValidPath(path) || ref == "" {
		return nil, fmt.Errorf("%s: a clean path inside the repository and a ref are needed", op.what)
	}
	// go-github's own method refuses every name that holds two dots.
	address := "contents/" + strings.ReplaceAll(url.PathEscape(path), "%2F", "/") + "?ref=" + url.QueryEscape(ref)
	var content string
	err := c.call(ctx, op, func(api *gh.Client) error {
		raw, _, err := get[json.RawMessage](ctx, c, api, address)
		var file gh.RepositoryContent
		switch {
		case err != nil:
			return err
		case !bytes.HasPrefix(raw, []byte("[")) && (json.Unmarshal(raw, &file) != nil || file.GetType() == ""):
			return errIncomplete
		case file.GetType() != "file":
			return fmt.Errorf("%s is not a regular file", path)
		case file.GetEncoding() != "base64":
			return fmt.Errorf("it has %d bytes, and GitHub serves at most 1 MB this way", file.GetSize())
		}
		content, err = file.GetContent()
		return err
	})
	if err != nil {
		return nil, err
	}
	return []byte(content), nil
}
