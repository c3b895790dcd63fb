package comment

import (
	"cmp"
	"fmt"
	"slices"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// hourglass starts each paragraph that asks for something.
const hourglass = "⏳ "

// stage says where an environment stands, and exactly what its approver should do.
func (s view) stage(stage run.Stage) string {
	name, code := md.Code(clip(stage.Environment)), md.Code(stage.Code())
	switch state := s.StageState(stage); {
	case state == run.Applied:
		return "✅ **Applied** to " + name + s.approvedBy(stage) + "."
	case state == run.Rejected:
		return "⛔ **Rejected** in " + name + rejectedBy(s.Rejections[stage.Environment]) + " To try again, make a new plan with a new commit or a manual run."
	case state == run.NotApplied && len(s.FailedSteps) > 0:
		return "⛔ **Not applied** to " + name + ", because a step failed first. Fix the cause, then re-run " + md.Link("the run", s.Run.URL) + " or push a new commit."
	case state == run.NotApplied:
		return "⛔ **Not applied** to " + name + ": a job was rejected, cancelled or failed first. " + md.Link("Open the run", s.Run.URL) + "."
	case state == run.Recover && !slices.ContainsFunc(stage.Set.Seals, func(seal string) bool { return s.Receipts[seal] != nil }):
		return "⛔ **Needs recovery** in " + name + ": an apply started and left no receipt. " + md.Link("Read its log", s.Run.URL) + ", check the state lock, then make a new plan."
	case state == run.Superseded:
		return "⛔ **Superseded** in " + name + s.partly(stage) + ": do not approve the plan with the code " + code + "."
	case state != run.Waiting:
		return "⛔ **" + capital(string(state)) + "** in " + name + s.partly(stage) + ". The cause and the next step are below."
	case stage.Mode == record.ByNobody && stage.Set.NeedsCode:
		return "⛔ **Will be held** in " + name + ": it applies without approval, but this plan needs a person to confirm its code, " + code + "."
	case stage.Mode == record.ByNobody:
		return hourglass + "**Applies without approval** to " + name + ". Code " + code + "."
	}
	return hourglass + "**Waiting for approval** of " + name + s.after(stage) + ". " + s.howToApprove(stage) + s.whoMayApprove(stage)
}

func (s view) howToApprove(stage run.Stage) string {
	code, link := md.Code(stage.Code()), md.Link("Review the deployment", s.Run.URL)
	switch {
	case stage.Mode == record.ByCommand && s.Run.Origin.PullRequest == 0:
		return "To approve, start the workflow by hand with the code " + code + "."
	case stage.Mode == record.ByCommand:
		return "To approve, comment " + md.Code("tfseal apply "+stage.Code()) + " on the pull request."
	case stage.Set.NeedsCode:
		return link + ", and **paste the code " + code + " into the approval comment**. An approval without it is refused."
	default:
		return link + " to approve (code " + code + ")."
	}
}

func (s view) whoMayApprove(stage run.Stage) string {
	text := ""
	if len(stage.Approvers) > 0 {
		text = " Only " + codeList(stage.Approvers) + " may approve."
	}
	var requesters []string
	for _, user := range s.Plan(stage.Set.Seals[0]).Manifest.Origin.Requesters {
		requesters = append(requesters, user.Login)
	}
	if !s.Run.SelfApproval && len(requesters) > 0 {
		text += " " + codeList(requesters) + " requested the change and cannot approve it."
	}
	return text
}

// after names the environment that must apply first, while it has not.
func (s view) after(stage run.Stage) string {
	i := slices.IndexFunc(s.Stages, func(other run.Stage) bool { return other.Environment == stage.Environment })
	if i < 1 || s.StageState(s.Stages[i-1]) == run.Applied {
		return ""
	}
	return ", once " + md.Code(clip(s.Stages[i-1].Environment)) + " has applied"
}

// partly keeps a stage that stopped from hiding the roots that did apply.
func (s view) partly(stage run.Stage) string {
	left := slices.DeleteFunc(slices.Clone(stage.Set.Seals), func(seal string) bool { return s.StateOf(s.Plan(seal)) == run.Applied })
	if done := len(stage.Set.Seals) - len(left); done > 0 {
		return fmt.Sprintf(", where %d of %d roots applied", done, len(stage.Set.Seals))
	}
	return ""
}

func (s view) approvedBy(stage run.Stage) string {
	for _, seal := range stage.Set.Seals {
		if who := cmp.Or(run.ApproverOf(s.Receipts[seal]), s.Approvers[seal]); who != "" {
			return ", approved by " + md.Code(clip(who))
		}
	}
	if stage.Mode == record.ByNobody {
		return ", approved by nobody"
	}
	return ""
}
