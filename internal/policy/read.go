package policy

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// History is a repository's commits, as git.Repo documents it.
type History interface {
	Files(ctx context.Context, commit string) ([]string, error)
	FilesAt(ctx context.Context, commit string, names []string) (map[string][]byte, error)
}

// ReadCommit reads folders as a commit has them, whatever the work tree holds.
func ReadCommit(ctx context.Context, history History, commit string, folders []string) (Set, error) {
	names, err := history.Files(ctx, commit)
	if err != nil {
		return Set{}, fmt.Errorf("policies: %w", err)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { return Contains(folder, name) })
	})
	files, err := history.FilesAt(ctx, commit, names)
	if err != nil {
		return Set{}, fmt.Errorf("policies: %w", err)
	}
	for _, name := range names {
		if _, ok := files[name]; !ok {
			return Set{}, notAFile(name)
		}
	}
	return newSet(folders, files)
}

// ReadFolders reads folders from a work tree.
func ReadFolders(tree fs.FS, folders []string) (Set, error) {
	files := map[string][]byte{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := fs.Stat(tree, name)
		if err != nil || !info.Mode().IsRegular() {
			return notAFile(name)
		}
		files[name], err = fs.ReadFile(tree, name)
		return err
	}
	for _, folder := range folders {
		if _, err := fs.Stat(tree, folder); err != nil {
			return Set{}, noFiles(folder)
		}
		if err := fs.WalkDir(tree, folder, visit); err != nil {
			return Set{}, err
		}
	}
	return newSet(folders, files)
}

// Contains reports whether name is folder or lies in it.
func Contains(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, folder+"/")
}

// newSet keeps the Rego and data files, of which each folder must have one.
func newSet(folders []string, files map[string][]byte) (Set, error) {
	set := Set{Folders: folders, Files: map[string][]byte{}}
	empty := slices.Clone(folders)
	for name, data := range files {
		if !slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, path.Ext(name)) {
			continue
		}
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return Set{}, &Error{File: name, Summary: err.Error()}
		}
		set.Files[name] = text
		empty = slices.DeleteFunc(empty, func(folder string) bool { return Contains(folder, name) })
	}
	if len(empty) > 0 {
		return Set{}, noFiles(empty[0])
	}
	return set, nil
}

func noFiles(folder string) error {
	return &Error{File: folder, Summary: "the folder is missing or has no .rego or data file; check its path in .tfseal.yml, which starts at the top of the repository"}
}

func notAFile(name string) error {
	return &Error{File: name, Summary: "this is a submodule, or a link that leads to no file of the repository; commit the files here, or list their real folder in .tfseal.yml"}
}
