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
	"github.com/tfseal/tfseal/internal/preflight"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// stage is an environment as one caller applies to it.
type stage struct {
	config.Environment
	caller caller
	rules  gate.Rules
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
		in, err := options.Parse(c.literal)
		if err != nil {
			x.about(c.where, "inputs")(Fault, "every run would fail", err.Error())
			continue
		}
		for _, name := range x.environmentsOf(checkout, cfg, c) {
			s := stage{Environment: cfg.Environment(name), caller: c, secret: reference("secrets", c.key)}
			s.rules, err = rules.Files{All: []*config.File{cfg}}.For(in, ".", name)
			switch {
			case isExpression(name + cmp.Or(s.Approval, c.approval())):
				x.about(c.where, "environment")(Unknown, "an expression chooses the environment or its approval", "tfseal doctor --environment NAME")
			case err != nil:
				x.about("environment "+name, "reviewers")(Fault, "the lists of approvers have no login in common", err.Error())
			default:
				stages = append(stages, s)
			}
		}
	}
	return stages
}

// literal returns an input's text, unless only a run knows it or another check reads it.
func (c caller) literal(input string) string {
	if isExpression(c.with[input]) || input == "encryption-recipient" {
		return ""
	}
	return c.with[input]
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
	case s.rules.Mode == record.ByEnvironment:
		x.reviewers(ctx, subject, s)
		if e.Reviewers != nil {
			x.protections(subject, s, e)
		}
	case s.rules.Mode == record.ByCommand:
		say(OK, "a second person with write access names the code")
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

// reviewers asks what the action asks before it plans.
func (x *examination) reviewers(ctx context.Context, subject string, s stage) {
	say := x.about(subject, "reviewers")
	approvers, fault, err := preflight.Environment(ctx, x.client, s.Name, s.rules)
	names := strings.Join(approvers.Logins, ", ")
	switch {
	case err != nil:
		say(Unknown, err.Error(), "Run doctor again.")
	case fault != "":
		say(Fault, fault, x.addReviewer(s.Name)...)
	case approvers.More:
		say(OK, strings.TrimPrefix(names+" and the members of a team", " and "))
	case len(approvers.Logins) == 1 && !s.rules.UnsafeAllowSelfApproval:
		say(Warning, "only "+names+" can approve, and never their own changes", inSettings(s.Name)+"add a second reviewer. If you work alone, set allow-self-approval.")
	default:
		say(OK, names)
	}
}

func inSettings(environment string) string {
	return "In Settings > Environments > " + environment + ", "
}

func (x *examination) protections(subject string, s stage, e github.Environment) {
	rule, settings := e.Reviewers, inSettings(e.Name)
	say := x.about(subject, "self-review")
	switch {
	case s.rules.UnsafeAllowSelfApproval && rule.PreventSelfReview:
		say(Fault, "the workflow allows self-approval, but GitHub prevents it", settings+"turn off Prevent self-review, or remove allow-self-approval.")
	case s.rules.UnsafeAllowSelfApproval:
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
	case s.rules.RequireCode:
		say(OK, "on, but require-code tells an approval from a bypass")
	default:
		say(Warning, "on, so an administrator who is not a required reviewer by name must paste the code", settings+"turn off Allow administrators to bypass, or set require-code.")
	}
}

// quote makes text one word of a shell command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
