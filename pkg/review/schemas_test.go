package review

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

var schemasFile = flag.String("schemas", "", "the output of `terraform providers schema -json`, to write "+confirmedFile+" from")

const (
	// The providers are too large for CI, so this lists which of the rules' names
	// their schemas have. scripts/provider-names writes it.
	confirmedFile = "testdata/names/confirmed.txt"
	// This lists the rest by hand, under the reason why no schema has them.
	unconfirmedFile = "testdata/names/unconfirmed.txt"
)

// ruleFiles are the sources whose strings name types and attributes.
var ruleFiles = strings.Fields(`access_*.go allowlists.go authoritative.go bindings.go disks.go expiry.go firewalls.go network.go
	policies.go recovery.go safeguard.go stateful.go stateful_types.go unknown.go`)

var (
	typeName      = regexp.MustCompile(`^(aws|google|azurerm|kubernetes)_[a-z0-9_]*[a-z0-9]$`)
	attributePath = regexp.MustCompile(`^[a-z][a-z0-9_.]*_[a-z0-9_.]*[a-z0-9]$`)
)

// namesInRules returns every name that the rules rely on, as "TYPE", "TYPE PATH"
// or "* PATH". Types and paths are patterns, as in a setting.
func namesInRules(t *testing.T) []string {
	names := map[string]bool{}
	for _, word := range wordsInStrings(t) {
		if typeName.MatchString(word) {
			names[word] = true
		} else if attributePath.MatchString(word) {
			names["* "+word] = true
		}
	}
	for _, s := range settings {
		if strings.Contains(s.types, otherProviders) {
			continue
		}
		types := slices.DeleteFunc(strings.Fields(s.types), func(pattern string) bool { return pattern[0] == '!' })
		for _, pattern := range strings.Fields(s.types) {
			names[strings.TrimPrefix(pattern, "!")] = true
		}
		for _, path := range settingPaths[s] {
			names[strings.Join(orAny(types), ",")+" "+path] = true
		}
	}
	for name, paths := range allowLists {
		for _, path := range paths {
			names[name+" /"+path] = true
		}
	}
	for name, clues := range emptyForms {
		for _, c := range clues {
			names[name+" /"+c.path] = true
		}
	}
	for name, disks := range machineDisks {
		for _, d := range disks {
			names[name+" /"+d.blocks] = true
		}
	}
	for name, toggle := range toggles {
		names[name+" /"+toggle.path] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func orAny(types []string) []string {
	if len(types) == 0 {
		return []string{"*"}
	}
	return types
}

func wordsInStrings(t *testing.T) (found []string) {
	for _, pattern := range ruleFiles {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Errorf("no file is named %s", pattern)
		}
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.Inspect(file, func(n ast.Node) bool {
				if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					found = append(found, strings.Fields(strings.Trim(literal.Value, "\"`"))...)
				}
				return true
			})
		}
	}
	return found
}

func TestEveryNameInTheRulesIsInAProviderSchema(t *testing.T) {
	names := namesInRules(t)
	if *schemasFile != "" {
		writeConfirmed(t, names)
	}
	listed := slices.Concat(readLines(t, confirmedFile), readLines(t, unconfirmedFile))
	slices.Sort(listed)
	for _, name := range names {
		if _, found := slices.BinarySearch(listed, name); !found {
			t.Errorf("%q is not confirmed; run scripts/provider-names, then fix its spelling or add it to %s", name, unconfirmedFile)
		}
	}
	for i, name := range listed {
		if _, found := slices.BinarySearch(names, name); !found || i > 0 && listed[i-1] == name {
			t.Errorf("%q is listed twice, or no rule uses it; remove it", name)
		}
	}
}

func readLines(t *testing.T, name string) []string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func writeConfirmed(t *testing.T, names []string) {
	data, err := os.ReadFile(*schemasFile)
	if err != nil {
		t.Fatal(err)
	}
	var schemas tfjson.ProviderSchemas
	if err := json.Unmarshal(data, &schemas); err != nil {
		t.Fatal(err)
	}
	pathsOf := map[string][]string{}
	for _, provider := range schemas.Schemas {
		for name, schema := range provider.DataSourceSchemas {
			if name == "aws_iam_policy_document" || name == "google_iam_policy" {
				pathsOf[name] = appendPaths(nil, "", schema.Block)
			}
		}
		for name, schema := range provider.ResourceSchemas {
			pathsOf[name] = appendPaths(nil, "", schema.Block)
		}
	}
	text := "# Written by scripts/provider-names. Do not edit.\n"
	for _, name := range names {
		if isInSchemas(pathsOf, name) {
			text += name + "\n"
		}
	}
	if err := os.WriteFile(confirmedFile, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func isInSchemas(pathsOf map[string][]string, name string) bool {
	types, pattern, _ := strings.Cut(name, " ")
	for resourceType, paths := range pathsOf {
		if matchesType(strings.ReplaceAll(types, ",", " "), resourceType) &&
			slices.ContainsFunc(paths, func(path string) bool { return matchesPath(pattern, path) }) {
			return true
		}
	}
	return false
}

func appendPaths(paths []string, prefix string, block *tfjson.SchemaBlock) []string {
	for name, attribute := range block.Attributes {
		paths = appendTypePaths(paths, prefix+name, attribute.AttributeType)
		if nested := attribute.AttributeNestedType; nested != nil {
			paths = appendPaths(paths, prefix+name+".", &tfjson.SchemaBlock{Attributes: nested.Attributes})
		}
	}
	const deepest = 5 // QuickSight and WAF nest far deeper than any rule reads
	for name, nested := range block.NestedBlocks {
		paths = append(paths, prefix+name)
		if strings.Count(prefix, ".") < deepest {
			paths = appendPaths(paths, prefix+name+".", nested.Block)
		}
	}
	return paths
}

func appendTypePaths(paths []string, path string, kind cty.Type) []string {
	paths = append(paths, path)
	if kind != cty.NilType && kind.IsCollectionType() && kind.ElementType().IsObjectType() {
		for name, member := range kind.ElementType().AttributeTypes() {
			paths = appendTypePaths(paths, path+"."+name, member)
		}
	}
	return paths
}
