package status_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/internal/status"
	"github.com/tfseal/tfseal/pkg/record"
)

func rejected() []status.Root {
	board := schedule.NewBoard()
	row := schedule.Row{Node: schedule.Node{Root: record.Root{Name: "app", Environment: "prod"}}, Status: schedule.Planning, Changes: []string{"c"}}
	no := row
	no.Status, no.Rejection = schedule.Rejected, &schedule.Rejection{By: "reviewer", Reason: "not\ttoday\n\x1b[31m"}
	board.Apply(schedule.Update{
		Run: 7, Changes: []schedule.Change{{ID: "c", Pull: 12}}, Steps: []schedule.Step{{Op: schedule.Take, Row: row}, {Op: schedule.Report, Row: no}},
	}, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	return status.Roots(&ledger.State{Boards: []ledger.Board{{Scope: schedule.Scope{Workflow: "tfseal", Ref: "refs/heads/main"}, Board: board}}})
}

func TestTableHasOneLineARoot(t *testing.T) {
	var out strings.Builder
	if err := status.WriteTable(&out, rejected()); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 2 || strings.Contains(out.String(), "\x1b") || !strings.HasPrefix(strings.Join(strings.Fields(lines[1]), " "), "app prod main rejected 2026-03-01 12:00 #12 7 by reviewer: not") {
		t.Errorf("got\n%s", out.String())
	}
}

func TestJSON(t *testing.T) {
	var out strings.Builder
	if err := status.WriteJSON(&out, rejected()); err != nil {
		t.Fatal(err)
	}
	const want = `{"schema":"tfseal-status/v1","roots":[{"root":"app","environment":"prod","workflow":"tfseal","ref":"refs/heads/main","status":"rejected",` +
		`"parked":true,"since":"2026-03-01T12:00:00Z","pull_requests":[12],"run":7,"detail":"byreviewer:not\ttoday\n\u001b[31m"}]}`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(out.String()), "")); diff != "" {
		t.Error(diff)
	}
}
