package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/source"
)

const (
	backend  = "terraform {\n backend \"local\" {}\n}\n"
	provider = "provider \"random\" {}\n"
)

func TestScanFindsRoots(t *testing.T) {
	top := newWorkTree(t, map[string]string{
		"plain/main.tf":                     call("../lib") + call("../both") + call("./linked"),
		"json/main.tf.json":                 "{}",
		"tofu/main.tofu":                    "",
		"envs/test/main.tf":                 "",
		"lib/main.tf":                       provider,
		"behind-link/main.tf":               "",
		"both/main.tf":                      backend,
		"modules/unused/main.tf":            "",
		"modules/deployed/main.tf":          backend,
		"examples/bare/main.tf":             "",
		"examples/complete/main.tf":         provider,
		"test/fixtures/a/main.tf":           "",
		"plain/.terraform/modules/m/x.tf":   backend,
		".tfseal-action/examples/a/main.tf": backend,
		"node_modules/a/main.tf":            backend,
		"live/db/terragrunt.hcl":            "",
		"live/app/terragrunt.hcl":           "",
		"live/app/main.tf":                  backend,
		"live/db/.terragrunt-cache/x/a.tf":  backend,
		"broken/main.tf":                    "resource {{",
		"modules/broken/main.tf":            "\nresource {{",
	})
	must(t, os.Symlink("../behind-link", filepath.Join(top, "plain/linked")))
	r := scan(t, top, "")
	equal(t, names(r.Roots), strings.Fields("both broken envs/test examples/complete json live/app modules/deployed plain tofu"))
	equal(t, r.Unlisted, nil)
	if len(r.Problems) != 2 || !strings.HasPrefix(r.Problems[0], "broken/main.tf:1: ") || !strings.HasPrefix(r.Problems[1], "modules/broken/main.tf:2: ") {
		t.Errorf("got problems %q", r.Problems)
	}
}

func TestAFolderThatOthersUseIsNoRoot(t *testing.T) {
	top := newWorkTree(t, map[string]string{
		"infra/main.tf":                  backend + call("git::https://example.com/org/this.git//pinned?ref=v1") + call("../kinds/${var.kind}") + call("..//slashes"),
		"pinned/main.tf":                 "",
		"kinds/a/main.tf":                "",
		"slashes/main.tf":                "",
		"shared/inputs.tf":               "",
		"shared/unused.tf":               provider,
		"common/backend.tf":              backend,
		"dev/main.tf":                    "",
		"dev/backend.tf":                 backend,
		"templates/root/main.tf":         backend,
		"new/{{cookiecutter.name}}/a.tf": "",
		"copy-me/main.tf":                "terraform {\n backend \"s3\" { key = \"CHANGEME/state\" }\n}",
		"email-templates/main.tf":        "",
		"prod/terraform.tfvars":          "",
	})
	for link, target := range map[string]string{"infra/inputs.tf": "../shared/inputs.tf", "prod/main.tf": "../dev/main.tf", "prod/backend.tf": "../common/backend.tf"} {
		must(t, os.Symlink(target, filepath.Join(top, link)))
	}
	r := scan(t, top, "")
	equal(t, names(r.Roots), strings.Fields("dev email-templates infra prod"))
	equal(t, r.Unlisted, strings.Fields("copy-me new/{{cookiecutter.name}} templates/root"))

	r = scan(t, top, "roots: [{path: templates/root}, {path: '*'}]\nignore: [copy-me]")
	equal(t, names(r.Roots), strings.Fields("templates/root dev email-templates infra prod"))
	equal(t, r.Templates, []string{"new/{{cookiecutter.name}}"})
}

func TestAPathThatCannotBeKnownIsNoted(t *testing.T) {
	top := newWorkTree(t, map[string]string{"app/main.tf": `variable "given" {}
variable "optional" { default = null }
locals {
  a = file(var.given)
  b = var.optional == null ? "" : file(var.optional)
  c = file("policies/${var.given}.json")
}`})
	r := scan(t, top, "")
	equal(t, r.Notes(r.Roots...), []string{
		"app/main.tf:4: the file that this reads is not known before the plan. If it is outside app, list it under paths, so that a change to it plans the root.",
	})
	r = scan(t, top, "roots: [{path: app, paths: [data]}]")
	equal(t, r.Notes(r.Roots...), nil)
}

func TestScanFollowsTheFile(t *testing.T) {
	top := newWorkTree(t, map[string]string{"a/main.tf": "", "b/main.tf": "", "scratch/main.tf": "", "modules/m/main.tf": ""})
	r := scan(t, top, "roots: [{path: a}, {path: modules/m}, {path: deleted}]\nignore: [scratch]")
	equal(t, names(r.Roots), []string{"a", "modules/m", "deleted"})
	equal(t, r.Unlisted, []string{"b"})
	equal(t, r.Problems, []string{"deleted: .tfseal.yml lists it as a root, but it has no Terraform files"})
	equal(t, names(r.Touched([]string{"deleted/main.tf"})), []string{"deleted"})
}

const monorepo = `
roots:
  - path: .
  - path: network
    paths: ["policies/**/*.json"]
  - path: app
    environments: [staging, live]
    var-files: [../common.tfvars, "{environment}.tfvars"]
    backend-config: ["../backends/{environment}.hcl", "key=app"]
`

var monorepoFiles = map[string]string{
	"main.tf":             "",
	"network/main.tf":     call("../modules/vpc"),
	"app/main.tf":         call("../modules/service") + call("../modules/deleted"),
	"modules/vpc/main.tf": call("../tags"), "modules/service/main.tf": call("../tags"), "modules/tags/main.tf": "",
	".github/workflows/terraform.yml": "",
}

