package model_test

import (
	"fmt"
	"strconv"

	"github.com/tfseal/tfseal/internal/testing/faketool"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// edit is what a commit does.
type edit string

const (
	editApp      edit = "edits app"
	editAll      edit = "edits every root"
	editReadme   edit = "edits the README"
	dropDatabase edit = "drops the database"
)

// landing is how a commit first came to be a branch's tip.
type landing struct {
	by string
	// pull and its pusher are set if the commit is that pull request's merge.
	pull   int
	pusher string
}

func (w *world) configuration(database bool) string {
	text := faketool.Resource("terraform_data", "service", "version "+strconv.Itoa(w.edits))
	if database {
		text += faketool.Resource("aws_db_instance", "orders", "small")
	}
	return text
}

func (w *world) files(e edit) map[string]string {
	w.edits++
	if e == editReadme {
		return map[string]string{"README.md": strconv.Itoa(w.edits)}
	}
	files := map[string]string{"app/main.tf": w.configuration(e != dropDatabase)}
	if _, ok := w.environments()["net"]; ok && e != editApp {
		files["net/main.tf"] = w.configuration(true)
	}
	return files
}

func (w *world) commit(branch string, l landing, c githubtest.Commit) string {
	sha := w.hub.AddCommit(c)
	w.hub.Push(branch, sha)
	w.landed[sha], w.tips[branch] = l, append(w.tips[branch], sha)
	return sha
}

func (w *world) commitOn(parent, branch, by string, e edit) {
	sha := w.commit(branch, landing{by: by}, githubtest.Commit{Parents: []string{parent}, Files: w.files(e)})
	w.logf("%s pushes %.7s to %s, on %.7s; it %s", by, sha, branch, parent, e)
}

// propose opens a pull request, and returns its run.
func (w *world) propose(e edit) *run {
	branch := fmt.Sprintf("topic-%d", len(w.pulls)+1)
	w.commitOn(w.hub.Tip("main"), branch, author, e)
	number := w.hub.OpenPull(githubtest.Pull{Author: author, Head: branch})
	w.pulls = append(w.pulls, number)
	return w.pullRun(number, "opened", author)
}

func (w *world) isOpen(pull int) bool { return w.hub.Issue(pull).State == "open" }

// branchOf returns the branch whose tip a run plans.
func (w *world) branchOf(r *run) string {
	if r.baseRef != "" {
		return w.hub.Pull(r.pull).Head
	}
	return "main"
}

// push adds a commit to the branch that a run planned or, with force, puts one in place of its tip.
func (w *world) push(r *run, by string, e edit, force bool) *run {
	branch := w.branchOf(r)
	before := w.hub.Tip(branch)
	parent := before
	if parents := w.hub.Parents(before); force && len(parents) > 0 {
		parent = parents[0]
	}
	w.commitOn(parent, branch, by, e)
	return w.pushed(r, before)
}

// rewind has whoever pushed an earlier tip force the branch back to it.
func (w *world) rewind(r *run, sha string) *run {
	before := w.hub.Push(w.branchOf(r), sha)
	w.logf("%s is forced back to %.7s", w.branchOf(r), sha)
	return w.pushed(r, before)
}

// pushed starts the run for a push, unless its pull request is closed.
func (w *world) pushed(r *run, before string) *run {
	switch {
	case r.baseRef == "":
		return w.pushRun(before)
	case w.isOpen(r.pull):
		return w.pullRun(r.pull, "synchronize", w.landed[w.hub.Pull(r.pull).HeadSHA].by)
	default:
		return nil
	}
}

// updateBranch merges a pull request's base into it.
func (w *world) updateBranch(r *run) *run {
	p := w.hub.Pull(r.pull)
	sha := w.commit(p.Head, landing{by: author}, githubtest.Commit{Parents: []string{p.HeadSHA, w.hub.Tip(p.Base)}})
	w.logf("%s is updated from %s, to %.7s", p.Head, p.Base, sha)
	return w.pushed(r, p.HeadSHA)
}

// merge returns the push's run, which only a workflow that applies after the merge has.
func (w *world) merge(pull int, method githubtest.MergeMethod) *run {
	p := w.hub.Pull(pull)
	before := w.hub.Tip(p.Base)
	sha := w.hub.Merge(pull, method, "")
	w.landed[sha], w.tips[p.Base] = landing{by: merger, pull: pull, pusher: w.landed[p.HeadSHA].by}, append(w.tips[p.Base], sha)
	w.logf("%s merges pull request %d as %.7s (%s)", merger, pull, sha, method)
	if w.fromPull {
		return nil
	}
	return w.pushRun(before)
}

func (w *world) pullRun(pull int, action, actor string) *run {
	p := w.hub.Pull(pull)
	r := &run{pull: pull, head: p.HeadSHA, baseRef: p.Base, base: w.hub.Tip(p.Base), requester: author, pusher: w.landed[p.HeadSHA].by}
	r.pusherInEvent, r.preview = action == "synchronize", !w.fromPull
	return w.start(r, githubtest.Trigger{Event: "pull_request", Action: action, Pull: pull, Actor: actor})
}

func (w *world) pushRun(before string) *run {
	r := &run{head: w.hub.Tip("main"), preview: w.fromPull}
	l := w.landed[r.head]
	if r.pull, r.requester, r.pusher = l.pull, l.by, l.pusher; l.pull != 0 {
		r.requester = author
	}
	for _, earlier := range w.runs {
		earlier.overtaken = true
	}
	return w.start(r, githubtest.Trigger{Event: "push", Actor: l.by, Before: before})
}

func (w *world) manualRun(by string) *run {
	return w.start(&run{head: w.hub.Tip("main"), requester: by}, githubtest.Trigger{Event: "workflow_dispatch", Actor: by})
}
