// Package policies_test plays examples/policies and its how-tos through the
// workflow. It is a package of its own because it links OPA.
package policies_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tfseal/tfseal/internal/policy/opa"
	"github.com/tfseal/tfseal/internal/terragrunt"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// Terragrunt starts this program as its relay to Terraform.
func TestMain(m *testing.M) {
	if terragrunt.IsRelay(os.Args[0]) {
		os.Exit(terragrunt.Relay(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// team is the example's repository, with a webhook on loopback.
type team struct {
	*runtest.World
	t      *testing.T
	files  testrig.Files
	caller *runtest.Caller
	// webhookStatus is what the webhook answers.
	webhookStatus int

	mu      sync.Mutex
	notices []string
}

// newTeam lays changes over the example's files.
func newTeam(t *testing.T, changes testrig.Files) *team {
	t.Parallel()
	m := &team{t: t, files: runtest.Example(t, "policies"), webhookStatus: http.StatusOK}
	for name, text := range changes {
		m.files[name] = text
	}
	m.World = runtest.New(t, githubtest.Config{Private: true}, m.files)
	m.caller = runtest.ParseCaller(m.files[".github/workflows/terraform.yml"])
	// This stands for the example's download.
	m.caller.Set("before-plan", lastingTemp(t)+`mkdir -p "$RUNNER_TEMP/bin" && ln -sf `+testrig.Set(t, "checks")+`/tflint "$RUNNER_TEMP/bin"`)
	m.Env = append(m.Env, "TFLINT_DISABLE_VERSION_CHECK=1")

	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.notices = append(m.notices, string(body))
		w.WriteHeader(m.webhookStatus)
	}))
	t.Cleanup(webhook.Close)
	m.Secrets["SLACK_WEBHOOK"] = webhook.URL + "/secret-path"
	m.Before = func(step *runtest.Step) {
		step.System.Rego, step.System.HTTP = opa.Evaluate, &http.Client{Transport: router{webhook, m.Hub.Client()}}
	}
	return m
}

// router sends a request to the webhook or else to the fake GitHub.
type router struct {
	webhook *httptest.Server
	github  *http.Client
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasPrefix(request.URL.String(), r.webhook.URL+"/") {
		return r.webhook.Client().Transport.RoundTrip(request)
	}
	return r.github.Transport.RoundTrip(request)
}

// lastingTemp starts a hook. It makes RUNNER_TEMP outlast the step, as it does on GitHub.
func lastingTemp(t *testing.T) string {
	return "export RUNNER_TEMP=" + testrig.TempDir(t) + "; echo \"RUNNER_TEMP=$RUNNER_TEMP\" >>\"$GITHUB_ENV\"\n"
}

// edited returns one of the repository's first files with a replacement.
func (m *team) edited(name, old, replacement string) testrig.Files {
	m.t.Helper()
	if !strings.Contains(m.files[name], old) {
		m.t.Fatalf("%s does not hold %q", name, old)
	}
	return testrig.Files{name: strings.Replace(m.files[name], old, replacement, 1)}
}

func (m *team) preview(pull int) *runtest.Run {
	return m.Start(m.caller, githubtest.Trigger{Event: "pull_request", Pull: pull}).Play()
}

func (m *team) merge(pull int) *runtest.Run {
	return m.Start(m.caller, m.Merge(pull, githubtest.Squash)).Play()
}

func (m *team) approve(run *runtest.Run, comment string) *runtest.Run {
	m.t.Helper()
	if err := run.Approve("reviewer", "production", comment); err != nil {
		m.t.Fatalf("%v\n%s", err, run)
	}
	return run.Play()
}

func (m *team) ended(run *runtest.Run, result string) {
	m.t.Helper()
	if run.Result != result {
		m.t.Fatalf("the run's result is %q, want %q:\n%s", run.Result, result, run)
	}
}

func (m *team) comment(pull int) (text string) {
	for _, comment := range m.Hub.Comments(pull) {
		text += comment.Body
	}
	return strings.ReplaceAll(text, `\`, "")
}

func (m *team) state() string {
	data, _ := os.ReadFile(m.States + "/app.tfstate") // there is none before an apply
	return string(data)
}

// noticed checks the notices since the last call, one pattern each.
func (m *team) noticed(patterns ...string) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.notices) != len(patterns) {
		m.t.Fatalf("the notices are %q, want %q", m.notices, patterns)
	}
	for i, pattern := range patterns {
		holds(m.t, m.notices[i], pattern)
	}
	m.notices = nil
}

func holds(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in:\n%s", part, text)
	}
}
