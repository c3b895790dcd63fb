package bundle

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
	"github.com/tfseal/tfseal/pkg/review"
)

func eachKind(t *testing.T, test func(*testing.T, Recipients, Keys)) {
	t.Run("plain", func(t *testing.T) { test(t, nil, nil) })
	t.Run("encrypted", func(t *testing.T) { to, keys := newKey(t); test(t, to, keys) })
}

// pinned is what Unpack must find in a whole bundle.
func pinned(b *Bundle) gate.Bundle {
	c := b.Manifest.Contents
	return gate.Bundle{
		Manifest: gate.Fact{Value: b.Seal}, Review: gate.Fact{Value: c.ReviewDigest},
		Payload: gate.Fact{Value: c.PayloadDigest}, Plan: gate.Fact{Value: c.PlanDigest},
	}
}

func TestRoundTrip(t *testing.T) {
	eachKind(t, func(t *testing.T, to Recipients, keys Keys) {
		long := Carried + strings.Repeat("é n", 50)
		b := write(t, to, Item{long, put(t, t.TempDir(), "f", "zip", 0o755)}, Item{Stderr, put(t, t.TempDir(), "f", "", 0o644)})
		into := t.TempDir()
		if got := b.Unpack(into, keys); got != pinned(b) {
			t.Errorf("found %+v, want %+v", got, pinned(b))
		}
		wantTree(t, into, map[string]string{Plan: "-rw------- " + planText, "carried": "folder", long: "-rw------- zip", Stderr: "-rw------- "})
		if r, err := b.Review(); err != nil || r.Verdict != review.Care || b.Manifest.Contents.Verdict != review.Care {
			t.Errorf("the review is %+v, %v, and the manifest's verdict %q", r, err, b.Manifest.Contents.Verdict)
		}
	})
}

func TestOnlyAPlainPayloadShowsThePlan(t *testing.T) {
	eachKind(t, func(t *testing.T, to Recipients, _ Keys) {
		b := write(t, to)
		files := tree(t, b.Dir)
		payload := map[bool]string{false: PlainPayload, true: SealedPayload}[len(to) > 0]
		if len(files) != 3 || files[payload] == "" || b.Manifest.Contents.Encrypted != (len(to) > 0) {
			t.Errorf("the bundle holds %q", files)
		}
		for name, content := range files {
			if shows := strings.Contains(content, secret); shows != (name == PlainPayload) || !strings.HasPrefix(content, "-rw------- ") {
				t.Errorf("%s has mode %.10s, and shows the secret: %t", name, content, shows)
			}
		}
	})
}

func TestEveryAlteredByteIsFound(t *testing.T) {
	eachKind(t, func(t *testing.T, to Recipients, keys Keys) {
		b, into := write(t, to), t.TempDir()
		for _, name := range []string{ManifestFile, ReviewFile, filepath.Base(b.PayloadPath())} {
			whole := read(t, b.Dir, name)
			f, err := os.OpenFile(filepath.Join(b.Dir, name), os.O_WRONLY, 0)
			must(t, err)
			set := func(i int, c byte) { _, err := f.WriteAt([]byte{c}, int64(i)); must(t, err) }
			for i, c := range whole {
				set(i, c^1)
				if altered, err := Open(b.Dir); err == nil {
					found := altered.Stored()
					if name != ManifestFile && name != ReviewFile {
						found = altered.Unpack(into, keys)
					}
					if want := pinned(b); found.Manifest == want.Manifest && found.Review == want.Review && found.Payload == want.Payload {
						t.Fatalf("byte %d of %s was altered unseen", i, name)
					}
				}
				set(i, c)
			}
			must(t, f.Close())
		}
		wantTree(t, into, nothing)
	})
}

