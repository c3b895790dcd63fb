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
	for tool, want := range map[string][]string{
		Terraform: {"b.tf", "c.tf.json", "a_override.tf"},
		OpenTofu:  {"b.tofu", "c.tf.json", "a_override.tf"},
	} {
		module, err := Inspect(tool, dir)
		must(t, err)
		equal(t, module.Files, want)
		equal(t, module.Backend, "pg")
	}
}

func TestWhichConstraintsBind(t *testing.T) {
	requires := func(text string) string { return "terraform {\n required_version = \"" + text + "\"\n}\n" }
	const language = "language {\n compatible_with {\n opentofu = \">= 1.12\"\n }\n}\n"
	const calls = "module \"m\" { source = \"./m\" }\n"
	for name, c := range map[string]struct {
		files           testrig.Files
		terraform, tofu Requirements
	}{
		"an override replaces": {
			testrig.Files{"a.tf": requires("1"), "b.tf.json": `{"terraform": {"required_version": "2"}}`, "ci_override.tf": requires("3")},
			Requirements{Versions: []string{"3"}}, Requirements{Inherited: []string{"3"}},
		},
		"a module's hold too": {
			testrig.Files{"a.tf": requires("1") + calls, "m/a.tf": requires("2"), "m/a.tofu": requires("3")},
			Requirements{Versions: []string{"1", "2"}}, Requirements{Versions: []string{"3"}, Inherited: []string{"1"}},
		},
		"a language block": {
			testrig.Files{"a.tf": language},
			Requirements{OpenTofuOnly: "a.tf"}, Requirements{Versions: []string{">= 1.12"}},
		},
		"a file that Terraform would pass over": {
			testrig.Files{"a.tf": calls, "m/extra.tofu": ""},
			Requirements{OpenTofuOnly: "m/extra.tofu"}, Requirements{OpenTofuOnly: "m/extra.tofu"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, c.files)
			equal(t, Require(Terraform, dir), c.terraform)
			equal(t, Require(OpenTofu, dir), c.tofu)
		})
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
