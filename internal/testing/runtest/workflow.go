package runtest

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// Caller is the job of a user's workflow that calls one of the reusable ones.
// A test may change its fields before it starts a run.
type Caller struct {
	// Path is the file's, in the user's repository.
	Path   string
	Events []string
	// DispatchInputs are the inputs of its workflow_dispatch trigger.
	DispatchInputs map[string]Input
	Permissions    githubtest.Permissions
	// With and Secrets may hold expressions.
	With, Secrets map[string]string

	job, condition string
	called         *workflow
	// own is set for a workflow that has the jobs itself.
	own bool
	// release is set if the jobs run an earlier one, and not this source.
	release *Release
}

// ParseWorkflow reads a user's workflow whose own jobs use the action.
func ParseWorkflow(source string) *Caller {
	w := parse([]byte(source))
	c := w.caller("terraform.yml")
	c.Permissions, c.called, c.own = w.Permissions, w, true
	return c
}

// LoadCaller reads a caller from workflows/, as in LoadCaller("one-root").
func LoadCaller(name string) *Caller { return load("workflows/" + name + ".yml").calling() }

// ParseCaller reads a user's workflow that calls one of the reusable ones.
func ParseCaller(source string) *Caller { return parse([]byte(source)).calling() }

func (w *workflow) calling() *Caller {
	for _, id := range w.order {
		job := w.Jobs[id]
		if file, _, ok := strings.Cut(path.Base(job.Uses), "@"); ok {
			c := w.caller(file)
			c.Permissions, c.With, c.Secrets = maps.Clone(job.Permissions), cloned(job.With), cloned(job.Secrets)
			c.job, c.condition, c.called = id, job.If, load(".github/workflows/"+file)
			return c
		}
	}
	panic("runtest: the file calls no reusable workflow")
}

func (w *workflow) caller(file string) *Caller {
	return &Caller{Path: ".github/workflows/" + file, Events: slices.Sorted(maps.Keys(w.On)), DispatchInputs: maps.Clone(w.On["workflow_dispatch"].Inputs)}
}

// title is a job's name in GitHub's API.
func (c *Caller) title(j *Job) string {
	if c.own {
		return j.Title
	}
	return c.job + " / " + j.Title
}

func cloned(from map[string]string) map[string]string {
	to := map[string]string{}
	maps.Copy(to, from)
	return to
}

// Calling makes the caller call another reusable workflow, such as a vendored one, and returns c.
func (c *Caller) Calling(source []byte) *Caller {
	c.called = parse(source)
	return c
}

// Set changes inputs, given as pairs of name and value, and returns c.
func (c *Caller) Set(pairs ...string) *Caller {
	maps.Copy(c.With, paired(pairs))
	return c
}

func paired(pairs []string) map[string]string {
	values := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	return values
}

// inputs gives the called workflow its inputs context. It panics where GitHub would not start the run.
func (c *Caller) inputs(s *scope) object {
	declared, inputs := c.called.On["workflow_call"].Inputs, object{}
	for name := range c.With {
		if _, ok := declared[name]; !ok {
			panic("runtest: the reusable workflow has no input " + name)
		}
	}
	for name, input := range declared {
		value, given := c.With[name]
		if !given {
			value = input.Default
		}
		value = text(s.expand(value))
		if given && input.Type == "boolean" && value != "true" && value != "false" {
			panic(fmt.Sprintf("runtest: the input %s is a boolean, and gets %q", name, value))
		}
		inputs[name] = input.typed(value)
	}
	for id, job := range c.called.Jobs {
		for name, level := range job.Permissions {
			if has := c.Permissions[name]; has != level && has != "write" {
				panic(fmt.Sprintf("runtest: the job %s asks for %s: %s, which the caller does not give", id, name, level))
			}
		}
	}
	return inputs
}

// workflow is a workflow's file, or action.yml.
type workflow struct {
	On          map[string]event
	Permissions githubtest.Permissions
	Jobs        map[string]*jobSpec
	Inputs      map[string]Input
	Runs        struct{ Steps []stepSpec }
	order       []string
}

type event struct {
	Inputs  map[string]Input
	Outputs map[string]struct{ Value string }
}

// UnmarshalYAML passes over a schedule's list.
func (e *event) UnmarshalYAML(node *yaml.Node) error {
	type plain event
	if node.Kind != yaml.MappingNode {
		return nil
	}
	return node.Decode((*plain)(e))
}

// Input is how a workflow or an action declares one.
type Input struct{ Type, Default string }

type jobSpec struct {
	Name, If, Uses string
	Needs          any // one id or several
	Environment    any // a name, or a name and a URL
	RunsOn         any `yaml:"runs-on"`
	Permissions    githubtest.Permissions
	Strategy       struct{ Matrix object }
	Outputs        object
	With, Secrets  map[string]string
	Steps          []stepSpec
}

func (j *jobSpec) needs() []string { return labels(j.Needs) }

type stepSpec struct {
	ID, Name, If, Uses, Run string
	ContinueOnError         bool `yaml:"continue-on-error"`
	With, Env               object
}

var loaded sync.Map

func load(name string) *workflow { return loadFrom(testrig.Top(), name) }

func loadFrom(dir, name string) *workflow {
	name = filepath.Join(dir, filepath.FromSlash(name))
	if w, ok := loaded.Load(name); ok {
		return w.(*workflow)
	}
	data, err := os.ReadFile(name)
	must(err)
	w := parse(data)
	loaded.Store(name, w)
	return w
}

func parse(data []byte) *workflow {
	w := new(workflow)
	var ordered struct{ Jobs yaml.Node }
	must(yaml.Unmarshal(data, w))
	must(yaml.Unmarshal(data, &ordered))
	for pair := range slices.Chunk(ordered.Jobs.Content, 2) {
		w.order = append(w.order, pair[0].Value)
	}
	return w
}
