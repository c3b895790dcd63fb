//go:build unix

package workflows

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/runtest"
)

// runLogin runs one of the login scripts, and returns its log, what it wrote
// for later steps, and its exit code.
func runLogin(t *testing.T, script string, env ...string) (log, written string, exit int) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "commands")
	cmd := exec.Command(top + ".github/actions/cloud-login/" + script)
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "GITHUB_OUTPUT="+file, "GITHUB_ENV="+file)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file) // absent if nothing was written
	return string(out), string(data), cmd.ProcessState.ExitCode()
}

func TestChoosesTheEnvironmentsIdentity(t *testing.T) {
	const one, two = "arn:aws:iam::111111111111:role/a=b", "arn:aws:iam::222222222222:role/c"
	for name, c := range map[string]struct{ environment, roles, want, fault string }{
		"one for all":        {"production", one, one, ""},
		"its own":            {"production", "staging: " + one + "\nproduction: " + two + "\n", two, ""},
		"any letter case":    {"Production", "  PRODUCTION:   " + two + "  ", two, ""},
		"its own over bare":  {"production", "production: " + two + "\n" + one, two, ""},
		"bare for the rest":  {"dev", "production: " + two + "\n" + one, one, ""},
		"no login":           {"dev", "dev:\n" + one, "", ""},
		"odd name":           {"eu: west/1", "eu: west/1: " + two, two, ""},
		"name is no pattern": {"prod*", "production: " + two, "", "has no line"},
		"no prefix match":    {"prod", "production: " + two, "", "has no line"},
		"twice":              {"dev", "dev: " + one + "\ndev: " + two, "", "twice"},
		"missing space":      {"dev", "dev:" + one + "\nproduction:" + two, "", "two lines without an environment"},
	} {
		t.Run(name, func(t *testing.T) {
			log, outputs, exit := runLogin(t, "choose.sh", "ENVIRONMENT="+c.environment, "ALL_AWS_ROLE="+c.roles, "ALL_AWS_REGION=eu-west-1")
			if c.fault != "" && (exit != 64 || !strings.Contains(log, c.fault) || outputs != "") ||
				c.fault == "" && (exit != 0 || !strings.HasPrefix(outputs, "AWS_ROLE="+c.want+"\n")) {
				t.Errorf("exit %d, log %q, outputs %q; want %+v", exit, log, outputs, c)
			}
		})
	}
}

func TestNamesAMissingSetting(t *testing.T) {
	for identity, missing := range map[string]string{
		"AWS_ROLE":               "aws-region",
		"GOOGLE_SERVICE_ACCOUNT": "google-identity-provider",
		"AZURE_CLIENT_ID":        "azure-tenant-id",
	} {
		log, _, exit := runLogin(t, "choose.sh", "ENVIRONMENT=production", "ALL_"+identity+"=x")
		if exit != 64 || !strings.Contains(log, missing+" is needed") {
			t.Errorf("%s: exit %d, log %q", identity, exit, log)
		}
	}
}

func TestAzureLoginNeedsTheIDToken(t *testing.T) {
	if log, _, exit := runLogin(t, "azure/export.sh"); exit != 64 || !strings.Contains(log, "id-token: write") {
		t.Errorf("exit %d, log %q", exit, log)
	}
}

func TestEachPhaseLogsInAsItselfAndOnlyToItsCloud(t *testing.T) {
	for cloud, c := range map[string]struct {
		inputs        []string
		action, input string
	}{
		"aws": {
			[]string{"aws-region", "eu-west-1", "aws-plan-role", "reader", "aws-apply-role", "staging: other\nproduction: writer"},
			"aws-actions/configure-aws-credentials", "role-to-assume",
		},
		"google": {
			[]string{"google-identity-provider", "pool", "google-plan-service-account", "reader", "google-apply-service-account", "writer"},
			"google-github-actions/auth", "service_account",
		},
	} {
		t.Run(cloud, func(t *testing.T) {
			w := newWorld(t, nil)
			run := w.applied(w.Start(runtest.LoadCaller("one-root").Set(c.inputs...), onPush))
			var logins []string
			for _, s := range run.Steps("") {
				if strings.Contains(s.Name, "/") {
					logins = append(logins, s.Job.ID+" "+s.Name+" "+s.Inputs[c.input])
				}
			}
			equal(t, "logins", logins, []string{"plan " + c.action + " reader", "apply-1 " + c.action + " writer"})
		})
	}
}

func TestAzureCanRenewItsToken(t *testing.T) {
	w := newWorld(t, nil)
	caller := runtest.LoadCaller("one-root").Set("azure-tenant-id", "tenant", "azure-subscription-id", "subscription", "azure-apply-client-id", "writer")
	run := w.applied(w.Start(caller, onPush))
	env := run.Step("apply").Env
	equal(t, "the client", env["ARM_CLIENT_ID"], "writer")
	equal(t, "a fixed token, which would win", env["ARM_OIDC_TOKEN"], "")
	equal(t, "the address for tokens", env["ARM_OIDC_REQUEST_URL"], env["ACTIONS_ID_TOKEN_REQUEST_URL"])
	equal(t, "the token for that address", env["ARM_OIDC_REQUEST_TOKEN"], env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])
	equal(t, "the plan job's client", run.Step("plan").Env["ARM_CLIENT_ID"], "")
}
