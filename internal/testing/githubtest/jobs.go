package githubtest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// JobSpec describes a job.
type JobSpec struct {
	Name         string
	Title        string // what the run's page shows; Name if empty
	Environment  string // created without rules if it is unknown
	NoDeployment bool   // the environment has deployment: false
	Permissions  Permissions
	Token        string // its GITHUB_TOKEN; made up if empty
}

// Job is one job of one attempt. Its Token is always set.
type Job struct {
	JobSpec

	id           int64
	started      time.Time
	conclusion   *string
	steps        []wireStep
	run          *Run
	attempt      int
	backendID    string
	runtimeToken string
	variables    map[string]string
	dir          string
	editClaims   func(*Claims)
}

// Job starts a job in the current attempt. A fork's pull request gets a read-only token.
func (r *Run) Job(spec JobSpec) *Job {
	s := r.server
	defer s.lock()()
	id := s.nextID()
	spec.Name, spec.Token = cmp.Or(spec.Name, "job"), cmp.Or(spec.Token, fmt.Sprintf("fake-job-token-%d", id))
	j := &Job{JobSpec: spec, id: id, started: s.stamp(), run: r, attempt: r.attempt, backendID: fmt.Sprintf("11111111-0000-4000-8000-%012d", id)}
	scope := `{"scp":"Actions.GenericRead:` + r.backendID() + ` Actions.Results:` + r.backendID() + `:` + j.backendID + `"}`
	j.runtimeToken = "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(scope)) + ".unsigned"

	forked := r.fork && r.trigger.Event == "pull_request"
	dependabot := r.actor.Login == Dependabot && spec.Permissions == nil // only its default token is read-only
	g := &grant{user: s.account(ActionsBot).User, job: spec.Name, permissions: maps.Clone(spec.Permissions), readOnly: forked || dependabot}
	s.tokens[spec.Token], s.jobs[j.runtimeToken] = g, j
	r.jobs = append(r.jobs, j)
	if spec.Environment != "" && spec.NoDeployment {
		s.environment(spec.Environment)
	} else if spec.Environment != "" {
		r.deploy(id, s.environment(spec.Environment), "queued")
	}

	j.variables = j.describe()
	asked := spec.Permissions == nil || spec.Permissions["id-token"] == "write"
	if asked && (!g.readOnly || forked && s.config.Switches.ForksGetOIDC) {
		j.variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = s.url + "/_services/idtoken?api-version=2.0"
		j.variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = j.runtimeToken
	}
	return j
}

// Finish ends the job: success, failure or cancelled.
func (j *Job) Finish(conclusion string) {
	defer j.run.server.lock()()
	j.conclusion = &conclusion
}

// FinishStep adds a step that has ended to what the API says of the job.
func (j *Job) FinishStep(name, conclusion string) {
	defer j.run.server.lock()()
	j.steps = append(j.steps, wireStep{name, len(j.steps) + 1, "completed", conclusion})
}

