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
		switch {
		case slices.Contains(errors, d), slices.Contains(warnings, d):
		case d.IsError():
			errors = append(errors, d)
		default:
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

func paragraphs(list []record.Diagnostic, noun, files string) []string {
	var out []string
	for _, d := range list[:min(len(list), mostDiagnostics)] {
		title := "**" + strings.ToUpper(noun[:1]) + noun[1:] + ":** " + markdown.Text(clip(d.Summary, summarySize))
		if d.Address != "" {
			title += ", in " + markdown.Code(clip(d.Address, summarySize))
		}
		if d.File != "" {
			title += " at " + place(d, files)
		}
		out = append(out, title)
		out = append(out, detail(d.Detail)...)
	}
	if more := len(list) - mostDiagnostics; more > 0 {
		out = append(out, "The job's log has "+count(more, "more "+noun)+".")
	}
	return out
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
