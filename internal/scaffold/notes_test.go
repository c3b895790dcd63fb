package scaffold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestInitSaysWhatItGuessedAndWhatItCannotPlan(t *testing.T) {
	service := testrig.NewHCP(t)
	service.SetMode("near", "local")
	service.SetMode("far", "remote")
	cloud := func(host, workspace string) string {
		return fmt.Sprintf("terraform {\n cloud {\n hostname = %q\n organization = \"acme\"\n workspaces { name = %q }\n }\n}\n", host, workspace)
	}
	s3 := func(key string) string {
		return "terraform {\n backend \"s3\" {\n bucket = \"b\"\n key = \"" + key + "\"\n }\n}\n"
	}
	top := t.TempDir()
	testrig.Write(t, top, testrig.Files{
		"prod/near/main.tf":            cloud(service.Host, "near"),
		"prod/far/main.tf":             cloud(service.Host, "far"),
		"prod/no-token/main.tf":        cloud("localhost:1", "w"),
		"prod/stateless/main.tf":       "",
		"prod/partial/main.tf":         "terraform {\n backend \"gcs\" {}\n}\n",
		"prod/old/main.tf":             s3("old") + `terraform { required_version = "~> 1.5.0" }`,
		"prod/spaces/main.tf":          s3("spaces") + "variable \"size\" {}\nlocals { name = terraform.workspace }",
		"prod/app/main.tf":             s3("app") + "data \"terraform_remote_state\" \"s\" {\n backend = \"s3\"\n config = { key = \"synthetic\" }\n}",
		"prod/app/.terraform.lock.hcl": `provider "registry.opentofu.org/hashicorp/aws" {}`,
		"synthetic-test/main.tf":       s3("synthetic"),
		"templates/new/main.tf":        s3("new"),
		"variables/common.tfvars":      "",
	})
	getenv := func(name string) string {
		for _, pair := range service.Env() {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
	files, steps, err := Plan(t.Context(), top, Options{Uses: uses, Getenv: getenv})
	must(t, err)

	first, _, _ := strings.Cut(steps, "\n\n")
	var got []string
	for _, note := range strings.Split(first, "\n#\n")[1:] {
		text, items, _ := strings.Cut(note, "\n#      ")
		got = append(got, strings.Join(strings.Fields(text)[1:6], " ")+" -> "+items)
	}
	equal(t, got, []string{
		"Cannot be planned: HCP Terraform -> prod/far",
		"These use HCP Terraform, and -> prod/no-token",
		"Not guessed: their backend blocks -> prod/partial",
		"Cannot be planned on GitHub: -> prod/stateless",
		"Cannot be planned: they ask -> prod/old",
		"Not guessed: these use terraform.workspace, -> prod/spaces",
		"Not guessed: these have variables -> prod/spaces: size",
		"Not guessed: no root loads -> variables/common.tfvars",
		"Guessed: OpenTofu, from the lock -> prod/app",
		"Guessed: an environment from one -> synthetic-test: test",
		"Guessed: these are templates, and -> templates/new",
		"Found: these read other roots' -> prod/app: synthetic-test",
	})
	for _, want := range []string{"  # Found to depend on: synthetic-test\n  - path: prod/app\n    tool: tofu\n", "ignore:\n  - templates/new\n"} {
		if !strings.Contains(string(files[1].Content), want) {
			t.Errorf("%q is not in:\n%s", want, files[1].Content)
		}
	}
}
