package render

import (
	"bufio"
	"cmp"
	"io"
	"math"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/review"
)

// Select Graphic Rendition parameters.
const (
	sgrBold   = "1"
	sgrRed    = "31"
	sgrGreen  = "32"
	sgrYellow = "33"
	sgrCyan   = "36"
)

var (
	levelWords  = [...]string{red: "DANGER", orange: "CARE", accepted: "ACCEPTED", note: "NOTE"}
	levelColors = [...]string{red: sgrRed, orange: sgrYellow, accepted: sgrGreen, note: sgrCyan}
)

// Text writes the whole review, uncut, for a terminal or a log. Without color
// it writes no escape sequence, and says as much in words.
func Text(w io.Writer, r *review.Review, color bool) error {
	t := terminal{bufio.NewWriter(w), color}
	verdictColor := sgrBold + ";" + [...]string{sgrGreen, sgrYellow, sgrRed}[r.Verdict.Rank()]
	t.line(verdictColor, Badge(r.Verdict))
	if text := headline(r); text != "" {
		t.line("", text)
	}
	if r.Counts != (review.Counts{}) {
		t.line("", Totals(r.Counts))
	}
	if r.Cost != nil {
		t.line("", "Monthly cost: "+Cost(*r.Cost))
	}
	if text := unrecognized(r); text != "" {
		t.line("", text)
	}
	for _, g := range groupFindings(r.Findings) {
		t.findings(g)
	}
	if len(r.Invocations) > 0 {
		t.section("Actions that apply will run")
		for _, address := range r.Invocations {
			t.line(sgrYellow, "  run "+address)
		}
	}
	t.changes("Changed resources", r.Resources)
	t.changes("Changed outputs", r.Outputs)
	t.changes("Changed outside Terraform", r.Drift)
	t.changes("Deferred to a later plan", r.Deferred)
	if len(r.Resources) > 0 {
		t.line("", "")
		if r.Details != review.Values {
			t.line("", NamesOnly)
		}
		// A long plan scrolls the first line out of sight.
		t.line(verdictColor, Badge(r.Verdict)+": "+Totals(r.Counts))
	}
	return t.out.Flush()
}

// terminal leaves errors to Flush, which reports the first.
type terminal struct {
	out   *bufio.Writer
	color bool
}

func (t terminal) line(sgr, text string) {
	text = markdown.Plain(text)
	if t.color && sgr != "" {
		text = "\x1b[" + sgr + "m" + text + "\x1b[0m"
	}
	_, _ = t.out.WriteString(text)
	_ = t.out.WriteByte('\n')
}

func (t terminal) section(title string) {
	t.line("", "")
	t.line(sgrBold, title)
}

// findings names each member, and explains a run of equal ones once.
func (t terminal) findings(g *group) {
	t.line("", "")
	for i := range g.members {
		f := g.member(i)
		t.line(levelColors[g.level], levelWords[g.level]+" "+cmp.Or(f.Address, "the plan")+" ("+f.Rule+")")
		if i+1 < len(g.members) && g.member(i+1).Message == f.Message && g.member(i+1).Check == f.Check {
			continue
		}
		t.line("", "    "+f.Message)
		if f.Accepted != "" {
			t.line("", "    Accepted: "+f.Accepted)
		} else if f.Check != "" {
			t.line("", "    Check: "+f.Check)
		}
	}
}

func (t terminal) changes(title string, changes []review.Resource) {
	if len(changes) > 0 {
		t.section(title)
	}
	for i := range changes {
		r := &changes[i]
		symbol := actionOf(r).symbol
		t.line(symbolColor(symbol), "   "[len(symbol):]+symbol+" "+describe(r, math.MaxInt))
		for j := range r.Attributes {
			text, _ := assignment(r.Attributes[j], math.MaxInt)
			t.line(symbolColor(r.Attributes[j].Op), "      "+r.Attributes[j].Op+" "+text)
		}
	}
}

func symbolColor(symbol string) string {
	switch symbol {
	case "+":
		return sgrGreen
	case "-", "-/+", "+/-", "?":
		return sgrRed
	case "<=", "=":
		return sgrCyan
	}
	return sgrYellow
}
