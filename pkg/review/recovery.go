package review

import (
	"strings"

	"github.com/tfseal/tfseal/pkg/plan"
)

// clue is what one setting says about getting the data back.
type clue struct {
	path     string
	holds    test
	sentence string
}

// clues go by attribute, not type, since providers name these alike. A %s in a
// sentence takes the setting's value.
var clues = []clue{
	{"deletion_policy", oneOf("PREVENT"), "deletion_policy prevents deletion, so the apply will fail here."},
	{"deletion_protection", isTrue, "deletion_protection is on, so the apply will fail here."},
	{"deletion_protection", isFalse, "deletion_protection is off."},
	{"deletion_protection_enabled", isTrue, "deletion_protection_enabled is on, so the apply will fail here."},
	{"settings.deletion_protection_enabled", isTrue, "deletion_protection_enabled is on, so the apply will fail here."},
	{"skip_final_snapshot", isTrue, "skip_final_snapshot is on, so no final snapshot is taken."},
	{"skip_final_snapshot", isFalse, "skip_final_snapshot is off, so a final snapshot is required."},
	{"final_snapshot", isTrue, "final_snapshot is on, so a snapshot is taken first."},
	{"final_snapshot", isFalse, "final_snapshot is off, so no snapshot is taken."},
	{"create_snapshot_before_destroy", isTrue, "A snapshot is taken first."},
	{"skip_final_backup", isTrue, "skip_final_backup is on, so no final backup is taken."},
	{"force_destroy", isTrue, "force_destroy is on, so it is deleted even if it holds data."},
	{"force_destroy", isFalse, "force_destroy is off, so the destroy fails if it holds data."},
	{"force_delete", isTrue, "force_delete is on, so it is deleted even if it holds data."},
	{"delete_contents_on_destroy", isTrue, "delete_contents_on_destroy is on, so its tables go too."},
	{"backup_retention_period", isZero, "Automated backups are off."},
	{"delete_automated_backups", isTrue, "delete_automated_backups is on, so its automated backups go too."},
	{"delete_automated_backups", isFalse, "delete_automated_backups is off, so any automated backups outlive it."},
	{"point_in_time_recovery.enabled", isTrue, "Point-in-time recovery is on, which leaves a backup for 35 days."},
	{"point_in_time_recovery.enabled", isFalse, "Point-in-time recovery is off."},
	{"settings.backup_configuration.enabled", isTrue, "Backups are on, but go with the instance unless they are retained."},
	{"settings.backup_configuration.enabled", isFalse, "Backups are off."},
	{"backup_retention_days", positive, "Backups are kept for backup_retention_days%s, but may go with the server."},
	{"short_term_retention_policy.retention_days", positive, "While its server exists, it can be restored for retention_days%s."},
	{"deletion_window_in_days", positive, "The deletion can be cancelled for deletion_window_in_days%s."},
	{"deletion_window_in_days", isNull, "deletion_window_in_days is not set, so the deletion can be cancelled for 30 days."},
	{"recovery_window_in_days", positive, "It can be restored for recovery_window_in_days%s."},
	{"recovery_window_in_days", isZero, "It has no recovery window (recovery_window_in_days), so it is gone at once."},
	{"destroy_scheduled_duration", present, "Its versions can be restored for destroy_scheduled_duration%s."},
	{"soft_delete_policy.retention_duration_seconds", positive, "Soft delete keeps it for retention_duration_seconds%s."},
	{"soft_delete_retention_days", positive, "Unless it is purged, it can be recovered for soft_delete_retention_days%s."},
	{"purge_protection_enabled", isFalse, "purge_protection_enabled is off, so the provider may purge it."},
}

// recovery reads the state, because a destroy uses that and not the new
// configuration.
func (c change) recovery() message {
	var m message
	before, marked := field{Value: c.Before}, field{c.Before, c.BeforeSensitive}
	for _, clue := range clues {
		if f := before.get(clue.path); f.Exists() && clue.holds(f) && !marked.get(clue.path).mask.HasTrue() {
			m = m.then(sentenceAbout(clue.sentence, f))
		}
	}
	if snapshot := before.get("final_snapshot_identifier"); present(snapshot) && !before.get("skip_final_snapshot").IsTrue() {
		m = m.then(say("It can be restored from the snapshot that final_snapshot_identifier names%s.", aside(snapshot.Text())))
	} else if isFalse(before.get("skip_final_snapshot")) {
		m = m.then(say("The state has no final_snapshot_identifier, so the apply will fail here."))
	}
	if m.format == "" {
		return say("The plan shows nothing that would bring it back.")
	}
	for _, name := range []string{"skip_final_snapshot", "deletion_protection", "force_destroy", "final_snapshot_identifier"} {
		if after := c.After.Get(name); after.Kind() != plan.Null && fingerprint(after) != fingerprint(c.Before.Get(name)) {
			m = m.then(say("The new value of " + name + " does not apply to this destroy."))
		}
	}
	return m
}

func sentenceAbout(sentence string, f field) message {
	if strings.Contains(sentence, "%s") {
		return say(sentence, aside(f.Text()))
	}
	return say(sentence)
}
