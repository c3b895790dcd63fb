package trip

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
	"github.com/tfseal/tfseal/pkg/record"
)

const (
	onePet       = needsRandom + "resource \"random_pet\" \"a\" {}\n"
	randomFolder = "registry.terraform.io/hashicorp/random"
	platform     = runtime.GOOS + "_" + runtime.GOARCH
)

func realRandom(t *testing.T) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(testrig.Providers(t, "providers"), randomFolder, "*", platform, "terraform-provider-*"))
	if err != nil || len(found) != 1 {
		t.Fatalf("the provider random is %v: %v", found, err)
	}
	return found[0]
}

// release is a small package of the provider random that notes its use in $OUT/version.
func release(t *testing.T, version string) []byte {
	t.Helper()
	return zipped(t, "terraform-provider-random_v"+version, "#!/bin/sh\necho "+version+" > $OUT/version\nexec "+realRandom(t)+"\n")
}

func zipped(t *testing.T, name, content string) []byte {
	t.Helper()
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	header := &zip.FileHeader{Name: name}
	header.SetMode(0o755)
	w, err := z.CreateHeader(header)
	must(t, err)
	_, err = w.Write([]byte(content))
	must(t, err)
	must(t, z.Close())
	return archive.Bytes()
}

func (x *trip) useCLIConfig(text string) {
	testrig.Write(x.t, x.out, files{"cli.tfrc": text})
	x.env = append(x.env, "TF_CLI_CONFIG_FILE="+filepath.Join(x.out, "cli.tfrc"))
}

// publish puts a release into a filesystem mirror, which the trip then uses.
func (x *trip) publish(version string, archive []byte) {
	testrig.Write(x.t, x.out, files{fmt.Sprintf("mirror/%s/terraform-provider-random_%s_%s.zip", randomFolder, version, platform): string(archive)})
	x.useCLIConfig(testrig.CLIConfig(filepath.Join(x.out, "mirror")))
}

func TestWithoutALockFileApplyUsesTheProvidersThatPlanned(t *testing.T) {
	each(t, files{"main.tf": onePet}, func(t *testing.T, x *trip) {
		x.publish("1.0.0", release(t, "1.0.0"))
		x.plan()

		x.publish("1.0.0", release(t, "1.0.0-swapped"))
		x.refused(record.ReasonFailed, record.DecisionHold).says("checksums")

		x.publish("1.0.0", release(t, "1.0.0"))
		x.publish("2.0.0", release(t, "2.0.0"))
		x.repo.Renew()
		x.apply().applied()
		equal(t, x.wrote("version"), "1.0.0\n")
	})
}

// A lock file made elsewhere lacks this platform's hash, which init adds and the plan then insists on.
func TestALockFileThatInitExtends(t *testing.T) {
	const lock = "provider \"" + randomFolder + "\" {\n  version = \"1.0.0\"\n}\n"
	each(t, files{"main.tf": onePet, ".terraform.lock.hcl": lock}, func(t *testing.T, x *trip) {
		x.publish("1.0.0", release(t, "1.0.0"))
		x.publish("2.0.0", release(t, "2.0.0"))
		x.tryPlan().exits(0)
		equal(t, testrig.Read(t, x.repo.Path("infra/.terraform.lock.hcl")), lock)
		x.approve()

		x.edit(files{".terraform.lock.hcl": strings.Replace(lock, "1.0.0", "2.0.0", 1)})
		x.refused(record.ReasonSourceDigest, record.DecisionReplan).says(".terraform.lock.hcl (changed)")

		x.repo.Renew()
		x.apply().applied()
		equal(t, x.wrote("version"), "1.0.0\n")
		equal(t, testrig.Read(t, x.repo.Path("infra/.terraform.lock.hcl")), lock)
	})
}

