package terraform

import (
	"maps"
	"slices"
	"strings"
)

// environ is an environment by name.
type environ map[string]string

var (
	withheldPrefixes = []string{"INPUT_", "ACTIONS_", "TFSEAL_", "TF_LOG"}
	withheldNames    = []string{
		"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
		"TF_TEMP_LOG_PATH",
	}
)

func newEnviron(inherited, extra []string) environ {
	env := environ{}
	env.add(inherited)
	maps.DeleteFunc(env, func(name, _ string) bool { return withheld(name) })
	env.add(extra)
	maps.DeleteFunc(env, func(name, _ string) bool { return hasPrefixFold(name, "TF_CLI_ARGS") })
	env.add([]string{"TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1"})
	return env
}

// Environ returns the environment for another program that works in the root.
// It has what the tool gets, and so none of the runner's tokens.
func (cfg Config) Environ() []string {
	env := newEnviron(cfg.Env, cfg.Extra)
	if cfg.Workspace != "" {
		env["TF_WORKSPACE"] = cfg.Workspace
	}
	return env.list()
}

// withheld ignores case, as Windows does.
func withheld(name string) bool {
	return slices.Contains(withheldNames, strings.ToUpper(name)) ||
		slices.ContainsFunc(withheldPrefixes, func(prefix string) bool { return hasPrefixFold(name, prefix) })
}

func hasPrefixFold(s, upperPrefix string) bool {
	return strings.HasPrefix(strings.ToUpper(s), upperPrefix)
}

func (e environ) add(pairs []string) {
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			e[name] = value
		}
	}
}

// first returns the value of the first of names that is set.
func (e environ) first(names ...string) string {
	for _, name := range names {
		if e[name] != "" {
			return e[name]
		}
	}
	return ""
}

func (e environ) list() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}
