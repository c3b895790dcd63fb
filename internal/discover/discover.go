// Package discover finds a repository's roots, and those that a change touches.
// Paths are slash-separated and relative to the repository's top.
package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Repository is what Scan found in a work tree.
type Repository struct {
	// Roots holds every root in every environment, in promotion order.
	Roots []config.Root
	// Unlisted holds the folders that look like roots, but that .tfseal.yml
	// neither maps nor ignores. Nothing plans them.
	Unlisted []string
	// Templates holds those of Unlisted that are taken for templates. No glob
	// in .tfseal.yml maps one; an entry that names it does.
	Templates []string
	// Problems holds a line for each file that does not parse and each listed
	// root with no Terraform files. Such a root is still among Roots. Show
	// them: a change may touch more roots than Touched can see.
	Problems []string

	config             *config.File
	defaultEnvironment string
	index              *source.Index
	folders            []source.Folder
	// found holds the folders that look like roots, whatever the file says.
	found      []string
	rootDirs   []string
	configured map[string]bool
	byDir      map[string][]config.Root
	byName     map[string][]int
	positions  map[identity]int

	// These are by position in Roots.
	analyses     []source.Analysis
	dependencies [][]Dependency
	depended     []bool
	notes        [][]string
}

// identity tells one root from every other.
type identity struct{ name, environment string }

func identify(root config.Root) identity {
	return identity{root.Name, strings.ToLower(root.Environment)}
}

// Scan reads the work tree at top. A nil cfg is a repository without .tfseal.yml.
//
// A folder with Terraform files is a root if it has a backend or cloud block,
// if cfg names it, or if no other folder calls it as a module. Under a folder
// of modules, examples or tests, the last kind also needs a provider block.
// So is a Terragrunt unit, but not the module that it deploys. Nothing is run.
// A template is no root, nor is a folder that only lends its files through links.
func Scan(top string, cfg *config.File, defaultEnvironment string) (*Repository, error) {
	if cfg == nil {
		cfg = &config.File{}
	}
	index, err := source.NewIndex(top)
	if err != nil {
		return nil, err
	}
	folders, err := index.Folders(isDownloaded)
	if err != nil {
		return nil, fmt.Errorf("look for roots: %w", err)
	}
	r := &Repository{config: cfg, defaultEnvironment: defaultEnvironment, index: index, folders: folders, configured: map[string]bool{}}
	found := classify(folders, index.Resolve, index.Terragrunt())
	r.Problems = found.problems
	r.found = found.roots
	if r.Roots, err = cfg.Expand(r.found, defaultEnvironment); err != nil {
		return nil, err
	}
	r.indexRoots()
	r.Templates = slices.DeleteFunc(found.templates, func(dir string) bool { return r.byDir[dir] != nil || r.ignores(dir) })
	r.Unlisted = append(cfg.Unlisted(r.found), r.Templates...)
	r.rootDirs = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(r.Unlisted), maps.Keys(r.byDir)))))
	r.takeNotes(folders)
	if err := r.analyze(); err != nil {
		return nil, err
	}
	r.findDependencies()
	return r, nil
}

func (r *Repository) indexRoots() {
	r.byDir, r.byName, r.positions = map[string][]config.Root{}, map[string][]int{}, map[identity]int{}
	r.notes = make([][]string, len(r.Roots))
	for i, root := range r.Roots {
		r.byDir[root.Dir] = append(r.byDir[root.Dir], root)
		r.byName[root.Name] = append(r.byName[root.Name], i)
		r.positions[identify(root)] = i
	}
}

func (r *Repository) ignores(dir string) bool {
	return slices.ContainsFunc(r.config.Ignore, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, dir) })
}

