package hub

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
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github/actions"
	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/record"
)

const receiptFile = "receipt.json"

// filed is a receipt, and its path in the workspace if it was written there.
type filed struct {
	*record.Receipt
	path string
}

// file keeps and shows an outcome, the quickest ways first, since a cancelled
// job has only seconds. None of them can change the outcome.
func (a *applying) file(ctx context.Context, w *witness, o flow.Outcome, b *bundle.Bundle) filed {
	r := filed{Receipt: o.Receipt}
	r.Job, r.Mode = a.self(), cmp.Or(r.Mode, a.in.Approval)
	if r.Root.Name == "" {
		if r.Root = (record.Root{Environment: a.environment()}); a.story != nil {
			r.Root = a.story.Plan(r.Seal).Root
		}
	}
	if r.ExitCode == 0 && r.Execution == nil {
		a.runner.Print(story.Text(r.Receipt))
		return r
	}
	data, encodeErr := r.Encode()
	name := a.rootArtifact(receiptPrefix, r.Root, record.Code(r.Digest))
	if err := encodeErr; err != nil {
		a.tolerate("write the receipt", err)
	} else {
		r.path, err = a.saveReceipt(name, data)
		a.tolerate("write the receipt to the workspace", err)
	}
	a.runner.Print(story.Text(r.Receipt))
	if r.ExitCode != 0 {
		a.runner.Error(actions.Annotation{Title: story.Headline(r.Receipt), Message: story.Failures(r.Receipt)})
	}
	a.tolerate("write the job summary", a.runner.Summary(story.Receipt(r.Receipt)))
	a.tolerate("record the outcome in the commit's statuses", w.close(ctx, o))
	if encodeErr == nil {
		a.tolerate("keep the receipt", a.putReceipt(ctx, name, data, r.Receipt, b))
	}
	return r
}

// saveReceipt writes through os.Root, since a link in the checkout could lead anywhere.
func (j *job) saveReceipt(name string, data []byte) (string, error) {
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
func (j *job) putReceipt(ctx context.Context, name string, data []byte, r *record.Receipt, b *bundle.Bundle) error {
	dir, err := j.scratch()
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
	return j.put(ctx, name, j.in.ReceiptRetentionDays, dir, receiptFile, bundle.ReviewFile)
}

// rescue uploads a state that the backend did not take. It is left in clear only
// where the plan was, which holds the same secrets.
func (j *job) rescue(ctx context.Context, m *record.Manifest, state []byte) (string, error) {
	to, entry := slices.Concat(j.in.Recipients, j.in.Keys.Recipients()), "errored.tfstate"
	if len(to) > 0 {
		entry += ".age"
	} else if m.Contents.Encrypted {
		return "", errors.New("there is no key to encrypt it to")
	}
	name := j.rootArtifact(statePrefix, m.Root, journal.Nonce())
	err := j.putFile(ctx, name, j.in.ReceiptRetentionDays, entry, func(w io.Writer) error {
		return bundle.Encrypt(w, to, func(w io.Writer) error {
			_, err := w.Write(state)
			return err
		})
	})
	return fmt.Sprintf("%s in the artifact %s", entry, name), err
}

// applyOutputs gives the gravest decision and the worst of each conclusion.
func (j *job) applyOutputs(receipts []filed) error {
	var checks record.Checks
	var files []string
	all := record.Conclusions{Completed: record.Yes, IntentExecuted: record.Yes, Converged: record.Yes}
	for _, r := range receipts {
		if checks = append(checks, r.Checks...); r.path != "" {
			files = append(files, r.path)
		}
		all.Completed = worse(all.Completed, r.Conclusions.Completed)
		all.IntentExecuted = worse(all.IntentExecuted, r.Conclusions.IntentExecuted)
		all.Converged = worse(all.Converged, r.Conclusions.Converged)
	}
	var digest string
	if m, _, err := receipts[0].Sealed(); err == nil && len(receipts) == 1 {
		digest = m.Contents.PlanDigest
	}
	decision, reason := checks.Decide()
	return j.outputs("decision", string(decision), "reason", string(reason), "receipt-path", strings.Join(files, "\n"), "plan-digest", digest,
		"apply-completed", string(all.Completed), "intent-executed", string(all.IntentExecuted), "converged", string(all.Converged))
}

func worse(a, b record.Answer) record.Answer {
	if a == record.No || b == record.Yes {
		return a
	}
	return b
}
