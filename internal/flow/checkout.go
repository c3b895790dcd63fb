package flow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/git"
	"github.com/tfseal/tfseal/internal/tgconfig"
	"github.com/tfseal/tfseal/pkg/gate"
)

// Unversioned is the revision of a local root that git has no commit of.
const Unversioned = "unversioned"

// Checkout is a folder and the work tree that holds it.
type Checkout struct {
	// Top is the work tree, and Dir the folder's slash-separated path in it.
	Top, Dir string
	// Repo is nil outside git. Top is then the folder itself.
	Repo Repo
}

// Locate finds the checkout of a folder.
func (s *System) Locate(ctx context.Context, dir string) (*Checkout, error) {
	abs, err := filepath.Abs(dir)
	// A stack's unit is not on disk until Terragrunt has generated it.
	if stack, unit, generated := strings.Cut(filepath.ToSlash(abs), "/"+tgconfig.StackFolder+"/"); generated {
		c, err := s.Locate(ctx, stack)
		if err == nil {
			c.Dir = path.Join(c.Dir, tgconfig.StackFolder, unit)
		}
		return c, err
	}
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if info, statErr := os.Stat(abs); err != nil || statErr != nil || !info.IsDir() {
		return nil, exit.Errorf(exit.Usage, "working-directory: there is no folder %s; check the path, and that the repository is checked out", dir)
	}
	repo, err := s.OpenRepo(ctx, abs, s.Env)
	if s.Local && errors.Is(err, git.ErrNoRepository) {
		return &Checkout{Top: abs, Dir: "."}, nil
	} else if err != nil {
		return nil, missing(err)
	}
	rel, err := filepath.Rel(repo.Top(), abs)
	return &Checkout{Top: repo.Top(), Dir: filepath.ToSlash(rel), Repo: repo}, err
}

// Path returns where a file of the work tree is on disk.
func (c *Checkout) Path(name string) string {
	if filepath.IsAbs(name) {
		return name // a link led out of the work tree
	}
	return filepath.Join(c.Top, filepath.FromSlash(name))
}

// Inside returns a path's name in the work tree, if it lies there.
func (c *Checkout) Inside(path string) (string, bool) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(parent, filepath.Base(abs))
	}
	rel, err := filepath.Rel(c.Top, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Head is the commit that is checked out.
func (c *Checkout) Head(ctx context.Context) gate.Fact {
	if c.Repo == nil {
		return gate.Fact{Value: Unversioned}
	}
	head, err := c.Repo.Head(ctx)
	if errors.Is(err, git.ErrUnknownRevision) {
		return gate.Fact{Value: Unversioned}
	}
	return gate.Fact{Value: head, Err: err}
}

// tracked lists, in order, the files that git tracks. Outside git there are none.
func (c *Checkout) tracked(ctx context.Context) ([]string, error) {
	if c.Repo == nil {
		return nil, nil
	}
	return c.Repo.Tracked(ctx)
}

// dirty lists, in order, the files that differ from the commit and are not ignored.
func (c *Checkout) dirty(ctx context.Context) ([]string, error) {
	if c.Repo == nil {
		return nil, nil
	}
	return c.Repo.Dirty(ctx)
}

func (c *Checkout) has(name string) bool {
	_, err := os.Lstat(c.Path(name))
	return err == nil
}

// Config reads the work tree's .tfseal.yml.
func (c *Checkout) Config() (*config.File, error) {
	data, err := os.ReadFile(c.Path(config.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return config.Parse(data)
}