func TestTouched(t *testing.T) {
	top := newWorkTree(t, monorepoFiles)
	r := scan(t, top, monorepo)
	for changed, want := range map[string]string{
		"network/main.tf":                 "network",
		"network/old.tf app/new.tf":       "network app@staging app@live",
		"modules/vpc/main.tf":             ". network",
		"modules/tags/main.tf":            ". network app@staging app@live",
		"modules/deleted/main.tf":         ". app@staging app@live",
		"app/staging.tfvars":              "app@staging",
		"app/unclaimed.tfvars":            "app@staging app@live",
		"common.tfvars":                   ". app@staging app@live",
		"backends/live.hcl":               ". app@live",
		"policies/a/b.json":               ". network",
		".terraform-version":              ". network app@staging app@live",
		".github/workflows/terraform.yml": "",
		"app/terraform.tfstate":           "",
	} {
		t.Run(changed, func(t *testing.T) {
			paths := strings.Fields(changed)
			touched := names(r.Touched(paths))
			equal(t, touched, strings.Fields(want))
			for _, root := range r.Roots {
				scope, err := source.FindScope(top, root.Dir, r.Options(root))
				must(t, err)
				equal(t, slices.ContainsFunc(paths, scope.Contains), slices.Contains(touched, label(root)))
			}
		})
	}
}

func TestTouchedSince(t *testing.T) {
	r := scan(t, newWorkTree(t, monorepoFiles), monorepo)
	for name, c := range map[string]struct{ now, was, want string }{
		"nothing":       {"", "", ""},
		"a comment":     {"roots:", "# Roots\nroots:", ""},
		"an entry":      {`"key=app"`, `"key=old"`, "app@staging app@live"},
		"a new stage":   {"[staging, live]", "[staging]", "app@live"},
		"a policy":      {"- path: network", "- path: network\n    stateful-types: [terraform_data]", "network"},
		"what can't be": {"- path: network", "- path: network\n    depends-on: [gone]", ". network app@staging app@live"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, names(r.TouchedSince(nil, parse(t, strings.Replace(monorepo, c.now, c.was, 1)))), strings.Fields(c.want))
		})
	}
	equal(t, names(r.TouchedSince(nil, nil)), []string{"network", "app@staging", "app@live"})
}

func BenchmarkThousandRoots(b *testing.B) {
	resource := "resource \"aws_s3_bucket\" \"b%d\" {\n  bucket = \"${var.prefix}-data\"\n  tags = { Owner = var.owner, Path = \"teams/data\" }\n}\n"
	var resources strings.Builder
	for i := range 10 {
		fmt.Fprintf(&resources, resource, i)
	}
	files := map[string]string{"modules/tags/main.tf": ""}
	for i := range 50 {
		files[fmt.Sprintf("modules/m%d/main.tf", i)] = call("../tags") + resources.String()
	}
	var changed []string
	listed := "roots:\n"
	for i := range 1000 {
		dir := fmt.Sprintf("teams/t%d/r%d/", i/20, i)
		files[dir+"backend.tf"] = keeps("s3", fmt.Sprintf(`key = "r%d"`, i)) + reads("s3", fmt.Sprintf(`key = "r%d"`, i/2), "") + provider
		files[dir+"main.tf"] = call(fmt.Sprintf("../../../modules/m%d", i%50)) + call("../../../modules/tags") + resources.String()
		changed = append(changed, fmt.Sprintf("docs/page%d.md", i))
		listed += "  - path: " + dir + "\n"
	}
	top := newWorkTree(b, files)
	changed = append(changed, "modules/m7/main.tf")
	b.Run("found", func(b *testing.B) {
		for b.Loop() {
			equal(b, len(scan(b, top, "").Touched(changed)), 20)
		}
	})
	b.Run("listed in a file that changed", func(b *testing.B) {
		for b.Loop() {
			equal(b, len(scan(b, top, listed).TouchedSince(changed, parse(b, "\n"+listed))), 20)
		}
	})
}

func BenchmarkThousandUnits(b *testing.B) {
	files := map[string]string{"modules/app/main.tf": "", "root.hcl": liveRepository["root.hcl"], "live/account.hcl": liveRepository["live/account.hcl"]}
	for i := range 1000 {
		files[fmt.Sprintf("live/u%d/terragrunt.hcl", i)] = includesRoot + deploys("../../modules/app") + fmt.Sprintf("dependency \"d\" { config_path = \"../u%d\" }", i/2)
	}
	top := newWorkTree(b, files)
	for b.Loop() {
		equal(b, len(graph(scan(b, top, ""))), 999)
	}
}

func call(dir string) string { return "module \"m\" {\n source = \"" + dir + "\"\n}\n" }

func newWorkTree(t testing.TB, files map[string]string) string {
	top := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Join(top, filepath.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o644))
	}
	return top
}

func parse(t testing.TB, text string) *config.File {
	t.Helper()
	file, err := config.Parse([]byte(text))
	must(t, err)
	return file
}

func scan(t testing.TB, top, file string) *Repository {
	t.Helper()
	r, err := Scan(top, parse(t, file), "production")
	must(t, err)
	return r
}

// label gives name@environment, or the name alone in the default environment.
func label(root config.Root) string {
	return strings.TrimSuffix(root.Name+"@"+root.Environment, "@production")
}

func names(roots []config.Root) []string {
	var list []string
	for _, root := range roots {
		list = append(list, label(root))
	}
	return list
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
