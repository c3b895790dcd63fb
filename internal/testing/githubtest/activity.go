package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// activity is one move of a branch.
type activity struct {
	ID     int64     `json:"id"`
	Type   string    `json:"activity_type"`
	Ref    string    `json:"ref"`
	Before string    `json:"before"`
	After  string    `json:"after"`
	Time   time.Time `json:"timestamp"`
	Actor  *User     `json:"actor"`

	credited bool // Actor is settled, even if it is nobody
}

// SetPusher says who moved a branch to a commit, and with an empty login that
// GitHub names nobody. Without it, the pusher is the actor of the first run
// that the push starts, else "merger" for a merge, else the author of the
// branch's pull request, else "author".
func (s *Server) SetPusher(sha, login string) {
	defer s.lock()()
	moves := newestFirst(s.activity, func(a *activity) bool { return a.After == sha })
	if len(moves) == 0 {
		panic(misuse("no branch was moved to %q", sha))
	}
	moves[0].Actor, moves[0].credited = nil, true
	if login != "" {
		moves[0].Actor = new(s.account(login).User)
	}
}

func (s *Server) addActivity(ref, before, after string) {
	kind, none := "push", strings.Repeat("0", 40)
	switch {
	case before == after:
		return
	case before == "":
		kind = "branch_creation"
	case after == "":
		kind = "branch_deletion"
	case !s.ancestors(after)[before]:
		kind = "force_push"
	}
	s.activity = append(s.activity, &activity{
		ID: int64(len(s.activity) + 1), Type: kind, Ref: ref, Before: cmp.Or(before, none), After: cmp.Or(after, none), Time: s.stamp(),
	})
}

// activityOf returns the latest move of a ref to a commit, or nil.
func (s *Server) activityOf(ref, sha string) *activity {
	for _, move := range slices.Backward(s.activity) {
		if move.Ref == ref && move.After == sha {
			return move
		}
	}
	return nil
}

// creditPush takes a run's actor for the pusher, if a push started it.
func (s *Server) creditPush(r *Run) {
	var move *activity
	switch t := r.trigger; {
	case t.Event == "push":
		move = s.activityOf(r.Ref, r.SHA)
	case t.Event == "pull_request" && cmp.Or(t.Action, "synchronize") == "synchronize":
		move = s.activityOf("refs/heads/"+r.headRef, s.pull(t.Pull).HeadSHA)
	}
	if move != nil && !move.credited {
		move.Actor, move.credited = new(r.actor), true
	}
}

func (s *Server) wireActivity(move *activity) activity {
	wire, login := *move, "author"
	if move.credited {
		return wire
	}
	if move.Type == "pr_merge" {
		login = "merger"
	} else if i := find(s.issues, func(i *issue) bool { return i.pull != nil && "refs/heads/"+i.pull.Head == move.Ref }); i != nil {
		login = i.Author.Login
	}
	wire.Actor = new(s.account(login).User)
	return wire
}

// listActivity pages by a cursor, as GitHub does on this route.
func (s *Server) listActivity(c *call) reply {
	after, _ := strconv.ParseInt(c.query.Get("after"), 10, 64)
	moves := newestFirst(s.activity, func(a *activity) bool {
		return (after == 0 || a.ID < after) && (c.admits("ref", a.Ref) || c.admits("ref", strings.TrimPrefix(a.Ref, "refs/heads/")))
	})
	page, _ := paginate(s, c, moves)
	r := answer(http.StatusOK, each(page, s.wireActivity))
	if len(page) == len(moves) {
		return r
	}
	query := maps.Clone(c.query)
	query.Set("after", strconv.FormatInt(page[len(page)-1].ID, 10))
	return r.with("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.url, c.URL.EscapedPath(), query.Encode()))
}
