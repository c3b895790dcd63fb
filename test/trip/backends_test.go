package trip

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

func TestWorkspaces(t *testing.T) {
	each(t, files{"main.tf": tells("terraform.workspace")}, func(t *testing.T, x *trip) {
		x.tryPlan("--workspace=staging").exits(1).says(`"staging" is not among`, "create-workspace")
		x.env = []string{"TF_WORKSPACE=stagin"}
		x.tryPlan().exits(1).says(`"stagin" is not among`)
		x.env = nil
		x.plan("--workspace=staging", "--create-workspace")

		// OpenTofu would apply this plan in whichever empty workspace is selected.
		x.refused(record.ReasonWorkspace, record.DecisionHold, "--workspace=default").says("staging", "default")
		x.refused(record.ReasonWorkspace, record.DecisionHold, "--workspace=missing").says("staging", "missing")
		x.env = []string{"TF_WORKSPACE=default"}
		x.refused(record.ReasonWorkspace, record.DecisionHold)

		x.env = nil
		x.repo.Renew()
		x.apply().applied()
		equal(t, x.wrote("told"), "staging")
		equal(t, x.wrote("state.tfstate"), "")
	})
}

func TestAStalePlanIsRefused(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.plan()
		x.bare("apply", "-auto-approve")
		x.refused(record.ReasonStale, record.DecisionReplan).says("no state")

		x.repo.Renew()
		x.plan("--replace=terraform_data.a")
		x.bare("taint", "terraform_data.a")
		got := x.refused(record.ReasonStale, record.DecisionReplan)
		now, check := got.receipt.Execution.StateBefore, got.receipt.Checks.Failed()[0]
		equal(t, check.Expected, fmt.Sprintf("lineage %s, serial %d", now.Lineage, now.Serial-1))
		equal(t, check.Actual, fmt.Sprintf("lineage %s, serial %d", now.Lineage, now.Serial))

		must(t, os.Remove(filepath.Join(x.out, "state.tfstate")))
		x.repo.Renew()
		x.refused(record.ReasonStale, record.DecisionReplan).says("no state")
	})
}

// With its state in the checkout, the tool would create everything once more.
func TestAPlanFromNoStateAppliesOnce(t *testing.T) {
	each(t, files{"backend.tf": "", "main.tf": runs("a", "echo ran >> $OUT/ran")}, func(t *testing.T, x *trip) {
		x.deploy()
		x.refused(record.ReasonAlreadyUsed, record.DecisionReplan)
		equal(t, x.wrote("ran"), "ran\n")
	})
}

// The tool would take a plan with no changes any number of times.
func TestAPlanWithNoChangesAppliesOnce(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(_ *testing.T, x *trip) {
		x.bare("apply", "-auto-approve")
		x.deploy().did()
		x.refused(record.ReasonAlreadyUsed, record.DecisionReplan)
	})
}

func TestASwitchedBackendIsRefused(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		planned := x.useStore(false)
		x.plan()
		x.env = []string{"TF_HTTP_ADDRESS=" + planned.url + "-other"}
		x.refused(record.ReasonBackend, record.DecisionHold).says(planned.url + "-other")

		x.env = []string{"TF_HTTP_ADDRESS=" + planned.url}
		x.repo.Renew()
		x.refused(record.ReasonBackend, record.DecisionHold, "--backend-config=address="+planned.url+"-given").says(planned.url + "-given")
		equal(t, planned.now().state, "")

		x.repo.Renew()
		x.apply().applied()
	})
}

func TestStateIsNeverMigrated(t *testing.T) {
	each(t, files{"backend.tf": "terraform {\n  backend \"local\" {}\n}\n", "main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.plan()
		x.apply().applied()
		x.tryPlan("--destroy").exits(0)
		x.approve()
		must(t, os.RemoveAll(x.repo.Path("infra/.terraform")))
		x.refused(record.ReasonBackend, record.DecisionHold, "--backend-config=path="+filepath.Join(x.out, "state.tfstate"))
	})
}

func TestCredentialsInTheEnvironmentMayRotate(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(_ *testing.T, x *trip) {
		s := x.useStore(true)
		rotate := func(password string) {
			s.change(func(s *storeState) { s.password = password })
			x.env = append(x.env, "TF_HTTP_USERNAME=job", "TF_HTTP_PASSWORD="+password)
		}
		rotate("password-of-plan")
		x.plan().hides("The plan stores")
		rotate("password-of-apply")
		x.apply().applied().hides("password-of-")
	})
}

