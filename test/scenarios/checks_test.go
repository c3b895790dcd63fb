package scenarios_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/status"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
)

func matches(pattern, text string) (bool, string) {
	return regexp.MustCompile(pattern).MatchString(text), text
}

func (m *team) waiting(args []string) (bool, string) {
	return m.waiter(args[0], args[1:]) != nil, m.runs[len(m.runs)-1].String()
}

func (m *team) state(args []string) (bool, string) {
	data, _ := os.ReadFile(path.Join(m.States, args[0]+".tfstate")) // A root that was never applied has none.
	holds, seen := matches(args[1], string(data))
	return holds, seen + m.runs[len(m.runs)-1].String()
}

func (m *team) said(change string) (text string) {
	for _, comment := range m.Hub.Comments(m.pulls[change]) {
		text += comment.Body + "\n"
	}
	return text
}

func (m *team) show(args []string) { m.ts.Logf("%s", m.said(args[0])) }

func (m *team) comment(args []string) (bool, string) { return matches(args[1], m.said(args[0])) }

func (m *team) lines(args []string) (bool, string) {
	text := m.said(args[0])
	return text != "" && len(regexp.MustCompile(`(?m)^.+$`).FindAllString(text, -1)) <= m.number(args[1]), text
}

func (m *team) summary(args []string) (bool, string) {
	var text string
	for _, step := range m.latest(args[0]).Steps("") {
		text += step.Summary
	}
	return matches(args[1], text)
}

// check matches the latest status "tfseal…" of a change's merge commit or, before the merge, of its head.
func (m *team) check(args []string) (bool, string) {
	pull := m.Hub.Pull(m.pulls[args[0]])
	commit := pull.HeadSHA
	if m.Hub.Issue(m.pulls[args[0]]).State != "open" {
		commit = pull.MergeSHA
	}
	for _, s := range slices.Backward(m.Hub.Statuses(commit)) {
		if !strings.HasPrefix(s.Context, ledger.StatusPrefix) {
			return matches(args[1], s.State+": "+s.Description)
		}
	}
	return false, "no status"
}

// status matches what tfseal status prints, with each run of spaces as one.
func (m *team) status(args []string) (bool, string) {
	token := m.runs[0].Job(githubtest.JobSpec{}).Token
	api, err := github.New(github.Options{Repository: m.Hub.Repository(), Token: token, APIURL: m.Hub.URL(), HTTP: m.Hub.Client()})
	m.ts.Check(err)
	state, err := ledger.New(api, m.Hub.Now).Read(m.t.Context())
	m.ts.Check(err)
	var table strings.Builder
	m.ts.Check(status.WriteTable(&table, status.Roots(state)))
	return matches(args[0], regexp.MustCompile(` +`).ReplaceAllString(table.String(), " "))
}

func (m *team) visible(args []string) (bool, string) {
	places := map[string]string{}
	for change := range m.pulls {
		places["the comment on "+change] = m.said(change)
	}
	for _, deployment := range m.Hub.Deployments() {
		places["the ledger"] += string(deployment.Payload)
	}
	for _, run := range m.runs {
		for _, step := range run.Steps("") {
			places["the step "+step.Name] += step.Log + step.Summary + fmt.Sprint(step.Outputs)
		}
		for _, artifact := range run.Artifacts() {
			archive, err := zip.NewReader(bytes.NewReader(artifact.Zip), int64(len(artifact.Zip)))
			m.ts.Check(err)
			for _, file := range archive.File {
				data, err := fs.ReadFile(archive, file.Name)
				m.ts.Check(err)
				places[artifact.Name+"/"+file.Name] += string(data)
			}
		}
	}
	for place, text := range places {
		if found, _ := matches(args[0], text); found {
			return true, "in " + place
		}
	}
	return false, "nowhere"
}

func (m *team) green([]string) (bool, string) {
	for _, run := range m.runs {
		if run.Result == runtest.Failure {
			return false, run.String()
		}
	}
	return true, "no run failed"
}

func (m *team) runCount(args []string) (bool, string) {
	return len(m.runs) == m.number(args[0]), fmt.Sprint(len(m.runs), " runs")
}
