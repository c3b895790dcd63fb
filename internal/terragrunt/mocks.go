package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/internal/tgconfig"
)

// ErrUpstreamMissing marks a unit whose plan would rest on mock outputs, or on none.
var ErrUpstreamMissing = errors.New("an upstream root has to be applied first")

// dependency is a dependency block.
type dependency struct {
	name string
	// dir is the upstream unit's absolute folder, or empty if that is not known,
	// and shown its name in the repository.
	dir, shown string
	settings   map[string]cty.Value
	// used is whether an expression may refer to its outputs.
	used bool
}

func (d dependency) get(setting string) cty.Value {
	if value, ok := d.settings[setting]; ok {
		return value
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// mayBe reports whether a setting has a value, or is not known.
func (d dependency) mayBe(setting string, value cty.Value) bool {
	return !d.get(setting).IsKnown() || d.get(setting).RawEquals(value)
}

func (d dependency) hasMocks() bool { return !d.get("mock_outputs").IsNull() }

// mocksPlan reports whether Terragrunt may use its mocks while tfseal plans.
func (d dependency) mocksPlan() bool {
	allowed := d.get("mock_outputs_allowed_terraform_commands")
	commands := tfconfig.Strings(allowed)
	return d.hasMocks() && (!allowed.IsWhollyKnown() || len(commands) == 0 || slices.Contains(commands, "plan") || slices.Contains(commands, "init"))
}

// mergeSettings are those that make Terragrunt fill real outputs up with mocks.
var mergeSettings = []string{"mock_outputs_merge_strategy_with_state", "mock_outputs_merge_with_state"}

func (d dependency) merges() bool {
	return d.used && d.mocksPlan() && slices.ContainsFunc(mergeSettings, func(setting string) bool { return !d.get(setting).IsNull() })
}

// needsOutputs reports whether the plan needs the upstream's real outputs. It
// fails where the plan would get mocks whatever the upstream has.
func (d dependency) needsOutputs() (bool, error) {
	refuse := func(why string) (bool, error) {
		return false, fmt.Errorf("the dependency %q %s, and a plan made from mock outputs is never applied; give the unit real inputs, and remove mock_outputs", d.name, why)
	}
	switch {
	case d.mayBe("enabled", cty.False) && d.hasMocks() && d.used:
		return refuse("gives its mocks when it is not enabled")
	case d.mayBe("skip_outputs", cty.True) && d.mocksPlan() && d.used:
		return refuse("gives its mocks because of skip_outputs")
	case d.mayBe("enabled", cty.False), d.mayBe("skip_outputs", cty.True), d.mocksPlan() && !d.used:
		return false, nil
	case d.mocksPlan() && d.dir == "", d.merges() && !cty.ObjectVal(d.settings).IsWhollyKnown():
		return refuse("has settings that tfseal cannot work out, so it may give its mocks")
	}
	return d.dir != "", nil
}

// checkDependencies refuses a plan that would rest on mock outputs. Terragrunt
// does not say when it merges mocks in, so it is asked for each upstream's
// outputs twice: as they are, and as the unit would get them.
func (u *Unit) checkDependencies(ctx context.Context, all []dependency) error {
	var needed []dependency
	for _, d := range all {
		needs, err := d.needsOutputs()
		if err != nil {
			return err
		}
		if needs {
			needed = append(needed, d)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(u.program.TempDir, "outputs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, tgconfig.UnitFile), askingUnit(needed), 0o600); err != nil {
		return err
	}
	rendered, _, err := u.render(ctx, dir)
	if err != nil {
		return err
	}
	answers := tfconfig.Member(rendered, "inputs")
	for i, d := range needed {
		if err := d.check(tfconfig.Member(answers, realName(i)), tfconfig.Member(answers, mergedName(i))); err != nil {
			return err
		}
	}
	return nil
}

func realName(i int) string   { return fmt.Sprint("real", i) }
func mergedName(i int) string { return fmt.Sprint("merged", i) }

// noOutputs is the mock by which an upstream without outputs is recognized.
const noOutputs = "tfseal: no outputs"

// askingUnit is a unit whose inputs are the dependencies' outputs.
func askingUnit(dependencies []dependency) []byte {
	file := hclwrite.NewEmptyFile()
	var inputs []hclwrite.ObjectAttrTokens
	ask := func(name, dir string, mocks cty.Value) *hclwrite.Body {
		block := file.Body().AppendNewBlock("dependency", []string{name}).Body()
		block.SetAttributeValue("config_path", cty.StringVal(dir))
		block.SetAttributeValue("mock_outputs", mocks)
		outputs := hcl.Traversal{hcl.TraverseRoot{Name: "dependency"}, hcl.TraverseAttr{Name: name}, hcl.TraverseAttr{Name: "outputs"}}
		inputs = append(inputs, hclwrite.ObjectAttrTokens{Name: hclwrite.TokensForIdentifier(name), Value: hclwrite.TokensForTraversal(outputs)})
		return block
	}
	for i, d := range dependencies {
		ask(realName(i), d.dir, cty.ObjectVal(map[string]cty.Value{noOutputs: cty.True}))
		if d.merges() {
			block := ask(mergedName(i), d.dir, d.get("mock_outputs"))
			for _, setting := range mergeSettings {
				block.SetAttributeValue(setting, d.get(setting))
			}
		}
	}
	file.Body().SetAttributeRaw("inputs", hclwrite.TokensForObject(inputs))
	return file.Bytes()
}

func (d dependency) check(actual, merged cty.Value) error {
	outputs := members(actual)
	if _, none := outputs[noOutputs]; none {
		return fmt.Errorf("%w: %s has no outputs yet, and the dependency %q needs them", ErrUpstreamMissing, d.shown, d.name)
	}
	if len(outputs) == 0 || d.merges() && len(members(merged)) == 0 {
		return fmt.Errorf("the outputs of %s could not be read, so the dependency %q may give its mocks", d.shown, d.name)
	}
	given := members(merged)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !given[name].RawEquals(tfconfig.Member(actual, name)) {
			return fmt.Errorf("%w: the dependency %q would take %q from mock_outputs, since %s does not have all of it yet", ErrUpstreamMissing, d.name, name, d.shown)
		}
	}
	return nil
}
