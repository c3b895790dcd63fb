package trip

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

const (
	rootHCL = `remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "@OUT@/${basename(get_terragrunt_dir())}.tfstate" }
}
`
	includesRoot = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n"
)

// unitTrip has a unit in infra, whose source is module, and one in network. Terragrunt is on PATH.
func unitTrip(t *testing.T, tool string, unit string, more files) *trip {
	t.Helper()
	all := files{
		"../root.hcl":               rootHCL,
		"terragrunt.hcl":            includesRoot + unit,
		"../module/main.tf":         "variable \"text\" { default = \"default\" }\n" + tells("var.text"),
		"../network/terragrunt.hcl": includesRoot,
		"../network/main.tf":        "output \"id\" { value = \"net-1\" }\noutput \"password\" {\n  value = \"hunter2-of-network\"\n  sensitive = true\n}\n",
	}
	for name, content := range more {
		all[name] = content
	}
	x := newTrip(t, testrig.Find(t, tool), all)
	x.repo.Git("rm", "--quiet", "infra/backend.tf")
	x.commit(nil)
	bin := testrig.TempDir(t)
	must(t, os.Symlink(terragrunt(t), filepath.Join(bin, "terragrunt")))
	x.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	return x
}

func terragrunt(t *testing.T) string {
	return filepath.Join(testrig.Set(t, "terragrunt"), "terragrunt")
}

func (x *trip) applyNetwork() {
	env, _ := x.machine()
	testrig.MustRun(x.t, x.repo.Clone().Path("network"), env, terragrunt(x.t.(*testing.T)), "run", "--tf-path", x.tool.Path, "--", "apply", "-auto-approve")
}

func TestAUnitPlansAndApplies(t *testing.T) {
	t.Parallel()
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		x := unitTrip(t, tool.Name, `locals { stamp = run_cmd("echo", "stamp") }
terraform {
  source = "../module"
  extra_arguments "files" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-var", "size=lost", "-var=own=flag", "-lock-timeout=1m"]
    required_var_files = ["${get_repo_root()}/sizes.tfvars"]
  }
  before_hook "build" {
    commands = ["plan"]
    execute  = ["sh", "-c", "echo built > built.txt"]
  }
  after_hook "tell" {
    commands = ["apply"]
    execute  = ["sh", "-c", "cp built.txt $OUT/hooked"]
  }
}
dependency "network" {
  config_path  = "../network"
  mock_outputs = { id = "mock", password = "mock" }
}
inputs = { id = dependency.network.outputs.id, password = dependency.network.outputs.password }
`, files{
			"../sizes.tfvars": `size = "large"`,
			"../module/main.tf": needsRandom + "variable \"id\" {}\nvariable \"size\" {}\nvariable \"own\" {}\nvariable \"password\" {}\n" +
				"resource \"random_pet\" \"a\" { keepers = { note = var.password } }\n" + tells(`"${var.id} ${var.size} ${var.own}"`),
		})
		x.tryPlan().exits(1).says("network has no outputs yet")
		x.applyNetwork()
		x.repo.Renew()
		x.plan().says(`The after_hook "tell" runs a command on apply`, "The run_cmd on line 4").hides("hunter2-of-network")
		m := x.sealed().Manifest
		equal(t, m.Context.Terragrunt.ExecutableDigest, record.Digest([]byte(testrig.Read(t, terragrunt(t)))))
		equal(t, strings.HasSuffix(strings.Join(x.carried(), " "), "/built.txt"), true)

		x.refused(record.ReasonExecutable, record.DecisionHold, "--terragrunt-path="+x.tool.Path)
		x.edit(files{"../sizes.tfvars": `size = "small"`})
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("sizes.tfvars")
		x.repo.Renew()
		x.apply().applied().did("create random_pet.a", "create terraform_data.told").hides("hunter2-of-network")
		equal(t, x.wrote("told"), "net-1 large flag")
		equal(t, x.wrote("hooked"), "built\n")
	})
}

func TestNoPlanRestsOnMockOutputs(t *testing.T) {
	t.Parallel()
	x := unitTrip(t, testrig.Terraform, "", nil)
	x.applyNetwork()
	dependency := func(settings string) string {
		return "dependency \"network\" {\n  config_path = \"../network\"\n" + strings.ReplaceAll(settings, "; ", "\n") + "\n}\n"
	}
	const uses = "terraform { source = \"../module\" }\ninputs = { text = dependency.network.outputs.id }\n"
	const merges = `mock_outputs_merge_strategy_with_state = "shallow"; `
	for settings, refusal := range map[string]string{
		`mock_outputs = { id = "mock" }; enabled = false`:                                  "gives its mocks when it is not enabled",
		`mock_outputs = { id = "mock" }; skip_outputs = get_terraform_command() == "plan"`: "because of skip_outputs",
		merges + `mock_outputs = { id = "mock", new = "mock" }`:                            `would take "new" from mock_outputs`,
	} {
		x.edit(files{"terragrunt.hcl": includesRoot + uses + dependency(settings)})
		x.tryPlan().exits(1).says(refusal)
	}

	x.edit(files{
		"../shared/common.hcl": dependency(merges + `mock_outputs = { new = "mock" }`),
		"terragrunt.hcl":       includesRoot + "terraform { source = \"../module\" }\nlocals { common = read_terragrunt_config(\"../shared/common.hcl\") }\ninputs = { text = local.common.dependency.network.outputs.new }\n",
	})
	x.tryPlan().exits(1).says(`would take "new" from mock_outputs`)

	x.edit(files{"terragrunt.hcl": includesRoot + uses + dependency(merges+`mock_outputs = { id = "mock" }`)})
	x.tryPlan().exits(0)
}

