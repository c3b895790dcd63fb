// Package gate decides whether a saved plan may be applied. It is pure:
// evidence goes in, and every comparison comes out with both values.
//
// Absent evidence refuses, and two empty values never match. The gate does not
// establish where evidence came from; the caller must.
package gate

import (
	"slices"
	"strconv"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Admit makes the checks that come before any Terraform process starts. The
// plan may go on only if Decide on the result gives record.DecisionApply.
func Admit(e Evidence) record.Checks {
	checks := record.Checks{Unspent(e.Use), sealed(e)}
	if !checks[1].Passed {
		// A manifest that the seal does not vouch for is nothing to compare with.
		return checks
	}
	return slices.Concat(checks,
		sameBytes(e),
		sameSource(e),
		approved(e),
		SameEnvironment(e.Authority.Rules, e.Manifest.Root.Environment),
		sameRules(e),
		notRejected(e),
		Current(e.Manifest, e.Standing),
		notTakenOver(e.Ledger),
		sameOrigin(e),
		samePlanner(e),
		sameMachine(e),
		unexpired(e),
		verdictConfirmed(e),
		inOrder(e),
		UpstreamUnchanged(e.Manifest, e.Ledger),
	)
}

// Unspent checks that a seal was never applied or started. Admit includes it;
// apply asks once more when it has recorded its own start.
func Unspent(u Use) record.Check {
	const name, want = "earlier use of this seal", "none"
	switch {
	case u.Err != nil:
		return usedBefore.unknown(name, want, u.Err)
	case u.State == Unused:
		return usedBefore.pass(name, want, "none")
	case u.State == Applied:
		return usedBefore.fail(name, want, "applied by "+u.Where)
	case u.State == Rejected:
		return rejected.fail("rejection of this plan", want, "rejected by "+u.Where)
	case u.State == Started:
		return neverFinished.fail(name, want, "started and not completed by "+u.Where)
	default:
		return usedBefore.unknown(name, want, nil)
	}
}

func sealed(e Evidence) record.Check {
	c := badBundle.same("seal", e.Seal, e.Bundle.Manifest)
	if c.Passed && (e.Manifest == nil || !slices.Contains(e.Set.Seals, e.Seal)) {
		return badBundle.fail("seal", "a readable manifest in the set "+e.Set.Seal(), e.Seal)
	}
	return c
}

func sameBytes(e Evidence) record.Checks {
	want := e.Manifest.Contents
	checks := record.Checks{
		badBundle.same("review digest", want.ReviewDigest, e.Bundle.Review),
		badBundle.same("payload digest", want.PayloadDigest, e.Bundle.Payload),
		badBundle.same("plan digest", want.PlanDigest, e.Bundle.Plan),
	}
	if file := e.Authority.file(); file != nil {
		approvedPlan := "null (a plan is pending)"
		if file.PlanDigest != nil {
			approvedPlan = *file.PlanDigest
		}
		checks = append(checks, badBundle.approved("plan digest", approvedPlan, want.PlanDigest))
		if file.Seal != "" {
			checks = append(checks, badBundle.approved("seal", file.Seal, e.Seal))
		}
	}
	return checks
}

func sameSource(e Evidence) record.Checks {
	checks := record.Checks{withChanges(changedSource.same("source digest", e.Manifest.Source.Digest, e.Here.Source), e.Here.SourceChanges)}
	if file := e.Authority.file(); file != nil {
		checks = append(checks, changedSource.approved("source digest", file.SourceDigest, e.Manifest.Source.Digest))
	}
	return checks
}

const (
	ownCode  = "this repository's own code"
	forkCode = "a fork's code"
)

func sameOrigin(e Evidence) record.Checks {
	m, here := e.Manifest, e.Here
	checks := record.Checks{otherCheckout.same("checked-out commit", m.Source.CheckoutSHA, here.Checkout)}
	if e.Authority.Mode == record.ByFile && here.RunID == 0 {
		// A local plan has no run. Inside one, that refuses it below.
		return checks
	}
	kind := ownCode
	switch {
	case here.HeadRepositoryID != here.RepositoryID:
		kind = forkCode
	case m.Origin.Event == "pull_request_target" || here.Event == "pull_request_target":
		kind = "a pull_request_target run"
	case m.Origin.Event == "" || here.Event == "":
		kind = "a run whose event is not known"
	}
	return append(checks,
		otherRun.same("repository", here.Repository, Fact{Value: m.Origin.Repository}),
		otherRun.same("run", id(here.RunID), Fact{Value: id(m.Origin.RunID)}),
		otherRun.same("head of the run", here.Head, Fact{Value: m.Source.HeadSHA}),
		untrusted.same("origin of the plan", ownCode, Fact{Value: kind}),
	)
}

func sameMachine(e Evidence) record.Checks {
	want, here := e.Manifest.Context, e.Here
	checks := record.Checks{otherRoot.same("root in the repository", want.RelativeDirectory, Fact{Value: here.RelativeDirectory})}
	if !e.AllowDifferentDirectory {
		checks = append(checks, otherDirectory.same("working directory", want.Directory, here.Directory))
	}
	file := e.Authority.file()
	if file != nil && !e.AllowDifferentDirectory {
		checks = append(checks, otherDirectory.approved("working directory", file.Context.Directory, want.Directory))
	}
	checks = append(checks, sameExecutable(want.ExecutableDigest, here.Executable))
	if file != nil {
		checks = append(checks, otherExecutable.approved("executable digest", file.Context.ExecutableDigest, want.ExecutableDigest))
	}
	checks = append(checks, otherPlatform.same("platform", want.Platform, Fact{Value: here.Platform}))
	if file != nil {
		checks = append(checks, otherPlatform.approved("platform", file.Context.Platform, want.Platform))
	}
	return checks
}

// clockSkew is how far ahead of this machine's clock the planner's may be.
const clockSkew = 10 * time.Minute

func unexpired(e Evidence) record.Checks {
	from, until := e.Manifest.Origin.CreatedAt, e.Manifest.Origin.ExpiresAt
	if e.MaxAge != 0 && from.Add(e.MaxAge).Before(until) {
		until = from.Add(e.MaxAge)
	}
	want := "between " + from.UTC().Format(time.RFC3339) + " and " + until.UTC().Format(time.RFC3339)
	now := e.Now.UTC().Format(time.RFC3339)
	if from.IsZero() || e.Now.Before(from.Add(-clockSkew)) {
		return record.Checks{wrongClock.fail("time of apply", want, now)}
	}
	return record.Checks{tooOld.holds(!e.Now.After(until), "time of apply", want, now)}
}

func verdictConfirmed(e Evidence) record.Checks {
	verdict := e.Manifest.Contents.Verdict
	if verdict.Rank() < review.DoNotApply.Rank() {
		return record.Checks{unconfirmed.pass("verdict", "safe or care, or the code", string(verdict))}
	}
	code := record.Code(e.Set.Seal())
	r := unconfirmed.cure("Read the findings. To apply anyway, approve with the code " + code + " in the comment. " + again(e.Authority.Mode))
	if e.Authority.Mode == record.ByNobody {
		r = unconfirmed.cure("Nobody approves in this environment, so nobody can confirm this verdict. Change the plan, record an exception in .tfseal.yml, or give the environment an approval mode.")
	}
	entry := Approver(e)
	if entry != nil && namesCode(entry.Comment, code) {
		return record.Checks{r.pass("verdict", "an approval that holds "+code, string(verdict)+", confirmed by "+entry.User.Login)}
	}
	return record.Checks{r.fail("verdict", "an approval that holds "+code, string(verdict)+", and no approval holds the code")}
}

// id spells a run's id, and leaves a missing one empty so that it matches nothing.
func id(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}
