package trip

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

func TestTheOldestVersions(t *testing.T) {
	t.Parallel()
	for _, name := range []string{testrig.Terraform, testrig.OpenTofu} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newTrip(t, testrig.Oldest(t, name), files{
				"main.tf":  needsRandom + "variable \"left\" { default = \"default\" }\nvariable \"set\" { type = list(string) }\n" + tells(`"${var.left} ${var.set[0]}"`),
				"pet.tf":   `resource "random_pet" "a" {}`,
				"a.tfvars": `set = ["planned"]`,
			})
			x.plan("--var-file=a.tfvars", "--workspace=staging", "--create-workspace")
			x.refused(record.ReasonWorkspace, record.DecisionHold, "--workspace=default")
			x.env = []string{"TF_VAR_left=changed", `TF_VAR_set=["changed"]`}
			x.repo.Renew()
			x.apply().applied().did("create random_pet.a", "create terraform_data.told")
			equal(t, x.wrote("told"), "default planned")

			x.repo.Renew()
			x.plan("--workspace=staging", "--destroy")
			x.env = append(x.env, "TF_WORKSPACE=staging")
			x.bare("taint", "random_pet.a")
			x.refused(record.ReasonStale, record.DecisionReplan)
		})
	}
}

// Only the tool's current version is on PATH, so the oldest has to be fetched, by both jobs.
func TestApplyFetchesTheVersionThatPlanned(t *testing.T) {
	each(t, files{"main.tf": "terraform {\n  required_version = \"~> 1.9.0\"\n}\n" + oneResource}, func(t *testing.T, x *trip) {
		oldest := testrig.Oldest(t, x.tool.Name)
		mirror := testrig.NewMirror(t, oldest)
		mirror.Publish(oldest.Name, "1.10.0", runtime.GOOS+"_"+runtime.GOARCH, "too new")
		from := []string{"--terraform-mirror", mirror.URL, "--terraform-mirror-key", mirror.Key}
		x.tool.Path = ""

		x.tryPlan("--tool", oldest.Name, from[0], from[1]).exits(1).says("not trusted")
		x.tryPlan(append(from, "--tool", oldest.Name, "--terraform-version=1.9.99")...).exits(69).says("1.9.99", "HTTP 404")
		x.plan(append(from, "--tool", oldest.Name)...).says("Downloading " + oldest.Name + " " + oldest.Version)

		mirror.Publish(oldest.Name, "1.9.50", runtime.GOOS+"_"+runtime.GOARCH, "released meanwhile")
		x.apply(from...).applied().says("Downloading " + oldest.Name + " " + oldest.Version)
	})
}

func TestAVersionFileChoosesTheTool(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.commit(files{map[string]string{"terraform": "../.terraform-version", "tofu": ".opentofu-version"}[x.tool.Name]: x.tool.Version + "\n"})
		x.tool.Path = ""
		x.deploy("--terraform-mirror", testrig.NewMirror(t).URL)
		equal(t, x.sealed().Manifest.Context.Tool, x.tool.Name)
	})
}

func TestAnotherExecutableIsRefused(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.plan()
		x.tool = testrig.Oldest(t, x.tool.Name)
		x.refused(record.ReasonExecutable, record.DecisionHold).hides("==> init")
		x.tool.Path += "-missing"
		x.refused(record.ReasonMissingProgram, record.DecisionHold).says(x.tool.Path)
	})
}

func TestTheWrapperOfTheSetupActionIsPassedOver(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{x.tool.Name: "#!/bin/sh\necho used > $OUT/wrapper\n"})
		must(t, os.Symlink(x.tool.Path, filepath.Join(x.out, x.tool.Name+"-bin")))
		x.env = []string{"PATH=" + x.out + ":" + os.Getenv("PATH")}
		x.tool.Path = x.tool.Name
		x.deploy().did("create terraform_data.a")
		equal(t, x.wrote("wrapper"), "")
	})
}

func TestAPlanThatCannotBeShownIsNotSealed(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{"tool": "#!/bin/sh\n[ $1 = show ] && { echo 'Error: No schema' >&2; exit 1; }\nexec " + x.tool.Path + " \"$@\"\n"})
		x.tool.Path = filepath.Join(x.out, "tool")
		x.tryPlan().exits(1).says("show failed", "No schema")
		if kept, _ := os.ReadDir(x.bundle); len(kept) > 0 {
			t.Errorf("the bundle holds %v", kept)
		}
	})
}

func TestOnlyOpenTofuReadsItsOwnFiles(t *testing.T) {
	each(t, files{"main.tf": tells(`"terraform"`), "main.tofu": "variable \"own\" { default = \"tofu\" }\n" + tells("var.own")}, func(t *testing.T, x *trip) {
		x.deploy()
		equal(t, strings.TrimSpace(x.wrote("told")), x.tool.Name)
	})
}

func TestAnotherProviderProgramIsRefused(t *testing.T) {
	each(t, files{"main.tf": needsRandom + `resource "random_pet" "a" {}`}, func(t *testing.T, x *trip) {
		x.plan()
		config := testrig.CLIConfig(testrig.Providers(t, "providers"))
		override := "provider_installation {\n  dev_overrides {\n    \"registry.terraform.io/hashicorp/random\" = \"" + x.out + "\"\n  }"
		testrig.Write(t, x.out, files{"cli.tfrc": strings.Replace(config, "provider_installation {", override, 1)})
		for variable, named := range map[string]string{
			"TF_CLI_CONFIG_FILE=" + filepath.Join(x.out, "cli.tfrc"): "dev_overrides in " + x.out,
			"TF_REATTACH_PROVIDERS={}":                               "TF_REATTACH_PROVIDERS",
		} {
			x.env = []string{variable}
			x.refused(record.ReasonExecutable, record.DecisionHold).says(named).hides("==> init")
		}
	})
}
