package terraform

import (
	"cmp"
	"path"
	"strings"
)

// Address is where one workspace's state is kept, in a form that is the same
// for the backend that writes it and a terraform_remote_state that reads it.
type Address struct {
	// Store is the backend's type. The remote backend and cloud are one store.
	Store string
	// Container holds settings that many states share, such as the bucket.
	Container map[string]string
	// Object tells the states of one container apart. It is empty if the settings do not say.
	Object string
}

// StateAddress works out an address from a backend's settings alone. dir is the
// root's absolute, slash-separated folder, which a local path starts from.
func StateAddress(backend string, config map[string]string, workspace, dir string) Address {
	if workspace == defaultWorkspace {
		workspace = ""
	}
	a := Address{Store: backend, Container: map[string]string{}}
	within := func(names ...string) {
		for _, name := range names {
			a.Container[name] = config[name]
		}
	}
	// named gives the object of a backend that has a key, if that is set.
	named := func(key, ofDefault, ofWorkspace string) {
		switch {
		case config[key] == "":
		case workspace == "":
			a.Object = ofDefault
		default:
			a.Object = ofWorkspace
		}
	}
	key := config["key"]
	switch backend {
	case "", "local":
		a.Store, a.Object = "local", localState(config, workspace, dir)
	case "s3":
		within("bucket")
		named("key", key, path.Join(cmp.Or(config["workspace_key_prefix"], "env:"), workspace, key))
	case "oci":
		within("namespace", "bucket")
		named("key", key, path.Join(cmp.Or(config["workspace_key_prefix"], "tf-state-env"), workspace, key))
	case "oss", "cos":
		within("bucket")
		a.Object = path.Join(config["prefix"], workspace, cmp.Or(key, "terraform.tfstate"))
	case "gcs":
		within("bucket")
		a.Object = path.Join(strings.TrimLeft(config["prefix"], "/"), cmp.Or(workspace, defaultWorkspace)+".tfstate")
	case "azurerm":
		within("storage_account_name", "container_name")
		named("key", key, key+"env:"+workspace)
	case "consul":
		within("address", "datacenter")
		named("path", config["path"], config["path"]+"-env:"+workspace)
	case "http":
		a.Object = publicAddress(config["address"])
	case "pg":
		server := connectionParameters(config["conn_str"])
		a.Container["host"], a.Container["database"] = server["host"], server["dbname"]
		a.Object = path.Join(cmp.Or(config["schema_name"], "terraform_remote_state"), config["table_name"], cmp.Or(workspace, defaultWorkspace))
	case "kubernetes":
		within("namespace", "host")
		named("secret_suffix", "default-"+config["secret_suffix"], workspace+"-"+config["secret_suffix"])
	case "cloud", "remote":
		within("hostname", "organization")
		a.Store, a.Object = "cloud", config["workspaces.name"]
		if a.Object == "" && workspace != "" {
			a.Object = config["workspaces.prefix"] + workspace
		}
	}
	return a
}

func localState(config map[string]string, workspace, dir string) string {
	file := cmp.Or(config["path"], "terraform.tfstate")
	if workspace != "" {
		file = path.Join(cmp.Or(config["workspace_dir"], "terraform.tfstate.d"), workspace, "terraform.tfstate")
	}
	if path.IsAbs(file) || strings.HasPrefix(file, dir) {
		return path.Clean(file)
	}
	return path.Join(dir, file)
}
