package flow

import (
	"errors"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/terraform"
)

// initialize runs a root's init. In a shared checkout, all roots install from
// one plugin cache, so that each provider is downloaded once.
//
// That cache is private to the job, and holds only what was verified in
// this job. So a root that has no lock entry may take a provider from it, and
// the tool never writes over one that another root is running.
func (sh *sharing) initialize(s *session, run func() error) error {
	if sh == nil {
		return run()
	}
	sh.initializing.Lock()
	defer sh.initializing.Unlock()
	cache := terraform.PluginCache{Dir: filepath.Join(sh.temp, "plugins")}
	if kept := s.getenv("TF_PLUGIN_CACHE_DIR"); filepath.IsAbs(kept) {
		cache.Kept = kept
	}
	if err := errors.Join(cache.Prepare(s.config.Dir), s.openWith(cache.Env()...)); err != nil {
		return err
	}
	err := run()
	if terraform.CacheMismatch(err) {
		// The root's lock file has no hash for the cached copy, so it needs a download of its own.
		if err := s.openWith("TF_PLUGIN_CACHE_DIR="); err != nil {
			return err
		}
		return run()
	}
	if err != nil {
		return err
	}
	if err := cache.Keep(); err != nil {
		s.sys.Warn("The providers could not be added to TF_PLUGIN_CACHE_DIR: " + err.Error())
	}
	return nil
}
