package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/pkg/record"
)

// artifactReceipt is a receipt's name in its artifact, where its review lies beside it.
const artifactReceipt = "receipt.json"

// readReceipt checks the receipt in a file, which people know as source.
func readReceipt(file, source string) Entry {
	data, err := bundle.ReadRecord(file)
	if err != nil {
		return Entry{Finding: unreadable(source, err)}
	}
	r, err := record.ParseReceipt(data)
	if err != nil {
		return Entry{Finding: unreadable(source, err)}
	}
	e := Entry{
		FinishedAt: r.FinishedAt, Root: r.Root.Name, Environment: r.Root.Environment,
		Seal: r.Seal, Code: record.Code(r.Set.Seal()), Mode: r.Mode,
		Outcome: outcome(r), Decision: r.Decision, Reason: r.Reason, ExitCode: &r.ExitCode, Conclusions: r.Conclusions,
		Repository: r.Job.Repository, RunID: r.Job.RunID, Attempt: r.Job.Attempt,
		Digest: r.Digest, Finding: Finding{Source: source, Status: Intact},
	}
	e.checkOutcome(r)
	if len(r.Manifest) == 0 && !admitted(r) {
		return e // a refusal for want of a bundle
	}
	m, manifest, err := r.Sealed()
	if err != nil {
		e.fault("%v", err)
		return e
	}
	e.Head, e.PlanDigest, e.Verdict, e.PullRequest = m.Source.HeadSHA, m.Contents.PlanDigest, string(m.Contents.Verdict), m.Origin.PullRequest
	e.same("the digest of its manifest", r.Seal, record.Digest(manifest))
	e.same("the root in its manifest", r.Root.String(), m.Root.String())
	if !slices.Contains(r.Set.Seals, r.Seal) {
		e.fault("its seal is not in the set that was approved")
	}
	e.checkApproval(r, m)
	// A review beside a receipt is that plan's, unless the folder is a bundle's.
	dir := filepath.Dir(file)
	shown := filepath.Join(dir, bundle.ReviewFile)
	if filepath.Base(file) == artifactReceipt && exists(shown) && !exists(filepath.Join(dir, bundle.ManifestFile)) {
		e.same("the digest of "+bundle.ReviewFile, m.Contents.ReviewDigest, bundle.DigestFile(shown).Value)
	}
	return e
}

// admitted reports whether the gate let the plan through.
func admitted(r *record.Receipt) bool {
	return r.Execution != nil || r.Decision == record.DecisionApply
}

func outcome(r *record.Receipt) string {
	switch {
	case r.Decision == record.DecisionRecover:
		return "needs-recovery"
	case r.Decision != record.DecisionApply:
		return "refused"
	case r.Execution == nil:
		return "verified"
	default:
		return "applied"
	}
}

func (e *Entry) checkOutcome(r *record.Receipt) {
	decision, reason := r.Checks.Decide()
	e.same("the decision that its checks give", string(r.Decision)+" "+string(r.Reason), string(decision)+" "+string(reason))
	e.same("the exit code of its reason", strconv.Itoa(r.ExitCode), strconv.Itoa(reason.ExitCode()))
	if r.Conclusions.Completed == record.Yes && (r.Execution == nil || r.Execution.ExitCode != 0) {
		e.fault("it says that the apply completed, but Terraform did not exit with 0")
	}
}

func (e *Entry) checkApproval(r *record.Receipt, m *record.Manifest) {
	a := r.Approval
	covers := a != nil && a.Decision == record.Apply && a.Status == record.Active &&
		a.PlanDigest != nil && *a.PlanDigest == m.Contents.PlanDigest && a.SourceDigest == m.Source.Digest
	if covers {
		e.Approver = a.Reviewer
	}
	if !admitted(r) {
		return
	}
	e.same("the approval mode in its manifest", string(r.Mode), string(m.Terms.Approval))
	if !covers && r.Mode != record.ByNobody {
		e.fault("the plan was let through, but the receipt holds no active approval of it")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
