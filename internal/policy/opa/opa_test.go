package opa_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfseal/tfseal/internal/policy"
	"github.com/tfseal/tfseal/internal/policy/opa"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const plan = `{"variables": {"password": {"value": "hunter2-hunter2"}}}`

func evaluate(ctx context.Context, tree fs.FS, plan string, folders ...string) ([]policy.Result, error) {
	set, err := policy.ReadFolders(tree, folders)
	if err != nil {
		return nil, err
	}
	return policy.Engine(opa.Evaluate).Evaluate(ctx, []policy.Set{set}, "infra", strings.NewReader(plan))
}

func tree(files testrig.Files) fs.FS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestAgreesWithConftest(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/conftest.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	plan := testrig.Read(t, dir, "plan.json")
	testrig.Write(t, dir, testrig.Files{"tfplan.json": plan})

	for folder, count := range map[string]int{"names": 4, "exceptions": 2, "packages": 2, "older-v0": 3} {
		t.Run(folder, func(t *testing.T) {
			got, err := evaluate(t.Context(), os.DirFS(dir), plan, folder)
			if err != nil {
				t.Fatal(err)
			}
			want := conftest(t, dir, folder)
			missing := func(r policy.Result) bool { return !slices.Contains(got, r) }
			if len(want) != count || len(got) != count || slices.ContainsFunc(want, missing) {
				t.Errorf("want %d results\ntfseal:   %+v\nconftest: %+v", count, got, want)
			}
		})
	}
}

func conftest(t *testing.T, dir, folder string) []policy.Result {
	args := []string{"test", "--policy", folder, "--data", folder, "--all-namespaces", "--output", "json", "tfplan.json"}
	if strings.HasSuffix(folder, "-v0") {
		args = append(args, "--rego-version", "v0")
	}
	ran := testrig.Run(t, dir, testrig.Env(t), filepath.Join(testrig.Set(t, "checks"), "conftest"), args...)
	type message struct {
		Text     string `json:"msg"`
		Metadata struct {
			Query string `json:"query"`
		} `json:"metadata"`
	}
	var namespaces []struct {
		Failures []message `json:"failures"`
		Warnings []message `json:"warnings"`
	}
	if err := json.Unmarshal([]byte(ran.Stdout), &namespaces); err != nil {
		t.Fatalf("%v:\n%s", err, ran.Output())
	}
	var results []policy.Result
	for _, namespace := range namespaces {
		for i, m := range slices.Concat(namespace.Failures, namespace.Warnings) {
			rule := strings.TrimPrefix(m.Metadata.Query, "data.")
			results = append(results, policy.Result{Rule: rule, Deny: i < len(namespace.Failures), Message: m.Text})
		}
	}
	return results
}

func TestMistakesAreErrors(t *testing.T) {
	const noRule = "the folder has no rule named deny, violation or warn"
	for name, c := range map[string]struct{ rego, want string }{
		"misspelt rule":        {`denny contains "x"`, "policy: " + noRule},
		"only a function":      {`deny_if(x) if x`, "policy: " + noRule},
		"syntax":               {`deny contains "x" if {`, "policy/main.rego:2: unexpected eof token"},
		"syntax in v0":         {"deny[msg] { msg := 1 }\nwarn[msg] { msg := }", "policy/main.rego:3: unexpected } token"},
		"unsafe variable":      {`deny contains msg if true`, "policy/main.rego:2: var msg is unsafe"},
		"failing builtin":      {`deny contains "x" if to_number(input.variables.password.value) > 1`, "policy/main.rego:2: main.deny cannot be evaluated (eval_builtin_error)"},
		"if without contains":  {`deny[msg] if msg := "x"`, `write "deny contains msg if"`},
		"object without msg":   {`deny contains {"message": "x"}`, `objects with a string under "msg"`},
		"number":               {`deny contains 1`, "main.deny must give strings"},
		"missing data":         {`deny contains "x" if input.type in data.forbidden`, "policy/main.rego:2: no package or data file defines data.forbidden"},
		"missing library":      {"import data.lib\ndeny contains \"x\" if lib.bad", "policy/main.rego:2: no package or data file defines data.lib"},
		"network":              {`deny contains http.send({}).body`, "http.send is not available"},
		"name lookup":          {`deny contains "x" if net.lookup_ip_addr("localhost")`, "net.lookup_ip_addr is not available"},
		"environment":          {`deny contains opa.runtime().env.HOME`, "opa.runtime is not available"},
		"clock":                {`deny contains "x" if time.now_ns() > 0`, "use input.timestamp"},
		"conftest's own calls": {`deny contains parse_config_file("x")`, "undefined function parse_config_file"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := evaluate(t.Context(), tree(testrig.Files{"policy/main.rego": "package main\n" + c.rego}), plan, "policy")
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no value of the plan", err, c.want)
			}
		})
	}
}

func TestFolders(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("package main\r\ndeny contains \"x\"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	files := tree(testrig.Files{
		"policy/main.rego":       "package main\nimport data.lib\ndeny contains lib.say(data.word)",
		"policy/data/words.yml":  "\ufeffword: x",
		"policy/fixtures/a.json": `{"format_version": "1.1"}`,
		"policy/fixtures/b.json": `{"format_version": "1.2"}`,
		"lib/lib.rego":           "package lib\nsay(word) := word",
		"typo/main.rego":         "package main\ndenny contains \"y\"",
		"windows/main.rego":      utf16,
		"string/main.rego":       "package main\ndeny := \"x\" if input.variables",
		"blank/main.rego":        "",
		"notes/README.md":        "Nothing here.",
	})
	for folders, wantErr := range map[string]string{
		"lib policy policy/data":      "",
		"windows":                     "",
		"string":                      "",
		"lib policy":                  "no package or data file defines data.word",
		"lib policy policy/data typo": "typo: the folder has no rule",
		"lib":                         "lib: the folder has no rule",
		"policy/data windows":         "policy/data: the folder has no rule",
		"notes windows":               "notes: the folder is missing or has no .rego",
		"blank":                       "policies: blank/main.rego: empty module",
		"absent":                      "absent: the folder is missing",
	} {
		got, err := evaluate(t.Context(), files, plan, strings.Fields(folders)...)
		if wantErr == "" && (err != nil || !slices.Equal(got, []policy.Result{{Rule: "main.deny", Deny: true, Message: "x"}})) {
			t.Errorf("%s: got %+v, %v", folders, got, err)
		}
		if wantErr != "" && (err == nil || !strings.Contains(err.Error(), wantErr)) {
			t.Errorf("%s: got %v, want %q", folders, err, wantErr)
		}
	}
}

// conftest passes over a rule whose value is not a set.
func TestTrueDenies(t *testing.T) {
	files := tree(testrig.Files{"policy/main.rego": "package main\ndeny if input.variables\ndefault warn := false"})
	got, err := evaluate(t.Context(), files, plan, "policy")
	if err != nil || !slices.Equal(got, []policy.Result{{Rule: "main.deny", Deny: true}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDeadlineStopsAnEndlessPolicy(t *testing.T) {
	files := tree(testrig.Files{"policy/main.rego": `package main
n := numbers.range(1, 1000)
deny contains "x" if n[_] + n[_] + n[_] + n[_] < 0`})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := evaluate(ctx, files, plan, "policy"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
