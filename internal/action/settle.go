package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/ledger"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

// settle records where a run's plans stand, starts a follow-up run if more is
// due, and tells people. It returns the comment's address. Nothing that fails
// here changes the job's result.
func settle(ctx context.Context, j *job, s *run.Summary, more ...schedule.Step) string {
	ctx, cancel := detach(ctx)
	defer cancel()
	switch {
	case s.Run.Standalone || s.Run.Scope.Ref == "":
		s.Board.Apply(s.Update(), j.sys.Now())
	case s.Run.Preview != "":
		readBoard(ctx, j, s) // for the parked roots
		for i, p := range s.Plans {
			if row := s.Board.Rows[p.Root.Key()]; row != nil {
				s.Plans[i].Rejection = row.Rejection
			}
		}
	default:
		recordProgress(ctx, j, s, more)
		followUp(ctx, j, s)
		j.tolerate("sum up the ledger", j.ledger.Checkpoint(ctx, s.Run.HeadSHA))
	}
	summarize(j, s)
	return publishRun(ctx, j, s)
}

// readBoard gives the summary the board as it is now, and reports whether it could.
func readBoard(ctx context.Context, j *job, s *run.Summary) bool {
	state, err := j.ledger.Read(ctx)
	if err == nil {
		s.Board = state.Board(s.Run.Scope)
	}
	if s.Run.Tracked {
		j.tolerate("see which roots other runs have taken over", err)
	}
	return err == nil
}

func recordProgress(ctx context.Context, j *job, s *run.Summary, more []schedule.Step) {
	readable := readBoard(ctx, j, s)
	update := s.Update()
	update.Steps = append(update.Steps, more...)
	if !readable || len(update.Steps) == 0 {
		return
	}
	update.Changes = s.Run.Changes
	state, err := j.ledger.Write(ctx, s.Run.HeadSHA, ledger.Entry{Scope: s.Run.Scope, Update: update})
	j.tolerate("record what became of the plans, so the next run plans them again", err)
	if err == nil {
		j.publisher.EndRemovals(ctx, s.Run, s.Board, state.Board(s.Run.Scope))
		s.Board = state.Board(s.Run.Scope)
	}
}

// followUp starts the caller again if roots are due. A follow-up that gets no
// root any further, and that nobody has acted on, starts no other, so runs cannot loop.
func followUp(ctx context.Context, j *job, s *run.Summary) {
	r := s.Run
	due := s.Board.Due()
	if !r.Tracked && !r.Partial && s.State() == run.Deferred {
		s.FollowUp = &run.FollowUp{URL: r.URL, Obstacle: "Follow-up runs need the ledger: give the workflow the permission deployments: write."}
		return
	}
	if len(due) == 0 || s.Failed() && r.Origin.Trigger() == onPull || !s.Moved() && s.State() == run.Waiting {
		return
	}
	// A run can take a root only from an earlier run, or from itself.
	latest := slices.MaxFunc(due, func(a, b *schedule.Row) int { return int(a.Run - b.Run) }).Run
	s.FollowUp = &run.FollowUp{URL: r.URLOf(max(latest, r.Origin.RunID))}
	switch {
	case s.Cancelled:
		s.FollowUp.Obstacle = "This run was cancelled, so it starts no other. The next push plans those roots too."
	case r.Origin.Follows != "" && !s.Moved() && !attended(j, s):
		s.FollowUp.Obstacle = "This follow-up run got no root any further, so it starts no other."
	default:
		dispatch(ctx, j, s)
	}
	if r.Partial && s.FollowUp.Obstacle != "" {
		s.FollowUp.URL = ""
		s.FollowUp.Obstacle = fmt.Sprintf("%s is due, and the next push or manual run plans it. %s", due[0].Root, s.FollowUp.Obstacle)
	}
}

// attended reports whether it took a person to get this job started: a command, a re-run or an approval.
func attended(j *job, s *run.Summary) bool {
	approved := func(stage run.Stage) bool {
		return stage.Mode != record.ByNobody && slices.ContainsFunc(stage.Set.Seals, func(seal string) bool { return s.Receipts[seal] != nil })
	}
	return j.gh.RunID != s.Run.Origin.RunID || j.gh.Attempt > 1 || slices.ContainsFunc(s.Stages, approved)
}

func dispatch(ctx context.Context, j *job, s *run.Summary) {
	value := strconv.FormatInt(s.Run.Origin.RunID, 10)
	if s.Run.Origin.Trigger() == onPull {
		value = fmt.Sprint("pull/", s.Run.Origin.PullRequest)
	}
	started, err := j.api.Dispatch(ctx, j.gh.WorkflowPath, s.Run.Branch, map[string]string{followUpInput: value})
	switch {
	case err == nil:
		s.FollowUp.URL = started.URL
		j.notice("A follow-up run plans what is due next: " + started.URL)
	case errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrInvalid):
		s.FollowUp.Obstacle = "To have follow-up runs start by themselves, give the workflow the permission actions: write, and a workflow_dispatch trigger with the input " + followUpInput + "."
	default:
		s.FollowUp.Obstacle = "A follow-up run could not be started: " + err.Error() + "."
	}
}

func summarize(j *job, s *run.Summary) {
	j.runner.Print(fmt.Sprintf("%s: %s. The job summary has the rest.", md.Plain(s.Run.Name), s.State()))
	var overview string
	if s.Run.Tracked && len(s.Board.Rows) > 1 {
		overview = comment.Overview(s.Run, s.Board)
	}
	if len(overview) > actions.MaxSummary/2 {
		overview = "There are too many roots to show here. Run `tfseal status`.\n"
	}
	j.tolerate("write the job summary", j.runner.Summary(comment.Markdown(s, actions.MaxSummary-1024-len(overview))+overview))
}

func publishRun(ctx context.Context, j *job, s *run.Summary) string {
	ctx, cancel := detach(ctx)
	defer cancel()
	url := j.publisher.Publish(ctx, s)
	announce(ctx, j, s)
	return url
}
