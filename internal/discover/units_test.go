package discover

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const includesRoot = "include \"root\" {\n path = find_in_parent_folders(\"root.hcl\")\n}\n"

func deploys(source string) string { return "terraform {\n source = \"" + source + "\"\n}\n" }

var liveRepository = map[string]string{
	"root.hcl": `locals {
  account = read_terragrunt_config(find_in_parent_folders("account.hcl"))
  tags    = yamldecode(file("tags.yaml"))
  marker  = run_cmd("touch", "${get_repo_root()}/ran")
}
remote_state {
  backend = "s3"
  config  = { bucket = local.account.locals.bucket, key = "${path_relative_to_include()}/state" }
}
terraform {
  extra_arguments "files" {
    commands           = ["plan"]
    optional_var_files = ["${get_parent_terragrunt_dir()}/vars/${local.account.locals.name}.tfvars"]
  }
}`,
	"common/app.hcl": `locals { base = "${get_repo_root()}//modules" }
dependency "vpc" { config_path = "${get_terragrunt_dir()}/../vpc" }`,
	"live/account.hcl":        "locals {\n bucket = \"b\"\n name = \"live\"\n}",
	"live/vpc/terragrunt.hcl": includesRoot + deploys("../..//stored/vpc"),
	"live/app/terragrunt.hcl": includesRoot + `include "app" {
  path   = "${dirname(find_in_parent_folders("root.hcl"))}/common/app.hcl"
  expose = true
}
dependency "off" {
  config_path = "../dns"
  enabled     = false
}
inputs = {
  code   = "${get_repo_root()}/src/app"
  secret = sops_decrypt_file("../secrets/${get_env("STAGE", "a")}.json")
}
` + deploys("${include.app.locals.base}/app"),
	"live/dns/terragrunt.hcl":           includesRoot + deploys("git::https://example.com/this.git//pinned?ref=v1") + `dependencies { paths = ["../vpc"] }`,
	"live/off/terragrunt.hcl":           deploys("../../modules/app") + "exclude {\n if = true\n actions = [\"all\"]\n}",
	"live/json/terragrunt.hcl.json":     `{"terraform": {"source": "../../modules/app"}, "dependency": {"d": {"config_path": "../dns"}}}`,
	"old/terragrunt.hcl":                `inputs = { a = 1 }`,
	"old/one/terragrunt.hcl":            "include {\n path = find_in_parent_folders()\n}",
	"old/one/main.tf":                   "",
	"stored/vpc/main.tf":                keeps("s3", "") + call("../../modules/tags"),
	"pinned/main.tf":                    keeps("s3", ""),
	"modules/app/main.tf":               provider,
	"modules/tags/main.tf":              "",
	"modules/unused/main.tf":            keeps("s3", ""),
	"plain/main.tf":                     backend + reads("s3", `bucket = "b"; key = "live/vpc/state"`, ""),
	"catalog/db/terragrunt.hcl":         includesRoot + deploys("${get_repo_root()}/modules/app") + `dependency "net" { config_path = values.net }`,
	"catalog/spare/terragrunt.hcl":      deploys("../../modules/app") + `inputs = { name = values.name }`,
	"catalog/pair/terragrunt.stack.hcl": "unit \"db\" {\n source = \"${get_repo_root()}/catalog/db\"\n path = \"db\"\n values = values\n}",
	"live/team/terragrunt.stack.hcl": `unit "net" {
  source = "git::https://example.com/catalog.git//net?ref=v1"
  path   = "net"
  values = { vpc = "../../../vpc" }
}
stack "pair" {
  source = "../../catalog/pair"
  path   = "pair"
  values = { net = "../../../net" }
}
stack "far" {
  source = "git::https://example.com/catalog.git//far?ref=v1"
  path   = "far"
}`,
}

func FuzzTerragrunt(f *testing.F) {
	for _, text := range liveRepository {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		top := newWorkTree(t, map[string]string{"root.hcl": text, "a/terragrunt.hcl": includesRoot + text, "s/terragrunt.stack.hcl": text, "plain/main.tf": backend})
		if r, err := Scan(top, nil, "production"); err == nil && len(r.Touched([]string{"plain/main.tf"})) == 0 {
			t.Error("a plain root is lost")
		}
	})
}

func TestTerragruntUnitsAreRoots(t *testing.T) {
	const net, db = "live/team/.terragrunt-stack/net", "live/team/.terragrunt-stack/pair/.terragrunt-stack/db"
	top := newWorkTree(t, liveRepository)
	r := scan(t, top, "")
	equal(t, names(r.Roots), []string{"live/app", "live/dns", "live/json", net, db, "live/vpc", "old/one", "plain"})
	equal(t, graph(r), []string{"live/app: live/vpc", "live/dns: live/vpc", "live/json: live/dns", net + ": live/vpc", db + ": " + net, "plain: live/vpc"})
	equal(t, r.Problems, []string{`live/team/terragrunt.stack.hcl:11: the stack "far" is not in this repository; list its generated units' folders under roots`})
	equal(t, r.Notes(r.Roots...), nil)
	if _, err := os.Stat(filepath.Join(top, "ran")); err == nil {
		t.Error("listing the units ran the repository's command")
	}

	underRoot := "live/app live/dns " + net + " " + db + " live/vpc"
	for changed, want := range map[string]string{
		"root.hcl":                          underRoot,
		"tags.yaml":                         underRoot,
		"live/account.hcl":                  underRoot,
		"vars/live.tfvars":                  "live/app live/dns " + db + " live/vpc",
		"vars/other.tfvars":                 "",
		"common/app.hcl":                    "live/app",
		"src/app/index.js":                  "live/app",
		"live/secrets/b.json":               "live/app",
		"modules/tags/main.tf":              "live/vpc",
		"modules/app/main.tf":               "live/app live/json " + db,
		"pinned/main.tf":                    "",
		"old/terragrunt.hcl":                "old/one",
		"catalog/db/extra.tf":               db,
		"catalog/pair/terragrunt.stack.hcl": net + " " + db,
		"live/vpc/.terragrunt-cache/x":      "",
	} {
		t.Run(changed, func(t *testing.T) { equal(t, names(r.Touched([]string{changed})), strings.Fields(want)) })
	}
}
