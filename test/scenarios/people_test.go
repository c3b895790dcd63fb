package scenarios_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

// play starts a run for a change, and plays it and its follow-ups.
func (m *team) play(change string, trigger githubtest.Trigger) *runtest.Run {
	return m.adopt(change, m.Start(m.caller, trigger))
}

func (m *team) adopt(change string, run *runtest.Run) *runtest.Run {
	m.runs, m.runsOf[change] = append(m.runs, run), append(m.runsOf[change], run)
	m.proceed(run)
	return run
}

// proceed plays a run until it ends or waits, and then the runs that it has started.
func (m *team) proceed(run *runtest.Run) {
	if len(m.runs) > 100 {
		m.ts.Fatalf("the runs do not stop:\n%s", run)
	}
	run.Play()
	for _, followUp := range m.FollowUps(m.caller) {
		m.adopt(m.changeOf(followUp.Play(), run), followUp)
	}
}

// changeOf returns the change on which a follow-up reports, else that of the run which started it.
func (m *team) changeOf(followUp, parent *runtest.Run) (change string) {
	for name, runs := range m.runsOf {
		if slices.Contains(runs, parent) {
			change = name
		}
	}
	for name, number := range m.pulls {
		if report := followUp.Step("report"); report != nil && strings.Contains(report.Outputs["comment-url"], fmt.Sprintf("/%d#", number)) {
			change = name
		}
	}
	return change
}

func (m *team) latest(change string) *runtest.Run {
	runs := m.runsOf[change]
	if len(runs) == 0 {
		m.ts.Fatalf("%s has no run", change)
	}
	return runs[len(runs)-1]
}

func (m *team) commit(branch, change string) {
	files, removed := m.files(change)
	m.Commit(branch, files, removed...)
}

func (m *team) open(args []string) {
	author, change := args[0], args[1]
	m.commit(change, change)
	m.pulls[change] = m.Hub.OpenPull(githubtest.Pull{Head: change, Author: author})
	m.play(change, githubtest.Trigger{Event: "pull_request", Pull: m.pulls[change]})
}

func (m *team) amend(args []string) {
	person, change := args[0], args[1]
	m.commit(change, args[2])
	m.play(change, githubtest.Trigger{Event: "pull_request", Pull: m.pulls[change], Actor: person})
}

func (m *team) review(args []string) { m.Hub.AddReview(m.pulls[args[1]], args[0], "APPROVED") }

func (m *team) merge(args []string) {
	if m.pulls[args[1]] == 0 {
		m.open(args)
	}
	push := m.Merge(m.pulls[args[1]], githubtest.Squash)
	push.Actor = args[0]
	if !slices.Contains(args[2:], "unnoticed") {
		m.play(args[1], push)
	}
}

func (m *team) push(args []string) {
	before := m.Hub.Tip("main")
	m.commit("main", args[1])
	m.play(args[1], githubtest.Trigger{Event: "push", Actor: args[0], Before: before})
}

func (m *team) queue(changes []string) {
	push := githubtest.Trigger{Event: "push", Actor: "merger", Before: m.Hub.Tip("main")}
	for _, change := range changes {
		tested := m.play(change, githubtest.Trigger{Event: "merge_group", Pull: m.pulls[change]})
		push.SHA = m.Hub.Merge(m.pulls[change], githubtest.MergeCommit, tested.SHA)
	}
	m.play(changes[len(changes)-1], push)
}

// waiter returns the newest run that waits for an environment, among those of the change that in= names.
func (m *team) waiter(environment string, options []string) *runtest.Run {
	runs := m.runs
	for _, option := range options {
		if change, ok := strings.CutPrefix(option, "in="); ok {
			runs = m.runsOf[change]
		}
	}
	for _, run := range slices.Backward(runs) {
		if run.Waiting() == environment {
			return run
		}
	}
	return nil
}

func (m *team) mustWait(environment string, options []string) *runtest.Run {
	run := m.waiter(environment, options)
	if run == nil {
		m.ts.Fatalf("no run waits for %s:\n%s", environment, m.runs[len(m.runs)-1])
	}
	return run
}

// code returns an environment's code in a run.
func (m *team) code(run *runtest.Run, environment string) string {
	var stages []struct {
		Environment string `json:"environment"`
		Seal        string `json:"seal"`
	}
	m.ts.Check(json.Unmarshal([]byte(run.Step("report").Outputs["matrix"]), &stages))
	for _, stage := range stages {
		if stage.Environment == environment {
			return stage.Seal[:16]
		}
	}
	m.ts.Fatalf("the run offers no plan:\n%s", run)
	return ""
}

func (m *team) approve(args []string) {
	run, comment := m.mustWait(args[1], args[2:]), ""
	if slices.Contains(args[2:], "code") {
		comment = m.code(run, args[1])
	}
	m.ts.Check(run.Approve(args[0], args[1], comment))
	m.proceed(run)
}

func (m *team) reject(args []string) {
	run := m.mustWait(args[1], args[3:])
	m.ts.Check(run.Reject(args[0], args[1], args[2]))
	m.proceed(run)
}

func (m *team) bypass(args []string) {
	run := m.mustWait(args[1], nil)
	m.Hub.SetRole(args[0], "admin")
	m.ts.Check(run.Bypass(args[0], args[1], "in a hurry"))
	m.proceed(run)
}

var command = regexp.MustCompile(`tfseal apply [0-9a-f]{16}`)

// say gives the command that tfseal's comment asks for first, else the one for the change's latest plan.
func (m *team) say(args []string) {
	person, change := args[0], args[1]
	var text string
	for _, comment := range m.Hub.Comments(m.pulls[change]) {
		if strings.HasPrefix(comment.Body, "<!-- tfseal:") {
			text = command.FindString(comment.Body)
		}
	}
	if text == "" {
		text = "tfseal apply " + m.latest(change).Step("report").Outputs["code"]
	}
	m.play("", githubtest.Trigger{Event: "issue_comment", Comment: m.Hub.AddComment(m.pulls[change], person, text)})
}

func (m *team) manual(args []string) {
	trigger := githubtest.Trigger{Event: "workflow_dispatch", Actor: args[0], Inputs: map[string]string{}}
	for _, pair := range args[1:] {
		name, value, _ := strings.Cut(pair, "=")
		trigger.Inputs[name] = value
	}
	m.adopt("manual", m.Start(runtest.LoadCaller("manual"), trigger))
}

func (m *team) rerun(args []string) {
	run := m.latest(args[1])
	if slices.Contains(args[2:], "failed") {
		run.RerunFailed(args[0])
	} else {
		run.RerunAll(args[0])
	}
	m.proceed(run)
}

func (m *team) cancel(args []string) {
	run := m.latest(args[0])
	run.Cancel()
	m.proceed(run)
}
