package derived_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/derived"
)

const child = `
variable "in" {}
resource "t" "inner" { a = var.in }
output "hashed" { value = sha1(var.in) }
output "other" { value = "plain" }`

func TestPlaces(t *testing.T) {
	for name, c := range map[string]struct{ file, source, want string }{
		"copies are found by value": {"main.tf", `resource "t" "a" {
			a = var.secret
			b = jsonencode({ url = "https://${var.secret}" })
			c = upper(var.other)
			d = var.secret == "" ? 1 : 2
		}`, ""},
		"a function":  {"main.tf", `resource "t" "a" { a = "x-${upper(var.secret)}" }`, "t.a:a"},
		"an operator": {"main.tofu", `output "o" { value = var.secret + 1 }`, "output.o:"},
		"locals": {"main.tf", `locals {
			tags = merge({ Name = "a" }, { Token = local.hash })
			hash = md5(var["secret"])
		}
		resource "t" "a" {
			tags = local.tags
			name = local.tags.Name
			one  = local.tags["Token"]
		}`, "t.a:one t.a:tags.Token"},
		"another resource": {"main.tf", `resource "t" "a" { a = var.secret }
		resource "t" "b" {
			a = upper(t.a["k"].a)
			b = upper(t.a[0].id)
			c = [for x in t.a[*].a : upper(x)]
			d = upper(t.a[count.index].a)
		}`, "t.b:a t.b:c t.b:d"},
		"a data source that computes": {"main.tf", `data "external" "a" { query = { q = var.secret } }
		resource "t" "a" { a = data.external.a.result.r }`, "data.external.a: t.a:a"},
		"blocks": {"main.tf", `resource "t" "a" {
			b { c = upper(var.secret) }
			dynamic "d" {
				for_each = [{ x = var.secret, y = 1 }]
				iterator = it
				content {
					x = upper(it.value.x)
					k = upper(it.key)
				}
			}
			provisioner "local-exec" { command = upper(var.secret) }
		}`, "t.a:b.c t.a:d.x"},
		"for_each": {"main.tf", `resource "t" "a" {
			for_each = toset(split(",", var.secret))
			a        = each.key
		}`, "t.a:keys t.a:a"},
		"a module": {"main.tf", `module "m" { in = upper(var.secret) }
		resource "t" "a" {
			a = module.m.hashed
			b = module.m.other
		}`, "module.m.t.inner:a t.a:a"},
		"JSON": {"main.tf.json", `{"resource": {"t": {"a": {"tags": {"Token": "${upper(var.secret)}", "Name": "a"},
			"dynamic": {"d": {"for_each": "${var.secret}"}}}}}}`, "t.a:d t.a:tags.Token"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, content := range map[string]string{
				c.file: c.source, "m/main.tf": child, ".terraform/modules/modules.json": `{"Modules": [{"Key": "", "Dir": "."}, {"Key": "m", "Dir": "m"}]}`,
			} {
				if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			places, err := derived.Places(dir, filepath.Join(dir, ".terraform"), []string{"secret"})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, p := range places {
				if p.Keys {
					p.Path = "keys"
				}
				got = append(got, p.Block+":"+p.Path)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
