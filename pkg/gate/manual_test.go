package gate

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/pkg/record"
)

const manualPath = "../../docs/refusals.md"

var rewrite = flag.Bool("update", false, "rewrite the tables of checks in docs/refusals.md")

func readManual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// constants returns the literal values of a file's constants whose names have a prefix.
func constants(t *testing.T, path, prefix string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 && strings.HasPrefix(spec.Names[0].Name, prefix) {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				values = append(values, strings.Trim(literal.Value, `"`))
			}
		}
	}
	return values
}

func TestManualListsEveryReasonAndExitCode(t *testing.T) {
	manual := readManual(t)
	want := []string{"0"}
	for _, reason := range constants(t, "../record/outcome.go", "Reason") {
		exit := strconv.Itoa(record.Reason(reason).ExitCode())
		want = append(want, exit+" "+reason)
		if !strings.Contains(manual, "\n### "+reason+"\n") {
			t.Errorf("the manual has no section for %s", reason)
		}
	}
	want = append(want, constants(t, "../../internal/exit/exit.go", "")...)
	var got []string
	for _, row := range regexp.MustCompile("(?m)^\\| (\\d+) \\| (?:\\[`([a-z-]+)`)?").FindAllStringSubmatch(manual, -1) {
		got = append(got, strings.TrimSpace(row[1]+" "+row[2]))
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the table of exit codes is out of step (-code +manual):\n%s", diff)
	}
}

// refusals returns what the tables of cases make the gate say, but for missing
// evidence. scripts/mutate shows that they leave no check out.
func refusals() record.Checks {
	var checks record.Checks
	for _, c := range slices.Concat(useCases, bundleCases, sourceCases, modeCases, whoCases, commandCases, fileCases,
		headCases, rejectionCases, originCases, machineCases, timeCases, verdictCases, orderCases, rulesCases, plannerCases) {
		checks = append(checks, c.checks().Failed()...)
	}
	for _, c := range slices.Concat(startCases, offerCases) {
		checks = append(checks, c.checks.Failed()...)
	}
	for _, c := range confirmCases {
		checks = append(checks, c.checks().Failed()...)
	}
	for _, c := range slices.Concat(stageCases, policyCases, unlockCases) {
		checks = append(checks, c.checks().Failed()...)
	}
	return slices.DeleteFunc(checks, func(c record.Check) bool { return c.Actual == down || c.Actual == notFound })
}

// table has a row for each cure of a reason.
func table(checks record.Checks, reason record.Reason) string {
	var cures []string
	names := map[string][]string{}
	for _, c := range checks {
		cure := string(c.Decision) + " | " + strings.ReplaceAll(c.Next, code, "CODE")
		if c.Reason != reason || slices.Contains(names[cure], c.Name) {
			continue
		}
		if names[cure] == nil {
			cures = append(cures, cure)
		}
		names[cure] = append(names[cure], c.Name)
	}
	text := "| Check | Decision | Next step |\n|---|---|---|\n"
	for _, cure := range cures {
		text += fmt.Sprintf("| %s | %s |\n", strings.Join(names[cure], "; "), cure)
	}
	return text
}

func TestManualGivesEveryCureOfTheGate(t *testing.T) {
	manual, checks := readManual(t), refusals()
	want := manual
	for _, c := range checks {
		section := regexp.MustCompile(`(\n### ` + string(c.Reason) + `\n(?:(?:[^#|\n].*)?\n)*)(?:\|.*\n)+`).FindStringSubmatch(want)
		if section == nil {
			t.Fatalf("the section for %s has no table", c.Reason)
		}
		want = strings.Replace(want, section[0], section[1]+table(checks, c.Reason), 1)
	}
	if *rewrite {
		if err := os.WriteFile(manualPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, manual); diff != "" {
		t.Errorf("run go test ./pkg/gate -update (-gate +manual):\n%s", diff)
	}
}
