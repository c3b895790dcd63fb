package action

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// leg is one job of the plan matrix, or of an environment's apply matrix.
type leg struct {
	Batch int `json:"batch"`
	// Name is unique in its matrix.
	Name        string `json:"name"`
	Environment string `json:"environment"`
	// Roots holds the folders, one a line.
	Roots string `json:"roots"`
	// Ref is the commit to check out, if that is not the run's own.
	Ref string `json:"ref,omitempty"`
	config.Job
	// Seal and URL, which is what the approver should read, are set for an apply.
	Seal string `json:"seal,omitempty"`
	URL  string `json:"url,omitempty"`
}

// legName names a job after the first of its roots.
func legName(first record.Root, roots int) string {
	if roots > 1 {
		first.Name += fmt.Sprintf(" and %d more", roots-1)
	}
	return first.String()
}

func newLeg(batch int, first record.Root, dirs []string, job config.Job) leg {
	return leg{Batch: batch, Name: legName(first, len(dirs)), Environment: first.Environment, Roots: strings.Join(slices.Compact(dirs), "\n"), Job: job}
}

func planLegs(o *order) []leg {
	var legs []leg
	for i, batch := range o.Batches {
		var dirs []string
		for _, t := range batch {
			dirs = append(dirs, t.Work.Config.Dir)
		}
		l := newLeg(i+1, batch[0].root(), dirs, batch[0].Work.Config.Job)
		l.Ref = batch[0].Ref
		if batch[0].Probe {
			l.Name += ", removed"
		}
		legs = append(legs, l)
	}
	return legs
}

func planMatrix(o *order) (string, error) {
	text, err := json.Marshal(planLegs(o))
	return string(text), err
}

// applyStage is one environment of the apply matrix.
type applyStage struct {
	Environment string `json:"environment"`
	Seal        string `json:"seal"`
	// Approval and Approvers only inform. The gate never takes them from here.
	Approval  record.Mode `json:"approval"`
	Approvers string      `json:"approvers"`
	Ref       string      `json:"ref"`
	URL       string      `json:"url"`
	Batches   []leg       `json:"batches"`
}

// stageOutputs tells the later jobs of this run which stages to apply.
func stageOutputs(j *job, s *run.Summary, stages []run.Stage, commentURL string) error {
	var matrix []applyStage
	for _, stage := range stages {
		entry := applyStage{
			Environment: stage.Environment, Seal: stage.Set.Seal(), Approval: stage.Mode, Approvers: strings.Join(stage.Approvers, " "),
			Ref: s.Run.CheckoutSHA, URL: cmp.Or(commentURL, s.Run.URL),
		}
		for i, batch := range stage.Batches {
			var dirs []string
			for _, seal := range batch {
				dirs = append(dirs, s.Plan(seal).Manifest.Context.RelativeDirectory)
			}
			first := s.Plan(batch[0])
			l := newLeg(i+1, first.Root, dirs, first.Job)
			l.Environment, l.Seal, l.Ref, l.URL = entry.Environment, entry.Seal, entry.Ref, entry.URL
			entry.Batches = append(entry.Batches, l)
		}
		matrix = append(matrix, entry)
	}
	var seal, code string
	if len(stages) == 1 {
		seal = stages[0].Set.Seal()
	}
	if len(s.Stages) == 1 {
		code = s.Stages[0].Code()
	}
	text, err := json.Marshal(matrix)
	if err != nil {
		return err
	}
	return j.outputs("matrix", string(text), "seal", seal, "code", code, "comment-url", commentURL)
}
