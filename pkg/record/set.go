package record

import "slices"

// SetSchema names the format of a Set.
const SetSchema = "tfseal-set/v2"

// Set is the plans that one approval covers. Its encoding is called the index.
type Set struct {
	Schema string   `json:"schema"`
	Seals  []string `json:"seals"`
	// NeedsCode is set if any of the plans needs the code, so that a plain
	// click never applies a part of the set.
	NeedsCode bool `json:"needs_code"`
	// After holds the seals of the previous environment's plans, which must be applied first.
	After []string `json:"after,omitempty"`
}

// NewSet returns the set of the given seals.
func NewSet(seals []string, needsCode bool) Set {
	return Set{Schema: SetSchema, Seals: slices.Compact(slices.Sorted(slices.Values(seals))), NeedsCode: needsCode}
}

// Encode returns the bytes of the set's index.
func (s Set) Encode() ([]byte, error) { return encode(s) }

// Seal returns the digest of the index or, for one plan that follows no other,
// that plan's own seal. An empty set has none.
func (s Set) Seal() string {
	if len(s.Seals) == 1 && len(s.After) == 0 {
		return s.Seals[0]
	}
	index, err := s.Encode()
	if err != nil || len(s.Seals) == 0 {
		return ""
	}
	return Digest(index)
}
