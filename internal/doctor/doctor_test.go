package doctor

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/internal/workflow"
)

// patient is a repository whose set-up is sound until a test spoils it.
type patient struct {
	t *testing.T
	Options
	workflow, settings string
	owners             string
	more               testrig.Files
	config             githubtest.Config
	environments       []githubtest.Environment
	recipient          string
	// secrets lists the environments that have the key. "" is the repository.
	secrets []string
	denied  string
}

func sound(t *testing.T) *patient {
	recipient, _ := newKey(t)
	return &patient{
		t: t, workflow: testrig.Read(t, testrig.Top(), "workflows", "one-root.yml"), recipient: recipient, secrets: []string{"production"},
		owners: "* @acme/platform", more: testrig.Files{},
		environments: []githubtest.Environment{{Name: "production", Reviewers: []string{"first", "second"}, PreventSelfReview: true, NoAdminBypass: true}},
	}
}

func newKey(t *testing.T) (string, bundle.Keys) {
	recipient, key, err := bundle.NewKey()
	must(t, err)
	keys, err := bundle.ParseKeys(key)
	must(t, err)
	return recipient, keys
}

func (p *patient) edit(pattern, with string) {
	edited := regexp.MustCompile(pattern).ReplaceAllLiteralString(p.workflow, with)
	if edited == p.workflow {
		p.t.Fatalf("nothing matches %s", pattern)
	}
	p.workflow = edited
}

func (p *patient) input(line string) { p.edit("    with:\n", "    with:\n      "+line+"\n") }

func (p *patient) examine() Report {
	hub := githubtest.New(p.config)
	for _, e := range p.environments {
		hub.SetEnvironment(e)
	}
	for _, environment := range p.secrets {
		hub.SetSecret(environment, keySecret)
	}
	if p.recipient != "" {
		hub.SetVariable(recipientVariable, p.recipient)
	}
	if p.denied != "" {
		hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: p.denied, Times: githubtest.Always})
	}
	hub.SetRole("maintainer", "admin")
	client, err := github.New(github.Options{Repository: hub.Repository(), Token: hub.Token("maintainer", nil), APIURL: hub.URL(), HTTP: hub.Client(), Sleep: hub.Sleep})
	must(p.t, err)
	top := p.t.TempDir()
	testrig.Write(p.t, top, testrig.Files{workflowsDir + "/terraform.yml": p.workflow, ".tfseal.yml": p.settings, "infra/main.tf": "", "CODEOWNERS": p.owners})
	testrig.Write(p.t, top, p.more)
	report, err := Examine(p.t.Context(), client, &flow.Checkout{Top: top, Dir: "."}, p.Options)
	must(p.t, err)
	return report
}

const steps = `
permissions: {contents: read, actions: read, pull-requests: write, statuses: write}
jobs:
  plan:
    steps:
      - uses: your-org/tfseal@v1
        with: {command: plan, encryption-recipient: "${{ vars.TFSEAL_RECIPIENT }}"}
  apply:
    environment: {name: Production}
    steps:
      - uses: your-org/tfseal/host@v1
        with: {command: apply, encryption-key: "${{ secrets.TFSEAL_KEY }}"}
`

