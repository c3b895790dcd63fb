package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/workflow"
)

var update = flag.Bool("update", false, "rewrite action.yml, host/action.yml, the reusable workflows and docs/reference.md")

const (
	top        = "../../"
	regenerate = "go test ./cmd/tfseal -run Generated -update"
	purpose    = "Apply only the Terraform or OpenTofu plan that a person approved, for the commit that is still current."
)

// pinned is how a release's action.yml names its image.
var pinned = regexp.MustCompile(`image: docker://\S+@sha256:[0-9a-f]{64}\n`)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	generated := map[string]string{
		"action.yml":        actionFile("tfseal", "  using: docker\n  image: Dockerfile\n  args: [action]\n"),
		"host/action.yml":   actionFile("tfseal on the host", "  using: node24\n  main: index.js\n"),
		"docs/reference.md": reference(),
	}
	workflows, err := workflow.Reusable()
	must(t, err)
	for _, file := range workflows {
		generated[file.Path] = string(file.Content)
	}
	for name, want := range generated {
		if *update {
			must(t, os.WriteFile(top+name, []byte(want), 0o644))
		}
		got, err := os.ReadFile(top + name)
		must(t, err)
		if diff := cmp.Diff(pinned.ReplaceAllString(string(got), "image: Dockerfile\n"), want); diff != "" {
			t.Errorf("%s is out of date; run %s\n%s", name, regenerate, diff)
		}
	}
}

func actionDefault(in options.Input) string {
	if in.Name == "github-token" {
		return "${{ github.token }}"
	}
	return in.Default
}

func actionFile(name, runs string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Generated from internal/options by: %s\nname: %s\ndescription: %s\n", regenerate, name, purpose)
	b.WriteString("branding:\n  icon: shield\n  color: purple\n\ninputs:\n")
	for _, in := range options.Inputs(new(options.Values)) {
		fmt.Fprintf(&b, "  %s:\n    description: %q\n", in.Name, in.HelpWithDefault())
		// The runner would pass a default as if it were set, and so override settings.
		switch in.Name {
		case "command":
			b.WriteString("    required: true\n")
		case "github-token":
			fmt.Fprintf(&b, "    default: %q\n", actionDefault(in))
		}
	}
	b.WriteString("\noutputs:\n")
	for _, out := range options.Outputs {
		fmt.Fprintf(&b, "  %s:\n    description: %q\n", out.Name, out.Help)
	}
	return b.String() + "\nruns:\n" + runs
}

var cell = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "[", `\[`, "\n", " ").Replace

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func reference() string {
	var b strings.Builder
	fmt.Fprintf(&b, `<!-- Generated from internal/options, internal/workflow and cmd/tfseal by: %s -->
# Reference

[Inputs](#inputs) · [Outputs](#outputs) · [Reusable workflows](#reusable-workflows) · [Exit codes](#exit-codes) · [Commands](#commands)

## Inputs

The action and the host action take the same inputs. An empty input means its default.

| Input | Default | Meaning |
|---|---|---|
`, regenerate)
	for _, in := range options.Inputs(new(options.Values)) {
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", in.Name, code(actionDefault(in)), cell(in.ActionHelp()))
	}
	b.WriteString("\n## Outputs\n\n| Output | Meaning |\n|---|---|\n")
	for _, out := range options.Outputs {
		fmt.Fprintf(&b, "| `%s` | %s |\n", out.Name, cell(out.Help))
	}
	describeWorkflows(&b)
	b.WriteString("\n## Exit codes\n\n| Code | Meaning |\n|---|---|\n")
	for _, row := range exitCodes {
		fmt.Fprintf(&b, "| %s | %s |\n", row[0], row[1])
	}
	b.WriteString("\n## Commands\n\nA flag has the name of its input. Results go to standard output, and progress and errors to standard error.\n")
	for _, cmd := range commands() {
		describe(&b, cmd)
	}
	return b.String()
}

func describeWorkflows(b *strings.Builder) {
	b.WriteString("\n## Reusable workflows\n\n`terraform.yml` plans and applies, `drift.yml` looks for drift, and `unlock.yml` releases a stuck lock.\n")
	b.WriteString("Each hands some of the action's inputs on to it:\n\n| Workflow | Inputs of the action |\n|---|---|\n")
	for _, name := range []string{workflow.Terraform, workflow.Drift, workflow.Unlock} {
		var handedOn []string
		for _, in := range workflow.ActionInputs(name) {
			handedOn = append(handedOn, code(in.Name))
		}
		fmt.Fprintf(b, "| %s | %s |\n", name, strings.Join(handedOn, ", "))
	}
	b.WriteString("\nThey also have inputs of their own. Those for [cloud login](how-to/cloud-login.md) take one value, or lines of `environment: value`.\n")
	b.WriteString("\n| Input | Default | Workflows | Meaning |\n|---|---|---|---|\n")
	for _, in := range workflow.OwnInputs {
		fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", in.Name, code(in.Default), strings.Join(in.Workflows, ", "), cell(in.Help))
	}
	b.WriteString("\nThe caller must pass each secret by name, even one that only an environment has.\n\n| Secret | Workflows | Meaning |\n|---|---|---|\n")
	for _, secret := range workflow.Secrets {
		fmt.Fprintf(b, "| `%s` | %s | %s |\n", secret.Name, strings.Join(secret.Workflows, ", "), cell(secret.Help))
	}
	b.WriteString("\n| Output of `terraform.yml` | Meaning |\n|---|---|\n")
	for _, out := range workflow.Outputs {
		fmt.Fprintf(b, "| `%s` | %s |\n", out.Name, cell(out.Help))
	}
}

func commands() []*cobra.Command { return (&app{sys: new(flow.System)}).root().Commands() }

func describe(b *strings.Builder, cmd *cobra.Command) {
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	examples := strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")
	fmt.Fprintf(b, "\n### tfseal %s\n\n%s\n\n```sh%s\n```\n", cmd.Name(), about, examples)
	if cmd.HasFlags() {
		b.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		_, help := pflag.UnquoteUsage(f)
		fmt.Fprintf(b, "| `--%s` | %s | %s |\n", f.Name, code(strings.Trim(strings.TrimPrefix(f.DefValue, "0"), "[]")), cell(help))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
