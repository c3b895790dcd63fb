// Package render shows a review, as Markdown of a bounded size or as text for
// a terminal. It shows only what the review holds, and so leaks nothing more.
package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tfseal/tfseal/pkg/review"
)

// Badge returns a verdict's icon and words. A verdict that this version does
// not know reads as the worst.
func Badge(v review.Verdict) string {
	switch v {
	case review.Safe:
		return "🟢 SAFE TO APPLY"
	case review.Care:
		return "🟠 APPLY WITH CARE"
	default:
		return "🔴 DO NOT APPLY"
	}
}

// Totals returns the counts that are not zero, on one line. Counts leave out
// outputs, so all zeros read "no resource changes".
func Totals(c review.Counts) string {
	var parts []string
	for _, t := range tallies(c) {
		if t.n > 0 {
			parts = append(parts, number(t.n)+" "+t.phrase)
		}
	}
	if len(parts) == 0 {
		return "no resource changes"
	}
	return strings.Join(parts, ", ")
}

type tally struct {
	label, phrase string
	n             int
	always        bool // its row is shown even with a zero
}

func tallies(c review.Counts) []tally {
	return []tally{
		{"Create", "to create", c.Create, true},
		{"Update", "to update", c.Update, true},
		{"Replace", "to replace", c.Replace, true},
		{"Delete", "to delete", c.Delete, true},
		{"Read", "to read", c.Read, false},
		{"Move", "to move", c.Move, false},
		{"Import", "to import", c.Import, false},
		{"Forget", "to forget", c.Forget, false},
		{"Unknown action", "unknown", c.Unknown, false},
	}
}

// headline is what to say in place of, or before, the counts.
func headline(r *review.Review) string {
	switch {
	case r.Errored:
		return "Planning failed, so this plan is incomplete and cannot be applied."
	case r.Counts != review.Counts{}:
		return ""
	case r.Changes || len(r.Deferred) > 0:
		return "No resource changes."
	}
	return "No changes."
}

// NamesOnly explains a diff without values.
const NamesOnly = "Values are not shown, because details is set to names."

// unrecognized says how much of a plan the rules could only guess at.
func unrecognized(r *review.Review) string {
	if r.Unrecognized == 0 {
		return ""
	}
	return "tfseal has no rules for the provider of " + count(r.Unrecognized, "change") + ", and judged by type and attribute names only."
}

// Cost returns a change to the monthly bill, such as "+1,204.50 USD".
func Cost(c review.Cost) string {
	sign, cents := "+", uint64(c.MonthlyCents)
	if c.MonthlyCents < 0 {
		sign, cents = "−", -cents
	}
	return fmt.Sprintf("%s%s.%02d %s", sign, number(int(cents/100)), cents%100, clip(c.Currency, 16))
}

func number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// clip shortens s to about size bytes. It cuts the middle, since an address
// starts with its module and ends with its name.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return s[:runeStart(s, size/2)] + "…" + s[runeStart(s, len(s)-size/2):]
}

func runeStart(s string, i int) int {
	for least := max(0, i-utf8.UTFMax); i > least && i < len(s) && !utf8.RuneStart(s[i]); {
		i--
	}
	return i
}
