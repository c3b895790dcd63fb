package discover

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/source"
)

// Touched returns, in promotion order, the roots whose source scope contains a
// changed path. Give deleted files, and both names of a renamed one.
func (r *Repository) Touched(changed []string) []config.Root {
	return r.choose(changed, func(config.Root) bool { return false })
}

// TouchedSince is Touched, plus the roots that are new or whose settings or
// policy differ from those in base, the .tfseal.yml before the change. A nil
// base is a repository that had none. If base no longer fits the work tree,
// every root is returned.
func (r *Repository) TouchedSince(changed []string, base *config.File) []config.Root {
	if base == nil {
		base = &config.File{}
	}
	if reflect.DeepEqual(base, r.config) {
		return r.Touched(changed)
	}
	roots, err := base.Expand(r.found, r.defaultEnvironment)
	if err != nil {
		return slices.Clone(r.Roots)
	}
	before := make(map[identity]config.Root, len(roots))
	for _, root := range roots {
		before[identify(root)] = root
	}
	return r.choose(changed, func(root config.Root) bool {
		return !reflect.DeepEqual(root, before[identify(root)]) ||
			!reflect.DeepEqual(r.config.Policy(root.Dir, root.Environment), base.Policy(root.Dir, root.Environment))
	})
}

func (r *Repository) choose(changed []string, also func(config.Root) bool) []config.Root {
	changes := changeSet{byEntry: map[string][]string{}}
	for _, name := range changed {
		changes.paths = append(changes.paths, path.Clean(name))
	}
	var roots []config.Root
	for i, root := range r.Roots {
		if changes.touch(r.analyses[i].Scope) || also(root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// changeSet matches the changed paths against each scope entry once, since
// most entries are modules that many roots share.
type changeSet struct {
	paths   []string
	byEntry map[string][]string
}

func (c changeSet) touch(scope source.Scope) bool {
	return slices.ContainsFunc(scope.Include, func(entry string) bool {
		matches, known := c.byEntry[entry]
		if !known {
			alone := source.Scope{Include: []string{entry}}
			literal := entry != "." && !strings.ContainsAny(entry, "*?[{")
			for _, name := range c.paths {
				unrelated := literal && !strings.HasPrefix(name, entry) && !strings.HasPrefix(entry, name)
				if !unrelated && alone.Contains(name) {
					matches = append(matches, name)
				}
			}
			c.byEntry[entry] = matches
		}
		return slices.ContainsFunc(matches, scope.Contains)
	})
}
