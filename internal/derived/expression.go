package derived

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var (
	// reshaping functions return their arguments' members under the same names.
	reshaping = strings.Fields("merge concat flatten compact distinct coalesce coalescelist try one tolist toset tomap tostring nonsensitive")
	// quoting functions keep a string as it is, or as redaction knows it.
	quoting = strings.Fields("jsonencode yamlencode join format lookup element values keys trimspace chomp")
	// computing data sources make their results from their arguments.
	computing = strings.Fields("external http template_file template_cloudinit_config cloudinit_config null_data_source")
	// metaArguments are not among a resource's values.
	metaArguments = strings.Fields("count for_each depends_on provider lifecycle provisioner connection")
)

// scope evaluates expressions to their taints.
type scope struct {
	*module
	// bound has each, and the iterators of dynamic blocks and for expressions.
	bound map[string]taints
}

func (s scope) with(name string, ts taints) scope {
	bound := map[string]taints{}
	maps.Copy(bound, s.bound)
	bound[name] = ts
	return scope{s.module, bound}
}

// remember computes each name's taints once. Within a cycle it gives none.
func (m *module) remember(name string, compute func() taints) taints {
	if _, known := m.known[name]; !known {
		m.known[name] = nil
		m.known[name] = compute().compact()
	}
	return m.known[name]
}

// argument returns the taints of one argument of a block.
func (m *module) argument(address, name string) taints {
	return m.remember(address+" "+name, func() (ts taints) {
		s := scope{module: m}
		if name != "for_each" {
			s = m.inside(address)
		}
		for _, body := range m.blocks[address] {
			ts = append(ts, s.attribute(body, name)...)
		}
		return ts
	})
}

func (s scope) attribute(body hcl.Body, name string) taints {
	attributes, _ := body.JustAttributes() // it complains of nested blocks
	if attributes[name] == nil {
		return nil
	}
	return s.expression(attributes[name].Expr)
}

func (m *module) inside(address string) scope {
	return scope{module: m}.with("each", iterator(m.argument(address, "for_each")))
}

// iterator returns the taints of each.key and each.value for a collection. Its
// paths start with a key if it is a map, and do not if it is a list.
func iterator(collection taints) taints {
	var ts taints
	for _, t := range collection {
		_, rest, _ := strings.Cut(t.path, ".")
		ts = append(ts, taints{t, {rest, t.computed}}.under("value")...)
		if t.path == "" {
			ts = append(ts, taint{"key", t.computed})
		}
	}
	return ts
}

// resource returns the taints of a resource's or a data source's values.
func (m *module) resource(address string) taints {
	return m.remember(address, func() (ts taints) {
		for _, body := range m.blocks[address] {
			ts = append(ts, m.inside(address).body(body)...)
		}
		ts = slices.DeleteFunc(ts, func(t taint) bool {
			first, _, _ := strings.Cut(t.path, ".")
			return slices.Contains(metaArguments, first)
		})
		switch names := strings.Split(address, "."); {
		case names[0] == "terraform_data":
			return append(ts, ts.member("input").under("output")...)
		case names[0] == "data" && slices.Contains(computing, names[1]):
			return ts.computed()
		}
		return ts
	})
}

func (s scope) body(body hcl.Body) (ts taints) {
	attributes, _ := body.JustAttributes()
	for name, attribute := range attributes {
		if name != "dynamic" {
			ts = append(ts, s.expression(attribute.Expr).under(name)...)
			continue
		}
		for _, t := range s.expression(attribute.Expr) { // in JSON, where blocks read as objects
			block, _, _ := strings.Cut(t.path, ".")
			ts = append(ts, taint{block, true})
		}
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			ts = append(ts, s.block(block)...)
		}
	}
	return ts
}

func (s scope) block(block *hclsyntax.Block) (ts taints) {
	if block.Type != "dynamic" || len(block.Labels) != 1 {
		return s.body(block.Body).under(block.Type)
	}
	name := block.Labels[0]
	if renamed := block.Body.Attributes["iterator"]; renamed != nil {
		name = hcl.ExprAsKeyword(renamed.Expr)
	}
	inner := s.with(name, iterator(s.attribute(block.Body, "for_each")))
	for _, content := range block.Body.Blocks {
		ts = append(ts, inner.body(content.Body).under(block.Labels[0])...)
	}
	return ts
}

