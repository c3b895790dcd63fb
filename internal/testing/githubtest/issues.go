package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Issue is an issue, or that side of a pull request.
type Issue struct {
	Number int
	State  string // open or closed
	Title  string
	Body   string
	Author User
	Labels []string
}

type issue struct {
	Issue
	pull *pull
}

// OpenIssue opens an issue and returns its number.
func (s *Server) OpenIssue(author, title, body string) int {
	defer s.lock()()
	return s.addIssue(Issue{Title: title, Body: body, Author: s.account(author).User}).Number
}

// Issue returns an issue or a pull request.
func (s *Server) Issue(number int) Issue {
	defer s.lock()()
	return s.issue(number).Issue
}

// Issues returns the issues, closed ones too, oldest first and without pull requests.
func (s *Server) Issues() []Issue {
	defer s.lock()()
	var issues []Issue
	for _, i := range s.issues {
		if i.pull == nil {
			issues = append(issues, i.Issue)
		}
	}
	return issues
}

// SetLabels replaces the labels of an issue or a pull request.
func (s *Server) SetLabels(number int, labels ...string) {
	defer s.lock()()
	s.issue(number).Labels = slices.Clone(labels)
}

func (s *Server) addIssue(i Issue) *issue {
	i.Number, i.State = len(s.issues)+1, "open"
	s.issues = append(s.issues, &issue{Issue: i})
	return s.issues[i.Number-1]
}

func (s *Server) findIssue(number int64) *issue {
	if number < 1 || number > int64(len(s.issues)) {
		return nil
	}
	return s.issues[number-1]
}

func (s *Server) issue(number int) *issue {
	i := s.findIssue(int64(number))
	if i == nil {
		panic(misuse("there is no #%d", number))
	}
	return i
}

func (i *issue) needs() string {
	if i.pull != nil {
		return "pull-requests"
	}
	return "issues"
}

func (i *issue) inState(c *call) bool {
	state := cmp.Or(c.query.Get("state"), "open")
	return state == "all" || state == i.State
}

func onIssue(serve func(*Server, *call, *issue) reply) func(*Server, *call) reply {
	return func(s *Server, c *call) reply {
		i := s.findIssue(c.id("issue_number"))
		if i == nil {
			return notFound()
		}
		if !s.allows(c, i.needs()) {
			return forbidden()
		}
		return serve(s, c, i)
	}
}

type wireLabel struct {
	Name string `json:"name"`
}

func label(name string) wireLabel { return wireLabel{name} }

type wireLink struct {
	URL string `json:"html_url"`
}

type wireIssue struct {
	Number int         `json:"number"`
	State  string      `json:"state"`
	Title  string      `json:"title"`
	Body   string      `json:"body"`
	User   User        `json:"user"`
	Labels []wireLabel `json:"labels"`
	URL    string      `json:"html_url"`
	Pull   *wireLink   `json:"pull_request,omitempty"`
}

func (s *Server) issuePage(i *issue) string {
	if i.pull != nil {
		return s.page("/pull/%d", i.Number)
	}
	return s.page("/issues/%d", i.Number)
}

func (s *Server) wireIssue(i *issue) *wireIssue {
	w := &wireIssue{i.Number, i.State, i.Title, i.Body, i.Author, each(i.Labels, label), s.issuePage(i), nil}
	if i.pull != nil {
		w.Pull = &wireLink{w.URL}
	}
	return w
}

func (s *Server) listIssues(c *call) reply {
	return list(s, c, newestFirst(s.issues, func(i *issue) bool { return i.inState(c) }), s.wireIssue)
}

type issueRequest struct {
	Title, Body, State string
	Labels             []string
}

func (s *Server) createIssue(c *call) reply {
	in, ok := decode[issueRequest](c)
	if !ok || strings.TrimSpace(in.Title) == "" || len([]rune(in.Title)) > 256 || s.tooLong(in.Body) {
		return invalid("the title is missing, or it or the body is too long")
	}
	return answer(http.StatusCreated, s.wireIssue(s.addIssue(Issue{Title: in.Title, Body: in.Body, Labels: in.Labels, Author: c.grant.user})))
}

func (s *Server) updateIssue(c *call, i *issue) reply {
	in, ok := decode[issueRequest](c)
	if !ok || s.tooLong(in.Body) {
		return invalid("the body is too long")
	}
	i.Title, i.Body, i.State = cmp.Or(in.Title, i.Title), cmp.Or(in.Body, i.Body), cmp.Or(in.State, i.State)
	return answer(http.StatusOK, s.wireIssue(i))
}

func (s *Server) addLabels(c *call, i *issue) reply {
	in, ok := decode[issueRequest](c)
	if !ok || slices.ContainsFunc(in.Labels, func(name string) bool { return len([]rune(name)) > 50 }) {
		return invalid("the labels are malformed or too long")
	}
	for _, name := range in.Labels {
		if i.labelAt(name) < 0 {
			i.Labels = append(slices.Clip(i.Labels), name)
		}
	}
	return answer(http.StatusOK, each(i.Labels, label))
}

func (s *Server) removeLabel(c *call, i *issue) reply {
	at := i.labelAt(c.values["name"])
	if at < 0 {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	i.Labels = slices.Concat(i.Labels[:at], i.Labels[at+1:])
	return answer(http.StatusOK, each(i.Labels, label))
}

func (i *issue) labelAt(name string) int {
	return slices.IndexFunc(i.Labels, func(have string) bool { return strings.EqualFold(have, name) })
}
