package review

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

var (
	durationPart = regexp.MustCompile(`(\d+(?:\.\d+)?)([a-z])`)
	duration     = regexp.MustCompile(`^p?(?:t?\d+(?:\.\d+)?[ymwdhs])+$`)
)

const day = 24 * 60 * 60

var secondsIn = map[string]float64{"y": 365 * day, "w": 7 * day, "d": day, "h": 60 * 60, "m": 60, "s": 1}

// period reads a number, in its own unit, or a duration such as 604800s or P7D,
// in seconds. A negative number means for ever. Anything else is 0.
func period(f field) float64 {
	switch n := number(f); {
	case n < 0:
		return math.Inf(1)
	case n > 0:
		return n
	}
	text := strings.ToLower(f.Text())
	if !duration.MatchString(text) {
		return 0
	}
	total := 0.0
	for _, at := range durationPart.FindAllStringSubmatchIndex(text, -1) {
		n, _ := strconv.ParseFloat(text[at[2]:at[3]], 64) // the pattern matched a number
		unit := secondsIn[text[at[4]:at[5]]]
		if isMonth := text[0] == 'p' && unit == 60 && !strings.Contains(text[:at[0]], "t"); isMonth {
			unit = 30 * day
		}
		total += n * unit
	}
	return total
}

// periods returns those that are set, longest first.
func periods(values []field) []float64 {
	var list []float64
	for _, v := range values {
		if p := period(v); p > 0 {
			list = append(list, p)
		}
	}
	slices.Sort(list)
	slices.Reverse(list)
	return list
}

// shortens compares the longest period with the longest, and so on down, so
// that reordering rules or adding a short one is no change.
func shortens(before, after []field) bool {
	old, now := periods(before), periods(after)
	for i := range min(len(old), len(now)) {
		if now[i] < old[i] {
			return true
		}
	}
	return false
}

// limitsLife is shortens for a period that is for ever unless it is set.
func limitsLife(before, after []field) bool {
	now := periods(after)
	return shortens(before, after) || len(periods(before)) == 0 && len(now) > 0 && !math.IsInf(now[len(now)-1], 1)
}

// expiry is one rule that deletes stored data.
type expiry struct {
	// limit is the attribute that says when, and after its value: 0 if that is
	// unknown, or a date.
	limit string
	after float64
	// filter is a fingerprint of what the rule selects.
	filter uint64
}

// expiries reads the rules by which each type deletes data. They count on a new
// resource too, since most of these types attach to storage that already exists.
var expiries = map[string]func(field) []expiry{
	"aws_s3_bucket_lifecycle_configuration":        s3Expiries("rule"),
	"aws_s3control_bucket_lifecycle_configuration": s3Expiries("rule"),
	"aws_s3_bucket":                             s3Expiries("lifecycle_rule"),
	"aws_ecr_lifecycle_policy":                  ecrExpiries,
	"aws_opensearchserverless_lifecycle_policy": anyExpiry("policy"),
	"aws_imagebuilder_lifecycle_policy":         anyExpiry("policy_detail"),
	"google_storage_bucket":                     googleBucketExpiries,
	"google_artifact_registry_repository":       googleRegistryExpiries,
	"google_bigtable_gc_policy":                 bigtableExpiries,
	"google_firestore_field":                    anyExpiry("ttl_config"),
	"google_storage_transfer_job":               googleTransferExpiries,
	"google_storage_batch_operations_job":       anyExpiry("delete_object"),
	"azurerm_storage_management_policy":         azureBlobExpiries,
}

func (r *reviewer) judgeExpiry(c change, before, after field) {
	read := expiries[c.Type]
	if read == nil && isUnrecognized(c.Type) {
		read = guessExpiries(c.Type)
	}
	if read == nil {
		return
	}
	soonest := map[expiry]float64{}
	for _, e := range read(before) {
		rule := expiry{limit: e.limit, filter: e.filter}
		if earlier, seen := soonest[rule]; !seen || e.after < earlier {
			soonest[rule] = e.after
		}
	}
	var limits []string
	for _, e := range read(after) {
		if earlier, seen := soonest[expiry{limit: e.limit, filter: e.filter}]; !seen || e.after < earlier {
			limits = append(limits, e.limit)
		}
	}
	if limits != nil {
		slices.Sort(limits)
		r.find(delayedDeletion, c.Address, say("A new or stricter rule (%s) deletes stored data automatically.", paths(slices.Compact(limits)...)))
	}
}

// appendExpiries appends each of a rule's limits that is set, or may be.
func appendExpiries(list []expiry, rule field, filter uint64, limits ...string) []expiry {
	for _, limit := range limits {
		switch f := rule.get(limit); {
		case f.unknown():
			list = append(list, expiry{limit, 0, filter})
		case f.Kind() == plan.Number && number(f) >= 0:
			list = append(list, expiry{limit, number(f), filter})
		case f.Kind() != plan.Number && present(f):
			list = append(list, expiry{limit, 0, filter + fingerprint(f.Value)})
		}
	}
	return list
}

// unknownRules stands for a list of rules that is unknown until apply.
func unknownRules(v field, attribute string) []expiry {
	if v.get(attribute).unknown() {
		return []expiry{{limit: attribute}}
	}
	return nil
}

// filterOf fingerprints the attributes that select what a rule deletes.
func filterOf(rule field, attributes ...string) (sum uint64) {
	for _, attribute := range attributes {
		sum = sum*31 + fingerprint(rule.get(attribute).Value)
	}
	return sum
}

