package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is a way for a call to go wrong.
type Kind string

// The faults. With the first five the call has no effect; with the others it has.
const (
	ServerError        Kind = "server error"
	RateLimit          Kind = "rate limit"           // 403, resetting in 30 seconds
	SecondaryRateLimit Kind = "secondary rate limit" // 429, with Retry-After: 60
	Timeout            Kind = "time-out"             // in-process an error at once; on loopback, silence
	Forbidden          Kind = "forbidden"            // 403, which no retry cures
	CutBody            Kind = "cut body"
	EmptyReply         Kind = "empty reply"
	LostReply          Kind = "lost reply"  // the connection breaks
	SmallPages         Kind = "small pages" // from now on, that route's pages hold two entries
)

const smallPage = 2

// PassingFaults lists the faults that a client should get over when they strike once.
func PassingFaults() []Kind {
	return []Kind{ServerError, RateLimit, SecondaryRateLimit, Timeout, CutBody, EmptyReply, LostReply, SmallPages}
}

// Always is a Fault's Times when it never ends.
const Always = -1

// Fault spoils some calls.
type Fault struct {
	Kind  Kind
	Match string // see Request.Matches
	Skip  int    // how many matching calls go through first
	Times int    // once if zero
}

// Request is one call that the Server received.
type Request struct {
	Method string
	Path   string // escaped, with the query
	Route  string // as GitHub's API description has it: /repos/{owner}/{repo}/statuses/{sha}
	Job    string // whose token it bore, if a job's
	Status int    // 0 if it was not answered
	Fault  Kind
}

// Matches reports whether each word of pattern is the method, or occurs in the
// path or the route: "POST comments", "approvals", "CreateArtifact", "PUT blob".
// An empty pattern matches every call.
func (r Request) Matches(pattern string) bool {
	for word := range strings.FieldsSeq(pattern) {
		if word != r.Method && !strings.Contains(r.Path, word) && !strings.Contains(r.Route, word) {
			return false
		}
	}
	return true
}

// Exchange is a call with both bodies, before any fault spoiled the reply.
type Exchange struct {
	Request
	Header      http.Header // the request's
	Sent, Reply []byte
}

// Inject adds a fault. Of several that match a call, the earliest strikes.
func (s *Server) Inject(f Fault) {
	defer s.lock()()
	if f.Times == 0 {
		f.Times = 1
	}
	s.faults = append(s.faults, &f)
}

// ClearFaults removes what Inject added.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults = nil
}

// Intercept has before called ahead of every call; nil ends that. It may change
// the Server, to stage a race, and returns a fault for the call or "".
func (s *Server) Intercept(before func(Request) Kind) {
	defer s.lock()()
	s.intercept = before
}

// Observe has after called once each call has had its effect; nil ends that. It may change the Server.
func (s *Server) Observe(after func(Exchange)) {
	defer s.lock()()
	s.observe = after
}

// Requests returns every call so far, oldest first.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.log)
}

// Count returns how many calls match a pattern. Charged says how many counted against the rate limit.
func (s *Server) Count(pattern string) int {
	defer s.lock()()
	return len(newestFirst(s.log, func(r Request) bool { return r.Matches(pattern) }))
}

func (s *Server) injected(r Request) Kind {
	for _, f := range s.faults {
		switch {
		case f.Times == 0 || !r.Matches(f.Match):
		case f.Skip > 0:
			f.Skip--
		default:
			f.Times--
			return f.Kind
		}
	}
	return ""
}

// instead returns the reply of a fault that keeps the call from having an effect.
func (s *Server) instead(kind Kind) (r reply, prevented bool) {
	switch kind {
	case ServerError:
		return reply{status: http.StatusBadGateway, body: []byte("<html>Bad Gateway</html>")}, true
	case Forbidden:
		return forbidden(), true
	case Timeout:
		return reply{}, true
	case RateLimit:
		r = refuse(http.StatusForbidden, "API rate limit exceeded for installation")
		return r.with("X-Ratelimit-Limit", "1000").with("X-Ratelimit-Remaining", "0").
			with("X-Ratelimit-Reset", strconv.FormatInt(s.Now().Add(30*time.Second).Unix(), 10)), true
	case SecondaryRateLimit:
		return answer(http.StatusTooManyRequests, problem{
			Message: "You have exceeded a secondary rate limit.",
			Docs:    "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		}).with("Retry-After", "60"), true
	default:
		return reply{}, false
	}
}
