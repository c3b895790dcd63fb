package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/check"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/redact"
	"github.com/tfseal/tfseal/pkg/review"
)

// Controls are the repository's own policies and checks for one root.
type Controls struct {
	Policies []policy.Set
	Checks   []config.Check
}

// maxDetail is how many characters of a policy's or a check's message are sealed.
const maxDetail = 1000

// judge adds the findings of the root's policies and checks to the review.
func (d *Draft) judge(ctx context.Context) error {
	s, controls, sealed := d.session, d.work.Controls, &d.Manifest.Contents.Policy
	found, err := s.evaluate(ctx, controls.Policies, bundle.PlanJSON, sealed.Details)
	if err != nil {
		return err
	}
	for _, c := range controls.Checks {
		result, err := d.runCheck(ctx, c)
		if err != nil {
			return err
		}
		// Two versions of one check often find the same.
		isKnown := func(f review.Reported) bool { return slices.Contains(found, f) }
		found = append(found, slices.DeleteFunc(result.Findings, isKnown)...)
		if sealed.Cost == nil {
			sealed.Cost, d.Review.Cost = result.Cost, result.Cost
		}
	}
	for i, f := range found {
		// A text is cut only after its secrets are hidden, since half of one is not recognized.
		found[i].Detail = fmt.Sprintf("%.*s", maxDetail, strings.ToValidUTF8(s.redact(f.Detail), "?"))
	}
	shown, err := d.Review.Add(*sealed, s.secrets, found...)
	sealed.Reported = slices.Concat(sealed.Reported, shown)
	d.Manifest.Contents.Controls = record.Controls{
		PoliciesDigest: policy.Digest(controls.Policies),
		ChecksDigest:   check.Digest(controls.Checks),
		Denied:         gate.Denials(d.Review),
	}
	return err
}

// evaluate runs policies on the JSON that showJSON kept under a name.
func (s *session) evaluate(ctx context.Context, sets []policy.Set, name string, details review.Details) ([]review.Reported, error) {
	if len(sets) == 0 {
		return nil, nil
	}
	plan, err := os.Open(filepath.Join(s.temp, name))
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	return s.sys.Evaluate(ctx, sets, s.root, plan, details, s.secrets)
}

// Evaluate returns what policies find in a plan of the root in dir, not yet
// redacted. It annotates a policy that fails, with secrets hidden.
func (s *System) Evaluate(ctx context.Context, sets []policy.Set, dir string, plan io.Reader, details review.Details, secrets *redact.Secrets) ([]review.Reported, error) {
	results, err := s.Rego.Evaluate(ctx, sets, dir, plan)
	failure, ok := errors.AsType[*policy.Error](err)
	if !ok {
		return policy.Findings(results, details), err
	}
	if failure.Detail != "" && details == review.Values {
		s.Console.Error(actions.Annotation{Title: failure.Summary, Message: secrets.Redact(failure.Detail), File: failure.File, Line: failure.Line})
	}
	return nil, &exit.Error{Code: exit.Usage, Err: err}
}

// runCheck gives each check its own copy of the plan's JSON, so that none can
// change what another reads or what is sealed.
func (d *Draft) runCheck(ctx context.Context, c config.Check) (check.Result, error) {
	s := d.session
	dir, remove, err := s.sys.PrivateDir()
	if err != nil {
		return check.Result{}, err
	}
	defer remove()
	planJSON, programs := filepath.Join(dir, bundle.PlanJSON), filepath.Join(dir, "bin")
	if err := errors.Join(copyFile(d.path(bundle.PlanJSON), planJSON), os.Mkdir(programs, 0o700)); err != nil {
		return check.Result{}, err
	}
	if err := os.Symlink(s.config.Path, filepath.Join(programs, d.Manifest.Context.Tool)); err != nil {
		return check.Result{}, err
	}

	search := []string{programs}
	if temp := s.sys.Getenv("RUNNER_TEMP"); temp != "" {
		search = append(search, filepath.Join(temp, "bin"))
	}
	search = append(search, s.getenv("PATH"))
	env := append(s.config.Environ(),
		"PATH="+strings.Join(search, string(os.PathListSeparator)),
		"TFSEAL_PLAN_JSON="+planJSON)

	result := check.Run(ctx, c, check.Root{Dir: s.config.Dir, Name: s.root, Env: env})
	s.log("check "+c.Name+" in", result.Log)
	return result, ctx.Err()
}

// allowed reads the policies and checks in force, for gate.Allowed.
func (a *applying) allowed(ctx context.Context) record.Checks {
	if a.checkout == nil {
		return nil // gate.Admit refuses
	}
	var err error
	if a.Controls != nil {
		a.controls, err = a.Controls(ctx, a.checkout, a.manifest)
	}
	return gate.Allowed(a.manifest.Contents.Controls, gate.Controls{
		PoliciesDigest: policy.Digest(a.controls.Policies),
		ChecksDigest:   check.Digest(a.controls.Checks),
		Err:            err,
	})
}

// stillAllowed evaluates the policies on the binary plan itself, for gate.StillAllowed.
func (a *applying) stillAllowed(ctx context.Context) record.Checks {
	if len(a.controls.Policies) == 0 {
		return nil
	}
	sealed := a.manifest.Contents.Policy
	found, err := a.evaluate(ctx, a.controls.Policies, shownAgain, sealed.Details)
	return gate.StillAllowed(sealed, gate.Evaluation{Findings: found, Err: err})
}
