//go:build unix

package workflows

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestAReleaseTriesItsTagsBeforeItPublishes(t *testing.T) {
	// A hook reads lines of the old commit, the new one and the ref. All zeros means none.
	for name, c := range map[string]struct {
		version, hook, says string
		exit                int
	}{
		"accepted":               {"v1.1.0", "true", "", 0},
		"a new tag refused":      {"v1.1.0", "false", "RELEASE_TOKEN", 77},
		"a move refused":         {"v1.1.0", "grep -Eq '0{40}'", "RELEASE_TOKEN", 77},
		"a pre-release, no move": {"v1.1.0-rc.1", "grep -Eq '0{40}'", "", 0},
		"released already":       {"v1.0.0", "true", "choose a new version", 64},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := testrig.NewRepo(t, testrig.Files{"scripts/release": read(t, "scripts/release")})
			origin.Git("tag", "v1.0.0")
			origin.Git("tag", "v1")
			clone := origin.Clone()
			testrig.Write(t, origin.Dir, testrig.Files{".git/hooks/pre-receive": "#!/bin/sh\n" + c.hook + "\n"})
			clone.Commit(testrig.Files{"later": "later"})

			got := testrig.Run(t, clone.Dir, testrig.Env(t), "bash", filepath.Join("scripts", "release"), "probe", c.version)
			equal(t, "the exit code, after "+got.Output(), got.Code, c.exit)
			holds(t, "the output", got.Output(), c.says)
			equal(t, "the tags that are left", strings.Fields(origin.Git("tag")), []string{"v1", "v1.0.0"})
		})
	}
}
