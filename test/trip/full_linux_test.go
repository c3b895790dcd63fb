package trip

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// While the provisioner waits, tfseal and the tool lose the room for files of more than 4,096 bytes.
func TestTheStateOutlivesAFullDisk(t *testing.T) {
	each(t, files{"main.tf": runs("a", pause, `input = sensitive(join("-", [for n in range(1000) : "only-in-state"]))`)}, func(t *testing.T, x *trip) {
		s := x.useStore(true)
		x.plan()
		apply := x.start(x.args("apply"))
		apply.awaitFile("paused")
		tool, err := strconv.Atoi(strings.TrimSpace(x.wrote("pid")))
		must(t, err)
		for _, pid := range []int{tool, apply.cmd.Process.Pid} {
			must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: 4096}, nil))
		}
		s.change(func(s *storeState) { s.full = true })
		x.resume()
		got := apply.wait().exits(1).says("the only copy is printed above").hides("only-in-state")
		if kept, _ := filepath.Glob(filepath.Join(x.bundle, "rescued/*/*")); len(kept) > 0 {
			t.Errorf("a part of the state was kept as %s", kept)
		}

		printed := regexp.MustCompile(`(?s)-----BEGIN AGE.*-----END AGE ENCRYPTED FILE-----\n`).FindString(got.Output())
		testrig.Write(t, x.out, files{"errored.tfstate.age": printed})
		opened := filepath.Join(x.out, "opened")
		x.run("open", "--bundle", filepath.Join(x.out, "errored.tfstate.age"), "--output", opened, "--encryption-key", x.key.String()).exits(0)
		s.change(func(s *storeState) { s.full = false })
		x.bare("state", "push", filepath.Join(opened, "errored.tfstate"))
		equal(t, x.bare("state", "list"), "terraform_data.a")
	})
}
