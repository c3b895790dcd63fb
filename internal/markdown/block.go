package markdown

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var languagePattern = regexp.MustCompile(`^[a-z0-9-]+$`)

// Fence returns body as a block of code that nothing in it can close. Like
// every block, it ends with a line break.
func Fence(language, body string) string {
	if !languagePattern.MatchString(language) {
		language = ""
	}
	var b strings.Builder
	b.Grow(len(body) + 1)
	for line := range strings.Lines(body) {
		b.WriteString(limitTicks(visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))))
		b.WriteByte('\n')
	}
	ticks := strings.Repeat("`", max(3, longestRun(b.String(), '`')+1))
	return ticks + language + "\n" + b.String() + ticks + "\n"
}

// inline converts one paragraph of Markdown to HTML, and links no bare URL.
var inline = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)),
	goldmark.WithRendererOptions(html.WithUnsafe()),
)

// Fold returns a closed fold. Its summary is a line of Markdown, and its body
// any Markdown.
func Fold(summaryMarkdown, body string) string {
	// GitHub reads no Markdown on the line of a <summary>. Writing to a buffer
	// cannot fail.
	var converted bytes.Buffer
	_ = inline.Convert([]byte(strings.TrimSpace(oneLine.Replace(summaryMarkdown))), &converted)
	summary := strings.TrimSuffix(strings.TrimPrefix(converted.String(), "<p>"), "</p>\n")
	return details(summary, body)
}

// FoldNamed is a cheaper Fold for long lists. Its summary is a label, which
// must be tfseal's own text, and then an untrusted name as code.
func FoldNamed(label, name, body string) string {
	return details(htmlEscaper.Replace(label)+" <code>"+htmlEscaper.Replace(Plain(name))+"</code>", body)
}

var htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func details(summaryHTML, body string) string {
	return "<details><summary>" + summaryHTML + "</summary>\n\n" + strings.TrimRight(body, "\n") + "\n\n</details>\n"
}

// Table returns a table whose cells are Markdown. No cell can end its row or
// start another cell, and no cell of a row longer than the header is lost.
func Table(header []string, rows [][]string) string {
	width := max(1, len(header))
	for _, row := range rows {
		width = max(width, len(row))
	}
	var b strings.Builder
	writeRow(&b, header, width)
	b.WriteString(strings.Repeat("| --- ", width) + "|\n")
	for _, row := range rows {
		writeRow(&b, row, width)
	}
	return b.String()
}

var cellEscaper = strings.NewReplacer(`\|`, `\|`, "|", `\|`, "\r\n", " ", "\n", " ", "\r", " ")

func writeRow(b *strings.Builder, cells []string, width int) {
	for i := range width {
		b.WriteString("| ")
		if i < len(cells) {
			b.WriteString(cellEscaper.Replace(cells[i]))
		}
		b.WriteByte(' ')
	}
	b.WriteString("|\n")
}

// Alert returns one of GitHub's colored boxes, such as "NOTE" or "CAUTION",
// around blocks of Markdown. With no block it returns "".
func Alert(kind string, blocks ...string) string {
	if len(blocks) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("> [!" + kind + "]\n")
	for i, block := range blocks {
		if i > 0 {
			b.WriteString(">\n")
		}
		for line := range strings.SplitSeq(strings.TrimRight(block, "\n"), "\n") {
			b.WriteString("> " + line + "\n")
		}
	}
	return b.String()
}
