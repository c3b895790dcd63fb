package trip

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/terraform"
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

// cost is seconds on the clock and of a processor.
type cost struct{ wall, cpu float64 }

func (c cost) String() string { return fmt.Sprintf("%7.2f s %7.2f s of CPU", c.wall, c.cpu) }

func (c *cost) add(more cost) { c.wall, c.cpu = c.wall+more.wall, c.cpu+more.cpu }

func cpuOf(who int) float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // it fails only for a wrong who
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// measure counts this process and those that it waits for.
func measure(work func()) cost {
	began, before := time.Now(), cpuOf(syscall.RUSAGE_SELF)+cpuOf(syscall.RUSAGE_CHILDREN)
	work()
	return cost{time.Since(began).Seconds(), cpuOf(syscall.RUSAGE_SELF) + cpuOf(syscall.RUSAGE_CHILDREN) - before}
}

// BenchmarkCostBesideBareCommands creates ten objects on a loopback S3 server with
// the real AWS provider, first with the tool alone and then through tfseal.
func BenchmarkCostBesideBareCommands(b *testing.B) {
	bucket := testrig.S3(b)
	for _, name := range []string{testrig.Terraform, testrig.OpenTofu} {
		b.Run(name, func(b *testing.B) {
			fresh := func() *trip {
				x := newTrip(b, testrig.Find(b, name), files{"main.tf": awsRoot})
				x.env = append(bucket.Writers[0].Env(), "AWS_ENDPOINT_URL="+bucket.Endpoint)
				x.useCLIConfig(testrig.CLIConfig(testrig.Providers(b, "aws")))
				return x
			}
			fresh().bare("validate") // brings the provider into the page cache
			var bare, own, whole cost
			for b.Loop() {
				bare.add(fresh().costOfBare())
				all, processes := fresh().costOfSealed()
				whole.add(all)
				own.add(cost{all.wall - processes.wall, all.cpu - processes.cpu})
			}
			fmt.Printf("bare commands    %v\ntfseal's own     %v\ntfseal in all    %v\n", bare, own, whole)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*own.wall/bare.wall, "own-%wall")
			b.ReportMetric(100*own.cpu/bare.cpu, "own-%cpu")
		})
	}
}

func (x *trip) costOfBare() (total cost) {
	env, _ := x.machine()
	plan := filepath.Join(x.out, "plan")
	run := func(args ...string) {
		took := measure(func() { testrig.MustRun(x.t, x.repo.Path("infra"), env, x.tool.Path, args...) })
		fmt.Printf("bare   %-15s %v\n", args[0], took)
		total.add(took)
	}
	run("init")
	run("plan", "-out", plan)
	run("show", "-json", plan)
	x.commit(files{".terraform.lock.hcl": testrig.Read(x.t, x.repo.Path("infra/.terraform.lock.hcl"))})
	x.repo.Renew()
	run("init")
	run("apply", plan)
	return total
}

// costOfSealed runs tfseal in this process, to tell its cost from that of the tool's processes.
func (x *trip) costOfSealed() (whole, processes cost) {
	inputs := map[string]string{
		"working-directory": x.repo.Path("infra"), "terraform-path": x.tool.Path,
		"encryption-recipient": x.key.Recipient().String(), "encryption-key": x.key.String(),
	}
	in, err := options.Parse(func(name string) string { return inputs[name] })
	must(x.t, err)
	run := func(job string, command func(*local.Session) error) {
		env, _ := x.machine()
		var log strings.Builder
		sys := flow.NewSystem("benchmark", env, &local.Console{To: &log})
		sys.Local = true
		sys.OpenTool = func(c terraform.Config) (flow.Tool, error) {
			before := cpuOf(syscall.RUSAGE_CHILDREN)
			c.Observe = func(name string, took time.Duration) {
				now := cpuOf(syscall.RUSAGE_CHILDREN)
				process := cost{took.Seconds(), now - before}
				fmt.Printf("%-6s %-15s %v\n", job, name, process)
				processes.add(process)
				before = now
			}
			return terraform.Open(c)
		}
		whole.add(measure(func() { err = command(&local.Session{Sys: sys, In: in, Out: &log}) }))
		if err != nil {
			x.t.Fatalf("%v\n%s", err, &log)
		}
	}
	run("plan", func(s *local.Session) error { return s.Plan(x.t.Context(), x.bundle) })
	x.approve()
	x.repo.Renew()
	run("apply", func(s *local.Session) error {
		return s.Apply(x.t.Context(), local.Paths{Bundle: x.bundle, Approval: x.approval})
	})
	return whole, processes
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
