package flows_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

const lambda = `
data "archive_file" "code" {
  type        = "zip"
  source_dir  = "${path.module}/../src"
  output_path = "${path.module}/build/code.zip"
}

resource "aws_iam_role" "hello" {
  name = "hello"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_security_group" "hello" {
  name = "hello"
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_lambda_function" "hello" {
  function_name    = "hello"
  role             = aws_iam_role.hello.arn
  runtime          = "python3.13"
  handler          = "hello.handle"
  filename         = data.archive_file.code.output_path
  source_code_hash = data.archive_file.code.output_base64sha256
}
`

// The zip is made in the plan job, and the apply job's checkout is clean.
func TestALambdaFunctionReachesTheCloud(t *testing.T) {
	s := newScene(t, private, merged(infra(""), files{"src/hello.py": "def handle(event, context): return 1\n"}), "one-root")
	aws := testrig.Moto(t)
	s.Env = append(s.Env, aws.Env(t)...)

	pull, run := s.landed("lambda", files{"infra/lambda.tf": lambda})
	s.has("the comment", s.comment(pull), "aws_lambda_function.hello", "aws_iam_role.hello", "aws_security_group.hello", "port 22")
	s.applied(s.approve(run, code(run)))
	s.equal("converged", run.Step("apply").Outputs["converged"], "yes")

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, aws.URL+"/2015-03-31/functions/hello", nil)
	s.must(err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/lambda/aws4_request")
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	var function struct {
		Configuration struct{ CodeSha256, Role string }
	}
	s.must(json.Unmarshal(body, &function))
	hash := regexp.MustCompile(`"output_base64sha256": "(.+)"`).FindStringSubmatch(s.state())
	s.equal("the deployed code's digest", function.Configuration.CodeSha256, hash[1])
	s.has("the role", function.Configuration.Role, "role/hello")
	s.count("security groups in the state", strings.Count(s.state(), `"type": "aws_security_group"`), 1)
}
