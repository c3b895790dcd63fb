package plan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const howToShow = "give the output of `terraform show -json PLANFILE`"

// open returns r as UTF-8, or says what it holds instead of a JSON object.
func open(r io.Reader) (io.Reader, error) {
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, tooBig()
		}
	}
	in := bufio.NewReader(decode(r))
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return in, identify(bytes.TrimSpace(head))
}

func decode(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop))
}

func identify(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return unreadable("this is a binary plan file; %s", howToShow)
	case bytes.IndexByte(head, 0) >= 0:
		return unreadable("this is not a JSON object: it holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8")
	case len(head) == 0, head[0] == '{':
		return nil
	case bytes.HasPrefix(head, []byte("[command]")):
		return unreadable("this starts with a line from setup-terraform's wrapper; set terraform_wrapper to false")
	}
	for _, phrase := range []string{"Terraform ", "OpenTofu ", "No changes.", "Plan: ", "Changes to Outputs", "Refreshing state", ": Reading..."} {
		if bytes.Contains(head, []byte(phrase)) {
			return unreadable("this is a text plan; %s", howToShow)
		}
	}
	return unreadable("this is not a JSON object; %s", howToShow)
}

func tooBig() error {
	return unreadable("it is larger than the limit of %d GiB; split the root module", MaxBytes>>30)
}
