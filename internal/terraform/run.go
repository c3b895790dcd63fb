package terraform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"sync"
	"time"
)

// pipeGrace bounds the wait for output after the tool has ended, in case
// something that it started in the background still holds its pipes.
const pipeGrace = time.Minute

// stderrKept is how much of stderr is kept to explain a failure.
const stderrKept = 64 << 10

// command is one process, ready to run.
type command struct {
	name string // for messages, such as "state pull"
	args []string
	env  environ
	temp []string // files to remove afterwards
}

func (r *Root) command(name string, args ...string) *command {
	return &command{name: name, args: args, env: maps.Clone(r.env)}
}

// Concurrent reports that commands may run side by side once Init has returned.
func (r *Root) Concurrent() bool { return true }

func (c *command) cleanUp() {
	for _, path := range c.temp {
		os.Remove(path)
	}
}

// exit is how a process ended.
type exit struct {
	code        int // -1 after a signal
	interrupted bool
	stderr      string
}

// run returns an error only if the process never started. Its writers must
// not fail: a closed pipe would kill the tool.
func (r *Root) run(ctx context.Context, c *command, stdout, stderr io.Writer) (exit, error) {
	defer c.cleanUp()
	if err := ctx.Err(); err != nil {
		return exit{}, fmt.Errorf("%s was not started: %w", c.name, err)
	}
	kept := &head{limit: stderrKept}
	cmd := exec.Command(r.cfg.Path, c.args...)
	cmd.Dir, cmd.Env = r.cfg.Dir, c.env.list()
	cmd.Stdout, cmd.Stderr = stdout, io.MultiWriter(kept, stderr)
	cmd.SysProcAttr, cmd.WaitDelay = detached(), pipeGrace
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return exit{}, fmt.Errorf("%s was not started: %w", c.name, err)
	}
	// A second interrupt would make the tool exit without saving state.
	stop := context.AfterFunc(ctx, func() { interrupt(cmd.Process) })
	_ = cmd.Wait() // ProcessState says how it ended
	interrupted := !stop()
	if r.cfg.Observe != nil {
		r.cfg.Observe(c.name, time.Since(began))
	}
	return exit{code: cmd.ProcessState.ExitCode(), interrupted: interrupted, stderr: kept.String()}, nil
}

// runLines hands each line of stdout to onLine, and each of stderr to the writer.
func (r *Root) runLines(ctx context.Context, c *command, onLine func([]byte), stderr io.Writer) (exit, error) {
	var mu sync.Mutex
	out := &lineWriter{mu: &mu, emit: onLine}
	errs := &lineWriter{mu: &mu, emit: func(line []byte) { send(stderr, line) }}
	ended, err := r.run(ctx, c, out, errs)
	out.flush()
	errs.flush()
	return ended, err
}

// stream copies a command's stdout to w, and fails unless both succeed.
func (r *Root) stream(ctx context.Context, c *command, w io.Writer) error {
	sink := &drain{w: w}
	ended, err := r.run(ctx, c, sink, io.Discard)
	if err != nil {
		return err
	}
	if ended.code != 0 {
		return r.failure(ctx, c, ended, nil)
	}
	if sink.err != nil {
		return fmt.Errorf("passing on the output of %s: %w", c.name, sink.err)
	}
	return nil
}

// pipe lets read consume a command's stdout. It may stop early.
func (r *Root) pipe(ctx context.Context, c *command, read func(io.Reader) error) error {
	pr, pw := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := read(pr)
		_, rest := io.Copy(io.Discard, pr)
		done <- errors.Join(err, rest)
	}()
	err := r.stream(ctx, c, pw)
	pw.Close()
	if readErr := <-done; err == nil {
		return readErr
	}
	return err
}

func (r *Root) capture(ctx context.Context, c *command) (string, error) {
	out := &head{limit: 4 << 20}
	err := r.stream(ctx, c, out)
	return out.String(), err
}

func send(w io.Writer, line []byte) {
	if w != nil {
		_, _ = w.Write(line) // a broken log must not stop an apply
	}
}

// lineWriter emits whole lines, each with its newline.
type lineWriter struct {
	mu      *sync.Mutex
	emit    func([]byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			w.emit(w.partial)
			w.partial = w.partial[:0]
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit(append(w.partial, '\n'))
		w.partial = nil
	}
}

// drain remembers w's first error and swallows the rest of the stream.
type drain struct {
	w   io.Writer
	err error
}

func (d *drain) Write(p []byte) (int, error) {
	if d.err == nil {
		_, d.err = d.w.Write(p)
	}
	return len(p), nil
}

// head keeps the start of a stream.
type head struct {
	limit int
	kept  []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.limit-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string { return string(h.kept) }
