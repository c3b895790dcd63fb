package discover

import "testing"

// Each of these is wrong, or odd. Discovery leaves it to the tool to say so.
func TestOddExpressionsStopNothing(t *testing.T) {
	for _, expr := range []string{
		"null", "-1", "1.5", "true", "[]", "{}", "[null]", `{ a = null }`, `""`, `"/"`, `"../.."`, "file()", "file(null)", "file([])", "fileset()", `fileset(".")`,
		`fileset(null, null)`, `templatefile("main.tf")`, `templatefile("main.tf", null)`, "format()", `format("%s%s", 1)`, "join()", `join("/", null)`, "try()",
		"var", "var[1]", "var[null]", "local", "local.x", "each", "values", "dependency", "include", "path", "var.v", "var.v[*].a", "toset([var.v])", "tolist([])",
		`jsondecode("{")`, `yamldecode(null)`, "[for x in null : file(x)]", `"%{ for x in var.v }${x}/%{ endfor }"`, `file([]...)`, `true ? null : "a/b"`,
		"read_terragrunt_config()", `read_terragrunt_config("terragrunt.hcl")`, "read_terragrunt_config(null)", "find_in_parent_folders(null)", "get_env()", "run_cmd()",
	} {
		in := func(block string, names ...string) string {
			text := block + " {\n"
			for _, name := range names {
				text += name + " = " + expr + "\n"
			}
			return text + "}\n"
		}
		top := newWorkTree(t, map[string]string{
			"plain/main.tf": in("locals", "x") + in(`variable "v"`, "type", "default") + in(`module "m"`, "source", "count", "a") + in(`resource "a" "b"`, "for_each", "source") +
				in(`data "terraform_remote_state" "s"`, "backend", "config", "workspace") + "terraform {\n" + in(`backend "s3"`, "key") + "}\n",
			"unit/terragrunt.hcl": in("locals", "x") + in("include", "path") + in("terraform", "source") + in("remote_state", "backend", "config") + in("exclude", "if", "actions") +
				in(`dependency "d"`, "config_path", "enabled") + in("dependencies", "paths") + "inputs = " + expr + "\n",
			"stack/terragrunt.stack.hcl": in(`unit "u"`, "source", "path", "values") + in(`stack "s"`, "source", "path", "values"),
		})
		r, err := Scan(top, nil, "production")
		if err != nil || len(r.Touched([]string{"plain/main.tf"})) == 0 {
			t.Errorf("%s gives the error %v, or loses the root", expr, err)
		}
	}
}
