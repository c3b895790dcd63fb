package actions

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// ErrEnterpriseServer means that the job runs on GitHub Enterprise Server.
var ErrEnterpriseServer = errors.New("GitHub Enterprise Server is not supported")

// Context is what the runner says about the job.
type Context struct {
	Repository      string // owner/name
	RepositoryID    int64
	RunID           int64
	Attempt         int
	Job             string
	EventName       string
	SHA             string // for pull_request, the test merge commit
	Ref             string
	RefName         string
	Actor           string // who started the first attempt
	ActorID         int64
	TriggeringActor string // who started this attempt
	WorkflowRef     string // owner/name/.github/workflows/file.yml@ref
	WorkflowPath    string // .github/workflows/file.yml
	ServerURL       string // no trailing slash
	APIURL          string // no trailing slash
	Workspace       string
	Temp            string
	RetentionDays   int // how long runs, statuses and artifacts last; 0 if the runner does not say
	Event           Event
}

// Context reads the job's variables and event. It fails if the repository,
// run, event or commit is missing; other absent values are left zero.
func (r *Runner) Context() (Context, error) {
	getenv := r.action.Getenv
	for _, name := range []string{"GITHUB_REPOSITORY", "GITHUB_RUN_ID", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_SHA"} {
		if getenv(name) == "" {
			return Context{}, fmt.Errorf("%s is not set: this must run as a step of a GitHub Actions job", name)
		}
	}
	job, err := r.action.Context()
	if err != nil {
		return Context{}, fmt.Errorf("reading the job's GITHUB_* variables and event: %w", err)
	}
	event, eventErr := readEvent(job.EventPath, job.EventName)
	repositoryID, repositoryErr := optionalID(getenv, "GITHUB_REPOSITORY_ID")
	actorID, actorErr := optionalID(getenv, "GITHUB_ACTOR_ID")
	if err := errors.Join(eventErr, repositoryErr, actorErr); err != nil {
		return Context{}, err
	}
	if repositoryID == 0 {
		repositoryID = event.Repository.ID
	}
	workflowRef := getenv("GITHUB_WORKFLOW_REF")
	return Context{
		Repository: job.Repository, RepositoryID: repositoryID,
		RunID: job.RunID, Attempt: int(job.RunAttempt), Job: job.Job,
		EventName: job.EventName, SHA: job.SHA, Ref: job.Ref, RefName: job.RefName,
		Actor: job.Actor, ActorID: actorID, TriggeringActor: job.TriggeringActor,
		WorkflowRef: workflowRef, WorkflowPath: workflowPath(workflowRef),
		ServerURL: strings.TrimRight(job.ServerURL, "/"), APIURL: strings.TrimRight(job.APIURL, "/"),
		Workspace: job.Workspace, Temp: getenv("RUNNER_TEMP"), RetentionDays: int(job.RetentionDays),
		Event: event,
	}, nil
}

// RunURL is the run's page, where a reviewer approves.
func (c Context) RunURL() string {
	return fmt.Sprintf("%s/%s/actions/runs/%d", c.ServerURL, c.Repository, c.RunID)
}

// Supported returns an error wrapping ErrEnterpriseServer unless the server is
// github.com, a ghe.com tenant or this machine.
func (c Context) Supported() error {
	server, err := url.Parse(c.ServerURL)
	if err != nil || server.Hostname() == "" {
		return fmt.Errorf("GITHUB_SERVER_URL %q is not a URL", c.ServerURL)
	}
	host := strings.ToLower(server.Hostname())
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") || IsLocal(host) {
		return nil
	}
	return fmt.Errorf("%w: %s lacks the artifact service that carries a plan between jobs; "+
		"use the tfseal plan, approve and apply commands there", ErrEnterpriseServer, host)
}

// IsLocal reports whether a lower-case host name or address means this machine.
func IsLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func optionalID(getenv func(string) string, name string) (int64, error) {
	text := getenv(name)
	if text == "" {
		return 0, nil
	}
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, not a number", name, text)
	}
	return id, nil
}

func workflowPath(ref string) string {
	parts := strings.SplitN(ref, "/", 3)
	if len(parts) < 3 {
		return ""
	}
	// A file's name may hold an @, so the longer separator is tried first.
	if path, _, ok := strings.Cut(parts[2], "@refs/"); ok {
		return path
	}
	path, _, _ := strings.Cut(parts[2], "@")
	return path
}