func (s scope) expression(expr hcl.Expression) (ts taints) {
	switch e := expr.(type) {
	case nil:
		return nil
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(e.Traversal)
	case *hclsyntax.ParenthesesExpr:
		return s.expression(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.expression(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return s.all(e.Parts...).whole()
	case *hclsyntax.ConditionalExpr:
		return s.all(e.TrueResult, e.FalseResult)
	case *hclsyntax.IndexExpr:
		return append(element(s.expression(e.Collection)), s.expression(e.Key).computed()...)
	case *hclsyntax.RelativeTraversalExpr:
		return members(s.expression(e.Source), steps(e.Traversal))
	case *hclsyntax.SplatExpr:
		if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			return members(s.expression(e.Source), steps(each.Traversal))
		}
		return s.expression(e.Source).whole()
	case *hclsyntax.ForExpr:
		collection := iterator(s.expression(e.CollExpr))
		inner := s.with(e.KeyVar, collection.member("key")).with(e.ValVar, collection.member("value"))
		if e.KeyExpr == nil {
			return inner.expression(e.ValExpr)
		}
		return inner.all(e.KeyExpr, e.ValExpr).whole()
	case *hclsyntax.FunctionCallExpr:
		return s.call(e)
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		for _, pair := range pairs {
			ts = append(ts, s.expression(pair.Key).whole()...)
			ts = append(ts, s.expression(pair.Value).under(constantString(pair.Key))...)
		}
		return ts
	}
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		for _, item := range items {
			ts = append(ts, s.expression(item)...)
		}
		return ts
	}
	for _, traversal := range expr.Variables() {
		ts = append(ts, s.reference(traversal)...)
	}
	return ts.computed()
}

// element returns the taints of any one element of a map or a list.
func element(collection taints) taints { return iterator(collection).member("value") }

func (s scope) all(exprs ...hclsyntax.Expression) (ts taints) {
	for _, expr := range exprs {
		ts = append(ts, s.expression(expr)...)
	}
	return ts.compact()
}

func (s scope) call(e *hclsyntax.FunctionCallExpr) taints {
	arguments := s.all(e.Args...)
	switch {
	case slices.Contains(reshaping, e.Name):
		return arguments
	case slices.Contains(quoting, e.Name):
		return arguments.whole()
	}
	return arguments.computed()
}

func constantString(expr hcl.Expression) string {
	value, diags := expr.Value(&hcl.EvalContext{})
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return ""
	}
	return value.AsString()
}

// steps returns a traversal's names and string keys.
func steps(traversal hcl.Traversal) (names []string) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				names = append(names, step.Key.AsString())
			}
		}
	}
	return names
}

func members(ts taints, names []string) taints {
	for _, name := range names {
		ts = ts.member(name)
	}
	return ts
}

func (s scope) reference(traversal hcl.Traversal) taints {
	names := steps(traversal)
	if ts, isBound := s.bound[names[0]]; isBound {
		return members(ts, names[1:])
	}
	length := 2
	if names[0] == "data" {
		length = 3
	}
	if len(names) < length {
		return nil
	}
	address, rest := strings.Join(names[:length], "."), names[length:]
	switch names[0] {
	case "var":
		return members(s.variable(names[1]), rest)
	case "local":
		return members(s.local(names[1]), rest)
	}
	if len(traversal) > length && len(rest) > 0 {
		if key, indexed := traversal[length].(hcl.TraverseIndex); indexed && key.Key.Type() == cty.String {
			rest = rest[1:] // an instance's key is no part of a path
		}
	}
	if child := s.children[address]; child != nil {
		return child.outputs(rest)
	}
	return members(s.resource(address), rest)
}

func (m *module) variable(name string) taints {
	if m.caller != nil {
		return m.caller.argument(m.call, name)
	}
	if slices.Contains(m.secretVariables, name) {
		return taints{{}}
	}
	return nil
}

func (m *module) local(name string) taints {
	return m.remember("local."+name, func() (ts taints) {
		for _, expr := range m.locals[name] {
			ts = append(ts, scope{module: m}.expression(expr)...)
		}
		return ts
	})
}

// outputs returns the taints at a path within the module's outputs. It looks at
// no other output, since two modules may each use an output of the other.
func (m *module) outputs(path []string) (ts taints) {
	if len(path) > 0 {
		return members(m.argument("output."+path[0], "value"), path[1:])
	}
	for _, address := range slices.Sorted(maps.Keys(m.blocks)) {
		if name, isOutput := strings.CutPrefix(address, "output."); isOutput {
			ts = append(ts, m.argument(address, "value").under(name)...)
		}
	}
	return ts
}
