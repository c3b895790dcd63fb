package discover

import (
	"fmt"
	"strings"
	"testing"
)

func keeps(kind, settings string) string {
	return fmt.Sprintf("terraform {\n backend %q {\n%s\n }\n}\n", kind, strings.ReplaceAll(settings, "; ", "\n"))
}

func reads(kind, settings, more string) string {
	return fmt.Sprintf("data \"terraform_remote_state\" \"s\" {\n backend = %q\n config = {\n%s\n }\n%s\n}\n", kind, strings.ReplaceAll(settings, "; ", "\n"), more)
}

// graph gives a line such as "app: data network" for each root that has dependencies.
func graph(r *Repository) []string {
	var lines []string
	for _, root := range r.Roots {
		if upstream := names(r.Upstream(root)); len(upstream) > 0 {
			lines = append(lines, label(root)+": "+strings.Join(upstream, " "))
		}
	}
	return lines
}

func TestEachBackendsStateIsRecognized(t *testing.T) {
	const blue = `workspace = "blue"`
	for name, c := range map[string]struct {
		network, app, workspace string
		unrelated               bool
	}{
		"s3":                    {network: keeps("s3", `bucket = "b"; key = "k"; region = "a"`), app: reads("s3", `bucket = "b"; key = "k"`, "")},
		"another bucket":        {network: keeps("s3", `bucket = "b"; key = "k"`), app: reads("s3", `bucket = "c"; key = "k"`, ""), unrelated: true},
		"another backend":       {network: keeps("s3", `key = "k"`), app: reads("azurerm", `key = "k"`, ""), unrelated: true},
		"another workspace":     {network: keeps("s3", `key = "k"`), app: reads("s3", `key = "k"`, blue), unrelated: true},
		"count = 0":             {network: keeps("s3", `key = "k"`), app: reads("s3", `key = "k"`, "count = 0"), unrelated: true},
		"for_each":              {network: keeps("s3", `key = "b/k"`), app: reads("s3", `key = "${each.key}/k"`, `for_each = toset(["a", "b"])`)},
		"a bucket that is open": {network: keeps("s3", `key = "k"`), app: reads("s3", `bucket = data.x.y.z; key = "k"`, "")},
		"a workspace's key":     {network: keeps("s3", `key = "k"`), workspace: "blue", app: reads("s3", `key = "env:/blue/k"`, "")},
		"gcs":                   {network: keeps("gcs", `prefix = "p/"`), workspace: "blue", app: reads("gcs", `prefix = "p"`, blue)},
		"azurerm":               {network: keeps("azurerm", `key = "k"`), workspace: "blue", app: reads("azurerm", `key = "kenv:blue"`, "")},
		"consul":                {network: keeps("consul", `path = "p"`), app: reads("consul", `path = "p"`, "")},
		"http":                  {network: keeps("http", `address = "https://h/s"`), app: reads("http", `address = "https://u:p@h/s"`, "")},
		"pg":                    {network: keeps("pg", `schema_name = "n"`), app: reads("pg", `schema_name = "n"; conn_str = var.c`, "")},
		"kubernetes":            {network: keeps("kubernetes", `secret_suffix = "n"`), app: reads("kubernetes", `secret_suffix = "n"`, "")},
		"oss":                   {network: keeps("oss", `prefix = "n"`), app: reads("oss", `prefix = "n"; key = "terraform.tfstate"`, "")},
		"no backend":            {app: reads("local", `path = "${path.module}/../network/terraform.tfstate"`, "")},
		"a local workspace":     {workspace: "blue", app: reads("local", `path = "../network/terraform.tfstate.d/blue/terraform.tfstate"`, "")},
		"cloud":                 {network: "terraform {\n cloud {\n workspaces { name = \"n\" }\n }\n}", app: reads("remote", `workspaces = { name = "n" }`, "")},
		"tfe_outputs":           {network: keeps("remote", `workspaces { prefix = "n-" }`), workspace: "blue", app: `data "tfe_outputs" "n" { workspace = "n-blue" }`},
	} {
		t.Run(name, func(t *testing.T) {
			file := "roots: [{path: app}, {path: network, workspace: default}]"
			if c.workspace != "" {
				file = strings.Replace(file, "default", c.workspace, 1)
			}
			r := scan(t, newWorkTree(t, map[string]string{"network/main.tf": c.network, "app/main.tf": c.app}), file)
			equal(t, len(graph(r)) == 0, c.unrelated)
			equal(t, r.HasDependents(r.Roots[1]), !c.unrelated)
			equal(t, r.Notes(r.Roots...), nil)
		})
	}
}

func TestDependenciesFollowEachEnvironment(t *testing.T) {
	top := newWorkTree(t, map[string]string{
		"network/main.tf": keeps("s3", ""), "network/dev.hcl": `key = "dev/network"`, "network/live.hcl": `key = "live/network"`,
		"data/main.tf":      keeps("s3", `key = "data"`),
		"dns/main.tf":       keeps("s3", `key = "dns"`),
		"lookup/main.tf":    "variable \"of\" {}\n" + reads("s3", `key = "${var.of}/network"`, ""),
		"app/main.tf":       "variable \"env\" {}\nmodule \"m\" {\n source = \"../lookup\"\n of = var.env\n}\n" + reads("s3", `key = "data"`, "workspace = terraform.workspace"),
		"app/dev.tfvars":    `env = "dev"`,
		"app/live.tfvars":   `env = "live"`,
		"json/main.tf.json": `{"data": {"terraform_remote_state": {"s": {"backend": "s3", "config": {"key": "${\"dns\"}"}}}}}`,
		"unknown/main.tf":   reads("s3", "key = var.key", ""),
	})
	r := scan(t, top, `roots:
  - {path: network, environments: [dev, live], backend-config: ["{environment}.hcl", "bucket=b"]}
  - {path: data, environments: [dev, live], workspace: "{environment}"}
  - {path: app, environments: [dev, live], workspace: "{environment}", var-files: ["{environment}.tfvars"], depends-on: [dns]}
  - {path: "{dns,json,unknown}"}`)
	equal(t, graph(r), []string{"app@dev: dns data@dev network@dev", "app@live: dns data@live network@live", "json: dns"})
	equal(t, r.Dependencies(r.Roots[2])[2].FoundAt, "lookup/main.tf:2")
	equal(t, r.Notes(r.Roots...), []string{
		"unknown/main.tf:1: the state that it reads depends on values that are not in the repository. If it belongs to this repository, name its root under depends-on for unknown.",
	})
}

func TestRootsThatReadEachOtherAreInNoOrder(t *testing.T) {
	root := func(own, read string) string {
		return reads("s3", fmt.Sprintf("key = %q", read), "") + keeps("s3", fmt.Sprintf("key = %q", own))
	}
	top := newWorkTree(t, map[string]string{"a/main.tf": root("a", "b"), "b/main.tf": root("b", "a"), "c/main.tf": root("c", "a"), "d/main.tf": root("d", "d")})
	r := scan(t, top, "")
	equal(t, graph(r), []string{"c: a"})
	equal(t, r.Notes(r.Roots[0]), []string{
		"a/main.tf:1: these roots read each other's outputs, so they are planned in no order: a (production) -> b (production) -> a (production). Use depends-on to say which comes first.",
	})

	r = scan(t, top, "roots: [{path: a}, {path: b, depends-on: [a]}]")
	equal(t, graph(r), []string{"b: a"})
	equal(t, r.Notes(r.Roots...), nil)
}
