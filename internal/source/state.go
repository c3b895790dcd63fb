package source

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// State is a state as a configuration describes it.
type State struct {
	// Backend is the backend's type, or "cloud".
	Backend string
	// Settings are by dotted path. One that is set but not known is tfconfig.Unknown.
	Settings map[string]string
	// Workspace is empty if it is not said.
	Workspace string
	// At is the file and line of the block.
	At string
}

func readsState(dataSource string) bool {
	return dataSource == "terraform_remote_state" || dataSource == "tfe_outputs"
}

// noteStates records the root's own state, and those that a module reads.
func (v *evaluation) noteStates(m *Module, e *tfconfig.Evaluator) {
	if backend := m.config.Backend; backend != nil && len(v.trail) == 0 && v.found.State.Backend == "" {
		v.found.State = newState(m.Backend(), backend)
		for _, attribute := range backend.Attributes {
			v.found.State.Set(attribute.Name, e.Value(attribute.Expr))
		}
	}
	for _, block := range m.states {
		for _, instance := range e.Instances(block) {
			v.found.Reads = append(v.found.Reads, stateReadBy(block, instance))
		}
	}
}

func stateReadBy(block *tfconfig.Block, e *tfconfig.Evaluator) State {
	if block.Labels[0] == "tfe_outputs" {
		state := newState("cloud", block)
		state.Set("organization", e.Value(block.Get("organization")))
		state.Set("workspaces.name", e.Value(block.Get("workspace")))
		return state
	}
	backend, _ := tfconfig.String(e.Value(block.Get("backend")))
	state := newState(backend, block)
	config := e.Value(block.Get("config"))
	if !config.IsKnown() {
		state.Backend = ""
	}
	state.Set("", config)
	if workspace := e.Value(block.Get("workspace")); workspace.IsKnown() {
		state.Workspace, _ = tfconfig.String(workspace)
	} else {
		state.Workspace = tfconfig.Unknown
	}
	return state
}

func newState(backend string, block *tfconfig.Block) State {
	return State{Backend: backend, Settings: map[string]string{}, At: fmt.Sprintf("%s:%d", block.Range.Filename, block.Range.Start.Line)}
}

// Set stores a setting, or each that lies within an object.
func (s State) Set(name string, value cty.Value) {
	text, plain := tfconfig.String(value)
	switch {
	case plain:
		s.Settings[name] = text
	case !value.IsKnown():
		s.Settings[name] = tfconfig.Unknown
	case !value.IsNull() && value.CanIterateElements():
		for key, element := range value.Elements() {
			member, _ := tfconfig.String(key)
			s.Set(strings.TrimPrefix(name+"."+member, "."), element)
		}
	}
}
