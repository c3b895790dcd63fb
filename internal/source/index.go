package source

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// Index reads each folder of a repository once, however many roots use it.
// It is safe for concurrent use, and does not notice later changes.
type Index struct {
	disk     disk
	folders  memo[folder]
	resolved memo[resolution]
	units    *tgconfig.Reader
	values   memo[map[string]cty.Value]
}

// Folder is one folder's content. Callers must not change it.
type Folder struct {
	Path string
	// Files holds the base names of everything but subfolders.
	Files []string
	// Links holds, by base name, where each symbolic link among Files leads.
	Links map[string]string
	// Module is nil if the folder has no Terraform files.
	Module *Module
}

type folder struct {
	Folder
	subfolders, links []string
	err               error
}

type resolution struct {
	target string
	links  []string
}

// NewIndex returns an empty index of the repository at top.
func NewIndex(top string) (*Index, error) {
	d, err := openDisk(top)
	if err != nil {
		return nil, err
	}
	x := &Index{disk: d}
	x.units = &tgconfig.Reader{Top: x.Top(), Content: x.Content, Exists: x.exists}
	return x, nil
}

// Folders reads every folder in parallel and returns them in order. It does not
// enter links, what is never source, or a folder for which prune returns true.
func (x *Index) Folders(prune func(dir string) bool) ([]Folder, error) {
	var all []string
	for level := []string{"."}; len(level) > 0; {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for _, dir := range level {
			group.Go(func() error { return x.folder(dir).err })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var next []string
		for _, dir := range level {
			next = append(next, x.folder(dir).subfolders...)
		}
		all, level = append(all, level...), slices.DeleteFunc(next, prune)
	}
	folders := make([]Folder, len(all))
	for i, dir := range sorted(all) {
		folders[i] = x.folder(dir).Folder
	}
	return folders, nil
}

// Resolve returns the path that name leads to through symbolic links.
func (x *Index) Resolve(name string) string { return x.resolve(name).target }

// Top is the repository's real, absolute folder, with slashes.
func (x *Index) Top() string { return filepath.ToSlash(string(x.disk)) }

// Terragrunt reads the repository's units and stacks. It never looks at what
// Terragrunt has generated.
func (x *Index) Terragrunt() *tgconfig.Reader { return x.units }

func (x *Index) exists(name string) bool {
	_, err := os.Stat(x.disk.path(name))
	return err == nil && !neverSource(name)
}

// Content returns a small regular file that lies in the repository.
func (x *Index) Content(name string) ([]byte, bool) {
	name = x.Resolve(name)
	if outside(name) || neverSource(name) {
		return nil, false
	}
	info, err := os.Stat(x.disk.path(name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxContent {
		return nil, false
	}
	data, err := os.ReadFile(x.disk.path(name))
	return data, err == nil
}

// Values returns the attributes of a variable or backend file, or none if it
// cannot be read. Callers must not change them.
func (x *Index) Values(name string) map[string]cty.Value {
	return x.values.get(name, func() map[string]cty.Value {
		data, _ := x.Content(name)
		values, _ := tfconfig.Values(name, data)
		return values
	})
}

func (x *Index) resolve(name string) resolution {
	return x.resolved.get(name, func() resolution {
		target, links := x.disk.resolve(name)
		return resolution{target, links}
	})
}

// folder gives an empty folder for a path that is absent or is a file.
func (x *Index) folder(dir string) folder {
	return x.folders.get(dir, func() folder { return x.read(dir) })
}

func (x *Index) read(dir string) folder {
	f := folder{Folder: Folder{Path: dir}}
	entries, err := os.ReadDir(x.disk.path(dir))
	if err != nil && !absent(err) {
		f.err = err
		return f
	}
	files := map[string][]byte{}
	var problems []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if neverSource(name) {
			continue
		}
		if entry.IsDir() {
			f.subfolders = append(f.subfolders, name)
			continue
		}
		f.Files = append(f.Files, entry.Name())
		if isLink(entry) {
			f.links = append(f.links, name)
			if f.Links == nil {
				f.Links = map[string]string{}
			}
			f.Links[entry.Name()] = x.Resolve(name)
		}
		if IsConfiguration(name) {
			if files[name], err = readRegular(x.disk.path(name)); err != nil {
				problems = append(problems, name+":1: Not a readable file")
			}
		}
	}
	if len(files) > 0 {
		f.Module = ParseModule(dir, files)
		f.Module.Problems = append(f.Module.Problems, problems...)
	}
	return f
}

// readRegular refuses devices and pipes, which may never end.
func readRegular(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.ReadFile(name)
}

// memo computes the value of each key once.
type memo[V any] struct{ values sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	once, ok := m.values.Load(key)
	if !ok {
		once, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}
