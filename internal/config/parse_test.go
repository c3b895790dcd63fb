package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func frozen(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("../../testdata/frozen/v1/tfseal.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustParse(t testing.TB, text string) *File {
	t.Helper()
	f, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func wantInvalid(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v\nwant ErrInvalid with %s", err, want)
	}
}

var accepted = []string{
	"", "# nothing yet\n", "---\n", "{}", "version: 1\n---\n", "roots:\nignore:\n", "roots: []",
	"roots: [{path: 2024, workspace: 7}]",
	"roots: [{path: a, scope: &s [{address: x.y}]}, {path: b, scope: *s}]",
	"roots: [{path: a/b, var-files: [../../shared.tfvars], backend-config: ['assume_role={role_arn=\"x\"}']}]",
}

// badShapes are refused by the schema too.
var badShapes = map[string]string{
	"- a":                                "line 1: the file must be a mapping",
	"version: 1\nenvironmentz: []":       `line 2: unknown key "environmentz" in the file; did you mean "environments"?`,
	"colour: red":                        "use one of checks, environments, exceptions, ignore",
	"version: 2\nfuture: true":           "invalid .tfseal.yml: line 1: version 2 is newer than this tfseal",
	"version: '1'":                       "version must be the number 1",
	"roots: a":                           "roots must be a list",
	"roots: [a]":                         "a root must be a mapping, with keys such as path",
	"roots: [{name: a}]":                 `a root needs the key "path"`,
	"roots: [{path: }]":                  "path has an empty value",
	"roots: [{path: true}]":              "put it in quotes",
	"roots: [{path: /a}]":                "is absolute",
	"roots: [{path: 'C:/a'}]":            "is absolute",
	`roots: [{path: a\b}]`:               "has a backslash",
	"roots: [{path: ../a}]":              "leaves the repository",
	"ignore: ['!a']":                     "cannot be negated",
	"stateful-types: [aws_*]":            "is not a resource type",
	"roots: [{path: a, tool: opentofu}]": "use one of terraform, tofu",

	"roots: [{path: a, var_files: [b]}]":                               `did you mean "var-files"?`,
	"roots: [{path: a, scope: []}]":                                    "scope is an empty list",
	"roots: [{path: a, scope: [{address: b, actions: [creat]}]}]":      `unknown action "creat"; did you mean "create"?`,
	"roots: [{path: a, environment: b, environments: [c]}]":            "either environment or environments",
	"roots: [{path: a, workspace: {environment}}]":                     "quote a value that starts with {",
	"roots: [{<<: {path: a}, colour: red}]":                            "merge keys (<<) are not supported",
	"environments: [{name: a, production: yes}]":                       "must be true or false",
	"environments: [{name: a, approval: comand}]":                      `did you mean "command"?`,
	"environments: [{name: a, approvers: }]":                           "approvers is an empty list",
	"environments: [{name: a, approvers: [org/team]}]":                 "teams are not supported",
	"environments: [{name: a, approval: none, approvers: [b]}]":        "nobody is asked",
	"exceptions: [{rule: open-ingres, address: a, reason: b}]":         `unknown rule "open-ingres"; did you mean "open-ingress"?`,
	"exceptions: [{rule: destroy, address: a}]":                        `needs the key "reason"`,
	"exceptions: [{rule: destroy, address: a, reason: ' '}]":           "reason has an empty value",
	"exceptions: [{rule: errored-plan, address: a, reason: b}]":        "line 1: exceptions: no exception can accept errored-plan",
	"exceptions: [{rule: destroy, address: a, reason: b, ports: [1]}]": "ports apply only to open-ingress",

	"policies: policy":                                              "policies must be a list",
	"policies: [../policy]":                                         "leaves the repository",
	"policies: [policy/*.rego]":                                     "policies takes folders",
	"checks: [{name: a}]":                                           `a check needs the key "run"`,
	"checks: [{name: a/b, run: c}]":                                 "cannot name a check",
	"checks: [{name: a, run: b, format: SARIF}]":                    `did you mean "sarif"?`,
	"checks: [{name: a, run: b, threshold: 5}]":                     "needs format: infracost",
	"checks: [{name: a, run: b, format: infracost, threshold: $5}]": "must be a plain number",
	"checks: [{name: a, run: b, format: infracost, threshold: -5}]": "must be a plain number",
	"roots: [{path: a, export-outputs: ['*']}]":                     "is not an output's name",
	"roots: [{path: a, runner: []}]":                                "runner is an empty list",
	"roots: [{path: a, identity: {aws-role: b}}]":                   `unknown key "aws-role" in identity`,

	"exceptions: [{rule: open-ingress, address: a, reason: b, ports: [65536]}]": "from 1 to 65535",
}

// badMeanings are beyond a schema.
var badMeanings = map[string]string{
	"roots:\n\t- path: a":                             "line 2: found character that cannot start any token (not valid YAML",
	"ignore: [a]\nignore: [b]":                        `line 2: key "ignore" is already set on line 1`,
	"ignore: [a]\n---\nignore: [b]":                   "line 2: a second YAML document",
	"ignore: &a [*a]":                                 "aliases",
	"ignore: ['a[']":                                  "not a valid glob",
	"ignore: [a/../../b]":                             "leaves the repository",
	`ignore: ["a\nb"]`:                                "line break or an invisible character",
	"environments: [{name: a}, {name: A}]":            "already listed on line 1",
	"roots: [{path: a, environments: [b, B]}]":        "already listed on line 1",
	"roots: [{path: a, var-files: [../../b]}]":        `"../../b" leaves the repository`,
	"roots: [{path: ., backend-config: [../b]}]":      `"../b" leaves the repository`,
	"roots: [{path: a/*, carry: [../../../b]}]":       "leaves the repository",
	"roots: [{path: a, workspace: '{env}'}]":          `unknown placeholder "{env}"`,
	"roots: [{path: a, workspace: '${environment}'}]": "unknown placeholder",
	"roots: [{path: a, scope: [{address: 'b, c'}]}]":  "is not one address pattern",

	"policies: [./]": "cannot be the whole repository",
	"checks: [{name: a, run: b}, {name: a, run: c}]":                               "already defined on line 1",
	"checks: [{name: a, run: b}]\nroots: [{path: a, checks: [{name: a, run: c}]}]": "already defined at the top",
	"roots: [{path: a, runner: '{env}'}]":                                          "unknown placeholder",

	"exceptions: [{rule: open-ingress, address: a, reason: b, ports: [0443]}]":       "from 1 to 65535",
	"environments: [{name: production}]\nroots: [{path: a, environment: prodution}]": `line 2: environment "prodution" is not listed under environments; did you mean "production"?`,
}

func TestRefusals(t *testing.T) {
	for _, cases := range []map[string]string{badShapes, badMeanings} {
		for text, want := range cases {
			t.Run(text, func(t *testing.T) {
				_, err := Parse([]byte(text))
				wantInvalid(t, err, want)
			})
		}
	}
}

func TestNoDataIsAnEmptyFile(t *testing.T) {
	f, err := Parse(nil)
	if err != nil || !cmp.Equal(f, &File{}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestFaultsAreListedTogether(t *testing.T) {
	_, err := Parse([]byte("roots:\n  - pth: a\n    tool: tofo\nignor: []\n"))
	want := `invalid .tfseal.yml:
  line 2: unknown key "pth" in a root; did you mean "path"?
  line 2: a root needs the key "path"
  line 3: unknown tool "tofo"; did you mean "tofu"?
  line 4: unknown key "ignor" in the file; did you mean "ignore"?`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	_, err = Parse([]byte("ignore:\n" + strings.Repeat("- /a\n", 80)))
	wantInvalid(t, err, "and 30 more")
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	_, err := Parse([]byte(bomb))
	wantInvalid(t, err, "once its aliases are written out")
	_, err = Parse([]byte(strings.Repeat("#", MaxSize+1)))
	wantInvalid(t, err, "the limit is 1048576")
}

func TestEncodingsReadAlike(t *testing.T) {
	text := frozen(t)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	variants := map[string]string{"BOM": "\ufeff" + text, "CRLF": crlf}
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		variants[name] = encoded
	}
	for name, variant := range variants {
		if diff := cmp.Diff(mustParse(t, text), mustParse(t, variant), cmp.AllowUnexported(Entry{}, Target{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(frozen(f)))
	for _, text := range accepted {
		f.Add([]byte(text))
	}
	for text := range badMeanings {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var roots []Root
		file, err := Parse(data)
		if err == nil {
			roots, err = file.Expand([]string{".", "a", "a/b", "sandboxes/x"}, "default")
		}
		if err != nil && !errors.Is(err, ErrInvalid) {
			t.Fatalf("%v is not ErrInvalid", err)
		}
		for _, root := range roots {
			if root.Name == "" || root.Environment == "" || leaves(root.Dir) {
				t.Errorf("accepted %+v", root)
			}
			if err := file.Policy(root.Dir, root.Environment).Validate(); err != nil {
				t.Errorf("accepted a policy that the review refuses: %v", err)
			}
		}
	})
}
