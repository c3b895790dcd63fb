package render

import (
	"fmt"
	"strings"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/review"
)

// listing is a fold that holds as many of its first items as there is room
// for. An item is made only when its turn comes, which bounds the work by the
// limit and not by the plan.
type listing struct {
	title string // Markdown
	total int
	// item returns whole lines: of a diff if fenced, or else of Markdown. It
	// returns "" to end the list early.
	item   func(i int) string
	fenced bool
	// bare leaves out the fold, unless its title must say that a diff is incomplete.
	bare  bool
	items []string
}

// fill adds items to l until they have used share bytes or one does not fit.
func (p *page) fill(l *listing, share int) {
	for floor := p.room - share; len(l.items) < l.total && p.room > floor; {
		wasCut := p.cut
		item := l.item(len(l.items))
		size := len(item)
		if size == 0 {
			return
		}
		if l.fenced {
			size = fencedSize(item)
		}
		if len(l.items) == 0 {
			size += len(l.wrap(max(1, l.total-1), "")) + 1
		}
		if !p.take(size) {
			p.cut = wasCut
			return
		}
		l.items = append(l.items, item)
	}
}

// fencedSize is the most that lines made by diffLine add to a fence.
func fencedSize(lines string) int {
	if strings.Contains(lines, "`") {
		return len(markdown.Fence("", lines))
	}
	return len(lines)
}

func (l *listing) missing() int { return l.total - len(l.items) }

func (l *listing) block() string {
	if len(l.items) == 0 {
		return ""
	}
	return l.wrap(len(l.items), strings.Join(l.items, ""))
}

func (l *listing) wrap(shown int, body string) string {
	if l.fenced {
		body = markdown.Fence("diff", body)
	} else if l.bare {
		return strings.TrimSuffix(body, "\n")
	}
	if l.bare && shown == l.total {
		return body
	}
	size := number(l.total)
	if shown < l.total {
		size = number(shown) + " of " + size
	}
	return markdown.Fold(fmt.Sprintf("%s (%s)", l.title, size), body)
}

// diffLine starts a line so that GitHub colours it: green after +, red after -
// and orange after !. It knows no ~, and would show a +/- as harmless.
func diffLine(symbol, text string) string {
	switch symbol {
	case "+", "-", "-/+":
	case "", "=", "<=":
		symbol = " " + symbol
	default:
		symbol = "! " + symbol
	}
	return markdown.Plain(symbol+"    "[min(len(symbol), 3):]+text) + "\n"
}

func (p *page) changeLine(r *review.Resource) string {
	p.cut = p.cut || max(len(r.Address), len(r.MovedFrom)) > p.nameSize
	return diffLine(actionOf(r).symbol, describe(r, p.nameSize))
}

// turnOf puts what forces a replacement first, and so last to be left out, and
// a replacement's many unknown values after the ones that say something.
func turnOf(a *review.Attribute) int {
	switch {
	case a.ForcesReplacement:
		return 0
	case a.After != review.Unknown && !a.Unknown:
		return 1
	}
	return 2
}

// attributeLines returns a diff of about size bytes.
func (p *page) attributeLines(r *review.Resource, indent string, size int) string {
	var b strings.Builder
	attributes, unknown := worthReading(r)
	shown := 0
	for turn := range 3 {
		for i := 0; i < len(attributes) && b.Len() < size/2; i++ {
			if a := attributes[i]; turnOf(a) == turn {
				text, whole := assignment(a, max(size/6, 60))
				b.WriteString(diffLine(a.Op, indent+text))
				p.cut = p.cut || !whole
				shown++
			}
		}
	}
	if more := len(attributes) - shown; more > 0 {
		b.WriteString(diffLine("", indent+"… and "+count(more, "more attribute")))
		p.cut = true
	}
	return b.String() + unknownLine(indent, unknown)
}

// portion is the size for one of n items that are still to come: an even part
// of the room, but enough to be of use to the few that will then fit.
func (p *page) portion(n int) int { return max(p.room/n, p.room/8, min(p.room, 2000)) }

// inlineDiffs lists changes with their attributes in a single fence.
func (p *page) inlineDiffs(title string, changes []review.Resource) listing {
	return listing{title: title, total: len(changes), fenced: true, item: func(i int) string {
		return p.changeLine(&changes[i]) + p.attributeLines(&changes[i], "  ", p.portion(len(changes)-i)/2)
	}}
}

// foldedDiffs gives each change that has attributes a fold of its own. A long
// run of them goes inside one more.
func (p *page) foldedDiffs(order []int32) listing {
	resources, total := p.review.Resources, 0
	for i := range resources {
		if len(resources[i].Attributes) > 0 {
			total++
		}
	}
	var with []int32
	for _, at := range order {
		if len(resources[at].Attributes) > 0 {
			with = append(with, at)
		}
	}
	return listing{title: "Attribute changes", total: total, bare: total <= 10, item: func(i int) string {
		if i == len(with) {
			return ""
		}
		r := &resources[with[i]]
		diff := markdown.Fence("diff", p.attributeLines(r, "", p.portion(len(with)-i)))
		return markdown.FoldNamed(actionOf(r).verb, p.clip(r.Address, p.nameSize), diff) + "\n"
	}}
}