// Notes returns, as sentences, what could not be worked out about these roots
// and what their owners can do about it. Show them with the roots' plans.
func (r *Repository) Notes(roots ...config.Root) []string {
	var notes []string
	for _, root := range roots {
		if i, ok := r.positions[identify(root)]; ok {
			notes = append(notes, r.notes[i]...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(notes)))
}

func (r *Repository) note(root config.Root, text string) {
	i := r.positions[identify(root)]
	r.notes[i] = append(r.notes[i], text)
}

// UnusedVarFiles returns the variable files that no root loads, short of those of modules and examples.
func (r *Repository) UnusedVarFiles() []string {
	used := map[string]bool{}
	for i, root := range r.Roots {
		for _, file := range slices.Concat(root.VarFiles, root.BackendConfig) {
			used[path.Join(root.Dir, file)] = true
		}
		if unit := r.analyses[i].Unit; unit != nil {
			for _, name := range unit.VarFiles {
				used[name] = true
			}
		}
	}
	var unused []string
	for _, folder := range r.folders {
		automatic := tfconfig.AutoVarFiles(folder.Files)
		for _, base := range folder.Files {
			name := path.Join(folder.Path, base)
			loaded := used[name] || slices.Contains(automatic, base) && (folder.Module != nil || r.byDir[folder.Path] != nil)
			if path.Ext(strings.TrimSuffix(base, ".json")) == ".tfvars" && !loaded && !under(name, libraryFolders) && !isTemplate(name) {
				unused = append(unused, name)
			}
		}
	}
	return unused
}

// Analysis returns what the files of one of Roots say.
func (r *Repository) Analysis(root config.Root) source.Analysis {
	return r.analyses[r.positions[identify(root)]]
}

func (r *Repository) takeNotes(folders []source.Folder) {
	for _, folder := range folders {
		if folder.Module != nil {
			r.configured[folder.Path] = true
			r.Problems = append(r.Problems, folder.Module.Problems...)
		}
	}
	for _, dir := range r.rootDirs {
		if !r.hasConfiguration(dir) {
			r.Problems = append(r.Problems, fmt.Sprintf("%s: %s lists it as a root, but it has no Terraform files", dir, config.FileName))
		}
	}
}

func (r *Repository) hasConfiguration(dir string) bool {
	return r.configured[dir] || r.configured[r.index.Resolve(dir)] || r.index.Terragrunt().Unit(dir) != nil
}

func (r *Repository) analyze() error {
	r.analyses = make([]source.Analysis, len(r.Roots))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, root := range r.Roots {
		group.Go(func() error {
			found, err := r.index.Analyze(root.Dir, r.Options(root))
			if errors.Is(err, fs.ErrNotExist) {
				// The change that deletes a listed root must still select it.
				found.Scope, err = source.Scope{Include: append([]string{root.Dir}, root.Paths...)}, nil
			}
			if err != nil {
				return fmt.Errorf("root %s: %w", root.Name, err)
			}
			r.analyses[i] = found
			r.noteUnresolved(root, found.Unresolved)
			return nil
		})
	}
	return group.Wait()
}

// noteUnresolved says nothing of a root whose other files .tfseal.yml lists.
func (r *Repository) noteUnresolved(root config.Root, places []string) {
	if len(root.Paths) > 0 {
		return
	}
	for _, at := range places {
		r.note(root, fmt.Sprintf("%s: the file that this reads is not known before the plan. If it is outside %s, list it under paths, so that a change to it plans the root.", at, root.Dir))
	}
}

// Options returns the options with which source.FindScope gives the scope that
// Touched goes by. Plan with them: under a wider scope, a change could supersede
// a root's plan without selecting the root for a new one.
func (r *Repository) Options(root config.Root) source.Options {
	o := source.Options{
		VarFiles:     root.VarFiles,
		BackendFiles: backendFiles(root),
		Extra:        root.Paths,
		OtherRoots:   r.rootDirs,
		Workspace:    root.Workspace,
	}
	own := slices.Concat(o.VarFiles, o.BackendFiles)
	for _, other := range r.byDir[root.Dir] {
		for _, file := range slices.Concat(other.VarFiles, backendFiles(other)) {
			if !slices.Contains(own, file) {
				o.OtherFiles = append(o.OtherFiles, file)
			}
		}
	}
	return o
}

// backendFiles tells files from settings as Terraform does: by the equals sign.
func backendFiles(root config.Root) []string {
	return slices.DeleteFunc(slices.Clone(root.BackendConfig), func(item string) bool { return strings.Contains(item, "=") })
}
