package flow

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
)

// OutputDir is where tfseal keeps its own files, at the top of the work tree.
const OutputDir = ".tfseal"

// UseSchema names the format in which a local bundle records that it was used.
const UseSchema = "tfseal-use/v1"

// digests reads the work tree for one root, in the same way at plan and at apply.
type digests struct {
	sys      *System
	checkout *Checkout
	// lockFile is the root's dependency lock file.
	lockFile string
	// own names tfseal's own output, and carried the files that travel in the payload.
	own, carried []string
	// unit is nil unless the root is a Terragrunt unit.
	unit *unit
}

func (s *System) newDigests(c *Checkout, root string, ignore []string) *digests {
	d := &digests{sys: s, checkout: c, lockFile: path.Join(root, bundle.LockFile), own: []string{OutputDir}}
	for _, file := range ignore {
		if name, ok := c.Inside(file); ok && file != "" && name != "." {
			d.own = append(d.own, name)
		}
	}
	return d
}

// source digests the files of a scope.
func (d *digests) source(scope source.Scope) (source.Tree, error) {
	tree, err := source.Digest(d.checkout.Top, scope.Excluding(slices.Concat(d.own, d.carried)...))
	if err != nil {
		return tree, err
	}
	return tree.Without(d.records(tree)...), nil
}

// tracked digests all that git tracks, but for lock files: init rewrites those,
// and the payload holds the one that counts.
func (d *digests) tracked(ctx context.Context) (source.Tree, error) {
	names, err := d.checkout.tracked(ctx)
	if err != nil {
		return source.Tree{}, err
	}
	tree, err := d.sys.digested.Digest(d.checkout.Top, slices.DeleteFunc(names, isLockFile))
	if err != nil {
		return tree, err
	}
	return tree.Without(slices.Concat(d.own, d.carried, d.records(tree))...), nil
}

func isLockFile(name string) bool { return path.Base(name) == bundle.LockFile }

// incidental returns those of a scope's files that cannot change an apply: other
// roots' lock files, and what editors leave behind, unless git tracks it or the
// plan names it.
func (d *digests) incidental(tree source.Tree, tracked []string, planJSON string) ([]string, error) {
	var others, litter []string
	for name := range tree.Files {
		switch {
		case isLockFile(name) && name != d.lockFile:
			others = append(others, name)
		case source.Litter(name) != "" && !isAmong(tracked, name):
			litter = append(litter, name)
		}
	}
	named, err := d.mentions(litter, tree, planJSON)
	litter = slices.DeleteFunc(litter, func(name string) bool { return named.Has(name) || named.Has(source.Litter(name)) })
	return append(others, litter...), err
}

// mentions finds out which of the names the plan, or the configuration in tree, holds.
func (d *digests) mentions(names []string, tree source.Tree, planJSON string) (*source.Mentions, error) {
	m := source.NewMentions(names)
	if len(names) == 0 {
		return m, nil
	}
	// A payload lacks the JSON where that would undo OpenTofu's own encryption.
	if err := m.ReadJSON(planJSON); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, err
	}
	for name := range tree.Files {
		if !source.IsConfiguration(name) {
			continue
		}
		if err := m.ReadText(d.checkout.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
	}
	return m, nil
}

func isAmong(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// records returns the bundles, approvals and receipts that people keep beside their source.
func (d *digests) records(tree source.Tree) []string {
	if !d.sys.Local {
		return nil
	}
	var own []string
	for name := range tree.Files {
		schema := sniffSchema(d.checkout.Path(name))
		if schema != "" {
			own = append(own, name)
		}
		if schema == family(record.ManifestSchema) && path.Base(name) == bundle.ManifestFile {
			for _, file := range bundle.Files {
				own = append(own, path.Join(path.Dir(name), file))
			}
		}
	}
	return own
}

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

// isDirty also knows the files of a submodule, which git reports as a whole.
func isDirty(dirty []string, name string) bool {
	for at := name; at != "."; at = path.Dir(at) {
		if isAmong(dirty, at) {
			return true
		}
	}
	return false
}

// modules digests the remote modules, without what is carried into them.
func (d *digests) modules(dataDir string) (source.Tree, error) {
	downloads, _ := d.checkout.Inside(dataDir)
	var carried []string
	for _, name := range d.carried {
		if downloads == "." || strings.HasPrefix(name, downloads+"/") {
			carried = append(carried, d.checkout.Path(name))
		}
	}
	tree, err := source.Modules(dataDir, carried...)
	if err != nil {
		return tree, err
	}
	return d.unit.withSource(tree, d.carried)
}
