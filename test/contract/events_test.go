//go:build contract

package contract

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

type webhook struct {
	Name     string
	Examples []json.RawMessage
}

func webhooks(t *testing.T) []webhook {
	return installed[[]webhook](t, "@octokit/webhooks-examples/api.github.com/index.json")
}

// facts pairs what tfseal read with where the payload holds it.
func facts(name string, e actions.Event) map[[4]string]any {
	read := map[[4]string]any{}
	switch name {
	case "pull_request":
		p := e.PullRequest
		read = map[[4]string]any{
			{name, "number"}: p.Number, {name, "user", "id"}: p.Author.ID, {name, "user", "type"}: p.Author.Type,
			{name, "head", "sha"}: p.HeadSHA, {name, "head", "ref"}: p.HeadRef, {name, "head", "repo", "id"}: p.HeadRepositoryID,
			{name, "base", "sha"}: p.BaseSHA, {name, "base", "ref"}: p.BaseRef,
		}
	case "push":
		read = map[[4]string]any{{"before"}: e.Push.Before, {"after"}: e.Push.After, {"deleted"}: e.Push.Deleted, {"forced"}: e.Push.Forced}
	case "merge_group":
		g := e.MergeGroup
		read = map[[4]string]any{{name, "head_sha"}: g.HeadSHA, {name, "head_ref"}: g.HeadRef, {name, "base_sha"}: g.BaseSHA, {name, "base_ref"}: g.BaseRef}
	case "issue_comment":
		c := e.Comment
		read = map[[4]string]any{{"comment", "id"}: c.ID, {"comment", "body"}: c.Body, {"comment", "user", "login"}: c.User.Login, {"issue", "number"}: c.Issue}
	case "workflow_dispatch":
		for key, value := range e.Inputs {
			read[[4]string{"inputs", key}] = value
		}
	default:
		return nil
	}
	read[[4]string{"repository", "id"}], read[[4]string{"repository", "private"}] = e.Repository.ID, e.Repository.Private
	read[[4]string{"repository", "default_branch"}], read[[4]string{"sender", "login"}] = e.Repository.DefaultBranch, e.Sender.Login
	return read
}

func TestEveryRealPayloadIsRead(t *testing.T) {
	hub := githubtest.New(githubtest.Config{})
	hub.CommitTo("main", nil)
	env := must(hub.StartRun(githubtest.Trigger{Event: "push"}).Job(githubtest.JobSpec{}).Env(t.TempDir()))(t)
	runner, compared, total := actions.New(func(name string) string { return env[name] }, io.Discard), map[string]int{}, 0
	for _, hook := range webhooks(t) {
		for i, payload := range hook.Examples {
			env["GITHUB_EVENT_NAME"], total = hook.Name, total+1
			if err := os.WriteFile(env["GITHUB_EVENT_PATH"], payload, 0o600); err != nil {
				t.Fatal(err)
			}
			job, err := runner.Context()
			if err != nil {
				t.Errorf("%s %d: %v", hook.Name, i, err)
				continue
			}
			whole := parse[object](t, payload)
			for path, got := range facts(hook.Name, job.Event) {
				want := at(whole, slices.DeleteFunc(path[:], func(key string) bool { return key == "" })...)
				if number, ok := want.(float64); ok {
					want = int64(number)
				}
				if compared[hook.Name]++; fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%s %d: %v is %v, read as %v", hook.Name, i, path, want, got)
				}
			}
		}
	}
	if len(compared) != 5 {
		t.Errorf("compared only %v", compared)
	}
	t.Logf("%d payloads", total)
}

// shapes adds the path and type of every value in a payload.
func shapes(into map[string]bool, path string, value any) {
	into[fmt.Sprintf("%s %T", path, value)] = true
	switch value := value.(type) {
	case object:
		for key, inner := range value {
			shapes(into, path+"."+key, inner)
		}
	case []any:
		for _, inner := range value {
			shapes(into, path+"[]", inner)
		}
	}
}

func TestTheFakesPayloadsInventNothing(t *testing.T) {
	seen := map[string]bool{}
	for _, hook := range webhooks(t) {
		for _, payload := range hook.Examples {
			shapes(seen, hook.Name, parse[object](t, payload))
		}
	}
	// No example is of a comment on a pull request; the description has that field.
	link := loadDescription(t).follow(at(loaded.root, "components", "schemas", "issue", "properties", "pull_request"))
	if at(link, "properties", "html_url") != nil {
		shapes(seen, "issue_comment.issue.pull_request", object{"html_url": ""})
	}

	hub := githubtest.New(githubtest.Config{})
	hub.CommitTo("main", nil)
	pull := hub.OpenPull(githubtest.Pull{Head: "topic", HeadSHA: hub.CommitTo("topic", nil)})
	hub.SetLabels(pull, "label")
	comment := hub.AddComment(pull, "reviewer", "text")
	for _, event := range []string{"pull_request", "push", "merge_group", "issue_comment", "workflow_dispatch"} {
		ours := map[string]bool{}
		run := hub.StartRun(githubtest.Trigger{Event: event, Pull: pull, Comment: comment})
		shapes(ours, event, parse[object](t, run.Event()))
		for shape := range ours {
			if !seen[shape] {
				t.Errorf("no real payload has %s", shape)
			}
		}
	}
}
