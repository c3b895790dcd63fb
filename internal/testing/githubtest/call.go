package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// call is a request, taken apart.
type call struct {
	*http.Request
	route  route
	values map[string]string
	query  url.Values
	body   []byte
	token  string
	grant  *grant // nil without a token
}

// id is a number in the path, or 0.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.values[name], 10, 64)
	return id
}

// admits reports whether the query's filter of that name is absent or has this value.
func (c *call) admits(name, value string) bool {
	return c.query.Get(name) == "" || c.query.Get(name) == value
}

func decode[T any](c *call) (in T, ok bool) {
	err := json.Unmarshal(c.body, &in)
	return in, err == nil
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) with(name, value string) reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	if value != "" {
		r.header.Set(name, value)
	}
	return r
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func answer[T any](status int, value T) reply {
	return reply{status: status, body: encode(value)}.with("Content-Type", "application/json; charset=utf-8")
}

type problem struct {
	Message string `json:"message"`
	Docs    string `json:"documentation_url"`
}

func refuse(status int, message string) reply {
	return answer(status, problem{message, "https://docs.github.com/rest"})
}

func notFound() reply  { return refuse(http.StatusNotFound, "Not Found") }
func forbidden() reply { return refuse(http.StatusForbidden, "Resource not accessible by integration") }
func invalid(why string) reply {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed: "+why)
}

// paginate returns the page that a call asks for, and its Link header.
func paginate[T any](s *Server, c *call, entries []T) ([]T, string) {
	asked, _ := strconv.Atoi(c.query.Get("per_page"))
	size := min(cmp.Or(max(asked, 0), 30), cmp.Or(s.config.Switches.PageSize, 100))
	if s.small[c.route.pattern] {
		size = min(size, smallPage)
	}
	page, _ := strconv.Atoi(c.query.Get("page"))
	page = max(page, 1)
	var links []string
	link := func(rel string, to int) {
		query := maps.Clone(c.query)
		query.Set("page", strconv.Itoa(to))
		links = append(links, fmt.Sprintf(`<%s%s?%s>; rel=%q`, s.url, c.URL.EscapedPath(), query.Encode(), rel))
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if page*size < len(entries) {
		link("next", page+1)
		link("last", (len(entries)+size-1)/size)
	}
	return entries[min((page-1)*size, len(entries)):min(page*size, len(entries))], strings.Join(links, ", ")
}

// list answers with one page of an array.
func list[T, W any](s *Server, c *call, entries []T, convert func(T) W) reply {
	page, link := paginate(s, c, entries)
	return answer(http.StatusOK, each(page, convert)).with("Link", link)
}

func same[T any](value T) T { return value }

func deref[T any](value *T) T { return *value }
