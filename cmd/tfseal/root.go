package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/policy/opa"
)

// process is what the operating system hands to the program.
type process struct {
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// app holds the commands of one run.
type app struct {
	process
	sys *flow.System
	// begun is set once the arguments are accepted. An error before that is one of usage.
	begun bool
}

// secretKey matches a key that was typed in the wrong place, which an error might quote.
var secretKey = regexp.MustCompile(`(?i)(AGE-SECRET-KEY-)[0-9A-Z-]{8,}`)

func run(ctx context.Context, args []string, p process) int {
	console := &local.Console{To: p.stderr}
	a := &app{process: p, sys: flow.NewSystem(ownVersion(), p.env, console)}
	a.sys.Rego = opa.Evaluate
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.begun {
		err = exit.Errorf(exit.Usage, "%s\nRun '%s --help' for usage", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	if err != nil && !exit.Told(err) {
		console.Print("tfseal: " + secretKey.ReplaceAllString(err.Error(), "$1…"))
	}
	return exit.Code(err)
}

// exitCodes is the table in the help and in the reference.
var exitCodes = [][2]string{
	{"0", "Done."},
	{"1", "Terraform or a service failed."},
	{"3", "The verdict met fail-on."},
	{"41-58", "The gate refused. From audit, 41 means that the evidence does not fit together."},
	{"64", "A wrong command, flag, input or set-up."},
	{"65", "A file could not be read as what it should be."},
	{"69", "A program that is needed is missing."},
}

// The help lists the commands in the order of their use.
func init() { cobra.EnableCommandSorting = false }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "tfseal",
		Short: "Apply only the Terraform or OpenTofu plan that a person approved",
		Long: `tfseal makes sure that the Terraform or OpenTofu plan that is applied is the one
that a person approved, for the revision that is still the authorized one.`,
		Example: `  tfseal plan    --working-directory infra --bundle ../plan
  tfseal approve --bundle ../plan --reviewer NAME --approval ../approval.json
  tfseal apply   --working-directory infra --bundle ../plan --approval ../approval.json`,
		Version:       a.sys.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			fmt.Fprint(a.stderr, cmd.UsageString())
			a.begun = true
			return exit.Quiet(exit.Usage)
		},
	}
	root.Long += "\n\nExit codes:"
	for _, row := range exitCodes {
		root.Long += fmt.Sprintf("\n  %-6s %s", row[0], row[1])
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("tfseal {{.Version}}\n")
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(a.plan(), a.approve(), a.verify(), a.apply(), a.review(), a.status(), a.audit(), a.open(),
		a.discover(), a.init(), a.keygen(), a.doctor(), a.action(), a.completion(), a.version())
	return root
}

func (a *app) version() *cobra.Command {
	return a.command(&cobra.Command{
		Use:     "version",
		Short:   "Print tfseal's version",
		Example: "  tfseal version",
	}, func(context.Context, *local.Session, []string) error {
		_, err := fmt.Fprintln(a.stdout, "tfseal", a.sys.Version)
		return err
	})
}

func (a *app) completion() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that completes commands and flags in a shell",
		Example: `  source <(tfseal completion bash)
  tfseal completion zsh > "${fpath[1]}/_tfseal"`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(oneArgument("a shell: bash, zsh, fish or powershell"), cobra.OnlyValidArgs),
	}
	return a.command(cmd, func(_ context.Context, _ *local.Session, args []string) error {
		switch root := cmd.Root(); args[0] {
		case "bash":
			return root.GenBashCompletionV2(a.stdout, true)
		case "zsh":
			return root.GenZshCompletion(a.stdout)
		case "fish":
			return root.GenFishCompletion(a.stdout, true)
		default:
			return root.GenPowerShellCompletionWithDesc(a.stdout)
		}
	})
}

func ownVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "dev"
}

// color follows no-color.org.
func (a *app) color() bool {
	f, ok := a.stdout.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && a.sys.Getenv("NO_COLOR") == "" && a.sys.Getenv("TERM") != "dumb"
}
