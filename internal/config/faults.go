package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	maxFaultsShown = 50
	maxQuoted      = 100
)

type fault struct {
	line    int // 0 for the file as a whole
	message string
}

// faults collects everything that is wrong, so that one run shows it all.
type faults []fault

func (fs *faults) add(line int, format string, args ...any) {
	*fs = append(*fs, fault{line, fmt.Sprintf(format, args...)})
}

func (fs faults) err() error {
	if len(fs) == 0 {
		return nil
	}
	slices.SortStableFunc(fs, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	seen := map[fault]bool{}
	for _, f := range fs {
		if seen[f] {
			continue
		}
		seen[f] = true
		if f.line > 0 {
			f.message = fmt.Sprintf("line %d: %s", f.line, f.message)
		}
		lines = append(lines, f.message)
	}
	if len(lines) == 1 {
		return fmt.Errorf("%w: %s", ErrInvalid, lines[0])
	}
	if more := len(lines) - maxFaultsShown; more > 0 {
		lines = append(lines[:maxFaultsShown], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w:\n  %s", ErrInvalid, strings.Join(lines, "\n  "))
}

// quote shows the file's own text on one short line.
func quote(s string) string {
	if len(s) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(s[:maxQuoted], "")) + "..."
	}
	return strconv.Quote(s)
}

// hint names the known word that was probably meant, or else the choices.
// It skips the search once there are more faults than will be shown.
func (fs faults) hint(word string, known []string) string {
	if len(fs) > maxFaultsShown {
		return "check the spelling"
	}
	if best := closest(word, known); best != "" {
		return "did you mean " + quote(best) + "?"
	}
	const most = 40
	if len(known) > most {
		return "check the spelling"
	}
	return "use one of " + strings.Join(known, ", ")
}

func closest(word string, known []string) string {
	if word == "" || len(word) > maxQuoted {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", max(2, len(word)/3)+1
	for _, k := range known {
		if d := levenshtein.Distance(word, strings.ToLower(k), nil); d < least {
			best, least = k, d
		}
	}
	return best
}
