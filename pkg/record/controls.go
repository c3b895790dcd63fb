package record

import "github.com/go-json-experiment/json/jsontext"

// Controls pins the repository's own policies and checks that judged a plan.
type Controls struct {
	// PoliciesDigest and ChecksDigest are empty where the root has none.
	PoliciesDigest string `json:"policies_sha256,omitempty"`
	ChecksDigest   string `json:"checks_sha256,omitempty"`
	// Denied names the Rego rules that deny the plan and have no exception.
	Denied []string `json:"denied,omitempty"`
}

// Outputs holds the JSON values of a root's exported outputs, by name.
type Outputs map[string]jsontext.Value
