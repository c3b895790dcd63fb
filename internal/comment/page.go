package comment

import "strings"

// page is Markdown that never outgrows its limit. Blocks are added most
// important first, and one that does not fit is left out whole.
type page struct {
	strings.Builder
	limit   int
	dropped bool
}

// reserve is kept for the line that says that something was left out.
const reserve = 400

func (p *page) room() int { return p.limit - reserve - p.Len() }

func (p *page) add(block string) {
	block = strings.TrimRight(block, "\n")
	switch {
	case block == "":
	case len(block)+2 > p.room():
		p.dropped = true
	default:
		p.WriteString(block + "\n\n")
	}
}
