package model_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/status"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// This part of the oracle follows each change on main until every root has it.

// change is a merged pull request or a direct push.
type change struct {
	commit  string
	pull    int
	authors []string
	// rejectedIn names the roots whose plan of it was rejected.
	rejectedIn []string
	// feeds names the roots that it reaches through outputs alone, whatever commit they are planned at.
	feeds []string
}

// noteChange notes that main's tip is a new change, on top of parent.
func (w *world) noteChange(parent string) {
	tip := w.hub.Tip("main")
	l := w.landed[tip]
	c := &change{commit: tip, pull: l.pull, authors: []string{l.by}}
	if l.pull != 0 {
		c.authors = []string{author, l.pusher}
	}
	for _, r := range w.roots {
		if !w.fromPull && !w.sameSource(r.name, parent, tip) {
			w.owed[r.name] = append(w.owed[r.name], c)
		}
	}
}

// owedAt returns the changes in a run's commit, or in a root's inputs, that the root's state lacks.
func (w *world) owedAt(r *run, root string) []*change {
	if r.baseRef != "" {
		return nil
	}
	line := w.repo.Ancestors(r.head)
	return slices.DeleteFunc(slices.Clone(w.owed[root]), func(c *change) bool {
		return !slices.Contains(line, c.commit) && !slices.Contains(c.feeds, root)
	})
}

// noteInStep passes a plan's changes from its root to those that read its new outputs.
func (w *world) noteInStep(p *plan) {
	w.owed[p.Root] = slices.DeleteFunc(w.owed[p.Root], func(c *change) bool { return slices.Contains(p.carries, c) })
	if !p.ChangesOutputs() {
		return
	}
	for _, reader := range w.readersOf(p.Root) {
		for _, c := range p.carries {
			if !slices.Contains(w.owed[reader.name], c) {
				w.owed[reader.name], c.feeds = append(w.owed[reader.name], c), append(c.feeds, reader.name)
			}
		}
	}
}

// noteTaken notes that earlier runs have lost the roots which a discover job names, or may have named.
func (w *world) noteTaken(j *job) {
	var legs []leg
	w.must(json.Unmarshal([]byte(cmp.Or(j.outputs["matrix"], "[]")), &legs))
	for _, r := range w.roots {
		named := slices.ContainsFunc(legs, func(l leg) bool { return slices.Contains(l.roots(), r.name) })
		for _, other := range w.runs {
			rivals := other.ID < j.run.ID && w.branchOf(other) == w.branchOf(j.run)
			if rivals && (named || j.troubled) {
				other.lost[r.name] = true
			}
		}
	}
}

// noteConcluded notes that a run has had the chance to record its rejections.
func (w *world) noteConcluded(r *run) {
	for _, p := range w.plansOf(r, "") {
		offered := slices.ContainsFunc(r.offers, func(o *offer) bool { return slices.Contains(o.plans, p) })
		if !p.rejected || !offered || w.displaced(p) || w.rough {
			continue
		}
		for _, c := range p.carries {
			c.rejectedIn = append(c.rejectedIn, p.Root)
		}
	}
}

// noteNewOutputs notes that a plan is about to be applied, which outdates the plans that read its outputs.
func (w *world) noteNewOutputs(p *plan) {
	if !p.ChangesOutputs() {
		return
	}
	for _, reader := range w.readersOf(p.Root) {
		for _, r := range w.runs {
			r.lost[reader.name] = true
		}
	}
}

// displaced reports whether a plan's run has lost its root, or one that goes before it.
func (w *world) displaced(p *plan) bool {
	return slices.ContainsFunc(w.withAllAhead(p.Root), func(name string) bool { return p.run.lost[name] })
}

// changingInput returns a root whose outputs a plan read, and which has or is getting others.
func (w *world) changingInput(j *job, p *plan) string {
	for _, read := range p.Reads {
		if w.alongside(j, func(t *try) bool {
			return t.handed && !t.completed && t.plan.Root == read.Root && t.plan.ChangesOutputs()
		}) {
			return read.Root
		}
	}
	return w.cloud.Outdated(p.Plan)
}

