package actions

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/sethvargo/go-githubactions"
)

// maxLine bounds the memory that a stream without line ends can take.
const maxLine = 1 << 20

// Annotation is a message shown on the run's page and, with File, beside the code.
type Annotation struct {
	Title   string
	Message string
	File    string // relative to the repository; optional
	Line    int    // optional
}

// Error shows an error annotation. It does not fail the step.
func (r *Runner) Error(a Annotation) { r.annotate("error", a) }

// Warning shows a warning annotation.
func (r *Runner) Warning(a Annotation) { r.annotate("warning", a) }

// Notice shows a notice annotation.
func (r *Runner) Notice(a Annotation) { r.annotate("notice", a) }

func (r *Runner) annotate(level string, a Annotation) {
	properties := githubactions.CommandProperties{}
	if a.Title != "" {
		properties["title"] = defuse(a.Title)
	}
	if a.File != "" {
		properties["file"] = defuse(a.File)
		if a.Line > 0 {
			properties["line"] = strconv.Itoa(a.Line)
		}
	}
	r.command(githubactions.Command{Name: level, Message: defuse(a.Message), Properties: properties})
}

// Mask hides a secret in the rest of the job's log. The runner masks line by
// line, so each line that is not blank is registered on its own.
func (r *Runner) Mask(secret string) {
	for line := range strings.FieldsFuncSeq(secret, isLineEnd) {
		line = strings.TrimSpace(line)
		if line != "" {
			r.command(githubactions.Command{Name: "add-mask", Message: line})
		}
	}
}

// Print logs untrusted text, ending it with a newline if it has none. A
// backslash is put into whatever the runner would take for a command.
func (r *Runner) Print(text string) {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	r.write(defuse(text))
}

// Group opens a folded section of the log for an untrusted stream, which is
// logged line by line as by Print. The writer is safe for concurrent use, and
// never fails: a broken log must not stop the program that feeds it.
// Annotations and masks work while it is open. Close ends the section.
func (r *Runner) Group(title string) io.WriteCloser {
	r.command(githubactions.Command{Name: "group", Message: defuse(title)})
	return &group{runner: r}
}

type group struct {
	runner *Runner

	mu      sync.Mutex
	partial []byte
	closed  bool
}

func (g *group) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		g.partial = append(g.partial, p[:whole]...)
		g.flush()
	}
	g.partial = append(g.partial, p[whole:]...)
	if g.closed || len(g.partial) > maxLine {
		g.flush()
	}
	return len(p), nil
}

func (g *group) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.closed = true
		g.flush()
		g.runner.command(githubactions.Command{Name: "endgroup"})
	}
	return nil
}

func (g *group) flush() {
	if len(g.partial) > 0 {
		g.runner.Print(string(g.partial))
		g.partial = g.partial[:0]
	}
}

func (r *Runner) command(c githubactions.Command) { r.write(c.String() + "\n") }

// write drops errors, since the log is where they would be reported.
func (r *Runner) write(lines string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = io.WriteString(r.stdout, lines)
}

// defuse breaks both forms of command: "::" at the start of a line, and "##["
// anywhere. Unlike stop-commands this keeps no state in the runner, so streams
// can interleave, and it also stops the log viewer from drawing a forged error.
func defuse(text string) string {
	text = strings.ReplaceAll(text, "##[", `##\[`)
	if !strings.Contains(text, "::") {
		return text
	}
	var out strings.Builder
	for text != "" {
		start := len(text) - len(strings.TrimLeftFunc(text, isInvisible))
		out.WriteString(text[:start])
		text = text[start:]
		if strings.HasPrefix(text, "::") {
			out.WriteByte('\\')
		}
		end := strings.IndexFunc(text, isLineEnd)
		if end < 0 {
			end = len(text)
		}
		out.WriteString(text[:end])
		text = text[end:]
	}
	return out.String()
}

func isLineEnd(c rune) bool { return c == '\n' || c == '\r' }

func isInvisible(c rune) bool { return unicode.IsSpace(c) || !unicode.IsGraphic(c) }
