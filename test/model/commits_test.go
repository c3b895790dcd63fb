package model_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// landing is how a commit first came to be a branch's tip.
type landing struct {
	by string
	// pull and its pusher are set if the commit is that pull request's merge.
	pull   int
	pusher string
}

func (w *world) commit(branch string, l landing, c githubtest.Commit) string {
	sha := w.hub.AddCommit(c)
	w.hub.Push(branch, sha)
	w.hub.SetPusher(sha, l.by)
	w.landed[sha], w.tips[branch] = l, append(w.tips[branch], sha)
	return sha
}

func (w *world) commitOn(parent, branch, by string, e edit) {
	sha := w.commit(branch, landing{by: by}, githubtest.Commit{Parents: []string{parent}, Files: w.files(parent, e)})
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
		parent, w.forced = parents[0], true
	}
	w.commitOn(parent, branch, by, e)
	if branch == "main" {
		w.noteChange(parent)
	}
	return w.pushed(r, before)
}

// rewind has whoever pushed an earlier tip force the branch back to it.
func (w *world) rewind(r *run, sha string) *run {
	before := w.hub.Push(w.branchOf(r), sha)
	w.hub.SetPusher(sha, w.landed[sha].by)
	w.forced = true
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
	before := w.mergeQuietly(pull, method)
	if w.fromPull {
		return nil
	}
	return w.pushRun(before)
}

// mergeQuietly starts no run, as when a merge queue lands a further entry in the same push.
func (w *world) mergeQuietly(pull int, method githubtest.MergeMethod) (before string) {
	p := w.hub.Pull(pull)
	before = w.hub.Tip(p.Base)
	sha := w.hub.Merge(pull, method, "")
	w.landed[sha], w.tips[p.Base] = landing{by: merger, pull: pull, pusher: w.landed[p.HeadSHA].by}, append(w.tips[p.Base], sha)
	w.logf("%s merges pull request %d as %.7s (%s)", merger, pull, sha, method)
	w.noteChange(before)
	return before
}

func (w *world) pullRun(pull int, action, actor string) *run {
	p := w.hub.Pull(pull)
	r := &run{pull: pull, head: p.HeadSHA, baseRef: p.Base, base: w.hub.Tip(p.Base), requester: author, pusher: w.landed[p.HeadSHA].by}
	r.preview = !w.fromPull
	return w.start(r, githubtest.Trigger{Event: "pull_request", Action: action, Pull: pull, Actor: actor})
}

func (w *world) pushRun(before string) *run {
	r := &run{head: w.hub.Tip("main"), preview: w.fromPull}
	l := w.landed[r.head]
	if r.pull, r.requester, r.pusher = l.pull, l.by, l.pusher; l.pull != 0 {
		r.requester = author
	}
	return w.start(r, githubtest.Trigger{Event: "push", Actor: l.by, Before: before})
}

func (w *world) manualRun(by string) *run {
	return w.start(&run{head: w.hub.Tip("main"), requester: by, byHand: true}, githubtest.Trigger{Event: "workflow_dispatch", Actor: by})
}

// adoptFollowUps takes on the runs that a run's last job has started.
func (w *world) adoptFollowUps(starter *run) {
	for _, started := range w.hub.TakeDispatched() {
		r := &run{Run: started, head: started.SHA, follows: starter}
		if number, ok := strings.CutPrefix(started.Trigger().Inputs["follow-up"], "pull/"); ok {
			var err error
			r.pull, err = strconv.Atoi(number)
			w.must(err)
			r.requester, r.pusher = author, w.landed[r.head].by
			w.findBase(r)
		}
		starter.followUps = append(starter.followUps, r)
		w.tally["follow-up runs"]++
		w.adopt(r)
		w.judgeFollowUp(r)
	}
}

// findBase gives a pull request's follow-up the base that it has now, since its event names none.
func (w *world) findBase(r *run) {
	var err error
	r.baseRef = w.hub.Pull(r.pull).Base
	r.base, err = w.repo.MergeBase(context.Background(), w.hub.Tip(r.baseRef), r.head)
	w.must(err)
}