func TestCutOrMissingPayloadIsNotOpened(t *testing.T) {
	eachKind(t, func(t *testing.T, to Recipients, keys Keys) {
		b, into := write(t, to), t.TempDir()
		size := int64(len(read(t, b.PayloadPath())))
		for _, cut := range []int64{size + 1, size - 1, size / 2, 0} {
			must(t, os.Truncate(b.PayloadPath(), cut))
			wantError(t, b.Unpack(into, keys).Plan.Err, "cut short or altered")
		}
		must(t, os.Remove(b.PayloadPath()))
		wantError(t, b.Unpack(into, keys).Payload.Err, filepath.Base(b.PayloadPath())+" is missing")
		wantTree(t, into, nothing)
	})
}

// Even a manifest that vouches for the damage does not get it through.
func TestDamagedCiphertextIsRefused(t *testing.T) {
	to, keys := newKey(t)
	b := write(t, to, Item{PlanJSON, put(t, t.TempDir(), "f", strings.Repeat("x", 200<<10), 0o600)})
	whole := read(t, b.PayloadPath())
	for _, at := range []int{0, 30, 150, 190, 70 << 10, len(whole) - 17, len(whole) - 1} {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:at], append(slices.Clone(whole), 0)} {
			pin(t, b, damaged)
			if found := b.Unpack(t.TempDir(), keys).Plan; found.Err == nil || found.Value != "" {
				t.Errorf("damage at byte %d gave %+v", at, found)
			}
		}
	}
}

func TestWrongOrMissingKey(t *testing.T) {
	to, right := newKey(t)
	_, wrong := newKey(t)
	b, into := write(t, to), t.TempDir()
	wantError(t, b.Unpack(into, nil).Plan.Err, "encryption-key is empty")
	wantError(t, b.Unpack(into, wrong).Plan.Err, "encryption-key is not the key of the encryption-recipient")
	wantTree(t, into, nothing)
	must(t, b.Unpack(into, slices.Concat(wrong, right)).Plan.Err)
}

// meddler is a key that runs a function when it is used.
type meddler struct {
	age.Identity
	meddle func()
}

func (m meddler) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	m.meddle()
	return m.Identity.Unwrap(stanzas)
}

func TestPayloadIsDigestedAgainAsItIsRead(t *testing.T) {
	to, keys := newKey(t)
	b := write(t, to)
	// To Unpack, this is as if the file had been swapped after its first look.
	swap := func() { b.Manifest.Contents.PayloadDigest = record.Digest(nil) }
	wantError(t, b.Unpack(t.TempDir(), Keys{meddler{keys[0], swap}}).Plan.Err, "changed while it was read")
}

func TestOpenNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	_, err := Open(dir)
	wantUnreadable(t, err, "holds no manifest.json")
	_, err = Open(put(t, dir, "tfplan", "PK", 0o600))
	wantUnreadable(t, err, "name the folder that tfseal plan wrote")
	path := put(t, dir, ManifestFile, `{"schema": "tfseal-man`, 0o600)
	_, err = Open(dir)
	wantUnreadable(t, err, "not a whole JSON object")

	must(t, os.Truncate(path, 8<<30))
	if used := allocated(func() { _, err = Open(dir) }); used > 128<<20 {
		t.Errorf("refusing a manifest of 8 GiB took %d MiB", used>>20)
	}
	wantUnreadable(t, err, "larger than 8 MiB")
}

