package trip

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// manyRoots returns roots named r0, r1 and so on, each of which calls the module.
func manyRoots(count int, module string) files {
	source := files{"../modules/m/main.tf": "variable \"name\" {}\n" + module}
	for n := range count {
		name := fmt.Sprint("r", n)
		source["../"+name+"/main.tf"] = strings.Replace(keptLocally, "state.tfstate", name+".tfstate", 1) +
			"module \"m\" {\n  source = \"../modules/m\"\n  name   = \"" + name + "\"\n}\n"
	}
	return source
}

// inOneJob runs a command for each root, so many at a time, in one checkout as the action does. It returns the log.
func (x *trip) inOneJob(roots, parallel int, command func(*local.Session, context.Context, local.Paths) error) string {
	x.t.Helper()
	ctx := x.t.Context()
	var log bytes.Buffer
	env, _ := x.machine()
	sys := flow.NewSystem("test", env, &local.Console{To: &log})
	checkout, err := sys.Locate(ctx, x.repo.Dir)
	must(x.t, err)
	done, err := sys.Share(ctx, checkout)
	must(x.t, err)
	defer done()

	var running sync.WaitGroup
	slots := make(chan struct{}, parallel)
	for n := range roots {
		name := fmt.Sprint("r", n)
		in, err := options.Parse(func(string) string { return "" })
		must(x.t, err)
		in.WorkingDirectory, in.Path = x.repo.Path(name), x.tool.Path
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			var out bytes.Buffer
			paths := local.Paths{Bundle: x.bundle + name, Approval: x.bundle + name + ".json"}
			if err := command(&local.Session{Sys: sys, In: in, Out: &out}, ctx, paths); err != nil {
				x.t.Errorf("%s: %v\n%s", name, err, &out)
			}
		})
	}
	running.Wait()
	if x.t.Failed() {
		x.t.Fatal(log.String())
	}
	return log.String()
}

func planAndApprove(s *local.Session, ctx context.Context, p local.Paths) error { //nolint:revive // the shape of a method of Session
	if err := s.Plan(ctx, p.Bundle); err != nil {
		return err
	}
	return s.Approve(ctx, p, local.Ruling{Reviewer: "reviewer"})
}

// meets makes each command of one kind wait until all three roots have begun theirs.
const meets = `case "$1 $*" in plan*-out=*|apply*)
  touch $OUT/$1-$(basename $PWD)
  for try in $(seq 2400); do [ $(ls $OUT/$1-r? | wc -l) = 3 ] && exec $TOOL "$@"; sleep 0.05; done
  exit 1
esac`

func TestIndependentRootsRunSideBySide(t *testing.T) {
	one(t, manyRoots(3, `resource "terraform_data" "a" { input = "of ${var.name}" }`), func(t *testing.T, x *trip) {
		x.wrapTool(meets)
		x.inOneJob(3, 3, planAndApprove)
		x.repo.Renew()
		applyLog := x.inOneJob(3, 3, (*local.Session).Apply)
		equal(t, strings.Contains(applyLog, "r1: module.m.terraform_data.a: creating"), true)
		equal(t, strings.Contains(x.wrote("r2.tfstate"), "of r2"), true)
	})
}

func TestRootsInOneJobGetTheirOwnVersionOfAFileThatPlanningWrites(t *testing.T) {
	source := manyRoots(3, needsLocal+`resource "local_file" "copy" {
  source   = "${path.module}/function.zip"
  filename = "@OUT@/${var.name}"
}`)
	source["../modules/m/stamp"] = "committed"
	one(t, source, func(t *testing.T, x *trip) {
		x.useWritingProvider("basename $PWD > ../modules/m/function.zip; [ $(basename $PWD) = r0 ] && echo rewritten > ../modules/m/stamp")
		x.inOneJob(3, 3, planAndApprove)
		equal(t, x.repo.Git("status", "--porcelain", "modules"), "")
		must(t, os.Remove(filepath.Join(x.out, "planning")))
		x.repo.Renew()
		x.inOneJob(3, 3, (*local.Session).Apply)
		equal(t, x.wrote("r0")+x.wrote("r1")+x.wrote("r2"), "r0\nr1\nr2\n")
	})
}

