package model_test

import (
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

// layout is the shape of the repository and its workflow.
type layout string

const (
	standalone layout = "one root, in a plan job and an apply job"
	oneRoot    layout = "one root, in the reusable workflow"
	twoRoots   layout = "two roots under one approval"
	promotion  layout = "staging, then production"
)

// setup is what stays the same throughout a history.
type setup struct {
	switches githubtest.Switches
	layout   layout
	mode     string
	// fromPull applies before the merge.
	fromPull bool

	requireCode, selfApproval, olderCommit, approverList bool
	preventSelfReview, encrypted, oidc, lockless         bool
}

// approvers is the approvers input, where a setup has one.
var approvers = []string{reviewer, author}

// environments maps each root to its environment.
func (s setup) environments() map[string]string {
	switch s.layout {
	case twoRoots:
		return map[string]string{"app": "production", "net": "production"}
	case promotion:
		return map[string]string{"app": "production", "net": "staging"}
	default:
		return map[string]string{"app": "production"}
	}
}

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
	w := &world{
		setup: s, t: t, tally: tally{}, dir: dir, cloud: &faketool.Cloud{Lockless: s.lockless},
		hub:    githubtest.New(githubtest.Config{Private: !s.encrypted, Switches: s.switches, Now: func() time.Time { return start }}),
		landed: map[string]landing{}, tips: map[string][]string{}, plans: map[string]*plan{}, offers: map[string]*offer{},
	}
	w.must(os.RemoveAll(w.workspace()))
	w.repo = faketool.NewRepo(w.hub, w.workspace())
	w.hub.SetRole(admin, "admin")
	w.hub.SetRole(reader, "read")
	w.hub.Intercept(func(r githubtest.Request) githubtest.Kind { return w.reach(moment{call: r}) })

	files := map[string]string{"README.md": "0"}
	for root, name := range s.environments() {
		e := githubtest.Environment{Name: name}
		if s.mode == byEnvironment {
			e.Reviewers, e.PreventSelfReview = []string{author, pusher, reviewer, merger}, s.preventSelfReview
		}
		w.hub.SetEnvironment(e)
		files[root+"/main.tf"] = w.configuration(true)
		w.cloud.Set(root, files[root+"/main.tf"])
	}
	if s.layout != standalone {
		files[".tfseal.yml"] = "environments: [{name: staging}, {name: production}]\nroots:\n  - {path: app, environment: production}\n"
		if name, ok := s.environments()["net"]; ok {
			files[".tfseal.yml"] += "  - {path: net, environment: " + name + "}\n"
		}
	}
	w.hub.Push("release", w.commit("main", landing{by: author}, githubtest.Commit{Files: files}))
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
	w.t.Fatalf("%s\n\n%+v\n\n%s\n\nThe last job's log:\n%s", fmt.Sprintf(format, args...), w.setup, strings.Join(w.trace, "\n"), log)
}

func (w *world) must(err error) {
	if err != nil {
		w.fail("the test itself broke: %v", err)
	}
}
