package plan_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfseal/tfseal/pkg/plan"
)

// transcript writes down what a Visitor receives, with no white space of the input.
type transcript []string

func compact(v plan.Value) string {
	if v.Kind() < plan.Array {
		return v.Text()
	}
	var items []string
	for item := range v.All() {
		items = append(items, strings.TrimPrefix(string(item.Key())+":", ":")+compact(item))
	}
	return "(" + strings.Join(items, " ") + ")"
}

func (t *transcript) add(words ...any) {
	*t = append(*t, strings.Join(strings.Fields(fmt.Sprintln(words...)), " "))
}

func (t *transcript) Change(c *plan.Change) {
	t.add("change", c.Section, c.Address, c.PreviousAddress, c.Mode, c.Type, c.Deposed, c.Reason, c.Actions, c.Importing,
		compact(c.Before), compact(c.After), compact(c.AfterUnknown), compact(c.BeforeSensitive), compact(c.AfterSensitive), compact(c.ReplacePaths))
}
func (t *transcript) Object(_, values, mask plan.Value) {
	t.add("object", compact(values), compact(mask))
}
func (t *transcript) Variable(name string, v plan.Value) { t.add("variable", name, compact(v)) }
func (t *transcript) Block(b *plan.Block)                { t.add("block", b.Kind, b.Module, b.Name, compact(b.Body)) }

func read(in io.Reader) (transcript, *plan.Summary, error) {
	var t transcript
	summary, err := plan.Read(in, &t)
	return t, summary, err
}

const everything = `{
 "format_version": "1.2", "from_the_future": {"a": [{"resource_changes": 1}]},
 "variables": {"name": {"value": "caf\u00e9 ☕😀"}},
 "planned_values": {"outputs": {"o": {"value": 1, "sensitive": true}},
  "root_module": {"child_modules": [{"resources": [{"values": {"a": 1}, "sensitive_values": {"a": true}}]}]}},
 "resource_drift": [{"module_address": "module.m", "mode": "data", "type": "t", "name": "d", "index": "k", "change": {"actions": ["update"]}}],
 "resource_changes": [{"address": "t.a", "previous_address": "t.b", "mode": "managed", "type": "t", "deposed": "01", "action_reason": "why",
  "change": {"actions": ["delete", "create"], "importing": {}, "before": {"n": 9007199254740993}, "after": {"n": 1e400},
   "after_unknown": {"u": true}, "before_sensitive": false, "after_sensitive": true, "replace_paths": [["n", 0]]}}],
 "deferred_changes": [{"reason": "later", "resource_change": {"address": "t.c", "type": "t", "change": {"actions": ["create"]}}}],
 "output_changes": {"o": {"actions": ["create"], "after": 1}},
 "action_invocations": [{"address": "action.x.y", "config_values": {"p": "q"}, "config_sensitive": {"p": true}}],
 "prior_state": {"values": {"root_module": {"resources": [{"values": {"b": 2}}]}}},
 "configuration": {"provider_config": {"p": {}}, "root_module": {"variables": {"v": {}},
  "module_calls": {"m": {"expressions": {"v": {}}, "module": {"resources": [{"address": "t.a"}]}}}}},
 "checks": [{"status": "pass"}, {"status": "error", "address": {"to_display": "check.a"}},
  {"status": "fail", "instances": [{"status": "pass"}, {"status": "fail", "address": {"to_display": "t.a[1]"}, "problems": [{"message": "no"}]}]}],
 "condition_results": [{"address": "t.old", "result": false, "error_message": "never"}, {"result": false, "unknown": true}],
 "complete": false, "errored": true
}
`

