package trip

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// No scope could be guessed to hold this script.
var runsAFarScript = files{
	"main.tf":        runs("a", `cd .. && sh "$(printf scr)ipts/x"`),
	"../scripts/x":   "echo planned > $OUT/ran",
	"../scripts/old": "",
}

func TestEveryTrackedFileMustBeAsPlanned(t *testing.T) {
	one(t, runsAFarScript, func(t *testing.T, x *trip) {
		x.plan()
		x.edit(files{"../scripts/x": "echo edited > $OUT/ran"})
		must(t, os.Remove(x.repo.Path("scripts/old")))
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("scripts/old (removed), scripts/x (changed)").hides("==> init")
		x.run(x.args("verify")...).exits(42)

		x.repo.Git("checkout", "scripts/old")
		x.repo.Git("update-index", "--assume-unchanged", "scripts/x")
		x.refused(record.ReasonSourceDigest, record.DecisionReplan)

		x.edit(runsAFarScript)
		x.apply().applied()
		equal(t, x.wrote("ran"), "planned\n")
	})
}

func TestAnUncommittedEditMustStayAsPlanned(t *testing.T) {
	one(t, runsAFarScript, func(_ *testing.T, x *trip) {
		x.edit(files{"../scripts/x": "echo edited > $OUT/ran"})
		x.plan()
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("scripts/x (changed)")
		x.edit(files{"../scripts/x": "echo edited > $OUT/ran"})
		x.apply().applied()
	})
}

func TestAnEditWhileInitRunsIsRefused(t *testing.T) {
	one(t, runsAFarScript, func(t *testing.T, x *trip) {
		x.wrapTool(`[ "$1" = init -a -e $OUT/edit ] && echo true >> "$(cat $OUT/edit)"`)
		x.edit(files{"built": "carried"})
		x.plan("--carry=built")
		for file, want := range map[string]string{"../scripts/x": "scripts/x (changed)", "new.sh": "infra/new.sh (added)", "built": "changed (infra/built)"} {
			testrig.Write(t, x.out, files{"edit": file})
			x.apply().exits(42).says("just before apply", want)
			x.repo.Renew()
		}
		equal(t, x.wrote("ran"), "")
		must(t, os.Remove(filepath.Join(x.out, "edit")))
		x.apply().applied()
	})
}

func TestFilesSavedMeanwhileAreNeitherCarriedNorLost(t *testing.T) {
	source := files{"main.tf": copies("function.zip") + runs("a", "sh $OUT/editor; echo mine > function.zip", "depends_on = [local_file.copy]"), "notes.md": ""}
	one(t, source, func(t *testing.T, x *trip) {
		testrig.Write(t, x.out, files{"editor": "echo second >> notes.md"})
		x.useWritingProvider("printf zipped > function.zip; echo first > notes.md; echo TOKEN=private > .env")
		x.tryPlan().exits(0).says("not carried, since the plan does not name them: infra/.env, infra/notes.md")
		equal(t, strings.Join(x.carried(), " "), "infra/function.zip")
		must(t, os.Remove(filepath.Join(x.out, "planning")))
		x.approve()

		x.edit(files{"function.zip": "built again"})
		x.apply("--check-convergence=false").exits(0).says("infra/function.zip was changed during the apply")
		equal(t, x.wrote("copy"), "zipped")
		equal(t, testrig.Read(t, x.repo.Path("infra/notes.md")), "first\nsecond\n")
		equal(t, testrig.Read(t, x.repo.Path("infra/function.zip")), "mine\n")
		aside, _ := filepath.Glob(x.repo.Path(".tfseal/aside/*/infra/function.zip"))
		equal(t, len(aside) == 1 && testrig.Read(t, aside[0]) == "built again", true)
	})
}

func TestLitterDoesNotVoidAnApprovalUnlessThePlanUsesIt(t *testing.T) {
	source := files{"main.tf": runs("a", "sh hook.bak; sh local.sh"), "../.gitignore": "*.bak\nlocal.sh\n.DS_Store\n*.swp\n.idea/\n"}
	one(t, source, func(t *testing.T, x *trip) {
		planned := files{"hook.bak": "true", "local.sh": "true", ".DS_Store": "1", ".main.tf.swp": "1", "caf\xe9.txt": ""}
		x.edit(planned)
		x.tryPlan().exits(0)
		x.approve()
		for name, want := range map[string]string{"hook.bak": "infra/hook.bak (changed)", "local.sh": "infra/local.sh (changed)", "caf\xe9.txt": `"infra/caf\xe9.txt" (changed)`} {
			x.edit(files{name: "false"})
			x.refused(record.ReasonSourceDigest, record.DecisionReplan).says(want)
			x.edit(planned)
		}
		x.edit(files{".DS_Store": "2", ".idea/workspace.xml": "", "main.tf~": ""})
		must(t, os.Remove(x.repo.Path("infra/.main.tf.swp")))
		x.apply().applied()
	})
}

