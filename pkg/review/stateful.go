package review

import "slices"

// statefulKind is one kind of resource that cannot simply be created again.
type statefulKind struct {
	subject, contents string
	// The rules for what can happen to it. update is nil where that is routine.
	destroy, replace, update *rule
}

func holding(subject, contents string) *statefulKind {
	return &statefulKind{subject, contents, statefulDestroy, statefulReplace, statefulUpdate}
}

var (
	database         = holding("A database", "its data")
	dataStore        = holding("A data store", "its data")
	objectStorage    = holding("Object storage", "its objects")
	repository       = holding("A repository", "everything stored in it")
	disk             = holding("A disk or file system", "its data")
	workstation      = holding("A workstation or notebook", "its users' files")
	backup           = holding("A backup or image", "what it could restore")
	directory        = holding("A directory", "its users and identities")
	cache            = holding("A cache", "its entries")
	queue            = holding("A queue or stream", "its messages")
	encryptionKey    = holding("A key", "the means to decrypt what it protects")
	authority        = holding("A certificate authority", "its signing key")
	secretStore      = holding("A secret", "its value")
	container        = holding("A container of other resources", "everything in it")
	kubernetesVolume = holding("A Kubernetes volume", "its data unless it is retained")
	declaredStateful = holding("A resource of a type listed in stateful-types", "its data")

	logStore = &statefulKind{"A log store", "its history", statefulDestroy, statefulReplace, nil}
	cluster  = &statefulKind{"A whole cluster", "everything that runs or is stored in it", clusterDestroy, clusterDestroy, nil}
	dnsZone  = &statefulKind{"A DNS zone or domain", "its records", dnsZoneDestroy, dnsZoneDestroy, nil}
)

func (k *statefulKind) destroyed() message {
	return say(k.subject + " is destroyed, with " + k.contents + ".")
}

func (k *statefulKind) replaced() message {
	return say(k.subject + " is replaced, which destroys " + k.contents + ".")
}

func (k *statefulKind) updated() message { return say(k.subject + " is changed in place.") }

// stateful returns nil for a resource that holds nothing.
func (r *reviewer) stateful(c change) *statefulKind {
	kind := statefulTypes[c.Type]
	if kind == nil {
		kind = guessKind(c)
	}
	if (kind == nil || kind.update == nil) && slices.Contains(r.policy.StatefulTypes, c.Type) {
		return declaredStateful
	}
	return kind
}

// keepers are the settings under which a destroy leaves the object itself.
var keepers = []clue{
	{"skip_destroy", isTrue, "skip_destroy is on, so the object is kept and only leaves the state."},
	{"deletion_policy", oneOf("ABANDON"), "deletion_policy abandons the object, so it is kept and only leaves the state."},
	{"deletion_policy", oneOf("DISABLE"), "deletion_policy disables the object instead of deleting it."},
	{"delete_policy", oneOf("ABANDON"), "delete_policy abandons its resources, so they are kept."},
	{"retain_stack", isTrue, "retain_stack is on, so the stack is kept."},
	{"retain_stacks", isTrue, "retain_stacks is on, so the stacks are kept."},
	{"retain_physical_resources", isTrue, "retain_physical_resources is on, so its resources are kept."},
	{"archive_on_destroy", isTrue, "archive_on_destroy is on, so it is archived instead of deleted."},
	{"spec.persistent_volume_reclaim_policy", oneOf("Retain"), "Its reclaim policy keeps the underlying disk."},
}

const (
	onlyAView    = "It is a view, which holds no data."
	onlyAReplica = "It is a replica, and its source keeps the data."
)

// emptyForms are the forms of a stateful type that hold no data of their own.
var emptyForms = map[string][]clue{
	"aws_ssm_parameter":      {{"type", oneOf("String", "StringList"), "It is a plain parameter, not a secret."}},
	"aws_glue_catalog_table": {{"table_type", oneOf("VIRTUAL_VIEW"), onlyAView}},
	"aws_db_instance":        {{"replicate_source_db", present, onlyAReplica}},
	"google_bigquery_table": {
		{"view", present, onlyAView},
		{"materialized_view", present, "It is a materialized view, which can be built again from its tables."},
		{"external_data_configuration", present, "It is an external table, whose data is stored elsewhere."},
	},
	"google_sql_database_instance": {{"instance_type", oneOf("READ_REPLICA_INSTANCE"), onlyAReplica}},
	"google_artifact_registry_repository": {
		{"mode", oneOf("REMOTE_REPOSITORY", "VIRTUAL_REPOSITORY"), "It only serves what other repositories store."},
	},
}

// rotated are the types that are replaced whenever a secret gets a new value.
var rotated = set(`google_secret_manager_secret_version google_secret_manager_regional_secret_version`)

// spared says why destroying the resource loses no data, or is empty. It reads
// the state, because a destroy ignores the new configuration.
func (r *reviewer) spared(c change) string {
	if reason := c.firstClue(keepers); reason != "" {
		return reason
	}
	if slices.Contains(r.policy.StatefulTypes, c.Type) {
		return ""
	}
	if rotated[c.Type] && c.effect.has(replaces) {
		return "The secret gets a new value, and the old value is destroyed."
	}
	return c.firstClue(emptyForms[c.Type])
}

func (c change) firstClue(clues []clue) string {
	for _, clue := range clues {
		if clue.holds(field{Value: c.Before}.get(clue.path)) {
			return clue.sentence
		}
	}
	return ""
}
