package discover

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Removal is a root that nothing plans any more, though its resources may still exist.
type Removal struct {
	config.Root
	// Gone is whether its Terraform files are gone, and not just no longer mapped.
	Gone bool `json:"gone"`
}

// Removed returns the roots that commit had and the work tree has not. base is
// that commit's .tfseal.yml, or nil if it had none. A root that only changed its
// name, or its environment's name, is not removed; one that moved is.
func (r *Repository) Removed(ctx context.Context, repo *git.Repo, commit string, base *config.File) ([]Removal, error) {
	if base == nil {
		base = &config.File{}
	}
	folders, err := foldersAt(ctx, repo, commit)
	if err != nil {
		return nil, fmt.Errorf("look for removed roots: %w", err)
	}
	before, err := base.Expand(classify(folders, r.index.Resolve).roots, r.defaultEnvironment)
	if err != nil {
		return nil, fmt.Errorf("look for removed roots at %s: %w", commit, err)
	}
	var removed []Removal
	for _, root := range before {
		present := r.hasConfiguration(root.Dir)
		mapped := slices.ContainsFunc(r.byDir[root.Dir], func(now config.Root) bool { return sameState(root, now) })
		hadFiles := slices.ContainsFunc(folders, func(f source.Folder) bool { return f.Path == root.Dir })
		if !mapped || !present && hadFiles {
			removed = append(removed, Removal{Root: root, Gone: !present})
		}
	}
	return removed, nil
}

// sameState reports whether two roots of one folder manage the same resources.
func sameState(a, b config.Root) bool {
	return a.Workspace == b.Workspace && (strings.EqualFold(a.Environment, b.Environment) ||
		slices.Equal(a.BackendConfig, b.BackendConfig) && slices.Equal(a.VarFiles, b.VarFiles))
}

// isTelling reports whether a file has a say in whether its folder is a root.
func isTelling(name string) bool {
	return source.IsConfiguration(name) || path.Ext(name) == ".hcl" || isTerragruntFile(name) || len(tfconfig.AutoVarFiles([]string{name})) > 0
}

// foldersAt returns a commit's folders that hold Terraform files, in order.
func foldersAt(ctx context.Context, repo *git.Repo, commit string) ([]source.Folder, error) {
	names, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	everything := source.Scope{Include: []string{"."}}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isTelling(name) || isDownloaded(name) || !everything.Contains(name)
	})
	contents, err := repo.FilesAt(ctx, commit, names)
	if err != nil {
		return nil, err
	}
	modules, bases := map[string]map[string][]byte{}, map[string][]string{}
	links := map[string]map[string]string{}
	for _, name := range names {
		dir := path.Dir(name)
		bases[dir] = append(bases[dir], path.Base(name))
		// Git keeps a link as a file that holds its target's name.
		if target := path.Join(dir, string(contents[name])); contents[target] != nil {
			if links[dir] == nil {
				links[dir] = map[string]string{}
			}
			links[dir][path.Base(name)] = target
			contents[name] = contents[target]
		}
		if source.IsConfiguration(name) {
			if modules[dir] == nil {
				modules[dir] = map[string][]byte{}
			}
			modules[dir][name] = contents[name]
		}
	}
	var folders []source.Folder
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		folders = append(folders, source.Folder{Path: dir, Files: bases[dir], Links: links[dir], Module: source.ParseModule(dir, modules[dir])})
	}
	return folders, nil
}
