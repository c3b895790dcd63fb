package comment

import (
	"fmt"
	"slices"
	"strings"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// Headline says in a few words what a receipt records.
func Headline(r *record.Receipt) string {
	switch {
	case r.Decision == record.DecisionRecover:
		return fmt.Sprintf("Needs recovery: %s (exit %d)", r.Reason, r.ExitCode)
	case r.Decision != record.DecisionApply:
		return fmt.Sprintf("Refused: %s (decision %s, exit %d)", r.Reason, r.Decision, r.ExitCode)
	case r.Execution == nil:
		return "Verified: this plan may be applied"
	default:
		return "Applied"
	}
}

func subject(r *record.Receipt) string {
	if r.Root.Name == "" {
		return strings.TrimSpace("plan " + record.Code(r.Seal))
	}
	return r.Root.String()
}

// nextSteps returns each failed check's next step once.
func nextSteps(failed record.Checks) []string {
	var next []string
	for _, c := range failed {
		if !slices.Contains(next, c.Next) {
			next = append(next, c.Next)
		}
	}
	return next
}

func conclusions(c record.Conclusions) [][]string {
	return [][]string{
		{"Apply completed", answer(c.Completed)},
		{"Approved intent executed", answer(c.IntentExecuted)},
		{"Configuration converged", answer(c.Converged)},
	}
}

type operations struct {
	title string
	list  []record.Operation
}

func whatHappened(x *record.Execution) []operations {
	all := []operations{{"Changed", x.Done}, {"Not changed, or only in part", x.NotDone}, {"A new plan would still change", x.Diverging}}
	return slices.DeleteFunc(all, func(o operations) bool { return len(o.list) == 0 })
}

func (o operations) lines(most int) string {
	var b strings.Builder
	for _, op := range o.list[:min(len(o.list), most)] {
		fmt.Fprintf(&b, "  %s %s\n", md.Plain(op.Action), md.Plain(clip(op.Address)))
	}
	if rest := len(o.list) - most; rest > 0 {
		fmt.Fprintf(&b, "  and %d more, in the receipt\n", rest)
	}
	return b.String()
}

// Receipt shows a receipt as Markdown of a few kilobytes.
func Receipt(r *record.Receipt) string { return receiptHeading(r) + receiptBody(r, "") }

func receiptHeading(r *record.Receipt) string {
	return "### " + plainHeadline(r) + " · " + md.Code(clip(subject(r))) + "\n\n"
}

// receiptBody has Terraform's errors, as Markdown, ahead of the failed checks.
func receiptBody(r *record.Receipt, errors string) string {
	blocks := []string{outcome(r), errors}
	failed := r.Checks.Failed()
	if len(failed) > 0 {
		var rows [][]string
		for _, c := range failed[:min(len(failed), listed)] {
			rows = append(rows, []string{md.Text(clip(c.Name)), md.Code(clip(c.Expected)), md.Code(clipTo(c.Actual, 700))})
		}
		blocks = append(blocks, md.Table([]string{"Check", "Expected", "Found"}, rows))
		for _, next := range nextSteps(failed) {
			blocks = append(blocks, "**Next:** "+md.Text(clipTo(next, 1000)))
		}
	}
	if x := r.Execution; x != nil {
		for _, o := range whatHappened(x) {
			blocks = append(blocks, md.Fold(fmt.Sprintf("%s: %d", o.title, len(o.list)), md.Fence("text", o.lines(listed))))
		}
	}
	blocks = append(blocks, provenance(r))
	var text strings.Builder
	for _, block := range blocks {
		if block != "" {
			text.WriteString(strings.TrimRight(block, "\n") + "\n\n")
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func plainHeadline(r *record.Receipt) string {
	switch {
	case r.Decision == record.DecisionRecover:
		return "Needs recovery"
	case r.Decision != record.DecisionApply:
		return "Refused"
	default:
		return Headline(r)
	}
}

// outcome says in sentences what a receipt concludes.
func outcome(r *record.Receipt) string {
	c := r.Conclusions
	switch {
	case r.Execution == nil && r.Decision != record.DecisionApply && r.Decision != record.DecisionRecover:
		return "This job changed nothing, because a check failed."
	case r.Execution == nil:
		return ""
	case c.Completed != record.Yes:
		return "The apply did not finish, and may have made some of its changes."
	}
	text := "The whole plan was applied."
	if c.IntentExecuted == record.No {
		text += " A newer commit arrived meanwhile, so the infrastructure is behind the branch."
	}
	switch c.Converged {
	case record.Yes:
		text += " A new plan afterwards found nothing to change."
	case record.No:
		text += " A new plan afterwards still has changes."
	default:
	}
	return text
}

// provenance says who approved, and where the receipt and the log are.
func provenance(r *record.Receipt) string {
	var sentences []string
	if who := run.ApproverOf(r); who != "" {
		sentences = append(sentences, "Approved by "+md.Code(clip(who))+".")
	} else if r.Mode == record.ByNobody {
		sentences = append(sentences, "Nobody approved.")
	}
	if r.Reason != "" {
		sentences = append(sentences, fmt.Sprintf("Exit code %d (%s).", r.ExitCode, md.Code(clip(string(r.Reason)))))
	}
	if r.Digest != "" {
		sentences = append(sentences, "Receipt "+md.Code(record.Code(r.Digest))+", from "+md.Link("the apply job", r.Job.URL)+".")
	}
	return strings.Join(sentences, " ")
}

// Refusals shows the first of the receipts that ended one command, and counts the rest.
func Refusals(receipts []*record.Receipt) string {
	text := Receipt(receipts[0])
	if rest := len(receipts) - 1; rest > 0 {
		text += fmt.Sprintf("\nThe run's summary has this and %d more.\n", rest)
	}
	return text
}

// Failures says in plain text what differs, with both values, and what to do.
func Failures(r *record.Receipt) string {
	var b strings.Builder
	failed := r.Checks.Failed()
	for _, c := range failed {
		fmt.Fprintf(&b, "%s\n  expected: %s\n  found:    %s\n", md.Plain(c.Name), md.Plain(c.Expected), md.Plain(c.Actual))
	}
	for _, next := range nextSteps(failed) {
		fmt.Fprintf(&b, "Next: %s\n", md.Plain(next))
	}
	return b.String()
}

// Text shows a receipt for a log or a terminal. It holds the essentials, which
// there outlive the receipt's artifact.
func Text(r *record.Receipt) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n%s", md.Plain(subject(r)), Headline(r), Failures(r))
	if x := r.Execution; x != nil {
		for _, o := range whatHappened(x) {
			fmt.Fprintf(&b, "%s:\n%s", o.title, o.lines(100))
		}
		for _, row := range conclusions(r.Conclusions) {
			fmt.Fprintf(&b, "%s: %s\n", row[0], row[1])
		}
	}
	line := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%-12s %s\n", name+":", md.Plain(value))
		}
	}
	line("decision", string(r.Decision))
	line("seal", r.Seal)
	if m, _, err := r.Sealed(); err == nil {
		line("plan digest", m.Contents.PlanDigest)
		line("head", m.Source.HeadSHA)
	}
	if who := run.ApproverOf(r); who != "" {
		line("approved by", who)
	} else if r.Mode == record.ByNobody {
		line("approved by", "nobody")
	}
	line("receipt", r.Digest)
	return b.String()
}
