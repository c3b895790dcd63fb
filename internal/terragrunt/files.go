package terragrunt

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// snapshot says, by absolute path, how each file of a unit's download was.
type snapshot map[string]stamp

type stamp struct{ size, modified int64 }

// Download is the folder that Terragrunt copied or fetched the source to. It
// holds WorkDir, which is deeper if the source has a "//".
func (u *Unit) Download() string {
	const separator = string(filepath.Separator)
	unit, inCache, cached := strings.Cut(u.workDir, separator+tgconfig.CacheFolder+separator)
	hashes := strings.SplitN(inCache, separator, 3)
	if !cached || len(hashes) < 2 {
		return u.workDir
	}
	return filepath.Join(unit, tgconfig.CacheFolder, hashes[0], hashes[1])
}

// snapshot looks at the download and at the modules that init fetched into it.
func (u *Unit) snapshot() (snapshot, error) {
	found := snapshot{}
	for _, top := range []string{u.Download(), filepath.Join(u.DataDir(), "modules")} {
		err := filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case file == top:
				return nil // there may be no modules
			case err != nil:
				return err
			case entry.IsDir() && !source.IsSource(entry.Name()):
				return fs.SkipDir
			case entry.IsDir() || !source.IsSource(entry.Name()) || isBookkeeping(entry.Name()):
				return nil
			}
			info, err := entry.Info()
			if err == nil {
				found[file] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func isBookkeeping(base string) bool {
	return strings.HasPrefix(base, ".terragrunt-") || base == lockFile
}

func (s snapshot) differingFrom(before snapshot) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(file string) bool { return s[file] == before[file] })
}

// noteMade adds what hooks have created to what the tool wrote. Terragrunt
// writes its own files again for each command, so a newer time says nothing.
func (u *Unit) noteMade(written []string) error {
	now, err := u.snapshot()
	u.made = slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(file string) bool {
		_, initial := u.initial[file]
		return initial && !slices.Contains(written, file)
	})
	return err
}

// Made returns the absolute paths of the files that planning made in Terragrunt's cache.
func (u *Unit) Made() []string { return u.made }

// Fetched digests a remote source, short of the files in ignore. It leaves out
// the unit's own files, and the configuration, which is in the plan and which
// Terragrunt may generate differently for each job.
func (u *Unit) Fetched(ignore []string) (source.Tree, error) {
	own, err := source.Digest(u.config.Dir, source.Scope{Include: []string{"."}})
	if err != nil {
		return own, err
	}
	download := u.Download()
	tree, err := source.Digest(download, source.Scope{Include: []string{"."}})
	var others []string
	for name := range tree.Files {
		file := filepath.Join(download, name)
		inUnit, _ := filepath.Rel(u.workDir, file) // both are absolute
		base := filepath.Base(file)
		generated := tfconfig.IsConfiguration(name) || strings.Contains(base, ".tfvars") || isBookkeeping(base)
		if generated || own.Has(filepath.ToSlash(inUnit)) || slices.Contains(ignore, file) {
			others = append(others, name)
		}
	}
	return tree.Without(others...), err
}

// DigestGenerated digests what a stack has copied into a unit's folder.
func DigestGenerated(dir string) (string, error) {
	tree, err := source.Digest(dir, source.Scope{Include: []string{"."}})
	others := slices.DeleteFunc(slices.Collect(maps.Keys(tree.Files)), func(name string) bool {
		return !isBookkeeping(filepath.Base(name)) && name != tgconfig.ValuesFile
	})
	return tree.Without(others...).Digest, err
}
