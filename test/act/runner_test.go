//go:build act && linux

package act

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// jobToken is every job's GITHUB_TOKEN, since act has only one. Jobs of
// different names never overlap, so each start grants it anew.
const jobToken = "token-of-the-running-job"

// hung is far longer than any run takes. It makes a hang print its log.
const hung = 25 * time.Minute

// script is one workflow run, and what people do during it.
type script struct {
	githubtest.Trigger
	// started is the run, if a job has dispatched it.
	started *githubtest.Run
	// stages are the environments of apply-1, apply-2 and so on.
	stages []string
	// waiting is called while a stage waits for its environment.
	waiting func(run *githubtest.Run, environment string) error
}

// runner does what GitHub does around a job and act does not: it waits for the
// environment, and hands out tokens with the job's permissions.
type runner struct {
	script
	t           *testing.T
	run         *githubtest.Run
	permissions func(job string) githubtest.Permissions

	mu sync.Mutex
	// jobs names the jobs in the order in which they started, one entry a leg.
	jobs []string
	// left holds, by job, the files in its workspace at its end.
	left  map[string][]string
	ended int

	log    string
	failed bool
}

type workflowFile struct {
	Jobs map[string]struct {
		Uses        string
		Permissions githubtest.Permissions
	}
}

func readWorkflow(t *testing.T, path ...string) (w workflowFile) {
	must(t, yaml.Unmarshal([]byte(testrig.Read(t, path...)), &w))
	return w
}

// play runs a workflow to its end. It fails the test if a job leaves a file of
// root's, or if the log holds the key.
func (w *world) play(s script) *runner {
	t := w.t
	s.Workflow = cmp.Or(s.Workflow, callerFile)
	r := &runner{script: s, t: t, run: s.started, left: map[string][]string{}}
	if r.run == nil {
		r.run = w.hub.StartRun(s.Trigger)
	}
	for _, caller := range readWorkflow(t, w.repo.Path(s.Workflow)).Jobs {
		file := filepath.Join(w.release, strings.TrimSuffix(strings.TrimPrefix(caller.Uses, "your-org/tfseal/"), "@v1"))
		if strings.HasPrefix(caller.Uses, "./") {
			file = w.repo.Path(caller.Uses)
		}
		called := readWorkflow(t, file)
		r.permissions = func(job string) githubtest.Permissions {
			if own := called.Jobs[job].Permissions; own != nil {
				return own
			}
			return caller.Permissions
		}
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /start/{job}", r.start)
	routes.HandleFunc("POST /end/{job}", r.end)
	server := httptest.NewServer(routes)

	ctx, cancel := context.WithTimeout(t.Context(), hung)
	defer cancel()
	log, err := w.act(ctx, r, server.URL).CombinedOutput()
	server.Close()
	ending := cmp.Or(ctx.Err(), err)
	r.log, r.failed = string(log), err != nil
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("act on %s ended with %v:\n%s", s.Event, ending, log)
		}
	})
	r.run.Complete(map[bool]string{false: "success", true: "failure"}[r.failed])

	if r.ended != len(r.jobs) {
		t.Errorf("%d jobs ended, of %q", r.ended, r.jobs)
	}
	if strings.Contains(r.log, w.key.String()) {
		t.Error("the log holds the key")
	}
	return r
}

