package tgconfig

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// maxDepth ends files that read each other, and stacks that hold themselves.
const maxDepth = 8

// reading is the work on one unit or stack.
type reading struct {
	*Reader
	unit *Unit
	// values are what a stack gives it, or null.
	values cty.Value
	// anyEnv makes get_env unknown even where it has a default.
	anyEnv, usedEnv bool
	// copies maps each folder that a stack would generate to its local source.
	copies map[string]string
	// read holds what read_terragrunt_config gave for each file.
	read  map[string]cty.Value
	used  map[string]bool
	depth int
}

func (r *Reader) newReading(dir string, anyEnv bool) *reading {
	return &reading{
		Reader: r, anyEnv: anyEnv, values: cty.NullVal(cty.DynamicPseudoType),
		unit:   &Unit{Dir: dir, Inputs: map[string]cty.Value{}, Hooks: map[string]string{}},
		copies: map[string]string{}, read: map[string]cty.Value{}, used: map[string]bool{},
	}
}

// config is one file as one unit sees it.
type config struct {
	*tfconfig.Evaluator
	*reading
	file *file
	// name is the file. dir is the folder of the unit that includes it, or else its own.
	name, dir string
	included  bool
	includes  []include
}

type include struct {
	label  string
	config *config
	merges bool
}

// inside turns a path that is absolute, or relative to base, into a name.
func (x *reading) inside(base, p string) (string, bool) {
	if !path.IsAbs(p) && !strings.HasPrefix(p, x.Top) {
		p = path.Join(x.Top, base, p)
	}
	rest, ok := strings.CutPrefix(path.Clean(p)+"/", strings.TrimSuffix(x.Top, "/")+"/")
	return path.Clean("./" + rest), ok
}

// real returns the file that a stack would copy to name, or else name.
func (x *reading) real(name string) string {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if source, ok := x.copies[dir]; ok {
			return path.Join(source, name[len(dir):])
		}
	}
	return name
}

func (x *reading) unitFile(dir string) string {
	for _, base := range []string{UnitFile, UnitFile + ".json"} {
		if name := path.Join(dir, base); x.parse(x.real(name)) != nil {
			return name
		}
	}
	return ""
}

func (x *reading) valuesIn(dir string) (cty.Value, bool) {
	return x.constants(path.Join(dir, ValuesFile))
}

func (x *reading) constants(name string) (cty.Value, bool) {
	src, ok := x.Content(x.real(name))
	values, err := tfconfig.Values(name, src)
	if !ok || err != nil {
		return cty.DynamicVal, false
	}
	return cty.ObjectVal(values), true
}

// load evaluates a file that exists, and so notes all that it reads.
func (x *reading) load(name, dir string, included bool) *config {
	c := &config{reading: x, file: x.parse(x.real(name)), name: name, dir: dir, included: included}
	c.Evaluator = &tfconfig.Evaluator{Dir: path.Join(x.Top, path.Dir(name)), Files: files{c}, Define: c.define, Functions: c.functions()}
	u := x.unit
	u.Files = append(u.Files, x.real(name))
	u.Commands = append(u.Commands, c.file.commands...)
	u.NeedsValues = u.NeedsValues || c.file.needsValues && x.values.IsNull()
	if c.file.err != nil {
		u.Problems = append(u.Problems, c.file.err.Error())
	}
	for _, dependency := range c.file.dependencies {
		x.used[dependency] = true
	}
	for _, block := range c.file.blocks {
		if block.Type == "include" && !included {
			c.include(block)
		}
	}
	for _, block := range append(slices.Clip(c.file.blocks), c.file.top) {
		for _, attribute := range block.Attributes {
			c.visit(block.Type, attribute)
		}
	}
	return c
}

