package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type workflowJob struct {
	Environment string
	Permissions githubtest.Permissions
	Steps       []struct{ With map[string]string }
}

// maintainer plays the real workflow's jobs against the fake.
type maintainer struct {
	t           *testing.T
	hub         *githubtest.Server
	run         *githubtest.Run
	jobs        map[string]workflowJob
	environment string
	openAttempt int
	summary     string
}

func newMaintainer(t *testing.T, switches githubtest.Switches) *maintainer {
	var workflow struct{ Jobs map[string]workflowJob }
	data, err := os.ReadFile("../../.github/workflows/live-check.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	hub, environment := githubtest.New(githubtest.Config{Switches: switches, RateLimit: 1000}), workflow.Jobs["gated"].Environment
	hub.SetRole("owner", "admin")
	hub.SetEnvironment(githubtest.Environment{Name: environment, Reviewers: []string{"owner"}, Teams: []githubtest.Team{{Slug: "platform"}}})
	hub.SetPusher(hub.CommitTo("main", nil), "owner")
	hub.SetWorkflow(".github/workflows/live-check.yml", githubtest.Workflow{Dispatch: true, Inputs: []string{"follow-up"}})
	hub.StartRun(githubtest.Trigger{Event: "pull_request", Pull: hub.OpenPull(githubtest.Pull{Head: "topic", HeadSHA: hub.CommitTo("topic", nil)})})
	run := hub.StartRun(githubtest.Trigger{Event: "workflow_dispatch", Actor: "owner", Workflow: ".github/workflows/live-check.yml"})
	return &maintainer{t: t, hub: hub, run: run, jobs: workflow.Jobs, environment: environment}
}

func (m *maintainer) job(name string) error {
	spec := m.jobs[name]
	job := m.run.Job(githubtest.JobSpec{Name: name, Environment: spec.Environment, Permissions: spec.Permissions})
	env, err := job.Env(m.t.TempDir())
	if err != nil {
		m.t.Fatal(err)
	}
	if name == "open" {
		m.openAttempt = m.run.Attempt()
	}
	for input, value := range spec.Steps[len(spec.Steps)-1].With {
		env["INPUT_"+strings.ToUpper(input)] = strings.ReplaceAll(value, "${{ needs.open.outputs.attempt }}", fmt.Sprint(m.openAttempt))
	}
	result := run(m.t.Context(), system{func(name string) string { return env[name] }, io.Discard, m.hub, m.hub.Sleep, m.hub.Now})
	if m.summary, err = job.Summary(); err != nil {
		m.t.Fatal(err)
	}
	return result
}

// follow does what each attempt asks for, and returns the last one's error.
func (m *maintainer) follow() error {
	for asked := "all jobs"; ; {
		if strings.Contains(asked, "all jobs") {
			if err := m.job("open"); err != nil {
				return err
			}
		}
		release := m.run.Approve
		if strings.Contains(asked, "Start all waiting jobs") {
			release = m.run.Bypass
		}
		if !m.run.Released(m.environment) {
			if err := release("owner", m.environment, fmt.Sprint("attempt ", m.run.Attempt())); err != nil {
				m.t.Fatal(err)
			}
		}
		err := m.job("gated")
		switch asked = fmt.Sprint(err); {
		case strings.Contains(asked, "Re-run all jobs"):
			m.run.RerunAll("owner")
		case strings.Contains(asked, "Re-run failed jobs"):
			m.run.RerunFailed("owner")
		default:
			return err
		}
	}
}

// answers reads the summary, from each question to its verdict and answer.
func (m *maintainer) answers() map[string]string {
	answers := map[string]string{}
	for line := range strings.Lines(m.summary) {
		if words := strings.Fields(line); strings.HasPrefix(line, "    ") {
			answers[words[1]] = words[0] + " " + strings.Join(words[2:], " ")
		}
	}
	return answers
}

func TestEachBehaviourChangesItsAnswersAndNoOthers(t *testing.T) {
	likely := newMaintainer(t, githubtest.Switches{})
	if err := likely.follow(); err != nil {
		t.Fatalf("%v\n%s", err, likely.summary)
	}
	t.Log(likely.summary)
	type changes = map[string]string
	const partial, whole = "partial-rerun-approvals", "whole-rerun-approvals"
	for switches, want := range map[githubtest.Switches]changes{
		{CamelCase: true, UnfinishedUploadFreesName: true, PageSize: 2, ApprovalsPaged: true}: {},

		{ApprovalsOldestFirst: true}:        {partial: "oldest first", whole: "oldest first"},
		{PartialRerunClearsApprovals: true}: {partial: "are gone"},
		{WholeRerunClearsApprovals: true}:   {whole: "are gone"},
		{RerunNeedsNoApproval: true}:        {partial: "BROKEN", whole: "BROKEN"},
		{Bypass: githubtest.BypassSkipped}:  {"bypass": "entry skipped"},
		{Bypass: githubtest.BypassApproved}: {"bypass": "entry approved"},
		{HideTeamReviewers: true}:           {"environment": "teams 0, without detail 1"},
		{RunHeadIsMergeCommit: true}:        {"pull-request-run": "BROKEN"},
		{RunPathHasRef: true}:               {"run": "ref: true", "partial-rerun-run": "ref: true"},
		{RerunMayRepeatNames: true}:         {"partial-rerun-name": "used again"},
		{PartialRerunHidesArtifacts: true}:  {"partial-rerun-artifacts": "BROKEN", "partial-rerun-name": "used again"},
		{RejectVersion4: true}: {
			"upload": "BROKEN", "taken-name": "BROKEN", "lost-reply": "BROKEN", "download": "BROKEN", "delete": "BROKEN",
			"partial-rerun-artifacts": "BROKEN", "partial-rerun-name": "BROKEN",
		},
	} {
		m := newMaintainer(t, switches)
		err, expected := m.follow(), likely.answers()
		if broken := strings.Contains(fmt.Sprint(want), "BROKEN"); broken != (err != nil) {
			t.Errorf("with %v expected: error %v", want, err)
		}
		maps.Copy(expected, want)
		for name, text := range expected {
			if got := m.answers()[name]; !strings.Contains(got, text) || want[name] != "" && got == likely.answers()[name] {
				t.Errorf("with %v expected: %s is %q, want %q", want, name, got, text)
			}
		}
	}
}

func TestARefusedRequestBreaksItsQuestion(t *testing.T) {
	for question, request := range map[string]string{
		"dispatch": "dispatches", "activity": "activity", "oidc-subject": "customization",
		"large-payload": "POST deployments", "job-deployment": "GET deployments",
	} {
		m := newMaintainer(t, githubtest.Switches{})
		m.hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: request, Times: githubtest.Always})
		if err := m.follow(); err == nil || !strings.HasPrefix(m.answers()[question], "BROKEN") {
			t.Errorf("%s is %q, with the error %v", question, m.answers()[question], err)
		}
	}
}

