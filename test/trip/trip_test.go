// Package trip takes saved plans from one machine to another with the tfseal
// binary and real Terraform and OpenTofu. Every command has a new home folder,
// and apply has a fresh checkout.
package trip

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

type files = testrig.Files

// trip is one repository, whose root is in infra, on its way to being applied.
type trip struct {
	t    testing.TB
	tool testrig.Tool
	repo *testrig.Repo
	// out outlives the checkouts. Scripts know it as $OUT, and committed files as @OUT@.
	out string
	// env is added to the environment of the commands that follow.
	env                      []string
	binary, bundle, approval string
	key                      *age.X25519Identity
}

const keptLocally = `terraform {
  backend "local" {
    path          = "@OUT@/state.tfstate"
    workspace_dir = "@OUT@/workspaces"
  }
}
`

// each runs a test with both tools, beside other tests.
func each(t *testing.T, source files, test func(*testing.T, *trip)) {
	t.Parallel()
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) { test(t, newTrip(t, tool, source)) })
}

// one runs a test that does not depend on the tool with Terraform alone.
func one(t *testing.T, source files, test func(*testing.T, *trip)) {
	t.Parallel()
	test(t, newTrip(t, testrig.Find(t, testrig.Terraform), source))
}

// wrapTool runs some shell code before each of the tool's commands. The tool is $TOOL there.
func (x *trip) wrapTool(code string) {
	x.t.Helper()
	testrig.Write(x.t, x.out, files{"bin/" + x.tool.Name: "#!/bin/sh\nTOOL=" + x.tool.Path + "\n" + code + "\nexec $TOOL \"$@\"\n"})
	x.tool.Path = filepath.Join(x.out, "bin", x.tool.Name)
}

// newTrip commits source, which is relative to the root. The state is a file in
// out, unless source has a backend.tf.
func newTrip(t testing.TB, tool testrig.Tool, source files) *trip {
	t.Helper()
	key, err := age.GenerateX25519Identity()
	must(t, err)
	kept := testrig.TempDir(t)
	x := &trip{
		t: t, tool: tool, out: testrig.TempDir(t), binary: testrig.Binary(t), key: key,
		bundle: filepath.Join(kept, "bundle"), approval: filepath.Join(kept, "approval.json"),
	}
	all := files{"backend.tf": keptLocally}
	maps.Copy(all, source)
	x.repo = testrig.NewRepo(t, x.inRoot(all))
	return x
}

func (x *trip) inRoot(source files) files {
	placed := files{}
	for name, content := range source {
		placed[filepath.Join("infra", name)] = strings.ReplaceAll(content, "@OUT@", x.out)
	}
	return placed
}

func (x *trip) commit(source files) { x.repo.Commit(x.inRoot(source)) }

// edit changes the checkout without a commit.
func (x *trip) edit(source files) { testrig.Write(x.t, x.repo.Dir, x.inRoot(source)) }

// machine is the environment of a new job.
func (x *trip) machine() (env []string, temp string) {
	x.t.Helper()
	temp, err := os.MkdirTemp("", "trip-") // short, for the providers' sockets
	must(x.t, err)
	x.t.Cleanup(func() { _ = os.RemoveAll(temp) })
	return append(testrig.Env(x.t, "OUT="+x.out, "TMPDIR="+temp), x.env...), temp
}

// job is how a command ended.
type job struct {
	testrig.Result
	t           testing.TB
	receipt     *record.Receipt
	receiptFile string
}

func (x *trip) run(args ...string) job {
	x.t.Helper()
	env, temp := x.machine()
	got := testrig.Run(x.t, x.repo.Dir, env, x.binary, args...)
	if left, _ := filepath.Glob(filepath.Join(temp, "tfseal-[0-9]*")); len(left) > 0 {
		x.t.Errorf("%s left its private folder %v", args[0], left)
	}
	return job{Result: got, t: x.t}
}

func (x *trip) args(command string, more ...string) []string {
	args := []string{command, "--working-directory=infra", "--bundle=" + x.bundle}
	if x.tool.Path != "" {
		args = append(args, "--terraform-path="+x.tool.Path)
	}
	switch {
	case command != "plan" && x.key != nil:
		args = append(args, "--approval="+x.approval, "--encryption-key="+x.key.String())
	case command != "plan":
		args = append(args, "--approval="+x.approval)
	case x.key != nil:
		args = append(args, "--encryption-recipient="+x.key.Recipient().String())
	}
	return append(args, more...)
}

// tryPlan plans in the checkout as it is.
func (x *trip) tryPlan(args ...string) job {
	x.t.Helper()
	return x.run(x.args("plan", args...)...)
}

// plan plans, approves, and leaves a fresh checkout for apply.
func (x *trip) plan(args ...string) job {
	x.t.Helper()
	planned := x.tryPlan(args...).exits(0)
	x.approve()
	x.repo.Renew()
	return planned
}

func (x *trip) approve(args ...string) {
	x.t.Helper()
	code := record.Code(x.sealed().Seal)
	x.run(append([]string{"approve", "--bundle", x.bundle, "--approval", x.approval, "--reviewer=reviewer", "--comment", code}, args...)...).exits(0)
}

func (x *trip) sealed() *bundle.Bundle {
	x.t.Helper()
	b, err := bundle.Open(x.bundle)
	must(x.t, err)
	return b
}

