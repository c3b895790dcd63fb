package plan

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

// This file checks JSON while it indexes it. With an index built from jsontext's
// tokens, the review of 10,000 changes in test/speed took 0.385 s of CPU time
// instead of 0.300 s. jsontext still judges every string and number that is not
// plain, and FuzzScan holds the two to one answer.
//
// Each step takes an offset and returns the one after what it read, or, if it is
// not ok, that of the fault. A fault at the end means that the text is cut short.

// Faults that have no offset.
const (
	nestedTooDeep = -1
	tooManyValues = -2
)

// index reads the value that text starts with, and returns where it ends. On a
// fault it returns the zero Value.
func (d *Document) index(text []byte) (Value, int) {
	d.text, d.decoded = text, d.decoded[:0]
	d.nodes = append(d.nodes[:0], node{})
	clear(d.names[:])
	end, ok := d.fill(&d.nodes[0], 0, 0)
	if !ok {
		return Value{}, end
	}
	return Value{d, &d.nodes[0]}, end
}

// fill reads a value into n, the last node.
func (d *Document) fill(n *node, i, depth int) (_ int, ok bool) {
	text := d.text
	n.start = int32(i)
	switch byteAt(text, i) {
	case '"':
		n.kind = String
		i, n.escaped, ok = scanString(text, i)
	case 'n':
		i, ok = scanWord(text, i, "null")
	case 't':
		n.kind, n.hasTrue = True, true
		i, ok = scanWord(text, i, "true")
	case 'f':
		n.kind = False
		i, ok = scanWord(text, i, "false")
	case '[':
		n.kind = Array
		return d.container(i, depth, ']')
	case '{':
		n.kind = Object
		return d.container(i, depth, '}')
	default:
		n.kind = Number
		i, ok = scanNumber(text, i)
	}
	n.end = int32(i)
	return i, ok
}

func (d *Document) container(i, depth int, closer byte) (_ int, ok bool) {
	if depth >= MaxDepth {
		return nestedTooDeep, false
	}
	text, at := d.text, len(d.nodes)-1
	hasTrue, size, previous := false, int32(0), 0
	for i = skipSpace(text, i+1); byteAt(text, i) != closer; i = skipSpace(text, i) {
		child := len(d.nodes)
		switch {
		case child == MaxEntryValues:
			return tooManyValues, false
		case size == 0:
			d.nodes[at].first = int32(child)
		case byteAt(text, i) != ',':
			return i, false
		default:
			d.nodes[previous].next = int32(child)
			i = skipSpace(text, i+1)
		}
		d.nodes = append(d.nodes, node{})
		n := &d.nodes[child]
		if closer == '}' {
			i, ok = d.key(n, i)
			if !ok {
				return i, false
			}
		}
		i, ok = d.fill(n, i, depth+1)
		if !ok {
			return i, false
		}
		hasTrue = hasTrue || d.nodes[child].hasTrue
		size++
		previous = child
	}
	self := &d.nodes[at]
	self.end, self.size, self.hasTrue = int32(i+1), size, hasTrue
	return i + 1, true
}

// key reads a member's name and its colon.
func (d *Document) key(n *node, start int) (i int, ok bool) {
	text := d.text
	if byteAt(text, start) != '"' {
		return start, false
	}
	i, n.keyEscaped, ok = scanString(text, start)
	if !ok {
		return i, false
	}
	n.keyStart, n.keyEnd = int32(start), int32(i)
	d.names[nameSlot(d.unquote(text[start:i], n.keyEscaped))] = true
	i = skipSpace(text, i)
	if byteAt(text, i) != ':' {
		return i, false
	}
	return skipSpace(text, i+1), true
}

func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

var (
	isSpace       = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}
	isShortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}
)

func skipSpace(text []byte, i int) int {
	for uint(i) < uint(len(text)) && isSpace[text[i]] {
		i++
	}
	return i
}

func scanWord(text []byte, i int, word string) (int, bool) {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end, true
	}
	if bytes.HasPrefix([]byte(word), text[i:]) {
		return len(text), false
	}
	return i, false
}

func scanNumber(text []byte, start int) (int, bool) {
	plain := true
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case '0' <= c && c <= '9':
		case c == '-', c == '+', c == '.', c == 'e', c == 'E':
			plain = false
		case plain && (i == start+1 || i > start && text[start] != '0'), jsontext.Value(text[start:i]).IsValid():
			return i, true
		default:
			return start, false
		}
	}
	return len(text), false
}

// scanString passes over printable ASCII eight bytes at a time.
func scanString(text []byte, start int) (i int, escaped, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	plain := true
	for i = start + 1; ; i++ {
		for ; i+8 <= len(text); i += 8 {
			// A byte's high bit is set by being 0 after the XOR, below a space, or not ASCII.
			word := binary.LittleEndian.Uint64(text[i:])
			if stops := ((word ^ ones*'"') - ones | ((word ^ ones*'\\') - ones) | (word - ones*' ') | word) & highs; stops != 0 {
				i += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		if i >= len(text) {
			return len(text), escaped, false
		}
		switch c := text[i]; {
		case c == '"' && (plain || jsontext.Value(text[start:i+1]).IsValid()):
			return i + 1, escaped, true
		case c == '"', c < ' ':
			return start, escaped, false
		case c == '\\':
			i++
			escaped = true
			plain = plain && isShortEscape[byteAt(text, i)]
		case c >= 0x80:
			plain = false
		}
	}
}
