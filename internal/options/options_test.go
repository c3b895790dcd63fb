package options

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/pkg/record"
)

func parse(inputs map[string]string) (*Values, error) {
	return Parse(func(name string) string { return inputs[name] })
}

func TestInputsAsPeopleTypeThem(t *testing.T) {
	got, err := parse(map[string]string{
		"command": " Apply\n", "destroy": "TRUE", "lock": "False", "comment": " \n",
		"var-file": "a.tfvars\r\n\r\n  my b.tfvars \n", "approvers": "@first, second\nthird",
		"max-age": "1d12h", "lock-timeout": "0s", "code": "`0123456789ABCDEF`",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := &Values{
		Command: "apply", Destroy: true, VarFiles: []string{"a.tfvars", "my b.tfvars"}, Approvers: []string{"first", "second", "third"},
		MaxAge: 36 * time.Hour, Code: "0123456789abcdef",
		// The defaults.
		Comment: true, CheckConvergence: true, RetentionDays: 30, ReceiptRetentionDays: 90, Approval: record.ByEnvironment, OnDifference: "report",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsComeTogetherAndQuoteNoSecret(t *testing.T) {
	const secret = "hunter2hunter2"
	bad := map[string]string{
		"command": "destroy", "destroy": "yes", "parallelism": "0", "batch": "1.5", "max-age": "0d", "lock-timeout": "1d-5h",
		"seal": strings.Repeat("A", 64), "code": "123", "variables": secret, "terraform-env": secret,
		"encryption-key": secret, "encryption-recipient": secret,
	}
	_, err := parse(bad)
	if exit.Code(err) != exit.Usage || strings.Contains(err.Error(), secret) {
		t.Fatal(err)
	}
	for name := range bad {
		if !strings.Contains("\n"+err.Error(), "\n"+name+": ") {
			t.Errorf("%s is not among the faults:\n%v", name, err)
		}
	}
}

func TestAnInputOverridesSettings(t *testing.T) {
	got, err := parse(map[string]string{
		"command": "apply", "environment": "staging", "workspace": "mine",
		"settings": `{"environment": "production", "workspace": "shared", "lock": false, "destroy": true, "parallelism": 3,
			"comment": "", "max-age": null, "roots": "network, app", "aws-region": ["not", "ours"], "github-token": "from a form"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	want, err := parse(map[string]string{
		"command": "apply", "environment": "staging", "workspace": "mine", "lock": "false", "destroy": "true", "parallelism": "3",
	})
	if err != nil {
		t.Fatal(err)
	}
	want.DefaultEnvironment, want.Roots = "production", []string{"network", "app"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadSettingsAreAUsageError(t *testing.T) {
	for _, settings := range []string{"Object", "[]", `{"lock": true, "lock": false}`, `{"target": ["a.b"]}`, `{"lock": "maybe"}`} {
		if _, err := parse(map[string]string{"settings": settings}); exit.Code(err) != exit.Usage {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestAddressesFitOnOneLine(t *testing.T) {
	got, err := parse(map[string]string{"target": `a.b, c.d["x, \"y"],` + "\r\nmodule.e[0]"})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"a.b", `c.d["x, \"y"]`, "module.e[0]"}, got.Targets); diff != "" {
		t.Error(diff)
	}
}