func TestFindings(t *testing.T) {
	const twoEnvironments = "environments: [{name: dev, approval: none}, {name: production, approvers: [third]}]\nroots: [{path: infra, environments: [{name: dev, workspace: dev}, {name: production}]}]"
	for name, c := range map[string]struct {
		spoil func(*patient)
		want  string
	}{
		"sound":            {func(*patient) {}, ""},
		"no workflow":      {func(p *patient) { p.workflow = "on: push" }, "FAULT workflow"},
		"broken workflow":  {func(p *patient) { p.workflow = "jobs: [" }, "unknown workflow, FAULT workflow"},
		"a renamed copy":   {func(p *patient) { p.edit("your-org/tfseal", "acme/gate") }, ""},
		"steps":            {func(p *patient) { p.workflow = steps }, ""},
		"an unguarded job": {func(p *patient) { p.workflow = steps; p.edit("environment: .*", "") }, "FAULT environment"},
		"invalid settings": {func(p *patient) { p.settings = "rots: []" }, "FAULT settings"},
		"settings":         {func(p *patient) { p.settings = twoEnvironments }, "FAULT key, FAULT reviewers"},

		"a permission too weak": {func(p *patient) { p.edit("statuses: write", "statuses: read") }, "FAULT permissions"},
		"no permissions":        {func(p *patient) { p.edit(`(?s)    permissions:\n.*id-token: write\n`, "") }, "FAULT permissions"},
		"write-all":             {func(p *patient) { p.edit(`(?s)    permissions:\n.*id-token: write`, "    permissions: write-all") }, "warning permissions"},
		"command, cannot spend": {func(p *patient) { p.input("approval: command") }, "FAULT permissions"},
		"no follow-up runs":     {func(p *patient) { p.edit("working-directory: infra", "") }, "warning follow-up runs"},
		"follow-up runs":        {func(p *patient) { p.workflow = testrig.Read(p.t, testrig.Top(), "workflows/monorepo.yml") }, ""},
		"vendored": {func(p *patient) {
			p.edit("your-org/tfseal/.*", "./"+workflow.VendoredPath)
			files, err := workflow.Vendor(workflow.Source{Repository: "your-org/tfseal", Commit: strings.Repeat("a", 40)})
			must(p.t, err)
			for _, file := range files {
				p.more[file.Path] = string(file.Content)
			}
		}, ""},

		"no owners":                   {func(p *patient) { p.owners = "" }, "warning code owners"},
		"exact owners, from Windows":  {func(p *patient) { p.owners = "\uFEFF/.tfseal.yml @a\r\n/.github/ @a\r\n/CODEOWNERS @a\r\n" }, ""},
		"owners of one workflow":      {func(p *patient) { p.owners = "/.tfseal.yml @a\nterraform.yml @a\nCODEOWNERS @a" }, "warning code owners"},
		"a later line without owners": {func(p *patient) { p.owners += "\n*.yml" }, "warning code owners"},
		"the first file wins":         {func(p *patient) { p.more[".github/CODEOWNERS"] = "/docs/ @a" }, "warning code owners"},
		"broken owners":               {func(p *patient) { p.owners = "* platform" }, "unknown code owners"},

		"subjects forbidden":     {func(p *patient) { p.denied = "oidc" }, "unknown subjects"},
		"Azure in a merge queue": {func(p *patient) { p.edit("  push:", "  merge_group:\n  push:"); p.input("azure-plan-client-id: x") }, "warning merge queue"},
		"a subject too long for Google": {func(p *patient) {
			p.input("google-identity-provider: x")
			p.input("plan-environment: " + strings.Repeat("a", 100))
		}, "warning plan"},

		"a mistyped environment": {func(p *patient) { p.edit("environment: production", "environment: prod") }, "FAULT reviewers, FAULT key"},
		"an expression":          {func(p *patient) { p.edit("environment: production", "environment: ${{ inputs.to }}") }, "unknown environment"},
		"one more environment":   {func(p *patient) { p.Environment = "staging" }, "FAULT reviewers, FAULT key"},
		"environment forbidden":  {func(p *patient) { p.denied = "environments" }, "FAULT approval"},
		"no reviewers":           {func(p *patient) { p.environments[0].Reviewers = nil }, "FAULT reviewers"},
		"one reviewer":           {func(p *patient) { p.environments[0].Reviewers = []string{"first"} }, "warning reviewers"},
		"a team": {func(p *patient) {
			p.environments[0].Reviewers, p.environments[0].Teams = nil, []githubtest.Team{{Slug: "platform"}}
		}, ""},
		"approvers as an input":  {func(p *patient) { p.input("approvers: third, @fourth") }, "FAULT reviewers"},
		"self-review on":         {func(p *patient) { p.environments[0].PreventSelfReview = false }, "warning self-review"},
		"self-approval, blocked": {func(p *patient) { p.input("allow-self-approval: true") }, "FAULT self-review"},
		"bypass":                 {func(p *patient) { p.environments[0].NoAdminBypass = false }, "warning admin bypass"},
		"bypass, with the code":  {func(p *patient) { p.environments[0].NoAdminBypass = false; p.input("require-code: true") }, ""},
		"nobody approves":        {func(p *patient) { p.input("approval: none") }, "warning approval"},
		"a misspelt mode":        {func(p *patient) { p.input("approval: enviroment") }, "FAULT inputs"}, //nolint:misspell // on purpose

		"no variable":          {func(p *patient) { p.recipient = "" }, "FAULT encryption"},
		"no variable, private": {func(p *patient) { p.recipient, p.config.Private = "", true }, "FAULT encryption"},
		"no recipient":         {func(p *patient) { p.edit("encryption-recipient.*", "") }, "FAULT encryption"},
		"plaintext by choice":  {func(p *patient) { p.edit("encryption-recipient.*", "unsafe-allow-plaintext: true") }, "warning encryption"},
		"a key as recipient":   {func(p *patient) { p.recipient = "AGE-SECRET-KEY-1EXPOSED" }, "FAULT encryption"},
		"our key":              {func(p *patient) { p.recipient, p.Keys = newKey(p.t) }, ""},
		"another key":          {func(p *patient) { _, p.Keys = newKey(p.t) }, "FAULT encryption"},
		"key not passed":       {func(p *patient) { p.edit(`(?s)    secrets:.*`, "") }, "FAULT encryption"},
		"secrets inherited":    {func(p *patient) { p.edit(`(?s)    secrets:.*`, "    secrets: inherit") }, ""},
		"no secret":            {func(p *patient) { p.secrets = nil }, "FAULT key"},
		"a repository secret":  {func(p *patient) { p.secrets = []string{"production", ""} }, "warning key"},
		"secrets forbidden":    {func(p *patient) { p.denied = "secrets" }, "unknown key"},
		"variables forbidden":  {func(p *patient) { p.denied = "variables" }, "unknown encryption"},
	} {
		t.Run(name, func(t *testing.T) {
			p := sound(t)
			c.spoil(p)
			report := p.examine()
			var text strings.Builder
			must(t, report.Write(&text))
			var got []string
			for _, f := range report {
				if f.Level != OK {
					got = append(got, string(f.Level)+" "+f.Check)
				}
				if (f.Level == OK) != (f.Fix == "") || !strings.Contains(text.String(), f.Check) {
					t.Errorf("each finding is shown, and has a fix unless it is ok: %+v", f)
				}
			}
			if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" || strings.Contains(text.String(), "EXPOSED") {
				t.Errorf("%s\n%s", diff, &text)
			}
			if code := exit.Code(report.Err()); (code == exit.Usage) != strings.Contains(c.want, "FAULT") {
				t.Errorf("the exit code is %d", code)
			}
		})
	}
}

