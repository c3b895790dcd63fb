package record

import "fmt"

// Diagnostic is one of Terraform's errors or warnings, with the known secrets
// removed. Providers write Summary and Detail, so both are free text that may
// still quote a secret which nobody declared.
type Diagnostic struct {
	// Severity is "error" or "warning".
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"`
	// File is relative to the repository. It is empty if the tool named none.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	Address string `json:"address,omitempty"`
}

// IsError reports whether d is an error, as opposed to a warning.
func (d Diagnostic) IsError() bool { return d.Severity == "error" }

// Place returns "file:line", or "" if the tool named no file.
func (d Diagnostic) Place() string {
	if d.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", d.File, d.Line)
}
