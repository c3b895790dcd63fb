package bundle_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/comment"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/flow"
	"github.com/tfseal/tfseal/internal/local"
	"github.com/tfseal/tfseal/internal/options"
	"github.com/tfseal/tfseal/internal/run"
	"github.com/tfseal/tfseal/pkg/record"
)

const frozen = "../../testdata/frozen/v1"

func ok[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func sample(t *testing.T, name string) []byte { return ok(os.ReadFile(filepath.Join(frozen, name)))(t) }

func frozenKeys(t *testing.T) bundle.Keys {
	return ok(bundle.ParseKeys(string(sample(t, "throwaway.key"))))(t)
}

func TestFrozenBundlesOpenDownToThePlan(t *testing.T) {
	for name, code := range map[string]string{"encrypted": "f27492ca9053639b", "plain": "3a29a7190377b410", "github": "180173440153d547"} {
		t.Run(name, func(t *testing.T) {
			b := ok(bundle.Open(filepath.Join(frozen, name)))(t)
			want := b.Manifest.Contents
			if found := b.Unpack(t.TempDir(), frozenKeys(t)); record.Code(b.Seal) != code || found.Plan.Err != nil || found.Plan.Value != want.PlanDigest {
				t.Errorf("the seal is %s, and the bundle holds %+v", b.Seal, found)
			}
			if r := ok(b.Review())(t); r.Verdict != want.Verdict || len(r.Resources) == 0 {
				t.Errorf("the review is %+v", r)
			}
		})
	}
}

func TestFrozenUseRecordsStillRefuse(t *testing.T) {
	for name, want := range map[string]string{"encrypted": "applied by operator at 2026-", "plain": "started and not completed by operator at 2026-"} {
		t.Run(name, func(t *testing.T) {
			receipt := filepath.Join(t.TempDir(), "receipt.json")
			s := local.Session{
				Sys: flow.NewSystem("test", []string{"PATH=" + os.Getenv("PATH")}, &local.Console{To: io.Discard}),
				// Verify only digests the executable. Naming one keeps it from downloading the plan's.
				In:  &options.Values{WorkingDirectory: t.TempDir(), Path: ok(os.Executable())(t), Keys: frozenKeys(t)},
				Out: io.Discard,
			}
			s.Sys.Local = true
			err := s.Verify(t.Context(), local.Paths{Bundle: filepath.Join(frozen, name), Approval: filepath.Join(frozen, "approval.json"), Receipt: receipt})
			if exit.Code(err) != 52 {
				t.Fatalf("got %v, want exit code 52", err)
			}
			checks := ok(record.ParseReceipt(ok(os.ReadFile(receipt))(t)))(t).Checks
			if !strings.HasPrefix(checks[0].Actual, want) {
				t.Errorf("the first check is %+v", checks[0])
			}
			for _, c := range checks.Failed() {
				if c.Name == "plan digest" {
					t.Errorf("the payload or its recipe could not be read: %+v", c)
				}
			}
		})
	}
}

// A later run reads the story and the comment that an earlier release left.
func TestFrozenStoryAndCommentAreRead(t *testing.T) {
	const code = "c191b3cb4c701309"
	s := ok(run.Read(bytes.NewReader(sample(t, "story.json"))))(t)
	if len(s.Plans) != 4 || len(s.Stages) != 2 || s.Stages[1].Code() != code {
		t.Fatalf("the story has %d plans and the stages %+v", len(s.Plans), s.Stages)
	}
	for _, p := range s.Plans {
		if seal := record.Digest(ok(p.Manifest.Encode())(t)); seal != p.Seal {
			t.Errorf("the manifest of %s has the seal %s, not %s", p.Root, seal, p.Seal)
		}
	}
	if m, found := comment.ParseMarker(string(sample(t, "comment.txt"))); !found || m.Code != code || m.State != run.Applied || m.Key != comment.Key("tfseal") {
		t.Errorf("the marker is %+v", m)
	}
}
