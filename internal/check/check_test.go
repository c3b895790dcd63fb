package check_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/check"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/review"
)

// printing is a check that prints a report and exits with a code.
func printing(t *testing.T, c config.Check, report string, code int) check.Result {
	c.Name, c.Run = "scan", fmt.Sprintf(`printf %%s "$REPORT"; exit %d`, code)
	return check.Run(t.Context(), c, check.Root{Dir: t.TempDir(), Name: "infra", Env: []string{"REPORT=" + report}})
}

func describe(findings []review.Reported) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", f.Severity, f.Address, f.Message, f.Detail)))
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, result check.Result, want string) {
	t.Helper()
	got := describe(result.Findings)
	if !strings.HasPrefix(got, want) || want == "" && got != "" {
		t.Errorf("got:\n%s\nwant:\n%s\nlog:\n%s", got, want, result.Log)
	}
}

const noResult = "red scan (no result): The check gave no result: "

func TestExitCode(t *testing.T) {
	root := check.Root{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}}
	for script, want := range map[string]string{
		"true":              "",
		"exit 3":            "red scan: The check failed with exit code 3.",
		"false | cat; true": "red scan: The check failed with exit code 1.",
		"./absent":          noResult + "a program that it calls is not installed",
		"touch x; ./x":      noResult + "a program that it calls is not executable",
		"kill -KILL $$":     noResult + "it was killed",
	} {
		expect(t, check.Run(t.Context(), config.Check{Name: "scan", Run: script}, root), want)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, check.Run(cancelled, config.Check{Name: "scan", Run: "true"}, root), noResult)

	long := check.Run(t.Context(), config.Check{Run: "printf 'secret\\n%.0s' {1..160000}"}, root)
	if !strings.HasSuffix(long.Log, "\nsecret\n[the rest was left out]\n") {
		t.Errorf("a long log ends in %q", long.Log[len(long.Log)-50:])
	}
}

func TestSARIF(t *testing.T) {
	log := func(results string) string {
		return `{"version": "2.1.0", "runs": [{"tool": {"driver": {"rules": [{"id": "R1", "defaultConfiguration": {"level": "error"}}]}}, "results": [` + results + `]}]}`
	}
	at := func(uri string) string {
		return `{"ruleId": "R2", "message": {"text": "Bad."}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "` + uri + `"}, "region": {"startLine": 4}}}]}`
	}
	for name, c := range map[string]struct {
		report string
		code   int
		want   string
	}{
		"clean":                {log(""), 0, ""},
		"the rule's level":     {log(`{"ruleId": "R1"}`), 1, "red scan.R1: The check found an error."},
		"the rule by index":    {log(`{"ruleIndex": 0}`), 1, "red scan.R1:"},
		"its own level":        {log(`{"ruleId": "R1", "level": "note"}`), 0, "note scan.R1:"},
		"an unknown level":     {log(`{"ruleId": "R2", "level": "fatal"}`), 0, "red scan.R2:"},
		"a place":              {log(at("../modules/a%20b/main.tf")), 0, "orange scan.R2: The check has a warning at modules/a b/main.tf:4. Bad."},
		"a remote module":      {log(at("https://user:token@example.com/m/main.tf?key=x")), 0, "orange scan.R2: The check has a warning at example.com/m/main.tf:4."},
		"suppressed":           {log(`{"ruleId": "R1", "suppressions": [{"kind": "inSource"}]}`), 0, ""},
		"suppression rejected": {log(`{"ruleId": "R1", "suppressions": [{"status": "rejected"}]}`), 0, "red scan.R1:"},
		"passed":               {log(`{"ruleId": "R1", "kind": "pass"}`), 0, ""},
		"an error after many":  {log(strings.Repeat(`{"ruleId": "R2"},`, 12) + `{"ruleId": "R1"}`), 0, strings.Repeat("orange scan.R2: The check has a warning.\n", 10) + "red scan.R1: The check found an error.\norange scan.R2: The check has 2 more results"},
		"unexplained failure":  {log(""), 1, noResult + "it exited with 1, and its report has no finding"},
		"nothing printed":      {"", 0, noResult + "it exited with 0, and its standard output is not SARIF"},
		"other JSON":           {`{"issues": []}`, 0, noResult},
		"no run":               {`{"version": "2.1.0", "runs": []}`, 0, noResult},
		"no results":           {`{"version": "2.1.0", "runs": [{}]}`, 0, noResult + "its report says that the analysis failed"},
		"failed invocation":    {`{"version": "2.1.0", "runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}`, 0, noResult},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, printing(t, config.Check{Format: config.SARIF}, c.report, c.code), c.want)
		})
	}
}

