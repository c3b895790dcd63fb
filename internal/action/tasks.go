package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/catalog"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/preflight"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// tasksFor describes the roots to plan, each with the rules that judge it.
func (p *preparing) tasksFor(ctx context.Context, b *schedule.Board, rows []*schedule.Row) ([]task, error) {
	var tasks []task
	for _, w := range p.history.Works {
		row := b.Rows[w.Root().Key()]
		if !slices.Contains(rows, row) {
			continue
		}
		t := task{Work: w, Changes: row.Changes, Rejection: row.Rejection}
		for _, upstream := range w.Upstream {
			t.BehindUpstream = t.BehindUpstream || b.Rows[upstream.Key()] != nil && b.Rows[upstream.Key()].Status.Behind()
			switch {
			case p.state != nil:
				t.Marks = append(t.Marks, record.Mark{Root: upstream, Apply: p.state.Mark(upstream, "")})
			case p.o.applies():
				return nil, fmt.Errorf("%s depends on %s, and the ledger, which says when that was last applied, cannot be read; check that the workflow has the permission deployments: write, and re-run all jobs", w.Root(), upstream)
			}
		}
		p.addEnvironment(w.Config.Environment, row.Rules)
		tasks = append(tasks, t)
	}
	for _, r := range p.removed {
		t := task{Work: flow.Work{Config: r.Root}, Ref: r.Commit, Probe: !p.o.Run.Partial}
		if !t.Probe {
			p.addEnvironment(r.Root.Environment, record.EarlierRules{})
		}
		tasks = append(tasks, t)
	}
	return tasks, p.addRules(ctx, tasks)
}

// addEnvironment lets one root's earlier rules bind its whole environment, which has one approval.
func (p *preparing) addEnvironment(name string, earlier record.EarlierRules) {
	all := &p.o.Environments
	i := slices.IndexFunc(*all, func(e environment) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		i, *all = len(*all), append(*all, environment{Name: name, Earlier: p.earlier})
	}
	(*all)[i].Earlier = (*all)[i].Earlier.With(earlier)
}

func (p *preparing) addRules(ctx context.Context, tasks []task) error {
	if len(tasks) == 0 {
		return nil
	}
	details := review.Names
	repository, err := p.api.Repository(ctx)
	p.tolerate("ask whether the repository is private, so it counts as public", err)
	if repository.Private {
		details = review.Values
	}
	for i := range tasks {
		w := &tasks[i].Work
		files, err := p.rules.Files(ctx, rulesCommit(p.o.Run.Origin, p.o.Run.HeadSHA, p.o.Run.CheckoutSHA), p.o.environment(w.Config.Environment).Earlier)
		if err != nil {
			return err
		}
		inForce, _ := files.For(p.in, w.Config.Dir, w.Config.Environment) // checkSetup reports an error once for each environment
		w.Policy, tasks[i].Controls = inForce.Policy, files.Controls(w.Config.Dir, w.Config.Environment)
		tasks[i].MovedFrom = inForce.MovedFrom
		guards := catalog.GuardFiles(p.changed)
		for _, change := range p.o.Run.Changes {
			if slices.Contains(tasks[i].Changes, change.ID) {
				guards = catalog.GuardFiles(slices.Concat(guards, change.Guards))
			}
		}
		w.Policy.Details, w.Policy.GuardFiles = cmp.Or(p.in.Details, details), guards
	}
	return nil
}

// rulesCommit returns the commit whose .tfseal.yml is the file now. A pull
// request's is that of its test merge.
func rulesCommit(origin record.Origin, head, checkout string) string {
	if origin.Trigger() == onPull {
		return checkout
	}
	return head
}

