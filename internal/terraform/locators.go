package terraform

import (
	"cmp"

	"github.com/tfseal/tfseal/internal/hcp"
)

// locator is a backend setting that says where state is.
type locator struct {
	setting  string
	older    string   // a deprecated name for it
	env      []string // what stands in when it is not set, in order
	fallback string
}

func (l locator) value(config settings, env environ) string {
	return cmp.Or(config[l.setting], config[l.older], env.first(l.env...), l.fallback)
}

func at(setting string, env ...string) locator { return locator{setting: setting, env: env} }

// locators lists, for each backend, all that locates its state and nothing
// else. A bucket's name is unique across regions, so the region is left out
// where it only says how to reach the bucket.
var locators = map[string][]locator{
	"local": {{setting: "path", fallback: "terraform.tfstate"}, at("workspace_dir")},
	"s3": {
		at("bucket"), at("key"), at("workspace_key_prefix"),
		{setting: "endpoints.s3", older: "endpoint", env: []string{"AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"}},
	},
	"gcs": {
		at("bucket"), at("prefix"), at("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN"),
		at("storage_custom_endpoint", "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"),
	},
	"azurerm": {
		at("storage_account_name"), at("container_name"), at("key"), at("metadata_host", "ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"),
		{setting: "environment", env: []string{"ARM_ENVIRONMENT"}, fallback: "public"},
	},
	"http": {at("address", "TF_HTTP_ADDRESS")},
	"pg": {
		at("conn_str", "PG_CONN_STR"), at("table_name", "PG_TABLE_NAME"),
		{setting: "schema_name", env: []string{"PG_SCHEMA_NAME"}, fallback: "terraform_remote_state"},
	},
	"consul": {at("address", "CONSUL_HTTP_ADDR"), at("datacenter"), at("path")},
	"kubernetes": {
		at("host", "KUBE_HOST"), at("config_context_cluster", "KUBE_CTX_CLUSTER"), at("config_context", "KUBE_CTX"), at("secret_suffix"),
		{setting: "namespace", env: []string{"KUBE_NAMESPACE"}, fallback: "default"},
	},
	"cloud": {
		{setting: "hostname", env: []string{"TF_CLOUD_HOSTNAME"}, fallback: hcp.DefaultHost},
		at("organization", "TF_CLOUD_ORGANIZATION"), at("workspaces.name"),
	},
	"remote": {{setting: "hostname", fallback: hcp.DefaultHost}, at("organization"), at("workspaces.name"), at("workspaces.prefix")},
	"oss":    {at("bucket"), at("prefix"), at("key"), at("endpoint", "ALICLOUD_OSS_ENDPOINT", "ALIBABA_CLOUD_OSS_ENDPOINT", "OSS_ENDPOINT")},
	"cos":    {at("bucket"), at("prefix"), at("key"), at("region", "TENCENTCLOUD_REGION"), at("endpoint", "TENCENTCLOUD_ENDPOINT")},
	"oci": {
		at("namespace"), at("bucket"), at("key", "OCI_key", "key"), at("region", "OCI_region", "region", "OCI_REGION"),
		at("workspace_key_prefix", "OCI_workspace_key_prefix", "workspace_key_prefix"),
	},
}
