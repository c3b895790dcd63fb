package review

import (
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/pkg/plan"
)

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
// JSON, HCL or a URL, in base64, line by line, and wrapped. One of four or five bytes is
// hidden as a whole word, and a shorter one as a whole or quoted value. Blank
// text, "true", "false" and "null" are never secrets.
type Secrets struct {
	mu     sync.Mutex
	values map[string]struct{}
	// matcher is built on first use, and dropped when a value is added.
	matcher *matcher
}

// Add hides values from now on. On a nil Secrets it does nothing.
func (s *Secrets) Add(values ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range values {
		s.add([]byte(v))
	}
}

// Merge hides from now on what other hides now. Either may be nil.
func (s *Secrets) Merge(other *Secrets) {
	if other == nil {
		return
	}
	other.mu.Lock()
	values := slices.Collect(maps.Keys(other.values))
	other.mu.Unlock()
	s.Add(values...)
}

// Redact returns text with Hidden in place of each secret.
func (s *Secrets) Redact(text string) string {
	if s == nil {
		return text
	}
	s.mu.Lock()
	whole, m := s.has(text), s.compiled()
	s.mu.Unlock()
	if whole {
		return Hidden
	}
	return m.replace(text)
}

func (s *Secrets) has(value string) bool {
	_, ok := s.values[value]
	return ok
}

func (s *Secrets) add(value []byte) {
	if _, ok := s.values[string(value)]; ok {
		return
	}
	text := string(value)
	switch strings.TrimSpace(text) {
	case "", "true", "false", "null", "{}", "[]":
		return
	}
	if s.values == nil {
		s.values = map[string]struct{}{}
	}
	s.values[text], s.matcher = struct{}{}, nil
	if trimmed := strings.TrimSpace(text); trimmed != text {
		s.add([]byte(trimmed))
	}
	// A copy of a document is shown member by member, so each is a secret.
	if text[0] == '{' || text[0] == '[' {
		if v := new(plan.Document).Parse(value); v.Exists() {
			s.addValue(v)
			return
		}
	}
	if strings.ContainsAny(text, "\r\n") {
		s.addLines(text)
	}
}

func (s *Secrets) addLines(text string) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); len(line) >= minWord {
			s.add([]byte(line))
		}
	}
}

// addValue adds everything inside v. Booleans and numbers of up to three
// digits are too common to hide by value.
func (s *Secrets) addValue(v plan.Value) {
	switch kind := v.Kind(); {
	case kind == plan.String, kind == plan.Number && len(v.Raw()) >= minWord:
		s.add(v.Bytes())
	case kind >= plan.Array:
		for member := range v.All() {
			if key := member.Key(); !isPlainName(key) {
				s.add(key)
			}
			s.addValue(member)
		}
	}
}

// isPlainName tells a field's name, such as password or Statement, from a map
// key that may itself be the secret.
func isPlainName(key []byte) bool {
	for _, c := range key {
		if !isLetter(c) && c != '_' {
			return false
		}
	}
	return true
}

func (s *Secrets) compiled() *matcher {
	if s.matcher == nil {
		patterns := make([]string, 0, 5*len(s.values))
		for v := range s.values {
			patterns = appendForms(patterns, v)
		}
		s.matcher = newMatcher(patterns)
	}
	return s.matcher
}

var (
	htmlEscaper = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "\u2028", `\u2028`, "\u2029", `\u2029`)
	hclEscaper  = strings.NewReplacer("${", "$${", "%{", "%%{")
	urlAlphabet = strings.NewReplacer("+", "-", "/", "_")
)

// appendForms appends v as Terraform and common functions would write it.
func appendForms(forms []string, v string) []string {
	if len(v) < minWord {
		return append(forms, strconv.Quote(v), base64.StdEncoding.EncodeToString([]byte(v)))
	}
	forms = append(forms, v)
	if query := url.QueryEscape(v); query != v {
		inJSON, inGo := jsonEscape(v), strconv.Quote(v)
		inGo = inGo[1 : len(inGo)-1]
		inHTML := htmlEscaper.Replace(inJSON)
		forms = append(forms, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v), url.User(v).String(),
			inJSON, inHTML, jsonEscape(inJSON), jsonEscape(inHTML), inGo, hclEscaper.Replace(inGo), hclEscaper.Replace(v))
		// Lines, and the members of a document, are secrets of their own.
		if !strings.ContainsAny(v, "\r\n") && v[0] != '{' {
			forms = appendPhrases(forms, v)
		}
	}
	return appendBase64(forms, v)
}

// appendPhrases appends the shortest long run of words from each word on, since
// YAML and Terraform's error messages wrap a line at any space.
func appendPhrases(forms []string, v string) []string {
	for rest, more := v, strings.Contains(v, " "); more && len(rest) >= minPhrase; _, rest, more = strings.Cut(rest, " ") {
		word, _, _ := strings.Cut(rest[minPhrase:], " ")
		if phrase := rest[:minPhrase+len(word)]; !strings.Contains(" "+phrase, "  ") { // padding tells nothing
			forms = append(forms, phrase)
		}
	}
	return forms
}

// appendBase64 appends v's encoding and, for each of the three offsets that v
// can have in longer data, the characters that depend on v alone.
func appendBase64(forms []string, v string) []string {
	first := len(forms)
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString([]byte("\x00\x00"[:offset] + v))
		if offset == 0 {
			forms = append(forms, encoded)
		}
		if len(v) < minAnywhere {
			break
		}
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(v))*8/6])
	}
	for _, form := range forms[first:] {
		if strings.ContainsAny(form, "+/") {
			forms = append(forms, urlAlphabet.Replace(form))
		}
	}
	return forms
}

func jsonEscape(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced, as every encoder does
	return string(quoted[1 : len(quoted)-1])
}
