package runtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// object is a JSON object, as expressions see contexts.
type object = map[string]any

// scope is what an expression can read.
type scope struct {
	contexts          object
	failed, cancelled bool
}

// expression is a compiled ${{ }}. It knows the part of the language that tfseal's workflows use.
type expression func(*scope) any

var (
	tokenForm  = regexp.MustCompile(`'(?:[^']|'')*'|[\w-]+|&&|\|\||[=!]=|\S`)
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
	e, ok := compiled.Load(source)
	if !ok {
		p := &parser{source: source, tokens: tokenForm.FindAllString(source, -1)}
		e = p.either()
		p.expect("")
		compiled.Store(source, e)
	}
	return e.(expression)(s)
}

type parser struct {
	source string
	tokens []string
}

func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) take(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(want string) {
	if got := p.next(); got != want {
		panic(fmt.Sprintf("runtest: expected %q and found %q in %s", want, got, p.source))
	}
}

func (p *parser) either() expression { return p.chain("||", true, p.both) }

func (p *parser) both() expression { return p.chain("&&", false, p.comparison) }

// chain gives the first operand whose truth is stop, or else the last.
func (p *parser) chain(operator string, stop bool, operand func() expression) expression {
	left := operand()
	if !p.take(operator) {
		return left
	}
	right := p.chain(operator, stop, operand)
	return func(s *scope) any {
		if value := left(s); truthy(value) == stop {
			return value
		}
		return right(s)
	}
}

func (p *parser) comparison() expression {
	left := p.operand()
	if equal := p.take("=="); equal || p.take("!=") {
		right := p.operand()
		return func(s *scope) any { return strings.EqualFold(text(left(s)), text(right(s))) == equal }
	}
	return left
}

func (p *parser) operand() expression {
	if p.take("!") {
		inner := p.operand()
		return func(s *scope) any { return !truthy(inner(s)) }
	}
	for e := p.atom(); ; {
		of, key := e, expression(nil)
		switch {
		case p.take("."):
			key = constant(p.next())
		case p.take("["):
			key = p.either()
			p.expect("]")
		default:
			return e
		}
		e = func(s *scope) any { return member(of(s), text(key(s))) }
	}
}

func (p *parser) atom() expression {
	token := p.next()
	var literal any
	switch {
	case token == "(":
		defer p.expect(")")
		return p.either()
	case strings.HasPrefix(token, "'"):
		return constant(strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
	case json.Unmarshal([]byte(token), &literal) == nil:
		return constant(literal)
	case !p.take("("):
		return func(s *scope) any { return s.contexts[token] }
	}
	var arguments []expression
	for !p.take(")") {
		if len(arguments) > 0 {
			p.expect(",")
		}
		arguments = append(arguments, p.either())
	}
	return func(s *scope) any {
		values := make([]any, len(arguments))
		for i, argument := range arguments {
			values[i] = argument(s)
		}
		return s.call(token, values)
	}
}

func constant(value any) expression { return func(*scope) any { return value } }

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
	case "contains":
		if list, ok := arguments[0].(filtered); ok {
			return slices.ContainsFunc(list, func(item any) bool { return lower(item) == lower(arguments[1]) })
		}
		return strings.Contains(lower(arguments[0]), lower(arguments[1]))
	default:
		panic("runtest: expressions have no function " + name)
	}
}

// filtered is what * gives: further keys apply to each of its items.
type filtered []any

func member(of any, key string) any {
	var items filtered
	switch v := of.(type) {
	case object:
		if key != "*" {
			return v[key]
		}
		for _, item := range v {
			items = append(items, item)
		}
		return items
	case filtered:
		for _, item := range v {
			items = append(items, member(item, key))
		}
		return items
	case map[string]string:
		return v[key]
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i < len(v) {
			return v[i]
		}
	}
	return nil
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
	return fmt.Sprint(value)
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("runtest: %w", err))
	}
}
