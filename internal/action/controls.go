package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

func readControls(ctx context.Context, j *job, c *flow.Checkout, named rules.Controls) (flow.Controls, error) {
	sets, err := j.policies.Read(ctx, c.Top, named.Policies)
	return flow.Controls{Policies: sets, Checks: named.Checks}, err
}

// controls returns the policies and checks in force, by the same files as the other rules.
func (s *source) controls(ctx context.Context, c *flow.Checkout, m *record.Manifest) (flow.Controls, error) {
	if len(s.files.All) == 0 {
		return flow.Controls{}, errors.New("the rules could not be read")
	}
	return readControls(ctx, s.job, c, s.files.Controls(m.Context.RelativeDirectory, s.environment()))
}

// failIfDenied keeps a plan that the gate would refuse from being offered for approval.
func failIfDenied(p *run.Plan) {
	if p.Denied() {
		p.Failure = fmt.Sprintf("A policy denies this plan: %s. Change the code, or first merge an exception in %s.",
			catalog.Few(p.Manifest.Contents.Controls.Denied), config.FileName)
	}
}

// compilePolicies fails a pull request that breaks the policies. It may touch no
// root, and would otherwise be merged and then fail every later plan.
func (p *preparing) compilePolicies(ctx context.Context) error {
	if p.o.Run.Origin.Trigger() != onPull {
		return nil
	}
	file, err := p.history.Checkout.Config()
	if err != nil || !slices.ContainsFunc(p.changed, file.HoldsRules) {
		return err
	}
	compiled := map[string]bool{"[]": true}
	for _, w := range p.history.Works {
		folders := file.Policies(w.Config.Dir, w.Config.Environment)
		key := fmt.Sprintf("%q", folders)
		if compiled[key] {
			continue
		}
		compiled[key] = true
		sets, err := p.policies.Read(ctx, p.history.Checkout.Top, []rules.PolicyFolders{{Commit: p.o.Run.CheckoutSHA, Folders: folders}})
		if err != nil {
			return err
		}
		_, err = p.sys.Rego.Evaluate(ctx, sets, w.Config.Dir, strings.NewReader("{}"))
		failure, ok := errors.AsType[*policy.Error](err)
		if ok && failure.Detail != "" {
			continue // it compiled, and failed only on the empty plan
		}
		if err != nil {
			return err
		}
	}
	return nil
}
