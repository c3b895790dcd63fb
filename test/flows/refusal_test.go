package flows_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/testing/githubtest"
	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// waiting is a pull request's run that has planned, and waits for approval.
type waiting struct {
	*scene
	pull int
	run  *runtest.Run
}

// refusal is something that goes wrong between the plan and the apply. Unless
// spoil has released the environment itself, the reviewer then approves.
type refusal struct {
	name  string
	spoil func(w waiting)
	code  int
	// outcome is the decision and the reason, and says the words that every report must hold.
	outcome, says string
}

func (w waiting) input(name, value string) {
	w.before("verify", func(step *runtest.Step) { step.Inputs[name] = value })
}

func (w waiting) replacePlan(change func(content files)) {
	plan := w.artifact(w.run, "tfplan-")
	content := w.unzip(plan)
	change(content)
	w.run.PutArtifact(plan.Name, w.zip(content))
}

func (w waiting) claims(edit func(*githubtest.Claims)) {
	w.before("verify", func(step *runtest.Step) { step.Job.EditClaims(edit) })
}

func (w waiting) reviewers(logins ...string) {
	w.Hub.SetEnvironment(githubtest.Environment{Name: "production", Reviewers: logins})
}

var beforeTerraform = []refusal{
	{"deleted artifact", func(w waiting) { w.Hub.DeleteArtifact(w.artifact(w.run, "tfplan-").ID) }, 41, "hold plan-digest", "was deleted"},
	{"truncated artifact", func(w waiting) {
		plan := w.artifact(w.run, "tfplan-")
		w.run.PutArtifact(plan.Name, plan.Zip[:len(plan.Zip)/2])
	}, 41, "hold plan-digest", "zip"},
	{"path that leaves its folder", func(w waiting) { w.replacePlan(func(c files) { c["../../../escaped"] = "x" }) }, 41, "hold plan-digest", "escaped"},
	{"edited manifest", func(w waiting) {
		w.replacePlan(func(c files) {
			c[bundle.ManifestFile] = strings.Replace(c[bundle.ManifestFile], `"author"`, `"nobody"`, 1)
		})
	}, 41, "hold plan-digest", "seal"},
	{"edited review", func(w waiting) { w.replacePlan(func(c files) { c[bundle.ReviewFile] += " " }) }, 41, "hold plan-digest", "review digest"},
	{"edited payload", func(w waiting) { w.replacePlan(func(c files) { c[bundle.SealedPayload] += "x" }) }, 41, "hold plan-digest", "payload digest"},
	{"no key", func(w waiting) { clear(w.EnvironmentSecrets) }, 41, "hold plan-digest", "key"},
	{"another key", func(w waiting) {
		_, key, err := bundle.NewKey()
		w.must(err)
		w.EnvironmentSecrets["production"]["TFSEAL_KEY"] = key
	}, 41, "hold plan-digest", "key"},
	{"edited source", func(w waiting) {
		w.before("verify", func(*runtest.Step) { testrig.Write(w.t, w.Workspace(), files{"infra/script.sh": "changed"}) })
	}, 42, "re-plan source-digest", "infra/script.sh"},
	{"administrator's bypass", func(w waiting) {
		w.Hub.SetRole("boss", "admin")
		w.must(w.run.Bypass("boss", "production", ""))
	}, 43, "hold approval", "no person approved"},
	{"author's approval", func(w waiting) {
		w.reviewers("author", "reviewer")
		w.must(w.run.Approve("author", "production", code(w.run)))
	}, 43, "hold approval", "author requested this change"},
	{"environment deleted", func(w waiting) {
		w.before("verify", func(*runtest.Step) { w.Hub.DeleteEnvironment("production") })
	}, 43, "hold approval", "no required reviewers"},
	{"reviewers removed", func(w waiting) { w.reviewers() }, 43, "hold approval", "no required reviewers"},
	{"another plan's code", func(w waiting) { w.must(w.run.Approve("reviewer", "production", "0123456789abcdef")) }, 43, "hold approval", "named another code"},
	{"not an approver", func(w waiting) { w.input("approvers", "lead") }, 43, "hold approval", "not among the approvers"},
	{"no falling back to approval none", func(w waiting) { w.input("approval", "none") }, 43, "hold approval", "approval mode"},
	{"approvals unreadable", func(w waiting) {
		w.Hub.Inject(githubtest.Fault{Kind: githubtest.ServerError, Match: "approvals", Times: githubtest.Always})
	}, 43, "hold approval", "approvals"},
	{"token for another environment", func(w waiting) { w.claims(func(c *githubtest.Claims) { c.Environment = "staging" }) }, 43, "hold approval", "OIDC"},
	{"token for no environment", func(w waiting) { w.claims(func(c *githubtest.Claims) { c.Environment = "" }) }, 43, "hold approval", "names no environment"},
	{"token for another run", func(w waiting) { w.claims(func(c *githubtest.Claims) { c.RunID = 7 }) }, 43, "hold approval", "run 7"},
	{"token for another repository", func(w waiting) { w.claims(func(c *githubtest.Claims) { c.Repository = "acme/other" }) }, 43, "hold approval", "acme/other"},
	{"newer head", func(w waiting) { w.Commit("extra", files{"README.md": "x"}) }, 44, "re-plan superseded", "live head"},
	{"closed", func(w waiting) { w.Hub.ClosePull(w.pull) }, 44, "re-plan superseded", "closed"},
	{"retargeted", func(w waiting) {
		w.Hub.Push("release", w.Hub.Tip("main"))
		w.Hub.Retarget(w.pull, "release")
	}, 44, "re-plan superseded", "release"},
	{"base changed the root", func(w waiting) { w.Commit("main", another("rival")) }, 44, "re-plan superseded", "infra/rival.tf"},
	{"base cannot be compared", func(w waiting) {
		w.Hub.Push("main", w.Hub.AddCommit(githubtest.Commit{Files: files{"README.md": "Another history."}}))
	}, 44, "re-plan superseded", "history was rewritten"},
	{"rejected, then approved", func(w waiting) {
		w.must(w.run.Reject("reviewer", "production", ""))
		w.run.Play().RerunFailed("author")
		w.must(w.run.Approve("reviewer", "production", code(w.run)))
	}, 44, "re-plan superseded", "rejected by reviewer"},
	{"another commit checked out", func(w waiting) {
		checkout := w.Checkout
		w.Checkout = func(dir, _ string, depth int) error { return checkout(dir, w.head(w.pull), depth) }
	}, 45, "hold revision", "checked-out commit"},
	{"another directory", func(w waiting) { w.Dir = testrig.TempDir(w.t) }, 46, "hold working-directory", "working directory"},
	{"another executable", func(w waiting) { w.Use(testrig.Find(w.t, testrig.OpenTofu)) }, 47, "hold executable", "executable digest"},
	{"no executable", func(w waiting) { w.input("terraform-path", "missing/terraform") }, 69, "hold missing-program", "missing/terraform"},
	{"eight days old", func(w waiting) { w.Hub.Advance(8 * 24 * time.Hour) }, 51, "re-plan expired", "time of apply"},
	{"older than the apply job allows", func(w waiting) {
		w.input("max-age", "1h")
		w.Hub.Advance(2 * time.Hour)
	}, 51, "re-plan expired", "time of apply"},
}

