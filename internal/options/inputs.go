package options

import (
	"slices"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/review"
)

// Input is one input of the action.
type Input struct {
	Name    string
	Default string
	// Flags names the local commands that take it as a flag, separated by spaces.
	Flags string
	kind  kind
	Help  string
}

// FlagOf reports whether a local command takes the input as a flag.
func (in Input) FlagOf(command string) bool {
	return slices.Contains(strings.Fields(in.Flags), command)
}

// IsBool reports whether the input is true or false.
func (in Input) IsBool() bool { return in.kind.form == "bool" }

// IsList reports whether the input takes one item per line.
func (in Input) IsList() bool { return in.kind.form == "list" }

// Choices lists the values that the input can have, if they are few.
func (in Input) Choices() []string { return in.kind.choices }

const (
	planning = "plan"
	applying = "verify apply"
	both     = "plan verify apply"
)

// Inputs returns the table of inputs, bound to v.
func Inputs(v *Values) []Input {
	return []Input{
		{"command", "", "", choice(&v.Command, "plan", "verify", "apply", "discover", "report", "conclude", "drift", "unlock"),
			"What to do: plan, verify, apply, discover, report, conclude, drift or unlock."},
		{"working-directory", "", "plan approve verify apply review discover init doctor", text(&v.WorkingDirectory),
			"The root module. If empty, plan takes the current folder, discover finds the roots, and the action's apply takes the one that was planned."},
		{"environment", "", "plan approve review discover init doctor", text(&v.Environment),
			"The environment that the plan is for. On GitHub the default is production."},
		{"seal", "", "", digest(&v.Seal), "For verify and apply: the seal from the plan or report job's outputs."},
		{"github-token", "", "", text(&v.Token), "The token for GitHub's API. Terraform never sees it."},
		{"settings", "", "", text(new(string)), "Several inputs as one JSON object, such as a reusable workflow's toJSON(inputs). An input that is set by itself overrides it."},
		{"roots", "", "", names(&v.Roots), "In a manual run: the roots to plan, separated by commas, spaces or lines. If empty, every root."},
		{"only-environment", "", "", text(&v.OnlyEnvironment), "In a manual run: plan only the roots of this environment."},

		{"tool", "", planning, choice(&v.Tool, "terraform", "tofu"), "terraform, the default, or tofu."},
		{"terraform-version", "", planning, text(&v.Version),
			"The version to download. If empty: a version file, else the newest release that meets required_version. Apply takes the plan's."},
		{"terraform-path", "", both, text(&v.Path), "An executable to use instead of a download."},
		{"terragrunt-version", "", planning, text(&v.TerragruntVersion), "The Terragrunt release for units. If empty: a version file, else the one that tfseal is tested with. Apply takes the plan's."},
		{"terragrunt-path", "", both, text(&v.TerragruntPath), "A Terragrunt executable to use instead of a download."},
		{"terraform-mirror", "", both, text(&v.Mirror), "The URL of a mirror of the tool's releases."},
		{"terraform-mirror-key", "", both, text(&v.MirrorKey), "The armored OpenPGP key that signs the mirror's checksums, if it is not the maker's."},

		{"workspace", "", both, text(&v.Workspace), "The workspace. Apply takes the plan's, and refuses another."},
		{"create-workspace", "false", planning, boolean(&v.CreateWorkspace), "Create the workspace if it does not exist."},
		{"variables", "", both, parsed(&v.Variables, "list", terraform.ParseVariables),
			"One name=value per line, or name<<END for a value of several lines. Apply uses only ephemeral variables and encryption passphrases."},
		{"var-file", "", both, list(&v.VarFiles), "Variable files, relative to the root."},
		{"backend-config", "", both, list(&v.BackendConfig), "Backend settings (name=value) or files. The plan stores them, so pass credentials in the environment instead."},
		{"terraform-env", "", "", parsed(&v.TerraformEnv, "list", terraform.ParseEnv), "Secret NAME=value lines for Terraform's environment. The values are masked."},
		{"target", "", planning, addresses(&v.Targets), "Addresses to limit the plan to."},
		{"exclude", "", planning, addresses(&v.Exclude), "Addresses to leave out of the plan. Only OpenTofu has this."},
		{"replace", "", planning, addresses(&v.Replace), "Addresses to replace."},
		{"destroy", "false", planning, boolean(&v.Destroy), "Plan to destroy everything."},
		{"refresh-only", "false", planning, boolean(&v.RefreshOnly), "Plan only to bring the state up to date."},
		{"parallelism", "", "plan apply", number(&v.Parallelism), "How many operations run at once."},
		{"lock", "true", planning, boolean(&v.Lock), "Lock the state while planning. false lets a read-only identity plan. Apply always locks."},
		{"lock-timeout", "300s", "plan apply", duration(&v.LockTimeout, 0), "How long to wait for the state lock."},

		{"expect", "", "plan review", parsed(&v.Expect, "list", review.ParseExpect), "What this one change may touch: a line is PATTERN or ACTION[,ACTION] PATTERN."},
		{"carry", "", planning, list(&v.Carry), "Build products to carry to apply, as globs relative to the root. Files made while planning need no entry."},
		{"source-paths", "", planning, list(&v.SourcePaths), "More files that can change what apply does, as globs relative to the repository."},
		{"details", "", "plan review", choice(&v.Details, "values", "names"), "values or names: how much a review shows. The default is names in a public repository, else values."},
		{"fail-on", "", "plan review", choice(&v.FailOn, "safe", "care", "do-not-apply"), "Exit with 3 at this verdict or a worse one: care or do-not-apply."},
		{"comment", "true", "", boolean(&v.Comment), "Comment on the pull request."},
		{"labels", "false", "", boolean(&v.Labels), "Label the pull request with the verdict."},

		{"encryption-recipient", "", "plan apply", parsed(&v.Recipients, "list", bundle.ParseRecipients), "The age public keys to encrypt the payload to."},
		{"encryption-key", "", "verify apply audit open doctor", parsed(&v.Keys, "list", bundle.ParseKeys), "The age secret key. Keep it as a secret of the protected environment."},
		{"unsafe-allow-plaintext", "false", "", boolean(&v.UnsafeAllowPlaintext), "Upload plans unencrypted. Whoever can read the repository can then read the state and variables in them."},
		{"retention-days", "30", "", number(&v.RetentionDays), "How long the plan's artifacts live."},
		{"receipt-retention-days", "90", "", number(&v.ReceiptRetentionDays), "How long a receipt's artifact lives."},
		{"keep-payload", "", "", choice(&v.KeepPayload, "true", "false"), "Keep the payload once it is applied. The default is to keep it only if it is encrypted."},

		{"approval", "environment", "init", choice(&v.Approval, "environment", "command", "none"), "How a plan is approved: environment, command or none."},
		{"approvers", "", "", words(&v.Approvers), "The only logins that may approve."},
		{"code", "", "", parsed(&v.Code, "", ParseCode), "In a manual run with approval: command, the code of the plan to apply."},
		{"require-code", "false", "", boolean(&v.RequireCode), "Accept only an approval whose comment holds the plan's code."},
		{"allow-self-approval", "false", "init", boolean(&v.AllowSelfApproval), "Let whoever requested the change approve it."},
		{"allow-older-commit", "false", "", boolean(&v.AllowOlderCommit), "Let a branch's older commit apply while newer ones leave its source scope untouched."},
		{"allow-different-directory", "false", applying, boolean(&v.AllowDifferentDirectory), "Apply in another absolute directory than the plan's."},
		{"max-age", "", both, duration(&v.MaxAge, time.Second), "How long a plan can be applied: 7d by default. Apply can shorten it, not lengthen it."},
		{"on-difference", "report", "", choice(&v.OnDifference, "report", "refuse", "refuse-unless-same"),
			"What to do when a merged change plans otherwise than it was reviewed: report, refuse, or refuse-unless-same, which also refuses where tfseal cannot tell."},
		{"check-convergence", "true", "apply", boolean(&v.CheckConvergence), "Plan again after applying, to see that nothing is left to do."},
		{"fail-on-divergence", "false", "apply", boolean(&v.FailOnDivergence), "Fail if that plan is not empty."},

		{"apply-on", "", "", choice(&v.ApplyOn, "merge", "pull-request", "never"),
			"When plans apply: merge, pull-request or never. Other runs make a preview. If empty, this run applies."},
		{"notice-webhook", "", "", text(&v.NoticeWebhook), "For report and conclude: a Slack incoming webhook's URL, to post when a plan waits for approval, is applied or fails."},
		{"unlock", "", "", text(&v.Unlock), "For discover and unlock in a manual run: the id of a stuck state lock to release, in the one root that roots and only-environment name."},
		{"status-name", "", "", text(&v.StatusName), "The commit status to use as a required check. It also keeps this workflow's comment apart from another's."},
		{"order", "", "", digest(&v.Order), "For plan, drift, report and conclude after discover: its order output."},
		{"batch", "", "", number(&v.Batch), "For a matrix job: its batch. If empty, all of them."},
		{"results", "", "", words(&v.Results), "For report and conclude: the results of the jobs before them."},
	}
}