func TestAReadThatIsNotSeenToBeFreeIsBroken(t *testing.T) {
	m := newMaintainer(t, githubtest.Switches{})
	m.hub.SetRateLimit(0)
	if err := m.follow(); err == nil || !strings.HasSuffix(err.Error(), ": unchanged-read") {
		t.Errorf("got error %v", err)
	}
}

func TestAnUnprotectedEnvironmentStopsTheCheckAtOnce(t *testing.T) {
	m := newMaintainer(t, githubtest.Switches{})
	m.hub.SetEnvironment(githubtest.Environment{Name: m.environment})
	if err := m.follow(); err == nil || !strings.Contains(err.Error(), "with required reviewers") || m.hub.Count("POST") != 0 {
		t.Errorf("got error %v after %d writes", err, m.hub.Count("POST"))
	}
}

func TestTheWrongKindOfRerunIsNotTakenForAnAnswer(t *testing.T) {
	m := newMaintainer(t, githubtest.Switches{})
	m.run.RerunAll("owner")
	if err := m.follow(); err == nil || !strings.Contains(err.Error(), "start a new run") || m.hub.Count("POST") != 0 {
		t.Errorf("got error %v after %d writes", err, m.hub.Count("POST"))
	}
}

func TestTheManualNamesEveryQuestion(t *testing.T) {
	manual, err := os.ReadFile("../../docs/live-check.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range append([]round{{questions: openQuestions}}, rounds...) {
		for _, q := range r.questions {
			if !strings.Contains(string(manual), "`"+q.name+"`") {
				t.Errorf("docs/live-check.md lacks %s", q.name)
			}
		}
	}
}
