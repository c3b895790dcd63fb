package gate

import (
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
)

func TestAnApprovalFileThatChangedAuthorizesNothing(t *testing.T) {
	admitted := local().Authority.File
	for name, c := range map[string]struct {
		change func(*record.Approval)
		want   string
	}{
		"a new comment":    {func(a *record.Approval) { a.Comment, a.PlanDigest = "Read again", new(planDigest) }, "HEAD"},
		"put on hold":      {func(a *record.Approval) { a.Decision = record.Hold }, "HEAD, under another approval (HOLD, ACTIVE)"},
		"superseded":       {func(a *record.Approval) { a.Status = record.SupersededBy }, "HEAD, under another approval (APPLY, SUPERSEDED_BY_)"},
		"another revision": {func(a *record.Approval) { a.Revision = "NEWER" }, "NEWER, under another approval (APPLY, ACTIVE)"},
		"another source":   {func(a *record.Approval) { a.SourceDigest = "other" }, "HEAD, under another approval (APPLY, ACTIVE)"},
		"another plan":     {func(a *record.Approval) { a.PlanDigest = new("other") }, "HEAD, under another approval (APPLY, ACTIVE)"},
	} {
		now := *admitted
		c.change(&now)
		if got := AuthorizedRevision(admitted, &now); got != is(c.want) {
			t.Errorf("%s gives %+v", name, got)
		}
	}
	if got := AuthorizedRevision(nil, admitted); got == is("HEAD") {
		t.Error("a file that Admit never saw authorizes its revision")
	}
}

func TestOnlyTheFirstStartGoesOn(t *testing.T) {
	expect(t, First(Use{State: Unused}), applies)
	expect(t, First(Use{State: Applied, Where: "a rival"}),
		refused(52, "already-used", replan, failure{"earlier use of this seal, at the start", "none", "applied by a rival", "applies once"}))
}
