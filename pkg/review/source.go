package review

import (
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// source is what the rules need from the plan's configuration.
type source struct {
	// provisioners holds their types, by the address of the resource block.
	provisioners map[string][]string
	// references has each watched attribute that is not a constant, with the
	// addresses that it refers to.
	references map[location][]string
	// constants has the watched attributes that are set to a constant.
	constants map[location]bool
	// hasResources is false for a plan that comes without its configuration.
	hasResources bool
	names        settingNames
	// arguments and defaults are keyed by module and name: "module.db.var.acl".
	arguments map[string]argument
	// nullDefaults has the variables that are null unless they are given.
	nullDefaults map[string]bool
}

// location is one attribute of a resource block, or of a block nested in it.
type location struct{ block, attribute string }

// argument is what a variable is given.
type argument struct {
	null       bool
	references []string
}

func newSource() source {
	return source{
		provisioners: map[string][]string{}, references: map[location][]string{}, constants: map[location]bool{},
		names: settingNames{}, arguments: map[string]argument{}, nullDefaults: map[string]bool{},
	}
}

func (s *source) addVariable(name string, value plan.Value) {
	s.arguments["var."+name] = argument{null: value.Kind() == plan.Null}
}

func (s *source) addBlock(b *plan.Block) {
	switch b.Kind {
	case plan.ResourceBlock:
		s.addResource(b)
	case plan.VariableBlock:
		if b.Body.Get("default").Kind() == plan.Null {
			s.nullDefaults[b.Module+"var."+b.Name] = true
		}
	case plan.ArgumentsBlock:
		for expression := range b.Body.All() {
			constant := expression.Get("constant_value")
			s.arguments[b.Module+"var."+string(expression.Key())] = argument{
				null:       constant.Exists() && constant.Kind() == plan.Null,
				references: appendReferences(nil, callerOf(b.Module), expression),
			}
		}
	case plan.ProviderBlock:
	}
}

func (s *source) addResource(b *plan.Block) {
	block := b.Module + b.Name
	for p := range b.Body.Get("provisioners").All() {
		s.provisioners[block] = appendNew(s.provisioners[block], p.Get("type").Text())
	}
	s.hasResources = true
	s.addExpressions(b, b.Body.Get("expressions"), isUnrecognized(strings.Split(b.Name, ".")[0]))
}

// addExpressions records the attributes that rules watch, or all of them.
func (s *source) addExpressions(b *plan.Block, body plan.Value, all bool) {
	for expression := range body.All() {
		name := expression.Key()
		if all || accessAttributes[string(name)] || s.names.lookUp(name) != nil {
			at := location{b.Module + b.Name, string(name)}
			if constant := expression.Get("constant_value"); !constant.Exists() {
				s.references[at] = appendReferences(s.references[at], b.Module, expression)
			} else if constant.Kind() != plan.Null {
				s.constants[at] = true
			}
		}
		if expression.Kind() == plan.Array {
			for nested := range expression.All() {
				s.addExpressions(b, nested, all)
			}
		}
	}
}

// computes reports whether the attribute is set to an expression, which may be
// what makes it unknown. Otherwise the provider is just filling in a default.
func (s *source) computes(at location) bool {
	references, isSet := s.references[at]
	return isSet && !s.isNull(references)
}

// sets reports whether the attribute's value was chosen, rather than defaulted.
func (s *source) sets(at location) bool { return !s.hasResources || s.constants[at] || s.computes(at) }

func appendReferences(list []string, module string, v plan.Value) []string {
	for reference := range v.Get("references").All() {
		list = append(list, module+reference.Text())
	}
	for member := range v.All() {
		if member.Kind() >= plan.Array {
			list = appendReferences(list, module, member)
		}
	}
	return list
}

// isNull reports whether an expression refers only to one variable that is
// null, as in acl = var.acl. The attribute is then as good as not set.
func (s *source) isNull(references []string) bool {
	// Each step goes to the calling module, so a real chain is never this long.
	for range plan.MaxDepth {
		if len(references) != 1 {
			return false
		}
		given, ok := s.arguments[references[0]]
		if !ok {
			return s.nullDefaults[references[0]]
		}
		if given.null {
			return true
		}
		references = given.references
	}
	return false
}
