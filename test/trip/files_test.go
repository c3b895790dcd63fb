package trip

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// useWritingProvider makes the provider local write files while planning, as
// archive_file does: it starts behind a script that does the writing.
func (x *trip) useWritingProvider(script string) {
	x.t.Helper()
	found, err := filepath.Glob(filepath.Join(testrig.Providers(x.t, "providers"), "*/hashicorp/local/*/*/terraform-provider-*"))
	if err != nil || len(found) != 1 {
		x.t.Fatalf("the provider local is %v: %v", found, err)
	}
	name, err := filepath.Rel(testrig.Providers(x.t, "providers"), found[0])
	must(x.t, err)
	mirror := testrig.TempDir(x.t)
	testrig.Write(x.t, mirror, files{
		name:       "#!/bin/sh\nif [ -e $OUT/planning ]; then\n" + script + "\nfi >&2\nexec " + found[0] + "\n",
		"cli.tfrc": testrig.CLIConfig(mirror),
	})
	x.env = append(x.env, "TF_CLI_CONFIG_FILE="+filepath.Join(mirror, "cli.tfrc"))
	testrig.Write(x.t, x.out, files{"planning": ""})
}

func (x *trip) planWriting(script string, args ...string) job {
	x.t.Helper()
	x.useWritingProvider(script)
	planned := x.plan(args...)
	must(x.t, os.Remove(filepath.Join(x.out, "planning")))
	return planned
}

func copies(source string) string {
	return needsLocal + `resource "local_file" "copy" {
  source   = "` + source + `"
  filename = "@OUT@/copy"
}
`
}

func TestFilesMadeWhilePlanningAreCarried(t *testing.T) {
	source := files{"main.tf": copies("build/function.zip") + runs("hook", "../made/.hook > $OUT/hook; readlink latest >> $OUT/hook")}
	each(t, source, func(t *testing.T, x *trip) {
		x.planWriting(`mkdir -p build ../made; printf 'zipped code' > build/function.zip; ln -sf build/function.zip latest
printf '#!/bin/sh\necho ran\n' > ../made/.hook; chmod 750 ../made/.hook`).says("Carried from infra to apply: infra/build/function.zip, infra/latest, made/.hook")
		equal(t, strings.Join(x.carried(), " "), "infra/build/function.zip infra/latest made/.hook")
		equal(t, strings.Contains(testrig.Read(t, x.sealed().PayloadPath()), "zipped code"), false)

		x.apply().applied()
		equal(t, x.wrote("copy"), "zipped code")
		equal(t, x.wrote("hook"), "ran\nbuild/function.zip\n")
		equal(t, x.repo.Git("status", "--porcelain"), "?? infra/.terraform/")
	})
}

func TestACommittedFileThatPlanningRewritesIsCarriedAndNamed(t *testing.T) {
	each(t, files{"main.tf": copies("function.zip"), "function.zip": "old"}, func(t *testing.T, x *trip) {
		x.planWriting("printf new > function.zip").says("infra/function.zip", "tracked file was rewritten")
		equal(t, x.sealed().Manifest.Contents.Verdict, "care")
		x.apply().applied()
		equal(t, x.wrote("copy"), "new")
		equal(t, testrig.Read(t, x.repo.Path("infra/function.zip")), "old")
	})
}

func TestConfigurationThatPlanningRewritesIsRefused(t *testing.T) {
	each(t, files{"main.tf": copies("main.tf")}, func(_ *testing.T, x *trip) {
		x.useWritingProvider("echo >> main.tf")
		x.tryPlan().exits(1).says("infra/main.tf was written to while the plan ran")
	})
}

func TestFilesMadeInADownloadedModuleAreCarried(t *testing.T) {
	each(t, nil, func(t *testing.T, x *trip) {
		module := testrig.NewRepo(t, files{"main.tf": strings.ReplaceAll(copies("${path.module}/function.zip"), "@OUT@", x.out)})
		x.commit(files{"main.tf": `module "m" { source = "git::file://` + module.Dir + `" }`})
		x.planWriting("printf packed > .terraform/modules/m/function.zip")
		equal(t, strings.Join(x.carried(), " "), "infra/.terraform/modules/m/function.zip")
		x.apply().applied()
		equal(t, x.wrote("copy"), "packed")
	})
}

func TestCarryBringsBuildProducts(t *testing.T) {
	source := files{"main.tf": runs("a", "cat '../dist/an app.js' > $OUT/app; ../dist/bin/tool >> $OUT/app", `input = filesha256("../dist/an app.js")`)}
	each(t, source, func(t *testing.T, x *trip) {
		x.tryPlan("--carry=../dist").exits(64).says("matches no file")

		x.edit(files{"../dist/an app.js": "built ", "../dist/bin/tool": "#!/bin/sh\necho once\n"})
		x.plan("--carry=../dist")
		x.edit(files{"../dist/an app.js": "built again, otherwise"})
		x.apply().applied()
		equal(t, x.wrote("app"), "built once\n")
		equal(t, testrig.Read(t, x.repo.Path("dist/an app.js")), "built again, otherwise")
	})
}

