package tfconfig

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Module is what one folder's files declare, with overrides merged in. The
// zero value is an empty module; Add gives it its files.
type Module struct {
	// Blocks holds every top-level block but terraform and language, in order.
	Blocks    []*Block
	Variables map[string]*Block
	Locals    map[string]hclsyntax.Expression
	// Backend is the backend, cloud or state_store block, or nil.
	Backend    *Block
	Encryption []*Block

	constraints []Constraint
}

// Constraint is a requirement on the tool's version.
type Constraint struct {
	Text, File string
	// Language is set if it comes from a language block, and so is OpenTofu's alone.
	Language bool
}

var topLevel = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "language"},
	{Type: "locals"},
	{Type: "import"},
	{Type: "removed"},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "action", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
}}

// Add reads one more file. Give the files in the order of Dialect.Loaded. After
// an error, the module holds what could be read.
func (m *Module) Add(name string, src []byte) hcl.Diagnostics {
	if m.Variables == nil {
		m.Variables, m.Locals = map[string]*Block{}, map[string]hclsyntax.Expression{}
	}
	body, diags := Parse(name, src)
	content, _, more := body.PartialContent(topLevel)
	var constraints []Constraint
	for _, block := range content.Blocks {
		switch block.Type {
		case "terraform":
			m.addSettings(block.Body)
			constraints = append(constraints, constraint(block.Body, "required_version", name, false)...)
		case "language":
			for _, compatible := range Blocks(block.Body, "compatible_with") {
				constraints = append(constraints, constraint(compatible.Body, "opentofu", name, true)...)
			}
		default:
			m.addBlock(NewBlock(block), isOverride(name))
		}
	}
	if isOverride(name) {
		m.constraints = slices.DeleteFunc(m.constraints, func(old Constraint) bool {
			return slices.ContainsFunc(constraints, func(c Constraint) bool { return c.Language == old.Language })
		})
	}
	m.constraints = append(m.constraints, constraints...)
	return append(diags, more...)
}

// Constraints returns the requirements on the tool's version, all of which must hold.
func (m *Module) Constraints() []Constraint { return m.constraints }

func constraint(body hcl.Body, attribute, file string, language bool) []Constraint {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: attribute}}})
	found := content.Attributes[attribute]
	if found == nil {
		return nil
	}
	text, ok := Constant(native(found.Expr), cty.String)
	if !ok {
		return nil
	}
	return []Constraint{{Text: text.AsString(), File: file, Language: language}}
}

func (m *Module) addSettings(body hcl.Body) {
	for _, block := range slices.Concat(Blocks(body, "backend", "type"), Blocks(body, "cloud"), Blocks(body, "state_store", "type")) {
		m.Backend = NewBlock(block)
	}
	for _, block := range Blocks(body, "encryption") {
		m.Encryption = append(m.Encryption, NewBlock(block))
	}
}

// BackendType is a backend's type, "cloud", "state_store", or empty.
func (m *Module) BackendType() string {
	switch {
	case m.Backend == nil:
		return ""
	case m.Backend.Type == "backend":
		return m.Backend.Labels[0]
	default:
		return m.Backend.Type
	}
}

func (m *Module) addBlock(block *Block, override bool) {
	if block.Type == "locals" {
		for _, attribute := range block.Attributes {
			m.Locals[attribute.Name] = attribute.Expr
		}
	}
	if override && len(block.Labels) > 0 {
		for _, base := range m.Blocks {
			if base.Type == block.Type && slices.Equal(base.Labels, block.Labels) {
				base.Attributes = append(base.Attributes, block.Attributes...)
				return
			}
		}
	}
	if block.Type == "variable" {
		m.Variables[block.Labels[0]] = block
	}
	m.Blocks = append(m.Blocks, block)
}

// TypeOf returns a variable's type expression, or nil. JSON gives it as a string.
func TypeOf(variable *Block) hclsyntax.Expression {
	expr := variable.Get("type")
	if text, ok := Constant(expr, cty.String); ok {
		parsed, diags := hclsyntax.ParseExpression([]byte(text.AsString()), "", hcl.InitialPos)
		if !diags.HasErrors() {
			return parsed
		}
	}
	return expr
}

// conform gives a value its variable's type, and the defaults of optional attributes.
func conform(value cty.Value, variable *Block) cty.Value {
	expr := TypeOf(variable)
	if expr == nil || !value.IsKnown() {
		return value
	}
	want, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr)
	if diags.HasErrors() {
		return value
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := convert.Convert(value, want)
	if err != nil {
		return cty.DynamicVal
	}
	return converted
}
