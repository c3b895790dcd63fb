// Package tfconfig reads Terraform's and OpenTofu's configuration without the
// tools. It is tfseal's one HCL reader: it knows which files each tool loads,
// how overrides merge, and what an expression gives where no provider is needed.
//
// It runs no program, and reads no file that its caller does not hand it.
package tfconfig

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// Dialect says whose rules choose a module's files.
type Dialect int

// The dialects.
const (
	// Terraform does not see .tofu files.
	Terraform Dialect = iota
	// OpenTofu reads x.tofu in place of x.tf.
	OpenTofu
	// Either reads every file that one of the tools would.
	Either
)

// split takes "main.tf.json" apart into "main", ".tf" and ".json".
func split(name string) (stem, extension, json string) {
	base := path.Base(name)
	native := strings.TrimSuffix(base, ".json")
	extension = path.Ext(native)
	return strings.TrimSuffix(native, extension), extension, base[len(native):]
}

// IsConfiguration reports whether Terraform or OpenTofu loads a file of this name.
func IsConfiguration(name string) bool {
	stem, extension, _ := split(name)
	return (extension == ".tf" || extension == ".tofu") && stem != "" && stem[0] != '.'
}

// IsOpenTofu reports whether only OpenTofu loads a file of this name.
func IsOpenTofu(name string) bool {
	_, extension, _ := split(name)
	return IsConfiguration(name) && extension == ".tofu"
}

func isOverride(name string) bool {
	stem, _, _ := split(name)
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// Loaded returns those of one folder's files that the dialect loads, in the
// order of loading: by name, and overrides last.
func (d Dialect) Loaded(names []string) []string {
	var primary, overrides []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		stem, extension, json := split(name)
		twin := path.Join(path.Dir(name), stem+".tofu"+json)
		switch {
		case !IsConfiguration(name):
		case d == Terraform && extension == ".tofu":
		case d == OpenTofu && extension == ".tf" && slices.Contains(names, twin):
		case isOverride(name):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

// AutoVarFiles returns those of a root's files that the tools take variables
// from unasked, in the order in which each overrides the one before.
func AutoVarFiles(names []string) []string {
	var plain, automatic []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		base := strings.TrimSuffix(path.Base(name), ".json")
		switch {
		case base == "terraform.tfvars":
			plain = append(plain, name)
		case strings.HasSuffix(base, ".auto.tfvars"):
			automatic = append(automatic, name)
		}
	}
	return append(plain, automatic...)
}

// Parse reads a file in the syntax that its name calls for. The body is never nil.
func Parse(name string, src []byte) (hcl.Body, hcl.Diagnostics) {
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	if strings.HasSuffix(name, ".json") {
		file, diags := hcljson.Parse(src, name)
		return file.Body, diags
	}
	file, diags := hclsyntax.ParseConfig(src, name, hcl.InitialPos)
	return file.Body, diags
}

// Values reads a file of constant attributes, such as a variable file. Its
// error quotes none of the file.
func Values(name string, src []byte) (map[string]cty.Value, error) {
	body, diags := Parse(name, src)
	values := map[string]cty.Value{}
	if !diags.HasErrors() {
		attributes, _ := body.JustAttributes() // the tools report blocks
		for key, attribute := range attributes {
			value, more := attribute.Expr.Value(nil)
			values[key] = value
			diags = append(diags, more...)
		}
	}
	if diags.HasErrors() {
		return nil, FirstError(name, diags)
	}
	return values, nil
}

// FirstError gives "file:line: summary", or nil. It leaves out a diagnostic's
// detail, which can quote the source.
func FirstError(name string, diags hcl.Diagnostics) error {
	for _, d := range diags {
		if d.Severity != hcl.DiagError {
			continue
		}
		line := 1
		if d.Subject != nil {
			line = d.Subject.Start.Line
		}
		return fmt.Errorf("%s:%d: %s", name, line, d.Summary)
	}
	return nil
}

// IsLocalSource reports whether a module's source is a folder beside its caller.
func IsLocalSource(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/") + "/"
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}
