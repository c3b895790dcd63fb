package review_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/redact"
	"github.com/tfseal/tfseal/pkg/review"
)

// sources are the ways in which a plan can say that CANARY-1 is a secret.
var sources = map[string]string{
	"before":            `others: [{type: s, delete: {a: {$secret: CANARY-1}}}]`,
	"after, nested":     `others: [{type: s, create: {a: [1, {b: {$secret: {c: [CANARY-1]}}}]}}]`,
	"unchanged":         `others: [{type: s, before: {a: {$secret: CANARY-1}}}]`,
	"marked only after": `others: [{type: s, before: {a: CANARY-1}, set: {a: {$secret: another}}}]`,
	"a key":             `others: [{type: s, create: {a: {$secret: {CANARY-1: 1}}}}]`,
	"in a document":     `others: [{type: s, create: {a: {$secret: {$json: {b: CANARY-1}}}}}]`,
	"one line of many":  `others: [{type: s, create: {a: {$secret: "first\r\n  CANARY-1\n"}}}]`,
	"by its name":       `others: [{type: s, create: {master_password: CANARY-1}}]`,
	"an environment":    `others: [{type: s, create: {tasks: {$json: [{name: API_TOKEN, value: CANARY-1}]}}}]`,
	"an output":         `plan: {output_changes: {o: {actions: [no-op], after: CANARY-1, after_sensitive: true}}}`,
	"an old output":     `plan: {planned_values: {outputs: {o: {value: CANARY-1, sensitive: true}}}}`,
	"an action":         `plan: {action_invocations: [{address: action.a.b, config_values: {a: CANARY-1}, config_sensitive: {a: true}}]}`,
	"a data source": `plan: {prior_state: {values: {root_module: {child_modules: [
		{resources: [{values: {a: CANARY-1}, sensitive_values: {a: true}}]}]}}}}`,
	"a variable": `plan: {variables: {v: {value: [CANARY-1]}}, configuration: {root_module: {variables: {v: {sensitive: true}}}}}`,
	"a default":  `plan: {configuration: {root_module: {variables: {v: {sensitive: true, default: CANARY-1}}}}}`,
	"a provider": `plan: {configuration: {provider_config: {p: {expressions: {secret_key: {constant_value: CANARY-1}}}}}}`,
	"a module's variable": `plan: {variables: {v: {value: CANARY-1}}, configuration: {root_module: {module_calls: {
		m: {expressions: {w: {references: [var.v]}}, module: {variables: {w: {sensitive: true}}}}}}}}`,
	"in a URL":                            `others: [{type: s, before: {a: "redis://:CANARY-1@cache"}}]`,
	"in a connection string":              `plan: {prior_state: {values: {root_module: {resources: [{values: {a: "Server=s;Pwd=CANARY-1;"}}]}}}}`,
	"a secure parameter":                  `others: [{type: aws_ssm_parameter, before: {type: SecureString, value: {$secret: CANARY-1}}}]`,
	"a plain parameter that is not plain": `others: [{type: aws_ssm_parameter, before: {type: String, value: {$secret: CANARY-1}}}]`,
	"the policy":                          `plan: {variables: {named: {value: CANARY-1}}}`,
}

// copies holds CANARY-1, unmarked, in each place that a review shows.
const copies = `
type: aws_iam_role
address: module.m["CANARY-1"].aws_iam_role.r["x-CANARY-1"]
with: {previous_address: 'aws_iam_role.r["CANARY-1"]'}
importing: true
before: {id: CANARY-1, tags: {CANARY-1: a}}
set:
  tags: {"of CANARY-1": b}
  url: postgres://admin@db/CANARY-1
  list: [[{CANARY-1: CANARY-1}]]
  encoded: ZWNobyBDQU5BUlktMQ==
  assume_role_policy: {$json: {Statement: [{Effect: Allow, Action: a, Principal: CANARY-1}]}}
replace: [tags.CANARY-1]
drift: [{type: t, before: {a: CANARY-1}, set: {a: b}}]
`

