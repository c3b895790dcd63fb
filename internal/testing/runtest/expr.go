package runtest

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/rhysd/actionlint"
)

// object is a JSON object, as expressions see contexts.
type object = map[string]any

// scope is what an expression can read.
type scope struct {
	contexts          object
	failed, cancelled bool
	workspace         string
}

var (
	embedded   = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
	statusCall = regexp.MustCompile(`\b(always|cancelled|failure|success)\(`)
	compiled   sync.Map
)

// expand evaluates a workflow's value. One that is a single expression keeps its type.
func (s *scope) expand(value any) any {
	switch v := value.(type) {
	case string:
		if inner, ok := strings.CutPrefix(v, "${{"); ok && strings.Index(inner, "}}") == len(inner)-2 {
			return s.eval(inner[:len(inner)-2])
		}
		return embedded.ReplaceAllStringFunc(v, func(one string) string { return text(s.expand(one)) })
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = s.expand(v[i])
		}
		return list
	case object:
		fields := make(object, len(v))
		for key := range v {
			fields[key] = s.expand(v[key])
		}
		return fields
	default:
		return value
	}
}

func (s *scope) texts(fields object) map[string]string {
	texts := make(map[string]string, len(fields))
	for key, value := range fields {
		texts[key] = text(s.expand(value))
	}
	return texts
}

// holds evaluates an if. Without a status function, it asks for success too.
func (s *scope) holds(condition string) bool {
	condition = strings.TrimSuffix(strings.TrimPrefix(condition, "${{"), "}}")
	if !statusCall.MatchString(condition) && (s.failed || s.cancelled) {
		return false
	}
	return condition == "" || truthy(s.eval(condition))
}

func (s *scope) eval(source string) any {
	tree, ok := compiled.Load(source)
	if !ok {
		parsed, err := actionlint.NewExprParser().Parse(actionlint.NewExprLexer(source + "}}"))
		if err != nil {
			panic(fmt.Sprintf("runtest: %s in %s", err.Message, source))
		}
		tree = parsed
		compiled.Store(source, tree)
	}
	return s.value(tree.(actionlint.ExprNode))
}

// value knows the part of the language that tfseal's workflows use.
func (s *scope) value(node actionlint.ExprNode) any {
	switch n := node.(type) {
	case *actionlint.NullNode:
		return nil
	case *actionlint.BoolNode:
		return n.Value
	case *actionlint.IntNode:
		return float64(n.Value)
	case *actionlint.StringNode:
		return n.Value
	case *actionlint.VariableNode:
		return s.contexts[n.Name]
	case *actionlint.ObjectDerefNode:
		return member(s.value(n.Receiver), n.Property)
	case *actionlint.IndexAccessNode:
		return member(s.value(n.Operand), text(s.value(n.Index)))
	case *actionlint.ArrayDerefNode:
		return items(s.value(n.Receiver))
	case *actionlint.NotOpNode:
		return !truthy(s.value(n.Operand))
	case *actionlint.LogicalOpNode:
		left := s.value(n.Left)
		if truthy(left) == (n.Kind == actionlint.LogicalOpNodeKindOr) {
			return left
		}
		return s.value(n.Right)
	case *actionlint.CompareOpNode:
		if n.Kind.IsEqualityOp() {
			return strings.EqualFold(text(s.value(n.Left)), text(s.value(n.Right))) == (n.Kind == actionlint.CompareOpNodeKindEq)
		}
	case *actionlint.FuncCallNode:
		arguments := make([]any, len(n.Args))
		for i, argument := range n.Args {
			arguments[i] = s.value(argument)
		}
		return s.call(n.Callee, arguments)
	}
	panic(fmt.Sprintf("runtest: cannot evaluate the expression at %s", node.Token()))
}

func (s *scope) call(name string, arguments []any) (result any) {
	lower := func(value any) string { return strings.ToLower(text(value)) }
	switch name {
	case "always":
		return true
	case "cancelled":
		return s.cancelled
	case "fromJSON":
		must(json.Unmarshal([]byte(text(arguments[0])), &result))
		return result
	case "toJSON":
		data, err := json.Marshal(arguments[0], json.Deterministic(true))
		must(err)
		return string(data)
	case "format":
		return strings.ReplaceAll(text(arguments[0]), "{0}", text(arguments[1]))
	case "startsWith":
		return strings.HasPrefix(lower(arguments[0]), lower(arguments[1]))
	case "contains":
		if list, ok := arguments[0].(filtered); ok {
			return slices.ContainsFunc(list, func(item any) bool { return lower(item) == lower(arguments[1]) })
		}
		return strings.Contains(lower(arguments[0]), lower(arguments[1]))
	case "hashFiles": // the workflows ask only whether it is empty
		var names []string
		for _, pattern := range arguments {
			found, err := doublestar.Glob(os.DirFS(s.workspace), text(pattern), doublestar.WithNoFollow())
			must(err)
			names = append(names, found...)
		}
		return strings.Join(names, " ")
	default:
		panic("runtest: expressions have no function " + name)
	}
}

// filtered is what * gives: further keys apply to each of its items.
type filtered []any

func items(of any) filtered {
	switch v := of.(type) {
	case object:
		return slices.Collect(maps.Values(v))
	case []any:
		return v
	default:
		return nil
	}
}

func member(of any, key string) any {
	switch v := of.(type) {
	case object:
		return lookUp(v, key)
	case map[string]string:
		return lookUp(v, key)
	case filtered:
		members := filtered{}
		for _, item := range v {
			members = append(members, member(item, key))
		}
		return members
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i < len(v) {
			return v[i]
		}
	}
	return nil
}

// lookUp ignores case, as GitHub does.
func lookUp[T any](fields map[string]T, key string) T {
	value, found := fields[key]
	if found {
		return value
	}
	for name, other := range fields {
		if strings.EqualFold(name, key) {
			return other
		}
	}
	return value
}

func truthy(value any) bool {
	switch v := value.(type) {
	case string:
		return v != ""
	case bool:
		return v
	case float64:
		return v != 0
	default:
		return value != nil
	}
}

func text(value any) string {
	if value == nil {
		return ""
	}
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("runtest: %w", err))
	}
}
