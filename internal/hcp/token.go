package hcp

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfseal/tfseal/internal/tfconfig"
)

// TokenVariable is the environment variable in which the tools take a host's token.
func TokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(strings.ToLower(host))
}

// findToken looks where the tools do, short of running a credentials helper.
func findToken(host string, getenv func(string) string) string {
	token := cmp.Or(getenv(TokenVariable(host)), getenv("TF_TOKEN_"+strings.ReplaceAll(host, ".", "_")), getenv("TF_TOKEN_"+host))
	for _, file := range configFiles(getenv) {
		token = cmp.Or(token, tokenIn(file, host))
	}
	return token
}

func configFiles(getenv func(string) string) []string {
	if file := getenv("TF_CLI_CONFIG_FILE"); file != "" {
		return []string{file}
	}
	home := getenv("HOME")
	if home == "" {
		return nil
	}
	return []string{filepath.Join(home, ".terraform.d", "credentials.tfrc.json"), filepath.Join(home, ".tofurc"), filepath.Join(home, ".terraformrc")}
}

// tokenIn passes over a file that it cannot read, which the tool reports.
func tokenIn(file, host string) string {
	src, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	body, _ := tfconfig.Parse(file, src)
	for _, block := range tfconfig.Blocks(body, "credentials", "host") {
		token, ok := tfconfig.Constant(tfconfig.NewBlock(block).Get("token"), cty.String)
		if ok && strings.EqualFold(block.Labels[0], host) {
			return token.AsString()
		}
	}
	return ""
}
