package hub

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// live is the branch or pull request as it was last seen.
type live struct {
	head gate.Fact
	pull *github.PullRequest
	// base is the tip of a pull request's base branch.
	base gate.Fact
}

// Standing reads the live head. A plan's first look may be the last one of the
// plan before it, because the flow looks again just before it applies.
func (w *witness) LiveHead(ctx context.Context, m *record.Manifest) gate.Standing {
	if w.asked || w.live == nil || w.live.head.Err != nil || w.live.base.Err != nil {
		w.live = w.lookWithBase(ctx, m)
	}
	w.asked = true
	s := gate.Standing{Head: w.live.head}
	switch pull := w.live.pull; {
	case pull != nil:
		s.Pull = &gate.Pull{Open: pull.State == "open", BaseRef: pull.BaseRef, Base: gate.Comparison{Err: w.live.base.Err}}
		if w.live.base.Err == nil {
			s.Pull.Base = w.touched(ctx, m, m.Source.BaseSHA, w.live.base.Value)
		}
	case w.in.AllowOlderCommit && m.Origin.Event != onPull && s.Head.Err == nil && s.Head.Value != m.Source.HeadSHA && s.Head.Value != deleted:
		s.Newer = new(w.touched(ctx, m, m.Source.HeadSHA, s.Head.Value))
	}
	return s
}

const deleted = "none: the branch was deleted"

// look reads the head that a plan's origin has now.
func (j *job) look(ctx context.Context, origin record.Origin) *live {
	if origin.Event != onPull {
		tip, err := j.api.RefTip(ctx, origin.Ref)
		if errors.Is(err, github.ErrNotFound) {
			tip, err = deleted, nil
		}
		return &live{head: gate.Fact{Value: tip, Err: err}}
	}
	pull, err := j.api.PullRequest(ctx, origin.PullRequest)
	if err != nil {
		return &live{head: gate.Fact{Err: err}}
	}
	return &live{head: gate.Fact{Value: pull.HeadSHA}, pull: &pull}
}

func (w *witness) lookWithBase(ctx context.Context, m *record.Manifest) *live {
	now := w.look(ctx, m.Origin)
	switch {
	case now.pull == nil:
	case w.began:
		// After the apply, only the head counts.
		now.base = w.live.base
	default:
		now.base.Value, now.base.Err = w.api.BranchTip(ctx, now.pull.BaseRef)
	}
	return now
}

// comparison is the files that changed from one commit to a later one.
type comparison struct {
	files    []string
	complete bool
}

// touched says what changed in a plan's source scope, or in its rules, between two commits.
func (a *applying) touched(ctx context.Context, m *record.Manifest, from, to string) gate.Comparison {
	if from == to && from != "" {
		return gate.Comparison{Complete: true}
	}
	c, known := a.comparisons[[2]string{from, to}]
	if !known {
		var err error
		if c, err = a.compare(ctx, from, to); err != nil {
			return gate.Comparison{Err: err}
		}
		a.comparisons[[2]string{from, to}] = c
	}
	scope := committedScope(m)
	return gate.Comparison{
		Complete: c.complete,
		Touched:  slices.DeleteFunc(slices.Clone(c.files), func(name string) bool { return name != config.FileName && !scope.Contains(name) }),
	}
}

func (a *applying) compare(ctx context.Context, from, to string) (comparison, error) {
	c, err := a.api.Compare(ctx, from, to)
	switch {
	case errors.Is(err, github.ErrNotFound) || err == nil && !descends(c):
		return comparison{}, nil
	case err != nil || !c.Truncated:
		return comparison{files: paths(c), complete: true}, err
	}
	files, err := a.compareInGit(ctx, from, to)
	if err != nil {
		a.tolerate("compare more files than GitHub lists", err)
		return comparison{files: paths(c)}, nil
	}
	return comparison{files: files, complete: true}, nil
}

func (a *applying) compareInGit(ctx context.Context, from, to string) ([]string, error) {
	repo, err := git.Open(ctx, a.path(a.in.WorkingDirectory), a.sys.Env)
	if err != nil {
		return nil, err
	}
	if err := repo.Fetch(ctx, a.in.Token, 1, from, to); err != nil {
		return nil, err
	}
	return repo.Changed(ctx, from, to)
}

// committedScope is a plan's scope with the files that it carries, since a
// later commit that adds one of them changes the source too.
func committedScope(m *record.Manifest) source.Scope {
	carried := []string{path.Join(m.Context.RelativeDirectory, bundle.LockFile)}
	for _, entry := range m.Contents.Entries {
		if name, ok := strings.CutPrefix(entry.Path, bundle.Carried); ok {
			carried = append(carried, name)
		}
	}
	return source.Scope{
		Include: m.Source.Include,
		Exclude: slices.DeleteFunc(slices.Clone(m.Source.Exclude), func(name string) bool { return slices.Contains(carried, name) }),
	}
}
