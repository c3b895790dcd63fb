// Package audit checks bundles and receipts long after the fact, and lists
// them in a report. It shows that the evidence is whole and fits together. It
// cannot show who wrote it: only a signature does that.
package audit

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/pkg/record"
)

// Auditor gathers a report.
type Auditor struct {
	// Temp is a private folder for downloads and opened payloads.
	Temp string
	// Keys open encrypted payloads. Without them the plan's own bytes go unchecked.
	Keys bundle.Keys
	// Now is the time of the audit, from which retention is counted.
	Now time.Time

	report Report
}

// Report is what an audit found.
type Report struct {
	Receipts []Entry  `json:"receipts"`
	Bundles  []Bundle `json:"bundles"`
	// Retention is set for a pull request or a range of days.
	Retention *Retention `json:"retention,omitzero"`
}

// Status says how a piece of evidence stands.
type Status string

// The statuses. An expired receipt, or a fork's, is listed but not read.
const (
	Intact     Status = "intact"
	Altered    Status = "altered"
	Unreadable Status = "unreadable"
	Expired    Status = "expired"
	FromFork   Status = "from-fork"
	// LedgerOnly is what tfseal's ledger recorded, where GitHub has no receipt.
	LedgerOnly Status = "ledger-only"
)

// Finding is the verdict on one file, folder or artifact.
type Finding struct {
	Source string   `json:"source"`
	Status Status   `json:"status"`
	Faults []string `json:"faults"`
}

func (f *Finding) fault(format string, args ...any) {
	f.Status, f.Faults = Altered, append(f.Faults, fmt.Sprintf(format, args...))
}

// same records a fault unless two values are equal. Two empty ones never are.
func (f *Finding) same(name, expected, found string) {
	if expected != found || found == "" {
		f.fault("%s: expected %q, found %q", name, expected, found)
	}
}

func unreadable(source string, err error) Finding {
	return Finding{source, Unreadable, []string{err.Error()}}
}

// Entry is one apply or refusal.
type Entry struct {
	FinishedAt  time.Time   `json:"finished_at,omitzero"`
	Root        string      `json:"root"`
	Environment string      `json:"environment"`
	Head        string      `json:"head_sha"`
	PlanDigest  string      `json:"plan_digest_sha256"`
	Seal        string      `json:"seal"`
	Code        string      `json:"code"`
	Verdict     string      `json:"verdict"`
	Mode        record.Mode `json:"approval_mode"`
	// Approver is empty unless someone approved these very bytes.
	Approver string `json:"approved_by"`
	// Outcome is applied, verified, refused or needs-recovery. From the
	// ledger it is applied, failed, rejected or expired.
	Outcome  string          `json:"outcome"`
	Decision record.Decision `json:"decision"`
	Reason   record.Reason   `json:"reason"`
	ExitCode *int            `json:"exit_code"`
	record.Conclusions
	Repository  string `json:"repository,omitempty"`
	RunID       int64  `json:"run_id,omitzero"`
	Attempt     int    `json:"attempt,omitzero"`
	PullRequest int    `json:"pull_request,omitzero"`
	Digest      string `json:"receipt_digest_sha256"`
	Finding
}

// Bundle is one saved plan.
type Bundle struct {
	Seal string `json:"seal"`
	// Checked names what was compared with its digest, and NotChecked says why the rest was not.
	Checked    []string `json:"checked"`
	NotChecked []string `json:"not_checked"`
	Finding
}

// Report returns what was gathered, oldest first.
func (a *Auditor) Report() Report {
	slices.SortStableFunc(a.report.Receipts, func(x, y Entry) int { return x.FinishedAt.Compare(y.FinishedAt) })
	return a.report
}

// Err names every fault. Its exit code is 65 if a record cannot be read, and
// else that of a wrong digest.
func (r Report) Err() error {
	var findings []Finding
	for _, b := range r.Bundles {
		findings = append(findings, b.Finding)
	}
	for _, e := range r.Receipts {
		findings = append(findings, e.Finding)
	}
	code, faults := record.ReasonPlanDigest.ExitCode(), []error(nil)
	for _, f := range findings {
		if f.Status == Unreadable {
			code = exit.Unreadable
		}
		for _, fault := range f.Faults {
			faults = append(faults, fmt.Errorf("  %s: %s", f.Source, fault))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return exit.Errorf(code, "the evidence does not hold; compare it with another copy, such as the job's log\n%w", errors.Join(faults...))
}

// unzip returns a new folder with an artifact's files.
func (a *Auditor) unzip(file string) (string, error) {
	dir, err := os.MkdirTemp(a.Temp, "")
	if err != nil {
		return "", err
	}
	return dir, bundle.Unzip(file, dir)
}
