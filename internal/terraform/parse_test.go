package terraform

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestParseVariables(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                   nil,
		"# note\n\n  a=1\r\nb-c= x = \"y\" ": {"a=1", `b-c=x = "y"`},
		"\ufeffa=\"x y \" \nexport b='\"#\\' # note\nc=#1\t\nd=\"\"": {"a=x y ", `b="#\`, "c=#1", "d="},
		"a=[\"x\", \"y\"]\nb<<END\n\"x\" # kept \nEND":               {`a=["x", "y"]`, `b="x" # kept `},
		"a=\nb=x<<y":                        {"a=", "b=x<<y"},
		"a<<END\n# kept\n\n b=1\n END\nc=2": {"a=# kept\n\n b=1", "c=2"},
		"a<<X=\nX=":                         {"a="},
	} {
		got, err := ParseVariables(text)
		must(t, err)
		equal(t, got, want)
	}
}

func TestFaultsInVariablesQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\nprivate":          "line 2: expected name=value",
		"a = private":           "line 1: the name is not valid",
		"=private":              "line 1: the name is not valid",
		"\na<<END\nprivate":     "line 2: the value that starts here has no closing delimiter",
		"a<<\nprivate\n":        "no closing delimiter",
		"a=private # note":      "line 1: the text from # on could be a comment",
		`a="private\n"`:         "line 1: a backslash in double quotes",
		`a="private`:            "line 1: the value starts with a quote",
		`a='pri'vate'`:          "line 1: the value starts with a quote",
		"a=private\x00":         "NUL",
		"a=private\n\na=second": "line 3: this name was already given on line 1",
	} {
		if _, err := ParseVariables(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnyTextSurvivesADelimiter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a=<# \t\n\"\\é"))).Draw(t, "value")
		if got, err := ParseEnv("TF_TOKEN_a.b<<END\n" + value + "\nEND"); err != nil || len(got) != 1 || got[0] != "TF_TOKEN_a.b="+value {
			t.Fatalf("got %q and %v", got, err)
		}
	})
}

func TestReadVariables(t *testing.T) {
	for text, want := range map[string]Variables{
		`{"format_version":"1.2","variables":{"n":{"value":9007199254740993},"e":{}},"cut off`: {"n": []byte("9007199254740993"), "e": []byte("null")},
		`{"planned_values":{"variables":{"x":{}}}}`:                                            {},
	} {
		got, err := ReadVariables(strings.NewReader(text))
		must(t, err)
		equal(t, got, want)
		equal(t, got != nil, true)
	}
	for _, text := range []string{"", "[]", `{"values":{}}`, `{"variables":"private"}`, `{"variables":{"a":{"value":"private`} {
		if _, err := ReadVariables(strings.NewReader(text)); err == nil || strings.Contains(err.Error(), "private") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestParseState(t *testing.T) {
	for text, want := range map[string]string{
		"\n": "no state",
		`{"version":4,"outputs":{"serial":{"value":1}},"serial":7,"lineage":"abc","resources":[]}`: "lineage abc, serial 7",
	} {
		got, err := ParseState([]byte(text))
		must(t, err)
		equal(t, got.String(), want)
	}
	for _, text := range []string{"private", "{}", `{"serial":"private","lineage":"a"}`, `{"serial":1,"lineage":"a","resources":["private`} {
		if _, err := ParseState([]byte(text)); err == nil || strings.Contains(err.Error(), "private") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestTheOldestVersion(t *testing.T) {
	for number, want := range map[string]bool{"1.8.9": false, "0.15.5": false, "": false, "1.9.0-rc1": true, "1.10.0": true, "2.0.0": true} {
		equal(t, Version{Number: number}.Check() == nil, want)
	}
}

func TestTheEnvironmentLosesTokensAndArguments(t *testing.T) {
	got := newEnviron(
		[]string{"A=1", "A=a=b", "GITHUB_TOKEN=t", "GITHUB_SHA=s", "INPUT_GITHUB-TOKEN=t", "Actions_Runtime_Token=t", "TF_LOG=trace", "TF_CLI_ARGS_plan=x", "TF_INPUT=1", "odd"},
		[]string{"GITHUB_TOKEN=given", "TF_CLI_ARGS=x"})
	equal(t, got.list(), []string{"A=a=b", "CHECKPOINT_DISABLE=1", "GITHUB_SHA=s", "GITHUB_TOKEN=given", "TF_INPUT=0", "TF_IN_AUTOMATION=1"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
