package redact

import (
	"io"
	"strings"
	"sync"
)

// Writer returns a writer that redacts what passes through it to w, with the
// secrets known at that moment. Each write must be whole lines.
func (s *Secrets) Writer(w io.Writer) io.Writer { return &writer{secrets: s, to: w} }

type writer struct {
	secrets *Secrets
	to      io.Writer

	mu sync.Mutex
	// inKey is set between the first and the last line of a private key.
	inKey bool
}

func (w *writer) Write(lines []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var text strings.Builder
	for line := range strings.Lines(string(lines)) {
		text.WriteString(w.hideKey(line))
	}
	if _, err := io.WriteString(w.to, w.secrets.Redact(text.String())); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// hideKey hides a line of a private key. It keeps what comes before the last
// word, since Terraform starts a provisioner's lines with its address.
func (w *writer) hideKey(line string) string {
	header, footer := strings.LastIndex(line, keyHeader), strings.LastIndex(line, "-----END ")
	if header >= 0 || footer >= 0 {
		w.inKey = header > footer && privateKeyBody(line, header) >= 0
		return line
	}
	content := strings.TrimRight(line, " \r\n")
	start := strings.LastIndexAny(content, " \t") + 1
	word := content[start:]
	if !w.inKey || word == "" || strings.TrimFunc(word, isKeyRune) != "" {
		return line
	}
	return content[:start] + Hidden + line[len(content):]
}
