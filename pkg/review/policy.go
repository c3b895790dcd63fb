package review

// Policy is everything besides the plan that decides a review. The manifest
// seals it, so that apply can make the same review again.
type Policy struct {
	Details Details `json:"details"`
	// Production makes a change outside Scope or Expect red instead of orange.
	Production bool `json:"production,omitzero"`
	// StatefulTypes extends the built-in table with exact resource types.
	StatefulTypes []string `json:"stateful_types,omitempty"`
	// Scope is what the root may ever change, and Expect what this one change
	// may. Where either is given, every change must match one of its entries.
	Scope      []Allowed   `json:"scope,omitempty"`
	Expect     []Allowed   `json:"expect,omitempty"`
	Exceptions []Exception `json:"exceptions,omitempty"`
	// EarlierScopes bind as Scope does. They come from earlier versions of .tfseal.yml.
	EarlierScopes [][]Allowed `json:"earlier_scopes,omitempty"`
	// Targeted is set when the plan was made with -target, which OpenTofu's
	// JSON does not reveal.
	Targeted bool `json:"targeted,omitzero"`
	// Destroy is set when the plan was made with -destroy, so that destroying
	// the whole root is no surprise. Each resource is still judged.
	Destroy bool `json:"destroy,omitzero"`
	// GuardFiles lists the workflows and policy files that this change edits.
	GuardFiles []string `json:"guard_files,omitempty"`
	// SecretVariables names variables to hide although the configuration does
	// not mark them sensitive, because their values came from a secret.
	SecretVariables []string `json:"secret_variables,omitempty"`
	// Derived lists the places whose values are computed from those variables.
	Derived []Derived `json:"derived,omitempty"`
	// SecretPositions is filled in by PlanHiding.
	SecretPositions []Position `json:"secret_positions,omitempty"`
	// Reported are findings from outside the plan, as Review.Add returned them.
	Reported []Reported `json:"reported,omitempty"`
	// Cost is copied to the review.
	Cost *Cost `json:"cost,omitempty"`
}

// Allowed declares changes that are in scope.
type Allowed struct {
	// Address is a pattern in which * matches any text. It also covers every
	// instance of a resource and everything inside a module.
	Address string `json:"address"`
	// Actions are names from Counts. None means any.
	Actions []string `json:"actions,omitempty"`
}

// Exception accepts the findings of one rule at the addresses that match.
type Exception struct {
	Rule    string `json:"rule"`
	Address string `json:"address"`
	// Ports narrows an exception for open ingress to rules that open only these.
	Ports  []int  `json:"ports,omitempty"`
	Reason string `json:"reason"`
}