// act has no server of its own running: the fake stores the artifacts too.
func (w *world) act(ctx context.Context, r *runner, testURL string) *exec.Cmd {
	t, home := w.t, testrig.TempDir(w.t)
	testrig.Write(t, home, testrig.Files{"event.json": string(r.run.Event())})
	variables := r.run.Job(githubtest.JobSpec{}).Variables()
	_, checkout, _ := strings.Cut(testrig.Read(t, w.release, callerFile), "uses: actions/checkout@")

	args := []string{
		r.Event, "--workflows", r.Workflow, "--eventpath", filepath.Join(home, "event.json"), "--actor", variables["GITHUB_ACTOR"],
		"--platform", "ubuntu-latest=localhost/runner", "--pull=false", "--rm", "--container-daemon-socket", "-",
		// With any option act sends a limit of 0 processes, which runc takes at its word.
		"--container-options", fmt.Sprintf("--pids-limit 4096 -v %q -v %q -v %q", w.repo.Dir+":/test/origin:ro", w.release+":/test/tfseal:ro", w.state+":"+stateDir),
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--action-offline-mode", "--no-skip-checkout",
		"--local-repository", "your-org/tfseal@v1=" + w.release,
		"--local-repository", "actions/checkout@" + strings.Fields(checkout)[0] + "=" + filepath.Join(testrig.Top(), "test/act/checkout"),
		"--secret", "GITHUB_TOKEN=" + jobToken, "--secret", "TFSEAL_KEY=" + w.key.String(),
		"--var", "TFSEAL_RECIPIENT=" + w.key.Recipient().String(),
		// Else act would hide a secret that tfseal printed.
		"--insecure-secrets",
		"--env", "TEST_URL=" + testURL, "--env", "SHA_REF=" + r.run.SHA, "--env", "AWS_EC2_METADATA_DISABLED=true",
	}
	for _, replacement := range w.vendoredActions {
		args = append(args, "--local-repository", replacement)
	}
	for name, value := range variables {
		if strings.HasPrefix(name, "GITHUB_") && name != "GITHUB_JOB" {
			args = append(args, "--env", name+"="+value)
		}
	}
	cmd := exec.CommandContext(ctx, filepath.Join(testrig.Set(t, "containers"), "act"), args...)
	cmd.Dir = w.repo.Dir
	cmd.Env = []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "DOCKER_HOST=" + fromScript(t, "TFSEAL_ACT_SOCKET"), "ACT_DISABLE_VERSION_CHECK=1",
		// The legs of a matrix share a map of local repositories, which act does not lock.
		"GOMAXPROCS=1",
	}
	return cmd
}

// start answers with the job's own variables, as lines for GITHUB_ENV.
func (r *runner) start(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := request.PathValue("job")
	spec := githubtest.JobSpec{Name: name, Token: jobToken, Permissions: r.permissions(name)}
	if err := r.admit(&spec); err != nil {
		r.t.Error(err)
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	r.jobs = append(r.jobs, name)
	for variable, value := range r.run.Job(spec).Variables() {
		if strings.HasPrefix(variable, "ACTIONS_") {
			fmt.Fprintf(w, "%s=%s\n", variable, value)
		}
	}
}

// admit gives an apply job its environment, once people have had their say.
func (r *runner) admit(spec *githubtest.JobSpec) error {
	var stage int
	if _, err := fmt.Sscanf(spec.Name, "apply-%d", &stage); err != nil {
		return nil //nolint:nilerr // no apply job
	}
	if stage > len(r.stages) {
		return fmt.Errorf("%s started, and the stages are %q", spec.Name, r.stages)
	}
	spec.Environment = r.stages[stage-1]
	if slices.Contains(r.jobs, spec.Name) || r.waiting == nil {
		return nil
	}
	r.run.Wait(spec.Environment)
	return r.waiting(r.run, spec.Environment)
}

// end reads lines of a file's owner and its path.
func (r *runner) end(_ http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := request.PathValue("job")
	listing, err := io.ReadAll(request.Body)
	if err != nil {
		r.t.Error(err)
	}
	r.ended++
	for line := range strings.Lines(string(listing)) {
		owner, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if r.left[name] = append(r.left[name], file); owner == "0" {
			r.t.Errorf("%s left %q to root", name, file)
		}
	}
}

// expect stops the test unless the run ended so, after these jobs.
func (r *runner) expect(failed bool, jobs string) {
	r.t.Helper()
	if got := strings.Join(r.jobs, " "); r.failed != failed || got != jobs {
		r.t.Fatalf("failed is %t after the jobs %q; want %t after %q", r.failed, got, failed, jobs)
	}
}
