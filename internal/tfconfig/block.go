package tfconfig

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Block is a block of either syntax, with its nested blocks flattened.
type Block struct {
	Type   string
	Labels []string
	Range  hcl.Range
	// Attributes are in source order, and those of an override come last.
	Attributes []Attribute
}

// Attribute is an attribute at any depth of a block.
type Attribute struct {
	// Name is a dotted path, such as assume_role.role_arn.
	Name string
	// Expr is in the native syntax, even if it was written in JSON.
	Expr  hclsyntax.Expression
	Range hcl.Range
}

// NewBlock flattens a block.
func NewBlock(block *hcl.Block) *Block {
	return &Block{Type: block.Type, Labels: block.Labels, Range: block.DefRange, Attributes: Flatten(block.Body)}
}

// Get returns the expression in force for an attribute, or nil. b may be nil.
func (b *Block) Get(name string) hclsyntax.Expression {
	if b == nil {
		return nil
	}
	for _, attribute := range slices.Backward(b.Attributes) {
		if attribute.Name == name {
			return attribute.Expr
		}
	}
	return nil
}

// Blocks returns a body's blocks of one type. Faults are left for the tool to report.
func Blocks(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	schema := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}}
	content, _, _ := body.PartialContent(schema)
	return content.Blocks
}

// Flatten returns a body's attributes at every depth. In JSON, a nested block
// reads as an attribute whose value is an object.
func Flatten(body hcl.Body) []Attribute { return flatten(nil, body, "") }

func flatten(all []Attribute, body hcl.Body, prefix string) []Attribute {
	attributes, _ := body.JustAttributes() // it objects to blocks, which follow
	inOrder := slices.SortedFunc(maps.Values(attributes), func(a, b *hcl.Attribute) int {
		return cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte)
	})
	for _, attribute := range inOrder {
		all = append(all, Attribute{Name: prefix + attribute.Name, Expr: native(attribute.Expr), Range: attribute.Range})
	}
	if body, ok := body.(*hclsyntax.Body); ok {
		for _, block := range body.Blocks {
			name := block.Type
			if name == "dynamic" && len(block.Labels) == 1 {
				name = block.Labels[0]
			}
			all = flatten(all, block.Body, prefix+name+".")
		}
	}
	return all
}

// native rewrites an expression of the JSON syntax, in which each string is a
// template, so that one walk serves both syntaxes.
func native(expr hcl.Expression) hclsyntax.Expression {
	if e, ok := expr.(hclsyntax.Expression); ok {
		return e
	}
	at := expr.Range()
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, native(item))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: native(pair.Key), ValueExpr: native(pair.Value)})
		}
		return object
	}
	value, _ := expr.Value(nil) // a literal
	if text, ok := String(value); ok {
		template, diags := hclsyntax.ParseTemplate([]byte(text), at.Filename, at.Start)
		if !diags.HasErrors() {
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
}

// Constant evaluates an expression that refers to nothing. expr may be nil.
func Constant(expr hclsyntax.Expression, want cty.Type) (cty.Value, bool) {
	if expr == nil {
		return cty.NilVal, false
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() || value.IsNull() || !value.IsWhollyKnown() {
		return cty.NilVal, false
	}
	value, err := convert.Convert(value, want)
	return value, err == nil
}

// String returns a known string, number or bool as text.
func String(value cty.Value) (string, bool) {
	if !value.IsKnown() || value.IsNull() || !value.Type().IsPrimitiveType() {
		return "", false
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return text.AsString(), true
}

// Strings returns the known strings at any depth of a value.
func Strings(value cty.Value) []string {
	var all []string
	for _, leaf := range cty.DeepValues(value) {
		if leaf.IsKnown() && !leaf.IsNull() && leaf.Type() == cty.String {
			all = append(all, leaf.AsString())
		}
	}
	return all
}

// Reference splits var.x, var["x"] or local.x into its two names. The second
// is empty if the traversal stops at the first.
func Reference(t hcl.Traversal) (scope, name string) {
	if len(t) > 1 {
		switch step := t[1].(type) {
		case hcl.TraverseAttr:
			name = step.Name
		case hcl.TraverseIndex:
			name, _ = String(step.Key)
		}
	}
	return t.RootName(), name
}

// Calls returns the function calls at any depth of an expression.
func Calls(expr hclsyntax.Expression) []*hclsyntax.FunctionCallExpr {
	var calls []*hclsyntax.FunctionCallExpr
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			calls = append(calls, call)
		}
		return nil
	})
	return calls
}
