package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

var (
	// libraryFolders hold Terraform files that are not deployed by themselves.
	// "test" is not one: it is as often an environment.
	libraryFolders  = []string{"modules", "_modules", "examples", "example", "tests", "fixtures", "test-fixtures", "testdata"}
	templateFolders = []string{"template", "templates", "skeleton", "boilerplate", "cookiecutter"}
)

// classes holds folders, each list in order.
type classes struct {
	roots []string
	// templates would be roots, were they not meant to be copied.
	templates []string
	// problems holds a line for each Terragrunt file that cannot be followed.
	problems []string
}

// classify finds the folders that look like roots.
func classify(folders []source.Folder, resolve func(string) string, terragrunt *tgconfig.Reader) classes {
	units := findUnits(folders, terragrunt)
	uses := findUses(folders, resolve)
	c := classes{roots: units.roots, templates: units.templates, problems: units.problems}
	for _, folder := range folders {
		switch {
		case folder.Module == nil || units.claim(folder) || !uses.leavesRoot(folder):
		case folder.Module.Placeholder || isTemplate(folder.Path):
			c.templates = append(c.templates, folder.Path)
		default:
			c.roots = append(c.roots, folder.Path)
		}
	}
	slices.Sort(c.roots)
	slices.Sort(c.templates)
	return c
}

// uses is what the repository's folders take from each other.
type uses struct {
	called   map[string]bool
	patterns []string
	// linked holds the Terraform files that a link in another folder leads to.
	linked map[string]bool
}

func findUses(folders []source.Folder, resolve func(string) string) uses {
	u := uses{called: map[string]bool{}, linked: map[string]bool{}}
	for _, folder := range folders {
		if folder.Module == nil {
			continue
		}
		for _, call := range slices.Concat(folder.Module.Calls, folder.Module.Subfolders) {
			if strings.Contains(call, "*") {
				u.patterns = append(u.patterns, call)
			} else if dir := resolve(call); dir != folder.Path {
				u.called[dir] = true
			}
		}
		for base, target := range folder.Links {
			if source.IsConfiguration(base) && path.Dir(target) != folder.Path {
				u.linked[target] = true
			}
		}
	}
	u.patterns = slices.Compact(slices.Sorted(slices.Values(u.patterns)))
	return u
}

// leavesRoot reports whether a folder is deployed by itself, given what uses it.
func (u uses) leavesRoot(folder source.Folder) bool {
	m := folder.Module
	var linked, own int
	for _, base := range folder.Files {
		switch {
		case u.linked[path.Join(folder.Path, base)]:
			linked++
		case source.IsConfiguration(base):
			own++
		}
	}
	// A root may lend its files to another, but then has values or providers of its own.
	deployed := len(tfconfig.AutoVarFiles(folder.Files)) > 0 || slices.Contains(folder.Files, ".terraform.lock.hcl")
	if linked > 0 && !deployed && (own == 0 || m.BackendFile == "") {
		return false
	}
	if m.BackendFile != "" {
		return true
	}
	called := u.called[folder.Path] || slices.ContainsFunc(u.patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, folder.Path) && !m.Provider
	})
	return !called && (m.Provider || !under(folder.Path, libraryFolders))
}

func isTemplate(dir string) bool {
	for part := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if slices.Contains(templateFolders, strings.Trim(part, "._")) || strings.Contains(strings.ReplaceAll(part, "${{", ""), "{{") {
			return true
		}
	}
	return false
}

func isDownloaded(name string) bool { return under(name, []string{"node_modules"}) }

func under(name string, folders []string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(folders, part) {
			return true
		}
	}
	return false
}
