package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// Modules digests the remote modules that init downloaded into dataDir, which
// is usually a root's .terraform. Files has one entry for each module's key,
// such as "network.subnets", and covers the whole package that holds the module.
// A root with no remote module gives a tree with no files.
//
// Planning may write into a module. ignore holds those files, as paths on disk:
// give the same ones after plan and before apply.
func Modules(dataDir string, ignore ...string) (Tree, error) {
	dir := filepath.Join(dataDir, "modules")
	data, err := os.ReadFile(filepath.Join(dir, "modules.json"))
	if absent(err) {
		return newTree(map[string]string{}), nil
	}
	if err != nil {
		return Tree{}, err
	}
	var installed struct {
		Modules []struct{ Key, Source string }
	}
	if err := json.Unmarshal(data, &installed); err != nil {
		return Tree{}, fmt.Errorf("read the list of modules in %s: %w", dir, err)
	}
	digests := map[string]string{}
	for _, m := range installed.Modules {
		if m.Key == "" || tfconfig.IsLocalSource(m.Source) {
			continue
		}
		if !filepath.IsLocal(m.Key) {
			return Tree{}, fmt.Errorf("the list of modules in %s has the invalid key %q", dir, m.Key)
		}
		if digests[m.Key], err = digestPackage(filepath.Join(dir, m.Key), ignore); err != nil {
			return Tree{}, fmt.Errorf("module %s: %w", m.Key, err)
		}
	}
	return newTree(digests), nil
}

func digestPackage(dir string, ignore []string) (string, error) {
	d, err := openDisk(dir)
	if err != nil {
		return "", err
	}
	scope := Scope{Include: []string{"."}}
	for _, file := range ignore {
		abs, err := filepath.Abs(file)
		if err != nil {
			return "", err
		}
		parent, _ := d.resolve(filepath.ToSlash(filepath.Dir(abs)))
		if !outside(parent) {
			scope.Exclude = append(scope.Exclude, d.name(filepath.Join(parent, filepath.Base(abs))))
		}
	}
	tree, err := Digest(string(d), scope)
	return tree.Digest, err
}