func TestSubjects(t *testing.T) {
	const ids = "repo:acme@7001/infra@700100"
	for name, c := range map[string]struct {
		change func(*patient)
		want   []string
	}{
		"by name": {func(*patient) {}, []string{
			"plan repo:acme/infra:pull_request", "plan repo:acme/infra:ref:refs/heads/main", "apply repo:acme/infra:environment:production",
		}},
		"with ids, in plan environments": {func(p *patient) { p.config.SubjectHasIDs = true; p.input(`plan-environment: "{0}:plan"`) }, []string{
			"plan " + ids + ":environment:production%3Aplan", "apply " + ids + ":environment:production",
		}},
		"of other claims": {func(p *patient) {
			p.config.SubjectClaims = []string{"context", "job_workflow_ref"}
			p.edit("  pull_request:\n", "")
		}, []string{
			"plan ref:refs/heads/main:job_workflow_ref:JOB_WORKFLOW_REF", "apply environment:production:job_workflow_ref:JOB_WORKFLOW_REF",
		}},
	} {
		p := sound(t)
		c.change(p)
		var got []string
		for _, f := range p.examine() {
			if f.Subject == subjectsHeading {
				got = append(got, f.Check+" "+f.Found)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestPublishedCallersHaveThePermissionsTheyNeed(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testrig.Top(), "workflows", "*.yml"))
	must(t, err)
	checked := 0
	for _, file := range files {
		p := sound(t)
		p.workflow = testrig.Read(t, file)
		for _, f := range p.examine() {
			if f.Check == "permissions" {
				if checked++; f.Level != OK {
					t.Errorf("%s: %s", file, f.Found)
				}
			}
		}
	}
	if checked < len(files)-2 { // drift.yml and unlock.yml neither save a plan nor apply one
		t.Errorf("only %d of %d callers were recognized", checked, len(files))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
