package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/pkg/review"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFrozenVersion1(t *testing.T) {
	f := mustParse(t, frozen(t))
	dirs := []string{"services/shop", "sandboxes/old", "sandboxes/b", "sandboxes/a", "network", "examples/x/y", "stray"}
	roots, err := f.Expand(dirs, "unused")
	if err != nil {
		t.Fatal(err)
	}
	network := func(env string) Root {
		return Root{Name: "network", Dir: "network", Environment: env, Workspace: env, BackendConfig: []string{"key=network/" + env + ".tfstate"}}
	}
	shop := Root{
		Name: "shop", Dir: "services/shop", Environment: "staging", VarFiles: []string{"env/staging.tfvars"}, Tool: "tofu", Version: "1.10",
		Paths: []string{"functions/**"}, Carry: []string{"build/handler.zip"}, DependsOn: []string{"network"},
	}
	live := shop
	live.Environment, live.Workspace = "production", "live"
	live.VarFiles, live.BackendConfig = []string{"env/production.tfvars", "large.tfvars"}, []string{"../backends/live.hcl"}
	equal(t, roots, []Root{
		{Name: "sandboxes/a", Dir: "sandboxes/a", Environment: "development"},
		{Name: "sandboxes/b", Dir: "sandboxes/b", Environment: "development"},
		network("staging"), shop, network("production"), live,
	})
	equal(t, f.Unlisted(dirs), []string{"stray"})
	equal(t, f.Environment("PRODUCTION"), Environment{Name: "production", Production: true, Approval: "command", Approvers: []string{"reviewer", "second-reviewer"}})
	equal(t, f.Environment("other"), Environment{Name: "other"})

	everywhere := review.Exception{Rule: "replace", Address: "terraform_data.*", Reason: "These only trigger other changes."}
	policy := review.Policy{
		Production:    true,
		StatefulTypes: []string{"example_archive", "example_ledger"},
		Scope:         []review.Allowed{{Address: "module.shop"}, {Address: "aws_route53_record.*", Actions: []string{"create", "update"}}},
		Exceptions: []review.Exception{everywhere, {
			Rule: "open-ingress", Address: "module.shop.aws_security_group.web", Ports: []int{443}, Reason: "The shop's load balancer is public.",
		}},
	}
	equal(t, f.Policy("./services/shop/", "Production"), policy)
	policy.Production, policy.Exceptions = false, []review.Exception{everywhere}
	equal(t, f.Policy("services/shop", "development"), policy)
	equal(t, f.Policy("stray", "production"), review.Policy{Production: true, StatefulTypes: []string{"example_archive"}, Exceptions: policy.Exceptions})
}

func TestExpand(t *testing.T) {
	dirs := []string{"b", ".", "a", "a/x"}
	for text, want := range map[string]string{
		"":                                      ".@main a@main a/x@main b@main",
		"ignore: ['a/**']":                      ".@main b@main",
		"environments: [{name: Main}]":          ".@Main a@Main a/x@Main b@Main",
		"roots: [{path: '*'}]":                  "a@main b@main",
		"roots: [{path: 'c/*'}]":                "",
		"roots: [{path: unfound}]":              "unfound@main",
		"ignore: [a]\nroots: [{path: a}]":       "a@main",
		"roots: [{path: '*', depends-on: [a]}]": "a@main b@main",

		"roots: [{path: a, environments: [z, y]}, {path: b, environments: [Y, Z]}]": "a@z b@z a@y b@y",
		"environments: [{name: z}]\nroots: [{path: a}, {path: b, environment: z}]":  "b@z a@main",
		"roots: [{path: a, name: east}, {path: a, name: west, workspace: west}]":    "east@main west@main",
	} {
		roots, err := mustParse(t, text).Expand(dirs, "main")
		var got []string
		for _, r := range roots {
			got = append(got, r.Name+"@"+r.Environment)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestExpandRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"roots:\n- path: '*'\n- {path: a, environment: MAIN}":                                         `line 3: root "a" in environment "MAIN" is already defined on line 2`,
		"roots: [{path: '*', name: n}]":                                                               "would stand for several folders",
		"roots: [{path: network}, {path: a, depends-on: [netwrk]}]":                                   `"netwrk", which is not a root; did you mean "network"?`,
		"roots: [{path: a, depends-on: [a]}]":                                                         "cycle: a -> a",
		"roots: [{path: a, depends-on: [b]}, {path: b, depends-on: [c]}, {path: c, depends-on: [b]}]": "cycle: b -> c -> b;",
		"roots: [{path: '**', var-files: [../../x]}]":                                                 "leaves the repository",
		"roots: [{path: a, environment: ../.., var-files: ['{environment}/x']}]":                      "leaves the repository",
		"roots: [{path: a}, {path: a, name: n, scope: [{address: x.y}]}]":                             "make them equal",
	} {
		_, err := mustParse(t, text).Expand([]string{"a", "b"}, "main")
		wantInvalid(t, err, want)
	}
}

func TestPolicyOfRivalEntriesIsTheStricter(t *testing.T) {
	f := mustParse(t, `roots:
- {path: a, exceptions: [{rule: destroy, address: "*", reason: x}]}
- {path: a, name: n, scope: [{address: x.y}]}`)
	p := f.Policy("a", "main")
	if len(p.Exceptions) != 0 || len(p.Scope) != 1 {
		t.Errorf("got %+v", p)
	}
}

func BenchmarkThousandRoots(b *testing.B) {
	text, dirs := "roots:\n- path: stacks/0\n", []string{"stacks/0"}
	for i := 1; i < 1000; i++ {
		text += fmt.Sprintf("- {path: stacks/%d, environments: [staging, production], depends-on: [stacks/%d]}\n", i, i-1)
		dirs = append(dirs, fmt.Sprint("stacks/", i))
	}
	for b.Loop() {
		if roots, err := mustParse(b, text).Expand(dirs, "staging"); err != nil || len(roots) != 1999 {
			b.Fatal(len(roots), err)
		}
	}
}
