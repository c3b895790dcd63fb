package comment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/compare"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func hasChanges(p run.Plan) bool { return p.Changes && p.Failure == "" }

// showsReview also holds for a plan that will not apply, if a policy or a check objects to it.
func showsReview(p run.Plan) bool {
	objects := func(f review.Finding) bool {
		return f.Accepted == "" && f.Severity != review.Note && slices.Contains([]string{review.PolicyDeny, review.PolicyWarn, review.CheckResult}, f.Rule)
	}
	return hasChanges(p) || p.Review != nil && slices.ContainsFunc(p.Review.Findings, objects)
}

// about starts a section that is about some of the run's roots.
func (s view) about(label string, plans []run.Plan) string {
	switch {
	case len(s.Plans) == 1:
		return ""
	case len(plans) == len(s.Plans):
		return "### " + label + "all " + count(len(plans), "root") + "\n\n"
	case len(plans) == 1:
		return "### " + label + rootName(plans[0].Root) + "\n\n"
	case len(plans) <= 3:
		return "### " + label + rootNames(plans) + "\n\n"
	default:
		return "### " + label + count(len(plans), "root") + "\n\n" + rootNames(plans) + "\n\n"
	}
}

// diagnostics shows Terraform's messages. A plan that failed has no review to
// say how much may be shown, so its job has already removed what may not.
func (s view) diagnostics(p run.Plan, list []record.Diagnostic) string {
	details := review.Values
	if p.Review != nil {
		details = p.Review.Details
	}
	files := s.Run.RepositoryURL() + "/blob/" + cmp.Or(s.Run.CheckoutSHA, s.Run.HeadSHA)
	return strings.Join(render.Diagnostics(list, details, files), "\n")
}

func errorsOnly(list []record.Diagnostic) []record.Diagnostic {
	return slices.DeleteFunc(slices.Clone(list), func(d record.Diagnostic) bool { return !d.IsError() })
}

// failures shows why roots could not be planned, each cause once.
func (s view) failures(p *page) {
	for _, group := range groupBy(s.where(run.Plan.Failed), s.failure) {
		text := s.about("❌ ", group) + s.failure(group[0])
		if len(s.Plans) > 1 {
			text += "\n" + md.Link("Open the job's log", s.logOf(group)) + "."
		}
		p.add(text)
	}
	// These are expected to fail until their upstream roots are applied.
	var lines []string
	deferred := s.where(func(plan run.Plan) bool { return plan.Failure != "" && !plan.Failed() })
	for _, plan := range deferred[:min(len(deferred), listed)] {
		lines = append(lines, "- "+rootName(plan.Root)+": "+md.Text(clipTo(plan.Failure, 500))+"\n")
	}
	if len(lines) > 0 {
		p.add(md.Fold(count(len(deferred), "deferred root")+" cannot be planned yet", strings.Join(lines, "")+more(len(deferred))))
	}
}

func (s view) failure(p run.Plan) string {
	errors := errorsOnly(p.Diagnostics)
	if len(errors) == 0 {
		return alert("CAUTION", []string{p.Failure})
	}
	// What the error itself says is not said twice.
	brief := strings.TrimSuffix(p.Failure, ": "+errors[0].Summary)
	brief = strings.TrimSuffix(brief, " at "+errors[0].Place())
	return s.diagnostics(p, errors) + "\n" + md.Text(capital(clipTo(strings.TrimSuffix(brief, "."), 1000))) + ".\n"
}

// receipts shows the applies that did not simply succeed.
func (s view) receipts(p *page) {
	for _, plan := range s.where(hasChanges) {
		errors := s.diagnostics(plan, errorsOnly(s.Errors[plan.Seal]))
		r := s.Receipts[plan.Seal]
		if r != nil && s.JobURLs[plan.Root.Key()] != "" {
			linked := *r
			linked.Job.URL = s.JobURLs[plan.Root.Key()]
			r = &linked
		}
		switch {
		case r == nil || r.Decision == record.DecisionApply && r.Conclusions.Converged != record.No:
			p.add(errors)
		case len(s.Plans) == 1:
			p.add(receiptBody(r, errors))
		default:
			p.add(receiptHeading(r) + receiptBody(r, errors))
		}
	}
}

// comparisons says how the plans compare with those that the pull request showed.
func (s view) comparisons(p *page) {
	compared := s.where(func(plan run.Plan) bool { return hasChanges(plan) && plan.Reviewed != nil })
	for _, group := range groupBy(compared, func(plan run.Plan) string { return comparison(plan.Reviewed) }) {
		text := comparison(group[0].Reviewed)
		if len(group) < len(s.Changed()) {
			text = rootNames(group) + ": " + text
		}
		p.add(text)
	}
}

