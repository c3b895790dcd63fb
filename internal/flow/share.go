package flow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfseal/tfseal/internal/source"
)

// Share prepares a checkout for planning, or for applying, several roots. Until
// done is called, Plan and Apply may be called from many goroutines, and each
// root sees the checkout as if it had a job of its own. It is for a runner's
// checkout, in which nobody else works: it removes what planning leaves behind.
func (s *System) Share(ctx context.Context, c *Checkout) (done func(), err error) {
	temp, remove, err := s.PrivateDir()
	if err != nil {
		return nil, err
	}
	shared := &sharing{sys: s, checkout: c, temp: temp, folders: map[string]*folder{}}
	shared.dirty, err = c.dirty(ctx)
	if err := errors.Join(err, shared.watch()); err != nil {
		remove()
		return nil, err
	}
	// One data folder for all roots cannot be used by two at once.
	shared.oneByOne.Store(filepath.IsAbs(s.Getenv("TF_DATA_DIR")))
	s.shared = shared
	return func() {
		s.shared = nil
		// These are links into the job's plugin cache, which is about to go.
		for dir := range shared.folders {
			_ = os.RemoveAll(filepath.Join(c.Path(dir), ".terraform", "providers")) // the next init makes them again
		}
		remove()
	}, nil
}

// sharing keeps the roots of one checkout apart. A nil one has only one root to keep.
type sharing struct {
	sys      *System
	checkout *Checkout
	temp     string
	// dirty is what differed from the commit before the first root.
	dirty []string

	// tree is held for reading by a root that leaves the checkout's files alone,
	// and for writing by one that may not. It guards watcher.
	tree     sync.RWMutex
	watcher  *source.Watcher
	oneByOne atomic.Bool
	// applied is set once any root's apply has started.
	applied atomic.Bool

	// initializing guards the providers that the roots share.
	initializing sync.Mutex

	mu      sync.Mutex
	folders map[string]*folder
}

// folder is a root's folder, which its environments take turns in.
type folder struct {
	sync.Mutex
	used bool
}

func (sh *sharing) watch() (err error) {
	sh.watcher, err = source.Watch(sh.checkout.Top, ".", OutputDir, ".terraform")
	return err
}

// written lists the files that were written since the checkout was last as at the start.
func (sh *sharing) written() ([]string, error) {
	names, err := sh.watcher.Made()
	return slices.DeleteFunc(names, isLockFile), err
}

// enterFolder waits for a root's folder. Modules that an earlier environment
// downloaded there are removed, since it may have written into them.
func (sh *sharing) enterFolder(dir string) (leave func(), err error) {
	sh.mu.Lock()
	if sh.folders[dir] == nil {
		sh.folders[dir] = new(folder)
	}
	f := sh.folders[dir]
	sh.mu.Unlock()
	f.Lock()
	if f.used {
		err = os.RemoveAll(filepath.Join(sh.checkout.Path(dir), ".terraform", "modules"))
	}
	f.used = true
	return f.Unlock, err
}

// plan lets plans run side by side until one writes a file. Nothing tells which
// of them did, so those are made again, and from then on one at a time.
func (sh *sharing) plan(ctx context.Context, dir string, plan func() (*Draft, error)) (*Draft, error) {
	if sh == nil {
		return plan()
	}
	leave, err := sh.enterFolder(dir)
	defer leave()
	if err != nil {
		return nil, err
	}
	if d, undisturbed, err := sh.planBesideOthers(plan); undisturbed {
		return d, err
	}
	sh.tree.Lock()
	defer sh.tree.Unlock()
	if err := sh.tidy(ctx); err != nil {
		return nil, err
	}
	d, err := plan()
	if err := sh.tidy(ctx); err != nil {
		sh.sys.Warn("What planning left in the checkout could not be removed: " + err.Error())
	}
	return d, err
}

func (sh *sharing) planBesideOthers(plan func() (*Draft, error)) (d *Draft, undisturbed bool, err error) {
	sh.tree.RLock()
	defer sh.tree.RUnlock()
	if sh.oneByOne.Load() {
		return nil, false, nil
	}
	d, err = plan()
	if written, lookErr := sh.written(); lookErr == nil && len(written) == 0 {
		return d, true, err
	}
	if !sh.oneByOne.Swap(true) {
		sh.sys.Console.Print("A plan wrote files in the checkout, so this job now plans one root at a time.")
	}
	if d != nil {
		d.Close()
	}
	return nil, false, nil
}

// tidy puts the checkout back as it was before the first plan.
func (sh *sharing) tidy(ctx context.Context) error {
	written, err := sh.written()
	if err != nil || len(written) == 0 {
		return err
	}
	for _, name := range slices.DeleteFunc(written, sh.watcher.Existed) {
		err = errors.Join(err, os.Remove(sh.checkout.Path(name)))
	}
	rewritten, lookErr := sh.rewritten(ctx)
	if len(rewritten) > 0 {
		err = errors.Join(err, sh.checkout.Repo.Export(ctx, sh.checkout.Top, rewritten))
	}
	return errors.Join(err, lookErr, sh.watch())
}

// rewritten lists the tracked files that were as committed before the first root, and are not now.
func (sh *sharing) rewritten(ctx context.Context) ([]string, error) {
	dirty, err := sh.checkout.dirty(ctx)
	if err != nil {
		return nil, err
	}
	tracked, err := sh.checkout.tracked(ctx)
	return slices.DeleteFunc(dirty, func(name string) bool {
		return isAmong(sh.dirty, name) || !isAmong(tracked, name) || !source.IsSource(name) || isLockFile(name)
	}), err
}

// enterApply waits until a root may apply. It also returns the tracked files
// that earlier applies rewrote, which this root must find as committed.
func (sh *sharing) enterApply(ctx context.Context, dir string, selfContained bool) (leave func(), rewritten []string, err error) {
	if sh == nil {
		return func() {}, nil, nil
	}
	leaveFolder, err := sh.enterFolder(dir)
	if err != nil {
		return leaveFolder, nil, err
	}
	if selfContained && !sh.oneByOne.Load() {
		sh.tree.RLock()
		rewritten, err := sh.rewrittenByApplies(ctx)
		if len(rewritten) == 0 {
			return func() { sh.tree.RUnlock(); leaveFolder() }, nil, err
		}
		sh.tree.RUnlock()
	}
	sh.tree.Lock()
	rewritten, err = sh.rewrittenByApplies(ctx)
	return func() { sh.tree.Unlock(); leaveFolder() }, rewritten, err
}

func (sh *sharing) rewrittenByApplies(ctx context.Context) ([]string, error) {
	if !sh.applied.Load() {
		return nil, nil
	}
	return sh.rewritten(ctx)
}

func (sh *sharing) noteApply() {
	if sh != nil {
		sh.applied.Store(true)
	}
}

// leftovers lists the files that earlier roots' applies have added.
func (sh *sharing) leftovers() ([]string, error) {
	if sh == nil || !sh.applied.Load() {
		return nil, nil
	}
	written, err := sh.written()
	return slices.DeleteFunc(written, sh.watcher.Existed), err
}
