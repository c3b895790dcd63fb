package action

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/tfseal/tfseal/internal/notice"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// announce posts to the webhook where a run now stands. A failure to post changes nothing.
func announce(ctx context.Context, j *job, s *run.Summary) {
	event := eventOf(s)
	if j.in.NoticeWebhook == "" || s.Run.Preview != "" || event == "" {
		return
	}
	n := notice.Notice{Event: event, Repository: j.gh.Repository, URL: j.gh.RunURL()}
	for _, p := range s.Plans {
		line := fmt.Sprintf("%s: %s", p.Root, s.StateOf(p))
		switch {
		case p.Failed():
			n.Lines = slices.Insert(n.Lines, 0, line) // only the first lines are sent
		case p.Changes:
			c := p.Review.Counts
			n.Lines = append(n.Lines, fmt.Sprintf("%s, %d to add, %d to change, %d to destroy (%s)", line, c.ToAdd(), c.ToChange(), c.ToDestroy(), p.Review.Verdict))
		}
	}
	j.tolerate("post the notice", notice.Post(ctx, cmp.Or(j.sys.HTTP, http.DefaultClient), j.in.NoticeWebhook, n))
}

// eventOf is empty where there is no news: nothing changed, or another run has taken over.
func eventOf(s *run.Summary) notice.Event {
	waitsForPerson := func(stage run.Stage) bool { return stage.Mode != record.ByNobody && s.StageState(stage) == run.Waiting }
	wasApplied := func(p run.Plan) bool { return s.StateOf(p) == run.Applied }
	switch state := s.State(); {
	case slices.Contains([]run.State{run.Failed, run.Refused, run.Rejected, run.Recover, run.NotApplied}, state):
		return notice.Failed
	case state == run.Waiting && slices.ContainsFunc(s.Stages, waitsForPerson):
		return notice.Waiting
	case slices.ContainsFunc(s.Plans, wasApplied):
		return notice.Applied
	default:
		return ""
	}
}
