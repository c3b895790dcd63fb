package plan

import (
	"errors"
	"io"
)

// stream walks the outer levels of a plan and hands out each entry as an
// indexed Value.
type stream struct {
	in  io.Reader
	eof bool
	// rest is the part of buffer that has been read and not yet used.
	buffer, rest []byte
	read         int64
	depth        int
	doc          Document
}

func (s *stream) offset() int64 { return s.read - int64(len(s.rest)) }

// more extends rest, and ends the life of every Value. It returns io.EOF if
// there is no more.
func (s *stream) more() error {
	held := len(s.rest)
	switch {
	case s.read > MaxBytes:
		return tooBig()
	case int64(held) >= MaxEntryBytes:
		return unreadable("one entry is larger than the limit of %d MiB", MaxEntryBytes>>20)
	case 2*held >= len(s.buffer): // an entry is scanned again each time, so the room must double
		s.buffer = make([]byte, min(max(2*len(s.buffer), 128<<10), int(MaxEntryBytes)))
	}
	end := copy(s.buffer, s.rest)
	for !s.eof && end < len(s.buffer) {
		n, err := s.in.Read(s.buffer[end:])
		end += n
		s.eof = errors.Is(err, io.EOF)
		if err != nil && !s.eof {
			return err
		}
	}
	s.rest = s.buffer[:end]
	s.read += int64(end - held)
	if end == held {
		return io.EOF
	}
	return nil
}

// peek returns the next byte that is not white space.
func (s *stream) peek() (byte, error) {
	for {
		s.rest = s.rest[skipSpace(s.rest, 0):]
		if len(s.rest) > 0 {
			return s.rest[0], nil
		}
		if err := s.more(); err != nil {
			return 0, err
		}
	}
}

// explain says what the end of the input means where more must follow.
func (s *stream) explain(err error) error {
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case s.depth == 0 && len(s.rest) == 0:
		return unreadable("the input is empty; %s", howToShow)
	}
	return unreadable("the JSON is truncated after %d bytes; write it again", s.read)
}

func invalidAt(offset int64) error {
	return unreadable("the JSON is invalid at byte %d; write it again", offset)
}

func tooDeep() error {
	return unreadable("it is nested deeper than the limit of %d levels", MaxDepth)
}

func (s *stream) malformed(what string) error {
	return unreadable("%s, before byte %d; %s", what, s.offset(), howToShow)
}

// take uses the next byte if it is c.
func (s *stream) take(c byte) (bool, error) {
	next, err := s.peek()
	if err != nil || next != c {
		return false, s.explain(err)
	}
	s.rest = s.rest[1:]
	return true, nil
}

func (s *stream) expect(c byte) error {
	found, err := s.take(c)
	if err == nil && !found {
		return invalidAt(s.offset())
	}
	return err
}

// entry reads one whole value, which lives until the next read.
func (s *stream) entry() (Value, error) {
	_, err := s.peek()
	for ; err == nil; err = s.more() {
		v, stop := s.doc.index(s.rest)
		switch {
		case v.Exists():
			s.rest = s.rest[stop:]
			return v, nil
		case stop == nestedTooDeep:
			return v, tooDeep()
		case stop == tooManyValues:
			return v, unreadable("one entry holds more than the limit of %d values", MaxEntryValues)
		case stop < len(s.rest):
			return v, invalidAt(s.offset() + int64(stop))
		}
	}
	return Value{}, s.explain(err)
}

// skip passes over a value of any size without holding it.
func (s *stream) skip() error {
	switch c, err := s.peek(); {
	case err != nil:
		return s.explain(err)
	case c == '{':
		return s.object(func(string) error { return s.skip() })
	case c == '[':
		return s.array(s.skip)
	}
	_, err := s.entry()
	return err
}

// container calls item, which must consume one, for each item between the
// brackets. It reads null as empty.
func (s *stream) container(brackets, what string, item func() error) error {
	opened, err := s.take(brackets[0])
	if err != nil {
		return err
	}
	if !opened {
		v, err := s.entry()
		if err == nil && v.Kind() != Null {
			return s.malformed(what + " is expected")
		}
		return err
	}
	s.depth++
	if s.depth > 3*MaxDepth { // a module is three levels
		return tooDeep()
	}
	for first := true; ; first = false {
		closed, err := s.take(brackets[1])
		if closed {
			s.depth--
			return nil
		}
		if err == nil && !first {
			err = s.expect(',')
		}
		if err == nil {
			err = item()
		}
		if err != nil {
			return err
		}
	}
}

func (s *stream) array(element func() error) error { return s.container("[]", "a list", element) }

// object calls member, which must consume the value, for each name.
func (s *stream) object(member func(name string) error) error {
	return s.container("{}", "an object", func() error {
		key, err := s.entry()
		if err != nil {
			return err
		}
		if key.Kind() != String {
			return invalidAt(s.offset() - int64(len(key.Raw())))
		}
		name := key.Text()
		if err := s.expect(':'); err != nil {
			return err
		}
		return member(name)
	})
}

// entries visits each element of an array.
func (s *stream) entries(visit func(Value) error) error {
	return s.array(func() error {
		v, err := s.entry()
		if err != nil {
			return err
		}
		return visit(v)
	})
}

// namedEntries visits each member of an object.
func (s *stream) namedEntries(visit func(string, Value) error) error {
	return s.object(func(name string) error {
		v, err := s.entry()
		if err != nil {
			return err
		}
		return visit(name, v)
	})
}

// only reads one member of an object and skips the others.
func (s *stream) only(name string, read func() error) error {
	return s.object(func(member string) error {
		if member == name {
			return read()
		}
		return s.skip()
	})
}
