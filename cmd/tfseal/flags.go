package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/options"
)

// command gives cmd the flags that it shares with the action, and has it call do.
func (a *app) command(cmd *cobra.Command, do func(context.Context, *local.Session, []string) error) *cobra.Command {
	given := map[string]*inputFlag{}
	for _, in := range options.Inputs(new(options.Values)) {
		if !in.FlagOf(cmd.Name()) {
			continue
		}
		given[in.Name] = &inputFlag{Input: in}
		flag := cmd.Flags().VarPF(given[in.Name], in.Name, "", in.FlagHelp(cmd.Name()))
		if in.IsBool() {
			flag.NoOptDefVal = "true"
		}
		complete(cmd, in.Name, in.Choices())
	}
	if cmd.Args == nil {
		cmd.Args, cmd.ValidArgsFunction = noArguments, cobra.NoFileCompletions
	}
	cmd.Flags().SortFlags = false
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.begun = true
		in, err := a.parse(given)
		if err != nil {
			return err
		}
		a.sys.Local = true
		return do(cmd.Context(), &local.Session{Sys: a.sys, In: in, Out: a.stdout, Color: a.color()}, args)
	}
	return cmd
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if args[0] == "true" || args[0] == "false" {
		return fmt.Errorf("%s takes only flags; write --FLAG=%s, with the equals sign", cmd.Name(), args[0])
	}
	return fmt.Errorf("%s takes only flags, and %d more arguments were given", cmd.Name(), len(args))
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s", cmd.Name(), what)
		}
		return nil
	}
}

// keyInputs are the inputs whose flag may name a file. Each has the text that
// tells a key from a path, and perhaps a variable that stands in for the flag.
var keyInputs = map[string]struct{ marker, variable string }{
	"encryption-key":       {"AGE-SECRET-KEY-", "TFSEAL_KEY"},
	"encryption-recipient": {"AGE1", "TFSEAL_RECIPIENT"},
	"terraform-mirror-key": {"-----BEGIN PGP", ""},
}

func (a *app) parse(given map[string]*inputFlag) (*options.Values, error) {
	var faults []error
	in, err := options.Parse(func(name string) string {
		flag := given[name]
		if flag == nil {
			return ""
		}
		items := slices.Clone(flag.items)
		key, isKey := keyInputs[name]
		if value := a.sys.Getenv(key.variable); key.variable != "" && strings.TrimSpace(strings.Join(items, "")) == "" {
			items = []string{value}
		}
		for i, item := range items {
			if upper := strings.ToUpper(item); isKey && strings.TrimSpace(item) != "" && (isFile(item) || !strings.Contains(upper, key.marker) && !secretKey.MatchString(item)) {
				var err error
				items[i], err = readKeyFile(item)
				if err != nil {
					faults = append(faults, fmt.Errorf("%s: %w", name, err))
				}
			}
		}
		return strings.Join(items, "\n")
	})
	if len(faults) > 0 {
		return nil, &exit.Error{Code: exit.Usage, Err: errors.Join(append(faults, err)...)}
	}
	return in, err
}

// readKeyFile does not quote the path, which may be a mangled key.
func readKeyFile(path string) (string, error) {
	data, err := bundle.ReadRecord(path)
	if err != nil {
		return "", fmt.Errorf("this is no key, and no file that can be read (%w)", errors.Unwrap(err))
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || strings.TrimSpace(string(text)) == "" {
		return "", errors.New("the file holds no key")
	}
	return string(text), nil
}

// inputFlag collects an input's text, which options.Parse then reads as it
// does for the action.
type inputFlag struct {
	options.Input
	items []string
}

func (f *inputFlag) Set(text string) error {
	if !f.IsList() {
		f.items = nil
	}
	f.items = append(f.items, text)
	return nil
}

func (f *inputFlag) String() string { return f.Default }

// IsBoolFlag keeps "(default false)" out of the help.
func (f *inputFlag) IsBoolFlag() bool { return f.IsBool() }

func (f *inputFlag) Type() string {
	switch {
	case f.IsBool():
		return "bool"
	case f.IsList():
		return "item"
	default:
		return "value"
	}
}

// oneOf is a flag with a few values, of which the first is the default.
type oneOf struct {
	value   *string
	choices []string
}

func choiceFlag(cmd *cobra.Command, name, help string, choices ...string) *string {
	value := choices[0]
	cmd.Flags().Var(oneOf{&value, choices}, name, help)
	complete(cmd, name, choices)
	return &value
}

func (f oneOf) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(f.choices, text) {
		return errors.New("use one of " + strings.Join(f.choices, ", "))
	}
	*f.value = text
	return nil
}

func (f oneOf) String() string { return *f.value }
func (f oneOf) Type() string   { return "value" }

func complete(cmd *cobra.Command, flag string, choices []string) {
	if len(choices) > 0 {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag was just made
	}
}

// require names together the flags that are missing or empty.
func require(names ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		var missing []string
		for _, name := range names {
			if strings.TrimSpace(cmd.Flag(name).Value.String()) == "" {
				missing = append(missing, "--"+name)
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(missing, " and "))
		}
		return nil
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
