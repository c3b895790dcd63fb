package record

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"
	"testing"
)

// fuzz holds that input is either refused as unreadable, or read as something
// that can be written and read again without changing further.
func fuzz(f *testing.F, k kind, prepare func([]byte) []byte, accepted func(*testing.T, []byte)) {
	for _, data := range samples(f, k.pattern) {
		f.Add(data)
	}
	f.Add(costly(k, nested("{}", 12)))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = prepare(data)
		first, err := k.rewrite(data)
		if errors.Is(err, ErrUnreadable) {
			return
		} else if err != nil {
			t.Fatalf("it was read but cannot be written: %v", err)
		}
		if second, err := k.rewrite(first); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("it was written as\n%s\nwhich gave %v and\n%s", first, err, second)
		}
		accepted(t, data)
	})
}

// inReceipt returns what can be read of r once it is written.
func inReceipt(t *testing.T, r Receipt) *Receipt { return must(ParseReceipt(must(r.Encode())(t)))(t) }

func FuzzManifest(f *testing.F) {
	laidOut := func(data []byte) []byte {
		if text, err := manifestFormat.layOut(data); err == nil {
			return text
		}
		return data
	}
	fuzz(f, manifests, laidOut, func(t *testing.T, data []byte) {
		m, again, err := inReceipt(t, Receipt{Manifest: data}).Sealed()
		if err != nil || !bytes.Equal(again, data) {
			t.Fatalf("a receipt does not keep the seal: %v\n%s", err, again)
		}
		for _, e := range m.Contents.Entries {
			if !fs.ValidPath(e.Path) {
				t.Errorf("the path %q was accepted", e.Path)
			}
		}
	})
}

func FuzzApproval(f *testing.F) {
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	fuzz(f, approvals, bytes.Clone, func(t *testing.T, data []byte) {
		a := must(ParseApproval(data))(t)
		if kept := inReceipt(t, Receipt{Approval: a}).Approval; !bytes.Equal(must(kept.Encode())(t), must(a.Encode())(t)) {
			t.Errorf("a receipt keeps %+v as %+v", a, kept)
		}
	})
}

var digestInText = regexp.MustCompile(`"receipt_digest_sha256": "[0-9a-f]{64}"`)

func FuzzReceipt(f *testing.F) {
	// Anyone can recompute an unsigned receipt's digest, so the fuzzer gets past it too.
	redigested := func(data []byte) []byte {
		blank := digestInText.ReplaceAllLiteral(data, digestMember(blankDigest))
		return bytes.Replace(blank, digestMember(blankDigest), digestMember(Digest(blank)), 1)
	}
	fuzz(f, receipts, redigested, func(t *testing.T, data []byte) {
		if _, err := ParseReceipt(append(data, ' ')); err == nil {
			t.Error("a longer file passed for the same receipt")
		}
	})
}