// Left to themselves, the tools apply each of these changes, or fail halfway.
func TestChangedSourceIsRefusedBeforeTerraformStarts(t *testing.T) {
	source := files{
		"main.tf": runs("script", "./run.sh") + `module "m" { source = "../modules/m" }
resource "terraform_data" "text" {
  input = [templatefile("../templates/user.tftpl", { id = terraform_data.script.id }), filesha256("data.bin")]
}`,
		"run.sh":                  "#!/bin/sh\ntouch $OUT/ran\n",
		"data.bin":                "1",
		"../templates/user.tftpl": "${id} one",
		"../modules/m/main.tf":    oneResource,
		"../other/main.tf":        oneResource,
	}
	each(t, source, func(t *testing.T, x *trip) {
		x.plan()
		for name, change := range map[string]func(){
			"infra/run.sh (changed)":         func() { x.edit(files{"run.sh": "#!/bin/sh\necho other\n"}) },
			"templates/user.tftpl (changed)": func() { x.edit(files{"../templates/user.tftpl": "${id} two"}) },
			"modules/m/main.tf (changed)":    func() { x.edit(files{"../modules/m/main.tf": "unparsable {"}) },
			"infra/new.auto.tfvars (added)":  func() { x.edit(files{"new.auto.tfvars": "a = 1"}) },
			"infra/data.bin (removed)":       func() { must(t, os.Remove(x.repo.Path("infra/data.bin"))) },
			"infra/data.bin (changed)":       func() { must(t, os.Chmod(x.repo.Path("infra/data.bin"), 0o755)) },
			"infra/override.tf.json (added)": func() { x.edit(files{"override.tf.json": "{}"}) },
		} {
			change()
			x.refused(record.ReasonSourceDigest, record.DecisionReplan).says(name).hides("==> init")
			x.repo.Renew()
		}
		x.edit(files{"../other/untracked.tf": ""})
		x.apply().applied()
	})
}

func TestARemoteModuleThatMovedIsRefused(t *testing.T) {
	each(t, nil, func(t *testing.T, x *trip) {
		module := testrig.NewRepo(t, files{"main.tf": runs("a", "sh .terraform/modules/m/run.sh"), "run.sh": "echo first > $OUT/ran"})
		first := module.Head()
		x.commit(files{"main.tf": `module "m" { source = "git::file://` + module.Dir + `?ref=main" }`})
		x.plan()

		module.Commit(files{"run.sh": "echo second > $OUT/ran"})
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("m (changed)")

		module.Git("reset", "--hard", first)
		x.repo.Renew()
		x.apply().applied()
		equal(t, x.wrote("ran"), "first\n")
	})
}

func TestAnotherDirectoryIsRefusedUnlessAllowed(t *testing.T) {
	each(t, files{"main.tf": runs("a", "cp made $OUT/made")}, func(t *testing.T, x *trip) {
		x.edit(files{"made": "carried"})
		x.plan("--carry=made")
		planned := x.repo.Path("infra")
		x.repo = x.repo.Clone()
		x.refused(record.ReasonDirectory, record.DecisionHold).says(planned, x.repo.Path("infra"), "allow-different-directory")
		x.apply("--allow-different-directory").applied()
		equal(t, x.wrote("made"), "carried")
	})
}

func TestTheToolsOwnFoldersAreNoSource(t *testing.T) {
	each(t, files{"main.tf": needsRandom + `resource "random_pet" "a" {}`, "cache/.keep": ""}, func(_ *testing.T, x *trip) {
		x.env = []string{"TF_DATA_DIR=work", "TF_PLUGIN_CACHE_DIR=" + x.repo.Path("infra/cache")}
		x.tryPlan().exits(0)
		x.approve()
		x.apply().applied()
	})
}

func TestTheToolsOwnFoldersCannotHideSource(t *testing.T) {
	each(t, files{"main.tf": `module "m" { source = "./modules/m" }`, "modules/m/main.tf": oneResource}, func(_ *testing.T, x *trip) {
		x.env = []string{"TF_PLUGIN_CACHE_DIR=" + x.repo.Path("infra/modules"), "TF_DATA_DIR=.."}
		x.plan()
		x.edit(files{"modules/m/main.tf": ""})
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("infra/modules/m/main.tf (changed)")
	})
}

func TestAFailedPlanLeavesNoBundle(t *testing.T) {
	each(t, nil, func(t *testing.T, x *trip) {
		for where, source := range map[string]string{
			"infra/main.tf:2": "\nresource {{",
			"infra/main.tf:3": "\n\noutput \"a\" { value = var.undeclared }",
			// The tools write a plan file even so.
			"infra/main.tf:4": "resource \"terraform_data\" \"a\" {\n  lifecycle {\n    precondition {\n      condition = path.module == \"\"\n      error_message = \"No.\"\n    }\n  }\n}",
		} {
			x.edit(files{"main.tf": source})
			x.tryPlan().exits(1).says("error: " + where)
			if _, err := os.Stat(filepath.Join(x.bundle, bundle.ManifestFile)); err == nil {
				t.Errorf("the fault at %s left a bundle", where)
			}
		}
	})
}
