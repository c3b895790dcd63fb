package install

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

func TestTheMakersKeysAndAddresses(t *testing.T) {
	for tool, want := range map[string]struct{ fingerprint, archive, signature string }{
		"terraform": {
			"C874011F0AB405110D02105534365D9472D7468F",
			"https://releases.hashicorp.com/terraform/1.9.1/terraform_1.9.1_linux_arm64.zip", "terraform_1.9.1_SHA256SUMS.sig",
		},
		"terragrunt": {
			"68C80F86DF98E710C0F22E2E577774ACA847CC49",
			"https://github.com/gruntwork-io/terragrunt/releases/download/v1.9.1/terragrunt_linux_arm64", "SHA256SUMS.gpgsig",
		},
		"tofu": {
			"E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80",
			"https://github.com/opentofu/opentofu/releases/download/v1.9.1/tofu_1.9.1_linux_arm64.zip", "tofu_1.9.1_SHA256SUMS.gpgsig",
		},
	} {
		r, err := (&Installer{Tool: tool, OS: "linux", Arch: "arm64"}).release("1.9.1")
		must(t, err)
		keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(r.key))
		must(t, err)
		equal(t, len(keys), 1)
		equal(t, fmt.Sprintf("%X", keys[0].PrimaryKey.Fingerprint), want.fingerprint)
		equal(t, r.folder+r.archive, want.archive)
		equal(t, r.signature, want.signature)
	}
}

func TestAnExpiredKeyStillVouchesAndARevokedOneDoesNot(t *testing.T) {
	longAgo := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: 3600, Time: func() time.Time { return time.Unix(1_600_000_000, 0) }}
	key, err := openpgp.NewEntity("maker", "", "maker@example.com", longAgo)
	must(t, err)
	keys, signed := openpgp.EntityList{key}, []byte("checksums")
	var binary, armored bytes.Buffer
	must(t, openpgp.DetachSign(&binary, key, bytes.NewReader(signed), longAgo))
	must(t, openpgp.ArmoredDetachSign(&armored, key, bytes.NewReader(signed), longAgo))

	must(t, verify(keys, signed, binary.Bytes()))
	must(t, verify(keys, signed, armored.Bytes()))
	equal(t, verify(keys, []byte("others"), binary.Bytes()) != nil, true)

	must(t, key.RevokeKey(packet.KeyCompromised, "", longAgo))
	equal(t, verify(keys, signed, binary.Bytes()) != nil, true)
}
