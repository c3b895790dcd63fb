package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestAWorkspaceThatRunsRemotelyIsAFault(t *testing.T) {
	service := testrig.NewHCP(t)
	login := t.TempDir()
	testrig.Write(t, login, testrig.Files{
		".terraform.d/credentials.tfrc.json": fmt.Sprintf(`{"credentials": {%q: {"token": %q}}}`, service.Host, testrig.HCPToken),
	})
	for _, c := range []struct {
		mode, home string
		want       Level
	}{{"local", login, OK}, {"remote", login, Fault}, {"remote", t.TempDir(), Unknown}} {
		service.SetMode("app", c.mode)
		p := sound(t)
		p.more["infra/cloud.tf"] = fmt.Sprintf("terraform {\n cloud {\n hostname = %q\n organization = \"acme\"\n workspaces { name = \"app\" }\n }\n}\n", service.Host)
		env := map[string]string{"HOME": c.home, "SSL_CERT_FILE": strings.TrimPrefix(service.Env()[0], "SSL_CERT_FILE=")}
		p.Getenv = func(name string) string { return env[name] }
		report := p.examine()
		if !slices.ContainsFunc(report, func(f Finding) bool { return f.Subject == "HCP Terraform" && f.Level == c.want }) {
			t.Errorf("the mode %s gives no finding of the level %s: %v", c.mode, c.want, report)
		}
	}
}
