// Package faketool holds a Terraform and a git that start no process, for tests
// that play thousands of runs. They show how tfseal uses the tools, and nothing
// about the tools themselves.
//
// A root is one main.tf, with a line from Resource for each resource.
package faketool

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// Resource returns the line of main.tf that gives a resource its one value.
func Resource(kind, name, input string) string {
	return fmt.Sprintf("resource %q %q { input = %q }\n", kind, name, input)
}

var resourceLine = regexp.MustCompile(`(?m)^resource "(\w+)" "(\w+)" \{ input = "(.*)" \}$`)

func resourcesOf(configuration string) map[string]string {
	resources := map[string]string{}
	for _, parts := range resourceLine.FindAllStringSubmatch(configuration, -1) {
		resources[parts[1]+"."+parts[2]] = parts[3]
	}
	return resources
}

// Cloud holds each root's state, by the last element of its folder. The zero
// Cloud is empty and locks. It is not safe for concurrent use.
type Cloud struct {
	// Lockless makes the backend one that has no lock.
	Lockless bool

	states map[string]*state
	plans  int
}

type state struct {
	serial    uint64
	resources map[string]string
	locked    bool
}

func (c *Cloud) state(root string) *state {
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
	c.state(root).resources = resourcesOf(configuration)
	c.Touch(root)
}

// Touch outdates a root's saved plans, and changes no resource.
func (c *Cloud) Touch(root string) { c.state(root).serial++ }

// Serial counts the writes to a root's state.
func (c *Cloud) Serial(root string) uint64 { return c.state(root).serial }

// Holds reports whether a root's resources are those of a configuration.
func (c *Cloud) Holds(root, configuration string) bool {
	return maps.Equal(c.state(root).resources, resourcesOf(configuration))
}

// Plan is the content of a saved plan.
type Plan struct {
	// Number makes each plan's bytes its own, and shows in no review.
	Number int               `json:"number"`
	Root   string            `json:"root"`
	Serial uint64            `json:"serial"`
	Before map[string]string `json:"before"`
	After  map[string]string `json:"after"`
}

// Destroys reports whether the plan deletes a resource.
func (p Plan) Destroys() bool {
	return slices.ContainsFunc(p.addresses(), func(address string) bool { return p.action(address) == "delete" })
}

// addresses lists the resources that the plan changes.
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
