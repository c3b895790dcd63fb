package review

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// settingNames remembers which settings an attribute of each name could be.
type settingNames map[string][]*setting

// maxNames bounds the memory that the keys of users' maps can take.
const maxNames = 1 << 14

func (n settingNames) lookUp(name []byte) []*setting {
	found, seen := n[string(name)]
	if seen {
		return found
	}
	step := stepOf(string(name))
	for _, s := range settings {
		if slices.ContainsFunc(settingPaths[s], func(pattern string) bool {
			_, last := cutLastStep(strings.TrimPrefix(pattern, "/"))
			return match(last, step)
		}) {
			found = append(found, s)
		}
	}
	if len(n) < maxNames {
		n[string(name)] = found
	}
	return found
}

// stepOf spells a key such as publicNetworkAccess or retention.ms as a step.
func stepOf(key string) string { return strings.ReplaceAll(snakeCase(key), ".", "_") }

// isUserMap reports whether an attribute's keys are the user's, not a schema's.
func isUserMap(name []byte) bool {
	switch string(name) {
	case "tags", "tags_all", "labels", "effective_labels", "terraform_labels", "effective_annotations", "match_labels", "triggers",
		"variables", "environment_variables", "app_settings", "env", "data", "binary_data":
		return true
	}
	return false
}

// reading is every value that one path has, in all the blocks along it.
type reading struct {
	path          string
	candidates    []*setting
	before, after []field
	unknown       bool
}

// settingReader finds the attributes of one resource that could be settings.
type settingReader struct {
	names settingNames
	// isNew leaves out the settings that only a change can make harmful.
	isNew    bool
	steps    [][]byte
	readings []*reading
	byPath   map[string]*reading
}

// readSettings leaves out the attributes that stay as they are.
func (r *reviewer) readSettings(before plan.Value, after field) []*reading {
	w := settingReader{names: r.source.names, isNew: before.Kind() == plan.Null, steps: make([][]byte, 0, 8)}
	w.readChanged(before, after.Value, func(at *reading, v plan.Value) { at.before = append(at.before, field{Value: v}) })
	w.readChanged(after.Value, before, func(at *reading, v plan.Value) { at.after = append(at.after, field{Value: v}) })
	if after.hasUnknown() {
		for mask := range after.mask.All() {
			if mask.HasTrue() {
				w.read(mask, func(at *reading, mask plan.Value) { at.unknown = at.unknown || marksValue(mask) })
			}
		}
		for _, at := range w.readings {
			at.unknown = at.unknown || after.get(at.path).unknown()
		}
	}
	return w.readings
}

// marksValue reports whether a mask marks a value or an item of a list. A block
// is not unknown just because one of its attributes is.
func marksValue(mask plan.Value) bool {
	return mask.IsTrue() || mask.Kind() == plan.Array && slices.ContainsFunc(slices.Collect(mask.All()), plan.Value.IsTrue)
}

func (w *settingReader) readChanged(object, other plan.Value, record func(*reading, plan.Value)) {
	peer := other.First() // Terraform sorts both, so this is nearly always the one
	for attribute := range object.All() {
		if other.Len() > 0 && !bytes.Equal(peer.Key(), attribute.Key()) {
			peer = other.Get(string(attribute.Key()))
		}
		if !isEmpty(attribute) && !bytes.Equal(peer.Raw(), attribute.Raw()) {
			w.read(attribute, record)
		}
		peer = peer.Next()
	}
}

func (w *settingReader) read(attribute plan.Value, record func(*reading, plan.Value)) {
	name := attribute.Key()
	if isEmpty(attribute) || isUserMap(name) {
		return
	}
	w.steps = append(w.steps, name)
	candidates := w.names.lookUp(name)
	if slices.ContainsFunc(candidates, func(s *setting) bool { return !w.isNew || s.created != nil }) {
		record(w.reading(candidates), attribute)
	}
	w.readInside(attribute, record)
	w.steps = w.steps[:len(w.steps)-1]
}

func isEmpty(v plan.Value) bool {
	return v.Kind() == plan.Null || v.Kind() >= plan.Array && v.Len() == 0 || v.Kind() == plan.String && len(v.Raw()) == len(`""`)
}

func (w *settingReader) readInside(v plan.Value, record func(*reading, plan.Value)) {
	for member := v.First(); member.Exists(); member = member.Next() {
		if v.Kind() == plan.Object {
			w.read(member, record)
		} else {
			w.readInside(member, record)
		}
	}
}

func (w *settingReader) reading(candidates []*setting) *reading {
	steps := make([]string, len(w.steps))
	for i, step := range w.steps {
		steps[i] = stepOf(string(step))
	}
	path := strings.Join(steps, ".")
	if w.byPath == nil {
		w.byPath = map[string]*reading{}
	}
	if w.byPath[path] == nil {
		w.byPath[path] = &reading{path: path, candidates: candidates}
		w.readings = append(w.readings, w.byPath[path])
	}
	return w.byPath[path]
}
