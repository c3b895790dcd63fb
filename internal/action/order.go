package action

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

const (
	orderSchema = "tfseal-order/v2"
	orderFile   = "order.json"
	summaryFile = "story.json"
)

// order is what a run is to do. discover makes it, and the later jobs get its digest.
type order struct {
	Schema string `json:"schema"`
	// ID keeps apart the artifacts of attempts, and of two calls in one run.
	ID      string   `json:"id"`
	Run     run.Info `json:"run"`
	Notices []string `json:"notices,omitempty"`
	// Graph holds every root, and Update is how the run took those that it plans.
	Graph  []schedule.Node `json:"graph,omitempty"`
	Update schedule.Update `json:"update,omitzero"`
	// Environments are in promotion order.
	Environments []environment `json:"environments,omitempty"`
	// Batches hold the roots of each plan job.
	Batches [][]task `json:"batches,omitempty"`
	// Code names the plans to apply in a run that a command started, which plans nothing.
	Code string `json:"code,omitempty"`
}

// environment says how one environment's plans will be approved. The gate works
// that out again for itself.
type environment struct {
	Name       string              `json:"name"`
	Rules      gate.Rules          `json:"rules"`
	Earlier    record.EarlierRules `json:"earlier_rules,omitzero"`
	Requesters []record.User       `json:"requesters,omitempty"`
}

// task is one root to plan.
type task struct {
	Work     flow.Work      `json:"work"`
	Controls rules.Controls `json:"controls,omitzero"`
	// Marks identify the outputs of its upstream roots before any plan could read them.
	Marks []record.Mark `json:"marks,omitempty"`
	// Changes holds the ids of those that it has not applied.
	Changes   []string            `json:"changes,omitempty"`
	Rejection *schedule.Rejection `json:"rejection,omitzero"`
	// MovedFrom is its environment before those changes, if that was another.
	MovedFrom string `json:"moved_from,omitempty"`
	// BehindUpstream is set if a root that it depends on is still to apply.
	BehindUpstream bool `json:"behind_upstream,omitzero"`
	// Ref is set for a removed root, to the last commit that had it. With Probe,
	// the plan only finds out whether it has resources.
	Ref   string `json:"ref,omitempty"`
	Probe bool   `json:"probe,omitzero"`
}

func (t task) root() record.Root { return t.Work.Root() }

func (o *order) applies() bool { return o.Run.Preview == "" }

func (o *order) tasks() []task { return slices.Concat(o.Batches...) }

func (o *order) environment(name string) environment {
	i := slices.IndexFunc(o.Environments, func(e environment) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		return environment{Name: name}
	}
	return o.Environments[i]
}

// batch returns the roots of one plan job, counting from 1, or all for 0.
func (o *order) batch(n int) ([]task, error) {
	switch {
	case n == 0:
		return o.tasks(), nil
	case n > len(o.Batches):
		return nil, exit.Errorf(exit.Usage, "batch: it is %d, and the order has %d; pass the matrix's batch unchanged", n, len(o.Batches))
	default:
		return o.Batches[n-1], nil
	}
}

// fill writes into a manifest what the order says of its plan. The plan job
// seals that, and report checks that it did.
func (o *order) fill(m *record.Manifest, t task, changesOutputs bool) {
	e := o.environment(t.Work.Config.Environment)
	m.Root, m.Origin = t.root(), o.Run.Origin
	m.Origin.Requesters = e.Requesters
	m.Source.HeadSHA, m.Source.BaseSHA = o.Run.HeadSHA, o.Run.BaseSHA
	m.Snapshot.Upstream, m.Snapshot.ChangesOutputs = t.Marks, changesOutputs
	m.Terms = record.Terms{Approval: record.Preview, Earlier: e.Earlier}
	if o.applies() {
		m.Terms.Approval = e.Rules.Mode
		m.Terms.RequireCode = e.Rules.Mode == record.ByEnvironment && (e.Rules.RequireCode || t.Rejection != nil)
	}
}

// summary starts the summary of the order's plans.
func (o *order) summary(attempt int) *run.Summary {
	s := run.New(o.Run)
	s.Run.Origin.Attempt, s.Notices = attempt, o.Notices
	return s
}

// putOrder uploads the order, and returns its digest.
func putOrder(ctx context.Context, j *job, o *order) (string, error) {
	data, err := json.Marshal(o, json.Deterministic(true))
	if err != nil {
		return "", err
	}
	digest := record.Digest(data)
	return digest, j.store.PutFile(ctx, store.Order+record.Code(digest), j.in.RetentionDays, orderFile, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// getOrder returns the order that the order input names, and this run's artifacts.
func getOrder(ctx context.Context, j *job) (*order, store.List, error) {
	if j.in.Order == "" {
		return nil, nil, exit.Errorf(exit.Usage, "order: %s needs it; pass the order output of discover", j.in.Command)
	}
	artifacts, err := j.store.Own(ctx)
	if err != nil {
		return nil, nil, err
	}
	a, err := artifacts.Find(store.Order + record.Code(j.in.Order))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; re-run all jobs", err)
	}
	var data []byte
	err = j.store.GetFile(ctx, a, orderFile, func(r io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(r, 4*record.MaxSize))
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%w; re-run all jobs", err)
	}
	if got := record.Digest(data); got != j.in.Order {
		return nil, nil, exit.Errorf(exit.Unreadable, "the artifact %s was replaced: expected the digest %s, found %s; find out by whom, and re-run all jobs", a.Name, j.in.Order, got)
	}
	o := new(order)
	if err := json.Unmarshal(data, o); err != nil || o.Schema != orderSchema {
		return nil, nil, exit.Errorf(exit.Unreadable, "the order has format %.80q and this tfseal knows only %q; use one version in all jobs, and re-run them all", o.Schema, orderSchema)
	}
	return o, artifacts, nil
}

func putSummary(ctx context.Context, j *job, name string, s *run.Summary) error {
	return j.store.PutFile(ctx, name, j.in.RetentionDays, summaryFile, s.Write)
}

func getSummary(ctx context.Context, j *job, a store.Artifact) (s *run.Summary, err error) {
	err = j.store.GetFile(ctx, a, summaryFile, func(r io.Reader) (err error) {
		s, err = run.Read(r)
		return err
	})
	return s, err
}

func findSummary(ctx context.Context, j *job, artifacts store.List, name string) (*run.Summary, error) {
	a, err := artifacts.Find(name)
	if err != nil {
		return nil, err
	}
	return getSummary(ctx, j, a)
}
