package testrig

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// AWS is moto, an emulator of AWS's APIs. It checks no permission and runs no function.
type AWS struct{ URL string }

// Moto starts the emulator.
func Moto(t testing.TB) AWS {
	t.Helper()
	port := freePorts(t, 1)[0]
	aws := AWS{URL: fmt.Sprint("http://127.0.0.1:", port)}
	server := exec.Command(filepath.Join(Set(t, "moto"), "moto_server"), "--host", "127.0.0.1", "--port", fmt.Sprint(port))
	server.Dir = TempDir(t)
	server.Env = []string{"HOME=" + server.Dir, "AWS_EC2_METADATA_DISABLED=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false"}
	serve(t, server, syscall.SIGKILL, func() bool { return succeeds(http.MethodGet, aws.URL+"/moto-api/") })
	return aws
}

// Env sends the AWS provider to the emulator, and installs it and hashicorp/archive from folders.
func (a AWS) Env(t testing.TB) []string {
	t.Helper()
	dir := TempDir(t)
	Write(t, dir, Files{"cli.tfrc": CLIConfig(Providers(t, "aws"), Providers(t, "archive"))})
	return append(Identity{"testing", "secret-of-the-emulator"}.Env(),
		"AWS_ENDPOINT_URL="+a.URL, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true", "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "cli.tfrc"))
}
