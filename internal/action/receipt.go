package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/ledger"
	"github.com/tfseal/tfseal/internal/store"
	"github.com/tfseal/tfseal/pkg/record"
)

const (
	receiptFile = "receipt.json"
	errorsFile  = "errors.json"
)

// filed is the outcome of one plan.
type filed struct {
	*record.Receipt
	// path is the receipt's in the workspace, if it was written there.
	path string
	// executed is false only if it is certain that nothing was changed.
	executed bool
	// diagnostics are those of the tool's that a comment may show.
	diagnostics []record.Diagnostic
}

// file keeps and shows an outcome, the quickest ways first, since a cancelled
// job has only seconds. None of them can change the outcome.
func (a *applying) file(ctx context.Context, o flow.Outcome, b *bundle.Bundle) filed {
	r := filed{Receipt: o.Receipt, executed: o.Executed}
	r.Job, r.Mode = a.self(), cmp.Or(r.Mode, a.in.Approval)
	switch {
	case r.Root.Name != "":
		r.diagnostics = shown(o.Diagnostics, b.Manifest.Contents.Policy.Details)
	case a.summary != nil:
		r.Root = a.summary.Plan(r.Seal).Root
	default:
		r.Root.Environment = a.environment()
	}
	if r.ExitCode == 0 && r.Execution == nil {
		a.runner.Print(comment.Text(r.Receipt))
		return r
	}
	data, encodeErr := r.Encode()
	a.tolerate("write the receipt", encodeErr)
	name := rootArtifact(a.job, store.Receipt, r.Root, record.Code(r.Digest))
	if encodeErr == nil {
		var err error
		r.path, err = saveReceipt(a.job, name, data)
		a.tolerate("write the receipt to the workspace", err)
	}
	a.runner.Print(comment.Text(r.Receipt))
	if r.ExitCode != 0 {
		a.runner.Error(actions.Annotation{Title: comment.Headline(r.Receipt), Message: comment.Failures(r.Receipt)})
	}
	a.tolerate("write the job summary", a.runner.Summary(comment.Receipt(r.Receipt)))
	if encodeErr == nil {
		a.tolerate("keep the receipt", putReceipt(ctx, a.job, name, data, r.Receipt, b))
	}
	if r.ExitCode != 0 && len(r.diagnostics) > 0 {
		// These are for conclude's comment, and so need not last as long as the receipt.
		a.tolerate("hand the errors on", a.store.PutFile(ctx, store.Errors+record.Code(r.Digest), a.in.RetentionDays, errorsFile, func(w io.Writer) error {
			return json.MarshalWrite(w, r.diagnostics)
		}))
	}
	return r
}

// saveReceipt writes through os.Root, since a link in the checkout could lead anywhere.
func saveReceipt(j *job, name string, data []byte) (string, error) {
	workspace, err := os.OpenRoot(j.gh.Workspace)
	if err != nil {
		return "", err
	}
	defer workspace.Close()
	file := path.Join(flow.OutputDir, "receipts", name+".json")
	if err := errors.Join(workspace.MkdirAll(path.Dir(file), 0o755), workspace.WriteFile(file, data, 0o644)); err != nil {
		return "", err
	}
	return file, nil
}

// putReceipt uploads a receipt with the review that was shown, which outlives the plan's artifact that way.
func putReceipt(ctx context.Context, j *job, name string, data []byte, r *record.Receipt, b *bundle.Bundle) error {
	dir, err := j.store.NewDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if m, _, err := r.Sealed(); err == nil {
		if shown := filepath.Join(b.Dir, bundle.ReviewFile); bundle.DigestFile(shown).Value == m.Contents.ReviewDigest {
			j.tolerate("keep the review with the receipt", os.Rename(shown, filepath.Join(dir, bundle.ReviewFile)))
		}
	}
	if err := os.WriteFile(filepath.Join(dir, receiptFile), data, 0o600); err != nil {
		return err
	}
	return j.store.Put(ctx, name, j.in.ReceiptRetentionDays, dir, receiptFile, bundle.ReviewFile)
}

// rescue uploads a state that the backend did not take. It is left in clear only
// where the plan was, which holds the same secrets.
func rescue(ctx context.Context, j *job, m *record.Manifest, state []byte) (string, error) {
	to, entry := flow.Recipients(j.in), "errored.tfstate"
	if len(to) > 0 {
		entry += ".age"
	} else if m.Contents.Encrypted {
		return "", errors.New("there is no key to encrypt it to")
	}
	name := rootArtifact(j, store.State, m.Root, ledger.Nonce())
	err := j.store.PutFile(ctx, name, j.in.ReceiptRetentionDays, entry, func(w io.Writer) error {
		return bundle.Encrypt(w, to, func(w io.Writer) error {
			_, err := w.Write(state)
			return err
		})
	})
	return fmt.Sprintf("%s in the artifact %s", entry, name), err
}

// applyOutputs gives the gravest decision and the worst of each conclusion.
func applyOutputs(j *job, receipts []filed) error {
	if len(receipts) == 0 {
		return j.outputs("admitted", "false")
	}
	var checks record.Checks
	var files []string
	all := record.Conclusions{Completed: record.Yes, IntentExecuted: record.Yes, Converged: record.Yes}
	exported := exports{}
	for _, r := range receipts {
		checks = append(checks, r.Checks...)
		exported.addApplied(r.Receipt)
		if r.path != "" {
			files = append(files, r.path)
		}
		all.Completed = worse(all.Completed, r.Conclusions.Completed)
		all.IntentExecuted = worse(all.IntentExecuted, r.Conclusions.IntentExecuted)
		all.Converged = worse(all.Converged, r.Conclusions.Converged)
	}
	if err := exported.set(j); err != nil {
		return err
	}
	var digest string
	if m, _, err := receipts[0].Sealed(); err == nil && len(receipts) == 1 {
		digest = m.Contents.PlanDigest
	}
	decision, reason := checks.Decide()
	admitted := slices.ContainsFunc(receipts, func(r filed) bool { return r.ExitCode == 0 })
	return j.outputs("admitted", strconv.FormatBool(admitted), "decision", string(decision), "reason", string(reason), "receipt-path", strings.Join(files, "\n"), "plan-digest", digest,
		"apply-completed", string(all.Completed), "intent-executed", string(all.IntentExecuted), "converged", string(all.Converged))
}

func worse(a, b record.Answer) record.Answer {
	if a == record.No || b == record.Yes {
		return a
	}
	return b
}
