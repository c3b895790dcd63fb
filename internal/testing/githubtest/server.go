// Package githubtest is a stateful stand-in for one repository on GitHub: the
// REST API, the artifact service with its blob store, and the OIDC issuer.
//
// New makes one that is reached in-process through Client, at the cost of a few
// maps. Start and Listen also put it on loopback. A test plays the people and
// the runner:
//
//	hub := githubtest.New(githubtest.Config{})
//	hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: []string{"reviewer"}})
//	hub.CommitTo("main", map[string]string{"main.tf": "# a"})
//	head := hub.CommitTo("topic", map[string]string{"main.tf": "# b"})
//	pull := hub.OpenPull(githubtest.Pull{Author: "author", Head: "topic"})
//	run := hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: pull})
//	env, err := run.Job(githubtest.JobSpec{Name: "plan"}).Env(t.TempDir())
//	// Run the code under test with env, hub.Client(), hub.Now and hub.Sleep.
//	err = run.Approve("reviewer", "production", "")
//	hub.Inject(githubtest.Fault{Kind: githubtest.LostReply, Match: "POST statuses"})
//	job := run.Job(githubtest.JobSpec{Name: "apply", Environment: "production"})
//	// Run it again, then look at hub.Comments(pull), hub.Statuses(head) and job.Outputs().
//
// ImportGit takes the commits from a real repository instead. Under act, call
// Listen, give Trigger.ID and JobSpec.Token the values that act uses, and pass
// it Run.Event and what it needs of Job.Variables.
//
// An account exists from its first mention, with write access. Methods are safe
// for concurrent use. They panic when a test names something that does not
// exist, and return an error where GitHub would refuse a person. Replies hold
// only the fields that tfseal might read. Where GitHub's behaviour is not
// known, Switches chooses.
package githubtest

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The ids of the repository and of every fork.
const (
	RepositoryID = 700100
	ForkID       = 700200
)

// Config describes the repository. The zero value is the public acme/infra, with the default branch main.
type Config struct {
	Repository    string
	Private       bool
	DefaultBranch string
	RetentionDays int              // how long runs, statuses and at most artifacts are kept; 90 if zero
	RateLimit     int              // the requests that all jobs together may make in an hour, on GitHub 1,000; no limit if zero
	SubjectHasIDs bool             // OIDC subjects start with repo:OWNER@ID/NAME@ID, as in a new repository
	SubjectClaims []string         // what the API reports as the subject's template; tokens ignore it
	Now           func() time.Time // time.Now if nil; Advance adds to it
	Switches      Switches
}

// Server is the fake.
type Server struct {
	config  Config
	skipped atomic.Int64 // nanoseconds

	mu       sync.Mutex
	url      string
	listener *http.Server
	lastID   int64

	accounts     map[string]*account // by lower-case login
	tokens       map[string]*grant
	commits      map[string]*commit
	refs         map[string]string
	tags         map[string]string // annotated tag to commit
	issues       []*issue          // pull requests too; the number is the index plus one
	comments     []*Comment
	statuses     map[string][]Status
	deployments  []*Deployment
	environments []*Environment
	secrets      []secret
	variables    []variable
	runs         []*Run
	jobs         map[string]*Job // by runtime token
	artifacts    []*stored
	activity     []*activity
	workflows    map[string]Workflow // by file name
	dispatched   []*Run
	hour         hour
	charged      int

	faults    []*Fault
	intercept func(Request) Kind
	observe   func(Exchange)
	small     map[string]bool // routes that SmallPages has struck
	log       []Request
}

// New returns a Server that only its Client can reach.
func New(c Config) *Server {
	c.Repository, c.DefaultBranch = cmp.Or(c.Repository, "acme/infra"), cmp.Or(c.DefaultBranch, "main")
	c.RetentionDays = cmp.Or(c.RetentionDays, 90)
	if c.Now == nil {
		c.Now = time.Now
	}
	return &Server{
		config: c, url: "http://127.0.0.1:0", lastID: 1000, // nothing can listen on port 0
		accounts: map[string]*account{}, tokens: map[string]*grant{}, commits: map[string]*commit{},
		refs: map[string]string{}, tags: map[string]string{}, statuses: map[string][]Status{},
		jobs: map[string]*Job{}, small: map[string]bool{}, workflows: map[string]Workflow{},
	}
}

// TB is the part of testing.TB that Start uses.
type TB interface {
	Cleanup(func())
	Fatal(...any)
}

// Start returns a Server on a free loopback port, closed when the test ends.
func Start(t TB, c Config) *Server {
	s := New(c)
	if err := s.Listen("127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Listen serves on a loopback address until Close. Call it first: it changes URL.
func (s *Server) Listen(address string) error {
	if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("%q is not a loopback address and a port", address)
	}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer s.lock()()
	server := &http.Server{Handler: s}
	s.url, s.listener = "http://"+socket.Addr().String(), server
	go func() { _ = server.Serve(socket) }()
	return nil
}

// Close stops listening.
func (s *Server) Close() {
	defer s.lock()()
	if s.listener != nil {
		_ = s.listener.Close()
	}
}

// URL is the address of the API, of the artifact service and of the site.
func (s *Server) URL() string {
	defer s.lock()()
	return s.url
}

// Repository is owner/name.
func (s *Server) Repository() string { return s.config.Repository }

// Client reaches the Server without a socket, and reaches nothing else.
func (s *Server) Client() *http.Client { return &http.Client{Transport: s} }

// Now is the Server's time.
func (s *Server) Now() time.Time { return s.config.Now().Add(time.Duration(s.skipped.Load())) }

// Advance moves the Server's time on.
func (s *Server) Advance(d time.Duration) { s.skipped.Add(int64(d)) }

// Sleep is Advance, in the form that the clients take.
func (s *Server) Sleep(ctx context.Context, d time.Duration) error {
	s.Advance(d)
	return ctx.Err()
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// stamp is the time as GitHub reports it.
func (s *Server) stamp() time.Time { return s.Now().UTC().Truncate(time.Second) }

// retains reports whether a run or a status of that age is still kept.
func (s *Server) retains(created time.Time) bool {
	return s.Now().Before(created.AddDate(0, 0, s.config.RetentionDays))
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) page(format string, args ...any) string {
	return s.url + "/" + s.config.Repository + fmt.Sprintf(format, args...)
}

func (s *Server) api(format string, args ...any) string {
	return s.url + "/repos/" + s.config.Repository + fmt.Sprintf(format, args...)
}

func (s *Server) owner() string {
	owner, _, _ := strings.Cut(s.config.Repository, "/")
	return owner
}

func misuse(format string, args ...any) string { return "githubtest: " + fmt.Sprintf(format, args...) }

// find returns the first entry that matches, or nil.
func find[T any](entries []*T, matches func(*T) bool) *T {
	for _, entry := range entries {
		if matches(entry) {
			return entry
		}
	}
	return nil
}

// each converts every entry. The result is never nil, so that it is a JSON array.
func each[T, W any](entries []T, convert func(T) W) []W {
	converted := make([]W, len(entries))
	for i, entry := range entries {
		converted[i] = convert(entry)
	}
	return converted
}

// newestFirst returns the entries that match, in reverse.
func newestFirst[T any](entries []T, matches func(T) bool) []T {
	kept := []T{}
	for i := len(entries) - 1; i >= 0; i-- {
		if matches == nil || matches(entries[i]) {
			kept = append(kept, entries[i])
		}
	}
	return kept
}
