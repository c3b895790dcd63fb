package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Approval is an entry of a run's approvals.
type Approval struct {
	State        string           `json:"state"`
	Comment      string           `json:"comment"`
	User         User             `json:"user"`
	Environments []EnvironmentRef `json:"environments"`
}

// EnvironmentRef names an environment in an Approval.
type EnvironmentRef struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Approve approves an environment. It fails unless the person is a required reviewer whom self-review does not block.
func (r *Run) Approve(login, environment, comment string) error {
	return r.Review(login, "approved", comment, environment)
}

// Reject rejects an environment, on the same conditions as Approve.
func (r *Run) Reject(login, environment, comment string) error {
	return r.Review(login, "rejected", comment, environment)
}

// Review is Approve or Reject, as one entry for several environments.
func (r *Run) Review(login, state, comment string, environments ...string) error {
	s := r.server
	defer s.lock()()
	starter := r.actor
	if s.config.Switches.SelfReviewByTriggeringActor {
		starter = r.triggeringActor
	}
	for _, name := range environments {
		e := s.environment(name)
		if !slices.ContainsFunc(e.reviewers(), func(reviewer string) bool { return strings.EqualFold(reviewer, login) }) {
			return fmt.Errorf("%s is not a required reviewer of %s", login, name)
		}
		if e.PreventSelfReview && strings.EqualFold(login, starter.Login) {
			return fmt.Errorf("%s started the run, and %s prevents self-review", login, name)
		}
	}
	for _, name := range environments {
		r.release(name, state == "approved")
	}
	r.record(login, state, comment, environments...)
	return nil
}

// Bypass releases an environment without a review. It fails unless the person
// has the role admin and the environment allows it. Switches.Bypass says what it records.
func (r *Run) Bypass(login, environment, comment string) error {
	s := r.server
	defer s.lock()()
	if s.account(login).role != "admin" || s.environment(environment).NoAdminBypass {
		return fmt.Errorf("%s may not bypass the rules of %s", login, environment)
	}
	r.release(environment, true)
	switch s.config.Switches.Bypass {
	case BypassSkipped:
		r.record(login, "skipped", comment, environment)
	case BypassApproved:
		r.record(login, "approved", comment, environment)
	case BypassNothing:
	}
	return nil
}

// AppReview is a custom protection rule's answer, from app[bot]. It releases nothing by itself.
func (r *Run) AppReview(app, state, environment, comment string) {
	defer r.server.lock()()
	if !r.server.config.Switches.HideAppReviews {
		r.record(app+"[bot]", state, comment, environment)
	}
}

// AddApproval lists an entry without asking whether GitHub would, and releases nothing.
func (r *Run) AddApproval(login, state, environment, comment string) {
	defer r.server.lock()()
	r.record(login, state, comment, environment)
}

// Approvals returns the entries that are listed now, oldest first.
func (r *Run) Approvals() []Approval {
	defer r.server.lock()()
	return slices.Clone(r.approvals)
}

// Wait makes a further job reach an environment: the run is waiting, and earlier reviews do not release it.
func (r *Run) Wait(environment string) {
	defer r.server.lock()()
	if e := r.server.environment(environment); e.protected() {
		r.status, r.released[e.id], r.passages[e.id] = "waiting", false, passage{reached: r.server.stamp()}
	}
}

// Released reports whether GitHub would now start a job in an environment. Job does not ask.
func (r *Run) Released(environment string) bool {
	defer r.server.lock()()
	e := r.server.environment(environment)
	return !e.protected() || r.released[e.id]
}

func (r *Run) release(environment string, released bool) {
	e := r.server.environment(environment)
	r.released[e.id] = released
	r.pass(e)
	if !released {
		r.deploy(r.server.nextID(), e, "failure")
		delete(r.passages, e.id)
	}
	if r.status == "waiting" {
		r.status = "in_progress"
	}
}

func (r *Run) record(login, state, comment string, environments ...string) {
	r.approvals = append(r.approvals, Approval{state, comment, r.server.account(login).User, each(environments, func(name string) EnvironmentRef {
		e := r.server.environment(name)
		return EnvironmentRef{e.id, e.Name}
	})})
}

func (s *Server) listApprovals(c *call, r *Run) reply {
	entries := newestFirst(r.approvals, nil)
	if s.config.Switches.ApprovalsOldestFirst {
		slices.Reverse(entries)
	}
	if s.config.Switches.ApprovalsPaged || s.small[c.route.pattern] {
		return list(s, c, entries, same)
	}
	return answer(http.StatusOK, entries)
}
