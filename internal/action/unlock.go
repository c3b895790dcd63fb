package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/oidc"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// unlocking is a job of a manual run that releases one root's state lock.
type unlocking struct {
	*job
	checkout *flow.Checkout
	work     flow.Work
	facts    gate.Unlock
}

// startUnlocking finds the one root that the inputs name.
func startUnlocking(ctx context.Context, j *job) (*unlocking, error) {
	if j.in.Unlock == "" {
		return nil, exit.Errorf(exit.Usage, "unlock: it is empty; give the lock's id, from the message of the run that found the state locked")
	}
	c, err := j.sys.Locate(ctx, j.path(j.in.WorkingDirectory))
	if err != nil {
		return nil, err
	}
	k, err := catalog.New(c, j.in, j.in.WorkingDirectory != "")
	if err != nil {
		return nil, err
	}
	keys, _ := k.Named()
	works := slices.DeleteFunc(slices.Clone(k.Works), func(w flow.Work) bool { return !keys[w.Root().Key()] })
	if len(works) != 1 {
		var known []string
		for _, w := range k.Works {
			known = append(known, w.Root().String())
		}
		return nil, exit.Errorf(exit.Usage, "unlock: the root and environment must name one root, and they name %d. The roots are %s.", len(works), catalog.Few(known))
	}
	repository, err := j.api.Repository(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the default branch: %w", err)
	}
	return &unlocking{job: j, checkout: c, work: works[0], facts: gate.Unlock{
		Request:    record.UnlockRequest{Root: works[0].Root(), LockID: j.in.Unlock, Requester: j.evidence.Actor(), Job: j.self()},
		Here:       gate.Here{Event: j.gh.EventName, Environment: j.in.Environment},
		Ref:        j.gh.Ref,
		DefaultRef: "refs/heads/" + repository.DefaultBranch,
	}}, nil
}

// offerUnlock is discover's part: it shows the request, and describes the job that waits for approval.
func offerUnlock(ctx context.Context, j *job) error {
	u, err := startUnlocking(ctx, j)
	if err != nil {
		return err
	}
	if err := refusal(gate.UnlockOrigin(u.facts)...); err != nil {
		return err
	}
	r := u.facts.Request
	summary := fmt.Sprintf("### Release a state lock\n\n%s asks to release the lock %s of %s. Approve only if whoever holds it has stopped.\n\nThe code is %s.\n",
		md.Code(r.Requester.Login), md.Code(r.LockID), md.Code(r.Root.String()), md.Code(record.Code(r.Seal())))
	matrix, err := json.Marshal([]leg{newLeg(1, r.Root, []string{u.work.Config.Dir}, u.work.Config.Job)})
	if err != nil {
		return err
	}
	return errors.Join(j.runner.Summary(summary), j.outputs("matrix", string(matrix), "code", record.Code(r.Seal())))
}

// unlock releases the lock if the gate agrees, and files a receipt either way.
func unlock(ctx context.Context, j *job) error {
	u, err := startUnlocking(ctx, j)
	if err != nil {
		return err
	}
	r := &record.UnlockReceipt{Schema: record.UnlockSchema, TfsealVersion: j.sys.Version, Request: u.facts.Request}
	u.facts.Authority.Err = u.readApproval(ctx, r)
	r.Mode, r.Checks = u.facts.Authority.Mode, gate.MayUnlock(u.facts)
	if len(r.Checks.Failed()) == 0 {
		j.sys.Unlock(ctx, j.in, u.checkout, u.work, r, u.otherJobs)
	}
	r.FinishedAt = j.sys.Now().UTC()

	ctx, cancel := detach(ctx)
	defer cancel()
	j.tolerate("keep the receipt", u.file(ctx, r))
	if !r.Released {
		return refusal(r.Checks...)
	}
	done := fmt.Sprintf("The lock %s of %s, which %s held, was released.", r.Lock.ID, r.Request.Root, r.Lock.Holder)
	j.notice(done)
	j.tolerate("write the job summary", j.runner.Summary(md.Text(done)+"\n"))
	return nil
}

func (u *unlocking) readApproval(ctx context.Context, r *record.UnlockReceipt) error {
	a, environment := &u.facts.Authority, r.Request.Root.Environment
	files, err := u.rules.Files(ctx, u.gh.SHA, record.EarlierRules{})
	if err != nil {
		return err
	}
	a.Rules, err = files.For(u.in, u.work.Config.Dir, environment)
	if err != nil {
		return err
	}
	if a.Mode == record.ByEnvironment {
		u.facts.Here.Claimed = u.evidence.SignedEnvironment(ctx, u.sys.Getenv, oidc.Options{HTTP: u.sys.HTTP, Sleep: u.sys.Sleep, Now: u.sys.Now})
		a.Reviews, r.Evidence, err = u.evidence.Reviews(ctx, environment)
		return err
	}
	requester := r.Request.Requester
	access, err := u.api.Permission(ctx, requester.Login)
	a.Command = gate.Command{User: record.User(access.User), CanWrite: access.CanWrite() && requester.Is(record.User(access.User))}
	return err
}

func (u *unlocking) otherJobs(ctx context.Context) ([]gate.RunningJob, error) {
	jobs, err := u.api.RunningJobs(ctx, u.gh.RunID)
	var running []gate.RunningJob
	for _, job := range jobs {
		running = append(running, gate.RunningJob{URL: job.URL, Started: job.Started})
	}
	return running, err
}

func (u *unlocking) file(ctx context.Context, r *record.UnlockReceipt) error {
	data, err := r.Encode()
	if err != nil {
		return err
	}
	name := rootArtifact(u.job, store.Unlock, r.Request.Root, record.Code(record.Digest(data)))
	path, saveErr := saveReceipt(u.job, name, data)
	putErr := u.store.PutFile(ctx, name, u.in.ReceiptRetentionDays, receiptFile, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	return errors.Join(saveErr, putErr, u.outputs("receipt-path", path))
}
