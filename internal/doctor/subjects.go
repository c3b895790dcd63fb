package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
)

const (
	subjectsHeading = "OIDC subjects, for the trust of your cloud identities"
	// googleLimit is the most bytes that google.subject can hold.
	googleLimit = 127
)

// subjects lists the subject that each job's OIDC token will have.
func (x *examination) subjects(ctx context.Context, callers []caller, stages []stage) {
	template, err := x.client.SubjectTemplate(ctx)
	say := x.about(subjectsHeading, "subjects")
	switch {
	case err != nil:
		say(Unknown, err.Error(), needsAdmin)
		return
	case template.Prefix == "":
		say(Unknown, "GitHub does not say how they start", "Read the subject from a failed login's error, or from your cloud's audit log.")
		return
	case !template.IsDefault && len(template.Claims) == 0:
		say(Unknown, "the organization chooses their form", "gh api orgs/"+strings.Split(x.repository.FullName, "/")[0]+"/actions/oidc/customization/sub")
		return
	}
	for _, c := range callers {
		if c.plans() {
			x.planSubjects(template, c, stages)
		}
	}
	for _, s := range stages {
		x.subject("apply", formOf(template, inEnvironment(s.Name)), s.caller)
	}
}

func (x *examination) planSubjects(template github.SubjectTemplate, c caller, stages []stage) {
	form := c.with["plan-environment"]
	if form != "" {
		for _, s := range stages {
			x.subject("plan", formOf(template, inEnvironment(strings.ReplaceAll(form, "{0}", s.Name))), c)
		}
		return
	}
	branch := x.repository.DefaultBranch
	if c.runsOn("pull_request") {
		x.subject("plan", formOf(template, "pull_request"), c)
	}
	if c.runsOn("push") || c.runsOn("workflow_dispatch") {
		x.subject("plan", formOf(template, "ref:refs/heads/"+branch), c)
	}
	if !c.runsOn("merge_group") {
		return
	}
	x.subject("plan", formOf(template, "ref:refs/heads/gh-readonly-queue/"+branch+"/*"), c)
	needsExact := c.with["google-plan-service-account"] != "" || c.with["azure-plan-client-id"] != ""
	if needsExact && (template.IsDefault || slices.Contains(template.Claims, "context")) {
		x.about(c.where, "merge queue")(Warning, "each entry of a merge queue has another OIDC subject, and Google Cloud and Azure trust exact ones",
			`Under the job's with, add plan-environment: "{0}-plan", and run doctor again for the subjects to trust.`)
	}
}

func (x *examination) subject(phase, subject string, c caller) {
	say := x.about(subjectsHeading, phase)
	if len(subject) > googleLimit && c.with["google-identity-provider"] != "" {
		say(Warning, subject, fmt.Sprintf("It has %d bytes, and Google Cloud takes %d. Use a shorter name for the environment.", len(subject), googleLimit))
		return
	}
	say(OK, subject)
}

func inEnvironment(name string) string { return "environment:" + strings.ReplaceAll(name, ":", "%3A") }

// formOf gives the subject of a job. A claim whose value only the job knows stands in capitals.
func formOf(template github.SubjectTemplate, context string) string {
	if template.IsDefault {
		return template.Prefix + ":" + context
	}
	var parts []string
	for _, claim := range template.Claims {
		switch {
		case claim == "repo":
			parts = append(parts, template.Prefix)
		case claim == "context", claim == "environment" && strings.HasPrefix(context, "environment:"):
			parts = append(parts, context)
		default:
			parts = append(parts, claim+":"+strings.ToUpper(claim))
		}
	}
	return strings.Join(parts, ":")
}
