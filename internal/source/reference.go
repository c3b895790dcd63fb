package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// site is an attribute that has to be evaluated for each root that uses its module.
type site struct {
	// block holds only count and for_each.
	block *tfconfig.Block
	name  string
	expr  hclsyntax.Expression
	// mentions is whether its strings count, and not just its calls to file functions.
	mentions bool
	// folder is whether a bare ".." in it names a folder that is read.
	folder bool
}

// pathName matches the attributes that providers take a file or a folder in.
var pathName = regexp.MustCompile(`(^|[._])(source|source_dir|source_file|source_path|filename|chart|context|dockerfile|script|scripts|command|program)$`)

// scanner looks at every string, and not only at calls to file(): providers and
// provisioners open the paths that they are given too.
type scanner struct {
	module *Module
	plain  *tfconfig.Evaluator
	// anchors says of each local whether it is built from path.module or its like.
	anchors map[string]bool
}

func newScanner(m *Module) *scanner {
	return &scanner{module: m, plain: &tfconfig.Evaluator{}, anchors: map[string]bool{}}
}

func (s *scanner) block(block *tfconfig.Block) {
	var repeat *tfconfig.Block
	for _, attribute := range block.Attributes {
		if block.Type == "module" && attribute.Name == "source" || block.Type == "variable" && attribute.Name != "default" {
			continue
		}
		at := site{name: attribute.Name, expr: attribute.Expr, mentions: isRead(block, attribute.Name)}
		traversals := attribute.Expr.Variables()
		s.module.UsesWorkspace = s.module.UsesWorkspace || slices.ContainsFunc(traversals, isWorkspace)
		anchored := s.anchored(traversals)
		named := block.Type != "locals" && pathName.MatchString(attribute.Name)
		slashed := at.mentions && hasSlash(attribute.Expr)
		computed := at.mentions && (anchored || len(traversals) > 0 && (named || slashed && buildsPath(attribute.Expr)))
		switch {
		case computed || slices.ContainsFunc(tfconfig.Calls(attribute.Expr), tfconfig.ReadsFile):
			if repeat == nil {
				repeat = repetition(block)
			}
			at.block = repeat
			at.folder = block.Type != "locals" && (named || anchored)
			s.module.sites = append(s.module.sites, at)
		case at.mentions && (slashed || named):
			at.folder = named
			for _, text := range s.plain.AllTexts(at.expr) {
				s.module.mentions = append(s.module.mentions, at.paths(text)...)
			}
		}
	}
}

// isRead is false for prose, and for the places that a file is written to.
func isRead(block *tfconfig.Block, attribute string) bool {
	switch attribute[strings.LastIndex(attribute, ".")+1:] {
	case "description", "error_message", "output_path":
		return false
	case "filename":
		return block.Type != "resource" || block.Labels[0] != "local_file" && block.Labels[0] != "local_sensitive_file"
	}
	return true
}

func repetition(block *tfconfig.Block) *tfconfig.Block {
	repeat := &tfconfig.Block{}
	for _, attribute := range block.Attributes {
		if block.Type != "locals" && (attribute.Name == "count" || attribute.Name == "for_each") {
			repeat.Attributes = append(repeat.Attributes, attribute)
		}
	}
	return repeat
}

func isWorkspace(t hcl.Traversal) bool {
	scope, name := tfconfig.Reference(t)
	return name == "workspace" && (scope == "terraform" || scope == "tofu")
}

func (s *scanner) anchored(traversals []hcl.Traversal) bool {
	return slices.ContainsFunc(traversals, func(t hcl.Traversal) bool {
		scope, name := tfconfig.Reference(t)
		local := s.module.config.Locals[name]
		if scope != "local" || local == nil {
			return scope == "path"
		}
		if _, seen := s.anchors[name]; !seen {
			s.anchors[name] = false // locals can form a cycle
			s.anchors[name] = s.anchored(local.Variables())
		}
		return s.anchors[name]
	})
}

// buildsPath reports whether a template or a call joins a slash and a reference.
func buildsPath(expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node.(type) {
		case *hclsyntax.TemplateExpr, *hclsyntax.FunctionCallExpr:
			part := node.(hclsyntax.Expression)
			found = found || len(part.Variables()) > 0 && hasSlash(part)
		}
		return nil
	})
	return found
}

func hasSlash(expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			found = found || literal.Val.IsKnown() && !literal.Val.IsNull() && strings.Contains(literal.Val.AsString(), "/")
		}
		return nil
	})
	return found
}

// paths returns the paths and globs that one of the site's strings may be.
func (at site) paths(text string) []string {
	return pathsIn(text, strings.HasSuffix(at.name, "command"), at.folder)
}

// pathsIn finds the paths in a string, which may be one path or a shell command.
func pathsIn(text string, isCommand, folder bool) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=;:,()<>|&@", r) })
	if !isCommand && strings.Contains(text, " ") && !strings.Contains(text, "\n") {
		words = append(words, text)
	}
	var paths []string
	for _, word := range words {
		known, _, _ := strings.Cut(word, tfconfig.Unknown)
		onlyDots := strings.Trim(word, "./") == ""
		if onlyDots && folder && (!isCommand || strings.HasPrefix(word, "./")) || !onlyDots && strings.Contains(known, "/") {
			paths = append(paths, widen(word))
		}
	}
	return paths
}

// widen turns text with unknown parts into a glob for the paths that it may
// give, short of those that climb out of its known folder.
func widen(text string) string {
	first := strings.Index(text, tfconfig.Unknown)
	if first < 0 {
		return path.Clean(text)
	}
	dir, _ := path.Split(text[:first])
	tail := text[strings.LastIndex(text, tfconfig.Unknown)+1:]
	switch {
	case tail == "" || strings.HasSuffix(tail, "/") || strings.HasSuffix(tail, "."):
		return path.Clean(dir)
	case strings.Contains(tail, "/"):
		return path.Clean(dir + "**/" + path.Base(tail))
	default:
		return path.Clean(dir + "**/*" + tail)
	}
}

// placeholder matches what template tools and people leave to be filled in.
var placeholder = regexp.MustCompile(`\{\{|<%|^<.+>$|\b__[A-Z_]+__\b|(?i:\b(change|replace)[-_]?me\b)`)

func hasPlaceholder(backend *tfconfig.Block) bool {
	return slices.ContainsFunc(backend.Attributes, func(a tfconfig.Attribute) bool {
		text, ok := tfconfig.Constant(a.Expr, cty.String)
		return ok && placeholder.MatchString(text.AsString())
	})
}
