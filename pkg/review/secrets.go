package review

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/pkg/plan"
	"github.com/tfseal/tfseal/pkg/redact"
)

// Derived is a place in the configuration whose value is computed from one of
// Policy.SecretVariables, so that looking for the variable's value misses it.
type Derived struct {
	// Block is an address without instance keys, or "output.NAME".
	Block string `json:"block"`
	// Path is the attribute, with dots and without list indexes. If it is
	// empty, all of the block's values are meant.
	Path string `json:"path,omitempty"`
	// Keys means the block's instance keys instead.
	Keys bool `json:"keys,omitzero"`
}

// Position is where one of the planning job's secrets appears among the texts
// of a review. It lets another job hide that secret without being told it.
type Position struct {
	Text  int `json:"text"`
	Start int `json:"start"`
	End   int `json:"end"`
}

// derivedPlaces indexes Policy.Derived by block.
type derivedPlaces struct {
	paths map[string][]string
	keys  map[string]bool
}

func newDerivedPlaces(list []Derived) derivedPlaces {
	places := derivedPlaces{map[string][]string{}, map[string]bool{}}
	for _, d := range list {
		if d.Keys {
			places.keys[d.Block] = true
		} else {
			places.paths[d.Block] = append(places.paths[d.Block], d.Path)
		}
	}
	return places
}

// Object implements plan.Visitor.
func (r *reviewer) Object(resource, values, sensitive plan.Value) {
	resourceType := resource.Get("type").Text()
	r.secrets.AddMarked(resourceType, values, sensitive)
	r.secrets.AddUnmarked(resourceType, values)
	if len(r.policy.Derived) > 0 {
		r.addDerived(resource.Get("address").Text(), values)
	}
}

// learnSecrets adds the secrets of one change, and tells the differ which of
// its attributes are derived from one.
func (r *reviewer) learnSecrets(c *plan.Change) {
	address := c.Address
	for _, values := range [...]plan.Value{c.Before, c.After} {
		// A value that becomes sensitive already was, and an import has no marks yet.
		r.secrets.AddMarked(c.Type, values, c.BeforeSensitive)
		if !bytes.Equal(c.BeforeSensitive.Raw(), c.AfterSensitive.Raw()) {
			r.secrets.AddMarked(c.Type, values, c.AfterSensitive)
		}
		if c.Section == plan.Outputs {
			address = "output." + c.Address
			r.secrets.AddNamed(c.Address, values)
		} else {
			r.secrets.AddUnmarked(c.Type, values)
		}
		if len(r.policy.Derived) > 0 {
			r.differ.derived = r.addDerived(address, values)
		}
	}
}

// addDerived adds an instance's derived values and keys, and returns the paths
// of those values.
func (r *reviewer) addDerived(address string, values plan.Value) []string {
	for outer := range outerPaths(address) {
		at := len(outer)
		if strings.HasPrefix(address[at:], `["`) && r.derived.keys[withoutKeys(outer)] {
			r.secrets.Add(unquote(address[at+1 : quotedEnd(address, at+1)]))
		}
	}
	paths := r.derived.paths[withoutKeys(address)]
	for _, path := range paths {
		r.addAt(values, path)
	}
	return paths
}

func (r *reviewer) addAt(v plan.Value, path string) {
	switch {
	case path != "" && v.Kind() == plan.Array:
		for item := range v.All() {
			r.addAt(item, path)
		}
	case path != "" && v.Kind() == plan.Object:
		name, rest, _ := strings.Cut(path, ".")
		r.addAt(v.Get(name), rest)
	default:
		r.secrets.AddSensitive(v)
	}
}

// texts numbers everything of the plan's that a review shows, before redaction.
func (r *reviewer) texts(out *Review) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n, more := 0, true
		emit := func(texts ...string) {
			for _, text := range texts {
				more = more && yield(n, text)
				n++
			}
		}
		for _, list := range out.lists() {
			for _, res := range list {
				emit(res.Address, res.MovedFrom)
				for _, a := range res.Attributes {
					emit(a.Path, a.Before, a.After)
				}
			}
		}
		emit(out.Invocations...)
		for _, d := range r.findings {
			emit(d.address)
			for _, p := range d.message.parts {
				emit(p.items...)
			}
		}
	}
}

// locate returns one position for each of the job's secrets that the review
// would otherwise show. The AWS_REGION in a plan-env is not worth hiding there.
func (r *reviewer) locate(job *redact.Secrets, out *Review) []Position {
	const shortest = 4 // a shorter value, such as TF_IN_AUTOMATION's 1, is everywhere
	var positions []Position
	seen := map[string]bool{}
	for n, text := range r.texts(out) {
		if text == Hidden || text == Unknown {
			continue
		}
		for _, span := range job.Find(text) {
			secret := text[span.Start:span.End]
			if len(secret) >= shortest && !seen[secret] && !redact.IsCommon(secret) && r.secrets.Redact(secret) != Hidden {
				positions = append(positions, Position{n, span.Start, span.End})
			}
			seen[secret] = true
		}
	}
	return positions
}

// addPositions adds the secrets that Policy.SecretPositions point at. One that
// points at nothing is passed over: the review then differs from the sealed one.
func (r *reviewer) addPositions(out *Review) {
	positions := r.policy.SecretPositions
	if len(positions) == 0 {
		return
	}
	for n, text := range r.texts(out) {
		for ; len(positions) > 0 && positions[0].Text == n; positions = positions[1:] {
			if p := positions[0]; 0 <= p.Start && p.Start < p.End && p.End <= len(text) {
				secret := text[p.Start:p.End]
				r.secrets.Add(secret, unquote(`"`+secret+`"`)) // a value is JSON text
			}
		}
	}
}

// unquote returns the content of a JSON or HCL string.
func unquote(token string) string {
	content := strings.TrimSuffix(token[1:], `"`)
	if !strings.Contains(content, `\`) {
		return content
	}
	if decoded, err := jsontext.AppendUnquote(nil, token); err == nil {
		return string(decoded)
	}
	if decoded, err := strconv.Unquote(token); err == nil {
		return decoded
	}
	return content
}
