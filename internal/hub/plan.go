package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/record"
)

// plan plans a batch of an order. With no order it plans one root, and reports on it too.
func (j *job) plan(ctx context.Context) error {
	o, works, c, err := j.assignment(ctx)
	if err != nil {
		return err
	}
	if o == nil {
		return j.outputs("changes", "false", "seal", "", "matrix", "[]")
	}
	if len(works) > 1 {
		done, err := j.sys.Share(ctx, c)
		if err != nil {
			return err
		}
		defer done()
	}
	s := o.story(j.gh.Attempt)
	var failure error
	for _, w := range works {
		p, dir, err := j.planRoot(ctx, o, c, w)
		if err != nil {
			p = story.Plan{Root: w.Root(), Failure: err.Error()}
			j.runner.Error(actions.Annotation{Title: "The plan of " + w.Root().String() + " failed", Message: err.Error()})
			failure = cmp.Or(failure, exit.Quiet(exit.Code(err)))
		}
		if s.Plans = append(s.Plans, p); !o.Run.Standalone {
			if err := j.putResult(context.WithoutCancel(ctx), o, p, dir); err != nil {
				return err
			}
		}
	}
	if o.Run.Standalone {
		err := j.offer(ctx, o, s)
		return cmp.Or(failure, err)
	}
	if o.applies() {
		s.Run.Preview = "The report job's summary says what to approve."
	}
	j.summarize(s)
	if err := j.planOutputs(s); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	return j.failOn(s)
}

// assignment returns the order, this job's part of it, and the checkout. The
// order is nil where there is nothing to do.
func (j *job) assignment(ctx context.Context) (o *order, works []flow.Work, c *flow.Checkout, err error) {
	switch {
	case j.in.Order != "":
		o, _, err = j.fetchOrder(ctx)
	case j.commanded():
		j.notice("This run was started to apply a plan, so it makes none.")
	default:
		o, err = j.prepare(ctx, true)
	}
	if o == nil || err != nil {
		return nil, nil, nil, err
	}
	if works, err = o.batch(j.in.Batch); err != nil {
		return nil, nil, nil, err
	}
	if c, err = j.sys.Locate(ctx, j.path(j.in.WorkingDirectory)); err != nil {
		return nil, nil, nil, err
	}
	if head := c.Head(ctx); head.Value != o.Run.CheckoutSHA {
		return nil, nil, nil, errors.Join(head.Err, exit.Errorf(exit.Usage,
			"the checkout is at %s, and discover's was at %s; check out the same commit in both jobs", head.Value, o.Run.CheckoutSHA))
	}
	return o, works, c, nil
}

// planRoot plans one root and uploads its bundle. The folder that it returns
// holds the review and, if there are changes, the manifest.
func (j *job) planRoot(ctx context.Context, o *order, c *flow.Checkout, w flow.Work) (p story.Plan, dir string, err error) {
	t := o.termsOf(w.Config.Environment)
	// Before the plan reads their outputs, so that an apply in between shows.
	upstream, err := j.upstreamMarks(ctx, o, w)
	if err != nil {
		return p, "", err
	}
	draft, err := j.draft(ctx, c, w)
	if err != nil {
		return p, "", err
	}
	defer draft.Close()
	p = story.Plan{Root: w.Root(), Changes: draft.Changes, Warnings: draft.Warnings, Review: draft.Review}
	if dir, err = j.scratch(); err != nil {
		return p, "", err
	}
	if !p.Changes {
		return p, dir, bundle.WriteFile(filepath.Join(dir, bundle.ReviewFile), p.Review.WriteJSON)
	}

	b, err := draft.Seal(ctx, dir, func(m *record.Manifest) {
		m.Origin = o.Run.Origin
		m.Origin.Attempt = j.gh.Attempt
		m.Source.HeadSHA, m.Source.BaseSHA = o.Run.HeadSHA, o.Run.BaseSHA
		m.Terms = record.Terms{Approval: t.Mode, RequireCode: j.in.RequireCode && t.Mode == record.ByEnvironment}
		m.Snapshot = j.snapshot(ctx, t)
		m.Snapshot.Upstream = upstream
	})
	if err != nil {
		return p, "", err
	}
	defer os.Remove(b.PayloadPath())
	p.Seal, p.Manifest, p.Artifact = b.Seal, b.Manifest, j.rootArtifact(planPrefix, p.Root, record.Code(b.Seal))
	j.runner.Print(fmt.Sprintf("%s\nhead:        %s\nplan digest: %s\nseal:        %s", p.Root, o.Run.HeadSHA, b.Manifest.Contents.PlanDigest, b.Seal))

	files := []string{bundle.ManifestFile, bundle.ReviewFile, bundle.SealedPayload}
	if o.Plaintext {
		files = append(files, bundle.PlainPayload)
	} else if o.applies() && !b.Manifest.Contents.Encrypted {
		return p, "", exit.Errorf(exit.Usage, "encryption-recipient: this job has none, and the repository is public; pass it to the plan job too")
	}
	return p, dir, j.put(ctx, p.Artifact, j.in.RetentionDays, dir, files...)
}

// draft plans a root and logs its review.
func (j *job) draft(ctx context.Context, c *flow.Checkout, w flow.Work) (*flow.Draft, error) {
	if ctx.Err() != nil {
		return nil, errors.New("the job was cancelled")
	}
	draft, err := j.sys.Plan(ctx, j.in, c, w)
	if err != nil {
		return nil, err
	}
	log := j.runner.Group("Review of " + w.Root().String())
	j.tolerate("log the review", errors.Join(render.Text(log, draft.Review, false), log.Close()))
	return draft, nil
}

func (j *job) upstreamMarks(ctx context.Context, o *order, w flow.Work) ([]record.Mark, error) {
	if !o.applies() {
		return nil, nil
	}
	var marks []record.Mark
	for _, root := range w.Upstream {
		mark, err := journal.Deployments{API: j.api}.Mark(ctx, root)
		if err != nil {
			return nil, fmt.Errorf("find when %s, which this root depends on, was last applied: %w", root, err)
		}
		marks = append(marks, record.Mark{Root: root, Apply: mark})
	}
	return marks, nil
}

// snapshot notes the reviews that the environment already has in this run,
// none of which can be meant for a plan that is not sealed yet.
func (j *job) snapshot(ctx context.Context, t terms) record.Snapshot {
	if t.Mode != record.ByEnvironment {
		return record.Snapshot{}
	}
	approvals, err := j.api.Approvals(ctx, j.gh.RunID)
	j.tolerate("read this run's approvals, so the approval must hold the code", err)
	return record.Snapshot{Read: err == nil, Entries: entriesFor(approvals, t.Environment)}
}

// entriesFor returns the reviews of one environment.
func entriesFor(approvals []github.Approval, environment string) []record.ApprovalEntry {
	var entries []record.ApprovalEntry
	for _, a := range approvals {
		i := slices.IndexFunc(a.Environments, func(e github.EnvironmentRef) bool { return strings.EqualFold(e.Name, environment) })
		if i >= 0 {
			entries = append(entries, record.ApprovalEntry{
				State: a.State, User: record.User(a.User), Comment: a.Comment, EnvironmentID: a.Environments[i].ID, Environment: a.Environments[i].Name,
			})
		}
	}
	return entries
}

// failOn applies fail-on to the plans that have something to apply.
func (j *job) failOn(s *story.Story) error {
	if len(s.Changed()) == 0 || s.Failed() {
		return nil
	}
	return j.in.FailOnMet(s.Verdict())
}