// Output is one output of the action.
type Output struct{ Name, Help string }

// Outputs lists the action's outputs.
var Outputs = []Output{
	{"changes", "true if there is something to apply. From discover: true if there is something to plan."},
	{"to-add", "Resources to create, replacements included."},
	{"to-change", "Resources to update in place."},
	{"to-destroy", "Resources to destroy, replacements included."},
	{"verdict", "safe, care or do-not-apply: the worst among the plans."},
	{"seal", "What apply needs. Empty unless exactly one environment has something to apply."},
	{"code", "The first 16 digits of the seal, which an approver can paste."},
	{"plan-digest", "The SHA-256 of the binary plan, where there is one plan."},
	{"comment-url", "The comment on the pull request."},
	{"decision", "apply, re-plan, hold or recover."},
	{"reason", "Why the decision is not apply."},
	{"admitted", "From verify: true if at least one of the job's plans passed, even if the step failed because another did not."},
	{"receipt-path", "The receipt, relative to the workspace. One per line for several roots."},
	{"apply-completed", "yes, no or not-checked: Terraform applied the whole plan."},
	{"intent-executed", "yes, no or not-checked: the head had not moved on when it finished."},
	{"converged", "yes, no or not-checked: a new plan afterwards found nothing to do."},
	{"outputs", "JSON: the values that export-outputs names, by root and then environment."},
	{"order", "From discover: the digest of the work order. Empty if the run has nothing to do."},
	{"matrix", "JSON. From discover, the batches to plan. From report, the environments to apply in order, each with its seal and batches."},
}
