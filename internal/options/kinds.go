package options

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfseal/tfseal/pkg/record"
)

// kind is how an input's text becomes a value.
type kind struct {
	set func(string) error
	// form is "bool", "list" or empty for one value.
	form    string
	choices []string
}

func parsed[T any](to *T, form string, parse func(string) (T, error)) kind {
	return kind{form: form, set: func(s string) (err error) {
		*to, err = parse(s)
		return err
	}}
}

func text(to *string) kind {
	return parsed(to, "", func(s string) (string, error) { return strings.TrimSpace(s), nil })
}

func list(to *[]string) kind {
	return parsed(to, "list", func(s string) ([]string, error) { return lines(s), nil })
}

func lines(s string) (items []string) {
	for line := range strings.Lines(s) {
		item := strings.TrimSpace(line)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Words reads items that contain no space, so commas and spaces separate them too.
func Words(s string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", "@", "").Replace(s))
}

func words(to *[]string) kind {
	return parsed(to, "list", func(s string) ([]string, error) { return Words(s), nil })
}

func names(to *[]string) kind {
	return parsed(to, "list", func(s string) ([]string, error) { return strings.Fields(strings.ReplaceAll(s, ",", " ")), nil })
}

// oneAddress runs to the next comma or line break that is not in a quoted key.
var oneAddress = regexp.MustCompile(`(?:"(?:[^"\\\n]|\\.)*"|[^,\n])+`)

// addresses also splits at commas, because the form of a manual run has only one line for an input.
func addresses(to *[]string) kind {
	return parsed(to, "list", func(s string) ([]string, error) {
		return lines(strings.Join(oneAddress.FindAllString(s, -1), "\n")), nil
	})
}

func choice[T ~string](to *T, choices ...string) kind {
	k := parsed(to, "", func(s string) (T, error) {
		s = strings.ToLower(strings.TrimSpace(s))
		if !slices.Contains(choices, s) {
			return "", fmt.Errorf("%.80q is not one of %s", s, strings.Join(choices, ", "))
		}
		return T(s), nil
	})
	k.choices = choices
	return k
}

func boolean(to *bool) kind {
	return parsed(to, "bool", func(s string) (bool, error) {
		switch strings.ToLower(strings.TrimSpace(s)) {
		case "true":
			return true, nil
		case "false":
			return false, nil
		}
		return false, fmt.Errorf("%.80q is neither true nor false", s)
	})
}

func number(to *int) kind {
	return parsed(to, "", func(s string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || n < 1 {
			return 0, fmt.Errorf("%.80q is not a whole number of at least 1", s)
		}
		return n, nil
	})
}

var withDays = regexp.MustCompile(`^(?:(\d{1,4})d)?([^+-]*)$`)

func duration(to *time.Duration, least time.Duration) kind {
	return parsed(to, "", func(s string) (time.Duration, error) {
		s = strings.TrimSpace(s)
		parts := withDays.FindStringSubmatch(s)
		if parts != nil {
			days, _ := strconv.Atoi(parts[1]) // none is 0
			rest, err := time.ParseDuration(parts[2])
			d := time.Duration(days)*24*time.Hour + rest
			if (err == nil || parts[2] == "") && d >= least {
				return d, nil
			}
		}
		return 0, fmt.Errorf("%.80q is not a duration of at least %s, such as 90s, 12h or 7d", s, least)
	})
}

func digest(to *string) kind {
	return parsed(to, "", func(s string) (string, error) {
		s = strings.TrimSpace(s)
		if !record.IsDigest(s) {
			return "", fmt.Errorf("malformed: it must be 64 lower-case hex digits, and has %d characters; pass the earlier job's output unchanged", len(s))
		}
		return s, nil
	})
}

var codeForm = regexp.MustCompile(`^[0-9a-f]{16}$`)

// ParseCode reads a plan's code as a person might paste it.
func ParseCode(s string) (string, error) {
	s = strings.ToLower(strings.Trim(s, " \t\r\n`"))
	if record.IsDigest(s) {
		s = record.Code(s)
	}
	if !codeForm.MatchString(s) {
		return "", errors.New("a code is 16 hex digits; copy it from the plan's summary")
	}
	return s, nil
}
