package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/testing/testrig"
)

func TestChoosingAVersion(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		for _, version := range []string{"1.5.7", "1.9.0", "1.9.10", "1.10.2", "1.11.0", "1.12.0-rc1", "1.12.0+ent"} {
			s.mirror.Publish(s.Tool, version, "linux_amd64", "")
		}
		for _, c := range []struct{ asked, required, want string }{
			{"", "", "1.11.0"},
			{"latest", "", "1.11.0"},
			{"", "~> 1.9.0", "1.9.10"},
			{"", ">= 1.9;< 1.11, != 1.10.2", "1.9.10"},
			{"latest-allowed", "< 1.11", "1.10.2"},
			{"min-required", ">= 1.0", "1.9.0"},
			{"latest:^1\\.10", "", "1.10.2"},
			{"1.9", "", "1.9.10"},
			{"1.9.x", "< 1.9.9", "1.9.8"},
			{"1", "", "1.11.0"},
			{"~> 1.10.0", "", "1.10.2"},
			{" v1.9.3 ", "> 1.10", "1.9.3"},
			{"1.12.0-rc1", "", "1.12.0-rc1"},
			{"", "< 1.9", "tfseal needs 1.9 or later"},
			{"1.10", "> 1.11", `meets "> 1.11,~> 1.10.0" is not available`},
			{"1.5.7", "", "1.5.7 is not supported"},
			{"newest", "", "neither a version"},
			{"latest:(", "", "missing closing )"},
		} {
			var got string
			want, err := ParseWant(c.asked, terraform.Requirements{Versions: strings.FieldsFunc(c.required, func(r rune) bool { return r == ';' })})
			if err == nil {
				got, err = s.Resolve(t.Context(), want)
			}
			if got != c.want && (err == nil || exactVersion.MatchString(c.want) || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("%q with %q gives %q and %v, want %q", c.asked, c.required, got, err, c.want)
			}
		}
	})
}

func TestTerraformsConstraintsBindOnlyOlderOpenTofu(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.mirror.Publish(s.Tool, "1.12.1", "linux_amd64", "")
		for constraint, release := range map[string]string{"~> 1.5.0": "1.12.1", "~> 1.9.0": "1.9.8", ">= 1.9": "1.12.1"} {
			want, err := ParseWant("", terraform.Requirements{Inherited: []string{constraint}})
			must(t, err)
			got, err := s.Resolve(t.Context(), want)
			must(t, err)
			equal(t, got, release)
			equal(t, want.Allows("1.11.0"), constraint == ">= 1.9")
		}
	})
}

func TestOnlyARangeNeedsTheIndex(t *testing.T) {
	each(t, func(t *testing.T, s *served) {
		s.mirror.Alter(".json", func([]byte) []byte { return []byte("<html>") })
		exact, err := ParseWant("1.9.8", terraform.Requirements{})
		must(t, err)
		_, err = s.Resolve(t.Context(), exact)
		must(t, err)
		_, err = s.Resolve(t.Context(), Want{})
		equal(t, errors.Is(err, ErrUnavailable), true)
	})
}

func TestTheNearestVersionFileWins(t *testing.T) {
	tree := fstest.MapFS{
		".terraform-version":          {Data: []byte("\ufeff# pinned\r\n1.9.8\r\n")},
		"many/.tool-versions":         {Data: []byte("nodejs 22\nterraform-docs 0.19\nopentofu 1.10.1 1.9.0 # two\nterraform system\n")},
		"both/.terraform-version":     {Data: []byte("1.10.0")},
		"both/.opentofu-version":      {Data: []byte("\xff\xfe1\x00.\x001\x001\x00.\x000\x00")},
		"both/.tool-versions":         {Data: []byte("terraform 1.12.0")},
		"empty/.terraform-version":    {Data: []byte("\n")},
		"broken/.terraform-version/x": {},
	}
	for _, c := range []struct {
		dir, tool string
		want      Pin
	}{
		{"a/b", "", Pin{"terraform", "1.9.8", ".terraform-version"}},
		{"empty", "", Pin{"terraform", "1.9.8", ".terraform-version"}},
		{"a", "tofu", Pin{}},
		{"many/root", "", Pin{"tofu", "1.10.1", "many/.tool-versions"}},
		{"many", "terraform", Pin{"terraform", "1.9.8", ".terraform-version"}},
		{"both", "", Pin{"terraform", "1.10.0", "both/.terraform-version"}},
		{"both", "tofu", Pin{"tofu", "1.11.0", "both/.opentofu-version"}},
	} {
		got, err := FindPin(tree, c.dir, c.tool)
		must(t, err)
		equal(t, got, c.want)
	}
	_, err := FindPin(tree, "broken", "")
	equal(t, err != nil, true)
}

func TestLookingOnPath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	testrig.Write(t, dir, testrig.Files{
		"data/terraform":        "not executable",
		"shim/terraform":        "#!/bin/sh",
		"wrapped/terraform":     "#!/usr/bin/env node",
		"wrapped/terraform-bin": "#!real",
		"plain/terraform":       "\x7fELF",
		"plain/terraform-bin":   "#!unrelated",
	})
	must(t, os.Chmod("plain/terraform", 0o755))
	for folders, want := range map[string]string{
		"/data:/shim:/plain": "/shim/terraform",
		"/wrapped":           "/wrapped/terraform-bin",
		"/plain":             "/plain/terraform",
		"shim::/data":        "",
	} {
		got, _ := Look("terraform", strings.ReplaceAll(folders, "/", dir+"/"))
		equal(t, filepath.ToSlash(strings.TrimPrefix(got, dir)), want)
	}
}
