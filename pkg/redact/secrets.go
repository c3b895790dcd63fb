// Package redact hides secrets in text. It learns values from a plan, a state
// and the environment, and recognizes credentials that it was never told of by
// their shape.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfseal/tfseal/pkg/plan"
)

// Hidden stands in for a secret.
const Hidden = "(sensitive value)"

// A secret's length decides where it is looked for, since hiding every "a" or
// "80" would ruin the text and give the secret away.
const (
	minWord     = 4  // from here, as a whole word; below, only as a whole value
	minAnywhere = 6  // from here, inside any text
	minPhrase   = 12 // from here, some of a secret's words are hidden without the rest
)

// Secrets is a set of values to hide. The zero value and nil are empty, and it
// is safe for concurrent use.
//
// A value of six bytes or more is hidden wherever it appears: also escaped for
// JSON, HCL or a URL, in base64, line by line, and wrapped. One of four or five
// bytes is hidden as a whole word, and a shorter one as a whole or quoted value.
// Blank text, "true", "false" and "null" are never secrets.
type Secrets struct {
	mu     sync.Mutex
	values map[string]struct{}
	// matcher is built on first use, and dropped when a value is added.
	matcher *matcher
}

// Span is the part text[Start:End] of some text.
type Span struct{ Start, End int }

// Add hides values from now on. On a nil Secrets it does nothing.
func (s *Secrets) Add(values ...string) {
	for _, value := range values {
		if !s.insert(value) {
			continue
		}
		s.Add(strings.TrimSpace(value))
		// A copy of a document is shown member by member, so each is a secret.
		if document := parse(value); document.Exists() {
			s.AddSensitive(document)
			continue
		}
		s.addShapes(value)
		s.addLines(value)
	}
}

func (s *Secrets) addLines(text string) {
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		line = strings.TrimSpace(line)
		if len(line) >= minWord {
			s.insert(line)
		}
	}
}

func parse(text string) plan.Value {
	if text[0] != '{' && text[0] != '[' {
		return plan.Value{}
	}
	return new(plan.Document).Parse([]byte(text))
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' }

// insert reports whether value is a new secret.
func (s *Secrets) insert(value string) bool {
	switch strings.TrimSpace(value) {
	case "", "true", "false", "null", "{}", "[]":
		return false
	}
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.values[value]; known {
		return false
	}
	if s.values == nil {
		s.values = map[string]struct{}{}
	}
	s.values[value] = struct{}{}
	s.matcher = nil
	return true
}

// Merge hides from now on what other hides now. Either may be nil.
func (s *Secrets) Merge(other *Secrets) {
	if other == nil {
		return
	}
	other.mu.Lock()
	values := slices.Collect(maps.Keys(other.values))
	other.mu.Unlock()
	for _, value := range values {
		s.insert(value)
	}
}

// Redact returns text with Hidden in place of each secret, and of everything
// that has the shape of a credential. A nil Secrets still hides the latter.
func (s *Secrets) Redact(text string) string {
	spans := appendShapes(s.Find(text), text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(text[done:span.Start])
			out.WriteString(Hidden)
		}
		done = max(done, span.End)
	}
	out.WriteString(text[done:])
	return out.String()
}

// Find returns where text holds the values that were added, in order.
func (s *Secrets) Find(text string) []Span {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	_, whole := s.values[text]
	if s.matcher == nil {
		patterns := make([]string, 0, 5*len(s.values))
		for value := range s.values {
			patterns = appendForms(patterns, value)
		}
		s.matcher = newMatcher(patterns)
	}
	m := s.matcher
	s.mu.Unlock()
	if whole {
		return []Span{{0, len(text)}}
	}
	return m.find(nil, text)
}
