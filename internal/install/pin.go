package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfseal/tfseal/internal/terraform"
)

// Pin is a version that a file of the repository asks for.
type Pin struct{ Tool, Version, File string }

// pinFiles is in order of precedence. key is the tool's name in a file for many tools.
var pinFiles = []struct{ name, key, tool string }{
	{".terraform-version", "", terraform.Terraform},
	{".opentofu-version", "", terraform.OpenTofu},
	{".tool-versions", "terraform", terraform.Terraform},
	{".tool-versions", "opentofu", terraform.OpenTofu},
	{".terragrunt-version", "", Terragrunt},
	{".tool-versions", "terragrunt", Terragrunt},
}

// FindPin returns the pin that is nearest to dir, looking no higher than the top
// of tree. An empty tool stands for Terraform or OpenTofu.
// Without a pin, the result is zero.
func FindPin(tree fs.FS, dir, tool string) (Pin, error) {
	for ; ; dir = path.Dir(dir) {
		for _, f := range pinFiles {
			if tool != f.tool && (tool != "" || f.tool == Terragrunt) {
				continue
			}
			file := path.Join(dir, f.name)
			data, err := fs.ReadFile(tree, file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return Pin{}, fmt.Errorf("read the version file: %w", err)
			}
			text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
			if err != nil {
				return Pin{}, fmt.Errorf("read %s: %w", file, err)
			}
			if version := pinned(string(text), f.key); version != "" {
				return Pin{f.tool, version, file}, nil
			}
		}
		if dir == path.Dir(dir) {
			return Pin{}, nil
		}
	}
}

func pinned(content, key string) string {
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "#")
		switch fields := strings.Fields(line); {
		case key == "" && len(fields) > 0:
			return strings.TrimSpace(line)
		case len(fields) > 1 && fields[0] == key && fields[1] != "system":
			return fields[1]
		}
	}
	return ""
}
