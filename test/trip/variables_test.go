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

// tells is a resource that writes an expression's value, as apply sees it, to $OUT/told.
func tells(expression string) string {
	return `resource "terraform_data" "told" {
  provisioner "local-exec" {
    command     = "printf %s \"$VALUE\" > $OUT/told"
    environment = { VALUE = ` + expression + ` }
  }
}
`
}

const manyTypes = `variable "text" {}
variable "lines" { type = string }
variable "size" { type = number }
variable "on" { type = bool }
variable "zones" { type = set(string) }
variable "tags" { type = object({ team = string, tier = optional(number, 3) }) }
variable "loose" { type = any }
variable "filed" {}
variable "absent" { default = null }
`

func TestValuesArriveWhole(t *testing.T) {
	source := files{
		"main.tf":     manyTypes + tells("jsonencode([var.text, var.lines, var.size, var.on, var.zones, var.tags, var.loose, var.filed, var.absent])"),
		"a, b.tfvars": "filed = \"from the file\"\ntext = \"overridden\"",
	}
	each(t, source, func(t *testing.T, x *trip) {
		x.deploy("--var-file=a, b.tfvars", `--variables=text=a, b = "c" 'd' $HOME ${x} %{y} \n é`, "--variables=lines<<END\none\n\n  two\nEND",
			"--variables=size=9007199254740993\non=true", `--variables=zones=["b", "a", "b"]`, `--variables=tags={team = "x,y"}`, `--variables=loose=[1, "a"]`)
		equal(t, x.wrote("told"),
			`["a, b = \"c\" 'd' $HOME ${x} %{y} \\n é","one\n\n  two",9007199254740993,true,["a","b"],{"team":"x,y","tier":3},[1,"a"],"from the file",null]`)
	})
}

func TestBadVariablesAreNamed(t *testing.T) {
	each(t, files{"main.tf": `variable "zones" { type = list(string) }`}, func(_ *testing.T, x *trip) {
		x.tryPlan("--variables=zone=private-value").exits(64).says(`declares no variable "zone"`).hides("private-value")
		x.tryPlan("--variables=zones=private-value").exits(64).says(`the type of "zones"`).hides("private-value")
		x.tryPlan("--var-file=missing.tfvars").exits(64).says("missing.tfvars")
		x.tryPlan().exits(1).says("No value for required variable")
	})
}

func TestNothingAtApplyChangesAPlannedVariable(t *testing.T) {
	source := files{"main.tf": "variable \"left\" { default = \"default\" }\nvariable \"set\" {}\n" + tells(`"${var.left} ${var.set}"`)}
	each(t, source, func(t *testing.T, x *trip) {
		x.env = []string{"TF_VAR_set=planned"}
		x.plan()
		testrig.Write(t, x.out, files{"late.tfvars": "left = \"file\"\nset = \"file\""})
		x.env = []string{"TF_VAR_left=env", "TF_VAR_set=env", "TF_CLI_ARGS=-input=false", "TF_CLI_ARGS_apply=-var=left=args -state-out=else.tfstate"}
		x.apply("--variables=left=input\nset=input", "--var-file", filepath.Join(x.out, "late.tfvars")).applied()
		equal(t, x.wrote("told"), "default planned")
		equal(t, strings.Contains(x.wrote("state.tfstate"), `"told"`), true)
	})
}

func TestAVariableFileOfThePlanJobIsNotNeededAgain(t *testing.T) {
	each(t, files{"main.tf": "variable \"a\" {}\n" + tells("var.a")}, func(t *testing.T, x *trip) {
		file := filepath.Join(x.out, "job.tfvars")
		testrig.Write(t, x.out, files{"job.tfvars": `a = "planned"`})
		x.plan("--var-file", file)
		must(t, os.Remove(file))
		x.apply().applied()
		equal(t, x.wrote("told"), "planned")
	})
}

