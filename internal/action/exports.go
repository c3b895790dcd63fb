package action

import (
	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

// exports holds the outputs that export-outputs names, by root and then by environment.
type exports map[string]map[string]record.Outputs

func (e exports) add(root record.Root, outputs record.Outputs) {
	if len(outputs) == 0 {
		return
	}
	if e[root.Name] == nil {
		e[root.Name] = map[string]record.Outputs{}
	}
	e[root.Name][root.Environment] = outputs
}

func (e exports) addApplied(r *record.Receipt) {
	if r != nil && r.Execution != nil && r.Decision == record.DecisionApply {
		e.add(r.Root, r.Execution.Outputs)
	}
}

func (e exports) set(j *job) error {
	text, err := json.Marshal(e, json.Deterministic(true))
	if err != nil {
		return err
	}
	return j.outputs("outputs", string(text))
}

// exportsOf returns the outputs of the roots that a run has applied or found unchanged.
func exportsOf(s *run.Summary) exports {
	e := exports{}
	for _, p := range s.Plans {
		switch s.StateOf(p) {
		case run.Unchanged:
			e.add(p.Root, p.Outputs)
		case run.Applied:
			e.addApplied(s.Receipts[p.Seal])
		default:
		}
	}
	return e
}