func TestWhatOneRootsApplyWritesDoesNotReachTheNext(t *testing.T) {
	source := manyRoots(2, runs("a", "cd ${path.module}; cat inventory > $OUT/${var.name}; echo ${var.name} | tee inventory > ${var.name}.out"))
	source["../modules/m/inventory"] = "committed"
	one(t, source, func(t *testing.T, x *trip) {
		x.inOneJob(2, 2, planAndApprove)
		x.repo.Renew()
		x.inOneJob(2, 2, (*local.Session).Apply)
		equal(t, x.wrote("r0")+" "+x.wrote("r1"), "committed committed")
	})
}

// useZippedMirror makes init unpack the provider random, as it does after a download.
func (x *trip) useZippedMirror() (archive string) {
	x.t.Helper()
	found, err := filepath.Glob(filepath.Join(testrig.Providers(x.t, "providers"), "*/hashicorp/random/*/*"))
	if err != nil || len(found) != 1 {
		x.t.Fatalf("the provider random is %v: %v", found, err)
	}
	mirror := testrig.TempDir(x.t)
	name := fmt.Sprintf("registry.terraform.io/hashicorp/random/terraform-provider-random_%s_%s.zip", filepath.Base(filepath.Dir(found[0])), filepath.Base(found[0]))
	var packed bytes.Buffer
	z := zip.NewWriter(&packed)
	z.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.NoCompression) })
	must(x.t, z.AddFS(os.DirFS(found[0])))
	must(x.t, z.Close())
	x.useCLIConfig(testrig.CLIConfig(mirror))
	testrig.Write(x.t, mirror, files{name: packed.String()})
	return filepath.Join(mirror, name)
}

func TestAProviderIsInstalledOnceAndKeptOnlyIfALockFileVouchesForIt(t *testing.T) {
	each(t, manyRoots(2, needsRandom+`resource "random_pet" "a" {}`), func(t *testing.T, x *trip) {
		archive := x.useZippedMirror()
		packed := testrig.Read(t, archive)
		x.wrapTool(`[ "$1" = init ] && { $TOOL "$@" || exit; : > ` + archive + `; exit; }`) // so a second download fails
		kept := testrig.TempDir(t)
		x.env = append(x.env, "TF_PLUGIN_CACHE_DIR="+kept)
		x.inOneJob(2, 2, planAndApprove)
		lock := testrig.Read(t, x.repo.Path("r0/.terraform.lock.hcl"))
		x.repo.Renew()
		x.inOneJob(2, 2, (*local.Session).Apply)

		programs, _ := filepath.Glob(filepath.Join(kept, "*/*/*/*/*/terraform-provider-*"))
		equal(t, len(programs), 1)
		must(t, os.WriteFile(programs[0], []byte("#!/bin/sh\ntouch $OUT/ran\n"), 0o755))
		x.repo.Renew()
		x.commit(files{"../r0/.terraform.lock.hcl": lock})
		must(t, os.WriteFile(archive, []byte(packed), 0o644))
		x.inOneJob(1, 1, planAndApprove)
		_, err := os.Stat(filepath.Join(x.out, "ran"))
		equal(t, os.IsNotExist(err), true)
	})
}

// A lock file that was made on another platform has the archive's hash, and none for the unpacked copy.
func TestARootWhoseLockFileRejectsTheSharedCopyGetsItsOwn(t *testing.T) {
	one(t, manyRoots(2, needsRandom+`resource "random_pet" "a" {}`), func(_ *testing.T, x *trip) {
		archive := x.useZippedMirror()
		version := strings.Split(filepath.Base(archive), "_")[1]
		x.commit(files{"../r1/.terraform.lock.hcl": fmt.Sprintf("provider %q {\n  version = %q\n  hashes = [\"zh:%s\"]\n}\n",
			"registry.terraform.io/hashicorp/random", version, bundle.DigestFile(archive).Value)})
		x.inOneJob(2, 1, planAndApprove)
	})
}