func comparison(c *compare.Result) string {
	switch c.Outcome {
	case compare.Same:
		return "These are **the same changes** that the pull request's plan showed."
	case compare.Different:
	default:
		return "tfseal **cannot tell** whether these are the changes that the pull request's plan showed: nothing visible differs, but some values are hidden or a script will run."
	}
	var rows [][]string
	for _, d := range c.Differences[:min(len(c.Differences), listed)] {
		rows = append(rows, []string{md.Code(clip(d.Address)), md.Code(clip(d.Reviewed)), md.Code(clip(d.Now))})
	}
	return "⚠️ These changes **differ** from what the pull request's plan showed.\n\n" +
		md.Table([]string{"Address", "Reviewed", "Now"}, rows) + more(len(c.Differences))
}

// warnings shows each of tfseal's own warnings once.
func (s view) warnings() string {
	var texts, paragraphs []string
	warned := map[string][]run.Plan{}
	for _, plan := range s.plans {
		for _, text := range plan.Warnings {
			if warned[text] == nil {
				texts = append(texts, text)
			}
			warned[text] = append(warned[text], plan)
		}
	}
	for _, text := range texts[:min(len(texts), listed)] {
		paragraph := md.Text(clipTo(text, 1000))
		if len(s.Plans) > 1 {
			paragraph = rootNames(warned[text]) + ": " + paragraph
		}
		paragraphs = append(paragraphs, paragraph)
	}
	if rest := more(len(texts)); rest != "" {
		paragraphs = append(paragraphs, strings.TrimSpace(rest))
	}
	return md.Alert("WARNING", paragraphs...)
}

func (s view) terraformWarnings() (warnings []record.Diagnostic) {
	for _, plan := range s.plans {
		for _, d := range slices.Concat(plan.Diagnostics, s.Errors[plan.Seal]) {
			if plan.Review != nil && plan.Review.Details != review.Values {
				d.Detail = ""
			}
			if d.File == "" && len(s.Plans) > 1 {
				d.Address = strings.TrimSpace(plan.Root.String() + " " + d.Address)
			}
			if !d.IsError() {
				warnings = append(warnings, d)
			}
		}
	}
	return warnings
}

// reviews shows each plan's findings and changes. Roots that show the same share a section.
func (s view) reviews(p *page) {
	const (
		leastShare = 1000
		// The worst plans get this much even if the others then get nothing.
		usefulShare = 4000
	)
	groups := groupBy(s.where(showsReview), func(plan run.Plan) string { return render.Fingerprint(plan.Review) })
	namesOnly := false
	for i, group := range groups {
		first := group[0]
		title := s.about("", group)
		if len(group) > 1 {
			title = s.about("The same change in ", group)
			if render.HidesValues(first.Review) {
				title += "Values that are not shown may differ between them.\n\n"
			}
		}
		share := max(p.room()/(len(groups)-i), min(p.room(), usefulShare)) - len(title) - len(render.NamesOnly) - len("\n\n__\n\n")
		if share < leastShare {
			p.dropped = true
			break
		}
		rest := "The whole review is `review.json` in the artifact " + md.Code(clip(first.Artifact)) + " of " + md.Link("the run", s.Run.URL) + "."
		p.add(title + render.Markdown(first.Review, render.Options{Limit: share, Rest: rest, NoCounts: true}))
		namesOnly = namesOnly || first.Review.Details != review.Values
	}
	if namesOnly {
		p.add("_" + render.NamesOnly + "_")
	}
}

const codeHint = "- If an environment has already been reviewed in this run, paste its code into the approval comment.\n"

// details is a fold, of about size bytes, with what identifies the run and each plan.
func (s view) details(size int) string {
	body := "Commit " + md.Code(clip(s.Run.HeadSHA)) + ", planned in " + md.Link("this run", s.Run.URL) + "."
	if s.state != run.Planned && s.state != run.Waiting && s.state != run.Failed && len(s.Changed()) > 0 {
		body += " The verdict was " + render.Badge(s.Verdict()) + "."
	}
	body += "\n\n"
	for _, stage := range s.Stages {
		switch {
		case s.StageState(stage) != run.Waiting:
			body += "- The code for " + md.Code(clip(stage.Environment)) + " was " + md.Code(stage.Code()) + ".\n"
		case stage.Mode == record.ByEnvironment && !stage.Set.NeedsCode && !strings.Contains(body, codeHint):
			body += codeHint
		}
	}
	plans := s.where(hasChanges)
	for i, p := range plans {
		line := "- " + rootName(p.Root) + ": " + s.identity(p) + "\n"
		if len(body)+len(line) > size {
			body += fmt.Sprintf("- And %d more, in the run's summary.\n", len(plans)-i)
			break
		}
		body += line
	}
	return md.Fold("Commit, digests and expiry", body)
}

func (s view) identity(p run.Plan) string {
	m := p.Manifest
	text := "Plan digest " + md.Code(m.Contents.PlanDigest) + ", " + md.Text(clip(m.Context.Tool+" "+m.Context.Version))
	if s.StateOf(p) == run.Waiting {
		text += ", expires " + m.Origin.ExpiresAt.UTC().Format(time.DateTime) + " UTC"
	}
	text += "."
	if r := s.Receipts[p.Seal]; r != nil && r.Decision == record.DecisionApply {
		text += " " + outcome(r) + " " + provenance(r)
	}
	return text
}
