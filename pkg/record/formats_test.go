package record

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const awkward = "<!-- \"é\" & \\ \u2028\x00\n😀 \"receipt_digest_sha256\": \"0\""

func TestManifestIsStrict(t *testing.T) {
	data := frozen(t, "encrypted/manifest.json")
	for _, c := range []struct{ old, replacement, cause string }{
		{`"approval": "local"`, `"two_approvers": true`, "two_approvers"},
		{`"approval"`, `"Approval"`, "Approval"},
		{`"dirty": false`, `"dirty": "no"`, "dirty"},
		{"\n", "\r\n", "reformatted"},
		{`"path": "tfplan"`, `"path": "../tfplan"`, `"../tfplan" leaves its folder`},
		{`"path": "tfplan"`, `"path": "/tfplan"`, "leaves its folder"},
		{`"relative_directory": "app"`, `"relative_directory": "app/../.."`, "leaves its folder"},
	} {
		manifests.refuses(t, edit(t, data, c.old, c.replacement), c.cause)
	}
}

func TestNeedsCode(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Manifest)
		want   bool
	}{
		"a first plan":        {func(*Manifest) {}, false},
		"require-code":        {func(m *Manifest) { m.Terms.RequireCode = true }, true},
		"do-not-apply":        {func(m *Manifest) { m.Contents.Verdict = "do-not-apply" }, true},
		"no verdict":          {func(m *Manifest) { m.Contents.Verdict = "" }, true},
		"an unread snapshot":  {func(m *Manifest) { m.Snapshot.Read = false }, true},
		"an earlier entry":    {func(m *Manifest) { m.Snapshot.Entries = make([]ApprovalEntry, 1) }, true},
		"no snapshot to read": {func(m *Manifest) { m.Terms.Approval, m.Snapshot.Read = ByFile, false }, false},
	} {
		m := Manifest{Terms: Terms{Approval: ByEnvironment}, Contents: Contents{Verdict: "care"}, Snapshot: Snapshot{Read: true}}
		if c.change(&m); m.NeedsCode() != c.want {
			t.Errorf("%s: got %t", name, !c.want)
		}
	}
}

func TestIdsOutweighLogins(t *testing.T) {
	for _, c := range []struct {
		a, b User
		want bool
	}{
		{User{ID: 1, Login: "old"}, User{ID: 1, Login: "new"}, true},
		{User{ID: 1, Login: "same"}, User{ID: 2, Login: "same"}, false},
		{User{ID: 1, Login: "same"}, User{Login: "SAME"}, true},
		{User{}, User{}, false},
	} {
		if c.a.Is(c.b) != c.want || c.b.Is(c.a) != c.want {
			t.Errorf("%v is %v: want %t", c.a, c.b, c.want)
		}
	}
}

func TestSealOfASet(t *testing.T) {
	a, b := Digest(frozen(t, "encrypted/manifest.json")), Digest(frozen(t, "plain/manifest.json"))
	both := Digest(edit(t, frozen(t, "set.json"), "/v1", "/v2"))
	if stored := must(decode[Set](frozen(t, "set.json"), setFormat))(t); stored.Seal() != Digest(frozen(t, "set.json")) {
		t.Error("a stored set has lost its seal")
	}
	for _, c := range []struct {
		seals []string
		want  string
	}{{nil, ""}, {[]string{a}, a}, {[]string{a, a}, a}, {[]string{a, b}, both}, {[]string{b, a, b}, both}} {
		if got := NewSet(c.seals, false).Seal(); got != c.want {
			t.Errorf("the seal of %q is %q, want %q", c.seals, got, c.want)
		}
	}
	if NewSet([]string{a, b}, true).Seal() == both {
		t.Error("the seal does not cover needs_code")
	}
	promoted := NewSet([]string{a}, false)
	promoted.After = []string{b}
	if !IsDigest(promoted.Seal()) || promoted.Seal() == a {
		t.Error("the seal does not cover the order of promotion")
	}
}