func (c *config) visit(blockType string, attribute tfconfig.Attribute) {
	value := c.Value(attribute.Expr)
	reachesTool := blockType == "generate" || blockType == "terraform" && attribute.Name != "source" || blockType == "" && attribute.Name == "inputs"
	if reachesTool {
		c.unit.Mentions = slices.Concat(c.unit.Mentions, tfconfig.Strings(value), c.AllTexts(attribute.Expr))
	}
}

func (c *config) include(block *tfconfig.Block) {
	name, ok := c.follow(c.Value(block.Get("path")), block.Range)
	if !ok {
		if expr := block.Get("path"); expr != nil {
			for _, text := range c.Texts(expr) {
				c.noteRead(c.dir, text, block.Range)
			}
		}
		return
	}
	strategy, _ := tfconfig.String(c.Value(block.Get("merge_strategy")))
	c.includes = append(c.includes, include{block.Labels[0], c.load(name, c.dir, true), strategy != "no_merge"})
}

// follow returns the configuration file that a path names, if it can be read.
func (c *config) follow(p cty.Value, at hcl.Range) (string, bool) {
	text, known := tfconfig.String(p)
	name, inside := c.inside(c.dir, text)
	if !known || !inside || c.depth == maxDepth {
		c.unit.Incomplete = true
		return "", false
	}
	c.noteRead(c.dir, text, at)
	if c.parse(c.real(name)) == nil {
		name = c.unitFile(name)
	}
	return name, name != ""
}

// merged returns the files whose settings count, the one that wins last.
func (c *config) merged() []*config {
	var all []*config
	for _, i := range c.includes {
		if i.merges {
			all = append(all, i.config)
		}
	}
	return append(all, c)
}

func (c *config) attribute(name string) cty.Value { return c.Value(c.file.top.Get(name)) }

func (c *config) define(scope, name string) *tfconfig.Binding {
	switch {
	case scope == "values" && !c.values.IsNull():
		return tfconfig.Known(c.values)
	case scope == "local" && name != "":
		return c.Bind(c.file.find("locals", "").Get(name))
	case scope == "include":
		for _, i := range c.includes {
			if i.label == name {
				return tfconfig.Known(i.config.exposed())
			}
		}
	}
	return nil
}

// exposed is the file as read_terragrunt_config and an exposed include give it.
func (c *config) exposed() cty.Value {
	members := map[string]cty.Value{"dependency": cty.DynamicVal, "generate": cty.DynamicVal}
	for _, part := range c.merged() {
		for _, attribute := range part.file.top.Attributes {
			members[attribute.Name] = part.Value(attribute.Expr)
		}
		for _, kind := range []string{"locals", "terraform", "remote_state"} {
			if block := part.file.find(kind, ""); block != nil {
				members[kind] = part.object(block)
			}
		}
	}
	return cty.ObjectVal(members)
}

func (c *config) object(block *tfconfig.Block) cty.Value {
	members := map[string]cty.Value{}
	for _, attribute := range block.Attributes {
		members[attribute.Name] = c.Value(attribute.Expr)
	}
	return cty.ObjectVal(members)
}

// noteRead records a path that is absolute or relative to base.
func (x *reading) noteRead(base, text string, at hcl.Range) {
	if strings.HasPrefix(text, tfconfig.Unknown) {
		x.unit.Unresolved = append(x.unit.Unresolved, place(at))
		return
	}
	if name, ok := x.inside(base, text); ok && !strings.HasPrefix(text, "~") {
		x.unit.Reads = append(x.unit.Reads, path.Join(x.Top, x.real(name)))
	}
}

// files serves Terraform's functions, whose paths start from the file's own folder.
type files struct{ c *config }

func (f files) Note(text string, at hcl.Range) { f.c.noteRead(path.Dir(f.c.name), text, at) }

func (f files) Content(abs string) ([]byte, bool) {
	name, ok := f.c.inside(".", abs)
	if !ok {
		return nil, false
	}
	return f.c.Content(f.c.real(name))
}

func (files) Glob(_, _ string) ([]string, bool) { return nil, false }
