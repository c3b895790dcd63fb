package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Trigger describes what starts a run. What is left empty follows from the repository as it is now.
type Trigger struct {
	// Event is pull_request, pull_request_target, push, workflow_dispatch, issue_comment, merge_group or schedule.
	Event    string
	Action   string            // such as opened; by default synchronize, created or checks_requested
	Actor    string            // by default the author of the pull request or the comment, else "author"
	Pull     int               // pull_request, pull_request_target and merge_group
	Comment  int64             // issue_comment
	Ref      string            // push and workflow_dispatch: a branch or a full ref; by default the default branch
	SHA      string            // GITHUB_SHA, which must be stored
	Before   string            // push; by default the first parent
	Inputs   map[string]string // workflow_dispatch
	Workflow string            // .github/workflows/terraform.yml if empty
	ID       int64             // the run's id; made up if zero
}

// Run is a workflow run. Its exported fields and its event never change.
type Run struct {
	ID  int64
	SHA string // GITHUB_SHA
	Ref string // GITHUB_REF

	server           *Server
	trigger          Trigger
	payload          []byte
	headSHA, headRef string
	baseRef          string // of a pull request
	fork             bool
	actor            User
	triggeringActor  User
	created          time.Time
	attempt          int
	status           string
	conclusion       *string
	approvals        []Approval
	jobs             []*Job
	released         map[int64]bool    // by environment
	passages         map[int64]passage // by environment
}

// StartRun starts a run and freezes its event.
func (s *Server) StartRun(t Trigger) *Run {
	defer s.lock()()
	return s.startRun(t)
}

func (s *Server) startRun(t Trigger) *Run {
	t.Workflow = cmp.Or(t.Workflow, ".github/workflows/terraform.yml")
	r := &Run{
		ID: cmp.Or(t.ID, s.nextID()), server: s, trigger: t,
		created: s.stamp(), attempt: 1, status: "in_progress", released: map[int64]bool{}, passages: map[int64]passage{},
	}
	r.payload = encode(r.event())
	s.creditPush(r)
	// act gives every run the same id, so the newer takes the older one's place.
	s.runs = append(slices.DeleteFunc(s.runs, func(old *Run) bool { return old.ID == r.ID }), r)
	return r
}

// Event returns the payload, as the file at GITHUB_EVENT_PATH holds it.
func (r *Run) Event() []byte { return slices.Clone(r.payload) }

// Trigger returns what started the run.
func (r *Run) Trigger() Trigger { return r.trigger }

// listed reports whether GitHub still has the run. One that has not ended lives for 35 days at least.
func (r *Run) listed() bool {
	return r.server.retains(r.created) || r.conclusion == nil && r.server.Now().Before(r.created.AddDate(0, 0, 35))
}

// Attempt returns the number of the current attempt.
func (r *Run) Attempt() int {
	defer r.server.lock()()
	return r.attempt
}

// Complete ends the attempt: success, failure or cancelled.
func (r *Run) Complete(conclusion string) {
	defer r.server.lock()()
	r.status, r.conclusion = "completed", &conclusion
}

// RerunAll starts a new attempt of every job. Earlier artifacts are out of reach from then on.
func (r *Run) RerunAll(by string) {
	r.rerun(by, r.server.config.Switches.WholeRerunClearsApprovals, true)
}

// RerunFailed starts a new attempt of some jobs; the test chooses which by calling Job.
func (r *Run) RerunFailed(by string) {
	r.rerun(by, r.server.config.Switches.PartialRerunClearsApprovals, r.server.config.Switches.PartialRerunHidesArtifacts)
}

func (r *Run) rerun(by string, clearApprovals, hideArtifacts bool) {
	s := r.server
	defer s.lock()()
	r.attempt, r.status, r.conclusion, r.triggeringActor = r.attempt+1, "in_progress", nil, s.account(by).User
	if !s.config.Switches.RerunNeedsNoApproval {
		clear(r.released)
	}
	clear(r.passages)
	if clearApprovals {
		r.approvals = nil
	}
	if hideArtifacts {
		s.artifacts = slices.DeleteFunc(s.artifacts, func(a *stored) bool { return a.job.run == r })
	}
}

// backendID is the run's name in the artifact service.
func (r *Run) backendID() string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", r.ID) }

type wireRepositoryRef struct {
	ID       int64  `json:"id"`
	FullName string `json:"full_name"`
}

type wireRun struct {
	ID              int64             `json:"id"`
	Attempt         int               `json:"run_attempt"`
	Status          string            `json:"status"`
	Conclusion      *string           `json:"conclusion"`
	Event           string            `json:"event"`
	Path            string            `json:"path"`
	Actor           User              `json:"actor"`
	TriggeringActor User              `json:"triggering_actor"`
	HeadSHA         string            `json:"head_sha"`
	HeadBranch      string            `json:"head_branch"`
	Repository      wireRepositoryRef `json:"repository"`
	HeadRepository  wireRepositoryRef `json:"head_repository"`
	Created         time.Time         `json:"created_at"`
	URL             string            `json:"html_url"`
}

func (s *Server) wireRun(r *Run) wireRun {
	own, head, path := s.repository(false), s.repository(r.fork), r.trigger.Workflow
	if s.config.Switches.RunPathHasRef {
		path += "@" + r.Ref
	}
	return wireRun{
		ID: r.ID, Attempt: r.attempt, Status: r.status, Conclusion: r.conclusion, Event: r.trigger.Event, Path: path,
		Actor: r.actor, TriggeringActor: r.triggeringActor, HeadSHA: r.headSHA, HeadBranch: r.headRef,
		Repository: wireRepositoryRef{own.ID, own.FullName}, HeadRepository: wireRepositoryRef{head.ID, head.FullName},
		Created: r.created, URL: s.page("/actions/runs/%d", r.ID),
	}
}

func onRun(serve func(*Server, *call, *Run) reply) func(*Server, *call) reply {
	return func(s *Server, c *call) reply {
		id := c.id("run_id")
		r := find(s.runs, func(r *Run) bool { return r.ID == id })
		if r == nil || !r.listed() {
			return notFound()
		}
		return serve(s, c, r)
	}
}

func (s *Server) getRun(_ *call, r *Run) reply { return answer(http.StatusOK, s.wireRun(r)) }

func (s *Server) listRuns(c *call) reply {
	from, to, ranged := strings.Cut(c.query.Get("created"), "..")
	first, firstErr := time.Parse(time.RFC3339, from)
	last, lastErr := time.Parse(time.RFC3339, to)
	if c.query.Has("created") && (firstErr != nil || lastErr != nil) {
		return invalid("githubtest takes only a range of two times")
	}
	runs := newestFirst(s.runs, func(r *Run) bool {
		return r.listed() && c.admits("event", r.trigger.Event) && c.admits("head_sha", r.headSHA) && c.admits("status", r.status) &&
			(!ranged || !r.created.Before(first) && !r.created.After(last))
	})
	page, link := paginate(s, c, runs[:min(len(runs), 1000)])
	return answer(http.StatusOK, struct {
		Total int       `json:"total_count"`
		Runs  []wireRun `json:"workflow_runs"`
	}{len(runs), each(page, s.wireRun)}).with("Link", link)
}
