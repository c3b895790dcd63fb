package trip

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// chain is three resources in a row, of which the second runs a command.
func chain(command string) files {
	return files{"main.tf": runs("first", "echo ran >> $OUT/first") +
		runs("second", command, "depends_on = [terraform_data.first]") +
		runs("third", "echo ran >> $OUT/third", "depends_on = [terraform_data.second]")}
}

func TestTheReceiptTellsWhatWasDone(t *testing.T) {
	each(t, files{"main.tf": `resource "terraform_data" "a" { input = 1 }` + "\n" + runs("b", "true")}, func(t *testing.T, x *trip) {
		first := x.deploy().receipt.Execution
		x.commit(files{"main.tf": `resource "terraform_data" "a" { input = 2 }` + "\n" + runs("c", "echo spoken")})
		got := x.deploy().did("update terraform_data.a", "delete terraform_data.b", "create terraform_data.c").says("spoken")
		second := got.receipt.Execution

		equal(t, *first.StateBefore, record.State{})
		equal(t, *second.StateBefore, *first.StateAfter)
		equal(t, second.StateAfter.Lineage, first.StateAfter.Lineage)
		equal(t, second.StateAfter.Serial > first.StateAfter.Serial, true)
		equal(t, strings.Contains(testrig.Read(t, got.receiptFile), "spoken"), false)
		x.run("open", "--receipt", got.receiptFile).exits(65).says("TFSEAL_KEY")
		x.open(got).says("terraform_data.c (local-exec): spoken")
	})
}

func TestAPartialApplyIsToBeRecovered(t *testing.T) {
	each(t, chain("test -e $OUT/fixed"), func(t *testing.T, x *trip) {
		x.plan()
		got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).concludes(record.No, record.NotChecked, record.NotChecked).
			did("create terraform_data.first").says("infra/main.tf:9", "make a new plan").receipt.Execution
		equal(t, listed(got.NotDone), "create terraform_data.second, create terraform_data.third")
		equal(t, got.ExitCode, 1)
		equal(t, got.StateAfter.Serial > 0, true)

		x.repo.Renew()
		x.refused(record.ReasonAlreadyUsed, record.DecisionRecover)

		testrig.Write(t, x.out, files{"fixed": ""})
		x.deploy().did("delete terraform_data.second", "create terraform_data.second", "create terraform_data.third")
		equal(t, x.wrote("first"), "ran\n")
	})
}

func TestAnApplyThatIsOvertakenIsToBeRecovered(t *testing.T) {
	each(t, chain(pause), func(_ *testing.T, x *trip) {
		x.plan()
		apply := x.startApply()
		newer := *x
		newer.repo = x.repo.Clone()
		newer.commit(files{"more.tf": oneResource})
		newer.run("approve", "--working-directory=infra", "--approval", x.approval, "--reviewer=reviewer", "--decision=re-plan").exits(0)
		x.resume()
		apply.wait().ends(record.ReasonSuperseded, record.DecisionRecover).concludes(record.Yes, record.No, record.Yes).says(newer.repo.Head())
	})
}

func TestAPerpetualDiffIsReportedAndFailsOnlyOnRequest(t *testing.T) {
	each(t, files{"main.tf": oneResource + `resource "terraform_data" "restless" { input = timestamp() }`}, func(t *testing.T, x *trip) {
		x.plan()
		got := x.apply().ends("", record.DecisionApply).concludes(record.Yes, record.Yes, record.No).says("still changes terraform_data.restless")
		equal(t, listed(got.receipt.Execution.Diverging), "update terraform_data.restless")

		x.repo.Renew()
		x.plan()
		x.apply("--fail-on-divergence").ends(record.ReasonNotConverged, record.DecisionRecover).concludes(record.Yes, record.Yes, record.No)

		x.repo.Renew()
		x.plan()
		x.apply("--check-convergence=false").ends("", record.DecisionApply).concludes(record.Yes, record.Yes, record.NotChecked)
	})
}

// The backend has no lock and has saved nothing, so the tool would run the plan again.
func TestAnApplyThatWasKilledNeverRunsTwice(t *testing.T) {
	each(t, chain(pause), func(t *testing.T, x *trip) {
		x.useStore(false)
		x.plan()
		apply := x.startApply()
		tool, err := strconv.Atoi(strings.TrimSpace(x.wrote("pid")))
		must(t, err)
		must(t, syscall.Kill(tool, syscall.SIGSTOP)) // so that neither sees the other die
		apply.signal(syscall.SIGKILL)
		<-apply.ended
		_ = syscall.Kill(-tool, syscall.SIGKILL) // the system may have been quicker

		x.resume()
		x.repo.Renew()
		x.refused(record.ReasonAlreadyUsed, record.DecisionRecover).hides("==> init")
		equal(t, x.wrote("first"), "ran\n")
	})
}

func TestAToolThatDiesIsToBeRecovered(t *testing.T) {
	each(t, chain("kill -KILL $PPID"), func(t *testing.T, x *trip) {
		x.plan()
		got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).says("was killed")
		equal(t, got.receipt.Execution.ExitCode, -1)
	})
}

// countsInterrupts stands before the tool. It notes each signal that apply gets,
// and passes on one when $OUT/pass appears.
const countsInterrupts = `#!/bin/sh
[ "$1" = apply ] || exec "$TOOL" "$@"
trap 'echo INT >> $OUT/signals' INT
trap 'echo TERM >> $OUT/signals' TERM
"$TOOL" "$@" &
tool=$!
while [ ! -e $OUT/pass -a ! -e $OUT/go ]; do sleep 0.05; done
kill -INT $tool
wait $tool
`

