package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/rules"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func file(t *testing.T, text string) *config.File {
	t.Helper()
	f, err := config.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestWhoApprovesAndHow(t *testing.T) {
	prod := func(settings string) *config.File { return file(t, "environments: [{name: prod, "+settings+"}]") }
	none, command, empty := prod("approval: none"), prod("approval: command"), file(t, "")
	for name, c := range map[string]struct {
		files rules.Files
		input []string
		want  string
	}{
		"the input":                       {rules.Files{All: []*config.File{empty}}, nil, "environment []"},
		"the file over the input":         {rules.Files{All: []*config.File{none}}, nil, "none []"},
		"a change that switches it off":   {rules.Files{All: []*config.File{none, empty}}, nil, "environment []"},
		"a change that switches it on":    {rules.Files{All: []*config.File{command, none}}, nil, "command []"},
		"a change that drops the guard":   {rules.Files{All: []*config.File{command, empty}}, nil, "environment []"},
		"off, in a change of its own":     {rules.Files{All: []*config.File{none}, Approval: command}, nil, "command []"},
		"another mode, on its own":        {rules.Files{All: []*config.File{command}, Approval: empty}, nil, "command []"},
		"a branch that switches it off":   {rules.Files{All: []*config.File{none}, Default: command}, nil, "command []"},
		"a change that adds an approver":  {rules.Files{All: []*config.File{prod("approvers: [a, sly]"), prod("approvers: [A]")}}, nil, "environment [a]"},
		"a change that drops the list":    {rules.Files{All: []*config.File{empty, prod("approvers: [a]")}}, nil, "environment [a]"},
		"the input narrows the file":      {rules.Files{All: []*config.File{prod("approvers: [a, b]")}}, []string{"b", "c"}, "environment [b]"},
		"no approver in common is nobody": {rules.Files{All: []*config.File{prod("approvers: [a]")}}, []string{"b"}, "nobody may approve prod"},
	} {
		r, err := c.files.For(&options.Values{Approval: record.ByEnvironment, Approvers: c.input}, "app", "prod")
		got := strings.ToLower(fmt.Sprint(r.Mode, " ", r.Approvers))
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ":")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPolicyIsTheStrictestOfAllFiles(t *testing.T) {
	const kept = "{rule: destroy, address: a.kept, reason: Both have it.}"
	before := file(t, `
environments: [{name: prod, production: true}]
stateful-types: [old]
exceptions: [`+kept+`, {rule: destroy, address: a.dropped, reason: Only before.}]
roots: [{path: app, environment: prod, scope: [{address: module.old}]}]`)
	now := file(t, `
stateful-types: [new]
exceptions: [`+kept+`, {rule: destroy, address: a.added, reason: Only now.}]
roots: [{path: app, environment: prod, scope: [{address: "*"}]}]`)
	want := review.Policy{
		Production: true, StatefulTypes: []string{"new", "old"},
		Scope: []review.Allowed{{Address: "*"}}, EarlierScopes: [][]review.Allowed{{{Address: "module.old"}}},
		Exceptions: []review.Exception{{Rule: "destroy", Address: "a.kept", Reason: "Both have it."}},
	}
	r, err := rules.Files{All: []*config.File{now, before, before}}.For(new(options.Values), "app", "prod")
	if diff := cmp.Diff(want, r.Policy); err != nil || diff != "" {
		t.Error(err, diff)
	}

	plan := `{"format_version":"1.2","planned_values":{},"configuration":{},"resource_changes":[
		{"address":"a.b","mode":"managed","type":"a","name":"b","change":{"actions":["create"],"before":null,"after":{}}}]}`
	shown, _, err := review.Plan(strings.NewReader(plan), r.Policy)
	if err != nil || shown.Verdict != review.DoNotApply {
		t.Errorf("a change outside the earlier scope gives %+v, %v", shown, err)
	}
}
