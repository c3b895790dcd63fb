// Package faketool holds a Terraform and a git that start no process, for tests
// that play thousands of runs. They show how tfseal uses the tools, and nothing
// about the tools themselves.
//
// A root is one main.tf, made of lines from Resource, Output and RemoteState.
package faketool

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Resource returns the line of main.tf that gives a resource its one value.
func Resource(kind, name, input string) string {
	return fmt.Sprintf("resource %q %q { input = %q }\n", kind, name, input)
}

// Output returns the line of main.tf that gives an output its value.
func Output(name, value string) string { return fmt.Sprintf("output %q { value = %q }\n", name, value) }

// RemoteState returns the line of main.tf that lets it refer to another root's outputs.
func RemoteState(root string) string {
	return fmt.Sprintf("data \"terraform_remote_state\" %q { backend = \"memory\" }\n", root)
}

// Reference stands for another root's output, in the value of a Resource or an Output.
func Reference(root, output string) string {
	return "${data.terraform_remote_state." + root + ".outputs." + output + "}"
}

const outputPrefix = "output."

func isOutput(address string) bool { return strings.HasPrefix(address, outputPrefix) }

var (
	valueLine = regexp.MustCompile(`(?m)^(?:resource "(\w+)"|(output)) "(\w+)" \{ \w+ = "(.*)" \}$`)
	reference = regexp.MustCompile(`\$\{data\.terraform_remote_state\.(\w+)\.outputs\.(\w+)\}`)
)

// evaluate returns a configuration's resources and outputs by address, and what it read for them.
func (c *Cloud) evaluate(configuration string) (values map[string]string, reads []Read) {
	values = map[string]string{}
	for _, line := range valueLine.FindAllStringSubmatch(configuration, -1) {
		values[line[1]+line[2]+"."+line[3]] = reference.ReplaceAllStringFunc(line[4], func(text string) string {
			parts := reference.FindStringSubmatch(text)
			value := c.state(parts[1]).resources[outputPrefix+parts[2]]
			reads = append(reads, Read{parts[1], parts[2], value})
			return value
		})
	}
	return values, reads
}

// Cloud holds each root's state, by the last element of its folder. The zero
// Cloud is empty and locks. Roots that do not read each other can use it side by side.
type Cloud struct {
	// Lockless makes the backend one that has no lock.
	Lockless bool

	mu     sync.Mutex
	states map[string]*state
	plans  atomic.Int64
}

type state struct {
	serial    uint64
	resources map[string]string
	locked    bool
}

func (c *Cloud) state(root string) *state {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states == nil {
		c.states = map[string]*state{}
	}
	if c.states[root] == nil {
		c.states[root] = new(state)
	}
	return c.states[root]
}

// Set applies a configuration behind tfseal's back.
func (c *Cloud) Set(root, configuration string) {
	c.state(root).resources, _ = c.evaluate(configuration)
	c.Touch(root)
}

// Touch outdates a root's saved plans, and changes no resource.
func (c *Cloud) Touch(root string) { c.state(root).serial++ }

// Serial counts the writes to a root's state.
func (c *Cloud) Serial(root string) uint64 { return c.state(root).serial }

// Holds reports whether a root's resources and outputs are those of a
// configuration, given the outputs that other roots have now.
func (c *Cloud) Holds(root, configuration string) bool {
	want, _ := c.evaluate(configuration)
	return maps.Equal(c.state(root).resources, want)
}

// Outdated returns a root whose outputs are no longer those that a plan read, or "".
func (c *Cloud) Outdated(p Plan) string {
	for _, read := range p.Reads {
		if c.state(read.Root).resources[outputPrefix+read.Output] != read.Value {
			return read.Root
		}
	}
	return ""
}

// Plan is the content of a saved plan.
type Plan struct {
	// Number makes each plan's bytes its own, and shows in no review.
	Number int    `json:"number"`
	Root   string `json:"root"`
	Serial uint64 `json:"serial"`
	Reads  []Read `json:"reads,omitempty"`
	// Before and After hold resources and outputs, by address.
	Before map[string]string `json:"before"`
	After  map[string]string `json:"after"`
}

// Read is another root's output. Value is empty if there is no such output.
type Read struct{ Root, Output, Value string }

// ChangesOutputs reports whether the plan adds, changes or removes an output.
func (p Plan) ChangesOutputs() bool { return slices.ContainsFunc(p.addresses(), isOutput) }

// Destroys reports whether the plan deletes a resource.
func (p Plan) Destroys(address string) bool {
	return p.Before[address] != "" && p.action(address) == "delete"
}

// addresses lists the resources and outputs that the plan changes.
func (p Plan) addresses() []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(p.Before)), maps.Keys(p.After))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(address string) bool { return p.action(address) == "no-op" })
}

func (p Plan) action(address string) string {
	before, was := p.Before[address]
	after, is := p.After[address]
	switch {
	case !was:
		return "create"
	case !is:
		return "delete"
	case before != after:
		return "update"
	default:
		return "no-op"
	}
}
