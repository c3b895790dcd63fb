package audit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/pkg/gate"
)

// Files audits bundles and receipts on disk, with no network. A bundle brings
// the earlier ones in its folder and, if no receipt is named, the receipts
// there. Given any bundle, each receipt must be that of one of them.
func (a *Auditor) Files(bundles, receipts []string) error {
	for _, path := range slices.Concat(bundles, receipts) {
		if _, err := os.Stat(path); err != nil {
			return exit.Errorf(exit.Unreadable, "there is no file or folder %s", path)
		}
	}
	for _, path := range receipts {
		before := len(a.report.Receipts)
		if a.addReceipts(path); len(a.report.Receipts) == before {
			return exit.Errorf(exit.Unreadable, "%s holds no receipt", path)
		}
	}
	for _, path := range bundles {
		a.addBundle(path)
		earlier, _ := os.ReadDir(filepath.Join(path, "earlier")) // most bundles have none
		for _, entry := range earlier {
			if entry.IsDir() {
				a.addBundle(filepath.Join(path, "earlier", entry.Name()))
			}
		}
		own := filepath.Join(path, "receipts")
		if len(receipts) == 0 && exists(own) {
			a.addReceipts(own)
		}
	}
	a.match()
	return nil
}

func isZip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".zip") }

// addReceipts reads a receipt, or all those under a folder. Every JSON file
// there but a review counts as one, so that damage cannot hide a receipt.
func (a *Auditor) addReceipts(path string) {
	add := func(e Entry) { a.report.Receipts = append(a.report.Receipts, e) }
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		add(a.receiptIn(path, path))
		return
	}
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, d fs.DirEntry, err error) error {
		file := filepath.Join(path, name)
		switch {
		case err != nil:
			add(Entry{Finding: unreadable(file, err)})
		case !d.IsDir() && d.Name() != bundle.ReviewFile && (isZip(name) || filepath.Ext(name) == ".json"):
			add(a.receiptIn(file, file))
		}
		return nil
	})
}

// receiptIn reads a receipt's file, or its artifact's zip.
func (a *Auditor) receiptIn(file, source string) Entry {
	if !isZip(file) {
		return readReceipt(file, source)
	}
	dir, err := a.unzip(file)
	defer os.RemoveAll(dir)
	if err != nil {
		return Entry{Finding: unreadable(source, err)}
	}
	return readReceipt(filepath.Join(dir, artifactReceipt), source)
}

func (a *Auditor) addBundle(path string) {
	found, err := a.checkBundle(path)
	if err != nil {
		found.Finding = unreadable(path, err)
	}
	a.report.Bundles = append(a.report.Bundles, found)
}

func (a *Auditor) checkBundle(path string) (found Bundle, err error) {
	found.Finding = Finding{Source: path, Status: Intact}
	if isZip(path) {
		path, err = a.unzip(path)
		if err != nil {
			return found, err
		}
	}
	b, err := bundle.Open(path)
	if err != nil {
		return found, err
	}
	found.Seal = b.Seal
	want, stored := b.Manifest.Contents, b.Stored()
	found.digest("review", want.ReviewDigest, stored.Review)
	if !exists(b.PayloadPath()) && len(a.Keys) == 0 {
		found.NotChecked = append(found.NotChecked, "the payload and the plan, which are no longer in the bundle")
		return found, nil
	}
	switch {
	case !found.digest("payload", want.PayloadDigest, stored.Payload):
	case want.Encrypted && len(a.Keys) == 0:
		found.NotChecked = append(found.NotChecked, "the plan inside the payload, which needs --encryption-key")
	default:
		into, err := os.MkdirTemp(a.Temp, "")
		if err != nil {
			return found, err
		}
		defer os.RemoveAll(into)
		plan := b.Unpack(into, a.Keys).Plan
		if plan.Err != nil {
			return found, plan.Err
		}
		found.digest("plan", want.PlanDigest, plan)
	}
	return found, nil
}

func (b *Bundle) digest(name, want string, got gate.Fact) bool {
	before := len(b.Faults)
	if got.Err != nil {
		b.fault("%v", got.Err)
	} else {
		b.same("the "+name+"'s digest", want, got.Value)
	}
	b.Checked = append(b.Checked, name)
	return len(b.Faults) == before
}

// match ties receipts to bundles. Nothing but a receipt's seal pins a manifest.
func (a *Auditor) match() {
	r := &a.report
	for i, e := range r.Receipts {
		if len(r.Bundles) > 0 && e.Seal != "" && !slices.ContainsFunc(r.Bundles, func(b Bundle) bool { return b.Seal == e.Seal }) {
			r.Receipts[i].fault("its seal is %s, but %s has %q: that is another plan, or its manifest was altered", e.Seal, r.Bundles[0].Source, r.Bundles[0].Seal)
		}
	}
	for i := range r.Bundles {
		b := &r.Bundles[i]
		switch {
		case b.Seal == "":
		case slices.ContainsFunc(r.Receipts, func(e Entry) bool { return e.Seal == b.Seal }):
			b.Checked = append([]string{"manifest"}, b.Checked...)
		default:
			b.NotChecked = append(b.NotChecked, "the manifest, for which there is no receipt; its seal is "+b.Seal)
		}
	}
}
