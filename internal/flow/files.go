package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
)

// planFiles follows the work tree through one plan: the source as it was
// before init, and the files that were written after it.
type planFiles struct {
	*digests
	root    string
	scope   source.Scope
	tracked []string
	before  source.Tree
	watcher *source.Watcher
	// lock is the lock file's content before init, if it is part of the source.
	lock []byte
	// lockLink is where the lock file led before init, if it was a link.
	lockLink string

	// made holds what planning wrote, and saved what somebody else did meanwhile.
	made, saved []string
}

func (s *session) watchFiles(ctx context.Context, c *Checkout, w Work, ignore []string) (*planFiles, error) {
	f := &planFiles{digests: s.sys.newDigests(c, w.Config.Dir, ignore), root: w.Config.Dir}
	f.unit = s.unit
	f.lockLink, _ = os.Readlink(c.Path(f.lockFile)) // empty if it is no link
	named, err := source.Carry(c.Top, f.root, w.Config.Carry)
	if err != nil {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	}
	f.carry(named...)
	f.scope, err = source.FindScope(c.Top, f.root, w.Scope)
	if err != nil {
		return nil, err
	}
	f.tracked, err = c.tracked(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.refuseUnfetched(); err != nil {
		return nil, err
	}
	if isAmong(f.tracked, f.lockFile) {
		f.lock, _ = os.ReadFile(c.Path(f.lockFile)) // one that was deleted is no source
	}
	if f.lock == nil {
		f.scope = f.scope.Excluding(f.lockFile)
	}
	f.excludeDownloads(s.getenv("TF_DATA_DIR"))
	f.excludeDownloads(s.getenv("TF_PLUGIN_CACHE_DIR"))
	f.before, err = f.source(f.scope)
	return f, err
}

// carry adds files to the payload, which has the lock file anyway.
func (f *planFiles) carry(names ...string) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.carried, names))))
	f.carried = slices.DeleteFunc(all, func(name string) bool { return name == f.lockFile })
}

// adopt adds files that planning made where the watcher does not look.
func (f *planFiles) adopt(names []string) {
	f.made = slices.Sorted(slices.Values(slices.Concat(f.made, names)))
	f.carry(names...)
}

// refuseUnfetched stops a plan that would take a placeholder for the real file.
func (f *planFiles) refuseUnfetched() error {
	used := slices.DeleteFunc(slices.Clone(f.tracked), func(name string) bool { return !f.scope.Contains(name) && !isAmong(f.carried, name) })
	pointers, submodules := source.Unfetched(f.checkout.Top, used)
	switch {
	case len(pointers) > 0:
		return exit.Errorf(exit.Usage, "the checkout has a Git LFS pointer in place of %s; run git lfs pull%s", few(pointers), f.fetchHint())
	case len(submodules) > 0:
		return exit.Errorf(exit.Usage, "the checkout has an empty folder in place of the submodule %s; run git submodule update --init --recursive%s",
			few(submodules), f.fetchHint())
	default:
		return nil
	}
}

func (f *planFiles) fetchHint() string {
	if f.sys.Local {
		return ""
	}
	return " before the plan and the apply. The reusable workflow tries that itself: see the warning of its step \"Fetch submodules and LFS files\""
}

// excludeDownloads takes a folder that init fills out of the source, unless source lies in it.
func (f *planFiles) excludeDownloads(dir string) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.checkout.Path(f.root), dir)
	}
	name, ok := f.checkout.Inside(dir)
	if !ok || !f.scope.Contains(name) || (source.Scope{Include: []string{name}}).Contains(f.lockFile) {
		return
	}
	isSource := func(file string) bool {
		return strings.HasPrefix(file, name+"/") && !strings.HasPrefix(path.Base(file), ".")
	}
	if !slices.ContainsFunc(f.tracked, isSource) {
		f.scope = f.scope.Excluding(name)
	}
}

func (f *planFiles) afterInit() (err error) {
	f.watcher, err = source.Watch(f.checkout.Top, f.root, f.own...)
	return err
}

