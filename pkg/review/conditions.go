package review

import (
	"slices"
	"strings"
)

var (
	// callerKeys say who or where the caller is, and cannot be forged.
	callerKeys = set(`aws:principalorgid aws:principalorgpaths aws:principalaccount aws:principalarn aws:userid
		aws:principalservicename aws:principalservicenameslist
		aws:sourcearn aws:sourceaccount aws:sourceowner aws:sourceorgid aws:sourceorgpaths aws:sourceip
		aws:sourcevpc aws:sourcevpcarn aws:sourcevpce aws:vpceaccount aws:vpceorgid aws:vpceorgpaths aws:ec2instancesourcevpc
		kms:calleraccount s3:dataaccesspointaccount s3:dataaccesspointarn lambda:sourcefunctionarn
		vpc-lattice-svcs:sourcevpc vpc-lattice-svcs:sourcevpcowneraccount`)
	// resourceKeys limit what an action on every resource reaches.
	resourceKeys = strings.Fields(`*:resourcetag/* s3:existingobjecttag/* rds:*-tag/* ec2:vpc ec2:subnet ecs:cluster eks:clustername
		iam:passedtoservice iam:associatedresourcearn iam:permissionsboundary iam:policyarn iam:awsservicename
		kms:viaservice kms:resourcealiases kms:requestalias kms:encryptioncontext:* cloudwatch:namespace lambda:functionarn`)
	// Operators that are negated, or that pass when the key is absent
	// (IfExists, ForAllValues), leave the door open.
	matchingOperators = set(`stringequals stringequalsignorecase stringlike arnequals arnlike ipaddress`)
)

func (c condition) matches() bool {
	return matchingOperators[strings.TrimPrefix(c.operator, "foranyvalue:")] && len(c.values) > 0
}

// narrowsWho reports whether only certain callers can meet c.
func (c condition) narrowsWho() bool {
	if c.narrowsToken() {
		return true
	}
	if c.key == "elasticfilesystem:accessedviamounttarget" { // which is only inside the VPC
		return c.operator == "bool" && slices.Equal(c.values, []string{"true"})
	}
	return callerKeys[c.key] && c.matches() && internet(c.values) == [2]string{} && !slices.ContainsFunc(c.values, func(value string) bool {
		// A policy variable such as ${aws:PrincipalAccount} is whatever the caller's is.
		return matchesAnyone(value) || strings.Contains(strings.ToLower(value), "${"+c.key)
	})
}

// narrowsWhat reports whether only certain resources can meet c.
func (c condition) narrowsWhat() bool {
	return c.matches() && slices.ContainsFunc(resourceKeys, func(key string) bool { return match(key, c.key) }) &&
		!slices.ContainsFunc(c.values, func(value string) bool { return strings.Trim(value, "*?") == "" })
}

// opposite returns the condition that holds where a negated one does not. A
// negation holds when its key is absent, so IfExists adds nothing to it.
func (c condition) opposite() condition {
	if !strings.Contains(c.operator, "not") {
		return condition{}
	}
	operator := strings.TrimSuffix(strings.TrimPrefix(c.operator, "forallvalues:"), "ifexists")
	if strings.HasPrefix(operator, "foranyvalue:") { // which does not hold when its key is absent
		return condition{}
	}
	return condition{strings.Replace(operator, "not", "", 1), c.key, c.values}
}

func (c condition) deniesOtherCallers() bool   { return c.opposite().narrowsWho() }
func (c condition) deniesOtherResources() bool { return c.opposite().narrowsWhat() }

// exemptsServices reports whether c only keeps a Deny off AWS's own services.
func (c condition) exemptsServices() bool {
	return (c.key == "aws:viaawsservice" || c.key == "aws:principalisawsservice") && slices.Equal(c.values, []string{"false"})
}

func matchesAnyone(value string) bool {
	wildcard := strings.IndexAny(value, "*?")
	if wildcard < 0 {
		return false
	}
	if arn := strings.SplitN(value, ":", 6); arn[0] == "arn" {
		// An account, or a bucket's whole name, must be spelt out.
		if len(arn) < 6 {
			return true
		}
		owner := arn[4]
		if owner == "" {
			owner, _, _ = strings.Cut(arn[5], "/")
		}
		return strings.ContainsAny(owner, "*?")
	}
	return !strings.ContainsAny(value[:wildcard], "/:")
}
