package local

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// readControls reads the policies and checks of the checkout's folder from the work tree.
func readControls(checkout *flow.Checkout, environment string) (flow.Controls, error) {
	cfg, err := checkout.Config()
	if err != nil {
		return flow.Controls{}, err
	}
	environment = cmp.Or(environment, flow.DefaultEnvironment)
	controls := flow.Controls{Checks: cfg.Checks(checkout.Dir, environment)}
	folders := cfg.Policies(checkout.Dir, environment)
	if len(folders) == 0 {
		return controls, nil
	}
	set, err := policy.ReadFolders(os.DirFS(checkout.Top), folders)
	if err != nil {
		return controls, &exit.Error{Code: exit.Usage, Err: err}
	}
	controls.Policies = []policy.Set{set}
	return controls, nil
}

func controlsAtApply(_ context.Context, checkout *flow.Checkout, m *record.Manifest) (flow.Controls, error) {
	return readControls(checkout, m.Root.Environment)
}

// reviewWithPolicies reviews a plan's JSON. It keeps the JSON in memory only if a policy needs it.
func (s *Session) reviewWithPolicies(ctx context.Context, checkout *flow.Checkout, environment string, plan io.Reader, p review.Policy) (*review.Review, error) {
	controls, err := readControls(checkout, environment)
	if err != nil {
		return nil, err
	}
	if len(controls.Policies) == 0 {
		r, _, err := review.Plan(plan, p)
		return r, err
	}
	var kept bytes.Buffer
	r, secrets, err := review.Plan(io.TeeReader(plan, &kept), p)
	if err != nil {
		return nil, err
	}
	found, err := s.Sys.Evaluate(ctx, controls.Policies, checkout.Dir, &kept, p.Details, secrets)
	if err != nil {
		return nil, err
	}
	_, err = r.Add(p, secrets, found...)
	return r, err
}
