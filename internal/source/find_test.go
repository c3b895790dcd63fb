package source

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

var scopeCases = []struct {
	name    string
	root    string // "envs/app" if empty
	files   files
	options Options
	in, out string // paths, separated by spaces
}{
	{
		name:  "own folder and version files",
		files: files{"envs/app/main.tf": ""},
		in:    "envs/app/scripts/new.sh .terraform-version envs/.tool-versions envs/app/.opentofu-version",
		out:   "envs/app2/main.tf README.md envs/app/terraform.tfstate envs/app/.terraform/x other/.terraform-version",
	},
	{
		name: "modules in every syntax, through a cycle",
		files: files{
			"envs/app/main.tf": "\ufeff" + call("../../m/a"),
			"m/a/x.tofu":       call("../b/"),
			"m/b/x.tf.json":    `{"module": {"c": {"source": "../c"}}}`,
			"m/c/x.tofu.json":  `{"module": [{"a": {"source": "../a"}}, {"d": {"source": "..\\d"}}]}`,
			"m/c/.#swap.tf":    call("../unused"),
			"m/c/y.tf":         "# source = \"../unused\"\n" + call("example/unused/aws"),
		},
		in:  "m/a/file m/b/file m/c/file m/d/main.tf",
		out: "m/unused/main.tf",
	},
	{
		name:  "a source made of locals",
		files: files{"envs/app/a.tofu": call("${local.x}/a"), "envs/app/b.tofu": local(`"../.."`)},
		in:    "a/main.tf",
		out:   "b/main.tf",
	},
	{name: "a computed local source", files: files{"envs/app/a.tofu": call("../../m/${var.x}")}, in: "m/a/main.tf other/main.tf"},
	{name: "locals in a cycle", files: files{"envs/app/a.tofu": call("${local.x}") + local(`"${local.x}${local.x}"`)}, in: "m/a/main.tf"},
	{name: "a computed remote source", files: files{"envs/app/a.tofu": call("git::https://example.com/m?ref=${var.x}")}, out: "m/a/main.tf"},
	{name: "a file that does not parse", files: files{"envs/app/a.tf": "module {{"}, in: "m/a/main.tf"},
	{
		name: "file functions",
		files: files{"envs/app/main.tf": `locals {
			a = file("../../data/a b.txt")
			b = templatefile("${path.module}/../../data/b.tpl", { c = filebase64("${path.root}/../../data/c") })
			d = filesha256(abspath(format("%s/../../data/%s", path.module, "d")))
			e = [for f in fileset("${path.module}/../../sets", "*.json") : f]
			f = file("${path.module}/../../config/${var.env}.yaml")
			g = file(join("/", [path.module, "..", "..", "data", "g"]))
			h = file("/etc/hostname")
		}`},
		in:  "data/b.tpl data/c data/d data/g sets/x.json config/dev.yaml config/eu/dev.yaml",
		out: "data/other sets/x.txt config/README.md etc/hostname envs/other/main.tf",
	},
	{
		name: "path.module is the module's folder, a bare path the root's",
		files: files{
			"envs/app/main.tf": call("../../m/a"),
			"m/a/main.tf":      local(`[file("${path.module}/../one"), file("../two"), file("${path.cwd}/${path.module}/../three")]`),
		},
		in:  "m/one envs/two m/three",
		out: "envs/one m/two envs/three",
	},
	{
		name: "paths that providers and provisioners open",
		files: files{"envs/app/main.tf": `
			data "archive_file" "z" {
			  source_dir  = "${path.module}/../../src"
			  output_path = "${path.module}/../../build/z.zip"
			}
			resource "local_file" "f" { filename = "../../out/f" }
			variable "v" { description = "see ../../docs/v.md" }
			resource "terraform_data" "d" {
			  provisioner "local-exec" { command = "sh '../../bin/run.sh' --in=${path.module}/../../in.txt" }
			}`},
		in:  "src/index.js bin/run.sh in.txt",
		out: "build/z.zip out/f docs/v.md bin/other.sh",
	},
	{
		name: "paths from variable files",
		files: files{
			"envs/app/main.tf":          "variable \"list\" {}\nvariable \"set\" {}\n" + local(`[file(var.list), file("${path.module}/${var.set}")]`),
			"envs/app/terraform.tfvars": `list = "../data/hosts.txt"`, "envs/dev.tfvars": "set = \"../../dev.txt\"\nscript = \"../run.sh\"",
		},
		options: Options{VarFiles: []string{"../dev.tfvars"}},
		in:      "envs/data/hosts.txt dev.txt envs/run.sh",
		out:     "envs/data/other.txt other.txt",
	},
	{
		name: "paths through a module's arguments, locals and path functions",
		files: files{
			"envs/app/main.tf": "module \"m\" {\n source = \"../../m/a\"\n for_each = toset([\"x\", \"y\"])\n name = each.key\n}",
			"m/a/main.tf": `variable "name" {}
			locals {
			  top = dirname(dirname(abspath(path.module)))
			  a   = file("${local.top}/data/${var.name}.txt")
			  b   = [for n in ["one", "two"] : filemd5("${local.top}/each/${n}")]
			  c   = file(data.x.y.z ? "${local.top}/yes" : "${local.top}/no")
			}
			data "archive_file" "z" { source_dir = "${local.top}/src/${var.name}" }`,
		},
		in:  "data/x.txt data/y.txt each/one each/two yes no src/x/index.js",
		out: "data/z.txt each/three maybe src/z/index.js",
	},
	{
		name: "paths in templates and in decoded files",
		files: files{
			"envs/app/main.tf": local(`[templatefile("a.tftpl", { up = "../.." }), file(yamldecode(file("c.yaml")).policy)]`),
			"envs/app/a.tftpl": `${file("${up}/header.txt")}`,
			"envs/app/c.yaml":  "policy: ../../policy.json",
		},
		in:  "header.txt policy.json",
		out: "footer.txt",
	},
	{
		name:  "a default that the workflow may override",
		files: files{"envs/app/main.tf": `variable "env" { default = "dev" }` + "\n" + local(`file("../../config/${var.env}.yaml")`)},
		in:    "config/dev.yaml config/prod.yaml",
		out:   "config/README.md",
	},
	{
		name:  "an override's source",
		files: files{"envs/app/main.tf": call("../../m/a"), "envs/app/override.tf": call("../../m/b")},
		in:    "m/b/main.tf",
		out:   "m/a/main.tf",
	},
	{
		name:  "paths in JSON",
		files: files{"envs/app/main.tf.json": `{"locals": {"n": 1e400, "a": "${file(\"${path.module}/../../a.txt\")}"}}`},
		in:    "a.txt",
		out:   "b.txt",
	},
	{
		name:    "options",
		files:   files{"envs/app/main.tf": ""},
		options: Options{VarFiles: []string{"../common.tfvars"}, BackendFiles: []string{"../../b.hcl"}, Extra: []string{"docs/**/*.json", "charts/*", "tools/"}},
		in:      "envs/common.tfvars b.hcl docs/a/b.json charts/x/values.yaml tools/x",
		out:     "envs/other.tfvars docs/a/b.md",
	},
	{
		name:    "other environments' files",
		files:   files{"envs/app/main.tf": local(`[file("read.tfvars"), basename(path.cwd)]`)},
		options: Options{VarFiles: []string{"./both.tfvars"}, OtherFiles: []string{"dev.tfvars", "both.tfvars", "read.tfvars", "x.auto.tfvars", "terraform.tfvars"}},
		in:      "envs/app/both.tfvars envs/app/read.tfvars envs/app/x.auto.tfvars envs/app/terraform.tfvars",
		out:     "envs/app/dev.tfvars",
	},
	{
		name: "links to files, modules and links",
		files: files{
			"envs/app/provider.tf": "-> ../../hop.tf", "hop.tf": "-> shared/provider.tf", "shared/provider.tf": call("./linked"),
			"envs/app/linked": "-> ../../m/a", "m/a/main.tf": call("../b"),
			"envs/app/loop": "-> loop", "envs/app/here": "-> .", "bin/x.sh": "-> ../real/x",
		},
		options: Options{Extra: []string{"bin/*.sh"}},
		in:      "shared/provider.tf m/a/new.tf m/b/main.tf real/x",
		out:     "shared/other.tf envs/b/main.tf",
	},
	{
		name:  "a root behind a link",
		files: files{"envs/app": "-> ../real/deep/app", "real/deep/app/main.tf": call("../m")},
		in:    "real/deep/app/x real/deep/m/main.tf",
		out:   "envs/m/main.tf",
	},
	{
		name: "nested roots",
		root: ".",
		files: files{
			"main.tf":     call("./called/m") + local(`["sh mentioned/run.sh", "arn:aws:s3:::${var.b}/*", file("${path.module}/x.json")]`),
			"own/main.tf": backend, "cloud/main.tf": "terraform {\n cloud {}\n}", "listed/main.tf": "", "unknown/main.tf": "",
			"called/main.tf": backend, "mentioned/main.tf": backend, "linked/main.tf": backend, "link": "-> linked/data",
			".github/x.yml": "",
		},
		options: Options{OtherRoots: []string{".", "listed"}},
		in:      "unknown/x called/m/main.tf mentioned/run.sh linked/data docs/x",
		out:     "own/x cloud/x listed/x .github/workflows/x.yml .tfseal-action/go.mod",
	},
	{
		name:  "a nested root that a computed path may reach",
		files: files{"envs/app/main.tf": local(`file(var.name)`), "envs/app/own/main.tf": backend},
		in:    "envs/app/own/x",
	},
	{
		name:  "folders with glob characters",
		root:  "[a]/app",
		files: files{"[a]/app/main.tf": local(`[file("../x"), fileset("../set", "*.txt")]`)},
		in:    "[a]/app/y [a]/x [a]/set/y.txt",
		out:   "[a]/z",
	},
	{name: "a module above the top", root: ".", files: files{"main.tf": call("../m"), "../m/main.tf": call("../n")}, in: "../m/x ../n/x", out: "../o/x"},
}

