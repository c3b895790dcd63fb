package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/artifact"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

const resultFile = "result.json"

// result is what a plan job tells report about one root. It is stored beside the
// manifest and the review, and spares report the download of every payload.
type result struct {
	run.Plan
	// Order is the id of the order that it answers.
	Order string `json:"order"`
	// MayNeedUpstream is set for a failure that an upstream root's apply could cure.
	MayNeedUpstream bool `json:"may_need_upstream,omitzero"`
	// State identifies the root's state, and Resources counts what a removed root has in it.
	State     string `json:"state,omitempty"`
	Resources int    `json:"resources,omitzero"`
}

// staticErrors start the summaries of errors in the configuration itself, which no apply cures.
var staticErrors = []string{"Reference to undeclared", "Unsupported argument", "Unsupported block type", "Missing required argument", "No value for required variable", "Invalid resource type"}

func failedResult(t task, err error) result {
	r := result{Plan: run.Plan{Root: t.root(), Failure: err.Error()}}
	if failure, ok := errors.AsType[*flow.Error](err); ok {
		r.Diagnostics = shown(failure.Diagnostics, t.Work.Policy.Details)
	}
	tool, ok := errors.AsType[*terraform.Error](err)
	static := slices.ContainsFunc(r.Diagnostics, func(d record.Diagnostic) bool {
		return d.IsError() && slices.ContainsFunc(staticErrors, func(start string) bool { return strings.HasPrefix(d.Summary, start) })
	})
	r.MayNeedUpstream = errors.Is(err, flow.ErrUpstreamMissing) || ok && tool.Command == "plan" && tool.ExitCode == 1 && tool.Lock == nil && !static
	return r
}

// shown keeps of the tool's diagnostics what a comment may show, since no more may be uploaded in clear.
func shown(diagnostics []record.Diagnostic, details review.Details) []record.Diagnostic {
	const most, longest = 20, 2000
	kept := slices.Clone(diagnostics)
	slices.SortStableFunc(kept, func(a, b record.Diagnostic) int { return strings.Compare(a.Severity, b.Severity) })
	kept = kept[:min(len(kept), most)]
	for i, d := range kept {
		kept[i].Detail = ""
		if details == review.Values {
			kept[i].Detail = strings.ToValidUTF8(d.Detail[:min(len(d.Detail), longest)], "")
		}
	}
	return kept
}

// rootArtifact names an artifact about one root in this attempt.
func rootArtifact(j *job, prefix string, root record.Root, id string) string {
	name := root.Name
	if name == "." || name == "" {
		name = "root"
	}
	return prefix + artifact.Name(root.Environment, name, strconv.Itoa(j.gh.Attempt), id)
}

func resultPrefix(o *order, root record.Root) string {
	return store.Result + o.ID + "-" + root.Key() + "-"
}

func putResult(ctx context.Context, j *job, o *order, r result, dir string) error {
	r.Order, r.Seal, r.Manifest, r.Review = o.ID, "", nil, nil
	if err := bundle.WriteFile(filepath.Join(dir, resultFile), func(w io.Writer) error { return json.MarshalWrite(w, r) }); err != nil {
		return err
	}
	name := resultPrefix(o, r.Root) + strconv.Itoa(j.gh.Attempt)
	return j.store.Put(ctx, name, j.in.RetentionDays, dir, resultFile, bundle.ManifestFile, bundle.ReviewFile)
}

// getResult reads the latest attempt's plan of a root. What is missing or does
// not fit the order is a failure, never a root without changes.
func getResult(ctx context.Context, j *job, o *order, artifacts store.List, t task) result {
	r, err := readResult(ctx, j, o, artifacts, t)
	if err != nil {
		return result{Plan: run.Plan{Root: t.root(), Failure: "There is no usable plan: " + err.Error() + "."}}
	}
	return r
}

func readResult(ctx context.Context, j *job, o *order, artifacts store.List, t task) (result, error) {
	const rerun = ". Read the plan job's log, then re-run it"
	prefix := resultPrefix(o, t.root())
	attempt := func(a store.Artifact) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(a.Name, prefix))
		return n
	}
	found := artifacts.Matching(prefix, "")
	if len(found) == 0 {
		return result{}, errors.New("its job left no result" + rerun)
	}
	dir, err := j.store.Get(ctx, slices.MaxFunc(found, func(a, b store.Artifact) int { return attempt(a) - attempt(b) }))
	if err != nil {
		return result{}, fmt.Errorf("%w%s", err, rerun)
	}
	defer os.RemoveAll(dir)
	r, err := openResult(dir, o, t)
	if err == nil && r.Manifest != nil {
		_, err = artifacts.Find(r.Artifact)
	}
	if err != nil {
		return result{}, fmt.Errorf("%w%s", err, rerun)
	}
	if r.Manifest == nil {
		return r, nil
	}
	want := &record.Manifest{Source: record.Source{CheckoutSHA: o.Run.CheckoutSHA}, Context: record.Context{RelativeDirectory: t.Work.Config.Dir}}
	o.fill(want, t, len(r.Review.Outputs) > 0)
	return r, refusal(gate.AsOrdered(want, r.Manifest, r.Review.Verdict)...)
}

func openResult(dir string, o *order, t task) (result, error) {
	var stored result
	data, err := bundle.ReadRecord(filepath.Join(dir, resultFile))
	if err != nil || json.Unmarshal(data, &stored) != nil {
		return result{}, errors.New("its result is unreadable")
	}
	// No seal ties a plan without changes to its root, which would count as in step.
	if stored.Order != o.ID || stored.Root.Key() != t.root().Key() {
		return result{}, errors.New("its result was replaced by that of another root or run")
	}
	// The plan job has no say in the rest.
	r := stored
	r.Plan = run.Plan{
		Root: t.root(), Failure: stored.Failure, Changes: stored.Changes, Warnings: stored.Warnings, Diagnostics: stored.Diagnostics, Artifact: stored.Artifact,
		Outputs: stored.Outputs,
	}
	switch {
	case r.Failure != "" || t.Probe:
		r.Changes = false
		return r, nil
	case !r.Changes:
		r.Review, err = readUnchanged(dir)
		return r, err
	}
	b, err := bundle.Open(dir)
	if err != nil {
		return r, err
	}
	r.Seal, r.Manifest = b.Seal, b.Manifest
	r.Review, err = b.Review()
	return r, err
}

func readUnchanged(dir string) (*review.Review, error) {
	f, err := os.Open(filepath.Join(dir, bundle.ReviewFile))
	if err != nil {
		return nil, errors.New("its result holds no review")
	}
	defer f.Close()
	r, err := review.Parse(f)
	if err == nil && r.Changes {
		err = errors.New("its result says that nothing changes, and its review that something does")
	}
	return r, err
}
