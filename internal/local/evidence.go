package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/keep"
	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/pkg/gate"
	"github.com/tfseal/tfseal/pkg/record"
)

// evidence is a flow.EvidenceSource over an approval file and a bundle's folder.
type evidence struct {
	approval string
	// uses is nil where there is no bundle to have been used.
	uses *uses
	// admitted is the approval as the gate saw it.
	admitted *record.Approval
}

func (v *evidence) Use(context.Context) gate.Use {
	if v.uses == nil {
		return gate.Use{State: gate.Unused}
	}
	_, use := v.uses.state()
	return use
}

func (v *evidence) Approval(_ context.Context, e *gate.Evidence) []jsontext.Value {
	e.Authority = gate.Authority{Rules: gate.Rules{Mode: record.ByFile}}
	file, err := v.read()
	if !errors.Is(err, fs.ErrNotExist) {
		e.Authority.File, e.Authority.Err = file, err
	}
	v.admitted = file
	return nil
}

// LiveHead takes the revision that the approval file names for the live head.
func (v *evidence) LiveHead(context.Context, *record.Manifest) gate.Standing {
	now, err := v.read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return gate.Standing{Head: gate.Fact{Err: fmt.Errorf("there is no %s to name the authorized revision", v.approval)}}
	case err != nil:
		return gate.Standing{Head: gate.Fact{Err: fmt.Errorf("%s does not say which revision is authorized", v.approval)}}
	default:
		return gate.Standing{Head: gate.AuthorizedRevision(v.admitted, now)}
	}
}

func (v *evidence) Start(context.Context, *record.Manifest, terraform.Backend) record.Checks {
	return gate.First(v.uses.start())
}

// approvedSeal is empty if the approval file names none.
func (v *evidence) approvedSeal() string {
	file, err := v.read()
	if err != nil || !record.IsDigest(file.Seal) {
		return ""
	}
	return file.Seal
}

// read refuses a copy that approve kept as history, which may still say ACTIVE.
func (v *evidence) read() (*record.Approval, error) {
	file, err := readApproval(v.approval)
	if current, ok := keep.Successor(v.approval); ok && err == nil {
		if _, err := readApproval(current); err == nil {
			return nil, fmt.Errorf("%s is an earlier version of %s, kept as history; only that file counts", v.approval, current)
		}
	}
	return file, err
}

func readApproval(path string) (*record.Approval, error) {
	data, err := bundle.ReadRecord(path)
	if err != nil {
		return nil, err
	}
	file, err := record.ParseApproval(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}
