package local

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	"github.com/tfseal/tfseal/internal/keep"
	"github.com/tfseal/tfseal/pkg/record"
)

// checkReceiptPath finds out before an apply that its receipt would have no place.
func checkReceiptPath(path string) error {
	if path == "" || isFolder(path) {
		return nil
	}
	if exists(path) {
		if !isReceipt(path) {
			return exit.Errorf(exit.Usage, "receipt: %s exists and is no receipt, so nothing was done; name another file", path)
		}
		return nil
	}
	parent := filepath.Dir(path)
	for !exists(parent) && parent != filepath.Dir(parent) {
		parent = filepath.Dir(parent)
	}
	if !isFolder(parent) {
		return exit.Errorf(exit.Usage, "receipt: %s is not a folder, so nothing was done; name another file", parent)
	}
	return nil
}

func isReceipt(file string) bool {
	data, err := bundle.ReadRecord(file)
	if err != nil {
		return false
	}
	_, err = record.ParseReceipt(data)
	return err == nil
}

// keepReceipt writes a receipt where it was asked for, or else into the
// bundle's folder, and says where. It never changes an apply's result, and
// makes no folder for a bundle that is not there.
func (s *Session) keepReceipt(r *record.Receipt, p Paths) string {
	data, err := r.Encode()
	if err != nil {
		s.Sys.Warn("The receipt could not be written: " + err.Error())
		return ""
	}
	var places []string
	if p.Receipt != "" && (isFolder(p.Receipt) || os.IsPathSeparator(p.Receipt[len(p.Receipt)-1])) {
		places = append(places, nextReceipt(p.Receipt, r))
	} else if p.Receipt != "" {
		places = append(places, p.Receipt)
	}
	if holdsBundle(p.Bundle) {
		places = append(places, nextReceipt(filepath.Join(p.Bundle, receiptsDir), r))
	}
	for _, place := range places {
		_, err = keep.Write(place, data)
		if err == nil {
			return place
		}
		s.Sys.Warn("The receipt could not be written: " + err.Error())
	}
	return ""
}

// holdsBundle also knows a bundle whose manifest is lost or damaged.
func holdsBundle(dir string) bool {
	if _, err := bundle.Open(dir); err == nil {
		return true
	}
	return exists(filepath.Join(dir, bundle.ReviewFile)) &&
		(exists(filepath.Join(dir, bundle.PlainPayload)) || exists(filepath.Join(dir, bundle.SealedPayload)))
}

// nextReceipt names a file that sorts after the others in dir.
func nextReceipt(dir string, r *record.Receipt) string {
	entries, _ := os.ReadDir(dir) // a missing folder holds none
	return filepath.Join(dir, fmt.Sprintf("%04d-%s.json", len(entries)+1, record.Code(r.Digest)))
}
