package redact

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/tfseal/tfseal/pkg/plan"
)

// AddState hides the sensitive values of a state file, such as the output of
// `state pull` or errored.tfstate. After an error it has learned only some of
// them, so text that may quote the state is not safe to show.
func (s *Secrets) AddState(state io.Reader) error {
	found := new(Secrets)
	err := plan.ReadState(state, stateSecrets{found})
	s.Merge(found)
	if err != nil {
		return fmt.Errorf("read the state's sensitive values: %w", err)
	}
	return nil
}

// stateSecrets is a plan.StateVisitor.
type stateSecrets struct{ *Secrets }

// generated names the secrets that providers make. A state lists what a schema
// calls sensitive only in recent versions of the tools.
var generated = map[string][]string{
	"random_password":    {"result", "bcrypt_hash"},
	"random_bytes":       {"base64", "hex"},
	"aws_iam_access_key": {"ses_smtp_password_v4"},
}

func (s stateSecrets) Output(name string, value plan.Value, sensitive bool) {
	if sensitive {
		s.AddSensitive(value)
	}
	s.AddNamed(name, value)
}

func (s stateSecrets) Instance(resourceType string, attributes, sensitivePaths plan.Value) {
	s.AddUnmarked(resourceType, attributes)
	for _, name := range generated[resourceType] {
		s.AddSensitive(attributes.Get(name))
	}
	for path := range sensitivePaths.All() {
		value := follow(attributes, path)
		if value != plainParameter(resourceType, attributes) {
			s.AddSensitive(value)
		}
	}
}

// follow returns the value at a path of sensitive_attributes. At a step that it
// cannot take, such as into a set, it returns all that is left.
func follow(v, path plan.Value) plan.Value {
	for step := range path.All() {
		key := step.Get("value")
		if step.Get("type").Is("index") {
			key = key.Get("value")
		}
		switch {
		case v.Kind() == plan.Object && key.Kind() == plan.String:
			v = v.Get(key.Text())
		case v.Kind() == plan.Array && key.Kind() == plan.Number && elementAt(v, key).Exists():
			v = elementAt(v, key)
		default:
			return v
		}
		v = withoutType(v)
	}
	return v
}

func elementAt(list, index plan.Value) plan.Value {
	n, err := strconv.Atoi(index.Text())
	if err != nil || n < 0 || n >= list.Len() {
		return plan.Value{}
	}
	element := list.First()
	for range n {
		element = element.Next()
	}
	return element
}

// withoutType unwraps {"value": V, "type": T}, which is how a state holds an
// attribute of any type.
func withoutType(v plan.Value) plan.Value {
	name := v.Get("type")
	if name.Kind() == plan.Array {
		name = name.First()
	}
	types := []string{"string", "number", "bool", "list", "set", "map", "tuple", "object"}
	if v.Len() == 2 && v.Get("value").Exists() && slices.Contains(types, name.Text()) {
		return v.Get("value")
	}
	return v
}
