package trip

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const awsRoot = `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region                      = "us-east-1"
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
resource "aws_s3_object" "page" {
  count   = 10
  bucket  = "state"
  key     = "page-${count.index}"
  content = "page ${count.index}"
}
`

// seconds returns how long work takes on the clock.
func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// ratios collects, for each pair of runs, tfseal's time over that of the bare commands.
type ratios struct{ bare, without, with []float64 }

func (r *ratios) add(bare, without, with float64) {
	fmt.Printf("bare %.1f s; tfseal %.1f s, and %.1f s with the convergence plan\n", bare, without, with)
	r.bare, r.without, r.with = append(r.bare, bare), append(r.without, without/bare), append(r.with, with/bare)
}

func (r *ratios) report(b *testing.B) {
	median := func(values []float64) float64 {
		slices.Sort(values)
		return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(r.bare), "bare-s")
	b.ReportMetric(median(r.without), "x-bare")
	b.ReportMetric(median(r.with), "x-bare-converging")
}

// BenchmarkOneRoot creates ten objects on a loopback S3 server with the real AWS
// provider, first with the tool alone and then through tfseal.
func BenchmarkOneRoot(b *testing.B) {
	bucket := testrig.S3(b)
	for _, name := range []string{testrig.Terraform, testrig.OpenTofu} {
		b.Run(name, func(b *testing.B) {
			fresh := func() *trip {
				x := newTrip(b, testrig.Find(b, name), files{"main.tf": awsRoot})
				x.env = append(bucket.Writers[0].Env(), "AWS_ENDPOINT_URL="+bucket.Endpoint)
				x.useCLIConfig(testrig.CLIConfig(testrig.Providers(b, "aws")))
				return x
			}
			fresh().bare("version") // its init brings the provider into the page cache
			var r ratios
			for b.Loop() {
				bare, x := fresh().timeBare("infra"), fresh()
				plan := seconds(func() { x.tryPlan().exits(0) })
				x.approve()
				without := x.timeApply(func() { x.apply("--check-convergence=false").exits(0) })
				with := x.timeApply(func() { x.apply().applied() })
				r.add(bare, plan+without, plan+with)
			}
			r.report(b)
		})
	}
}

// BenchmarkTwentyRoots plans and applies twenty roots that use the provider
// random, first in a loop of bare commands and then in one job, four at a time.
func BenchmarkTwentyRoots(b *testing.B) {
	const count, parallel = 20, 4
	fresh := func() *trip {
		x := newTrip(b, testrig.Find(b, testrig.Terraform), manyRoots(count, needsRandom+`resource "random_pet" "a" {}`))
		x.useZippedMirror()
		return x
	}
	var roots []string
	for n := range count {
		roots = append(roots, fmt.Sprint("r", n))
	}
	var r ratios
	for b.Loop() {
		bare, x := fresh().timeBare(roots...), fresh()
		apply := func(converge bool) float64 {
			return x.timeApply(func() {
				x.inOneJob(count, parallel, func(s *local.Session, ctx context.Context, p local.Paths) error {
					s.In.CheckConvergence = converge
					return s.Apply(ctx, p)
				})
			})
		}
		plan := seconds(func() { x.inOneJob(count, parallel, planAndApprove) })
		r.add(bare, plan+apply(false), plan+apply(true))
	}
	r.report(b)
}

// timeBare runs init, plan and show -json in each root, and then init and apply in a fresh checkout.
func (x *trip) timeBare(roots ...string) (total float64) {
	env, _ := x.machine()
	run := func(root string, args ...string) {
		total += seconds(func() { testrig.MustRun(x.t, x.repo.Path(root), env, x.tool.Path, args...) })
	}
	locks := files{}
	for _, root := range roots {
		plan, lock := filepath.Join(x.out, root+".plan"), root+"/.terraform.lock.hcl"
		run(root, "init")
		run(root, "plan", "-out", plan)
		run(root, "show", "-json", plan)
		locks[lock] = testrig.Read(x.t, x.repo.Path(lock))
	}
	x.repo.Commit(locks)
	x.repo.Renew()
	for _, root := range roots {
		run(root, "init")
		run(root, "apply", filepath.Join(x.out, root+".plan"))
	}
	return total
}

// timeApply first removes the states and the records of use, so that one plan can be timed twice.
func (x *trip) timeApply(apply func()) float64 {
	states, _ := filepath.Glob(filepath.Join(x.out, "*.tfstate"))
	uses, _ := filepath.Glob(filepath.Join(x.bundle+"*", "uses"))
	for _, path := range slices.Concat(states, uses) {
		must(x.t, os.RemoveAll(path))
	}
	x.repo.Renew()
	return seconds(apply)
}

// BenchmarkMemoryOfALargePayload carries 500 MB of random bytes, encrypted. It needs Linux.
func BenchmarkMemoryOfALargePayload(b *testing.B) {
	const size = 500_000_000
	var plan, apply float64
	for b.Loop() {
		x := newTrip(b, testrig.Find(b, testrig.Terraform), files{"main.tf": runs("a", "cmp large $OUT/large")})
		large, err := os.Create(filepath.Join(x.out, "large"))
		must(b, err)
		_, err = io.CopyN(large, rand.Reader, size)
		must(b, err)
		must(b, large.Close())
		must(b, os.Link(large.Name(), x.repo.Path("infra/large")))

		plan = max(plan, x.start(x.args("plan", "--carry=large")).peakMegabytes())
		x.approve()
		x.repo.Renew()
		apply = max(apply, x.start(x.args("apply")).peakMegabytes())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plan, "plan-peak-MB")
	b.ReportMetric(apply, "apply-peak-MB")
}

// peakMegabytes follows the kernel's high-water mark of resident memory. The
// figure that comes with the exit status would count the tool's too.
func (r *running) peakMegabytes() float64 {
	var kilobytes float64
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
		for line := range strings.Lines(string(status)) {
			_, _ = fmt.Sscanf(line, "VmHWM: %f", &kilobytes) // other lines leave it alone
		}
		select {
		case <-r.ended:
			r.wait().exits(0)
			equal(r.x.t, kilobytes > 0, true)
			return kilobytes * 1024 / 1e6
		case <-time.After(2 * time.Millisecond):
		}
	}
}
