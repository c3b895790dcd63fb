package record

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Seals and receipts' digests are over bytes, so the layout is part of each format.
func TestFrozenSamplesReadAndWriteBackByteForByte(t *testing.T) {
	for _, k := range kinds {
		for name, data := range samples(t, k.pattern) {
			if again, err := k.rewrite(data); err != nil || !bytes.Equal(again, data) {
				t.Errorf("%s gave %v and\n%s", name, err, again)
			}
		}
	}
}

func TestNewerVersionIsRefusedByName(t *testing.T) {
	for _, k := range kinds {
		newer := k.schema + "0"
		want := fmt.Sprintf("it has format %q and this tfseal knows versions up to %q; use a newer tfseal", newer, k.schema)
		for _, data := range samples(t, k.pattern) {
			k.refuses(t, edit(t, data, k.versions()[0], newer), want)
		}
		k.refuses(t, fmt.Appendf(nil, `{"origin": 1, "seals": 1, "seal": 1, "predicate": 1, "schema": %q}`, newer), want)
	}
}

func TestOneRecordIsNeverTakenForAnother(t *testing.T) {
	for _, k := range kinds {
		for _, other := range kinds {
			for _, data := range samples(t, other.pattern) {
				if k.kind != other.kind {
					k.refuses(t, data, fmt.Sprintf("it has format %q, not %q", other.versions()[0], k.schema))
				}
			}
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for _, k := range kinds {
		for text, cause := range map[string]string{
			"":                          "it is empty",
			" \n":                       "it is empty",
			"PK\x03\x04":                "not a whole JSON object",
			"[]":                        "not a whole JSON object",
			"{} {}":                     "not a whole JSON object",
			"null":                      `it has format ""`,
			`{"format_version": "1.2"}`: `it has format ""`,
			`{"a": 1, "a": 2}`:          "duplicate",
			`{"a": "` + "\xff" + `"}`:   "UTF-8",
			`{"` + strings.Repeat("a", 5000) + `": }`: "not a whole JSON object",
		} {
			k.refuses(t, []byte(text), cause)
		}
		for _, data := range samples(t, k.pattern) {
			k.refuses(t, data[:len(data)-2], "not a whole JSON object")
		}
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func nested(inside string, depth int) string {
	return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
}

// Each input sits where its record keeps any JSON or a list of structs, which
// is where reading or laying it out would cost the most.
func costly(k kind, value string) []byte {
	return fmt.Appendf(nil, map[string]string{
		"manifest": `{"schema": %q, "snapshot": {"entries": %s}}`,
		"set":      `{"schema": %q, "seals": %s}`,
		"approval": `{"schema": %q, "note": %s}`,
		"receipt":  `{"predicateType": %q, "predicate": {"checks": %s}}`,
	}[k.kind], k.schema, value)
}

func TestOversizedAndDeepInputIsRefusedInLittleMemory(t *testing.T) {
	for _, k := range kinds {
		for _, c := range []struct{ value, cause string }{
			{`"` + strings.Repeat("x", k.maxSize) + `"`, fmt.Sprintf("larger than %d MiB", k.maxSize>>20)},
			{nested("", k.maxSize/3), "nested more than"},
			{list(nested("", 5000), 50), "nested more than"},
			{list("{}", k.maxSize/4), "too many values"},
			{list(list("0", 1000), k.maxSize/4000), "too many values"},
		} {
			data := costly(k, c.value)
			if used := allocated(func() { k.refuses(t, data, c.cause) }); used > 8<<20 {
				t.Errorf("refusing a %s as %q took %d MiB", k.kind, c.cause, used>>20)
			}
		}
	}
}

// Laying a receipt's manifest out again adds an indent to every value in it.
func TestCostliestReceiptWithinTheLimitsIsBounded(t *testing.T) {
	manifest := nested(list(list("0", 100_000), 13), receiptFormat.maxDepth-4)
	data := fmt.Appendf(nil, `{"subject": [{}], "predicateType": %q, "predicate": {"receipt_digest_sha256": %q, "manifest": %s}}`, ReceiptSchema, blankDigest, manifest)
	data = edit(t, data, blankDigest, Digest(data))
	if used := allocated(func() { receipts.refuses(t, data, "its subject") }); used > 64<<20 {
		t.Errorf("refusing it took %d MiB", used>>20)
	}
}

// The limits leave room for the largest records that tfseal writes.
func TestLargeRealRecordsAreRead(t *testing.T) {
	m := must(ParseManifest(frozen(t, "plain/manifest.json")))(t)
	for i := range 50_000 {
		m.Contents.Entries = append(m.Contents.Entries, Entry{Path: fmt.Sprintf("carried/app/node_modules/%d/index.js", i), Mode: 0o644})
	}
	r := Receipt{
		Manifest:        must(m.Encode())(t),
		Execution:       &Execution{Done: slices.Repeat([]Operation{{"aws_s3_object.site[1]", "create"}}, 50_000)},
		EncryptedOutput: strings.Repeat("x", 3<<20),
	}
	if got, _, err := must(ParseReceipt(must(r.Encode())(t)))(t).Sealed(); err != nil || len(got.Contents.Entries) != len(m.Contents.Entries) {
		t.Errorf("the receipt's manifest gave %v", err)
	}
}

func TestDigestAndCode(t *testing.T) {
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // FIPS 180-2
	if got := Digest([]byte("abc")); got != abc || Code(got) != "ba7816bf8f01cfea" {
		t.Errorf("got %s and the code %s", got, Code(got))
	}
	for _, bad := range []string{"", abc[:63], abc + "0", abc + "\n", strings.ToUpper(abc), "g" + abc[1:]} {
		if IsDigest(bad) || Code(bad) != "" {
			t.Errorf("%q was taken for a digest", bad)
		}
	}
}

func TestDecide(t *testing.T) {
	fails := func(r Reason, d Decision) Check { return Check{Reason: r, Decision: d} }
	passes := Check{Reason: ReasonBackend, Passed: true}
	for _, c := range []struct {
		checks   Checks
		decision Decision
		reason   Reason
		exit     int
	}{
		{Checks{passes}, "apply", "", 0},
		{nil, "hold", "failed", 1},
		{Checks{{}}, "hold", "failed", 1},
		{Checks{fails("new", "apply")}, "hold", "new", 1},
		{Checks{passes, fails("approval", "hold"), fails("expired", "re-plan"), fails("verdict", "hold")}, "re-plan", "approval", 43},
		{Checks{fails("already-used", "recover"), fails("expired", "re-plan")}, "recover", "already-used", 52},
		{Checks{fails("stale", "re-plan"), fails("failed", "recover")}, "recover", "stale", 56},
	} {
		if decision, reason := c.checks.Decide(); decision != c.decision || reason != c.reason || reason.ExitCode() != c.exit {
			t.Errorf("%+v gave %s, %s and %d", c.checks, decision, reason, reason.ExitCode())
		}
	}
}
