// Package model_test plays random histories, and a fault on every call,
// against the real action and the fake GitHub. Terraform and git are stand-ins.
//
// The seed is fixed. For other histories, or more:
//
//	go test ./test/model -v -run TestHistories -timeout 0 -rapid.seed=0 -rapid.checks=100000
//
// With -reusable=1, every history goes through the reusable workflow, and half
// of them have many roots. To spoil each call in every way:
//
//	go test ./test/model -run 'TestFaults|TestFullDisk' -timeout 0 -every-fault
//
// To see that the oracle notices a check that is turned off:
//
//	go test ./test/model -v -tags mutants -run TestMutants
package model_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and so wins.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	// The heap is tiny, so by default most of the time goes to collecting it.
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

// tally counts outcomes.
type tally map[string]int

func (t tally) String() string {
	var b strings.Builder
	for _, outcome := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&b, "\n%8d %s", t[outcome], outcome)
	}
	return b.String()
}

// mustOccur keeps the model from passing idly.
var mustOccur = []string{
	"applied with approval: environment", "applied with approval: command", "applied with approval: none", "applied, and overtaken meanwhile",
	"refused: already-used", "refused: plan-digest", "refused: source-digest", "refused: approval", "refused: superseded",
	"refused: expired", "refused: verdict", "refused: stale",
	"crashed", "rival applies", "cures followed", "seen through to the end",
	"follow-up runs", "applied with new inputs", "roots in step in the end", "roots parked in the end",
}

func TestHistories(t *testing.T) {
	t.Parallel()
	dir, total := runnerDir(t), tally{}
	rapid.Check(t, func(t *rapid.T) {
		// In a bubble, the flow's wait for file times to settle takes no time.
		rapid.SyncTest(t, func(t *rapid.T) {
			d := dice{t}
			p := &player{world: newWorld(t, dir, drawSetup(d)), dice: d}
			p.playHistory()
			for outcome, n := range p.tally {
				total[outcome] += n
			}
			total["histories"]++
			total["histories of "+string(p.layout)]++
		})
	})
	t.Log(total)
	for _, outcome := range mustOccur {
		if total[outcome] == 0 {
			t.Errorf("no history had the outcome %q", outcome)
		}
	}
}
