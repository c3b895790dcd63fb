package flow

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/options"
)

// How much of the tool's output a receipt keeps, and how much can wait for the log.
const (
	transcriptSize = 1 << 20
	heldSize       = 16 << 20
)

// step runs one command with its progress in a group of the log. Groups cannot
// overlap, so in a shared checkout the group appears when the command has ended.
func (s *session) step(title string, run func(progress io.Writer) error) error {
	if s.sys.shared != nil {
		progress := &tail{limit: heldSize}
		err := run(progress)
		s.log(title, progress.String())
		return err
	}
	group := s.sys.Console.Group(title + " " + s.root)
	defer group.Close()
	return run(io.MultiWriter(&s.transcript, s.secrets.Writer(group)))
}

// liveStep is step for a command whose progress cannot wait. In a shared
// checkout each line then names its root.
func (s *session) liveStep(title string, run func(progress io.Writer) error) error {
	if s.sys.shared == nil {
		return s.step(title, run)
	}
	return run(io.MultiWriter(&s.transcript, s.secrets.Writer(prefixed{s})))
}

// log shows what a command has printed, as one group.
func (s *session) log(title, text string) {
	_, _ = io.WriteString(&s.transcript, text) // a tail never fails
	s.sys.logging.Lock()
	defer s.sys.logging.Unlock()
	group := s.sys.Console.Group(title + " " + s.root)
	defer group.Close()
	_, _ = io.WriteString(s.secrets.Writer(group), text) // a broken log stops nothing
}

// print shows a line of tfseal's own, outside any group.
func (s *session) print(text string) {
	s.sys.logging.Lock()
	defer s.sys.logging.Unlock()
	s.sys.Console.Print(text)
}

type prefixed struct{ s *session }

func (p prefixed) Write(line []byte) (int, error) {
	p.s.print(p.s.root + ": " + string(line))
	return len(line), nil
}

// Recipients returns the keys that an apply encrypts to what it stores: those
// given, or else the public halves of the keys that opened the plan.
func Recipients(in *options.Values) bundle.Recipients {
	if len(in.Recipients) > 0 {
		return in.Recipients
	}
	return in.Keys.Recipients()
}

// encryptedTranscript is empty if the tool printed nothing, or there is no recipient.
func (s *session) encryptedTranscript() (string, error) {
	text, to := s.transcript.String(), Recipients(s.in)
	if text == "" || len(to) == 0 {
		return "", nil
	}
	var redacted bytes.Buffer
	_, _ = io.WriteString(s.secrets.Writer(&redacted), text) // a buffer never fails
	return bundle.EncryptText(redacted.Bytes(), to)
}

// tail keeps the last lines of a stream, about limit bytes of them. It is safe
// for concurrent use.
type tail struct {
	limit int

	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*t.limit {
		// A line is kept whole or not at all, since half a secret is not recognized.
		_, kept, _ := bytes.Cut(t.data[len(t.data)-t.limit:], []byte("\n"))
		t.data, t.cut = slices.Clone(kept), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut {
		return "[the start was left out]\n" + string(t.data)
	}
	return string(t.data)
}

// few names the first few of many things.
func few(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
