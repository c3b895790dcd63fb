package testrig

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// nobody runs PostgreSQL when the tests run as root, which it refuses.
const nobody = 65534

// Postgres starts PostgreSQL, and returns the URL of a database that the user
// tester may use with this password.
func Postgres(t testing.TB, password string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "postgres-") // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	Write(t, dir, Files{"password": password})

	bin, user := Set(t, "services"), new(syscall.SysProcAttr)
	if os.Geteuid() == 0 {
		must(t, os.Chown(dir, nobody, nobody))
		bin, user.Credential = openToAll(t, bin), &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.SysProcAttr = dir, user
		cmd.Env = []string{"TZ=GMT", "LC_ALL=C"}
		return cmd
	}
	if out, err := command("initdb", "-D", "data", "-U", "tester", "-A", "password", "--pwfile=password", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	port := freePorts(t, 1)[0]
	url := fmt.Sprintf("postgres://tester:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
	serve(t, command("postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", fmt.Sprint(port), "-k", ""), syscall.SIGQUIT, func() bool {
		return command("psql", "-c", "select 1", url).Run() == nil
	})
	return url
}

// openToAll returns the services where the user nobody can run them. Root's home
// is closed to others, and PostgreSQL cannot be moved once it is installed.
func openToAll(t testing.TB, bin string) string {
	t.Helper()
	for dir := bin; dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return ask(t, "env", "TFSEAL_TOOLS=/var/cache/tfseal", filepath.Join(top, "scripts", "tools"), "services")
		}
	}
	return bin
}

// Bucket is a bucket on an S3-compatible server.
type Bucket struct {
	Endpoint, Name string
	// Writers are two identities that may do anything, and Reader one that may only read.
	Writers [2]Identity
	Reader  Identity
}

// Identity is a pair of access keys.
type Identity struct{ ID, Secret string }

// Env gives the identity to an AWS client.
func (i Identity) Env() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + i.ID, "AWS_SECRET_ACCESS_KEY=" + i.Secret}
}

// Backend is a terraform block that keeps state under key, with locking.
func (b Bucket) Backend(key string) string {
	return fmt.Sprintf(`terraform {
  backend "s3" {
    bucket                      = %q
    key                         = %q
    region                      = "us-east-1"
    endpoints                   = { s3 = %q }
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
    skip_s3_checksum            = true
  }
}
`, b.Name, key, b.Endpoint)
}

// S3 starts SeaweedFS with one bucket.
func S3(t testing.TB) Bucket {
	t.Helper()
	dir, ports, weed := TempDir(t), freePorts(t, 8), filepath.Join(Set(t, "services"), "weed")
	b := Bucket{
		Endpoint: fmt.Sprint("http://127.0.0.1:", ports[6]),
		Name:     "state",
		Writers:  [2]Identity{{"first", "first-secret-key"}, {"second", "second-secret-key"}},
		Reader:   Identity{"reader", "reader-secret-key"},
	}
	identity := func(i Identity, actions string) string {
		return fmt.Sprintf(`{"name":%[1]q,"credentials":[{"accessKey":%[1]q,"secretKey":%q}],"actions":[%s]}`, i.ID, i.Secret, actions)
	}
	const all = `"Admin","Read","List","Write"`
	Write(t, dir, Files{"s3.json": `{"identities":[` + identity(b.Writers[0], all) + "," + identity(b.Writers[1], all) + "," + identity(b.Reader, `"Read","List"`) + "]}"})

	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.electionTimeout=1s", "-master.volumeSizeLimitMB=16", "-volume.max=32", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0", "-s3.config=s3.json",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	for i, part := range []string{"master", "volume", "filer", "s3"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	server := exec.Command(weed, args...)
	server.Dir, server.Env = dir, []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	serve(t, server, syscall.SIGKILL, func() bool {
		// A file written through the filer makes the bucket, and shows that a volume is ready.
		return succeeds(http.MethodPut, fmt.Sprintf("http://127.0.0.1:%d/buckets/%s/ready", ports[4], b.Name)) &&
			succeeds(http.MethodGet, b.Endpoint+"/status")
	})
	return b
}

func succeeds(method, url string) bool {
	request, err := http.NewRequest(method, url, strings.NewReader("ready"))
	if err != nil {
		return false
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusMultipleChoices
}

func freePorts(t testing.TB, n int) (ports []int) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// serve starts a server, waits until it is ready, and stops it when the test ends.
func serve(t testing.TB, server *exec.Cmd, stop os.Signal, ready func() bool) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		if err := server.Process.Signal(stop); err != nil && !errors.Is(err, os.ErrProcessDone) {
			t.Error(err)
		}
		<-ended
	})
	for limit := time.After(5 * time.Minute); !ready(); {
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", server.Path, Read(t, log.Name()))
		case <-limit:
			t.Fatalf("%s is not ready:\n%s", server.Path, Read(t, log.Name()))
		case <-time.After(200 * time.Millisecond):
		}
	}
}
