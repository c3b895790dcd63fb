package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Dirty lists the files under paths that differ from the commit checked out,
// untracked ones included and ignored ones not. Paths are literal; none means
// the whole work tree.
func (r *Repo) Dirty(ctx context.Context, paths ...string) ([]string, error) {
	args := []string{"status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--"}
	out, err := r.run(ctx, append(args, paths...)...)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range splitNUL(out) {
		files = append(files, entry[len("XY "):])
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Tracked lists, in order, the files that git tracks, those of submodules
// included. A submodule that is not checked out is listed by its folder.
func (r *Repo) Tracked(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range splitNUL(out) {
		_, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, submoduleMode) {
			files = append(files, name)
			continue
		}
		inside, err := r.submoduleFiles(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", name, err)
		}
		files = append(files, inside...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

const submoduleMode = "160000"

func (r *Repo) submoduleFiles(ctx context.Context, name string) ([]string, error) {
	top := filepath.Join(r.top, filepath.FromSlash(name))
	_, err := os.Lstat(filepath.Join(top, ".git"))
	if errors.Is(err, fs.ErrNotExist) {
		return []string{name}, nil
	}
	submodule := &Repo{program: r.program, top: top, env: environment(r.env, top)}
	files, err := submodule.Tracked(ctx)
	for i, file := range files {
		files[i] = path.Join(name, file)
	}
	return files, err
}

// Export writes tracked files, as a fresh checkout would have them, to the same
// paths below the folder into.
func (r *Repo) Export(ctx context.Context, into string, names []string) error {
	c := r.command(ctx, "checkout-index", "--force", "--prefix="+filepath.ToSlash(into)+"/", "-z", "--stdin")
	c.Stdin = strings.NewReader(strings.Join(names, "\x00"))
	_, err := output(ctx, c)
	return err
}

// Files lists every file of a commit.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return nil, err
	}
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
	return splitNUL(out), err
}

// FileAt returns a file's content at a commit. An absent file is not an error;
// an absent commit is.
func (r *Repo) FileAt(ctx context.Context, commit, name string) (content []byte, found bool, err error) {
	files, err := r.FilesAt(ctx, commit, []string{name})
	content, found = files[name]
	return content, found, err
}

// FilesAt is FileAt for many files at once. Symbolic links are followed inside
// the commit, and names that lead to no file are left out of the result.
func (r *Repo) FilesAt(ctx context.Context, commit string, names []string) (map[string][]byte, error) {
	commit, err := r.Resolve(ctx, commit)
	if err != nil {
		return nil, err
	}
	var request strings.Builder
	for _, name := range names {
		if strings.ContainsAny(name, "\r\n\x00") {
			return nil, fmt.Errorf("cannot read %q from git: its name holds a control character", name)
		}
		fmt.Fprintf(&request, "%s:%s\n", commit, path.Clean(name))
	}
	c := r.command(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	c.Stdin = strings.NewReader(request.String())
	out, err := output(ctx, c)
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(names))
	for _, name := range names {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		if bytes.HasSuffix(header, []byte(" missing")) {
			if err := r.confirmAbsent(ctx, commit, name); err != nil {
				return nil, err
			}
			continue
		}
		kind, digits, _ := strings.Cut(string(header), " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 0 || size >= len(out) {
			return nil, fmt.Errorf("git cat-file: unexpected answer %q for %q", header, name)
		}
		if kind == "blob" {
			files[name] = out[:size:size]
		}
		out = out[size+1:]
	}
	return files, nil
}

// confirmAbsent tells a file that a commit lacks from one whose content a
// partial clone lacks. Git calls both missing.
func (r *Repo) confirmAbsent(ctx context.Context, commit, name string) error {
	out, err := r.run(ctx, "ls-tree", "-z", commit, "--", path.Clean(name))
	if fields := strings.Fields(string(out)); len(fields) > 1 && fields[1] == "blob" {
		return fmt.Errorf("commit %s has %q, but this checkout lacks its content: clone without a filter", commit, name)
	}
	return err
}
