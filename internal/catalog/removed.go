package catalog

import (
	"context"
	"os"
	"slices"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/source"
)

// Removed is a root that the checkout no longer has.
type Removed struct {
	Root config.Root
	// Commit is the last that had it.
	Commit string
}

// RemovedBy returns the roots that a commit had, and that a change to some files
// removed. files is nil if they are unknown.
func (h History) RemovedBy(ctx context.Context, commit string, files []string) ([]Removed, error) {
	repo, ok := h.Checkout.Repo.(*git.Repo)
	couldRemove := files == nil || slices.ContainsFunc(files, func(name string) bool {
		_, err := os.Lstat(h.Checkout.Path(name))
		return err != nil || name == config.FileName
	})
	if h.Single() || !ok || !couldRemove || !repo.Has(ctx, commit) {
		return nil, nil
	}
	before, err := h.Rules.Before(ctx, commit)
	if err != nil {
		return nil, err
	}
	removals, err := h.repo.Removed(ctx, repo, commit, before)
	var removed []Removed
	for _, r := range removals {
		removed = append(removed, Removed{Root: r.Root, Commit: commit})
	}
	return removed, err
}

// FindRemoved searches the branch for the last commit that had any of the named
// roots. It returns those that it had, and the names that it had not.
func (h History) FindRemoved(ctx context.Context, names []string) (removed []Removed, unknown []string, err error) {
	commits := h.Commits(ctx)
	for i := 1; i < len(commits) && len(removed) == 0; i++ {
		files, err := h.Changed(ctx, commits[i], commits[i-1], false)
		if err != nil {
			return nil, nil, err
		}
		// Only a change to the file, or under one of the names, can have removed them.
		files = slices.DeleteFunc(append([]string{}, files...), func(file string) bool {
			return file != config.FileName && !source.Scope{Include: names}.Contains(file)
		})
		removed, err = h.RemovedBy(ctx, commits[i], files)
		if err != nil {
			return nil, nil, err
		}
		removed = slices.DeleteFunc(removed, func(r Removed) bool { return !h.selects(r.Root, names) })
	}
	unknown = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(removed, func(r Removed) bool { return h.selects(r.Root, []string{name}) })
	})
	return removed, unknown, nil
}
