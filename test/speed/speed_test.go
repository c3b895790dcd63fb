// Package speed_test measures the review. It is a package of its own so that the
// measured processes carry no other test's libraries.
package speed_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfseal/tfseal/internal/render"
	"github.com/tfseal/tfseal/pkg/review"
)

// contenders each read a plan file and return how many changes they found.
var contenders = map[string]func(file string) (int, error){
	"review": func(file string) (int, error) {
		in, err := os.Open(file)
		if err != nil {
			return 0, err
		}
		defer in.Close()
		r, _, err := review.Plan(in, review.Policy{Details: review.Values})
		if err != nil {
			return 0, err
		}
		if text := render.Markdown(r, render.Options{Heading: true}); strings.Contains(text, "CANARY") || !strings.Contains(text, "DO NOT APPLY") {
			return 0, fmt.Errorf("wrong review:\n%s", text)
		}
		return len(r.Resources), nil
	},
	"unmarshal": func(file string) (int, error) {
		data, err := os.ReadFile(file)
		if err != nil {
			return 0, err
		}
		var p tfjson.Plan
		err = json.Unmarshal(data, &p)
		return len(p.ResourceChanges), err
	},
}

const contenderVariable = "TFSEAL_BENCH_CONTENDER"

// TestMain lets a benchmark run a contender in a process of its own.
func TestMain(m *testing.M) {
	run := contenders[os.Getenv(contenderVariable)]
	if run == nil {
		os.Exit(m.Run())
	}
	changes, err := run(os.Args[1])
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	// The peak that wait reports would include the parent's.
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		fmt.Println("peak memory is measured on Linux only:", err)
		os.Exit(1)
	}
	fmt.Printf("%d %s", changes, regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])
}

type cost struct{ wall, cpu, mib float64 }

func (c *cost) add(b *testing.B, contender, file string, changes int) {
	cmd := exec.CommandContext(b.Context(), os.Args[0], file)
	cmd.Env = append(os.Environ(), contenderVariable+"="+contender)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	c.wall += time.Since(start).Seconds()
	var found, kib int
	if _, scanErr := fmt.Sscan(string(out), &found, &kib); err != nil || scanErr != nil || found != changes {
		b.Fatalf("%s: %v: %s", contender, err, out)
	}
	c.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	c.mib = max(c.mib, float64(kib)/1024)
}

// BenchmarkAgainstUnmarshal sets a whole review, Markdown included, beside
// merely decoding the same plan with terraform-json.
func BenchmarkAgainstUnmarshal(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			file := largePlan(b, n)
			var ours, theirs cost
			for b.Loop() {
				ours.add(b, "review", file, n)
				theirs.add(b, "unmarshal", file, n)
			}
			b.ReportMetric(0, "ns/op")
			for name, c := range map[string]cost{"review": ours, "unmarshal": theirs} {
				b.ReportMetric(c.wall/float64(b.N), name+"-s")
				b.ReportMetric(c.cpu/float64(b.N), name+"-cpu-s")
				b.ReportMetric(c.mib, name+"-peak-MiB")
			}
			b.ReportMetric(theirs.wall/ours.wall, "x-faster")
			b.ReportMetric(theirs.cpu/ours.cpu, "x-less-cpu")
			b.ReportMetric(theirs.mib/ours.mib, "x-less-memory")
		})
	}
}

// BenchmarkReview stays in this process, for -cpuprofile and -memprofile.
func BenchmarkReview(b *testing.B) {
	file := largePlan(b, 10_000)
	info, err := os.Stat(file)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	b.ReportAllocs()
	for b.Loop() {
		if _, err := contenders["review"](file); err != nil {
			b.Fatal(err)
		}
	}
}

func TestLargePlanIsCountedAndLeaksNothing(t *testing.T) {
	if n, err := contenders["review"](largePlan(t, 1000)); n != 1000 || err != nil {
		t.Errorf("found %d changes: %v", n, err)
	}
}

