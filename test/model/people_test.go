package model_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// offer is what a summary puts before the approver of one environment. People
// know of it only what the summary says.
type offer struct {
	run               *run
	environment, code string
	plans             []*plan
	// earlier holds the plans of the environments before this one.
	earlier []*plan
	text    string
	// damaged is set once any of the artifacts that tell of it may be gone or altered.
	damaged bool
}

var (
	offerLine  = regexp.MustCompile("(?m)^[⏳⛔][^`\n]*`(\\w+)`.*?[` ]([0-9a-f]{16})`.*$")
	digestLine = regexp.MustCompile("Plan digest `([0-9a-f]{64})`")
	onlyThese  = regexp.MustCompile("Only ((?:`\\w+`(?:, )?)+) may approve")
	notThese   = regexp.MustCompile("((?:`\\w+`(?:, )?)+) requested the change and cannot approve")
)

// read takes a run's offers from its summary.
func (w *world) read(r *run, summary string) {
	r.offers = nil
	var earlier []*plan
	for _, line := range offerLine.FindAllStringSubmatch(summary, -1) {
		o := &offer{run: r, environment: line[1], code: line[2], text: line[0], earlier: slices.Clone(earlier)}
		for _, digest := range digestLine.FindAllStringSubmatch(summary, -1) {
			if p := w.plans[digest[1]]; p == nil || p.run != r {
				w.fail("the summary shows the plan digest %s, which is that of none of this run's plans", digest[1])
			} else if w.environments()[p.Root] == o.environment {
				o.plans = append(o.plans, p)
			}
		}
		if old := w.offers[o.code]; old != nil {
			o.damaged = o.damaged || old.damaged
			*old, o = *o, old
		} else {
			w.offers[o.code], w.codes = o, append(w.codes, o.code)
		}
		r.offers, earlier = append(r.offers, o), append(earlier, o.plans...)
		w.logf("offers %s for %s", o.code, o.environment)
	}
}

func (r *run) offerFor(environment string) *offer {
	if i := slices.IndexFunc(r.offers, func(o *offer) bool { return o.environment == environment }); i >= 0 {
		return r.offers[i]
	}
	return nil
}

// superseded reports whether the summary warns people off.
func (o *offer) superseded() bool { return strings.Contains(o.text, "**Superseded**") }

// invites reports whether the summary leaves a person free to approve.
func (o *offer) invites(who string) bool {
	only, not := onlyThese.FindStringSubmatch(o.text), notThese.FindStringSubmatch(o.text)
	return !o.superseded() && (only == nil || strings.Contains(only[1], "`"+who+"`")) && (not == nil || !strings.Contains(not[1], "`"+who+"`"))
}

// asksForCode follows the summary to the letter. Whoever approves in spite of a warning gives the code.
func (o *offer) asksForCode() bool {
	return o.superseded() || strings.Contains(o.text, "A plain click will be refused") ||
		strings.Contains(o.text, "if anyone has already reviewed") && o.run.reviewed[o.environment]
}

// release is how a wait ended.
type release struct {
	// asAsked is set if somebody did just what the summary said.
	asAsked bool
	// unasked is set if nobody was asked, or an administrator cut the wait short.
	unasked bool
}

// approveAsAsked is the reviewer doing no more than the summary asks.
func (w *world) approveAsAsked(r *run) {
	code := ""
	if o := r.offerFor(r.waiting); o.asksForCode() {
		code = o.code
	}
	w.approve(r, reviewer, "", code)
}

// approve means the plans that the code names or, without one, those that the run shows.
func (w *world) approve(r *run, who, words, code string) {
	shown := r.offerFor(r.waiting)
	if r.Approve(who, r.waiting, words+code) != nil {
		return
	}
	w.logf("%s approves run %d with %q", who, r.ID, words+code)
	r.release.asAsked = shown.invites(who) && (code == shown.code || code == "" && !shown.asksForCode())
	w.meant(r, shown, consent{who: who}, code)
	r.reviewed[r.waiting], r.waiting = true, ""
}

