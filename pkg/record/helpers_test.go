package record

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const frozenDir = "../../testdata/frozen/v1"

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func frozen(t testing.TB, name string) []byte {
	t.Helper()
	return must(os.ReadFile(filepath.Join(frozenDir, name)))(t)
}

// samples returns the frozen files that match a pattern, by name.
func samples(t testing.TB, pattern string) map[string][]byte {
	t.Helper()
	found := map[string][]byte{}
	for _, path := range must(filepath.Glob(filepath.Join(frozenDir, pattern)))(t) {
		found[must(filepath.Rel(frozenDir, path))(t)] = must(os.ReadFile(path))(t)
	}
	if len(found) == 0 {
		t.Fatalf("no frozen sample matches %s", pattern)
	}
	return found
}

// kind is a format, with its samples and a way to read one and write it again.
type kind struct {
	format
	pattern string
	rewrite func([]byte) ([]byte, error)
}

func rewriter[T interface{ Encode() ([]byte, error) }](parse func([]byte) (T, error)) func([]byte) ([]byte, error) {
	return func(data []byte) ([]byte, error) {
		v, err := parse(data)
		if err != nil {
			return nil, err
		}
		return v.Encode()
	}
}

// A set is stored only inside a receipt or a run's summary.
var setFormat = format{"set", SetSchema, MaxSize, 16}

var (
	manifests = kind{manifestFormat, "*/manifest.json", rewriter(ParseManifest)}
	sets      = kind{setFormat, "set.json", rewriter(func(data []byte) (*Set, error) { return decode[Set](data, setFormat) })}
	approvals = kind{approvalFormat, "approval*.json", rewriter(ParseApproval)}
	receipts  = kind{receiptFormat, "receipt*.json", rewriter(ParseReceipt)}
	kinds     = []kind{manifests, sets, approvals, receipts}
)

func (k kind) refuses(t *testing.T, data []byte, cause string) {
	t.Helper()
	_, err := k.rewrite(data)
	if !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), cause) || len(err.Error()) > 1000 {
		t.Errorf("reading %.80q as a %s gave %.1000v, want a short error with %q", data, k.kind, err, cause)
	}
}

func edit(t *testing.T, data []byte, old, replacement string) []byte {
	t.Helper()
	if !strings.Contains(string(data), old) {
		t.Fatalf("the sample lacks %q", old)
	}
	return []byte(strings.Replace(string(data), old, replacement, 1))
}
