package terraform

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// settings are a backend's settings as text, by dotted path. Empty ones are absent.
type settings map[string]string

func (s settings) flatten(path string, value cty.Value) {
	if value.IsNull() || !value.IsKnown() {
		return
	}
	if !value.CanIterateElements() {
		if text, err := convert.Convert(value, cty.String); err == nil && text.AsString() != "" {
			s[path] = text.AsString()
		}
		return
	}
	for key, element := range value.Elements() {
		if name, err := convert.Convert(key, cty.String); err == nil {
			s.flatten(strings.TrimPrefix(path+"."+name.AsString(), "."), element)
		}
	}
}

var (
	secretName = regexp.MustCompile(`(?i)(^|[._-])(password|passwd|passphrase|secret|secret.id|token|credentials|client.certificate|http.auth|` +
		`(secret|access|account|api|auth|client|private|encryption|customer|customer.provided).?key(.pem|.data)?)$|^headers(\.|$)`)
	// The environment of a credential helper, whose names are the user's own.
	helperEnv    = regexp.MustCompile(`(^|\.)exec(\.\d+)?\.env(\.|$)`)
	helperArg    = regexp.MustCompile(`^(exec(?:\.\d+)?\.args\.)(\d+)$`)
	plainEnv     = regexp.MustCompile(`_(PROFILE|REGION)$`)
	identityName = regexp.MustCompile(`(^|[._])(role_arn|profile|username|client_id|impersonate_service_account)$|^assume_role(_with_web_identity)?$`)
	// A keyword=value connection string, whose values may be quoted.
	keywordPair = regexp.MustCompile(`(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|\S*)`)
)

// isCredential reports whether a backend's or provider's setting says who acts.
func isCredential(path string) bool {
	return isSecret(path) || identityName.MatchString(path)
}

func isSecret(path string) bool {
	return secretName.MatchString(path) || helperEnv.MatchString(path) && !plainEnv.MatchString(path)
}

// secretArgument returns the value that an argument of a credential helper
// gives to an option such as --client-secret.
func (s settings) secretArgument(name string) []string {
	match := helperArg.FindStringSubmatch(name)
	option, value, joined := strings.Cut(s[name], "=")
	if match == nil || !strings.HasPrefix(option, "-") || !secretName.MatchString(option) {
		return nil
	}
	if joined {
		return []string{value}
	}
	position, _ := strconv.Atoi(match[2]) // the pattern takes only digits
	return []string{s[match[1]+strconv.Itoa(position+1)]}
}

// credentials returns the names of the settings that say who acts, and the
// secrets among their values. A role's or a user's name is no secret.
func (s settings) credentials() (names, secrets []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		embedded := append(embeddedSecrets(name, s[name]), s.secretArgument(name)...)
		if isCredential(name) || len(embedded) > 0 {
			names = append(names, name)
		}
		if isSecret(name) {
			secrets = append(secrets, s[name])
		}
		secrets = append(secrets, embedded...)
	}
	return names, slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

var secretParameter = regexp.MustCompile(`(?i)token|secret|password|signature|credential|^sig$|^auth|(api|access).?key`)

// embeddedSecrets finds credentials inside an address or a connection string.
func embeddedSecrets(name, value string) []string {
	var secrets []string
	u, err := url.Parse(value)
	if err != nil || !strings.Contains(value, "://") {
		if password := connectionParameters(value)["password"]; name == "conn_str" && password != "" {
			secrets = append(secrets, password)
		}
		if err != nil && strings.Contains(value, "://") && strings.Contains(value, "@") {
			secrets = append(secrets, value) // no part of it is known to be harmless
		}
		return secrets
	}
	if password, ok := u.User.Password(); ok {
		_, escaped, _ := strings.Cut(u.User.String(), ":")
		secrets = append(secrets, slices.Compact([]string{password, escaped})...)
	} else if u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		secrets = append(secrets, u.User.Username()) // a user without a password is a token
	}
	for key, values := range u.Query() {
		if secretParameter.MatchString(key) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// publicAddress returns an address without its user, password and tokens.
func publicAddress(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	u, err := url.Parse(address)
	if err != nil {
		return "(an invalid address)"
	}
	query := u.Query()
	maps.DeleteFunc(query, func(key string, _ []string) bool { return secretParameter.MatchString(key) })
	u.User, u.RawQuery, u.Fragment = nil, query.Encode(), ""
	return u.String()
}

// connectionParameters reads either form of a PostgreSQL connection string.
func connectionParameters(text string) settings {
	parameters := settings{}
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		unquote := strings.NewReplacer(`\'`, `'`, `\\`, `\`, `'`, "")
		for _, m := range keywordPair.FindAllStringSubmatch(text, -1) {
			parameters[m[1]] = unquote.Replace(m[2])
		}
	} else if u, err := url.Parse(text); err == nil {
		parameters = settings{"host": u.Hostname(), "port": u.Port(), "user": u.User.Username(), "dbname": strings.TrimPrefix(u.Path, "/")}
		for key, values := range u.Query() {
			parameters[key] = values[0]
		}
	}
	return parameters
}
