package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfseal/tfseal/internal/github/retry"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// served is an installer with a mirror that has 1.9.8 for two architectures.
type served struct {
	*Installer
	mirror *testrig.Mirror
	waits  []time.Duration
}

func each(t *testing.T, test func(*testing.T, *served)) {
	for _, tool := range []string{testrig.Terraform, testrig.OpenTofu} {
		t.Run(tool, func(t *testing.T) {
			s := &served{mirror: testrig.NewMirror(t)}
			s.mirror.Publish(tool, "1.9.8", "linux_amd64", "program for amd64")
			s.mirror.Publish(tool, "1.9.8", "linux_arm64", "program for arm64")
			s.Installer = &Installer{
				Tool: tool, Mirror: s.mirror.URL + "/", Key: s.mirror.Key, Cache: t.TempDir(), OS: "linux", Arch: "amd64",
				Sleep: func(_ context.Context, d time.Duration) error { s.waits = append(s.waits, d); return nil },
			}
			test(t, s)
		})
	}
}

func (s *served) installs(t *testing.T, want string) Executable {
	t.Helper()
	got, err := s.Install(t.Context(), "1.9.8")
	must(t, err)
	equal(t, testrig.Read(t, got.Path), want)
	equal(t, got.Digest, fmt.Sprintf("%x", sha256.Sum256([]byte(want))))
	equal(t, Runnable(got.Path), true)
	return got
}

// refuses also wants nothing left in the cache.
func (s *served) refuses(t *testing.T, version string, kind error, text string) {
	t.Helper()
	got, err := s.Install(t.Context(), version)
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || got.Path != "" {
		t.Fatalf("got %v and %v, want an error that is %v and says %q", got, err, kind, text)
	}
	must(t, filepath.WalkDir(s.Cache, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("the cache holds %s", path)
		}
		return err
	}))
}

// behind puts a handler before the mirror, which answers unless that one did.
func (s *served) behind(t *testing.T, answer func(http.ResponseWriter, *http.Request) bool) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answer(w, r) {
			s.mirror.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Mirror = server.URL
}

func TestEachArchitectureGetsItsOwnProgram(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.installs(t, "program for amd64")
		s.Arch = "arm64"
		s.installs(t, "program for arm64")
		s.Arch, s.Cache = "riscv64", t.TempDir()
		s.refuses(t, "1.9.8", ErrUnavailable, "does not list it")
	})
}

func TestAlteredReleasesAreRefused(t *testing.T) {
	flip := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	for name, c := range map[string]struct {
		suffix string
		change func([]byte) []byte
		says   string
	}{
		"archive":         {".zip", flip, "and the signed one is"},
		"short archive":   {".zip", func(data []byte) []byte { return data[:10] }, "and the signed one is"},
		"checksums":       {"SHA256SUMS", flip, "did not sign it"},
		"more checksums":  {"SHA256SUMS", func(data []byte) []byte { return append(data, '\n') }, "did not sign it"},
		"signature":       {"sig", func(data []byte) []byte { data[len(data)-2] ^= 1; return data }, "did not sign it"},
		"empty signature": {"sig", func([]byte) []byte { return []byte{} }, "did not sign it"},
		"login page":      {"sig", func([]byte) []byte { return []byte("<html>") }, "did not sign it"},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, s *served) {
				s.mirror.Alter(c.suffix, c.change)
				s.refuses(t, "1.9.8", ErrUntrusted, c.says)
			})
		})
	}
}

func TestOnlyTheTrustedKeyVouches(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.Key = ""
		s.refuses(t, "1.9.8", ErrUntrusted, "set terraform-mirror-key")
		s.Key = "no key"
		s.refuses(t, "1.9.8", nil, "not an armored OpenPGP public key")

		s.Key = s.mirror.Key
		s.installs(t, "program for amd64")
		s.Key = testrig.NewMirror(t).Key
		if _, err := s.Install(t.Context(), "1.9.8"); !errors.Is(err, ErrUntrusted) {
			t.Errorf("what another key vouched for came from the cache: %v", err)
		}
	})
}

func TestOneReleaseCannotPassForAnother(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
			r.URL.Path = strings.ReplaceAll(r.URL.Path, "1.9.9", "1.9.8")
			return false
		})
		s.refuses(t, "1.9.9", ErrUnavailable, "does not list it")
	})
}

func TestBadRequestsAreNamed(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.refuses(t, "../1.9.8", nil, "is not a version")
		s.refuses(t, "1.9.7", ErrUnavailable, "HTTP 404")
		equal(t, len(s.waits), 0)
		s.Mirror = "ftp://127.0.0.1"
		s.refuses(t, "1.9.8", nil, "not an http or https URL")
		s.Tool = "pulumi"
		s.refuses(t, "1.9.8", nil, "is not terraform, tofu or terragrunt")
	})
}

