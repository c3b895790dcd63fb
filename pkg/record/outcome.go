package record

// Decision says what should happen next.
type Decision string

// The decisions, mildest first.
const (
	// DecisionApply means that the plan may be, or was, applied.
	DecisionApply Decision = "apply"
	// DecisionHold means that something is missing, contradictory or unverifiable.
	DecisionHold Decision = "hold"
	// DecisionReplan means that intent changed and nothing was executed.
	DecisionReplan Decision = "re-plan"
	// DecisionRecover means that what was executed no longer matches authorized intent.
	DecisionRecover Decision = "recover"
)

// Reason says why a plan was refused or an apply did not end well.
type Reason string

// The reasons. docs/refusals.md says what to do about each.
const (
	ReasonAlreadyUsed    Reason = "already-used"
	ReasonPlanDigest     Reason = "plan-digest"
	ReasonSourceDigest   Reason = "source-digest"
	ReasonApproval       Reason = "approval"
	ReasonSuperseded     Reason = "superseded"
	ReasonRevision       Reason = "revision"
	ReasonDirectory      Reason = "working-directory"
	ReasonExecutable     Reason = "executable"
	ReasonPlatform       Reason = "platform"
	ReasonExpired        Reason = "expired"
	ReasonVerdict        Reason = "verdict"
	ReasonUpstream       Reason = "upstream"
	ReasonVersion        Reason = "version"
	ReasonWorkspace      Reason = "workspace"
	ReasonBackend        Reason = "backend"
	ReasonReview         Reason = "review"
	ReasonPolicy         Reason = "policy"
	ReasonStale          Reason = "stale"
	ReasonLocked         Reason = "locked"
	ReasonFailed         Reason = "failed"
	ReasonNotConverged   Reason = "not-converged"
	ReasonMissingProgram Reason = "missing-program"
)

var exitCodes = map[Reason]int{
	"":                   0,
	ReasonPlanDigest:     41,
	ReasonSourceDigest:   42,
	ReasonApproval:       43,
	ReasonSuperseded:     44,
	ReasonRevision:       45,
	ReasonDirectory:      46,
	ReasonExecutable:     47,
	ReasonPlatform:       48,
	ReasonVersion:        49,
	ReasonWorkspace:      50,
	ReasonExpired:        51,
	ReasonAlreadyUsed:    52,
	ReasonVerdict:        53,
	ReasonBackend:        54,
	ReasonReview:         55,
	ReasonStale:          56,
	ReasonUpstream:       57,
	ReasonPolicy:         58,
	ReasonMissingProgram: 69,
}

// ExitCode is the process's exit code for the reason: 0 only for no reason,
// and 1 where Terraform or a service failed.
func (r Reason) ExitCode() int {
	if code, ok := exitCodes[r]; ok {
		return code
	}
	return 1
}

// Check is one comparison, with both values.
type Check struct {
	Name     string `json:"name"`
	Reason   Reason `json:"reason"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Decision and Next, the next step, are set if the check failed.
	Decision Decision `json:"decision,omitempty"`
	Next     string   `json:"next,omitempty"`
}

// Checks are comparisons in the order in which they were made.
type Checks []Check

// Failed returns the checks that did not pass.
func (checks Checks) Failed() Checks {
	var failed Checks
	for _, c := range checks {
		if !c.Passed {
			failed = append(failed, c)
		}
	}
	return failed
}

// Decide returns the gravest decision among the failures and the reason of
// the first. No checks at all are a hold.
func (checks Checks) Decide() (Decision, Reason) {
	if len(checks) == 0 {
		return DecisionHold, ReasonFailed
	}
	failed := checks.Failed()
	if len(failed) == 0 {
		return DecisionApply, ""
	}
	decision := DecisionHold
	for _, c := range failed {
		if c.Decision == DecisionRecover || c.Decision == DecisionReplan && decision == DecisionHold {
			decision = c.Decision
		}
	}
	if failed[0].Reason == "" {
		return decision, ReasonFailed
	}
	return decision, failed[0].Reason
}
