package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Comment is a comment on a pull request or an issue.
type Comment struct {
	ID       int64     `json:"id"`
	Issue    int       `json:"-"`
	Author   User      `json:"user"`
	Body     string    `json:"body"`
	Created  time.Time `json:"created_at"`
	Updated  time.Time `json:"updated_at"`
	URL      string    `json:"html_url"`
	IssueURL string    `json:"issue_url"`
}

// AddComment comments as an account, and returns the comment's id.
func (s *Server) AddComment(number int, author, body string) int64 {
	defer s.lock()()
	return s.addComment(s.issue(number), s.account(author).User, body).ID
}

// EditComment replaces a body a second later, as anyone with write access can. The author stays.
func (s *Server) EditComment(id int64, body string) {
	defer s.lock()()
	s.Advance(time.Second)
	c := s.comment(id)
	c.Body, c.Updated = body, s.stamp()
}

// DeleteComment deletes a comment.
func (s *Server) DeleteComment(id int64) {
	defer s.lock()()
	s.deleteComment(nil, s.comment(id))
}

// Comments returns the comments of a pull request or an issue, oldest first.
func (s *Server) Comments(number int) []Comment {
	defer s.lock()()
	return each(s.commentsOn(number), deref)
}

func (s *Server) commentsOn(number int) []*Comment {
	return slices.DeleteFunc(slices.Clone(s.comments), func(c *Comment) bool { return c.Issue != number })
}

func (s *Server) comment(id int64) *Comment {
	c := find(s.comments, func(c *Comment) bool { return c.ID == id })
	if c == nil {
		panic(misuse("there is no comment %d", id))
	}
	return c
}

func (s *Server) addComment(i *issue, author User, body string) *Comment {
	id := s.nextID()
	c := &Comment{
		ID: id, Issue: i.Number, Author: author, Body: body, Created: s.stamp(), Updated: s.stamp(),
		URL: s.issuePage(i) + "#issuecomment-" + strconv.FormatInt(id, 10), IssueURL: s.api("/issues/%d", i.Number),
	}
	s.comments = append(s.comments, c)
	return c
}

func (s *Server) tooLong(body string) bool {
	return len(body) > 262144 || s.config.Switches.ShortComments && utf8.RuneCountInString(body) > 65536
}

func (s *Server) commentBody(c *call) (string, bool) {
	in, ok := decode[struct{ Body string }](c)
	return in.Body, ok && strings.TrimSpace(in.Body) != "" && !s.tooLong(in.Body)
}

const badBody = "Body is blank or too long (maximum is 65536 characters)"

func onComment(serve func(*Server, *call, *Comment) reply) func(*Server, *call) reply {
	return func(s *Server, c *call) reply {
		id := c.id("comment_id")
		comment := find(s.comments, func(c *Comment) bool { return c.ID == id })
		if comment == nil {
			return notFound()
		}
		if !s.allows(c, s.issue(comment.Issue).needs()) {
			return forbidden()
		}
		return serve(s, c, comment)
	}
}

func (s *Server) listComments(c *call, i *issue) reply {
	return list(s, c, s.commentsOn(i.Number), same)
}

func (s *Server) listAllComments(c *call) reply {
	if !s.allows(c, "pull-requests") && !s.allows(c, "issues") {
		return forbidden()
	}
	comments := slices.Clone(s.comments)
	if c.query.Get("sort") == "updated" {
		slices.SortStableFunc(comments, func(a, b *Comment) int { return a.Updated.Compare(b.Updated) })
	}
	if c.query.Has("sort") && c.query.Get("direction") == "desc" {
		slices.Reverse(comments)
	}
	return list(s, c, comments, same)
}

func (s *Server) getComment(_ *call, comment *Comment) reply { return answer(http.StatusOK, comment) }

func (s *Server) createComment(c *call, i *issue) reply {
	body, ok := s.commentBody(c)
	if !ok {
		return invalid(badBody)
	}
	return answer(http.StatusCreated, s.addComment(i, c.grant.user, body))
}

func (s *Server) updateComment(c *call, comment *Comment) reply {
	body, ok := s.commentBody(c)
	if !ok {
		return invalid(badBody)
	}
	comment.Body, comment.Updated = body, s.stamp()
	return answer(http.StatusOK, comment)
}

func (s *Server) deleteComment(_ *call, comment *Comment) reply {
	s.comments = slices.DeleteFunc(s.comments, func(c *Comment) bool { return c == comment })
	return reply{status: http.StatusNoContent}
}