func TestApprovalOfAManifest(t *testing.T) {
	data := frozen(t, "encrypted/manifest.json")
	a := NewApproval(must(ParseManifest(data))(t), Digest(data), "reviewer", "Read and agreed")
	if diff := cmp.Diff(string(frozen(t, "approval.json")), string(must(a.Encode())(t))); diff != "" {
		t.Error(diff)
	}
}

func TestApprovalAsEditorsSaveIt(t *testing.T) {
	want := frozen(t, "approval.json")
	for _, e := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		saved := must(e.NewEncoder().Bytes(bytes.ReplaceAll(want, []byte("\n"), []byte("\r\n"))))(t)
		if got, err := approvals.rewrite(saved); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v gave %v and\n%s", e, err, got)
		}
	}
}

func TestApprovalKeepsWhatItDoesNotCompare(t *testing.T) {
	data := edit(t, frozen(t, "approval-hold.json"), `"os_arch"`, `"shell": "zsh", "os_arch"`)
	data = edit(t, data, `"reviewer_decision"`, `"Reviewer_Decision": "APPLY", "reviewer_decision"`)
	a := must(ParseApproval(data))(t)
	written := string(must(a.Encode())(t))
	if a.Decision != Hold || !strings.Contains(written, `"shell": "zsh"`) || !strings.Contains(written, `"Reviewer_Decision": "APPLY"`) {
		t.Errorf("the decision is %q, and the record\n%s", a.Decision, written)
	}
	approvals.refuses(t, edit(t, data, "Reviewer_Decision", "reviewer_decision"), "duplicate")
}

func TestReceiptFindsEveryAlteredByte(t *testing.T) {
	r := must(ParseReceipt(frozen(t, "receipt-applied.json")))(t)
	r.Checks, r.Execution.Stdout = r.Checks[:1], nil // the same shape, in fewer bytes
	data := must(r.Encode())(t)
	for i := range data {
		altered := slices.Clone(data)
		altered[i] ^= 1
		if _, err := ParseReceipt(altered); err == nil {
			t.Fatalf("byte %d was altered unseen", i)
		}
	}
	receipts.refuses(t, append(data, '\n'), "it was altered")
	receipts.refuses(t, edit(t, data, r.Digest, blankDigest), "it was altered")
}

func TestReceiptIsAboutItsPlan(t *testing.T) {
	data := frozen(t, "receipt-applied.json")
	r := must(ParseReceipt(data))(t)
	m, manifest, err := r.Sealed()
	if err != nil || !bytes.Equal(manifest, frozen(t, "encrypted/manifest.json")) || Digest(manifest) != r.Seal {
		t.Fatalf("the receipt's manifest gave %v and\n%s", err, manifest)
	}
	forged := edit(t, edit(t, data, r.Digest, blankDigest), `"sha256": "`+m.Contents.PlanDigest, `"sha256": "`+r.Seal)
	receipts.refuses(t, edit(t, forged, blankDigest, Digest(forged)), "its subject is not its manifest's plan")

	if _, _, err := must(ParseReceipt(frozen(t, "receipt-no-bundle.json")))(t).Sealed(); err == nil {
		t.Error("a receipt without a manifest gave one")
	}
}

// A receipt is written on every path, so no text may keep it from being read.
func TestAnyTextSurvivesInAReceipt(t *testing.T) {
	m := must(ParseManifest(frozen(t, "plain/manifest.json")))(t)
	m.Root.Name = awkward + "\xff"
	manifest := must(m.Encode())(t)
	r := Receipt{Manifest: manifest, Checks: Checks{{Actual: awkward}}, Execution: &Execution{RescuedState: "cut \xe2\x82"}}
	back := must(ParseReceipt(must(r.Encode())(t)))(t)
	if _, again, err := back.Sealed(); err != nil || !bytes.Equal(again, manifest) || back.Checks[0].Actual != awkward || back.Digest != r.Digest {
		t.Errorf("got %v and %+v", err, back)
	}
}
