package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/github"
	"github.com/tfseal/tfseal/internal/journal"
	"github.com/tfseal/tfseal/internal/story"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// applying is a step that verifies or applies plans of one set.
type applying struct {
	*job
	// stage holds the set, which is always the one that the seal names.
	stage story.Stage
	// story is nil where one plan's seal was given and its story is gone.
	story *story.Story
	shelf shelf
	// lost says why the plans cannot be fetched.
	lost error
	// maker is the run that a command names, and zero if this run made the plans.
	maker github.Run
	// planned is the head that the plans must be for. Its statuses are the journal.
	planned string
	journal *journal.Statuses

	// What follows is read once for all of the step's plans.
	testimony   *testimony
	live        *live
	comparisons map[[2]string]comparison
}

func (j *job) apply(ctx context.Context) error {
	a, err := j.locate(ctx)
	if err != nil {
		return err
	}
	seals, err := a.due(ctx)
	if err != nil {
		return err
	}
	if c, err := j.sys.Locate(ctx, j.path(j.in.WorkingDirectory)); err == nil && len(seals) > 1 {
		done, err := j.sys.Share(ctx, c)
		if err != nil {
			return err
		}
		defer done()
	}
	var receipts []filed
	for i, seal := range seals {
		if ctx.Err() != nil && i > 0 {
			j.tolerate("set the outputs", j.applyOutputs(receipts))
			return fmt.Errorf("the job was cancelled with %d plans still to do; re-run it", len(seals)-i)
		}
		receipts = append(receipts, a.one(ctx, seal))
	}
	j.tolerate("set the outputs", j.applyOutputs(receipts))
	code := 0
	for _, r := range receipts {
		code = cmp.Or(code, r.ExitCode)
	}
	a.tell(ctx, receipts, code)
	return exit.Quiet(code)
}

// locate finds the set that the seal names. What is missing is left for the
// gate to refuse, so that there is a receipt.
func (j *job) locate(ctx context.Context) (*applying, error) {
	a := &applying{job: j, planned: j.head(), comparisons: map[[2]string]comparison{}}
	seal := j.in.Seal
	if j.commanded() {
		code := record.Code(seal)
		if seal == "" {
			var err error
			if code, err = j.commandCode(); err != nil {
				return nil, &exit.Error{Code: exit.Usage, Err: err}
			}
		}
		c, err := j.lookUp(ctx, code)
		if err != nil && seal == "" {
			return nil, j.reply(ctx, err)
		}
		if a.lost = err; err == nil {
			a.story, a.maker, a.planned, seal = c.story, c.run, c.story.Run.HeadSHA, cmp.Or(seal, c.stage.Set.Seal())
			a.shelf, a.lost = j.shelfOf(ctx, c.run.ID)
		}
	} else if seal == "" {
		return nil, exit.Errorf(exit.Usage, "seal: it is empty; pass the plan job's seal output, and run this job only if that is not empty")
	} else if a.shelf, a.lost = j.ownShelf(ctx); a.lost == nil {
		if a.story, a.lost = j.findStory(ctx, a.shelf, setPrefix+record.Code(seal)); errors.Is(a.lost, errNoArtifact) {
			a.lost = nil
		}
	}

	a.stage = story.Stage{Set: record.NewSet([]string{seal}, false), Batches: [][]string{{seal}}}
	if a.story != nil {
		if stage, ok := a.story.Stage(record.Code(seal)); ok && stage.Set.Seal() == seal {
			a.stage = stage
		} else {
			a.story, a.lost = nil, fmt.Errorf("the artifact %s%s does not hold the set %s", setPrefix, record.Code(seal), seal)
		}
	}
	a.journal = journal.NewStatuses(j.api, a.planned, j.gh.RunURL())
	return a, nil
}

