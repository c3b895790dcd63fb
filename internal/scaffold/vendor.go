package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/workflow"
)

// Reusable is what the caller's job uses.
func (s *setup) Reusable() string {
	if s.Vendor {
		return "./" + workflow.VendoredPath
	}
	return s.Repository + "/.github/workflows/terraform.yml@" + s.Ref
}

// vendor returns the copies of tfseal's workflows, if they are wanted.
func (s *setup) vendor(top string) ([]File, error) {
	if !s.Vendor {
		return nil, nil
	}
	if !commitPattern.MatchString(s.Ref) {
		return nil, fmt.Errorf("%w: with vendor, uses must name a commit, not %q; this prints it: gh api repos/%s/commits/%s --jq .sha", ErrOption, s.Ref, s.Repository, s.Ref)
	}
	earlier, _ := vendoredFrom(top, workflow.VendoredPath)
	copies, err := workflow.Vendor(workflow.Source{Repository: s.Repository, Commit: s.Ref, Runtime: cmp.Or(s.Runtime, earlier.Runtime)})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOption, err)
	}
	var files []File
	for _, file := range copies {
		_, ours := vendoredFrom(top, file.Path)
		files = append(files, File{Path: file.Path, Content: file.Content, Replaces: ours})
	}
	return files, nil
}

func vendoredFrom(top, name string) (workflow.Source, bool) {
	content, _ := os.ReadFile(filepath.Join(top, name)) // what cannot be read is not ours
	return workflow.ParseVendored(content)
}

// isSetUp reports whether the repository already has a caller, settings or copies.
func isSetUp(top string) bool {
	for _, name := range []string{WorkflowPath, config.FileName, workflow.VendoredPath} {
		if _, err := os.Lstat(filepath.Join(top, name)); err == nil {
			return true
		}
	}
	return false
}
