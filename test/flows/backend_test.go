package flows_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/pkg/record"
)

// store is a state server for Terraform's http backend.
type store struct {
	url string

	mu       sync.Mutex
	state    string
	holder   string
	readOnly bool
}

func newStore(t *testing.T) *store {
	s := new(store)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Method == http.MethodGet:
		_, _ = io.WriteString(w, s.state)
	case r.Method == http.MethodPost && s.readOnly:
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPost:
		s.state = string(body)
	case r.Method == "LOCK" && s.holder != "":
		w.WriteHeader(http.StatusLocked)
		_, _ = io.WriteString(w, s.holder)
	case r.Method == "LOCK":
		s.holder = string(body)
	default:
		s.holder = ""
	}
}

// with reads or changes the store while no request does.
func (s *store) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// root is the root infra with its state in the store.
func (s *store) root(locks bool, body string) files {
	settings := fmt.Sprintf("address = %q\n", s.url)
	if locks {
		settings += fmt.Sprintf("lock_address = %[1]q\nunlock_address = %[1]q\n", s.url)
	}
	return files{"infra/main.tf": "terraform {\nbackend \"http\" {\n" + settings + "}\n}\n" + body}
}

// routed reaches one server of the test's besides the fake GitHub.
type routed struct {
	url string
	hub *githubtest.Server
}

func (r routed) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasPrefix(request.URL.String(), r.url) {
		return http.DefaultTransport.RoundTrip(request)
	}
	return r.hub.RoundTrip(request)
}

func (s *scene) route(url string) {
	for _, name := range []string{"plan", "verify", "apply"} {
		s.before(name, func(step *runtest.Step) { step.System.HTTP = &http.Client{Transport: routed{url, s.Hub}} })
	}
}

func digest(text string) string { return record.Digest([]byte(text)) }

func TestHeldLockIsReportedAndThePlanStaysValid(t *testing.T) {
	backend := newStore(t)
	s := newScene(t, public, backend.root(true, resource("a", "a")), "pull-request", "lock-timeout", "0s")
	pull, run := s.proposed("extra")
	backend.with(func() {
		backend.holder = `{"ID":"lock-4711","Who":"colleague@laptop","Operation":"OperationTypeApply"}`
	})
	s.ended(s.approve(run, ""), runtest.Failure)
	s.exited(run.Step("apply"), 1, "decision", "hold", "reason", "locked", "apply-completed", "no")
	s.has("the comment", s.comment(pull), "lock-4711", "colleague@laptop")

	backend.with(func() { backend.holder = "" })
	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	s.equal("the first receipt's reason", string(s.receipts(run)[0].Reason), "locked")
}

func TestAppliesToALocklessBackendNeverOverlap(t *testing.T) {
	backend := newStore(t)
	s := newScene(t, public, backend.root(false, resource("a", "a")), "pull-request")
	_, first := s.proposed("first")
	pull, second := s.proposed("second")
	s.aroundApply(func(apply func()) {
		s.approve(second, "")
		apply()
	})
	s.applied(s.approve(first, ""))
	s.refused(second, 1, "hold", "locked")
	s.has("the comment", s.comment(pull), fmt.Sprintf("/actions/runs/%d", first.ID))

	second.RerunFailed("author")
	s.refused(s.approve(second.Play(), ""), 56, "re-plan", "stale")
	backend.with(func() {
		s.has("the state", backend.state, `"first"`)
		s.lacks("the state", backend.state, `"second"`)
	})
}

func TestLocklessBackendNeedsDeployments(t *testing.T) {
	backend := newStore(t)
	s := newScene(t, public, backend.root(false, resource("a", "a")), "one-root")
	s.before("apply", func(*runtest.Step) {
		s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST deployments", Times: githubtest.Always})
	})
	step := s.refused(s.approve(s.play(onPush), ""), 1, "hold", "failed")
	s.has("the summary", step.Summary, "deployments: write")
	backend.with(func() { s.equal("the state", backend.state, "") })
}