func TestEphemeralVariablesAreGivenAgain(t *testing.T) {
	source := files{"main.tf": "variable \"token\" { ephemeral = true }\nvariable \"other\" { ephemeral = true }\n" + tells(`"${var.token} ${var.other}"`)}
	each(t, source, func(t *testing.T, x *trip) {
		x.env = []string{"TF_VAR_other=other-of-plan"}
		x.plan("--variables=token=token-of-plan").hides("token-of-plan", "other-of-plan")

		x.env = []string{"TF_VAR_other=other-of-apply"}
		x.refused(record.ReasonFailed, record.DecisionHold).says("token")
		x.repo.Renew()
		x.apply("--variables=token=token-of-apply").applied().hides("token-of-apply", "other-of-apply")
		equal(t, x.wrote("told"), "token-of-apply other-of-apply")
	})
}

// OpenTofu reads these variables in init, before there is a plan to ask.
func TestVariablesThatFindModulesAndStateTravelWithThePlan(t *testing.T) {
	t.Parallel()
	for _, tool := range []testrig.Tool{testrig.Find(t, testrig.OpenTofu), testrig.Oldest(t, testrig.OpenTofu)} {
		x := newTrip(t, tool, files{
			"backend.tf":        "variable \"state\" { default = \"other\" }\nterraform {\n  backend \"local\" { path = \"@OUT@/${var.state}.tfstate\" }\n}\n",
			"main.tf":           "variable \"flavour\" {}\nmodule \"m\" { source = \"./${var.flavour}\" }\n",
			"plain/main.tf":     oneResource,
			"elaborate/main.tf": "",
		})
		x.env = []string{"TF_VAR_state=state"}
		x.plan("--variables=flavour=plain")
		x.env = []string{"TF_VAR_flavour=elaborate"}
		x.apply().applied().did("create module.m.terraform_data.a")
		equal(t, strings.Contains(x.wrote("state.tfstate"), "module.m"), true)
	}
}

const encrypted = `variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
    plan { method = method.aes_gcm.m }
  }
}
variable "value" {}
resource "terraform_data" "a" { input = sensitive(var.value) }
`

func TestOpenTofusOwnEncryption(t *testing.T) {
	t.Parallel()
	const passphrase = "correct horse battery staple"
	for _, tool := range []testrig.Tool{testrig.Find(t, testrig.OpenTofu), testrig.Oldest(t, testrig.OpenTofu)} {
		t.Run(tool.Version, func(t *testing.T) {
			t.Parallel()
			x := newTrip(t, tool, files{"main.tf": encrypted})
			x.key = nil
			x.plan("--variables=passphrase="+passphrase, "--variables=value=kept-from-readers").hides(passphrase)
			for _, secret := range []string{passphrase, "kept-from-readers"} {
				if strings.Contains(testrig.Read(t, x.bundle, bundle.PlainPayload), secret) {
					t.Errorf("the payload gives away %q, which OpenTofu encrypted", secret)
				}
			}

			x.refused(record.ReasonReview, record.DecisionHold, "--variables=passphrase=a wrong one, long enough").says("decryption failed")
			x.repo.Renew()
			x.env = []string{"TF_VAR_passphrase=" + passphrase}
			x.apply().applied().hides(passphrase)
			equal(t, strings.Contains(x.wrote("state.tfstate"), "encrypted_data"), true)
		})
	}
}

func TestModesOfPlanning(t *testing.T) {
	source := files{"main.tf": `resource "terraform_data" "a" { for_each = toset(["x, y", "z"]) }` + "\noutput \"o\" { value = 1 }\n"}
	each(t, source, func(_ *testing.T, x *trip) {
		const first, second = `terraform_data.a["x, y"]`, `terraform_data.a["z"]`
		x.deploy("--target", first, "--parallelism=1").did("create " + first)
		x.env = []string{"TF_CLI_ARGS_plan=-destroy"}
		x.deploy("--replace", first).did("delete "+first, "create "+first, "create "+second)
		x.deploy("--destroy", "--target", second).did("delete " + second)
		x.deploy("--destroy").did("delete " + first)
	})
}

