// Package options is the one source of the action's inputs and outputs and of
// the flags that share their names. action.yml and the reference are
// generated from it.
package options

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// DefaultMaxAge is how long a plan can be applied unless max-age says otherwise.
const DefaultMaxAge = 7 * 24 * time.Hour

// Values are the parsed inputs. The table in inputs.go says what each means.
type Values struct {
	Command          string
	WorkingDirectory string
	Environment      string
	Seal             string
	Token            string

	// DefaultEnvironment is the environment of a root for which .tfseal.yml names
	// none. It differs from Environment only in a job that applies, where that is
	// the job's own environment and this is the one in settings.
	DefaultEnvironment string
	Roots              []string
	OnlyEnvironment    string

	Tool, Version, Path string
	Mirror, MirrorKey   string

	TerragruntVersion, TerragruntPath string

	Workspace       string
	CreateWorkspace bool
	Variables       []string
	VarFiles        []string
	BackendConfig   []string
	TerraformEnv    []string
	Targets         []string
	Exclude         []string
	Replace         []string
	Destroy         bool
	RefreshOnly     bool
	Parallelism     int
	Lock            bool
	LockTimeout     time.Duration

	Expect      []review.Allowed
	Carry       []string
	SourcePaths []string
	Details     review.Details
	FailOn      review.Verdict
	Comment     bool
	Labels      bool

	Recipients           bundle.Recipients
	Keys                 bundle.Keys
	UnsafeAllowPlaintext bool
	RetentionDays        int
	ReceiptRetentionDays int
	KeepPayload          string

	Approval                record.Mode
	Approvers               []string
	Code                    string
	RequireCode             bool
	AllowSelfApproval       bool
	AllowOlderCommit        bool
	AllowDifferentDirectory bool
	MaxAge                  time.Duration
	OnDifference            string
	CheckConvergence        bool
	FailOnDivergence        bool

	ApplyOn    string
	StatusName string
	Order      string
	Batch      int
	Results    []string

	NoticeWebhook string
	Unlock        string
}

// Parse reads every input through get. An empty one has its value in the input
// settings, or else its default. Parse reports all faults together, and quotes
// no value that could be a secret.
func Parse(get func(name string) string) (*Values, error) {
	shared, err := parseSettings(get("settings"))
	if err != nil {
		return nil, &exit.Error{Code: exit.Usage, Err: err}
	}
	v := new(Values)
	var faults []error
	for _, in := range Inputs(v) {
		text := firstSet(get(in.Name), shared[in.Name], in.Default)
		if text == "" {
			continue
		}
		if err := in.kind.set(text); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", in.Name, err))
		}
	}
	v.DefaultEnvironment = v.Environment
	if v.Command == "verify" || v.Command == "apply" || v.Command == "unlock" {
		v.DefaultEnvironment = strings.TrimSpace(firstSet(shared["environment"], v.Environment))
	}
	if v.Destroy && v.RefreshOnly {
		faults = append(faults, errors.New("destroy and refresh-only exclude each other; choose one"))
	}
	if len(v.Targets) > 0 && len(v.Exclude) > 0 {
		faults = append(faults, errors.New("target and exclude cannot be used together; choose one"))
	}
	if len(faults) > 0 {
		return nil, &exit.Error{Code: exit.Usage, Err: errors.Join(faults...)}
	}
	return v, nil
}

// FailOnMet returns an error with exit code 3 if the verdict is fail-on or worse.
func (v *Values) FailOnMet(verdict review.Verdict) error {
	if v.FailOn == "" || verdict.Rank() < v.FailOn.Rank() {
		return nil
	}
	return exit.Errorf(exit.FailOn, "the verdict is %s and fail-on is %s; change the plan, or record an exception in .tfseal.yml", verdict, v.FailOn)
}