func TestFrozenCredentialsDrawAWarning(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		x.useStore(true).change(func(s *storeState) { s.password = "frozen-password" })
		x.plan("--backend-config=username=job", "--backend-config=password=frozen-password").
			says("warning: The plan stores the backend's password, username").hides("frozen-password")
		equal(t, strings.Contains(string(x.sealed().Bytes), "frozen-password"), false)
		x.apply().applied().hides("frozen-password")
	})
}

// The tools never configure a provider that has no resource, so any setting will do.
func TestAProviderFedByAStoredVariableDrawsAWarning(t *testing.T) {
	source := files{"main.tf": needsRandom + "variable \"key\" { default = \"\" }\nprovider \"random\" {\n  token = var.key\n}\n" + oneResource}
	each(t, source, func(_ *testing.T, x *trip) {
		x.tryPlan().exits(0).says("warning: The plan stores token of the provider random (main.tf:8)", "Mark var.key ephemeral")
	})
}

func TestAHeldLockIsReportedAndThePlanStaysUsable(t *testing.T) {
	each(t, files{"main.tf": oneResource}, func(t *testing.T, x *trip) {
		s := x.useStore(true)
		x.plan()
		const held = `{"ID":"4f1c-lock","Who":"nightly@runner-7","Operation":"OperationTypeApply","Created":"2026-01-02T03:04:05Z"}`
		s.change(func(s *storeState) { s.lock = held })
		x.refused(record.ReasonLocked, record.DecisionHold, "--lock-timeout=0s").says("lock id 4f1c-lock")
		equal(t, s.now(), storeState{lock: held})

		s.change(func(s *storeState) { s.lock = "" })
		x.repo.Renew()
		x.apply().applied()
	})
}

// rival starts an apply of the same root from another checkout, which keeps the lock until resume.
func (x *trip) rival() *running {
	x.t.Helper()
	rival := *x
	rival.repo, rival.bundle = x.repo.Clone(), x.bundle+"-rival"
	rival.approval = rival.bundle + ".json"
	rival.plan("--workspace", x.sealed().Manifest.Context.Workspace)
	return rival.startApply()
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	database := testrig.Postgres(t, "password-of-database")
	for _, name := range []string{testrig.Terraform, testrig.OpenTofu} {
		t.Run(name, func(t *testing.T) { // in turn: the backend's locks span the database
			x := newTrip(t, testrig.Find(t, name), files{"backend.tf": "terraform {\n  backend \"pg\" {}\n}\n", "main.tf": runs("a", pause)})
			planned := []string{"PG_CONN_STR=" + database, "PG_SCHEMA_NAME=" + name}
			x.env = planned
			x.plan("--workspace=staging", "--create-workspace").hides("password-of-database")
			equal(t, strings.Contains(string(x.sealed().Bytes), "password-of-database"), false)

			x.env = []string{planned[0], "PG_SCHEMA_NAME=other"}
			x.refused(record.ReasonBackend, record.DecisionHold).says("schema=other", "schema="+name).hides("password-of-database")

			x.env = planned
			x.repo.Renew()
			rival := x.rival()
			x.refused(record.ReasonLocked, record.DecisionHold, "--lock-timeout=0s").says("the state is locked")
			x.resume()
			rival.wait().applied().hides("password-of-database")

			x.repo.Renew()
			x.refused(record.ReasonStale, record.DecisionReplan)
		})
	}
}

func TestS3(t *testing.T) {
	t.Parallel()
	bucket := testrig.S3(t)
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		x := newTrip(t, tool, files{"backend.tf": bucket.Backend(tool.Name), "main.tf": oneResource})
		x.env = bucket.Reader.Env()
		x.tryPlan("--lock-timeout=0s").exits(1).says("lock: false").hides("is locked by")
		x.plan("--lock=false")

		x.env = bucket.Writers[0].Env()
		x.refused(record.ReasonBackend, record.DecisionHold, "--backend-config=key=elsewhere").says("key=elsewhere", "key="+tool.Name)
		x.repo.Renew()
		x.apply().applied().hides(bucket.Writers[0].Secret)

		x.repo.Renew()
		x.commit(files{"more.tf": runs("b", pause)})
		x.plan()
		x.env = bucket.Writers[1].Env()
		rival := x.rival()
		host, err := os.Hostname()
		must(t, err)
		x.refused(record.ReasonLocked, record.DecisionHold, "--lock-timeout=0s").says("@"+host, "OperationTypeApply, lock id ")
		x.tryPlan("--lock-timeout=0s").exits(1).says("the state is locked by", "@"+host)
		x.resume()
		rival.wait().applied()

		x.repo.Renew()
		x.refused(record.ReasonStale, record.DecisionReplan)
	})
}
