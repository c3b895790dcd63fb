package local

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/keep"
	"github.com/tfseal/tfseal/internal/source"
	"github.com/tfseal/tfseal/pkg/record"
)

// Ruling is what a reviewer says about a plan, or about a revision that has none yet.
type Ruling struct {
	Reviewer, Comment string
	// Decision is apply, hold or re-plan, or the record's own word for one.
	Decision string
	// Supersedes is an earlier approval file, or the digest of an earlier plan.
	Supersedes string
}

// Decisions lists what a reviewer can decide, as people type it.
var Decisions = []string{"apply", "hold", "re-plan"}

func parseDecision(text string) (string, error) {
	switch strings.ToUpper(strings.NewReplacer("-", "", "_", "").Replace(strings.TrimSpace(text))) {
	case "", record.Apply:
		return record.Apply, nil
	case record.Hold:
		return record.Hold, nil
	case "REPLAN", "REPLANREQUIRED":
		return record.ReplanRequired, nil
	default:
		return "", exit.Errorf(exit.Usage, "decision: %.80q is not one of %s", text, strings.Join(Decisions, ", "))
	}
}

// Approve writes an approval file. With no bundle it authorizes the working
// directory's revision, whose plan is then pending. Every record that it
// replaces is kept beside the new one.
func (s *Session) Approve(ctx context.Context, p Paths, ruling Ruling) error {
	decision, err := parseDecision(ruling.Decision)
	if err != nil {
		return err
	}
	if _, err := readApproval(p.Approval); err != nil && exists(p.Approval) {
		return exit.Errorf(exit.Usage, "approval: %s exists and is no approval record, so it was left alone; name another file", p.Approval)
	}
	if current, ok := keep.Successor(p.Approval); ok && exists(current) {
		return exit.Errorf(exit.Usage, "approval: names like %s are for the earlier versions of %s; name another file", p.Approval, current)
	}
	earlier, supersedes, err := superseded(ruling.Supersedes)
	if err != nil {
		return err
	}
	var approval *record.Approval
	var b *bundle.Bundle
	switch {
	case p.Bundle != "":
		b, err = openForApproval(p.Bundle, decision)
		if err == nil {
			approval = record.NewApproval(b.Manifest, b.Seal, "", "")
		}
	case decision == record.ReplanRequired:
		approval, err = s.pending(ctx, earlier)
	default:
		err = exit.Errorf(exit.Usage, "--bundle is missing: only --decision re-plan, for a revision whose plan is pending, does without one")
	}
	if err != nil {
		return err
	}
	approval.Reviewer, approval.Comment = strings.TrimSpace(ruling.Reviewer), ruling.Comment
	approval.Decision, approval.Supersedes = decision, supersedes
	if approval.PlanDigest != nil && *approval.PlanDigest == supersedes {
		return exit.Errorf(exit.Usage, "supersedes: %s names this very plan; name the earlier one", ruling.Supersedes)
	}

	// The earlier approval ends first, so that a failure leaves none too many.
	if earlier != nil && !strings.HasPrefix(earlier.Status, record.SupersededBy) {
		earlier.Status = record.SupersededBy + cmp.Or(record.Code(approval.Seal), approval.Revision)
		if err := s.writeApproval("superseded", ruling.Supersedes, earlier); err != nil {
			return err
		}
	}
	if err := s.writeApproval("approval", p.Approval, approval); err != nil {
		return err
	}
	if b == nil {
		s.field("head", approval.Revision)
		return nil
	}
	s.describe(b)
	if code := record.Code(b.Seal); decision == record.Apply && b.Manifest.NeedsCode() && !strings.Contains(strings.ToLower(ruling.Comment), code) {
		s.Sys.Warn("The verdict is do-not-apply, so apply will refuse this approval. To apply anyway, approve again with --comment " + code)
	}
	return nil
}

func (s *Session) writeApproval(role, path string, a *record.Approval) error {
	data, err := a.Encode()
	if err != nil {
		return err
	}
	kept, err := keep.Write(path, data)
	if err != nil {
		return err
	}
	s.field(role, fmt.Sprintf("%s (%s, %s)", path, a.Decision, a.Status))
	s.field("earlier", kept)
	return nil
}

// superseded reads --supersedes. A pending record hands on the plan that it superseded.
func superseded(name string) (file *record.Approval, planDigest string, err error) {
	if name == "" || record.IsDigest(name) {
		return nil, name, nil
	}
	if !exists(name) {
		return nil, "", exit.Errorf(exit.Usage, "supersedes: %.200q is neither a file nor a plan digest of 64 hex digits", name)
	}
	file, err = readApproval(name)
	if err != nil {
		return nil, "", exit.Errorf(exit.Unreadable, "supersedes: %w", err)
	}
	if file.PlanDigest == nil {
		return file, file.Supersedes, nil
	}
	return file, *file.PlanDigest, nil
}

// openForApproval refuses to approve what could never be applied. A damaged
// bundle can still be put on hold.
func openForApproval(dir, decision string) (*bundle.Bundle, error) {
	b, err := bundle.Open(dir)
	if err != nil || decision != record.Apply {
		return b, err
	}
	if mode := b.Manifest.Terms.Approval; mode != record.ByFile {
		return nil, exit.Errorf(exit.Usage, "bundle: this plan was made on GitHub with approval %.40q, where no file can approve it", mode)
	}
	if denied := b.Manifest.Contents.Controls.Denied; len(denied) > 0 {
		return nil, exit.Errorf(record.ReasonPolicy.ExitCode(), "a policy denies this plan (%.200s), and no approval overrides that; change the code or add an exception to .tfseal.yml, and plan again", strings.Join(denied, ", "))
	}
	if _, err := b.Review(); err != nil {
		return nil, fmt.Errorf("%w; plan again", err)
	}
	if found := b.Stored().Payload; found.Err != nil || found.Value != b.Manifest.Contents.PayloadDigest {
		return nil, fmt.Errorf("%w bundle: %s is missing, cut short or altered; plan again", record.ErrUnreadable, b.PayloadPath())
	}
	return b, nil
}

// pending describes the revision that is checked out. What only a plan can
// tell is taken from the earlier approval, or left empty.
func (s *Session) pending(ctx context.Context, earlier *record.Approval) (*record.Approval, error) {
	var was record.ExecutionContext
	if earlier != nil {
		was = earlier.Context
	}
	checkout, work, err := s.work(ctx, cmp.Or(s.In.WorkingDirectory, was.Directory))
	if err != nil {
		return nil, err
	}
	head := checkout.Head(ctx)
	if head.Err != nil {
		return nil, head.Err
	}
	scope, err := source.FindScope(checkout.Top, checkout.Dir, work.Scope)
	if err != nil {
		return nil, err
	}
	tree, err := source.Digest(checkout.Top, scope)
	if err != nil {
		return nil, err
	}
	a := record.NewApproval(&record.Manifest{Source: record.Source{HeadSHA: head.Value, Digest: tree.Digest, Include: scope.Include, Exclude: scope.Exclude}}, "", "", "")
	a.PlanDigest, a.Status, a.Context = nil, record.ActivePendingPlan, was
	a.Context.Platform, a.Context.Directory = flow.Platform, checkout.Path(checkout.Dir)
	return a, nil
}
