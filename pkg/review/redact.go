package review

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/pkg/redact"
)

// redactor hides secrets in each kind of text that a Review holds, keeping its
// syntax. It must be made after the last secret is known.
type redactor struct {
	secrets *redact.Secrets
	values  bool
}

func (h *redactor) resource(r *Resource) {
	r.Address, r.MovedFrom = h.address(r.Address), h.address(r.MovedFrom)
}

func (h *redactor) attribute(a *Attribute) {
	a.Unknown = !h.values && a.After == Unknown
	a.Path = h.path(a.Path)
	a.Before = h.value(a.Before)
	a.After = h.value(a.After)
}

func (h *redactor) text(s string) string { return h.secrets.Redact(s) }

func (h *redactor) value(s string) string {
	switch {
	case !h.values:
		return ""
	case s == "", s == Hidden, s == Unknown:
		return s
	}
	return h.json(s)
}

const quotedHidden = `"` + Hidden + `"`

func (h *redactor) json(s string) string {
	s = replaceTokens(s, func(token string) string {
		if token[0] == '"' {
			return h.quoted(token)
		}
		if token != "true" && token != "false" && token != "null" && h.text(token) != token {
			return quotedHidden
		}
		return token
	})
	if s == quotedHidden {
		return Hidden
	}
	return s
}

// address hides secrets in instance keys. The names between them are written
// in the source, and hiding one would only tell that it equals a secret.
func (h *redactor) address(s string) string {
	if !strings.Contains(s, `"`) {
		return s
	}
	return replaceTokens(s, func(token string) string {
		if token[0] == '"' {
			return h.quoted(token)
		}
		return token
	})
}

// path hides secrets in every step but the first, which the provider names.
func (h *redactor) path(s string) string {
	if !strings.ContainsAny(s, `."`) {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); {
		end := len(s)
		if s[i] == '[' {
			end = keyEnd(s, i)
		} else if n := strings.IndexAny(s[i+1:], ".["); n >= 0 {
			end = i + 1 + n
		}
		step := h.address(s[i:end])
		if step[0] == '.' {
			if key := h.text(step[1:]); key != step[1:] {
				step = `["` + key + `"]`
			}
		}
		out.WriteString(step)
		i = end
	}
	if out.String() == s {
		return s
	}
	return out.String()
}

// quoted redacts the content of a JSON or HCL string, so that no escape can
// disguise a secret or be cut in half.
func (h *redactor) quoted(token string) string {
	content := unquote(token)
	redacted := h.text(content)
	if redacted == content {
		return token
	}
	requoted, _ := jsontext.AppendQuote(nil, redacted) // invalid UTF-8 is replaced
	return string(requoted)
}

// replaceTokens maps each quoted string of s, and each run between brackets,
// commas and colons. It allocates only if something changes.
func replaceTokens(s string, replace func(string) string) string {
	const punctuation = `[]{},:"`
	var out []byte
	done := 0
	for i := 0; i < len(s); {
		end := len(s)
		if s[i] == '"' {
			end = quotedEnd(s, i)
		} else if n := strings.IndexAny(s[i:], punctuation); n == 0 {
			i++
			continue
		} else if n > 0 {
			end = i + n
		}
		if token := replace(s[i:end]); token != s[i:end] {
			out, done = append(append(out, s[done:i]...), token...), end
		}
		i = end
	}
	if done == 0 {
		return s
	}
	return string(out) + s[done:]
}
