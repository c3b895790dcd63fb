package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/redact"
)

// conclude says what became of a run's plans, also where no apply job ever ran.
func conclude(ctx context.Context, j *job) error {
	o, artifacts, err := getOrder(ctx, j)
	if err != nil {
		return err
	}
	s, err := findSummary(ctx, j, artifacts, store.Summary+o.ID)
	if err != nil {
		return fmt.Errorf("%w; the apply jobs' summaries say what happened, and to bring the comment up to date, re-run all jobs", err)
	}
	s.Stopped, s.Cancelled = j.anyFailed(), slices.Contains(j.in.Results, "cancelled")
	uses := ledger.NewUses(j.api, s.Run.HeadSHA, s.Run.Origin.RunID, j.gh.RunURL())
	receipts := catchUp(ctx, j, s, uses)
	if o.Code != "" && !answer(ctx, j, s, receipts) {
		return nil
	}
	if o.Code == "" && s.Stopped {
		recordRejections(ctx, j, s, uses)
	}
	noteFailedApplyJobs(ctx, j, s)
	return errors.Join(j.outputs("comment-url", settle(ctx, j, s)), exportsOf(s).set(j))
}

// catchUp adds to a summary what the commit's statuses and this run's receipts
// say has happened. It returns the receipts of this attempt.
func catchUp(ctx context.Context, j *job, s *run.Summary, uses *ledger.Uses) (latest []*record.Receipt) {
	err := uses.Refresh(ctx)
	j.tolerate("read which plans were applied", err)
	for _, p := range s.Changed() {
		if err == nil {
			s.Uses[p.Seal], s.Approvers[p.Seal] = uses.Of(ctx, p.Seal).State, uses.Approver(p.Seal)
		}
	}
	artifacts, err := j.store.Own(ctx)
	j.tolerate("list the receipts", err)
	for _, a := range artifacts.Matching(store.Receipt, "") {
		r, err := getReceipt(ctx, j, a)
		j.tolerate("read a receipt", err)
		if err != nil {
			continue
		}
		s.AddReceipt(r)
		if r.Job.Attempt == j.gh.Attempt {
			latest = append(latest, r)
		}
	}
	for seal, r := range s.Receipts {
		if a, err := artifacts.Find(store.Errors + record.Code(r.Digest)); err == nil {
			var diagnostics []record.Diagnostic
			j.tolerate("read the errors of an apply", j.store.GetFile(ctx, a, errorsFile, func(r io.Reader) error {
				return json.UnmarshalRead(io.LimitReader(r, record.MaxSize), &diagnostics)
			}))
			s.Errors[seal] = diagnostics
		}
	}
	return latest
}

func getReceipt(ctx context.Context, j *job, a store.Artifact) (receipt *record.Receipt, err error) {
	err = j.store.GetFile(ctx, a, receiptFile, func(r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, record.MaxSize+1))
		if err == nil {
			receipt, err = record.ParseReceipt(data)
		}
		return err
	})
	return receipt, err
}

// recordRejections keeps a reviewer's no where a re-run cannot make GitHub forget it.
func recordRejections(ctx context.Context, j *job, s *run.Summary, uses *ledger.Uses) {
	for _, stage := range s.Stages {
		if stage.Mode != record.ByEnvironment || s.StageState(stage) == run.Applied {
			continue
		}
		entries, err := j.evidence.Entries(ctx, stage.Environment)
		j.tolerate("see whether "+stage.Environment+" was rejected", err)
		for _, batch := range stage.Batches {
			var seals []string
			var entry *record.ApprovalEntry
			for _, seal := range batch {
				if found := gate.Rejection(s.Plan(seal).Manifest, entries); found != nil {
					entry = found
					if s.Uses[seal] != gate.Rejected && s.Uses[seal] != gate.Applied {
						seals = append(seals, seal)
					}
				}
			}
			if entry != nil {
				s.Rejections[stage.Environment] = schedule.Rejection{By: entry.User.Login, Reason: fmt.Sprintf("%.300s", new(redact.Secrets).Redact(entry.Comment))}
			}
			if len(seals) > 0 {
				j.tolerate("record the rejection", uses.Reject(ctx, ledger.StatusName(s.Plan(batch[0]).Root, len(batch)), seals, entry.User.Login))
			}
		}
	}
}
