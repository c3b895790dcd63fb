// Package docs checks that the manual fits the product.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/options"
)

var tree = os.DirFS("../..")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	var names []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*/*.md"} {
		found, err := fs.Glob(tree, pattern)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, found...)
	}
	return names
}

var (
	fence    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link     = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInURL = regexp.MustCompile(`[^\w -]`)
)

func prose(t *testing.T, page string) string { return fence.ReplaceAllString(read(t, page), "") }

func anchors(text string) []string {
	var names []string
	for _, h := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, l := range link.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(l[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(tree, target); err != nil {
				t.Errorf("%s links to %s: %v", page, l[1], err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, l[1])
			}
		}
	}
}

func TestReadmeLeadsToEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range pages(t) {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(readme, "]("+page) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

func TestReadmeShowsTheCallerThatTestsRun(t *testing.T) {
	if caller := read(t, "workflows/one-root.yml"); !strings.Contains(read(t, "README.md"), caller) {
		t.Errorf("README.md is stale; paste:\n%s", caller)
	}
}

// Every YAML example is a .tfseal.yml that parses, or a workflow whose inputs exist.
func TestYAMLExamplesFit(t *testing.T) {
	var reusable struct {
		On struct {
			Call struct {
				Inputs map[string]yaml.Node `yaml:"inputs"`
			} `yaml:"workflow_call"`
		} `yaml:"on"`
	}
	if err := yaml.Unmarshal([]byte(read(t, ".github/workflows/terraform.yml")), &reusable); err != nil {
		t.Fatal(err)
	}
	known := func(name string) bool {
		_, ok := reusable.On.Call.Inputs[name]
		return ok || slices.ContainsFunc(options.Inputs(new(options.Values)), func(in options.Input) bool { return in.Name == name })
	}
	isConfig := regexp.MustCompile(`^(version|environments|roots|exceptions|ignore|stateful-types|policies|checks|export-outputs):`)
	inputs := 0
	for _, page := range pages(t) {
		for _, block := range fence.FindAllStringSubmatch(read(t, page), -1) {
			var doc yaml.Node
			if block[1] != "yaml" {
				continue
			} else if err := yaml.Unmarshal([]byte(block[2]), &doc); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if _, err := config.Parse([]byte(block[2])); err != nil && isConfig.MatchString(block[2]) {
				t.Errorf("%s: %v", page, err)
			}
			for _, name := range inputsOf(&doc) {
				if inputs++; !known(name) {
					t.Errorf("%s passes the input %s, which does not exist", page, name)
				}
			}
		}
	}
	if inputs == 0 {
		t.Error("no example passes an input, so nothing was checked")
	}
}

// inputsOf returns the keys of each `with`, except those of other people's actions.
func inputsOf(n *yaml.Node) []string {
	var names []string
	var step struct {
		Uses string               `yaml:"uses"`
		With map[string]yaml.Node `yaml:"with"`
	}
	if n.Kind == yaml.MappingNode && n.Decode(&step) == nil && (step.Uses == "" || strings.Contains(step.Uses, "/tfseal")) {
		for name := range step.With {
			names = append(names, name)
		}
	}
	for _, child := range n.Content {
		names = append(names, inputsOf(child)...)
	}
	return names
}
