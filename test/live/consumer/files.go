package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

const (
	callerFile      = ".github/workflows/terraform.yml"
	planEnvironment = "production-plan"
)

// steps gives the files of each commit, from a checkout of tfseal and the place where it is published.
var steps = map[string]func(tfseal fs.FS, uses string) (map[string]string, error){"first": first, "second": second}

var firstExample = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func first(tfseal fs.FS, uses string) (map[string]string, error) {
	readme, err := fs.ReadFile(tfseal, "README.md")
	if err != nil {
		return nil, err
	}
	found := firstExample.FindSubmatch(readme)
	if found == nil {
		return nil, errors.New("README.md shows no caller")
	}
	workflow, err := adapt(string(found[1]), uses)
	return map[string]string{
		callerFile:      workflow,
		"infra/main.tf": backend("infra") + "resource \"terraform_data\" \"network\" {}\n",
	}, err
}

// second adds an output and its reader together, which takes a follow-up run.
func second(tfseal fs.FS, uses string) (map[string]string, error) {
	monorepo, err := fs.ReadFile(tfseal, "workflows/monorepo.yml")
	if err != nil {
		return nil, err
	}
	workflow, err := adapt(string(monorepo), uses, `plan-environment: "{0}-plan"`, "cache: true")
	return map[string]string{
		callerFile:         workflow,
		".tfseal.yml":      "roots:\n  - path: infra\n  - path: app\n    depends-on: [infra]\n",
		"infra/outputs.tf": "output \"network\" {\n  value = terraform_data.network.id\n}\n",
		"app/main.tf": backend("app") + `data "terraform_remote_state" "infra" {
  backend = "pg"
  config  = { schema_name = "tfseal_infra" }
}

resource "terraform_data" "app" {
  input = data.terraform_remote_state.infra.outputs.network
}
`,
	}, err
}

// backend takes its address from PG_CONN_STR.
func backend(root string) string {
	return fmt.Sprintf("terraform {\n  backend \"pg\" {\n    schema_name = \"tfseal_%s\"\n  }\n}\n\n", root)
}

// adapt lets one maintainer approve, and passes the backend's address.
func adapt(caller, uses string, inputs ...string) (string, error) {
	repository, ref, ok := strings.Cut(uses, "@")
	if !ok {
		return "", fmt.Errorf("%q is not OWNER/tfseal@REF", uses)
	}
	inputs = append(inputs, "allow-self-approval: true")
	return strings.NewReplacer(
		"your-org/tfseal/.github/workflows/terraform.yml@v1", repository+"/.github/workflows/terraform.yml@"+ref,
		"    with:\n", "    with:\n      "+strings.Join(inputs, "\n      ")+"\n",
		"    secrets:\n", "    secrets:\n      plan-env: ${{ secrets.BACKEND }}\n      apply-env: ${{ secrets.BACKEND }}\n",
	).Replace(caller), nil
}
