//go:build unix

package flows_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/runtest"
)

// The container runs as root in a workspace that belongs to the runner's user.
func TestEveryFileStaysTheRunners(t *testing.T) {
	s := example(t, "one-root")
	runner := os.Geteuid()
	if runner == 0 {
		runner = 1001
	}
	walk := func(visit func(path string, owner int) error) {
		s.must(filepath.WalkDir(s.Workspace(), func(path string, entry fs.DirEntry, err error) error {
			s.must(err)
			info, err := entry.Info()
			s.must(err)
			return visit(path, int(info.Sys().(*syscall.Stat_t).Uid))
		}))
	}
	s.Before = func(*runtest.Step) {
		walk(func(path string, _ int) error { return os.Lchown(path, runner, -1) })
	}
	s.After = func(step *runtest.Step) {
		walk(func(path string, owner int) error {
			s.count("after "+step.Name+", the owner of "+path, owner, runner)
			return nil
		})
	}
	s.applied(s.approve(s.play(onPush), ""))
}
