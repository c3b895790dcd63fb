package terraform

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// State names one version of a state. The zero value means that there is none.
type State struct {
	Lineage string
	Serial  uint64
}

func (s State) String() string {
	if s.Lineage == "" {
		return "no state"
	}
	return fmt.Sprintf("lineage %s, serial %d", s.Lineage, s.Serial)
}

// StateFile is what tfseal reads of a state.
type StateFile struct {
	State
	// Outputs holds the root module's outputs by name.
	Outputs map[string]OutputValue
	// Encrypted is set if OpenTofu encrypted all but the lineage and serial.
	Encrypted bool
}

// OutputValue is one output of a state.
type OutputValue struct {
	Value     jsontext.Value `json:"value"`
	Sensitive bool           `json:"sensitive"`
}

// PullState returns the state, which holds every secret in clear. It is empty
// where the backend has none.
func (r *Root) PullState(ctx context.Context) ([]byte, error) {
	c, err := r.staticCommand(ctx, "state pull", "state", "pull", "-no-color")
	if err != nil {
		return nil, err
	}
	r.withoutProviders(c)
	var state bytes.Buffer
	err = r.stream(ctx, c, &state)
	return bytes.TrimSpace(state.Bytes()), err
}

// errNotState quotes nothing of the input, which is secret.
var errNotState = errors.New("this is not a complete state")

// ParseState checks that data is a whole state. No data means no state.
func ParseState(data []byte) (StateFile, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return StateFile{}, nil
	}
	var file struct {
		Lineage    *string                `json:"lineage"`
		Serial     *uint64                `json:"serial"`
		Outputs    map[string]OutputValue `json:"outputs"`
		Encryption string                 `json:"encryption_version"`
	}
	if json.Unmarshal(data, &file, jsontext.AllowInvalidUTF8(true)) != nil || file.Lineage == nil || file.Serial == nil {
		return StateFile{}, errNotState
	}
	return StateFile{State: State{*file.Lineage, *file.Serial}, Outputs: file.Outputs, Encrypted: file.Encryption != ""}, nil
}
