package doctor

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/discover"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/options"
)

// stage is an environment as one caller applies to it.
type stage struct {
	config.Environment
	caller                    caller
	selfApproval, requireCode bool
	// approvers is the workflow's list, which narrows the environment's.
	approvers []string
	// secret names the secret that holds the key, if the caller passes one.
	secret string
}

func (c caller) environment() string { return cmp.Or(c.with["environment"], flow.DefaultEnvironment) }
func (c caller) approval() string    { return cmp.Or(c.with["approval"], "environment") }

// stages lists the environments that the callers apply to.
func (x *examination) stages(checkout *flow.Checkout, cfg *config.File, callers []caller) (stages []stage) {
	if len(callers) == 0 {
		callers = []caller{{}}
	}
	for _, c := range callers {
		if !c.applies() {
			continue
		}
		for _, name := range x.environmentsOf(checkout, cfg, c) {
			s := stage{Environment: cfg.Environment(name), caller: c, secret: reference("secrets", c.key)}
			s.selfApproval, s.requireCode = c.with["allow-self-approval"] == "true", c.with["require-code"] == "true"
			listed := c.with["approvers"]
			if !isExpression(listed) {
				s.approvers = options.Words(listed)
			}
			s.Approval = cmp.Or(s.Approval, c.approval())
			if isExpression(name + s.Approval) {
				x.about(c.where, "environment")(Unknown, "an expression chooses the environment or its approval", "tfseal doctor --environment NAME")
			} else {
				stages = append(stages, s)
			}
		}
	}
	return stages
}

func (x *examination) environmentsOf(checkout *flow.Checkout, cfg *config.File, c caller) (names []string) {
	if len(cfg.Roots) > 0 && c.command == "" {
		repo, err := discover.Scan(checkout.Top, cfg, c.environment())
		if err != nil {
			x.about(config.FileName, "settings")(Fault, "the roots cannot be listed", err.Error())
			repo = &discover.Repository{}
		}
		for _, root := range repo.Roots {
			names = append(names, root.Environment)
		}
	}
	if len(names) == 0 {
		names = []string{c.environment()}
	}
	if x.Environment != "" {
		names = append(names, x.Environment)
	}
	return slices.Compact(names)
}

func (x *examination) environment(ctx context.Context, s stage) {
	subject := "environment " + s.Name
	say := x.about(subject, "approval")
	e, err := x.client.Environment(ctx, s.Name)
	switch {
	case err != nil && !errors.Is(err, github.ErrNotFound):
		say(Fault, "it cannot be checked: "+err.Error(), "Run doctor again, with a token that can read the repository's actions.")
		return
	case s.Approval == "environment" && e.Reviewers == nil:
		found := "it has no required reviewers, so every apply is refused"
		if err != nil {
			found = "it does not exist, and a run would create it with no reviewers"
		}
		x.about(subject, "reviewers")(Fault, found, x.addReviewer(s.Name)...)
	case s.Approval == "environment":
		x.reviewers(subject, s, e)
	case s.Approval == "command":
		say(OK, "a second person with write access names the code")
	case s.Approval != "none":
		say(Fault, s.Approval+" is no approval mode", "Use environment, command or none.")
	case s.Production || strings.EqualFold(s.Name, flow.DefaultEnvironment):
		say(Warning, "nobody approves, and this is production", "Use approval: environment or command.")
	default:
		say(OK, "nobody approves, as the settings ask")
	}
	if s.secret != "" {
		x.key(ctx, subject, s)
	}
}

func (x *examination) addReviewer(environment string) []string {
	fix := []string{
		"Name a reviewer in place of LOGIN:",
		"gh api --method PUT " + quote("repos/"+x.repository.FullName+"/environments/"+url.PathEscape(environment)) +
			` -f 'reviewers[][type]=User' -F "reviewers[][id]=$(gh api users/LOGIN --jq .id)"`,
	}
	if x.repository.Private {
		fix = append(fix, "A private repository needs GitHub Enterprise for that. Without it, use approval: command.")
	}
	return fix
}

func (x *examination) reviewers(subject string, s stage, e github.Environment) {
	rule, settings := e.Reviewers, "In Settings > Environments > "+e.Name+", "
	var names []string
	for _, user := range rule.Users {
		names = append(names, user.Login)
	}
	for _, list := range [][]string{s.Approvers, s.approvers} {
		names = slices.DeleteFunc(names, func(login string) bool {
			return len(list) > 0 && !slices.ContainsFunc(list, func(listed string) bool { return strings.EqualFold(listed, login) })
		})
	}
	groups := len(rule.Teams) + rule.Hidden
	for _, team := range rule.Teams {
		names = append(names, "team "+team.Slug)
	}
	say := x.about(subject, "reviewers")
	switch {
	case len(names)+groups == 0:
		say(Fault, "no required reviewer may approve", settings+"add a reviewer who is among the approvers, if those are listed.")
	case len(names) == 1 && groups == 0 && !s.selfApproval:
		say(Warning, "only "+names[0]+" can approve, and never their own changes", settings+"add a second reviewer. If you work alone, set allow-self-approval.")
	default:
		say(OK, cmp.Or(strings.Join(names, ", "), "some whom this token cannot see"))
	}

	say = x.about(subject, "self-review")
	switch {
	case s.selfApproval && rule.PreventSelfReview:
		say(Fault, "the workflow allows self-approval, but GitHub prevents it", settings+"turn off Prevent self-review, or remove allow-self-approval.")
	case s.selfApproval:
		say(Warning, "whoever requests a change can approve it", "Remove allow-self-approval once there is a second maintainer.")
	case rule.PreventSelfReview:
		say(OK, "prevented")
	default:
		say(Warning, "GitHub lets the requester approve, and tfseal then refuses the run", settings+"turn on Prevent self-review. Whoever merges then cannot approve that run.")
	}

	say = x.about(subject, "admin bypass")
	switch {
	case !e.CanAdminsBypass:
		say(OK, "off")
	case s.requireCode:
		say(OK, "on, but require-code tells an approval from a bypass")
	default:
		say(Warning, "on, and a bypass may leave no record", settings+"turn off Allow administrators to bypass, or set require-code.")
	}
}

// quote makes text one word of a shell command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
