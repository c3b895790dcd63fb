package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/review"
)

// level orders findings, worst first.
type level int

const (
	red level = iota
	orange
	accepted
	note
)

var levelIcons = [...]string{red: "🔴", orange: "🟠", accepted: "☑️", note: "🔵"}

func levelOf(f *review.Finding) level {
	switch {
	case f.Accepted != "":
		return accepted
	case f.Severity == review.Note:
		return note
	case f.Severity == review.Orange:
		return orange
	}
	return red
}

// group holds the findings of one rule at one level, so that a rule that fires
// 480 times cannot crowd out one that fires once.
type group struct {
	level   level
	all     []review.Finding // the review's
	members []int32          // positions in all
	// entries are the first members, which stand in the open, and more the others.
	entries []string
	more    listing
	// detailed counts the entries that have their message and check.
	detailed int
}

func groupFindings(findings []review.Finding) []*group {
	type key struct {
		level          level
		rule, accepted string
	}
	var groups []*group
	index := map[key]*group{}
	for i := range findings {
		f := &findings[i]
		k := key{levelOf(f), f.Rule, f.Accepted}
		g := index[k]
		if g == nil {
			g = &group{level: k.level, all: findings}
			index[k], groups = g, append(groups, g)
		}
		g.members = append(g.members, int32(i))
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.level, b.level) })
	return groups
}

func (g *group) member(i int) *review.Finding { return &g.all[g.members[i]] }

// open is how many members stand outside the group's fold.
func (g *group) open() int {
	switch {
	case g.level == red:
		return min(len(g.members), 10)
	case len(g.members) <= 3:
		return len(g.members)
	}
	return 1
}

// repeats says how many members do not stand in the open.
func repeats(n int) string {
	if n == 0 {
		return ""
	}
	return "  - And " + number(n) + " more of this rule.\n"
}

// name makes room for the addresses of a group's first n members.
func (p *page) name(g *group, n int) {
	for i := len(g.entries); i < min(n, g.open()) && p.room > 0; i++ {
		entry, overhead := p.entry(g.member(i), false), 0
		if i == 0 {
			overhead = len(repeats(len(g.members)-1)) + 1
		}
		if !p.take(len(entry) + overhead) {
			return
		}
		g.entries = append(g.entries, entry)
	}
}

// explain adds the message and the check to the members that are named.
func (p *page) explain(g *group) {
	for i := g.detailed; i < len(g.entries); i++ {
		entry := p.entry(g.member(i), true)
		if !p.take(len(entry) - len(g.entries[i])) {
			return
		}
		g.entries[i] = entry
		g.detailed++
	}
}

func (p *page) entry(f *review.Finding, detailed bool) string {
	var b strings.Builder
	b.WriteString("- " + levelIcons[levelOf(f)] + " ")
	if f.Address != "" {
		b.WriteString(markdown.Code(p.clip(f.Address, p.nameSize)) + " ")
	}
	b.WriteString("(" + markdown.Text(p.clip(f.Rule, p.nameSize)) + ")")
	if detailed {
		b.WriteString(": " + p.prose(f.Message))
		if f.Accepted != "" {
			b.WriteString("\n  - **Accepted:** " + p.prose(f.Accepted))
		} else if f.Check != "" {
			b.WriteString("\n  - **Check:** " + p.prose(f.Check))
		}
	}
	return b.String() + "\n"
}

func (p *page) prose(s string) string { return markdown.Text(p.clip(s, 8*p.nameSize)) }

// foldRest lists the members of a group that do not stand in the open. Each
// says only what the group's first member does not.
func (p *page) foldRest(g *group, share int) {
	open, first := g.open(), g.member(0)
	if len(g.entries) < open || len(g.members) == open {
		return
	}
	if g.more.item == nil {
		g.more = listing{title: "More of " + markdown.Text(clip(first.Rule, p.nameSize)), total: len(g.members) - open}
		g.more.item = func(i int) string {
			f := g.member(open + i)
			line := "- " + markdown.Code(p.clip(cmp.Or(f.Address, "the plan"), p.nameSize))
			if f.Message != first.Message {
				line += ": " + p.prose(f.Message)
			}
			if f.Check != first.Check && f.Accepted == "" {
				line += " **Check:** " + p.prose(f.Check)
			}
			return line + "\n"
		}
	}
	p.fill(&g.more, share)
}

// findingBlocks returns the findings as one list, which only a fold interrupts.
func findingBlocks(groups []*group) []string {
	blocks := []string{""}
	for _, g := range groups {
		if len(g.entries) == 0 {
			continue
		}
		blocks[len(blocks)-1] += strings.Join(g.entries, "") + repeats(len(g.members)-len(g.entries))
		if fold := g.more.block(); fold != "" {
			blocks = append(blocks, fold, "")
		}
	}
	return blocks
}

// raised returns the weight that findings give to addresses, for the worst few.
func raised(groups []*group, most int) map[string]weight {
	weightOf := map[string]weight{}
	for _, g := range groups {
		w, n := flagged, min(len(g.members), 100)
		if g.level == red {
			w, n = endangered, len(g.members)
		}
		for i := 0; i < n && g.level <= orange && len(weightOf) < most; i++ {
			if _, ok := weightOf[g.member(i).Address]; !ok {
				weightOf[g.member(i).Address] = w
			}
		}
	}
	return weightOf
}
