package redact

import (
	"math/bits"
	"slices"
	"strings"
)

// matcher finds many patterns at once. A filter on the first bytes rejects
// most offsets, and a binary search settles the rest, so it needs little memory
// beyond the patterns, whatever prefixes they share.
type matcher struct {
	sorted []string
	filter []uint64
	shift  int
	// heads says which lengths of head the filter holds.
	heads [minAnywhere + 1]bool
}

const (
	minPattern = 3 // one character in quotes
	// A longer pattern is matched in pieces. That bounds the work at each offset
	// of a text, so that a search takes linear time whatever the secret is.
	maxPattern = 256
)

func newMatcher(patterns []string) *matcher {
	for i, p := range patterns {
		if len(p) <= maxPattern {
			continue
		}
		patterns[i] = p[len(p)-maxPattern:]
		for ; len(p) > maxPattern; p = p[maxPattern:] {
			patterns = append(patterns, p[:maxPattern])
		}
	}
	slices.Sort(patterns)
	m := &matcher{sorted: slices.Compact(patterns)}
	size := max(bits.Len(uint(len(m.sorted)))+5, 10)
	m.filter, m.shift = make([]uint64, 1<<(size-6)), 64-size
	for _, p := range m.sorted {
		n := min(len(p), minAnywhere)
		h := m.hash(p[:n])
		m.heads[n] = true
		m.filter[h/64] |= 1 << (h % 64)
	}
	return m
}

func (m *matcher) hash(head string) uint64 {
	var x uint64
	for i := range len(head) {
		x = x<<8 | uint64(head[i])
	}
	return x * 0x9e3779b97f4a7c15 >> m.shift
}

func (m *matcher) mayStart(text string) bool {
	for n := min(len(text), minAnywhere); n >= minPattern; n-- {
		if m.heads[n] {
			if h := m.hash(text[:n]); m.filter[h/64]&(1<<(h%64)) != 0 {
				return true
			}
		}
	}
	return false
}

// longest returns the length of the longest pattern that starts text.
func (m *matcher) longest(text string) int {
	for len(text) >= minPattern {
		i, found := slices.BinarySearch(m.sorted, text)
		if found {
			return len(text)
		}
		if i == 0 {
			break
		}
		// Any pattern that starts text also starts its predecessor.
		before, common := m.sorted[i-1], 0
		if strings.HasPrefix(text, before) {
			return len(before)
		}
		for before[common] == text[common] {
			common++
		}
		text = text[:common]
	}
	return 0
}

// at returns the length of the match at text[i:], or 0.
func (m *matcher) at(text string, i int) int {
	if !m.mayStart(text[i:]) {
		return 0
	}
	n := m.longest(text[i:])
	for n > 0 && n < minAnywhere && (insideWord(text, i) || insideWord(text, i+n)) {
		n = m.longest(text[i : i+n-1])
	}
	return n
}

// insideWord reports whether a cut before text[i] splits letters or digits.
// The letter of an escape such as \n, or of a colour code, does not count.
func insideWord(text string, i int) bool {
	word := func(c byte) bool { return isLetter(c) || isDigit(c) }
	if i == 0 || i == len(text) || !word(text[i-1]) || !word(text[i]) {
		return false
	}
	escape := i > 1 && text[i-2] == '\\'
	colour := text[i-1] == 'm' && strings.HasSuffix(strings.TrimRight(text[max(0, i-16):i-1], "0123456789;"), "\x1b[")
	return !escape && !colour
}

// find appends the matches in text, in order. Those that touch become one.
func (m *matcher) find(spans []Span, text string) []Span {
	if len(m.sorted) == 0 {
		return spans
	}
	done := 0
	for i := 0; i+minPattern <= len(text); i++ {
		if text[i] == Hidden[0] && i >= done && strings.HasPrefix(text[i:], Hidden) && m.at(text, i) <= len(Hidden) {
			i += len(Hidden) - 1 // a secret such as "value" must not match in the marker
			continue
		}
		n := m.at(text, i)
		if n == 0 {
			continue
		}
		if done == 0 || i > done {
			spans = append(spans, Span{Start: i})
		}
		done = max(done, i+n)
		spans[len(spans)-1].End = done
	}
	return spans
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
