// Package workflow generates the reusable workflows from the table of options:
// tfseal's own copies, and those that `tfseal init --vendor` writes into a
// user's repository.
package workflow

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"text/template"
)

// The reusable workflows, by the names of their files.
const (
	Terraform = "terraform"
	Drift     = "drift"
	Unlock    = "unlock"
)

// VendoredPath is where Vendor puts the main workflow.
const VendoredPath = ".github/workflows/tfseal.yml"

// stages is how many environments one run can apply.
const stages = 5

// File is a workflow's file. Its path is slash-separated and relative to the top of a repository.
type File struct {
	Path    string
	Content []byte
}

// Source says where a vendored workflow gets the action.
type Source struct {
	Repository string // OWNER/REPO
	Commit     string
	Runtime    string // container, the default, or host
}

// Reusable returns the workflows as tfseal's own repository has them.
func Reusable() ([]File, error) {
	return render(Source{Runtime: "container"}, func(name string) string { return ".github/workflows/" + name + ".yml" })
}

var (
	repositoryForm = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+$`)
	commitForm     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	vendoredHeader = regexp.MustCompile("^\uFEFF?# Written by `tfseal init --vendor` from (\\S+)@(\\S+) for the (\\w+) runtime")
)

// Vendor returns the workflows for a user's repository. They use the action at
// a pinned commit, and do not check tfseal out.
func Vendor(from Source) ([]File, error) {
	from.Runtime = cmp.Or(from.Runtime, "container")
	switch {
	case !repositoryForm.MatchString(from.Repository):
		return nil, fmt.Errorf("the repository must be OWNER/REPO, not %q", from.Repository)
	case !commitForm.MatchString(from.Commit):
		return nil, fmt.Errorf("the commit must be 40 lower-case hex digits, not %q", from.Commit)
	case from.Runtime != "container" && from.Runtime != "host":
		return nil, fmt.Errorf("the runtime must be container or host, not %q", from.Runtime)
	}
	return render(from, vendoredPath)
}

func vendoredPath(name string) string {
	if name == Terraform {
		return VendoredPath
	}
	return ".github/workflows/tfseal-" + name + ".yml"
}

// ParseVendored returns the source of a file that Vendor made, and false for any other file.
func ParseVendored(content []byte) (Source, bool) {
	found := vendoredHeader.FindStringSubmatch(string(content))
	if found == nil {
		return Source{}, false
	}
	return Source{Repository: found[1], Commit: found[2], Runtime: found[3]}, true
}

//go:embed *.tmpl
var templateFiles embed.FS

func render(from Source, path func(name string) string) ([]File, error) {
	templates, err := template.New("").Delims("<%", "%>").ParseFS(templateFiles, "*.tmpl")
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range []string{Terraform, Drift, Unlock} {
		var content bytes.Buffer
		if err := templates.ExecuteTemplate(&content, name+".tmpl", view{Source: from, name: name}); err != nil {
			return nil, err
		}
		files = append(files, File{path(name), content.Bytes()})
	}
	return files, nil
}

// view is what the templates see.
type view struct {
	Source
	name string
	// Phase is plan or apply, and Receipts the expression for a job's receipts.
	Phase, Receipts string
}

func (v view) Vendored() bool { return v.Commit != "" }

func (v view) Applies() bool { return v.name == Terraform }

// Anchor names a step that the apply jobs repeat. actionlint reports an anchor that nothing uses.
func (v view) Anchor(name string) string {
	if v.Applies() {
		return "&" + name + "\n        "
	}
	return ""
}

func (v view) In(phase string) view {
	v.Phase = phase
	return v
}

func (v view) Archiving(receipts string) view {
	v.Receipts = receipts
	return v
}

// Action is what a step's `uses` says to run tfseal.
func (v view) Action() string {
	if v.Runtime == "host" {
		return v.uses("/host")
	}
	return v.uses("")
}

// Part is what a step's `uses` says to run one of the composite actions.
func (v view) Part(name string) string { return v.uses("/.github/actions/" + name) }

func (v view) uses(folder string) string {
	if v.Vendored() {
		return v.Repository + folder + "@" + v.Commit
	}
	return "./.tfseal-action" + folder
}

func (v view) Inputs() []Input {
	inputs := Inputs(v.name)
	for i := range inputs {
		if inputs[i].Name == "runtime" {
			inputs[i].Default = v.Runtime
		}
	}
	return inputs
}

func (v view) Secrets() (secrets []Secret) {
	for _, s := range Secrets {
		if s.In(v.name) && (s.Name != "action-token" || !v.Vendored()) {
			secrets = append(secrets, s)
		}
	}
	return secrets
}

func (view) Outputs() []Output { return Outputs }

// Reported lists the outputs that the report job hands on unchanged.
func (view) Reported() []string {
	return []string{"changes", "to-add", "to-change", "to-destroy", "verdict", "comment-url", "outputs"}
}

type stage struct {
	Index      int
	Job, After string
}

func (view) Stages() (all []stage) {
	after := "report"
	for i := range stages {
		job := fmt.Sprintf("apply-%d", i+1)
		all = append(all, stage{i, job, after})
		after = job
	}
	return all
}
