package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/github/oidc"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// source is the flow.EvidenceSource of one plan on GitHub.
type source struct {
	*applying
	seal   string
	setErr error
	// files are the versions of .tfseal.yml that Approval has read.
	files rules.Files
}

// approval is the evidence of approval, which is the same for a whole set.
type approval struct {
	mode       record.Mode
	reviews    gate.Reviews
	raw        []jsontext.Value
	signed     *gate.Fact
	command    gate.Command
	requesters []record.User
}

func (s *source) Use(ctx context.Context) gate.Use {
	s.mu.Lock()
	defer s.mu.Unlock()
	if use, begun := s.start.uses[s.seal]; begun {
		return use
	}
	return s.uses.Of(ctx, s.seal)
}

func (s *source) LiveHead(ctx context.Context, m *record.Manifest) gate.Standing {
	return s.evidence.LiveHead(ctx, m, s.in.AllowOlderCommit)
}

func (s *source) Approval(ctx context.Context, e *gate.Evidence) []jsontext.Value {
	m := e.Manifest
	s.describeJob(e)
	e.SetErr, e.Earlier, e.Prerequisites = s.setErr, s.earlier(ctx), s.prerequisites(ctx, m)
	var row *schedule.Row
	e.Ledger, row = s.fromLedger(ctx, m)

	e.Authority.Rules, e.Authority.Err = s.rulesFor(ctx, m, row)
	if e.Authority.Err != nil {
		return nil
	}
	found, err := s.readApproval(ctx, m, e.Authority.Mode)
	e.Authority.Reviews, e.Authority.Command, e.Authority.Requesters, e.Authority.Err = found.reviews, found.command, found.requesters, err
	e.Here.Claimed = found.signed
	return found.raw
}

func (s *source) describeJob(e *gate.Evidence) {
	here := &e.Here
	here.Repository, here.RunID, here.Head = s.gh.Repository, s.plannedIn(), s.head
	here.Event, here.Environment = s.gh.EventName, s.environment()
	here.RepositoryID, here.HeadRepositoryID = s.repositoryID(), s.repositoryID()
	if pull := s.gh.Event.PullRequest; pull != nil {
		here.HeadRepositoryID = pull.HeadRepositoryID
	}
	if s.planner != nil {
		e.Planner = &s.planner.Run
	}
}

// rulesFor returns the rules in force. The manifest and the ledger may name
// earlier files, which can only make them stricter.
func (s *source) rulesFor(ctx context.Context, m *record.Manifest, row *schedule.Row) (gate.Rules, error) {
	files, err := s.ruleFiles(ctx, m, row)
	if err != nil {
		return gate.Rules{}, err
	}
	s.files = files
	inForce, err := files.For(s.in, m.Context.RelativeDirectory, s.environment())
	inForce.RequireCode = inForce.RequireCode || row != nil && row.Rejection != nil && row.OwnedBy(m.Origin.RunID)
	return inForce, err
}

func (s *source) ruleFiles(ctx context.Context, m *record.Manifest, row *schedule.Row) (rules.Files, error) {
	earlier := m.Terms.Earlier
	switch {
	case m.Origin.Trigger() == onPull:
		earlier = earlier.With(record.EarlierRules{Commits: []string{m.Source.BaseSHA}})
	case row != nil:
		earlier = earlier.With(row.Rules)
	case m.Origin.Event == onPush:
		before, err := s.beforePush(ctx, m)
		if err != nil {
			return rules.Files{}, err
		}
		earlier = earlier.With(record.EarlierRules{Commits: before})
	}
	files, err := s.rules.Files(ctx, rulesCommit(m.Origin, m.Source.HeadSHA, m.Source.CheckoutSHA), earlier)
	if err == nil && s.planner != nil && m.Origin.Trigger() != onPull {
		files.Default, err = s.rules.At(ctx, s.gh.SHA)
	}
	return files, err
}

// beforePush returns the branch's commit before the planned push, if it had one.
func (s *source) beforePush(ctx context.Context, m *record.Manifest) ([]string, error) {
	var before []string
	if push := s.gh.Event.Push; push != nil {
		before = []string{push.Before}
	} else {
		moves, err := s.evidence.Moves(ctx, m.Origin.Ref, m.Source.HeadSHA)
		if err != nil {
			return nil, err
		}
		if last := len(moves) - 1; last >= 0 && moves[last].After == m.Source.HeadSHA {
			before = []string{moves[last].Before}
		}
	}
	return slices.DeleteFunc(before, func(commit string) bool { return !github.IsCommit(commit) }), nil
}

// readApproval asks GitHub once for all of the job's plans, unless that fails.
func (s *source) readApproval(ctx context.Context, m *record.Manifest, mode record.Mode) (approval, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approval != nil && s.approval.mode == mode {
		return *s.approval, nil
	}
	found := approval{mode: mode}
	var err error
	switch {
	case mode == record.ByEnvironment:
		found.signed = s.evidence.SignedEnvironment(ctx, s.sys.Getenv, oidc.Options{HTTP: s.sys.HTTP, Sleep: s.sys.Sleep, Now: s.sys.Now})
		found.reviews, found.raw, err = s.evidence.Reviews(ctx, s.environment())
	case mode != record.ByCommand:
		return found, nil
	case s.commanded():
		found.command, err = s.evidence.Command(ctx, s.in.Code)
	default:
		err = errors.New("with approval: command, a plan applies only in the run that a comment or a manual run with its code starts")
	}
	if err == nil {
		found.requesters, err = s.evidence.Requesters(ctx, m, s.planner)
	}
	if err == nil {
		s.approval = &found
	}
	return found, err
}

