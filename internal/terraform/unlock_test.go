package terraform_test

import (
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestForceUnlock(t *testing.T) {
	testrig.EachTool(t, func(t *testing.T, tool testrig.Tool) {
		store, dir := testrig.NewHTTPState(t), t.TempDir()
		testrig.Write(t, dir, testrig.Files{"main.tf": store.Backend() + "variable \"size\" {}\n"})
		root, err := terraform.Open(terraform.Config{Path: tool.Path, Dir: dir, TempDir: t.TempDir(), Env: testrig.Env(t), Variables: []string{"size=1"}})
		if err != nil {
			t.Fatal(err)
		}
		if err := root.Init(t.Context(), terraform.InitOptions{}); err != nil {
			t.Fatal(err)
		}

		since := time.Date(2026, 3, 2, 10, 0, 0, 500, time.UTC)
		store.Lock("-stuck", since)
		lock, err := root.HeldLock(t.Context())
		if err != nil || lock == nil || lock.ID != "-stuck" || lock.Holder != "runner@lost" || !lock.Since().Equal(since) {
			t.Fatalf("the lock is %+v, %v", lock, err)
		}
		if err := root.ForceUnlock(t.Context(), lock.ID); err != nil || store.Locked() {
			t.Fatalf("the lock was not released: %v", err)
		}
		if lock, err = root.HeldLock(t.Context()); lock != nil || err != nil || store.Locked() {
			t.Errorf("the free lock is %+v, %v", lock, err)
		}
	})
}

func TestTheProbeIsNotTakenForTheHolder(t *testing.T) {
	store, dir := testrig.NewHTTPState(t), t.TempDir()
	testrig.Write(t, dir, testrig.Files{"main.tf": store.Backend()})
	root, err := terraform.Open(terraform.Config{Path: testrig.Oldest(t, testrig.Terraform).Path, Dir: dir, TempDir: t.TempDir(), Env: testrig.Env(t)})
	if err != nil {
		t.Fatal(err)
	}
	store.Lock("stuck", time.Now())
	if err := root.Init(t.Context(), terraform.InitOptions{}); err != nil {
		t.Fatal(err)
	}
	if lock, err := root.HeldLock(t.Context()); err != nil || lock == nil || lock.ID != "" {
		t.Errorf("the lock is %+v, %v", lock, err)
	}
}
