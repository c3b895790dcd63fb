package render

import (
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func TestASmallDiffIsOpenAndSaysEachThingOnce(t *testing.T) {
	retag := []*review.Attribute{
		{Path: "tags.Owner", Op: "~", Before: `"a"`, After: `"b"`},
		{Path: "tags_all.Owner", Op: "~", Before: `"a"`, After: `"b"`},
		{Path: "tags_all.Default", Op: "+", After: `"c"`},
	}
	unknown := func(op, before string) (list []*review.Attribute) {
		for _, name := range []string{"a", "b", "c"} {
			list = append(list, &review.Attribute{Path: name, Op: op, Before: before, After: review.Unknown})
		}
		return list
	}
	r := &review.Review{Details: review.Values, Counts: review.Counts{Update: 3, Create: 1}, Resources: []review.Resource{
		{Address: "t.a", Actions: []string{"update"}, Attributes: retag},
		{Address: "t.b", Actions: []string{"update"}, Attributes: retag},
		{Address: "t.c", Actions: []string{"update"}, Attributes: unknown("~", "1")},
		{Address: "t.d", Actions: []string{"create"}, Attributes: unknown("+", "")},
	}}
	want := "```diff" + `
! ~ t.a
! ~ t.b
      # in each of the 2 above:
! ~   tags.Owner = "a" -> "b"
+     tags_all.Default = "c"
! ~ t.c
! ~   a = 1 -> (known after apply)
! ~   b = 1 -> (known after apply)
! ~   c = 1 -> (known after apply)
+   t.d
      # 3 attributes known after apply
` + "```\n"
	if got := Markdown(r, Options{NoCounts: true}); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestFingerprint(t *testing.T) {
	a, b := everything(), everything()
	b.Cost = nil
	if Fingerprint(a) != Fingerprint(b) {
		t.Error("the cost makes a difference")
	}
	b.Resources[2].Attributes[0].After = "3"
	if Fingerprint(a) == Fingerprint(b) {
		t.Error("a value makes no difference")
	}
}

func TestDiagnostics(t *testing.T) {
	warning := record.Diagnostic{Severity: "warning", Summary: "Deprecated", Detail: "Ask @someone.\n\nSoon.", File: "app/.terraform/modules/m/main.tf", Line: 3}
	list := []record.Diagnostic{warning, warning, {
		Severity: "error", Summary: "Command failed", Detail: "VALUE\n```\n<img>", Address: `t.a["VALUE"]`, File: "my app/a#b.tf", Line: 7,
	}}
	const files = "https://example.com/o/r/blob/main"
	golden(t, "diagnostics.md", strings.Join(Diagnostics(list, review.Values, files), "\n"))
	names := strings.Join(Diagnostics(list, review.Names, files), "\n")
	contains(t, names, "Command failed", "(https://example.com/o/r/blob/main/my%20app/a%23b.tf#L7)")
	if strings.Contains(names, "VALUE") {
		t.Error(names)
	}
}
