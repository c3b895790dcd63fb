package plan

import (
	"errors"
	"io"
)

// StateVisitor receives the parts of a state. A Value is valid only until the
// call returns.
type StateVisitor interface {
	Output(name string, value Value, sensitive bool)
	// Instance receives each resource instance with its sensitive_attributes.
	Instance(resourceType string, attributes, sensitivePaths Value)
}

// ReadState streams a state file, as `state pull` prints it, to v. Empty input
// is an empty state. No error quotes a value.
func ReadState(r io.Reader, v StateVisitor) error {
	s := stream{in: decode(r)}
	if _, err := s.peek(); errors.Is(err, io.EOF) {
		return nil
	}
	hasSerial := false
	err := s.object(func(name string) error {
		switch name {
		case "serial":
			hasSerial = true
		case "encrypted_data":
			return errEncryptedState
		case "outputs":
			return s.namedEntries(func(name string, output Value) error {
				v.Output(name, output.Get("value"), output.Get("sensitive").IsTrue())
				return nil
			})
		case "resources":
			return s.entries(func(resource Value) error {
				for instance := range resource.Get("instances").All() {
					v.Instance(resource.Get("type").Text(), instance.Get("attributes"), instance.Get("sensitive_attributes"))
				}
				return nil
			})
		}
		return s.skip()
	})
	if errors.Is(err, ErrUnreadable) || err == nil && !hasSerial {
		return errNotState
	}
	return err
}

var (
	errEncryptedState = errors.New("the state is encrypted")
	errNotState       = errors.New("this is not one whole state file")
)