// unannounced returns the commit of a change in a plan that is neither the run's own nor
// named in its summary, and whose commit does not lead to the run.
func (w *world) unannounced(o *offer, p *plan) string {
	for _, c := range p.carries {
		named := c.pull != 0 && strings.Contains(o.summary, fmt.Sprintf("[pull request %d]", c.pull)) || strings.Contains(o.summary, "commit `"+c.commit[:12])
		linked := slices.ContainsFunc(w.hub.Statuses(c.commit), func(s githubtest.Status) bool {
			return strings.HasSuffix(s.TargetURL, fmt.Sprint("/runs/", p.run.ID))
		})
		if c.commit != p.run.head && !named && !linked {
			return c.commit
		}
	}
	return ""
}

// skipped returns a root of an earlier environment that lacks every change
// in a plan. A manual run, a force push and a dependency each outweigh that order.
func (w *world) skipped(p *plan) string {
	readsLater := func(r root) bool {
		return slices.ContainsFunc(r.reads, func(name string) bool { return rankOf(w.root(name).environment) > rankOf(r.environment) })
	}
	if len(p.carries) == 0 || w.forced || slices.ContainsFunc(w.runs, func(r *run) bool { return r.byHand }) || slices.ContainsFunc(w.roots, readsLater) {
		return ""
	}
	for _, r := range w.roots {
		lacksAll := !slices.ContainsFunc(p.carries, func(c *change) bool { return !slices.Contains(w.owed[r.name], c) })
		if lacksAll && rankOf(r.environment) < rankOf(w.root(p.Root).environment) {
			return r.name
		}
	}
	return ""
}

// judgeFollowUp holds that runs cannot start each other for ever: a chain needs
// no more of them than there are roots, and one to replace each that was outdated.
func (w *world) judgeFollowUp(r *run) {
	length := 0
	for ; r.follows != nil; r = r.follows {
		length++
	}
	if length > 2*len(w.roots) {
		w.fail("endless runs: %d follow-ups in a row", length)
	}
}

// drain is people approving all that is asked of them, until nothing is.
func (w *world) drain() {
	for {
		i := slices.IndexFunc(w.runs, func(r *run) bool { return !r.done && !r.preview })
		if i >= 0 {
			w.finish(w.runs[i])
			continue
		}
		var offers []*offer
		for _, r := range w.runs {
			offers = append(offers, r.offers...)
		}
		i = slices.IndexFunc(offers, func(o *offer) bool { return !o.obeyed && w.awaitsCommand(o) })
		if i < 0 {
			return
		}
		offers[i].obeyed = true
		w.give(reviewer, offers[i].code, 0)
	}
}

// judgeRollout holds that whatever is merged is in the end applied, or shown as
// parked. Only after something was lost may that take a further push.
func (w *world) judgeRollout() {
	w.logf("from here on, people approve whatever is asked")
	w.drain()
	if w.rough {
		w.hub.Advance(maxAge + 2*time.Hour)
		w.push(&run{}, author, editReadme, false)
		w.drain()
	}
	shown, tree := w.status(), w.hub.Tree(w.hub.Tip("main"))
	troubled := w.rough || w.tally["jobs that failed"] > 0
	for _, r := range w.roots {
		switch row := shown[r.name]; {
		case row.Parked && troubled:
			w.tally["roots parked in the end"]++
		case w.cloud.Holds(r.name, tree[fileOf(r.name)]) && (row.Status == "in step" || row.Status == ""):
			w.tally["roots in step in the end"]++
		default:
			w.fail("forgotten change: %s is neither in step nor parked for a cause, but %s (%s)", r.name, row.Status, row.Detail)
		}
	}
}

// status returns what tfseal status shows for main, by root.
func (w *world) status() map[string]status.Root {
	token := w.hub.Token(reader, githubtest.Permissions{"deployments": "read"})
	api, err := github.New(github.Options{Repository: w.hub.Repository(), Token: token, APIURL: w.hub.URL(), HTTP: w.hub.Client()})
	w.must(err)
	state, err := ledger.New(api, w.hub.Now).Read(context.Background())
	w.must(err)
	shown := map[string]status.Root{}
	for _, row := range status.Roots(state) {
		if row.Ref == "refs/heads/main" {
			shown[row.Root] = row
		}
	}
	return shown
}
