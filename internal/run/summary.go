// Package run describes what one workflow run planned and what became of it.
// It is pure. The gate trusts only those parts of a Summary that a seal covers.
package run

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/compare"
	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/internal/schedule"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

// Schema names the format of a stored Summary. Version 1 has a subset of its members.
const Schema = "tfseal-story/v2"

// Summary is one run's plans.
type Summary struct {
	Schema string `json:"schema"`
	Run    Info   `json:"run"`
	// Faults stop the whole run, and Notices do not.
	Faults  []string `json:"faults,omitempty"`
	Notices []string `json:"notices,omitempty"`
	Plans   []Plan   `json:"plans"`
	// Held says why the plans, though made, are not offered for approval.
	Held string `json:"held,omitempty"`
	// Stages are the environments with something to apply, in promotion order.
	Stages []Stage `json:"stages,omitempty"`
	// Readers are not planned now, but will be if the outputs that they read change.
	Readers []Reader `json:"readers,omitempty"`
	// Removed are the roots that the change removes while they may have resources.
	Removed []Removal `json:"removed,omitempty"`
	// Rivals are other open pull requests with a plan for one of these roots.
	Rivals []int `json:"rivals,omitempty"`

	Progress `json:"-"`
}

// Progress is what has happened since a Summary was stored.
type Progress struct {
	// These four are by seal. Errors holds the tool's diagnostics from the apply.
	Receipts  map[string]*record.Receipt
	Uses      map[string]gate.UseState
	Approvers map[string]string
	Errors    map[string][]record.Diagnostic
	// Rejections is by the environment of the stage.
	Rejections map[string]schedule.Rejection
	// JobURLs is by the key of a root. It and FailedSteps are filled only after a failure.
	JobURLs     map[string]string
	FailedSteps []FailedStep
	// Stopped is set when an apply job has ended badly, and Cancelled if that was a cancel.
	Stopped, Cancelled bool
	// NewerHead is set if the head has moved on, so that the gate would refuse every plan.
	NewerHead string
	// Board is the ledger's view of this workflow's roots. It is never nil after Read or New.
	Board *schedule.Board
	// FollowUp is set if more is due than this run can do.
	FollowUp *FollowUp

	coded struct{ Environment, Code string }
}

// FailedStep is a step other than tfseal's own, such as a hook, that failed a job.
type FailedStep struct{ Step, Job, URL string }

// FollowUp is the run that plans what is due next.
type FollowUp struct {
	// URL is the run that was started or, if Obstacle is set, the run to re-run, if any.
	URL string
	// Obstacle says why no run could be started, and how to remove that.
	Obstacle string
}

// Info is the workflow run that made the plans.
type Info struct {
	// Name is the commit status, and keeps one workflow's comment from another's.
	Name        string        `json:"name"`
	Origin      record.Origin `json:"origin"`
	URL         string        `json:"url"`
	HeadSHA     string        `json:"head_sha"`
	CheckoutSHA string        `json:"checkout_sha"`
	BaseSHA     string        `json:"base_sha,omitempty"`
	// StatusSHA is the commit that gets the status, if that is not the head.
	StatusSHA string `json:"status_sha,omitempty"`
	// Branch is where a follow-up run starts.
	Branch string `json:"branch,omitempty"`
	// Preview says why this run applies nothing, if so.
	Preview string `json:"preview,omitempty"`
	// Unapplied is set if the workflow would apply these plans, but this run cannot.
	Unapplied bool `json:"unapplied,omitzero"`
	// SelfApproval is set if the requesters may approve.
	SelfApproval bool `json:"self_approval,omitzero"`
	// Standalone is set where no discover job began the run and no conclude job ends it.
	Standalone bool `json:"standalone,omitzero"`

	// Scope names the run's board, and Tracked is set if the ledger gave the run its roots.
	Scope   schedule.Scope `json:"scope,omitzero"`
	Tracked bool           `json:"tracked,omitzero"`
	// Partial is set where an input such as target or destroy decides what is
	// planned, so that applying does not bring a root in step.
	Partial bool `json:"partial,omitzero"`
	// Changes are all those that the plans hold, oldest first. The last is the run's own.
	Changes []schedule.Change `json:"changes,omitempty"`
}

