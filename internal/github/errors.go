package github

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/tfseal/tfseal/internal/github/retry"
)

// Errors to test for with errors.Is.
var (
	ErrNotFound    = errors.New("not found")             // 404, or 410 for what has expired or is turned off
	ErrForbidden   = errors.New("forbidden")             // 403, other than a rate limit
	ErrInvalid     = errors.New("invalid request")       // 422
	ErrRateLimited = errors.New("GitHub rate limit hit") // and waiting did not cure it
)

var errIncomplete = &retry.Transient{Err: errors.New("the reply lacked a required field")}

// Error is a request that GitHub refused.
type Error struct {
	Status     int
	Message    string // GitHub's words
	Permission string // what the call needs, as a workflow writes it: "statuses: write"
}

func (e *Error) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("GitHub answered %d %s", e.Status, e.Message))
	switch e.Status {
	case http.StatusUnauthorized:
		return text + "; the token is missing, wrong or expired"
	case http.StatusForbidden:
		return text + "; the token needs the permission `" + e.Permission + "`"
	case http.StatusNotFound:
		return text + "; if it exists, the token needs the permission `" + e.Permission + "`"
	}
	return text
}

// Is matches ErrNotFound, ErrForbidden and ErrInvalid.
func (e *Error) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound, http.StatusGone:
		return target == ErrNotFound
	case http.StatusForbidden:
		return target == ErrForbidden
	case http.StatusUnprocessableEntity:
		return target == ErrInvalid
	}
	return false
}

// classify turns go-github's errors into ours, marking those that are worth another try.
func (c *Client) classify(op operation, err error) error {
	var (
		primary   *gh.RateLimitError
		secondary *gh.AbuseRateLimitError
		refused   *gh.ErrorResponse
	)
	switch {
	case errors.As(err, &primary):
		return rateLimited(primary.Response)
	case errors.As(err, &secondary):
		return rateLimited(secondary.Response)
	case !errors.As(err, &refused):
		return retry.WithoutURL(err)
	case isRateLimit(refused):
		return rateLimited(refused.Response)
	}
	return retry.Classify(refused.Response, &Error{
		Status: refused.Response.StatusCode, Message: c.message(refused), Permission: op.needs,
	})
}

// isRateLimit finds the forms that go-github does not know.
func isRateLimit(e *gh.ErrorResponse) bool {
	if e.Response.StatusCode != http.StatusForbidden {
		return e.Response.StatusCode == http.StatusTooManyRequests
	}
	return e.Response.Header.Get("Retry-After") != "" || strings.Contains(strings.ToLower(e.Message), "rate limit")
}

func rateLimited(reply *http.Response) error {
	return &retry.Transient{Err: ErrRateLimited, Wait: retry.RateLimitWait(reply.Header)}
}

func (c *Client) message(e *gh.ErrorResponse) string {
	text := e.Message
	for _, detail := range e.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " " + detail.Code
		}
		text += ": " + detail.Message
	}
	if c.token != "" {
		text = strings.ReplaceAll(text, c.token, "***")
	}
	return cut(text, 400)
}

func cut(text string, characters int) string {
	runes := []rune(text)
	if len(runes) > characters {
		return string(runes[:characters-1]) + "…"
	}
	return text
}
