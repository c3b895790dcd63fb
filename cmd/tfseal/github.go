package main

import (
	"cmp"
	"context"
	"os/exec"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfseal/tfseal/internal/action"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/install"
)

func (a *app) action() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Run as a step of a GitHub workflow",
		Long: `Run as a step of a GitHub workflow. The action starts this itself. It reads its
inputs from the runner's variables, and does not work in a run step.`,
		Example: "  tfseal action",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.begun = true
			return action.Run(cmd.Context(), a.sys, a.stdout)
		},
	}
}

func repositoryFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("repository", "", "The repository on GitHub, as `OWNER/NAME`. If empty, $GITHUB_REPOSITORY or the remote origin. The token is $GH_TOKEN, $GITHUB_TOKEN or gh's.")
}

var githubRemote = regexp.MustCompile(`(?i)[@/]github\.com(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// github connects as gh would, for the checkout that holds dir.
func (a *app) github(ctx context.Context, repository, dir string) (*github.Client, error) {
	if repository = cmp.Or(repository, a.sys.Getenv("GITHUB_REPOSITORY")); repository == "" {
		found := githubRemote.FindStringSubmatch(a.ask(ctx, dir, "git", "remote", "get-url", "origin"))
		if found == nil {
			return nil, exit.Errorf(exit.Usage, "there is no remote origin on github.com here; pass --repository OWNER/NAME")
		}
		repository = found[1]
	}
	api := a.sys.Getenv("GITHUB_API_URL")
	token := strings.TrimSpace(cmp.Or(a.sys.Getenv("GH_TOKEN"), a.sys.Getenv("GITHUB_TOKEN")))
	if token == "" && api == "" { // gh's token is for github.com alone
		token = a.ask(ctx, dir, "gh", "auth", "token", "--hostname", "github.com")
	}
	if token == "" {
		return nil, exit.Errorf(exit.Usage, "there is no token for GitHub; run gh auth login, or set GH_TOKEN")
	}
	client, err := github.New(github.Options{Repository: repository, Token: token, APIURL: api, HTTP: a.sys.HTTP, Sleep: a.sys.Sleep})
	if err != nil {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	}
	return client, nil
}

// ask returns what a program prints, or nothing if it is missing or fails.
func (a *app) ask(ctx context.Context, dir, program string, args ...string) string {
	path, ok := install.Look(program, a.sys.Getenv("PATH"))
	if !ok {
		return ""
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = dir, a.env
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
