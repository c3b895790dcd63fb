package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// Activity is one move of a branch. GitHub does not say how long it keeps them.
type Activity struct {
	Type   string    `json:"activity_type"` // push, force_push, branch_creation, branch_deletion, pr_merge or merge_queue_merge
	Ref    string    `json:"ref"`
	Before string    `json:"before"`
	After  string    `json:"after"`
	Actor  User      `json:"actor"` // zero if GitHub names nobody
	Time   time.Time `json:"timestamp"`
}

// ActivityUntil returns the moves of a full ref, newest first, up to and
// including the first for which stop is true. A nil stop reads them all.
func (c *Client) ActivityUntil(ctx context.Context, ref string, stop func(Activity) bool) ([]Activity, error) {
	if err := checkRef(ref); err != nil {
		return nil, err
	}
	var cursor string // this route has no page numbers
	return listing[Activity, Activity]{
		op: operation{"listing the pushes to " + ref, "contents: read"},
		page: func(api *gh.Client, o gh.ListOptions) ([]Activity, *gh.Response, error) {
			path := fmt.Sprintf("activity?ref=%s&per_page=%d", url.QueryEscape(ref), o.PerPage)
			if cursor != "" {
				path += "&after=" + url.QueryEscape(cursor)
			}
			entries, reply, err := get[[]Activity](ctx, c, api, path)
			switch {
			case err != nil:
				return nil, nil, err
			case reply.After == "":
			case reply.After == cursor:
				return nil, nil, errors.New("a page leads to itself, so the list cannot be read whole")
			default:
				cursor, reply.NextPage = reply.After, o.Page+1
			}
			return entries, reply, nil
		},
		convert: func(a Activity) (Activity, bool) { return a, true },
	}.until(ctx, c, stop)
}
