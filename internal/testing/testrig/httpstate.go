package testrig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// HTTPState is a store for one state of the http backend, with its lock.
type HTTPState struct {
	url         string
	mu          sync.Mutex
	state, lock []byte
}

// NewHTTPState starts an empty store.
func NewHTTPState(t testing.TB) *HTTPState {
	s := &HTTPState{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// Backend returns the terraform block that keeps a root's state here.
func (s *HTTPState) Backend() string {
	return fmt.Sprintf("terraform {\n  backend \"http\" {\n    address = %[1]q\n    lock_address = %[1]q\n    unlock_address = %[1]q\n  }\n}\n", s.url)
}

// Lock takes the lock, as an apply that is then killed does.
func (s *HTTPState) Lock(id string, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lock = fmt.Appendf(nil, `{"ID": %q, "Operation": "OperationTypeApply", "Who": "runner@lost", "Created": %q}`, id, since.UTC().Format(time.RFC3339Nano))
}

// Locked reports whether anybody holds the lock.
func (s *HTTPState) Locked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lock != nil
}

// ServeHTTP releases the lock without looking at its id, as some real stores do.
func (s *HTTPState) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Method == http.MethodGet:
		_, _ = w.Write(s.state)
	case r.Method == http.MethodPost:
		s.state = body
	case r.Method == "UNLOCK":
		s.lock = nil
	case s.lock == nil:
		s.lock = body
	default:
		w.WriteHeader(http.StatusLocked)
		_, _ = w.Write(s.lock)
	}
}
