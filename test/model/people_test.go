package model_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// offer is what a summary puts before the approver of one environment. People
// know of it only what the summary says.
type offer struct {
	run               *run
	environment, code string
	// shown holds the environment's plans, and plans those of them that are not left to another run.
	shown, plans []*plan
	// earlier holds the plans of the environments before this one.
	earlier []*plan
	// text is its own line of the summary.
	text, summary string
	// obeyed is set once drain has given its command.
	obeyed bool
	// damaged is set once any of the artifacts that tell of it may be gone or altered.
	damaged bool
}

var (
	offerLine      = regexp.MustCompile("(?m)^[⏳⛔][^`\n]*`(\\w+)`.*?[` ]([0-9a-f]{16})`.*$")
	digestLine     = regexp.MustCompile("Plan digest `([0-9a-f]{64})`")
	deferredState  = regexp.MustCompile("deferred|parked|due in")
	elsewhereState = regexp.MustCompile(`superseded|\[run \d|the command|no changes`)
	onlyThese      = regexp.MustCompile("Only ((?:`\\w+`(?:, )?)+) may approve")
	notThese       = regexp.MustCompile("((?:`\\w+`(?:, )?)+) requested the change and cannot approve")
)

// read takes a run's offers from its summary.
func (w *world) read(r *run, summary string) {
	r.offers = nil
	var earlier []*plan
	lines := offerLine.FindAllStringSubmatch(summary, -1)
	slices.SortFunc(lines, func(a, b []string) int { return rankOf(a[1]) - rankOf(b[1]) })
	for _, line := range lines {
		o := &offer{run: r, environment: line[1], code: line[2], text: line[0], summary: summary, earlier: slices.Clone(earlier)}
		for _, digest := range digestLine.FindAllStringSubmatch(summary, -1) {
			if p := w.plans[digest[1]]; p == nil || p.run != r {
				w.fail("the summary shows the plan digest %s, which is that of none of this run's plans", digest[1])
			} else if w.root(p.Root).environment == o.environment {
				o.shown = append(o.shown, p)
			}
		}
		o.plans = slices.DeleteFunc(slices.Clone(o.shown), func(p *plan) bool { return isDeferred(summary, p.Root) || o.isElsewhere(p.Root) })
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

// stateOf returns the last thing that a summary's first table says of a root.
func stateOf(summary, root string) string {
	top, _, _ := strings.Cut(summary, "<!-- tfseal:plans -->")
	_, rest, _ := strings.Cut(top, "\n| `"+root+"` |")
	row, _, _ := strings.Cut(rest, "\n")
	steps := strings.Split(row, "; then ")
	return steps[len(steps)-1]
}

func isDeferred(summary, root string) bool { return deferredState.MatchString(stateOf(summary, root)) }

// isElsewhere reports whether the summary says that another run has a root.
func (o *offer) isElsewhere(root string) bool {
	state := stateOf(o.summary, root)
	own := strings.Contains(state, o.code) || strings.Contains(state, fmt.Sprintf("[run %d]", o.run.ID))
	return !o.superseded() && !own && elsewhereState.MatchString(state)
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
	return o.superseded() || strings.Contains(o.text, "An approval without it is refused") ||
		strings.Contains(o.summary, "has already been reviewed in this run") && o.run.reviewed[o.environment]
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
	if code != "" { // without one, a bypass says nothing of any plan
		w.meant(r, r.offerFor(r.waiting), consent{who: admin}, code)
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
	w.hub.Advance(time.Second)
	if r.Reject(who, r.waiting, "") != nil {
		return
	}
	w.logf("%s rejects run %d", who, r.ID)
	w.noteRejection(r, r.waiting)
	w.tally["jobs that failed"]++
	w.hub.Advance(time.Second)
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
	r.Job(githubtest.JobSpec{Name: "other", Environment: environment}).Finish("success")
	w.hub.Advance(time.Second)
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
		c.asAsked = w.modeOf(o.environment) == byCommand && o.invites(who) && canApprove(who) && (pull == 0 || pull == o.run.pull)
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
