package review

import "github.com/tfseal/tfseal/pkg/plan"

// source is what the rules need from the plan's configuration.
type source struct {
	// provisioners holds their types, by the address of the resource block.
	provisioners map[string][]string
	// references has each access attribute that is not a constant, with the
	// addresses that it refers to.
	references map[setting][]string
	// arguments and defaults are keyed by module and name: "module.db.var.acl".
	arguments map[string]argument
	// nullDefaults has the variables that are null unless they are given.
	nullDefaults map[string]bool
}

// setting is one attribute of a resource block.
type setting struct{ block, attribute string }

// argument is what a variable is given.
type argument struct {
	null       bool
	references []string
}

func newSource() source {
	return source{map[string][]string{}, map[setting][]string{}, map[string]argument{}, map[string]bool{}}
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
	for expression := range b.Body.Get("expressions").All() {
		if accessAttributes[string(expression.Key())] && !expression.Get("constant_value").Exists() {
			s.references[setting{block, string(expression.Key())}] = appendReferences(nil, b.Module, expression)
		}
	}
}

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
