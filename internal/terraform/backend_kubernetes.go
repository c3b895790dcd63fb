package terraform

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kubeconfig is the part of a kubeconfig file that leads to a cluster's address.
type kubeconfig struct {
	Current  string `yaml:"current-context"`
	Contexts []struct {
		Name    string
		Context struct{ Cluster string }
	}
	Clusters []struct {
		Name    string
		Cluster struct{ Server string }
	}
}

// clusterPlace names the cluster by its address where that can be found. A
// context's name says less: two jobs may use one name for different clusters,
// or different names for one.
func clusterPlace(place, config settings, env environ, dir string) settings {
	host := place["host"]
	switch {
	case isTrue(cmp.Or(config["in_cluster_config"], env["KUBE_IN_CLUSTER_CONFIG"])):
		host = "https://" + net.JoinHostPort(env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"])
	case host == "":
		host = readKubeconfig(kubeconfigFiles(config, env), env["HOME"], dir).server(place["config_context"], place["config_context_cluster"])
	}
	if host == "" {
		return place
	}
	return settings{"host": host, "namespace": place["namespace"], "secret_suffix": place["secret_suffix"]}
}

func isTrue(text string) bool { return text == "1" || strings.EqualFold(text, "true") }

func kubeconfigFiles(config settings, env environ) []string {
	if file := cmp.Or(config["config_path"], env["KUBE_CONFIG_PATH"]); file != "" {
		return []string{file}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if strings.HasPrefix(name, "config_paths.") {
			files = append(files, config[name])
		}
	}
	if len(files) == 0 {
		return filepath.SplitList(env["KUBE_CONFIG_PATHS"])
	}
	return files
}

// readKubeconfig merges files as kubectl does: the first to set a value wins.
// It passes over a file that it cannot read, on which init has already failed.
func readKubeconfig(files []string, home, dir string) kubeconfig {
	var merged kubeconfig
	for _, file := range files {
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			file = filepath.Join(home, rest)
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		var one kubeconfig
		data, err := os.ReadFile(file)
		if err != nil || yaml.Unmarshal(data, &one) != nil {
			continue
		}
		merged.Current = cmp.Or(merged.Current, one.Current)
		merged.Contexts = append(merged.Contexts, one.Contexts...)
		merged.Clusters = append(merged.Clusters, one.Clusters...)
	}
	return merged
}

func (k kubeconfig) server(context, cluster string) string {
	for _, c := range k.Contexts {
		if c.Name == cmp.Or(context, k.Current) {
			cluster = cmp.Or(cluster, c.Context.Cluster)
		}
	}
	for _, c := range k.Clusters {
		if c.Name == cluster {
			return c.Cluster.Server
		}
	}
	return ""
}