var afterInit = []refusal{
	{"another workspace", func(w waiting) {
		w.before("apply", func(step *runtest.Step) { step.Env["TF_WORKSPACE"] = "other" })
	}, 50, "hold workspace", "other"},
	{"another backend", func(w waiting) {
		w.before("apply", func(step *runtest.Step) { step.Inputs["backend-config"] = "path=" + w.States + "/other.tfstate" })
	}, 54, "hold backend", "other.tfstate"},
	{"state moved on", func(w waiting) { w.seed("infra") }, 56, "re-plan stale", "serial"},
	{"head moved during init", func(w waiting) {
		w.before("apply", func(*runtest.Step) {
			looks := 0
			w.Hub.Intercept(func(r githubtest.Request) githubtest.Kind {
				if r.Matches("GET /pulls/") {
					if looks++; looks == 2 {
						w.Commit("extra", files{"README.md": "x"})
					}
				}
				return ""
			})
		})
	}, 44, "re-plan superseded", "just before apply"},
	{"start cannot be recorded", func(w waiting) {
		w.before("apply", func(*runtest.Step) {
			w.Hub.Inject(githubtest.Fault{Kind: githubtest.Forbidden, Match: "POST statuses"})
		})
	}, 52, "hold already-used", "at the start"},
}

func (r refusal) check(t *testing.T) (*scene, *runtest.Step) {
	t.Helper()
	w := waiting{scene: example(t, "pull-request")}
	w.pull, w.run = w.proposed("extra")
	return w.scene, r.checkOn(w)
}

