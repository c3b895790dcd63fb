package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/oidc"
	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// witness is the flow.EvidenceSource of one plan on GitHub.
type witness struct {
	*applying
	seal, nonce string
	// asked is set once the live head was given, and began once a start may be on record.
	asked, began bool
	// deployments are the entries that this apply has opened.
	deployments []int64
}

// testimony is the evidence of approval, which is the same for a whole set.
type testimony struct {
	authority gate.Authority
	raw       []jsontext.Value
	claimed   *gate.Fact
}

func (w *witness) Use(ctx context.Context) gate.Use { return w.journal.Use(ctx, w.seal) }

func (w *witness) Approval(ctx context.Context, e *gate.Evidence) []jsontext.Value {
	m := e.Manifest
	if w.testimony == nil || w.testimony.authority.Err != nil {
		w.testimony = w.testify(ctx, m)
	}
	e.Authority, e.Here.Claimed = w.testimony.authority, w.testimony.claimed
	e.Authority.Requesters = union(m.Origin.Requesters, e.Authority.Requesters)
	e.Here.Repository, e.Here.RunID, e.Here.Head = w.gh.Repository, w.gh.RunID, w.planned
	e.Here.Event, e.Here.Environment = w.gh.EventName, w.environment()
	if e.Authority.Mode == record.ByCommand && w.maker.ID != 0 {
		e.Here.RunID = w.maker.ID
	}
	for _, mark := range m.Snapshot.Upstream {
		now, err := journal.Deployments{API: w.api}.Mark(ctx, mark.Root)
		e.Upstream = append(e.Upstream, gate.Fact{Value: now, Err: err})
	}
	e.Earlier = w.earlier(ctx)
	return w.testimony.raw
}

// earlier returns the plans of the stages before this one that are not known
// to be applied, and the last that is.
func (a *applying) earlier(ctx context.Context) []gate.Earlier {
	if a.story == nil {
		return nil
	}
	var open, done []gate.Earlier
	for _, stage := range a.story.Stages {
		if stage.Code() == a.stage.Code() {
			break
		}
		for _, seal := range stage.Set.Seals {
			if p := (gate.Earlier{Root: a.story.Plan(seal).Root, Use: a.journal.Use(ctx, seal)}); p.Use.State == gate.Applied {
				done = []gate.Earlier{p}
			} else {
				open = append(open, p)
			}
		}
	}
	return append(done, open...)
}

func (a *applying) testify(ctx context.Context, m *record.Manifest) *testimony {
	t := &testimony{authority: gate.Authority{Mode: a.in.Approval, UnsafeAllowSelfApproval: a.in.AllowSelfApproval}}
	auth := &t.authority
	rules := a.gh.SHA
	if a.gh.Event.PullRequest != nil {
		rules = m.Source.BaseSHA
	}
	cfg, err := a.configAt(ctx, rules)
	if err != nil {
		auth.Err = err
		return t
	}
	terms, err := a.terms(cfg, a.environment())
	if auth.Mode, auth.Approvers, auth.Err = terms.Mode, terms.Approvers, err; err != nil {
		return t
	}
	switch auth.Mode {
	case record.ByEnvironment:
		auth.RequireCode, t.claimed = a.in.RequireCode, a.claim(ctx)
		auth.Reviews, t.raw, auth.Err = a.reviews(ctx)
	case record.ByCommand:
		auth.Command, auth.Err = a.command(ctx)
	default:
		return t
	}
	if auth.Err == nil {
		auth.Requesters, auth.Err = a.lateRequesters(ctx, m)
	}
	return t
}

// reviews reads the environment's rule and this run's entries for it.
func (a *applying) reviews(ctx context.Context) (gate.Reviews, []jsontext.Value, error) {
	e, err := a.api.Environment(ctx, a.environment())
	if errors.Is(err, github.ErrNotFound) {
		return gate.Reviews{}, nil, nil
	} else if err != nil {
		return gate.Reviews{}, nil, fmt.Errorf("read the environment %s: %w", a.environment(), err)
	}
	approvals, err := a.api.Approvals(ctx, a.gh.RunID)
	if err != nil {
		return gate.Reviews{}, nil, fmt.Errorf("read this run's approvals: %w", err)
	}
	var raw []jsontext.Value
	for _, approval := range approvals {
		if slices.ContainsFunc(approval.Environments, func(ref github.EnvironmentRef) bool { return ref.ID == e.ID }) {
			raw = append(raw, jsontext.Value(approval.Raw))
		}
	}
	return gate.Reviews{EnvironmentID: e.ID, RequiresReviewers: e.Reviewers != nil, Entries: entriesFor(approvals, e.Name)}, raw, nil
}

// claim returns the environment that GitHub signed for this job, or nil if the job has no token.
func (a *applying) claim(ctx context.Context) *gate.Fact {
	id, err := oidc.Claims(ctx, a.sys.Getenv, oidc.Options{HTTP: a.sys.HTTP, Sleep: a.sys.Sleep, Now: a.sys.Now})
	switch {
	case errors.Is(err, oidc.ErrNoToken):
		return nil
	case err != nil:
		return &gate.Fact{Err: err}
	case id.RunID != a.gh.RunID || !strings.EqualFold(id.Repository, a.gh.Repository):
		return &gate.Fact{Err: fmt.Errorf("the token is for run %d of %s, and this is run %d of %s", id.RunID, id.Repository, a.gh.RunID, a.gh.Repository)}
	case id.Environment == "":
		return &gate.Fact{Value: "none: the job names no environment"}
	default:
		return &gate.Fact{Value: id.Environment}
	}
}

// lateRequesters asks GitHub who requested a change, where the manifest may not
// know or may lie: a merge that was not yet linked to its pull request, and a
// plan from another run, whose workflow the requester could edit.
func (a *applying) lateRequesters(ctx context.Context, m *record.Manifest) ([]record.User, error) {
	o := m.Origin
	if a.maker.ID == 0 && (o.Event != onPush || o.PullRequest != 0) {
		return nil, nil
	}
	if a.maker.ID != 0 && (o.Event != a.maker.Event || o.Event != onPull && o.Ref != "refs/heads/"+a.maker.HeadBranch && o.Ref != "refs/tags/"+a.maker.HeadBranch) {
		return nil, fmt.Errorf("the plan claims %s on %s, and its run had %s on %s", o.Event, o.Ref, a.maker.Event, a.maker.HeadBranch)
	}
	var pull github.PullRequest
	var err error
	switch o.Event {
	case onPull:
		pull, err = a.api.PullRequest(ctx, o.PullRequest)
	case onPush:
		pull, err = a.mergedPull(ctx, m.Source.HeadSHA, o.Ref)
	}
	if c := a.gh.Event.Comment; err == nil && c != nil && c.Issue != pull.Number {
		err = fmt.Errorf("the command is on pull request %d, and the plan is not that one's; comment where the plan is shown, or start the workflow by hand with the code", c.Issue)
	}
	switch {
	case err != nil:
		return nil, err
	case pull.Number == 0:
		return union([]record.User{record.User(a.maker.Actor)}), nil
	case o.Event == onPull:
		return a.requestersOf(ctx, record.User(pull.Author), m.Source.HeadSHA)
	default:
		return a.requestersOf(ctx, record.User(pull.Author), pull.HeadSHA)
	}
}
