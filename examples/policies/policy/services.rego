package main

services contains resource if {
	some resource in input.resource_changes
	resource.type == "terraform_data"
	resource.change.after.input
}

deny_region contains msg if {
	some resource in services
	region := resource.change.after.input.region
	not region in data.limits.regions
	msg := sprintf("%s is in %s, which is not allowed.", [resource.address, region])
}

warn_owner contains msg if {
	some resource in services
	not resource.change.after.input.owner
	msg := sprintf("%s has no owner.", [resource.address])
}
