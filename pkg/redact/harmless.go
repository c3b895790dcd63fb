package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// Providers mark whole maps and documents as sensitive, whatever is in them.
// Hiding every copy of "production" or 5432 would protect nothing, since a
// reader can tell the word from its surroundings. This file says which values
// are that ordinary. None of it applies to a value under a credential's name.

var commonWords = setOf(`
	production prod staging stage development test testing sandbox preview demo live local localhost default main master
	enabled disabled none auto always never public private internal external standard primary secondary
	debug info warn warning error trace json text utf8 utf-8 http https require required disable prefer verify-full
	postgres postgresql mysql mariadb aurora redis mongodb oracle sqlserver admin administrator root user ubuntu
	allow deny 2012-10-17 * 0.0.0.0 0.0.0.0/0 127.0.0.1
	443 1433 1521 2049 3000 3306 3389 5000 5432 5439 5671 5672 6379 6380 6443 8000 8080 8443 9000 9090 9092 9200 11211 27017`)

// descriptiveKeys name the members of a document that say what it is about.
var descriptiveKeys = setOf(`name engine protocol scheme driver logdriver region location environment env stage
	namespace database dbname version type kind sid port containerport hostport cpu memory`)

var (
	region    = regexp.MustCompile(`^([a-z]{2}(-gov)?-(north|south|east|west|central)+-\d|(us|europe|asia|australia)-(north|south|east|west|central)+\d\d?)$`)
	iamAction = regexp.MustCompile(`^(s3|ec2|iam|sts|kms|sqs|sns|ssm|ecr|ecs|rds|logs|lambda|dynamodb|secretsmanager):(\*|[A-Z][A-Za-z]*\*?)$`)
	setting   = regexp.MustCompile(`^(` + strings.Join([]string{
		`[A-Z]?[a-z]{1,12}([-_][a-z]{1,12})?`, // a word or two
		`[A-Z]{1,12}(_[A-Z]{1,12})*`,          // a constant
		`\d{1,5}`,                             // a port or a size
		`v?\d{1,4}(\.\d{1,4}){1,3}(/\d\d?)?`,  // a version, an address or a range
		`(vpc|subnet|sg|ami|i|rtb|igw|nat|tgw|vol|fs|eni|vpce)-[0-9a-f]{8,17}`,
		`arn:aws[a-z-]*:[\w:/.*+=@-]+`,
		`([a-z][a-z0-9-]*\.)+(com|net|org|io|dev|internal|local)`,
		`([a-z]+\.)?[a-z]\d[a-z]*\.(nano|micro|small|medium|\d*x?large)`,
	}, "|") + `)$`)
	secretHint = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|salt|pin\b`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsCommon reports whether value is an everyday word of infrastructure, such as
// "production", a region or a well-known port.
func IsCommon(value string) bool {
	const longest = 48
	return len(value) <= longest && (commonWords[strings.ToLower(value)] || region.MatchString(value) || iamAction.MatchString(value))
}

// isSetting reports whether value looks like configuration. It could still be
// a weak password, so something else must say that it is none.
func isSetting(value string) bool { return IsCommon(value) || setting.MatchString(value) }

func isHarmless(key, value string) bool {
	return IsCommon(value) || descriptiveKeys[strings.ToLower(key)] && isSetting(value)
}

// isLocator reports whether value says where a secret is kept.
func isLocator(value string) bool {
	return strings.HasPrefix(value, "arn:") || strings.HasPrefix(value, "projects/") || strings.HasPrefix(value, "@Microsoft.KeyVault(")
}

// looksGenerated reports whether value is like the result of random_password:
// one word that keeps changing between capitals, small letters and digits.
// Names, IDs and addresses are not.
func looksGenerated(value string) bool {
	isAddress := isLocator(value) || strings.Contains(value, "://") || strings.HasPrefix(value, "/subscriptions/")
	isOneCase := value == strings.ToLower(value) || value == strings.ToUpper(value)
	if len(value) < minPhrase || isAddress || isOneCase || strings.ContainsFunc(value, unicode.IsSpace) {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := rune(value[i-1]), rune(value[i])
		if unicode.IsLower(a) && unicode.IsUpper(b) || unicode.IsDigit(a) && unicode.IsLetter(b) || unicode.IsLetter(a) && unicode.IsDigit(b) {
			changes++
		}
	}
	return changes*6 >= len(value) || strings.ContainsAny(value, "!#$%&*()+=[]{}<>?")
}
