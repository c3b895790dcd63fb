package terraform

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// ProviderOverrides names the settings that would make tool, started in dir,
// run another provider program than the one that the lock file pins. getenv
// gives the tool's environment.
func ProviderOverrides(tool, dir string, getenv func(string) string) []string {
	var found []string
	if getenv("TF_REATTACH_PROVIDERS") != "" {
		found = append(found, "TF_REATTACH_PROVIDERS")
	}
	for _, file := range cliConfigFiles(tool, getenv) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		text, _ := os.ReadFile(file) // what we cannot read, the tool cannot either
		if hasDevOverrides(text) {
			found = append(found, "dev_overrides in "+file)
		}
	}
	return found
}

// cliConfigFiles lists every file that the tool may read as its CLI configuration.
func cliConfigFiles(tool string, getenv func(string) string) []string {
	if file := cmp.Or(getenv("TF_CLI_CONFIG_FILE"), getenv("TERRAFORM_CONFIG")); file != "" {
		return []string{file}
	}
	home := getenv("HOME")
	if account, err := user.Current(); home == "" && err == nil {
		home = account.HomeDir
	}
	files := []string{filepath.Join(home, ".terraformrc")}
	folders := []string{filepath.Join(home, ".terraform.d")}
	if tool == OpenTofu {
		files = append(files, filepath.Join(home, ".tofurc"))
	}
	if xdg := getenv("XDG_CONFIG_HOME"); xdg != "" && tool == OpenTofu {
		files = append(files, filepath.Join(xdg, "opentofu", "tofurc"))
		folders = append(folders, filepath.Join(xdg, "opentofu"))
	}
	if windows := getenv("APPDATA"); windows != "" {
		files = append(files, filepath.Join(windows, "terraform.rc"), filepath.Join(windows, "tofu.rc"))
		folders = append(folders, filepath.Join(windows, "terraform.d"))
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most machines have none
		for _, entry := range entries {
			if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

// hasDevOverrides looks for a dev_overrides block that is not empty. The file
// is in the older HCL or in JSON, which our parser rejects and its lexer reads.
func hasDevOverrides(text []byte) bool {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	opened := false
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit:
			if opened {
				return true
			}
			opened = strings.EqualFold(string(token.Bytes), "dev_overrides")
		case hclsyntax.TokenCBrace:
			opened = false
		default:
		}
	}
	return false
}