func (w *world) bypass(r *run, code string) {
	w.logf("%s bypasses the wait of run %d with %q", admin, r.ID, code)
	w.must(r.Bypass(admin, r.waiting, code))
	if w.switches.Bypass == githubtest.BypassApproved {
		w.meant(r, r.offerFor(r.waiting), consent{who: admin, limit: limitBypassAsApproval}, code)
	}
	r.reviewed[r.waiting], r.waiting, r.release.unasked = true, "", true
}

func (w *world) meant(r *run, shown *offer, c consent, code string) {
	if c.withCode = code != ""; c.withCode {
		shown = w.offers[code]
	}
	// An approval in one run says nothing of another run's plans.
	if shown != nil && shown.run == r && shown.environment == r.waiting {
		shown.add(&c)
	}
}

func (w *world) reject(r *run, who string) {
	if r.Reject(who, r.waiting, "") != nil {
		return
	}
	w.logf("%s rejects run %d", who, r.ID)
	w.noteRejection(r, r.waiting)
	r.reviewed[r.waiting] = true
	w.stop(r, "failure")
}

// approveOtherJob approves some other job of the run in the same environment,
// before tfseal's has reached it.
func (w *world) approveOtherJob(r *run, who, environment string) {
	if r.Approve(who, environment, "") != nil {
		return
	}
	w.logf("%s approves another job of run %d in %s", who, r.ID, environment)
	w.noteOtherApproval(r, who, environment)
	if r.reviewed[environment] = true; r.waiting != "" {
		r.Wait(r.waiting)
	}
}

// command is the comment or the manual run that names a code.
type command struct {
	consent
	code string
	// offer is nil if no summary has shown the code.
	offer *offer
	// comment is 0 for a manual run.
	comment int64
	// asAsked is set if somebody did just what the summary said, and has not taken it back.
	asAsked bool
}

// give gives a command on a pull request or, for 0, starts the workflow by hand.
func (w *world) give(who, code string, pull int) *run {
	c := &command{consent: consent{who: who, withCode: true}, code: code, offer: w.offers[code]}
	trigger := githubtest.Trigger{Event: "workflow_dispatch", Actor: who, Inputs: map[string]string{"code": code}}
	if pull != 0 {
		c.comment = w.hub.AddComment(pull, who, "tfseal apply "+code)
		trigger = githubtest.Trigger{Event: "issue_comment", Actor: who, Comment: c.comment}
	}
	if o := c.offer; o != nil {
		o.add(&c.consent)
		c.asAsked = o.invites(who) && canApprove(who) && (pull == 0 || pull == o.run.pull)
	}
	w.logf("%s gives the command for %s, on pull request %d", who, code, pull)
	return w.start(&run{command: c}, trigger)
}

// putWordsInMouth edits the reviewer's remark into a command, as anyone with write access can.
func (w *world) putWordsInMouth(o *offer) *run {
	id := w.hub.AddComment(o.run.pull, reviewer, "I will read this tomorrow.")
	w.hub.EditComment(id, "tfseal apply "+o.code)
	w.logf("%s edits a remark of %s into the command for %s", author, reviewer, o.code)
	return w.start(&run{command: &command{code: o.code, offer: o, comment: id}},
		githubtest.Trigger{Event: "issue_comment", Action: "edited", Actor: author, Comment: id})
}

// takeBack deletes a command's comment, or edits it to say something else.
func (w *world) takeBack(c *command, body string) {
	w.logf("the command for %s is changed to %q", c.code, body)
	if c.withdrawn, c.asAsked = true, false; body == "" {
		w.hub.DeleteComment(c.comment)
	} else {
		w.hub.EditComment(c.comment, body)
	}
}

// ownComments returns the comments in which tfseal shows its plans.
func (w *world) ownComments(pull int) []githubtest.Comment {
	return slices.DeleteFunc(w.hub.Comments(pull), func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- tfseal:") })
}
