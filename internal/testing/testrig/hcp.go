package testrig

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// HCPToken is the only token that an HCP accepts, and HCPOrganization its only organization.
const (
	HCPToken        = "token-of-the-service"
	HCPOrganization = "acme"
)

// HCP stands in for HCP Terraform as a state store. It answers the calls that the
// cloud and remote backends make in local execution mode, as read in OpenTofu's
// source. It runs nothing, and any other call fails the test.
type HCP struct {
	// Host is the value for hostname.
	Host string

	t           testing.TB
	certificate string
	mu          sync.Mutex
	workspaces  map[string]*hcpWorkspace
}

type hcpWorkspace struct {
	name, mode string
	locked     bool
	state      []byte
}

// NewHCP starts a service with no workspace.
func NewHCP(t testing.TB) *HCP {
	t.Helper()
	h := &HCP{t: t, workspaces: map[string]*hcpWorkspace{}}
	server := httptest.NewTLSServer(h.routes())
	t.Cleanup(server.Close)
	h.Host = strings.TrimPrefix(server.URL, "https://")
	dir := TempDir(t)
	Write(t, dir, Files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	h.certificate = filepath.Join(dir, "ca.pem")
	return h
}

// Env makes a program trust the service, and gives it the token.
func (h *HCP) Env() []string {
	return []string{"SSL_CERT_FILE=" + h.certificate, "TF_TOKEN_" + strings.ReplaceAll(h.Host, ".", "_") + "=" + HCPToken}
}

// SetMode creates a workspace, or changes its execution mode.
func (h *HCP) SetMode(workspace, mode string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.workspaces[workspace] == nil {
		h.workspaces[workspace] = &hcpWorkspace{name: workspace}
	}
	h.workspaces[workspace].mode = mode
}

// State returns a workspace's state, which is empty until it is first written.
func (h *HCP) State(workspace string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.workspaces[workspace].state)
}

func (h *HCP) routes() http.Handler {
	const organization, workspace = "/api/v2/organizations/" + HCPOrganization, "/api/v2/workspaces/{id}"
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/"}`)
	})
	mux.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("GET "+organization+"/entitlement-set", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": {"id": "org", "type": "entitlement-sets", "attributes": {"operations": true, "state-storage": true}}}`)
	})
	mux.HandleFunc("GET "+organization+"/workspaces", h.list)
	mux.HandleFunc("GET "+organization+"/workspaces/{id}", h.in((*hcpWorkspace).show))
	mux.HandleFunc("GET "+workspace+"/tag-bindings", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data": []}`) })
	mux.HandleFunc("POST "+workspace+"/actions/{action}", h.in((*hcpWorkspace).lock))
	mux.HandleFunc("GET "+workspace+"/current-state-version", h.in((*hcpWorkspace).current))
	mux.HandleFunc("POST "+workspace+"/state-versions", h.in((*hcpWorkspace).store))
	mux.HandleFunc("GET /state/{id}", h.in(func(ws *hcpWorkspace, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(ws.state) }))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		h.t.Errorf("a state store is not asked to %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		w.Header().Set("TFP-API-Version", "2.6")
		w.Header().Set("Content-Type", "application/vnd.api+json")
		if r.URL.Path != "/.well-known/terraform.json" && r.Header.Get("Authorization") != "Bearer "+HCPToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// in finds a workspace by its name or its id.
func (h *HCP) in(serve func(*hcpWorkspace, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if ws := h.workspaces[strings.TrimPrefix(r.PathValue("id"), "ws-")]; ws != nil {
			serve(ws, w, r)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}
}

func (h *HCP) list(w http.ResponseWriter, _ *http.Request) {
	var all []string
	for _, ws := range h.workspaces {
		all = append(all, ws.document())
	}
	fmt.Fprintf(w, `{"data": [%s], "meta": {"pagination": {"current-page": 1, "total-pages": 1}}}`, strings.Join(all, ","))
}

func (ws *hcpWorkspace) document() string {
	return fmt.Sprintf(`{"id": "ws-%s", "type": "workspaces", "attributes": {"name": %[1]q, "execution-mode": %q, "operations": %t, "locked": %t, `+
		`"terraform-version": "latest", "tag-names": ["app"]}}`, ws.name, ws.mode, ws.mode != "local", ws.locked)
}

func (ws *hcpWorkspace) show(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"data": %s}`, ws.document())
}

func (ws *hcpWorkspace) lock(w http.ResponseWriter, r *http.Request) {
	wanted := r.PathValue("action") == "lock"
	if ws.locked == wanted {
		w.WriteHeader(http.StatusConflict)
		return
	}
	ws.locked = wanted
	ws.show(w, r)
}

func (ws *hcpWorkspace) current(w http.ResponseWriter, r *http.Request) {
	if ws.state == nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	fmt.Fprintf(w, `{"data": {"id": "sv-1", "type": "state-versions", "attributes": {"hosted-state-download-url": "https://%s/state/%s"}}}`, r.Host, ws.name)
}

// store takes the state inside the request, as older services do. The clients
// fall back to that on this very error.
func (ws *hcpWorkspace) store(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Data struct{ Attributes struct{ State []byte } }
	}
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case !ws.locked:
		w.WriteHeader(http.StatusConflict)
	case err != nil || request.Data.Attributes.State == nil:
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, `{"errors": [{"title": "invalid", "detail": "param is missing or the value is empty: state"}]}`)
	default:
		ws.state = request.Data.Attributes.State
		ws.current(w, r)
	}
}
