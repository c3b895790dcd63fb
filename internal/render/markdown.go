package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/review"
)

// The most that GitHub takes, in bytes.
const (
	CommentLimit = 65536
	SummaryLimit = 1 << 20
)

// Options say how Markdown lays a review out.
type Options struct {
	// Limit is the most bytes to return. Zero means CommentLimit. Below about
	// 400 there is room for little but the verdict.
	Limit int
	// Heading starts the text with the verdict.
	Heading bool
	// Rest is a sentence of Markdown that says where the whole review is. It is
	// shown when something is left out, unless it needs over half of Limit.
	Rest string
	// NoCounts leaves out the counts, the cost and NamesOnly, for a page that has its own table.
	NoCounts bool
}

const (
	defaultRest = "The whole review is in `review.json`."
	// shortestLine is a floor for the size of a listed change.
	shortestLine = 6
	// Below smallLimit, findings get the room of the table and of a long footer.
	smallLimit = 1200
)

// Markdown returns the review in at most o.Limit bytes. What does not fit is
// left out whole, least important first, and a last line says so. The result
// ends with a line break, outside any fold or fence.
func Markdown(r *review.Review, o Options) string {
	p := newPage(r, o)
	reserve := len(p.footer(true)) + 1
	if !p.take(len(p.heading) + 1 + reserve) {
		if len(p.heading) <= p.limit {
			return p.heading
		}
		return ""
	}
	p.allot()
	blocks := slices.Concat(p.top, findingBlocks(p.groups), []string{p.small})
	for _, l := range []*listing{&p.invocations, &p.changes, &p.diffs, &p.outputs, &p.drift, &p.deferred} {
		blocks = append(blocks, l.block())
	}
	blocks = append(blocks, p.unrecognizedNote, p.namesNote, p.footer(false))
	return strings.Join(slices.DeleteFunc(blocks, func(s string) bool { return s == "" }), "\n")
}

// page is a review being fitted into a limit. Every piece is paid for out of
// room before it is kept.
type page struct {
	review      *review.Review
	limit, room int
	// nameSize is the length at which addresses are cut.
	nameSize int
	// cut is set once a name, a value or a diff has been shortened.
	cut bool

	noCounts bool
	order    []int32

	heading, rest, small, unrecognizedNote, namesNote string
	top                                               []string
	groups                                            []*group

	invocations, changes, diffs, outputs, drift, deferred listing
}

func newPage(r *review.Review, o Options) *page {
	limit := cmp.Or(o.Limit, CommentLimit)
	p := &page{review: r, limit: limit, room: limit, nameSize: min(max(limit/16, 60), 1000), rest: strings.TrimSpace(o.Rest)}
	if p.rest == "" || len(p.rest) > limit/2 {
		p.rest = defaultRest
	}
	p.noCounts = o.NoCounts
	if o.Heading {
		p.heading = "### " + Badge(r.Verdict) + "\n"
	}
	p.top = []string{p.heading}
	p.groups = groupFindings(r.Findings)

	most := max(limit, 0)/shortestLine + 1
	order := byWeight(r.Resources, raised(p.groups, min(most, 5000)), most)
	p.order = order
	p.changes = listing{title: "Changed resources", total: len(r.Resources), fenced: true, bare: len(r.Resources) <= smallLines/2, item: func(i int) string {
		if i == len(order) {
			return ""
		}
		return p.changeLine(&r.Resources[order[i]])
	}}
	p.diffs = p.foldedDiffs(order)
	p.outputs = p.inlineDiffs("Changed outputs", r.Outputs)
	p.drift = p.inlineDiffs("Changed outside Terraform", r.Drift)
	p.deferred = p.inlineDiffs("Deferred to a later plan", r.Deferred)
	p.invocations = listing{title: "Actions that apply will run", total: len(r.Invocations), fenced: true, item: func(i int) string {
		return diffLine("run", p.clip(r.Invocations[i], p.nameSize))
	}}
	return p
}

func (p *page) take(size int) bool {
	if size > p.room {
		return false
	}
	p.room -= size
	return true
}

func (p *page) clip(s string, size int) string {
	p.cut = p.cut || len(s) > size
	return clip(s, size)
}

