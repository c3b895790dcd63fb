package trip

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

func onService(h *testrig.HCP, block, workspaces string) string {
	return fmt.Sprintf("terraform {\n  %s {\n    hostname = %q\n    organization = %q\n    workspaces { %s }\n  }\n}\n", block, h.Host, testrig.HCPOrganization, workspaces)
}

func TestHCPTerraformKeepsTheState(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tool, block, workspaces, workspace string }{
		"cloud by name":    {testrig.Terraform, "cloud", `name = "app-blue"`, ""},
		"cloud by tags":    {testrig.OpenTofu, "cloud", `tags = ["app"]`, "app-blue"},
		"remote by name":   {testrig.OpenTofu, `backend "remote"`, `name = "app-blue"`, ""},
		"remote by prefix": {testrig.Terraform, `backend "remote"`, `prefix = "app-"`, "blue"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newTrip(t, testrig.Find(t, c.tool), files{"main.tf": oneResource})
			h := testrig.NewHCP(t)
			x.commit(files{"backend.tf": onService(h, c.block, c.workspaces)})
			x.env = h.Env()
			workspace := "--workspace=" + c.workspace
			x.tryPlan(workspace).exits(1).says("acme/app-blue does not exist")
			h.SetMode("app-blue", "remote")
			x.tryPlan(workspace).exits(1).says(`has the execution mode "remote"`, "set its execution mode to Local")

			h.SetMode("app-blue", "local")
			x.plan(workspace)
			h.SetMode("app-blue", "agent")
			x.refused(record.ReasonFailed, record.DecisionHold).says(`has the execution mode "agent"`)
			equal(t, h.State("app-blue"), "")

			h.SetMode("app-blue", "local")
			x.repo.Renew()
			x.apply().applied().hides(testrig.HCPToken)
			equal(t, strings.Contains(h.State("app-blue"), "terraform_data"), true)
			equal(t, strings.Contains(x.sealed().Manifest.Context.Backend, "organization=acme"), true)
		})
	}
}

func TestAnIdentityThatMayReadOnlyItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	bucket := testrig.S3(t)
	store, err := url.Parse(bucket.Endpoint)
	must(t, err)
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		var restricted atomic.Bool
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if restricted.Load() && r.URL.Path == "/"+bucket.Name+"/"+tool.Name {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			httputil.NewSingleHostReverseProxy(store).ServeHTTP(w, r)
		}))
		t.Cleanup(front.Close)
		guarded := bucket
		guarded.Endpoint = front.URL
		x := newTrip(t, tool, files{"backend.tf": guarded.Backend(tool.Name), "main.tf": oneResource})
		x.env = bucket.Writers[0].Env()

		// The first try must not create the workspace for the second.
		x.tryPlan("--workspace=blue").exits(1).says(`"blue" is not among the backend's (default)`)
		x.tryPlan("--workspace=blue", "--create-workspace").exits(0)
		x.tryPlan("--workspace=bleu").exits(1).says(`"bleu" is not among the backend's (default, blue)`)

		restricted.Store(true)
		x.repo.Renew()
		x.deploy("--workspace=blue")
	})
}

func TestATofuFileIsNeverPassedOver(t *testing.T) {
	t.Parallel()
	x := newTrip(t, testrig.Find(t, testrig.Terraform), files{"main.tf": oneResource, "extra.tofu": `resource "terraform_data" "b" {}`})
	x.tryPlan().exits(64).says("infra/extra.tofu is written for OpenTofu")
	x.tool.Path = ""
	x.deploy().did("create terraform_data.a", "create terraform_data.b")
}

func TestOpenTofuLeavesOutWhatIsExcluded(t *testing.T) {
	each(t, files{"main.tf": oneResource + `resource "terraform_data" "b" {}`}, func(_ *testing.T, x *trip) {
		if x.tool.Name == testrig.Terraform {
			x.tryPlan("--exclude=terraform_data.b").exits(64).says("exclude is an option of OpenTofu")
			return
		}
		x.deploy("--exclude=terraform_data.b").did("create terraform_data.a")
	})
}

func TestALockFileThatIsALinkStaysOne(t *testing.T) {
	each(t, files{"main.tf": needsRandom + `resource "random_pet" "a" {}`, "../shared/main.tf": needsRandom, "../shared/more_override.tf": needsLocal}, func(t *testing.T, x *trip) {
		env, _ := x.machine()
		testrig.MustRun(t, x.repo.Path("shared"), env, x.tool.Path, "init")
		must(t, os.Rename(x.repo.Path("shared/.terraform.lock.hcl"), x.repo.Path("shared/providers.lock")))
		must(t, os.RemoveAll(x.repo.Path("shared/.terraform")))
		must(t, os.Symlink("../shared/providers.lock", x.repo.Path("infra/.terraform.lock.hcl")))
		x.repo.Git("add", ".")
		x.commit(nil)

		x.tryPlan().exits(0)
		equal(t, x.repo.Git("status", "--porcelain", "--untracked-files=no"), "")
		x.approve()
		x.apply().applied()
		equal(t, x.repo.Git("status", "--porcelain", "--untracked-files=no"), "")
	})
}

func TestAPlanThatHoldsItsDirectoryAppliesOnlyThere(t *testing.T) {
	t.Parallel()
	x := newTrip(t, testrig.Find(t, testrig.Terraform), files{"main.tf": needsLocal + "resource \"local_file\" \"x\" {\n  filename = \"${path.cwd}/x\"\n  content = \"x\"\n}\n"})
	x.plan()
	planned := x.repo
	x.repo = planned.Clone()
	x.refused(record.ReasonDirectory, record.DecisionHold).says(planned.Dir, x.repo.Dir)
	x.repo = planned
	x.apply().applied()
	equal(t, testrig.Read(t, planned.Path("infra/x")), "x")
}
