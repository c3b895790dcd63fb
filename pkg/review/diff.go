package review

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// pair is one place in a change: both values and their three masks.
type pair struct {
	before, after, unknown, beforeMask, afterMask plan.Value
}

// differ lists the attributes that a change alters. What the masks mark is
// hidden at once; copies are left to the redactor.
type differ struct {
	values  bool
	secrets *redact.Secrets

	change                   *plan.Change
	path, before, after, key []byte
	// forcing has the paths that force a replacement as true, and the paths
	// that lead to them as false.
	forcing map[string]bool
	// derived has the paths whose values are computed from a secret.
	derived    []string
	found      []*Attribute
	members    []member
	documents  [2]plan.Document
	inDocument bool

	// distinct holds one copy of each attribute that was found, as most recur.
	distinct map[string]*Attribute
}

func (d *differ) diff(c *plan.Change) []*Attribute {
	d.change = c
	d.found = d.found[:0]
	d.forcing = nil
	if c.ReplacePaths.Len() > 0 {
		d.forcing = map[string]bool{}
	}
	for steps := range c.ReplacePaths.All() {
		d.path = d.path[:0]
		for step := range steps.All() {
			if step.Kind() == plan.Number {
				d.path = append(append(append(d.path, '['), step.Raw()...), ']')
			} else {
				d.pushKey(step.Bytes())
			}
		}
		path := string(d.path)
		for outer := range outerPaths(path) {
			if !d.forcing[outer] {
				d.forcing[outer] = false
			}
		}
		d.forcing[path] = true
	}
	d.path = d.path[:0]
	if c.Section == plan.Outputs {
		d.path = append(d.path, "value"...)
	}
	d.walk(pair{c.Before, c.After, c.AfterUnknown, c.BeforeSensitive, c.AfterSensitive})
	if len(d.found) == 0 {
		return nil
	}
	return slices.Clone(d.found)
}

func (d *differ) walk(p pair) {
	switch before, after := p.before.Kind(), p.after.Kind(); {
	case p.unchanged():
	case marks(p.beforeMask, p.before) || marks(p.afterMask, p.after) || d.isDerived():
		d.hidden(p)
	case p.unknown.IsTrue():
		d.leaf(p)
	case p.both(plan.Object):
		d.object(p)
	case p.both(plan.Array):
		d.array(p)
	case before == plan.String && p.before.Is("") && after == plan.Null && p.after.Exists() && !d.forces():
		// Providers store "" for what is not set.
	case p.both(plan.String) && d.document(p):
	default:
		d.leaf(p)
	}
}

func (p *pair) unchanged() bool {
	return !p.unknown.HasTrue() && (p.before.Kind() == plan.Null && p.after.Kind() == plan.Null ||
		bytes.Equal(p.before.Raw(), p.after.Raw()) && p.beforeMask.HasTrue() == p.afterMask.HasTrue())
}

// marks reports whether mask hides all of v. One of the wrong shape does.
func marks(mask, v plan.Value) bool {
	return mask.IsTrue() || mask.HasTrue() && v.Kind() != plan.Null && mask.Kind() != v.Kind()
}

// both reports whether each side has this kind or is null.
func (p pair) both(kind plan.Kind) bool {
	before, after := p.before.Kind(), p.after.Kind()
	if before == plan.Null && after == plan.Null {
		return p.unknown.Kind() == kind
	}
	return (before == kind || before == plan.Null) && (after == kind || after == plan.Null)
}

// hidden hides both sides, since a value that becomes sensitive already was.
func (d *differ) hidden(p pair) {
	if !p.unknown.HasTrue() && p.beforeMask.IsTrue() == p.afterMask.IsTrue() && fingerprint(p.before) == fingerprint(p.after) {
		return
	}
	d.before, d.after = d.before[:0], d.after[:0]
	if p.before.Kind() != plan.Null {
		d.before = append(d.before, Hidden...)
	}
	if p.unknown.IsTrue() {
		d.after = append(d.after, Unknown...)
	} else if p.after.Kind() != plan.Null || p.unknown.HasTrue() {
		d.after = append(d.after, Hidden...)
	}
	d.emit()
}

func (d *differ) leaf(p pair) {
	d.before = d.show(d.before[:0], p.before, p.beforeMask)
	if p.unknown.IsTrue() {
		d.after = append(d.after[:0], Unknown...)
	} else {
		d.after = d.show(d.after[:0], p.after, p.afterMask)
	}
	d.emit()
}