func TestReviewMustBeTheSealedOne(t *testing.T) {
	b := write(t, nil)
	path := put(t, b.Dir, ReviewFile, strings.Replace(string(read(t, b.Dir, ReviewFile)), "care", "safe", 1), 0o600)
	_, err := b.Review()
	wantUnreadable(t, err, b.Manifest.Contents.ReviewDigest+`" but review.json has `+DigestFile(path).Value)

	b.Manifest.Contents.ReviewDigest = DigestFile(put(t, b.Dir, ReviewFile, `{"schema":"tfseal-review/v2"}`, 0o600)).Value
	_, err = b.Review()
	wantUnreadable(t, err, "tfseal-review/v2")

	must(t, os.Truncate(path, 8<<30))
	_, err = b.Review()
	wantUnreadable(t, err, "larger than 256 MiB")
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	file := put(t, t.TempDir(), "f", "x", 0o600)
	for want, item := range map[string]Item{
		"no such file":              {Plan, file + "-missing"},
		"neither a file nor a link": {Plan, t.TempDir()},
		"leaves its folder":         {Carried + "../../x", file},
		"not valid UTF-8":           {Carried + "\xff", file},
	} {
		dir := t.TempDir()
		_, err := Write(dir, newManifest(), newReview(), []Item{item}, nil)
		wantError(t, err, want)
		wantTree(t, dir, nothing)
	}
}

func TestWriteRefusesAManifestThatApplyWouldNotRead(t *testing.T) {
	m, dir := newManifest(), t.TempDir()
	m.Context.RelativeDirectory = "../app"
	_, err := Write(dir, m, newReview(), nil, nil)
	wantError(t, err, "leaves its folder")
	wantTree(t, dir, nothing)
}

func TestTheManifestStaysSmallHoweverManyFilesAreCarried(t *testing.T) {
	var many []Item
	script := put(t, t.TempDir(), "f", "#!", 0o755)
	for i := range maxListed + 1 {
		many = append(many, Item{fmt.Sprintf("%smodules/%d", Carried, i), script})
	}
	b, into := write(t, nil, many...), t.TempDir()
	must(t, b.Unpack(into, nil).Plan.Err)
	carried, err := CarriedEntries(b.Manifest, into)
	must(t, err)
	last := record.Entry{Path: many[maxListed].Name, Mode: 0o755}
	if len(b.Manifest.Contents.Entries) != 2 || len(carried) != len(many) || carried[maxListed] != last {
		t.Errorf("the manifest lists %v, and %d files are carried", b.Manifest.Contents.Entries, len(carried))
	}
	for _, name := range []string{"carried/../x", Plan} {
		put(t, into, CarriedList, `[{"path": "`+name+`"}]`, 0o600)
		_, err = CarriedEntries(b.Manifest, into)
		wantError(t, err, "is outside carried/")
	}
}

func TestWriteNeverOverwrites(t *testing.T) {
	for _, name := range []string{ManifestFile, ReviewFile, PlainPayload} {
		dir := t.TempDir()
		put(t, dir, name, "mine", 0o644)
		_, err := Write(dir, newManifest(), newReview(), nil, nil)
		wantError(t, err, "exists")
		wantTree(t, dir, map[string]string{name: "-rw-r--r-- mine"})
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// trip takes one large file through an encrypted bundle and an artifact, and back.
func trip(t testing.TB, size int64) {
	to, keys := newKey(t)
	large := put(t, t.TempDir(), "large", "", 0o600)
	must(t, os.Truncate(large, size))
	b := write(t, to, Item{Carried + "large", large})
	archive, dir := filepath.Join(t.TempDir(), "a.zip"), t.TempDir()
	must(t, WriteFile(archive, func(w io.Writer) error { return Zip(w, b.Dir, Files...) }))
	must(t, Unzip(archive, dir))
	again, err := Open(dir)
	must(t, err)
	if got := again.Unpack(t.TempDir(), keys); got != pinned(b) || !bytes.Equal(again.Bytes, b.Bytes) {
		t.Errorf("found %+v, want %+v", got, pinned(b))
	}
}

func TestLargePayloadStreams(t *testing.T) {
	if !alone(t) {
		return
	}
	trip(t, 64<<20)
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapSys > 48<<20 {
		t.Errorf("a payload of 64 MiB grew the heap to %d MiB", stats.HeapSys>>20)
	}
}

func BenchmarkTrip500MB(b *testing.B) {
	b.SetBytes(500e6)
	for b.Loop() {
		trip(b, 500e6)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}
