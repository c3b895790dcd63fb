package tfconfig

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are those of Terraform's from which paths and state keys are built.
var functions = map[string]function.Function{
	"basename":   TextFunction(path.Base),
	"can":        tryfunc.CanFunc,
	"chomp":      stdlib.ChompFunc,
	"compact":    stdlib.CompactFunc,
	"concat":     stdlib.ConcatFunc,
	"contains":   stdlib.ContainsFunc,
	"csvdecode":  remembered(stdlib.CSVDecodeFunc),
	"dirname":    TextFunction(path.Dir),
	"distinct":   stdlib.DistinctFunc,
	"element":    stdlib.ElementFunc,
	"flatten":    stdlib.FlattenFunc,
	"format":     stdlib.FormatFunc,
	"formatlist": stdlib.FormatListFunc,
	"join":       stdlib.JoinFunc,
	"jsondecode": remembered(stdlib.JSONDecodeFunc),
	"keys":       stdlib.KeysFunc,
	"length":     stdlib.LengthFunc,
	"lookup":     stdlib.LookupFunc,
	"lower":      stdlib.LowerFunc,
	"merge":      stdlib.MergeFunc,
	"pathexpand": TextFunction(func(name string) string { return name }), // a home folder is outside the repository
	"regex":      stdlib.RegexFunc,
	"regexall":   stdlib.RegexAllFunc,
	"replace":    replace,
	"reverse":    stdlib.ReverseListFunc,
	"setunion":   stdlib.SetUnionFunc,
	"slice":      stdlib.SliceFunc,
	"sort":       stdlib.SortFunc,
	"split":      stdlib.SplitFunc,
	"substr":     stdlib.SubstrFunc,
	"tolist":     stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap":      stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"toset":      stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tostring":   stdlib.MakeToFunc(cty.String),
	"trim":       stdlib.TrimFunc,
	"trimprefix": stdlib.TrimPrefixFunc,
	"trimspace":  stdlib.TrimSpaceFunc,
	"trimsuffix": stdlib.TrimSuffixFunc,
	"try":        tryfunc.TryFunc,
	"upper":      stdlib.UpperFunc,
	"values":     stdlib.ValuesFunc,
	"yamldecode": remembered(yaml.YAMLDecodeFunc),
	"zipmap":     stdlib.ZipmapFunc,
}

func (e *Evaluator) function(name string) function.Function {
	if e.Functions != nil {
		if f, ok := e.Functions(name); ok {
			return f
		}
	}
	if f, ok := functions[name]; ok {
		return f
	}
	switch {
	case name == "abspath":
		return TextFunction(e.Abs)
	case isFileFunction(name):
		return e.PathFunction(func(call PathCall) cty.Value { return e.read(name, call) })
	}
	return unknownFunction
}

// Function makes a function that takes any arguments, known or not.
func Function(call func(args []cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowUnknown: true, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args), nil },
	})
}

// remembered decodes each text once. Many roots read the same files, often in a loop.
func remembered(decode function.Function) function.Function {
	var decoded sync.Map
	return Function(func(args []cty.Value) cty.Value {
		if len(args) != 1 {
			return cty.DynamicVal
		}
		text, known := String(args[0])
		if !known {
			return cty.DynamicVal
		}
		value, _ := decoded.LoadOrStore(text, sync.OnceValue(func() cty.Value {
			value, err := decode.Call(args)
			if err != nil {
				return cty.DynamicVal
			}
			return value
		}))
		return value.(func() cty.Value)()
	})
}

// unknownFunction is no error, so that try does not take its fallback.
var unknownFunction = Function(func([]cty.Value) cty.Value { return cty.DynamicVal })

// TextFunction makes a function from one string to another.
func TextFunction(change func(string) string) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.StringVal(change(args[0].AsString())), nil
		},
	})
}

// replace takes a search string between slashes for a regular expression.
var replace = function.New(&function.Spec{
	Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}, {Type: cty.String}},
	Type:   function.StaticReturnType(cty.String),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		text, search, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
		if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
			return cty.StringVal(strings.ReplaceAll(text, search, replacement)), nil
		}
		pattern, err := regexp.Compile(search[1 : len(search)-1])
		if err != nil {
			return cty.DynamicVal, err
		}
		return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
	},
})
