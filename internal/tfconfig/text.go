package tfconfig

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Unknown stands, in a text, for a part that cannot be worked out.
const Unknown = "\x00"

// maxTexts bounds the alternatives of one expression. Beyond it, a part is Unknown.
const maxTexts = 32

var formatVerb = regexp.MustCompile(`%[sdv]`)

// Texts returns each string that an expression may give. Where Value knows
// nothing, it still knows the literal parts of a template, and both results of
// a conditional.
func (e *Evaluator) Texts(expr hclsyntax.Expression) []string {
	return e.texts(expr, e.context(expr, Calls(expr)))
}

func (e *Evaluator) texts(expr hclsyntax.Expression, ctx *hcl.EvalContext) []string {
	value := evaluate(expr, ctx)
	if text, ok := String(value); ok {
		return []string{text}
	}
	if value.IsKnown() && value.IsNull() {
		return nil
	}
	switch x := expr.(type) {
	case *hclsyntax.TemplateExpr:
		return e.join(x.Parts, "", ctx)
	case *hclsyntax.TemplateWrapExpr:
		return e.texts(x.Wrapped, ctx)
	case *hclsyntax.ParenthesesExpr:
		return e.texts(x.Expression, ctx)
	case *hclsyntax.ConditionalExpr:
		return e.either([]hclsyntax.Expression{x.TrueResult, x.FalseResult}, ctx)
	case *hclsyntax.ScopeTraversalExpr:
		if len(x.Traversal) == 2 {
			return e.binding(Reference(x.Traversal)).texts()
		}
	case *hclsyntax.FunctionCallExpr:
		if len(x.Args) > 0 {
			return e.callTexts(x, ctx)
		}
	}
	return []string{Unknown}
}

func (b *Binding) texts() []string {
	if b == nil || b.expr == nil || b.busy {
		return []string{Unknown}
	}
	if b.partial == nil {
		b.busy = true
		b.partial = b.in.Texts(b.expr)
		b.busy = false
	}
	return b.partial
}

func (e *Evaluator) callTexts(call *hclsyntax.FunctionCallExpr, ctx *hcl.EvalContext) []string {
	first, rest := call.Args[0], call.Args[1:]
	switch call.Name {
	case "abspath", "pathexpand", "tostring":
		return e.texts(first, ctx)
	case "try", "coalesce":
		return e.either(call.Args, ctx)
	case "format":
		if format, ok := String(evaluate(first, ctx)); ok {
			return e.format(format, rest, ctx)
		}
	case "join":
		separator, known := String(evaluate(first, ctx))
		list, literal := call.Args[len(rest)].(*hclsyntax.TupleConsExpr)
		if known && literal && len(rest) == 1 {
			return e.join(list.Exprs, separator, ctx)
		}
	}
	return []string{Unknown}
}

func (e *Evaluator) either(exprs []hclsyntax.Expression, ctx *hcl.EvalContext) []string {
	var all []string
	for _, expr := range exprs {
		all = append(all, e.texts(expr, ctx)...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if len(all) > maxTexts {
		return []string{Unknown}
	}
	return all
}

func (e *Evaluator) join(parts []hclsyntax.Expression, separator string, ctx *hcl.EvalContext) []string {
	all := []string{""}
	for i, part := range parts {
		if i > 0 {
			all = product(all, []string{separator})
		}
		all = product(all, e.texts(part, ctx))
	}
	return all
}

func (e *Evaluator) format(format string, args []hclsyntax.Expression, ctx *hcl.EvalContext) []string {
	literals := formatVerb.Split(format, -1)
	if len(literals) != len(args)+1 || strings.Count(format, "%") != len(args) {
		known, _, _ := strings.Cut(format, "%")
		return []string{known + Unknown}
	}
	all := []string{literals[0]}
	for i, arg := range args {
		all = product(product(all, e.texts(arg, ctx)), literals[i+1:i+2])
	}
	return all
}

// product appends each of ends to each of starts.
func product(starts, ends []string) []string {
	if len(starts)*len(ends) > maxTexts {
		ends = []string{Unknown}
	}
	var all []string
	for _, start := range starts {
		for _, end := range ends {
			all = append(all, start+end)
		}
	}
	return all
}

// AllTexts returns the Texts of the outermost strings at any depth of an
// expression, short of the paths that it gives to functions that read files.
func (e *Evaluator) AllTexts(expr hclsyntax.Expression) []string {
	w := &textWalker{evaluator: e}
	_ = hclsyntax.Walk(expr, w)
	return w.texts
}

// textWalker collects the outermost strings of an expression.
type textWalker struct {
	evaluator *Evaluator
	texts     []string
	// depth counts the nodes that are open within one whose parts are passed over.
	depth int
}

func (w *textWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if w.depth > 0 {
		w.depth++
		return nil
	}
	switch expr := node.(type) {
	case *hclsyntax.TemplateExpr:
		w.take(expr)
		// The loops and branches of a template hold strings of their own.
		if slices.ContainsFunc(expr.Parts, isDirective) {
			w.depth = 0
		}
	case *hclsyntax.LiteralValueExpr, *hclsyntax.ScopeTraversalExpr:
		w.take(expr.(hclsyntax.Expression))
	case *hclsyntax.FunctionCallExpr:
		if ReadsFile(expr) && len(expr.Args) == 1 || expr.Name == "fileset" || expr.Name == "basename" {
			w.depth = 1 // a read, which Value notes, or only a name
		} else if slices.Contains(pathFunctions, expr.Name) {
			w.take(expr)
		}
	}
	return nil
}

func (w *textWalker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.depth = max(0, w.depth-1)
	return nil
}

var pathFunctions = []string{"abspath", "dirname", "format", "join", "pathexpand", "replace", "trimprefix", "trimsuffix"}

func isDirective(part hclsyntax.Expression) bool {
	_, loop := part.(*hclsyntax.TemplateJoinExpr)
	return loop
}

func (w *textWalker) take(expr hclsyntax.Expression) {
	texts := w.evaluator.Texts(expr)
	if !slices.Equal(texts, []string{Unknown}) {
		w.texts = append(w.texts, texts...)
		w.depth = 1
	}
}
