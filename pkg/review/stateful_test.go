package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

func TestOtherProvidersAreJudgedByName(t *testing.T) {
	for rule, types := range map[string]string{
		"stateful-destroy": `
			aiven_pg aiven_kafka aiven_kafka_topic alicloud_db_instance alicloud_oss_bucket alicloud_kvstore_instance
			artifactory_local_docker_v2_repository awscc_s3_bucket awscc_rds_db_instance awscc_dynamodb_table azuredevops_git_repository
			azuredevops_project b2_bucket bitbucket_repository clickhouse_service cloudflare_d1_database cloudflare_queue
			cloudflare_workers_kv_namespace cockroach_cluster confluent_kafka_cluster databricks_catalog databricks_schema
			digitalocean_database_cluster digitalocean_database_db digitalocean_volume digitalocean_container_registry docker_volume
			ec_deployment elasticstack_elasticsearch_index gitlab_project harbor_project hcloud_volume hcloud_snapshot
			ibm_cos_bucket keycloak_realm linode_database_postgresql_v2 mongodbatlas_serverless_instance neon_branch
			oci_core_volume oci_database_autonomous_database oci_kms_key openstack_blockstorage_volume_v3
			openstack_objectstorage_container_v1 pinecone_index postgresql_schema rabbitmq_queue scaleway_rdb_instance
			snowflake_database snowflake_table tencentcloud_cbs_storage tfe_workspace upcloud_storage upstash_redis_database
			vault_kv_secret_v2 yandex_mdb_postgresql_cluster`,
		"cluster-destroy":  `digitalocean_kubernetes_cluster linode_lke_cluster vultr_kubernetes ovh_cloud_project_kube rancher2_cluster_v2`,
		"dns-zone-destroy": `cloudflare_zone digitalocean_domain ns1_zone oci_dns_zone hetznerdns_zone`,
		"destroy": `
			airbyte_source_postgres argocd_repository auth0_custom_domain cloudflare_dns_record cloudflare_r2_bucket_cors datadog_monitor
			digitalocean_database_user digitalocean_kubernetes_node_pool fastly_service_vcl github_actions_secret github_team_repository
			github_repository_webhook hcloud_server hcloud_ssh_key hcloud_volume_attachment helm_release oci_core_route_table
			okta_network_zone okta_group postgresql_role pagerduty_service random_password snowflake_view snowflake_warehouse
			terraform_data tls_private_key vault_policy awscc_rds_db_subnet_group grafana_dashboard`,
	} {
		for _, name := range strings.Fields(types) {
			got := firedRules(judge(t, sketched(t, "{type: "+name+", delete: {id: a}}"), review.Policy{}))
			if len(got) != 1 || got[0] != rule {
				t.Errorf("destroying %s fires %v, want %s", name, got, rule)
			}
		}
	}
}

func TestUnrecognizedCountsOtherProvidersChanges(t *testing.T) {
	r := judge(t, sketched(t, `others: [{type: aws_vpc, create: {}}, {type: random_id, create: {}}, {type: ns1_record, create: {}},
		{type: okta_group, delete: {}}, {type: okta_user, before: {}}, {type: okta_app, create: {}, actions: [read], with: {mode: data}}]`), values)
	equal(t, r.Unrecognized, 2)
}

func TestMassDestroyNeedsManyAndMost(t *testing.T) {
	for _, c := range []struct {
		kind                       string
		destroyed, replaced, stays int
		want                       review.Verdict
	}{
		{"aws_instance", 4, 0, 0, review.Care},
		{"aws_instance", 5, 0, 4, review.DoNotApply},
		{"aws_instance", 5, 0, 5, review.Care},
		{"aws_instance", 0, 19, 0, review.Care},
		{"aws_instance", 1, 19, 19, review.DoNotApply},
		{"terraform_data", 0, 20, 0, review.Care},
	} {
		var p planSketch
		for i := range c.destroyed + c.replaced + c.stays {
			s := sketch{Type: c.kind, Address: fmt.Sprintf("%s.n[%d]", c.kind, i), Before: object{"id": i}}
			if i < c.destroyed {
				s.Actions = []string{"delete"}
			} else if i < c.destroyed+c.replaced {
				s.Replace = []string{}
			}
			p.Others = append(p.Others, s)
		}
		if got := judge(t, p.json(t), values).Verdict; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
