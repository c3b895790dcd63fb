package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/status"
)

// history is what the last week left on GitHub.
type history struct {
	runs        []github.Run // oldest first
	jobs        map[int64][]github.Job
	deployments []github.Deployment
	ledger      *ledger.State
}

// questions return nil if GitHub did what tfseal expects.
var questions = []struct {
	name string
	ask  func(history) error
}{
	{"readme-caller", history.readmeCaller},
	{"no-red-run", history.noRedRun},
	{"job-names", history.jobNames},
	{"plan-environment", history.planEnvironment},
	{"follow-up", history.followUp},
	{"ledger", history.ledgerIsWhole},
}

func judge(ctx context.Context, api *github.Client, out io.Writer) error {
	h, err := read(ctx, api)
	if err != nil {
		return err
	}
	var broken []string
	for _, q := range questions {
		if err := q.ask(h); err != nil {
			broken = append(broken, q.name)
			fmt.Fprintf(out, "BROKEN %-18s %v\n", q.name, err)
			continue
		}
		fmt.Fprintf(out, "ok     %s\n", q.name)
	}
	if len(broken) > 0 {
		return fmt.Errorf("GitHub does not behave as tfseal expects: %s", strings.Join(broken, ", "))
	}
	return nil
}

func read(ctx context.Context, api *github.Client) (h history, err error) {
	now := time.Now()
	h.runs, err = api.RunsCreated(ctx, now.AddDate(0, 0, -7), now.Add(time.Hour))
	if err != nil {
		return h, err
	}
	slices.SortFunc(h.runs, func(a, b github.Run) int { return int(a.ID - b.ID) })
	h.jobs = map[int64][]github.Job{}
	for _, r := range h.runs {
		h.jobs[r.ID], err = api.RunJobs(ctx, r.ID, r.Attempt)
		if err != nil {
			return h, err
		}
	}
	h.deployments, err = api.DeploymentsUntil(ctx, "deploy", nil)
	if err != nil {
		return h, err
	}
	h.ledger, err = ledger.New(api, time.Now).Read(ctx)
	return h, err
}

func (h history) applied(r github.Run, root string) bool {
	return slices.ContainsFunc(h.jobs[r.ID], func(j github.Job) bool {
		return strings.Contains(j.Name, "apply ("+root) && j.Conclusion == "success"
	})
}

func (h history) readmeCaller() error {
	if len(h.runs) == 0 || !h.applied(h.runs[0], "infra") {
		return errors.New(`the first run has no job "apply (infra ...)" that succeeded`)
	}
	return nil
}

func (h history) noRedRun() error {
	for _, r := range h.runs {
		if r.Conclusion != "success" || r.Attempt != 1 {
			return fmt.Errorf("%s is %s %s, in attempt %d", r.URL, r.Status, r.Conclusion, r.Attempt)
		}
	}
	return nil
}

func (h history) jobNames() error {
	for _, r := range h.runs {
		for _, j := range h.jobs[r.ID] {
			if strings.Contains(j.Name, "${{") || strings.Contains(j.Name, "https:") {
				return fmt.Errorf("a job is named %q", j.Name)
			}
		}
	}
	return nil
}

func (h history) planEnvironment() error {
	if slices.ContainsFunc(h.deployments, func(d github.Deployment) bool { return d.Environment == planEnvironment }) {
		return errors.New("a plan job recorded a deployment")
	}
	return nil
}

func (h history) followUp() error {
	isFollowUp := func(r github.Run) bool { return r.Event == "workflow_dispatch" && r.Actor.Type == "Bot" }
	followUps := slices.DeleteFunc(slices.Clone(h.runs), func(r github.Run) bool { return !isFollowUp(r) })
	if len(followUps) != 1 || !h.applied(followUps[0], "app") {
		return fmt.Errorf("the bot started %d runs; there must be one, which applied app", len(followUps))
	}
	return nil
}

func (h history) ledgerIsWhole() error {
	if h.ledger.Gap != 0 {
		return fmt.Errorf("an entry before deployment %d is missing or unreadable", h.ledger.Gap)
	}
	roots := status.Roots(h.ledger)
	for _, root := range roots {
		if root.Status != schedule.InStep {
			return fmt.Errorf("%s is %s", root.Root, root.Status)
		}
	}
	if !slices.ContainsFunc(roots, func(r status.Root) bool { return r.Root == "app" }) {
		return errors.New("it does not have app")
	}
	return nil
}
