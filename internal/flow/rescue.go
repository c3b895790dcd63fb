package flow

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/terraform"
)

// rescue keeps a state that the backend did not take, and says where. The disk
// may be full, so the last resort needs none.
func (a *applying) rescue(ctx context.Context, state terraform.UnsavedState) string {
	where, err := a.Rescue(ctx, state.Data)
	if err == nil {
		return where
	}
	cause := a.redact(err.Error())
	// A runner's disk is no place for it.
	if a.sys.Local {
		if file, ok := a.onDisk(state); ok {
			return fmt.Sprintf("%s on this machine only, since it could not be kept elsewhere (%s)", file, cause)
		}
	}
	text, form := a.printable(state.Data)
	a.print("The new state of " + a.root + " follows. Copy it now: there is no other copy.\n" + text)
	return fmt.Sprintf("printed above in this apply's log, %s, since it could not be kept elsewhere (%s)", form, cause)
}

func (a *applying) onDisk(state terraform.UnsavedState) (file string, ok bool) {
	if state.File != "" {
		return state.File, true
	}
	dir, err := os.MkdirTemp(a.sys.TempDir, "tfseal-state-")
	if err != nil {
		return "", false
	}
	file = filepath.Join(dir, "errored.tfstate")
	if bundle.Save(file, state.Data) != nil {
		_ = os.Remove(dir) // it is empty
		return "", false
	}
	return file, true
}

// printable is in clear only where the plan, which holds the same secrets, was
// stored in clear. A runner's masks would damage plain JSON.
func (a *applying) printable(state []byte) (text, form string) {
	if text, err := bundle.EncryptText(state, Recipients(a.in)); err == nil {
		return text, "encrypted (save it as errored.tfstate.age)"
	}
	if a.sys.Local {
		return string(state), "as JSON (save it as errored.tfstate)"
	}
	return base64.StdEncoding.EncodeToString(state), "in base64 (decode it to errored.tfstate)"
}
