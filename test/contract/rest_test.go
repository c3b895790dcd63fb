//go:build contract

package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/githubtest/tour"
)

func restClient(t *testing.T, hub *githubtest.Server, run *githubtest.Run, transport http.RoundTripper) *github.Client {
	return must(github.New(github.Options{
		Repository: hub.Repository(), Token: run.Job(githubtest.JobSpec{}).Token, APIURL: hub.URL(),
		HTTP: &http.Client{Transport: transport}, Sleep: hub.Sleep,
	}))(t)
}

// traffic returns the REST exchanges of a whole tour.
func traffic(t *testing.T, switches githubtest.Switches) (exchanges []githubtest.Exchange) {
	hub := githubtest.New(githubtest.Config{Switches: switches})
	run, stops := tour.Prepare(hub)
	api := restClient(t, hub, run, hub)
	hub.Observe(func(e githubtest.Exchange) {
		if !strings.HasPrefix(e.Route, "/blob/") {
			exchanges = append(exchanges, e)
		}
	})
	for _, stop := range stops {
		must(stop.Call(t.Context(), api))(t)
	}
	hub.Merge(1, githubtest.Squash, "")
	must(api.PullRequest(t.Context(), 1))(t)
	return exchanges
}

func TestRequestsAndTheFakesRepliesAreAsDescribed(t *testing.T) {
	d, routes := loadDescription(t), map[string]bool{}
	for _, switches := range []githubtest.Switches{{}, {PageSize: 2, HideTeamReviewers: true, OmitAdminBypass: true}} {
		for _, e := range traffic(t, switches) {
			routes[e.Method+" "+e.Route] = true
			if e.Matches("GET /deployments/ /statuses") {
				// Real deployments have this state, and GitHub's GraphQL schema lists it. Its REST description does not.
				e.Reply = bytes.ReplaceAll(e.Reply, []byte(`"state":"waiting"`), []byte(`"state":"pending"`))
			}
			if err := d.check(e); err != nil {
				t.Errorf("%s %s: %v", e.Method, e.Path, err)
			}
		}
	}
	if want := githubtest.RESTRoutes(); !slices.Equal(slices.Sorted(maps.Keys(routes)), want) {
		t.Errorf("checked %v, but the fake serves %v", routes, want)
	}
	t.Logf("%d operations", len(routes))
}

func TestTheCheckFindsWhatIsNotAsDescribed(t *testing.T) {
	d, exchanges := loadDescription(t), traffic(t, githubtest.Switches{})
	good := exchanges[slices.IndexFunc(exchanges, func(e githubtest.Exchange) bool { return e.Matches("POST statuses") })]
	for name, spoil := range map[string]func(*githubtest.Exchange){
		"an unknown route":         func(e *githubtest.Exchange) { e.Route += "/x" },
		"an unknown parameter":     func(e *githubtest.Exchange) { e.Path += "?x=1" },
		"a missing request field":  func(e *githubtest.Exchange) { e.Sent = []byte(`{}`) },
		"a value outside the enum": func(e *githubtest.Exchange) { e.Sent = []byte(`{"state":"done"}`) },
		"an unknown status":        func(e *githubtest.Exchange) { e.Status = http.StatusOK },
		"an invented reply field":  func(e *githubtest.Exchange) { e.Reply = []byte(`{"creator":{"attempt":1}}`) },
		"a wrong type":             func(e *githubtest.Exchange) { e.Reply = []byte(`{"id":"1"}`) },
	} {
		bad := good
		if spoil(&bad); d.check(bad) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

// examples replaces each of the fake's replies with the description's first example of it.
type examples struct {
	description
	hub  *githubtest.Server
	run  int64
	used int
}

var attemptOfRun = regexp.MustCompile(`/runs/\d+/attempts/\d+/`)

func (x *examples) RoundTrip(request *http.Request) (*http.Response, error) {
	// Ask for a body every time, and for the jobs of the fake's run in place of an example's.
	request = request.Clone(request.Context())
	request.Header.Del("If-None-Match")
	request.URL.Path = attemptOfRun.ReplaceAllString(request.URL.Path, fmt.Sprintf("/runs/%d/attempts/1/", x.run))
	reply, err := x.hub.RoundTrip(request)
	if err != nil || reply.StatusCode >= 300 {
		return reply, err
	}
	log := x.hub.Requests()
	content := at(x.response(log[len(log)-1]), "content")
	given, _ := at(content, "application/json", "examples").(object)
	for _, name := range slices.Concat([]string{"default", "response-if-content-is-a-file"}, slices.Sorted(maps.Keys(given))) {
		if given[name] != nil {
			data, err := json.Marshal(x.follow(given[name])["value"])
			reply.Body, x.used = io.NopCloser(bytes.NewReader(data)), x.used+1
			return reply, err
		}
	}
	return reply, nil
}

func TestTheClientReadsGitHubsOwnExamples(t *testing.T) {
	hub := githubtest.New(githubtest.Config{})
	run, stops := tour.Prepare(hub)
	x := &examples{description: loadDescription(t), hub: hub, run: run.ID}
	api := restClient(t, hub, run, x)
	withoutBody := []string{"OpenArtifact", "DeleteArtifact", "DeleteComment"}
	for _, stop := range stops {
		x.used = 0
		if _, err := stop.Call(t.Context(), api); err != nil || x.used == 0 && !slices.Contains(withoutBody, stop.Method) {
			t.Errorf("%s: error %v after %d examples", stop.Method, err, x.used)
		}
	}
}
