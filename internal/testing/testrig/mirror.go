package testrig

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// Mirror serves releases of both tools as their makers lay them out, signed with
// a key of its own.
type Mirror struct {
	// URL is for the input terraform-mirror, and Key for terraform-mirror-key.
	URL, Key string

	t        testing.TB
	signer   *openpgp.Entity
	mu       sync.Mutex
	files    map[string][]byte
	versions map[string][]string
	requests []string
}

// NewMirror starts a mirror that has these tools for this machine.
func NewMirror(t testing.TB, tools ...Tool) *Mirror {
	t.Helper()
	signer, err := openpgp.NewEntity("mirror", "", "mirror@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	must(t, err)
	var key strings.Builder
	armored, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	must(t, err)
	must(t, signer.Serialize(armored))
	must(t, armored.Close())

	m := &Mirror{Key: key.String(), t: t, signer: signer, files: map[string][]byte{}, versions: map[string][]string{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.URL = server.URL
	for _, tool := range tools {
		m.Publish(tool.Name, tool.Version, runtime.GOOS+"_"+runtime.GOARCH, Read(t, tool.Path))
	}
	return m
}

// Publish adds an executable for a platform such as linux_arm64, and signs the release again.
func (m *Mirror) Publish(tool, version, platform, program string) {
	m.t.Helper()
	var archive, signature bytes.Buffer
	archive.Grow(len(program) + 1024)
	z := zip.NewWriter(&archive)
	entry, err := z.CreateHeader(&zip.FileHeader{Name: tool, Method: zip.Store})
	must(m.t, err)
	_, err = entry.Write([]byte(program))
	must(m.t, err)
	must(m.t, z.Close())

	folder, suffix := "/terraform/"+version+"/", ".sig"
	if tool == OpenTofu {
		folder, suffix = "/v"+version+"/", ".gpgsig"
	}
	name, sums := fmt.Sprintf("%s_%s_%s.zip", tool, version, platform), fmt.Sprintf("%s%s_%s_SHA256SUMS", folder, tool, version)
	if tool == Terragrunt {
		folder, suffix = "/terragrunt/v"+version+"/", ".gpgsig"
		name, sums = "terragrunt_"+platform, folder+"SHA256SUMS"
		archive = *bytes.NewBufferString(program)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[folder+name] = archive.Bytes()
	m.files[sums] = fmt.Appendf(m.files[sums], "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	must(m.t, openpgp.DetachSign(&signature, m.signer, bytes.NewReader(m.files[sums]), nil))
	m.files[sums+suffix] = signature.Bytes()
	if !slices.Contains(m.versions[tool], version) {
		m.versions[tool] = append(m.versions[tool], version)
	}
	m.files["/terraform/index.json"] = index(`{"name":"terraform","versions":{%s}}`, `%[1]q:{"version":%[1]q}`, m.versions[Terraform])
	m.files["/api.json"] = index(`{"versions":[%s]}`, `{"id":%q}`, m.versions[OpenTofu])
}

func index(whole, each string, versions []string) []byte {
	var items []string
	for _, version := range versions {
		items = append(items, fmt.Sprintf(each, version))
	}
	return fmt.Appendf(nil, whole, strings.Join(items, ","))
}

// Alter replaces the content of every file whose path ends in suffix, and signs nothing.
func (m *Mirror) Alter(suffix string, change func([]byte) []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path, content := range m.files {
		if strings.HasSuffix(path, suffix) {
			m.files[path] = change(bytes.Clone(content))
		}
	}
}

// Requests lists the paths that were asked for.
func (m *Mirror) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	content := m.files[r.URL.Path]
	m.requests = append(m.requests, r.URL.Path)
	m.mu.Unlock()
	if content == nil {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(content)
}
