package install

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/tfseal/tfseal/internal/terraform"
)

var (
	//go:embed keys/hashicorp.asc
	hashicorpKey string
	//go:embed keys/opentofu.asc
	opentofuKey string
	//go:embed keys/terragrunt.asc
	terragruntKey string
)

const (
	hashicorpReleases  = "https://releases.hashicorp.com"
	opentofuReleases   = "https://github.com/opentofu/opentofu/releases/download"
	terragruntReleases = "https://github.com/gruntwork-io/terragrunt/releases/download"
	opentofuIndex      = "https://get.opentofu.org/tofu"
)

// Terragrunt is the third tool that an Installer knows.
const Terragrunt = "terragrunt"

var exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// release says where one version's files are, and who vouches for them.
type release struct {
	folder                   string // a URL that ends in a slash
	archive, sums, signature string
	program                  string // the executable's name in the archive
	key                      string
	// bare is whether the archive is the executable itself.
	bare bool
}

func (in *Installer) release(version string) (release, error) {
	system, arch := in.platform()
	r := release{
		archive: fmt.Sprintf("%s_%s_%s_%s.zip", in.Tool, version, system, arch),
		sums:    fmt.Sprintf("%s_%s_SHA256SUMS", in.Tool, version),
		program: in.Tool,
	}
	if system == "windows" {
		r.program += ".exe"
	}
	switch in.Tool {
	case terraform.Terraform:
		r.folder, r.signature, r.key = in.site(hashicorpReleases)+"/terraform/"+version+"/", r.sums+".sig", hashicorpKey
	case terraform.OpenTofu:
		r.folder, r.signature, r.key = in.site(opentofuReleases)+"/v"+version+"/", r.sums+".gpgsig", opentofuKey
	case Terragrunt:
		r.folder = terragruntReleases + "/v" + version + "/"
		if in.Mirror != "" {
			r.folder = in.site("") + "/terragrunt/v" + version + "/"
		}
		r.archive = fmt.Sprintf("terragrunt_%s_%s%s", system, arch, path.Ext(r.program))
		r.sums, r.signature, r.key, r.bare = "SHA256SUMS", "SHA256SUMS.gpgsig", terragruntKey, true
	default:
		return r, fmt.Errorf("the tool %.80q is not terraform, tofu or terragrunt", in.Tool)
	}
	r.key = cmp.Or(strings.TrimSpace(in.Key), r.key)
	return r, nil
}

func (in *Installer) site(makers string) string {
	return cmp.Or(strings.TrimRight(in.Mirror, "/"), makers)
}

// signedChecksum returns the archive's SHA-256, from the files in dir. The signed
// line names the version and the platform, so a mirror cannot pass off one
// release as another. Terragrunt's names no version: ask the program for it.
func (r release) signedChecksum(dir string) (string, error) {
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(r.key))
	if err != nil {
		return "", fmt.Errorf("terraform-mirror-key is not an armored OpenPGP public key: %w", err)
	}
	sums, err := os.ReadFile(filepath.Join(dir, r.sums))
	if err != nil {
		return "", err
	}
	signature, err := os.ReadFile(filepath.Join(dir, r.signature))
	if err != nil {
		return "", err
	}
	if err := verify(keys, sums, signature); err != nil {
		return "", fmt.Errorf("%s is %w: the key %X did not sign it (%w); if a mirror signs its own releases, set terraform-mirror-key",
			r.sums, ErrUntrusted, keys[0].PrimaryKey.Fingerprint, err)
	}
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == r.archive {
			return strings.ToLower(fields[0]), nil
		}
	}
	return "", fmt.Errorf("%s is %w: %s does not list it", r.archive, ErrUnavailable, r.sums)
}

// verify accepts a good signature by a key that has expired since, but never by
// a revoked one: makers extend their keys, and a built tfseal cannot learn of it.
func verify(keys openpgp.EntityList, signed, signature []byte) error {
	check := openpgp.CheckDetachedSignature
	if bytes.HasPrefix(bytes.TrimSpace(signature), []byte("-----BEGIN")) {
		check = openpgp.CheckArmoredDetachedSignature
	}
	signer, err := check(keys, bytes.NewReader(signed), bytes.NewReader(signature), nil)
	if signer != nil && errors.Is(err, pgperrors.ErrKeyExpired) {
		return nil
	}
	return err
}
