a definition goes, with its objects: {type: kubernetes_manifest, delete: {manifest: {kind: CustomResourceDefinition}}, fires: [stateful-destroy]}
a claim in YAML goes: {type: kubectl_manifest, delete: {yaml_body: "apiVersion: v1\nkind: PersistentVolumeClaim\n"}, fires: [stateful-destroy]}
a cluster's role goes: {type: kubernetes_manifest, delete: {manifest: {kind: ClusterRole}}, fires: [destroy]}
a deployment is scaled to zero: {type: kubernetes_deployment_v1, before: {spec: [{replicas: "3"}]}, set: {spec: [{replicas: "0"}]}, fires: [switched-off]}
a load balancer is public: {type: kubernetes_service_v1, create: {spec: [{type: LoadBalancer}]}, fires: [public-endpoint], computed: [".spec[]"]}
a load balancer is internal:
  {type: kubernetes_service_v1, create: {metadata: [{annotations: {networking.gke.io/load-balancer-type: Internal}}], spec: [{type: LoadBalancer}]}}
an administrator of one namespace: {type: kubernetes_role_binding_v1, create: {role_ref: [{name: cluster-admin}], subject: [{name: ci}]}, fires: [broad-permission]}
an administrator in a manifest:
  {type: kubernetes_manifest, create: {manifest: {kind: ClusterRoleBinding, roleRef: {name: cluster-admin}, subjects: [{name: ci}]}}, fires: [admin-access]}
a role may do everything: {type: kubernetes_cluster_role_v1, create: &all {rule: [{api_groups: ["*"], resources: ["*"], verbs: ["*"]}]}, fires: [admin-access]}
a role may do everything in a namespace: {type: kubernetes_role_v1, create: *all, fires: [broad-permission]}
a role may impersonate: {type: kubernetes_cluster_role_v1, create: {rule: [{api_groups: [""], resources: [users], verbs: [impersonate]}]}, fires: [admin-access]}
an operator owns its group: {type: kubernetes_cluster_role_v1, create: {rule: [{api_groups: [cert-manager.io], resources: ["*"], verbs: ["*"]}]}, fires: [broad-permission]}
a role may list pods: {type: kubernetes_cluster_role_v1, create: {rule: [{api_groups: [""], resources: [pods], verbs: [list]}]}}
EKS gets another administrator:
  type: kubernetes_config_map_v1_data
  before: {metadata: [{name: aws-auth}], data: {mapRoles: "- groups: [system:masters]"}}
  set: {data: {mapRoles: "- groups: [system:masters]\n- groups: [system:masters]"}}
  fires: [admin-access]
