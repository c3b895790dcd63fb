package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
)

// OutputDir is where the action keeps its own output, at the top of the workspace.
const OutputDir = ".tfseal"

// planFiles follows the work tree through one plan: the source as it was
// before init, and the files that planning made.
type planFiles struct {
	checkout *Checkout
	work     Work
	scope    source.Scope
	before   source.Tree
	ignore   []string
	watcher  *source.Watcher
	// named holds what the carry input covers.
	named []string

	lockFile string
	// lock is the lock file's content before init, if it is part of the source.
	lock []byte
}

func (s *session) watchFiles(ctx context.Context, c *Checkout, w Work, ignore []string) (*planFiles, error) {
	f := &planFiles{checkout: c, work: w, ignore: c.ownOutput(ignore), lockFile: path.Join(w.Config.Dir, bundle.LockFile)}
	var err error
	if f.named, err = source.Carry(c.Top, w.Config.Dir, w.Config.Carry); err != nil {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	}
	if f.scope, err = source.FindScope(c.Top, w.Config.Dir, w.Scope); err != nil {
		return nil, err
	}
	tracked, err := f.tracked(ctx, f.lockFile)
	if err != nil {
		return nil, err
	}
	if len(tracked) > 0 {
		f.lock, _ = os.ReadFile(c.Path(f.lockFile)) // one that was deleted is no source
	}
	if f.lock == nil {
		f.scope = f.scope.Excluding(f.lockFile)
	}
	for _, variable := range []string{"TF_DATA_DIR", "TF_PLUGIN_CACHE_DIR"} {
		if err := f.excludeDownloads(ctx, s.getenv(variable)); err != nil {
			return nil, err
		}
	}
	f.before, err = s.sys.digestSource(c, f.scope, f.ignore)
	return f, err
}

// excludeDownloads takes a folder that init fills out of the source, unless source lies in it.
func (f *planFiles) excludeDownloads(ctx context.Context, dir string) error {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.checkout.Path(f.work.Config.Dir), dir)
	}
	name, ok := f.checkout.Inside(dir)
	if !ok || !f.scope.Contains(name) || (source.Scope{Include: []string{name}}).Contains(f.lockFile) {
		return nil
	}
	tracked, err := f.tracked(ctx, name)
	if !slices.ContainsFunc(tracked, func(file string) bool { return !strings.HasPrefix(path.Base(file), ".") }) {
		f.scope = f.scope.Excluding(name)
	}
	return err
}

func (f *planFiles) afterInit() (err error) {
	f.watcher, err = source.Watch(f.checkout.Top, f.work.Config.Dir, f.ignore...)
	return err
}

func (f *planFiles) tracked(ctx context.Context, names ...string) ([]string, error) {
	if f.checkout.Repo == nil || len(names) == 0 {
		return nil, nil
	}
	return f.checkout.Repo.Tracked(ctx, names...)
}

// settle takes the carried files out of the source, records what is left, and returns them.
func (f *planFiles) settle(ctx context.Context, dataDir string, m *record.Manifest, r *recipe) ([]string, error) {
	made, err := f.watcher.Made()
	if err != nil {
		return nil, err
	}
	for _, name := range made {
		if _, existed := f.before.Files[name]; existed && (source.IsConfiguration(path.Base(name)) || strings.Contains(path.Base(name), ".tfvars")) {
			return nil, fmt.Errorf("%s was written to while the plan ran; plan again", name)
		}
	}
	carried := slices.Compact(slices.Sorted(slices.Values(slices.Concat(made, f.named))))
	carried = slices.DeleteFunc(carried, func(name string) bool { return name == f.lockFile })
	inScope := slices.DeleteFunc(slices.Clone(carried), func(name string) bool { return !f.scope.Contains(name) })
	scope := f.scope.Excluding(inScope...)

	r.Source = f.before.Without(inScope...)
	if r.Modules, err = source.Modules(dataDir, f.checkout.paths(carried)...); err != nil {
		return nil, err
	}
	head := f.checkout.Head(ctx)
	m.Source = record.Source{
		HeadSHA:       head.Value,
		CheckoutSHA:   head.Value,
		Digest:        r.Source.Digest,
		Include:       scope.Include,
		Exclude:       scope.Exclude,
		ModulesDigest: r.Modules.Digest,
		Dirty:         true,
	}
	if head.Err != nil || head.Value == Unversioned {
		return carried, head.Err
	}
	dirty, err := f.checkout.Repo.Dirty(ctx)
	m.Source.Dirty = slices.ContainsFunc(dirty, func(name string) bool {
		_, counts := r.Source.Files[name]
		_, gone := os.Lstat(f.checkout.Path(name))
		return name != f.lockFile && (counts || gone != nil && scope.Contains(name))
	})
	return carried, err
}

func (f *planFiles) tidy() error {
	made, err := f.watcher.Made()
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(made, f.watcher.Existed) {
		err = errors.Join(err, os.Remove(f.checkout.Path(name)))
	}
	return err
}

// resetLockFile undoes what init added to a committed lock file, such as this
// platform's hashes. The payload holds the version that the plan needs.
func (f *planFiles) resetLockFile() error {
	file := f.checkout.Path(f.lockFile)
	if now, _ := os.ReadFile(file); f.lock == nil || bytes.Equal(now, f.lock) {
		return nil
	}
	return os.WriteFile(file, f.lock, 0o644)
}

// digestSource digests a scope without tfseal's own output.
func (s *System) digestSource(c *Checkout, scope source.Scope, ignore []string) (source.Tree, error) {
	tree, err := source.Digest(c.Top, scope.Excluding(ignore...))
	if err != nil || !s.Local {
		return tree, err
	}
	// People keep bundles, approvals and receipts of earlier plans beside their source.
	var own []string
	for name := range maps.Keys(tree.Files) {
		switch schema := sniffSchema(c.Path(name)); {
		case schema == family(record.ManifestSchema) && path.Base(name) == bundle.ManifestFile:
			for _, file := range bundle.Files {
				own = append(own, path.Join(path.Dir(name), file))
			}
		case schema != "":
			own = append(own, name)
		}
	}
	return tree.Without(own...), nil
}

// UseSchema names the format in which a local bundle records that it was used.
const UseSchema = "tfseal-use/v1"

// sniffSchema returns the format family of one of tfseal's own JSON files.
func sniffSchema(file string) string {
	if !strings.HasSuffix(file, ".json") || source.IsConfiguration(file) || strings.HasSuffix(file, ".tfvars.json") {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512)) // what cannot be read stays in the source
	for _, schema := range []string{record.ManifestSchema, record.ApprovalSchema, record.ReceiptSchema, UseSchema} {
		if bytes.Contains(head, []byte(`": "`+family(schema))) {
			return family(schema)
		}
	}
	return ""
}

// family is a format's name without its version number.
func family(schema string) string { return strings.TrimRight(schema, "0123456789") }

// ownOutput names tfseal's own files in the work tree, given their paths on disk.
func (c *Checkout) ownOutput(paths []string) []string {
	names := []string{OutputDir}
	for _, p := range paths {
		if name, ok := c.Inside(p); ok && p != "" && name != "." {
			names = append(names, name)
		}
	}
	return names
}

func (c *Checkout) paths(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = c.Path(name)
	}
	return paths
}
