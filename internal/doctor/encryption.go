package doctor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/github"
)

const (
	keySecret         = "TFSEAL_KEY"
	recipientVariable = "TFSEAL_RECIPIENT"
	needsAdmin        = "Run doctor as an administrator of the repository."
)

// reference returns NAME if value is just ${{ context.NAME }}.
func reference(context, value string) string {
	found := regexp.MustCompile(`^\$\{\{\s*` + context + `\.(\w+)\s*\}\}$`).FindStringSubmatch(strings.TrimSpace(value))
	if found == nil {
		return ""
	}
	return found[1]
}

func (x *examination) setRecipient(variable string) string {
	return "gh variable set " + variable + " --repo " + x.repository.FullName + ` --body "$(tfseal keygen --key-file tfseal.key)"`
}

func (x *examination) encryption(ctx context.Context, c caller) {
	say := x.about(c.where, "encryption")
	recipient := c.with["encryption-recipient"]
	if c.applies() && recipient != "" && c.key == "" {
		say(Fault, "plans are encrypted, but the job passes no key", "Under the job's secrets, add "+keySecret+": ${{ secrets."+keySecret+" }}")
	}
	if !c.plans() {
		return
	}
	add := []string{x.setRecipient(recipientVariable), "Under the job's with, add encryption-recipient: ${{ vars." + recipientVariable + " }}"}
	variable := reference("vars", recipient)
	switch {
	case variable != "":
		value, err := x.client.Variable(ctx, variable)
		switch {
		case errors.Is(err, github.ErrNotFound):
			x.unencrypted(c, "the repository has no variable "+variable+". Unless its organization has one, ", x.setRecipient(variable))
		case err != nil:
			say(Unknown, err.Error(), needsAdmin)
		default:
			x.recipient(c, "the variable "+variable, value, x.setRecipient(variable))
		}
	case isExpression(recipient):
		say(Unknown, "an expression chooses the recipient", "Make sure that it gives a public key, which starts with age1.")
	case recipient != "":
		x.recipient(c, "encryption-recipient", recipient, add...)
	case c.with["apply-on"] == "never":
		say(OK, "no plan is saved")
	default:
		x.unencrypted(c, "there is no recipient, so ", add...)
	}
}

func (x *examination) unencrypted(c caller, cause string, fix ...string) {
	say := x.about(c.where, "encryption")
	switch {
	case c.with["unsafe-allow-plaintext"] != "true":
		say(Fault, cause+"no plan can be saved", fix...)
	case x.repository.Private:
		say(Warning, cause+"whoever can read the repository can read state and variables in its plans", fix...)
	default:
		say(Warning, cause+"any GitHub account can read state and variables in its plans", fix...)
	}
}

func (x *examination) recipient(c caller, name, value string, fix ...string) {
	to, err := bundle.ParseRecipients(value)
	say := x.about(c.where, "encryption")
	switch {
	case err != nil:
		say(Fault, name+": "+err.Error(), fix...)
	case len(to) == 0:
		x.unencrypted(c, name+" is empty, so ", fix...)
	case len(x.Keys) == 0:
		say(OK, name+" holds a recipient")
	case opens(x.Keys, to):
		say(OK, name+" holds the recipient of your key")
	default:
		say(Fault, name+" is not the recipient of your key", "Set it to the public key that tfseal keygen printed with that key.")
	}
}

func opens(keys bundle.Keys, to bundle.Recipients) bool {
	var sealed bytes.Buffer
	err := bundle.Encrypt(&sealed, to, func(io.Writer) error { return nil })
	if err == nil {
		_, err = bundle.Decrypt(&sealed, keys)
	}
	return err == nil
}

// key checks that an environment's jobs get the secret key.
func (x *examination) key(ctx context.Context, subject string, s stage) {
	say := x.about(subject, "key")
	set := "gh secret set " + s.secret + " --repo " + x.repository.FullName + " --env " + quote(s.Name) + " < tfseal.key"
	own, err := x.client.HasSecret(ctx, s.Name, s.secret)
	var shared bool
	if err == nil && !own {
		shared, err = x.client.HasSecret(ctx, "", s.secret)
	}
	switch {
	case err != nil:
		say(Unknown, err.Error(), needsAdmin)
	case own:
		say(OK, "it has the secret "+s.secret)
	case shared:
		say(Warning, "it has no secret "+s.secret+", and so uses the repository's", set)
	default:
		say(Fault, "neither it nor the repository has the secret "+s.secret+". Unless the organization has one, no encrypted plan can be opened", set)
	}
}

// exposedKey finds a key that a job gets without anybody's approval.
func (x *examination) exposedKey(ctx context.Context, stages []stage) {
	seen := map[string]bool{"": true}
	for _, s := range stages {
		if seen[s.secret] {
			continue
		}
		seen[s.secret] = true
		// key has already said so if secrets cannot be listed.
		if shared, _ := x.client.HasSecret(ctx, "", s.secret); shared {
			x.about("repository "+x.repository.FullName, "key")(Warning, s.secret+" is a repository secret, which a workflow on any branch can read",
				"Where your GitHub plan has environment secrets, keep it only there:", "gh secret delete "+s.secret+" --repo "+x.repository.FullName)
		}
	}
}