// StatusCommit returns the commit that gets the run's status.
func (r Info) StatusCommit() string { return cmp.Or(r.StatusSHA, r.HeadSHA) }

// URLOf links to another run of the repository.
func (r Info) URLOf(run int64) string {
	return fmt.Sprintf("%s/actions/runs/%d", r.RepositoryURL(), run)
}

// RepositoryURL links to the repository.
func (r Info) RepositoryURL() string {
	repository, _, _ := strings.Cut(r.URL, "/actions/runs/")
	return repository
}

// Plan is one root's result.
type Plan struct {
	Root record.Root `json:"root"`
	// Job is the runner and identity of its jobs.
	Job config.Job `json:"job,omitzero"`
	// Failure says why there is no plan. If Wait is set too, that is no failure of the run.
	Failure string `json:"failure,omitempty"`
	Changes bool   `json:"changes"`
	// Warnings are tfseal's own. Diagnostics are the tool's, redacted, and
	// without their Detail where details is names.
	Warnings    []string            `json:"warnings,omitempty"`
	Diagnostics []record.Diagnostic `json:"diagnostics,omitempty"`
	// Seal, Manifest and Artifact are set if there are changes.
	Seal     string           `json:"seal,omitempty"`
	Manifest *record.Manifest `json:"manifest,omitzero"`
	Artifact string           `json:"artifact,omitempty"`
	Review   *review.Review   `json:"review,omitzero"`
	// Outputs holds the exported outputs of a root that has no changes.
	Outputs record.Outputs `json:"outputs,omitempty"`
	// Reviewed compares a merged change with the plan that its pull request showed.
	Reviewed *compare.Result `json:"reviewed,omitzero"`

	// Wait is set if the root is deferred: a later run plans it again.
	Wait *schedule.Wait `json:"wait,omitzero"`
	// Carries holds the ids of the changes in the plan, oldest first.
	Carries []string `json:"carries,omitempty"`
	// Rejection is set if an earlier plan of one of them was rejected.
	Rejection *schedule.Rejection `json:"rejection,omitzero"`
	// Readers become due when the plan is applied, since it changes their inputs.
	Readers []schedule.Node `json:"readers,omitempty"`
}

// Failed reports whether the root could not be planned, and waiting will not help.
func (p Plan) Failed() bool { return p.Failure != "" && p.Wait == nil }

// Denied reports whether a policy denies the plan, which then has both a Failure and a Review.
func (p Plan) Denied() bool { return p.Manifest != nil && len(p.Manifest.Contents.Controls.Denied) > 0 }

// Reader is a root that follows the planned ones.
type Reader struct {
	Root record.Root   `json:"root"`
	Wait schedule.Wait `json:"wait"`
}

// Removal is a root that is gone from the repository, and not known to be empty.
type Removal struct {
	Root record.Root `json:"root"`
	// Commit is the last that had it.
	Commit string `json:"commit"`
	// Resources counts what destroying it would destroy, unless Unknown says why that is not known.
	Resources int    `json:"resources,omitzero"`
	Unknown   string `json:"unknown,omitempty"`
}

// Stage is what one approval covers.
type Stage struct {
	Environment string      `json:"environment"`
	Mode        record.Mode `json:"mode"`
	Approvers   []string    `json:"approvers,omitempty"`
	Set         record.Set  `json:"set"`
	// Batches divide the set's seals among jobs, each in the order to apply them.
	Batches [][]string `json:"batches"`
	// Packed is set if each batch's bundles are also stored together.
	Packed bool `json:"packed,omitzero"`
}

// Code is what an approver pastes.
func (s Stage) Code() string { return record.Code(s.Set.Seal()) }

// New returns the summary of a run that has no plans yet.
func New(info Info) *Summary { return &Summary{Schema: Schema, Run: info, Progress: newProgress()} }

func newProgress() Progress {
	return Progress{
		Receipts: map[string]*record.Receipt{}, Uses: map[string]gate.UseState{}, Approvers: map[string]string{},
		Errors: map[string][]record.Diagnostic{}, Rejections: map[string]schedule.Rejection{}, Board: schedule.NewBoard(),
		JobURLs: map[string]string{},
	}
}