func (r refusal) checkOn(w waiting) *runtest.Step {
	w.t.Helper()
	r.spoil(w)
	state := w.state()
	if w.run.Waiting() != "" {
		w.must(w.run.Approve("reviewer", "production", ""))
	}
	decision, reason, _ := strings.Cut(r.outcome, " ")
	step := w.refused(w.run.Play(), r.code, decision, reason)
	w.equal("the state", w.state(), state)

	receipt := w.receipt(w.run)
	w.equal("the receipt's outcome", string(receipt.Decision)+" "+string(receipt.Reason), r.outcome)
	w.has("receipt-path", step.Outputs["receipt-path"], receipt.Digest[:16])
	failed := receipt.Checks.Failed()[0]
	for where, text := range map[string]string{"the log": step.Log, "the annotation": annotations(step, "error")} {
		w.has(where, text, r.says, reason, failed.Expected, strings.SplitN(failed.Actual, "\n", 2)[0], "Next: "+failed.Next)
	}
	for where, text := range map[string]string{"the summary": step.Summary, "the comment": w.comment(w.pull)} {
		w.has(where, strings.ReplaceAll(text, `\`, ""), r.says, reason, "| Expected | Found |", "**Next:**")
	}
	w.lacks("the comment's heading", strings.Split(w.comment(w.pull), "\n")[1], "SAFE")
	w.has("the required check", w.status(w.Hub.Parents(w.run.SHA)[1], oneRoot), "failure")
	return step
}

func TestRefusalBeforeTerraform(t *testing.T) {
	t.Parallel()
	for _, r := range beforeTerraform {
		t.Run(r.name, func(t *testing.T) {
			s, step := r.check(t)
			s.idle(step)
			s.equal("the step that refused", step.Name, "verify")
			if _, err := os.Stat(filepath.Join(s.Dir, "escaped")); err == nil {
				t.Error("a file left the artifact's folder")
			}
		})
	}
}

func TestRefusalAfterInit(t *testing.T) {
	t.Parallel()
	for _, r := range afterInit {
		t.Run(r.name, func(t *testing.T) {
			_, step := r.check(t)
			if started := slices.Contains(step.Processes, "apply"); !slices.Contains(step.Processes, "init") || started != (r.code == 56) {
				t.Errorf("Terraform ran %q", step.Processes)
			}
		})
	}
}

// The apply step trusts nothing that the verify step saw.
func TestApplyChecksAgainAfterVerify(t *testing.T) {
	s := example(t, "one-root", "before-apply", "echo '# edited' >>infra/main.tf")
	run := s.approve(s.play(onPush), "")
	s.exited(run.Step("verify"), 0)
	s.idle(s.refused(run, 42, "re-plan", "source-digest"))
	s.equal("the state", s.state(), "")
}

// A wrapper keeps its digest when the tool behind it changes.
func TestAnotherVersionBehindTheSameExecutable(t *testing.T) {
	w := waiting{scene: example(t, "pull-request")}
	link := filepath.Join(w.States, "real")
	testrig.Write(t, w.States, files{"terraform": "#!/bin/sh\nexec " + link + ` "$@"`})
	w.must(os.Symlink(testrig.Find(t, testrig.Terraform).Path, link))
	w.Inputs["terraform-path"] = filepath.Join(w.States, "terraform")
	w.pull, w.run = w.proposed("extra")
	old := testrig.Oldest(t, testrig.Terraform)
	refusal{spoil: func(w waiting) {
		w.must(os.Remove(link))
		w.must(os.Symlink(old.Path, link))
	}, code: 49, outcome: "hold version", says: old.Version}.checkOn(w)
}

// A plan job runs the pull request's code, and so can seal whatever it likes.
func TestResealedPlan(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		edit   func(m *record.Manifest, content files)
		code   int
		reason string
	}{
		{"another platform", func(m *record.Manifest, _ files) { m.Context.Platform = "plan9/arm" }, 48, "platform"},
		{"another repository", func(m *record.Manifest, _ files) { m.Origin.Repository = "acme/other" }, 45, "revision"},
		{"a review that hides a resource", func(m *record.Manifest, content files) {
			content[bundle.ReviewFile] = strings.ReplaceAll(content[bundle.ReviewFile], "service", "harmless")
			m.Contents.ReviewDigest = digest(content[bundle.ReviewFile])
		}, 55, "review"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := example(t, "one-root")
			planning := s.Start(nil, onPush)
			s.exited(s.planAlone(planning), 0)
			content := s.unzip(s.artifact(planning, "tfplan-"))
			summary, err := run.Read(strings.NewReader(s.unzip(s.artifact(planning, "tfset-"))["story.json"]))
			s.must(err)
			p := &summary.Plans[0]
			c.edit(p.Manifest, content)
			manifest, err := p.Manifest.Encode()
			s.must(err)
			content[bundle.ManifestFile], p.Seal = string(manifest), record.Digest(manifest)
			summary.Stages[0].Set, summary.Stages[0].Batches = record.NewSet([]string{p.Seal}, false), [][]string{{p.Seal}}
			var forged strings.Builder
			s.must(summary.Write(&forged))
			planning.PutArtifact("tfplan-production-infra-1-"+p.Seal[:16], s.zip(content))
			planning.PutArtifact("tfset-"+p.Seal[:16], s.zip(files{"story.json": forged.String()}))

			s.must(planning.Approve("reviewer", "production", ""))
			step := s.exited(s.applyAlone(planning, p.Seal), c.code, "decision", "hold", "reason", c.reason)
			if c.reason != "review" {
				s.idle(step)
			}
			s.equal("the state", s.state(), "")
		})
	}
}

// withoutRules hides .tfseal.yml from a job.
type withoutRules struct{ hub *githubtest.Server }

func (w withoutRules) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Path = strings.Replace(r.URL.Path, ".tfseal.yml", "missing.yml", 1)
	return w.hub.RoundTrip(r)
}

// The plan job seals a review that is true to looser rules, so making it again would pass.
func TestPlanSealedUnderLooserRules(t *testing.T) {
	s := newScene(t, private, merged(infra(resource("database", "rows")), files{".tfseal.yml": holdsData}), "one-root")
	s.seed("infra")
	s.Commit("main", infra(""))
	planning := s.Start(nil, onPush)
	s.before("plan", func(step *runtest.Step) { step.System.HTTP = &http.Client{Transport: withoutRules{s.Hub}} })
	plan := s.exited(s.planAlone(planning), 0, "verdict", "care")
	s.must(planning.Approve("reviewer", "production", ""))
	step := s.exited(s.applyAlone(planning, plan.Outputs["seal"]), 55, "decision", "re-plan", "reason", "review")
	s.has("the log", step.Log, "terraform_data is not a stateful type")
	s.idle(step)
}

func TestForksPlanIsRefusedByTheGateItself(t *testing.T) {
	s := example(t, "one-root")
	head := s.Commit("elsewhere", another("extra"))
	planning := s.Start(nil, onPull(s.Hub.OpenPull(githubtest.Pull{Author: "stranger", Head: "theirs", HeadSHA: head, Fork: true})))
	// The fork's own copy of the plan job does not stop at a fork.
	s.before("plan", func(step *runtest.Step) {
		var event map[string]jsontext.Value
		s.must(json.Unmarshal([]byte(testrig.Read(t, step.Env["GITHUB_EVENT_PATH"])), &event))
		var pull struct {
			Head struct {
				Repo struct {
					ID int64 `json:"id"`
				} `json:"repo"`
			} `json:"head"`
		}
		s.must(json.Unmarshal(event["pull_request"], &pull))
		step.Env["GITHUB_REPOSITORY_ID"] = strconv.FormatInt(pull.Head.Repo.ID, 10)
	})
	seal := s.exited(s.planAlone(planning), 0).Outputs["seal"]
	s.must(planning.Approve("reviewer", "production", ""))
	s.has("the log", s.exited(s.applyAlone(planning, seal), 45, "reason", "revision").Log, "a fork's code")
}

func TestSealOfAnotherRun(t *testing.T) {
	s := example(t, "one-root")
	first, second := s.Start(nil, onPush), s.Start(nil, onPush)
	seal := s.planAlone(first).Outputs["seal"]
	s.must(second.Approve("reviewer", "production", seal))
	s.idle(s.exited(s.applyAlone(second, seal), 41, "reason", "plan-digest"))

	for _, a := range first.Artifacts() {
		second.PutArtifact(a.Name, a.Zip)
	}
	s.idle(s.exited(s.applyAlone(second, seal), 45, "reason", "revision"))
	s.equal("the state", s.state(), "")
}

func TestPreviewNeverApplies(t *testing.T) {
	s := example(t, "one-root")
	_, run := s.proposed("extra")
	s.must(run.Approve("reviewer", "production", ""))
	seal := digest(s.unzip(s.artifact(run, "tfplan-"))[bundle.ManifestFile])
	step := s.exited(s.applyAlone(run, seal), 43, "reason", "approval")
	s.idle(step)
	s.has("the log", step.Log, "preview")
}

func TestAppliedPlanIsNeverAppliedAgain(t *testing.T) {
	s := example(t, "pull-request")
	pull, run := s.proposed("extra")
	s.applied(s.approve(run, ""))
	state := s.state()

	run.Rerun("author", func(j *runtest.Job) bool { return j.ID == "apply-1" })
	s.idle(s.refused(s.approve(run.Play(), code(run)), 52, "re-plan", "already-used"))
	s.equal("the state", s.state(), state)
	s.count("receipts", len(s.receipts(run)), 2)
	s.has("the comment", s.comment(pull), "## ✅ Applied")
	s.has("the required check", s.status(s.head(pull), oneRoot), "success")
}

func TestJobWithoutOIDCTokenApplies(t *testing.T) {
	t.Parallel()
	apply := func(t *testing.T, job githubtest.JobSpec, code int, output, value string) {
		s := example(t, "one-root")
		run := s.Start(nil, onPush)
		seal := s.planAlone(run).Outputs["seal"]
		s.must(run.Approve("reviewer", "production", ""))
		step := s.exited(run.Alone(job, "", "command", "apply", "seal", seal, "encryption-key", s.Key), code, output, value)
		if code != 0 {
			s.idle(step)
		}
	}
	// The input says production, and GitHub's signature says that the job is in no environment.
	t.Run("a token for no environment", func(t *testing.T) { apply(t, githubtest.JobSpec{}, 43, "reason", "approval") })
	least := githubtest.Permissions{"contents": "read", "actions": "read", "pull-requests": "read", "statuses": "write"}
	t.Run("no token", func(t *testing.T) {
		apply(t, githubtest.JobSpec{Environment: "production", Permissions: least}, 0, "decision", "apply")
	})
}