// Artifacts and some caches drop the executable bit.
func TestProvidersThatWereCopiedBetweenJobsStillRun(t *testing.T) {
	each(t, files{"main.tf": onePet}, func(t *testing.T, x *trip) {
		x.publish("1.0.0", release(t, "1.0.0"))
		x.tryPlan().exits(0)
		x.approve()
		must(t, os.Chmod(x.repo.Path("infra/.terraform/providers/"+randomFolder+"/1.0.0/"+platform+"/terraform-provider-random_v1.0.0"), 0o644))
		x.apply().applied()
	})
}

func TestANetworkMirrorAndAProviderCache(t *testing.T) {
	each(t, files{"main.tf": onePet}, func(t *testing.T, x *trip) {
		archive, mux := release(t, "1.0.0"), http.NewServeMux()
		serve(mux, "/"+randomFolder+"/index.json", `{"versions":{"1.0.0":{}}}`)
		serve(mux, "/"+randomFolder+"/1.0.0.json", `{"archives":{"`+platform+`":{"url":"package.zip"}}}`)
		serve(mux, "/"+randomFolder+"/package.zip", string(archive))
		server := httptest.NewTLSServer(mux)
		t.Cleanup(server.Close)
		testrig.Write(t, x.out, files{"cache/.keep": "", "ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
		x.env = []string{"SSL_CERT_FILE=" + filepath.Join(x.out, "ca.pem"), "TF_PLUGIN_CACHE_DIR=" + filepath.Join(x.out, "cache")}
		x.useCLIConfig("provider_installation {\n  network_mirror {\n    url = \"" + server.URL + "/\"\n  }\n}\n")

		x.deploy().says("from the shared cache directory")
		equal(t, len(x.carried()), 0)
	})
}

func serve(mux *http.ServeMux, path, content string) {
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(content))
	})
}

// private starts a server that wants this Authorization header for paths that start with prefix.
func private(t *testing.T, prefix, authorization string, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix) && r.Header.Get("Authorization") != authorization {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// The host block spares the tools any look-up of the registry's name.
func TestAPrivateModuleRegistry(t *testing.T) {
	each(t, files{"main.tf": "module \"m\" {\n  source  = \"registry.example.test/team/thing/any\"\n  version = \"~> 1.0\"\n}\n"}, func(t *testing.T, x *trip) {
		mux := http.NewServeMux()
		url := private(t, "/modules/", "Bearer token-of-registry", mux)
		serve(mux, "/modules/team/thing/any/versions", `{"modules":[{"versions":[{"version":"1.0.0"}]}]}`)
		mux.HandleFunc("/modules/team/thing/any/1.0.0/download", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Terraform-Get", url+"/thing.zip")
			w.WriteHeader(http.StatusNoContent)
		})
		serve(mux, "/thing.zip", string(zipped(t, "main.tf", oneResource)))
		x.useCLIConfig("host \"registry.example.test\" {\n  services = { \"modules.v1\" = \"" + url + "/modules/\" }\n}\n")

		x.tryPlan().exits(1).says("401")
		x.env = append(x.env, "TF_TOKEN_registry_example_test=token-of-registry")
		x.deploy().did("create module.m.terraform_data.a").hides("token-of-registry")
	})
}

func TestAPrivateGitModule(t *testing.T) {
	each(t, nil, func(t *testing.T, x *trip) {
		git, err := exec.LookPath("git")
		must(t, err)
		module := testrig.NewRepo(t, files{"thing/main.tf": oneResource})
		url := private(t, "/", "Basic "+base64.StdEncoding.EncodeToString([]byte("job:token-of-git")), &cgi.Handler{
			Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(module.Dir), "GIT_HTTP_EXPORT_ALL=1"},
		})
		x.commit(files{"main.tf": `module "m" { source = "git::` + url + `/repo//thing?ref=main" }`})

		x.tryPlan().exits(1).says("infra/main.tf:1")
		x.env = []string{
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_VALUE_0=" + url + "/",
			"GIT_CONFIG_KEY_0=url." + strings.Replace(url, "://", "://job:token-of-git@", 1) + "/.insteadOf",
		}
		x.deploy().did("create module.m.terraform_data.a").hides("token-of-git")
	})
}
