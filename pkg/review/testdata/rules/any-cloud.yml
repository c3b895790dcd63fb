# Each cloud runs these with types of its own. The notation is that of sketch, in helpers_test.go.
planning failed: {type: STATELESS, create: {}, plan: {errored: true, complete: false}, fires: [errored-plan], near: [incomplete-plan]}
planning failed before any change: {plan: {errored: true}, fires: [errored-plan]}
planning succeeded: {type: STATELESS, create: {}, plan: {errored: false, complete: true}, near: [errored-plan, incomplete-plan]}

data is destroyed: {type: STATEFUL, delete: {name: a}, fires: [stateful-destroy], near: [destroy], says: [nothing that would bring it back]}
a deposed object with data is destroyed:
  {type: STATEFUL, delete: {name: a}, with: {deposed: "00000001"}, fires: [stateful-destroy], says: [deposed]}
data is moved, then destroyed:
  type: STATEFUL
  delete: {name: a}
  with: {previous_address: STATEFUL.old, action_reason: delete_because_no_move_target}
  fires: [stateful-destroy]
  says: [moved to an address that is not in the configuration]
data is replaced:
  type: STATEFUL
  before: {name: a}
  set: {name: b}
  replace: [name]
  fires: [stateful-replace]
  near: [replace]
  says: [The change to name forces the replacement]
data is replaced, creating first: {type: STATEFUL, before: {name: a}, actions: [create, delete], fires: [stateful-replace]}
tainted data is replaced:
  {type: STATEFUL, before: {name: a}, replace: [], with: {action_reason: replace_because_tainted}, fires: [stateful-replace], says: [tainted]}
data changes in place:
  {type: STATEFUL, before: {name: a}, set: {name: b}, fires: [stateful-update], near: [stateful-replace], says: ["Changed: name"]}
data is created: {type: STATEFUL, create: {name: a}, near: [stateful-update, stateful-destroy, import]}
data is only moved: {type: STATEFUL, before: {name: a}, with: {previous_address: STATEFUL.old}, near: [stateful-update, forget]}
an old version drops a data source: {type: STATEFUL, delete: {name: a}, with: {mode: data}, near: [stateful-destroy, destroy]}
a replacement is never excused by its mode: {type: STATEFUL, before: {name: a}, replace: [], with: {mode: data}, fires: [stateful-replace]}
the policy declares a type stateful: {type: STATELESS, delete: {}, policy: {statefultypes: [STATELESS]}, fires: [stateful-destroy]}
a namespace in a manifest is destroyed: {type: kubernetes_manifest, delete: {manifest: {kind: Namespace}}, fires: [stateful-destroy]}
a service in a manifest is destroyed: {type: kubernetes_manifest, delete: {manifest: {kind: Service}}, fires: [destroy]}
a retained volume is destroyed:
  {type: kubernetes_persistent_volume_v1, delete: {spec: [{persistent_volume_reclaim_policy: Retain}]}, fires: [destroy], says: [keeps the underlying disk]}
a cluster administrator is added:
  {type: kubernetes_cluster_role_binding_v1, create: {role_ref: [{name: cluster-admin}], subject: [{name: ci}]}, fires: [admin-access]}
a cluster is opened:
  {type: kubernetes_cluster_role_binding_v1, create: {role_ref: [{name: view}], subject: [{name: "system:anonymous"}]}, fires: [public-principal]}

a machine is destroyed: {type: STATELESS, delete: {}, fires: [destroy], near: [stateful-destroy]}
a machine is replaced: {type: STATELESS, before: {}, replace: [], fires: [replace], near: [stateful-replace], says: [destroyed and then created]}
a machine is replaced, creating first: {type: STATELESS, before: {}, actions: [create, delete], fires: [replace], says: [created first]}
a machine changes in place: {type: STATELESS, before: {tags: {a: b}}, set: {tags: {a: c}}, near: [replace, destroy, stateful-update]}

a destroy and a create share a name:
  type: STATEFUL
  delete: {name: orders}
  others: [{type: STATEFUL, address: STATEFUL.renamed, create: {name: orders}}, {type: STATEFUL, address: STATEFUL.other, create: {name: users}}]
  fires: [stateful-destroy]
  says: ["a moved block: from = STATEFUL.this, to = STATEFUL.renamed."]

an import: {type: STATELESS, before: {id: i-1}, importing: true, fires: [import], says: [imported (i-1)]}
an import with an update: {type: STATEFUL, before: {name: a}, set: {name: b}, importing: true, fires: [import, stateful-update]}
an import with a replacement: {type: STATEFUL, before: {name: a}, set: {name: b}, replace: [name], importing: true, fires: [import, stateful-replace]}
data is forgotten:
  type: STATEFUL
  delete: {name: a}
  actions: [forget]
  with: {action_reason: delete_because_no_resource_config}
  fires: [forget]
  near: [stateful-destroy]
forget, then create: {type: STATEFUL, before: {name: a}, actions: [forget, create], fires: [forget], near: [unknown-action, stateful-replace]}
create, then forget: {type: STATEFUL, before: {name: a}, actions: [create, forget], fires: [forget]}

an unknown action: {type: STATELESS, before: {}, actions: [teleport], fires: [unknown-action], says: [teleport]}
an unknown pair of actions: {type: STATELESS, before: {}, actions: [no-op, update], fires: [unknown-action]}
an unknown list that deletes data: {type: STATEFUL, before: {}, actions: [archive, delete], fires: [stateful-destroy, unknown-action]}
an unknown action on a data source: {type: STATELESS, before: {}, actions: [teleport], with: {mode: data}, fires: [unknown-action]}
an unknown action on an output: {plan: {output_changes: {x: {actions: [teleport]}}}, fires: [unknown-action]}
a managed resource is opened: {type: STATELESS, before: {}, actions: [open], fires: [unknown-action]}
an ephemeral resource is opened: {type: STATELESS, before: {}, actions: [open], with: {mode: ephemeral}, near: [unknown-action]}