func TestCancelForwardsExactlyOneInterrupt(t *testing.T) {
	each(t, chain(pause), func(t *testing.T, x *trip) {
		s := x.useStore(true)
		testrig.Write(t, x.out, files{x.tool.Name: countsInterrupts})
		x.env = append(x.env, "TOOL="+x.tool.Path)
		x.tool.Path = filepath.Join(x.out, x.tool.Name)
		x.plan()

		apply := x.startApply()
		apply.awaitOutput("terraform_data.first: finished creating") // progress is shown as it happens
		apply.signal(syscall.SIGINT)
		apply.awaitFile("signals")
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
			apply.signal(signal)
		}
		testrig.Write(t, x.out, files{"pass": ""})

		got := apply.wait().ends(record.ReasonFailed, record.DecisionRecover).did("create terraform_data.first")
		equal(t, x.wrote("signals"), "INT\n")
		equal(t, got.receipt.Execution.Interrupted, true)
		equal(t, s.now().lock, "")
		equal(t, strings.Contains(s.now().state, `"first"`), true)
		equal(t, x.wrote("third"), "")
	})
}

func TestACancelledPlanSealsNothing(t *testing.T) {
	each(t, files{"main.tf": copies("main.tf")}, func(t *testing.T, x *trip) {
		s := x.useStore(true)
		x.useWritingProvider(pause)
		plan := x.start(x.args("plan"))
		plan.awaitFile("paused")
		plan.signal(syscall.SIGTERM)
		x.resume()
		plan.wait().exits(1)
		equal(t, s.now().lock, "")
		if kept, _ := os.ReadDir(x.bundle); len(kept) > 0 {
			t.Errorf("the bundle holds %v", kept)
		}
	})
}

func TestStateThatCannotBeSavedIsKeptEncrypted(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"in errored.tfstate": "true",
		// Where the tool cannot write that file either, it prints the state.
		"nowhere": "mkdir errored.tfstate",
	} {
		t.Run(name, func(t *testing.T) {
			each(t, files{"main.tf": runs("a", command, `input = sensitive("only-in-state")`)}, func(t *testing.T, x *trip) {
				s := x.useStore(true)
				x.plan()
				s.change(func(s *storeState) { s.full = true })
				got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).says("state push errored.tfstate").hides("only-in-state", "schema_version")

				kept, err := age.Decrypt(strings.NewReader(testrig.Read(t, got.receipt.Execution.RescuedState)), x.key)
				must(t, err)
				state, err := io.ReadAll(kept)
				must(t, err)
				testrig.Write(t, x.out, files{"errored.tfstate": string(state)})
				s.change(func(s *storeState) { s.full = false })
				x.bare("state", "push", filepath.Join(x.out, "errored.tfstate"))
				equal(t, x.bare("state", "list"), "terraform_data.a")
			})
		})
	}
}

func TestPrintedStateOutlivesAFailedRescue(t *testing.T) {
	each(t, files{"main.tf": runs("a", "mkdir errored.tfstate")}, func(t *testing.T, x *trip) {
		s := x.useStore(true)
		x.plan()
		s.change(func(s *storeState) { s.full = true })
		testrig.Write(t, x.bundle, files{"rescued": "a file where the folder belongs"})
		where := x.apply().ends(record.ReasonFailed, record.DecisionRecover).receipt.Execution.RescuedState
		file, _, _ := strings.Cut(where, " on this machine only")
		equal(t, strings.Contains(testrig.Read(t, file), `"terraform_data"`), true)
	})
}

// Terraform 1.16 sends this event for an action with on_failure = continue, and exits with 0.
func TestAnActionThatFailedIsNoCompleteApply(t *testing.T) {
	one(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.wrapTool(`[ "$1" = apply ] && echo '{"type":"action_errored","hook":{"action":{"addr":"action.aws_lambda_invoke.migrate"}}}'`)
		x.plan()
		got := x.apply().ends(record.ReasonFailed, record.DecisionRecover).concludes(record.No, record.NotChecked, record.NotChecked).did("create terraform_data.a")
		equal(t, listed(got.receipt.Execution.NotDone), "invoke action.aws_lambda_invoke.migrate")
	})
}

func TestAnInterruptDuringShowSaysNothingAboutThePlan(t *testing.T) {
	one(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.wrapTool(`[ "$1" = show -a -e $OUT/applying ] && { ` + pause + `; }`)
		x.plan()
		testrig.Write(t, x.out, files{"applying": ""})
		apply := x.startApply()
		apply.signal(syscall.SIGINT)
		apply.wait().ends(record.ReasonFailed, record.DecisionHold).says("cancelled").hides("review made again")
		x.resume()
		x.apply().applied()
	})
}

func TestTheResultComesBeforeTheConvergencePlanEnds(t *testing.T) {
	one(t, files{"main.tf": oneResource}, func(_ *testing.T, x *trip) {
		x.wrapTool(`[ "$1" = plan -a -s $OUT/state.tfstate ] && { ` + pause + `; }`)
		x.plan()
		apply := x.startApply()
		apply.awaitOutput("infra: the plan was applied")
		x.resume()
		apply.wait().applied()
	})
}
