package review

import (
	"slices"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// setting is an attribute, on any type and at any depth, that does harm when it
// takes certain values. settings_table.go lists them.
type setting struct {
	// paths are the last steps of an attribute's path, in which * matches any
	// text within a step. A path that starts with / is the whole path.
	paths string
	// types are patterns, of which those that start with ! exclude. None means all.
	types string

	// A change does harm if it goes from a safe value to an unsafe one, which by
	// default is any other. A value that is absent or empty is tested as null.
	safe, unsafe test
	// worse, if set, compares all the old and new values instead.
	worse func(before, after []field) bool
	// changed is the harm of such a change, and created that of a new resource
	// with an unsafe value. Either may be nil.
	changed, created *harm
	// isDefault is set where providers choose the unsafe value themselves. A new
	// resource then gets only a note, unless its source sets the attribute.
	isDefault bool
	// unless excuses a resource.
	unless test
}

// harm is the finding that a setting makes. Each sentence has a %s for paths.
type harm struct {
	rule     *rule
	sentence string
	// The rule and sentence for a value that is unknown until apply.
	unknownRule     *rule
	unknownSentence string
}

func (s *setting) isUnsafe(f field) bool {
	if s.unsafe != nil {
		return s.unsafe(f)
	}
	return !s.safe(f)
}

// worsens ignores the order of blocks, which means nothing in a set.
func (s *setting) worsens(before, after []field) bool {
	if s.worse != nil {
		return s.worse(before, after)
	}
	return s.wasSafe(before) && countWhere(orNull(after), s.isUnsafe) > countWhere(orNull(before), s.isUnsafe)
}

func (s *setting) wasSafe(before []field) bool {
	return s.worse != nil || slices.ContainsFunc(orNull(before), s.safe)
}

func orNull(values []field) []field {
	if len(values) == 0 {
		return []field{{}}
	}
	return values
}

func countWhere(values []field, holds test) (n int) {
	for _, v := range values {
		if holds(v) {
			n++
		}
	}
	return n
}

func (s *setting) appliesTo(resourceType, path string) bool {
	if !matchesType(s.types, resourceType) {
		return false
	}
	for _, pattern := range settingPaths[s] {
		if matchesPath(pattern, path) {
			return true
		}
	}
	return false
}

func matchesType(patterns, resourceType string) bool {
	wanted, found := false, false
	for pattern := range strings.FieldsSeq(patterns) {
		excluded, isExclusion := strings.CutPrefix(pattern, "!")
		if isExclusion && match(excluded, resourceType) {
			return false
		}
		wanted = wanted || !isExclusion
		found = found || match(pattern, resourceType)
	}
	return found || !wanted
}

func matchesPath(pattern, path string) bool {
	pattern, whole := strings.CutPrefix(pattern, "/")
	for pattern != "" {
		if path == "" {
			return false
		}
		var want, step string
		pattern, want = cutLastStep(pattern)
		path, step = cutLastStep(path)
		if !match(want, step) {
			return false
		}
	}
	return !whole || path == ""
}

func cutLastStep(path string) (parent, name string) {
	dot := strings.LastIndexByte(path, '.')
	return path[:max(dot, 0)], path[dot+1:]
}

var settingPaths = func() map[*setting][]string {
	paths := map[*setting][]string{}
	for _, s := range settings {
		paths[s] = strings.Fields(s.paths)
	}
	return paths
}()

// judgeSettings makes one finding for each kind of harm.
func (r *reviewer) judgeSettings(c change) {
	if utilities[providerOf(c.Type)] {
		return
	}
	before, after := c.Before, field{c.After, c.AfterUnknown}
	isNew := c.effect.has(creates)
	if isNew {
		before = plan.Value{}
	}
	var harms []*harm
	pathsOf := map[*harm][]string{}
	for _, at := range r.readSettings(before, after) {
		for _, s := range at.candidates {
			h := s.changed
			if isNew {
				h = s.created
			}
			if h == nil || !s.appliesTo(c.Type, at.path) || s.unless != nil && s.unless(after) {
				continue
			}
			switch {
			case at.unknown:
				if isNew || s.wasSafe(at.before) {
					r.judgeUnknownSetting(c, h, at.path)
				}
			case !isNew && !s.worsens(at.before, at.after):
			case isNew && !slices.ContainsFunc(at.after, s.isUnsafe):
			case isNew && s.isDefault:
				r.judgeDefaultSetting(c, h, at.path)
			default:
				if pathsOf[h] == nil {
					harms = append(harms, h)
				}
				pathsOf[h] = append(pathsOf[h], c.shownPath(at.path))
			}
		}
	}
	for _, h := range harms {
		r.find(h.rule, c.Address, say(h.sentence, paths(distinct(pathsOf[h])...)))
	}
}

// shownPath stops at a sensitive attribute, whose keys may be secret too.
func (c change) shownPath(path string) string {
	attribute, _, _ := strings.Cut(path, ".")
	for _, mask := range []plan.Value{c.BeforeSensitive, c.AfterSensitive} {
		if mask.IsTrue() || mask.Get(attribute).HasTrue() {
			return attribute
		}
	}
	return path
}

func (r *reviewer) judgeUnknownSetting(c change, h *harm, path string) {
	if h.unknownRule == nil {
		return
	}
	m := say(h.unknownSentence, paths(c.shownPath(path)))
	// An update leaves a safeguard unknown only if the source computes it, while a
	// new object has every default unknown, and so may a status at any time.
	if (h == unprotected || h == unblocked) && (c.effect.has(updates) || blocks[c.Type]) {
		r.find(h.unknownRule, c.Address, m)
		return
	}
	_, name := cutLastStep(path)
	r.postpone(c, func(s *source, block string) (*rule, message) {
		if s.computes(location{block, name}) {
			return h.unknownRule, m
		}
		return nil, message{}
	})
}

func (r *reviewer) judgeDefaultSetting(c change, h *harm, path string) {
	shown := c.shownPath(path)
	_, name := cutLastStep(path)
	r.postpone(c, func(s *source, block string) (*rule, message) {
		if s.sets(location{block, name}) {
			return h.rule, say(h.sentence, paths(shown))
		}
		return publicByDefault.rule, say(publicByDefault.sentence, paths(shown))
	})
}
