package flow

import (
	"cmp"
	"context"

	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// Unlock releases the lock that r asks for, if the gate finds it abandoned, and
// adds to r what it saw and did. The caller must have checked the approval.
func (s *System) Unlock(ctx context.Context, in *options.Values, c *Checkout, w Work, r *record.UnlockReceipt, running func(context.Context) ([]gate.RunningJob, error)) {
	temp, remove, err := s.PrivateDir()
	defer remove()
	session := s.newSession(in, w.Config.Dir, temp)
	if err == nil {
		r.Lock, err = session.findLock(ctx, c, w.with(in))
	}
	if err != nil {
		r.Checks = append(r.Checks, gate.StepFailed("read the lock", session.explain(err).Brief)...)
		return
	}

	holders := gate.Holders{Lock: r.Lock}
	holders.Jobs, holders.Err = running(ctx)
	r.Checks = append(r.Checks, gate.Abandoned(r.Request.LockID, holders)...)
	if len(r.Checks.Failed()) > 0 {
		return
	}
	if err := session.tool.ForceUnlock(ctx, r.Request.LockID); err != nil {
		r.Checks = append(r.Checks, gate.StepFailed("force-unlock", session.explain(err).Brief)...)
		return
	}
	r.Released = true
}

// findLock initializes a root as a plan would, and returns its state's lock or nil.
func (s *session) findLock(ctx context.Context, c *Checkout, w Work) (*record.Lock, error) {
	dir := c.Path(w.Config.Dir)
	chosen, err := s.choose(ctx, c, w)
	if err != nil {
		return nil, err
	}
	executable, err := s.toolForPlan(ctx, chosen, dir)
	if err != nil {
		return nil, err
	}
	varFiles := layered{w.Config.VarFiles, s.in.VarFiles}
	if err := s.open(executable.Path, dir, cmp.Or(w.Config.Workspace, s.getenv("TF_WORKSPACE")), varFiles.with(nil), nil); err != nil {
		return nil, err
	}
	backendConfig := layered{w.Config.BackendConfig, s.in.BackendConfig}
	if _, err := s.init(ctx, terraform.InitOptions{BackendConfig: backendConfig.with(nil)}); err != nil {
		return nil, err
	}
	lock, err := s.tool.HeldLock(ctx)
	if lock == nil {
		return nil, err
	}
	return &record.Lock{ID: lock.ID, Holder: s.redact(lock.Holder), Operation: s.redact(lock.Operation), Since: lock.Since()}, nil
}
