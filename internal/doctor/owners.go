package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hmarr/codeowners"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/flow"
)

// ownerFiles are the places where GitHub looks, in its order.
var ownerFiles = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}

const requireOwners = "Then require a review from code owners in the default branch's rules."

// codeOwners checks the files that hold the rules. Whoever can merge changes to
// them can loosen the rules with one merge and use that with the next.
func (x *examination) codeOwners(checkout *flow.Checkout, cfg *config.File, callers []caller) {
	say := x.about("repository "+x.repository.FullName, "code owners")
	name, rules, err := readOwners(checkout)
	if err != nil {
		say(Unknown, name+" cannot be read: "+err.Error(), "Fix that line. GitHub shows the errors on the file's page.")
		return
	}
	guarded := []string{config.FileName, name, workflowsDir + "/any-new.yml"}
	for _, c := range callers {
		guarded = append(guarded, c.file)
	}
	for _, folder := range cfg.PolicyFolders {
		guarded = append(guarded, path.Join(folder, "any-new.rego"))
	}
	var lines []string
	for _, file := range guarded {
		rule, err := rules.Match(file)
		line := "/" + pattern(file) + " @OWNER"
		if (err != nil || rule == nil || len(rule.Owners) == 0) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		say(OK, name+" covers "+config.FileName+", the workflows and itself. That counts only if the branch's rules require their review")
		return
	}
	say(Warning, "some of the files that hold tfseal's rules have none, so any two merges can loosen the rules",
		slices.Concat([]string{"Add these lines at the end of " + name + ":"}, lines, []string{requireOwners})...)
}

// pattern covers a file and, for a workflow or a policy, its whole folder.
func pattern(file string) string {
	if strings.HasPrefix(file, workflowsDir+"/") || path.Ext(file) == ".rego" {
		return strings.ReplaceAll(path.Dir(file), " ", `\ `) + "/"
	}
	return file
}

func readOwners(checkout *flow.Checkout) (name string, rules codeowners.Ruleset, err error) {
	for _, name := range ownerFiles {
		file, err := os.Open(checkout.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return name, nil, err
		}
		defer file.Close()
		rules, err := codeowners.ParseFile(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		return name, rules, err
	}
	return ownerFiles[0], nil, nil
}
