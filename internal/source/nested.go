package source

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tfseal/tfseal/internal/tgconfig"
)

// walkAll looks through the included folders for links and nested roots.
func (f *finder) walkAll() {
	for _, dir := range f.moduleDirs {
		f.walk(dir)
	}
	// Each link found makes the list longer, and may make a spare folder needed.
	for done := 0; done < len(f.needed); {
		for ; done < len(f.needed); done++ {
			f.walkEntry(f.needed[done])
		}
		for i := 0; i < len(f.spare); i++ {
			if f.isNeeded(f.spare[i]) {
				f.walk(f.spare[i])
			}
		}
	}
}

func (f *finder) walkEntry(entry string) {
	base := globBase(entry)
	switch {
	case len(f.index.resolve(base).links) > 0: // need has added where it leads
	case isGlob(entry):
		f.walkGlob(entry, base)
	default:
		f.walk(entry)
	}
}

func (f *finder) walkGlob(glob, dir string) {
	content := f.index.folder(dir)
	for _, link := range content.links {
		if covers(glob, link) {
			f.followOnce(link)
		}
	}
	for _, sub := range content.subfolders {
		if overlaps(glob, sub) {
			f.walkGlob(glob, sub)
		}
	}
}

// followOnce keeps links that lead back to each other from being followed forever.
func (f *finder) followOnce(link string) {
	if !f.followed[link] {
		f.followed[link] = true
		f.need(link)
	}
}

func (f *finder) walk(dir string) {
	if f.walked[dir] {
		return
	}
	f.walked[dir] = true
	content := f.index.folder(dir)
	if content.err != nil {
		f.err = content.err
	}
	for _, link := range content.links {
		f.followOnce(link)
	}
	for _, sub := range content.subfolders {
		if f.standsAlone(sub) {
			f.spare = append(f.spare, sub)
		} else {
			f.walk(sub)
		}
	}
}

func (f *finder) standsAlone(dir string) bool {
	if dir == ".github" {
		return true
	}
	folder := f.index.folder(dir)
	if slices.ContainsFunc(folder.Files, tgconfig.IsUnitFile) {
		return slices.Contains(f.others, dir)
	}
	return folder.Module != nil && (folder.Module.BackendFile != "" || slices.Contains(f.others, dir))
}

// isNeeded reports whether a module or a named path may overlap name.
func (f *finder) isNeeded(name string) bool {
	return slices.ContainsFunc(f.moduleDirs, func(dir string) bool { return within(name, dir) }) ||
		slices.ContainsFunc(f.needed, func(entry string) bool { return overlaps(entry, name) })
}

// overlaps reports whether a path or glob may cover name or something below it.
func overlaps(entry, name string) bool {
	if covers(entry, name) || within(name, entry) {
		return true
	}
	if !isGlob(entry) {
		return false
	}
	base, pattern := doublestar.SplitPattern(entry)
	deep := strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
	return within(name, base) || deep && within(base, name)
}

// outermost sorts entries and drops those that lie within another.
func outermost(entries []string) []string {
	entries = sorted(entries)
	all := slices.Clone(entries)
	return slices.DeleteFunc(entries, func(entry string) bool {
		for at := entry; at != "." && path.Base(at) != ".." && at != path.Dir(at); {
			at = path.Dir(at)
			if _, found := slices.BinarySearch(all, at); found {
				return true
			}
		}
		return false
	})
}