func TestInfracost(t *testing.T) {
	estimate := func(difference, more string) string {
		return `{"version": "0.2", "currency": "EUR", "totalMonthlyCost": "900", "diffTotalMonthlyCost": ` + difference + more + `}`
	}
	for name, c := range map[string]struct {
		report string
		code   int
		cents  int64
		want   string
	}{
		"at the threshold": {estimate(`"99.4999999999"`, ""), 0, 9950, ""},
		"above":            {estimate(`"99.51"`, ""), 0, 9951, "scan: The monthly cost rises by 99.51 EUR, and the threshold is 99.50."},
		"a saving":         {estimate(`"-1200.064"`, ""), 0, -120006, ""},
		"unpriced":         {estimate(`"1"`, `, "summary": {"totalUnsupportedResources": 2}`), 0, 100, "note scan.unpriced:"},
		"no difference":    {estimate("null", ""), 0, 0, noResult + "the estimate has no monthly difference"},
		"not a number":     {estimate(`"NaN"`, ""), 0, 0, noResult},
		"a failed project": {estimate(`"0"`, `, "projects": [{"metadata": {"errors": [{"code": 101}]}}]`), 0, 0, noResult + "Infracost could not read"},
		"a table":          {"Project: infra", 0, 0, noResult + "its standard output is not Infracost's JSON"},
		"a failure":        {estimate(`"1"`, ""), 1, 0, noResult + "it exited with 1"},
	} {
		t.Run(name, func(t *testing.T) {
			result := printing(t, config.Check{Format: config.Infracost, Threshold: "99.50"}, c.report, c.code)
			expect(t, result, c.want)
			if (result.Cost == nil) != (c.cents == 0) || result.Cost != nil && *result.Cost != (review.Cost{MonthlyCents: c.cents, Currency: "EUR"}) {
				t.Errorf("cost %+v, want %d cents", result.Cost, c.cents)
			}
		})
	}
}

// The commands are those of docs/how-to/checks.md. Neither uses the network.
func TestRealScanners(t *testing.T) {
	const (
		tflint = "tflint --format sarif"
		trivy  = "trivy config --quiet --format sarif --skip-check-update --skip-version-check --disable-telemetry ."
		clean  = "terraform {\n  required_version = \">= 1.9\"\n}\n"
	)
	for name, c := range map[string]struct{ run, source, want string }{
		"tflint, clean":  {tflint, clean, ""},
		"tflint":         {tflint, clean + "variable \"unused\" {\n  type = string\n}\n", "orange scan.terraform_unused_declarations: The check has a warning at infra/main.tf:4."},
		"tflint, broken": {tflint, "resource {", "red scan"},
		"trivy, clean":   {trivy, clean, ""},
		"trivy": {trivy, `resource "aws_security_group_rule" "ssh" {
  description = "SSH"
  type        = "ingress"
  from_port   = 22
  to_port     = 22
  protocol    = "tcp"
  cidr_blocks = ["0.0.0.0/0"]
}`, "red scan.AWS-0107: The check found an error at infra/main.tf:7."},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testrig.Write(t, dir, testrig.Files{"main.tf": c.source})
			env := testrig.Env(t, "PATH="+testrig.Set(t, "checks"), "TFLINT_DISABLE_VERSION_CHECK=1")
			scan := config.Check{Name: "scan", Run: c.run, Format: config.SARIF}
			expect(t, check.Run(t.Context(), scan, check.Root{Dir: dir, Name: "infra", Env: env}), c.want)
		})
	}
}