// Write stores a summary.
func (s *Summary) Write(w io.Writer) error { return json.MarshalWrite(w, s, json.Deterministic(true)) }

// Read opens a stored summary.
func Read(r io.Reader) (*Summary, error) {
	s := new(Summary)
	if err := json.UnmarshalRead(r, s); err != nil {
		return nil, fmt.Errorf("%w run summary: %w", record.ErrUnreadable, err)
	}
	if s.Schema != Schema && s.Schema != "tfseal-story/v1" {
		return nil, fmt.Errorf("%w run summary: it has format %.80q and this tfseal knows versions up to %q", record.ErrUnreadable, s.Schema, Schema)
	}
	for _, p := range s.Plans {
		if p.Failure == "" && (p.Review == nil || p.Changes && p.Manifest == nil) {
			return nil, fmt.Errorf("%w run summary: the plan of %.200q is incomplete", record.ErrUnreadable, p.Root)
		}
	}
	s.Progress = newProgress()
	return s, nil
}

// Failed reports whether anything keeps the run's plans from being applied.
func (s *Summary) Failed() bool {
	return len(s.Faults) > 0 || slices.ContainsFunc(s.Plans, Plan.Failed)
}

// Changed returns the plans that have something to apply, now or in a later wave.
func (s *Summary) Changed() []Plan {
	return slices.DeleteFunc(slices.Clone(s.Plans), func(p Plan) bool { return !p.Changes || p.Failure != "" })
}

// Verdict is the worst among the plans. What failed or is not known yet is never safe.
func (s *Summary) Verdict() review.Verdict {
	if s.Failed() {
		return review.DoNotApply
	}
	verdicts := []review.Verdict{review.Safe}
	if len(s.Removed) > 0 {
		verdicts = append(verdicts, review.Care)
	}
	for _, p := range s.Plans {
		if p.Failure != "" {
			verdicts = append(verdicts, review.Care)
		} else {
			verdicts = append(verdicts, p.Review.Verdict)
		}
	}
	return slices.MaxFunc(verdicts, func(a, b review.Verdict) int { return cmp.Compare(a.Rank(), b.Rank()) })
}

// Plan returns the plan with a seal, or the zero Plan.
func (s *Summary) Plan(seal string) Plan {
	for i := range s.Plans {
		if s.Plans[i].Seal == seal && seal != "" {
			return s.Plans[i]
		}
	}
	return Plan{}
}

// Stage returns the stage with a code, if its batches hold exactly its set, and
// each plan that the set names has the very manifest that its seal stands for.
func (s *Summary) Stage(code string) (Stage, bool) {
	i := slices.IndexFunc(s.Stages, func(stage Stage) bool { return code != "" && stage.Code() == code })
	if i < 0 {
		return Stage{}, false
	}
	stage := s.Stages[i]
	whole := slices.Equal(slices.Sorted(slices.Values(slices.Concat(stage.Batches...))), stage.Set.Seals)
	hasEmptyBatch := slices.ContainsFunc(stage.Batches, func(batch []string) bool { return len(batch) == 0 })
	forged := slices.ContainsFunc(stage.Set.Seals, func(seal string) bool { return !s.Plan(seal).isSealed() })
	return stage, whole && !hasEmptyBatch && !forged
}

func (p Plan) isSealed() bool {
	if p.Manifest == nil || p.Review == nil {
		return false
	}
	data, err := p.Manifest.Encode()
	return err == nil && record.Digest(data) == p.Seal && p.Root.Key() == p.Manifest.Root.Key()
}

// AddReceipt keeps the receipt that says most about a plan: that of the apply
// which changed something, else the latest. A refusal is no news about a plan
// that was applied.
func (s *Summary) AddReceipt(r *record.Receipt) {
	ran := func(r *record.Receipt) bool {
		return r.Conclusions.Completed == record.Yes || r.Execution != nil && r.Decision == record.DecisionRecover
	}
	old := s.Receipts[r.Seal]
	switch {
	case ran(r):
	case s.Uses[r.Seal] == gate.Applied:
		return
	case old != nil && (ran(old) || r.Job.Attempt < old.Job.Attempt || r.FinishedAt.Before(old.FinishedAt)):
		return
	}
	s.Receipts[r.Seal] = r
}
