package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// TestMain also puts tfseal on PATH.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tfseal": main}) }

func TestPlans(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) { runScripts(t, "testdata/plans", tool) })
}

func TestCommands(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/commands", testrig.Find(t, testrig.Terraform))
}

// runScripts gives each script the tool $TOOL, behind a wrapper that writes
// its parent's pid and its own to $WORK/started; and on loopback a GitHub, a mirror
// with no release and an http backend that takes no state. No script may leave
// a private folder behind.
func runScripts(t *testing.T, dir string, tool testrig.Tool) {
	env, mirror := testrig.Env(t), testrig.NewMirror(t)
	hub := githubtest.Start(t, githubtest.Config{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(backend.Close)
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, env...)
			e.Setenv("PATH", filepath.Join(e.WorkDir, "bin")+string(os.PathListSeparator)+e.Getenv("PATH"))
			e.Vars = append(e.Vars, "TOOL="+tool.Name, "MIRROR="+mirror.URL, "GITHUB_API_URL="+hub.URL(), "TF_HTTP_ADDRESS="+backend.URL, "USER=operator")
			e.Defer(func() {
				if left, _ := filepath.Glob(filepath.Join(e.Getenv("TMPDIR"), "tfseal-*")); len(left) > 0 {
					t.Errorf("%s left %q behind", filepath.Base(e.WorkDir), left)
				}
			})
			wrapper := fmt.Sprintf("#!/bin/sh\necho $PPID $$ >%q\nexec %q \"$@\"\n", filepath.Join(e.WorkDir, "started"), tool.Path)
			testrig.Write(t, e.WorkDir, testrig.Files{"bin/" + tool.Name: wrapper})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "refused": refused, "edit": edit, "capture": capture, "commit": commit,
			"pause": pause, "zip": zipFiles, "forge": forge, "terminal": terminal,
		},
	})
}

// exits CODE PROGRAM ARG... runs a program that must exit with CODE.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = failed.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// refused CODE REASON FLAG... wants verify and apply to refuse alike, to start
// no Terraform process and to leave the state as it is. $FLAGS come first.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	started := filepath.Join(ts.Getenv("WORK"), "started")
	ts.Check(os.RemoveAll(started))
	state := ts.ReadFile(ts.Getenv("STATE"))
	for _, command := range []string{"verify", "apply"} {
		exits(ts, false, append(append([]string{args[0], "tfseal", command}, strings.Fields(ts.Getenv("FLAGS"))...), args[2:]...))
		if want := regexp.MustCompile(`(?s): ` + args[1] + ` \(.*expected: \S.*found: +\S.*Next: \S`); !want.MatchString(ts.ReadFile("stdout")) {
			ts.Fatalf("%s does not give the reason, both values and the next step", command)
		}
	}
	if _, err := os.Stat(started); err == nil {
		ts.Fatalf("Terraform was started")
	}
	if ts.ReadFile(ts.Getenv("STATE")) != state {
		ts.Fatalf("the state changed")
	}
}

// edit FROM TO PATTERN NEW copies a file, replacing what must match.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	old := ts.ReadFile(args[0])
	text := regexp.MustCompile(args[2]).ReplaceAllString(old, args[3])
	if text == old {
		ts.Fatalf("nothing in %s matches %s", args[0], args[2])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o644))
}

// capture NAME PATTERN sets a variable to the pattern's group in stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// commit commits the current folder, which becomes a repository if it is none.
func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	ts.Check(ts.Exec("git", "add", "--all", "--", ".", ":!*.tfstate*", ":!*.terraform/*"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message=Change"))
}
