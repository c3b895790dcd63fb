package comment

import (
	"fmt"
	"strings"
	"time"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/schedule"
)

// Mermaid draws at most 500 edges and 50,000 characters.
const (
	mostEdges     = 300
	mostPositions = 1000
)

// Overview shows every root of a board, and their dependencies, for a job summary.
func Overview(r run.Info, b *schedule.Board) string {
	positions := b.Positions()
	if len(positions) == 0 {
		return ""
	}
	var rows [][]string
	for _, p := range positions[:min(len(positions), mostPositions)] {
		rows = append(rows, []string{
			md.Code(clipTo(p.Root.Name, 80)), md.Code(clipTo(p.Root.Environment, 40)), statusText(r, p.Row, p.Wait),
			p.Since.UTC().Format(time.DateTime), changeList(r, p.Pending),
		})
	}
	table := md.Table([]string{"Root", "Environment", "Status", "Since (UTC)", "Changes not applied"}, rows)
	return "### All roots\n\n" + graph(b, positions) + md.Fold(fmt.Sprintf("The status of %d roots", len(rows)), table)
}

func graph(b *schedule.Board, positions []schedule.Position) string {
	var edges []string
	for _, p := range positions {
		for _, key := range p.Upstream {
			if upstream := b.Rows[key]; upstream != nil && len(edges) < mostEdges {
				edges = append(edges, "  "+node(upstream)+" ==> "+node(p.Row))
			}
		}
	}
	if len(edges) == 0 {
		return ""
	}
	return md.Fence("mermaid", "flowchart LR\n"+strings.Join(edges, "\n")+"\n") + "\n"
}

// node keeps only characters that mean nothing to Mermaid.
func node(row *schedule.Row) string {
	label := strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || strings.ContainsRune(" /._-:(),", c) {
			return c
		}
		return '?'
	}, fmt.Sprintf("%.40s: %.10s", row.Root, row.Status))
	return fmt.Sprintf(`r%s["%s"]`, row.Root.Key(), label)
}
