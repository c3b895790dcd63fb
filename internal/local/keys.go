package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfseal/tfseal/internal/bundle"
	"github.com/tfseal/tfseal/internal/exit"
	md "github.com/tfseal/tfseal/internal/markdown"
	"github.com/tfseal/tfseal/pkg/record"
)

// Keygen prints a new key pair. Given a file, which must be new, it writes the
// key there and prints only the recipient.
func (s *Session) Keygen(file string) error {
	recipient, key, err := bundle.NewKey()
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# public key: %s\n%s\n", recipient, key)
		return err
	}
	if file == "" {
		return write(s.Out)
	}
	if err := bundle.WriteFile(file, write); errors.Is(err, fs.ErrExist) {
		return exit.Errorf(exit.Usage, "key-file: %s exists, and may be the only key to some plans; name a new file", file)
	} else if err != nil {
		return exit.Errorf(exit.Usage, "key-file: %w", err)
	}
	_, err = fmt.Fprintln(s.Out, recipient)
	return err
}

// Open puts a bundle's payload, or a rescued state, into the new or empty
// folder to: all of it, or nothing. from may be an artifact's zip.
func (s *Session) Open(from, to string) error {
	if entries, err := os.ReadDir(to); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return exit.Errorf(exit.Usage, "output: %s is not a new or empty folder, so nothing was written", to)
	}
	parent := filepath.Dir(filepath.Clean(to))
	staging, err := os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return exit.Errorf(exit.Usage, "output: no folder can be made in %s: %w", parent, errors.Unwrap(err))
	}
	defer os.RemoveAll(staging)
	if err := s.decrypt(from, staging); err != nil {
		return &exit.Error{Code: exit.Unreadable, Err: err}
	}
	entries, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := move(staging, to, entry.Name()); err != nil {
			return err
		}
		fmt.Fprintln(s.Out, md.Plain(filepath.Join(to, entry.Name())))
	}
	s.Sys.Warn("These files hold state and variables in clear. Remove " + to + " when you are done.")
	return nil
}

// ShowOutput prints what the tool printed during the apply that a receipt
// records. file may be the receipt's artifact.
func (s *Session) ShowOutput(file string) error {
	text, err := s.receiptOutput(file)
	if err != nil {
		return &exit.Error{Code: exit.Unreadable, Err: fmt.Errorf("%s: %w", file, err)}
	}
	for line := range strings.Lines(text) {
		fmt.Fprintln(s.Out, md.Plain(strings.TrimRight(line, "\r\n")))
	}
	return nil
}

func (s *Session) receiptOutput(file string) (string, error) {
	file, remove, err := s.unzipped(file)
	defer remove()
	if err != nil {
		return "", err
	}
	if isFolder(file) {
		file = filepath.Join(file, receiptFile)
	}
	data, err := bundle.ReadRecord(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("this is no receipt; name one receipt's file, or its artifact's zip")
	}
	if err != nil {
		return "", err
	}
	r, err := record.ParseReceipt(data)
	if err != nil {
		return "", err
	}
	if x := r.Execution; x != nil && x.Stdout != nil && x.Stderr != nil {
		return *x.Stdout + *x.Stderr, nil // version 1
	}
	if r.EncryptedOutput == "" {
		return "", errors.New("this receipt holds no output: Terraform never ran, or the apply had no key to encrypt it to")
	}
	if err := s.needKey(true); err != nil {
		return "", err
	}
	plain, err := bundle.DecryptFile([]byte(r.EncryptedOutput), s.In.Keys)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(plain)
	return string(text), err
}

// unzipped returns a private folder with the files of an artifact's zip, or else path itself.
func (s *Session) unzipped(path string) (dir string, remove func(), err error) {
	if !strings.EqualFold(filepath.Ext(path), ".zip") {
		return path, func() {}, nil
	}
	dir, remove, err = s.Sys.PrivateDir()
	if err != nil {
		return "", remove, err
	}
	return dir, remove, bundle.Unzip(path, dir)
}

// receiptFile is a receipt's name in its artifact.
const receiptFile = "receipt.json"

const rescuedState = "errored.tfstate"

func (s *Session) decrypt(from, into string) error {
	given := from
	from, remove, err := s.unzipped(given)
	defer remove()
	state := filepath.Join(from, rescuedState+".age")
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", given, err)
	case exists(state):
		return s.decryptFile(state, into)
	case filepath.Ext(from) == ".age" && !isFolder(from) && filepath.Base(from) != bundle.SealedPayload:
		return s.decryptFile(from, into)
	case isReceipt(from), isReceipt(filepath.Join(from, receiptFile)) && !holdsBundle(from):
		return fmt.Errorf("%s is a receipt; to read its output, run tfseal open --receipt", given)
	}
	b, err := bundle.Open(from)
	if err != nil {
		return err
	}
	if err := s.needKey(b.Manifest.Contents.Encrypted); err != nil {
		return err
	}
	plan := b.Unpack(into, s.In.Keys).Plan
	if want := b.Manifest.Contents.PlanDigest; plan.Err == nil && plan.Value != want {
		return fmt.Errorf("the manifest records the plan digest %s, but the plan has %s", want, plan.Value)
	}
	return plan.Err
}

func (s *Session) needKey(encrypted bool) error {
	if encrypted && len(s.In.Keys) == 0 {
		return errors.New("it is encrypted; pass --encryption-key, or set TFSEAL_KEY")
	}
	return nil
}

func (s *Session) decryptFile(file, into string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := s.needKey(true); err != nil {
		return err
	}
	plain, err := bundle.DecryptFile(data, s.In.Keys)
	if err != nil {
		return err
	}
	return bundle.WriteFile(filepath.Join(into, strings.TrimSuffix(filepath.Base(file), ".age")), func(w io.Writer) error {
		_, err := io.Copy(w, plain)
		return err
	})
}
