package record

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// ReceiptSchema is the predicate type of a receipt's in-toto Statement.
const ReceiptSchema = "https://tfseal.dev/receipt/v2"

// Receipt is the record of one apply or refusal. It holds no secret. Unsigned,
// it proves consistency and not authorship.
type Receipt struct {
	// Schema is the format that the receipt was read in. Empty means ReceiptSchema.
	Schema string `json:"-"`
	// Digest is the SHA-256 of the file with these digits set to zero.
	Digest        string `json:"receipt_digest_sha256"`
	TfsealVersion string `json:"tfseal_version"`
	Seal          string `json:"seal"`
	// Set is the plans that the approval covered.
	Set  Set  `json:"set"`
	Root Root `json:"root"`
	// Manifest is absent where the bundle gave none that matched the seal.
	Manifest jsontext.Value `json:"manifest,omitzero"`
	Job      Job            `json:"job"`
	Mode     Mode           `json:"approval_mode"`
	// Approval is absent where nobody approved.
	Approval *Approval `json:"approval,omitzero"`
	// Evidence holds GitHub's own entries, as it sent them.
	Evidence    []jsontext.Value `json:"approval_evidence,omitempty"`
	Checks      Checks           `json:"checks"`
	Decision    Decision         `json:"decision"`
	Reason      Reason           `json:"reason,omitempty"`
	ExitCode    int              `json:"exit_code"`
	StartedAt   time.Time        `json:"started_at"`
	FinishedAt  time.Time        `json:"finished_at"`
	Conclusions Conclusions      `json:"conclusions"`
	// Execution is absent where terraform apply never started.
	Execution *Execution `json:"execution,omitzero"`
	// EncryptedOutput is the end of what the tool printed, as an armored age
	// file. It is absent where there was no recipient: providers and
	// provisioners write that text, so a receipt never holds it in clear.
	EncryptedOutput string `json:"encrypted_output,omitempty"`
}

// Job is the workflow job that wrote a receipt. It is empty for a local one.
type Job struct {
	Repository string `json:"repository,omitempty"`
	RunID      int64  `json:"run_id,omitzero"`
	Attempt    int    `json:"attempt,omitzero"`
	URL        string `json:"url,omitempty"`
}

// Answer is one conclusion.
type Answer string

// The answers.
const (
	Yes        Answer = "yes"
	No         Answer = "no"
	NotChecked Answer = "not-checked"
)

// Conclusions are three separate facts, any of which can be "no" alone.
type Conclusions struct {
	// Completed says that Terraform applied the whole plan.
	Completed Answer `json:"apply_completed"`
	// IntentExecuted says that the head had not moved on when it finished.
	IntentExecuted Answer `json:"approved_intent_executed"`
	// Converged says that a new plan afterwards found nothing to do.
	Converged Answer `json:"configuration_converged"`
}

// Execution is what Terraform really did.
type Execution struct {
	ExitCode    int  `json:"terraform_exit_code"`
	Interrupted bool `json:"interrupted,omitzero"`
	// Done and NotDone part the plan's changes. What failed or was cut off
	// is in NotDone, and may exist in part.
	Done    []Operation `json:"done"`
	NotDone []Operation `json:"not_done,omitempty"`
	// Diverging is what a new plan would still change.
	Diverging   []Operation `json:"diverging,omitempty"`
	StateBefore *State      `json:"state_before,omitzero"`
	StateAfter  *State      `json:"state_after,omitzero"`
	// Outputs are those that export-outputs names.
	Outputs Outputs `json:"outputs,omitempty"`
	// RescuedState says where the state that Terraform could not save is kept.
	RescuedState string `json:"rescued_state,omitempty"`
	// Stdout and Stderr are in receipts of version 1 only. See Receipt.EncryptedOutput.
	Stdout *string `json:"stdout,omitzero"`
	Stderr *string `json:"stderr,omitzero"`
}

// Operation is one action on one resource.
type Operation struct {
	Address string `json:"address"`
	Action  string `json:"action"`
}

// State identifies one version of a Terraform state.
type State struct {
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
}

// statement is an in-toto Statement, version 1.
type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Receipt   `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
}

var blankDigest = strings.Repeat("0", 64)

func digestMember(digest string) []byte {
	return []byte(`"receipt_digest_sha256": "` + digest + `"`)
}

// Sealed returns the manifest that the receipt holds, and its exact bytes.
func (r *Receipt) Sealed() (*Manifest, []byte, error) {
	if len(r.Manifest) == 0 {
		return nil, nil, unreadable("manifest", "the receipt holds none")
	}
	data, err := manifestFormat.layOut(r.Manifest)
	if err != nil {
		return nil, nil, err
	}
	m, err := ParseManifest(data)
	return m, data, err
}

// subject is the plan, or the seal where no manifest told the plan's digest.
func (r *Receipt) subject() subject {
	s := subject{Name: "manifest.json"}
	s.Digest.SHA256 = r.Seal
	if m, _, err := r.Sealed(); err == nil {
		s.Name, s.Digest.SHA256 = "tfplan", m.Contents.PlanDigest
	}
	return s
}

// Encode returns the receipt as an in-toto Statement, and sets its Digest.
func (r *Receipt) Encode() ([]byte, error) {
	r.Digest = blankDigest
	data, err := encode(statement{
		Type:          "https://in-toto.io/Statement/v1",
		Subject:       []subject{r.subject()},
		PredicateType: cmp.Or(r.Schema, ReceiptSchema),
		Predicate:     *r,
	})
	if err != nil {
		return nil, err
	}
	r.Digest = Digest(data)
	return bytes.Replace(data, digestMember(blankDigest), digestMember(r.Digest), 1), nil
}

// ParseReceipt reads a receipt, and refuses one in which any byte has changed.
func ParseReceipt(data []byte) (*Receipt, error) {
	s, err := decode[statement](data, receiptFormat)
	if err != nil {
		return nil, err
	}
	r := &s.Predicate
	r.Schema = s.PredicateType
	if got := Digest(bytes.Replace(data, digestMember(r.Digest), digestMember(blankDigest), 1)); got != r.Digest {
		return nil, unreadable("receipt", "it was altered: it records the digest %.64q but has %s", r.Digest, got)
	}
	if len(s.Subject) != 1 || s.Subject[0] != r.subject() {
		return nil, unreadable("receipt", "its subject is not its manifest's plan")
	}
	return r, nil
}
