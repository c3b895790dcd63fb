package review

import (
	"regexp"
	"slices"
	"strings"
)

// ciIssuers sign tokens for any repository, either of all their customers or of
// a whole organization. Trusting one means nothing until a claim names the caller.
var ciIssuers = strings.Fields(`
	*.actions.githubusercontent.com *.actions.*.ghe.com gitlab.* *.gitlab.* *.circleci.com api.bitbucket.org agent.buildkite.com
	app.terraform.io app.*.terraform.io *.spacelift.io *scalr.io *.env0.com api.pulumi.com oidc.codefresh.io app.harness.io
	*.semaphoreci.com oidc.vercel.com *.depot.dev token.builds.bitrise.io codeberg.org`)

// openIssuers sign tokens for anyone who signs up, for an application that the
// audience names.
var openIssuers = set(`accounts.google.com cognito-identity.amazonaws.com graph.facebook.com www.amazon.com`)

// issuerHost reads a URL, an OIDC provider's ARN, or a condition key.
func issuerHost(text string) string {
	for _, prefix := range []string{":oidc-provider/", "://"} {
		if _, rest, found := strings.Cut(text, prefix); found {
			text = rest
		}
	}
	if end := strings.IndexAny(text, "/:"); end >= 0 {
		text = text[:end]
	}
	return strings.ToLower(text)
}

func isCIIssuer(text string) bool {
	host := issuerHost(text)
	return slices.ContainsFunc(ciIssuers, func(pattern string) bool { return match(pattern, host) })
}

// ownerClaims say whose repository, project or workspace a token is for.
var ownerClaims = set(`sub subject repository repository_id repository_owner repository_owner_id job_workflow_ref workflow_ref
	enterprise enterprise_id project_path project_id namespace_path namespace_id organization_id organization_slug pipeline_id
	repositoryuuid workspaceuuid project-id vcs-origin terraform_organization_id terraform_organization_name
	terraform_project_id terraform_workspace_id terraform_full_workspace spaceid callerid`)

// subjectLabel is the text that every subject of an issuer starts with.
var subjectLabel = regexp.MustCompile(`^(repo|repository_owner|repository_owner_id|repository_id|project_path|organization|account|owner|space|` +
	`job_workflow_ref|pulumi:\w+:org|system:serviceaccount):|^org/`)

// namesOwner reports whether a claim's value, which may have wildcards, spells
// out at least an owner.
func namesOwner(value string) bool {
	value = subjectLabel.ReplaceAllString(value, "")
	wildcard := strings.IndexAny(value, "*?")
	if wildcard < 0 {
		return value != ""
	}
	return strings.IndexAny(value[:wildcard], "/:") > 0
}

// narrowsToken reports whether a condition on a token's claim names the caller.
func (c condition) narrowsToken() bool {
	host := issuerHost(c.key)
	claim := c.key[strings.LastIndexAny(c.key, ":/")+1:]
	operator := strings.TrimPrefix(c.operator, "foranyvalue:")
	if claim == "sub" || claim == "aud" { // which no token lacks
		operator = strings.TrimPrefix(operator, "forallvalues:")
	}
	isAudience := claim == "aud" || claim == "app_id"
	if !strings.Contains(host, ".") || !matchingOperators[operator] || !ownerClaims[claim] && (!isAudience || !openIssuers[host]) {
		return false
	}
	return len(c.values) > 0 && !slices.ContainsFunc(c.values, func(value string) bool { return !namesOwner(value) })
}

// claimTest is a comparison of a claim with a literal, in CEL or in Entra's
// language: assertion.sub == 'x', claims['sub'] matches 'x*'.
var (
	claimName = `(?:assertion|attribute|google|claims)(?:\.|\[['"])([\w./-]+?)(?:['"]\])?`
	claimTest = regexp.MustCompile(`(!\s*\(?\s*)?` + claimName +
		`(?:\s*==\s*|\s+eq\s+|\s+in\s+\[\s*|\s+(matches)\s+|\.(startsWith|matches|contains)\(\s*)['"]\^?([^'"]*)['"]`)
	reversedClaimTest = regexp.MustCompile(`['"][^'"]+['"]\s*==\s*` + claimName + `(?:\s|\)|$)`)
)

// expressionNamesOwner reports whether every alternative of an expression
// requires a claim to name an owner.
func expressionNamesOwner(expression string) bool {
	for _, alternative := range splitOutsideParentheses(expression, "||") {
		if !slices.ContainsFunc(splitOutsideParentheses(alternative, "&&"), termNamesOwner) {
			return false
		}
	}
	return true
}

func termNamesOwner(term string) bool {
	term = strings.TrimSpace(term)
	if strings.HasPrefix(term, "(") && strings.HasSuffix(term, ")") {
		return expressionNamesOwner(term[1 : len(term)-1])
	}
	if m := reversedClaimTest.FindStringSubmatch(term); m != nil {
		return isOwnerClaim(m[1])
	}
	return slices.ContainsFunc(claimTest.FindAllStringSubmatch(term, -1), func(m []string) bool {
		negated, claim, function, value := m[1] != "", m[2], m[4], m[5]
		if function != "" {
			value = strings.ReplaceAll(value, ".*", "*") + "*"
		}
		return !negated && isOwnerClaim(claim) && namesOwner(value)
	})
}

// isOwnerClaim also accepts the names that attribute mappings commonly give.
func isOwnerClaim(claim string) bool {
	claim = strings.ToLower(claim[strings.LastIndexByte(claim, '/')+1:])
	return ownerClaims[claim] || hasAny(words(claim), ownerWords) && !strings.Contains(claim, "visibility")
}

var ownerWords = set(`repo repository owner org organization project namespace`)

func splitOutsideParentheses(text, operator string) (parts []string) {
	depth, start := 0, 0
	for i := range len(text) {
		switch {
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		case depth == 0 && i >= start && strings.HasPrefix(text[i:], operator):
			parts = append(parts, text[start:i])
			start = i + len(operator)
		}
	}
	return append(parts, text[start:])
}

const anyRepository = "It trusts a CI service's tokens without naming a repository or its owner%s."

// federation reads an identity provider that admits the tokens which meet an expression.
func federation(issuer, expression string, others ...string) func(field) []grant {
	trusted := limited(trust(append(others, issuer)...), expression)
	return func(v field) []grant {
		url, condition := v.get(issuer).Text(), v.get(expression)
		if isCIIssuer(url) && !condition.unknown() && !expressionNamesOwner(condition.Text()) {
			return []grant{{rule: publicPrincipal, sentence: anyRepository, shown: url}}
		}
		return trusted(v)
	}
}
