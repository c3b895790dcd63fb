package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tfseal/tfseal/pkg/redact"
)

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRedact(t *testing.T) {
	var s redact.Secrets
	s.Add("hunter2", "ter2024", "pass", "ab", "value", "", " ", "true", "correct horse battery staple")
	for text, want := range map[string]string{
		"is correct horse\n│ battery staple.": "is #\n│ #.",
		"a correct answer":                    "a correct answer",
		"xhunter2x":                           "x#x",
		"hunter2024!":                         "#!",
		"pass password":                       "# password",
		`\npass`:                              `\n#`,
		"\x1b[1mpass":                         "\x1b[1m#",
		"ab":                                  "#",
		`a "ab" tab`:                          "a # tab",
		"true (sensitive value)":              "true #",
	} {
		equal(t, s.Redact(text), strings.ReplaceAll(want, "#", redact.Hidden))
	}
	var none *redact.Secrets
	none.Add("secret")
	equal(t, none.Redact("secret"), "secret")
}

func TestRedactFindsEveryEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringOfN(rapid.RuneFrom([]rune("ab\"\\/<>&%+ :@$é😀\t")), 0, 6, -1)
		secret := part.Draw(t, "head") + "CANARY" + part.Draw(t, "tail")
		var s redact.Secrets
		s.Add(secret)
		inJSON, _ := json.Marshal(secret)
		twice, _ := json.Marshal(string(inJSON))
		for _, form := range []string{secret, string(inJSON), string(twice), strconv.Quote(secret), url.QueryEscape(secret), url.PathEscape(secret)} {
			if got := s.Redact("a" + form + "b"); strings.Contains(got, "CANARY") {
				t.Fatalf("%q is left in %q", secret, got)
			}
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			text := encoding.EncodeToString([]byte(part.Draw(t, "before") + secret + part.Draw(t, "after")))
			if got := s.Redact(text); !strings.Contains(got, redact.Hidden) {
				t.Fatalf("%q is left in %q", secret, got)
			}
		}
	})
}

func TestALongSecretIsHiddenWhole(t *testing.T) {
	var counted strings.Builder
	for i := range 1000 {
		fmt.Fprint(&counted, i)
	}
	for _, secret := range []string{counted.String(), strings.Repeat("a", 200_000)} {
		var s redact.Secrets
		s.Add(secret)
		equal(t, s.Redact("<"+secret+">"), "<"+redact.Hidden+">")
	}
}

// BenchmarkRepetition should show the same speed at each size.
func BenchmarkRepetition(b *testing.B) {
	for _, unit := range []string{"a", "token=", "://:", "-----BEGIN PRIVATE KEY"} {
		for _, size := range []int{200_000, 800_000} {
			b.Run(fmt.Sprint(unit, "/", size), func(b *testing.B) {
				secret := strings.Repeat(unit, size/len(unit))
				b.SetBytes(int64(size))
				for b.Loop() {
					var s redact.Secrets
					s.Add(secret)
					s.Redact(secret[1:] + " " + secret + secret)
				}
			})
		}
	}
}

func TestAddState(t *testing.T) {
	const unmarked = `{"serial":1,"resources":[{"type":"random_password","instances":[{"attributes":{"result":"CANARY-1"}}]},`
	for state, want := range map[string]struct{ text, err string }{
		"":                                  {"CANARY-1", ""},
		unmarked + `{}]}`:                   {redact.Hidden, ""},
		unmarked:                            {redact.Hidden, "not one whole state file"},
		`{"format_version":"1.0"}`:          {"CANARY-1", "not one whole state file"},
		`{"serial":1,"encrypted_data":"x"}`: {"CANARY-1", "encrypted"},
	} {
		var s redact.Secrets
		err := s.AddState(strings.NewReader(state))
		if (err == nil) != (want.err == "") || err != nil && !strings.Contains(err.Error(), want.err) {
			t.Errorf("%s: got %v, want %q", state, err, want.err)
		}
		equal(t, s.Redact("CANARY-1"), want.text)
	}
}

func TestMerge(t *testing.T) {
	var a, b redact.Secrets
	a.Add("CANARY-a")
	b.Add("CANARY-b")
	equal(t, a.Redact("CANARY-b"), "CANARY-b")
	a.Merge(&b)
	a.Merge(&a)
	a.Merge(nil)
	equal(t, a.Redact("CANARY-a CANARY-b"), redact.Hidden+" "+redact.Hidden)
	equal(t, b.Redact("CANARY-a"), "CANARY-a")
}
