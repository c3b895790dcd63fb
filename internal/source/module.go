package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Module is what one folder's Terraform files say about other files, whoever calls it.
type Module struct {
	// Calls holds the folders of the local modules that it calls, which need not
	// exist. A part of one that a variable decides is "*".
	Calls []string
	// Subfolders holds the part after "//" of each remote module's source. It
	// may be a folder of this very repository, fetched at a tag.
	Subfolders []string
	// BackendFile is the file with its backend or cloud block, or empty.
	BackendFile string
	// EmptyBackend is whether that block has no settings.
	EmptyBackend bool
	// Placeholder is whether its backend's settings wait to be filled in.
	Placeholder bool
	// Provider is whether it has a provider block.
	Provider bool
	// UsesWorkspace is whether it refers to terraform.workspace.
	UsesWorkspace bool
	// Problems holds one "file:line: cause" for each file that could not be
	// read whole. The other fields are then incomplete.
	Problems []string

	config *tfconfig.Module
	calls  []*tfconfig.Block
	states []*tfconfig.Block
	// mentions holds the paths that its plain strings may be, relative to the root.
	mentions []string
	// sites holds the attributes whose paths depend on the root.
	sites []site
}

// IsConfiguration reports whether Terraform or OpenTofu loads a file of this name.
func IsConfiguration(name string) bool { return tfconfig.IsConfiguration(name) }

// Backend is a backend's type, "cloud", or empty.
func (m *Module) Backend() string { return m.config.BackendType() }

// ParseModule reads the configuration files of the folder dir, keyed by path.
// It reads .tf and .tofu files alike, so the result holds for both tools.
func ParseModule(dir string, files map[string][]byte) *Module {
	m := &Module{config: &tfconfig.Module{}}
	for _, name := range tfconfig.Either.Loaded(slices.Collect(maps.Keys(files))) {
		if err := tfconfig.FirstError(name, m.config.Add(name, files[name])); err != nil {
			m.Problems = append(m.Problems, err.Error())
		}
	}
	if backend := m.config.Backend; backend != nil {
		m.BackendFile = backend.Range.Filename
		m.EmptyBackend = len(backend.Attributes) == 0
		m.Placeholder = hasPlaceholder(backend)
	}
	scan := newScanner(m)
	for _, block := range m.config.Blocks {
		scan.block(block)
		switch {
		case block.Type == "provider":
			m.Provider = true
		case block.Type == "module":
			m.calls = append(m.calls, block)
		case block.Type == "data" && readsState(block.Labels[0]):
			m.states = append(m.states, block)
		}
	}
	m.config.Blocks = nil // a large repository's resources would fill the memory
	m.mentions = sorted(m.mentions)
	m.findCalls(dir)
	return m
}

func (m *Module) unset(values map[string]cty.Value) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.config.Variables)), func(name string) bool {
		_, given := values[name]
		return given || m.config.Variables[name].Get("default") != nil
	})
}

func (m *Module) findCalls(dir string) {
	e := m.config.Evaluator(tfconfig.Place{Root: "/" + dir, Module: "."}, anything)
	for _, call := range m.calls {
		for _, source := range sourcesOf(call, e) {
			subfolder := Subfolder(source)
			switch {
			case tfconfig.IsLocalSource(source):
				m.Calls = append(m.Calls, path.Join(dir, strings.ReplaceAll(source, tfconfig.Unknown, "*")))
			case subfolder != "":
				m.Subfolders = append(m.Subfolders, subfolder)
			}
		}
	}
	m.Calls = sorted(m.Calls)
}

// Subfolder returns the part of a source that follows "//", or nothing.
func Subfolder(source string) string {
	_, subfolder, found := strings.Cut(strings.Replace(source, "://", "", 1), "//")
	if !found {
		return ""
	}
	subfolder, _, _ = strings.Cut(subfolder, "?")
	return path.Clean(subfolder)
}

// sourcesOf returns what a module block's source may be.
func sourcesOf(call *tfconfig.Block, e *tfconfig.Evaluator) []string {
	expr := call.Get("source")
	if expr == nil {
		return nil
	}
	var sources []string
	for _, text := range e.Texts(expr) {
		sources = append(sources, strings.ReplaceAll(text, `\`, "/"))
	}
	return sources
}
