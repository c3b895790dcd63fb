// Package review judges a plan: what changes, what is dangerous about it, and
// what must stay hidden.
package review

import "github.com/tfseal/tfseal/pkg/redact"

// Schema names the format of a Review's JSON.
const Schema = "tfseal-review/v1"

// Verdict is the judgement of a whole plan. Its worst finding decides.
type Verdict string

// The verdicts, mildest first.
const (
	Safe       Verdict = "safe"
	Care       Verdict = "care"
	DoNotApply Verdict = "do-not-apply"
)

// Rank orders verdicts, higher being worse. A verdict that this version does
// not know ranks as DoNotApply.
func (v Verdict) Rank() int {
	switch v {
	case Safe:
		return 0
	case Care:
		return 1
	default:
		return 2
	}
}

// Severity is the weight of one finding.
type Severity string

// Red makes a plan DoNotApply and Orange makes it Care. A Note changes nothing.
const (
	Red    Severity = "red"
	Orange Severity = "orange"
	Note   Severity = "note"
)

// Details says how much of a plan a review may show.
type Details string

// With Names, which the zero value also means, a review holds no attribute value.
const (
	Names  Details = "names"
	Values Details = "values"
)

// Review is everything that may be shown about a plan. It holds no sensitive
// value. The same plan and Policy always give the same Review.
type Review struct {
	Schema  string  `json:"schema"`
	Verdict Verdict `json:"verdict"`
	Changes bool    `json:"changes"`
	Errored bool    `json:"errored,omitzero"`
	Details Details `json:"details"`
	Counts  Counts  `json:"counts"`
	// Unrecognized counts the changes to resource types of providers that have
	// no rules. They are judged only by their names and attributes.
	Unrecognized int `json:"unrecognized,omitzero"`
	// Cost is nil unless a check estimated it.
	Cost *Cost `json:"cost,omitempty"`
	// Findings are sorted worst first.
	Findings []Finding `json:"findings"`
	// Resources lists every change, in the plan's order.
	Resources []Resource `json:"resources"`
	Outputs   []Resource `json:"outputs,omitempty"`
	// Drift lists what changed outside Terraform.
	Drift []Resource `json:"drift,omitempty"`
	// Deferred lists the changes that Terraform left for a later plan.
	Deferred []Resource `json:"deferred,omitempty"`
	// Invocations are the addresses of the Terraform actions that apply will run.
	Invocations []string `json:"invocations,omitempty"`
}

func (r *Review) lists() [][]Resource {
	return [][]Resource{r.Resources, r.Outputs, r.Drift, r.Deferred}
}

// Counts tallies resource changes. A replacement counts under Replace alone; a
// move or an import counts beside whatever else happens to the resource.
type Counts struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Read    int `json:"read"`
	Move    int `json:"move"`
	Import  int `json:"import"`
	Forget  int `json:"forget"`
	// Unknown counts actions that this version does not know.
	Unknown int `json:"unknown,omitzero"`
}

// Finding is one thing that a reviewer should look at.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Address  string   `json:"address"`
	Message  string   `json:"message"`
	// Check says what to verify before approving.
	Check string `json:"check"`
	// RenamedTo is a created resource that resembles the destroyed one, and so
	// the target of the moved block that would keep the object.
	RenamedTo string `json:"renamed_to,omitempty"`
	// Accepted is the reason of the standing exception that covers the
	// finding, which then does not count towards the verdict.
	Accepted string `json:"accepted,omitempty"`
}

// Resource is the change to one resource instance or output.
type Resource struct {
	Address string `json:"address"`
	// Actions are Terraform's own, in its order: ["delete", "create"].
	Actions   []string `json:"actions"`
	MovedFrom string   `json:"moved_from,omitempty"`
	Imported  bool     `json:"imported,omitzero"`
	Deposed   string   `json:"deposed,omitempty"`
	// Reason is Terraform's action_reason.
	Reason string `json:"reason,omitempty"`
	// Attributes, like Actions, may be shared with other resources.
	Attributes []*Attribute `json:"attributes,omitempty"`
}

// Attribute is one changed value. A JSON document held in a string, such as a
// policy, is compared as a structure, and its members extend Path.
type Attribute struct {
	// Path reads like an expression: tags.Name, policy.Statement[0].Action.
	Path string `json:"path"`
	// Op is "+", "-" or "~".
	Op string `json:"op"`
	// Before and After are JSON text or one of the markers below. Each is
	// empty where there is no such value, and with Names.
	Before            string `json:"before,omitempty"`
	After             string `json:"after,omitempty"`
	ForcesReplacement bool   `json:"forces_replacement,omitzero"`
	// Unknown is set, with Names only, where After would be that marker.
	Unknown bool `json:"unknown,omitzero"`
}

// Markers that stand in for a value.
const (
	Hidden  = redact.Hidden
	Unknown = "(known after apply)"
)