// checkSetup settles who approves each environment, and lists together all that
// would keep the plans from applying. For a preview those are only notices. It
// returns the faults that concern a single environment, by its name in lower case.
func (p *preparing) checkSetup(ctx context.Context, rows []*schedule.Row) map[string]string {
	if p.in.ApplyOn == "never" || len(p.o.Environments) == 0 {
		return nil
	}
	var faults []string
	switch {
	case len(p.in.Recipients) > 0:
	case !p.in.UnsafeAllowPlaintext:
		faults = append(faults, preflight.NoRecipient)
	case p.o.applies():
		p.sys.Warn("The plan is uploaded without encryption, so whoever can read this repository can read its state and variables. " + preflight.MakeAKey)
	}
	byEnvironment := map[string]string{}
	for i := range p.o.Environments {
		e := &p.o.Environments[i]
		if fault := p.settleApproval(ctx, e, p.changesIn(e.Name, rows)); fault != "" {
			faults, byEnvironment[strings.ToLower(e.Name)] = append(faults, fault), fault
		}
	}
	if p.o.applies() {
		p.faults = append(p.faults, faults...)
		return byEnvironment
	}
	for _, fault := range faults {
		p.o.Notices = append(p.o.Notices, "To fix before anything can be applied: "+fault)
	}
	return nil
}

// changesIn returns the changes in one environment's plans, oldest first. The
// run's own always counts, since it may have edited anything that a plan reads.
func (p *preparing) changesIn(name string, rows []*schedule.Row) []schedule.Change {
	ids := schedule.Keys{p.own.ID: true}
	for _, row := range rows {
		for _, id := range row.Changes {
			ids[id] = ids[id] || strings.EqualFold(row.Root.Environment, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(p.o.Run.Changes), func(c schedule.Change) bool { return !ids[c.ID] })
}

// settleApproval fills in an environment's rules and requesters, or returns its fault.
func (p *preparing) settleApproval(ctx context.Context, e *environment, changes []schedule.Change) string {
	r := p.o.Run
	files, err := p.rules.Files(ctx, rulesCommit(r.Origin, r.HeadSHA, r.CheckoutSHA), e.Earlier)
	if err == nil {
		e.Rules, err = files.For(p.in, ".", e.Name)
	}
	if err != nil {
		return err.Error()
	}
	e.Rules.Policy = review.Policy{}
	approvers, fault, err := preflight.Environment(ctx, p.api, e.Name, e.Rules)
	p.tolerate("check the environment "+e.Name, err)
	if now := record.Mode(files.All[0].Environment(e.Name).Approval); fault != "" && now != "" && now != e.Rules.Mode {
		fault += fmt.Sprintf(" The setting approval: %s does not count yet, since a change cannot loosen its own rules: merge an edit of .tfseal.yml alone first.", now)
	}
	if fault != "" {
		return fault
	}
	e.Requesters = p.requesters(ctx, changes, approvers.All())
	barred, starter := e.Requesters, record.User{}
	if e.Rules.UnsafeAllowSelfApproval {
		barred = nil
	}
	if p.o.applies() && p.gh.Attempt == 1 {
		starter = p.evidence.Actor()
	}
	return approvers.NobodyLeft(e.Name, barred, starter)
}

// requesters asks which earlier pull requests were reviewed only if that matters.
func (p *preparing) requesters(ctx context.Context, changes []schedule.Change, approvers []string) []record.User {
	authorships := make([]gate.Authorship, len(changes))
	for i, change := range changes {
		authorships[i] = gate.Authorship{Authors: change.Authors, Latest: changes[len(changes)-1].Same()(change)}
	}
	all := gate.Requesters(authorships, approvers)
	if len(approvers) == 0 || len(gate.Eligible(approvers, all)) > 0 {
		return all
	}
	for i, change := range changes {
		if change.Pull != 0 && !authorships[i].Latest {
			reviewed, err := p.evidence.Reviewed(ctx, change.Pull, change.Head, change.Authors)
			p.tolerate("tell whether an earlier change was reviewed", err)
			authorships[i].Reviewed = reviewed
		}
	}
	return gate.Requesters(authorships, approvers)
}
