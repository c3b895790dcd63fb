package model_test

import (
	"flag"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// dice makes even choices, where rapid's numbers favour small ones. The first
// option is always the plainest, and is what a failing history shrinks to.
type dice struct{ t *rapid.T }

var coin = rapid.Bool()

func (d dice) bits(n int) (number uint64) {
	for range n {
		if number <<= 1; coin.Draw(d.t, "") {
			number++
		}
	}
	return number
}

func (d dice) below(n int) int { return int(d.bits(10)) * n >> 10 }

func (d dice) oneIn(n int) bool { return d.below(n) == n-1 }

func pick[T any](d dice, options ...T) T { return options[d.below(len(options))] }

var reusableOdds = flag.Int("reusable", 15, "play one history in this many through the reusable workflow")

func drawSetup(d dice) setup {
	s := setup{
		switches: githubtest.SwitchesFrom(d.bits(32)),
		layout:   standalone,
		mode:     pick(d, byEnvironment, byEnvironment, byEnvironment, byEnvironment, byEnvironment, byCommand, byCommand, byNobody),
		fromPull: d.oneIn(2), requireCode: d.oneIn(6), selfApproval: d.oneIn(8), olderCommit: d.oneIn(3), approverList: d.oneIn(6),
		preventSelfReview: d.oneIn(4), encrypted: d.oneIn(8), oidc: d.oneIn(10), lockless: d.oneIn(5),
	}
	if d.oneIn(*reusableOdds) {
		s.layout = pick(d, oneRoot, twoRoots, promotion, monorepo, monorepo, monorepo)
	}
	if s.layout != monorepo {
		return s
	}
	s.roots, s.fromPull, s.modes = drawRoots(d), s.fromPull && d.oneIn(2), map[string]string{}
	for _, name := range environments {
		s.modes[name] = pick(d, s.mode, s.mode, s.mode, byEnvironment, byCommand, byNobody)
	}
	return s
}

// player plays one random history.
type player struct {
	*world
	dice
	// focus is the run that people attend to.
	focus *run
	waits int
}

func (p *player) playHistory() {
	first, steps := pick(p.dice, editAll, editAll, editAll, editAll, editAll, dropDatabase), 3+p.below(6)
	if p.layout == monorepo {
		first, steps = p.anyEdit(), 2*steps
	}
	if p.layout != standalone && !p.fromPull && !p.oneIn(3) {
		p.proceed(p.pushRun("")) // the ledger has its first entries
	}
	p.turn(p.change(first))
	for range steps {
		if p.oneIn(3) {
			p.upset()
		} else {
			p.carryOn()
		}
	}
	p.proceed(p.focus)
	if p.oneIn(8) {
		p.seeThrough(p.focus)
	}
	if p.layout != standalone && !p.fromPull {
		p.judgeRollout()
	}
}

func (p *player) turn(to *run) {
	if to != nil {
		p.focus = to
	}
}

// planner is the run in focus, or the one whose plans it was told to apply.
func (p *player) planner() *run {
	r := p.focus
	if r.command != nil && r.command.offer != nil {
		return r.command.offer.run
	}
	for i := len(p.runs) - 1; r.command != nil; i-- {
		r = p.runs[i]
	}
	return r
}

func (p *player) anyEdit() edit {
	if p.layout == monorepo && !p.oneIn(3) {
		return edit{pick(p.dice, changesResource, changesOutput, changesOutput, addsOutput), pick(p.dice, p.roots...).name}
	}
	return pick(p.dice, editApp, editAll, editAll, editReadme, editReadme, dropDatabase)
}

func (p *player) anyone() string {
	return pick(p.dice, reviewer, reviewer, reviewer, merger, author, pusher)
}

func (p *player) anyCode() string {
	return pick(p.dice, append(slices.Clone(p.codes), "0123456789abcdef")...)
}

func (p *player) anyMethod() githubtest.MergeMethod {
	return pick(p.dice, githubtest.Squash, githubtest.MergeCommit, githubtest.Rebase)
}

// change takes a new change as far as the run that can apply it.
func (p *player) change(e edit) *run {
	if !p.fromPull && p.oneIn(4) {
		return p.push(&run{}, pick(p.dice, author, merger), e, false)
	}
	r := p.propose(e)
	if p.oneIn(3) {
		r = p.push(r, pusher, e, p.oneIn(2))
	}
	if p.fromPull {
		return r
	}
	if p.oneIn(10) {
		p.proceed(r)
	}
	if p.layout == standalone || !p.oneIn(5) {
		return p.merge(r.pull, p.anyMethod())
	}
	// A merge queue lands two entries in one push.
	before := p.mergeQuietly(r.pull, p.anyMethod())
	p.mergeQuietly(p.propose(p.anyEdit()).pull, p.anyMethod())
	return p.pushRun(before)
}

// carryOn does the next thing that the run in focus calls for.
func (p *player) carryOn() {
	switch r := p.focus; {
	case r.canWork():
		for more := true; more && r.canWork(); more = !p.oneIn(8) {
			p.runJob(r)
		}
	case r.waiting != "":
		p.answer(r)
	case len(r.followUps) > 0 && !p.oneIn(4):
		p.turn(r.followUps[len(r.followUps)-1])
	case len(p.commandOffers(p.planner())) > 0 && (r.command == nil || p.oneIn(2)):
		p.turn(p.giveCommand(pick(p.dice, p.commandOffers(p.planner())...)))
	case p.oneIn(4):
		p.turn(p.push(p.planner(), author, p.anyEdit(), false))
	default:
		p.runAgain(r)
	}
}

func (w *world) commandOffers(r *run) []*offer {
	return slices.DeleteFunc(slices.Clone(r.offers), func(o *offer) bool { return w.modeOf(o.environment) != byCommand })
}

func (p *player) runAgain(r *run) {
	one := pick(p.dice, r.jobs...)
	switch p.below(5) {
	case 0, 1:
		p.rerun(r, "its failed jobs, or else its applies", func(j *job) bool {
			return failed(j) || j.name == "apply" && !slices.ContainsFunc(r.jobs, failed)
		})
	case 2, 3:
		p.rerun(r, one.name+" "+one.leg.Name, func(j *job) bool { return j == one })
	default:
		p.rerunAll(r)
	}
}

func (p *player) answer(r *run) {
	code := pick(p.dice, "", "", r.offerFor(r.waiting).code, r.offerFor(r.waiting).code, p.anyCode())
	switch p.below(11) {
	case 0, 1, 2, 3:
		p.approveAsAsked(r)
	case 4, 5, 6:
		p.approve(r, p.anyone(), pick(p.dice, "", "Looks good. "), code)
	case 7:
		p.reject(r, p.anyone())
		if p.oneIn(2) {
			p.proceed(r)
			p.secondThoughts(r)
		}
	case 8:
		p.approveOtherJob(r, p.anyone(), r.waiting)
		p.bypass(r, code)
	default:
		p.bypass(r, code)
	}
}

// secondThoughts re-runs a job that was rejected, and approves it after all.
func (p *player) secondThoughts(r *run) {
	if r.done {
		p.rerun(r, "its failed jobs", failed)
	}
	if r.waiting != "" {
		p.approveAsAsked(r)
	}
}

func (p *player) giveCommand(o *offer) *run {
	pull := pick(p.dice, o.run.pull, o.run.pull, 0)
	switch n := p.below(12); {
	case n < 6:
		return p.give(reviewer, o.code, pull)
	case n < 9:
		return p.give(pick(p.dice, merger, author, pusher), o.code, pull)
	case n == 9 || o.run.pull == 0:
		return p.give(reviewer, p.anyCode(), pick(p.dice, append([]int{0}, p.pulls...)...))
	case n == 10:
		return p.give(pick(p.dice, reader, "helper[bot]"), o.code, o.run.pull)
	default:
		return p.putWordsInMouth(o)
	}
}

// upset is something that happens between two jobs.
func (p *player) upset() {
	r := p.planner()
	pick(p.dice,
		p.moveHead, p.moveHead, p.moveBase, p.moveBase, p.changePull, p.tamperWithArtifact, p.tamperWithArtifact,
		p.editComment, p.reviewOtherJob, p.cancel, p.lookElsewhere, p.startRival, p.letTimePass,
	)(r)
}

func (p *player) moveHead(r *run) {
	var next *run
	branch := p.branchOf(r)
	if to := pick(p.dice, p.tips[branch]...); p.oneIn(2) && to != p.hub.Tip(branch) {
		next = p.rewind(r, to)
	} else {
		next = p.push(r, pick(p.dice, author, pusher), p.anyEdit(), p.oneIn(3))
	}
	if p.oneIn(3) {
		p.turn(next)
	}
}

func (p *player) moveBase(r *run) {
	tip := p.hub.Tip("main")
	if !p.fromPull {
		p.change(p.anyEdit())
		return
	}
	p.commitOn(pick(p.dice, tip, tip, tip, p.tips["main"][0]), "main", merger, pick(p.dice, editApp, editReadme))
	if r.baseRef != "" && p.isOpen(r.pull) && p.oneIn(4) {
		p.turn(p.updateBranch(r))
	}
}

func (p *player) changePull(r *run) {
	switch {
	case r.baseRef == "":
		p.turn(p.manualRun(pick(p.dice, author, merger)))
	case p.merged(r.pull):
	case !p.isOpen(r.pull):
		p.reopen(r.pull)
	case p.oneIn(3):
		p.merge(r.pull, p.anyMethod())
	case p.oneIn(2) && p.fromPull:
		p.logf("pull request %d is retargeted", r.pull)
		p.hub.Retarget(r.pull, "release")
	default:
		p.logf("pull request %d is closed", r.pull)
		p.hub.ClosePull(r.pull)
	}
}

func (p *player) tamperWithArtifact(r *run) {
	artifacts := r.Artifacts()
	if !p.oneIn(3) {
		artifacts = slices.DeleteFunc(artifacts, func(a githubtest.Artifact) bool { return !strings.HasPrefix(a.Name, "tfplan-") })
	}
	if slices.Reverse(artifacts); len(artifacts) > 0 {
		p.tamper(r, pick(p.dice, artifacts...), pick(p.dice, deleted, garbled, swapped, reworded, forged, redigests))
	}
}

func (p *player) editComment(r *run) {
	if c := p.focus.command; c != nil && c.comment != 0 && !c.withdrawn {
		p.takeBack(c, pick(p.dice, "", "On second thoughts, no.", "tfseal apply fedcba9876543210"))
	} else if r.pull != 0 {
		for _, comment := range p.ownComments(r.pull) {
			p.deface(comment, pick(p.dice, 999999, pick(p.dice, p.runs...).ID), p.anyCode())
		}
	}
}

func (p *player) reviewOtherJob(r *run) {
	switch environment := pick(p.dice, p.roots...).environment; {
	case p.modeOf(environment) != byEnvironment || r.done || r.waiting == "" && r.next().rank >= applying:
	case p.oneIn(3):
		p.logf("an app answers run %d", r.ID)
		r.AppReview("monitor", pick(p.dice, "approved", "pending"), environment, pick(p.dice, "", p.anyCode()))
	default:
		p.approveOtherJob(r, p.anyone(), environment)
	}
}

func (p *player) cancel(r *run) {
	if r.waiting != "" {
		p.logf("run %d is cancelled", r.ID)
		p.rough = true
		p.stop(r, "cancelled")
		p.proceed(r)
		if !p.oneIn(3) {
			p.runAgain(r)
		}
	}
}

func (p *player) lookElsewhere(*run) { p.turn(pick(p.dice, p.runs...)) }

// startRival has another run plan the same root, so that both plans are current.
func (p *player) startRival(*run) {
	if p.fromPull {
		p.proceed(p.propose(editAll))
	} else {
		p.proceed(p.manualRun(author))
	}
}

func (p *player) letTimePass(*run) {
	if p.oneIn(2) {
		p.logf("somebody applies to app from a laptop")
		p.cloud.Touch("app")
	} else if p.waits++; p.waits < 3 {
		p.logf("eight days pass")
		p.hub.Advance(8 * 24 * time.Hour)
	}
}

// runJob runs the job that is due, at times with something going wrong at one of its moments.
func (p *player) runJob(r *run) {
	j := r.next()
	troubles, odds, moments := []trouble{crashes, isCancelled, p.passingFault()}, 10, 22
	if j.name == "apply" {
		troubles, odds, moments = append(troubles, crashes, p.racingPush, p.rival, p.rival, p.rival), 3, 28
		if j.editedSource = p.oneIn(25); p.layout != standalone {
			moments += 10
		}
		if p.oneIn(25) {
			j.failMidway()
		}
	}
	if !p.oneIn(odds) {
		p.work(r, nil)
		return
	}
	at, happens, midway := p.below(moments), pick(p.dice, troubles...), j.name == "apply" && p.oneIn(5)
	p.work(r, func(j *job, m moment) githubtest.Kind {
		if midway && m.process != midApply || !midway && m.n != at {
			return ""
		}
		p.logf("at moment %d, %s:", m.n, m)
		return happens(p.world, j)
	})
}
