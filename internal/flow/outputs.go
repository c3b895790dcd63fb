package flow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/record"
)

// planOutputs is what a plan's JSON says of the root's outputs.
type planOutputs struct {
	Configuration struct {
		Root struct {
			Outputs map[string]terraform.OutputValue `json:"outputs"`
		} `json:"root_module"`
	} `json:"configuration"`
	Planned struct {
		Outputs map[string]terraform.OutputValue `json:"outputs"`
	} `json:"planned_values"`
}

// checkExports refuses an output that could not be exported, before anyone is
// asked to approve. Where there is nothing to apply, it exports them now.
func (d *Draft) checkExports() error {
	names := d.work.Config.ExportOutputs
	if len(names) == 0 {
		return nil
	}
	f, err := os.Open(d.path(bundle.PlanJSON))
	if err != nil {
		return err
	}
	defer f.Close()
	var plan planOutputs
	if err := json.UnmarshalRead(f, &plan, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("read the plan's outputs: %w", err)
	}
	for _, name := range names {
		output, declared := plan.Configuration.Root.Outputs[name]
		if !declared {
			return exit.Errorf(exit.Usage, "export-outputs: %s has no output %q; add the output, or take it off the list in .tfseal.yml", d.session.root, name)
		}
		if output.Sensitive {
			return exit.Errorf(exit.Usage, "export-outputs: the output %q of %s is sensitive, and anyone who can read the run could read it; pass it through a secret store instead", name, d.session.root)
		}
	}
	d.recipe.ExportOutputs = names
	if !d.Changes {
		d.Outputs = d.session.export(names, plan.Planned.Outputs)
	}
	return nil
}

// exportOutputs records in the receipt the outputs that the apply left in the state.
func (a *applying) exportOutputs() {
	names := a.recipe.ExportOutputs
	if len(names) == 0 || a.Receipt.Conclusions.Completed != record.Yes {
		return
	}
	if a.withhold {
		a.sys.Warn("The outputs of " + a.root + " are not exported, since the new state could not be read. A new run of this root exports them.")
		return
	}
	a.Receipt.Execution.Outputs = a.export(names, a.outputs)
}

// export returns the named outputs that hold no secret. One that is null or was
// destroyed is in no state, and is left out.
func (s *session) export(names []string, outputs map[string]terraform.OutputValue) record.Outputs {
	exported := record.Outputs{}
	for _, name := range names {
		output := outputs[name]
		switch {
		case len(output.Value) == 0:
		case output.Sensitive || s.holdsSecret(output.Value):
			s.sys.Warn(fmt.Sprintf("The output %q of %s is not exported, since its value holds a secret.", name, s.root))
		default:
			exported[name] = output.Value
		}
	}
	return exported
}

// holdsSecret looks at each key and value on its own, so that no escape can disguise one.
func (s *session) holdsSecret(value jsontext.Value) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(value))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		isText := token.Kind() == '"' || token.Kind() == '0'
		if isText && s.redact(token.String()) != token.String() {
			return true
		}
	}
}
