package review_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

// ruleCase is a plan with exactly the rules that it must fire.
type ruleCase struct {
	planSketch `yaml:",inline"`
	Policy     review.Policy
	Fires      []string
	// Near names the rules that the plan comes close to, and must not fire.
	Near []string
	// Computed are the paths that, like the blocks around them, are unknown only
	// when the provider fills them in.
	Computed []string
	// Says is text that the findings must hold.
	Says []string
}

// clouds gives the types that the cases in any-cloud.yml are run with.
var clouds = map[string]*strings.Replacer{
	"aws":    strings.NewReplacer("STATELESS", "aws_instance", "STATEFUL", "aws_dynamodb_table"),
	"google": strings.NewReplacer("STATELESS", "google_compute_instance", "STATEFUL", "google_spanner_database"),
	"azure":  strings.NewReplacer("STATELESS", "azurerm_linux_virtual_machine", "STATEFUL", "azurerm_mssql_database"),
}

func casesOf(t testing.TB, cloud string) map[string]ruleCase {
	text := clouds[cloud].Replace(readFile(t, "testdata/rules/any-cloud.yml"))
	for _, topic := range []string{"data", "network", "access", "settings"} {
		text += readFile(t, "testdata/rules/"+cloud+"-"+topic+".yml")
	}
	return decodeYAML[map[string]ruleCase](t, text)
}

// everyCase returns the cases of each cloud and of other providers, by their full names.
func everyCase(t testing.TB) map[string]ruleCase {
	all := map[string]ruleCase{}
	for _, suite := range []string{"kubernetes", "other-providers"} {
		for name, c := range decodeYAML[map[string]ruleCase](t, readFile(t, "testdata/rules/"+suite+".yml")) {
			all[suite+"/"+name] = c
		}
	}
	for cloud := range clouds {
		for name, c := range casesOf(t, cloud) {
			all[cloud+"/"+name] = c
		}
	}
	return all
}

// manualRules returns the severity that docs/rules.md gives each rule, and their order.
func manualRules(t *testing.T) (map[string]review.Severity, []string) {
	icons := map[string]review.Severity{"🔴": review.Red, "🟠": review.Orange, "🔵": review.Note}
	severities, order := map[string]review.Severity{}, []string{}
	for _, row := range regexp.MustCompile("(?m)^\\| (🔴|🟠|🔵) \\| `([a-z-]+)` \\|").FindAllStringSubmatch(readFile(t, "../../docs/rules.md"), -1) {
		severities[row[2]], order = icons[row[1]], append(order, row[2])
	}
	return severities, order
}

func TestManualListsTheRules(t *testing.T) {
	_, order := manualRules(t)
	equal(t, order, review.Rules())
}

func TestRules(t *testing.T) {
	severities, _ := manualRules(t)
	verdicts := map[review.Severity]review.Verdict{review.Red: review.DoNotApply, review.Orange: review.Care, review.Note: review.Safe}
	for name, c := range everyCase(t) {
		t.Run(name, func(t *testing.T) {
			want := review.Safe
			for _, rule := range c.Fires {
				if v := verdicts[severities[rule]]; v.Rank() > want.Rank() {
					want = v
				}
			}
			text, said := c.json(t), ""
			for _, c.Policy.Details = range []review.Details{review.Names, review.Values} {
				r := judge(t, text, c.Policy)
				equal(t, firedRules(r), slices.Sorted(slices.Values(c.Fires)))
				equal(t, r.Verdict, want)
				said = ""
				for _, f := range r.Findings {
					said += f.Message + " " + f.Check + "\n"
					if f.Severity != severities[f.Rule] || f.Check == "" || !strings.HasSuffix(f.Message, ".") || strings.Contains(f.Message, "%s") {
						t.Errorf("ill-formed finding: %+v", f)
					}
				}
			}
			for _, phrase := range c.Says {
				if !strings.Contains(said, phrase) {
					t.Errorf("the findings lack %q:\n%s", phrase, said)
				}
			}
		})
	}
}

// variants calls visit with each way to put wrap(part) in place of one part of v.
func variants(v any, path string, wrap func(any) any, visit func(path string, v any)) {
	switch v := v.(type) {
	case object:
		for key, member := range v {
			with := func(path string, changed any) {
				whole := maps.Clone(v)
				whole[key] = changed
				visit(path, whole)
			}
			if !strings.HasPrefix(key, "$") {
				with(path+"."+key, wrap(member))
				variants(member, path+"."+key, wrap, with)
			}
		}
	case []any:
		for i, item := range v {
			with := func(path string, changed any) { visit(path, slices.Replace(slices.Clone(v), i, i+1, changed)) }
			with(path+"[]", wrap(item))
			variants(item, path+"[]", wrap, with)
		}
	}
}

// What is dangerous when it can be seen is not safe when apply decides it, or
// when it is marked as a secret.
func TestHidingAValueNeverMakesAPlanSafe(t *testing.T) {
	for name, c := range everyCase(t) {
		after := &c.Set
		if c.Create != nil {
			after = &c.Create
		}
		whole := *after
		if c.Plan != nil || c.Drift != nil || judge(t, c.json(t), c.Policy).Verdict == review.Safe {
			continue
		}
		variants(whole, "", func(v any) any { return object{"$secret": v} }, func(path string, v any) {
			*after = v.(object)
			if got := firedRules(judge(t, c.json(t), c.Policy)); !slices.Equal(got, slices.Sorted(slices.Values(c.Fires))) {
				t.Errorf("%s: with %s sensitive, it fires %v", name, path, got)
			}
		})
		expressions := referringTo(whole)
		c.Plan = object{"configuration": object{"root_module": object{"resources": []object{{"address": c.Type + ".this", "expressions": expressions}}}}}
		variants(whole, "", func(any) any { return "(unknown)" }, func(path string, v any) {
			*after = v.(object)
			if !slices.ContainsFunc(c.Computed, func(p string) bool { return strings.HasPrefix(p, path) }) && judge(t, c.json(t), c.Policy).Verdict == review.Safe {
				t.Errorf("%s: with %s unknown, it is safe", name, path)
			}
		})
	}
}

// referringTo returns the expressions of a block that sets each attribute of v,
// nested ones too, to something that is known only after apply.
func referringTo(v object) object {
	expressions := object{}
	for attribute, value := range v {
		expressions[attribute] = object{"references": []string{"local.later"}}
		if blocks, isList := value.([]any); isList && len(blocks) > 0 {
			if block, isBlock := blocks[0].(object); isBlock {
				expressions[attribute] = []object{referringTo(block)}
			}
		}
	}
	return expressions
}

func TestEveryRuleHasAHitAndANearMissOnEveryCloud(t *testing.T) {
	for cloud := range clouds {
		hits, misses := map[string]bool{}, map[string]bool{}
		for name, c := range casesOf(t, cloud) {
			for _, rule := range c.Fires {
				hits[rule] = true
			}
			for _, rule := range c.Near {
				if misses[rule] = true; slices.Contains(c.Fires, rule) {
					t.Errorf("%s: %q both fires and misses %s", cloud, name, rule)
				}
			}
		}
		all := slices.DeleteFunc(slices.Sorted(slices.Values(review.Rules())), func(rule string) bool {
			return review.Policy{Reported: []review.Reported{{Rule: rule, Message: "x"}}}.Validate() == nil
		})
		t.Run(cloud+"/hits", func(t *testing.T) { equal(t, slices.Sorted(maps.Keys(hits)), all) })
		t.Run(cloud+"/misses", func(t *testing.T) { equal(t, slices.Sorted(maps.Keys(misses)), all) })
	}
}
