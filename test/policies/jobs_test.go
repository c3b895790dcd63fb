package policies_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/tfseal/tfseal/internal/testing/runtest"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestEachRootHasItsIdentityRunnerAndHooks(t *testing.T) {
	m := newTeam(t, testrig.Files{".tfseal.yml": `
environments:
  - name: production
    identity: {aws-region: eu-west-1, aws-plan-role: plan, aws-apply-role: apply}
roots:
  - path: app
  - path: dns
    runner: [self-hosted, "{environment}"]
    identity: {aws-apply-role: apply-dns}
`, "dns/main.tf": ""})
	const hook = `echo "hook in $TFSEAL_ENVIRONMENT for $TFSEAL_ROOTS with $NPM_TOKEN"`
	m.caller.Set("before-plan", hook, "before-apply", hook)
	m.caller.Secrets["hook-env"] = "NPM_TOKEN=a-token-for-npm"
	change := m.elsewhere()
	change["dns/main.tf"] = strings.ReplaceAll(m.files[source], "app.tfstate", "dns.tfstate")
	run := m.approve(m.merge(m.Propose("both", change)), "")
	m.ended(run, runtest.Success)

	var got []string
	for _, step := range run.Steps("aws-actions/configure-aws-credentials") {
		log := ""
		for _, other := range step.Job.Steps {
			log += other.Log
		}
		said := regexp.MustCompile(`hook in .*`).FindString(log)
		got = append(got, fmt.Sprint(step.Inputs["role-to-assume"], " on ", step.Job.RunsOn, ": ", said))
	}
	slices.Sort(got)
	want := []string{
		"apply on [ubuntu-latest]: hook in production for app with ***",
		"apply-dns on [self-hosted production]: hook in production for dns with ***",
		"plan on [self-hosted production]: hook in production for dns with ***",
		"plan on [ubuntu-latest]: hook in production for app with ***",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

// The hook is the one in docs/how-to/hooks.md, with real git and ssh.
func TestPrivateModulesOverSSH(t *testing.T) {
	modules := testrig.NewRepo(t, testrig.Files{"main.tf": `resource "terraform_data" "from_module" {}`})
	address, key, knownHosts := serveGit(t, modules.Dir)
	m := newTeam(t, testrig.Files{".tfseal.yml": ""})
	m.Env = append(m.Env, "PATH="+testrig.Set(t, "ssh")+":"+os.Getenv("PATH"))

	_, section, _ := strings.Cut(testrig.Read(t, testrig.Top(), "docs/how-to/hooks.md"), "## Private modules over SSH")
	var recipe struct{ With, Secrets map[string]string }
	if err := yaml.Unmarshal([]byte(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(section)[1]), &recipe); err != nil {
		t.Fatal(err)
	}
	for name, script := range recipe.With {
		m.caller.Set(name, lastingTemp(t)+script)
	}
	m.caller.Secrets["hook-env"] = recipe.Secrets["hook-env"]
	m.Secrets["MODULES_KEY"], m.Vars["MODULES_KNOWN_HOSTS"] = base64.StdEncoding.EncodeToString(key), base64.StdEncoding.EncodeToString(knownHosts)

	call := fmt.Sprintf("module \"private\" {\n  source = \"git::ssh://git@%s/modules.git\"\n}\n", address)
	m.ended(m.approve(m.merge(m.Propose("module", testrig.Files{"app/module.tf": call})), ""), runtest.Success)
	holds(t, m.state(), "from_module")
}

// serveGit serves a repository over SSH on loopback, to the key that it returns.
func serveGit(t *testing.T, dir string) (address string, key, knownHosts []byte) {
	_, hostKey, hostErr := ed25519.GenerateKey(nil)
	_, userKey, userErr := ed25519.GenerateKey(nil)
	host, hostSignerErr := ssh.NewSignerFromKey(hostKey)
	user, userSignerErr := ssh.NewSignerFromKey(userKey)
	block, blockErr := ssh.MarshalPrivateKey(userKey, "")
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(hostErr, userErr, hostSignerErr, userSignerErr, blockErr, listenErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })

	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("not the deploy key")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go uploadPack(conn, config, dir)
		}
	}()
	address = listener.Addr().String()
	return address, pem.EncodeToMemory(block), []byte(knownhosts.Line([]string{address}, host.PublicKey()) + "\n")
}

// uploadPack answers any command with git upload-pack. A failure shows in the client.
func uploadPack(conn net.Conn, config *ssh.ServerConfig, dir string) {
	defer conn.Close()
	_, sessions, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			_ = request.Reply(request.Type == "exec", nil)
			if request.Type != "exec" {
				continue
			}
			cmd := exec.Command("git", "upload-pack", dir)
			cmd.Stdout = channel
			stdin, _ := cmd.StdinPipe()
			go func() {
				_, _ = io.Copy(stdin, channel)
				stdin.Close()
			}()
			if cmd.Run() == nil {
				_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
			}
			channel.Close()
		}
	}
}
