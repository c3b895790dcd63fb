package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/redact"
)

// Program is a Terragrunt executable, and what it runs with.
type Program struct {
	Path string
	// Tool is Terraform's or OpenTofu's executable, and ToolName the name under
	// which hooks find it. Both may be empty for a command that needs neither.
	Tool, ToolName string
	// Env is its environment, from which the runner's tokens are already gone.
	Env []string
	// TempDir is a private folder.
	TempDir string
	// Secrets learns the sensitive outputs of dependencies, and the credentials
	// that Terragrunt obtains.
	Secrets *redact.Secrets
}

// redirecting matches the variables that would make Terragrunt run another
// configuration, source or tool than the sealed one, or write secrets to files.
var redirecting = regexp.MustCompile(`^(TG|TERRAGRUNT)_(SOURCE(_MAP|_UPDATE)?|CONFIG|WORKING_DIR|DOWNLOAD(_DIR)?|TF_?PATH|ALL|GRAPH|FILTER|` +
	`PROVIDER_CACHE|(NO_)?AUTO_INIT|LOG_\w+|(INPUTS_)?DEBUG|(JSON_)?OUT_DIR|REPORT_FILE|BACKEND_BOOTSTRAP|EXPERIMENT_MODE|TELEMETRY_\w+|` +
	`(DEPENDENCY_FETCH|FETCH_DEPENDENCY)_OUTPUT_FROM_STATE)=`)

// environment also makes the relay, and puts the tool where hooks find it.
func (p *process) environment() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bin, notes := filepath.Join(p.TempDir, "terragrunt-bin"), p.file("notes")
	if err := errors.Join(os.MkdirAll(bin, 0o700), os.Mkdir(notes, 0o700)); err != nil {
		return nil, err
	}
	for name, target := range map[string]string{relayName: self, p.ToolName: p.Tool, "terragrunt": p.Path} {
		if target == "" {
			continue
		}
		if err := os.Symlink(target, filepath.Join(bin, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return append(slices.DeleteFunc(slices.Clone(p.Env), redirecting.MatchString),
		"PATH="+strings.TrimSuffix(bin+string(filepath.ListSeparator)+lookup(p.Env, "PATH"), string(filepath.ListSeparator)),
		"PWD="+p.dir,
		"TG_TF_PATH="+filepath.Join(bin, relayName),
		"TG_NON_INTERACTIVE=true",
		"TG_NO_COLOR=true",
		"TG_NO_TIPS=true",
		"TG_LOG_CUSTOM_FORMAT=%level(case=upper) %msg",
		toolVariable+"="+p.Tool,
		notesVariable+"="+notes,
		initializedVariable+"="+p.initialized,
	), nil
}

func lookup(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

var versionLine = regexp.MustCompile(`(?m)^terragrunt version v?(\S+)`)

// Version asks the executable. A build that is not an official release may say "latest".
func (t Program) Version(ctx context.Context) (string, error) {
	p := &process{Program: t, name: "terragrunt --version", dir: t.TempDir, args: []string{"--version"}}
	printed, err := p.run(ctx)
	if err != nil {
		return "", err
	}
	match := versionLine.FindSubmatch(printed)
	if match == nil {
		return "", fmt.Errorf("%s is not Terragrunt: --version does not name it", t.Path)
	}
	return string(match[1]), nil
}

// Generate writes the units of the stack in dir.
func (t Program) Generate(ctx context.Context, dir string, log io.Writer) error {
	p := &process{Program: t, name: "terragrunt stack generate", dir: dir, args: []string{"stack", "generate"}, log: log}
	_, err := p.run(ctx)
	return err
}
