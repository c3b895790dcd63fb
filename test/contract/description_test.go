//go:build contract

package contract

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
)

// description is GitHub's OpenAPI description of its REST API.
type description struct{ root object }

var loaded description

func loadDescription(t *testing.T) description {
	if loaded.root == nil {
		loaded.root = installed[object](t, "@octokit/openapi/generated/api.github.com.json")
		// Real answers have this field and go-github reads it, but the description omits it.
		at(loaded.root, "components", "schemas", "environment", "properties").(object)["can_admins_bypass"] = object{"type": "boolean"}
		// This is typed as one time, though its text says that it takes a range.
		delete(at(loaded.root, "components", "parameters", "created", "schema").(object), "format")
		// This example's content is not base64.
		at(loaded.root, "components", "examples", "content-file-response-if-content-is-a-file", "value").(object)["content"] = "YQ==\n"
	}
	return loaded
}

// follow resolves a $ref.
func (d description) follow(value any) object {
	if ref, ok := at(value, "$ref").(string); ok {
		return d.follow(at(d.root, strings.Split(ref, "/")[1:]...))
	}
	found, _ := value.(object)
	return found
}

func (d description) operation(r githubtest.Request) object {
	return d.follow(at(d.root, "paths", r.Route, strings.ToLower(r.Method)))
}

func (d description) response(r githubtest.Request) object {
	return d.follow(at(d.operation(r), "responses", strconv.Itoa(r.Status)))
}

// strict turns an OpenAPI schema into a JSON Schema that allows no field that is
// not described. With partial, fields may be missing, as they are from the fake.
func (d description) strict(schema any, partial bool) object {
	in := d.follow(schema)
	out := object{}
	for _, key := range []string{"type", "enum", "required", "maxLength", "minItems"} {
		if value, ok := in[key]; ok && (key != "required" || !partial) {
			out[key] = value
		}
	}
	if in["format"] == "date-time" {
		out["format"] = "date-time"
	}
	if in["items"] != nil {
		out["items"] = d.strict(in["items"], partial)
	}
	if properties := d.properties(in); len(properties) > 0 {
		converted := object{}
		for name, property := range properties {
			converted[name] = d.strict(property, partial)
		}
		out["properties"], out["additionalProperties"] = converted, in["additionalProperties"] == true
	}
	for _, key := range []string{"oneOf", "anyOf"} {
		if choices, _ := in[key].([]any); choices != nil {
			var converted []any
			for _, choice := range choices {
				converted = append(converted, d.strict(choice, partial))
			}
			out["anyOf"] = converted
		}
	}
	if in["nullable"] == true {
		return object{"anyOf": []any{object{"type": "null"}, out}}
	}
	return out
}

// properties returns a schema's own, and those of all its parts.
func (d description) properties(schema object) object {
	all := object{}
	maps.Copy(all, d.follow(schema["properties"]))
	parts, _ := schema["allOf"].([]any)
	for _, part := range parts {
		maps.Copy(all, d.properties(d.follow(part)))
	}
	return all
}

func (d description) validate(schema any, partial bool, data []byte) error {
	if schema == nil {
		return errors.New("no JSON body is described")
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:body", d.strict(schema, partial)); err != nil {
		return err
	}
	compiled, err := compiler.Compile("urn:body")
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}

// check holds an exchange against the description.
func (d description) check(e githubtest.Exchange) error {
	operation := d.operation(e.Request)
	if operation == nil {
		return errors.New("there is no such operation")
	}
	faults := []error{d.checkQuery(operation, e.Path)}
	if version := e.Header.Get("X-GitHub-Api-Version"); version != "2022-11-28" {
		faults = append(faults, fmt.Errorf("API version %q may lack merge_commit_sha", version))
	}
	if len(e.Sent) > 0 || at(operation, "requestBody", "required") == true {
		faults = append(faults, d.validate(at(operation, "requestBody", "content", "application/json", "schema"), false, e.Sent))
	}
	// The description lists few of the errors that a route can give.
	switch response := d.response(e.Request); {
	case e.Status >= 400:
		faults = append(faults, d.validate(at(d.root, "components", "schemas", "basic-error"), true, e.Reply))
	case e.Status == http.StatusNotModified && e.Header.Get("If-None-Match") != "" && len(e.Reply) == 0:
		// GitHub documents conditional requests for all routes at once.
	case response == nil:
		faults = append(faults, fmt.Errorf("status %d is not described", e.Status))
	case len(e.Reply) > 0 || response["content"] != nil:
		faults = append(faults, d.validate(at(response, "content", "application/json", "schema"), true, e.Reply))
	}
	return errors.Join(faults...)
}

func (d description) checkQuery(operation object, path string) error {
	address, err := url.Parse(path)
	if err != nil {
		return err
	}
	query := address.Query()
	parameters, _ := operation["parameters"].([]any)
	for _, entry := range parameters {
		parameter := d.follow(entry)
		name, _ := parameter["name"].(string)
		if parameter["in"] != "query" || !query.Has(name) {
			continue
		}
		value := query.Get(name)
		if d.follow(parameter["schema"])["type"] == "string" {
			value = strconv.Quote(value)
		}
		if err := d.validate(parameter["schema"], false, []byte(value)); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
		query.Del(name)
	}
	if len(query) > 0 {
		return fmt.Errorf("the parameters %v are not described", slices.Sorted(maps.Keys(query)))
	}
	return nil
}
