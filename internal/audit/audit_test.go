package audit

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

// applied returns a folder with the encrypted bundle "plan" of a real apply, and its "receipt.json".
func applied(t *testing.T) string {
	recipient, key, err := bundle.NewKey()
	must(t, err)
	dir, tfseal, env := testrig.TempDir(t), testrig.Binary(t), testrig.Env(t, "TFSEAL_RECIPIENT="+recipient, "TFSEAL_KEY="+key)
	testrig.Write(t, dir, testrig.Files{"root/main.tf": `resource "terraform_data" "a" {}`})
	for _, command := range []string{
		"plan --working-directory root",
		"approve --reviewer reviewer --approval approval.json",
		"apply --working-directory root --approval approval.json --receipt receipt.json",
	} {
		testrig.MustRun(t, dir, env, tfseal, strings.Fields(command+" --bundle plan")...)
	}
	return dir
}

func files(t *testing.T, bundles []string, receipts ...string) Report {
	t.Helper()
	a := new(Auditor) // with no key and no zip it needs no folder
	must(t, a.Files(bundles, receipts))
	return a.Report()
}

func TestAnyAlteredByteIsFoundWithoutTheKey(t *testing.T) {
	t.Parallel()
	dir := applied(t)
	plan, receipt := []string{filepath.Join(dir, "plan")}, filepath.Join(dir, "receipt.json")
	// A digest treats all of a payload's bytes alike, so a sample of those will do.
	for name, step := range map[string]int{"receipt.json": 1, "plan/manifest.json": 1, "plan/review.json": 1, "plan/payload.tar.age": 101} {
		must(t, files(t, plan, receipt).Err())
		file := filepath.Join(dir, name)
		whole := []byte(testrig.Read(t, file))
		f, err := os.OpenFile(file, os.O_WRONLY, 0)
		must(t, err)
		for i := 0; i <= len(whole); i += step {
			altered := byte(' ') // appended, after the last
			if i < len(whole) {
				altered = whole[i] ^ 1
			}
			_, err := f.WriteAt([]byte{altered}, int64(i))
			must(t, err)
			if code := exit.Code(files(t, plan, receipt).Err()); code != 41 && code != exit.Unreadable {
				t.Fatalf("byte %d of %s was altered, and the exit code is %d", i, name, code)
			}
			_, err = f.WriteAt(whole[i:min(i+1, len(whole))], int64(i))
			must(t, err)
		}
		must(t, f.Truncate(int64(len(whole))))
		must(t, f.Close())
	}
}

// Anyone can give an edited receipt a new digest. It must then still agree with itself.
func TestReceiptThatContradictsItself(t *testing.T) {
	t.Parallel()
	dir := applied(t)
	zeros := strings.Repeat("0", 64)
	for fault, edit := range map[string]func(*record.Receipt){
		"the digest of its manifest": func(r *record.Receipt) {
			r.Manifest = bytes.Replace(r.Manifest, []byte("unversioned"), []byte("other"), 1)
		},
		"the receipt holds none":       func(r *record.Receipt) { r.Manifest = nil },
		"the root in its manifest":     func(r *record.Receipt) { r.Root.Name = "other" },
		"not in the set":               func(r *record.Receipt) { r.Set.Seals = []string{zeros} },
		"the decision that its checks": func(r *record.Receipt) { r.Checks[0].Passed = false },
		"the exit code of its reason":  func(r *record.Receipt) { r.ExitCode = 1 },
		"did not exit with 0":          func(r *record.Receipt) { r.Execution.ExitCode = 1 },
		"holds no active approval":     func(r *record.Receipt) { r.Approval.PlanDigest = &zeros },
		"no active approval of it":     func(r *record.Receipt) { r.Approval = nil },
		"the approval mode":            func(r *record.Receipt) { r.Approval, r.Mode = nil, record.ByNobody },
	} {
		file := filepath.Join(t.TempDir(), "edited.json")
		must(t, os.WriteFile(file, edited(t, dir, edit), 0o644))
		if err := files(t, nil, file).Err(); exit.Code(err) != 41 || !strings.Contains(err.Error(), fault) {
			t.Errorf("want %q, got %v", fault, err)
		}
	}
}

func edited(t *testing.T, dir string, edit func(*record.Receipt)) []byte {
	r, err := record.ParseReceipt([]byte(testrig.Read(t, dir, "receipt.json")))
	must(t, err)
	edit(r)
	data, err := r.Encode()
	must(t, err)
	return data
}

func TestCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"infra/app":            "infra/app",
		"a-b=c":                "a-b=c",
		"2026-01-31T17:00:00Z": "2026-01-31T17:00:00Z",
		"12ab34cd56ef7890":     "12ab34cd56ef7890",
		"=1+1":                 "'=1+1",
		"+1":                   "'+1",
		"-1":                   "'-1",
		"@SUM(A1)":             "'@SUM(A1)",
		"\t=1":                 "' =1",
		"a\r\n=1":              "a =1",
		"a;=1":                 "a;'=1",
		"1234e56789012345":     "'1234e56789012345",
		"0012":                 "'0012",
		"1/2":                  "'1/2",
		"TRUE":                 "'TRUE",
	} {
		var out bytes.Buffer
		must(t, Report{Receipts: []Entry{{Root: cell}}}.Write(&out, "csv"))
		rows, err := csv.NewReader(&out).ReadAll()
		must(t, err)
		if got := rows[1][slices.Index(rows[0], "root")]; got != want {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}

func TestTableShowsNoControlCharacter(t *testing.T) {
	var out strings.Builder
	must(t, Report{Receipts: []Entry{{Root: "a\x1b[2J\nb", Approver: "c\td"}}}.Write(&out, "table"))
	if text := out.String(); strings.Count(text, "\n") != 2 || !strings.Contains(text, `a\u001b[2J b`) || !strings.Contains(text, "c d") {
		t.Errorf("%q", text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
