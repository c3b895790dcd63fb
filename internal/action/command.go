package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/evidence"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// named is the plans that a code names, and the run that made them.
type named struct {
	planner *evidence.Planner
	summary *run.Summary
	stage   run.Stage
}

// lookUp finds the plans with a code. Anyone's run can upload any name, so it
// takes the oldest from this repository's own workflow, which a copy cannot precede.
func lookUp(ctx context.Context, j *job, code string) (named, error) {
	list, err := j.store.Named(ctx, store.Set+code)
	if err != nil {
		return named{}, err
	}
	err = exit.Errorf(record.ReasonPlanDigest.ExitCode(), "no saved plan has the code %s. Check the code; if the plan has expired or its run was re-run, use the code of a new plan", code)
	for _, a := range slices.Backward(list) {
		var found named
		found, err = openSet(ctx, j, a, code)
		if err == nil {
			return found, nil
		}
	}
	return named{}, err
}

// openSet opens another run's artifact, if the gate trusts what GitHub says of that run.
func openSet(ctx context.Context, j *job, a store.Artifact, code string) (named, error) {
	planner, err := j.evidence.Planner(ctx, a.Info.RunID, j.in.ApplyOn)
	if err != nil {
		return named{}, err
	}
	if err := refusal(gate.TrustedRun(planner.Run)...); err != nil {
		return named{}, err
	}
	s, err := getSummary(ctx, j, a)
	if err != nil {
		return named{}, fmt.Errorf("%w. Give the command again and, if that fails too, make a new plan", err)
	}
	stage, ok := s.Stage(code)
	if !ok {
		return named{}, exit.Errorf(record.ReasonRevision.ExitCode(), "the plan %s is not in the artifact that bears its name. Find out who replaced it, and make a new plan", code)
	}
	if err := j.evidence.AddPull(ctx, planner, s.Run.Origin); err != nil {
		return named{}, err
	}
	return named{planner, s, stage}, refusal(gate.MadeBy(planner.Run, s.Run.Origin, s.Run.HeadSHA, s.Run.CheckoutSHA)...)
}

// orderForCommand makes the order of a run that a command started.
func orderForCommand(ctx context.Context, j *job) (*order, error) {
	code, badCode := j.evidence.Code(j.in.Code)
	if errors.Is(badCode, evidence.ErrNoCommand) {
		j.notice("There is nothing to do: " + badCode.Error() + ".")
		return nil, nil
	}
	// A stranger's comment gets no reply, and starts no job in the environment.
	who := j.evidence.Commander()
	access, err := j.api.Permission(ctx, who.Login)
	if err != nil || !access.CanWrite() {
		return nil, &exit.Error{Code: record.ReasonApproval.ExitCode(), Err: errors.Join(err,
			fmt.Errorf("%s is not known to have write access, and so cannot approve; ask somebody who has", who.Login))}
	}
	if badCode != nil {
		return nil, reply(ctx, j, &exit.Error{Code: exit.Usage, Err: badCode})
	}
	found, err := lookUp(ctx, j, code)
	if err == nil && found.stage.Mode != record.ByCommand {
		err = exit.Errorf(record.ReasonApproval.ExitCode(), "the plan %s has approval: %s, so no command approves it. Its run is %s", code, found.stage.Mode, found.planner.URL)
	}
	if err != nil {
		return nil, reply(ctx, j, err)
	}
	o := &order{Schema: orderSchema, ID: ledger.Nonce(), Code: code}
	return o, putSummary(ctx, j, store.Summary+o.ID, found.summary)
}

// reply says why a command leads nowhere, where it was given.
func reply(ctx context.Context, j *job, cause error) error {
	text := "⛔ **Nothing was applied:** " + md.Text(cause.Error()) + ". See " + md.Link("the run", j.gh.RunURL()) + "."
	j.tolerate("write the job summary", j.runner.Summary(text))
	respond(ctx, j, text)
	return cause
}

func respond(ctx context.Context, j *job, text string) {
	if c := j.gh.Event.Comment; c != nil && j.in.Comment {
		_, err := j.api.CreateComment(ctx, c.Issue, text)
		j.tolerate("reply to the command", err)
	}
}

// answer replies to a command that the gate refused, and reports whether the
// plans' own comment and status have any news. A command that is only held or
// repeated leaves the plans as they were, for the next person's.
func answer(ctx context.Context, j *job, s *run.Summary, receipts []*record.Receipt) (news bool) {
	var refusals []*record.Receipt
	for _, r := range receipts {
		if r.ExitCode != 0 {
			refusals = append(refusals, r)
		}
		news = news || r.Decision != record.DecisionHold && r.Reason != record.ReasonAlreadyUsed
	}
	if len(refusals) > 0 {
		respond(ctx, j, comment.Refusals(refusals))
	}
	if state := s.State(); news || state != run.Applied && state != run.Deferred && state != run.Recover {
		return news
	}
	// A job that was lost may have used the plans and told nobody.
	own := func(status github.Status) bool { return strings.EqualFold(status.Context, s.Run.Name) }
	statuses, err := j.api.StatusesUntil(ctx, s.Run.StatusCommit(), own)
	i := slices.IndexFunc(statuses, own)
	return err == nil && i >= 0 && statuses[i].State == "pending"
}

// reportCommand hands the named stage to the apply jobs.
func reportCommand(ctx context.Context, j *job, o *order, artifacts store.List) error {
	s, err := findSummary(ctx, j, artifacts, store.Summary+o.ID)
	if err != nil {
		return fmt.Errorf("%w; give the command again", err)
	}
	stage, ok := s.Stage(o.Code)
	if !ok {
		return exit.Errorf(exit.Unreadable, "the artifact %s was replaced, and lacks the plan %s; give the command again", store.Summary+o.ID, o.Code)
	}
	summarize(j, s)
	return errors.Join(planOutputs(j, s), stageOutputs(j, s, []run.Stage{stage}, ""))
}
