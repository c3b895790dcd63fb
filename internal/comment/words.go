package comment

import (
	"fmt"
	"slices"
	"strings"

	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// listed is how many items of a list a comment shows.
const listed = 20

// more ends a list of n items of which only the first were shown.
func more(n int) string {
	if n <= listed {
		return ""
	}
	return fmt.Sprintf("\nAnd %d more.\n", n-listed)
}

// clip shortens a name or value, so that one long text cannot crowd out a block.
func clip(s string) string { return clipTo(s, 200) }

func clipTo(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size], "") + "…"
}

func capital(s string) string {
	if s == "" {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

func codeList(items []string) string {
	var shown []string
	for _, item := range items[:min(len(items), listed)] {
		shown = append(shown, md.Code(clip(item)))
	}
	return strings.Join(shown, ", ")
}

// alert is one of GitHub's colored boxes, with a paragraph for each item.
func alert(kind string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	var paragraphs []string
	for _, item := range items[:min(len(items), listed)] {
		paragraphs = append(paragraphs, md.Text(clipTo(item, 1000)))
	}
	if rest := more(len(items)); rest != "" {
		paragraphs = append(paragraphs, strings.TrimSpace(rest))
	}
	return md.Alert(kind, paragraphs...)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func rootName(root record.Root) string { return md.Code(clip(root.String())) }

// rootNames lists some plans' roots, as far as a paragraph can.
func rootNames(plans []run.Plan) string {
	const longest = 1500
	var names []string
	size := 0
	for i, p := range plans {
		if size > longest {
			names = append(names, fmt.Sprintf("and %d more", len(plans)-i))
			break
		}
		name := rootName(p.Root)
		if slices.Contains(strings.Split(p.Root.Name, "/"), p.Root.Environment) {
			name = md.Code(clip(p.Root.Name))
		}
		names = append(names, name)
		size += len(name)
	}
	return strings.Join(names, ", ")
}

// groupBy gathers the plans that have the same key, and keeps their order.
func groupBy(plans []run.Plan, key func(run.Plan) string) [][]run.Plan {
	var groups [][]run.Plan
	index := map[string]int{}
	for _, p := range plans {
		k := key(p)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], p)
	}
	return groups
}

func answer(a record.Answer) string {
	if a == record.Yes || a == record.No {
		return string(a)
	}
	return "not checked"
}
