package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// hour is the rate limit's window, which opens with its first request.
type hour struct {
	ends time.Time
	used int
}

// SetRateLimit changes Config.RateLimit, and gives the jobs a new hour.
func (s *Server) SetRateLimit(requests int) {
	defer s.lock()()
	s.config.RateLimit, s.hour = requests, hour{}
}

// Charged returns how many of the jobs' requests have counted against the rate limit, in all hours.
func (s *Server) Charged() int {
	defer s.lock()()
	return s.charged
}

// metered counts a job's request unless it gets a 304, and refuses it if the hour's are used up.
func (s *Server) metered(c *call, serve func(*call) reply) reply {
	if c.grant == nil || c.grant.job == "" {
		return s.conditional(c, serve(c))
	}
	if !s.Now().Before(s.hour.ends) {
		s.hour = hour{ends: s.stamp().Add(time.Hour)}
	}
	limit := s.config.RateLimit
	r := refuse(http.StatusForbidden, "API rate limit exceeded for installation")
	if limit == 0 || s.hour.used < limit {
		r = s.conditional(c, serve(c))
		if r.status != http.StatusNotModified {
			s.hour.used++
			s.charged++
		}
	}
	if limit == 0 {
		return r
	}
	return r.with("X-Ratelimit-Limit", strconv.Itoa(limit)).
		with("X-Ratelimit-Remaining", strconv.Itoa(limit-s.hour.used)).
		with("X-Ratelimit-Reset", strconv.FormatInt(s.hour.ends.Unix(), 10))
}

// conditional gives a reply its ETag, and makes it a 304 if the caller has that one.
// A 304 is not promised to have a Link, so it has one only where pages are of an unusual size.
func (s *Server) conditional(c *call, r reply) reply {
	if c.Method != http.MethodGet || r.status != http.StatusOK {
		return r
	}
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(r.body))
	if c.Header.Get("If-None-Match") != tag {
		return r.with("Etag", tag)
	}
	unchanged := reply{status: http.StatusNotModified}.with("Etag", tag)
	if s.small[c.route.pattern] || s.config.Switches.PageSize != 0 {
		return unchanged.with("Link", r.header.Get("Link"))
	}
	return unchanged
}
