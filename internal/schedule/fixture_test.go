package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/record"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// repository is a board and a graph, with the steps of a run as methods. A root
// is written ENVIRONMENT/NAME, and lists of them are separated by spaces.
type repository struct {
	*schedule.Board
	t     *testing.T
	graph []schedule.Node
}

func rootOf(name string) record.Root {
	environment, _, _ := strings.Cut(name, "/")
	return record.Root{Name: name, Environment: environment}
}

func key(name string) string { return rootOf(name).Key() }

func keys(names string) schedule.Keys {
	set := schedule.Keys{}
	for name := range strings.FieldsSeq(names) {
		set[key(name)] = true
	}
	return set
}

// newRepository takes roots as "dev/app<dev/network", where app depends on network.
func newRepository(t *testing.T, roots string) *repository {
	r := &repository{Board: schedule.NewBoard(), t: t}
	for root := range strings.FieldsSeq(roots) {
		names := strings.Split(root, "<")
		node := schedule.Node{Root: rootOf(names[0])}
		node.Rank = slices.Index([]string{"dev", "stage", "prod"}, node.Root.Environment)
		for _, upstream := range names[1:] {
			node.Upstream = append(node.Upstream, key(upstream))
		}
		r.graph = append(r.graph, node)
	}
	return r
}

func (r *repository) request(kind schedule.Kind, run int64) schedule.Request {
	return schedule.Request{Kind: kind, Run: run, Head: fmt.Sprint("head-", run), Now: noon, Graph: r.graph}
}

// pushOf is a push of one change, which has the run's number.
func (r *repository) pushOf(run int64, touched string) schedule.Request {
	request := r.request(schedule.Push, run)
	change := schedule.Change{ID: fmt.Sprint(run), Run: run, Pull: int(run)}
	request.Landed = []schedule.Landed{{Change: change, Before: fmt.Sprint("before-", run), Roots: keys(touched)}}
	return request
}

// starts has a run take its roots, and checks which it plans.
func (r *repository) starts(request schedule.Request, want string) {
	r.t.Helper()
	r.Apply(schedule.Choose(r.Board, request), noon)
	r.are("planned", r.Select(func(row *schedule.Row) bool { return row.Status == schedule.Planning && row.OwnedBy(request.Run) }), want)
}

func (r *repository) pushes(run int64, touched, want string) {
	r.t.Helper()
	r.starts(r.pushOf(run, touched), want)
}

func (r *repository) are(what string, rows []*schedule.Row, want string) {
	r.t.Helper()
	var names []string
	for _, row := range rows {
		names = append(names, row.Root.Name)
	}
	if got := strings.Join(names, " "); got != want {
		r.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// decides takes results as NAME (changes), NAME! (and outputs), NAME= (no changes),
// NAME? (fails, perhaps for want of its upstream) and NAME- (fails). It reports
// what the scheduler makes of them, and checks which are offered.
func (r *repository) decides(run int64, results, want string) schedule.Offer {
	r.t.Helper()
	var all []schedule.Result
	for result := range strings.FieldsSeq(results) {
		name := strings.TrimRight(result, "!=?-")
		mark := result[len(name):]
		all = append(all, schedule.Result{
			Key: key(name), Changes: mark == "" || mark == "!", ChangesOutputs: mark == "!", Failed: mark == "?" || mark == "-", MayNeedUpstream: mark == "?",
		})
	}
	offer := schedule.Decide(r.Board, r.graph, all)
	update := schedule.Update{Run: run}
	for _, result := range all {
		row := *r.Rows[result.Key]
		row.Status, row.ChangesOutputs = offer.Status[result.Key], result.ChangesOutputs
		row.NeedsUpstream = result.Failed && row.Status == schedule.Deferred
		update.Steps = append(update.Steps, schedule.Step{Op: schedule.Report, Row: row})
	}
	r.Apply(update, noon)
	r.are("offered", r.Select(func(row *schedule.Row) bool { return row.Status == schedule.Waiting && row.OwnedBy(run) }), want)
	return offer
}

// ends reports roots' outcome. An apply that changes outputs outdates their readers first.
func (r *repository) ends(run int64, status schedule.Status, names string) {
	update := schedule.Update{Run: run}
	for name := range strings.FieldsSeq(names) {
		row := *r.Rows[key(name)]
		for _, reader := range schedule.Readers(r.graph)[key(name)] {
			if row.ChangesOutputs && status != schedule.Rejected {
				update.Steps = append(update.Steps, schedule.Step{Op: schedule.Outdate, Row: schedule.Row{Node: reader, Changes: row.Changes}})
			}
		}
		row.Status = status
		update.Steps = append(update.Steps, schedule.Step{Op: schedule.Report, Row: row, Applied: "1 added"})
	}
	r.Apply(update, noon)
}