// Contains and Digest must agree: one decides what is planned, the other what is applied.
func TestFindScope(t *testing.T) {
	for _, c := range scopeCases {
		t.Run(c.name, func(t *testing.T) {
			top := newRepository(t, c.files)
			found, err := FindScope(top, cmp.Or(c.root, "envs/app"), c.options)
			must(t, err)
			data, err := json.Marshal(found)
			must(t, err)
			var scope Scope
			must(t, json.Unmarshal(data, &scope))
			for want, names := range map[bool]string{true: c.in, false: c.out} {
				for name := range strings.FieldsSeq(names) {
					before := digest(t, top, scope)
					contains := scope.Contains(name)
					write(t, top, files{name: "changed"})
					if digested := digest(t, top, scope).Digest != before.Digest; contains != want || digested != want {
						t.Errorf("%s: contained %v, digested %v, want %v, in %s", name, contains, digested, want, scope)
					}
				}
			}
		})
	}
}

func TestFindScopeIsSmall(t *testing.T) {
	top := newRepository(t, files{
		"app/main.tf":     call("./m") + call("../m") + local(`[file("a b.txt"), file("../a b.txt"), "10.0.0.0/8"]`),
		"app/sub/main.tf": backend,
	})
	outsider := filepath.Join(t.TempDir(), "x.tfvars")
	scope, err := FindScope(top, filepath.Join(top, "app"), Options{VarFiles: []string{outsider, filepath.Join(top, "x.tfvars")}})
	must(t, err)
	equal(t, scope.String(), ".opentofu-version, .terraform-version, .tool-versions, a b.txt, app, m, x.tfvars (except app/sub)")
}