func TestTheCacheServesOnlyWhatIsIntact(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		first := s.installs(t, "program for amd64")
		asked := len(s.mirror.Requests())
		equal(t, s.installs(t, "program for amd64"), first)
		equal(t, len(s.mirror.Requests()), asked)

		must(t, os.WriteFile(first.Path, []byte("damaged"), 0o755))
		s.installs(t, "program for amd64")
		must(t, os.Chmod(first.Path, 0o644))
		s.installs(t, "program for amd64")
		equal(t, len(s.mirror.Requests()), asked)
	})
}

// Any job of a branch can write the Actions cache.
func TestAForgedCacheIsOnlyAMiss(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		forged := &Installer{Tool: s.Tool, OS: s.OS, Arch: s.Arch, Cache: t.TempDir()}
		forger := testrig.NewMirror(t)
		forger.Publish(s.Tool, "1.9.8", "linux_amd64", "forged")
		forged.Mirror, forged.Key = forger.URL, forger.Key
		planted, err := forged.Install(t.Context(), "1.9.8")
		must(t, err)

		folder := filepath.Dir(s.installs(t, "program for amd64").Path)
		for _, suffixes := range [][]string{{s.Tool}, {s.Tool, ".zip"}, {s.Tool, ".zip", "SUMS"}, {""}} {
			entries, err := os.ReadDir(filepath.Dir(planted.Path))
			must(t, err)
			for _, entry := range entries {
				if slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(entry.Name(), suffix) }) {
					must(t, os.WriteFile(filepath.Join(folder, entry.Name()), []byte(testrig.Read(t, filepath.Dir(planted.Path), entry.Name())), 0o755))
				}
			}
			verified.Delete(folder) // as in the next job
			s.installs(t, "program for amd64")
		}
	})
}

func TestTerragruntIsVerifiedToo(t *testing.T) {
	s := &served{mirror: testrig.NewMirror(t)}
	s.mirror.Publish(Terragrunt, "1.9.8", "linux_amd64", "terragrunt itself")
	s.Installer = &Installer{Tool: Terragrunt, Mirror: s.mirror.URL, Cache: t.TempDir(), OS: "linux", Arch: "amd64"}
	s.refuses(t, "1.9.8", ErrUntrusted, "68C80F86DF98E710C0F22E2E577774ACA847CC49 did not sign it")
	s.Key = s.mirror.Key
	s.installs(t, "terragrunt itself")
	s.Cache = t.TempDir()
	s.mirror.Alter("_amd64", func([]byte) []byte { return []byte("another") })
	s.refuses(t, "1.9.8", ErrUntrusted, "and the signed one is")
}

func TestInstallersMayShareACache(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				got, err := s.Install(t.Context(), "1.9.8")
				if content, _ := os.ReadFile(got.Path); err != nil || !bytes.Equal(content, []byte("program for amd64")) {
					t.Errorf("got %q and %v", content, err)
				}
			})
		}
		all.Wait()
	})
}

func TestDownloadsAreTriedAgain(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		var tries atomic.Int32
		s.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, ".zip") {
				return false
			}
			switch tries.Add(1) {
			case 1:
				w.WriteHeader(http.StatusBadGateway)
			case 2:
				w.WriteHeader(http.StatusTooManyRequests)
			case 3:
				w.Header().Set("Content-Length", "100000")
				_, _ = w.Write(make([]byte, 5000))
			default:
				return false
			}
			return true
		})
		s.installs(t, "program for amd64")
		equal(t, slices.Equal(s.waits, []time.Duration{time.Second, time.Minute, 4 * time.Second}), true)
	})
}

func TestAMirrorThatStaysDownIsNamedWithoutItsCredentials(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
			if user, _, _ := r.BasicAuth(); user != "token-of-mirror" {
				t.Errorf("the mirror got the user %q", user)
			}
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
		public := s.Mirror
		s.Mirror = strings.Replace(public, "://", "://token-of-mirror@", 1)
		s.refuses(t, "1.9.8", ErrUnavailable, ": "+public+"/")
		equal(t, len(s.waits), retry.Attempts-1)
	})
}

func TestCancellingEndsADownload(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		ctx, cancel := context.WithCancel(t.Context())
		s.behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
			cancel()
			<-r.Context().Done()
			return true
		})
		_, err := s.Install(ctx, "1.9.8")
		equal(t, errors.Is(err, context.Canceled), true)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
