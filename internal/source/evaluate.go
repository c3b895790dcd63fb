package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

const (
	// maxEvaluated bounds the module instances of one root that are evaluated
	// with their own arguments. Beyond it, each module is read once, with none.
	maxEvaluated = 2000
	// maxContent is the largest file whose content an expression gets to see.
	maxContent = 1 << 20
)

// anything is a caller of which nothing is known, not even that it leaves a default.
func anything(string) *tfconfig.Binding { return tfconfig.Known(cty.DynamicVal) }

// evaluation follows a root's modules with one set of values for its variables.
type evaluation struct {
	*finder
	// workDir is the folder that the tool runs in.
	workDir   string
	workspace string
	// exact is whether the values are those of the root's own files. What they
	// leave open is then worth a note.
	exact bool
	// trail holds the folders of the modules that led to the present one.
	trail     []string
	evaluated int
	unbound   map[string]bool
}

// evaluate reads the root module in dir twice: with the values that the
// repository gives it, and with none, since a workflow may give it others.
func (f *finder) evaluate(dir string, values map[string]cty.Value, workspace string) {
	varies := false
	exact := &evaluation{finder: f, workDir: f.index.Resolve(dir), workspace: cmp.Or(workspace, "default"), exact: true}
	for _, value := range values {
		for _, text := range tfconfig.Strings(value) {
			exact.mention(pathsIn(exact.relative(text), false, false))
		}
	}
	exact.module(dir, true, func(name string) *tfconfig.Binding {
		varies = true
		if value, ok := values[name]; ok {
			return tfconfig.Known(value)
		}
		return nil
	})
	if m := f.index.folder(exact.workDir).Module; m != nil {
		f.found.Unset = m.unset(values)
	}
	if varies || f.found.UsesWorkspace {
		open := &evaluation{finder: f, workDir: exact.workDir}
		open.module(dir, true, anything)
	}
}

// module evaluates one instance of a module. present is false under count = 0.
func (v *evaluation) module(name string, present bool, given tfconfig.Given) {
	dir, m := v.include(name)
	if m == nil || slices.Contains(v.trail, dir) || v.unbound[dir] {
		return
	}
	v.evaluated++
	if v.evaluated > maxEvaluated {
		if v.unbound == nil {
			v.unbound = map[string]bool{}
		}
		v.unbound[dir], given = true, anything
	}
	root := v.index.disk.abs(v.workDir)
	relative, err := filepath.Rel(root, v.index.disk.abs(dir))
	if err != nil {
		v.err = err
		return
	}
	e := m.config.Evaluator(tfconfig.Place{Root: root, Module: filepath.ToSlash(relative), Workspace: v.workspace, Files: v}, given)
	v.mention(m.mentions)
	for _, at := range m.sites {
		for _, instance := range e.Instances(at.block) {
			v.site(at, instance)
		}
	}
	if v.exact && present {
		v.noteStates(m, e)
	}
	v.trail = append(v.trail, dir)
	for _, call := range m.calls {
		v.call(dir, call, e, present)
	}
	v.trail = v.trail[:len(v.trail)-1]
}

func (v *evaluation) site(at site, e *tfconfig.Evaluator) {
	e.Value(at.expr) // which notes the files that it reads
	if at.mentions {
		for _, text := range e.AllTexts(at.expr) {
			v.mention(at.paths(v.relative(text)))
		}
	}
}

// relative rewrites the absolute paths into the repository, whose own path may
// hold spaces or the characters of a glob.
func (v *evaluation) relative(text string) string {
	up := "."
	if v.workDir != "." {
		up += strings.Repeat("/..", strings.Count(v.workDir, "/")+1)
	}
	return strings.ReplaceAll(text, v.index.Top(), up)
}

func (v *evaluation) call(dir string, call *tfconfig.Block, e *tfconfig.Evaluator, present bool) {
	for _, source := range sourcesOf(call, e) {
		known, _, computed := strings.Cut(source, tfconfig.Unknown)
		switch {
		case computed && (known == "" || known[0] == '.'):
			v.need(".")
		case !computed && tfconfig.IsLocalSource(source):
			instances := e.Instances(call)
			for _, instance := range instances {
				v.module(path.Join(dir, source), present, func(name string) *tfconfig.Binding { return instance.Bind(call.Get(name)) })
			}
			if len(instances) == 0 {
				v.module(path.Join(dir, source), false, func(name string) *tfconfig.Binding { return e.Bind(call.Get(name)) })
			}
		}
	}
}

// entry turns a path or glob as the tool would get it into an entry of the scope.
func (v *evaluation) entry(pattern string) (string, bool) {
	if isAbs(pattern) {
		name := v.index.disk.name(pattern)
		return name, !isAbs(name)
	}
	return joinGlob(v.workDir, pattern), !strings.HasPrefix(pattern, "~")
}

func (v *evaluation) mention(patterns []string) {
	for _, pattern := range patterns {
		if entry, ok := v.entry(pattern); ok && !outside(entry) {
			v.need(entry)
		}
	}
}

// Note adds what a function reads. A file that is certainly read counts even
// above the repository's top.
func (v *evaluation) Note(text string, at hcl.Range) {
	if text == "" {
		return
	}
	if v.exact && strings.HasPrefix(text, tfconfig.Unknown) {
		v.found.Unresolved = append(v.found.Unresolved, fmt.Sprintf("%s:%d", at.Filename, at.Start.Line))
	}
	text = v.relative(text)
	pattern := widen(text)
	certain := !strings.Contains(text, tfconfig.Unknown) && !isGlob(text)
	if entry, ok := v.entry(pattern); ok && (certain || !outside(entry)) {
		v.need(entry)
	}
}

// Content serves the repository's own small files, and no others.
func (v *evaluation) Content(name string) ([]byte, bool) {
	return v.index.Content(v.index.disk.name(name))
}

// Glob matches as fileset does, within the repository.
func (v *evaluation) Glob(dir, pattern string) ([]string, bool) {
	name := v.index.Resolve(v.index.disk.name(dir))
	if outside(name) || !fs.ValidPath(pattern) {
		return nil, false
	}
	names, err := doublestar.Glob(os.DirFS(v.index.disk.path(name)), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return names, err == nil
}
