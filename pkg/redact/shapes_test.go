package redact_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/pkg/redact"
)

// shapes has «these marks» around what must be hidden. Tokens are put together
// here, so that secret scanners do not report this file.
var shapes = []string{
	"postgres://app:«s3cret»@db.internal/app",
	"redis://:«s3cret»@cache:6379 and amqp://u:«other»@mq",
	"mysql://app:«p@ss»@db/app?owner=a@b",
	"mongodb+srv://app:«a/b#c?d»@cluster/app",
	"git::https://«0123456789abcdef0123456789»@git.example.com/infra.git",
	"https://hooks.slack.com/services/«T000/B000/XXXX»",
	"https://blob.example.com/a?sv=2024&sig=«abc%2Bdef»&sp=r",
	"jdbc:postgresql://db/app?user=app&password=«s3cret»&ssl=true",
	"Server=db;User Id=app;Password=«two words»;Encrypt=true",
	"Driver=x;Uid=app;Pwd=«s3cret»;",
	"AccountName=a;AccountKey=«YWJj==»;EndpointSuffix=core.windows.net",
	"host=db password=«s3cret» dbname=app",
	"host=db password='«it\\'s»' dbname=app",
	"+ export AWS_SECRET_ACCESS_KEY=«abc/def»",
	"login --client-secret=«s3cret» --tenant=t",
	`{"apiKey": "«s3cret»", "user": "app"}`,
	`"{\"password\":\"«s3cret»\"}"`,
	"db:\n  password: «s3cret»\n  host: db\n",
	"[default]\naws_secret_access_key = «s3cret»\n",
	`curl -H "Authorization: Bearer «s3cret»" example.com`,
	"-----BEGIN RSA PRIVATE" + " KEY-----\n«YWJj\nZGVm»\n-----END RSA PRIVATE KEY-----\nafter",
	"cut: -----BEGIN PRIVATE" + " KEY-----\n«YWJj\nZG»… and more",
	"token «ghp_" + strings.Repeat("a1", 18) + "», refused",
	"id=«AKIA" + "IOSFODNN7EXAMPLE»",
	"«xoxb-" + "1234567890-1234567890-abc»",
	"«eyJhbGci" + "OiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJlcw»",

	"https://example.com:8443/people/a@b and ssh://git@example.com/a.git",
	"https://registry.example.com/@scope/name:1 and oci://example.com/image:v1@sha256:abc",
	"abfss://a-container-with-a-long-name@account.dfs.core.windows.net/",
	"https://[::1]:8443/a@b",
	"postgres://app:${DB_PASSWORD}@db and postgres://app:$PASSWORD@db and https://u:<password>@h",
	"arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf",
	"Error: failed to get a token: connection refused",
	"  password = var.password\n  token = (known after apply)\n  secret = {\n",
	"existingSecret: db-login\nid-token: write\n",
	"-----BEGIN CERTIFICATE-----\nYWJj\n-----END CERTIFICATE-----",
	"npm_config_registry and ghp_short and creation_token=abc",
}

func TestShapes(t *testing.T) {
	marked := regexp.MustCompile(`(?s)«.*?»`)
	var none *redact.Secrets
	for _, shape := range shapes {
		want := marked.ReplaceAllString(shape, redact.Hidden)
		equal(t, none.Redact(strings.NewReplacer("«", "", "»", "").Replace(shape)), want)
		equal(t, none.Redact(want), want)
	}
}

func FuzzRedact(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape, shape)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		var s redact.Secrets
		s.Add("CANARY", before)
		if got := s.Redact(before + "CANARY" + after); strings.Contains(got, "CANARY") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAddEnv(t *testing.T) {
	var s redact.Secrets
	s.AddEnv([]string{
		"AWS_SECRET_ACCESS_KEY=/CANARY-1", "AWS_SESSION_TOKEN=CANARY-2", "ARM_CLIENT_SECRET=CANARY-3", "TF_TOKEN_app_terraform_io=CANARY-4",
		`GOOGLE_CREDENTIALS={"type": "service_account", "private_key": "CANARY-5"}`, "HTTPS_PROXY=http://job:CANARY-6@proxy",
		"INPUT_GITHUB-TOKEN=CANARY-7", "PGPASSWORD=CANARY-8", "DD_APP_KEY=CANARY-9-0123456789abcdef",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/key.json", "AWS_REGION=eu-west-1", "PWD=/home/work", "STATE_KEY=network/production.tfstate",
	})
	equal(t, s.Redact("/CANARY-1 CANARY-2 CANARY-3 CANARY-4 CANARY-5 CANARY-6 CANARY-7 CANARY-8 CANARY-9-0123456789abcdef "), strings.Repeat(redact.Hidden+" ", 9))
	const shown = "/home/key.json eu-west-1 /home/work network/production.tfstate service_account proxy"
	equal(t, s.Redact(shown), shown)
}

func TestWriterFollowsAPrivateKey(t *testing.T) {
	const text = "a.b (local-exec): -----BEGIN EC PRIVATE" + " KEY-----\na.b (local-exec): #\nc.d: Creating...\na.b (local-exec): #\r\n" +
		"a.b (local-exec): -----END EC PRIVATE KEY-----\na.b (local-exec): done\n"
	var s redact.Secrets
	var got strings.Builder
	w := s.Writer(&got)
	for line := range strings.Lines(strings.ReplaceAll(text, "#", "YWJj+/=")) {
		if _, err := io.WriteString(w, line); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, got.String(), strings.ReplaceAll(text, "#", redact.Hidden))
}
