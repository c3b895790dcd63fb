package tgconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// file is one parsed file. Many units share it, so nothing changes it.
type file struct {
	// top holds the attributes outside any block.
	top    *tfconfig.Block
	blocks []*tfconfig.Block
	// commands holds the file and line of each call to run_cmd.
	commands []string
	// hooks holds the type and name of each hook.
	hooks []string
	// dependencies holds the names in its references to dependency blocks. An
	// empty one may be any.
	dependencies []string
	needsValues  bool
	err          error
}

// labels says how many labels each block that matters here has.
var labels = map[string]int{
	"locals": 0, "terraform": 0, "remote_state": 0, "dependencies": 0, "exclude": 0,
	"include": 1, "dependency": 1, "generate": 1, "feature": 1, "unit": 1, "stack": 1,
}

// parse returns nil for a file that is not there.
func (r *Reader) parse(name string) *file {
	return once(&r.files, name, func() *file {
		src, ok := r.Content(name)
		if !ok {
			return nil
		}
		body, diags := tfconfig.Parse(name, src)
		f := &file{top: &tfconfig.Block{}, err: tfconfig.FirstError(name, diags)}
		for _, attribute := range tfconfig.Flatten(body) {
			f.scan(attribute.Expr)
			if !strings.Contains(attribute.Name, ".") {
				f.top.Attributes = append(f.top.Attributes, attribute)
			}
		}
		f.blocks, f.hooks = blocksOf(body), hooksOf(body)
		return f
	})
}

func blocksOf(body hcl.Body) []*tfconfig.Block {
	var blocks []*tfconfig.Block
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, b := range native.Blocks {
			block := tfconfig.NewBlock(b.AsHCLBlock())
			// An include needs no label.
			if len(block.Labels) == 0 {
				block.Labels = []string{""}
			}
			blocks = append(blocks, block)
		}
		return blocks
	}
	for kind, count := range labels {
		for _, block := range tfconfig.Blocks(body, kind, slices.Repeat([]string{"name"}, count)...) {
			blocks = append(blocks, tfconfig.NewBlock(block))
		}
	}
	slices.SortFunc(blocks, func(a, b *tfconfig.Block) int { return a.Range.Start.Byte - b.Range.Start.Byte })
	return blocks
}

func hooksOf(body hcl.Body) []string {
	var hooks []string
	for _, settings := range tfconfig.Blocks(body, "terraform") {
		for _, kind := range HookTypes {
			for _, hook := range tfconfig.Blocks(settings.Body, kind, "name") {
				hooks = append(hooks, kind+"."+hook.Labels[0])
			}
		}
	}
	return hooks
}

// HookTypes are the blocks that run a command.
var HookTypes = []string{"before_hook", "after_hook", "error_hook"}

func (f *file) scan(expr hclsyntax.Expression) {
	for _, call := range tfconfig.Calls(expr) {
		if call.Name == "run_cmd" {
			f.commands = append(f.commands, place(call.NameRange))
		}
	}
	for _, traversal := range expr.Variables() {
		scope, name := tfconfig.Reference(traversal)
		f.needsValues = f.needsValues || scope == "values"
		switch {
		case scope == "dependency":
			f.dependencies = append(f.dependencies, name)
		case slices.ContainsFunc(traversal, isDependencyStep): // as in local.common.dependency.vpc
			f.dependencies = append(f.dependencies, "")
		}
	}
}

func isDependencyStep(step hcl.Traverser) bool {
	attribute, ok := step.(hcl.TraverseAttr)
	return ok && attribute.Name == "dependency"
}

// find returns the first block of a type, with the label if one is given.
func (f *file) find(kind, label string) *tfconfig.Block {
	for _, block := range f.blocks {
		if block.Type == kind && (label == "" || slices.Contains(block.Labels, label)) {
			return block
		}
	}
	return nil
}

func place(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }
