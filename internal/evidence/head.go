package evidence

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

const deleted = "none: the branch was deleted"

// Head returns the commit that a plan's branch or pull request is at now.
func (r *Reader) Head(ctx context.Context, origin record.Origin) gate.Fact {
	head, _ := r.head(ctx, origin)
	return head
}

func (r *Reader) head(ctx context.Context, origin record.Origin) (gate.Fact, *github.PullRequest) {
	if origin.Trigger() != "pull_request" {
		tip, err := r.API.RefTip(ctx, origin.Ref)
		if errors.Is(err, github.ErrNotFound) {
			return gate.Fact{Value: deleted}, nil
		}
		return gate.Fact{Value: tip, Err: err}, nil
	}
	pull, err := r.API.PullRequest(ctx, origin.PullRequest)
	if err != nil {
		return gate.Fact{Err: err}, nil
	}
	return gate.Fact{Value: pull.HeadSHA}, &pull
}

// LiveHead says how a plan's commit compares with the live head. With
// allowOlder, it also says what newer commits changed in the plan's source.
func (r *Reader) LiveHead(ctx context.Context, m *record.Manifest, allowOlder bool) gate.Standing {
	head, pull := r.head(ctx, m.Origin)
	s := gate.Standing{Head: head}
	switch {
	case pull != nil:
		base, err := r.API.BranchTip(ctx, pull.BaseRef)
		s.Pull = &gate.Pull{Open: pull.State == "open", BaseRef: pull.BaseRef, Base: gate.Comparison{Err: err}}
		if err == nil {
			s.Pull.Base = r.touched(ctx, m, m.Source.BaseSHA, base)
		}
	case allowOlder && head.Err == nil && head.Value != m.Source.HeadSHA && head.Value != deleted:
		s.Newer = new(r.touched(ctx, m, m.Source.HeadSHA, head.Value))
	}
	return s
}

// touched says what changed in a plan's source scope, or in its rules, between two commits.
func (r *Reader) touched(ctx context.Context, m *record.Manifest, from, to string) gate.Comparison {
	if from == to && from != "" {
		return gate.Comparison{Complete: true}
	}
	c, err := r.Compare(ctx, from, to)
	if err != nil || !c.Descends {
		return gate.Comparison{Err: err}
	}
	scope := committedScope(m)
	return gate.Comparison{
		Complete: c.Complete,
		Touched:  slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return name != config.FileName && !scope.Contains(name) }),
	}
}

// Comparison is what a commit has changed since it parted from another.
type Comparison struct {
	Files []string
	// Descends is set if it never parted, and Complete if no file is left out.
	Descends, Complete bool
	MergeBase          string
}

// Compare compares two commits. Unrelated ones give the zero Comparison.
func (r *Reader) Compare(ctx context.Context, from, to string) (Comparison, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c, known := r.comparisons[[2]string{from, to}]; known {
		return c, nil
	}
	found, err := r.API.Compare(ctx, from, to)
	if errors.Is(err, github.ErrNotFound) {
		return Comparison{}, nil
	}
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Descends: found.Status == "ahead" || found.Status == "identical", Complete: !found.Truncated, MergeBase: found.MergeBase}
	for _, file := range found.Files {
		c.Files = append(c.Files, file.Path)
		if file.PreviousPath != "" {
			c.Files = append(c.Files, file.PreviousPath)
		}
	}
	if found.Truncated && r.Diff != nil {
		if files, err := r.Diff(ctx, found.MergeBase, to); err == nil {
			c.Files, c.Complete = files, true
		}
	}
	if r.comparisons == nil {
		r.comparisons = map[[2]string]Comparison{}
	}
	r.comparisons[[2]string{from, to}] = c
	return c, nil
}

// committedScope is a plan's scope with the files that it carries, since a
// later commit that adds one of them changes the source too.
func committedScope(m *record.Manifest) source.Scope {
	carried := map[string]bool{path.Join(m.Context.RelativeDirectory, bundle.LockFile): true}
	for _, entry := range m.Contents.Entries {
		if name, ok := strings.CutPrefix(entry.Path, bundle.Carried); ok {
			carried[name] = true
		}
	}
	return source.Scope{
		Include: m.Source.Include,
		Exclude: slices.DeleteFunc(slices.Clone(m.Source.Exclude), func(name string) bool { return carried[name] }),
	}
}