drift is overwritten:
  type: STATELESS
  before: {tags: {owner: console}}
  set: {tags: {owner: code}}
  drift: [{type: STATELESS, before: {tags: {owner: code}}, set: {tags: {owner: console}}}]
  fires: [drift-overwritten]
  says: [tags.owner]
an element added outside is removed:
  type: STATELESS
  before: {tags: [a, b, extra]}
  set: {tags: [a, b]}
  drift: [{type: STATELESS, before: {tags: [a, b]}, set: {tags: [a, b, extra]}}]
  fires: [drift-overwritten]
what was deleted outside comes back: {type: STATELESS, create: {}, drift: [{type: STATELESS, delete: {id: a}}], fires: [drift-overwritten]}
drift is left alone:
  type: STATELESS
  before: {tags: {owner: console, team: a}}
  set: {tags: {owner: console, team: b}}
  drift: [{type: STATELESS, before: {tags: {owner: code}}, set: {tags: {owner: console}}}]
  near: [drift-overwritten]

the plan is targeted: {type: STATELESS, create: {}, policy: {targeted: true}, fires: [incomplete-plan]}
the plan says that it is incomplete: {type: STATELESS, create: {}, plan: {complete: false}, fires: [incomplete-plan]}
a change is deferred:
  plan:
    complete: false
    deferred_changes: [{reason: provider_config_unknown, resource_change: {address: STATEFUL.this, type: STATEFUL, change: {actions: [create]}}}]
  fires: [incomplete-plan]
  says: [deferred]

a provisioner runs:
  type: STATELESS
  address: module.a["x.y"].STATELESS.this[0]
  create: {}
  plan: &provisioned
    configuration: {root_module: {module_calls: {a: {module: {resources: [{address: STATELESS.this, provisioners: [{type: local-exec}]}]}}}}}
  fires: [provisioner]
  says: [local-exec]
a provisioner may run on destroy: {type: STATELESS, address: module.a.STATELESS.this, delete: {}, plan: *provisioned, fires: [destroy, provisioner]}
an update runs no provisioner:
  {type: STATELESS, address: module.a.STATELESS.this, before: {tags: {}}, set: {tags: {a: b}}, plan: *provisioned, near: [provisioner]}
the provisioner is in another module: {type: STATELESS, create: {}, plan: *provisioned, near: [provisioner]}
an external program runs: {type: external, create: {}, actions: [read], with: {mode: data}, fires: [provisioner]}
an action runs with no other change: {plan: {action_invocations: [{address: action.run.this}]}, fires: [action-invocation]}
no action runs: {type: STATELESS, create: {}, plan: {action_invocations: []}, near: [action-invocation]}

a check fails:
  plan: {checks: [{status: fail, instances: [{status: fail, address: {to_display: STATELESS.this}, problems: [{message: too small}]}]}]}
  fires: [failed-check]
  says: [too small]
checks pass or wait: {plan: {checks: [{status: pass}, {status: unknown, instances: [{status: unknown}]}]}, near: [failed-check]}

the policy file changes: {type: STATELESS, create: {}, policy: {guardfiles: [.tfseal.yml]}, fires: [guard-file]}
no guarded file changes: {type: STATELESS, create: {}, policy: {guardfiles: []}, near: [guard-file]}

an address is out of scope: {type: STATELESS, create: {}, policy: {scope: [{address: STATEFUL.*}]}, fires: [out-of-scope]}
an action is out of scope:
  {type: STATELESS, delete: {}, policy: {expect: [{address: "*", actions: [create]}]}, fires: [destroy, out-of-scope], says: [(delete), expect]}
the scope allows what expect does not:
  {type: STATELESS, create: {}, policy: {scope: [{address: "*"}], expect: [{address: STATEFUL.*}]}, fires: [out-of-scope]}
a change is smuggled into scope by a move:
  type: STATELESS
  before: {tags: {}}
  set: {tags: {a: b}}
  with: {previous_address: STATELESS.foreign}
  policy: {scope: [{address: STATELESS.this}]}
  fires: [out-of-scope]
a change is in scope:
  {type: STATELESS, create: {}, policy: {production: true, scope: [{address: STATELESS.*, actions: [create]}]}, near: [out-of-scope]}
what is out of scope does not change: {type: STATELESS, before: {}, policy: {scope: [{address: STATEFUL.*}]}, near: [out-of-scope]}

most of a root is destroyed:
  others: &five
    - {type: STATELESS, address: STATELESS.a, delete: {id: a}}
    - {type: STATELESS, address: STATELESS.b, delete: {id: b}}
    - {type: STATELESS, address: STATELESS.c, delete: {id: c}}
    - {type: STATELESS, address: STATELESS.d, delete: {id: d}}
    - {type: STATELESS, address: STATELESS.e, delete: {id: e}}
  type: STATELESS
  before: {id: stays}
  fires: [mass-destroy, destroy]
  says: [destroys 5 of the 6 existing resources]
a whole root is destroyed as something new comes: {type: STATELESS, create: {}, others: *five, fires: [mass-destroy, destroy], says: [all 5]}
a declared destroy: {others: *five, policy: {destroy: true}, fires: [destroy], near: [mass-destroy]}
a declared destroy still names the data: {type: STATEFUL, delete: {}, others: *five, policy: {destroy: true}, fires: [destroy, stateful-destroy]}
