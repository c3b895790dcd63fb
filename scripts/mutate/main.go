// Command mutate shows that turning off any single check of the gate, or fixing
// any of its conditions at true or false, makes a test fail.
//
//	go run ./scripts/mutate [package folder]
//
// It builds the tests once, through go's -overlay, with every mutant behind a
// switch, and runs them once for each. The tree is never written to.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func main() {
	dir := "pkg/gate"
	if len(os.Args) > 1 {
		dir = os.Args[1]
	}
	if err := run(dir, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "mutate:", err)
		os.Exit(1)
	}
}

func run(dir string, out io.Writer) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "mutate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	tests := filepath.Join(temp, "tests.exe")
	mutants, err := build(dir, temp, tests)
	if err != nil {
		return err
	}
	if caught, output, err := test(dir, tests, -1); caught || err != nil {
		return errors.Join(err, fmt.Errorf("the tests do not pass with no mutant:\n%s", output))
	}
	var checks, survivors int
	for id, m := range mutants {
		caught, _, err := test(dir, tests, id)
		if err != nil {
			return fmt.Errorf("%s: %w", m, err)
		}
		if !caught {
			survivors++
			fmt.Fprintln(out, "survived:", m)
		}
		if m.change == alwaysPasses {
			checks++
		}
	}
	fmt.Fprintf(out, "The tests caught %d of %d mutants, of which %d turn off a check.\n", len(mutants)-survivors, len(mutants), checks)
	if survivors > 0 {
		return errors.New("add a test for each survivor, or remove the code that makes no difference")
	}
	return nil
}

// build compiles the package's tests with every mutant in them.
func build(dir, temp, tests string) ([]mutant, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var r rewriter
	files := map[string]string{}
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			if files[path], err = r.rewrite(path); err != nil {
				return nil, err
			}
		}
	}
	if len(r.mutants) == 0 {
		return nil, fmt.Errorf("%s holds nothing to mutate; run this from the top of the repository", dir)
	}
	files[filepath.Join(dir, "mutant_switch.go")] = "package " + r.pkg + switchSource

	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range files {
		overlay.Replace[path] = filepath.Join(temp, filepath.Base(path))
		if err := os.WriteFile(overlay.Replace[path], []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	index, err := json.Marshal(overlay)
	indexPath := filepath.Join(temp, "overlay.json")
	if err := errors.Join(err, os.WriteFile(indexPath, index, 0o600)); err != nil {
		return nil, err
	}
	cmd := exec.Command("go", "test", "-c", "-vet=off", "-overlay", indexPath, "-o", tests)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the tests: %w\n%s", err, output)
	}
	return r.mutants, nil
}

// test runs the tests with one mutant on. Those of the manual are left out,
// since they notice any change without knowing what is right.
func test(dir, tests string, id int) (caught bool, output []byte, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, tests, "-test.failfast", "-test.skip=^TestManual")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "MUTANT="+strconv.Itoa(id))
	output, err = cmd.CombinedOutput()
	// A table of cases that calls the gate is built before any test starts, and can panic there.
	if err != nil && (bytes.Contains(output, []byte("--- FAIL")) || bytes.HasPrefix(output, []byte("panic: "))) {
		return true, output, nil
	}
	return false, output, err
}
