package flow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Seal writes the bundle into the empty folder dir. complete adds to the
// manifest what only the caller knows, at the last moment before it is sealed.
func (d *Draft) Seal(_ context.Context, dir string, complete func(*record.Manifest)) (*bundle.Bundle, error) {
	m, s := d.Manifest, d.session
	complete(m)
	m.Origin.TfsealVersion = s.sys.Version
	m.Origin.CreatedAt = s.sys.stamp()
	m.Origin.ExpiresAt = m.Origin.CreatedAt.Add(cmp.Or(s.in.MaxAge, options.DefaultMaxAge))
	return bundle.Write(dir, m, d.Review, d.items, s.in.Recipients)
}

// Close removes the plan.
func (d *Draft) Close() { d.remove() }

func (d *Draft) path(name string) string { return filepath.Join(d.session.temp, name) }

// storesJSON is false where that would put in clear what OpenTofu encrypted.
func (d *Draft) storesJSON() bool {
	return len(d.session.in.Recipients) > 0 || !terraform.Encrypted(d.path(bundle.Plan))
}

// gather lists the payload's files, and copies those that may not stay in the work tree.
func (d *Draft) gather() error {
	plan := bundle.DigestFile(d.path(bundle.Plan))
	d.Manifest.Contents.PlanDigest = plan.Value
	d.recipe.SelfContained = len(d.files.carried) == 0 && !usesFiles(d.Review) && d.session.unit == nil
	if err := errors.Join(plan.Err, d.recipe.write(d.session.temp), d.keepLockFile()); err != nil {
		return err
	}
	names := []string{bundle.Plan, bundle.Recipe, bundle.LockFile}
	if d.storesJSON() {
		names = []string{bundle.Plan, bundle.PlanJSON, bundle.PlanText, bundle.Stdout, bundle.Stderr, bundle.Recipe, bundle.LockFile}
	}
	for _, name := range names {
		if _, err := os.Stat(d.path(name)); err == nil {
			d.items = append(d.items, bundle.Item{Name: name, Path: d.path(name)})
		}
	}
	for i, name := range d.files.carried {
		item := bundle.Item{Name: bundle.Carried + name, Path: d.checkout.Path(name)}
		if isAmong(d.files.made, name) {
			item.Path = d.path("carried-" + strconv.Itoa(i))
			if err := copyFile(d.checkout.Path(name), item.Path); err != nil {
				return err
			}
		}
		d.items = append(d.items, item)
	}
	return nil
}

func (d *Draft) keepLockFile() error {
	lock, err := os.ReadFile(d.checkout.Path(d.files.lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	d.Manifest.Context.LockFileDigest = record.Digest(lock)
	return os.WriteFile(d.path(bundle.LockFile), lock, 0o644)
}

// copyFile copies a file with its permissions, or a link as a link, to a new name.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	err = bundle.WriteFile(to, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(to, info.Mode().Perm())
}

// localType matches the address of a resource whose provider works on the checkout's files.
var localType = regexp.MustCompile(`(^|\.)((local|archive|shell|ansible|docker|packer|template|ko|kind|null)_\w+|external)\.`)

// usesFiles reports whether applying a plan may write to the checkout, or run a program in it.
func usesFiles(r *review.Review) bool {
	return len(r.Invocations) > 0 ||
		slices.ContainsFunc(r.Findings, func(f review.Finding) bool { return f.Rule == "provisioner" || f.Rule == review.TerragruntHook }) ||
		slices.ContainsFunc(r.Resources, func(res review.Resource) bool { return localType.MatchString(res.Address) })
}
