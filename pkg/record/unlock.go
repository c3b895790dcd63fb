package record

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// UnlockSchema names the format of an UnlockReceipt.
const UnlockSchema = "tfseal-unlock/v1"

// UnlockRequest asks for one state lock to be released.
type UnlockRequest struct {
	Root      Root   `json:"root"`
	LockID    string `json:"lock_id"`
	Requester User   `json:"requester"`
	Job       Job    `json:"job"`
}

// Seal identifies the request within its run. An approver names it by its Code.
func (r UnlockRequest) Seal() string {
	return Digest(fmt.Appendf(nil, "%s %q %d %q %q", UnlockSchema, r.Job.Repository, r.Job.RunID, r.Root, r.LockID))
}

// Lock is a state lock, as its backend describes it.
type Lock struct {
	ID        string `json:"id"`
	Holder    string `json:"holder"`
	Operation string `json:"operation"`
	// Since is zero if the backend does not say.
	Since time.Time `json:"since,omitzero"`
}

// UnlockReceipt is the record of one attempt to release a lock. It holds no secret.
type UnlockReceipt struct {
	Schema        string        `json:"schema"`
	TfsealVersion string        `json:"tfseal_version"`
	Request       UnlockRequest `json:"request"`
	Mode          Mode          `json:"approval_mode"`
	// Evidence holds GitHub's own entries, as it sent them.
	Evidence []jsontext.Value `json:"approval_evidence,omitempty"`
	// Lock is absent if the state was free, or was not looked at.
	Lock       *Lock     `json:"lock,omitzero"`
	Checks     Checks    `json:"checks"`
	Released   bool      `json:"released"`
	FinishedAt time.Time `json:"finished_at"`
}

// Encode returns the receipt as JSON.
func (r *UnlockReceipt) Encode() ([]byte, error) { return encode(r) }
