// Package opa evaluates Rego policies with conftest's conventions, as
//
//	conftest test --policy FOLDER --data FOLDER --all-namespaces PLAN.json
//
// does. It differs where conftest would pass by mistake, and in that policies
// are pure: they cannot read the network, the clock or the environment.
package opa

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/topdown"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfseal/tfseal/internal/policy"
)

// Evaluate is a policy.Engine.
func Evaluate(ctx context.Context, sets []policy.Set, dir string, plan io.Reader) ([]policy.Result, error) {
	input, err := ast.ValueFromReader(transform.NewReader(plan, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, errors.New("policies: the plan is not JSON in UTF-8, or in UTF-16 with a byte order mark")
	}
	var results []policy.Result
	for _, set := range sets {
		found, err := evaluateSet(ctx, set, dir, input)
		if err != nil {
			return nil, set.Explain(err)
		}
		results = append(results, found...)
	}
	return results, nil
}

func evaluateSet(ctx context.Context, set policy.Set, dir string, input ast.Value) ([]policy.Result, error) {
	p, err := compile(set, dir)
	if err != nil {
		return nil, err
	}
	var results []policy.Result
	for _, r := range p.rules {
		found, err := p.evaluate(ctx, r, input)
		if err != nil {
			return nil, err
		}
		results = append(results, found...)
	}
	return results, nil
}

// rule is a deny, violation or warn rule, however many bodies it has.
type rule struct {
	pkg  ast.Ref
	name string
	at   *ast.Location
}

// ruleName splits a rule's name into its kind and suffix. Unlike conftest's, it
// also takes deny_ and deny__x, so that neither is passed over.
var ruleName = regexp.MustCompile(`^(deny|violation|warn)(?:_(.*))?$`)

func (r rule) String() string { return strings.TrimPrefix(r.pkg.String(), "data.") + "." + r.name }

func (p *program) evaluate(ctx context.Context, r rule, input ast.Value) ([]policy.Result, error) {
	parts := ruleName.FindStringSubmatch(r.name)
	kind, suffix := parts[1], parts[2]
	excepted, err := p.query(ctx, r, input, fmt.Sprintf("%v.exception[_][_] == %q", r.pkg, suffix))
	if err != nil || len(excepted) > 0 {
		return nil, err
	}
	answers, err := p.query(ctx, r, input, fmt.Sprintf("%v.%s", r.pkg, r.name))
	if err != nil || len(answers) == 0 {
		return nil, err
	}
	texts, ok := messages(answers[0].Expressions[0].Value)
	if !ok {
		return nil, errorAt(r.at, fmt.Sprintf(`%s must give strings, or objects with a string under "msg"; write "%s contains msg if"`, r, r.name))
	}
	var results []policy.Result
	for _, text := range texts {
		results = append(results, policy.Result{Rule: r.String(), Deny: kind != "warn", Message: text})
	}
	return results, nil
}

func (p *program) query(ctx context.Context, r rule, input ast.Value, query string) (rego.ResultSet, error) {
	answers, err := rego.New(
		rego.Query(query),
		rego.Compiler(p.compiler),
		rego.Store(p.data),
		rego.ParsedInput(input),
		rego.StrictBuiltinErrors(true),
	).Eval(ctx)
	if err == nil {
		return answers, nil
	}
	failure := errorAt(r.at, r.String()+" cannot be evaluated")
	if cause, ok := errors.AsType[*topdown.Error](err); ok && cause.Location != nil {
		failure = errorAt(cause.Location, fmt.Sprintf("%s cannot be evaluated (%s)", r, cause.Code))
	}
	failure.Detail = err.Error()
	return nil, failure
}

// messages reads a rule's value, which OPA gives as decoded JSON.
func messages(value any) (texts []string, ok bool) {
	switch value := value.(type) {
	case bool:
		if value {
			return []string{""}, true
		}
		return nil, true
	case string:
		return []string{value}, true
	case map[string]any:
		text, ok := value["msg"].(string)
		return []string{text}, ok
	case []any:
		for _, item := range value {
			more, ok := messages(item)
			if !ok {
				return nil, false
			}
			texts = append(texts, more...)
		}
		return texts, true
	default:
		return nil, false
	}
}

func errorAt(at *ast.Location, summary string) *policy.Error {
	return &policy.Error{File: at.File, Line: at.Row, Summary: summary}
}