// carryMany returns how many of count carried files the apply found.
func (x *trip) carryMany(count int) string {
	x.t.Helper()
	many := files{}
	for n := range count {
		many[fmt.Sprintf("node_modules/a-package-with-an-ordinary-name-%d/dist/commonjs/internal/file-%d.js", n/100, n)] = ""
	}
	x.edit(many)
	x.deploy("--carry=node_modules")
	return strings.TrimSpace(x.wrote("count"))
}

var countsModules = files{"main.tf": runs("a", "find node_modules -type f | wc -l > $OUT/count")}

func TestANodeModulesCanBeCarried(t *testing.T) {
	one(t, countsModules, func(t *testing.T, x *trip) { equal(t, x.carryMany(14_000), "14000") })
}

func BenchmarkCarryOfManyFiles(b *testing.B) {
	for b.Loop() {
		equal(b, newTrip(b, testrig.Find(b, testrig.Terraform), countsModules).carryMany(100_000), "100000")
	}
}

func TestAPlaceholderForAFileIsRefusedByName(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\nsize 12345\n"
	one(t, files{"main.tf": runs("a", "sh vendor/lib/run.sh"), "site.zip": pointer, "../docs/photo.png": pointer}, func(t *testing.T, x *trip) {
		x.tryPlan().exits(64).says("Git LFS pointer in place of infra/site.zip;")

		library := testrig.NewRepo(t, files{"run.sh": "true"})
		fetch := func(args ...string) {
			x.repo.Git(append([]string{"-c", "protocol.file.allow=always", "submodule"}, args...)...)
		}
		fetch("add", library.Dir, "infra/vendor/lib")
		fetch("add", library.Dir, "tools")
		x.commit(files{"site.zip": "the real thing"})
		fetch("deinit", "--force", "infra/vendor/lib")
		x.tryPlan().exits(64).says("the submodule infra/vendor/lib;")

		fetch("update", "--init")
		x.plan()
		x.edit(files{"../tools/run.sh": "false"})
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("tools (a submodule with changes)")
		fetch("deinit", "--force", "tools")
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says("tools (not fetched here)")
		fetch("update", "--init")
		x.apply().applied()
	})
}

func TestTheActionRefusesAStateThatWouldGoWithTheJob(t *testing.T) {
	one(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		plan := func(s *local.Session, ctx context.Context) error { return s.Plan(ctx, x.bundle) }
		lasting := strings.ReplaceAll(keptLocally, "@OUT@", x.out)
		for _, c := range []struct{ backend, workspace, want string }{
			{"", "", "in the checkout, as terraform.tfstate"},
			{strings.Replace(lasting, "workspace_dir", "# ", 1), "blue", "in the checkout, as terraform.tfstate.d/blue/"},
		} {
			x.repo.Renew()
			x.edit(files{"backend.tf": c.backend})
			_, err := x.asAction(plan, map[string]string{"workspace": c.workspace, "create-workspace": "true"})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
	})
}

func TestTheActionsVerifyLeavesGeneratedFilesToApply(t *testing.T) {
	one(t, files{"main.tf": runs("a", "cat generated version > $OUT/ran"), "version": "", "../lock.json": ""}, func(t *testing.T, x *trip) {
		generated := files{"generated": "a", "version": "b", "../lock.json": "c"}
		x.edit(generated)
		x.plan()
		ends := func(command func(*local.Session, context.Context, local.Paths) error) int {
			_, err := x.asAction(func(s *local.Session, ctx context.Context) error {
				return command(s, ctx, local.Paths{Bundle: x.bundle, Approval: x.approval})
			}, map[string]string{"encryption-key": x.key.String()})
			return exit.Code(err)
		}
		equal(t, ends((*local.Session).Verify), 0)
		equal(t, ends((*local.Session).Apply), 42)
		x.edit(files{"generated": "other"})
		equal(t, ends((*local.Session).Verify), 42)
		x.edit(generated)
		equal(t, ends((*local.Session).Apply), 0)
		equal(t, x.wrote("ran"), "ab")
	})
}
