package terraform

import (
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func TestFollowingAnApply(t *testing.T) {
	const stream = `a warning in plain text
{"type":"planned_change","change":{"resource":{"addr":"a"},"action":"replace"}}
{"type":"planned_change","change":{"resource":{"addr":"moved"},"action":"move"}}
{"type":"apply_start","hook":{"resource":{"addr":"a"},"action":"delete","id_value":"private"}}
{"type":"apply_complete","@message":"a: [id=private]","hook":{"resource":{"addr":"a"},"action":"delete","elapsed_seconds":3}}
{"type":"apply_start","hook":{"resource":{"addr":"a"},"action":"create"}}
{"type":"provision_progress","hook":{"resource":{"addr":"a"},"provisioner":"local-exec","output":"one\r\ntwo"}}
{"type":"apply_errored","hook":{"resource":{"addr":"a"},"action":"create"}}
{"type":"log","@message":"Emergency state dump","state":{"serial":1}}
{"type":"diagnostic","diagnostic":{"severity":"error","summary":"S","detail":"D","address":"a","range":{"filename":"m.tf","start":{"line":4}}}}`
	var progress, messages, stdout strings.Builder
	events := &tracker{out: Output{Progress: &progress, Messages: &messages, Stdout: &stdout}}
	lines := &lineWriter{mu: new(sync.Mutex), emit: events.line}
	_, err := io.Copy(lines, iotest.OneByteReader(strings.NewReader(stream)))
	must(t, err)
	lines.flush()

	equal(t, progress.String(), "a: destroying\na: finished destroying (3s)\na: creating\na: failed creating (0s)\n")
	equal(t, messages.String(), "a (local-exec): one\ntwo\n")
	equal(t, events.planned, []Operation{{"a", "delete"}, {"a", "create"}})
	equal(t, events.completed, []Operation{{"a", "delete"}})
	equal(t, events.failed, []Operation{{"a", "create"}})
	equal(t, events.diagnostics, []Diagnostic{{Severity: "error", Summary: "S", Detail: "D", File: "m.tf", Line: 4, Address: "a"}})
	equal(t, string(events.dumpedState), `{"serial":1}`)
	equal(t, strings.Contains(stdout.String(), "serial"), false)
}

func TestDiagnosticsInText(t *testing.T) {
	const text = `Terraform encountered problems.

Warning: Old

Error: Unsupported argument

  on modules/a b/main.tf line 12, in module "m":
  12:   size = "private"
    ├────────────────
    │ var.a is "private"

No argument
is named size.
`
	equal(t, textDiagnostics(text), []Diagnostic{
		{Severity: "warning", Summary: "Old"},
		{Severity: "error", Summary: "Unsupported argument", Detail: "No argument\nis named size.", File: "modules/a b/main.tf", Line: 12},
	})
	equal(t, textDiagnostics("panic: nil\n"), []Diagnostic{{Severity: "error", Summary: "Unexpected output", Detail: "panic: nil"}})
	equal(t, textDiagnostics("\n"), nil)
}

func TestOnlyKnownErrorsProveThatNothingRan(t *testing.T) {
	for summary, want := range map[string]Refusal{
		"Saved plan is stale":                       RefusalStale,
		"Error acquiring the state lock":            RefusalLocked,
		"Inconsistent dependency lock file":         RefusalOther,
		"Error releasing the state lock":            RefusalNone,
		"Provider produced inconsistent final plan": RefusalNone,
	} {
		equal(t, refusal([]Diagnostic{{Severity: SeverityError, Summary: summary}}), want)
		equal(t, refusal([]Diagnostic{{Severity: SeverityWarning, Summary: summary}}), RefusalNone)
	}
}

func TestHeldLock(t *testing.T) {
	const info = "Lock Info:\n  ID:        4f1c\n  Path:      b/k\n  Operation: OperationTypeApply\n  Who:       job@runner\n  Created:   2026-01-02 03:04:05 +0000 UTC\n  Info:\n"
	for detail, want := range map[string]*Lock{
		"Error message: PreconditionFailed\n" + info:                   {ID: "4f1c", Holder: "job@runner", Created: "2026-01-02 03:04:05 +0000 UTC", Operation: "OperationTypeApply"},
		"Error message: Workspace is already locked: default\n" + info: {},
		"Error message: AccessDenied":                                  nil,
	} {
		equal(t, heldLock([]Diagnostic{{Summary: lockFailure, Detail: detail}}), want)
	}
}
