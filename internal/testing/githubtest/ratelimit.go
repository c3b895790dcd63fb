package githubtest

import (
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

// metered counts a job's request, and refuses it if the hour's are used up.
func (s *Server) metered(c *call, serve func(*call) reply) reply {
	limit := s.config.RateLimit
	if limit == 0 || c.grant == nil || c.grant.job == "" {
		return serve(c)
	}
	if !s.Now().Before(s.hour.ends) {
		s.hour = hour{ends: s.stamp().Add(time.Hour)}
	}
	r := refuse(http.StatusForbidden, "API rate limit exceeded for installation")
	if s.hour.used < limit {
		s.hour.used++
		r = serve(c)
	}
	return r.with("X-Ratelimit-Limit", strconv.Itoa(limit)).
		with("X-Ratelimit-Remaining", strconv.Itoa(limit-s.hour.used)).
		with("X-Ratelimit-Reset", strconv.FormatInt(s.hour.ends.Unix(), 10))
}
