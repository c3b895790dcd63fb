package tgconfig

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Stack is what a stack's file generates, nested stacks included.
type Stack struct {
	// Units holds the folders that its units are generated in.
	Units []string
	// Sources holds the local folders that they and nested stacks are copied from.
	Sources []string
	// NeedsValues is whether it takes values from another stack.
	NeedsValues bool
	// Problems holds a line for each part whose units cannot be listed.
	Problems []string

	parts map[string]part
	// shared holds what the stack's files are and read.
	shared *Unit
	copies map[string]string
}

// part is a unit of a stack.
type part struct {
	source string // empty if it is remote
	values cty.Value
	at     string
}

// Stack reads the stack in dir, or returns nil. Callers must not change it.
func (r *Reader) Stack(dir string) *Stack {
	return once(&r.stacks, dir, func() *Stack {
		if r.parse(path.Join(dir, StackFile)) == nil {
			return nil
		}
		x := r.newReading(dir, false)
		if values, ok := x.valuesIn(dir); ok {
			x.values = values
		}
		s := &Stack{parts: map[string]part{}, shared: x.unit, copies: x.copies}
		s.expand(x, dir, 0)
		s.Units = slices.Sorted(maps.Keys(s.parts))
		s.Sources = slices.Compact(slices.Sorted(maps.Values(x.copies)))
		s.NeedsValues = x.unit.NeedsValues
		s.Problems = append(s.Problems, x.unit.Problems...)
		return s
	})
}

func (s *Stack) expand(x *reading, dir string, depth int) {
	c := x.load(path.Join(dir, StackFile), dir, false)
	for _, block := range c.file.blocks {
		if block.Type == "unit" || block.Type == "stack" {
			s.add(c, block, depth)
		}
	}
}

func (s *Stack) add(c *config, block *tfconfig.Block, depth int) {
	problem := func(text string) {
		s.Problems = append(s.Problems, fmt.Sprintf("%s: the %s %q %s", place(block.Range), block.Type, block.Labels[0], text))
	}
	where, known := tfconfig.String(c.Value(block.Get("path")))
	dir := path.Join(c.dir, StackFolder, where)
	if !known || !strings.HasPrefix(dir, path.Join(c.dir, StackFolder)+"/") {
		problem("has a path that only Terragrunt can work out; list its generated folder under roots")
		return
	}
	if c.Value(block.Get("no_dot_terragrunt_stack")).RawEquals(cty.True) {
		if !c.Exists(path.Join(c.dir, where)) {
			problem("is generated outside " + StackFolder + "; commit its folder, or remove no_dot_terragrunt_stack")
		}
		return
	}
	p := part{values: c.Value(block.Get("values")), at: place(block.Range)}
	if p.values.IsNull() {
		p.values = cty.EmptyObjectVal
	}
	text, known := tfconfig.String(c.Value(block.Get("source")))
	if source, local := c.localSource(c.dir, text); known && local {
		p.source = c.real(source)
		c.copies[dir] = p.source
	}
	switch {
	case block.Type == "unit":
		s.parts[dir] = p
	case p.source == "" || c.parse(path.Join(p.source, StackFile)) == nil || depth == maxDepth:
		problem("is not in this repository; list its generated units' folders under roots")
	default:
		nested := *c.reading
		nested.values = p.values
		s.expand(&nested, dir, depth+1)
	}
}

// enterStack gives the unit what its stack says of it. A unit that the stack
// does not list may be one of a remote stack within it.
func (x *reading) enterStack(dir string) bool {
	s := x.Stack(dir)
	if s == nil {
		return false
	}
	u := x.unit
	p, listed := s.parts[u.Dir]
	if !listed && len(s.Problems) == 0 {
		return false
	}
	u.Files, u.Reads, u.Commands = slices.Clone(s.shared.Files), slices.Clone(s.shared.Reads), slices.Clone(s.shared.Commands)
	u.Copied, x.copies = p.source, s.copies
	if listed {
		x.values = p.values
		u.Mentions = tfconfig.Strings(p.values)
	}
	if p.source == "" {
		x.guessRemote(s, dir, p.at)
	}
	return true
}

// guessRemote allows for what units from a catalog do: they look for settings in
// the folders above them, and take their dependencies' paths as values.
func (x *reading) guessRemote(s *Stack, stackDir, at string) {
	u := x.unit
	for dir := stackDir; ; dir = path.Dir(dir) {
		for _, kind := range []string{"hcl", "yaml", "yml", "json", "tfvars"} {
			u.Reads = append(u.Reads, path.Join(x.Top, dir, "*."+kind))
		}
		if dir == "." {
			break
		}
	}
	for _, text := range u.Mentions {
		upstream := x.unitDir(u.Dir, text)
		if _, sibling := s.parts[upstream]; upstream != "" && (sibling || x.unitFile(upstream) != "") {
			u.Dependencies = append(u.Dependencies, Dependency{Dir: upstream, At: at})
		}
	}
}
