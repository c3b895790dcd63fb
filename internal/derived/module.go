// Package derived finds the places in a configuration whose values are computed
// from secret variables. Terraform follows only variables that are declared
// sensitive, and a plan's JSON has neither locals nor dynamic blocks, so this
// reads the source.
package derived

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfseal/tfseal/internal/tfconfig"
	"github.com/tfseal/tfseal/pkg/review"
)

// Places returns where the root in dir uses values that are computed from the
// named variables. It leaves out plain copies, which are found by their value.
// dataDir is where init put the root's modules.
func Places(dir, dataDir string, variables []string) ([]review.Derived, error) {
	if len(variables) == 0 {
		return nil, nil
	}
	dirs, err := moduleDirs(dir, dataDir)
	if err != nil {
		return nil, err
	}
	root := &module{secretVariables: variables}
	if err := root.load(dirs, ""); err != nil {
		return nil, fmt.Errorf("find the values that are computed from secret variables: %w", err)
	}
	places := root.places()
	slices.SortFunc(places, func(a, b review.Derived) int {
		return cmp.Or(cmp.Compare(a.Block, b.Block), cmp.Compare(a.Path, b.Path), cmp.Compare(fmt.Sprint(a.Keys), fmt.Sprint(b.Keys)))
	})
	return slices.Compact(places), nil
}

// moduleDirs returns each module's folder by its key, such as "network.subnets".
func moduleDirs(dir, dataDir string) (map[string]string, error) {
	dirs := map[string]string{"": dir}
	file := filepath.Join(dataDir, "modules", "modules.json")
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return dirs, nil
	}
	if err != nil {
		return nil, err
	}
	var installed struct{ Modules []struct{ Key, Dir string } }
	if err := json.Unmarshal(data, &installed); err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	for _, m := range installed.Modules {
		dirs[m.Key] = m.Dir
		if !filepath.IsAbs(m.Dir) {
			dirs[m.Key] = filepath.Join(dir, m.Dir)
		}
	}
	return dirs, nil
}

// module is the root, or one call of a module.
type module struct {
	// prefix starts the addresses in it: "module.a.module.b.".
	prefix string
	// secretVariables is set in the root, and caller and call in the others.
	secretVariables []string
	caller          *module
	call            string

	// A name has several definitions if a file overrides it. All of them count.
	locals map[string][]hcl.Expression
	// blocks is keyed by address: "aws_eip.a", "data.http.a", "module.a", "output.a".
	blocks   map[string][]hcl.Body
	children map[string]*module
	known    map[string]taints
}

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "locals"},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
}}

func (m *module) load(dirs map[string]string, key string) error {
	m.locals, m.blocks = map[string][]hcl.Expression{}, map[string][]hcl.Body{}
	m.children, m.known = map[string]*module{}, map[string]taints{}
	entries, err := os.ReadDir(dirs[key])
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !tfconfig.IsConfiguration(entry.Name()) {
			continue
		}
		if err := m.loadFile(filepath.Join(dirs[key], entry.Name())); err != nil {
			return err
		}
	}
	for address := range m.blocks {
		name, isCall := strings.CutPrefix(address, "module.")
		childKey := strings.TrimPrefix(key+"."+name, ".")
		if !isCall || dirs[childKey] == "" { // a call in the other tool's files is not installed
			continue
		}
		m.children[address] = &module{prefix: m.prefix + address + ".", caller: m, call: address}
		if err := m.children[address].load(dirs, childKey); err != nil {
			return err
		}
	}
	return nil
}

// loadFile passes over faults in the syntax. The plan has succeeded, so a file
// that has any is one that the tool does not read.
func (m *module) loadFile(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	body, _ := tfconfig.Parse(path, source)
	content, _, _ := body.PartialContent(fileSchema)
	for _, block := range content.Blocks {
		if block.Type != "locals" {
			address := strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
			m.blocks[address] = append(m.blocks[address], block.Body)
			continue
		}
		attributes, _ := block.Body.JustAttributes()
		for name, attribute := range attributes {
			m.locals[name] = append(m.locals[name], attribute.Expr)
		}
	}
	return nil
}

func (m *module) places() []review.Derived {
	var places []review.Derived
	for _, address := range slices.Sorted(maps.Keys(m.blocks)) {
		if slices.Contains(m.argument(address, "for_each"), taint{computed: true}) {
			places = append(places, review.Derived{Block: m.prefix + address, Keys: true})
		}
		var found taints
		switch kind, _, _ := strings.Cut(address, "."); {
		case m.children[address] != nil:
			places = append(places, m.children[address].places()...)
		case kind == "output" && m.caller == nil:
			found = m.argument(address, "value")
		case kind != "output" && kind != "module":
			found = m.resource(address)
		}
		for _, t := range found {
			if t.computed {
				places = append(places, review.Derived{Block: m.prefix + address, Path: t.path})
			}
		}
	}
	return places
}
