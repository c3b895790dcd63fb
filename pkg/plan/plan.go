// Package plan reads the JSON that `terraform show -json` and `tofu show -json`
// print for a saved plan. It streams: memory follows the largest single
// resource, not the plan.
package plan

import (
	"errors"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"
)

// ErrUnreadable marks input that is not one whole plan in a supported format.
// Such an error says what the input is instead, and never quotes a value.
var ErrUnreadable = errors.New("unreadable plan")

// Limits on input. A plan of 100,000 changes is about 400 MB and 10 levels deep.
const (
	MaxBytes       int64 = 4 << 30   // the whole plan
	MaxEntryBytes  int64 = 128 << 20 // one resource, output or variable
	MaxEntryValues       = 2_000_000 // the strings, numbers and so on within one entry
	MaxDepth             = 256       // nesting within one entry, and of modules
)

func unreadable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnreadable, fmt.Sprintf(format, args...))
}

// Visitor receives a plan's parts in the order of the file, which no caller
// should rely on. A Value, or a pointer to a struct that holds one, is valid
// only until the call returns.
type Visitor interface {
	Change(*Change)
	// Object receives each resource and output of the prior state, each planned
	// output and each action's arguments, with its sensitivity mask. resource
	// has a resource's address and type, and is absent for the others.
	Object(resource, values, sensitive Value)
	Variable(name string, value Value)
	Block(*Block)
}

// Summary is what a plan says about itself.
type Summary struct {
	Errored bool
	// Incomplete means that another plan must follow. OpenTofu never says so.
	Incomplete bool
	// Invocations are the addresses of the actions that apply will run.
	Invocations  []string
	FailedChecks []FailedCheck
}

// FailedCheck is a condition or check block that did not hold.
type FailedCheck struct {
	Address string
	// Problems are the configuration's error messages, which may quote values.
	Problems []string
}

// Section is the list that a Change comes from.
type Section int

// The sections that hold changes.
const (
	Resources Section = iota
	Drift
	Deferred
	Outputs
)

// Change is what happens to one resource instance or output.
type Change struct {
	Section         Section
	Address         string // an output's name
	PreviousAddress string
	Mode            tfjson.ResourceMode
	Type            string
	Deposed         string
	// Reason is the action_reason, or why the change is deferred.
	Reason    tfjson.ActionReason
	Actions   tfjson.Actions
	Importing bool

	Before, After Value
	// A mask has its value's shape, with true at and above what it marks.
	AfterUnknown, BeforeSensitive, AfterSensitive Value
	ReplacePaths                                  Value
}

// BlockKind tells the blocks of a configuration apart.
type BlockKind int

// The blocks that a Visitor receives.
const (
	ProviderBlock BlockKind = iota
	ResourceBlock
	VariableBlock
	// ArgumentsBlock is the expressions that a module is called with.
	ArgumentsBlock
)

// Block is one block of the configuration.
type Block struct {
	Kind BlockKind
	// Module is empty for the root, else like "module.a.module.b.". For
	// ArgumentsBlock it is the module that is called.
	Module string
	// Name is a variable's name or a resource's address within Module.
	Name string
	Body Value
}
