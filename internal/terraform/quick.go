package terraform

import (
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// withoutProviders speeds up a command that starts no provider. The tool hashes
// every locked provider before any command that opens the backend, which takes
// more than a second for AWS's, unless it is told that they run elsewhere. It is
// told so here, with an address at which nothing listens.
func (r *Root) withoutProviders(c *command) {
	const nowhere = `{"Protocol":"grpc","ProtocolVersion":5,"Test":true,"Addr":{"Network":"unix","String":"/dev/null/none"}}`
	lock, _ := os.ReadFile(filepath.Join(r.cfg.Dir, lockFile)) // without one there is nothing to hash
	providers := map[string]jsontext.Value{}
	for _, entry := range lockEntry.FindAllStringSubmatch(string(lock), -1) {
		providers[entry[1]] = jsontext.Value(nowhere)
	}
	if setting, err := json.Marshal(providers); err == nil && len(providers) > 0 {
		c.env["TF_REATTACH_PROVIDERS"] = string(setting)
	}
}

// smallPlan is the size of plan file up to which show needs little memory of its own.
const smallPlan = 256 << 10

// collectLess lets show, and the providers that it starts, collect garbage less
// often. For a small plan most of their work is to load the providers' schemas.
func collectLess(c *command, plan string) {
	info, err := os.Stat(plan)
	if err == nil && info.Size() <= smallPlan && c.env.first("GOGC", "GOMEMLIMIT") == "" {
		c.env["GOGC"] = "400"
	}
}
