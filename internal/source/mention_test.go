package source

import (
	"path/filepath"
	"testing"
)

func TestMentions(t *testing.T) {
	want := map[string]bool{
		"app/build/a b.zip": true, "app/run.sh": true, "app/x.jar": true, "app/late.txt": true, "app/build": true,
		"app/notes.md": false, "app/.env": false, "app/values": false, "app/un.sh": false,
	}
	var names []string
	for name := range want {
		names = append(names, name)
	}
	top := newRepository(t, files{
		"plan.json": `{"values": ["./build/a b.zip", "true\nrun.sh\u0026\u0026cp *.jar /"], "references": ["var.env", "local.a[\"b\"].env"]}`,
		"main.tf":   `locals { a = file("${path.module}/late.txt") }`,
	})
	m := NewMentions(names)
	must(t, m.ReadJSON(filepath.Join(top, "plan.json")))
	must(t, m.ReadText(filepath.Join(top, "main.tf")))
	for name, mentioned := range want {
		if m.Has(name) != mentioned {
			t.Errorf("want %t for %s", mentioned, name)
		}
	}
}

func TestLitter(t *testing.T) {
	for name, want := range map[string]string{
		"app/.DS_Store": "app/.DS_Store", "app/.main.tf.swp": "app/.main.tf.swp", "app/#main.tf#": "app/#main.tf#",
		"app/.idea/a/b.xml": "app/.idea", "app/.history/main_1.tf": "app/.history",
		"app/.env": "", "app/local.sh": "", "app/override.tf": "", "app/old.bak/main.tf": "",
	} {
		equal(t, Litter(name), want)
	}
}
