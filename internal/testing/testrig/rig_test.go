package testrig

import (
	"os"
	"strings"
	"testing"
)

func TestProvidersComeFromTheFolder(t *testing.T) {
	EachTool(t, func(t *testing.T, tool Tool) {
		repo := NewRepo(t, Files{"main.tf": `terraform {
  required_providers {
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}`})
		MustRun(t, repo.Dir, Env(t), tool.Path, "init")
		if lock := Read(t, repo.Path(".terraform.lock.hcl")); !strings.Contains(lock, "hashicorp/random") {
			t.Errorf("the lock file is\n%s", lock)
		}
		repo.Renew()
		if left, _ := os.ReadDir(repo.Dir); len(left) != 2 {
			t.Errorf("a fresh checkout holds %v", left)
		}
	})
}

func TestStoresKeepState(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (backend string, env []string){
		"pg": func(t *testing.T) (string, []string) {
			return "terraform {\n  backend \"pg\" {}\n}\n", []string{"PG_CONN_STR=" + Postgres(t, "password")}
		},
		"s3": func(t *testing.T) (string, []string) {
			bucket := S3(t)
			return bucket.Backend("a"), bucket.Writers[0].Env()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend, extra := start(t)
			repo, env, tofu := NewRepo(t, Files{"main.tf": backend + `output "a" { value = "kept" }`}), Env(t, extra...), Find(t, OpenTofu).Path
			MustRun(t, repo.Dir, env, tofu, "init")
			MustRun(t, repo.Dir, env, tofu, "apply", "-auto-approve")
			repo.Renew()
			MustRun(t, repo.Dir, env, tofu, "init")
			if got := MustRun(t, repo.Dir, env, tofu, "output", "-raw", "a"); got != "kept" {
				t.Errorf("the state holds %q", got)
			}
		})
	}
}