func TestReadsEverySectionInEveryEncoding(t *testing.T) {
	want := transcript{
		"variable name café ☕😀",
		"object 1 true",
		`change 1 module.m.data.t.d["k"] data t [update] false`,
		"change 0 t.a t.b managed t 01 why [delete create] true (n:9007199254740993) (n:1e400) (u:true) false true ((n 0))",
		"change 2 t.c t later [create] false",
		"change 3 o [create] false 1",
		"object (p:q) (p:true)",
		"object (b:2)",
		"block 0 p ()",
		"block 2 v ()",
		"block 3 module.m. (v:())",
		"block 1 module.m. t.a (address:t.a)",
	}
	wantSummary := &plan.Summary{Errored: true, Incomplete: true, Invocations: []string{"action.x.y"}, FailedChecks: []plan.FailedCheck{
		{Address: "check.a"}, {Address: "t.a[1]", Problems: []string{"no"}}, {Address: "t.old", Problems: []string{"never"}},
	}}
	crlf := strings.ReplaceAll(everything, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean": everything, "CRLF": crlf, "BOM": "\ufeff" + crlf, "indented": "\n\t " + everything,
		"PowerShell": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, summary, err := read(in)
			if diff := cmp.Diff(want, got) + cmp.Diff(wantSummary, summary); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestALongPlanArrivesWholeAndInOrder(t *testing.T) {
	var entries []string
	var want transcript
	for i := range 6000 {
		value := fmt.Sprint(i)
		if i == 5000 {
			value += strings.Repeat("é", 1<<20)
		}
		entries = append(entries, fmt.Sprintf(`{"address":"t.a%d","type":"t","change":{"actions":["create"],"after":"\u0061%s"}}`, i, value))
		want.add("change 0", fmt.Sprint("t.a", i), "t [create] false", "a"+value)
	}
	text := changes(strings.Join(entries, ","))
	if got, _, err := read(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d changes: %v", len(got), err)
	}
}

func TestTheBufferMayEndAnywhere(t *testing.T) {
	want, _, _ := read(strings.NewReader(everything))
	for n := range len(everything) {
		if got, _, err := read(strings.NewReader(strings.Repeat(" ", 128<<10-n) + everything)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("at byte %d: %v", n, err)
		}
	}
}

func TestFormatVersions(t *testing.T) {
	for version, supported := range map[string]bool{"0.1": true, "0.2": true, "1.0": true, "1.2": true, "1.99": true, "0.0": false, "2.0": false} {
		if _, _, err := read(strings.NewReader(`{"format_version":"` + version + `","planned_values":{}}`)); (err == nil) != supported {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func changes(list string) string { return `{"format_version":"1.2","resource_changes":[` + list + `]}` }

// refusals maps input to the words that name it. No error may quote SECRET.
var refusals = map[string]string{
	"":      "the input is empty",
	" \r\n": "the input is empty",
	`{"format_version":"1.0","terraform_version":"1.9.8","values":{}}`: "this is a state",
	`{"format_version":"1.0"}`:                              "this is a state",
	`{"version":4,"serial":1,"lineage":"x","resources":[]}`: "this is a state",
	`{"@level":"info","@message":"SECRET"}` + "\n{}":        "event stream",
	"\nTerraform will perform the following actions SECRET": "text plan",
	"\x1b[0m\x1b[1m\x1b[32mNo changes.\x1b[0m":              "text plan",
	"{\x00}\x00":                                                     "without a byte order mark",
	"PK\x03\x04SECRET":                                               "binary plan",
	`{"meta":{},"encrypted_data":"SECRET"}`:                          "encrypted",
	"[command]/bin/terraform show\n{}":                               "terraform_wrapper",
	`{"format_version":"2.0","resource_changes":[]}`:                 "format 2.0 is not supported",
	`{"format_version":"SECRET","resource_changes":[]}`:              "not a version",
	`{"resource_changes":[]}`:                                        "no format_version",
	`{"format_version":"1.0","provider_schemas":{}}`:                 "not a plan",
	`{"format_version":"1.0","valid":true}`:                          "not a plan",
	`["SECRET"]`:                                                     "not a JSON object",
	`{"format_version":"1.2","errored":"SECRET"}`:                    "true or false",
	`{"format_version":"1.2","resource_changes":{}}`:                 "a list is expected",
	`{"format_version":"1.2","planned_values":[]}`:                   "an object is expected",
	`{"format_version":"1.2","errored":true,"errored":false}`:        "appears twice",
	changes("") + changes(""):                                        "trailing data",
	changes("") + "\n::debug::SECRET":                                "trailing data",
	changes(`{"SECRET":SECRET}`):                                     "invalid at byte",
	changes("\"SECRET\xff\""):                                        "invalid at byte",
	changes(`null`):                                                  "no address",
	changes(`{"address":"t.a"}`):                                     "no type",
	changes(`{"address":"t.a","type":"t"}`):                          "no actions",
	changes(`{"address":"t.a","type":"t","change":{"actions":[]}}`):  "no actions",
	changes(`{"address":"t.a","type":"t","change":{"actions":[1]}}`): "not a string",
	changes(`{"address":"t.a","type":"t","change":{"actions":["no-op"],"\u0061ctions":["delete"]}}`): "repeats a member",
	changes(`{"address":"t.a","type":"t","type":"u","change":{"actions":["delete"]}}`):               "repeats a member",
}

func wantRefusal(t *testing.T, in io.Reader, words string) {
	t.Helper()
	_, summary, err := read(in)
	if !errors.Is(err, plan.ErrUnreadable) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "SECRET") || summary != nil {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

func TestRefusesByName(t *testing.T) {
	for text, words := range refusals {
		t.Run(words, func(t *testing.T) { wantRefusal(t, strings.NewReader(text), words) })
	}
}

func TestRefusesEveryTruncation(t *testing.T) {
	whole := strings.TrimSpace(everything)
	for n := 1; n < len(whole); n++ {
		wantRefusal(t, strings.NewReader(whole[:n]), "truncated")
	}
}

func TestAFailedReadIsNotBadInput(t *testing.T) {
	padded := strings.Repeat(" ", 5000) + everything
	for _, n := range []int{0, 5500, len(padded)} {
		_, _, err := read(io.MultiReader(strings.NewReader(padded[:n]), iotest.ErrReader(os.ErrPermission)))
		if !errors.Is(err, os.ErrPermission) || errors.Is(err, plan.ErrUnreadable) {
			t.Errorf("after %d bytes: %v", n, err)
		}
	}
}
