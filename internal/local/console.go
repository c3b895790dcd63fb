package local

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/github/actions"
	md "github.com/tfseal/tfseal/internal/markdown"
)

// Console shows untrusted text on a terminal, with every control character
// spelt out. It is safe for concurrent use, and a broken terminal stops nothing.
type Console struct {
	To io.Writer
	mu sync.Mutex
}

// Print shows text, and ends it with a line break.
func (c *Console) Print(text string) {
	var safe strings.Builder
	for line := range strings.Lines(text) {
		safe.WriteString(md.Plain(strings.TrimRight(line, "\r\n")) + "\n")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = io.WriteString(c.To, safe.String())
}

// Group shows a title, and then the whole lines that are written to the result.
func (c *Console) Group(title string) io.WriteCloser {
	c.Print("==> " + title)
	return group{c}
}

type group struct{ *Console }

func (g group) Write(lines []byte) (int, error) {
	g.Print(string(lines))
	return len(lines), nil
}

func (group) Close() error { return nil }

// Error shows an error.
func (c *Console) Error(a actions.Annotation) { c.annotate("error", a) }

// Warning shows a warning.
func (c *Console) Warning(a actions.Annotation) { c.annotate("warning", a) }

// Notice shows a remark.
func (c *Console) Notice(a actions.Annotation) { c.annotate("note", a) }

func (c *Console) annotate(level string, a actions.Annotation) {
	text := a.Message
	if a.Title != "" && a.Title != "tfseal" && a.Title != a.Message {
		text = a.Title + "\n  " + strings.ReplaceAll(a.Message, "\n", "\n  ")
	}
	if a.File != "" {
		text = fmt.Sprintf("%s:%d: %s", a.File, a.Line, text)
	}
	c.Print(level + ": " + text)
}