// allot spends the room in order of importance.
func (p *page) allot() {
	const all = 1 << 30
	each := func(from, to level, do func(*group)) {
		for _, g := range p.groups {
			if from <= g.level && g.level <= to {
				do(g)
			}
		}
	}
	nameFirst := func(g *group) { p.name(g, 1) }
	nameAll := func(g *group) { p.name(g, all) }

	if len(p.groups) > 0 {
		nameFirst(p.groups[0])
	}
	p.summarize()
	each(red, red, nameFirst)
	each(red, red, nameAll)
	each(orange, orange, nameFirst)
	each(red, red, p.explain)
	each(orange, note, nameAll)
	each(orange, note, p.explain)
	each(red, red, func(g *group) { p.foldRest(g, p.room/2) })

	if text := unrecognized(p.review); text != "" {
		p.unrecognizedNote = p.note(text)
	}
	if small := smallDiff(p.review, p.order); small != "" && p.take(len(small)+1) {
		p.small = small
		p.changes.total, p.diffs.total, p.outputs.total = 0, 0, 0
	}

	// First a part for each section, so that a long one silences no other.
	p.fill(&p.changes, p.room/2)
	small := []*listing{&p.invocations, &p.outputs, &p.drift, &p.deferred}
	for _, l := range small {
		p.fill(l, p.room/8)
	}
	p.fill(&p.diffs, p.room/2)
	if p.review.Details != review.Values && !p.noCounts && (len(p.diffs.items) > 0 || p.small != "") {
		p.namesNote = p.note(NamesOnly)
	}

	each(red, red, func(g *group) { p.foldRest(g, all) })
	p.fill(&p.changes, all)
	each(orange, note, func(g *group) { p.foldRest(g, all) })
	for _, l := range append(small, &p.diffs) {
		p.fill(l, all)
	}
}

// note returns a remark in italics, or "" if there is no room for it.
func (p *page) note(text string) string {
	text = "_" + text + "_\n"
	if !p.take(len(text) + 1) {
		p.cut = true
		return ""
	}
	return text
}

// summarize adds the headline and the counts.
func (p *page) summarize() {
	add := func(block string) {
		if p.take(len(block) + 1) {
			p.top = append(p.top, block)
		} else {
			p.cut = true
		}
	}
	if text := headline(p.review); text != "" {
		add("**" + text + "**\n")
	}
	switch counts := p.review.Counts; {
	case p.noCounts, counts == review.Counts{}:
	case p.limit < smallLimit:
		add(Totals(counts) + ".\n")
	default:
		add(Counts(p.review))
	}
}

// Counts returns the table of a review's actions and its cost, or "" if it
// changes no resource.
func Counts(r *review.Review) string {
	if r.Counts == (review.Counts{}) {
		return ""
	}
	var rows [][]string
	for _, t := range tallies(r.Counts) {
		if t.always || t.n > 0 {
			rows = append(rows, []string{t.label, number(t.n)})
		}
	}
	if r.Cost != nil {
		rows = append(rows, []string{"Monthly cost", markdown.Text(Cost(*r.Cost))})
	}
	return markdown.Table([]string{"Action", "Count"}, rows)
}

// footer says what is left out. Before anything is allotted, longest gives the
// most that it can come to.
func (p *page) footer(longest bool) string {
	findings, unexplained := len(p.review.Findings), 0
	for _, g := range p.groups {
		findings -= len(g.entries) + len(g.more.items)
		unexplained += len(g.entries) - g.detailed
	}
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, count(n, noun))
		}
	}
	add(findings, "finding")
	add(p.changes.missing(), "changed resource")
	add(p.diffs.missing(), "diff")
	add(p.outputs.missing(), "output")
	add(p.drift.missing(), "drifted resource")
	add(p.deferred.missing(), "deferred change")
	add(p.invocations.missing(), "action")
	if longest || p.cut || unexplained > 0 {
		parts = append(parts, "some detail")
	}
	switch {
	case len(parts) == 0:
		return ""
	case p.limit < smallLimit:
		return "**Some of this review is left out.** " + p.rest + "\n"
	}
	return "**Left out to fit:** " + strings.Join(parts, ", ") + ". " + p.rest + "\n"
}
