package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Tree is the digest of a set of files. Every digest is 64 hex digits.
type Tree struct {
	// Digest covers every name and digest in Files.
	Digest string `json:"digest"`
	// Files maps a path to the digest of its kind and content. The digest of a
	// short secret can be guessed, so keep it as private as the files. A path
	// that is not UTF-8 is quoted as in Go, so that JSON can hold it.
	Files map[string]string `json:"files"`
}

// Digest reads the scope's files, whether git tracks them or not. The result
// depends on names, contents, the executable bit and where links lead, and not
// on times, owners or where top is. What a link reaches is listed under its own
// name, even outside the repository.
func Digest(top string, scope Scope) (Tree, error) {
	if len(scope.Include) == 0 {
		return Tree{}, errors.New("the source scope is empty")
	}
	d, err := openDisk(top)
	if err != nil {
		return Tree{}, err
	}
	g := digester{disk: d, exclude: newPathSet(scope.Exclude), files: map[string]string{}, seen: map[string]bool{}, buffer: make([]byte, 64<<10)}
	for _, entry := range scope.Include {
		if err := errors.Join(g.add(path.Clean(entry)), g.addMatches(entry)); err != nil {
			return Tree{}, fmt.Errorf("digest the source: %w", err)
		}
	}
	return newTree(g.files), nil
}

// Without returns the tree less the given files and folders, for exclusions
// that are only known after planning. It equals the Digest of
// scope.Excluding(paths...), unless a path is a link to something outside the scope.
func (t Tree) Without(paths ...string) Tree {
	exclude := newPathSet(paths)
	files := maps.Clone(t.Files)
	maps.DeleteFunc(files, func(name, _ string) bool { return exclude.covers(name) })
	return newTree(files)
}

// With returns the tree with other's version of each of the named files. One
// that other lacks is removed.
func (t Tree) With(other Tree, names ...string) Tree {
	files := map[string]string{}
	maps.Copy(files, t.Files)
	for _, name := range names {
		name = storable(name)
		delete(files, name)
		if digest, ok := other.Files[name]; ok {
			files[name] = digest
		}
	}
	return newTree(files)
}

// Has reports whether the tree holds a file.
func (t Tree) Has(name string) bool {
	_, ok := t.Files[storable(name)]
	return ok
}

// Names lists the tree's files in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t.Files)) }

func storable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

// pathSet holds files and folders. A lookup does not depend on its size, which
// can be that of a node_modules.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, p := range paths {
		if p != "" {
			set[path.Clean(p)] = true
		}
	}
	return set
}

// covers reports whether name, or a folder above it, is in the set.
func (s pathSet) covers(name string) bool {
	for at := name; !s[at]; {
		slash := strings.LastIndexByte(at, '/')
		if slash < 0 {
			return s["."] && !outside(name)
		}
		at = at[:slash]
	}
	return true
}

// Diff says how b differs from a, in order of name. Each line is a name
// followed by " (added)", " (removed)" or " (changed)".
func Diff(a, b Tree) []string {
	var lines []string
	for _, name := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(a.Files)), maps.Keys(b.Files))) {
		before, was := a.Files[name]
		after, is := b.Files[name]
		switch {
		case !was:
			lines = append(lines, name+" (added)")
		case !is:
			lines = append(lines, name+" (removed)")
		case before != after:
			lines = append(lines, name+" (changed)")
		}
	}
	return lines
}

func newTree(files map[string]string) Tree {
	h := sha256.New()
	fmt.Fprint(h, "tfseal tree 1\x00")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(h, "%s\x00%s\x00", name, files[name])
	}
	return Tree{Digest: hex.EncodeToString(h.Sum(nil)), Files: files}
}

type digester struct {
	disk    disk
	exclude pathSet
	files   map[string]string
	seen    map[string]bool
	buffer  []byte
}

func (g *digester) excludes(name string) bool { return neverSource(name) || g.exclude.covers(name) }

// add records the links on the way to name, and everything at their end.
func (g *digester) add(name string) error {
	if g.excludes(name) {
		return nil
	}
	target, err := g.follow(name)
	if err != nil {
		return err
	}
	// A link must not hide its content behind the name of a state file.
	if neverSource(target) && !g.exclude.covers(target) {
		if info, err := os.Stat(g.disk.path(target)); err == nil && info.Mode().IsRegular() {
			return g.addFile(target)
		}
	}
	return g.disk.walk(target, g.visit)
}

func (g *digester) follow(name string) (string, error) {
	target, links := g.disk.resolve(name)
	for _, link := range links {
		digest, err := g.disk.digestLink(link)
		if err != nil {
			return "", err
		}
		if !g.excludes(link) {
			g.files[storable(link)] = digest
		}
	}
	return target, nil
}

func (g *digester) visit(name string, entry fs.DirEntry) error {
	if g.seen[name] || g.excludes(name) {
		return skip(entry)
	}
	g.seen[name] = true
	switch {
	case isLink(entry):
		return g.add(name)
	case entry.Type().IsRegular():
		return g.addFile(name)
	}
	return nil
}

func (g *digester) addMatches(glob string) error {
	if !isGlob(glob) {
		return nil
	}
	base := globBase(glob)
	target, err := g.follow(base)
	if err != nil {
		return err
	}
	return g.disk.walk(target, func(name string, entry fs.DirEntry) error {
		if g.excludes(name) {
			return skip(entry)
		}
		if entry.IsDir() || !covers(glob, rebase(name, target, base)) {
			return nil
		}
		return g.visit(name, entry)
	})
}

// rebase moves name from the folder from, which holds it, to the folder to.
func rebase(name, from, to string) string {
	if from != "." {
		name = strings.TrimPrefix(name, from)
	}
	return path.Join(to, name)
}

// addFile passes over a file that has just vanished, as an editor's do.
func (g *digester) addFile(name string) error {
	digest, err := g.disk.digestFile(name, g.buffer)
	if absent(err) {
		return nil
	}
	g.files[storable(name)] = digest
	return err
}

func (d disk) digestLink(name string) (string, error) {
	to, err := os.Readlink(d.path(name))
	sum := sha256.Sum256([]byte("link\x00" + d.name(to)))
	return hex.EncodeToString(sum[:]), err
}

func (d disk) digestFile(name string, buffer []byte) (string, error) {
	file, err := os.Open(d.path(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	kind := "file\x00"
	if info.Mode()&0o100 != 0 {
		kind = "executable\x00"
	}
	h := sha256.New()
	h.Write([]byte(kind))
	// Hiding the file's WriteTo makes the copy use the shared buffer.
	if _, err := io.CopyBuffer(h, struct{ io.Reader }{file}, buffer); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}
