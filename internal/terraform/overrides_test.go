package terraform

import (
	"os"
	"path/filepath"
	"testing"
)

const overriding = "provider_installation {\n  dev_overrides {\n    \"hashicorp/random\" = \"/opt\"\n  }\n  direct {}\n}\n"

func TestDevOverridesAreFoundInEverySpelling(t *testing.T) {
	for text, want := range map[string]bool{
		overriding: true,
		`provider_installation { dev_overrides = { random = "/opt" } }`:          true,
		`{"provider_installation": [{"dev_overrides": [{"a/b": "/opt"}]}]}`:      true,
		"provider_installation {\n dev_overrides {\n # a = 1\n }\n direct {}\n}": false,
		"# dev_overrides { a = 1 }\n/* dev_overrides { a = 1 } */ direct {}":     false,
	} {
		if hasDevOverrides([]byte(text)) != want {
			t.Errorf("want %t for %s", want, text)
		}
	}
}

func TestOverridesAreFoundWhereTheToolsLook(t *testing.T) {
	for _, c := range []struct {
		tool, file, variable string
		want                 int
	}{
		{Terraform, ".terraformrc", "", 1},
		{Terraform, ".terraform.d/a.tfrc.json", "", 1},
		{Terraform, ".tofurc", "", 0},
		{OpenTofu, ".tofurc", "", 1},
		{OpenTofu, "xdg/opentofu/tofurc", "", 1},
		{OpenTofu, "xdg/opentofu/a.tfrc", "", 1},
		{Terraform, "named", "TF_CLI_CONFIG_FILE", 1},
		{OpenTofu, "named", "TERRAFORM_CONFIG", 1},
		{Terraform, ".terraformrc", "TF_CLI_CONFIG_FILE", 0},
		{Terraform, "unread", "TF_REATTACH_PROVIDERS", 1},
	} {
		home := t.TempDir()
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, c.file)), 0o755))
		must(t, os.WriteFile(filepath.Join(home, c.file), []byte(overriding), 0o644))
		env := map[string]string{"HOME": home, "XDG_CONFIG_HOME": filepath.Join(home, "xdg"), c.variable: "named"}
		if got := ProviderOverrides(c.tool, home, func(name string) string { return env[name] }); len(got) != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