// due returns this job's plans. A re-run goes on with those that are left, and
// if none is, the gate says so.
func (a *applying) due(ctx context.Context) ([]string, error) {
	seals := slices.Concat(a.stage.Batches...)
	switch n := a.in.Batch; {
	case n == 0 || a.story == nil:
	case n > len(a.stage.Batches):
		return nil, exit.Errorf(exit.Usage, "batch: it is %d, and the set has %d; pass the matrix's batch unchanged", n, len(a.stage.Batches))
	default:
		seals = a.stage.Batches[n-1]
	}
	if len(seals) == 1 {
		return seals, nil
	}
	left := slices.DeleteFunc(slices.Clone(seals), func(seal string) bool { return a.journal.Use(ctx, seal).State == gate.Applied })
	if len(left) == 0 {
		return seals, nil
	}
	if done := len(seals) - len(left); done > 0 {
		a.notice(fmt.Sprintf("%d of this job's %d plans were applied before, and are left alone.", done, len(seals)))
	}
	return left, nil
}

// one takes one plan through the gate, and files its receipt.
func (a *applying) one(ctx context.Context, seal string) filed {
	w := &witness{applying: a, seal: seal, nonce: journal.Nonce()}
	attempt := flow.Attempt{Seal: seal, Set: a.stage.Set, Evidence: w, VerifyOnly: a.in.Command == "verify", Dir: a.path(a.in.WorkingDirectory)}
	var from stored
	if from, attempt.Bundle, attempt.BundleErr = a.fetchBundle(ctx, seal); attempt.Bundle != nil {
		b := attempt.Bundle
		defer os.RemoveAll(b.Dir)
		attempt.Rescue = func(ctx context.Context, state []byte) (string, error) { return a.rescue(ctx, b.Manifest, state) }
		if a.in.WorkingDirectory == "" {
			attempt.Dir = a.path(b.Manifest.Context.RelativeDirectory)
		}
	}
	outcome := a.sys.Apply(ctx, a.in, attempt)

	ctx, cancel := detach(ctx)
	defer cancel()
	receipt := a.file(ctx, w, outcome, attempt.Bundle)
	if receipt.Conclusions.Completed == record.Yes && !a.keepsPayload(attempt.Bundle.Manifest) {
		a.tolerate("delete the applied plan "+from.name+", which holds state and variables", from.remove(ctx))
	}
	return receipt
}

func (a *applying) keepsPayload(m *record.Manifest) bool {
	return a.in.KeepPayload == "true" || a.in.KeepPayload == "" && m.Contents.Encrypted
}

// fetchBundle returns the bundle with a seal or, failing that, one that bears its name.
func (a *applying) fetchBundle(ctx context.Context, seal string) (from stored, b *bundle.Bundle, err error) {
	if a.lost != nil {
		return from, nil, a.lost
	}
	err = fmt.Errorf("no artifact is named %s…-%s: the seal is not one of this run's, or %w", planPrefix, record.Code(seal), errNoArtifact)
	for _, from = range a.shelf.matching(planPrefix, "-"+record.Code(seal)) {
		var dir string
		if dir, err = a.fetch(ctx, from); err != nil {
			b = nil
		} else if b, err = bundle.Open(dir); err == nil && b.Seal == seal {
			break
		}
	}
	return from, b, err
}

// environment is the job's, by the workflow author's word.
func (j *job) environment() string { return cmp.Or(j.in.Environment, flow.DefaultEnvironment) }

// tell brings the pull request up to date, unless a conclude job is about to.
func (a *applying) tell(ctx context.Context, receipts []filed, code int) {
	s := a.story
	if s == nil || code == 0 && a.in.Command == "verify" {
		return
	}
	last := strings.EqualFold(s.Stages[len(s.Stages)-1].Environment, a.stage.Environment)
	if !s.Run.Standalone && (code != 0 || last || a.commanded()) {
		return
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	a.catchUp(ctx, s, a.journal)
	var own []*record.Receipt
	for _, r := range receipts {
		keepTelling(s, r.Receipt)
		own = append(own, r.Receipt)
	}
	if a.commanded() && !a.answer(ctx, s, own) {
		return
	}
	if s.Run.Standalone || s.StageState(a.stage) == story.Applied {
		a.tolerate("set the outputs", a.outputs("comment-url", a.publish(ctx, s)))
	}
}