func TestFindScopeRefuses(t *testing.T) {
	top := newRepository(t, files{"app/main.tf": "", "hidden/main.tf": call("./terraform.tfstate.d/m"), "away": "-> .."})
	for root, want := range map[string]string{
		"absent": `root "absent"`, "app/main.tf": "not a folder", "..": "outside", "away": "outside", "hidden": "cannot be checked",
	} {
		_, err := FindScope(top, root, Options{})
		failsWith(t, err, want)
	}
	for _, extra := range []string{"", "../x", "/etc", "a/["} {
		_, err := FindScope(top, "app", Options{Extra: []string{extra}})
		failsWith(t, err, "extra path")
	}
}

func TestContainsASubmoduleAboveAModule(t *testing.T) {
	scope := including("vendor/modules/network")
	equal(t, []bool{scope.Contains("vendor/modules"), scope.Contains("vendor/other")}, []bool{true, false})
}

func TestProblemsNameTheLineAndNotTheText(t *testing.T) {
	m := ParseModule("app", map[string][]byte{
		"app/a.tf":      []byte("\nlocals { password = \"hunter2 }\n"),
		"app/b.tf.json": []byte(`{"locals": hunter2}`),
	})
	if len(m.Problems) != 2 || !strings.HasPrefix(m.Problems[0], "app/a.tf:2: ") || strings.Contains(strings.Join(m.Problems, ""), "hunter2") {
		t.Errorf("got %q", m.Problems)
	}
}

func FuzzParseModule(f *testing.F) {
	for _, c := range scopeCases {
		for _, text := range c.files {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		top := newRepository(t, files{"a/x.tf": " " + string(text), "a/x.tf.json": " " + string(text)})
		if scope, err := FindScope(top, "a", Options{}); err == nil && !scope.Contains("a/x.tf") {
			t.Errorf("the root's own file is not in %s", scope)
		}
	})
}
