package terraform

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	variableName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	// Dashes and dots occur in TF_VAR_* and TF_TOKEN_* names.
	envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
)

// ParseVariables reads the variables input into name=value pairs. Each line is
// name=value, read as in a .env file, or starts a value that is taken exactly as
// it is written and may have several lines:
//
//	name<<END
//	...
//	END
//
// Blank lines and lines that start with # are skipped. Errors give a line
// number and none of the text.
func ParseVariables(text string) ([]string, error) { return parsePairs(text, variableName) }

// ParseEnv reads NAME=value lines by the rules of ParseVariables.
func ParseEnv(text string) ([]string, error) { return parsePairs(text, envName) }

func parsePairs(text string, validName *regexp.Regexp) ([]string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, errors.New("this is not text")
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	var pairs []string
	seen := map[string]int{}
	for i := 0; i < len(lines); i++ {
		number, line := i+1, strings.TrimLeft(lines[i], " \t")
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		value, doubt := dotenvValue(value)
		if strings.Contains(name, "<<") {
			var delimiter string
			name, delimiter, ok = strings.Cut(line, "<<")
			delimiter = strings.TrimSpace(delimiter)
			length := slices.IndexFunc(lines[i+1:], func(l string) bool { return strings.TrimSpace(l) == delimiter })
			if delimiter == "" || length < 0 {
				return nil, fmt.Errorf("line %d: the value that starts here has no closing delimiter", number)
			}
			value, doubt = strings.Join(lines[i+1:i+1+length], "\n"), ""
			i += length + 1
		}
		switch {
		case !ok:
			return nil, fmt.Errorf("line %d: expected name=value, or name<<DELIMITER for a value of several lines", number)
		case !validName.MatchString(name):
			return nil, fmt.Errorf("line %d: the name is not valid; write name=value, with no space before the = and no quotes around the name", number)
		case doubt != "":
			return nil, fmt.Errorf("line %d: %s; put the value in single quotes, or write name<<END, the exact value and END on lines of their own", number, doubt)
		case strings.ContainsRune(value, 0):
			return nil, fmt.Errorf("line %d: the value holds a NUL byte", number)
		case seen[name] != 0:
			return nil, fmt.Errorf("line %d: this name was already given on line %d", number, seen[name])
		}
		seen[name] = number
		pairs = append(pairs, name+"="+value)
	}
	return pairs, nil
}

// dotenvValue removes the spaces and the pair of quotes around a value. Where
// readers of .env files disagree, it says what is in doubt.
func dotenvValue(text string) (value, doubt string) {
	value = strings.Trim(text, " \t")
	if !strings.HasPrefix(value, `"`) && !strings.HasPrefix(value, "'") {
		if strings.Contains(text, " #") || strings.Contains(text, "\t#") {
			return "", "the text from # on could be a comment or part of the value"
		}
		return value, ""
	}
	quote := value[:1]
	value, rest, closed := strings.Cut(value[1:], quote)
	rest = strings.TrimLeft(rest, " \t")
	switch {
	case quote == `"` && strings.Contains(value, `\`):
		return "", "a backslash in double quotes could be an escape or part of the value"
	case !closed, rest != "" && rest[0] != '#':
		return "", "the value starts with a quote and does not end with its pair"
	default:
		return value, ""
	}
}
