// Package flows_test runs the action's jobs as GitHub would, with real git and
// real Terraform, and looks only at what users can see.
package flows_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

type files = testrig.Files

// oneRoot is the status of the callers that name the root infra.
const oneRoot = "tfseal (infra, production)"

var (
	public  = githubtest.Config{}
	private = githubtest.Config{Private: true}
)

// scene is a repository with one caller.
type scene struct {
	*runtest.World
	t      *testing.T
	caller *runtest.Caller
}

// newScene makes the test parallel. inputs are pairs of name and value for the caller.
func newScene(t *testing.T, config githubtest.Config, repository files, caller string, inputs ...string) *scene {
	t.Helper()
	t.Parallel()
	return sceneOf(t, config, repository, caller, inputs...)
}

func sceneOf(t *testing.T, config githubtest.Config, repository files, caller string, inputs ...string) *scene {
	t.Helper()
	s := &scene{World: runtest.New(t, config, repository), t: t, caller: runtest.LoadCaller(caller).Set(inputs...)}
	s.After = func(step *runtest.Step) {
		if len(step.Leftovers) > 0 {
			t.Errorf("%s left %q behind", step.Name, step.Leftovers)
		}
	}
	return s
}

// example is examples/one-root under one of the callers.
func example(t *testing.T, caller string, inputs ...string) *scene {
	t.Helper()
	return newScene(t, public, runtest.Example(t, "one-root"), caller, inputs...)
}

// infra is a repository whose one root has this body.
func infra(body string) files { return root("infra", body) }

func root(dir, body string) files {
	return files{dir + "/main.tf": fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = \"/var/tmp/tfseal-example/%s.tfstate\"\n  }\n}\n%s\n", filepath.Base(dir), body)}
}

func resource(name, input string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  input = %q\n}\n", name, input)
}

// another adds a resource to the root infra.
func another(name string) files { return files{"infra/" + name + ".tf": resource(name, name)} }

func merged(all ...files) files {
	sum := files{}
	for _, some := range all {
		for name, content := range some {
			sum[name] = content
		}
	}
	return sum
}

func onPull(number int) githubtest.Trigger {
	return githubtest.Trigger{Event: "pull_request", Pull: number}
}

var onPush = githubtest.Trigger{Event: "push"}

func (s *scene) play(trigger githubtest.Trigger) *runtest.Run {
	return s.Start(s.caller, trigger).Play()
}

// proposed opens a pull request that adds a resource, and plays its run.
func (s *scene) proposed(name string) (int, *runtest.Run) {
	pull := s.Propose(name, another(name))
	return pull, s.play(onPull(pull))
}

// landed squashes a pull request into main, and plays the push.
func (s *scene) landed(branch string, change files, removed ...string) (int, *runtest.Run) {
	pull := s.Propose(branch, change, removed...)
	return pull, s.play(s.Merge(pull, githubtest.Squash))
}

// approve has the reviewer approve what the run waits for, and plays on.
func (s *scene) approve(run *runtest.Run, comment string) *runtest.Run {
	s.t.Helper()
	if run.Waiting() == "" {
		s.t.Fatalf("the run waits for nothing:\n%s", run)
	}
	s.must(run.Approve("reviewer", run.Waiting(), comment))
	return run.Play()
}

// seed applies the checked-out commit's root with bare Terraform.
func (s *scene) seed(dir string) {
	s.t.Helper()
	clone := s.Origin.Clone()
	testrig.MustRun(s.t, clone.Path(dir), s.Env, "terraform", "init")
	testrig.MustRun(s.t, clone.Path(dir), s.Env, "terraform", "apply", "-auto-approve")
}

// before calls do ahead of each step with a name.
func (s *scene) before(name string, do func(*runtest.Step)) {
	earlier := s.Before
	s.Before = func(step *runtest.Step) {
		if earlier != nil {
			earlier(step)
		}
		if step.Name == name {
			do(step)
		}
	}
}

// hooked is the real tool, with something else happening around its apply.
type hooked struct {
	flow.Tool
	around func(apply func())
}

func (h hooked) Apply(ctx context.Context, o terraform.ApplyOptions) (result terraform.Result, err error) {
	h.around(func() { result, err = h.Tool.Apply(ctx, o) })
	return result, err
}

