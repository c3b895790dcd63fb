package model_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/tfseal/tfseal/internal/testing/faketool"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// The people. All but the reader can write, and the first four are required reviewers.
const (
	author   = "author"
	pusher   = "pusher"
	reviewer = "reviewer" // never requests a change or starts a run that plans
	merger   = "merger"
	admin    = "admin"
	reader   = "reader"
)

const (
	byEnvironment = "environment"
	byCommand     = "command"
	byNobody      = "none"
)

// setup is what stays the same throughout a history.
type setup struct {
	switches githubtest.Switches
	layout   layout
	roots    []root
	// mode is how an environment is approved, unless modes says otherwise.
	mode  string
	modes map[string]string
	// fromPull applies before the merge.
	fromPull bool

	requireCode, selfApproval, olderCommit, approverList bool
	preventSelfReview, encrypted, oidc, lockless         bool
}

// approvers is the approvers input, where a setup has one.
var approvers = []string{reviewer, author}

func (s setup) modeOf(environment string) string { return cmp.Or(s.modes[environment], s.mode) }

var keyPair = sync.OnceValues(age.GenerateX25519Identity)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Fatalf(format string, args ...any)
}

// world is one repository with its cloud, and all that has happened there.
type world struct {
	setup
	t     failer
	tally tally
	dir   string
	hub   *githubtest.Server
	cloud *faketool.Cloud
	repo  *faketool.Repo

	runs []*run
	// running holds the jobs under way. A rival runs in the midst of another job.
	running []*job
	// meddle is the mishap of each job that is given none.
	meddle mishap
	pulls  []int
	edits  int
	// landed says, of each commit, who pushed it where.
	landed map[string]landing
	// tips holds every commit that each branch has pointed at.
	tips map[string][]string
	// owed holds, by root, the changes on main that are not in its state.
	owed map[string][]*change
	// rough is set once a job has died, or anything that tfseal stored was lost.
	rough bool
	// forced is set once a branch has been force-pushed.
	forced bool

	plans  map[string]*plan  // by the digest of their bytes
	offers map[string]*offer // by code
	codes  []string

	trace   []string
	lastLog string
}

// runnerDir makes a folder for one world at a time, in memory where that can be had.
func runnerDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "model-")
	if err != nil {
		dir = t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "terraform"), []byte("never run"), 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func newWorld(t failer, dir string, s setup) *world {
	start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	if s.roots == nil {
		s.roots = fixedRoots[s.layout]
	}
	w := &world{
		setup: s, t: t, tally: tally{}, dir: dir, cloud: &faketool.Cloud{Lockless: s.lockless},
		hub:    githubtest.New(githubtest.Config{Private: !s.encrypted, Switches: s.switches, Now: func() time.Time { return start }}),
		landed: map[string]landing{}, tips: map[string][]string{}, plans: map[string]*plan{}, offers: map[string]*offer{},
		owed: map[string][]*change{},
	}
	w.must(os.RemoveAll(w.workspace()))
	w.repo = faketool.NewRepo(w.hub, w.workspace())
	w.hub.SetRole(admin, "admin")
	w.hub.SetRole(reader, "read")
	w.hub.Intercept(func(r githubtest.Request) githubtest.Kind { return w.reach(moment{call: r}) })

	w.hub.SetWorkflow(".github/workflows/terraform.yml", githubtest.Workflow{Dispatch: true, Inputs: []string{"code", "follow-up"}})

	for _, name := range environments {
		e := githubtest.Environment{Name: name}
		if s.modeOf(name) == byEnvironment {
			e.Reviewers, e.PreventSelfReview = []string{author, pusher, reviewer, merger}, s.preventSelfReview
		}
		w.hub.SetEnvironment(e)
	}
	files := map[string]string{"README.md": "0"}
	for _, r := range s.roots {
		files[fileOf(r.name)] = s.firstConfiguration(r)
		w.cloud.Set(r.name, files[fileOf(r.name)])
	}
	if s.layout != standalone {
		files[".tfseal.yml"] = s.configFile()
	}
	first, name := w.commit("main", landing{by: author}, githubtest.Commit{Files: files}), "tfseal"
	w.hub.Push("release", first)
	if s.layout == standalone {
		name += " (app, production)"
	}
	// This is all that a version without the ledger has left.
	w.hub.AddStatus(first, githubtest.ActionsBot, githubtest.Status{Context: name, State: "success", Description: "Settled: applied"})
	return w
}

func (w *world) workspace() string { return filepath.Join(w.dir, "workspace") }

func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, strings.Repeat("    ", len(w.running))+fmt.Sprintf(format, args...))
}

// fail tells the whole history.
func (w *world) fail(format string, args ...any) {
	log := w.lastLog
	if n := len(w.running); n > 0 {
		log = w.running[n-1].log.String()
	}
	if n := len(w.running); n > 0 && w.running[n-1].offer != nil {
		log += "\nIts offer:\n" + w.running[n-1].offer.summary
	}
	w.t.Fatalf("%s\n\n%+v\n\n%s\n\nThe last job's log:\n%s", fmt.Sprintf(format, args...), w.setup, strings.Join(w.trace, "\n"), log)
}

func (w *world) must(err error) {
	if err != nil {
		w.fail("the test itself broke: %v", err)
	}
}
