package review

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// configuration is the little of a plan's configuration that a review needs.
type configuration struct {
	// variables is keyed by module and name: "module.db.var.password".
	variables map[string]*variable
}

type variable struct {
	secret, added bool
	// values are the JSON of its value and its default.
	values []string
	// source is the caller's variable that is passed to it, if any.
	source string
}

func newConfiguration() configuration {
	return configuration{map[string]*variable{}}
}

func (c *configuration) variable(key string) *variable {
	if c.variables[key] == nil {
		c.variables[key] = &variable{}
	}
	return c.variables[key]
}

func (v *variable) holds(value plan.Value) {
	if value.Kind() >= plan.Number {
		v.values = append(v.values, string(value.Raw()))
	}
}

// Variable implements plan.Visitor.
func (r *reviewer) Variable(name string, value plan.Value) {
	r.source.addVariable(name, value)
	r.config.variable("var." + name).holds(value)
	r.secrets.AddNamed(name, value)
}

// Block implements plan.Visitor.
func (r *reviewer) Block(b *plan.Block) {
	r.source.addBlock(b)
	switch b.Kind {
	case plan.ProviderBlock:
		module := ""
		if address := b.Body.Get("module_address").Text(); address != "" {
			module = address + "."
		}
		r.collectExpressions(module, b.Body)
	case plan.ResourceBlock:
		r.collectExpressions(b.Module, b.Body)
	case plan.VariableBlock:
		if b.Body.Get("sensitive").IsTrue() {
			v := r.config.variable(b.Module + "var." + b.Name)
			v.secret = true
			v.holds(b.Body.Get("default"))
		}
	case plan.ArgumentsBlock:
		caller := callerOf(b.Module)
		r.collectExpressions(caller, b.Body)
		for argument := range b.Body.All() {
			v := r.config.variable(b.Module + "var." + string(argument.Key()))
			v.holds(argument.Get("constant_value"))
			v.source = soleVariable(caller, argument)
		}
	}
}

// callerOf turns "module.a.module.b." into "module.a.".
func callerOf(module string) string {
	withoutName := module[:strings.LastIndexByte(module[:len(module)-1], '.')+1]
	return strings.TrimSuffix(withoutName, "module.")
}

// soleVariable returns the variable that is all an expression refers to.
func soleVariable(module string, expression plan.Value) string {
	references := expression.Get("references")
	if name := references.First().Text(); references.Len() == 1 && strings.HasPrefix(name, "var.") {
		return module + name
	}
	return ""
}

// collectExpressions finds credentials that no value carries, such as a
// provider's keys and write-only arguments.
func (r *reviewer) collectExpressions(module string, v plan.Value) {
	for member := range v.All() {
		switch {
		case member.Kind() < plan.Array:
		case string(member.Key()) == "constant_value":
			r.secrets.AddNamed("", member)
		default:
			if redact.HoldsCredential(v, member) {
				r.secrets.AddNamed(string(member.Key()), member.Get("constant_value"))
				if source := soleVariable(module, member); source != "" {
					r.config.variable(source).secret = true
				}
			}
			r.collectExpressions(module, member)
		}
	}
}

// addSecrets adds the values of the sensitive variables and of those named.
func (c *configuration) addSecrets(s *redact.Secrets, names []string) {
	var doc plan.Document
	for key, v := range c.variables {
		name, inRoot := strings.CutPrefix(key, "var.")
		named := inRoot && slices.Contains(names, name)
		for _, value := range v.values {
			if named {
				s.Add(doc.Parse([]byte("[" + value + "]")).First().Text()) // even a common word
			}
		}
		if !v.secret && !named {
			continue
		}
		for ; v != nil && !v.added; v = c.variables[v.source] {
			v.added = true
			for _, value := range v.values {
				s.AddSensitive(doc.Parse([]byte("[" + value + "]")))
			}
		}
	}
}
