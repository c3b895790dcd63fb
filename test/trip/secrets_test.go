package trip

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// The tools do not mark terraform_data's output, so they print all of this themselves.
const leaky = `variable "secret" { sensitive = true }
resource "terraform_data" "holder" { input = var.secret }
resource "terraform_data" "keyed" { for_each = toset([nonsensitive(var.secret)]) }
output "copy" { value = terraform_data.holder.output }
resource "terraform_data" "talker" {
  depends_on = [terraform_data.keyed]
  provisioner "local-exec" {
    command     = "echo \"said $A\"; printf %s \"$A\" | base64; test ! -e $OUT/fail"
    environment = { A = terraform_data.holder.output }
  }
}
`

func TestSecretsStayOutOfOutputAndRecords(t *testing.T) {
	const secret = `mark3r<&"\ é>t41l`
	forms := []string{"mark3r", "t41l", "bWFyazNy"}
	each(t, files{"main.tf": leaky}, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{"fail": ""})
		x.env = []string{"TF_LOG=trace"}
		x.plan("--variables=secret=" + secret).hides(forms...)
		x.apply().ends(record.ReasonFailed, record.DecisionRecover).says("said ").hides(forms...)

		x.repo.Renew()
		x.commit(files{"main.tf": strings.Replace(leaky, "test ! -e", "test -e", 1)})
		x.plan("--variables=secret=" + secret).hides(forms...)
		x.apply().applied().says("said ").hides(forms...)

		must(t, filepath.WalkDir(filepath.Dir(x.bundle), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(testrig.Read(t, path), forms[0]) {
				t.Errorf("%s holds the secret", path)
			}
			return err
		}))
	})
}

// No plan knows these, so they can only be left out.
func TestSecretsMadeByApplyStayOutOfOutputAndReceipt(t *testing.T) {
	source := files{"main.tf": needsRandom + `resource "random_password" "a" {
  length  = 24
  special = false
}
resource "random_pet" "named" { prefix = random_password.a.result }
resource "terraform_data" "holder" { input = random_password.a.result }
output "copy" { value = terraform_data.holder.output }`}
	each(t, source, func(t *testing.T, x *trip) {
		got := x.deploy()
		made := regexp.MustCompile(`"result": ?"(\w{24})"`).FindStringSubmatch(x.wrote("state.tfstate"))
		if made == nil {
			t.Fatal("the state holds no password")
		}
		got.hides(made[1])
	})
}

// terraform_data drops the mark, so the tool prints the password in the command's output and in its error.
const spillsAPassword = needsRandom + `resource "random_password" "a" {
  length  = 24
  special = false
}
resource "terraform_data" "holder" { input = random_password.a.result }
resource "terraform_data" "user" {
  provisioner "local-exec" { command = "echo ${terraform_data.holder.output} | tee $OUT/made; echo spoken; sh $OUT/then" }
}`

func TestAPasswordMadeByAFailingApplyIsHidden(t *testing.T) {
	each(t, files{"main.tf": spillsAPassword}, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{"then": "exit 1"})
		x.plan()
		got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).says("spoken", "Error running command")
		made := strings.TrimSpace(x.wrote("made"))
		equal(t, len(made), 24)
		got.hides(made)
		x.open(got).says("Error running command").hides(made)
	})
}

func TestWhatTheToolSaidIsWithheldIfItsSecretsCannotBeLearnt(t *testing.T) {
	one(t, files{"main.tf": spillsAPassword}, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{"then": "exit 1"})
		x.wrapTool(`[ "$1" = state ] && { echo 'Error: No answer' >&2; exit 1; }`)
		x.plan()
		got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).says("infra/main.tf:12", "tfseal open --receipt")
		got.hides(strings.TrimSpace(x.wrote("made")), "spoken")
		x.open(got).says("spoken", "Error running command")
	})
}

func TestTheToolSeesNoTokenAndNoKey(t *testing.T) {
	each(t, files{"main.tf": runs("a", "env > $OUT/env")}, func(t *testing.T, x *trip) {
		x.env = []string{"KEPT=for-providers", "TFSEAL_KEY=" + x.key.String()}
		for _, name := range []string{"GITHUB_TOKEN", "INPUT_GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "GITHUB_OUTPUT", "GITHUB_ENV"} {
			x.env = append(x.env, name+"=withheld")
		}
		x.deploy()
		if env := x.wrote("env"); !strings.Contains(env, "KEPT=for-providers") || strings.Contains(env, "withheld") || strings.Contains(env, "AGE-SECRET") {
			t.Errorf("a provisioner's environment is\n%s", env)
		}
	})
}

// asAction runs a command in this process with the action's log and inputs, and returns the log.
func (x *trip) asAction(command func(*local.Session, context.Context) error, inputs map[string]string) (log string, err error) {
	x.t.Helper()
	inputs["working-directory"], inputs["terraform-path"] = x.repo.Path("infra"), x.tool.Path
	in, err := options.Parse(func(name string) string { return inputs[name] })
	must(x.t, err)
	var out bytes.Buffer
	env, _ := x.machine()
	sys := flow.NewSystem("test", env, actions.New(func(string) string { return "" }, &out))
	err = command(&local.Session{Sys: sys, In: in, Out: new(bytes.Buffer)}, x.t.Context())
	return out.String(), err
}

func TestTheToolCannotIssueAWorkflowCommand(t *testing.T) {
	source := files{
		"shout.sh": `printf '::set-env name=A::forged\n  ::add-mask::forged\nx\r::error::forged\nx ##[error]forged\n%s\n' "$TOKEN"; exit 1`,
		"main.tf": `resource "terraform_data" "key" { for_each = toset(["\n::warning::forged"]) }
check "c" {
  assert {
    condition     = path.module == ""
    error_message = "First.\n::notice::forged\n##[group]forged"
  }
}
` + runs("a", "sh shout.sh", "depends_on = [terraform_data.key]"),
	}
	each(t, source, func(t *testing.T, x *trip) {
		inputs := map[string]string{"terraform-env": "TOKEN=from-terraform-env"}
		planLog, err := x.asAction(func(s *local.Session, ctx context.Context) error { return s.Plan(ctx, x.bundle) }, inputs)
		must(t, err)
		x.approve()
		x.repo.Renew()
		applyLog, err := x.asAction(func(s *local.Session, ctx context.Context) error {
			return s.Apply(ctx, local.Paths{Bundle: x.bundle, Approval: x.approval})
		}, inputs)
		equal(t, err != nil, true)

		log := planLog + applyLog
		own := regexp.MustCompile(`^::(group::(init|plan|apply|output of provisioners in) infra$|endgroup::$|(error|warning) file=infra/main.tf,line=\d+,title=)`)
		for line := range strings.FieldsFuncSeq(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") && !own.MatchString(line) || strings.Contains(line, "##[") {
				t.Errorf("the runner would obey %q", line)
			}
		}
		job{Result: testrig.Result{Stdout: log}, t: t}.hides("from-terraform-env").
			says("set-env name=A::forged", "::group::apply infra\n", "::error file=infra/main.tf,line=10,", "::warning file=infra/main.tf,line=4,")
	})
}
