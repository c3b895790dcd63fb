package redact

import "strings"

// token is a kind of credential that its issuer makes recognizable.
type token struct {
	prefix string
	// minLength is the least number of characters after the prefix.
	minLength int
	// symbols are those that it may hold besides letters and digits.
	symbols string
}

var tokensByInitial = func() (table [256][]token) {
	add := func(prefixes string, minLength int, symbols string) {
		for prefix := range strings.FieldsSeq(prefixes) {
			table[prefix[0]] = append(table[prefix[0]], token{prefix, minLength, symbols})
		}
	}
	add("ghp_ gho_ ghu_ ghr_", 30, "")                       // GitHub
	add("ghs_", 30, "_-.")                                   // a GitHub App, and a job's token
	add("github_pat_", 50, "_")                              // GitHub, fine-grained
	add("glpat- glrt- gldt- glptt-", 20, "_-.")              // GitLab
	add("AKIA ASIA", 16, "")                                 // AWS
	add("AIza", 35, "_-")                                    // a Google API key
	add("ya29. GOCSPX-", 24, "_-.")                          // Google OAuth
	add("xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", 20, "-")      // Slack
	add("sk_live_ sk_test_ rk_live_ whsec_", 20, "")         // Stripe
	add("sk-ant- sk-proj- sk-svcacct-", 32, "_-")            // model APIs
	add("SG.", 60, "_-.")                                    // SendGrid
	add("npm_ hf_ dop_v1_ doo_v1_ shpat_ pul- dapi", 32, "") // npm, Hugging Face, DigitalOcean, Shopify, Pulumi, Databricks
	add("pypi-AgE dckr_pat_ tskey- glsa_", 24, "_-")         // PyPI, Docker Hub, Tailscale, Grafana
	add("hvs. hvb. hvr.", 24, "_-")                          // Vault
	add("atlasv1.", 40, "_-=")                               // HCP Terraform
	add("AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", 50, "")      // age, and so tfseal's own key
	add(jwtPrefixes, 40, "_-.")
	return table
}()

// jwtPrefixes are how a JSON Web Token's header starts: {"alg", {"typ", {"kid" or {"x5t".
const jwtPrefixes = "eyJhbGci eyJ0eXAi eyJraWQi eyJ4NXQi"

// tokenLength returns the length of the token that text starts with, or 0.
func tokenLength[T string | []byte](text T) int {
	for _, t := range tokensByInitial[text[0]] {
		if len(text) < len(t.prefix)+t.minLength || string(text[:len(t.prefix)]) != t.prefix {
			continue
		}
		end := len(t.prefix)
		for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte(t.symbols, text[end]) >= 0) {
			end++
		}
		if end >= len(t.prefix)+t.minLength {
			return end
		}
	}
	return 0
}

func isTokenByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' }
