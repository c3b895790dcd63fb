package record

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func schema(t *testing.T, name string) *jsonschema.Schema {
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	return must(c.Compile("../../docs/schemas/" + name + ".schema.json"))(t)
}

func TestSchemasAcceptRealRecordsAndNoOthers(t *testing.T) {
	patterns := map[string]string{"use": "*/uses/*.json"}
	for _, k := range kinds {
		patterns[k.kind] = k.pattern
	}
	for name := range patterns {
		s := schema(t, name)
		valid := func(data []byte) error { return s.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(data)))(t)) }
		for kind, pattern := range patterns {
			for file, data := range samples(t, pattern) {
				if err := valid(data); (err == nil) != (kind == name) {
					t.Errorf("%s against the %s schema gave %v", file, name, err)
				}
				if valid(edit(t, data, `/v1"`, `/v9"`)) == nil {
					t.Errorf("the %s schema accepts a newer %s", name, file)
				}
			}
		}
	}
}

// No sample has every optional member, so the types are compared too.
func TestSchemasHaveTheMembersOfTheTypes(t *testing.T) {
	sameMembers(t, schema(t, "manifest"), reflect.TypeFor[Manifest]())
	sameMembers(t, schema(t, "set"), reflect.TypeFor[Set]())
	sameMembers(t, schema(t, "approval"), reflect.TypeFor[Approval]())
	sameMembers(t, schema(t, "receipt"), reflect.TypeFor[statement]())
}

func sameMembers(t *testing.T, s *jsonschema.Schema, typ reflect.Type) {
	switch {
	case s.Ref != nil:
		sameMembers(t, s.Ref, typ)
	case s.AnyOf != nil:
		sameMembers(t, s.AnyOf[0], typ)
	case typ == reflect.TypeFor[*Approval](): // a receipt keeps even a faulty one
	case typ.Kind() == reflect.Pointer:
		sameMembers(t, s, typ.Elem())
	case typ.Kind() == reflect.Slice && typ.Elem().Kind() == reflect.Struct:
		sameMembers(t, s.Items2020, typ.Elem())
	case typ.Kind() == reflect.Struct && typ != reflect.TypeFor[time.Time]():
		var all, required []string
		for field := range typ.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "-" {
				continue
			}
			if name != "" {
				all = append(all, name)
			}
			if options == "" {
				required = append(required, name)
			}
			if member := s.Properties[name]; member != nil {
				sameMembers(t, member, field.Type)
			}
		}
		slices.Sort(all)
		if diff := cmp.Diff(all, slices.Sorted(maps.Keys(s.Properties))) + cmp.Diff(required, s.Required); diff != "" {
			t.Errorf("%s and %s differ (-type +schema):\n%s", typ, s.Location, diff)
		}
	}
}