func TestAUnitCannotChangeWhatIsSealed(t *testing.T) {
	t.Parallel()
	x := unitTrip(t, testrig.OpenTofu, "", nil)
	unit := func(settings string) files {
		return files{"terragrunt.hcl": includesRoot + "terraform {\n  source = \"../module\"\n" + strings.ReplaceAll(settings, "; ", "\n") + "\n}\n"}
	}
	x.edit(unit(`extra_arguments "a" {; commands = ["plan"]; arguments = ["-target=terraform_data.told"]; }`))
	x.tryPlan().exits(1).says("give plan the flag -target")

	x.commit(unit(`extra_arguments "a" {; commands = ["apply"]; env_vars = { TF_WORKSPACE = "other" }; }`))
	x.plan()
	x.apply().applied()
	equal(t, strings.Contains(x.wrote("infra.tfstate"), "terraform_data"), true)

	failing := unit("")
	failing["terragrunt.hcl"] += "errors {\n  ignore \"all\" {\n    ignorable_errors = [\".*\"]\n  }\n}\n"
	failing["../module/more.tf"] = runs("b", "exit 1")
	x.commit(failing)
	x.plan()
	x.apply().ends(record.ReasonFailed, record.DecisionRecover)
}

func TestACancelReachesAUnitsToolAtOnce(t *testing.T) {
	t.Parallel()
	x := unitTrip(t, testrig.Terraform, "", chain(pause))
	x.plan()
	apply := x.startApply()
	apply.signal(syscall.SIGINT)
	got := apply.wait().ends(record.ReasonFailed, record.DecisionRecover).did("create terraform_data.first")
	equal(t, got.receipt.Execution.Interrupted, true)
	equal(t, strings.Contains(x.wrote("infra.tfstate"), `"first"`), true)
}

func TestAUnitsErrorQuotesNoValue(t *testing.T) {
	t.Parallel()
	x := unitTrip(t, testrig.Terraform, "locals {\n  a = file(\"a.txt\")\n  b = local.a + 1\n}\n", files{"a.txt": "only-in-the-file"})
	x.tryPlan().exits(1).says("terragrunt render failed", "Invalid operand").hides("only-in-the-file")
}

// The stack takes its unit from one tag, and the unit its module from another.
func TestAStackFromACatalog(t *testing.T) {
	t.Parallel()
	catalog := testrig.NewRepo(t, nil)
	remote := "git::file://" + catalog.Dir
	unit := includesRoot + "terraform { source = \"" + remote + "//module?ref=module\" }\ninputs = { text = values.text }\n"
	publish := func(tag string, content files) {
		catalog.Commit(content)
		catalog.Git("tag", "--force", tag)
	}
	publish("unit", files{"unit/terragrunt.hcl": unit})
	publish("module", files{"module/main.tf": "variable \"text\" {}\n" + tells("var.text"), "module/run.sh": "first"})

	x := unitTrip(t, testrig.Terraform, "", files{
		"../live/terragrunt.stack.hcl": "unit \"app\" {\n  source = \"" + remote + "//unit?ref=unit\"\n  path = \"app\"\n  values = { text = \"from the stack\" }\n}\n",
	})
	mirror := testrig.NewMirror(t)
	mirror.Publish(testrig.Terragrunt, "1.0.6", runtime.GOOS+"_"+runtime.GOARCH, testrig.Read(t, terragrunt(t)))
	x.env = []string{"TFSEAL_CACHE_DIR=" + testrig.TempDir(t)}
	args := []string{"--working-directory=live/.terragrunt-stack/app", "--terraform-mirror", mirror.URL, "--terraform-mirror-key", mirror.Key}
	x.plan(args...).says("Downloading terragrunt 1.0.6")

	publish("unit", files{"unit/terragrunt.hcl": unit + "locals { a = run_cmd(\"touch\", \"" + x.out + "/ran\") }\n"})
	x.refused(record.ReasonSourceDigest, record.DecisionReplan, args...).says("generated unit")
	if _, err := os.Stat(filepath.Join(x.out, "ran")); err == nil {
		t.Error("a command that nobody approved has run")
	}
	publish("unit", files{"unit/terragrunt.hcl": unit})

	publish("module", files{"module/run.sh": "second"})
	x.repo.Renew()
	x.refused(record.ReasonSourceDigest, record.DecisionReplan, args...).says("terraform.source (changed)")

	publish("module", files{"module/run.sh": "first"})
	x.repo.Renew()
	x.apply(args...).applied()
	equal(t, x.wrote("told"), "from the stack")
}
