package action

import (
	"context"
	"slices"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/compare"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
)

func reviewedName(status, head string) string {
	return store.Reviewed + comment.Key(status) + "-" + head
}

// compareWithReviewed notes in each plan after a merge whether its pull request
// showed the same changes. It returns an error if on-difference refuses them.
func compareWithReviewed(ctx context.Context, j *job, s *run.Summary) error {
	if s.Run.Origin.Trigger() != onPush || s.Run.Preview != "" || len(s.Changed()) == 0 || s.Run.Name != s.Run.Scope.Workflow {
		return nil
	}
	reviewed := reviewedPlans(ctx, j, s.Run)
	merged := slices.ContainsFunc(s.Run.Changes, func(c schedule.Change) bool { return c.Pull != 0 })
	var different, unsure []string
	for i := range s.Plans {
		p := &s.Plans[i]
		if !p.Changes || p.Wait != nil {
			continue
		}
		shown, found := reviewed[p.Root.Key()]
		// A later wave reads outputs that the pull request could not show.
		newInputs := len(p.Manifest.Snapshot.Upstream) > 0 && (shown.Wait != nil || !found && s.Run.Origin.Follows != "")
		switch {
		case newInputs:
		case found && shown.Review != nil:
			p.Reviewed = new(compare.Reviews(shown.Review, p.Review))
		case merged:
			p.Warnings = append(slices.Clip(p.Warnings), "No plan of this root was found for the merged pull request, so tfseal cannot tell whether anyone has read these changes.")
		}
		switch {
		case p.Reviewed == nil || p.Reviewed.Outcome == compare.CannotTell:
			unsure = append(unsure, p.Root.String())
		case p.Reviewed.Outcome == compare.Different:
			different = append(different, p.Root.String())
		}
	}
	return refusal(gate.AsReviewed(j.in.OnDifference, different, unsure))
}

// mostCompared is how many pull requests' previews a run fetches, at two requests each.
const mostCompared = 20

// reviewedPlans returns, by root, the plan that the latest merged pull request showed.
func reviewedPlans(ctx context.Context, j *job, r run.Info) map[string]run.Plan {
	plans, seen := map[string]run.Plan{}, map[string]bool{"": true}
	for _, change := range slices.Backward(r.Changes) {
		if seen[change.Head] || len(seen) > mostCompared {
			continue
		}
		seen[change.Head] = true
		preview, err := previewOf(ctx, j, r.Name, change.Head)
		j.tolerate("fetch the plans that were reviewed for "+change.Head, err)
		for _, p := range preview {
			if _, known := plans[p.Root.Key()]; !known {
				plans[p.Root.Key()] = p
			}
		}
	}
	return plans
}

// previewOf takes only what a run of this repository made for that very commit.
func previewOf(ctx context.Context, j *job, status, head string) ([]run.Plan, error) {
	list, err := j.store.Named(ctx, reviewedName(status, head))
	for _, a := range list {
		if a.Info.RepositoryID == 0 || a.Info.HeadRepositoryID != a.Info.RepositoryID {
			continue
		}
		s, err := getSummary(ctx, j, a)
		if err != nil {
			return nil, err
		}
		if s.Run.HeadSHA == head && (a.Info.HeadSHA == head || a.Info.HeadSHA == s.Run.CheckoutSHA) {
			return s.Plans, nil
		}
	}
	return nil, err
}
