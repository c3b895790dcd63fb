// Package preflight finds what would keep a plan from applying, so that nobody
// waits for an approval only to be refused. Each fault is a sentence for the user.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// MakeAKey says how to turn encryption on.
const MakeAKey = "Run tfseal keygen, pass its recipient as encryption-recipient, and keep its key as a secret of the environment."

// NoRecipient is the fault of a workflow that has neither encryption-recipient nor unsafe-allow-plaintext.
const NoRecipient = "There is no encryption-recipient. A plan holds state and variables in clear, and everyone who can read the repository can download its artifacts. " + MakeAKey

// Approvers is who can approve an environment, as far as the token can see.
type Approvers struct {
	Logins []string
	// More is set if there may be others, as in a team.
	More              bool
	PreventSelfReview bool
}

// All returns everyone who can approve, or nil if that is not known.
func (a Approvers) All() []string {
	if a.More {
		return nil
	}
	return a.Logins
}

// Environment returns who can approve an environment under some rules, or the
// fault that keeps everyone from it. An error means that GitHub gave no answer.
func Environment(ctx context.Context, api *github.Client, name string, rules gate.Rules) (a Approvers, fault string, err error) {
	a = Approvers{Logins: rules.Approvers, More: len(rules.Approvers) == 0 || rules.Mode == record.ByNobody}
	if rules.Mode != record.ByEnvironment {
		return a, "", nil
	}
	const add = "Add required reviewers under Settings > Environments. Where your GitHub plan has none, use approval: command."
	e, err := api.Environment(ctx, name)
	switch {
	case errors.Is(err, github.ErrNotFound):
		return a, fmt.Sprintf("There is no environment %s. Check the name, or create it. %s", name, add), nil
	case errors.Is(err, github.ErrForbidden):
		return a, fmt.Sprintf("The token cannot read the environment %s or its approvals. Give the jobs the permission actions: read.", name), nil
	case err != nil:
		return Approvers{More: true}, "", err
	case e.Reviewers == nil:
		return a, fmt.Sprintf("The environment %s has no required reviewers, so nobody would be asked. %s", name, add), nil
	}
	a.PreventSelfReview = e.Reviewers.PreventSelfReview
	hidden := len(e.Reviewers.Teams)+e.Reviewers.Hidden > 0
	if hidden && len(rules.Approvers) > 0 {
		return a, "", nil
	}
	a.Logins, a.More = nil, hidden
	for _, user := range e.Reviewers.Users {
		listed := slices.ContainsFunc(rules.Approvers, func(login string) bool { return strings.EqualFold(login, user.Login) })
		if listed || len(rules.Approvers) == 0 {
			a.Logins = append(a.Logins, user.Login)
		}
	}
	if len(a.Logins) == 0 && !hidden {
		return a, fmt.Sprintf("None of the approvers (%s) is a required reviewer of %s. Make one of them a reviewer.", strings.Join(rules.Approvers, ", "), name), nil
	}
	return a, "", nil
}

// NobodyLeft returns a fault if all who could approve an environment are barred:
// by tfseal as requesters, or by GitHub as the one who started the run.
func (a Approvers) NobodyLeft(name string, requesters []record.User, starter record.User) string {
	left := gate.Eligible(a.Logins, requesters)
	switch {
	case a.More:
		return ""
	case len(left) == 0:
		return fmt.Sprintf("Only %s can approve %s, and requested this change or an unreviewed one that it includes. Add another reviewer or, if you work alone, set allow-self-approval.", strings.Join(a.Logins, ", "), name)
	case a.PreventSelfReview && len(gate.Eligible(left, []record.User{starter})) == 0:
		return fmt.Sprintf("Only %s can approve %s, but started this run, and the environment prevents self-review. Add another reviewer, or turn that setting off.", starter.Login, name)
	default:
		return ""
	}
}
