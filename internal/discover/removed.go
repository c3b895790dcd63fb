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
	"github.com/tfseal/tfseal/internal/tgconfig"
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
	folders, contents, err := foldersAt(ctx, repo, commit)
	if err != nil {
		return nil, fmt.Errorf("look for removed roots: %w", err)
	}
	units := r.terragruntAt(contents)
	before, err := base.Expand(classify(folders, r.index.Resolve, units).roots, r.defaultEnvironment)
	if err != nil {
		return nil, fmt.Errorf("look for removed roots at %s: %w", commit, err)
	}
	var removed []Removal
	for _, root := range before {
		present := r.hasConfiguration(root.Dir)
		mapped := slices.ContainsFunc(r.byDir[root.Dir], func(now config.Root) bool { return sameState(root, now) })
		hadFiles := units.Unit(root.Dir) != nil ||
			slices.ContainsFunc(folders, func(f source.Folder) bool { return f.Path == root.Dir && f.Module != nil })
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
	return source.IsConfiguration(name) || path.Ext(name) == ".hcl" || tgconfig.IsUnitFile(name) || len(tfconfig.AutoVarFiles([]string{name})) > 0
}

// terragruntAt reads a commit's units. Files other than HCL, from which a unit
// may take settings, are taken from the work tree.
func (r *Repository) terragruntAt(contents map[string][]byte) *tgconfig.Reader {
	now := r.index.Terragrunt()
	return &tgconfig.Reader{
		Top: now.Top,
		Content: func(name string) ([]byte, bool) {
			if data, ok := contents[name]; ok || isTelling(name) {
				return data, ok
			}
			return now.Content(name)
		},
		Exists: func(name string) bool {
			_, ok := contents[name]
			return ok || !isTelling(name) && now.Exists(name)
		},
	}
}

// foldersAt returns a commit's folders that hold telling files, in order, and those files.
func foldersAt(ctx context.Context, repo *git.Repo, commit string) ([]source.Folder, map[string][]byte, error) {
	names, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	everything := source.Scope{Include: []string{"."}}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isTelling(name) || isDownloaded(name) || !everything.Contains(name)
	})
	contents, err := repo.FilesAt(ctx, commit, names)
	if err != nil {
		return nil, nil, err
	}
	byDir := map[string][]string{}
	for _, name := range names {
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], name)
	}
	var folders []source.Folder
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		folders = append(folders, folderOf(dir, byDir[dir], contents))
	}
	return folders, contents, nil
}

func folderOf(dir string, names []string, contents map[string][]byte) source.Folder {
	folder := source.Folder{Path: dir, Links: map[string]string{}}
	files := map[string][]byte{}
	for _, name := range names {
		folder.Files = append(folder.Files, path.Base(name))
		// Git keeps a link as a file that holds its target's name.
		if target := path.Join(dir, string(contents[name])); contents[target] != nil {
			folder.Links[path.Base(name)] = target
			contents[name] = contents[target]
		}
		if source.IsConfiguration(name) {
			files[name] = contents[name]
		}
	}
	if len(files) > 0 {
		folder.Module = source.ParseModule(dir, files)
	}
	return folder
}
