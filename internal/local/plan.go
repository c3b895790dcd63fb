package local

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Plan plans one root, shows its review and seals it into the folder dir. A
// plan that fails leaves that folder as it was.
func (s *Session) Plan(ctx context.Context, dir string) error {
	if err := checkFolder(dir); err != nil {
		return err
	}
	checkout, work, err := s.work(ctx, s.In.WorkingDirectory)
	if err != nil {
		return err
	}
	work.Controls, err = readControls(checkout, work.Config.Environment)
	if err != nil {
		return err
	}
	draft, err := s.Sys.Plan(ctx, s.In, checkout, work, dir)
	if err != nil {
		return err
	}
	defer draft.Close()

	var sealed *bundle.Bundle
	earlier, err := stage(dir, func(staging string) (err error) {
		sealed, err = draft.Seal(ctx, staging, func(m *record.Manifest) {
			m.Origin.Event, m.Terms.Approval = "local", record.ByFile
		})
		return err
	})
	if err != nil {
		return err
	}
	if err := render.Text(s.Out, draft.Review, s.Color); err != nil {
		return err
	}
	fmt.Fprintln(s.Out)
	s.describe(sealed)
	if sealed.Manifest.Contents.Encrypted {
		s.field("bundle", dir+" (encrypted)")
	} else {
		s.field("bundle", dir+" (not encrypted: it holds state and variables in clear)")
	}
	s.field("earlier", earlier)
	if denied := sealed.Manifest.Contents.Controls.Denied; len(denied) > 0 {
		return exit.Errorf(record.ReasonPolicy.ExitCode(), "this plan cannot be applied, since a policy denies it: %s", strings.Join(denied, ", "))
	}
	if sealed.Manifest.NeedsCode() {
		fmt.Fprintf(s.Out, "This verdict applies only if the approval holds the code: approve with --comment %s\n", record.Code(sealed.Seal))
	}
	return s.In.FailOnMet(draft.Review.Verdict)
}

// work describes the root in dir as the work tree's .tfseal.yml has it.
func (s *Session) work(ctx context.Context, dir string) (*flow.Checkout, flow.Work, error) {
	checkout, err := s.Sys.Locate(ctx, cmp.Or(dir, "."))
	if err != nil {
		return nil, flow.Work{}, err
	}
	cfg, err := checkout.Config()
	if err != nil {
		return nil, flow.Work{}, err
	}
	work, err := flow.OneWork(checkout, cfg, s.In.Environment, s.In.Workspace)
	work.Policy = policyOf(cfg, work.Config)
	return checkout, work, err
}

// policyOf shows values, since a terminal is not public.
func policyOf(cfg *config.File, root config.Root) review.Policy {
	p := cfg.Policy(root.Dir, cmp.Or(root.Environment, flow.DefaultEnvironment))
	p.Details = review.Values
	return p
}

// describe prints what identifies a plan.
func (s *Session) describe(b *bundle.Bundle) {
	m := b.Manifest
	head := m.Source.HeadSHA
	if m.Source.Dirty && head != flow.Unversioned {
		head += ", with uncommitted changes"
	}
	s.field("root", m.Root.String())
	s.field("verdict", string(m.Contents.Verdict))
	s.field("head", head)
	s.field("plan digest", m.Contents.PlanDigest)
	s.field("seal", b.Seal)
	s.field("code", record.Code(b.Seal))
	s.field("expires", m.Origin.ExpiresAt.Format(time.RFC3339))
}
