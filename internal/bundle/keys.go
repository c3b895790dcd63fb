package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Recipients are public keys to encrypt to.
type Recipients []age.Recipient

// Keys are secret keys to decrypt with.
type Keys []age.Identity

// NewKey makes a key pair.
func NewKey() (recipient, key string, err error) {
	id, err := age.GenerateX25519Identity()
	if err != nil {
		return "", "", err
	}
	return id.Recipient().String(), id.String(), nil
}

// ParseRecipients reads public keys, one a line. Its errors never quote the
// text, which may be a secret key pasted in the wrong place.
func ParseRecipients(text string) (Recipients, error) {
	text = trimLines(text)
	if text == "" {
		return nil, nil
	}
	if strings.Contains(strings.ToUpper(text), "AGE-SECRET-KEY") {
		return nil, errors.New("this is a secret key; give the public one, which starts with age1, and replace the key that was exposed")
	}
	to, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return nil, errors.New("this is not an age recipient; tfseal keygen prints one, starting with age1")
	}
	if _, err := age.Encrypt(io.Discard, to...); err != nil {
		return nil, errors.New("age cannot encrypt to these recipients together; do not mix post-quantum keys with classic ones")
	}
	return to, nil
}

// ParseKeys reads secret keys, one a line. Its errors never quote the text.
func ParseKeys(text string) (Keys, error) {
	text = trimLines(text)
	if text == "" {
		return nil, nil
	}
	keys, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return nil, errors.New("this is not an age secret key; tfseal keygen makes one, starting with AGE-SECRET-KEY-1")
	}
	return keys, nil
}

func trimLines(text string) string {
	text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), text) // what is left of bad text is no key
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Recipients returns the public halves of the keys.
func (keys Keys) Recipients() Recipients {
	var to Recipients
	for _, key := range keys {
		switch key := key.(type) {
		case *age.X25519Identity:
			to = append(to, key.Recipient())
		case *age.HybridIdentity:
			return Recipients{key.Recipient()} // age does not mix these with classic keys
		}
	}
	return to
}

// Encrypt streams what write writes to w: encrypted, or as it is if there is no recipient.
func Encrypt(w io.Writer, to Recipients, write func(io.Writer) error) error {
	if len(to) == 0 {
		return write(w)
	}
	sealed, err := age.Encrypt(w, to...)
	if err != nil {
		return err
	}
	return errors.Join(write(sealed), sealed.Close())
}

// EncryptText encrypts data as ASCII text, which age and DecryptFile read.
func EncryptText(data []byte, to Recipients) (string, error) {
	if len(to) == 0 {
		return "", errors.New("there is no recipient to encrypt to")
	}
	var text strings.Builder
	armored := armor.NewWriter(&text)
	err := Encrypt(armored, to, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err := errors.Join(err, armored.Close()); err != nil {
		return "", err
	}
	return text.String(), nil
}

// DecryptFile opens an age file in either form: binary, or text as EncryptText writes it.
func DecryptFile(data []byte, keys Keys) (io.Reader, error) {
	if bytes.HasPrefix(data, []byte("age-encryption.org/")) {
		return Decrypt(bytes.NewReader(data), keys)
	}
	text := transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
	return Decrypt(armor.NewReader(text), keys)
}

// Decrypt opens an encrypted stream.
func Decrypt(r io.Reader, keys Keys) (io.Reader, error) {
	if len(keys) == 0 {
		return nil, errors.New("it is encrypted and encryption-key is empty; in a reusable workflow the caller must pass the secret, even one of the environment")
	}
	plain, err := age.Decrypt(r, keys...)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return nil, errors.New("encryption-key is not the key of the encryption-recipient that the plan used")
	} else if err != nil {
		return nil, fmt.Errorf("it cannot be decrypted: %w", err)
	}
	return plain, nil
}
