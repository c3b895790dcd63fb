package trip

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tfseal/tfseal/internal/testing/testrig"
)

// pause is a shell command that tells the tool's pid, and waits for the file $OUT/go.
const pause = `echo $PPID > $OUT/pid; touch $OUT/paused; while [ -d $OUT -a ! -e $OUT/go ]; do sleep 0.05; done`

// running is a command in progress, in a process group of its own.
type running struct {
	x            *trip
	cmd          *exec.Cmd
	log, receipt string
	ended        chan struct{}
}

// startApply returns when the apply has come to its pause.
func (x *trip) startApply(args ...string) *running {
	x.t.Helper()
	receipt := filepath.Join(x.t.TempDir(), "receipt.json")
	r := x.start(x.args("apply", append(args, "--receipt", receipt)...))
	r.receipt = receipt
	r.awaitFile("paused")
	return r
}

func (x *trip) start(args []string) *running {
	x.t.Helper()
	r := &running{x: x, cmd: exec.Command(x.binary, args...), log: filepath.Join(x.t.TempDir(), "log"), ended: make(chan struct{})}
	log, err := os.Create(r.log)
	must(x.t, err)
	x.t.Cleanup(func() { _ = log.Close() })
	piped := struct{ io.Writer }{log} // so that the command needs no disk to print
	r.cmd.Env, _ = x.machine()
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr, r.cmd.SysProcAttr = x.repo.Dir, piped, piped, &syscall.SysProcAttr{Setpgid: true}
	must(x.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait()
		close(r.ended)
	}()
	x.t.Cleanup(func() {
		x.resume()
		<-r.ended
	})
	return r
}

func (x *trip) resume() { testrig.Write(x.t, x.out, files{"go": ""}) }

func (r *running) awaitFile(name string) {
	r.x.t.Helper()
	r.await(func() bool {
		_, err := os.Stat(filepath.Join(r.x.out, name))
		return err == nil
	})
}

func (r *running) awaitOutput(text string) {
	r.x.t.Helper()
	r.await(func() bool {
		log, _ := os.ReadFile(r.log)
		return bytes.Contains(log, []byte(text))
	})
}

func (r *running) await(happened func() bool) {
	r.x.t.Helper()
	for limit := time.After(5 * time.Minute); !happened(); {
		select {
		case <-r.ended:
			r.x.t.Fatalf("the command ended early:\n%s", testrig.Read(r.x.t, r.log))
		case <-limit:
			r.x.t.Fatalf("the command is stuck:\n%s", testrig.Read(r.x.t, r.log))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// signal goes to the whole group, as a terminal's Ctrl-C does.
func (r *running) signal(s syscall.Signal) {
	r.x.t.Helper()
	must(r.x.t, syscall.Kill(-r.cmd.Process.Pid, s))
}

func (r *running) wait() job {
	r.x.t.Helper()
	<-r.ended
	got := job{Result: testrig.Result{Code: r.cmd.ProcessState.ExitCode(), Stderr: testrig.Read(r.x.t, r.log)}, t: r.x.t}
	if r.receipt == "" {
		return got
	}
	return got.with(r.receipt)
}