func TestASecretAnywhereIsHiddenEverywhere(t *testing.T) {
	policy := review.Policy{Details: review.Values, SecretVariables: []string{"named"}}
	if text := everyForm(t, judge(t, sketched(t, copies), policy)); !strings.Contains(text, "CANARY") || !strings.Contains(text, "DQU5BUlk") {
		t.Fatalf("what is not a secret is hidden:\n%s", text)
	}
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			r, secrets, err := review.Plan(strings.NewReader(sketched(t, copies+strings.ReplaceAll(source, "\t", " "))), policy)
			if err != nil {
				t.Fatal(err)
			}
			if text := everyForm(t, r); strings.Contains(text, "CANARY") || strings.Contains(text, "DQU5BUlk") || !strings.Contains(text, "postgres://admin@db/") {
				t.Errorf("wrongly shown or hidden:\n%s", text)
			}
			equal(t, secrets.Redact("Error: CANARY-1 is wrong"), "Error: (sensitive value) is wrong")
		})
	}
}

func TestNamesShowsNoValue(t *testing.T) {
	text := sketched(t, `
type: aws_db_instance
before: {id: VALUE, skip_final_snapshot: false, final_snapshot_identifier: VALUE, policy: ""}
set: {policy: {$json: {Statement: [{Effect: Allow, Action: VALUE, Principal: VALUE}]}}}
replace: [policy]
importing: true
plan:
  output_changes: {o: {actions: [create], after: VALUE}}
  checks: [{status: fail, instances: [{status: fail, problems: [{message: VALUE}]}]}]`)
	if got := everyForm(t, judge(t, text, review.Policy{})); strings.Contains(got, "VALUE") {
		t.Error(got)
	}
	equal(t, strings.Count(toJSON(t, judge(t, text, values)), "VALUE"), 7)
}

func TestMarkedPortsAreNotTold(t *testing.T) {
	text := sketched(t, `{type: aws_security_group_rule, create: {cidr_blocks: [0.0.0.0/0], protocol: tcp, from_port: {$secret: 731}, to_port: {$secret: 731}}}`)
	if got := everyForm(t, judge(t, text, values)); strings.Contains(got, "731") || !strings.Contains(got, "open-ingress") {
		t.Error(got)
	}
}

func TestHidingDoesNotSpread(t *testing.T) {
	const parameter = `{type: aws_ssm_parameter, before: {name: %s, type: %s, value: {$secret: "%%s"}}}`
	plain := fmt.Sprintf(parameter, "/app/setting", "String")
	for _, c := range []struct {
		source, value string
		spreads       bool
	}{
		{plain, "production", false},
		{plain, "checkout", false},
		{plain, "7000", false},
		{plain, "subnet-0a1b2c3d,subnet-4e5f6a7b", false},
		{plain, "hunter2", true},
		{fmt.Sprintf(parameter, "/app/db_password", "String"), "checkout", true},
		{fmt.Sprintf(parameter, "/app/setting", "SecureString"), "checkout", true},
		{`{type: s, before: {data: {$secret: {a: "%s"}}}}`, "eu-west-1", false},
		{`{type: s, before: {data: {$secret: {a: "%s"}}}}`, "swordfish", true},
		{`{type: s, before: {data: {$secret: {password: "%s"}}}}`, "postgres", true},
		{`{type: s, before: {secret_string: {$secret: {$json: {port: %s, password: other}}}}}`, "7000", false},
		{`{type: s, before: {secret_string: {$secret: {$json: {pin: %s}}}}}`, "7000", true},
		{`{type: s, before: {env: {$secret: [{name: DB_PASSWORD, value: "%s"}]}}}`, "postgres", true},
		{`{type: s, before: {policy: {$secret: {$json: {Action: ["%s"]}}}}}`, "s3:GetObject", false},
		{`{type: s, before: {secret_key_ref: [{secret: "%s", version: latest}]}}`, "db-login", false},
		{`{type: s, before: {webhook: [{secret: "%s"}]}}`, "db-login", true},
		{`{type: s, before: {url: "postgres://app:%s@db"}}`, "postgres", false},
		{`{type: terraform_remote_state, before: {outputs: {a: "%s"}}}`, "q7RkW4mnXz1TbY", true},
		{`{type: terraform_remote_state, before: {outputs: {a: "%s"}}}`, "MyService-prod-2", false},
		{`{type: terraform_remote_state, before: {outputs: {a: "%s"}}}`, "Z04512983KQ7XW1PLM2N", false},
	} {
		source := fmt.Sprintf(c.source, c.value)
		r := judge(t, sketched(t, fmt.Sprintf(`{type: t, create: {copy: "%s"}, others: [%s]}`, c.value, source)), values)
		if got := r.Resources[0].Attributes[0].After; (got == review.Hidden) != c.spreads {
			t.Errorf("beside %s, a copy reads %s", source, got)
		}
	}
}

