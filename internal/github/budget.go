package github

import (
	"net/http"
	"strconv"
	"time"
)

// Budget is what is left of the token's hourly requests. All jobs of a repository share it.
type Budget struct {
	Limit, Remaining int
	Reset            time.Time
}

// Budget returns what the latest reply said, and false if none has said. It makes no request.
func (c *Client) Budget() (Budget, bool) {
	latest := c.budget.Load()
	if latest == nil {
		return Budget{}, false
	}
	return *latest, true
}

func (c *Client) noteBudget(h http.Header) {
	limit, limitErr := strconv.Atoi(h.Get("X-Ratelimit-Limit"))
	remaining, remainingErr := strconv.Atoi(h.Get("X-Ratelimit-Remaining"))
	reset, resetErr := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64)
	if limitErr == nil && remainingErr == nil && resetErr == nil {
		c.budget.Store(&Budget{Limit: limit, Remaining: remaining, Reset: time.Unix(reset, 0).UTC()})
	}
}
