package workflow

import (
	"slices"

	"github.com/tfseal/tfseal/internal/options"
)

// Workflows names some of the reusable workflows.
type Workflows []string

// In reports whether a workflow is among them.
func (w Workflows) In(name string) bool { return slices.Contains(w, name) }

var (
	all      = Workflows{Terraform, Drift, Unlock}
	planning = Workflows{Terraform, Drift}
	writing  = Workflows{Terraform, Unlock}
	applying = Workflows{Terraform}
)

// Input is an input of a reusable workflow.
type Input struct {
	Name, Type, Default string
	Workflows
	Help string
}

// OwnInputs are those that the workflows have and the action lacks, or has with another default.
var OwnInputs = []Input{
	{"environment", "string", "production", all, "The GitHub environment of a root for which .tfseal.yml names none."},
	{"apply-on", "string", "merge", applying, "When plans are applied: merge, pull-request or never."},
	{"runs-on", "string", "ubuntu-latest", all, "A runner label, or a JSON list of labels."},
	{"runtime", "string", "container", all, "Where tfseal runs: container, or host for roots that call the runner's programs."},
	{"timeout-minutes", "number", "360", all, "How long a job that runs Terraform may take."},
	{"max-parallel", "number", "256", all, "How many such jobs run at once. GitHub asks for approval again for apply jobs that start later."},
	{"cache", "boolean", "", planning, "Keep the tool and the providers in the Actions cache. Both are verified again on each use."},
	{"plan-environment", "string", "", planning, "A GitHub environment for the plan jobs. {0} stands for the root's environment, as in {0}-plan."},
	{"before-plan", "string", "", planning, "Bash commands to run after cloud login and before planning."},
	{"before-apply", "string", "", writing, "Bash commands to run after the checks and cloud login, and before applying."},
	{"archive-command", "string", "", writing, "Bash commands to run after an apply, a refusal or a failure. RECEIPT_PATH lists the receipts, one per line."},

	{"aws-region", "string", "", all, "The AWS region."},
	{"aws-plan-role", "string", "", planning, "The AWS role that plans."},
	{"aws-apply-role", "string", "", writing, "The AWS role that applies."},
	{"aws-session-seconds", "string", "", all, "How long the AWS credentials last. The default is 3600."},
	{"google-identity-provider", "string", "", all, "Google Cloud's workload identity provider."},
	{"google-plan-service-account", "string", "", planning, "The service account that plans."},
	{"google-apply-service-account", "string", "", writing, "The service account that applies."},
	{"azure-tenant-id", "string", "", all, "The Entra tenant."},
	{"azure-subscription-id", "string", "", all, "The Azure subscription."},
	{"azure-plan-client-id", "string", "", planning, "The application or managed identity that plans."},
	{"azure-apply-client-id", "string", "", writing, "The application or managed identity that applies."},
}

// Inputs returns a workflow's inputs: its own, then those that it hands to the action.
func Inputs(workflow string) []Input {
	var inputs []Input
	for _, in := range OwnInputs {
		if in.In(workflow) {
			inputs = append(inputs, in)
		}
	}
	return append(inputs, ActionInputs(workflow)...)
}

// ActionInputs returns the inputs that a workflow only hands to the action.
func ActionInputs(workflow string) []Input {
	var inputs []Input
	for _, in := range options.Inputs(new(options.Values)) {
		isOwn := slices.ContainsFunc(OwnInputs, func(own Input) bool { return own.Name == in.Name })
		if in.IsShared() && !isOwn && usersOf(in).In(workflow) {
			inputs = append(inputs, handedOn(in))
		}
	}
	return inputs
}

// handedOn leaves the default to the action, except that a boolean cannot be empty.
func handedOn(in options.Input) Input {
	declared := Input{Name: in.Name, Type: "string", Workflows: usersOf(in), Help: in.ActionHelp()}
	if in.IsBool() {
		declared.Type = "boolean"
	}
	if in.IsBool() && in.Default == "true" {
		declared.Default = in.Default
	}
	return declared
}

// usersOf says which workflows offer an input of the action. Unless it is listed
// here, that is all of them for an input of the plan command, and else the main one.
func usersOf(in options.Input) Workflows {
	switch in.Name {
	case "unlock":
		return Workflows{Unlock}
	case "roots", "only-environment", "approval", "approvers", "allow-self-approval", "encryption-recipient", "receipt-retention-days":
		return writing
	case "target", "exclude", "parallelism", "lock", "lock-timeout", "details":
		return planning
	case "create-workspace", "replace", "destroy", "refresh-only", "expect", "carry", "source-paths", "fail-on", "max-age":
		return applying
	}
	if in.FlagOf("plan") {
		return all
	}
	return applying
}

// Secret is a secret of a reusable workflow.
type Secret struct {
	Name string
	Workflows
	Help string
}

// Secrets lists the workflows' secrets.
var Secrets = []Secret{
	{"encryption-key", applying, "The age key that opens saved plans."},
	{"TFSEAL_KEY", applying, "encryption-key, as a secret of the environment."},
	{"plan-env", planning, "NAME=value lines for Terraform while it plans."},
	{"TFSEAL_PLAN_ENV", planning, "plan-env, as a secret of the plan environment."},
	{"apply-env", writing, "NAME=value lines for Terraform while it applies."},
	{"TFSEAL_APPLY_ENV", writing, "apply-env, as a secret of the environment."},
	{"hook-env", all, "NAME=value lines for before-plan, before-apply and archive-command. Terraform does not see them."},
	{"TFSEAL_HOOK_ENV", all, "hook-env, as a secret of the job's environment."},
	{"notice-webhook", applying, "A Slack incoming webhook's URL, for notices."},
	{"checkout-token", all, "A token that can read this repository and its private submodules. The default is the job's own, which reads only this repository."},
	{"action-token", all, "A token that can read tfseal's own repository, where that is private. A vendored workflow does not have it."},
}

// Output is an output of the main workflow.
type Output struct{ Name, Value, Help string }

// Outputs lists the main workflow's outputs.
var Outputs = []Output{
	{"changes", "jobs.report.outputs.changes", "Whether any plan has changes."},
	{"to-add", "jobs.report.outputs.to-add", "Resources to add, over all plans."},
	{"to-change", "jobs.report.outputs.to-change", "Resources to change, over all plans."},
	{"to-destroy", "jobs.report.outputs.to-destroy", "Resources to destroy, over all plans."},
	{"verdict", "jobs.report.outputs.verdict", "The worst verdict: safe, care or do-not-apply."},
	{"comment-url", "jobs.report.outputs.comment-url", "The pull request comment."},
	{"stages", "jobs.report.outputs.matrix", "A JSON list of what this run set out to apply, with each environment's seal."},
	{"applied", "jobs.conclude.outputs.applied || 'false'", "true when there was something to apply and every stage applied it."},
	{"outputs", "jobs.conclude.outputs.outputs || jobs.report.outputs.outputs || '{}'", "JSON: the values that export-outputs names, by root and then environment."},
}
