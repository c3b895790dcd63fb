package render

import (
	"io/fs"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

const (
	mostDiagnostics = 5
	mostPlaces      = 3
	summarySize     = 300
	detailSize      = 1200
)

// Diagnostics returns Terraform's errors, then its warnings, each kind in one
// of GitHub's alerts. Without review.Values it shows only summaries and places.
// files is the address of the repository's files at the planned commit, such as
// https://github.com/OWNER/NAME/blob/COMMIT.
func Diagnostics(all []record.Diagnostic, details review.Details, files string) []string {
	var errors, warnings []record.Diagnostic
	for _, d := range all {
		if details != review.Values {
			d.Detail, d.Address = "", ""
		}
		if d.IsError() {
			errors = append(errors, d)
		} else {
			warnings = append(warnings, d)
		}
	}
	var blocks []string
	if len(errors) > 0 {
		blocks = append(blocks, markdown.Alert("CAUTION", paragraphs(errors, "error", files)...))
	}
	if len(warnings) > 0 {
		blocks = append(blocks, markdown.Alert("WARNING", paragraphs(warnings, "warning", files)...))
	}
	return blocks
}

// paragraphs says each message once, with the places that it is about.
func paragraphs(list []record.Diagnostic, noun, files string) []string {
	type message struct{ summary, detail string }
	var messages []message
	places := map[message][]string{}
	for _, d := range list {
		m := message{d.Summary, d.Detail}
		if _, seen := places[m]; !seen {
			messages = append(messages, m)
			places[m] = nil
		}
		if at := where(d, files); at != "" && !slices.Contains(places[m], at) {
			places[m] = append(places[m], at)
		}
	}
	var out []string
	for _, m := range messages[:min(len(messages), mostDiagnostics)] {
		title := "**" + strings.ToUpper(noun[:1]) + noun[1:] + ":** " + markdown.Text(clip(m.summary, summarySize))
		at := places[m]
		if more := len(at) - mostPlaces; more > 0 {
			at = append(at[:mostPlaces], "and "+number(more)+" more")
		}
		if len(at) > 0 {
			title += " · " + strings.Join(at, ", ")
		}
		out = append(out, title)
		out = append(out, detail(m.detail)...)
	}
	if more := len(messages) - mostDiagnostics; more > 0 {
		out = append(out, "The job's log has "+count(more, "more "+noun)+".")
	}
	return out
}

func where(d record.Diagnostic, files string) string {
	address := markdown.Code(clip(d.Address, summarySize))
	switch {
	case d.File == "":
		return address
	case address == "":
		return place(d, files)
	}
	return address + " in " + place(d, files)
}

// place links to the line, unless the file is not one of the repository's.
func place(d record.Diagnostic, files string) string {
	text, anchor := d.File, ""
	if d.Line > 0 {
		text, anchor = d.Place(), "#L"+strconv.Itoa(d.Line)
	}
	if files == "" || len(text) > summarySize || !fs.ValidPath(d.File) || strings.Contains("/"+d.File, "/.terra") {
		return markdown.Code(clip(text, summarySize))
	}
	return markdown.Link(text, files+"/"+(&url.URL{Path: d.File}).EscapedPath()+anchor)
}

// detail keeps the line breaks of a command's output, and lets prose wrap.
func detail(text string) []string {
	text = clip(strings.TrimSpace(text), detailSize)
	if text == "" {
		return nil
	}
	if strings.Contains(strings.ReplaceAll(text, "\n\n", ""), "\n") {
		return []string{markdown.Fence("", text)}
	}
	var out []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		out = append(out, markdown.Text(paragraph))
	}
	return out
}
