package terraform

import (
	"errors"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func folder(t *testing.T, files testrig.Files) string {
	t.Helper()
	dir := t.TempDir()
	testrig.Write(t, dir, files)
	return dir
}

func TestEachToolReadsItsOwnFiles(t *testing.T) {
	dir := folder(t, testrig.Files{
		"a_override.tf": "terraform {\n backend \"pg\" {}\n}",
		"b.tf":          "terraform {\n required_version = \">= 1.9\"\n backend \"s3\" {}\n}",
		"b.tofu":        `terraform { required_version = ">= 1.10" }`,
		"c.tf.json":     `{"terraform": {"required_version": "< 2"}}`,
		".hidden.tf":    "{",
		"d.tf/e.tf":     "{",
	})
	for tool, want := range map[string][2][]string{
		Terraform: {{"b.tf", "c.tf.json", "a_override.tf"}, {">= 1.9", "< 2"}},
		OpenTofu:  {{"b.tofu", "c.tf.json", "a_override.tf"}, {">= 1.10", "< 2"}},
	} {
		module, err := Inspect(tool, dir)
		must(t, err)
		equal(t, [2][]string{module.Files, module.RequiredVersions}, want)
		equal(t, module.Backend, "pg")
	}
}

func TestASyntaxErrorHasItsPlace(t *testing.T) {
	_, err := Inspect(OpenTofu, folder(t, testrig.Files{"a.tf": "\n\nresource {{"}))
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Diagnostics[0].File != "a.tf" || failure.Diagnostics[0].Line != 3 {
		t.Errorf("got %v", err)
	}
}

func TestProviderSettingsThatAPlanWouldFreeze(t *testing.T) {
	module, err := Inspect(OpenTofu, folder(t, testrig.Files{"a.tf": `provider "aws" {
  region     = var.region
  token      = var.token
  secret_key = var["key"]
  assume_role { role_arn = local.role }
}
locals {
  role = "arn:${local.account}"
  account = "${var.account}${local.role}"
}
variable "region" {}
variable "key" {}
variable "account" {}
variable "token" { ephemeral = true }
`}))
	must(t, err)
	equal(t, module.Frozen, []FrozenSetting{{"aws", "assume_role.role_arn", "account", "a.tf", 5}, {"aws", "secret_key", "key", "a.tf", 4}})
}

func TestSecretsAreKnownBeforeThePlan(t *testing.T) {
	dir := folder(t, testrig.Files{
		"a.tf": `variable "plain" { default = "public" }
variable "token" { ephemeral = true }
variable "phrase" {}
variable "keys" {
  type      = map(string)
  sensitive = true
  default   = { a = "from-default" }
}`,
		"a.auto.tfvars.json": `{"token": "from-automatic", "plain": "public"}`,
		"named.tfvars":       `token = "from-file"`,
		"other.tfvars":       `token = "unused"`,
	})
	root, err := Open(Config{
		Path: "tool", Dir: dir, TempDir: dir, VarFiles: []string{"named.tfvars"}, Variables: []string{`keys={a = "from-input"}`, "plain=public"},
		Env: []string{"TF_VAR_phrase=from-env", `TF_ENCRYPTION=key_provider "pbkdf2" "k" { passphrase = var.phrase }`},
	})
	must(t, err)
	equal(t, root.VariableSecrets(), []string{"from-automatic", "from-default", "from-env", "from-file", "from-input"})
}
