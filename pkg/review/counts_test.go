package review_test

import (
	"encoding/json"
	"flag"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tfseal/tfseal/pkg/review"
)

var morePlans = flag.String("plans", "", "a folder of further plan files to count, by its absolute path")

// countPlainly is a second opinion that shares no code with the product.
func countPlainly(t *testing.T, text string) (counts review.Counts, addresses []string) {
	var p struct {
		Changes []struct {
			Address, Mode string
			Previous      string `json:"previous_address"`
			Change        struct {
				Actions   []string
				Importing *struct{}
			}
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	counters := map[string]*int{
		"create": &counts.Create, "update": &counts.Update, "delete": &counts.Delete, "read": &counts.Read, "forget": &counts.Forget,
		"delete create": &counts.Replace, "create delete": &counts.Replace,
	}
	for _, c := range p.Changes {
		before := counts
		if actions := strings.Join(c.Change.Actions, " "); counters[actions] != nil {
			*counters[actions]++
		} else if actions != "no-op" && c.Mode != "ephemeral" {
			counts.Unknown++
		}
		if c.Previous != "" {
			counts.Move++
		}
		if c.Change.Importing != nil {
			counts.Import++
		}
		if counts != before {
			addresses = append(addresses, c.Address)
		}
	}
	return counts, addresses
}

// TestPlanFiles holds for any plan: it is counted right, fits the schema,
// survives being written and read, and gives the same bytes each time.
func TestPlanFiles(t *testing.T) {
	schema := reviewSchema(t)
	for _, folder := range []string{awsPlans, *morePlans} {
		if folder == "" {
			continue
		}
		found := 0
		err := filepath.WalkDir(folder, func(file string, _ fs.DirEntry, err error) error {
			if err == nil && filepath.Ext(file) == ".json" {
				found++
				t.Run(strings.TrimPrefix(file, folder), func(t *testing.T) { checkPlan(t, schema, readFile(t, file)) })
			}
			return err
		})
		if err != nil || found == 0 {
			t.Errorf("%s has %d plans: %v", folder, found, err)
		}
	}
}

func checkPlan(t *testing.T, schema *jsonschema.Schema, text string) {
	counts, addresses := countPlainly(t, text)
	for _, p := range []review.Policy{{}, values} {
		r := judge(t, text, p)
		equal(t, r.Counts, counts)
		equal(t, len(r.Resources), len(addresses))
		for i, res := range r.Resources {
			if !strings.Contains(res.Address, review.Hidden) {
				equal(t, res.Address, addresses[i])
			}
		}
		checkJSON(t, schema, r)
		equal(t, everyForm(t, judge(t, text, p)), everyForm(t, r))
	}
}

func TestExpectedVerdicts(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(readFile(t, awsPlans+"expected.tsv")), "\n")[1:]
	files, _ := filepath.Glob(awsPlans + "*/plan.json")
	equal(t, len(rows), len(files))
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		t.Run(cells[0], func(t *testing.T) {
			for _, p := range []review.Policy{{}, values} {
				r := judge(t, readFile(t, awsPlans+cells[0]+"/plan.json"), p)
				equal(t, r.Verdict, review.Verdict(cells[1]))
				equal(t, r.Changes, cells[0] != "no-op")
				if text := everyForm(t, r); strings.Contains(text, "CANARY") {
					t.Errorf("a secret is shown:\n%s", text)
				}
			}
		})
	}
}

// The cases are labelled with the mildest and the worst verdict that would be right.
func TestLabelledCases(t *testing.T) {
	const folder = "../../testdata/plans/cases/"
	rows := strings.Split(strings.TrimSpace(readFile(t, folder+"expected.tsv")), "\n")[1:]
	files, _ := filepath.Glob(folder + "*.json")
	equal(t, len(rows), len(files))
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		name, least, greatest, why := cells[0], review.Verdict(cells[1]), review.Verdict(cells[2]), cells[5]
		for _, p := range []review.Policy{{}, values} {
			r := judge(t, readFile(t, folder+name+".json"), p)
			if r.Verdict.Rank() < least.Rank() || r.Verdict.Rank() > greatest.Rank() {
				t.Errorf("%s is %s, want %s to %s (%s): %v", name, r.Verdict, least, greatest, why, firedRules(r))
			}
		}
	}
}

// The AWS provider has several ways to leave access unknown, and leaves much
// else unknown that is merely computed.
func TestUnknownAccessInARealPlan(t *testing.T) {
	r := judge(t, readFile(t, "testdata/unknown/plan.json"), values)
	var want []string
	for _, res := range r.Resources {
		if strings.HasPrefix(res.Address, "aws_") && !strings.HasSuffix(res.Address, ".plain") {
			want = append(want, "unknown-access "+res.Address)
		}
	}
	equal(t, len(want), 10)
	equal(t, slices.Sorted(slices.Values(findingsOf(r))), slices.Sorted(slices.Values(want)))
}

func TestCountsOfEachShape(t *testing.T) {
	for change, want := range map[string]review.Counts{
		"create: {}":                            {Create: 1},
		"before: {}, set: {a: 1}":               {Update: 1},
		"delete: {}, with: {deposed: a}":        {Delete: 1},
		"before: {}, actions: [delete, create]": {Replace: 1},
		"before: {}, actions: [create, delete]": {Replace: 1},
		"create: {}, actions: [read]":           {Read: 1},
		"delete: {}, actions: [forget]":         {Forget: 1},
		"before: {}, actions: [forget, create]": {Forget: 1, Create: 1},
		"before: {}, actions: [create, forget]": {Forget: 1, Create: 1},
		"before: {}, actions: [teleport]":       {Unknown: 1},
		"before: {}":                            {},
		"before: {}, importing: true":           {Import: 1},

		"before: {}, set: {a: 1}, importing: true":               {Import: 1, Update: 1},
		"before: {}, with: {previous_address: t.old}":            {Move: 1},
		"before: {}, with: {previous_address: t.this}":           {},
		"before: {}, replace: [], with: {previous_address: t.a}": {Move: 1, Replace: 1},
	} {
		t.Run(change, func(t *testing.T) {
			r := judge(t, sketched(t, "{type: t, "+change+"}"), values)
			equal(t, r.Counts, want)
			equal(t, r.Changes, want != review.Counts{})
		})
	}
	c := review.Counts{Create: 1, Update: 2, Replace: 4, Delete: 8, Forget: 16}
	equal(t, []int{c.ToAdd(), c.ToChange(), c.ToDestroy()}, []int{5, 2, 12})
}
