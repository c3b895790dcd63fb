package terraform

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// ErrVariable marks a fault in Config.Variables or Config.VarFiles.
var ErrVariable = errors.New("invalid variable")

// passVariables gives c the user's variables, overridden by planned. Values
// travel in a private file, so no other user of the machine sees them.
func (r *Root) passVariables(c *command, planned Variables) error {
	values, err := r.inputValues()
	if err != nil {
		return err
	}
	for _, file := range r.cfg.VarFiles {
		if _, err := os.Stat(r.inRoot(file)); err != nil {
			return fmt.Errorf("%w file: %w; var-file is relative to the root", ErrVariable, err)
		}
		c.args = append(c.args, "-var-file="+file)
	}
	if planned == nil {
		planned = r.settled()
	}
	return r.passFile(c, values, planned)
}

// staticCommand builds a command that makes no plan, yet needs the variables
// that find modules, the backend or a key.
func (r *Root) staticCommand(ctx context.Context, name string, args ...string) (*command, error) {
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	c := r.command(name, args...)
	if r.version.Tool == OpenTofu {
		return c, r.passVariables(c, nil)
	}
	// Not all of Terraform's commands take -var-file.
	values, err := r.givenValues(func(v Variable) bool { return v.Const })
	if err != nil {
		return nil, err
	}
	for name, encoded := range r.settled() {
		var value ctyjson.SimpleJSONValue
		if r.module.Variables[name].Const && value.UnmarshalJSON(encoded) == nil {
			values[name] = value.Value
		}
	}
	r.passEnv(c, values)
	return c, nil
}

// givenAgain reports whether apply needs a variable from its own job.
func givenAgain(v Variable) bool { return v.Ephemeral || v.Encryption }

func (r *Root) settled() Variables {
	settled := maps.Clone(r.cfg.Settled)
	maps.DeleteFunc(settled, func(name string, _ jsontext.Value) bool { return givenAgain(r.module.Variables[name]) })
	return settled
}

// passApplyVariables passes again what a plan does not store, and lets nothing
// else differ from the plan. Terraform ignores variable files that it finds by
// itself. OpenTofu lets them override a default, so it is given every planned
// value with the highest precedence.
func (r *Root) passApplyVariables(c *command, planned Variables) error {
	maps.DeleteFunc(c.env, func(key, _ string) bool {
		return hasPrefixFold(key, "TF_VAR_") && !givenAgain(r.module.Variables[key[len("TF_VAR_"):]])
	})
	values, err := r.givenValues(givenAgain)
	switch {
	case err != nil:
		return err
	case r.version.Tool == Terraform:
		return r.passFile(c, values, nil)
	case r.version.atLeast("1.10"):
		return r.passFile(c, values, planned)
	}
	// OpenTofu 1.9 refuses -var-file here, and reads variables only to decrypt.
	r.passEnv(c, values)
	return nil
}

func (r *Root) passFile(c *command, values map[string]cty.Value, planned Variables) error {
	all := Variables{}
	for name, value := range values {
		encoded, err := ctyjson.Marshal(value, value.Type())
		if err != nil {
			return fmt.Errorf("%w: the value of %q cannot be stored", ErrVariable, name)
		}
		all[name] = encoded
	}
	for name, value := range planned {
		if !r.module.Variables[name].Ephemeral {
			all[name] = value
		}
	}
	if len(all) == 0 {
		return nil
	}
	file, err := os.CreateTemp(r.cfg.TempDir, "variables-*.tfvars.json")
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(file, all, json.Deterministic(true)), file.Close()); err != nil {
		os.Remove(file.Name())
		return fmt.Errorf("writing variables: %w", err)
	}
	c.temp = append(c.temp, file.Name())
	c.args = append(c.args, "-var-file="+file.Name())
	return nil
}

func (r *Root) passEnv(c *command, values map[string]cty.Value) {
	for name, value := range values {
		if !r.module.Variables[name].parsed && value.Type() == cty.String && !value.IsNull() {
			c.env["TF_VAR_"+name] = value.AsString()
		} else {
			c.env["TF_VAR_"+name] = string(hclwrite.TokensForValue(value).Bytes())
		}
	}
}

// givenValues returns the values that Config gives to the wanted variables.
func (r *Root) givenValues(wanted func(Variable) bool) (map[string]cty.Value, error) {
	values := map[string]cty.Value{}
	if len(r.module.names(wanted)) == 0 {
		return values, nil
	}
	for _, file := range r.cfg.VarFiles {
		read, err := readValues(r.inRoot(file))
		if err != nil {
			return nil, fmt.Errorf("%w file: %w", ErrVariable, err)
		}
		maps.Copy(values, read)
	}
	input, err := r.inputValues()
	if err != nil {
		return nil, err
	}
	maps.Copy(values, input)
	maps.DeleteFunc(values, func(name string, _ cty.Value) bool { return !wanted(r.module.Variables[name]) })
	return values, nil
}

// inputValues reads Config.Variables by the rules of -var: an undeclared name
// is an error, and only a variable with a complex type takes an expression.
func (r *Root) inputValues() (map[string]cty.Value, error) {
	values := map[string]cty.Value{}
	for i, pair := range r.cfg.Variables {
		name, raw, ok := strings.Cut(pair, "=")
		if !ok || !hclsyntax.ValidIdentifier(name) {
			return nil, fmt.Errorf("%w: item %d is not name=value", ErrVariable, i+1)
		}
		declared, ok := r.module.Variables[name]
		if !ok {
			return nil, fmt.Errorf("%w: the root module declares no variable %q; correct the name, or declare it", ErrVariable, name)
		}
		values[name], ok = declared.parse(raw)
		if !ok {
			return nil, fmt.Errorf(`%w: the type of %q calls for a constant in HCL, such as ["a", "b"] or {key = "value"}`, ErrVariable, name)
		}
	}
	return values, nil
}

func (v Variable) parse(raw string) (cty.Value, bool) {
	if !v.parsed {
		return cty.StringVal(raw), true
	}
	expr, diags := hclsyntax.ParseExpression([]byte(raw), "", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, false
	}
	value, diags := expr.Value(nil)
	return value, !diags.HasErrors()
}
