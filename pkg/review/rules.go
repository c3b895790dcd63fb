package review

// rule is one kind of finding. docs/rules.md describes each.
type rule struct {
	id       string
	severity Severity
	check    string
	// binding rules cannot be accepted by an exception.
	binding bool
	// reported rules are about something other than the plan's JSON.
	reported bool
}

var (
	erroredPlan = &rule{id: "errored-plan", severity: Red, binding: true,
		check: "Fix the error in the plan's log and plan again. Terraform cannot apply this plan."}
	statefulDestroy = &rule{id: "stateful-destroy", severity: Red,
		check: "Confirm that the data is no longer needed, or that a backup exists and has been restored once."}
	statefulReplace = &rule{id: "stateful-replace", severity: Red,
		check: "The new one starts without the data. Confirm how it will be restored, or undo what forces the replacement."}
	clusterDestroy = &rule{id: "cluster-destroy", severity: Red,
		check: "Confirm that its workloads and their data have moved elsewhere, or that the outage is planned."}
	dnsZoneDestroy = &rule{id: "dns-zone-destroy", severity: Red,
		check: "Confirm that nothing uses these names. A zone that is created again can get other name servers."}
	massDestroy = &rule{id: "mass-destroy", severity: Red,
		check: "Check that the workspace, backend and variables are the right ones. To remove a root on purpose, plan it with destroy."}
	openIngress = &rule{id: "open-ingress", severity: Red,
		check: "Confirm that the whole internet should reach these ports; otherwise narrow the source range."}
	publicPrincipal = &rule{id: "public-principal", severity: Red,
		check: "Confirm that this is meant to be public; otherwise name the principals or add a condition on who calls."}
	adminAccess = &rule{id: "admin-access", severity: Red,
		check: "Confirm that this identity needs full control; otherwise grant only the actions that it uses."}
	publicAccessBlock = &rule{id: "public-access-block", severity: Red,
		check: "Confirm that no policy or ACL, present or future, would expose data that must stay private."}
	outOfScope = &rule{id: "out-of-scope", severity: Orange,
		check: "Find out why this changes. If it is intended, declare it and plan again."}
	statelessDestroy = &rule{id: "destroy", severity: Orange,
		check: "Confirm that nothing still depends on it."}
	statelessReplace = &rule{id: "replace", severity: Orange,
		check: "Confirm that its users can bear the interruption and a new ID or address."}
	statefulUpdate = &rule{id: "stateful-update", severity: Orange,
		check: "Confirm whether the change restarts it or drops data, and when it takes effect."}
	protectionOff = &rule{id: "protection-off", severity: Orange,
		check: "Confirm why the safeguard goes: this is often the step before a destroy."}
	delayedDeletion = &rule{id: "delayed-deletion", severity: Orange,
		check: "Confirm that the data is not needed for longer. What is already older may be deleted right after the apply."}
	switchedOff = &rule{id: "switched-off", severity: Orange,
		check: "Confirm that this is meant to stop, and that nothing relies on it."}
	publicEndpoint = &rule{id: "public-endpoint", severity: Orange,
		check: "Confirm that it should be reachable from the internet, and what authenticates its callers."}
	authoritative = &rule{id: "authoritative", severity: Orange,
		check: "Compare it with what exists now. The plan cannot show entries that were added outside this root."}
	driftOverwritten = &rule{id: "drift-overwritten", severity: Orange,
		check: "Find out who changed it and why. If that change must stay, put it in the configuration."}
	imported = &rule{id: "import", severity: Orange,
		check: "Confirm that the ID names the right object and that no other state manages it."}
	forgotten = &rule{id: "forget", severity: Orange,
		check: "Confirm who will manage it, and pay for it, from now on."}
	broadPermission = &rule{id: "broad-permission", severity: Orange,
		check: "Confirm that the wildcard is needed; otherwise list the actions and resources."}
	newTrust = &rule{id: "new-trust", severity: Orange,
		check: "Confirm who the principal is and that it should have this access."}
	unknownAccess = &rule{id: "unknown-access", severity: Orange,
		check: "Read it in the source, or apply what it depends on first, so that a plan can show it."}
	incompletePlan = &rule{id: "incomplete-plan", severity: Orange,
		check: "Confirm that what is left out can wait, and run a full plan afterwards."}
	provisioner = &rule{id: "provisioner", severity: Orange,
		check: "Read the commands in the source. They run with the apply's credentials, and no plan shows what they do."}
	actionInvocation = &rule{id: "action-invocation", severity: Orange,
		check: "Read the action in the source. It runs with the apply's credentials, and no plan shows what it does."}
	failedCheck = &rule{id: "failed-check", severity: Note,
		check: "Confirm that the failure is understood and does not make this change unsafe."}
	unknownAction = &rule{id: "unknown-action", severity: Orange, binding: true,
		check: "Read Terraform's own text for this change, and upgrade tfseal."}
	guardFile = &rule{id: "guard-file", severity: Orange, binding: true,
		check: "Read the change to this file: it can weaken the review or the approval of later plans."}
	publicDefault = &rule{id: "public-default", severity: Note,
		check: "Turn public access off if only your own network needs it."}
	openEgress = &rule{id: "open-egress", severity: Note,
		check: "Narrow the destination range if the workload has no need of the internet."}

	policyDeny = &rule{id: PolicyDeny, severity: Red, reported: true,
		check: "Change the code to satisfy the policy. Only an exception in .tfseal.yml lets this plan apply; the confirmation code does not."}
	policyWarn = &rule{id: PolicyWarn, severity: Orange, reported: true,
		check: "Confirm that the warning does not apply here, or change the code."}
	checkResult = &rule{id: CheckResult, severity: Orange, reported: true,
		check: "Fix what the check found, or confirm that it does not apply here."}
	costThreshold = &rule{id: CostThreshold, severity: Orange, reported: true,
		check: "Confirm that the added cost is expected."}
	removedRoot = &rule{id: RemovedRoot, severity: Orange, reported: true,
		check: "Destroy its resources with a manual run, or confirm that another root now manages them."}
	rewrittenFile = &rule{id: RewrittenFile, severity: Orange, reported: true,
		check: "Find out what rewrote it. The apply uses the rewritten file, which the pull request does not show."}
	terragruntHook = &rule{id: TerragruntHook, severity: Orange, reported: true,
		check: "Read the command in the source. It runs with the job's credentials, and no plan shows what it does."}
)

// rules is the order in which findings of one severity are shown.
var rules = []*rule{
	erroredPlan, policyDeny, statefulDestroy, statefulReplace, clusterDestroy, dnsZoneDestroy, massDestroy,
	openIngress, publicPrincipal, adminAccess, publicAccessBlock,
	unknownAction, guardFile, outOfScope, protectionOff, delayedDeletion, switchedOff, statefulUpdate, driftOverwritten,
	publicEndpoint, unknownAccess, broadPermission, authoritative, newTrust,
	policyWarn, checkResult, costThreshold, removedRoot, rewrittenFile, terragruntHook,
	provisioner, actionInvocation, incompletePlan, forgotten, imported, statelessReplace, statelessDestroy,
	failedCheck, publicDefault, openEgress,
}

// ruleOrder is each rule's index in rules.
var ruleOrder = func() map[string]int {
	order := map[string]int{}
	for i, r := range rules {
		order[r.id] = i
	}
	return order
}()

// Rules returns the id of every rule.
func Rules() []string {
	ids := make([]string, len(rules))
	for i, r := range rules {
		ids[i] = r.id
	}
	return ids
}

func ruleByID(id string) *rule {
	i, ok := ruleOrder[id]
	if !ok {
		return nil
	}
	return rules[i]
}