// aroundApply wraps the next terraform apply, and no later one.
func (s *scene) aroundApply(around func(apply func())) {
	used := false
	s.before("apply", func(step *runtest.Step) {
		if open := step.System.OpenTool; !used {
			used = true
			step.System.OpenTool = func(c terraform.Config) (flow.Tool, error) {
				tool, err := open(c)
				return hooked{tool, around}, err
			}
		}
	})
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// state is every state file's content.
func (s *scene) state() string {
	s.t.Helper()
	var all strings.Builder
	s.must(filepath.WalkDir(s.States, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(entry.Name(), ".tfstate") {
			all.WriteString(testrig.Read(s.t, path))
		}
		return err
	}))
	return all.String()
}

// stateOf is one state file's content, or "" if there is none.
func (s *scene) stateOf(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.States, name+".tfstate"))
	return string(data)
}

// comment is tfseal's one comment on a pull request.
func (s *scene) comment(pull int) string {
	s.t.Helper()
	own := slices.DeleteFunc(s.Hub.Comments(pull), func(c githubtest.Comment) bool {
		return c.Author.Login != githubtest.ActionsBot || !strings.HasPrefix(c.Body, "<!-- tfseal:")
	})
	if len(own) != 1 {
		s.t.Fatalf("pull request %d has %d comments by tfseal, want 1: %v", pull, len(own), own)
	}
	return own[0].Body
}

// status is the latest status of a name, as "state: description".
func (s *scene) status(commit, name string) string {
	for _, status := range slices.Backward(s.Hub.Statuses(commit)) {
		if status.Context == name {
			return status.State + ": " + status.Description
		}
	}
	return "none"
}

func (s *scene) head(pull int) string { return s.Hub.Pull(pull).HeadSHA }

func code(run *runtest.Run) string { return run.Step("report").Outputs["code"] }

func artifacts(run *runtest.Run, prefix string) []githubtest.Artifact {
	return slices.DeleteFunc(run.Artifacts(), func(a githubtest.Artifact) bool { return !strings.HasPrefix(a.Name, prefix) })
}

func (s *scene) artifact(run *runtest.Run, prefix string) githubtest.Artifact {
	s.t.Helper()
	found := artifacts(run, prefix)
	if len(found) != 1 {
		s.t.Fatalf("%d artifacts start with %s, want 1:\n%s", len(found), prefix, run)
	}
	return found[0]
}

func (s *scene) unzip(a githubtest.Artifact) files {
	s.t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(a.Zip), int64(len(a.Zip)))
	s.must(err)
	found := files{}
	for _, f := range archive.File {
		data, err := fs.ReadFile(archive, f.Name)
		s.must(err)
		found[f.Name] = string(data)
	}
	return found
}

func (s *scene) zip(content files) []byte {
	s.t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range content {
		w, err := archive.Create(name)
		s.must(err)
		_, err = io.WriteString(w, text)
		s.must(err)
	}
	s.must(archive.Close())
	return data.Bytes()
}

// receipts are a run's uploaded receipts, oldest first.
func (s *scene) receipts(run *runtest.Run) (all []*record.Receipt) {
	s.t.Helper()
	for _, a := range artifacts(run, "tfreceipt-") {
		r, err := record.ParseReceipt([]byte(s.unzip(a)["receipt.json"]))
		s.must(err)
		all = append(all, r)
	}
	return all
}

func (s *scene) receipt(run *runtest.Run) *record.Receipt {
	s.t.Helper()
	all := s.receipts(run)
	if len(all) == 0 {
		s.t.Fatalf("there is no receipt:\n%s", run)
	}
	return all[len(all)-1]
}

// planned lists the roots that a run's discover job chose.
func planned(run *runtest.Run) string {
	var roots []string
	for line := range strings.Lines(run.Step("discover").Log) {
		if name, ok := strings.CutPrefix(line, "To plan: "); ok {
			roots = append(roots, strings.TrimSpace(name))
		}
	}
	slices.Sort(roots)
	return strings.Join(roots, ", ")
}

func (s *scene) pullLink(number int) string { return fmt.Sprintf("/pull/%d)", number) }

type stage struct {
	Environment string `json:"environment"`
	Seal        string `json:"seal"`
}

// stages are the environments that a run set out to apply.
func stages(s *scene, run *runtest.Run) (all []stage) {
	s.t.Helper()
	s.must(json.Unmarshal([]byte(run.Output("stages")), &all))
	return all
}