// specimen is one real change in each section, with § for a serial number.
type specimen struct{ change, planned, prior string }

func specimens(t testing.TB) (list []specimen) {
	names := regexp.MustCompile(`"(id|arn|name|bucket|identifier|resource_id|unique_id)":"[^"\\]+|CANARY`)
	numbered := func(raw json.RawMessage) string {
		text := strings.Replace(string(raw), `"address":"`, `"address":"module.service_§.`, 1)
		return names.ReplaceAllString(text, "$0-§")
	}
	files, _ := filepath.Glob("../../testdata/plans/aws/*/plan.json")
	for _, file := range files {
		type values struct {
			Root struct{ Resources []json.RawMessage } `json:"root_module"`
		}
		var p struct {
			Changes []json.RawMessage       `json:"resource_changes"`
			Planned values                  `json:"planned_values"`
			Prior   struct{ Values values } `json:"prior_state"`
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, &p); err != nil {
			t.Fatal(err)
		}
		for _, raw := range p.Changes {
			var c tfjson.ResourceChange
			if err := json.Unmarshal(raw, &c); err != nil {
				t.Fatal(err)
			}
			in := func(v values) string {
				for _, raw := range v.Root.Resources {
					var r struct{ Address string }
					if json.Unmarshal(raw, &r) == nil && r.Address == c.Address {
						return numbered(raw)
					}
				}
				return ""
			}
			// The many tiny resources that test odd keys would flatter the result.
			if !c.Change.Actions.NoOp() && c.Index == nil {
				list = append(list, specimen{numbered(raw), in(p.Planned), in(p.Prior.Values)})
			}
		}
	}
	return list
}

// largePlan writes n changes by cycling through those of the AWS plans, each
// copy with an address, names, IDs and secrets of its own.
func largePlan(t testing.TB, n int) string {
	file := filepath.Join(t.TempDir(), "plan.json")
	out, err := os.Create(file)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	w, list := bufio.NewWriter(out), specimens(t)
	section := func(opening string, of func(specimen) string) {
		_, _ = io.WriteString(w, opening) // Flush reports the first error.
		comma := ""
		for i := range n {
			if text := of(list[i%len(list)]); text != "" {
				_, _ = io.WriteString(w, comma+strings.ReplaceAll(text, "§", strconv.Itoa(i)))
				comma = ","
			}
		}
	}
	section(`{"format_version":"1.2","planned_values":{"root_module":{"resources":[`, func(s specimen) string { return s.planned })
	section(`]}},"resource_changes":[`, func(s specimen) string { return s.change })
	section(`],"prior_state":{"format_version":"1.0","values":{"root_module":{"resources":[`, func(s specimen) string { return s.prior })
	_, _ = io.WriteString(w, `]}}},"errored":false}`)
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return file
}

// BenchmarkReplacePaths should show the same speed at each size.
func BenchmarkReplacePaths(b *testing.B) {
	for _, n := range []int{20_000, 80_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			var before, after, paths []string
			for i := range n {
				before = append(before, fmt.Sprintf(`"k%06d":1`, i))
				after = append(after, fmt.Sprintf(`"k%06d":2`, i))
				paths = append(paths, fmt.Sprintf(`["m","k%06d"]`, i))
			}
			text := fmt.Sprintf(`{"format_version":"1.2","resource_changes":[{"address":"t.a","type":"t","change":{"actions":["delete","create"],`+
				`"before":{"m":{%s}},"after":{"m":{%s}},"replace_paths":[%s]}}]}`, strings.Join(before, ","), strings.Join(after, ","), strings.Join(paths, ","))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, _, err := review.Plan(strings.NewReader(text), review.Policy{Details: review.Values})
				if err != nil || len(r.Resources[0].Attributes) != n {
					b.Fatal("wrong review:", err)
				}
			}
		})
	}
}
