package flows_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/faketool"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// manyRoots opens a pull request that changes n roots. Only their number matters, so Terraform is a stand-in.
func manyRoots(t *testing.T, n int, caller string, inputs ...string) (s *scene, pull int, cloud *faketool.Cloud) {
	t.Helper()
	change := files{}
	for i := range n {
		maps.Copy(change, root(fmt.Sprintf("roots/r%03d", i), faketool.Resource("terraform_data", "a", "a")))
	}
	s, cloud = newScene(t, private, files{"README.md": "Many roots."}, caller, inputs...), new(faketool.Cloud)
	testrig.Write(t, s.States, files{"terraform": "#!/bin/false\n"})
	s.Inputs["terraform-path"] = filepath.Join(s.States, "terraform")
	repo := faketool.NewRepo(s.Hub, s.Workspace())
	s.Before = func(step *runtest.Step) {
		step.System.OpenTool, step.System.OpenRepo = cloud.Opener(faketool.Hooks{}), repo.Open
	}
	s.Checkout = func(_, commit string, _ int) error {
		repo = faketool.NewRepo(s.Hub, s.Workspace())
		return repo.Checkout(commit)
	}
	return s, s.Propose("topic", change), cloud
}

func TestHundredRootsFitTheTokensHour(t *testing.T) {
	t.Parallel()
	for _, caller := range []string{"monorepo", "command"} {
		t.Run(caller, func(t *testing.T) {
			s, pull, cloud := manyRoots(t, 100, caller, "working-directory", "")
			s.ended(s.play(onPull(pull)), runtest.Success)
			preview := s.Hub.Count("/repos/")
			run := s.play(s.Merge(pull, githubtest.Squash))
			if caller == "command" {
				s.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
				run = s.say(pull, "reviewer", "tfseal apply "+code(run)).Play()
			} else {
				s.approve(run, "")
			}
			s.applied(run)
			for i := range 100 {
				s.count(fmt.Sprint("applies of root ", i), int(cloud.Serial(fmt.Sprintf("r%03d", i))), 1)
			}
			requests := s.Hub.Count("/repos/")
			t.Logf("%d requests, of which %d for the pull request's plans", requests, preview)
			if requests > 1000 {
				t.Errorf("the pull request and its apply took %d requests", requests)
			}
			s.has("the comment", s.comment(pull), "100 of 100 roots", "## ✅ Applied")
		})
	}
}

func TestMoreRootsThanAMatrixHolds(t *testing.T) {
	s, pull, _ := manyRoots(t, 260, "monorepo")
	run := s.play(onPull(pull))
	s.ended(run, runtest.Success)
	s.count("plan jobs", len(run.Steps("plan")), 130)
	s.exited(run.Step("report"), 0, "to-add", "260")
	s.has("the comment", s.comment(pull), "260 of 260 roots")
	if size := len(s.comment(pull)); size > 65536 {
		t.Errorf("the comment has %d bytes", size)
	}
}

func TestRerunGoesOnWithTheRootsThatAreLeft(t *testing.T) {
	s, pull, cloud := manyRoots(t, 20, "monorepo")
	run := s.play(s.Merge(pull, githubtest.Squash))
	// The first job has two roots, and cannot record the start of its second.
	s.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST statuses", Skip: 2})
	s.refused(s.approve(run, ""), 52, "hold", "already-used")
	s.has("the comment", s.comment(pull), "19 of 20 roots applied")

	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	s.has("the notice", annotations(run.Step("apply"), "notice"), "1 of this job's 2 plans were applied before")
	for i := range 20 {
		s.count(fmt.Sprint("applies of root ", i), int(cloud.Serial(fmt.Sprintf("r%03d", i))), 1)
	}
}

func TestReplacedSetAppliesNothing(t *testing.T) {
	s, pull, cloud := manyRoots(t, 2, "monorepo")
	run := s.play(s.Merge(pull, githubtest.Squash))
	set := s.artifact(run, "tfset-")
	run.PutArtifact(set.Name, s.zip(files{"story.json": strings.Replace(s.unzip(set)["story.json"], `"needs_code":false`, `"needs_code":true`, 1)}))
	s.has("the log", s.refused(s.approve(run, ""), 41, "hold", "plan-digest").Log, "does not hold the set")
	s.count("applies", int(cloud.Serial("r000")+cloud.Serial("r001")), 0)
}
