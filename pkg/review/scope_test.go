package review_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

func TestPatterns(t *testing.T) {
	text := sketched(t, `{type: t, address: 'module.app["a.b"].t.web[0]', create: {}}`)
	for pattern, inScope := range map[string]bool{
		"*": true, "module.app": true, `module.app["a.b"]`: true, "module.app.t.web": true, "module.app.t.web[0]": true, "module.*.t.w*": true,
		"module.ap": false, `module.app["a"]`: false, `module.app["a`: false, "t.web": false, "module.app.t.we": false, "module.app.t.web[1]": false,
	} {
		for production, outside := range map[bool]review.Verdict{false: review.Care, true: review.DoNotApply} {
			got := judge(t, text, review.Policy{Production: production, Scope: []review.Allowed{{Address: pattern}}}).Verdict
			if inScope && got != review.Safe || !inScope && got != outside {
				t.Errorf("%s, production %v: %s", pattern, production, got)
			}
		}
	}
}

func TestParseExpect(t *testing.T) {
	got, err := review.ParseExpect("# why\r\n\r\n module.a \r\ncreate, update t.*\nt.b[\"a b\"]\n")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, []review.Allowed{{Address: "module.a"}, {Address: "t.*", Actions: []string{"create", "update"}}, {Address: `t.b["a b"]`}})
	for text, words := range map[string]string{
		"t.a\ndestroy t.b": `line 2: "destroy" is not an action`, "delete": "an action, not an address", "t.a, t.b": "not one address pattern",
	} {
		if _, err := review.ParseExpect(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", text, err, words)
		}
	}
}

func TestExceptions(t *testing.T) {
	policy := review.Policy{Exceptions: []review.Exception{{Rule: "open-ingress", Address: "*.this", Ports: []int{80, 443}, Reason: "A shop."}}}
	const open = "type: aws_security_group_rule, create: {cidr_blocks: [0.0.0.0/0], "
	for change, accepted := range map[string]bool{
		open + "protocol: tcp, from_port: 443, to_port: 443}":                   true,
		open + "protocol: tcp, from_port: 80, to_port: 443}":                    false,
		open + "protocol: tcp, from_port: 443, to_port: (unknown)}":             false,
		open + "protocol: '-1', from_port: 443, to_port: 443}":                  false,
		open + "protocol: tcp, from_port: 443, to_port: 443}, address: t.other": false,
		"type: aws_s3_bucket, delete: {}":                                       false,
	} {
		r := judge(t, sketched(t, "{"+change+"}"), policy)
		if len(r.Findings) != 1 || (r.Findings[0].Accepted == "A shop.") != accepted || (r.Verdict == review.Safe) != accepted {
			t.Errorf("%s: %s, %+v", change, r.Verdict, r.Findings)
		}
	}
}

func TestABadPolicyReviewsNothing(t *testing.T) {
	except := func(rule, reason string, ports ...int) review.Policy {
		return review.Policy{Exceptions: []review.Exception{{Rule: rule, Address: "*", Reason: reason, Ports: ports}}}
	}
	for words, p := range map[string]review.Policy{
		"use names or values":          {Details: "all"},
		"not an exact resource type":   {StatefulTypes: []string{"aws_*"}},
		"the address is missing":       {Scope: []review.Allowed{{}}},
		"is not a rule":                except("ingress", "x"),
		"can accept errored-plan":      except("errored-plan", "x"),
		"can accept unknown-action":    except("unknown-action", "x"),
		"can accept guard-file":        except("guard-file", "x"),
		"the reason is missing":        except("destroy", " "),
		"ports apply only to":          except("destroy", "x", 1),
		"a port is outside 0 to 65535": except("open-ingress", "x", 65536),
	} {
		if r, _, err := review.Plan(strings.NewReader(sketched(t, "{}")), p); r != nil || err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestTheDatabaseComesBeforeTheHarmlessDeletes(t *testing.T) {
	p := planSketch{Others: slices.Repeat([]sketch{{Type: "aws_route53_record", Delete: object{}}}, 481)}
	p.Others[300].Type = "aws_db_instance"
	r := judge(t, p.json(t), values)
	equal(t, len(r.Findings), 482) // one is about the whole root
	equal(t, r.Findings[0].Address, "aws_db_instance.this")
	equal(t, r.Verdict, review.DoNotApply)
}

func TestRenames(t *testing.T) {
	for others, want := range map[string]string{
		"{type: t, address: t.new, create: {size: 1}}":                                 "t.new",
		"{type: t, address: t.new, create: {size: 2}}":                                 "",
		"{type: u, create: {name: a, size: 1}}":                                        "",
		"{type: t, address: t.new, create: {name: b, size: 1}}":                        "",
		"{type: t, address: t.new, create: {name: a}}, {type: t, create: {name: b}}":   "t.new",
		"{type: t, address: t.twice, create: {name: a}}, {type: t, create: {name: a}}": "",
	} {
		r := judge(t, sketched(t, "{type: t, address: t.old, delete: {name: a, size: 1}, others: ["+others+"]}"), values)
		if got := r.Findings[0].RenamedTo; got != want {
			t.Errorf("%s: got %q, want %q", others, got, want)
		}
	}
}
