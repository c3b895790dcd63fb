package terraform

import "testing"

func TestDescribeBackend(t *testing.T) {
	for _, c := range []struct {
		config settings
		env    environ
		want   Backend
	}{
		{nil, nil, Backend{Type: "local", Identity: "local path=terraform.tfstate", StateFile: "terraform.tfstate", Locks: true}},
		{settings{"path": "/srv/state"}, nil, Backend{Type: "local", Identity: "local path=/srv/state", StateFile: "/srv/state", Locks: true}},
		{settings{"path": "/srv/state"}, environ{"TF_WORKSPACE": "blue"}, Backend{Type: "local", Identity: "local path=/srv/state", StateFile: "terraform.tfstate.d/blue/terraform.tfstate", Locks: true}},
		{settings{"path": "/work/root/a b.tfstate"}, nil, Backend{Type: "local", Identity: `local path="a b.tfstate"`, StateFile: "a b.tfstate", Locks: true}},
		{
			settings{"bucket": "b", "key": "k", "region": "eu-west-1", "profile": "plan", "assume_role.role_arn": "arn:plan", "secret_key": "private"},
			environ{"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_ACCESS_KEY_ID": "id"},
			Backend{Type: "s3", Identity: "s3 bucket=b endpoints.s3=http://127.0.0.1:1 key=k", Frozen: []string{"assume_role.role_arn", "profile", "secret_key"}, Secrets: []string{"private"}},
		},
		{settings{"bucket": "b", "use_lockfile": "true"}, nil, Backend{Type: "s3", Identity: "s3 bucket=b", Locks: true}},
		{
			settings{"bucket": "b", "prefix": "p", "access_token": "private"}, nil,
			Backend{Type: "gcs", Identity: "gcs bucket=b prefix=p", Locks: true, Frozen: []string{"access_token"}, Secrets: []string{"private"}},
		},
		{
			settings{"storage_account_name": "a", "container_name": "c", "key": "k", "sas_token": "private", "client_id": "plan"}, nil,
			Backend{Type: "azurerm", Identity: "azurerm container_name=c environment=public key=k storage_account_name=a", Locks: true, Frozen: []string{"client_id", "sas_token"}, Secrets: []string{"private"}},
		},
		{
			nil, environ{"TF_HTTP_ADDRESS": "https://job:p%40ss@example.com/s?id=1&token=private"},
			Backend{Type: "http", Identity: "http address=https://example.com/s?id=1", Secrets: []string{"p%40ss", "p@ss", "private"}},
		},
		{
			settings{"address": "https://job:pri vate@example.com/s"}, nil,
			Backend{Type: "http", Identity: `http address="(an invalid address)"`, Frozen: []string{"address"}, Secrets: []string{"https://job:pri vate@example.com/s"}},
		},
		{
			nil, environ{"PG_CONN_STR": "postgres://job:private@db.example.com/states?sslmode=require"},
			Backend{Type: "pg", Identity: "pg database=states host=db.example.com port=5432 schema=terraform_remote_state", Locks: true, Secrets: []string{"private"}},
		},
		{
			settings{"conn_str": `user=job password='pri \'vate' port = 1`, "schema_name": "s"}, environ{"PGHOST": "db"},
			Backend{Type: "pg", Identity: "pg database=job host=db port=1 schema=s", Locks: true, Frozen: []string{"conn_str"}, Secrets: []string{"pri 'vate"}},
		},
		{
			settings{"place": "p", "api_key": "private"}, nil,
			Backend{Type: "novel", Identity: "novel place=p", Frozen: []string{"api_key"}, Secrets: []string{"private"}},
		},
	} {
		equal(t, describeBackend(c.want.Type, c.config, c.env, "/work/root"), c.want)
	}
}

func TestNoValueCanPassForAnotherSetting(t *testing.T) {
	if one, two := identity("s3", settings{"bucket": "b key=k"}), identity("s3", settings{"bucket": "b", "key": "k"}); one == two {
		t.Errorf("both are %s", one)
	}
}

func TestSecretsAmongBackendSettings(t *testing.T) {
	_, secrets := settings{
		"customer_provided_key": "cpk", "key": "state", "kms_key_id": "name", "address": "https://pat@example.com/s",
		"exec.0.env.AWS_SECRET_ACCESS_KEY": "upper", "exec.0.env.ANYTHING": "unnamed", "exec.0.env.AWS_PROFILE": "prod",
		"exec.0.args.0": "get-token", "exec.0.args.1": "--cluster", "exec.0.args.2": "main",
		"exec.0.args.3": "--client-secret", "exec.0.args.4": "apart", "exec.0.args.5": "--token=joined",
	}.credentials()
	equal(t, secrets, []string{"pat", "cpk", "apart", "joined", "unnamed", "upper"})
}

func TestTheEnvironmentLocatesState(t *testing.T) {
	home := folder(t, map[string]string{"config": `current-context: plan
contexts: [{name: plan, context: {cluster: a}}, {name: apply, context: {cluster: a}}, {name: other, context: {cluster: b}}]
clusters: [{name: a, cluster: {server: "https://a"}}, {name: b, cluster: {server: "https://b"}}]`})
	for _, c := range []struct {
		kind string
		env  environ
		want string
	}{
		{"oci", environ{"OCI_key": "k", "workspace_key_prefix": "w", "OCI_region": "r"}, "oci key=k region=r workspace_key_prefix=w"},
		{"oss", environ{"ALIBABA_CLOUD_OSS_ENDPOINT": "e"}, "oss endpoint=e"},
		{"gcs", environ{"GOOGLE_BACKEND_UNIVERSE_DOMAIN": "u"}, "gcs universe_domain=u"},
		{"kubernetes", environ{"HOME": home, "KUBE_CONFIG_PATH": "~/config"}, "kubernetes host=https://a namespace=default"},
		{"kubernetes", environ{"KUBE_CONFIG_PATHS": "config", "KUBE_CTX": "apply"}, "kubernetes host=https://a namespace=default"},
		{"kubernetes", environ{"KUBE_CONFIG_PATH": "config", "KUBE_CTX": "other"}, "kubernetes host=https://b namespace=default"},
		{"kubernetes", environ{"KUBE_IN_CLUSTER_CONFIG": "true", "KUBERNETES_SERVICE_HOST": "h", "KUBERNETES_SERVICE_PORT": "443"}, "kubernetes host=https://h:443 namespace=default"},
	} {
		equal(t, describeBackend(c.kind, nil, c.env, home).Identity, c.want)
	}
}