func (d *differ) show(out []byte, v, mask plan.Value) []byte {
	switch {
	case v.Kind() == plan.Null:
		return out
	case !d.values || mask.HasTrue():
		return append(out, Hidden...)
	}
	return appendJSON(out, v)
}

// emit records that the current path changes from d.before to d.after.
func (d *differ) emit() {
	path := d.path
	if len(path) == 0 {
		path = []byte("value") // the whole object is sensitive or unknown
	}
	forces := d.forces()
	d.key = append(append(d.key[:0], path...), 0) // JSON text holds no NUL
	d.key = append(append(d.key, d.before...), 0)
	d.key = append(append(d.key, d.after...), 0)
	if forces {
		d.key = append(d.key, '!')
	}
	a := d.distinct[string(d.key)]
	if a == nil {
		key := string(d.key)
		a = newAttribute(key, forces)
		d.distinct[key] = a
	}
	d.found = append(d.found, a)
}

// newAttribute shares its text with key, to save memory.
func newAttribute(key string, forces bool) *Attribute {
	a := &Attribute{Op: "~", ForcesReplacement: forces}
	a.Path, key, _ = strings.Cut(key, "\x00")
	a.Before, key, _ = strings.Cut(key, "\x00")
	a.After, _, _ = strings.Cut(key, "\x00")
	if a.Before == "" {
		a.Op = "+"
	} else if a.After == "" {
		a.Op = "-"
	}
	return a
}

// forces reports whether the current path is, holds or lies inside one that
// forces a replacement.
func (d *differ) forces() bool {
	if len(d.path) == 0 || d.forcing == nil {
		return false
	}
	if _, found := d.forcing[string(d.path)]; found {
		return true
	}
	for outer := range outerPaths(string(d.path)) {
		if d.forcing[outer] {
			return true
		}
	}
	return false
}

func (d *differ) isDerived() bool {
	if len(d.derived) == 0 || len(d.path) == 0 {
		return false
	}
	path := withoutIndexes(string(d.path))
	first, rest, _ := strings.Cut(path, ".")
	if d.change.Section == plan.Outputs {
		path = rest
	} else if source := copiedFrom(first); source != "" {
		path = source + path[len(first):]
	}
	return slices.Contains(d.derived, path) || slices.Contains(d.derived, "")
}

// document compares strings that hold JSON as structures, and reports whether
// that showed the difference.
func (d *differ) document(p pair) bool {
	if d.inDocument {
		return false
	}
	before, after := d.documents[0].Parse(p.before.Bytes()), d.documents[1].Parse(p.after.Bytes())
	d.secrets.AddUnmarked("", before)
	d.secrets.AddUnmarked("", after)
	if !before.Exists() && !p.before.Is("") || !after.Exists() && !p.after.Is("") {
		return false
	}
	found := len(d.found)
	d.inDocument = true
	d.walk(pair{before: before, after: after})
	d.inDocument = false
	return len(d.found) > found
}

func (d *differ) pushKey(key []byte) {
	if !isIdentifier(key) {
		d.path, _ = jsontext.AppendQuote(append(d.path, '['), key) // the reader accepts only UTF-8
		d.path = append(d.path, ']')
		return
	}
	if len(d.path) > 0 {
		d.path = append(d.path, '.')
	}
	d.path = append(d.path, key...)
}

func (d *differ) pushIndex(i int) {
	d.path = append(strconv.AppendInt(append(d.path, '['), int64(i), 10), ']')
}

// appendJSON writes v without white space or needless escapes.
func appendJSON(out []byte, v plan.Value) []byte {
	raw := v.Raw()
	if v.Kind() == plan.String && bytes.IndexByte(raw, '\\') >= 0 {
		out, _ = jsontext.AppendQuote(out, v.Bytes())
		return out
	}
	if v.Kind() < plan.Array {
		return append(out, raw...)
	}
	out = append(out, raw[0])
	for item := v.First(); item.Exists(); item = item.Next() {
		if v.Kind() == plan.Object {
			out, _ = jsontext.AppendQuote(out, item.Key())
			out = append(out, ':')
		}
		if out = appendJSON(out, item); item.Next().Exists() {
			out = append(out, ',')
		}
	}
	return append(out, raw[len(raw)-1])
}
