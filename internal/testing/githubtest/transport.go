package githubtest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strconv"
	"strings"
)

// RoundTrip answers a request in-process.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if origin := request.URL.Scheme + "://" + request.URL.Host; origin != s.URL() {
		return nil, fmt.Errorf("githubtest: %s is not this server", origin)
	}
	r, fault := s.handle(request)
	var body io.Reader = bytes.NewReader(r.body)
	switch {
	case fault == Timeout:
		return nil, os.ErrDeadlineExceeded
	case fault == LostReply:
		return nil, io.ErrUnexpectedEOF
	case fault == CutBody && len(r.body) > 0:
		body = io.MultiReader(bytes.NewReader(r.body[:len(r.body)/2]), broken{})
	}
	return &http.Response{
		StatusCode: r.status, Status: strconv.Itoa(r.status) + " " + http.StatusText(r.status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.header, Body: io.NopCloser(body), ContentLength: int64(len(r.body)), Request: request,
	}, nil
}

type broken struct{}

func (broken) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// ServeHTTP answers a request that came over a socket.
func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r, fault := s.handle(request)
	if fault == Timeout {
		<-request.Context().Done()
	}
	if fault == Timeout || fault == LostReply {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), r.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	if fault == CutBody {
		r.body = r.body[:len(r.body)/2] // net/http closes the connection after a short body
	}
	_, _ = w.Write(r.body)
}

func (s *Server) handle(request *http.Request) (reply, Kind) {
	c := &call{Request: request, query: request.URL.Query()}
	if request.Body != nil {
		var err error
		if c.body, err = io.ReadAll(request.Body); err != nil {
			return reply{}, LostReply
		}
	}
	_, c.token, _ = strings.Cut(request.Header.Get("Authorization"), " ")
	c.route, c.values = match(request.Method, request.URL.EscapedPath())

	entry, before := s.arrive(c)
	if before != nil {
		entry.Fault = before(entry)
	}
	r, after := s.perform(c, &entry)
	if after != nil {
		after(Exchange{Request: entry, Header: request.Header, Sent: c.body, Reply: r.body})
	}
	if entry.Fault == EmptyReply {
		if r.body = nil; r.status == http.StatusFound {
			r = reply{status: http.StatusOK}
		}
	}
	return r.with("Date", s.stamp().Format(http.TimeFormat)), entry.Fault
}

func (s *Server) arrive(c *call) (Request, func(Request) Kind) {
	defer s.lock()()
	entry := Request{Method: c.Method, Path: c.URL.RequestURI(), Route: c.route.pattern}
	if g := s.tokens[c.token]; g != nil {
		entry.Job = g.job
	} else if job := s.jobs[c.token]; job != nil {
		entry.Job = job.Name
	}
	return entry, s.intercept
}

func (s *Server) perform(c *call, entry *Request) (reply, func(Exchange)) {
	defer s.lock()()
	if entry.Fault == "" {
		entry.Fault = s.injected(*entry)
	}
	if entry.Fault == SmallPages {
		s.small[c.route.pattern] = true
	}
	kind := entry.Fault
	if kind == RateLimit && !c.route.isREST() {
		kind = SecondaryRateLimit // the other services know only 429
	}
	r, prevented := s.instead(kind)
	if !prevented {
		r = s.dispatch(c)
	}
	entry.Status = r.status
	s.log = append(s.log, *entry)
	return r, s.observe
}

func (s *Server) dispatch(c *call) reply {
	if !c.route.isREST() {
		return c.route.serve(s, c)
	}
	if c.grant = s.tokens[c.token]; c.grant == nil && c.token != "" {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	return s.metered(c, s.serveREST)
}

func (s *Server) serveREST(c *call) reply {
	ours := strings.EqualFold(c.values["owner"]+"/"+c.values["repo"], s.config.Repository)
	switch {
	case !ours, c.grant == nil && s.config.Private:
		return notFound()
	case c.grant == nil && c.Method != http.MethodGet:
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case !s.allows(c, cmp.Or(c.route.needs, "metadata")):
		return forbidden()
	}
	return c.route.serve(s, c)
}
