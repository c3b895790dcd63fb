package flows_test

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/testing/faketool"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

var (
	mostRoots    = flag.Int("roots", 1000, "how many roots the test of the token's hour changes")
	commandRoots = flag.Int("command-roots", 200, "the same, with approval: command")
)

// manyRoots opens a pull request that changes n roots. Only their number matters, so Terraform is a stand-in.
func manyRoots(t *testing.T, n int, caller string, inputs ...string) (s *scene, pull int, cloud *faketool.Cloud) {
	t.Helper()
	change := files{}
	for i := range n {
		maps.Copy(change, root(fmt.Sprintf("roots/r%04d", i), faketool.Resource("terraform_data", "a", "a")))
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

func TestThousandRootsFitTheTokensHour(t *testing.T) {
	t.Parallel()
	for caller, n := range map[string]int{"monorepo": *mostRoots, "command": min(*mostRoots, *commandRoots)} {
		t.Run(caller, func(t *testing.T) {
			s, pull, cloud := manyRoots(t, n, caller, "working-directory", "")
			s.Hub.SetRateLimit(1000)
			run := s.play(s.Merge(pull, githubtest.Squash))
			if caller == "command" {
				s.Hub.SetEnvironment(githubtest.Environment{Name: "production"})
				run = s.say(pull, "reviewer", "tfseal apply "+code(run)).Play()
			} else {
				s.approve(run, "")
			}
			s.applied(run)
			for i := range n {
				s.count(fmt.Sprint("applies of root ", i), int(cloud.Serial(fmt.Sprintf("r%04d", i))), 1)
			}
			t.Logf("%d roots took %d requests", n, s.Hub.Charged())
			s.lacks("the log", run.String(), "rate limit")
			s.has("the comment", s.comment(pull), fmt.Sprintf("%d of %d roots", n, n), "## ✅ Applied")
			if size := len(s.comment(pull)); size > 65536 || s.Hub.Charged() > 600 {
				t.Errorf("the comment has %d bytes, and the rollout took %d requests", size, s.Hub.Charged())
			}
		})
	}
}

func TestNothingStartsThatCouldNotBeRecorded(t *testing.T) {
	s, pull, cloud := manyRoots(t, 20, "monorepo")
	run := s.play(s.Merge(pull, githubtest.Squash))
	s.Hub.SetRateLimit(s.Hub.Charged() + 150)
	s.ended(s.approve(run, ""), runtest.Failure)
	s.has("the log", run.String(), "API requests left to record this apply")
	if cloud.Serial("r0000") != 1 {
		t.Fatal("nothing applied at all")
	}

	s.Hub.Advance(time.Hour)
	s.Hub.SetRateLimit(1000)
	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	for i := range 20 {
		s.count(fmt.Sprint("applies of root ", i), int(cloud.Serial(fmt.Sprintf("r%04d", i))), 1)
	}
}

func TestOneRefusedPlanStopsNoOtherOfItsJob(t *testing.T) {
	s, pull, cloud := manyRoots(t, 20, "monorepo")
	run := s.play(s.Merge(pull, githubtest.Squash))
	plan := s.artifact(run, "tfplan-production-roots_r0000")
	s.Hub.DeleteArtifact(plan.ID)
	s.ended(s.approve(run, ""), runtest.Failure)
	s.has("the comment", s.comment(pull), "19 of 20 roots applied")

	run.PutArtifact(plan.Name, plan.Zip)
	run.RerunFailed("author")
	s.applied(s.approve(run.Play(), ""))
	s.has("the notice", annotations(run.Step("apply"), "notice"), "1 of this job's 2 plans were applied before")
	for i := range 20 {
		s.count(fmt.Sprint("applies of root ", i), int(cloud.Serial(fmt.Sprintf("r%04d", i))), 1)
	}
}

func TestReplacedSetAppliesNothing(t *testing.T) {
	s, pull, cloud := manyRoots(t, 2, "monorepo")
	run := s.play(s.Merge(pull, githubtest.Squash))
	set := s.artifact(run, "tfset-")
	run.PutArtifact(set.Name, s.zip(files{"story.json": strings.Replace(s.unzip(set)["story.json"], `"needs_code":false`, `"needs_code":true`, 1)}))
	s.has("the log", s.refused(s.approve(run, ""), 41, "hold", "plan-digest").Log, "does not hold the set")
	s.count("applies", int(cloud.Serial("r0000")+cloud.Serial("r0001")), 0)
}
