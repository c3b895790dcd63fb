package redact

import (
	"bytes"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// AddMarked adds what Terraform's sensitivity mask marks in a resource's
// values. resourceType is empty for anything but a resource.
func (s *Secrets) AddMarked(resourceType string, values, mask plan.Value) {
	if mask.HasTrue() {
		s.addMarked(values, mask, plainParameter(resourceType, values))
	}
}

func (s *Secrets) addMarked(v, mask, except plan.Value) {
	switch {
	case !mask.HasTrue() || v.Kind() == plan.Null || v == except:
	case mask.Kind() != v.Kind() || mask.IsTrue(): // a mask of the wrong shape marks everything
		s.AddSensitive(v)
	case v.Kind() == plan.Array:
		for item, m := v.First(), mask.First(); item.Exists(); item, m = item.Next(), m.Next() {
			s.addMarked(item, m, except)
		}
	default:
		// Both objects are sorted when Terraform writes them, so the search
		// resumes where the last one ended.
		from := v.First()
		for m := range mask.All() {
			if m.HasTrue() {
				member := seek(v, from, m.Key())
				s.addMarked(member, m, except)
				from = member.Next()
			}
		}
	}
}

func seek(object, from plan.Value, key []byte) plan.Value {
	for ; from.Exists(); from = from.Next() {
		if bytes.Equal(from.Key(), key) {
			return from
		}
	}
	return object.Get(string(key))
}

// AddSensitive adds everything inside a sensitive value, except what is plainly
// no secret. The caller hides the value itself; this is about its copies.
// Booleans and numbers of up to three digits are too common to hide by value.
func (s *Secrets) AddSensitive(v plan.Value) {
	switch kind := v.Kind(); {
	case kind == plan.String, kind == plan.Number && len(v.Raw()) >= minWord:
		text := v.Text()
		if IsCredential(v.Key()) || !isHarmless(string(v.Key()), text) {
			s.Add(text)
		}
	case kind >= plan.Array:
		s.addCredentials(v, false)
		for member := range v.All() {
			if key := member.Key(); !isFieldName(key) {
				s.Add(string(key))
			}
			s.AddSensitive(member)
		}
	}
}

// isFieldName tells a field's name, such as password or Statement, from a map
// key that may itself be the secret.
func isFieldName(key []byte) bool {
	for _, c := range key {
		if !isLetter(c) && c != '_' {
			return false
		}
	}
	return true
}

// AddUnmarked adds the credentials in a resource's values that nothing marks,
// which it knows by their names and shapes.
func (s *Secrets) AddUnmarked(resourceType string, values plan.Value) {
	s.addCredentials(values, true)
	if resourceType == "terraform_remote_state" {
		s.addRemoteOutputs(values.Get("outputs"))
	}
}

// AddNamed is AddUnmarked for a variable, an output or an argument.
func (s *Secrets) AddNamed(name string, value plan.Value) {
	if IsCredential(name) {
		s.addCredential(value)
	}
	if value.Kind() == plan.String {
		s.addShapes(value.Text())
	}
	s.addCredentials(value, true)
}

// addCredentials adds the members of v that are named like credentials. With
// deep it goes through all of v, and also looks inside strings.
func (s *Secrets) addCredentials(v plan.Value, deep bool) {
	for member := v.First(); member.Exists(); member = member.Next() {
		switch kind := member.Kind(); {
		case kind >= plan.Array && deep:
			s.addCredentials(member, true)
		case kind != plan.String:
		case HoldsCredential(v, member):
			s.addCredential(member)
		case deep && mayEmbedCredential(member.Raw()):
			s.addShapes(member.Text())
		}
	}
}

// HoldsCredential reports whether the names in an object say that one of its
// members is a credential.
func HoldsCredential(parent, member plan.Value) bool {
	key := member.Key()
	if string(key) == "value" { // as in a container's environment
		return IsCredential(parent.Get("name").Bytes())
	}
	if !IsCredential(key) {
		return false
	}
	// In a reference to a secret store, "secret" is the name of the entry.
	isReference := parent.Get("version").Exists() || parent.Get("versions").Exists() || parent.Get("items").Exists() || parent.Get("mount_path").Exists()
	return string(key) != "secret" || !isReference
}

// mayEmbedCredential spares most strings the search for shapes. What it passes
// over is still hidden where it is shown, but its copies are not.
func mayEmbedCredential(raw []byte) bool {
	has := func(c byte) bool { return bytes.IndexByte(raw, c) >= 0 }
	return len(raw) > minPhrase && (tokenLength(raw[1:]) > 0 || has('@') || has('=') || has('\\'))
}

// addCredential adds a string, unless it only says where a secret is kept.
func (s *Secrets) addCredential(v plan.Value) {
	if v.Kind() == plan.String && !isLocator(v.Text()) {
		s.Add(v.Text())
	}
}

// addRemoteOutputs adds the outputs of another root that look like generated
// passwords. Terraform drops their sensitive marks.
func (s *Secrets) addRemoteOutputs(v plan.Value) {
	if text := v.Text(); v.Kind() == plan.String && looksGenerated(text) {
		s.Add(text)
	}
	for member := range v.All() {
		s.addRemoteOutputs(member)
	}
}

// plainParameter returns the value of an SSM parameter that is plainly no
// secret, or the zero Value. The provider marks every parameter's value.
func plainParameter(resourceType string, values plan.Value) plan.Value {
	if resourceType != "aws_ssm_parameter" {
		return plan.Value{}
	}
	kind, value := values.Get("type"), values.Get("value")
	if !kind.Is("String") && !kind.Is("StringList") || secretHint.Match(values.Get("name").Bytes()) {
		return plan.Value{}
	}
	for item := range strings.SplitSeq(value.Text(), ",") {
		if !isSetting(item) {
			return plan.Value{}
		}
	}
	return value
}
