package doctor

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfseal/tfseal/internal/workflow"
)

const workflowsDir = ".github/workflows"

type workflowFile struct {
	On          yaml.Node
	Permissions yaml.Node
	Jobs        map[string]job
}

type job struct {
	step        `yaml:",inline"`
	Permissions yaml.Node
	Secrets     yaml.Node
	Environment yaml.Node
	Steps       []step
}

type step struct {
	Uses string
	With map[string]string
}

// caller is a job that calls the reusable workflow, or a step that runs the action.
type caller struct {
	file, where string
	// on is the workflow's triggers.
	on   yaml.Node
	with map[string]string
	// permissions is the job's own block, else the workflow's.
	permissions yaml.Node
	// command is empty for the reusable workflow, which plans and applies.
	command string
	// key is the expression that passes the secret key.
	key string
}

func (c caller) plans() bool { return c.command == "" || c.command == "plan" }

func (c caller) applies() bool {
	return c.command == "apply" || c.command == "" && c.with["apply-on"] != "never"
}

var reusable = regexp.MustCompile(`/\.github/workflows/(terraform|tfseal)\.yml(@|$)`)

// ours knows tfseal by its name or, in a renamed copy, by its inputs.
func (s step) ours() bool {
	return strings.Contains(strings.ToLower(s.Uses), "tfseal") || s.With["encryption-recipient"] != "" || s.With["seal"] != ""
}

func (x *examination) callers(dir string) (found []caller) {
	entries, _ := os.ReadDir(dir) // no folder is reported as no caller
	for _, entry := range entries {
		ext := path.Ext(entry.Name())
		if ext != ".yml" && ext != ".yaml" {
			continue
		}
		name := path.Join(workflowsDir, entry.Name())
		var w workflowFile
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if _, vendored := workflow.ParseVendored(data); vendored {
			continue
		}
		if err == nil {
			err = yaml.Unmarshal(data, &w)
		}
		if err != nil {
			x.about(name, "workflow")(Unknown, "it cannot be read: "+err.Error(), "Fix it, if it uses tfseal.")
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
			j := w.Jobs[id]
			if j.Permissions.IsZero() {
				j.Permissions = w.Permissions
			}
			for _, c := range x.callersIn(name+", job "+id, j) {
				c.file, c.on = name, w.On
				found = append(found, c)
			}
		}
	}
	if len(found) == 0 {
		x.about(workflowsDir, "workflow")(Fault, "no workflow plans or applies with tfseal", "tfseal init --uses OWNER/REPO@REF")
	}
	return found
}

func (x *examination) callersIn(where string, j job) (found []caller) {
	if reusable.MatchString(j.Uses) && j.ours() {
		secrets := mapping(j.Secrets)
		key := cmp.Or(secrets[keySecret], secrets["encryption-key"])
		if j.Secrets.Value == "inherit" {
			key = "${{ secrets." + keySecret + " }}"
		}
		return []caller{{where: where, with: j.With, permissions: j.Permissions, key: key}}
	}
	for _, s := range j.Steps {
		c := caller{where: where, with: s.With, permissions: j.Permissions, command: s.With["command"], key: s.With["encryption-key"]}
		if !s.ours() || c.command != "plan" && c.command != "apply" {
			continue
		}
		found = append(found, c)
		own, want := cmp.Or(j.Environment.Value, mapping(j.Environment)["name"]), c.environment()
		if c.applies() && c.approval() == "environment" && !isExpression(own+want) && !strings.EqualFold(own, want) {
			x.about(where, "environment")(Fault, "the job applies to "+want+" but does not wait for that environment", "Give the job this line: environment: "+want)
		}
	}
	return found
}

// mapping is empty for a node that is not one.
func mapping(n yaml.Node) (m map[string]string) {
	_ = n.Decode(&m)
	return m
}

func isExpression(value string) bool { return strings.Contains(value, "${{") }

// needs lists the permissions without which a run fails, or does not start.
func (c caller) needs() []string {
	needs := []string{"contents: read", "actions: read", "pull-requests: write", "statuses: write"}
	if c.applies() && c.approval() == "command" {
		needs[1] = "actions: write"
	}
	switch {
	case c.command != "":
		return needs
	case c.applies():
		return append(needs, "deployments: write", "id-token: write")
	default:
		return append(needs, "deployments: read", "id-token: write")
	}
}

// runsOn reports whether the workflow has a trigger, in any of the three ways to write `on`.
func (c caller) runsOn(event string) bool {
	return c.on.Value == event || slices.ContainsFunc(c.on.Content, func(n *yaml.Node) bool { return n.Value == event })
}

// followUps checks that a workflow for several roots can start its own next wave.
func (x *examination) followUps(c caller) {
	if c.command != "" || !c.applies() || c.with["working-directory"] != "" {
		return
	}
	var on struct {
		Dispatch struct{ Inputs map[string]yaml.Node } `yaml:"workflow_dispatch"`
	}
	_ = c.on.Decode(&on) // a list of triggers has no inputs
	var fix []string
	if _, declared := on.Dispatch.Inputs["follow-up"]; !declared {
		fix = append(fix, "Under on, add workflow_dispatch: {inputs: {follow-up: {description: Leave this empty.}}}")
	}
	if mapping(c.permissions)["actions"] != "write" && c.permissions.Value != "write-all" {
		fix = append(fix, "Under the job's permissions, set actions: write")
	}
	say := x.about(c.where, "follow-up runs")
	if len(fix) > 0 {
		say(Warning, "a root that waits for another's outputs is planned only when someone starts a run by hand", fix...)
		return
	}
	say(OK, "the workflow can start its next wave")
}

func (x *examination) permissions(c caller) {
	say := x.about(c.where, "permissions")
	if c.permissions.Value == "write-all" {
		say(Warning, "write-all is more than tfseal needs", append([]string{"Give the job these permissions:"}, c.needs()...)...)
		return
	}
	granted := mapping(c.permissions)
	missing := slices.DeleteFunc(c.needs(), func(need string) bool {
		scope, level, _ := strings.Cut(need, ": ")
		return granted[scope] == level || granted[scope] == "write" || c.permissions.Value == "read-all" && level == "read"
	})
	if len(missing) > 0 {
		say(Fault, "the job lacks "+strings.Join(missing, ", "), "Add them under the job's permissions.")
		return
	}
	say(OK, "the job has what tfseal needs")
}