// earlier returns the plans of the previous environment.
func (s *source) earlier(ctx context.Context) []gate.Earlier {
	if s.summary == nil {
		return nil
	}
	roots := map[string]record.Root{}
	for _, p := range s.summary.Plans {
		roots[p.Seal] = p.Root
	}
	var plans []gate.Earlier
	for _, seal := range s.stage.Set.After {
		plans = append(plans, gate.Earlier{Seal: seal, Root: roots[seal], Use: s.uses.Of(ctx, seal)})
	}
	return plans
}

// prerequisites returns the plans of the set that go before this one: those of
// its upstream roots or, in a destroy, those of its dependents.
func (s *source) prerequisites(ctx context.Context, m *record.Manifest) []gate.Earlier {
	if s.summary == nil {
		return nil
	}
	var plans []gate.Earlier
	for _, p := range s.summary.Plans {
		_, inSet := slices.BinarySearch(s.stage.Set.Seals, p.Seal)
		switch {
		case inSet && (dependsOn(m, p.Root) && !m.Contents.Policy.Destroy || dependsOn(p.Manifest, m.Root) && m.Contents.Policy.Destroy):
		case s.precedesInVersion1(p):
		default:
			continue
		}
		plans = append(plans, gate.Earlier{Seal: p.Seal, Root: p.Root, Use: s.useOf(ctx, p.Seal)})
	}
	return plans
}

// precedesInVersion1 stands in for Set.After, which a version 1 set lacks.
func (s *source) precedesInVersion1(p run.Plan) bool {
	if s.stage.Set.Schema == record.SetSchema {
		return false
	}
	own := slices.IndexFunc(s.summary.Stages, func(stage run.Stage) bool { return stage.Environment == s.stage.Environment })
	return slices.ContainsFunc(s.summary.Stages[:own], func(stage run.Stage) bool { return slices.Contains(stage.Set.Seals, p.Seal) })
}

func dependsOn(m *record.Manifest, root record.Root) bool {
	return slices.ContainsFunc(m.Snapshot.Upstream, func(mark record.Mark) bool { return mark.Root.Name == root.Name && mark.Root.Key() == root.Key() })
}

// useOf knows what this step has done to a plan, before the statuses do. For
// verify, a plan that has passed counts as applied.
func (s *source) useOf(ctx context.Context, seal string) gate.Use {
	s.mu.Lock()
	outcome, done := s.done[seal]
	s.mu.Unlock()
	switch {
	case !done:
		return s.uses.Of(ctx, seal)
	case outcome.Conclusions.Completed == record.Yes || outcome.ExitCode == 0:
		return gate.Use{State: gate.Applied}
	case outcome.executed:
		return gate.Use{State: gate.Started}
	default:
		return gate.Use{State: gate.Unused}
	}
}

// fromLedger returns what the ledger says of a plan, and its root's row if it has one.
func (s *source) fromLedger(ctx context.Context, m *record.Manifest) (gate.Ledger, *schedule.Row) {
	tracked := s.summary != nil && s.summary.Run.Tracked
	if !tracked && len(m.Snapshot.Upstream) == 0 {
		return gate.Ledger{}, nil
	}
	state, err := s.ledger.Last(ctx)
	if len(m.Snapshot.Upstream) > 0 {
		state, err = s.ledger.Read(ctx)
	}
	if err != nil {
		return gate.Ledger{Err: err}, nil
	}
	facts := gate.Ledger{Upstream: s.upstream(ctx, state, m)}
	if !tracked {
		return facts, nil
	}
	row := state.Board(s.summary.Run.Scope).Rows[m.Root.Key()]
	switch {
	case row == nil || row.OwnedBy(m.Origin.RunID):
	case row.Run != m.Origin.RunID:
		facts.Superseded = fmt.Sprintf("the one of %s, for %s", s.summary.Run.URLOf(row.Run), row.Head)
	default:
		facts.Superseded = "one is due, since a root ahead of it has a newer plan or new outputs"
	}
	return facts, row
}

// upstream describes the outputs that a plan has read, as they are now.
func (s *source) upstream(ctx context.Context, state *ledger.State, m *record.Manifest) []gate.Outputs {
	var all []gate.Outputs
	for _, mark := range m.Snapshot.Upstream {
		outputs := s.ledger.Outputs(ctx, state, mark, m.Origin.CreatedAt, s.start.ticket.Nonce())
		if s.changedOutputs(mark.Root) {
			outputs.Mark.Value = "this job's"
		}
		all = append(all, outputs)
	}
	return all
}

// changedOutputs reports whether this very step has changed a root's outputs.
func (s *source) changedOutputs(root record.Root) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for seal, outcome := range s.done {
		if outcome.executed && outcome.Root.Key() == root.Key() {
			return s.summary.Plan(seal).Manifest.Snapshot.ChangesOutputs
		}
	}
	return false
}
