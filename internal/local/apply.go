package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/pkg/record"
)

// Verify makes the checks that need no Terraform.
func (s *Session) Verify(ctx context.Context, p Paths) error { return s.attempt(ctx, p, true) }

// Apply takes a plan through the gate and applies it.
func (s *Session) Apply(ctx context.Context, p Paths) error { return s.attempt(ctx, p, false) }

func (s *Session) attempt(ctx context.Context, p Paths, verifyOnly bool) error {
	dir := cmp.Or(s.In.WorkingDirectory, ".")
	checkout, err := s.Sys.Locate(ctx, dir)
	if err != nil {
		return err
	}
	if left, _ := os.ReadDir(checkout.Path(bundle.AsideDir)); len(left) > 0 {
		s.Sys.Warn("An earlier apply left your own versions of some files in " + bundle.AsideDir + ". Move them back or delete them.")
	}
	if err := checkReceiptPath(p.Receipt); err != nil {
		return err
	}
	v := &evidence{approval: p.Approval}
	a := flow.Attempt{Dir: dir, Ignore: []string{p.Bundle}, Evidence: v, Controls: controlsAtApply, VerifyOnly: verifyOnly}
	a.Bundle, a.BundleErr = bundle.Open(p.Bundle)
	if a.Bundle != nil {
		a.Seal = a.Bundle.Seal
		v.uses = &uses{dir: filepath.Join(p.Bundle, usesDir), seal: a.Seal, by: s.user(), now: s.Sys.Now}
	} else {
		a.Seal = v.approvedSeal()
	}
	if a.Seal != "" {
		a.Set = record.NewSet([]string{a.Seal}, a.Bundle != nil && a.Bundle.Manifest.NeedsCode())
	}
	a.Rescue = func(_ context.Context, state []byte) (string, error) { return s.rescue(state, p.Bundle, a.Seal) }

	outcome := s.Sys.Apply(ctx, s.In, a)
	if v.uses != nil {
		if err := v.uses.finish(outcome); err != nil {
			s.Sys.Warn("The end of this apply could not be recorded, so the plan will count as started: " + err.Error())
		}
	}
	r := outcome.Receipt
	r.Mode = record.ByFile
	var kept string
	if !verifyOnly || r.ExitCode != 0 || p.Receipt != "" {
		kept = s.keepReceipt(r, p)
	}
	fmt.Fprint(s.Out, comment.Text(r))
	s.field("kept in", kept)
	return exit.Quiet(r.ExitCode)
}

// rescue keeps a state that the backend did not take in the bundle's folder,
// encrypted if there is a key to encrypt it to.
func (s *Session) rescue(state []byte, dir, seal string) (string, error) {
	kept := filepath.Join(dir, "rescued", record.Code(seal), rescuedState)
	if to := flow.Recipients(s.In); len(to) > 0 {
		var encrypted bytes.Buffer
		err := bundle.Encrypt(&encrypted, to, func(w io.Writer) error {
			_, err := w.Write(state)
			return err
		})
		if err != nil {
			return "", err
		}
		kept, state = kept+".age", encrypted.Bytes()
	}
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	return kept, bundle.Save(kept, state)
}
