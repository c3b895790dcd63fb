package terragrunt

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/tgconfig"
)

// The relay is tfseal's own executable under another name, which Terragrunt
// runs in place of the tool.
const (
	relayName = "tfseal-relay"
	// relayFlag marks the one command that is handed back to tfseal.
	relayFlag = "-tfseal-relay"

	toolVariable        = "TFSEAL_RELAY_TOOL"
	notesVariable       = "TFSEAL_RELAY_NOTES"
	initializedVariable = "TFSEAL_RELAY_INITIALIZED"

	// The pipes that the relay inherits through Terragrunt.
	requestDescriptor, replyDescriptor = 3, 4

	lockFile = ".terraform.lock.hcl"
)

// request is how Terragrunt would have started the tool.
type request struct {
	Dir       string
	Args, Env []string
}

// keptLock is an upstream unit's lock file before Terragrunt initialized that unit.
type keptLock struct {
	Path    string
	Existed bool
	Content []byte
}

// IsRelay reports whether Terragrunt started this process, given its first argument.
func IsRelay(program string) bool { return filepath.Base(program) == relayName }

// Relay is the main function of such a process, and returns its exit code. It
// hands the marked command to the tfseal that started Terragrunt. Others, with
// which Terragrunt reads the dependencies' outputs, it passes on to the tool.
func Relay(args []string) int {
	code, err := relay(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", relayName, err)
		return 1
	}
	return code
}

func relay(args []string) (int, error) {
	dir, err := os.Getwd()
	if err != nil || len(args) == 0 {
		return 1, errors.Join(errors.New("there is no command, or no folder to run it in"), err)
	}
	switch {
	case slices.Contains(args, relayFlag):
		return handBack(request{Dir: dir, Args: args, Env: os.Environ()})
	case args[0] == "init" && dir == os.Getenv(initializedVariable):
		return 0, nil // another init could choose other providers than tfseal's did
	case args[0] == "init":
		if err := keepLock(dir); err != nil {
			return 1, err
		}
	}
	return passOn(args)
}

func handBack(r request) (int, error) {
	if err := json.MarshalWrite(os.NewFile(requestDescriptor, "requests"), r, jsontext.AllowInvalidUTF8(true)); err != nil {
		return 1, err
	}
	var code [1]byte
	_, err := io.ReadFull(os.NewFile(replyDescriptor, "replies"), code[:])
	return int(code[0]), err
}

// passOn keeps a copy of outputs, so that tfseal learns which are sensitive.
// Terragrunt drops that mark when it hands them to a unit.
func passOn(args []string) (int, error) {
	cmd := exec.Command(os.Getenv(toolVariable), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if args[0] == "output" {
		kept, err := os.CreateTemp(os.Getenv(notesVariable), "outputs-")
		if err != nil {
			return 1, err
		}
		defer kept.Close()
		cmd.Stdout = io.MultiWriter(kept, os.Stdout)
	}
	err := cmd.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(ended.ExitCode(), 1), nil
	}
	return 0, err
}

// keepLock notes a unit's lock file, which Terragrunt replaces after init.
func keepLock(workDir string) error {
	unit, _, cached := strings.Cut(workDir, string(filepath.Separator)+tgconfig.CacheFolder)
	note := filepath.Join(os.Getenv(notesVariable), fmt.Sprintf("lock-%x", sha256.Sum256([]byte(unit))))
	if _, err := os.Stat(note); err == nil || !cached {
		return nil
	}
	lock := keptLock{Path: filepath.Join(unit, lockFile)}
	content, err := os.ReadFile(lock.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lock.Existed, lock.Content = err == nil, content
	data, err := json.Marshal(lock)
	if err != nil {
		return err
	}
	return os.WriteFile(note, data, 0o600)
}

// restore leaves the upstream unit's lock file as it was found.
func (l keptLock) restore() error {
	now, err := os.ReadFile(l.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || l.Existed && bytes.Equal(now, l.Content):
		return nil
	case l.Existed:
		return os.WriteFile(l.Path, l.Content, 0o644)
	default:
		return os.Remove(l.Path)
	}
}
