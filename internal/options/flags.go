package options

import (
	"cmp"
	"strings"
)

const (
	inRepository = "A folder of the repository. The default is the current folder."
	ifUnmapped   = "The environment of a root for which nothing names one. The default is production."
)

// flagHelp holds the help of the flags that behave otherwise than their input,
// in every command or in the one that the key names.
var flagHelp = map[string]string{
	"discover working-directory": inRepository,
	"init working-directory":     inRepository,
	"doctor working-directory":   inRepository,
	"discover environment":       ifUnmapped,
	"init environment":           ifUnmapped,
	"doctor environment":         "An environment to check besides those that the workflows and .tfseal.yml name.",

	"working-directory":    "The root module. The default is the current folder.",
	"environment":          "The environment, as .tfseal.yml or GitHub names it.",
	"terraform-version":    "The version to download. If empty, the tool on PATH is used.",
	"terraform-path":       "The executable to use.",
	"terraform-mirror-key": "The armored OpenPGP key, or its file, that signs the mirror's checksums, if it is not the maker's.",
	"variables":            "A variable, as name=value. Apply uses only ephemeral variables and encryption passphrases.",
	"expect":               "What this one change may touch: PATTERN or ACTION[,ACTION] PATTERN.",
	"details":              "values, the default, or names: how much a review shows.",
	"encryption-recipient": "An age public key to encrypt to, or a file of them. The default is $TFSEAL_RECIPIENT.",
	"encryption-key":       "A file of age secret keys, or a key. The default is $TFSEAL_KEY.",
}

// FlagHelp describes the input as a flag of a local command.
func (in Input) FlagHelp(command string) string {
	help := cmp.Or(flagHelp[command+" "+in.Name], flagHelp[in.Name], in.Help)
	if in.IsList() {
		help += " Repeatable."
	}
	return help
}

// ActionHelp describes the input as the action's.
func (in Input) ActionHelp() string {
	if in.IsList() && !strings.Contains(in.Help, "line") {
		return in.Help + " One per line."
	}
	return in.Help
}

// HelpWithDefault is ActionHelp for a file that cannot declare the default.
func (in Input) HelpWithDefault() string {
	if in.Default == "" {
		return in.ActionHelp()
	}
	return in.ActionHelp() + " The default is " + in.Default + "."
}