func TestAPlainParameterStaysHiddenWhereItIsMarked(t *testing.T) {
	r := judge(t, sketched(t, `{type: aws_ssm_parameter, create: {type: String, value: {$secret: checkout}}}`), values)
	if text := everyForm(t, r); strings.Contains(text, "checkout") {
		t.Error(text)
	}
}

func TestTheJobsSecretsAreHiddenAgainWithoutThem(t *testing.T) {
	const credential = `CANARY-1`
	text := sketched(t, copies+`others: [{type: s, create: {a: 'is "quo\ted"', b: `+base64.StdEncoding.EncodeToString([]byte("only-encoded"))+`, c: "1", d: eu-west-1}}]`)
	var job redact.Secrets
	job.Add(credential, `"quo\ted"`, "only-encoded", "1", "eu-west-1", "not in the plan")
	policy := values
	planned, _, err := review.PlanHiding(strings.NewReader(text), &policy, &job)
	if err != nil {
		t.Fatal(err)
	}
	shown := everyForm(t, planned)
	for _, leak := range []string{"CANARY", "DQU5BUlk", "quo", "b25seS1l"} {
		if strings.Contains(shown, leak) {
			t.Errorf("%s is shown:\n%s", leak, shown)
		}
	}
	equal(t, planned.Resources[1].Attributes[2].After, `"1"`)
	equal(t, planned.Resources[1].Attributes[3].After, `"eu-west-1"`)
	equal(t, toJSON(t, judge(t, text, policy)), toJSON(t, planned))

	policy.SecretPositions = []review.Position{{Text: 0, Start: -1, End: 5}, {Text: 1, End: 1 << 20}, {Text: 1 << 20, End: 1}}
	equal(t, toJSON(t, judge(t, text, policy)), toJSON(t, judge(t, text, values)))
}

func TestDerivedValuesAreHidden(t *testing.T) {
	policy := values
	policy.Derived = []review.Derived{
		{Block: "module.m.t.a", Path: "tags.Token"}, {Block: "module.m.t.a", Path: "rule.port"},
		{Block: "module.m", Keys: true}, {Block: "output.o"}, {Block: "data.d.e", Path: "query"},
	}
	got := everyForm(t, judge(t, sketched(t, `
type: t
address: module.m["CANARY-key"].t.a[0]
before: {tags: {Token: CANARY-old}}
set: {tags: {Token: CANARY-new, Name: shown}, tags_all: {Token: CANARY-new}, rule: [{port: 731}], copy: of CANARY-new and CANARY-read}
plan:
  output_changes: {o: {actions: [create], after: [731]}}
  prior_state: {values: {root_module: {resources: [{address: data.d.e, values: {query: {a: CANARY-read}}}]}}}`), policy))
	if strings.Contains(got, "CANARY") || strings.Contains(got, "731") || !strings.Contains(got, "shown") {
		t.Error(got)
	}
}