// afterPlan sorts the files that were written during the plan. On a runner,
// planning wrote them all. On someone's own machine an editor may have saved
// some, so only those that the plan names count as its own.
func (f *planFiles) afterPlan(dataDir, planJSON string) error {
	written, err := f.watcher.Made()
	if err != nil {
		return err
	}
	written = slices.DeleteFunc(written, isLockFile)
	for _, name := range written {
		if f.before.Has(name) && source.Litter(name) == "" && (source.IsConfiguration(name) || strings.Contains(path.Base(name), ".tfvars")) {
			return fmt.Errorf("%s was written to while the plan ran; plan again", name)
		}
	}
	if !f.sys.Local {
		f.made = written
		f.carry(written...)
		return nil
	}
	named, err := f.mentions(written, f.before, planJSON)
	if err != nil {
		return err
	}
	downloads, _ := f.checkout.Inside(dataDir)
	for _, name := range written {
		if strings.HasPrefix(name, downloads+"/") || isAmong(f.carried, name) || f.isNamed(name, named) {
			f.made = append(f.made, name)
		} else {
			f.saved = append(f.saved, name)
		}
	}
	f.carry(f.made...)
	return nil
}

// isNamed reports whether the plan names a file, or a folder of build products that holds it.
func (f *planFiles) isNamed(name string, named *source.Mentions) bool {
	for at := name; !named.Has(at); {
		at = path.Dir(at)
		if at == "." || f.holdsSource(at) {
			return false
		}
	}
	return true
}

func (f *planFiles) holdsSource(dir string) bool {
	i, _ := slices.BinarySearch(f.tracked, dir+"/")
	return strings.HasPrefix(f.root+"/", dir+"/") || i < len(f.tracked) && strings.HasPrefix(f.tracked[i], dir+"/")
}

// rewritten lists the tracked files that differ from the commit, and are carried
// or were written during the plan.
func (f *planFiles) rewritten(dirty []string) []string {
	return slices.DeleteFunc(slices.Concat(f.carried, f.saved), func(name string) bool {
		return !isAmong(f.tracked, name) || !isDirty(dirty, name)
	})
}

// settle records the files as apply must find them.
func (f *planFiles) settle(ctx context.Context, dirty []string, dataDir, planJSON string, m *record.Manifest, r *recipe) (err error) {
	r.Source, err = f.plannedSource(planJSON)
	if err != nil {
		return err
	}
	r.Modules, err = f.modules(dataDir)
	if err != nil {
		return err
	}
	tracked, err := f.digests.tracked(ctx)
	if err != nil {
		return err
	}
	r.Uncommitted = map[string]string{}
	for _, name := range f.tracked {
		if isDirty(dirty, name) && !isAmong(f.carried, name) && !isLockFile(name) && !strings.HasPrefix(name, OutputDir+"/") {
			r.Uncommitted[strings.ToValidUTF8(name, "?")] = tracked.Files[name]
		}
	}
	head := f.checkout.Head(ctx)
	m.Source = record.Source{
		HeadSHA:       head.Value,
		CheckoutSHA:   head.Value,
		Digest:        r.Source.Digest,
		Include:       f.scope.Include,
		Exclude:       f.scope.Exclude,
		TrackedDigest: tracked.Digest,
		ModulesDigest: r.Modules.Digest,
		Dirty:         head.Value == Unversioned || f.scopeIsDirty(dirty, r.Source),
	}
	return head.Err
}

// plannedSource is the source from before init, with what was saved since.
func (f *planFiles) plannedSource(planJSON string) (source.Tree, error) {
	saved := slices.DeleteFunc(slices.Clone(f.saved), func(name string) bool { return !f.scope.Contains(name) })
	now, err := f.sys.digested.Digest(f.checkout.Top, saved)
	if err != nil {
		return now, err
	}
	tree := f.before.With(now.Without(f.records(now)...), saved...).Without(f.carried...)
	incidental, err := f.incidental(tree, f.tracked, planJSON)
	return tree.Without(incidental...), err
}

func (f *planFiles) scopeIsDirty(dirty []string, planned source.Tree) bool {
	return slices.ContainsFunc(dirty, func(name string) bool {
		_, err := os.Lstat(f.checkout.Path(name))
		deleted := err != nil && f.scope.Contains(name)
		return name != f.lockFile && (planned.Has(name) || deleted)
	})
}

// resetLockFile undoes what init added to a committed lock file, such as this
// platform's hashes. The payload holds the version that the plan needs.
func (f *planFiles) resetLockFile() error {
	file := f.checkout.Path(f.lockFile)
	// The tool replaces a link by a file.
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && f.lockLink != "" {
		return errors.Join(os.Remove(file), os.Symlink(f.lockLink, file))
	}
	now, err := os.ReadFile(file)
	if f.lock == nil || errors.Is(err, os.ErrNotExist) || bytes.Equal(now, f.lock) {
		return nil
	}
	return os.WriteFile(file, f.lock, 0o644)
}
