package review

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// field is a value with the mask that says what is unknown in it.
type field struct {
	plan.Value
	mask plan.Value
}

func (f field) unknown() bool    { return f.mask.IsTrue() }
func (f field) hasUnknown() bool { return f.mask.HasTrue() }

// get follows a dotted path, entering the first element of each nested block.
func (f field) get(path string) field {
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, ".")
		// An unknown parent's mark stays on its children.
		descend := f.hasUnknown() && !f.unknown()
		if f.Kind() == plan.Array {
			f.Value = f.First()
			if descend {
				f.mask = f.mask.First()
			}
		}
		f.Value = f.Get(name)
		if descend && !f.unknown() {
			f.mask = f.mask.Get(name)
		}
	}
	return f
}

// members yields an object's attributes by name, those that are unknown last.
func (f field) members() iter.Seq2[string, field] {
	return func(yield func(string, field) bool) {
		masks := map[string]plan.Value{}
		for mask := range f.mask.All() {
			masks[string(mask.Key())] = mask
		}
		for v := range f.All() {
			name := string(v.Key())
			if !masks[name].IsTrue() && !yield(name, field{v, masks[name]}) {
				return
			}
		}
		for mask := range f.mask.All() {
			if mask.IsTrue() && !yield(string(mask.Key()), field{mask: mask}) {
				return
			}
		}
	}
}

// all yields the values at a dotted path, entering every element of each nested
// block. A value that is unknown is yielded, unless its whole block is.
func (f field) all(path string) iter.Seq[field] {
	return func(yield func(field) bool) { f.yieldAll(path, yield) }
}

func (f field) yieldAll(path string, yield func(field) bool) bool {
	name, rest, nested := strings.Cut(path, ".")
	for block := range f.each() {
		v := block.get(name)
		if nested && !v.yieldAll(rest, yield) || !nested && !yield(v) {
			return false
		}
	}
	return true
}

// each yields the elements of a list, or a lone value as if it were one.
func (f field) each() iter.Seq[field] {
	return func(yield func(field) bool) {
		if f.Kind() != plan.Array {
			if f.Kind() != plan.Null {
				yield(f)
			}
			return
		}
		for v, mask := f.First(), f.mask.First(); v.Exists() && yield(field{v, mask}); v, mask = v.Next(), mask.Next() {
			continue
		}
	}
}

// texts returns the known, non-empty values at the paths, lists flattened.
func (f field) texts(paths ...string) []string {
	var list []string
	for _, path := range paths {
		for item := range f.get(path).each() {
			if text := item.Text(); text != "" {
				list = append(list, text)
			}
		}
	}
	return list
}

// textsOrUnknown is texts with Unknown for what is not known yet.
func (f field) textsOrUnknown(paths ...string) []string {
	list := f.texts(paths...)
	if f.anyUnknown(paths...) {
		list = append(list, Unknown)
	}
	return list
}

func (f field) anyUnknown(paths ...string) bool {
	if !f.hasUnknown() {
		return false
	}
	for _, path := range paths {
		if f.get(path).hasUnknown() {
			return true
		}
	}
	return false
}

// is compares with each word, ignoring case.
func (f field) is(words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(string(f.Bytes()), word) {
			return true
		}
	}
	return false
}

// test is a question about one value.
type test func(field) bool

func isTrue(f field) bool   { return f.Kind() == plan.True || f.is("true") }
func isFalse(f field) bool  { return f.Kind() == plan.False || f.is("false") }
func isNull(f field) bool   { return f.Kind() == plan.Null }
func isZero(f field) bool   { return f.Is("0") }
func present(f field) bool  { return f.Len() > 0 || !f.Is("") }
func positive(f field) bool { return number(f) > 0 }

func oneOf(words ...string) test { return func(f field) bool { return f.is(words...) } }
func not(t test) test            { return func(f field) bool { return !t(f) } }

// number is 0 for anything but a number, or a string that holds one.
func number(f field) float64 {
	n, err := strconv.ParseFloat(f.Text(), 64)
	if err != nil {
		return 0
	}
	return n
}

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}

// sameSubject names the attributes that can force a replacement while the new
// object still governs the same thing.
var sameSubject = set(`id name_prefix description priority rule_number statement_id
	protocol from_port to_port cidr_blocks ipv6_cidr_blocks start_ip_address end_ip_address
	policy assume_role_policy policy_data members condition`)

func (c change) keepsSubject(attribute []byte) bool {
	if string(attribute) != "name" {
		return sameSubject[string(attribute)]
	}
	// Elsewhere the name is that of the service or topic that is opened.
	return firewalls[c.Type] != nil || strings.HasPrefix(c.Type, "aws_iam_") || strings.HasPrefix(c.Type, "azurerm_role_")
}

// baseline is what was already allowed. It is empty when the change points a
// rule or policy at something else, such as another bucket or security group.
func (c change) baseline() field {
	differs := func(name string) bool { return fingerprint(c.After.Get(name)) != fingerprint(c.Before.Get(name)) }
	switch {
	case c.Type == "google_compute_firewall" && differs("network"):
		return field{}
	case c.effect.has(updates) || c.Before.Kind() == plan.Null:
		return field{Value: c.Before}
	}
	for steps := range c.ReplacePaths.All() {
		if !c.keepsSubject(steps.First().Bytes()) {
			return field{}
		}
	}
	if c.ReplacePaths.Len() == 0 { // tainted, or a format that does not say
		for after := range c.After.All() {
			if after.Kind() == plan.String && !c.keepsSubject(after.Key()) && differs(string(after.Key())) {
				return field{}
			}
		}
	}
	return field{Value: c.Before}
}
