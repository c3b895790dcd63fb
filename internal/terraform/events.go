package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Operation is one step on one resource. Its action is "create", "update",
// "delete", "read" or "invoke"; a replacement is a delete and a create.
type Operation struct {
	Address string
	Action  string
}

// event is a line of the tool's -json output.
type event struct {
	Type       string `json:"type"`
	Message    string `json:"@message"`
	Hook       step   `json:"hook"`
	Change     step   `json:"change"`
	Diagnostic struct {
		Severity string `json:"severity"`
		Summary  string `json:"summary"`
		Detail   string `json:"detail"`
		Address  string `json:"address"`
		Range    struct {
			Filename string `json:"filename"`
			Start    struct {
				Line int `json:"line"`
			} `json:"start"`
		} `json:"range"`
	} `json:"diagnostic"`
	// State is the whole state, printed when it could be saved nowhere.
	State json.RawMessage `json:"state"`
}

type step struct {
	Resource struct {
		Addr string `json:"addr"`
	} `json:"resource"`
	// Action is a verb, or for an invoked action an object with its address.
	Action      json.RawMessage `json:"action"`
	Elapsed     float64         `json:"elapsed_seconds"`
	Provisioner string          `json:"provisioner"`
	Output      string          `json:"output"`
	Message     string          `json:"message"`
}

func (s step) operation() Operation {
	op := Operation{Address: s.Resource.Addr}
	if json.Unmarshal(s.Action, &op.Action) != nil {
		var invoked struct {
			Addr string `json:"addr"`
		}
		if json.Unmarshal(s.Action, &invoked) == nil {
			op = Operation{Address: invoked.Addr, Action: "invoke"}
		}
	}
	return op
}

// tracker follows the event stream of a plan or an apply.
type tracker struct {
	out         Output
	diagnostics []Diagnostic
	planned     []Operation
	started     []Operation
	completed   []Operation
	failed      []Operation
	worked      bool // some event shows that the tool began to carry out the plan
	summarized  bool
	dumpedState []byte
}

func (t *tracker) line(line []byte) {
	var e event
	if json.Unmarshal(line, &e) != nil {
		e = event{}
	}
	if len(e.State) > 0 {
		t.dumpedState = e.State
		return
	}
	send(t.out.Stdout, line)
	t.record(e)
	sendLines(t.out.Progress, progress(e))
	sendLines(t.out.Messages, message(e))
}

func sendLines(w io.Writer, text string) {
	for line := range strings.Lines(text) {
		send(w, []byte(strings.TrimRight(line, "\r\n")+"\n"))
	}
}

func (t *tracker) record(e event) {
	switch e.Type {
	case "diagnostic":
		d := e.Diagnostic
		t.diagnostics = append(t.diagnostics, Diagnostic{
			Severity: d.Severity, Summary: d.Summary, Detail: d.Detail,
			File: d.Range.Filename, Line: d.Range.Start.Line, Address: d.Address,
		})
	case "planned_change":
		switch op := e.Change.operation(); op.Action {
		case "replace":
			t.planned = append(t.planned, Operation{op.Address, "delete"}, Operation{op.Address, "create"})
		case "create", "update", "delete", "read":
			t.planned = append(t.planned, op)
		}
	case "change_summary":
		t.summarized = true
	case "apply_start", "action_start":
		t.started = append(t.started, e.Hook.operation())
	case "apply_complete", "action_complete":
		t.completed = append(t.completed, e.Hook.operation())
	case "apply_errored", "action_errored":
		t.failed = append(t.failed, e.Hook.operation())
	}
	if kind, _, _ := strings.Cut(e.Type, "_"); kind == "apply" || kind == "provision" || kind == "action" {
		t.worked = true
	}
}

var gerunds = map[string]string{
	"create": "creating", "update": "modifying", "delete": "destroying", "replace": "replacing", "read": "reading", "invoke": "invoking",
}

// progress words an event without the tool's own message, which holds the
// resource's id: an id can be a secret, and none is known yet during a plan.
func progress(e event) string {
	h := e.Hook
	op := h.operation()
	doing := cmp.Or(gerunds[op.Action], "working")
	switch e.Type {
	case "refresh_start":
		return op.Address + ": refreshing"
	case "apply_start", "action_start":
		return op.Address + ": " + doing
	case "apply_progress":
		return fmt.Sprintf("%s: still %s (%.0fs)", op.Address, doing, h.Elapsed)
	case "apply_complete", "action_complete":
		return fmt.Sprintf("%s: finished %s (%.0fs)", op.Address, doing, h.Elapsed)
	case "apply_errored", "action_errored":
		return fmt.Sprintf("%s: failed %s (%.0fs)", op.Address, doing, h.Elapsed)
	case "change_summary":
		return e.Message
	}
	return ""
}

// message is what a provisioner or an action printed.
func message(e event) string {
	h := e.Hook
	op := h.operation()
	switch e.Type {
	case "provision_progress":
		return fmt.Sprintf("%s (%s): %s", op.Address, h.Provisioner, h.Output)
	case "action_progress":
		return op.Address + ": " + strings.TrimSpace(h.Message)
	}
	return ""
}

// without removes from ops one copy of each of the others.
func without(ops []Operation, others ...[]Operation) []Operation {
	count := map[Operation]int{}
	for _, op := range slices.Concat(others...) {
		count[op]++
	}
	var rest []Operation
	for _, op := range ops {
		if count[op]--; count[op] < 0 {
			rest = append(rest, op)
		}
	}
	return rest
}
