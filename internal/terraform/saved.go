package terraform

import (
	"archive/zip"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Encrypted reports whether OpenTofu encrypted a saved plan, which is then JSON and no zip.
func Encrypted(plan string) bool { return strings.HasPrefix(start(plan), "{") && !isBookmark(plan) }

// isBookmark recognizes what the cloud block writes for a plan made on its server.
func isBookmark(plan string) bool {
	return strings.HasPrefix(start(plan), "{") && strings.Contains(start(plan), `"remote_plan_format"`)
}

// isPlanJSON recognizes the output of show -json.
func isPlanJSON(plan string) bool {
	return strings.HasPrefix(strings.Join(strings.Fields(start(plan)), ""), `{"format_version"`)
}

// start is empty for a file that cannot be read, which the tool then reports.
func start(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 64))
	return string(data)
}

// PlannedState returns the state that a saved plan was made from. An encrypted plan does not tell.
func PlannedState(plan string) (State, error) {
	z, err := zip.OpenReader(plan)
	if err != nil {
		return State{}, err
	}
	defer z.Close()
	data, err := fs.ReadFile(z, "tfstate")
	if err != nil {
		return State{}, err
	}
	file, err := ParseState(data)
	return file.State, err
}
