//go:build mutants

package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// patch puts a condition behind the switch off, which is true in the mutant that it names.
type patch struct{ file, old, new string }

var patches = []patch{
	{"pkg/gate/rules.go", "func (r rule) fail(name, expected, actual string) record.Check {",
		`func (r rule) fail(name, expected, actual string) record.Check {
		if off(string(r.reason)) || off("head") && r == newerHead || off("base") && r == movedBase ||
			off("open pull request") && r == closedPull || off("rejection") && r == rejected || off("digests") && strings.HasSuffix(name, " digest") && r == badBundle {
			return r.pass(name, expected, actual)
		}`},
	{"internal/bundle/bundle.go", "found.Payload.Value != b.Manifest.Contents.PayloadDigest", `!off("digests") && found.Payload.Value != b.Manifest.Contents.PayloadDigest`},
	{"internal/bundle/payload.go", "digest != b.Manifest.Contents.PayloadDigest", `!off("digests") && digest != b.Manifest.Contents.PayloadDigest`},
	{"pkg/gate/approval.go", "case slices.ContainsFunc(requesters, who.Is):", `case !off("requester") && slices.ContainsFunc(requesters, who.Is):`},
	{"pkg/gate/approval.go", "len(snapshot.Entries) > 0:", `!off("snapshot") && len(snapshot.Entries) > 0 || off("plain click"):`},
	{"pkg/gate/approval.go", "e.Set.NeedsCode && !e.Manifest.NeedsCode():", `!off("snapshot") && e.Set.NeedsCode && !e.Manifest.NeedsCode():`},
	{"internal/action/start.go", "	// Recording takes", "if off(\"last look\") { return checks }\n//"},
	{"internal/ledger/uses.go", "case holder == t.Nonce():", `case holder == t.Nonce() || off("reading back"):`},
	{"pkg/gate/approval.go", "case !a.Reviews.BypassOff &&", `case !off("bypass") && !a.Reviews.BypassOff &&`},
	{"pkg/gate/approval.go", "case a.Reviews.Waits.Releases", `case !off("other job") && a.Reviews.Waits.Releases`},
	{"pkg/gate/current.go", "at.After(e.Manifest.Origin.CreatedAt)", `!off("forgotten rejection") && at.After(e.Manifest.Origin.CreatedAt)`},
	{"pkg/gate/offer.go", "all = record.Users(all, change.Authors)", `if change.Latest || !off("earlier author") { all = record.Users(all, change.Authors) }`},
	{"internal/schedule/offer.go", "	for key, wait := range waits {", "if off(\"outputs\") { clear(waits) }\nfor key, wait := range waits {"},
	{"internal/schedule/update.go", "case Outdate:\n			b.outdate(row, step, at)", `case Outdate: if !off("outputs") && !off("readers") { b.outdate(row, step, at) }`},
	{"pkg/gate/order.go", "range m.Snapshot.Upstream {", `range m.Snapshot.Upstream { if off("outputs") { break }`},
}

// mutant is a guard that is turned off, and what the oracle must then say.
type mutant struct {
	name, want string
	// reusable is set if only the reusable workflow meets the guard.
	reusable bool
}

func mutants() []mutant {
	all := []mutant{
		{name: "plain click", want: "needless refusal"}, // makes the gate too strict
		{"upstream", "wrong apply", true},
		{"outputs", "wrong apply: it holds outdated outputs", true},
		{"readers", "forgotten change", true},
	}
	for _, name := range []string{
		"approval", "digests", "head", "already-used", "source-digest", "expired", "verdict", "base", "open pull request", "rejection",
		"forgotten rejection", "requester", "earlier author", "bypass", "other job", "snapshot", "last look", "reading back",
	} {
		all = append(all, mutant{name: name, want: "wrong apply"})
	}
	return all
}

// TestMutants builds the model once, through an overlay, and never writes to the tree.
func TestMutants(t *testing.T) {
	tests := buildMutants(t)
	for _, m := range mutants() {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			want, odds := m.want, "-reusable=1000"
			if m.reusable {
				odds = "-reusable=1"
			}
			// A run ends at its first fault, which may be a lesser one than is wanted.
			for seed := 1; seed <= 10; seed++ {
				cmd := exec.CommandContext(t.Context(), tests, "-test.run=^TestHistories$", "-rapid.shrinktime=1ns", odds, fmt.Sprintf("-rapid.seed=%d000000", seed))
				cmd.Env = append(os.Environ(), "MUTANT="+m.name)
				output, _ := cmd.CombinedOutput()
				if found := regexp.MustCompile(`failed after \d+ tests: ` + want + `.*`).Find(output); found != nil {
					t.Logf("seed %d000000 %.120s", seed, found)
					return
				}
			}
			t.Errorf("the oracle found no %s", want)
		})
	}
}

func buildMutants(t *testing.T) string {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	top, err := filepath.Abs("../..")
	must(err)
	texts := map[string]string{}
	for _, p := range patches {
		path := filepath.Join(top, p.file)
		if texts[path] == "" {
			data, err := os.ReadFile(path)
			must(err)
			texts[path] = string(data)
		}
		if strings.Count(texts[path], p.old) != 1 {
			t.Fatalf("%s no longer holds this just once, so bring the patch up to date: %s", p.file, p.old)
		}
		texts[path] = strings.Replace(texts[path], p.old, p.new, 1)
		texts[filepath.Join(filepath.Dir(path), "off.go")] = fmt.Sprintf(
			"package %s\nimport \"os\"\nfunc off(name string) bool { return os.Getenv(\"MUTANT\") == name }\n", filepath.Base(filepath.Dir(path)))
	}
	temp, overlay := t.TempDir(), struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range texts {
		overlay.Replace[path] = filepath.Join(temp, strconv.Itoa(len(overlay.Replace)))
		must(os.WriteFile(overlay.Replace[path], []byte(text), 0o600))
	}
	index, err := json.Marshal(overlay)
	must(err)
	must(os.WriteFile(filepath.Join(temp, "overlay.json"), index, 0o600))
	tests := filepath.Join(temp, "model.exe")
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", filepath.Join(temp, "overlay.json"), "-o", tests).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return tests
}
