package config

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/pkg/review"
)

const schemaPath = "../../docs/schemas/tfseal.schema.json"

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSchemaAndParserAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	check := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			return err
		}
		return schema.Validate(value)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/configuration.md"), -1)
	if len(examples) == 0 {
		t.Error("the manual has no examples")
	}
	valid := append([]string{frozen(t)}, accepted...)
	for _, example := range examples {
		valid = append(valid, example[1])
	}
	for _, text := range valid {
		if _, err := mustParse(t, text).Expand(nil, "main"); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if err := check(text); err != nil {
			t.Errorf("the schema refuses %s: %v", text, err)
		}
	}
	for text := range badShapes {
		if check(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

type schemaNode struct {
	Properties map[string]schemaNode `json:"properties"`
	Defs       map[string]schemaNode `json:"$defs"`
	Items      *schemaNode           `json:"items"`
	Enum       []string              `json:"enum"`
}

func TestSchemaAndManualKnowEveryWord(t *testing.T) {
	var top schemaNode
	if err := json.Unmarshal([]byte(readFile(t, schemaPath)), &top); err != nil {
		t.Fatal(err)
	}
	manual, defs, r := readFile(t, "../../docs/configuration.md"), top.Defs, &reader{}
	defs["file"] = top
	for name, known := range map[string]fields{
		"file": r.fileFields(&File{}), "environment": r.environmentFields(&Environment{}),
		"root": r.entryFields(&Entry{}), "target": r.targetFields(&Target{}),
		"check": r.checkFields(&Check{}), "identity": r.identityFields(&Identity{}),
		"allowed": r.allowedFields(&review.Allowed{}), "exception": r.exceptionFields(&review.Exception{}),
	} {
		equal(t, slices.Sorted(maps.Keys(defs[name].Properties)), slices.Sorted(maps.Keys(known)))
		for key := range known {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("the manual lacks the key %s", key)
			}
		}
	}
	acceptable := slices.DeleteFunc(review.Rules(), func(rule string) bool {
		return review.Policy{Exceptions: []review.Exception{{Rule: rule, Address: "*", Reason: "x"}}}.Validate() != nil
	})
	slices.Sort(acceptable)
	equal(t, defs["exception"].Properties["rule"].Enum, acceptable)
	equal(t, defs["allowed"].Properties["actions"].Items.Enum, review.Actions())
	equal(t, defs["environment"].Properties["approval"].Enum, approvalModes)
	equal(t, defs["check"].Properties["format"].Enum, formats)
	equal(t, defs["root"].Properties["tool"].Enum, tools)
}
