package terragrunt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// arguments are what extra_arguments and remote_state add to a command.
type arguments struct {
	dir           string
	env           []string
	variables     []string
	varFiles      []string
	backendConfig []string
	lockTimeout   time.Duration
	parallelism   int
	noLock        bool
}

var (
	// valued flags may have their value as the next argument.
	valued = []string{"var", "var-file", "backend-config", "lock-timeout", "parallelism", "out", "lockfile"}
	// replaced flags say how the tool prints, asks or installs, which tfseal decides.
	replaced = []string{"input", "no-color", "json", "auto-approve", "compact-warnings", "concise", "detailed-exitcode", "out", "reconfigure", "upgrade", "lockfile"}
)

// parseArguments refuses a flag, such as -target, that would make another plan
// than the review says. own holds the flags that tfseal gave.
func parseArguments(r request, own []string) (arguments, error) {
	given := arguments{dir: r.Dir, env: r.Env}
	for rest := r.Args[1:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case arg == relayFlag || slices.Contains(own, arg):
			continue
		case !strings.HasPrefix(arg, "-"):
			return given, fmt.Errorf("the unit's extra_arguments give %s an argument that is not a flag; write each flag as -name=value", r.Args[0])
		case !joined && slices.Contains(valued, name) && len(rest) > 1:
			value, rest = rest[1], rest[1:]
		}
		if err := given.set(name, value); err != nil {
			return given, fmt.Errorf("the unit's extra_arguments give %s the flag -%s, %w", r.Args[0], name, err)
		}
	}
	return given, nil
}

func (a *arguments) set(name, value string) (err error) {
	switch name {
	case "var":
		a.variables = append(a.variables, value)
	case "var-file":
		if !filepath.IsAbs(value) {
			value = filepath.Join(a.dir, value)
		}
		a.variables = withoutSetBy(a.variables, value)
		a.varFiles = append(a.varFiles, value)
	case "backend-config":
		a.backendConfig = append(a.backendConfig, value)
	case "lock":
		a.noLock = value == "false"
	case "lock-timeout":
		a.lockTimeout, err = time.ParseDuration(value)
	case "parallelism":
		a.parallelism, err = strconv.Atoi(value)
	default:
		if !slices.Contains(replaced, name) && (name != "refresh" || value != "true") {
			return errNotPassedOn
		}
	}
	if err != nil {
		return fmt.Errorf("whose value is not valid: %w", err)
	}
	return nil
}

var errNotPassedOn = errors.New("which tfseal does not pass on, since the review would not show it; remove it, or use tfseal's own input, such as target")

// withoutSetBy drops the variables that a later file sets, since the last one wins.
func withoutSetBy(variables []string, files ...string) []string {
	for _, file := range files {
		src, _ := os.ReadFile(file) // the tool reports a file that cannot be read
		values, _ := tfconfig.Values(file, src)
		variables = slices.DeleteFunc(slices.Clone(variables), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			_, set := values[name]
			return set
		})
	}
	return variables
}