func TestRefreshOnlyRecordsDriftAndMendsNothing(t *testing.T) {
	each(t, files{"main.tf": copies("main.tf")}, func(t *testing.T, x *trip) {
		x.deploy()
		must(t, os.Remove(filepath.Join(x.out, "copy")))
		x.deploy("--refresh-only").did()
		equal(t, x.wrote("copy"), "")
		equal(t, x.bare("state", "list"), "")
	})
}

func TestPlansThatChangeOnlyTheState(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.deploy()
		const renamed = "resource \"terraform_data\" \"b\" {}\n"
		for _, step := range []struct{ source, state string }{
			{renamed + "moved {\n  from = terraform_data.a\n  to = terraform_data.b\n}", `"name":"b"`},
			{renamed + `output "o" { value = "shown" }`, `"value":"shown"`},
			{"removed {\n  from = terraform_data.b\n  lifecycle { destroy = false }\n}", `"resources":[]`},
			{oneResource + "import {\n  to = terraform_data.a\n  id = \"adopted\"\n}", `"id":"adopted"`},
		} {
			x.commit(files{"main.tf": step.source})
			x.plan()
			shown, err := x.sealed().Review()
			must(t, err)
			x.apply().applied().did()
			x.repo.Renew()
			if state := strings.Join(strings.Fields(x.wrote("state.tfstate")), ""); !shown.Changes || !strings.Contains(state, step.state) {
				t.Errorf("changes: %t, and the state is %s, after\n%s", shown.Changes, state, step.source)
			}
		}
	})
}

func TestInvokedActionsAreInTheReceipt(t *testing.T) {
	t.Parallel()
	x := newTrip(t, testrig.Find(t, testrig.Terraform), files{"main.tf": needsLocal + `action "local_command" "a" {
  config {
    command   = "sh"
    arguments = ["-c", "echo ran > $OUT/ran"]
  }
}
resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.a]
    }
  }
}`})
	x.deploy().did("create terraform_data.a", "invoke action.local_command.a")
	equal(t, x.wrote("ran"), "ran\n")
}

func TestEncryptionSetUpInTheEnvironment(t *testing.T) {
	t.Parallel()
	_, settings, _ := strings.Cut(encrypted, "encryption {")
	settings, _, _ = strings.Cut(settings, "\n  }\n}")
	for _, tool := range []testrig.Tool{testrig.Find(t, testrig.OpenTofu), testrig.Oldest(t, testrig.OpenTofu)} {
		x := newTrip(t, tool, files{"main.tf": "variable \"passphrase\" {}\n" + oneResource})
		x.env = []string{"TF_ENCRYPTION=" + settings + "\n", "TF_VAR_passphrase=correct horse battery staple"}
		x.deploy()
		equal(t, strings.Contains(x.wrote("state.tfstate"), "encrypted_data"), true)
	}
}

func TestAConstantVariableThatFindsAModuleTravelsWithThePlan(t *testing.T) {
	t.Parallel()
	x := newTrip(t, testrig.Find(t, testrig.Terraform), files{
		"main.tf":       "variable \"flavour\" { const = true }\nmodule \"m\" { source = \"./${var.flavour}\" }\n",
		"plain/main.tf": oneResource,
	})
	x.deploy("--variables=flavour=plain").did("create module.m.terraform_data.a")
}

func TestACarriedVariableFileServesApplyToo(t *testing.T) {
	each(t, files{"main.tf": "variable \"token\" { ephemeral = true }\n" + tells("var.token")}, func(t *testing.T, x *trip) {
		x.edit(files{"made.tfvars": `token = "made-before-the-plan"`})
		x.deploy("--var-file=made.tfvars", "--carry=made.tfvars").hides("made-before-the-plan")
		equal(t, x.wrote("told"), "made-before-the-plan")
	})
}
