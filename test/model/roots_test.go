package model_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/testing/faketool"
)

// layout is the shape of the repository and its workflow.
type layout string

const (
	standalone layout = "one root, in a plan job and an apply job"
	oneRoot    layout = "one root, in the reusable workflow"
	twoRoots   layout = "two roots under one approval"
	promotion  layout = "staging, then production"
	monorepo   layout = "many roots that depend on each other"
)

// environments are in the order of promotion.
var environments = []string{"dev", "staging", "production"}

func rankOf(environment string) int { return slices.Index(environments, environment) }

// root is a folder with one state.
type root struct {
	name, environment string
	// reads names the roots whose outputs it uses, all of which come before it in setup.roots.
	reads []string
	// relays is set if its own output is made from theirs.
	relays bool
}

// fixedRoots are those of every layout but monorepo.
var fixedRoots = map[layout][]root{
	standalone: {{name: "app", environment: "production"}},
	oneRoot:    {{name: "app", environment: "production"}},
	twoRoots:   {{name: "net", environment: "production"}, {name: "app", environment: "production"}},
	promotion:  {{name: "net", environment: "staging"}, {name: "app", environment: "production"}},
}

// drawRoots makes a graph. Now and then a root reads one in a later environment.
func drawRoots(d dice) (roots []root) {
	rank := d.below(len(environments))
	for _, name := range []string{"dns", "net", "db", "web", "app"}[2-d.below(3):] {
		rank = min(rank+pick(d, 0, 0, 1), len(environments)-1)
		r := root{name: name, environment: environments[rank], relays: d.oneIn(2)}
		if d.oneIn(12) {
			r.environment = pick(d, environments...)
		}
		for _, earlier := range roots {
			if d.below(5) >= 3 {
				r.reads = append(r.reads, earlier.name)
			}
		}
		roots = append(roots, r)
	}
	return roots
}

func (s setup) root(name string) root {
	return s.roots[slices.IndexFunc(s.roots, func(r root) bool { return r.name == name })]
}

func (s setup) readersOf(name string) []root {
	return slices.DeleteFunc(slices.Clone(s.roots), func(r root) bool { return !slices.Contains(r.reads, name) })
}

// withAllAhead returns a root and every root that it may have to wait for.
func (s setup) withAllAhead(name string) []string {
	all := []string{name}
	for i := 0; i < len(all); i++ {
		r := s.root(all[i])
		for _, other := range s.roots {
			ahead := slices.Contains(r.reads, other.name) || rankOf(other.environment) < rankOf(r.environment)
			if ahead && !slices.Contains(all, other.name) {
				all = append(all, other.name)
			}
		}
	}
	return all
}

func (s setup) configFile() string {
	text := "environments:\n"
	for _, name := range environments {
		text += fmt.Sprintf("  - {name: %s, approval: %s}\n", name, s.modeOf(name))
	}
	text += "roots:\n"
	for _, r := range s.roots {
		text += fmt.Sprintf("  - {path: %s, environment: %s, depends-on: [%s]}\n", r.name, r.environment, strings.Join(r.reads, ", "))
	}
	return text
}

func fileOf(root string) string { return root + "/main.tf" }

const databaseAddress = "aws_db_instance.orders"

var database = faketool.Resource("aws_db_instance", "orders", "small")

func (s setup) firstConfiguration(r root) string {
	text, output := faketool.Resource("terraform_data", "service", "version 0")+database, "id 0"
	for _, name := range r.reads {
		text += faketool.RemoteState(name) + faketool.Resource("terraform_data", name, faketool.Reference(name, "id"))
		if r.relays {
			output += " " + faketool.Reference(name, "id")
		}
	}
	if len(s.readersOf(r.name)) > 0 {
		text += faketool.Output("id", output)
	}
	return text
}

// edit is what a commit does, to one root or to all.
type edit struct{ does, root string }

const (
	changesResource = "changes a resource"
	changesOutput   = "changes a resource and an output"
	addsOutput      = "adds an output and its readers"
	dropsDatabase   = "changes a resource and drops the database"
)

var (
	editApp      = edit{changesResource, "app"}
	editAll      = edit{changesResource, "every root"}
	editReadme   = edit{"edits", "the README"}
	dropDatabase = edit{dropsDatabase, "app"}
)

func (e edit) String() string { return e.does + " in " + e.root }

var (
	resourceVersion = regexp.MustCompile(`version \d+`)
	outputVersion   = regexp.MustCompile(`id \d+`)
)

// files returns those that an edit changes in a commit.
func (w *world) files(parent string, e edit) map[string]string {
	w.edits++
	if e == editReadme {
		return map[string]string{"README.md": fmt.Sprint(w.edits)}
	}
	tree, files := w.hub.Tree(parent), map[string]string{}
	for _, r := range w.roots {
		if e.root != r.name && e.root != editAll.root {
			continue
		}
		text := resourceVersion.ReplaceAllString(tree[fileOf(r.name)], fmt.Sprint("version ", w.edits))
		text = strings.Replace(text, database, "", 1)
		if e.does != dropsDatabase {
			text += database
		}
		switch name := fmt.Sprint("new", w.edits); e.does {
		case changesOutput:
			text = outputVersion.ReplaceAllString(text, fmt.Sprint("id ", w.edits))
		case addsOutput:
			text += faketool.Output(name, "new")
			for _, reader := range w.readersOf(r.name) {
				files[fileOf(reader.name)] = tree[fileOf(reader.name)] + faketool.Resource("terraform_data", name, faketool.Reference(r.name, name))
			}
		}
		files[fileOf(r.name)] = text
	}
	return files
}