// anyExpiry reads an attribute whose whole purpose is to delete.
func anyExpiry(attribute string) func(field) []expiry {
	return func(v field) []expiry { return appendExpiries(nil, v, 0, attribute) }
}

func s3Expiries(blocks string) func(field) []expiry {
	return func(v field) (list []expiry) {
		if blocks == "rule" { // a bucket's own rules are computed when it has none
			list = unknownRules(v, blocks)
		}
		for rule := range v.get(blocks).each() {
			if rule.get("status").is("Disabled") || isFalse(rule.get("enabled")) {
				continue
			}
			filter := filterOf(rule, "prefix", "tags", "filter")
			list = appendExpiries(list, rule, filter, "expiration.date", "noncurrent_version_expiration.noncurrent_days",
				"noncurrent_version_expiration.days")
			// In a rule that only tidies up delete markers, days is 0 or computed.
			days := rule.get("expiration.days")
			if positive(days) || days.unknown() && !isTrue(rule.get("expiration.expired_object_delete_marker")) {
				list = appendExpiries(list, rule, filter, "expiration.days")
			}
		}
		return list
	}
}

func ecrExpiries(v field) (list []expiry) {
	list = unknownRules(v, "policy")
	var doc plan.Document
	for rule := range (field{Value: doc.Parse(v.get("policy").Bytes())}).get("rules").each() {
		if rule.get("action.type").is("expire") {
			filter := filterOf(rule.get("selection"), "tagStatus", "tagPrefixList", "tagPatternList", "countType")
			list = append(list, expiry{"policy", number(rule.get("selection.countNumber")), filter})
		}
	}
	return list
}

func googleBucketExpiries(v field) (list []expiry) {
	list = unknownRules(v, "lifecycle_rule")
	for rule := range v.get("lifecycle_rule").each() {
		if action := rule.get("action.type"); action.is("Delete") || action.unknown() {
			filter := filterOf(rule.get("condition"), "matches_prefix", "matches_suffix", "matches_storage_class", "with_state",
				"created_before", "num_newer_versions", "days_since_noncurrent_time", "days_since_custom_time")
			list = append(list, expiry{"lifecycle_rule", number(rule.get("condition.age")), filter})
		}
	}
	return list
}

func googleRegistryExpiries(v field) (list []expiry) {
	if isTrue(v.get("cleanup_policy_dry_run")) {
		return nil
	}
	list = unknownRules(v, "cleanup_policies")
	for rule := range v.get("cleanup_policies").each() {
		if action := rule.get("action"); action.is("DELETE") || action.unknown() {
			filter := filterOf(rule.get("condition"), "tag_state", "tag_prefixes", "package_name_prefixes", "version_name_prefixes")
			list = append(list, expiry{"cleanup_policies", period(rule.get("condition.older_than")), filter})
		}
	}
	return list
}

func bigtableExpiries(v field) []expiry {
	list := appendExpiries(nil, v, 0, "gc_rules", "max_version.number")
	if age := v.get("max_age"); present(age) || age.unknown() {
		list = append(list, expiry{"max_age", max(period(age.get("duration")), day*number(age.get("days"))), 0})
	}
	return list
}

func googleTransferExpiries(v field) (list []expiry) {
	for _, option := range []string{"delete_objects_unique_in_sink", "delete_objects_from_source_after_transfer"} {
		if isTrue(v.get("transfer_spec.transfer_options." + option)) {
			list = append(list, expiry{limit: option})
		}
	}
	return list
}

func azureBlobExpiries(v field) (list []expiry) {
	list = unknownRules(v, "rule")
	for rule := range v.get("rule").each() {
		if !isFalse(rule.get("enabled")) {
			list = appendExpiries(list, rule.get("actions"), filterOf(rule, "filters"),
				"base_blob.delete_after_days_since_creation_greater_than",
				"base_blob.delete_after_days_since_modification_greater_than",
				"base_blob.delete_after_days_since_last_access_time_greater_than",
				"snapshot.delete_after_days_since_creation_greater_than", "version.delete_after_days_since_creation")
		}
	}
	return list
}

var expiryWords = set(`expiration expiry expire delete cleanup`)

// guessExpiries reads another provider's lifecycle rules: those that mention
// expiry, in a type or an attribute that is named for a lifecycle.
func guessExpiries(resourceType string) func(field) []expiry {
	return func(v field) (list []expiry) {
		for name, attribute := range v.members() {
			if !strings.Contains(resourceType+name, "lifecycle") {
				continue
			}
			for rule := range attribute.each() {
				if !isFalse(rule.get("enabled")) && (rule.unknown() || mentionsExpiry(rule.Value) || mentionsExpiry(rule.mask)) {
					list = append(list, expiry{limit: name, filter: fingerprint(rule.Value)})
				}
			}
		}
		return list
	}
}

func mentionsExpiry(v plan.Value) bool {
	for member := range v.All() {
		named := hasAny(words(string(member.Key())), expiryWords) || field{Value: member}.is("delete")
		if named && isSet(member) || mentionsExpiry(member) {
			return true
		}
	}
	return false
}

// isSet is false for a value that is empty or false, and a mask that marks nothing.
func isSet(v plan.Value) bool {
	if v.Kind() >= plan.Array {
		return slices.ContainsFunc(slices.Collect(v.All()), isSet)
	}
	return v.Kind() != plan.False && !v.Is("") && !v.Is("0")
}
