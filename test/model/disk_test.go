//go:build linux

package model_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// TestFullDisk lets no file grow past a size, from each moment of each scenario
// to the end of that job. The kernel then fails a write midway, as on a full disk.
func TestFullDisk(t *testing.T) {
	// The limit holds for a whole process, and go test keeps files open in this one.
	const alone = "TFSEAL_TEST_FULL_DISK"
	if os.Getenv(alone) == "" {
		t.Parallel()
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestFullDisk$", fmt.Sprint("-every-fault=", *everyFault))
		cmd.Env = append(os.Environ(), alone+"=1")
		output, err := cmd.CombinedOutput()
		if t.Logf("%s", output); err != nil {
			t.Fatal(err)
		}
		return
	}
	dir, total := runnerDir(t), tally{}
	synctest.Test(t, func(t *testing.T) {
		for _, s := range slices.Concat(applies, refusals()) {
			for at, more := 0, true; more; at++ {
				for _, room := range inTurn([]uint64{0, 200, 3000}, at) {
					more = s.fillDisk(t, dir, at, room, total)
					total["runs"]++
				}
			}
		}
	})
	if t.Log(total); total["stopped"] == 0 || total["applied although the disk filled up"] == 0 {
		t.Error("the disk never filled up before an apply, or never after one")
	}
}

// fillDisk reports whether the scenario has that many moments.
func (s scenario) fillDisk(t *testing.T, dir string, at int, room uint64, total tally) bool {
	var was syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was); err != nil {
		t.Fatal(err)
	}
	var victim *job
	w, stopped := s.play(t, dir, func(j *job, m moment) githubtest.Kind {
		if at--; at == -1 {
			j.world.logf("at %s, no file can grow past %d bytes", m, room)
			victim, j.troubled = j, true
			j.restore = func() { j.world.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was)) }
			j.world.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: was.Max}))
		}
		return ""
	})
	switch {
	case victim == nil:
		return false
	case victim.has(isCompleted):
		total["applied although the disk filled up"]++
	case stopped != nil && s.refusal == "":
		total["stopped"]++
	}
	s.recovers(w, stopped)
	return true
}
