package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Module is what a root module's own files say, read without the tool.
type Module struct {
	Files     []string // its configuration files; none means that it is no root
	Backend   string   // the backend's type, "cloud", or empty
	Variables map[string]Variable
	Frozen    []FrozenSetting

	config *tfconfig.Module
}

// Variable is a declared input variable.
type Variable struct {
	Sensitive  bool
	Ephemeral  bool
	Encryption bool // it feeds OpenTofu's encryption block
	Const      bool // Terraform may need it to find modules
	parsed     bool // -var reads its value as an expression
	fallback   *cty.Value
}

// FrozenSetting is a provider's credential or role that comes from a variable
// that is not ephemeral. The plan stores it, so apply acts as the plan job did.
type FrozenSetting struct {
	Provider string
	Setting  string // such as assume_role.role_arn
	Variable string
	File     string
	Line     int
}

func (f FrozenSetting) String() string {
	return fmt.Sprintf("provider %q takes %s from variable %q, which is not ephemeral: the plan stores its value, and apply will use that one",
		f.Provider, f.Setting, f.Variable)
}

// Inspect reads the files that tool would load. A syntax error is an *Error.
func Inspect(tool, dir string) (*Module, error) {
	config, files, err := readModule(dialectOf(tool), dir)
	if _, syntax := errors.AsType[*Error](err); syntax {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("reading the root module: %w", err)
	}
	m := &Module{Files: files, Backend: config.BackendType(), Variables: map[string]Variable{}, config: config}
	for name, block := range config.Variables {
		m.Variables[name] = newVariable(block)
	}
	m.markEncryption()
	m.findFrozen()
	return m, nil
}

var variableUse = regexp.MustCompile(`\bvar\.([\w-]+)`)

// inspect also knows the encryption settings that OpenTofu takes from the environment.
func (r *Root) inspect(tool string) (*Module, error) {
	module, err := Inspect(tool, r.cfg.Dir)
	if err != nil || tool != OpenTofu {
		return module, err
	}
	for _, use := range variableUse.FindAllStringSubmatch(r.env["TF_ENCRYPTION"], -1) {
		if v, ok := module.Variables[use[1]]; ok {
			v.Encryption = true
			module.Variables[use[1]] = v
		}
	}
	return module, nil
}

// names returns the variables that match, sorted.
func (m *Module) names(match func(Variable) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Variables)), func(name string) bool { return !match(m.Variables[name]) })
}

func newVariable(block *tfconfig.Block) Variable {
	flag := func(name string) bool {
		value, ok := tfconfig.Constant(block.Get(name), cty.Bool)
		return ok && value.True()
	}
	v := Variable{Sensitive: flag("sensitive"), Ephemeral: flag("ephemeral"), Const: flag("const")}
	if expr := tfconfig.TypeOf(block); expr != nil {
		v.parsed = !slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(expr))
	}
	if value, ok := tfconfig.Constant(block.Get("default"), cty.DynamicPseudoType); ok {
		v.fallback = &value
	}
	return v
}

// feeding returns the variables that expr uses, directly or through locals.
func (m *Module) feeding(expr hcl.Expression, seenLocals map[string]bool) []string {
	var names []string
	for _, traversal := range expr.Variables() {
		scope, name := tfconfig.Reference(traversal)
		_, declared := m.Variables[name]
		local := m.config.Locals[name]
		switch {
		case scope == "var" && declared:
			names = append(names, name)
		case scope == "local" && local != nil && !seenLocals[name]:
			seenLocals[name] = true
			names = append(names, m.feeding(local, seenLocals)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *Module) markEncryption() {
	for _, block := range m.config.Encryption {
		for _, attribute := range block.Attributes {
			for _, name := range m.feeding(attribute.Expr, map[string]bool{}) {
				v := m.Variables[name]
				v.Encryption = true
				m.Variables[name] = v
			}
		}
	}
}

func (m *Module) findFrozen() {
	for _, block := range m.config.Blocks {
		for _, a := range block.Attributes {
			if block.Type != "provider" || !isCredential(a.Name) {
				continue
			}
			for _, name := range m.feeding(a.Expr, map[string]bool{}) {
				if !m.Variables[name].Ephemeral {
					m.Frozen = append(m.Frozen, FrozenSetting{block.Labels[0], a.Name, name, a.Range.Filename, a.Range.Start.Line})
				}
			}
		}
	}
	slices.SortStableFunc(m.Frozen, func(a, b FrozenSetting) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Setting, b.Setting))
	})
}

// backendSettings returns the backend block's settings, or none if one refers to a variable.
func (m *Module) backendSettings() settings {
	declared := settings{}
	if m.config.Backend == nil {
		return declared
	}
	for _, attribute := range m.config.Backend.Attributes {
		value, constant := tfconfig.Constant(attribute.Expr, cty.DynamicPseudoType)
		if !constant {
			return settings{}
		}
		declared.flatten(attribute.Name, value)
	}
	return declared
}
