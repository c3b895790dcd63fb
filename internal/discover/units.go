package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// units is what Terragrunt makes of a repository's folders.
type units struct {
	classes
	// deployed holds the modules that units deploy, and the folders that stacks copy.
	deployed map[string]bool
	// included holds the files that a unit in another folder includes or reads.
	included map[string]bool
}

func findUnits(folders []source.Folder, reader *tgconfig.Reader) units {
	u := units{deployed: map[string]bool{}, included: map[string]bool{}}
	var candidates []*tgconfig.Unit
	for _, dir := range slices.Concat(u.generated(folders, reader), written(folders)) {
		unit := reader.Unit(dir)
		if unit == nil {
			u.problems = append(u.problems, dir+": the unit has no "+tgconfig.UnitFile+" that can be read")
			continue
		}
		candidates = append(candidates, unit)
		u.problems = append(u.problems, unit.Problems...)
		if unit.Module != unit.Copied {
			u.deployed[unit.Module], u.deployed[source.Subfolder(unit.Source)] = true, true
		}
		for _, name := range unit.Files {
			u.included[name] = u.included[name] || path.Dir(name) != dir
		}
	}
	for _, unit := range candidates {
		switch {
		case !u.standsAlone(unit, folders):
		case isTemplate(unit.Dir):
			u.templates = append(u.templates, unit.Dir)
		default:
			u.roots = append(u.roots, unit.Dir)
		}
	}
	u.problems = slices.Compact(slices.Sorted(slices.Values(u.problems)))
	return u
}

func written(folders []source.Folder) []string {
	var dirs []string
	for _, folder := range folders {
		if slices.ContainsFunc(folder.Files, tgconfig.IsUnitFile) {
			dirs = append(dirs, folder.Path)
		}
	}
	return dirs
}

// generated returns the units of the stacks that no other stack holds.
func (u *units) generated(folders []source.Folder, reader *tgconfig.Reader) []string {
	var stacks, dirs []string
	for _, folder := range folders {
		if slices.Contains(folder.Files, tgconfig.StackFile) && reader.Stack(folder.Path) != nil {
			stacks = append(stacks, folder.Path)
			for _, dir := range reader.Stack(folder.Path).Sources {
				u.deployed[dir] = true
			}
		}
	}
	for _, dir := range stacks {
		stack := reader.Stack(dir)
		if !u.deployed[dir] && !stack.NeedsValues && !under(dir, libraryFolders) {
			dirs = append(dirs, stack.Units...)
			u.problems = append(u.problems, stack.Problems...)
		}
	}
	return dirs
}

// standsAlone is false for a unit that is only included or copied, and for a
// file of shared settings that has nothing to deploy.
func (u *units) standsAlone(unit *tgconfig.Unit, folders []source.Folder) bool {
	if _, generated := tgconfig.StackOf(unit.Dir); generated {
		return !unit.Excluded
	}
	i, _ := slices.BinarySearchFunc(folders, unit.Dir, func(f source.Folder, dir string) int { return strings.Compare(f.Path, dir) })
	deploys := unit.Source != "" || folders[i].Module != nil || unit.Incomplete || len(unit.Problems) > 0 || unit.Generates && len(unit.Files) > 1
	used := u.deployed[unit.Dir] || u.included[path.Join(unit.Dir, tgconfig.UnitFile)] && unit.Source == "" && folders[i].Module == nil
	example := under(unit.Dir, libraryFolders) && unit.Backend == ""
	return deploys && !used && !example && !unit.NeedsValues && !unit.Excluded
}

// claim reports whether a folder's Terraform files are Terragrunt's to run. Its
// modules often have an empty backend block, which it fills in.
func (u *units) claim(folder source.Folder) bool {
	m := folder.Module
	stateless := m.BackendFile == "" || m.EmptyBackend && m.Backend() != "local"
	module := u.deployed[folder.Path] || len(u.roots) > 0 && under(folder.Path, []string{"modules", "_modules"})
	return module && stateless || slices.ContainsFunc(folder.Files, tgconfig.IsUnitFile)
}
