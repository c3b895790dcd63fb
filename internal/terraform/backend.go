package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Backend is where state lives.
type Backend struct {
	Type string
	// Identity is readable, names the type and what locates the state (from the
	// environment too), and stays the same when credentials, roles or profiles
	// change. It holds no credential.
	Identity string
	// StateFile is where the local backend keeps this workspace's state. It is
	// relative if it is found from the root's folder.
	StateFile string
	Locks     bool     // whether it locks state
	Frozen    []string // credential and role settings that a plan would store
	Secrets   []string // secret values among them, and a password in an address from the environment
}

// Backend reads what Init recorded. It starts no process.
func (r *Root) Backend() (Backend, error) {
	kind, config, err := r.savedBackend()
	if err != nil {
		return Backend{}, fmt.Errorf("reading the backend's settings: %w", err)
	}
	return describeBackend(kind, config, r.env, r.cfg.Dir), nil
}

func (r *Root) savedBackend() (string, settings, error) {
	path := filepath.Join(r.DataDir(), "terraform.tfstate")
	var saved struct {
		Backend *struct {
			Type   string                  `json:"type"`
			Config ctyjson.SimpleJSONValue `json:"config"`
		} `json:"backend"`
		StateStore *struct{} `json:"state_store"`
	}
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", nil, err
	case json.Unmarshal(data, &saved) != nil:
		return "", nil, fmt.Errorf("%s is damaged; remove it and run again", path)
	case saved.StateStore != nil:
		return "", nil, fmt.Errorf("a state_store block is %w; use a backend", ErrUnsupported)
	}
	config := settings{}
	if saved.Backend != nil && saved.Backend.Type != "" {
		config.flatten("", saved.Backend.Config.Value)
		return saved.Backend.Type, config, nil
	}
	if r.module == nil || r.module.Backend != "" {
		return "", nil, errors.New("init has not recorded any")
	}
	return "local", config, nil
}

func describeBackend(kind string, config settings, env environ, dir string) Backend {
	b := Backend{Type: kind, Locks: true}
	b.Frozen, b.Secrets = config.credentials()
	place := settings{}
	for _, l := range locators[kind] {
		place[l.setting] = l.value(config, env)
	}
	_, fromEnv := place.credentials()
	b.Secrets = append(b.Secrets, fromEnv...)
	switch kind {
	case "local":
		place = settings{"path": relative(dir, place["path"]), "workspace_dir": relative(dir, place["workspace_dir"])}
		b.StateFile = place["path"]
		if workspace := cmp.Or(env["TF_WORKSPACE"], defaultWorkspace); workspace != defaultWorkspace {
			b.StateFile = cmp.Or(place["workspace_dir"], "terraform.tfstate.d") + "/" + workspace + "/terraform.tfstate"
		}
	case "pg":
		place = postgresPlace(place, env)
	case "kubernetes":
		place = clusterPlace(place, config, env, dir)
	case "s3":
		b.Locks = config["use_lockfile"] == "true" || config["dynamodb_table"] != ""
	case "http":
		b.Locks = cmp.Or(config["lock_address"], env["TF_HTTP_LOCK_ADDRESS"]) != ""
	case "consul":
		b.Locks = config["lock"] != "false"
	case "oss":
		b.Locks = config["tablestore_table"] != ""
	}
	if locators[kind] == nil {
		// Of a backend that we do not know, claim no lock and compare every plain setting.
		b.Locks, place = false, maps.Clone(config)
		maps.DeleteFunc(place, func(name, _ string) bool { return isCredential(name) })
	}
	slices.Sort(b.Secrets)
	b.Identity, b.Secrets = identity(kind, place), slices.Compact(b.Secrets)
	return b
}

func identity(kind string, place settings) string {
	words := []string{kind}
	for _, name := range slices.Sorted(maps.Keys(place)) {
		value := publicAddress(place[name])
		if quoted := strconv.Quote(value); strings.Contains(value, " ") || quoted != `"`+value+`"` {
			value = quoted
		}
		if value != "" {
			words = append(words, name+"="+value)
		}
	}
	return strings.Join(words, " ")
}

func relative(dir, path string) string {
	if path == "" {
		return ""
	}
	// An absolute path outside the root is the same file from every checkout.
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func postgresPlace(place settings, env environ) settings {
	p := connectionParameters(place["conn_str"])
	return settings{
		"host":    cmp.Or(p["host"], env["PGHOST"], "localhost"),
		"port":    cmp.Or(p["port"], env["PGPORT"], "5432"),
		"service": cmp.Or(p["service"], env["PGSERVICE"]),
		// With no database named, the server picks the one named after the user.
		"database": cmp.Or(p["dbname"], env["PGDATABASE"], p["user"], env["PGUSER"]),
		"schema":   place["schema_name"],
		"table":    place["table_name"],
	}
}