type wireStep struct {
	Name       string `json:"name"`
	Number     int    `json:"number"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

type wireJob struct {
	ID         int64      `json:"id"`
	Name       string     `json:"name"`
	Status     string     `json:"status"`
	Conclusion *string    `json:"conclusion"`
	URL        string     `json:"html_url"`
	Started    time.Time  `json:"started_at"`
	Runner     string     `json:"runner_name"`
	Steps      []wireStep `json:"steps,omitempty"`
}

func (s *Server) wireJob(j *Job) wireJob {
	status := "in_progress"
	if j.conclusion != nil {
		status = "completed"
	}
	return wireJob{j.id, cmp.Or(j.Title, j.Name), status, j.conclusion, s.page("/actions/runs/%d/job/%d", j.run.ID, j.id), j.started, "runner", j.steps}
}

func (s *Server) listJobs(c *call, r *Run) reply {
	attempt := int(c.id("attempt_number"))
	if attempt < 1 || attempt > r.attempt {
		return notFound()
	}
	jobs := newestFirst(r.jobs, func(j *Job) bool { return j.attempt == attempt })
	page, link := paginate(s, c, jobs)
	return answer(http.StatusOK, struct {
		Total int       `json:"total_count"`
		Jobs  []wireJob `json:"jobs"`
	}{len(jobs), each(page, s.wireJob)}).with("Link", link)
}

func (j *Job) describe() map[string]string {
	r, s := j.run, j.run.server
	v := map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": s.url, "GITHUB_API_URL": s.url,
		"GITHUB_REPOSITORY": s.config.Repository, "GITHUB_REPOSITORY_OWNER": s.owner(), "GITHUB_REPOSITORY_ID": strconv.Itoa(RepositoryID),
		"GITHUB_RUN_ID": strconv.FormatInt(r.ID, 10), "GITHUB_RUN_ATTEMPT": strconv.Itoa(j.attempt), "GITHUB_JOB": j.Name,
		"GITHUB_EVENT_NAME": r.trigger.Event, "GITHUB_SHA": r.SHA, "GITHUB_REF": r.Ref, "GITHUB_REF_NAME": r.refName(),
		"GITHUB_ACTOR": r.actor.Login, "GITHUB_ACTOR_ID": strconv.FormatInt(r.actor.ID, 10), "GITHUB_TRIGGERING_ACTOR": r.triggeringActor.Login,
		"GITHUB_WORKFLOW_REF":   s.config.Repository + "/" + r.trigger.Workflow + "@" + r.Ref,
		"GITHUB_RETENTION_DAYS": strconv.Itoa(s.config.RetentionDays),
		"ACTIONS_RESULTS_URL":   s.url + "/", "ACTIONS_RUNTIME_TOKEN": j.runtimeToken,
		"INPUT_GITHUB-TOKEN": j.Token,
	}
	if r.baseRef != "" {
		v["GITHUB_HEAD_REF"], v["GITHUB_BASE_REF"] = r.headRef, r.baseRef
	}
	return v
}

// Variables returns what the runner gives an action, with the token as the
// input github-token, except for the variables that name files and folders.
func (j *Job) Variables() map[string]string { return maps.Clone(j.variables) }

// Getenv reads one of Variables.
func (j *Job) Getenv(name string) string { return j.variables[name] }

// Env prepares a step: it writes the event and empty files for outputs and the
// summary into dir, and returns Variables with their paths. RUNNER_TEMP is dir.
// The caller adds GITHUB_WORKSPACE and the inputs.
func (j *Job) Env(dir string) (map[string]string, error) {
	v := j.Variables()
	j.dir, v["RUNNER_TEMP"] = dir, dir
	write := func(variable, name string, data []byte) error {
		v[variable] = filepath.Join(dir, name)
		return os.WriteFile(v[variable], data, 0o600)
	}
	return v, errors.Join(
		write("GITHUB_EVENT_PATH", "event.json", j.run.payload),
		write("GITHUB_OUTPUT", "output", nil), write("GITHUB_STEP_SUMMARY", "summary.md", nil))
}

// Summary returns the summary of the step that Env last prepared.
func (j *Job) Summary() (string, error) {
	data, err := os.ReadFile(filepath.Join(j.dir, "summary.md"))
	return string(data), err
}

// Outputs returns the outputs of the step that Env last prepared, read by the runner's rules.
func (j *Job) Outputs() (map[string]string, error) {
	data, err := os.ReadFile(filepath.Join(j.dir, "output"))
	if err != nil {
		return nil, err
	}
	outputs := map[string]string{}
	for rest := string(data); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, end, long := strings.Cut(line, "<<")
		if key, value, short := strings.Cut(line, "="); short && (!long || len(key) < len(name)) {
			outputs[key] = value
		} else if long {
			value, after, ended := strings.Cut("\n"+rest+"\n", "\n"+end+"\n")
			if !ended {
				return nil, fmt.Errorf("output %s has no end line", name)
			}
			outputs[name], rest = strings.TrimPrefix(value, "\n"), strings.TrimSuffix(after, "\n")
		} else if line != "" {
			return nil, fmt.Errorf("%q is not an output", line)
		}
	}
	return outputs, nil
}
