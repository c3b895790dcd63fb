package config

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a document once its aliases are written out.
const (
	maxExpanded = 8 * MaxSize
	nodeWeight  = 16
	maxDepth    = 32
)

// reader turns YAML nodes into values. Where a node is not what was asked for,
// it records an error and returns the zero value.
type reader struct{ faults }

// document returns the top node, or nil if the file is empty or unreadable.
func (r *reader) document(data []byte) *yaml.Node {
	if len(data) > MaxSize {
		r.add(0, "the file has %d bytes and the limit is %d; list roots with globs", len(data), MaxSize)
		return nil
	}
	text := transform.NewReader(bytes.NewReader(data), encoding.BOMOverride(transform.Nop))
	var top *yaml.Node
	decoder := yaml.NewDecoder(text)
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return top
		case err != nil:
			r.add(0, "%s (not valid YAML; indent with spaces, and quote a value that starts with * or {)",
				strings.TrimPrefix(err.Error(), "yaml: "))
			return nil
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
			continue
		case top != nil:
			r.add(doc.Line, "a second YAML document starts here; remove the --- and keep one")
			return nil
		}
		top = doc.Content[0]
		budget := maxExpanded
		if !resolve(top, 0, &budget) {
			r.add(0, "the file is too large or too deeply nested once its aliases are written out")
			return nil
		}
	}
}

// resolve replaces each alias with its anchor's node, and reports whether the
// result is finite and within the limits.
func resolve(n *yaml.Node, depth int, budget *int) bool {
	*budget -= nodeWeight + len(n.Value)
	if *budget < 0 || depth > maxDepth {
		return false
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if !resolve(n.Content[i], depth+1, budget) {
			return false
		}
	}
	return true
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// fields maps each key that a mapping may have to the reader of its value.
type fields map[string]func(key string, value *yaml.Node)

func (r *reader) mapping(what string, n *yaml.Node, known fields, required ...string) {
	if n.Kind != yaml.MappingNode {
		r.add(n.Line, "%s must be a mapping, with keys such as %s", what, strings.Join(examples(known, required), ", "))
		return
	}
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		read, first := known[key.Value], seen[key.Value]
		switch {
		case key.ShortTag() == "!!merge":
			r.add(key.Line, "merge keys (<<) are not supported; use an alias for a whole value")
		case read == nil:
			r.add(key.Line, "unknown key %s in %s; %s", quote(key.Value), what, r.hint(key.Value, examples(known, nil)))
		case first != 0:
			r.add(key.Line, "key %s is already set on line %d; keep one", quote(key.Value), first)
		default:
			seen[key.Value] = key.Line
			read(key.Value, value)
		}
	}
	for _, key := range required {
		if seen[key] == 0 {
			r.add(n.Line, "%s needs the key %q", what, key)
		}
	}
}

func examples(known fields, required []string) []string {
	if len(required) > 0 {
		return required
	}
	return slices.Sorted(maps.Keys(known))
}

// text reads one line of text, or a script. A number keeps its spelling: 1.10 is not 1.1.
func (r *reader) text(key string, n *yaml.Node) string {
	value := strings.TrimSpace(n.Value)
	switch {
	case n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0:
		r.add(n.Line, "%s must be text; quote a value that starts with {", key)
	case n.Kind != yaml.ScalarNode:
		r.add(n.Line, "%s must be text, not a list or a mapping", key)
	case isNull(n) || value == "":
		r.add(n.Line, "%s has an empty value; fill it in or remove it", key)
	case !slices.Contains([]string{"!!str", "!!int", "!!float", "!!timestamp"}, n.ShortTag()):
		r.add(n.Line, "%s must be text, not %s; put it in quotes", key, quote(n.ShortTag()))
	case key == "run":
		return value
	case key == "reason":
		return strings.Join(strings.Fields(value), " ")
	case strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsPrint(c) }):
		r.add(n.Line, "%s holds a line break or an invisible character: %s", key, quote(value))
	default:
		return value
	}
	return ""
}

func (r *reader) boolean(key string, n *yaml.Node) bool {
	var b bool
	if n.ShortTag() != "!!bool" || n.Decode(&b) != nil {
		r.add(n.Line, "%s must be true or false, without quotes, not %s", key, quote(n.Value))
	}
	return b
}

func (r *reader) oneOf(what string, n *yaml.Node, known []string) string {
	s := r.text(what, n)
	if s != "" && !slices.Contains(known, s) {
		r.add(n.Line, "unknown %s %s; %s", what, quote(s), r.hint(s, known))
		return ""
	}
	return s
}

// list reads a list, which may be empty.
func list[T any](r *reader, key string, n *yaml.Node, item func(string, *yaml.Node) T) []T {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.add(n.Line, `%s must be a list: start each item with "- ", or write [a, b]`, key)
		return nil
	}
	var items []T
	for _, child := range n.Content {
		items = append(items, item(key, child))
	}
	return items
}

// filledList reads a list whose absence lifts a restriction, so that an empty
// one could be taken to mean either nothing or anything.
func filledList[T any](r *reader, key string, n *yaml.Node, item func(string, *yaml.Node) T) []T {
	if isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		r.add(n.Line, "%s is an empty list; add an item or remove the key", key)
	}
	return list(r, key, n, item)
}
