package redact

import (
	"slices"
	"strings"
)

// credentialEndings end the names of what holds credentials, in lower case and
// with "_" for any separator. They are grouped by their last letter.
var credentialEndings = func() (byLastLetter [32][]string) {
	for ending := range strings.FieldsSeq(`
		password password_wo passwd passphrase _pass _pwd _pw secret secret_string secret_string_wo secret_data token
		private_key privatekey private_key_pem private_key_openssh secret_key secretkey secret_key_base access_key accesskey
		api_key apikey account_key accountkey client_key shared_key sharedkey license_key customer_provided_key
		connection_string connectionstring credentials`) {
		last := ending[len(ending)-1] % 32
		byLastLetter[last] = append(byLastLetter[last], ending)
	}
	return byLastLetter
}()

// harmlessEndings are exceptions: markers of a request, and the names of
// Kubernetes secrets.
var harmlessEndings = strings.Fields(`creation_token idempotency_token next_token change_token lock_token
	existingsecret existing_secret pullsecret pull_secret tlssecret tls_secret proxy_pass`)

// IsCredential reports whether an attribute, a variable or an option with this
// name holds a credential, as master_password, apiKey and GITHUB_TOKEN do.
func IsCredential[T string | []byte](name T) bool {
	if len(name) < len("token") {
		return false
	}
	for _, ending := range credentialEndings[name[len(name)-1]%32] {
		if endsWith(name, ending) {
			return !slices.ContainsFunc(harmlessEndings, func(harmless string) bool { return endsWith(name, harmless) })
		}
	}
	return false
}

func endsWith[T string | []byte](name T, ending string) bool {
	start := len(name) - len(ending)
	if start < 0 {
		return false
	}
	for i := range len(ending) {
		c := name[start+i]
		if c|0x20 != ending[i] && (ending[i] != '_' || c != '_' && c != '-' && c != '.') {
			return false
		}
	}
	return true
}

// AddEnv adds the credentials among NAME=value pairs, such as those that a
// cloud login puts in a job's environment.
func (s *Secrets) AddEnv(env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if isCredentialVariable(strings.ToUpper(name), value) {
			s.Add(value)
		}
		s.addShapes(value)
	}
}

func isCredentialVariable(name, value string) bool {
	hasEnding := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return endsWith(name, ending) })
	}
	switch {
	case hasEnding("credentials") && strings.HasPrefix(value, "/"): // a file
		return false
	case IsCommon(value) && !hasEnding("password"), len(value) < minWord, isLocator(value):
		return false
	case IsCredential(name), strings.HasPrefix(name, "TF_TOKEN_"):
		return true
	case hasEnding("_pat", "_auth", "_jwt", "_secret_id", "_keyfile_json", "client_certificate", "_key_data", "encryption_key"):
		return true
	}
	// Many vendors call their token a key, but so are cache keys and state keys.
	return hasEnding("_key") && len(value) >= 20 && !strings.ContainsAny(value, " .") && !strings.Contains(name, "CACHE")
}
