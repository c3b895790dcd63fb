package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// redirecting variables make git read something other than the checkout, or
// read paths in another way.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_PREFIX",
	"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func environment(env []string, top string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// A trace would print the token that Fetch sends.
		return slices.Contains(redirecting, name) || strings.HasPrefix(name, "GIT_TRACE") || name == "GIT_CURL_VERBOSE"
	})
	env = append(env,
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C")
	return configure(env,
		setting{"safe.directory", filepath.ToSlash(top)},
		setting{"core.hooksPath", os.DevNull},
		setting{"core.fsmonitor", ""},
		// A checkout that has LFS files names git-lfs, which the container lacks.
		setting{"filter.lfs.required", "false"},
		setting{"gc.auto", "0"},
		setting{"maintenance.auto", "false"})
}

type setting struct{ key, value string }

// configure adds settings after those that env already passes to git.
func configure(env []string, settings ...setting) []string {
	count, err := strconv.Atoi(lookup(env, "GIT_CONFIG_COUNT"))
	if err != nil || count < 0 {
		count = 0
	}
	env = slices.Clone(env)
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// findProgram passes over relative PATH entries, which a checkout could fill.
func findProgram(env []string) (string, error) {
	for _, dir := range filepath.SplitList(lookup(env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, "git")); err == nil {
			return program, nil
		}
	}
	return "", ErrMissing
}