// apply applies in the checkout as it is.
func (x *trip) apply(args ...string) job {
	x.t.Helper()
	receipt := filepath.Join(x.t.TempDir(), "receipt.json")
	return x.run(x.args("apply", append(args, "--receipt", receipt)...)...).with(receipt)
}

func (j job) with(receipt string) job {
	j.t.Helper()
	j.receiptFile = receipt
	data, err := os.ReadFile(receipt)
	if err == nil {
		j.receipt, err = record.ParseReceipt(data)
	}
	if err != nil {
		j.t.Fatalf("exit code %d and no receipt: %v\n%s", j.Code, err, j.Output())
	}
	return j
}

// open shows the tool's output that an apply's receipt holds.
func (x *trip) open(j job) job {
	x.t.Helper()
	return x.run("open", "--receipt", j.receiptFile, "--encryption-key", x.key.String()).exits(0)
}

// deploy is a whole trip that ends well, and leaves a fresh checkout.
func (x *trip) deploy(planArgs ...string) job {
	x.t.Helper()
	x.plan(planArgs...)
	defer x.repo.Renew()
	return x.apply().applied()
}

// refused applies, and wants a refusal that left the state file alone.
func (x *trip) refused(reason record.Reason, decision record.Decision, args ...string) job {
	x.t.Helper()
	before := x.wrote("state.tfstate")
	got := x.apply(args...).ends(reason, decision).concludes(record.No, record.NotChecked, record.NotChecked)
	if e := got.receipt.Execution; x.wrote("state.tfstate") != before || e != nil && len(e.Done) > 0 {
		x.t.Errorf("a refused apply changed something:\n%s", got.Output())
	}
	return got
}

// bare runs the tool itself, in a checkout of its own.
func (x *trip) bare(args ...string) string {
	x.t.Helper()
	env, _ := x.machine()
	dir := x.repo.Clone().Path("infra")
	testrig.MustRun(x.t, dir, env, x.tool.Path, "init", "-input=false")
	return testrig.MustRun(x.t, dir, env, x.tool.Path, args...)
}

// wrote returns a file of out, or nothing if there is none.
func (x *trip) wrote(name string) string {
	data, _ := os.ReadFile(filepath.Join(x.out, name))
	return string(data)
}

func (x *trip) carried() []string {
	x.t.Helper()
	var names []string
	for _, e := range x.sealed().Manifest.Contents.Entries {
		if name, ok := strings.CutPrefix(e.Path, bundle.Carried); ok {
			names = append(names, name)
		}
	}
	return names
}

func (j job) exits(code int) job {
	j.t.Helper()
	if j.Code != code {
		j.t.Fatalf("exit code %d, want %d:\n%s", j.Code, code, j.Output())
	}
	return j
}

func (j job) ends(reason record.Reason, decision record.Decision) job {
	j.t.Helper()
	if r := j.exits(reason.ExitCode()).receipt; r.Reason != reason || r.Decision != decision {
		j.t.Fatalf("%s for the reason %q, want %s for %q:\n%s", r.Decision, r.Reason, decision, reason, j.Output())
	}
	return j
}

func (j job) concludes(completed, intended, converged record.Answer) job {
	j.t.Helper()
	if want := (record.Conclusions{Completed: completed, IntentExecuted: intended, Converged: converged}); j.receipt.Conclusions != want {
		j.t.Errorf("the conclusions are %+v, want %+v:\n%s", j.receipt.Conclusions, want, j.Output())
	}
	return j
}

func (j job) applied() job {
	j.t.Helper()
	return j.ends("", record.DecisionApply).concludes(record.Yes, record.Yes, record.Yes)
}

func (j job) says(texts ...string) job {
	j.t.Helper()
	for _, text := range texts {
		if !strings.Contains(j.Output(), text) {
			j.t.Errorf("the output lacks %q:\n%s", text, j.Output())
		}
	}
	return j
}

// hides wants texts in neither the output nor the receipt.
func (j job) hides(texts ...string) job {
	j.t.Helper()
	all := j.Output()
	if j.receipt != nil {
		encoded, err := j.receipt.Encode()
		must(j.t, err)
		all += string(encoded)
	}
	for _, text := range texts {
		if at := strings.Index(all, text); at >= 0 {
			j.t.Errorf("%q is shown: %s", text, all[max(0, at-300):min(len(all), at+200)])
		}
	}
	return j
}

// did compares the receipt's operations, such as "create terraform_data.a", in any order.
func (j job) did(want ...string) job {
	j.t.Helper()
	equal(j.t, listed(j.receipt.Execution.Done), strings.Join(slices.Sorted(slices.Values(want)), ", "))
	return j
}

func listed(operations []record.Operation) string {
	var words []string
	for _, op := range operations {
		words = append(words, op.Action+" "+op.Address)
	}
	return strings.Join(slices.Sorted(slices.Values(words)), ", ")
}

// runs is a resource whose creation runs a shell command.
func runs(name, command string, settings ...string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  %s\n  provisioner \"local-exec\" {\n    command = %q\n  }\n}\n",
		name, strings.Join(settings, "\n  "), command)
}

const (
	oneResource = "resource \"terraform_data\" \"a\" {}\n"
	needsRandom = "terraform {\n  required_providers {\n    random = { source = \"registry.terraform.io/hashicorp/random\" }\n  }\n}\n"
	needsLocal  = "terraform {\n  required_providers {\n    local = { source = \"registry.terraform.io/hashicorp/local\" }\n  }\n}\n"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
