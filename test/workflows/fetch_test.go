//go:build unix

package workflows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func script(t *testing.T, dir, name string, env ...string) string {
	t.Helper()
	got := testrig.Run(t, dir, append(testrig.Env(t), env...), filepath.Join(testrig.Top(), ".github/actions", name))
	if got.Code != 0 {
		t.Fatalf("%s exited %d:\n%s", name, got.Code, got.Output())
	}
	return got.Output()
}

func TestFetchesSubmodulesAndLFSFilesAndKeepsNoToken(t *testing.T) {
	t.Parallel()
	env := append(testrig.Env(t),
		"PATH="+testrig.Set(t, "lfs")+":"+os.Getenv("PATH"),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=protocol.file.allow", "GIT_CONFIG_VALUE_0=always",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com")
	module, private := testrig.NewRepo(t, testrig.Files{"main.tf": "# shared"}), testrig.NewRepo(t, testrig.Files{"notes": "private"})
	origin := testrig.NewRepo(t, testrig.Files{".gitattributes": "*.zip filter=lfs diff=lfs merge=lfs -text\n"})
	clone := testrig.TempDir(t)
	testrig.MustRun(t, origin.Dir, env, "sh", "-ec", `
		git lfs install --local --skip-repo && mkdir infra && echo built >infra/site.zip
		git submodule add "file://$2" a-private && git submodule add "file://$1" "modules/shared one"
		git add . && git commit -m more && git -c filter.lfs.smudge= -c filter.lfs.process= clone "file://$PWD" "$3"
		rm -rf "$2/.git"`, "sh", module.Dir, private.Dir, clone)
	holds(t, "the file before", testrig.Read(t, clone, "infra/site.zip"), "git-lfs.github.com/spec")

	log := script(t, clone, "fetch/fetch.sh", append(env, "TOKEN=the-token", "GITHUB_SERVER_URL=http://127.0.0.1:0")...)
	equal(t, "the LFS file", testrig.Read(t, clone, "infra/site.zip"), "built\n")
	equal(t, "the submodule's file", testrig.Read(t, clone, "modules/shared one/main.tf"), "# shared")
	holds(t, "the log", log, "::warning::Could not fetch the submodule a-private")
	config := testrig.Read(t, clone, ".git/config")
	if strings.Contains(config, "Authorization") || strings.Contains(config, "[filter") {
		t.Errorf("the container's git would read:\n%s", config)
	}
}

func TestRootsThatLockTheSameProvidersShareACacheEntry(t *testing.T) {
	lock := func(version, hash string) string {
		return "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"" + version + "\"\n  hashes = [\"" + hash + "\"]\n}\n"
	}
	dir := testrig.TempDir(t)
	testrig.Write(t, dir, testrig.Files{
		"a/.terraform.lock.hcl": lock("6.0.0", "one"), "b c/.terraform.lock.hcl": lock("6.0.0", "two"), "d/.terraform.lock.hcl": lock("6.1.0", "one"),
	})
	key := func(roots string) string {
		file := filepath.Join(t.TempDir(), "output")
		script(t, dir, "cache/prepare.sh", "ROOTS="+roots, "VERSIONS=", "RUNNER_OS=Linux", "RUNNER_ARCH=X64",
			"GITHUB_WORKSPACE="+dir, "GITHUB_OUTPUT="+file, "GITHUB_ENV="+filepath.Join(dir, "env"))
		return testrig.Read(t, file)
	}
	equal(t, "the key of two alike and one without a lock file", key("a\nb c\nnone"), key("a"))
	equal(t, "another version has the same key", key("d") == key("a"), false)
	holds(t, "the variables", testrig.Read(t, dir, "env"), "TF_PLUGIN_CACHE_DIR="+dir+"/.tfseal/cache/providers\n")
}
