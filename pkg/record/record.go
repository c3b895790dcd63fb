// Package record defines what tfseal stores: the manifest, the set, the
// approval and the receipt. Each names its format and version, and every later
// release reads every released version.
package record

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxSize is the most bytes that a record may have. A manifest gets half, so
// that its receipt can hold it.
const (
	MaxSize         = 16 << 20
	MaxManifestSize = MaxSize / 2
)

// ErrUnreadable marks bytes that are not the record that was asked for.
var ErrUnreadable = errors.New("unreadable")

var digestForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Digest returns the SHA-256 of data as 64 hex digits. A manifest's is its seal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// IsDigest reports whether s has the form that Digest returns.
func IsDigest(s string) bool { return digestForm.MatchString(s) }

// Code returns the 16 digits of a seal by which an approver names it, or ""
// if seal is malformed.
func Code(seal string) string {
	if !IsDigest(seal) {
		return ""
	}
	return seal[:16]
}

var layout = json.JoinOptions(jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func encode[T any](v T) ([]byte, error) {
	data, err := json.Marshal(v, layout)
	return append(data, '\n'), err
}

// format is one kind of record.
type format struct {
	kind, schema string
	// maxSize is in bytes. maxDepth keeps a small file from growing huge when
	// it is laid out, and leaves a receipt room to hold the other records.
	maxSize, maxDepth int
}

var (
	manifestFormat = format{"manifest", ManifestSchema, MaxManifestSize, 16}
	approvalFormat = format{"approval", ApprovalSchema, 1 << 20, 16}
	receiptFormat  = format{"receipt", ReceiptSchema, MaxSize, 20}
)

// decode reads a record of the wanted format. Duplicate members are an error,
// so no two readers can see different values in the same bytes.
func decode[T any](data []byte, f format, options ...json.Options) (*T, error) {
	if err := f.measure(data); err != nil {
		return nil, err
	}
	if err := f.identify(data); err != nil {
		return nil, err
	}
	v := new(T)
	if err := json.Unmarshal(data, v, options...); err != nil {
		return nil, unreadable(f.kind, "%.300v", err)
	}
	return v, nil
}

// layOut returns JSON text as encode would write it. Indents can make a small
// text huge, so it stops at the format's size.
func (f format) layOut(text []byte) ([]byte, error) {
	out := &bounded{format: f}
	dec, enc := jsontext.NewDecoder(bytes.NewBuffer(text)), jsontext.NewEncoder(out, layout)
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return out.data, nil
		} else if err == nil {
			err = enc.WriteToken(token)
		}
		if err != nil {
			return nil, unreadable(f.kind, "%.300v", err)
		}
	}
}

// bounded collects at most the bytes that a record may have.
type bounded struct {
	format
	data []byte
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.maxSize {
		return 0, fmt.Errorf("it is larger than %d MiB", b.maxSize>>20)
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// measure refuses what would take far more memory to read than a real record.
func (f format) measure(data []byte) error {
	if len(data) > f.maxSize {
		return f.tooLarge()
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return unreadable(f.kind, "it is empty")
	}
	maxTokens := f.maxSize / 12 // as dense as a real record gets
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for n := 0; n == 0 || dec.StackDepth() > 0; n++ {
		_, err := dec.ReadToken()
		kind, length := dec.StackIndex(dec.StackDepth())
		switch {
		case err != nil:
			return unreadable(f.kind, "it is not a whole JSON object: %.300v", err)
		case dec.StackDepth() > f.maxDepth:
			return unreadable(f.kind, "it is nested more than %d deep", f.maxDepth)
		case n > maxTokens, kind != 0 && length > maxItems:
			return unreadable(f.kind, "it holds too many values")
		}
	}
	return nil
}

// maxItems is the most values that one list or object may hold.
const maxItems = 200_000

func (f format) tooLarge() error {
	return unreadable(f.kind, "it is larger than %d MiB", f.maxSize>>20)
}

// identify reads the format's name alone, since a newer version may not fit our types.
func (f format) identify(data []byte) error {
	var says struct {
		Schema        string `json:"schema"`
		PredicateType string `json:"predicateType"`
	}
	if err := json.Unmarshal(data, &says); err != nil {
		return unreadable(f.kind, "it is not a whole JSON object: %.300v", err)
	}
	got := cmp.Or(says.Schema, says.PredicateType)
	family := strings.TrimRight(f.schema, "0123456789")
	switch {
	case slices.Contains(f.versions(), got):
		return nil
	case strings.HasPrefix(got, family):
		return unreadable(f.kind, "it has format %.80q and this tfseal knows versions up to %q; use a newer tfseal", got, f.schema)
	default:
		return unreadable(f.kind, "it has format %.80q, not %q", got, f.schema)
	}
}

// versions lists the format's names, from v1 to the one that is written now.
func (f format) versions() []string {
	family := strings.TrimRight(f.schema, "0123456789")
	var names []string
	for n := 1; !slices.Contains(names, f.schema); n++ {
		names = append(names, family+strconv.Itoa(n))
	}
	return names
}

func unreadable(kind, format string, args ...any) error {
	return fmt.Errorf("%w %s: %s", ErrUnreadable, kind, fmt.Sprintf(format, args...))
}
