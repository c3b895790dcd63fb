package faketool

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// Repo is a folder that holds one commit of the fake GitHub, with all history.
type Repo struct {
	hub       *githubtest.Server
	top, head string
	files     map[string]string
}

// NewRepo returns a Repo in the folder top, which must be free of links.
func NewRepo(hub *githubtest.Server, top string) *Repo {
	return &Repo{hub: hub, top: top, files: map[string]string{}}
}

// Checkout writes a commit's files, and undoes what Write did.
func (r *Repo) Checkout(commit string) (err error) {
	tree := r.hub.Tree(commit)
	for name := range r.files {
		if _, kept := tree[name]; !kept {
			delete(r.files, name)
			err = errors.Join(err, os.Remove(filepath.Join(r.top, name)))
		}
	}
	for name, content := range tree {
		if old, ok := r.files[name]; !ok || old != content {
			err = errors.Join(err, r.Write(name, content))
		}
	}
	r.head = commit
	return err
}

// Write changes a file of the work tree.
func (r *Repo) Write(name, content string) error {
	r.files[name] = content
	path := filepath.Join(r.top, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

// Open is a flow.System's OpenRepo.
func (r *Repo) Open(context.Context, string, []string) (flow.Repo, error) { return r, nil }

// Top is the folder.
func (r *Repo) Top() string { return r.top }

// Head is the commit that is checked out.
func (r *Repo) Head(context.Context) (string, error) { return r.head, nil }

// Has is true of every commit. The other methods panic on one that the fake lacks.
func (r *Repo) Has(context.Context, string) bool { return true }

// Parents returns a commit's parents.
func (r *Repo) Parents(_ context.Context, commit string) ([]string, error) {
	return r.hub.Parents(commit), nil
}

// FirstParents returns a commit and its first parents, newest first.
func (r *Repo) FirstParents(_ context.Context, from string, limit int) ([]string, error) {
	var line []string
	for next := []string{from}; len(next) > 0 && len(line) < limit; next = r.hub.Parents(next[0]) {
		line = append(line, next[0])
	}
	return line, nil
}

// Ancestors returns a commit and all that it descends from, nearest first.
func (r *Repo) Ancestors(commit string) []string {
	all := []string{commit}
	for i := 0; i < len(all); i++ {
		for _, parent := range r.hub.Parents(all[i]) {
			if !slices.Contains(all, parent) {
				all = append(all, parent)
			}
		}
	}
	return all
}

// MergeBase returns the nearest of b's ancestors that is also a's.
func (r *Repo) MergeBase(_ context.Context, a, b string) (string, error) {
	ofA := r.Ancestors(a)
	for _, commit := range r.Ancestors(b) {
		if slices.Contains(ofA, commit) {
			return commit, nil
		}
	}
	return "", errors.New("the commits share no history")
}

// Changed lists the files that differ between two commits.
func (r *Repo) Changed(_ context.Context, from, to string) ([]string, error) {
	return differing(r.hub.Tree(from), r.hub.Tree(to)), nil
}

// Dirty lists all the files that Write has changed, whatever the paths.
func (r *Repo) Dirty(context.Context, ...string) ([]string, error) {
	return differing(r.hub.Tree(r.head), r.files), nil
}

// Tracked lists the commit's files.
func (r *Repo) Tracked(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(r.hub.Tree(r.head))), nil
}

// Export writes the commit's version of files below the folder into.
func (r *Repo) Export(_ context.Context, into string, names []string) (err error) {
	tree, target := r.hub.Tree(r.head), NewRepo(r.hub, into)
	for _, name := range names {
		err = errors.Join(err, target.Write(name, tree[name]))
	}
	return err
}

func differing(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		x, inA := a[name]
		y, inB := b[name]
		return x == y && inA == inB
	})
}
